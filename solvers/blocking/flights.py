"""Gives each pose in the air its take-off and its landing, and finds where two poses on the ground need a jump."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from ..arrays import Array, mix, norm
from ..character.model import Character
from ..motion.track import as_places, as_points
from .model import Moment, Underfoot
from .reading import RUNNING, standing_at

# In legs.
_STRIDE_HEIGHT = 0.07  # a runner rises no more than this
_LEAST_HEIGHT = 0.03
_SPLIT = 0.55  # feet that are farther apart in the air leave and land one at a time
_LEANING = 0.45  # how far the body is past its feet as they leave, and short of them as they land, both together
_STANDING_JUMP = 3.4
_STEP = 0.65  # up or down
_WIDEST_GAP = 3.5
_HIGHEST = 1.3, 3.0  # up, and down

# Seconds on a body of reference size.
_ONE_FLIGHT = 0.75  # poses in the air that are nearer than this are on the same arc
_ON_THE_GROUND = 0.03  # at least, between a pose and a take-off or a landing
_ONE_JUMP = 1.7  # two crouches that are nearer than this have a jump between them

_CREEPING = 0.5  # metres per second: a crouch that moves more slowly takes steps
_CLIMBS = np.linspace(-3, 3, 61)  # metres per second upward that are tried for a single pose


def with_flights(
    moments: list[Moment], character: Character, terrain: Underfoot, is_direct: list[bool]
) -> list[Moment]:
    """The first and the last are on the ground. `is_direct` says of each whether it goes straight to the next."""
    result = [moments[0]]
    for flight, keys in groupby(range(1, len(moments)), key=lambda key: _flight_of(moments, key, character)):
        own = list(keys)
        if flight:
            result += _round_poses(result[-1], [moments[key] for key in own], moments[own[-1] + 1], character, terrain)
            continue
        for key in own:
            if is_direct[key - 1] and result[-1].time == moments[key - 1].time:
                result += _between_poses(result[-1], moments[key], character, terrain)
            is_new = result[-1].time != moments[key - 1].time
            result.append(_after(result[-1], moments[key]) if is_new else moments[key])
    return result


def _flight_of(moments: list[Moment], key: int, character: Character) -> int:
    """Returns the first key of the jump that this one is in, or 0 if it is on the ground or in a runner's stride."""
    moment = moments[key]
    is_low = moment.flight - moment.level < _STRIDE_HEIGHT * character.leg
    if np.isnan(moment.flight) or (is_low and abs(moment.velocity) > RUNNING * character.tempo):
        return 0
    is_near = moment.time - moments[key - 1].time < _ONE_FLIGHT * character.tempo * np.sqrt(9.81 / character.gravity)
    return (is_near and _flight_of(moments, key - 1, character)) or key


def _after(before: Moment, moment: Moment) -> Moment:
    return replace(moment, stayed=before.down & moment.down & (norm(moment.feet - before.feet) < 1e-9))


def _round_poses(
    before: Moment, flown: list[Moment], after: Moment, character: Character, terrain: Underfoot
) -> list[Moment]:
    """Returns the take-off and the landing of the arc through these poses."""
    first, last = flown[0], flown[-1]
    leg, gravity = character.leg, character.gravity
    room = np.array([first.time - before.time, after.time - last.time])
    room -= np.minimum(_ON_THE_GROUND * character.tempo, 0.4 * room)
    room *= [1.0, 1.0 if after.down.any() else 0.4]
    seconds = last.time - first.time
    climbs = np.array([(last.flight - first.flight) / seconds + gravity * seconds / 2]) if seconds else _CLIMBS
    falls = gravity * seconds - climbs
    heights = np.maximum([first.flight - before.level, last.flight - after.level], _LEAST_HEIGHT * leg)
    rising = (np.sqrt(climbs**2 + 2 * gravity * heights[0]) - climbs) / gravity
    falling = (np.sqrt(falls**2 + 2 * gravity * heights[1]) - falls) / gravity
    way = after.place - before.place
    is_from_a_stand = before.stands and after.stands and abs(way) < _STANDING_JUMP * leg
    costs = 0.002 * climbs**2 + np.maximum(rising - room[0], 0) + np.maximum(falling - room[1], 0)
    if is_from_a_stand and abs(way) > _LEANING * leg:  # it has come as far in time as in distance
        costs += (rising / (rising + falling) - ((first.place - before.place) / way).real) ** 2
    rises, comes_down = np.minimum([rising[costs.argmin()], falling[costs.argmin()]], room)

    velocity = (last.place - first.place) / seconds if seconds else first.velocity
    ahead = (as_places(first.feet) * np.exp(-1j * np.angle(velocity))).real
    is_split = np.ptp(ahead) > _SPLIT * leg or abs(velocity) > 1.3 * RUNNING * character.tempo
    lean = _LEANING * leg * (0.5 + 0.4 * is_split) * np.exp(1j * np.angle(velocity))
    lean *= np.tanh(abs(velocity) / character.tempo)
    ends = []
    for near, pose, way_in_time, time, side in (
        (before, first, -1, rises, ahead.argmin()),
        (after, last, 1, comes_down, ahead.argmax()),
    ):
        place = pose.place + way_in_time * (velocity * time + lean)
        when = pose.time + way_in_time * time
        is_at_hand = abs(near.place - pose.place) < 0.5 * _STANDING_JUMP * leg and (is_from_a_stand or not is_split)
        has_no_time = abs(near.time - when) < 0.3 * character.tempo and near.down.any()
        if (near.stands and is_at_hand) or has_no_time:
            ends.append(replace(near, time=when, is_low=False, is_posed=False, progress=0.5 - 0.44 * way_in_time))
            continue
        level = terrain.under(as_points(place) + (0, 0, near.level), 0.3 * leg)
        end = replace(standing_at(when, place, float(level), pose.heading, character), velocity=velocity)
        if is_split:
            down = np.arange(2) == side
            end = replace(end, down=down, stands=False, last=int(side), progress=0.5 - 0.44 * way_in_time)
            end = replace(end, place=place - way_in_time * lean)
        ends.append(end)
    return [replace(_after(before, ends[0]), takes_off=True), replace(ends[1], stayed=np.zeros(2, dtype=bool))]


