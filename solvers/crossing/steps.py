"""Lays and times the prints from a stride, across some barriers and on."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, mix, ramp
from ..character.model import Character
from ..footprints.layout import STAGGER, beside
from ..footprints.linking import Stride, ends_of, gait_at
from ..footprints.pace import Paces, standing_width
from ..footprints.prints import Gait, Prints
from ..footprints.snapping import snap
from ..footprints.timing import natural_timing, running_contact
from ..motion.track import Track, as_places, as_points
from ..rotations import wrap
from ..world.terrain import Terrain
from .feats import Crossing, Feat, Tread, can_run, treads_of

# In legs.
_RUN_UP = 2.6  # the least room in which a run begins or ends
_BETWEEN_RUNS = 1.9  # and the least between two barriers that are taken at a run
_WORTH_RUNNING = 5.0  # a shorter way between two things that are walked is walked too
_TURNING = 0.45  # over which it turns from its own facing to its way
_SHUFFLE = 0.35, 0.9  # on a shorter way it does not face where it goes, and on a longer one it does

_TURN_PER_STEP = np.radians(60)
_MOST_BOW = np.radians(55)
_SIDE_STEP = 0.6  # of a full one
_GATHERING = 0.62  # a step's length goes with this power of the number of steps since standing
_RUNS_FROM = 0.68  # of a running step: a shorter one is walked
_SWING = [0.5, 2.3], [0.3, 0.52]  # by its length in metres: the least seconds, on a body of reference size
_RUN_OUT = 3  # steps past the last that is shown
_WIDER = 1.25  # the feet pass a barrier farther apart


@dataclass(frozen=True)
class Finish:
    place: complex
    heading: float  # NaN for the way that it comes
    stops: bool
    runs: bool  # as it passes


@dataclass(frozen=True, eq=False)
class Laid:
    """A crossing, and the rows of its treads among the prints."""

    crossing: Crossing
    treads: list[Tread]
    first: int
    runs: bool

    @property
    def last(self) -> int:
        return self.first + len(self.treads) - 1


@dataclass(frozen=True, eq=False)
class Steps:
    prints: Prints
    laid: list[Laid]
    begins: int  # the row of the print that the first stride is on
    finishes: int  # and of the one at the finish


@dataclass(frozen=True)
class _Stand:
    """The body over one print."""

    place: complex
    heading: float
    width: float
    gait: Gait
    timing: Tread | None = None


@dataclass(frozen=True, eq=False)
class Stepper:
    character: Character
    paces: Paces
    gait: Gait
    terrain: Terrain
    floor: float
    other_foot: bool = False  # it takes off from the foot that it would not choose

    def steps(self, first: Stride, crossings: list[Crossing], finish: Finish) -> Steps:
        character = self.character
        own_gait = gait_at(character, first.speed)
        heads = ends_of(character, first, self.paces, 1)
        opening = np.angle((crossings[0].barrier.lane.origin - first.hips) * np.exp(-1j * first.heading))
        head = min(heads, key=lambda each: (each.prints.sides[0] != (opening < -0.1)) ^ self.other_foot)
        stands = [_Stand(head.centre, first.heading, 0.0, own_gait)]
        stride = first.speed * self.paces[own_gait].period
        rooms = self._rooms(first, crossings, finish)
        laid = []
        after = None
        for at, crossing in enumerate(crossings):
            lane = crossing.barrier.lane
            runs = self._runs(first, crossings, finish, rooms, at)
            shares = 0.5 if at else 1.0, 0.5 if at < len(crossings) - 1 else 1.0
            room = rooms[at] * shares[0], rooms[at + 1] * shares[1]
            *treads, then = treads_of(crossing, character, self.paces, runs, room)
            gait = Gait.RUN if runs else Gait.WALK
            width = max(self.paces[gait].width * _WIDER, 0.9 * character.hip_width)
            own = [_Stand(lane.places(each.depth), lane.heading, width, each.gait, each) for each in treads]
            if crossing.feat == Feat.DUCK and not runs and self._is_at(stands[-1], own[0]):
                own[0] = replace(own[0], place=stands[-1].place)
            pace = self.paces[gait].step
            flips = self.other_foot and not at and len(heads) == 1
            stands += self._between(stands[-1], own[0], (stride, pace), after, is_moving=stride > 0, flips=flips)
            laid.append(Laid(crossing, treads, len(head.prints) + len(stands) - 2, runs))
            stands += own[1:]
            stride = pace * (0.75 if crossing.feat == Feat.VAULT else 1.0)
            after = then
        stands += self._to_finish(stands[-1], finish, stride, after)
        finishes = len(head.prints) + len(stands) - 2 - (0 if finish.stops else _RUN_OUT)
        return Steps(self._timed(head.prints, stands[1:]), laid, len(head.prints) - 1, finishes)

    def _is_at(self, stand: _Stand, wanted: _Stand) -> bool:
        """Whether it is past the wanted stand already."""
        return ((stand.place - wanted.place) * np.exp(-1j * wanted.heading)).real > 0

    def _rooms(self, first: Stride, crossings: list[Crossing], finish: Finish) -> list[float]:
        """Returns the free lengths before each barrier and after the last."""
        ends = [first.hips]
        for each in crossings:
            ends += list(each.barrier.lane.places(np.array([each.block.near, each.block.far])))
        return np.abs(np.diff([*ends, finish.place]))[::2].tolist()

    def _runs(self, first: Stride, crossings: list[Crossing], finish: Finish, rooms: list[float], at: int) -> bool:
        leg = self.character.leg
        is_running = gait_at(self.character, first.speed) == Gait.RUN
        before = _BETWEEN_RUNS if at else 0.0 if is_running else _RUN_UP
        after = _BETWEEN_RUNS if at < len(crossings) - 1 else 0.0 if finish.runs else _RUN_UP
        has_room = rooms[at] >= before * leg and rooms[at + 1] >= after * leg
        return self.gait == Gait.RUN and has_room and can_run(crossings[at], self.character)

    def _to_finish(self, start: _Stand, finish: Finish, stride: float, after: Tread | None) -> list[_Stand]:
        chord = finish.place - start.place
        heading = finish.heading
        if np.isnan(heading):
            heading = float(np.angle(chord)) if abs(chord) > _SHUFFLE[1] * self.character.leg else start.heading
        if finish.stops:
            end = _Stand(finish.place, heading, standing_width(self.character), Gait.WALK)
            half = STAGGER * self.character.leg / 2 * np.exp(1j * heading)  # the closing foot goes on past the other
            stands = self._between(start, replace(end, place=end.place - half), (stride, 0.0), after, is_moving=True)
            return [*stands, replace(end, place=end.place + half)]
        gait = Gait.RUN if finish.runs else Gait.WALK
        pace = self.paces[gait]
        step = pace.step * np.exp(1j * heading)
        place = finish.place + step * (abs(chord) < 0.6 * pace.step)
        end = _Stand(place, heading, pace.width, gait)
        more = [replace(end, place=place + count * step) for count in range(1, _RUN_OUT + 1)]
        return [*self._between(start, end, (stride, pace.step), after, is_moving=True), *more]

    def _between(
        self,
        start: _Stand,
        end: _Stand,
        strides: tuple[float, float],
        after: Tread | None,
        is_moving: bool,
        flips: bool = False,
    ) -> list[_Stand]:
        """Returns the stands after `start`, up to `end`. `strides` are the lengths of the steps before and beyond."""
        track = self._line(start, end, is_moving, stops=not strides[1])
        moves = track.steps()
        walk = self.paces[Gait.WALK].step
        is_long = abs(end.place - start.place) > _WORTH_RUNNING * self.character.leg
        cruise = max(self.paces[self.gait].step if is_long else walk, *strides)
        gather = 2 if cruise < 1.2 * walk else 4
        turning = moves.headings / _TURN_PER_STEP * walk
        effort = np.r_[
            0, np.cumsum(np.hypot(np.hypot(moves.places.real, moves.places.imag / _SIDE_STEP), turning) + 1e-9)
        ]

        def lengths(count: int) -> Array:
            since = np.arange(1, count + 1) / gather
            begun, left = (np.array(strides) / cruise) ** (1 / _GATHERING)
            return cruise * np.minimum(np.minimum(since + begun, since[::-1] + left), 1) ** _GATHERING

        def misfit(count: int) -> float:
            stretch = np.log(effort[-1] / lengths(count).sum())
            return max(2.5 * stretch, -stretch)

        counts = sorted(range(1, int(effort[-1] / walk) + 6), key=misfit)
        steps = lengths(next(each for each in counts if (each - counts[0]) % 2 == flips))
        steps *= effort[-1] / steps.sum()
        line = track.at(np.interp(np.cumsum(steps), effort, np.arange(len(effort))))
        turns = np.abs(np.diff(np.r_[start.heading, line.headings]))
        stands = []
        for at, step in enumerate(steps[:-1]):
            is_run = cruise > 1.2 * walk and step > _RUNS_FROM * self.paces[Gait.RUN].step
            gait = Gait.RUN if is_run else Gait.WALK
            own = self.paces[gait].width
            width = mix(own, max(own, standing_width(self.character)), ramp(step, 0.7 * walk, 0.2 * walk))
            width += 0.3 * self.character.soles[0].length * min(turns[at : at + 2])
            stands.append(_Stand(line.places[at], line.headings[at], float(width), gait))
        stands.append(end)
        if cruise > 1.2 * walk:
            first = 0 if is_moving else 1  # the first step from standing has the shift of weight in it
            stands[first:] = map(self._gathering, stands[first:], steps[first:])
        if after is not None and np.isfinite(after.period):
            stands[0] = replace(stands[0], timing=after)
        return stands

    def _gathering(self, stand: _Stand, step: float) -> _Stand:
        """Between a walking step and a running one, the time on both feet shrinks and turns into a flight."""
        tempo = self.character.tempo
        walk = self.paces[Gait.WALK]
        run = self.paces[Gait.RUN]
        share = float(np.interp(step, [0.9 * walk.step, 0.95 * run.step], [0, 1]))
        flight = max(run.period - running_contact(run.speed, tempo), 0.0)
        period = float(mix(0.9 * walk.period, run.period, share)) * max(step / run.step, 1) ** 0.75
        overlap = float(mix(0.14 * walk.period, -flight, share))
        return replace(stand, timing=Tread(np.nan, stand.gait, period / tempo, overlap / tempo)) if share else stand

    def _line(self, start: _Stand, end: _Stand, is_moving: bool, stops: bool) -> Track:
        leg = self.character.leg
        shares = np.linspace(0, 1, 41)
        chord = end.place - start.place
        bearing = np.angle(chord)
        forward = float(ramp(abs(chord) / leg, *_SHUFFLE))
        leaves, arrives = (
            np.clip(wrap(np.array([start.heading, end.heading]) - bearing), -_MOST_BOW, _MOST_BOW) * forward
        )
        reach = min(2.5 * leg / max(abs(chord), 1e-6), 1.0)  # a long line bows only near its ends
        bows = [np.maximum(1 - each / reach, 0) ** 2 * each for each in (shares, 1 - shares)]
        line = (
            shares
            + bows[0] * (np.exp(1j * leaves * is_moving) - 1)
            + bows[1] * (1 - np.exp(1j * arrives * (not stops)))
        )
        ways = bearing + np.unwrap(np.angle(np.gradient(line)))
        ways += start.heading - ways[0] - wrap(start.heading - ways[0])
        turning = min(_TURNING * leg / max(abs(chord), 1e-6), 0.5)
        headings = ways + (start.heading - ways[0]) * ramp(shares, turning, 0)
        headings += wrap(end.heading - ways[-1]) * ramp(shares, 1 - turning, 1)
        direct = start.heading + shares * wrap(np.array(end.heading - start.heading))
        if abs(headings[-1] - direct[-1]) > np.pi:
            forward = round(forward)
        return Track(start.place + chord * line, mix(direct, headings, forward))

    def _timed(self, head: Prints, stands: list[_Stand]) -> Prints:
        character = self.character
        centres = as_points(np.array([each.place for each in stands])) + self.floor * UP
        own = beside(
            centres=centres,
            headings=np.array([each.heading for each in stands]),
            sides=(head.sides[-1] + 1 + np.arange(len(stands))) % 2,
            widths=np.array([each.width for each in stands]),
            gaits=np.array([each.gait for each in stands]),
        )
        prints = head.followed_by(own)
        snapped = snap(prints, character, self.terrain)[0]
        snapped.positions[:, :2] = prints.positions[:, :2]
        timed = natural_timing(snapped, character, self.paces)
        periods = np.diff(timed.land)
        overlaps = timed.lift[:-1] - timed.land[1:]
        for row, stand in enumerate(stands, len(head) - 1):
            if stand.timing is not None:
                periods[row] = np.nan_to_num(stand.timing.period * character.tempo, nan=periods[row])
                overlaps[row] = np.nan_to_num(stand.timing.overlap * character.tempo, nan=overlaps[row])
        if self.gait == Gait.RUN:
            self._spare_the_swings(timed, periods, overlaps, stands)
        land = timed.land[0] + np.r_[0, np.cumsum(periods)]
        lift = np.r_[land[1:] + overlaps, 0.0]
        lift[-2:] = land[-1] + timed.lift[-1] - timed.land[-1]
        return replace(timed, land=land, lift=lift)

    def _spare_the_swings(self, prints: Prints, periods: Array, overlaps: Array, stands: list[_Stand]) -> None:
        """A foot that lifts as a walker's and lands as a runner's has far to go, so it lifts sooner or lands later."""
        character = self.character
        run = self.paces[Gait.RUN]
        longest = 2 * run.period - running_contact(run.speed, character.tempo)
        for row, stand in enumerate(stands, len(prints) - len(stands)):
            if row < 3 or (stand.timing and np.isfinite(stand.timing.depth + stand.timing.period)):
                continue
            length = abs(as_places(prints.positions[row] - prints.positions[row - 2])) / character.size
            short = min(np.interp(length, *_SWING) * character.tempo, longest) - periods[row - 1] + overlaps[row - 2]
            sooner = np.clip(short, 0, max(overlaps[row - 2] - 0.04 * character.tempo, 0))
            overlaps[row - 2] -= sooner
            periods[row - 1] += max(short - sooner, 0)
