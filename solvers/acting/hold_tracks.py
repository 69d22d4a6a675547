"""Fills in a plan of holds over time, with no regard yet for the set or for how far the limbs reach."""

from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from ..arrays import UP, Array, interpolate, mix, norm, ramp, smooth, unit
from ..character.model import Character
from ..manipulation.fingers import Fingers
from ..motion.model import Motion
from ..retarget.collars import with_collars
from ..rotations import (
    blend,
    from_vectors,
    heading_of,
    inverse,
    on_ground,
    pitch,
    roll,
    rotate,
    tip_of,
    to_vectors,
    wrap,
    yaw,
)
from .gaze import looking
from .holds import Hold, Limb, Pass, Plan
from .limb_posing import flat_toes, rolled_foot, splay_of
from .solids import Solid

# Seconds on a body of reference size.
JOINING = 0.45  # in which it gives up what is peculiar to the first pose, and takes on that of the last
_LOOSENING = 0.14  # from a hold, in which a limb becomes free to give way
_CLOSING = 0.14  # of the fingers
_ROLLING = 0.25  # in which a heel comes down, or rises to leave
_SWAY_LEAD = 0.1
_SWAY_BLUR = 0.14
_GLANCE = 0.25

_HIKE = np.radians(6)  # of the hip whose foot is in the air
_HEAD_LEAN = 0.45  # of the chest's
_STEP_LIFT = 0.07  # in legs
_ROUNDINGS = 0.9, 1.8, 2.8, 3.8  # of a high step, tried in turn until it clears the set
_STEP_ROOM = 0.1  # in legs, round the ball of the foot halfway
_HIGHEST_HEEL = np.radians(75)
_SHRUG = np.radians(24)  # of the collar bone, under a hand that is right overhead
_REACHING = np.radians(14)  # likewise forward, for one that is right ahead


@dataclass(frozen=True, eq=False)
class LimbTrack:
    """Arrays are by frame."""

    places: Array
    turns: Array
    carried: Array  # the share in which it goes with its shoulder or hip
    bound: Array  # the share in which a hand has `turns`, rather than following its forearm
    splays: Array
    heels: Array
    highest_heels: Array
    is_held: Array
    free: Array  # 0 on a hold, and 1 well away from any
    frames: Array  # (3, 3): the axes that its splay is measured in

    def take(self, rows: Array) -> "LimbTrack":
        return LimbTrack(*(getattr(self, each.name)[rows] for each in fields(self)))


@dataclass(frozen=True, eq=False)
class Tracks:
    times: Array
    trunk: Motion  # with the head, the collar bones and the fingers. Its limbs mean nothing
    limbs: list[LimbTrack]  # the feet, and then the hands

    def take(self, rows: Array) -> "Tracks":
        return Tracks(self.times[rows], self.trunk.take(rows), [limb.take(rows) for limb in self.limbs])


def tracks_of(character: Character, plan: Plan, first: Motion, last: Motion) -> Tracks:
    second = character.tempo * first.rate
    times = np.linspace(0, plan.seconds, max(round(plan.seconds * second), 4) + 1)
    ends = _Ends(character, plan, first, last)
    stations = [ends.stations(index, limb) for index, limb in enumerate((*plan.feet, *plan.hands))]
    planted = np.column_stack([_held(each, times) for each in stations[:2]])
    trunk, headings = _trunk(character, plan, first, last, times, planted)
    blocks = [each for each in plan.solids if each.half[:2].min() > _STEP_ROOM * character.leg]
    tracer = _Tracer(character, times, trunk, headings, blocks)
    limbs = [tracer.track(index, each, *ends.speeds(index, each[0])) for index, each in enumerate(stations)]
    if character.stance.arms:
        trunk = _shouldered(character, trunk, times, limbs[2:])
        moved = trunk.heads() - tracer.heads
        for index, arm in enumerate(character.stance.arms, 2):
            limbs[index].places[:] += limbs[index].carried[:, None] * moved[:, arm[0]]
        trunk = replace(trunk, details=trunk.details | _fingers(character, times, stations[2:]))
    return Tracks(times, trunk, limbs)


def _span(station: Hold | Pass) -> tuple[float, float]:
    return (station.start, station.stop) if isinstance(station, Hold) else (station.time, station.time)


