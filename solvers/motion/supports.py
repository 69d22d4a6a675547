"""Plants hands and knees on the plane z = 0, by the correction that plants feet, and keeps the rest out of it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, dot, mix, norm, ramp, reject, smooth, spans, unit
from ..character.model import Character
from ..ik.arms import flat_hand
from ..ik.legs import ankles_of, move_ankles, move_end
from ..rotations import between, blend, from_vectors, inverse, rotate, to_vectors, yaw
from ..world.terrain import FlatGround
from .contacts import sole_points, swing_clearance
from .fairing import bridge, smoothest_above
from .model import Motion
from .palms import hand_skin, palm_of
from .planting import Floors, correction, plant_feet

HAND, KNEE = 0, 1
_ROUNDS = 3
_LETTING_GO = 0.35  # seconds on a body of reference size, like the next
_EASING = 0.08
_NEAR = 0.02  # in legs: skin that stays higher than this is left alone
_BULGE = 0.004
_MISS = 0.001
_PALM_DOWN = 0.2  # the cosine of the most that a palm is tilted which is taken to lie flat
_STRAIGHTEST = 0.995  # the share of its length that an arm reaches
_MOST_STOOP = 0.25  # in legs: the farthest that the shoulders come down to a hand
_MOST_SWIVEL = 0.5  # radians of the elbow, in one round


def plant_supports(character: Character, motion: Motion, supports: Array, has_fingers: bool) -> Motion:
    """`supports` is (frame, side, hand/knee). The feet are planted already. Hands with no fingers of their own open."""
    stance = character.stance
    lowest = _lowest(character, motion)
    high_parts = [part for part, kind in enumerate(stance.figure.names) if kind not in ("foot", "shin")]
    if not supports.any() and lowest[:, high_parts].min() > _NEAR * character.leg:
        return motion
    floors = Floors.under(character, motion, FlatGround())
    motion = motion.take(slice(None))
    for side in () if has_fingers else range(len(stance.arms)):
        _lay_flat(character, motion, side, supports[:, side, HAND])
    skins = [hand_skin(character, motion, side) for side in range(len(stance.arms))]
    held = supports[..., HAND].copy()
    for _ in range(_ROUNDS):
        wrists = _wrists(character, motion, skins, held)
        _plant_knees(character, motion, supports[..., KNEE])
        _stoop(character, motion, wrists, supports)
        wrists = _wrists(character, motion, skins, held)  # a free hand has gone along with its shoulder
        _reach(character, motion, wrists)
        _lift(character, motion)
        motion = plant_feet(character, motion, floors, 2)
        _reach(character, motion, wrists)
    _lift(character, motion)  # a body too bulky for the pose leaves the floor sooner than go through it
    _raise_feet(character, motion)
    hands = [arm[2] for arm in stance.arms]
    for _ in range(_ROUNDS if hands else 0):  # a hand that cannot stay where it is put lets go
        wrists = _wrists(character, motion, skins, held)
        _reach(character, motion, wrists)
        _raise_arms(character, motion)
        misses = norm(motion.heads()[:, hands] - wrists) > _MISS * character.leg
        if not (misses & held).any():
            break
        held &= ~misses
    return motion


def _interval(character: Character, motion: Motion) -> float:
    return 1 / motion.rate / character.tempo


def _lowest(character: Character, motion: Motion) -> Array:
    """Returns the (frame, part) height of the lowest skin, which bulges past the outlines where joints bend."""
    heights = np.einsum("fpi,pvi->fpv", motion.turns[:, :, 2], character.outlines, optimize=True)
    return motion.heads()[..., 2] + heights.min(axis=2) - _BULGE * character.leg


def _rising(character: Character, motion: Motion, needed: Array) -> Array:
    return smoothest_above(needed, np.ones(len(needed), dtype=bool), _interval(character, motion))


def _floors(character: Character, motion: Motion, contacts: Array) -> Floors:
    return replace(Floors.level(character, replace(motion, contacts=contacts)), lets_go=_LETTING_GO)


def _lay_flat(character: Character, motion: Motion, side: int, held: Array) -> None:
    """A hand that bears on its palm lies flat and does not turn. Its fingers open."""
    stance = character.stance
    part = stance.arms[side][2]
    hand = stance.roles.arms[side][2]
    fingers = [bone for bone in stance.rig.descendants(hand) if bone in stance.posed]
    if not held.any():
        return
    own = motion.turns[:, part]
    flat = flat_hand(character, side)[0]
    normal = palm_of(character, side).normal
    wanted = own.copy()
    for start, stop in spans(held):
        mean = own[start:stop].mean(axis=0)
        wanted[start:stop] = own[(start + stop) // 2]
        if -(mean @ normal)[2] > _PALM_DOWN or mean[2, 2] > 0.7:
            swivel = mean @ flat.T
            wanted[start:stop] = yaw(np.arctan2(swivel[1, 0] - swivel[0, 1], swivel[0, 0] + swivel[1, 1])) @ flat
    interval = _interval(character, motion)
    is_near = maximum_filter1d(held, 2 * round(_LETTING_GO / interval) + 1)
    motion.turns[:, part] = from_vectors(bridge(to_vectors(wanted @ inverse(own)), held | ~is_near, interval)) @ own
    opened = np.minimum(smooth(is_near, _EASING / interval) * 1.01, 1)[:, None]
    for bone in fingers:
        motion.details[bone] = blend(motion.details.get(bone, stance.turns[bone]), stance.turns[hand], opened)


def _wrists(character: Character, motion: Motion, skins: list[Array], held: Array) -> Array:
    """Returns (frame, side, xyz): where the wrists belong."""
    hands = [arm[2] for arm in character.stance.arms]
    wrists = motion.heads()[:, hands]
    floors = _floors(character, motion, held)
    floors = replace(floors, clearance=2 * floors.clearance)  # the heel of a hand creases more than a sole
    for side, (hand, skin) in enumerate(zip(hands, skins, strict=True)):
        points = wrists[:, side, None] + skin @ inverse(motion.turns[:, hand])
        wrists[:, side] += correction(points, held[:, side], floors, side, character.leg, _interval(character, motion))
    return wrists


def _plant_knees(character: Character, motion: Motion, held: Array) -> None:
    """The hips give as much as the thighs need. A foot that is planted too stays, and any other goes with its knee."""
    if not held.any():
        return
    legs = character.stance.legs
    interval = _interval(character, motion)
    heads = motion.heads()
    hips, knees, ankles = (heads[:, [leg[joint] for leg in legs]] for joint in range(3))
    floors = _floors(character, motion, held)
    floors = replace(floors, clearance=0 * floors.clearance - character.leg)  # the lift sees to a knee that swings
    lowest = _lowest(character, motion)
    targets = knees.copy()
    wanted_ankles = ankles.copy()
    for side, leg in enumerate(legs):
        kneecap = knees[:, side] * (1, 1, 0) + lowest[:, leg[:2]].min(axis=1)[:, None] * UP
        shift = correction(kneecap[:, None], held[:, side], floors, side, character.leg, interval)
        is_free = ~maximum_filter1d(motion.contacts[:, side], 2 * round(2 * _EASING / interval) + 1)
        carried = shift * (smooth(is_free, _EASING / interval) * ~motion.contacts[:, side])[:, None]
        sole = sole_points(character, motion, heads, side)[..., 2].min(axis=1)
        carried[:, 2] = np.maximum(carried[:, 2], -np.maximum(sole, 0))
        wanted_ankles[:, side] += smooth(carried, 0.3 * _EASING / interval) * ~motion.contacts[:, side, None]
        shin = knees[:, side] + shift - wanted_ankles[:, side]
        length = norm(knees[:, side] - ankles[:, side])
        level = np.sqrt(np.maximum(length**2 - shin[:, 2] ** 2, 0)) / np.maximum(norm(shin[:, :2]), 1e-9)
        shin[:, :2] *= np.clip(level, 0.7, 1.4)[:, None]
        targets[:, side] = wanted_ankles[:, side] + unit(shin) * length[:, None]
    weights = np.minimum(2 * smooth(held, _EASING / interval), 1)
    for _ in range(2):
        thighs = targets - hips
        rows = unit(thighs) * weights[..., None]
        excess = (norm(thighs) - norm(knees - heads[:, [leg[0] for leg in legs]])) * weights
        moves = np.linalg.solve(inverse(rows) @ rows + 0.03 * np.eye(3), inverse(rows) @ excess[..., None])[..., 0]
        moves = smooth(moves, 0.5 * _EASING / interval)
        motion.root[:] += moves
        hips = hips + moves[:, None]
    for side, (thigh, shin_part, *_) in enumerate(legs):
        swing = between(knees[:, side] - heads[:, thigh], targets[:, side] - hips[:, side])
        motion.turns[:, thigh] = swing @ motion.turns[:, thigh]
        swing = between(ankles[:, side] - knees[:, side], wanted_ankles[:, side] - targets[:, side])
        motion.turns[:, shin_part] = swing @ motion.turns[:, shin_part]
    stands = np.minimum(2 * smooth(motion.contacts, _EASING / interval), 1)[..., None]
    move_ankles(character, motion, mix(ankles_of(character, motion.heads()), wanted_ankles, stands))


def _stoop(character: Character, motion: Motion, wrists: Array, supports: Array) -> None:
    """Brings the shoulders to hands that the arms are too short for: the trunk bows, or a body in the air sinks."""
    stance = character.stance
    held = supports[:, : len(stance.arms), HAND]
    if not held.any():
        return
    heads = motion.heads()
    shoulders = heads[:, [arm[0] for arm in stance.arms]]
    ways = wrists - shoulders
    excess = (norm(ways) - 0.99 * _STRAIGHTEST * np.array([sum(stance.lengths(arm)) for arm in stance.arms])) * held
    if excess.max() <= 0:
        return
    blur = _EASING / _interval(character, motion)
    needed = _rising(character, motion, np.minimum(excess.max(axis=1), _MOST_STOOP * character.leg))
    moves = unit(smooth((unit(ways) * np.maximum(excess, 0)[..., None]).sum(axis=1), 2 * blur)) * needed[:, None]
    trunk = [part for part, kind in enumerate(stance.figure.names) if kind in ("trunk", "head")]
    room = np.maximum(_lowest(character, motion)[:, trunk].min(axis=1), 0)
    moves[:, 2] += _rising(character, motion, -room - moves[:, 2])
    grounded = np.minimum(2 * smooth(motion.contacts.any(axis=1) | supports[..., KNEE].any(axis=1), blur), 1)[:, None]
    lever = shoulders.mean(axis=1) - motion.root
    bow = from_vectors(np.cross(lever, moves * grounded) / dot(lever, lever)[:, None])
    legs = {part for leg in stance.legs for part in leg} | {arm[2] for arm in stance.arms}
    upper = [part for part in range(1, len(stance.figure)) if part not in legs]
    ankles = ankles_of(character, heads) + (moves * (1 - grounded))[:, None]
    motion.turns[:, upper] = bow[:, None] @ motion.turns[:, upper]
    motion.root[:] += moves - reject(moves, unit(lever)) * grounded
    move_ankles(character, motion, ankles)


def _reach(character: Character, motion: Motion, wrists: Array) -> None:
    """The hands keep their turns. An elbow that would be in the floor swings out of it."""
    for side, arm in enumerate(character.stance.arms):
        heads = motion.heads()
        way = wrists[:, side] - heads[:, arm[0]]
        way *= np.minimum(_STRAIGHTEST * sum(character.stance.lengths(arm)) / norm(way), 1)[:, None]
        is_changed = norm(wrists[:, side] - heads[:, arm[2]]) > 1e-6
        ends = np.where(is_changed[:, None], heads[:, arm[0]] + way, heads[:, arm[2]])
        move_end(motion, arm, ends, _elbow_hinge(motion, heads, arm), heads)
        sunk = -_lowest(character, motion)[:, arm[:2]].min(axis=1)
        if sunk.max() > 0:
            heads = motion.heads()
            rises = np.cross(unit(way), heads[:, arm[1]] - heads[:, arm[0]])[:, 2]
            angles = _rising(character, motion, sunk) * rises / (rises**2 + (0.05 * character.leg) ** 2)
            angles = smooth(np.clip(angles, -_MOST_SWIVEL, _MOST_SWIVEL), 0.03 * motion.rate)
            motion.turns[:, arm[:2]] = from_vectors(unit(way) * angles[:, None])[:, None] @ motion.turns[:, arm[:2]]


def _elbow_hinge(motion: Motion, heads: Array, arm: tuple[int, ...]) -> Array:
    """Returns the (frame, xyz) axis that the elbow is seen to bend about, or its own where it is straight."""
    upper, lower = unit(np.diff(heads[:, arm], axis=1)).swapaxes(0, 1)
    return unit(np.cross(upper, lower) - 0.3 * motion.turns[:, arm[0], :, 1])


def _lift(character: Character, motion: Motion) -> None:
    """Raises the body by however much of it is in the floor. The feet stay, unless they are high in the air."""
    stance = character.stance
    lowest = _lowest(character, motion)
    shins = [leg[1] for leg in stance.legs]
    lowest[:, shins] += character.leg * ramp(motion.turns[:, shins, 2, 2], 0.3, 0.5)  # a trouser leg may drag
    parts = [part for part, kind in enumerate(stance.figure.names) if kind not in ("foot", "hand", "forearm")]
    lift = _rising(character, motion, -lowest[:, parts].min(axis=1))
    if lift.max() > 0:
        ankles = ankles_of(character, motion.heads())
        motion.root[:, 2] += lift
        ankles[..., 2] += lift[:, None] * ramp(ankles[..., 2], 0.3 * character.leg, 0.8 * character.leg)
        move_ankles(character, motion, ankles)


def _raise_feet(character: Character, motion: Motion) -> None:
    """A foot that is not planted clears the floor with its instep and its toes too, which are no part of its sole."""
    lowest = _lowest(character, motion)
    needed = swing_clearance(motion.contacts, character.leg, motion.rate)
    ankles = ankles_of(character, motion.heads())
    for side, leg in enumerate(character.stance.legs):
        is_free = ~motion.contacts[:, side]
        short = needed[:, side] - lowest[:, leg[2:]].min(axis=1) - _BULGE * character.leg
        ankles[:, side, 2] += smoothest_above(short, is_free, _interval(character, motion)) * is_free
    move_ankles(character, motion, ankles)


def _raise_arms(character: Character, motion: Motion) -> None:
    """A forearm that is still in the floor turns out of it about the shoulder, and takes its hand along."""
    for arm in character.stance.arms:
        heads = motion.heads()
        points = heads[:, arm[1], None] + character.outlines[arm[1]] @ inverse(motion.turns[:, arm[1]])
        deepest = points[np.arange(len(motion)), points[..., 2].argmin(axis=1)]
        needed = -deepest[:, 2]
        if needed.max() > 0:
            lever = (deepest - heads[:, arm[0]]) * (1, 1, 0)
            axes = smooth(np.cross(lever, UP) / (dot(lever, lever) + (0.05 * character.leg) ** 2)[:, None], 1.0)
            turns = from_vectors(axes * _rising(character, motion, needed)[:, None])
            wrists = heads[:, arm[0]] + rotate(turns, heads[:, arm[2]] - heads[:, arm[0]])
            wrists[:, :2] = heads[:, arm[2], :2]
            wrists[:, 2] = np.maximum(wrists[:, 2], heads[:, arm[2], 2])
            motion.turns[:, arm[:2]] = turns[:, None] @ motion.turns[:, arm[:2]]
            move_end(motion, arm, wrists, _elbow_hinge(motion, motion.heads(), arm))
