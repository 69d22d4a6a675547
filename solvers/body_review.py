"""Finds the faults of a body in itself: a limb through another part, a joint that spins, and a joint torn open."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import UP, Array, dot, norm, unit
from .character.model import Character
from .review import Fault, spells
from .rotations import continuous_quaternions, from_eulers, from_vectors, inverse, roll, rotate

_REFERENCE_HEIGHT = 1.78
_GRAZE = 0.01  # metres on a body of reference size by which a limb's middle may be in another part
_GUESSED = 0.6  # a body with no skin is only sure to be this share as thick as a person
_TAPER = 0.85  # a limb is this share as thick on the whole as at its thickest
_ROUND = -0.85  # the product of two quaternions between which a joint has gone round by 296° or more
_WRUNG = np.radians(170)  # no joint twists so far
_TORN = 0.1  # metres on a body of reference size
_MOST_STRETCH = 1.5
# Seconds within which no body goes right round. A dancer's hips and an arm at the shoulder do, but not so fast.
SPIN_TIMES = {"root": 0.17, "shoulder": 0.35, "other": 1.0}


@dataclass(frozen=True, eq=False)
class _Bulk:
    """An upright rod with an oval section, in the frame of a part."""

    part: int
    centre: Array  # (xy)
    radii: Array  # (xy)
    low: float
    high: float
    is_egg: bool = False

    def depths(self, points: Array) -> Array:
        """Returns how far inside each (..., xyz) point is. It is negative outside."""
        middle, half = (self.low + self.high) / 2, (self.high - self.low) / 2
        out, along = norm((points[..., :2] - self.centre) / self.radii), np.abs(points[..., 2] - middle) / half
        depths = (1 - (np.hypot(out, along) if self.is_egg else out)) * self.radii.min()
        return np.where(along <= 1, depths, -np.inf)


def bulk_size(character: Character) -> float:
    """Multiplies lengths measured on people. A body with a big head and short legs is larger than its legs say."""
    heights = character.stance.figure.heads[:, None, 2] + character.outlines[..., 2]
    return max(character.size, float(np.ptp(heights)) / _REFERENCE_HEIGHT)


def _bulks(character: Character) -> Iterator[_Bulk]:
    stance = character.stance
    pivots, trunk = stance.figure.heads, [0, *stance.spine]
    share = 1.0 if character.has_skin else _GUESSED
    shoulders = max((pivots[arm[0], 2] for arm in stance.arms), default=pivots[stance.chest, 2])
    tops = dict(zip(trunk, [*pivots[trunk[1:], 2], shoulders], strict=True))
    bottoms = {limb[joint]: pivots[limb[joint + 1], 2] for limb in stance.legs + stance.arms for joint in (0, 1)}
    for part in (*tops, *bottoms, *[stance.head] * (stance.head >= 0)):
        outline = character.outlines[part]
        radii = np.minimum(character.girths[part], np.ptp(outline[:, :2], axis=0) / 2) * share
        low, high = outline[:, 2].min(), outline[:, 2].max()
        if part in tops:
            low, high = 0.0, tops[part] - pivots[part, 2]
        elif part in bottoms:
            low, high, radii = bottoms[part] - pivots[part, 2], 0.0, radii * _TAPER
        if radii.min() > 0 and high > low:
            yield _Bulk(part, character.centres[part, :2], radii, low, high, is_egg=part == stance.head)


def _probes(character: Character) -> Iterator[tuple[int, tuple[int, ...], Array]]:
    """Yields each part of a limb, that limb, and (point, xyz) along its middle."""
    stance = character.stance
    for limb in stance.legs + stance.arms:
        upper, lower = stance.lengths(limb)
        yield limb[0], limb, np.outer(np.linspace(0.75, 1, 3), -upper * UP)
        yield limb[1], limb, np.outer(np.linspace(0, 1, 9), -lower * UP)
        yield limb[2], limb, np.outer((0.5, 1), character.centres[limb[2]])


def crossings(character: Character, heads: Array, turns: Array, names: Sequence[str]) -> list[Fault]:
    """Of the (frame, part, ...) poses of its figure: where the middle of a limb is inside another part.

    Flesh that only presses on flesh does not count, and nor does what lies inside another part as the body stands.
    """
    stance, bulks = character.stance, list(_bulks(character))
    standing_turns = np.tile(np.eye(3), (len(stance.figure), 1, 1))
    standing_heads = stance.figure.heads.copy()
    for arm, side in zip(stance.arms, (1, -1), strict=False):
        parts, spread = list(arm), roll(side * character.arm_spread)
        standing_turns[parts] = spread
        standing_heads[parts] = standing_heads[arm[0]] + (standing_heads[parts] - standing_heads[arm[0]]) @ spread.T
    heads, turns = np.concatenate([standing_heads[None], heads]), np.concatenate([standing_turns[None], turns])

    limbs, size = stance.legs + stance.arms, bulk_size(character)
    deepest = {limb: np.zeros(len(heads) - 1) for limb in limbs}
    pairs = {limb: np.zeros((len(heads) - 1, 2), dtype=int) for limb in limbs}
    for part, limb, points in _probes(character):
        placed = heads[:, part, None] + points @ inverse(turns[:, part])
        for bulk in bulks:
            is_fold = part == limb[0] and limb in stance.legs and bulk.part in (0, *stance.spine)  # a thigh on a belly
            if bulk.part in limb or is_fold:
                continue
            depths = bulk.depths((placed - heads[:, bulk.part, None]) @ turns[:, bulk.part])
            # An elbow that is pressed to the side may sink in until it is out of sight.
            graze = character.girths[part].min() if part == limb[0] and limb in stance.arms else _GRAZE * size
            is_through = depths[1:] > np.maximum(depths[0], 0) + graze
            amounts = np.where(is_through, depths[1:] + character.girths[part].min(), 0).max(axis=1)
            pairs[limb][amounts > deepest[limb]] = part, bulk.part
            deepest[limb] = np.maximum(deepest[limb], amounts)
    found: list[Fault] = []
    for limb in limbs:
        subjects = [f"{names[part]} through {names[other]}" for part, other in pairs[limb].tolist()]
        for fault in spells("SELF", deepest[limb], subjects, deepest[limb] > 0):
            # Two limbs that cross are one fault.
            other = next((each for each in limbs if pairs[limb][fault.worst, 1] in each), limb)
            is_mutual = other < limb and np.isin(pairs[other][fault.first : fault.last + 1, 1], limb).any()
            found += [] if is_mutual else [fault]
    return found


def spins(name: str, turns: Array, frames: int) -> list[Fault]:
    """Of a joint's (frame, 3, 3) turns on its parent: where it goes right round within so many frames."""
    quaternions, count = continuous_quaternions(turns), len(turns)
    is_over = np.zeros(count, dtype=bool)
    for lag in range(2, min(frames, count - 1) + 1):
        for start in np.flatnonzero(dot(quaternions[lag:], quaternions[:-lag]) < _ROUND).tolist():
            is_over[start : start + lag + 1] |= not is_over[start : start + lag + 1].any()
    speeds = np.r_[0, norm(np.diff(quaternions, axis=0))]
    found = spells("SPIN", speeds, [name] * count, is_over)
    return [Fault("SPIN", each.first, each.last, each.worst, name, 2 * np.pi) for each in found]


