"""Brings the feet onto their prints, and leaves the key poses as they are."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import binary_dilation

from ..arrays import UP, Array, cross, dot, interpolate, mix, norm, ramp, smooth, spans, unit
from ..character.model import Character
from ..ik.legs import ankles_of, knee_bends, move_ankles
from ..ik.two_bone import bend_for, span
from ..motion.contacts import sole_points
from ..motion.easing import Easing
from ..motion.fairing import bridge, faired
from ..motion.model import Motion
from ..motion.planting import Floors, correction
from ..rotations import from_vectors, inverse
from ..world.terrain import Terrain
from .model import Moment

# Seconds on a body of reference size.
_PASSING, _STANDING = 0.17, 0.35  # in which a foot gives up the way that it is posed, in a stride and in a stand
_LONG_FLIGHT = 0.2
_FAIRING = 0.04, 0.045  # of the hips and of a swinging ankle
_EARLY = 0.07
_NEAR_KEY = 0.07
_KNEE_BLUR = 0.04
_STIFFNESS = 0.05  # over which the hips' path is smoothed

_KEPT_BEND = 0.65  # the share of its bend that a knee keeps at the least
_STRAIGHTEST = np.radians(7), np.radians(13)
_SPRINGING = np.radians(24)
_ROUNDS = 4


def feet_through(
    character: Character, steps: Motion, poses: Motion, rows: Array, moments: list[Moment]
) -> tuple[Array, Array, Array]:
    """Returns the (row, side) ankles, turns of foot and toes, and contacts: those of the steps, through the poses."""
    count = len(steps)
    ankles, wanted = ankles_of(character, steps.heads()), ankles_of(character, poses.heads())
    parts = np.array([leg[2:] for leg in character.stance.legs])
    turns, contacts = steps.turns[:, parts], steps.contacts.copy()
    is_near = np.zeros(count, dtype=bool)
    for key, (moment, row) in enumerate(zip(moments, rows, strict=True)):
        reach = round((_STANDING if moment.stands else _PASSING) * character.tempo * steps.rate)
        is_near[max(row - reach + 1, 0) : row + reach] = True
        for other in (key - 1, key + 1) if moment.is_borne else ():
            first, last = sorted((row, rows[np.clip(other, 0, len(rows) - 1)]))
            is_stepped = not steps.contacts[first:last].all()
            first, last = (max(first, row - 2 * reach), min(last, row + 2 * reach)) if is_stepped else (first, last)
            is_near[first : last + 1] = True
            contacts[first : last + 1] = False
    for side in range(2):
        is_posed = is_near.copy()
        for a, b, first, last in zip(moments, moments[1:], rows, rows[1:], strict=False):
            is_posed[first:last] |= b.stayed[side] and (b.stayed.all() or abs(a.velocity) + abs(b.velocity) < 0.5)
        is_plain = steps.contacts[:, side] & ~is_posed
        edges = (spans(is_plain) - (0, 1)).ravel()
        at, keys = np.unique(np.r_[rows, edges], return_index=True)
        shifts = np.concatenate([wanted[:, side] - ankles[rows, side], np.zeros((len(edges), 3))])
        twists = poses.turns[:, parts[side]] @ inverse(turns[rows, side])
        twists = np.concatenate([twists, np.broadcast_to(np.eye(3), (len(edges), 2, 3, 3))])
        ankles[:, side] += Easing(at, count).vectors(shifts[keys, None])[:, 0]
        turns[:, side] = Easing(at, count).turns(twists[keys]) @ turns[:, side]
    return ankles, turns, contacts


def stand_on(character: Character, motion: Motion, steps: Motion, ankles: Array, rows: Array, terrain: Terrain) -> None:
    """Puts the ankles there and plants them, in place. The hips, or a swinging foot, give way so that no knee snaps."""
    interval = 1 / motion.rate / character.tempo
    frames = np.arange(len(motion))
    is_key = np.isin(frames, rows)
    near_key = np.exp(-0.5 * (np.abs(frames[:, None] - rows).min(axis=1) * interval / _NEAR_KEY) ** 2)[:, None]
    _unlock_knees(character, motion, rows)
    hips, knees, feet = (motion.heads()[:, [leg[joint] for leg in character.stance.legs]] for joint in range(3))
    bones = norm(knees - hips), norm(feet - knees)
    posed = knee_bends(character, motion)
    flies = ~steps.contacts.any(axis=1)
    near_flight = np.minimum(4 * smooth(flies, 0.06 / interval), 1)[:, None]
    least = np.clip(_KEPT_BEND * knee_bends(character, steps), *_STRAIGHTEST)
    least = mix(least, _SPRINGING, near_flight)
    least = mix(
        least, np.minimum(least, posed), ramp(smooth(steps.contacts.all(axis=1), 0.2 / interval), 0.6, 0.95)[:, None]
    )
    hips = hips - motion.root[:, None]
    for _ in range(round(_EARLY / interval)):  # a foot that cannot stay down by a flight leaves early, or lands late
        is_short = bend_for(*bones, norm(motion.root[:, None] + hips - ankles)) < least
        is_edge = binary_dilation(~motion.contacts.any(axis=1), iterations=2)[:, None] & (near_flight > 0.1)
        is_edge = is_edge & binary_dilation(~motion.contacts, np.ones((3, 1)))
        motion.contacts[is_short & is_edge & ~is_key[:, None]] = False
    bearing = np.minimum(2 * smooth(motion.contacts, 0.02 / interval), 1)
    floors = None
    motion.root[:] = faired(motion.root, is_key, _FAIRING[0] / interval)
    for side in range(2):
        ankles[:, side] = faired(ankles[:, side], is_key | motion.contacts[:, side], _FAIRING[1] / interval)
    for _ in range(_ROUNDS):
        _fly(character, motion, ankles, is_key, flies)
        legs = motion.root[:, None] + hips - ankles
        bends = smooth(np.maximum(bend_for(*bones, norm(legs)), least), _KNEE_BLUR / interval)
        bends = np.abs(bends + near_key * interpolate(frames, rows, (posed - bends)[rows]))
        motion.root[:, 2] += _rise(legs, bones, bends, bearing, is_key, interval)
        legs = motion.root[:, None] + hips - ankles
        shares = (1 - bearing) * ramp(bends, 0.8, 0.4)
        ankles = ankles + unit(legs) * ((norm(legs) - span(*bones, bends)) * shares)[..., None]
        move_ankles(character, motion, ankles)
        floors = floors or replace(Floors.under(character, motion, terrain), kept=is_key)
        ankles = _planted(character, motion, floors, interval)
    move_ankles(character, motion, ankles)


def _unlock_knees(character: Character, motion: Motion, rows: Array) -> None:
    """A knee that the easing has bent backward would stay so. It goes no farther than the poses have it, in place."""
    heads = motion.heads()
    for thigh, shin, foot, *_ in character.stance.legs:
        hinges = motion.turns[:, thigh, :, 1]
        upper, lower = heads[:, shin] - heads[:, thigh], heads[:, foot] - heads[:, shin]
        bends = np.arctan2(dot(cross(upper, lower), hinges), dot(upper, lower))
        least = np.interp(np.arange(len(motion)), rows, np.minimum(bends[rows], 0))
        motion.turns[:, shin] = from_vectors(hinges * np.maximum(least - bends, 0)[:, None]) @ motion.turns[:, shin]


def _planted(character: Character, motion: Motion, floors: Floors, interval: float) -> Array:
    heads = motion.heads()
    ankles = ankles_of(character, heads)
    for side in range(2):
        skin = sole_points(character, motion, heads, side)
        ankles[:, side] += correction(skin, motion.contacts[:, side], floors, side, character.leg, interval)
    return ankles


def _rise(
    legs: Array, bones: tuple[Array, Array], bends: Array, bearing: Array, is_key: Array, interval: float
) -> Array:
    """Returns the smooth rise of the hips with which the (row, side, xyz) legs that bear have about these bends."""
    rise = np.zeros(len(legs))
    stiffness = (_STIFFNESS / interval) ** 4
    longest = span(*bones, _KEPT_BEND * np.minimum(bends, _SPRINGING))
    for _ in range(4):
        now = legs + rise[:, None, None] * UP
        lengths, upright = norm(now), np.maximum(unit(now)[..., 2], 0)
        # Near straight, a millimetre of length is a centimetre at the knee.
        gains = 0.3 / np.maximum(bends, 0.12) * ramp(bends, 1.0, 0.5)
        is_over = lengths > longest
        weights = bearing * (gains**2 + 300 * is_over)
        errors = np.where(is_over, longest, span(*bones, bends)) - lengths + rise[:, None] * upright
        bands = np.array([6.0, -4.0, 1.0])[:, None] * np.full(len(rise), stiffness)
        bands[0] += 1 + 1e9 * is_key + (weights * upright**2).sum(axis=1)
        rise = solveh_banded(bands, (weights * upright * errors).sum(axis=1), lower=True, check_finite=False)
    return rise


def _fly(character: Character, motion: Motion, ankles: Array, is_key: Array, flies: Array) -> None:
    """Moves the body, in place, so that its centre of mass is on a parabola in each long flight."""
    second = character.tempo * motion.rate
    flights = [(start, stop) for start, stop in spans(flies) if stop - start > _LONG_FLIGHT * second]
    if not flights:
        return
    centres = character.centre_of_mass(motion)
    shifts = np.zeros(centres.shape)
    known = np.ones(len(motion), dtype=bool)
    for start, stop in flights:
        known[max(start - round(_LONG_FLIGHT * second), 0) : stop + round(_LONG_FLIGHT * second)] = False
    for start, stop in flights:
        times = np.arange(stop - start) / motion.rate
        weights = np.where(is_key[start:stop], 1e4, 1.0)
        line = centres[start:stop] + np.outer(character.gravity / 2 * times**2, UP)
        speed, first = np.polyfit(times, line, 1, w=weights)
        shifts[start:stop] = first + np.outer(times, speed) - line
        known[start:stop] = True
    shifts = bridge(shifts * ~is_key[:, None], known | is_key, 1 / second)
    motion.root[:] += shifts
    ankles += shifts[:, None] * ramp(smooth(motion.contacts, 0.04 * second), 0.3, 0)[..., None]
