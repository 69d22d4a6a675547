"""Sitting down and rising, with the feet staying where they are."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..arrays import FORWARD, LEFT, UP, Array, mix, norm, ramp, smooth
from ..character.model import Character
from ..footprints.style import Style
from ..ik.arms import draw_arms_in, flat_hand, reach_wrist
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import Motion
from ..rotations import from_vectors, heading_of, pitch, rotate, yaw
from . import sitting_curves as curves
from .own_body import swing_round_body

_PELVIS_LEAN = 0.63  # of the trunk's lean
_SLUMP = np.radians(14)  # by which the pelvis rolls back on a seat
_HEAD_LEAN = 0.3  # of the trunk's: the eyes stay nearly level
_RISING_LEAN = 1.2  # of the fitted one, which is near the least of the 31° to 58° in other captures
_KNEES_APART = np.radians(7)
_USUAL_WAY_BACK = 0.35  # in legs
_ARM_EASE = 0.84  # of its length: how far a hand that rests on a thigh is from its shoulder
_ALONG_THIGH = (0.25, 0.8), (0.25, 0.55)  # each wrist stays between these shares of it
_HANDS_LAND = (0.1, 0.55), (0.5, 1.0)  # over these shares of the way down, one after the other
_GLANCE = np.radians(32)
UNLOCKING = 0.05  # legs that the hips sink for a radian of lean, so that it does not bow on straight knees
_TO_THE_KNEE = 0.015  # the pull on a hand that is within easy reach. At the hip it would put the elbow up behind
_ON_THE_TABLE = 0.16, 0.06  # in arms: each wrist, past its edge
_LEAST_AHEAD = 0.55  # and from its shoulder
_FARTHEST = 0.93
_OVER_THE_TABLE = 0.014  # in legs
_FINGERS_IN = np.radians(18)
_ROUNDED_BACK = np.radians(13)  # of the chest against the waist, once it has settled
_SLOUCH = np.radians([3.0, 6.0, 5.0])  # to one side: the chest's tilt and its turn, and the head's tilt the other way
_RELAXING = 0.75, 0.3  # seconds on a body of reference size in which it settles, and of those after the way down
_EASING = 0.07  # seconds on a body of reference size, by which the curves are rounded off at their ends
_SETTLING = 0.15  # likewise: added at either end for that


@dataclass(frozen=True)
class Manner:
    """There may be no room for the usual one, as at a table."""

    lean: float = 1.0  # of the usual
    rests_hands: bool = True  # on the thighs. Otherwise the arms hang
    elbows_out: float = 0.35
    is_tucked: bool = False  # its arms are drawn in while it stands
    slowness: float = 1.0
    ease: float = 0.0  # the lean that it settles into: back against a backrest, or hunched forward
    side: int = 0  # of the foot that is ahead, which it also settles toward


TUCKED = Manner(elbows_out=-0.1, is_tucked=True, ease=np.radians(14))  # between a backrest and a table
_MANNERS = (Manner(), Manner(elbows_out=0.15), Manner(lean=0.6, elbows_out=0.15), Manner(lean=0.6, rests_hands=False))


def manners_of(style: Style) -> list[Manner]:
    """Returns the usual one first. A heavy body leans farther."""
    return [replace(each, lean=each.lean * style.weight**0.15, slowness=style.slowness) for each in _MANNERS]


def seated_poses(character: Character, standing: Motion, hips: Array, manner: Manner) -> Motion:
    """Returns a pose for each (xyz) of the middle of the hips, with the feet as they stand."""
    seated = np.ones(len(hips))
    return _posed(character, standing, hips, 0 * seated, seated, seated * bool(manner.ease), manner)


def with_feet_moved(character: Character, standing: Motion, ways: Array) -> Motion:
    """By these (side, xyz). The hips stay between them, and no leg is longer for it."""
    sunk = norm(ways[0] - ways[1]) ** 2 / 8 / character.leg
    result = replace(standing.take(slice(None)), root=standing.root + ways.mean(axis=0) - sunk * UP)
    move_ankles(character, result, ankles_of(character, standing.heads()) + ways)
    return result


def sitting_down(character: Character, standing: Motion, hips: Array, manner: Manner) -> Motion:
    """It begins under way, and with a glance at the seat."""
    stance = character.stance
    motion = _along(character, standing, hips, manner, np.array(curves.DOWN), curves.DOWN_SECONDS)
    motion = motion.take(slice(round(_SETTLING * character.tempo * motion.rate), None))
    shares = np.linspace(0, 1, len(motion))
    glance = _GLANCE * ramp(shares, 0, 0.22) * ramp(shares, 0.58, 0.27)
    for part, share in ((stance.neck, 0.5), (stance.head, 1.0)):
        if part >= 0:
            motion.turns[:, part] = (
                motion.turns[:, part] @ yaw((1 - 2 * manner.side) * share * glance) @ pitch(0.5 * share * glance)
            )
    return motion


def rising(character: Character, standing: Motion, hips: Array, manner: Manner) -> Motion:
    manner = replace(manner, ease=0.0)
    return _along(character, standing, hips, manner, np.array(curves.UP) * (1, 1, _RISING_LEAN), curves.UP_SECONDS)


def _along(character: Character, standing: Motion, hips: Array, manner: Manner, table: Array, seconds: float) -> Motion:
    """A lower seat takes longer, and more of a lean."""
    way = hips - standing.root[0]
    depth = float(np.clip(-way[2] / character.leg / curves.DROP, 0.1, 1.3))
    second = character.tempo * standing.rate
    count = max(round(seconds * manner.slowness * (0.55 + 0.45 * depth) * second), 4)
    margin = round(_SETTLING * second) + 1
    rows = np.arange(
        -margin, count + max(margin, round(_RELAXING[1] * second) * bool(manner.ease) * (not manner.is_tucked)) + 1
    )
    values = PchipInterpolator(np.linspace(0, count, len(table)), table)(rows.clip(0, count))
    eases = ramp(rows, rows[-1] - _RELAXING[0] * second, rows[-1]) * bool(manner.ease)
    down, back, lean = smooth(values, min(_EASING * second, margin / 4)).T
    far = float(np.clip(norm(way[:2]) / character.leg / _USUAL_WAY_BACK, 1, 2))
    back = back.clip(0) ** far  # the weight stays over the feet, however far from the seat those are
    roots = standing.root[0] + np.column_stack([back, back, down]) * way
    leans = np.radians(lean) * manner.lean * (0.55 + 0.45 * depth) * far**0.4
    roots[:, 2] -= UNLOCKING * character.leg * leans * ramp(down, 0.5, 0) * min(depth, 1)
    return _posed(character, standing, roots, leans, down, eases, manner)


def _posed(
    character: Character, standing: Motion, roots: Array, leans: Array, downs: Array, eases: Array, manner: Manner
) -> Motion:
    """`downs` are the (frame) shares of the way from standing to sitting, and `eases` those of settling."""
    stance = character.stance
    facing = yaw(heading_of(standing.turns[0, 0]))
    motion = replace(standing.take(np.zeros(len(roots), dtype=int)), root=roots.copy())
    pelvis = _PELVIS_LEAN * leans - _SLUMP * downs
    pitches = {0: pelvis} | dict(zip(stance.spine, _spine_pitches(character, pelvis, leans), strict=True))
    chest = pitches[stance.chest]
    pitches |= {stance.neck: mix(chest, _HEAD_LEAN * leans, 0.6), stance.head: _HEAD_LEAN * leans}
    pitches |= {part: 0.1 * leans for arm in stance.arms for part in arm}
    pitches.pop(-1, None)  # a part that it lacks
    turns = from_vectors(np.column_stack(list(pitches.values()))[..., None] * facing[:, 1])
    motion.turns[:, list(pitches)] = turns @ motion.turns[:, list(pitches)]
    _settle(character, motion, eases, manner)
    open_knees(character, motion, downs * (not manner.is_tucked))
    move_ankles(character, motion, np.broadcast_to(ankles_of(character, standing.heads()), (len(motion), 2, 3)))
    if manner.is_tucked:
        draw_arms_in(character, motion, np.ones(len(motion)))
    for side in range(len(stance.arms) * manner.rests_hands):
        rest_hand(character, motion, side, ramp(downs + 0.5 * leans, *_HANDS_LAND[side]), manner)
    return motion


def _settle(character: Character, motion: Motion, eases: Array, manner: Manner) -> None:
    """In place. The back rounds, and the shoulders give to one side."""
    stance = character.stance
    facing = yaw(heading_of(motion.turns[0, 0]))
    tilt, twist, head_tilt = (2 * manner.side - 1) * _SLOUCH * (not manner.is_tucked)
    angles = {stance.neck: (0.0, _ROUNDED_BACK / 2, twist / 2), stance.head: (-head_tilt, _ROUNDED_BACK / 4, -twist)}
    for count, part in enumerate(stance.spine, 1):
        share = count / len(stance.spine)
        angles[part] = share * tilt, 1.25 * manner.ease + _ROUNDED_BACK * (share - 0.65), share * twist
    angles.pop(-1, None)  # a part that it lacks
    turns = from_vectors(eases[:, None, None] * (np.reshape(list(angles.values()), (-1, 3)) @ facing.T))
    motion.turns[:, list(angles)] = turns @ motion.turns[:, list(angles)]


def open_knees(character: Character, motion: Motion, downs: Array) -> None:
    """In place. The ankles are left to be put back."""
    for side, leg in enumerate(character.stance.legs):
        motion.turns[:, leg[:2]] = yaw((1 - 2 * side) * _KNEES_APART * downs)[:, None] @ motion.turns[:, leg[:2]]


def _spine_pitches(character: Character, pelvis: Array, leans: Array) -> list[Array]:
    """The spine curves evenly from the pelvis, so that the line from the hips to the shoulders has this lean."""
    stance = character.stance
    if not stance.spine:
        return []
    top = stance.arms[0][0] if stance.arms else max(stance.head, stance.chest)
    lengths = np.diff(stance.figure.heads[[0, *stance.spine, top], 2]).clip(1e-6)
    shares = np.linspace(0, 1, len(lengths))
    return [pelvis + (leans - pelvis) * share / max(shares @ lengths / lengths.sum(), 0.4) for share in shares[1:]]


def with_hands_on(character: Character, pose: Motion, top: float, edge: float) -> Motion | None:
    """Returns a seated pose with its forearms on a table, whose edge is so far from the hips, if they can be."""
    stance = character.stance
    result = pose.take(slice(None))
    facing = yaw(heading_of(pose.turns[0, 0]))
    for side, arm in enumerate(stance.arms):
        out = 1 - 2 * side
        length = sum(stance.lengths(arm))
        shoulder = pose.heads()[0, arm[0]]
        turn = facing @ yaw(-out * _FINGERS_IN) @ flat_hand(character, side)[0]
        ahead = max(
            edge + _ON_THE_TABLE[side] * length, _LEAST_AHEAD * length + (shoulder - pose.root[0]) @ facing[:, 0]
        )
        wrist = pose.root[0] + facing @ (ahead, 0.7 * stance.figure.heads[arm[0], 1], 0)
        wrist[2] = top + _OVER_THE_TABLE * character.leg - (character.outlines[arm[2]] @ turn[2]).min()
        if norm(wrist - shoulder) > _FARTHEST * length:
            return None
        reach_wrist(character, result, side, wrist[None], turn[None], facing @ (out * LEFT - 0.35 * UP))
    return result


def rest_hand(character: Character, motion: Motion, side: int, shares: Array, manner: Manner) -> None:
    """In place. It slides toward the knee as the shoulder comes forward."""
    stance = character.stance
    arm = stance.arms[side]
    thigh = stance.legs[side][0]
    out = 1 - 2 * side
    heads = motion.heads()
    lap = motion.turns[:, thigh] @ pitch(np.pi / 2)  # with X toward the knee, and Z out of the thigh's top
    flat, palm = flat_hand(character, side)
    flat = yaw(-out * _FINGERS_IN) @ flat
    top = character.centres[thigh, 0] + character.girths[thigh, 0]
    alongs = np.linspace(*_ALONG_THIGH[side], 24) * stance.lengths(stance.legs[side])[0]
    spots = alongs[:, None] * FORWARD + (top + palm) * UP + out * 0.35 * character.girths[thigh, 1] * LEFT
    wrists = heads[:, thigh, None] + rotate(lap[:, None], spots)
    reaches = norm(wrists - heads[:, arm[0], None]) / sum(stance.lengths(arm))
    strains = np.maximum(reaches - _ARM_EASE, 0) ** 2 + np.linspace(_TO_THE_KNEE, 0, len(alongs))
    weights = np.exp(-(strains - strains.min(axis=1, keepdims=True)) / 0.004)
    wrists = np.einsum("fs,fsi->fi", weights / weights.sum(axis=1, keepdims=True), wrists)
    elbow = rotate(motion.turns[:, stance.chest], -FORWARD + out * manner.elbows_out * LEFT - 0.2 * UP)
    reach_wrist(character, motion, side, wrists, lap @ flat, elbow, shares)
    swing_round_body(character, motion, side, shares)
