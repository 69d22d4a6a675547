"""Reads the animation of any armature, for retargeting."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.character.model import Character
from ...solvers.errors import FootworkError
from ...solvers.retarget.clip import MAX_FRAMES
from ...solvers.retarget.recording import Recording
from ...solvers.rig.performance import Performance
from ...solvers.rotations import inverse, rotations_of
from ..clock import frame_rate
from ..keys import actions, companions, nla, stamps
from ..set.members import ancestors
from ..space import transform
from . import plain_playing
from .characters import read_character, read_walker
from .drivers import CHANNELS, is_rigged
from .performance import Recorder
from .placement import read_placement
from .sampling import Understudy, understudy
from .skeleton import read_skeleton
from .skin import skinned_meshes


class Source:
    """An armature, measured once, whose actions are to be read."""

    def __init__(self, rig: Any, scene: Any, character: Character | None = None, as_creature: bool = False) -> None:
        self.character = character
        if character is None and (as_creature or skinned_meshes(rig, scene) or rig.footwork.is_set_up):
            with suppress(FootworkError):  # its motion may still show what its rest pose does not
                self.character = (read_walker if as_creature else read_character)(rig, scene)
        self.skeleton = (
            self.character.stance.rig if self.character else read_skeleton(rig, scene, read_placement(rig, scene))
        )

    def perform(
        self, rig: Any, scene: Any, frames: Array, action: Any = None, names: Sequence[str] | None = None
    ) -> Performance:
        """With `action`, that alone plays, from the rest pose."""
        recorder = Recorder(rig, scene, names or self.skeleton.names)
        with ExitStack() as copies, understudy(rig, scene) as actor:
            if rig.data.pose_position == "REST":  # which only hides the animation
                actor.double.data = copies.enter_context(_copy_of(rig.data))
                actor.double.data.pose_position = "POSE"
            if action is not None:
                play_alone(actor.double, action)
                _carry_as_with(rig, action, actor, copies)
            for frame in frames:
                recorder.add(actor.double, [], actor.at(frame))
        return recorder.finish()

    def recording(self, performance: Performance, rate: float) -> Recording:
        return self._of(performance.world[:, [performance.rows[name] for name in self.skeleton.names]], rate)

    def _of(self, matrices: Array, rate: float) -> Recording:
        turns = self.skeleton.without_collapses(rotations_of(matrices) @ inverse(self.skeleton.axes))
        return Recording(self.skeleton, matrices[..., :3, 3].copy(), turns, rate, self.character)

    def read(self, rig: Any, scene: Any, action: Any = None, rate: float = 0.0) -> Recording:
        """Returns this action, or else what the rig plays. `rate` is that of the keys, if it is not the scene's."""
        span = animated_range(rig) if action is None else action_range(action, slot_for(rig, action))
        frames, density = samples_between(*span)
        rate = density * (rate or frame_rate(scene))
        if action is not None and plain_playing.is_plain(rig, action, slot := slot_for(rig, action)):
            placed, matrices = plain_playing.play(rig, scene, action, slot, frames)
            recording = self._of(np.stack([matrices[name] for name in self.skeleton.names], axis=1), rate)
        else:
            performance = self.perform(rig, scene, frames, action)
            placed = performance.armature[0]
            recording = self.recording(performance, rate)
        rest = np.array([rig.data.bones[name].head_local for name in self.skeleton.names])
        return replace(recording, home=transform(placed, rest))


@contextmanager
def _copy_of(block: Any) -> Iterator[Any]:
    copy = block.copy()
    try:
        yield copy
    finally:
        bpy.data.batch_remove([copy])


def _carry_as_with(rig: Any, action: Any, actor: Understudy, copies: ExitStack) -> None:
    """Has the objects above the rig move as they do in this action's animation, and not as in the active one."""
    above = list(ancestors(rig))
    is_active = rig.animation_data and rig.animation_data.action == action
    shares = [_share_in(obj, rig, action) for obj in above]
    if not any(shares) and (is_active or not any(obj.animation_data for obj in above)):
        return
    child = actor.double
    for obj, share in zip(above, shares, strict=True):
        parent = copies.enter_context(_copy_of(obj))
        if data := share and (parent.animation_data or parent.animation_data_create()):
            data.use_nla = False
            actions.assign(data, *share)
        elif not is_active:
            parent.animation_data_clear()
        inverse_matrix = child.matrix_parent_inverse.copy()
        kind = child.parent_type
        bone = child.parent_bone
        child.parent = parent
        child.parent_type = kind
        child.parent_bone = bone
        child.matrix_parent_inverse = inverse_matrix
        child = parent