def twists(character: Character, turns: Array, names: Sequence[str]) -> list[Fault]:
    """Of the (frame, part, 3, 3) turns of its figure: where a part is wrung about its own length, however slowly."""
    stance, found = character.stance, []
    raised = {arm[0]: roll(-side * np.pi / 2) for arm, side in zip(stance.arms, (1, -1), strict=False)}
    toes = [leg[3] for leg in stance.legs]
    for part in (part for part in range(1, len(stance.figure)) if part not in toes):
        # A twist has no meaning opposite to where it is measured from, so an arm's is measured from a T.
        local = raised.get(part, np.eye(3)) @ inverse(turns[:, stance.figure.parents[part]]) @ turns[:, part]
        w, _, _, z = continuous_quaternions(local).T
        angles = 2 * np.arctan2(np.abs(z), np.abs(w))
        has_passed = np.r_[False, w[1:] * w[:-1] < 0] & (angles > np.pi / 2)  # half a turn, since the last frame
        is_over = ((angles > _WRUNG) | has_passed) & (np.hypot(w, z) > 0.5)
        found += spells("SPIN", angles, [names[part]] * len(turns), is_over)
    return found


def turn_flips(before: Array, between: Array, after: Array, mode: str) -> bool:
    """Returns whether a rotation channel goes the long way round between two frames. `between` is halfway."""
    if np.allclose(between, before, atol=1e-4) or np.allclose(between, after, atol=1e-4):
        return False  # a stepped key
    if mode == "QUATERNION":
        return bool(before @ after <= 0)
    start, middle, end = (_matrix(values, mode) for values in (before, between, after))
    # The trace of a turn by 60° is 2.
    return bool(max(np.trace(start.T @ middle), np.trace(end.T @ middle)) < 2)


def _matrix(values: Array, mode: str) -> Array:
    return (
        from_vectors(values[0] * unit(values[1:])) if mode == "AXIS_ANGLE" else from_eulers(values[None, :3], mode)[0]
    )


def tears(links: Array, heads: Array, axes: Array, parents: Array, names: Sequence[str], size: float) -> list[Fault]:
    """Finds joints that have left the bone above them. The first bone is the root.

    `links` has each head at rest in its parent's axes. The (frame, bone, 3, 3) `axes` have the scale of the pose.
    """
    scales = np.maximum(norm(inverse(axes)), 1e-9)
    whole = np.median(scales, axis=(1, 2))[:, None, None]
    offsets = heads - heads[:, parents]
    stretches = np.minimum(scales, _MOST_STRETCH * whole)[:, parents], whole  # not every bone inherits its scale
    directions = (axes / scales[:, :, None])[:, parents]
    gaps = np.min([norm(offsets - rotate(directions, links * each)) for each in stretches], axis=0)
    gaps[:, 0] = 0
    widest = gaps.max(axis=1)
    is_over = widest > _TORN * size * np.maximum(whole[:, 0, 0], 1)
    return spells("TEAR", widest, [names[bone] for bone in gaps.argmax(axis=1)], is_over)
