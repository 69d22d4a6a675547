"""Follow-through and overlap on existing animation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..scene import plans
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.rig import pins
from ..scene.rig.performance import Recorder
from ..scene.set.ground import read_terrain
from ..scene.set.obstacles import are_near, read_obstacles
from ..solvers.arrays import UP, Array, smooth
from ..solvers.errors import FootworkError
from ..solvers.ik.footing import footing
from ..solvers.motion.overlap import Spring
from ..solvers.motion.overlap import follow_through as solve
from ..solvers.rig.channels import Channel
from ..solvers.rig.editing import Editor, bones_to_record
from ..solvers.rig.performance import Performance
from .baking import Bake
from .common import about, current_scene, measured
from .overlays import Overlay
from .pins import rigged

_LETTING_GO = 0.1  # seconds
_WITHIN_TOUCH = 0.3  # in body sizes from the joint: the fingers' length, and some swing
_LOW_HAND, _LOW_HEAD = 0.25, 0.5  # in body sizes above the ground


def follow_through_job(rig: Any, bones: Sequence[str], frame_start: int, frame_end: int) -> Job:
    """`follow_through`, split up for running in the background."""
    rigging, scene, settings = rigged(rig), current_scene(), rig.footwork.overlap
    spring = Spring(settings.amount, settings.stiffness, settings.damping, settings.anticipation, settings.loop)
    overlay, body = Overlay(rig, "overlap_bake", frame_start, frame_end, 0 if spring.loops else None), rigging.body
    with about(rig.name):
        if missing := [name for name in bones if name not in rig.pose.bones]:
            raise FootworkError(f'there is no bone "{missing[0]}"; check the name.')
        stand_ins = {rigging.stand_ins.get(name, -1) for name in bones}
        chosen = sorted({body.holder(bone) for bone in stand_ins if bone >= 0} - {-1})
        if not chosen:
            raise FootworkError("no bone of the body is selected; in Pose Mode, select the chains that should trail.")
        if len(overlay.frames) < 4:
            raise FootworkError("follow-through needs at least four frames; choose a longer range.")
        terrain, obstacles = read_terrain(scene), read_obstacles([rig], scene)
        pinned = [(body.holder(rigging.bone_for(pin.bone)), pin.handle.name) for pin in pins.usable(rig)]
    overlay.asked["bones"] = list(bones)
    hands = [arm[2] for arm in rigging.character.stance.roles.arms] if rigging.character else []
    ends = hands + ([body.eyes[0]] if body.eyes else [])
    lows = np.array([_LOW_HAND if bone in hands else _LOW_HEAD for bone in ends])
    holds = [(hands[side], first, last) for _, sides, first, last in plans.holds_of(rig) for side in sides if hands]
    recorder = Recorder(rig, scene, bones_to_record(rigging))

    def compute(before: Performance, progress: Progress) -> list[Channel]:
        poses, blur, held = before.poses(rigging), _LETTING_GO * overlay.rate, dict[int, Array]()
        spans = [(goal.bone, goal.influences > 0.5) for goal in footing(body, poses, terrain, overlay.rate)]
        spans += [(bone, before.influences[:, at] > 0) for at, (bone, _) in enumerate(pinned)]
        spans += [(hand, (overlay.frames >= first) & (overlay.frames <= last)) for hand, first, last in holds]
        places = poses.heads[:, ends]
        is_low = places[..., 2] - terrain.heights(places + 0.1 * body.size * UP) < lows * body.size  # as in a crawl
        spans += zip(ends, (is_low | are_near(obstacles, places, _WITHIN_TOUCH * body.size)).T, strict=True)
        for bone, span in spans:
            mode = "wrap" if spring.loops else "nearest"
            widened = maximum_filter1d(span * 1.0, 2 * round(3 * blur) + 1, mode=mode)
            held[bone] = np.maximum(held.get(bone, 0), np.clip(smooth(widened, blur) * 1.02 - 0.01, 0, 1))
        progress(0.3)
        moved, turned = solve(body, poses, chosen, held, overlay.rate, spring, overlay.fade)
        return Editor(rigging, before, poses, turned).channels(moved) if turned else []

    def steps() -> Steps:
        before = yield from overlay.record(recorder, [handle for _, handle in pinned], (0, 0.5))
        channels = yield Work(compute, (before,), 0.5, 1)
        if not channels:
            raise FootworkError(
                f'In "{overlay.subject.name}", those bones never speed up or slow down in this range, or are held; '
                "animate the character first, or select others."
            )
        return overlay.write(rigging, channels, [])

    return Job(f"Adding follow-through to {rig.name}", steps())


def follow_through(rig: Any, bones: Sequence[str], frame_start: int, frame_end: int) -> Bake:
    """Lets these bones lag, overshoot and settle, as `rig.footwork.overlap` asks, over the existing animation."""
    return follow_through_job(rig, bones, frame_start, frame_end).run()


def upper_body(rig: Any) -> list[str]:
    """The bones of the spine, the head and the arms, without the fingers."""
    stance = measured(rig).stance
    parts = [*stance.spine, stance.neck, stance.head, *(part for arm in stance.arms for part in arm)]
    return [stance.rig.names[stance.leaders[part]] for part in parts if part > 0]
