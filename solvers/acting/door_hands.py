"""Swings a door in time with a walk, and keeps a hand on it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import LEFT, Array, cross, mix, norm, ramp, smooth, smooth_travel, unit
from ..character.model import Character
from ..ik.arms import draw_arms_in, reach_wrist
from ..manipulation.fingers import with_bends
from ..motion.model import Motion
from ..motion.track import as_places, as_points, lengths_along
from ..rotations import blend, from_vectors, inverse, rotate, yaw
from .door_grips import flat_on, round_handle
from .doors import Doorway
from .gaze import looking
from .own_body import swing_round_body

# Metres on a body of reference size.
_PUSHING = -0.42, 0.42  # where the hips are from the shut leaf as the push begins and ends
_PUSHED_ACROSS = 0.2  # where it ends with the hand that is farther from the hinge
_ROOM = 0.035  # that the leaf leaves the body
_ARC = 0.07  # by which a hand keeps off the leaf as it comes and goes
_BEHIND_THE_LEAF = 0.25, 0.1  # a wrist is clear of its edge, and must go round that
_SQUEEZE = 0.9  # from the doorway, within which the shoulders are turned

# Seconds on a body of reference size.
_REACHING = 0.68
_LETTING_GO = 0.6
_GRIPPING = 0.1  # of those, at a handle
_GAZE_AHEAD = 0.56  # of the hand, after Land, Mennie and Rusted (1999)
_EASING = 0.09

_OPENING = 0.1, 0.8  # the shares of a reach over which the fingers open
_FREE = 0.3  # below this share the arm is nearly the walk's own
_GLANCE = 0.6  # of a full look at the hand's place
_ELBOW = np.array([-0.55, 0, -0.7])  # the way that it points, from the chest
_OFF_THE_LEAF = 0.7  # and away from an open leaf
_ELBOW_OUT = 0.18
_STRAIGHTEST = 0.96  # of the arm's length
_STRETCHED = 0.55, 1.05  # likewise: the reaches over which the chest turns to help
_MOST_LEAN = np.radians(30)
_INTO_THE_REACH = np.radians(32)  # by which the shoulders turn
_AT_REST = np.radians(0.4)


@dataclass(frozen=True, eq=False)
class Opening:
    motion: Motion
    angles: Array  # (frame) of the leaf
    miss: float  # the farthest that the hand is off it while it turns
    hand: int  # the part that opens it, or -1
    touching: Array  # (frame): that hand is laid against the leaf, or kept just off it
    done: int  # the row from which the arm is the walk's again


def _travelled(character: Character, doorway: Doorway, motion: Motion) -> Array:
    """Returns the (frame) length of the hips' way, from where they cross the doorway."""
    line = as_places(smooth_travel(motion.root[:, :2], 0.12 * character.tempo * motion.rate))
    lengths = lengths_along(line)
    before = np.flatnonzero(doorway.to_own(line).real < doorway.faces[0])
    return lengths - lengths[before.max(initial=0)]


def squeezed(character: Character, doorway: Doorway, motion: Motion, twist: float, is_pulled: bool) -> Motion:
    """Returns it with the shoulders turned by this much and the arms drawn in, in the doorway and by a pulled leaf."""
    travelled = _travelled(character, doorway, motion)
    away = np.abs(travelled - travelled.clip(-doorway.width * is_pulled, 0))
    near = ramp(away / character.size, _SQUEEZE, 0.3 * _SQUEEZE)
    if not twist:
        return motion
    motion = _twisted(character, motion, twist * near)
    draw_arms_in(character, motion, near * _within(character, motion))
    return motion


def _twisted(character: Character, motion: Motion, twists: Array) -> Motion:
    stance = character.stance
    twists = twists * _within(character, motion) * bool(stance.spine)
    turns = motion.turns.copy()
    shares = {part: count / len(stance.spine) for count, part in enumerate(stance.spine, 1)}
    shares |= {part: 1.0 for arm in stance.arms for part in arm} | {stance.neck: 0.5}
    shares.pop(-1, None)
    for part, share in shares.items():
        turns[:, part] = yaw(share * twists) @ turns[:, part]
    return replace(motion, turns=turns)


def _within(character: Character, motion: Motion) -> Array:
    """Returns (frame) shares that leave the first and the last pose as they are."""
    rows = np.arange(len(motion))
    return ramp(np.minimum(rows, rows[::-1]), 1, 1 + 0.35 * character.tempo * motion.rate)