def _held(stations: list[Hold | Pass], times: Array) -> Array:
    holds = np.reshape([_span(each) for each in stations if isinstance(each, Hold)], (-1, 2, 1))
    return ((times >= holds[:, 0] - 1e-9) & (times <= holds[:, 1] + 1e-9)).any(axis=0)


def _curve(known: Array, values: Array, times: Array, slopes: dict[int, Array] | None = None) -> Array:
    """Returns a spline that overshoots no value. It is at rest at both ends, unless it is given slopes by row."""
    found = PchipInterpolator(known, values)(known, 1)
    found[[0, -1]] = 0
    for row, slope in (slopes or {}).items():
        found[row] = slope
    return CubicHermiteSpline(known, values, found)(times)


class _Ends:
    """Reads the first and the last pose as stations."""

    def __init__(self, character: Character, plan: Plan, first: Motion, last: Motion) -> None:
        self.character = character
        self.plan = plan
        self.first = first
        self.last = last

    def stations(self, index: int, limb: Limb) -> list[Hold | Pass]:
        seconds = self.plan.seconds
        own = list(limb.stations)
        first = self._read(index, self.first, -1, self.plan.floors[0])
        last = self._read(index, self.last, -1, self.plan.floors[1])
        if not own and limb.leaves >= limb.arrives:
            if isinstance(first, Pass):
                return [first, _at(last, seconds, seconds)]
            return [replace(first, stop=seconds, heels=(first.heels[0], 0.0, getattr(last, "heels", (0.0,))[0]))]
        before: list[Hold | Pass] = []
        after: list[Hold | Pass] = []
        if isinstance(first, Hold):
            heel = first.heels[0]
            leaving = max(limb.heels[0], heel + 0.1)
            heels = heel, (heel + leaving) / 2 if limb.leaves < _ROLLING else max(heel, 0.0) / 2, leaving
            before = [replace(first, stop=max(limb.leaves, 1e-3), heels=heels)]
        else:
            before = [first, *([replace(first, time=limb.leaves)] if limb.leaves > 0 and index > 1 else [])]
        if isinstance(last, Hold):
            heels = limb.heels[1], last.heels[0], last.heels[0]
            after = [replace(last, start=min(limb.arrives, seconds - 1e-3), stop=seconds, heels=heels)]
        else:
            after = [replace(last, time=time) for time in sorted({min(limb.arrives, seconds), seconds})]
        is_opened = bool(own) and _span(own[0])[0] <= 0
        is_closed = bool(own) and _span(own[-1])[1] >= seconds
        return [*([] if is_opened else before), *own, *([] if is_closed else after)]

    def speeds(self, index: int, station: Hold | Pass) -> tuple[Array, Array, float]:
        """Returns how fast it goes at first: in the world, against its shoulder, and in the rise of its heel."""
        second = self.character.tempo * self.first.rate
        before = self._read(index, self.first, 0, self.plan.floors[0], is_free=True)
        now = self._read(index, self.first, -1, self.plan.floors[0], is_free=True)
        assert isinstance(before, Pass) and isinstance(now, Pass)
        speed = (now.place - before.place) * second * isinstance(station, Pass)
        if index < 2:
            return speed, speed, (now.heel - before.heel) * second
        wrists = self.first.heads()[:, self.character.stance.arms[index - 2][2]]
        return (wrists[-1] - wrists[0]) * second * isinstance(station, Pass), speed, 0.0

    def _read(self, index: int, poses: Motion, row: int, floor: Array, is_free: bool = False) -> Hold | Pass:
        character = self.character
        stance = character.stance
        parts = (*stance.legs, *stance.arms)[index]
        heads = poses.heads()[row]
        turns = poses.turns[row]
        way = heads[parts[2]] - heads[parts[0]]
        heading = heading_of(turns[0])
        if index > 1:
            splay = splay_of(True, index - 2, turns[stance.chest], way, turns[parts[0]])
            return Pass(0.0, way @ yaw(heading), is_carried=True, splay=splay)
        flat = on_ground(floor, heading_of(turns[parts[2]]))
        heel = float(tip_of(flat.T @ turns[parts[2]]))
        is_planted = bool(poses.contacts[-1, index])
        place = (
            heads[parts[2]]
            - rolled_foot(character, index, np.zeros(3), flat, np.array(heel), is_planted * np.ones(()))[0]
        )
        splay = splay_of(False, index, _leg_frames(heading, flat), way, turns[parts[0]])
        if is_free or not is_planted:
            return Pass(0.0, place, splay=splay, heel=heel, turn=flat)
        return Hold(0.0, 0.0, place, flat, off=_STEP_LIFT * character.leg * UP, splay=splay, heels=(heel, heel, heel))