def _between_poses(before: Moment, after: Moment, character: Character, terrain: Underfoot) -> list[Moment]:
    """Returns the take-off and the landing of a jump over a gap, up or down a ledge, or from crouch to crouch."""
    leg = character.leg
    way, seconds = after.place - before.place, after.time - before.time
    if after.stayed.any() or abs(way) < _LEANING * leg or before.is_borne or after.is_borne:
        return []
    shares = barred_between(before, after, leg, terrain)
    is_near = abs(way) < _STANDING_JUMP * leg * (0.6 if len(shares) else 1.0) and before.stands
    is_near &= after.stands or (after.is_crouched and after.lifted < _LEAST_HEIGHT * leg and _is_abreast(after, leg))
    is_crouched = (before.is_crouched or after.is_crouched) and seconds < _ONE_JUMP * character.tempo
    is_crouched &= not after.repeats and abs(way) / seconds > _CREEPING * character.tempo
    if is_near and (len(shares) or (is_crouched and _is_abreast(before, leg) and _is_abreast(after, leg))):
        shares, ends = np.array([0.0, 1.0]), [before, replace(after, down=before.down, stands=True)]
    elif can_jump(before, after, leg, terrain):
        shares = np.clip(shares[[0, -1]] + np.array([-1, 1]) * character.soles[0].length / abs(way), 0, 1)
        ends = [
            replace(
                standing_at(0.0, before.place + share * way, end.level, float(np.angle(way)), character),
                velocity=way / seconds,
            )
            for share, end in zip(shares, (before, after), strict=True)
        ]
    else:
        return []
    drop = max(abs(after.level - before.level) - 0.25 * leg, 0.0)
    flight = np.sqrt(max(1.3 * np.ptp(shares) * abs(way), 3.4 * drop, 0.8 * leg) / character.gravity)
    flight = min(flight, 0.7 * seconds)
    waits = [0.08 if not each.stands else 1.0 if each.is_crouched else 2.0 for each in (before, after)]
    middle = waits[0] / sum(waits) if is_near else np.clip(shares.mean(), 0.15, 0.85)
    leaves = mix(before.time, after.time - flight, middle)
    off, on = (replace(end, is_low=False, is_posed=False) for end in ends)
    return [
        replace(_after(before, off), time=float(leaves), takes_off=True),
        replace(on, time=float(leaves + flight), stayed=np.zeros(2, dtype=bool)),
    ]


def _is_abreast(moment: Moment, leg: float) -> bool:
    apart = np.subtract(*as_places(moment.feet)) * np.exp(-1j * moment.heading)
    return bool(abs(apart.real) < 0.2 * leg and abs(apart.imag) < _SPLIT * leg)


def can_jump(before: Moment, after: Moment, leg: float, terrain: Underfoot) -> bool:
    """Whether the straight way is barred, by no more than a jump clears."""
    shares = barred_between(before, after, leg, terrain)
    is_narrow = len(shares) and np.ptp(shares) * abs(after.place - before.place) < _WIDEST_GAP * leg
    return bool(is_narrow and -_HIGHEST[1] < (after.level - before.level) / leg < _HIGHEST[0])


def barred_between(before: Moment, after: Moment, leg: float, terrain: Underfoot) -> Array:
    """Returns the shares of the straight way at which there is a pit, or a ledge that is too high for a step."""
    shares = np.linspace(0, 1, int(abs(after.place - before.place) / (0.1 * leg)) + 2)
    line = as_points(mix(before.place, after.place, shares))
    line[:, 2] = max(before.level, after.level) + _STEP * leg
    heights = np.maximum(terrain.heights(line), -1e6)
    is_pit = heights < min(before.level, after.level) - _STEP * leg
    return shares[is_pit | np.r_[np.abs(np.diff(heights)) > _STEP * leg, False]]
