"""Reads where objects and the bodies of characters are, over a range of frames."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from ...solvers.arrays import Array, norm
from ...solvers.beats.model import Place
from ...solvers.behaviour.traffic import INTERVAL, extents_of
from ...solvers.motion.track import as_places
from ...solvers.world.pieces import Body
from ..clock import frame_rate
from ..space import NotANumberError, metres_per_unit, read_array, transform
from .goals import facing_of
from .members import is_character, view_layer_of
from .memory import Memory
from .playing import playing
from .signatures import pose_signature
from .stillness import Stillness
from .tracks import last_to_play, read_tracks

_HIPS = ("pelvis", "left_thigh", "right_thigh")
_EXTREMES = ("head", *(f"{side}_{part}" for side in ("left", "right") for part in ("foot", "toe", "forearm", "hand")))
_FLESH = 0.2  # in legs: how far skin lies from the joints that are read
_GIRTH = 0.35  # in legs: the radius of a standing body
_STILL = 1e-5  # metres or radians

_played = Memory[dict[int, Array]](capacity=300_000)  # joints by frame


def read_matrices_over(scene: Any, obj: Any, first_frame: int, last_frame: int) -> Array:
    """Returns its (frame, 4, 4) world matrices in Blender's units. They stop where it is sure to be at rest."""
    matrices = read_tracks(scene, [obj], {}, first_frame, last_frame)[obj].matrices.copy()
    if not np.isfinite(matrices).all():
        raise NotANumberError(f'"{obj.name}"')
    return matrices


def read_place(scene: Any, obj: Any, name: str, first_frame: int, last_frame: int) -> Place:
    """An armature, or the skin of a character, means its body."""
    if (rig := obj.find_armature()) and is_character(rig):
        obj = rig
    if obj.type == "ARMATURE" and len(obj.data.bones):
        return _place_of_body(scene, obj, name, first_frame, last_frame)
    matrices = read_matrices_over(scene, obj, first_frame, last_frame)
    points = matrices[:, :3, 3] * metres_per_unit(scene)
    facings = np.unwrap([facing_of(obj, matrix) for matrix in matrices])
    return _place(name, first_frame + np.arange(len(points)), points, facings, radius=0.0)


def read_sight(scene: Any, obj: Any, first_frame: int, last_frame: int) -> tuple[Array, Array]:
    """Returns some frames, and on each the (xyz) of its origin or, for a character, of its head."""
    rig = obj.find_armature() or obj
    if is_character(rig) and _has_hips(rig) and rig.footwork.bones.head in rig.pose.bones:
        frames, joints = _read_joints(scene, [rig], first_frame, last_frame)[0]
        return frames, joints[:, len(_HIPS) + _EXTREMES.index("head")]
    matrices = read_matrices_over(scene, obj, first_frame, last_frame)
    return first_frame + np.arange(len(matrices)), matrices[:, :3, 3] * metres_per_unit(scene)


def read_body(scene: Any, rig: Any, first_frame: int, last_frame: int) -> Body:
    """Returns a character with no take, as it plays."""
    return read_bodies(scene, [rig], first_frame, last_frame)[0]


def read_bodies(scene: Any, rigs: Sequence[Any], first_frame: int, last_frame: int) -> list[Body]:
    """As `read_body`, and much quicker for many, since they are played together."""
    bodies = []
    for rig, (frames, joints) in zip(rigs, _read_joints(scene, rigs, first_frame, last_frame), strict=True):
        count = _until_still(joints)
        joints = joints[:count]
        flesh = _FLESH * _leg_of(joints)
        heights = (float(joints[..., 2].min() - flesh), float(joints[..., 2].max() + flesh))
        bodies.append(Body(rig.name, frames[:count], extents_of(as_places(joints)) + flesh, heights))
    return bodies