def _at(station: Hold | Pass, start: float, stop: float) -> Hold | Pass:
    return replace(station, start=start, stop=stop) if isinstance(station, Hold) else replace(station, time=start)


def _leg_frames(headings: Array, prints: Array) -> Array:
    """A knee points halfway between the hips' way and the toes'."""
    return yaw(headings + wrap(heading_of(prints) - headings) / 2)


def _trunk(
    character: Character, plan: Plan, first: Motion, last: Motion, times: Array, planted: Array
) -> tuple[Motion, Array]:
    """Returns the motion of the trunk and the head, and the headings."""
    stance = character.stance
    second = (len(times) - 1) / plan.seconds
    known = np.array([0.0, *(key.time for key in plan.keys), plan.seconds])
    hips = np.array([first.root[-1], *(key.hips for key in plan.keys), last.root[-1]])
    slopes = {0: (first.root[-1] - first.root[0]) * second}
    falling = character.gravity * (second / first.rate) ** 2 * UP
    for start, stop in plan.flights:
        row = int(np.abs(known - start).argmin())
        mean = (hips[row + 1] - hips[row]) / (stop - start)
        slopes |= {row: mean + falling * (stop - start) / 2, row + 1: mean - falling * (stop - start) / 2}

    angles = np.zeros((len(known), 6))
    for row, key in enumerate(plan.keys, 1):
        angles[row] = key.lean, key.curl, key.heading, key.twist, key.bank, key.hike
    tips = wrap(tip_of_trunk(character, first) - tip_of_trunk(character, last))
    angles[0, :2] = tips[0] + wrap(tips[1] - tips[0]) / 2, wrap(tips[1] - tips[0])
    angles[0, 2] = angles[1, 2] + wrap(heading_of(first.turns[-1, 0]) - angles[1, 2])
    angles[-1, 2] = angles[-2, 2] + wrap(heading_of(last.turns[-1, 0]) - angles[-2, 2])
    spin = wrap(np.diff(heading_of(first.turns[[0, -1], 0])))[0] * second
    lean, curl, heading, twist, bank, hike = _curve(known, angles, times, {0: np.eye(6)[2] * spin}).T

    inside = ramp(times, 0, JOINING) * ramp(times, plan.seconds, plan.seconds - JOINING)
    on_left = smooth(planted[:, 0] * 1.0 - planted[:, 1], _SWAY_BLUR * second)
    on_left = np.interp(times + _SWAY_LEAD, times, on_left) * inside * bool(plan.sway)
    roots = _curve(known, hips, times, slopes) + (plan.sway * on_left)[:, None] * yaw(heading)[..., 1]
    hike = hike - _HIKE * on_left

    turns = np.tile(np.eye(3), (len(times), len(stance.figure), 1, 1))
    for count, part in enumerate((0, *stance.spine)):
        share = count / len(stance.spine) if stance.spine else 0.5
        tipped = pitch(lean + curl * (share - 0.6))
        turns[:, part] = yaw(heading + twist * share) @ roll(bank + hike * (1 - 1.3 * share)) @ tipped
    for part, share in ((stance.neck, (1 + _HEAD_LEAN) / 2), (stance.head, _HEAD_LEAN)):
        if part >= 0:
            turns[:, part] = yaw(heading + twist * share) @ roll(bank * share) @ pitch((lean + 0.4 * curl) * share)
    joining = ramp(times, JOINING, 0)[:, None, None]
    turns = turns @ blend(inverse(turns[-1]) @ last.turns[-1], inverse(turns[0]) @ first.turns[-1], joining)
    has_offsets = first.offsets is not None or last.offsets is not None
    offsets = mix(last.all_offsets()[-1], first.all_offsets()[-1], joining) if has_offsets else None
    trunk = Motion(stance.figure, first.rate, roots, turns, planted, offsets)
    return _watchful(character, plan, trunk, times), heading


def tip_of_trunk(character: Character, poses: Motion) -> Array:
    """Returns how far the pelvis and the chest of the last pose are pitched forward, right round if it lies."""
    turns = poses.turns[-1, [0, character.stance.chest]]
    return tip_of(inverse(yaw(heading_of(turns))) @ turns)