def _bearings(character: Character, doorway: Doorway, motion: Motion, side: int) -> Array:
    """Returns for each frame the angle at which the leaf would meet the body, but for one arm, with some room."""
    room = _ROOM * character.size
    parts = [part for part in range(len(character.outlines)) if part not in character.stance.arms[side]]
    own = doorway.to_own(as_places(character.outline_points(motion)[:, parts])).reshape(len(motion), -1)
    radii = np.maximum(np.abs(own), 1e-6)
    bearings = np.arctan2(own.real, own.imag) + np.arcsin(np.minimum((room - doorway.faces[0]) / radii, 1))
    return np.where(radii < doorway.width + room, bearings, -np.pi).max(axis=1)


def pushed(
    character: Character, doorway: Doorway, motion: Motion, side: int, first: float, last: float, laden: Motion
) -> Opening:
    """Turns the leaf from the angle `first` to `last`, ahead of the body. `laden` is that with what it holds."""
    second = character.tempo * motion.rate
    travelled = _travelled(character, doorway, motion) / character.size
    ends = _PUSHING[1] if side == doorway.hinge_side else _PUSHED_ACROSS
    ends = min(ends, travelled[-1 - round(_LETTING_GO * second)] - 0.03)
    wanted = last * ramp(travelled, _PUSHING[0], ends)
    needed = np.where(travelled > _PUSHING[0], _bearings(character, doorway, laden, side), 0)
    angles = np.maximum.accumulate(np.maximum(wanted, needed).clip(first, last))
    angles = smooth(np.maximum(angles, maximum_filter1d(angles, 3)), _EASING * second)
    return _handled(character, doorway, motion, side, angles, is_pulled=False)


def pulled(
    character: Character, doorway: Doorway, motion: Motion, side: int, first: float, last: float, rows: Array
) -> Opening:
    """Turns the leaf between these two rows, as the body gets out of its way."""
    angles = mix(first, last, ramp(np.arange(len(motion)), *rows))
    return _handled(character, doorway, motion, side, angles, is_pulled=True)


def _handled(
    character: Character, doorway: Doorway, motion: Motion, side: int, angles: Array, is_pulled: bool
) -> Opening:
    second = character.tempo * motion.rate
    rows = np.arange(len(motion))
    first = int(np.argmax(np.abs(angles - angles[0]) > _AT_REST))
    last = int(np.flatnonzero(np.abs(angles - angles[-1]) > _AT_REST).max(initial=first))
    angles = angles[rows.clip(max(first - 1, 0), last + 1)] - angles[max(first - 1, 0)] + angles[0]
    held = rows.clip(first, last)
    begins = min(max(first - _REACHING * second, 0), first - 1)
    done = max(min(last + round(_LETTING_GO * second), len(motion) - 2), last + 1)
    gripping = _GRIPPING * second * is_pulled
    shares = ramp(rows, begins, max(first - gripping, begins + 1)) * ramp(rows, done, min(last, done - 1))
    closed = ramp(np.abs(rows - held), 1.5 * _GRIPPING * second, 0)

    arm = character.stance.arms[side]
    leaf = yaw(np.angle(doorway.ahead) - doorway.latch * angles)  # with X into the near face
    hinge = as_points(np.array(doorway.hinge))
    shoulders = rotate(inverse(leaf), motion.heads()[held, arm[0]] - hinge)
    hold = (round_handle if is_pulled else flat_on)(character, doorway, side, shoulders, motion.rate)
    wrists = hinge + rotate(leaf, hold.wrists)

    gaze = ramp(rows, begins - _GAZE_AHEAD * second, begins) * ramp(rows, first + _GAZE_AHEAD * second, first)
    motion = looking(character, motion, wrists, _GLANCE * gaze * _within(character, motion), 0 * gaze).motion
    motion = _turned_to(character, motion, side, wrists, held, shares)
    motion = _leaning(character, motion, side, wrists, held)

    travel = (motion.root - motion.root[held]) * ramp(shares, 1, 0.5)[:, None]  # off the leaf it goes with the body
    path = rotate(inverse(leaf), mix(motion.heads()[:, arm[2]], wrists + travel, shares[:, None]) - hinge)
    path[:, 0] -= _ARC * character.size * 4 * shares * (1 - shares)
    path += (ramp(closed, 0.9, 0) * ramp(shares, 0.1, 0.6))[:, None] * hold.off
    turns = blend(inverse(leaf) @ motion.turns[:, arm[2]], hold.turns, shares[:, None])
    shaped = ramp(closed, 0.5, 1) if is_pulled else ramp(shares, *_OPENING)
    relaxed, holding = (
        ((skin @ inverse(turns)) * (1, -doorway.latch, 1)).max(axis=1)
        for skin in (character.outlines[arm[2]], hold.skin)
    )
    extents = mix(relaxed, holding, shaped[:, None])
    path = _kept_off(character, doorway, path, extents, shares, leaves_by_edge=is_pulled & (rows > last))

    elbow = _ELBOW + (1 - 2 * side) * _ELBOW_OUT * LEFT
    elbows = rotate(motion.turns[:, character.stance.chest], elbow)
    elbows -= _OFF_THE_LEAF * np.abs(np.sin(angles))[:, None] ** 2 * leaf[..., 0]
    reach_wrist(character, motion, side, hinge + rotate(leaf, path), leaf @ turns, elbows, ramp(shares, 0, _FREE))
    swing_round_body(character, motion, side, np.where(rows < first, ramp(shares, 0, 0.9), 1))
    bends = mix(hold.ready, hold.bends, shaped[:, None, None])
    misses = norm(motion.heads()[:, arm[2]] - wrists)[first : last + 1]
    return Opening(
        motion=with_bends(character, motion, side, bends, np.maximum(shaped, ramp(shares, *_OPENING))),
        angles=angles,
        miss=float(misses.max()) if first > _REACHING * second / 2.2 else np.inf,
        hand=arm[2],
        touching=shares > _FREE,
        done=done,
    )


