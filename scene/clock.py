"""The scene's time. Keys lie on frames of animation, which Time Stretching sets apart from those of the Timeline."""

import math
from typing import Any


def frame_rate(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base


def stretch(scene: Any) -> float:
    """Frames of the Timeline in one of animation."""
    return scene.render.frame_map_new / scene.render.frame_map_old


def playhead(scene: Any) -> int:
    return round(scene.frame_current / stretch(scene))


def first_frame(scene: Any) -> int:
    return round(scene.frame_start / stretch(scene))


def last_frame(scene: Any) -> int:
    return round(scene.frame_end / stretch(scene))


def played_range(scene: Any) -> tuple[int, int]:
    """The preview range, or else the scene's."""
    if scene.use_preview_range:
        return round(scene.frame_preview_start / stretch(scene)), round(scene.frame_preview_end / stretch(scene))
    return first_frame(scene), last_frame(scene)


def cover(scene: Any, frame: int) -> None:
    """Extends the scene so that it shows this frame."""
    if (needed := math.ceil(frame * stretch(scene))) > scene.frame_end:
        scene.frame_end = needed


def refresh(scene: Any) -> None:
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
