"""Natural landing and lifting times for prints, and edits that keep the rest of the timing."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import GRAVITY, Array, dot, mix, norm, ramp
from ..character.model import Character
from ..rotations import wrap
from .pace import Paces
from .prints import Gait, Prints

# Seconds, on a body of reference size.
READY = 0.27  # standing before the first foot lifts, to shift the weight
SETTLE = 0.33
_AFTER_A_RUN = 0.5
_RECOVERY = 0.9  # after a jump
_READY_TO = {Gait.WALK: READY, Gait.RUN: 0.45, Gait.JUMP: 0.55}
_SHORTEST_SWING = 0.3
_DOUBLE_SUPPORT = ([0.45, 0.55, 0.9], [0.165, 0.2, 0.27])  # by the time that a step takes: the share on both feet
_ON_STAIRS = 1.25  # of the time of a full step
_QUICKEST = 0.6  # likewise
_QUICKENING = 0.24  # a short step's time goes with this power of how far its foot travels
_LEAST_LEAP = GRAVITY * 0.28**2  # metres: eight times the height of a hop that takes 0.28 s on the Earth


def natural_timing(prints: Prints, character: Character, paces: Paces) -> Prints:
    """Times from the spacing of the prints and the gait that each asks for."""
    tempo = character.tempo
    periods, flights = _periods(prints, character, paces)
    moved = prints.previous >= 0
    gaps = periods * moved
    if moved.any():
        first = moved.argmax()
        ready = _READY_TO[Gait(prints.gaits[first])]
        gaps[first] = max(periods[first], ready * tempo + max(0.8 * periods[first], flights[first]))
    land = np.cumsum(gaps)
    settle = _RECOVERY if flights[-2:].any() else _AFTER_A_RUN if flights[-4:].any() else SETTLE
    lift = np.full(len(prints), land[-1] + settle * tempo)
    for row in np.flatnonzero(prints.following >= 0):
        back = prints.following[row]
        walked = prints.gaits[back] == Gait.WALK
        period = min(periods[back], paces[Gait.WALK].period * 1.25)
        both_down = double_support(period, tempo)
        swing = period - both_down
        if back > row + 1 and moved[back - 1] and prints.gaits[back - 1] != Gait.JUMP:
            lift[row] = max(land[back - 1] + both_down, land[back] - swing if walked else 0)
        else:
            lift[row] = land[back] - (swing if walked else _SHORTEST_SWING * tempo)
        flown = next((later for later in range(row + 1, back + 1) if flights[later]), None)
        if flown is not None:
            take_off = land[flown] - flights[flown]
            beside = (
                norm(prints.positions[row] - prints.positions[flown - 1])
                < 0.35 * character.leg + paces[Gait.JUMP].width
            )
            together = prints.gaits[flown] == Gait.JUMP and (beside or flown == row + 1)
            trailing = prints.gaits[flown] == Gait.JUMP and not together and prints.gaits[flown - 1] == Gait.WALK
            early = land[flown - 1] + 0.11 * tempo if trailing else lift[row]
            lift[row] = take_off if together or flown == row + 1 < back else min(early, take_off)
    return replace(prints, land=land, lift=np.maximum(lift, land + 0.05 * tempo))


def double_support(period: float, tempo: float) -> float:
    """How long both feet are down, in a walking step that takes so long."""
    return period * float(np.interp(period / tempo, *_DOUBLE_SUPPORT))


def running_contact(speed: Any, tempo: float) -> Any:
    """How long a runner's foot stays down."""
    return 0.72 * (speed / tempo / 3) ** 0.25 / speed * tempo**2


