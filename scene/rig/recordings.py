"""Reads the animation of any armature, for retargeting."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.character.model import Character
from ...solvers.errors import FootworkError
from ...solvers.retarget.clip import MAX_FRAMES
from ...solvers.retarget.recording import Recording
from ...solvers.rig.performance import Performance
from ...solvers.rotations import inverse, rotations_of
from ..clock import frame_rate
from ..keys import actions, nla, stamps
from .characters import read_character
from .performance import Recorder
from .placement import read_placement
from .sampling import understudy
from .skeleton import read_skeleton
from .skin import skinned_meshes


class Source:
    """An armature, measured once, whose actions are to be read."""

    def __init__(self, rig: Any, scene: Any, character: Character | None = None) -> None:
        self.character = character
        if character is None and (skinned_meshes(rig, scene) or rig.footwork.is_set_up):
            with suppress(FootworkError):  # its motion may still show what its rest pose does not
                self.character = read_character(rig, scene)
        self.skeleton = (
            self.character.stance.rig if self.character else read_skeleton(rig, scene, read_placement(rig, scene))
        )

    def perform(
        self, rig: Any, scene: Any, frames: Array, action: Any = None, names: Sequence[str] | None = None
    ) -> Performance:
        """With `action`, that alone plays, from the rest pose."""
        recorder = Recorder(rig, scene, names or self.skeleton.names)
        with understudy(rig, scene) as actor:
            if action is not None:
                play_alone(actor.double, action)
            for frame in frames:
                recorder.add(actor.double, [], actor.at(frame))
        return recorder.finish()

    def recording(self, performance: Performance, rate: float) -> Recording:
        matrices = performance.world[:, [performance.rows[name] for name in self.skeleton.names]]
        turns = self.skeleton.without_collapses(rotations_of(matrices) @ inverse(self.skeleton.axes))
        return Recording(self.skeleton, matrices[..., :3, 3], turns, rate, self.character)

    def read(self, rig: Any, scene: Any, action: Any) -> Recording:
        frames = frames_between(*action_range(action, slot_for(rig, action)))
        return self.recording(self.perform(rig, scene, frames, action), frame_rate(scene))


def play_alone(double: Any, action: Any) -> None:
    data = double.animation_data or double.animation_data_create()
    data.use_nla, data.action_blend_type, data.action_influence = False, "REPLACE", 1.0
    if data.action != action:
        actions.assign(data, action, slot_for(double, action))
    for bone in double.pose.bones:
        scale = bone.scale.copy()  # which is how a control rig is resized
        bone.matrix_basis.identity()
        bone.scale = scale


def slot_for(rig: Any, action: Any) -> Any:
    """The one that the rig plays, or else the one that moves most of its bones."""
    used = [actions.slot_of(user) for user in actions.players(rig) if user.action == action]
    slots = used or list(getattr(action, "slots", []))
    return max(slots, key=lambda slot: len(moved_bones(rig, action, slot)), default=None)


def moved_bones(rig: Any, action: Any, slot: Any) -> set[str]:
    prefixes = {curve.data_path.rpartition(".")[0] for curve in actions.curves_of(action, slot)}
    return {bone.name for bone in rig.pose.bones if bone.path_from_id() in prefixes}


def actions_for(rig: Any, candidates: Sequence[Any]) -> list[Any]:
    """Those that move at least four of its bones."""
    if rig.type != "ARMATURE":
        raise FootworkError(f'"{rig.name}" is no armature; choose the one that the animation was made on.')
    return [action for action in candidates if len(moved_bones(rig, action, slot_for(rig, action))) >= 4]


def action_range(action: Any, slot: Any = None) -> tuple[float, float]:
    start, end = action.frame_range if action.use_frame_range else actions.key_range(action, slot)
    return start, end


def animated_range(rig: Any) -> tuple[float, float]:
    """Of its active action. If there is none, or that only changes what lies under it, of the strips that it plays."""
    data = rig.animation_data
    users = list(actions.players(rig))
    if not users:
        raise FootworkError("it has no animation; give it an action, or choose another armature.")
    strips = [user for user in users if user != data]
    is_on_top = nla.is_layer(data) or (data.action and stamps.is_stamped(data.action))
    if users[-1] == data and not (strips and (data.use_tweak_mode or is_on_top)):
        keys = [curve.range() for curve in actions.curves_of(data.action, actions.slot_of(data))]
        if keys and not data.action.use_frame_range:
            return min(start for start, _ in keys), max(end for _, end in keys)
        return action_range(data.action, actions.slot_of(data))
    spans = [nla.span_of(user) for user in users if not nla.is_layer(user) and stamps.POSE not in user.action] or [
        (0, 0)
    ]
    return min(start for start, _ in spans), max(end for _, end in spans)


def frames_between(start: float, end: float) -> Array:
    if end - start >= MAX_FRAMES:
        raise FootworkError(f"it lasts {end - start:,.0f} frames, over the limit of {MAX_FRAMES:,}; cut it into parts.")
    return np.arange(np.ceil(start - 1e-3), np.floor(end + 1e-3) + 1).astype(int)
