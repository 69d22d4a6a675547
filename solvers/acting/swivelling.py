"""Turning on a seat, as to get the legs under a table or out from it."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, dot, mix, ramp
from ..character.model import Character
from ..ik.arms import move_wrist
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..rotations import blend, from_vectors, heading_of, rotate, wrap, yaw

_SECONDS = 1.35  # for a quarter turn, on a body of reference size
_STEPS = ((0.04, 0.32), (0.46, 0.74)), ((0.22, 0.5), (0.64, 0.92))  # the shares of it in which each foot is up
_LEAN = np.radians(5)  # forward, to free the hips
_CHEST_AHEAD = 0.06  # the share of the time by which the shoulders lead
_HEAD_AHEAD = 0.22
_HANDS = 0.25  # the share in which they go up, or come down
_DRAWN_IN = 0.25  # of the hands' way from the hips, meanwhile
_FOLDED = 0.45  # of the arm's length: the nearest that a wrist comes to its shoulder
_SPREADING = 0.55, 1.0  # and in which the elbows part, once they are clear of the backrest

# In legs.
_UNWEIGHTING = 0.022  # of the hips
_LIFT = 0.025
_HOVER = 0.13
_BOWING = 0.045  # of the feet's way, round the corner of the seat


def swivel(character: Character, first: Motion, last: Motion, slowness: float) -> Motion:
    """Returns the way from one seated pose to another. Each foot takes two steps round the hips."""
    stance = character.stance
    turn = float(wrap(heading_of(last.turns[0, 0]) - heading_of(first.turns[0, 0])))
    count = round(_SECONDS * slowness * character.tempo * first.rate * (0.6 + 0.8 * abs(turn) / np.pi))
    times = np.linspace(0, 1, max(count, 12) + 1)
    shares = ramp(times, 0.1, 0.9)
    middle = np.sin(np.pi * times) ** 2
    changed = blend(first.turns, yaw(-turn) @ last.turns, shares[:, None, None])
    turned = np.tile(shares[:, None], len(stance.figure))
    for parts, ahead in ((stance.spine[-2:], _CHEST_AHEAD), ((stance.neck, stance.head), _HEAD_AHEAD)):
        turned[:, [part for part in parts if part >= 0]] = ramp(times, 0, 1 - 2 * ahead)[:, None]
    motion = replace(
        first.take(np.zeros(len(times), dtype=int)),
        root=mix(first.root, last.root, shares[:, None])
        + _UNWEIGHTING * character.leg * ramp(middle, 0, 0.6)[:, None] * UP,
        turns=yaw(turn * turned) @ changed,
    )
    leans = from_vectors(_LEAN * middle[:, None] * motion.turns[:, 0, :, 1])
    motion.turns[:, list(stance.spine)] = leans[:, None] @ motion.turns[:, list(stance.spine)]

    ends = np.concatenate([ankles_of(character, each.heads()) for each in (first, last)])
    hips = np.concatenate([first.root, last.root])
    ankles = np.empty((len(times), 2, 3))
    for side, leg in enumerate(stance.legs):
        steps = _STEPS[side != (turn < 0)]
        swings = np.array([np.clip((times - lift) / (land - lift), 0, 1) for lift, land in steps])
        gone = ramp(swings, 0, 1).mean(axis=0)
        arms = as_places(ends[:, side] - hips) * np.exp(-1j * turn * np.arange(2))
        arm = mix(arms[0], arms[1], gone) * np.exp(1j * turn * gone)
        arm *= 1 + _BOWING * character.leg * np.sin(np.pi * gone) / np.abs(arm)
        heights = np.interp(gone, (0, 1), ends[:, side, 2]) + _LIFT * character.leg * (np.sin(np.pi * swings) ** 2).sum(
            axis=0
        )
        ankles[:, side] = as_points(np.interp(gone, (0, 1), as_places(hips)) + arm) + heights[:, None] * UP
        own = blend(first.turns[:, leg[2:]], yaw(-turn) @ last.turns[:, leg[2:]], gone[:, None, None])
        motion.turns[:, leg[2:]] = yaw(turn * gone)[:, None] @ own
        motion.contacts[:, side] = ((swings == 0) | (swings == 1)).all(axis=0)
    move_ankles(character, motion, ankles)
    _move_hands(character, motion, first, last, turn * shares, times)
    return motion


def _move_hands(character: Character, motion: Motion, first: Motion, last: Motion, turns: Array, times: Array) -> None:
    """In place. They go round with the hips, and are high for most of the way, so as to come over a table."""
    for arm in character.stance.arms:
        starts, ends = (each.heads()[0, arm[2]] - each.root[0] for each in (first, last))
        is_raised = last.heads()[0, arm[2], 2] > first.heads()[0, arm[2], 2]
        raising = ramp(abs(ends[2] - starts[2]), 0, _HOVER * character.leg)  # hands that stay in the lap need none
        from_lap = times if is_raised else 1 - times
        ups, shares = (np.abs(ramp(from_lap, *span) - (not is_raised)) for span in ((0, _HANDS), _SPREADING))
        own = blend(first.turns[:, arm], yaw(-turns[-1]) @ last.turns[:, arm], shares[:, None, None])
        motion.turns[:, arm] = yaw(turns)[:, None] @ own
        wrists = mix(starts, ends @ yaw(turns[-1]), shares[:, None])
        drawn_in = ramp(from_lap, 0, _HANDS) * ramp(from_lap, _SPREADING[1], _SPREADING[0])
        wrists[:, :2] *= 1 - _DRAWN_IN * raising * drawn_in[:, None]
        wrists[:, 2] = mix(starts[2], ends[2], ups)
        wrists[:, 2] += raising * _HOVER * character.leg * ramp(np.minimum(times, 1 - times), 0, _HANDS)
        least = _FOLDED * sum(character.stance.lengths(arm)) * ramp(np.minimum(times, 1 - times), 0, _HANDS / 2)
        move_wrist(motion, arm, _held_out(motion, arm[0], motion.root + rotate(yaw(turns), wrists), least))


def _held_out(motion: Motion, shoulder: int, wrists: Array, least: Array) -> Array:
    """Returns them moved ahead until they are this far from the shoulder. At a high table they come up to its level."""
    ways = wrists - motion.heads()[:, shoulder]
    ahead = yaw(heading_of(motion.turns[:, 0]))[..., 0]
    along = dot(ways, ahead)
    lacking = np.maximum(least**2 - dot(ways, ways), 0)
    return wrists + ahead * (np.sqrt(along**2 + lacking) - np.abs(along))[:, None]
