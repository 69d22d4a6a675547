"""Reads what a simulation needs of a character's settings and animation."""

import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from ..solvers.arrays import Array, unit
from ..solvers.errors import FootworkError
from ..solvers.physics.building import Physique
from ..solvers.physics.scripting import Push
from ..solvers.physics.simulating import Options
from ..solvers.physics.takes import Take, unpack
from .clock import frame_rate
from .keys import actions
from .set.places import read_matrices_over
from .settings.physics import PARTS
from .space import metres_per_unit, read_array

KIND = "physics_bake"
_FARTHEST = 5000  # frames
_MOST_POSES = 3  # in a second: more keys than that are a clip


def read_physique(rig: Any) -> Physique:
    physics = rig.footwork.physics
    return Physique(
        {part: physics.strength * getattr(physics.strengths, part) for part in PARTS},
        {part: getattr(physics.bulks, part) for part in PARTS},
        physics.hold_limits,
        physics.self_collision,
    )


def read_options(rig: Any, mode: str, seed: int | None) -> Options:
    physics = rig.footwork.physics
    if seed is not None and seed < 0:
        raise FootworkError("the seed is negative; use 0 or more.")
    return Options(
        mode=mode,
        search=physics.search,
        is_draft=physics.quality == "DRAFT",
        samples=physics.samples,
        seed=physics.seed if seed is None else seed,
        physique=read_physique(rig),
        tightness={part: physics.tightness * getattr(physics.tightnesses, part) for part in PARTS},
        adapts=physics.adapt,
        aligns_windows=physics.windows == "CONTACTS",
        feeds_forward=physics.feed_forward,
        assist=physics.assist,
        variety=physics.variety,
    )


def fingerprint(rig: Any) -> int:
    """Of the settings that only a new search takes up."""
    pushes = [(push.frame, push.force, push.duration) for push in rig.footwork.physics.pushes]
    return zlib.crc32(repr((read_options(rig, "", None), pushes)).encode())


def last_animated(rig: Any, frame: int) -> int:
    """The frame on which the animation under the last simulation ends, or `frame` if that is too far on to key."""
    users = [user for user in actions.players(rig) if user.action != bakes.last_bake(rig, KIND)]
    ends = (user.action.frame_range[1] if user == rig.animation_data else user.frame_end for user in users)
    return max((round(end) for end in ends if end < frame + _FARTHEST), default=frame)


def read_pushes(rig: Any, scene: Any, first: int, last: int) -> list[Push]:
    found = []
    for push in (each for each in rig.footwork.physics.pushes if first <= each.frame < last):
        if push.arrow is None or push.arrow.name not in scene.objects:
            raise FootworkError(f"the push on frame {push.frame} has lost its arrow; remove it, and add it again.")
        matrix = read_matrices_over(scene, push.arrow, push.frame, push.frame)[0]
        start, place = (push.frame - first) / frame_rate(scene), matrix[:3, 3] * metres_per_unit(scene)
        found.append(Push(start, push.duration, place, unit(matrix[:3, 2]) * push.force))
    return found


def key_pose_frames(rig: Any, scene: Any, first: int, last: int) -> Array:
    """The range's ends and the frames between on which the animator has keyed the rig, counted from the first."""
    frames = [np.array([first, last])]
    for user in (user for user in actions.players(rig) if not bakes.is_bake(user.action)):
        for curve in actions.curves_of(user.action, actions.slot_of(user)):
            keys = read_array(curve.keyframe_points, "co", (2,))[:, 0]
            frames.append(
                keys if user == rig.animation_data else user.frame_start + (keys - user.action_frame_start) * user.scale
            )
    found = np.unique(np.clip(np.concatenate(frames).round(), first, last)) - first
    seconds = (last - first) / frame_rate(scene)
    if len(found) > 2 + _MOST_POSES * seconds:
        return np.linspace(0, last - first, round(seconds / 2) + 2).round()
    return found


@lru_cache(maxsize=2)
def _unpacked(text: str) -> Take:
    return unpack(text)


def saved_take(rig: Any) -> Take:
    if not rig.footwork.physics.controls:
        raise FootworkError("there are no saved controls; press Make Physical first.")
    return _unpacked(rig.footwork.physics.controls)
