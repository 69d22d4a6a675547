"""BLOCKING: the animator's key poses, each met on its own frame, with the steps between them."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...scene.keys import actions, nla
from ...scene.keys.sampling import sampled_channels
from ...scene.keys.stack import Layout, Play
from ...scene.lookup import prints_in
from ...scene.rig.legs import paths_moving
from ...scene.rig.recordings import slot_for
from ...scene.set.prints import read_prints
from ...scene.settings.polish import LIMBS
from ...solvers.arrays import Array
from ...solvers.beats.blocking import Blocking
from ...solvers.blocking.model import Blocked
from ...solvers.errors import FootworkError
from ...solvers.footprints.prints import MAX_FRAMES
from ...solvers.rig.channels import Channel, bone_path, rotation_property
from ...solvers.rig.keyer import Keyer, Keys
from ...solvers.rig.matching import matched
from ...solvers.rig.performance import Performance
from ..own_keys import action_digest, pose_frames
from ..reading import Asked, Reading
from ..staging import unkeyed_values

_OPENING = 3  # poses, which decide how the beat before ends
_DENSE = 12, 0.6  # more poses than this, on more than this share of the frames, are a finished animation


def _body_bones(reading: Reading) -> list[str]:
    """All that Footwork poses, but the fingers."""
    stance = reading.measured.bare.stance
    fingers = {bone for arm in stance.roles.arms for bone in stance.rig.descendants(arm[2])}
    return [stance.rig.names[bone] for bone in stance.posed if bone not in fingers]


def _marks(beat: Any, frames: Array) -> Array:
    marks = np.zeros((len(frames), len(LIMBS)), dtype=int)
    limbs = [limb[0] for limb in LIMBS]
    for mark in beat.contacts:
        is_within = (mark.frame_start <= frames) & (frames <= mark.frame_end)
        marks[is_within, limbs.index(mark.limb)] = 1 if mark.state == "PLANTED" else -1
    return marks


def _require_poses(beat: Any, whole: list[int]) -> None:
    name = beat.action.name
    if len(whole) < 2:
        count = "only one pose" if whole else "no pose"
        raise FootworkError(f'"{name}" has {count} that keys the hips or the legs; press Edit Poses, and key another.')
    if whole[-1] - whole[0] > MAX_FRAMES:
        raise FootworkError(f'"{name}" lasts {whole[-1] - whole[0]} frames, over the limit of {MAX_FRAMES}; split it.')
    if len(whole) > max(_DENSE[0], _DENSE[1] * (whole[-1] - whole[0])):
        raise FootworkError(f'"{name}" has a key on nearly every frame; keep only its key poses, or use a Keys beat.')


def _last_key(action: Any, slot: Any, paths: set[str]) -> int:
    curves = (curve for curve in actions.curves_of(action, slot) if curve.data_path in paths)
    return round(max((curve.range()[1] for curve in curves), default=-MAX_FRAMES))


def _plays_underneath(reading: Reading, action: Any) -> bool:
    """Whether its own strip shows wherever nothing covers it, even before the first pose and after the last."""
    user = reading.own.player_of(action)
    is_plain = user is not None and (not nla.is_strip(user) or (nla.is_plain(user) and not nla.shift_of(user)))
    return is_plain and all(each == user or not reading.own.paths[each] for each in reading.own.solid)


def _as_keyed(reading: Reading, beat: Any, body: set[str], first: int, last: int, shows: bool) -> list[Channel]:
    """The face, the fingers and all else that is no part of the pose. If the action `shows`, only the fingers."""
    rig, keyer = reading.rig, reading.keyer
    slot = slot_for(rig, beat.action)
    paths = actions.paths_of(beat.action, slot) - body - {each.path for each in keyer.held}
    paths -= {path for path in paths if not path.startswith("pose") and actions.rest_value(path)}
    stance = reading.measured.bare.stance
    fingers = set()
    for arm in stance.roles.arms:  # a finger has several controls, and those that are not keyed must not add to it
        moving = paths_moving(rig, [stance.rig.names[bone] for bone in stance.rig.descendants(arm[2])]) - body
        fingers |= moving
        own = (name for name in keyer.controls.keyed if f"{bone_path(name)}.location" in moving)
        if paths & moving:
            paths |= {f"{bone_path(name)}.{rotation_property(rig.pose.bones[name].rotation_mode)}" for name in own}
    paths = paths & fingers if shows else paths
    return sampled_channels(rig, beat.action, slot, sorted(paths), range(first, last + 1), unkeyed_values(reading.own))


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    rig, action = reading.rig, beat.action
    if action is None or action in reading.own.results:
        raise FootworkError(f'beat "{beat.name}" has no poses of yours; choose their action, or press Edit Poses.')
    slot = slot_for(rig, action)
    body = paths_moving(rig, _body_bones(reading))
    whole = pose_frames(rig, action)
    if whole and (last := _last_key(action, slot, body)) > whole[-1]:  # the legs stay for what the upper body does then
        whole = [*whole, last]
    _require_poses(beat, whole)
    shift = beat.frame_start - whole[0] if beat.use_start else 0
    shows = not shift and _plays_underneath(reading, action)
    edited = read_prints(rig, reading.scene, beat)[0] if prints_in(beat.footprints) else None

    @cache
    def posed() -> tuple[Array, Performance]:
        keyed = [each for each in actions.key_frames(action, slot, body) if whole[0] < each < whole[-1]]
        frames = np.union1d(whole, keyed).astype(int)
        play = Play(beat.uid, beat.name, action, whole[0], whole[-1], slot=slot, extrapolation="HOLD")
        return frames, reading.perform(Layout([("Footwork", [play])]), frames.tolist())

    @cache
    def request() -> Blocking:
        frames, performance = posed()
        marks = _marks(beat, frames + shift)
        blocked = Blocked(reading.motion_of(performance), frames + shift, np.isin(frames, whole), marks)
        return Blocking(beat.name, blocked, edited, reading.keyer.course_in(performance))

    def keyer(usual: Keyer) -> Keyer:
        return replace(
            usual,
            travel=usual.travel if request().roots is None else "ROOT",
            displaced=usual.displaced | (actions.paths_of(action, slot) & body),
            posed_rows=tuple((posed()[0] - whole[0]).tolist()),
        )

    def rekeyed(keys: Keys) -> Keys:
        frames, performance = posed()
        switches = {each.path for each in keys.keyer.held}
        switched = [curve for curve in curves if curve.data_path in switches and np.ptp([*map(curve.evaluate, frames)])]
        is_alike = request().roots is not None and not (switched or rig.parent or keys.keyer.controls.is_plain)
        own = np.flatnonzero(np.isin(frames, whole))  # in the others, the hips are only where the curves pass
        return matched(keys, performance, own, frames[own] - whole[0]) if is_alike else keys

    curves = actions.curves_of(action, slot)
    marks = [(mark.limb, mark.state, mark.frame_start, mark.frame_end) for mark in beat.contacts]
    opening = [[curve.evaluate(each) for curve in curves] for each in whole[:_OPENING]]
    return Asked(
        parts={
            "its poses": (action_digest(action, slot), shift, shows),
            "its contacts": marks,
            "its prints": edited and (edited.positions.round(4), edited.headings.round(4), edited.land, edited.lift),
        },
        request=request,
        opening=(np.array(opening), whole[:_OPENING], shift, marks),
        keyer=keyer,
        rekeyed=rekeyed,
        more_channels=lambda phases: _as_keyed(reading, beat, body, whole[0], whole[-1], shows),
    )