def _watchful(character: Character, plan: Plan, trunk: Motion, times: Array) -> Motion:
    if not plan.looks or character.stance.head < 0:
        return trunk
    weights = np.array(
        [ramp(times, start - _GLANCE, start) * ramp(times, stop + _GLANCE, stop) for start, stop, _ in plan.looks]
    )
    eyes = trunk.heads()[:, character.stance.head]
    sights = sum(weight[:, None] * unit(look[2] - eyes) for weight, look in zip(weights, plan.looks, strict=True))
    sights = unit(sights + 1e-3 * trunk.turns[:, character.stance.head, :, 0])
    shares = weights.sum(axis=0).clip(max=1) * ramp(np.minimum(times, plan.seconds - times), 0, 1.5 * _GLANCE)
    return looking(character, trunk, eyes + character.leg * sights, shares, np.zeros(len(times))).motion


class _Tracer:
    def __init__(self, character: Character, times: Array, trunk: Motion, headings: Array, blocks: list[Solid]) -> None:
        self.blocks = blocks
        self.character = character
        self.times = times
        self.trunk = trunk
        self.heads = trunk.heads()
        self.headings = headings

    def track(
        self, index: int, stations: list[Hold | Pass], speed: Array, own_speed: Array, rolling: float
    ) -> LimbTrack:
        stance = self.character.stance
        times = self.times
        knots = [(time, each) for each in stations for time in sorted(set(_span(each)))]
        known = np.array([time for time, _ in knots])
        tops = self.heads[:, (*stance.legs, *stance.arms)[index][0]]
        known_tops = interpolate(known, times, tops)
        facings = yaw(np.interp(known, times, self.headings))
        is_carried = np.array([isinstance(each, Pass) and each.is_carried for _, each in knots])
        given = np.array([each.place for _, each in knots], dtype=float)
        in_world = np.where(is_carried[:, None], known_tops + rotate(facings, given), given)
        own_turns = [
            facings[row] if each.turn is None and index < 2 else each.turn for row, (_, each) in enumerate(knots)
        ]
        values = np.column_stack(
            [
                in_world,
                rotate(inverse(facings), in_world - known_tops),
                is_carried,
                [each is not None for each in own_turns],
                [each.splay for _, each in knots],
            ]
        )
        curves = _curve(known, values, times, {0: np.r_[speed, own_speed, 0, 0, 0]})
        carried, bound, splays = curves[:, 6:].T
        places = mix(curves[:, :3], tops + rotate(yaw(self.headings), curves[:, 3:6]), carried[:, None])

        turns = np.tile(np.eye(3), (len(times), 1, 1))
        swings = np.zeros((len(times), 3))
        for row, ((start, before), (stop, after)) in enumerate(pairwise(knots)):
            rows = (times >= start) & (times <= stop)
            shares = (times[rows, None] - start) / (stop - start)
            if pair := [each for each in own_turns[row : row + 2] if each is not None]:
                turns[rows] = pair[0]
                swings[rows] = ramp(shares, 0, 1) * to_vectors(pair[0].T @ pair[-1]) if pair[0] is not pair[-1] else 0
            if before is not after:
                places[rows] = self._swing(places[rows], before, after, shares, is_foot=index < 2)
        turns = turns @ from_vectors(swings)

        is_held = _held(stations, times)
        holds = [each for each in stations if isinstance(each, Hold)]
        away = np.min([np.maximum(each.start - times, times - each.stop) for each in holds] or [1 + 0 * times], axis=0)
        highest = np.full(len(times), _HIGHEST_HEEL)
        for hold in (each for each in holds if each.is_narrow):
            nearness = ramp(np.maximum(hold.start - times, times - hold.stop), _LOOSENING, 0)
            highest = np.minimum(highest, mix(_HIGHEST_HEEL, flat_toes(self.character, index % 2), nearness))
        return LimbTrack(
            places=places,
            turns=turns,
            carried=carried,
            bound=bound,
            splays=splays,
            heels=np.minimum(self._heels(stations, rolling), highest),
            highest_heels=highest,
            is_held=is_held,
            free=ramp(away, 0, _LOOSENING),
            frames=self.trunk.turns[:, stance.chest] if index > 1 else _leg_frames(self.headings, turns),
        )

    def _swing(self, line: Array, before: Hold | Pass, after: Hold | Pass, shares: Array, is_foot: bool) -> Array:
        """Returns the places on its arc. A step is rounded as much as it takes to get past an edge."""
        is_step = is_foot and isinstance(before, Hold) and isinstance(after, Hold) and len(line) > 0
        is_step = is_step and abs(after.place[2] - before.place[2]) > _STEP_ROOM * self.character.leg
        room = _STEP_ROOM * self.character.leg * np.sin(np.pi * ramp(shares[:, 0], 0, 1)) ** 2
        tried = []
        for rounding in _ROUNDINGS:
            places = line + _arc(before, after, shares, rounding)
            short = max([(room - block.distances(places)).max() for block in self.blocks if is_step], default=0)
            if short < 0.5 * _STEP_ROOM * self.character.leg:
                return places
            tried.append((short, places))
        return min(tried, key=lambda each: each[0])[1]

    def _heels(self, stations: list[Hold | Pass], rolling: float) -> Array:
        knots = []
        for each in stations:
            if isinstance(each, Pass):
                knots.append((each.time, each.heel))
                continue
            rolls = min(_ROLLING, 0.5 * (each.stop - each.start))
            knots += [(each.start, each.heels[0]), (each.start + rolls, each.heels[1])]
            knots += [(each.stop - rolls, each.heels[1]), (each.stop, each.heels[2])]
        known, rows = np.unique(np.round([time for time, _ in knots], 9), return_index=True)
        return _curve(
            known, np.array([heel for _, heel in knots], dtype=float)[rows], self.times, {0: np.array(rolling)}
        )


