"""The places of a body that a hand may rest on, in a form that every body has, and the hulls of its real skin."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Array, norm, ramp, unit
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import inverse, rotate

# The hips, the chest, the head and the two thighs. The way out of each is square to its height, but for the head.
OUTWARD = np.array([(1, 1, 0), (1, 1, 0), (1, 1, 1), (1, 1, 0), (1, 1, 0)], dtype=float)
_HIPS_AT, _CHEST_AT, _HALF_HEIGHT = 0.1, -0.3, 0.45  # in trunks, from the hip joints and from the shoulders
_OVERLAP = 0.03  # in legs
# A person's, in legs.
_DEPTHS = 0.125, 0.13
_HIP_FLESH = 0.095
_CHEST_WIDTH = 0.185
_HEAD_CENTRE, _HEAD = (0.02, 0, 0.09), (0.115, 0.09, 0.14)
_THIGH = 0.088


@dataclass(frozen=True, eq=False)
class Bulk:
    """A rounded drum for each place, on which `(x² + y²)² + z⁴ = 1` in its own radii."""

    centres: Array  # (frame, place, xyz)
    turns: Array  # (frame, place, 3, 3)
    radii: Array  # (place, xyz)

    @classmethod
    def typical(cls, joints: Array, turns: Array, leg: float, hip_width: float, thigh: float) -> "Bulk":
        """Returns a person's. `joints` are between the hips, between the shoulders, the head's and the two hips."""
        trunk = float(np.median(norm(joints[:, 1] - joints[:, 0])))
        offsets = [(0, 0, _HIPS_AT * trunk), (0, 0, _CHEST_AT * trunk), np.multiply(_HEAD_CENTRE, leg)]
        radii = [
            (_DEPTHS[0] * leg, hip_width / 2 + _HIP_FLESH * leg, _HALF_HEIGHT * trunk),
            (_DEPTHS[1] * leg, _CHEST_WIDTH * leg, _HALF_HEIGHT * trunk),
            np.multiply(_HEAD, leg),
            *[(_THIGH * leg, _THIGH * leg, 0.65 * thigh)] * 2,
        ]
        return cls(joints + rotate(turns, np.array([*offsets, *[(0, 0, -thigh / 2)] * 2])), turns, np.array(radii))

    @classmethod
    def of(cls, character: Character, motion: Motion) -> "Bulk":
        leaders, offsets, radii = _measures(character)
        turns = motion.turns[:, leaders]
        return cls(motion.heads()[:, leaders] + rotate(turns, offsets), turns, radii)

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """Returns for (frame, xyz) points their (frame, place, xyz) spot on each drum, in its radii, and the gap."""
        local = rotate(inverse(self.turns), points[:, None] - self.centres)
        scaled = local / self.radii
        sizes = np.maximum(((scaled[..., :2] ** 2).sum(axis=-1) ** 2 + scaled[..., 2] ** 4) ** 0.25, 1e-6)
        return scaled / sizes[..., None], norm(local) * (1 - 1 / sizes)

    def surface(self, spots: Array) -> tuple[Array, Array]:
        """Returns the (frame, place, xyz) points at these spots, and the ways out there."""
        local = spots * self.radii
        return self.centres + rotate(self.turns, local), rotate(self.turns, unit(local * OUTWARD))


@lru_cache(maxsize=8)
def parts_of(character: Character) -> list[list[int]]:
    """Returns for each place the parts whose skin makes it up."""
    stance = character.stance
    heights = stance.figure.heads[:, 2]
    trunk = [0, *stance.spine]
    is_low = heights[trunk] < 0.35 * heights[stance.arms[0][0]]
    hips = [part for part, low in zip(trunk, is_low, strict=True) if low] or [0]
    chest = [part for part in trunk if part not in hips] or [stance.chest]
    return [hips, chest, [stance.head] if stance.head >= 0 else chest, *([leg[0]] for leg in stance.legs)]


@lru_cache(maxsize=8)
def _measures(character: Character) -> tuple[list[int], Array, Array]:
    """Returns for each place the part that carries it, its centre from that part's head, and its radii."""
    stance = character.stance
    heads = stance.figure.heads
    groups = parts_of(character)
    leaders = [0, *(parts[-1] for parts in groups[1:])]
    clouds = [(character.outlines[parts] + heads[parts, None]).reshape(-1, 3) for parts in groups]
    centres = np.array([(cloud.min(axis=0) + cloud.max(axis=0)) / 2 for cloud in clouds])
    radii = np.array([np.ptp(cloud, axis=0) / 2 for cloud in clouds])
    trunk = heads[stance.arms[0][0], 2]
    thigh = stance.lengths(stance.legs[0])[0]
    centres[[0, 1, 3, 4], 2] = _HIPS_AT * trunk, (1 + _CHEST_AT) * trunk, -thigh / 2, -thigh / 2
    radii[[0, 1, 3, 4], 2] = _HALF_HEIGHT * trunk, _HALF_HEIGHT * trunk, 0.65 * thigh, 0.65 * thigh
    radii[3:, :2] = character.girths[leaders[3:]]
    return leaders, centres - heads[leaders], np.maximum(radii, 0.03 * character.leg)