def _place_of_body(scene: Any, rig: Any, name: str, first_frame: int, last_frame: int) -> Place:
    frames, joints = _read_joints(scene, [rig], first_frame, last_frame)[0]
    if _has_hips(rig):
        places = joints[:, 0, :2]
        facings = np.angle(as_places(joints[:, 1] - joints[:, 2]) * -1j)
    else:
        places = np.median(joints[..., :2], axis=1)
        facings = np.full(len(frames), facing_of(rig, read_matrices_over(scene, rig, first_frame, first_frame)[0]))
    points = np.column_stack([places, joints[..., 2].min(axis=1)])
    return _place(name, frames, points, np.unwrap(facings), radius=_GIRTH * _leg_of(joints))


def _place(name: str, frames: Array, points: Array, facings: Array, radius: float) -> Place:
    count = _until_still(np.column_stack([points, facings]))
    return Place(name, frames[:count].astype(float), points[:count], facings[:count], radius)


def _until_still(values: Array) -> int:
    """How many rows it takes to come to rest."""
    changes = np.flatnonzero(np.abs(values - values[-1]).reshape(len(values), -1).max(axis=1) > _STILL)
    return int(changes[-1]) + 2 if len(changes) else 1


def _leg_of(joints: Array) -> float:
    """About the length of a leg: how far the farthest joint is from the first."""
    return float(norm(joints[0] - joints[0, 0]).max())


def _has_hips(rig: Any) -> bool:
    return all(getattr(rig.footwork.bones, role) in rig.pose.bones for role in _HIPS)


def _rows_of(rig: Any) -> list[int]:
    """The bones that outline its body: the hips and the extremes or, if those are not known, all that deform."""
    bones = rig.pose.bones
    if _has_hips(rig):
        return [row for role in (*_HIPS, *_EXTREMES) if (row := bones.find(getattr(rig.footwork.bones, role))) >= 0]
    return [row for row, bone in enumerate(bones) if bone.bone.use_deform] or list(range(len(bones)))


def _read_joints(scene: Any, rigs: Sequence[Any], first_frame: int, last_frame: int) -> list[tuple[Array, Array]]:
    """For each rig, its frames and its (frame, joint, xyz)."""
    stillness = Stillness()
    step = max(round(INTERVAL * frame_rate(scene)), 1)
    rows = {rig: _rows_of(rig) for rig in rigs}
    samples: dict[Any, dict[int, Array]] = {rig: {} for rig in rigs}
    ends = {}
    keys = {}

    def read(rig: Any, seen: Any, frame: int) -> None:
        heads = read_array(seen.pose.bones, "head", (3,))[rows[rig]]
        samples[rig][frame] = transform(np.array(seen.matrix_world), heads) * metres_per_unit(scene)
        if not np.isfinite(samples[rig][frame]).all():
            raise NotANumberError(f'"{rig.name}", or a bone of it,')

    layer = view_layer_of(scene)
    layer.update()
    for rig in rigs:
        still_from = stillness.whole(rig)
        if still_from == -inf and rig.visible_get(view_layer=layer):
            read(rig, rig.evaluated_get(layer.depsgraph), first_frame)
            continue
        end = last_to_play(rig, still_from, first_frame, last_frame)
        signature = pose_signature(rig)
        keys[rig] = signature and (signature, rows[rig], first_frame, end, step, metres_per_unit(scene))
        samples[rig] = _played.get(rig.session_uid, keys[rig]) or {}
        if not samples[rig]:
            ends[rig] = end
    if ends:
        with playing(scene, ends) as player:
            for frame in range(first_frame, max(ends.values()) + step, step):
                player.go_to(frame)
                for rig in (rig for rig, end in ends.items() if frame < end + step):
                    read(rig, player.seen(rig), frame)
    for rig in ends:
        _played.put(rig.session_uid, keys[rig], samples[rig], size=len(samples[rig]))
    return [(np.array(list(samples[rig])), np.array(list(samples[rig].values()))) for rig in rigs]