def _arc(before: Hold | Pass, after: Hold | Pass, shares: Array, rounding: float) -> Array:
    """Returns what a swing adds to its spline: it gets off one hold before it travels, and drops on to the next."""
    eased = ramp(shares, 0, 1)
    arc = np.zeros((len(shares), 3))
    if isinstance(before, Hold):
        arc += 3 * eased * (1 - eased) ** 2 * before.off
    if isinstance(after, Hold):
        arc += 3 * eased**2 * (1 - eased) * after.off
    if isinstance(before, Hold) and isinstance(after, Hold):
        least_jerk = shares**3 * (10 - 15 * shares + 6 * shares**2)
        way = after.place - before.place
        arc += (least_jerk - eased) * way
        # A high step rises before it goes in, and one down goes out before it drops.
        steepness = way[2] / max(norm(way), 1e-9)
        arc += rounding * steepness * eased * (1 - eased) * way * (-1, -1, 0.7)
    return arc


def _shouldered(character: Character, trunk: Motion, times: Array, hands: list[LimbTrack]) -> Motion:
    """The collar bones go with hands that are high or far ahead."""
    stance = character.stance
    heads = trunk.heads()
    inside = ramp(np.minimum(times, times[-1] - times), 0, JOINING)
    swings = np.zeros((len(times), 2, 3))
    for side, (arm, hand) in enumerate(zip(stance.arms, hands, strict=True)):
        ways = rotate(inverse(trunk.turns[:, stance.chest]), hand.places - heads[:, arm[0]])
        ways /= np.maximum(norm(ways), sum(stance.lengths(arm)))[:, None]
        out = (1 - 2 * side) * inside
        swings[:, side, 0] = out * _SHRUG * ramp(ways[:, 2], -0.5, 1.0)
        swings[:, side, 2] = -out * _REACHING * ramp(ways[:, 0], 0.3, 1.0)
    return with_collars(stance, trunk, swings)


def _fingers(character: Character, times: Array, hands: list[list[Hold | Pass]]) -> dict[int, Array]:
    """They open on the way to a hold, and close once they are there."""
    fingers = Fingers(character)
    relaxed = np.zeros((len(fingers.bones), 3))
    details: dict[int, Array] = {}
    for side, stations in enumerate(hands):
        knots = {}
        for each in stations:
            if isinstance(each, Pass):
                knots[each.time] = relaxed
                continue
            closed = relaxed if each.closed is None else each.closed
            ready = closed if each.ready is None else each.ready
            closing = min(_CLOSING, 0.4 * (each.stop - each.start))
            knots |= {each.start - 0.2 * closing: ready, each.start + closing: closed}
            knots |= {each.stop - closing: closed, each.stop + 0.2 * closing: ready}
        known = sorted(knots)
        if side in fingers.sides and any(each.any() for each in knots.values()):
            details |= fingers.bent(side, _curve(np.array(known), np.array([knots[time] for time in known]), times))
    return details
