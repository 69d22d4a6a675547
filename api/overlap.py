"""Follow-through and overlap on existing animation."""

from collections.abc import Sequence
from typing import Any

from ..scene.jobs import Job, Steps, Work
from ..scene.rig import pins
from ..scene.rig.performance import Recorder
from ..solvers.errors import FootworkError
from ..solvers.motion.overlap import Spring
from ..solvers.passes.overlap import Trailing, add_overlap
from ..solvers.rig.editing import bones_to_record
from .baking import Bake
from .common import about, current_scene, measured
from .overlays import Overlay
from .pins import rigged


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
        pinned = [(body.holder(rigging.bone_for(pin.bone)), pin.handle.name) for pin in pins.usable(rig)]
    overlay.asked["bones"] = list(bones)
    holds = tuple((side, first, last) for _, sides, first, last in plans.holds_of(rig) for side in sides)
    trailing = Trailing(tuple(chosen), spring, tuple(bone for bone, _ in pinned), holds)
    recorder = Recorder(rig, scene, bones_to_record(rigging))

    def steps() -> Steps:
        before = yield from overlay.record(recorder, [handle for _, handle in pinned], (0, 0.5))
        with about(overlay.subject.name):
            channels = yield Work(add_overlap, (rigging, before, trailing, overlay.span, overlay.world), 0.5, 1)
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