def _share_in(obj: Any, rig: Any, action: Any) -> tuple[Any, Any] | None:
    """Returns the action and the slot that an importer has made for this object, of the same animation."""
    for slot in getattr(action, "slots", ()):
        if slot.identifier == f"OB{obj.name}":
            return action, slot
    data = rig.animation_data
    names = {nla.track_of(data, strip).name for strip in nla.strips_of(data) if strip.action == action}
    for track in obj.animation_data.nla_tracks if obj.animation_data else ():
        if track.name in names and track.strips:
            return track.strips[0].action, actions.slot_of(track.strips[0])
    _, bar, take = action.name.partition("|")  # as FBX takes are named
    twin = bpy.data.actions.get(f"{obj.name}|{take}") if bar else None
    return (twin, None) if twin else None


def play_alone(double: Any, action: Any) -> None:
    for obj, own in companions.players(double, action):
        data = obj.animation_data or obj.animation_data_create()
        data.use_nla, data.action_blend_type, data.action_influence = False, "REPLACE", 1.0
        if data.action != own:
            actions.assign(data, own, slot_for(double, own) if obj == double else None)
    for bone in double.pose.bones:
        scale = bone.scale.copy()  # which is how a control rig is resized
        bone.matrix_basis.identity()
        bone.scale = scale


def slot_for(rig: Any, action: Any) -> Any:
    """The one that the rig plays, or else the one that moves most of its bones."""
    users = [*actions.players(rig), *nla.strips_of(rig.animation_data)]
    used = [actions.slot_of(user) for user in users if user.action == action and actions.slot_of(user)]
    slots = used or list(getattr(action, "slots", []))
    return max(slots, key=lambda slot: len(moved_bones(rig, action, slot)), default=None)


def moved_bones(rig: Any, action: Any, slot: Any) -> set[str]:
    prefixes = {path.rpartition(".")[0] for path in actions.paths_of(action, slot)}
    return {bone.name for bone in rig.pose.bones if bone.path_from_id() in prefixes}


def actions_for(rig: Any, candidates: Sequence[Any]) -> list[Any]:
    """Those that move at least four of its bones, or fewer controls and nothing else."""
    if rig.type != "ARMATURE":
        raise FootworkError(f'"{rig.name}" is no armature; choose the one that the animation was made on.')
    has_controls = is_rigged(rig)

    def moves_body(action: Any) -> bool:
        slot = slot_for(rig, action)
        count = len(moved_bones(rig, action, slot))
        keyed = {path.rpartition(".")[0] for path in actions.paths_of(action, slot) if path.endswith(CHANNELS)} - {""}
        return count >= 4 or (has_controls and 0 < count == len(keyed))

    return list(filter(moves_body, candidates))


def action_range(action: Any, slot: Any = None) -> tuple[float, float]:
    start, end = action.frame_range if action.use_frame_range else actions.key_range(action, slot)
    return start, end


def shown_players(rig: Any) -> list[Any]:
    """As `actions.players`. A soloed track plays alone, even while it is muted."""
    data = rig.animation_data
    solo = [track for track in data.nla_tracks if track.is_solo] if data and data.use_nla else []
    if not solo or data.use_tweak_mode:
        return list(actions.players(rig))
    return [strip for strip in solo[0].strips if strip.action and not strip.mute]


def animated_range(rig: Any) -> tuple[float, float]:
    """Of its active action. If there is none, or that only changes what lies under it, of the strips that it plays."""
    data = rig.animation_data
    users = shown_players(rig)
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


def samples_between(start: float, end: float) -> tuple[Array, float]:
    """Returns about one to a frame, and how many exactly. Both ends are among them, or a loop would not close."""
    count = len(frames_between(0, round(end - start))) - 1
    return (np.linspace(start, end, count + 1), count / (end - start)) if count else (np.array([start]), 1.0)