def _kept_off(
    character: Character, doorway: Doorway, wrists: Array, extents: Array, shares: Array, leaves_by_edge: Array
) -> Array:
    """Returns wrists, in the leaf's axes, whose hands are off its face. `extents` are into it and toward the hinge."""
    size = character.size
    edge = doorway.width + extents[:, 1] + _ROOM * size
    beside = ramp(wrists[:, 0] - doorway.faces[1], *np.multiply(_BEHIND_THE_LEAF, size))
    back = (edge - doorway.latch * wrists[:, 1]).clip(0) * ramp(shares, 1, 0.8) * ramp(shares, 0, _FREE / 2)
    along = doorway.latch * wrists[:, 1] + back * beside * leaves_by_edge
    front = doorway.faces[0] if doorway.handle is None else doorway.handle[0, 0]
    faces = mix(front, doorway.faces[0], ramp(shares, 0.55, 1))
    sunk = (wrists[:, 0] + extents[:, 0] - faces).clip(0) * ramp(shares, 0, _FREE)
    sunk *= np.where(leaves_by_edge, ramp(shares, 0.55, 0.85), 1)
    return np.column_stack([wrists[:, 0] - sunk, doorway.latch * along, wrists[:, 2]])


def _turned_to(character: Character, motion: Motion, side: int, wrists: Array, held: Array, shares: Array) -> Motion:
    """Turns the chest so as to bring the shoulder toward a wrist that is far off."""
    arm = character.stance.arms[side]
    heads = motion.heads()[held]
    ways = wrists[held] - heads[:, arm[0]]
    gains = cross(unit(heads[:, arm[0]] - heads[:, character.stance.chest]) * (1, 1, 0), unit(ways))[:, 2]
    needs = ramp(norm(ways) / sum(character.stance.lengths(arm)), *_STRETCHED) * np.tanh(3 * gains)
    second = character.tempo * motion.rate
    return _twisted(character, motion, _INTO_THE_REACH * smooth(needs, 1.5 * _EASING * second) * shares)


def _leaning(character: Character, motion: Motion, side: int, wrists: Array, held: Array) -> Motion:
    """Bends the spine toward a wrist that the arm alone falls short of. `held` is the nearest row of the touch."""
    stance = character.stance
    if not stance.spine:
        return motion
    second = character.tempo * motion.rate
    arm = stance.arms[side]
    motion = replace(motion, turns=motion.turns.copy())
    is_held = held == np.arange(len(motion))
    left = np.full(len(motion), _MOST_LEAN)
    for _ in range(3):
        heads = motion.heads()
        ways = wrists - heads[:, arm[0]]
        lever = heads[:, arm[0]] - heads[:, stance.spine[0]]
        axes = cross(lever, unit(ways))
        short = (norm(ways) - _STRAIGHTEST * sum(stance.lengths(arm))).clip(0) * is_held
        leans = maximum_filter1d(short / np.maximum(0.8 * norm(axes), 1e-6), 2 * round(0.1 * second) + 1)
        leans = smooth(np.minimum(leans, left), 0.11 * second) * _within(character, motion)
        left = (left - leans).clip(0)
        vectors = unit(smooth(unit(axes[held]), 0.1 * second)) * leans[:, None]
        shares = {part: (count / len(stance.spine)) ** 0.5 for count, part in enumerate(stance.spine, 1)}
        shares |= {stance.neck: 0.6, stance.head: 0.3}
        shares.pop(-1, None)
        for part, share in shares.items():
            motion.turns[:, part] = from_vectors(share * vectors) @ motion.turns[:, part]
    return motion
