"""The ways of getting up that every character has, as clips."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import BSpline
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..motion.model import Motion
from ..retarget.clip import HEAD, SPINE, Clip
from ..retarget.reading import read_clip
from ..retarget.recording import Recording
from ..rotations import from_vectors, pitch
from ..skeleton import Skeleton
from . import getting_up_curves as curves

_RATE = 30.0
_FLESH = 0.17  # in legs, under the performer's hips, chest and head
_MIRROR = np.array([1.0, -1.0, 1.0])
# The performer: each bone's name, its parent, and the way from that in metres.
_TRUNK = (("hips", -1, (0, 0, 0)), ("chest", 0, (0, 0, 0.236)), ("neck", 1, (0, 0, 0.224)), ("head", 2, (0, 0, 0.1)))
_LEFT_LIMBS = (
    ("thigh", "hips", (0, 0.085, 0)),
    ("shin", "thigh", (0, 0, -0.422)),
    ("foot", "shin", (0, 0, -0.41)),
    ("toe", "foot", (0.11, 0, -0.045)),
    ("upper_arm", "chest", (-0.024, 0.183, 0.244)),
    ("forearm", "upper_arm", (0, 0, -0.275)),
    ("hand", "forearm", (0, 0, -0.21)),
)


@cache
def stock_get_ups() -> tuple[Clip, ...]:
    """Returns those from sitting on the floor and from lying face down, each to either side."""
    ways = (curves.FROM_THE_BACK, curves.FROM_THE_FRONT)
    return tuple(_clip(_recording(way, is_mirrored)) for way in ways for is_mirrored in (False, True))


def _clip(recording: Recording) -> Clip:
    """The performer has no skin to show what lies on the floor, so the heights of the joints say it."""
    clip = read_clip(recording)
    heights = clip.motion.heads()[:, [0, SPINE[-1], HEAD], 2] / clip.leg - _FLESH
    return replace(clip, tracks=clip.tracks | {"lying": np.maximum(heights, 0)})


def _performer() -> Skeleton:
    names = [name for name, _, _ in _TRUNK]
    parents = [parent for _, parent, _ in _TRUNK]
    links = [np.array(link) for _, _, link in _TRUNK]
    for suffix, mirror in ((".R", _MIRROR), (".L", 1.0)):
        for name, parent, link in _LEFT_LIMBS:
            parents.append(names.index(parent if parent in names else parent + suffix))
            names.append(name + suffix)
            links.append(np.multiply(link, mirror))
    heads = np.array(links, dtype=float)
    for bone in range(1, len(heads)):
        heads[bone] += heads[parents[bone]]
    tails = heads + 0.4 * np.array(links)
    return Skeleton(tuple(names), tuple(parents), heads, tails, np.tile(np.eye(3), (len(names), 1, 1)))


def _recording(way: Any, is_mirrored: bool) -> Recording:
    seconds, *tables = way
    knots = np.pad(np.linspace(0, seconds, len(tables[0]) - 2), 3, mode="edge")
    trunk, right, left = (BSpline(knots, np.array(each), 3)(np.arange(0, seconds, 1 / _RATE)) for each in tables)
    still = np.tile(np.eye(3), (len(trunk), 1, 1))

    def ball(degrees: Array) -> Array:
        return from_vectors(np.radians(degrees))

    def limbs(joints: Array) -> list[Array]:
        knee, elbow = pitch(np.radians(joints[:, [3, 10]].T))
        return [ball(joints[:, :3]), knee, ball(joints[:, 4:7]), still, ball(joints[:, 7:10]), elbow, still]

    sides = (left, right) if is_mirrored else (right, left)
    pelvis = Rotation.from_quat(trunk[:, 3:7]).as_matrix()
    turns = np.stack([pelvis, ball(trunk[:, 7:10]), ball(trunk[:, 10:]), still, *limbs(sides[0]), *limbs(sides[1])], 1)
    mirror = _MIRROR if is_mirrored else np.ones(3)
    turns *= np.outer(mirror, mirror)
    skeleton = _performer()
    for bone, parent in enumerate(skeleton.parents[1:], 1):
        turns[:, bone] = turns[:, parent] @ turns[:, bone]
    motion = Motion(skeleton, _RATE, trunk[:, :3] / 1000 * mirror, turns, np.zeros((len(turns), 2), dtype=bool))
    return Recording(skeleton, motion.heads(), turns, _RATE)