def _periods(prints: Prints, character: Character, paces: Paces) -> tuple[Array, Array]:
    """The time from the landing before to each landing, and how much of it is spent in the air."""
    tempo, leg = character.tempo, character.leg
    gravity = character.gravity
    offsets = prints.positions - prints.positions[prints.other]
    apart = norm(offsets[:, :2])
    rise = offsets[:, 2]
    swings = prints.positions - prints.positions[prints.previous]
    stairs = ramp(np.abs(dot(np.stack([offsets, swings]), prints.normals)).max(axis=0), 0.05 * leg, 0.15 * leg)
    turned = np.abs(wrap(prints.headings - prints.headings[prints.previous]))
    travels = np.hypot(norm(swings), character.soles[0].length * turned)
    walk = paces[Gait.WALK]
    quick = np.clip((travels / (1.8 * walk.step)) ** (_QUICKENING * walk.quickens), _QUICKEST, 1)
    quick = mix(quick, _ON_STAIRS, stairs)
    periods, flights = np.zeros(len(prints)), np.zeros(len(prints))
    speed = 0.0  # of the last jump
    for row in np.flatnonzero(prints.previous >= 0):
        gait, before = Gait(prints.gaits[row]), Gait(prints.gaits[row - 1])
        pace = paces[gait]
        stretch = np.sqrt(max(apart[row] ** 2 - pace.width**2, 0.0)) / pace.step
        drop_time = 1.3 * np.sqrt(2 * max(abs(rise[row]) - 0.25 * leg, 0.0) / gravity)
        if gait == Gait.WALK:
            periods[row] = pace.period * max(stretch, 1.0) ** 0.5 * quick[row]
            periods[row] += 0.3 * tempo * (before == Gait.JUMP)
        elif gait == Gait.RUN:
            periods[row] = pace.period * stretch**0.75 if stretch > 1 else pace.period
            contact = min(running_contact(max(min(stretch, 1.0) * pace.speed, 0.1), tempo), 0.8 * pace.period)
            flights[row] = max(periods[row] - contact, drop_time)
            periods[row] = contact + flights[row] + 0.35 * tempo * (before == Gait.JUMP)
        elif (
            before == Gait.JUMP
            and flights[row - 1]
            and prints.other[row] == row - 1
            and apart[row] < 0.4 * leg + pace.width
        ):
            continue  # the second foot of the same landing
        else:
            distance = norm((prints.positions[row] - prints.positions[row - 1])[:2])
            flights[row] = max(np.sqrt(max(_LEAST_LEAP * character.size, 1.5 * float(distance)) / gravity), drop_time)
            # It takes time on the ground to gather a long jump after a short one, or to brake after it.
            speed, last_speed = distance / flights[row], speed
            hopping = max(pace.period - flights[row], 0.45 * tempo)
            hopping += 0.6 * tempo * ramp(max(speed, last_speed) / tempo, 2.7, 3.6)
            periods[row] = flights[row] + {Gait.WALK: 0.45 * tempo, Gait.RUN: 0.24 * tempo, Gait.JUMP: hopping}[before]
    return periods, flights


def retime_rows(prints: Prints, rows: Array, character: Character, paces: Paces) -> Prints:
    """Gives these rows natural timing. The others keep theirs, moving only to make room."""
    natural = natural_timing(prints, character, paces)
    fresh = np.zeros(len(prints), dtype=bool)
    fresh[rows] = True
    gaps = np.where(fresh | np.r_[False, fresh[:-1]], np.diff(natural.land, prepend=0), np.diff(prints.land, prepend=0))
    land = np.cumsum(gaps)
    changes = np.cumsum(fresh | np.r_[False, fresh[:-1]])
    disturbed = fresh | (changes[prints.following] > changes)
    return replace(
        prints, land=land, lift=land + np.where(disturbed, natural.lift - natural.land, prints.lift - prints.land)
    )


def extend(prints: Prints, more: Prints, character: Character, paces: Paces) -> Prints:
    """Adds untimed prints to the end."""
    joined = prints.followed_by(more)
    return retime_rows(joined, np.arange(len(prints), len(joined)), character, paces)


def place_copies(prints: Prints, character: Character, paces: Paces) -> tuple[Prints, Array]:
    """Finds a turn for prints that were duplicated, and so land at the same time as an earlier row of their foot.

    Returns the new sequence and the old row of each print.
    """
    copies = np.flatnonzero((prints.previous >= 0) & (prints.land - prints.land[prints.previous] < 1e-5))
    order = np.setdiff1d(np.arange(len(prints)), copies)
    if not len(copies):
        return prints, order
    for copy in copies:
        points, sides = prints.positions[order], prints.sides[order]
        away = norm(points - prints.positions[copy])
        detours = np.r_[away[:-1] + away[1:] - norm(np.diff(points, axis=0)), 0.6 * away[-1]]
        detours += 0.2 * character.leg * (sides == prints.sides[copy])
        detours[0] += 1e6  # the first two prints are the starting stance
        order = np.insert(order, detours.argmin() + 1, copy)
    return retime_rows(prints.take(order), np.flatnonzero(np.isin(order, copies)), character, paces), order


def land_at(prints: Prints, row: int, time: float, fixed: int = -1) -> Prints:
    """Makes a print land at `time` by stretching the steps since the `fixed` row. Later steps keep their pace.

    Flights keep their length where they can, since gravity does not stretch.
    """
    since = prints.land[fixed] if fixed >= 0 else 0.0
    until = prints.land[row]
    landings = [later for later in np.flatnonzero(prints.flight_before) if since < prints.land[later] <= until]
    edges = [(prints.land[later] - prints.flight_before[later], prints.land[later]) for later in landings]
    old = np.array([since, *np.ravel(edges), until])
    lengths = np.diff(old)
    grounded, airborne = lengths[::2].sum(), lengths[1::2].sum()
    stretch = (time - since - airborne) / max(grounded, 1e-9)
    if len(landings) == 1 or 0.8 < stretch < 1.25:
        lengths[::2] *= max(stretch, 0.3)
    new = since + np.r_[0, np.cumsum(lengths)] * (time - since) / lengths.sum()

    def warp(times: Array) -> Array:
        return np.interp(times, old, new) + np.minimum(times - since, 0) + np.maximum(times - until, 0)

    return replace(prints, land=warp(prints.land), lift=warp(prints.lift))