@dataclass(frozen=True, eq=False)
class Hull:
    """Round the skin of one part, in its axes and from its head."""

    part: int
    normals: Array  # (face, xyz)
    heights: Array  # (face)
    centre: Array
    extents: Array  # (xyz): half of its box
    outward: Array  # (xyz), as in OUTWARD
    inward: Array  # (xyz): for a thigh, from its axis to the middle of the hips

    def ways_out(self, points: Array) -> Array:
        """At the top of a thigh they lead away from the pelvis, or a hand would be trapped between the two."""
        near_hip = ramp(points[:, 2], -self.extents[2], -0.4 * self.extents[2])
        return unit((points - self.centre - np.outer(near_hip, self.inward)) * self.outward + 1e-9)

    def exits(self, points: Array, ways: Array, margins: Array | float = 0.0, reach: float = np.inf) -> Array:
        """Returns how far each point must go along its way to leave the hull, or -inf if it is not met within reach."""
        room = self.heights + np.asarray(margins)[..., None] - points @ self.normals.T
        slopes = ways @ self.normals.T
        crossings = room / np.where(np.abs(slopes) < 1e-9, 1e-9, slopes)
        leaves = np.where(slopes > -1e-9, crossings, np.inf).min(axis=-1)
        enters = np.where(slopes > -1e-9, -np.inf, crossings).max(axis=-1)
        return np.where(enters <= np.minimum(leaves, reach), leaves, -np.inf)


@lru_cache(maxsize=8)
def hulls_of(character: Character) -> dict[int, Hull]:
    """Returns them by part, for the parts of every place. One with no skin to speak of has none."""
    found: dict[int, Hull] = {}
    for parts, outward in zip(parts_of(character), OUTWARD, strict=True):
        for part in set(parts) - found.keys():
            points = _with_neighbours(character, part)
            try:
                faces = np.unique(ConvexHull(points).equations.round(6), axis=0)
            except QhullError:
                continue
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            extents = np.ptp(points, axis=0) / 2
            inward = -character.stance.figure.heads[part] * (character.stance.figure.names[part] == "thigh")
            found[part] = Hull(part, faces[:, :3], -faces[:, 3], centre, extents, outward, inward)
    return found


def _with_neighbours(character: Character, part: int) -> Array:
    """Returns its outline. A part of the trunk takes in the near half of the next, or the faces between would leak."""
    stance = character.stance
    trunk = [0, *stance.spine]
    if part not in trunk[:-1]:
        return character.outlines[part]
    above = trunk[trunk.index(part) + 1]
    points = character.outlines[above] + stance.figure.links[above]
    return np.vstack([character.outlines[part], points[points[:, 2] <= np.median(points[:, 2])]])


def to_skin(character: Character, motion: Motion, place: int, points: Array, ways: Array) -> Array:
    """Returns how far along its way out the skin of this place is from each (frame, xyz) point, or -inf."""
    heads = motion.heads()
    hips, chest, head, left, right = parts_of(character)
    own = (hips + chest, hips + chest, head, left, right)[place]
    beside = (left + right, [], [], hips, hips)[place]  # which count only where they overlap it
    distances = np.full(len(points), -np.inf)
    for part, hull in hulls_of(character).items():
        if part in own + beside:
            back = inverse(motion.turns[:, part])
            reach = np.inf if part in own else _OVERLAP * character.leg
            found = hull.exits(rotate(back, points - heads[:, part]), rotate(back, ways), reach=reach)
            distances = np.maximum(distances, found)
    return distances
