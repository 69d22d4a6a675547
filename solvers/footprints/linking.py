"""The few steps from one way of standing or striding to another.

A body that is under way is given the steady steps that would have brought it there, or that would carry it on. The
solver then passes through its pose in full stride, and the motion is cut there.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ..arrays import Array, mix, ramp, resample
from ..character.model import Character
from ..motion.contacts import STILL
from ..motion.model import FEET, Motion
from ..motion.poses import footprints_under, stands_of, stride_distances, velocity_of
from ..motion.track import Track, as_places, as_points
from ..rotations import heading_of, wrap
from ..world.terrain import Terrain
from .layout import STAGGER, STRAIGHT, beside, standing_pair
from .pace import Paces, nearest_paces, standing_width
from .prints import Gait, Prints
from .snapping import snap
from .solve import Solution, solve
from .stepping import efforts
from .style import Style
from .timing import READY, SETTLE, land_at, natural_timing

RUNS_FROM = 2.15  # metres per second on a body of reference size
_STEADY_STEPS = 4  # before a start and after an end that are under way
_MOST_STEPS = 7
_FARTHEST_SHUFFLE = 1.5  # in legs, from standing to standing
_SHARPEST_TURN = np.radians(65)  # between the way that a body is going and the way to the other end
_SQUARE = np.radians(20)  # a smaller turn leaves a step free to go far to the side
_MOST_SWERVING = 4.0  # m/s² to the side
_GATHERING = 0.62  # a step's length goes with this power of the number of steps since standing
_LEAST_STRETCH = 0.55  # of the natural length of the steps, for a body that is under way
_MOST_STRETCH = 1.15
_LEAST_STUTTER = 0.15  # the same for the quick, short steps that save a stop between two strides
_KEPT_SPEED = 0.9  # the share of the speed that those keep
_STEP_COST = 0.04  # beside the logarithm of the stretch
_ABRUPT = 0.6  # a step is at least this share of the one beside it
_BREAKING_INTO_A_RUN = 0.1  # seconds more for the first running step, on a body of reference size
_TURNING_COST = 1.0
_BRISKER = 1.1  # a walking step next to a run
_IN_PLACE = 0.003  # in legs: a foot that is this near its print does not step
_FINE_RATE = 50.0  # samples per second at the least, among which the likest is looked for
_OTHER_FOOTING = 0.05  # in legs: how unlike a pose counts for having other feet on the ground
_FOLLOWING_THROUGH = 0.25  # in steps: a swinging foot goes on at least this far before it lands
_LIMPING = 0.5  # the cost of a step that is a whole step longer or shorter than those beside it


@dataclass(frozen=True, eq=False)
class Stride:
    """How a body stands or steps at one moment. Places are complex, as in a `Track`."""

    hips: complex
    heading: float
    velocity: complex
    climb: float  # its upward speed
    feet: Array  # (side, xyz): the print under each
    toes: Array  # (side): their headings
    planted: Array  # (side)
    knees: Array  # (side)
    is_standing: bool
    poses: Motion | None = None  # the two rows that it was read from

    @classmethod
    def of(cls, character: Character, poses: Motion, row: int) -> "Stride":
        """Reads one of two rows."""
        legs = character.stance.legs
        velocity = velocity_of(character, poses)
        stand = stands_of(character, poses)[row]
        is_travelling = abs(velocity) > STILL * character.tempo
        sway = np.angle(velocity * np.exp(-1j * stand.headings))
        planted = poses.contacts[row, FEET]
        return cls(
            hips=complex(stand.places),
            heading=float(stand.headings),
            velocity=velocity * np.exp(-0.6j * sway * ramp(abs(sway), 0.5, 0.25)),
            climb=float(np.diff(character.centre_of_mass(poses)[:, 2])[0] * poses.rate),
            feet=footprints_under(character, poses)[row],
            toes=heading_of(poses.turns[row, [leg[2] for leg in legs]]),
            planted=planted,
            knees=as_places(poses.heads()[row, [leg[1] for leg in legs]]),
            is_standing=not is_travelling and planted[0] == planted[1],
            poses=poses,
        )

    @classmethod
    def standing(cls, character: Character, centre: Array, heading: float) -> "Stride":
        pair = standing_pair(centre, heading, standing_width(character))
        places = as_places(pair.positions)
        return cls(
            hips=places.mean(),
            heading=heading,
            velocity=0j,
            climb=0.0,
            feet=pair.positions,
            toes=pair.headings,
            planted=np.ones(2, dtype=bool),
            knees=places,
            is_standing=True,
        )

    @property
    def speed(self) -> float:
        return 0.0 if self.is_standing else abs(self.velocity)

    def staggered(self, lead: float) -> "Stride":
        """Returns it with the left foot this much farther ahead of the right, and their middle where it was."""
        return replace(self, feet=self.feet + as_points(np.array([0.5, -0.5]) * lead * np.exp(1j * self.heading)))

    def widened(self, least: float) -> "Stride":
        """Returns it with its feet at least this far apart from side to side."""
        left = 1j * np.exp(1j * self.heading)
        more = max(least - (as_places(self.feet[0] - self.feet[1]) / left).real, 0)
        return replace(self, feet=self.feet + as_points(np.array([0.5, -0.5]) * more * left))

    def moved(self, shift: complex) -> "Stride":
        return replace(self, hips=self.hips + shift, feet=self.feet + as_points(shift), knees=self.knees + shift)


@dataclass(frozen=True, eq=False)
class _End:
    """The prints at one end of a link, with the nearest to the link last."""

    prints: Prints
    centre: complex  # of the body, over the last print
    committed: float = 0.0  # metres that the next step is at the least, since its foot has swung so far already


def gait_at(character: Character, speed: float) -> Gait:
    return Gait.RUN if speed > RUNS_FROM * character.tempo else Gait.WALK


def _paces(character: Character, style: Style, speeds: list[float]) -> Paces:
    """Returns for each gait the pace of the fastest of these speeds that suits it."""
    paces = nearest_paces(character, style, Gait.WALK, 0.0)
    for speed in sorted(speed for speed in speeds if speed > STILL * character.tempo):
        gait = gait_at(character, speed)
        paces[gait] = nearest_paces(character, style, gait, speed)[gait]
    return paces


def _shares(character: Character, count: int, first: float, last: float, cruise: float) -> Array:
    """Returns the length of each step as a share of a full one, between these speeds."""
    gather = max(round(cruise / character.tempo), 1) + 1
    steps = np.arange(1, count + 1) / gather
    since = steps + (first / cruise) ** (1 / _GATHERING)
    until = steps[::-1] + (last / cruise) ** (1 / _GATHERING)
    return np.minimum(np.minimum(since, until), 1) ** _GATHERING


def run_up(character: Character, style: Style, speed: float) -> float:
    """Returns the distance in which a body gets up to this speed, or stops from it."""
    if speed <= STILL * character.tempo:
        return 0.0
    count = max(round(speed / character.tempo), 1)
    step = _paces(character, style, [speed])[gait_at(character, speed)].period * speed
    return float(step * _shares(character, count, 0.0, speed, speed).sum())


def ends_of(character: Character, stride: Stride, paces: Paces, way: int) -> list[_End]:
    """Returns the choices. `way` is 1 for the start of a link and -1 for its end, where time runs backward."""
    sides = np.arange(2)
    own = Prints.untimed(stride.feet.copy(), stride.toes.copy(), sides, np.full(2, Gait.WALK))
    if stride.is_standing:
        return [_End(own.take(order), as_places(stride.feet).mean()) for order in ([0, 1], [1, 0])]
    gait = gait_at(character, stride.speed)
    pace = paces[gait]
    step = way * stride.velocity * pace.period
    ahead = ((as_places(stride.feet) if stride.planted.any() else stride.knees) * np.conj(step)).real
    side = int(np.where(stride.planted | ~stride.planted.any(), ahead, -np.inf).argmax())
    left = 1j * np.exp(1j * stride.heading)
    width = pace.width + abs((step * np.conj(left)).real)
    centre = as_places(stride.feet[side]) - left * (0.5 - side) * width
    if not stride.planted.any():  # the top of a flight is half a step from the middle of the next contact
        to_top = np.clip(way * stride.climb / character.gravity / pace.period, -0.25, 0.25)
        centre = stride.hips + (0.5 + to_top) * step
    back = np.arange(_STEADY_STEPS + 1, -1, -1)
    centres = as_points(centre - np.minimum(back, _STEADY_STEPS) * step) + (0, 0, stride.feet[:, 2].min())
    gaits = np.full(len(back), gait)
    prints = beside(centres, np.full(len(back), stride.heading), (side + back) % 2, width, gaits)
    if stride.planted.all():
        prints.positions[:-2] += stride.feet[1 - side] - prints.positions[-2]
    for row, each in ((-1, side), (-2, 1 - side)):
        if stride.planted[each]:
            prints.positions[row] = stride.feet[each]
            prints.headings[row] = stride.toes[each]
    swung = (ahead[1 - side] - ahead[side]) / abs(step) ** 2 if stride.planted.sum() == 1 else -1.0
    return [_End(prints, complex(centre), float(np.clip(swung + _FOLLOWING_THROUGH, 0, 1)) * abs(step))]


def _lengths(shares: Array, total: float, least: Array) -> Array:
    """Returns the steps stretched to this total. The first and the last are no shorter than `least`, given room."""
    lengths = shares * total / shares.sum()
    floors = np.zeros(len(shares))
    floors[[0, -1]] = least
    is_held = floors > lengths
    if len(shares) < 2 or not is_held.any():
        return lengths
    if is_held.all() or floors[is_held].sum() >= total:
        return floors * is_held * total / floors[is_held].sum()
    return np.where(is_held, floors, shares * (total - floors[is_held].sum()) / shares[~is_held].sum())


@dataclass(frozen=True, eq=False)
class Link:
    """A choice of steps between two strides."""

    character: Character
    style: Style
    first: Stride
    last: Stride
    is_even: bool = False  # its steps are of one length, however far a foot has swung at either end
    keeps_speed: bool = True

    @classmethod
    def to_rest(cls, character: Character, style: Style, first: Stride, room: float = 1.0) -> "Link":
        """Returns the shortest natural stop, or one in less `room`. The closing foot goes on past the other."""
        centre = ends_of(character, first, _paces(character, style, [first.speed]), 1)[0].centre
        centre += room * run_up(character, style, first.speed) * np.exp(1j * np.angle(first.velocity))
        point = as_points(centre) + (0, 0, first.feet[:, 2].min())
        square = cls(character, style, first, Stride.standing(character, point, first.heading))
        closing = square._choice.tail.prints.sides[0]
        return replace(square, last=square.last.staggered((1 - 2 * closing) * STAGGER * character.leg))

    @cached_property
    def paces(self) -> Paces:
        return _paces(self.character, self.style, [self.first.speed, self.last.speed])

    @property
    def cost(self) -> float:
        """Is infinite if no body would go that way."""
        return self._choice.cost if self._choice.is_natural else np.inf

    @property
    def stutters(self) -> bool:
        """Whether it keeps going, but only by steps that are shorter, quicker or fewer than a body would choose."""
        return self._choice.can_stutter and not self._choice.is_natural

    @cached_property
    def _choice(self) -> "Choice":
        character = self.character
        heads = ends_of(character, self.first, self.paces, 1)
        tails = ends_of(character, self.last, self.paces, -1)
        track, is_direct = self._track(heads[0].centre, tails[0].centre)
        fastest = max(self.first.speed, self.last.speed)
        is_under_way = fastest > STILL * character.tempo
        pace = self.paces[gait_at(character, fastest)]
        cruise = max(pace.speed, fastest)
        effort = efforts(track, character, pace)
        opening = track[0].to(track[len(track) // 3])
        opens_right = opening.headings * character.leg + 4 * opening.places.imag < -STRAIGHT * character.leg
        turned = 1 - np.abs(np.diff(track.places)).sum() / pace.step / effort[-1]  # the share that goes on turning
        ends = self.first, self.last
        walks = [not each.is_standing and gait_at(character, each.speed) < gait_at(character, fastest) for each in ends]
        choices = []
        for head, tail, count in product(heads, tails, range(1, _MOST_STEPS + 1)):
            if (head.prints.sides[-1] + tail.prints.sides[-1] + count) % 2:
                continue
            shares = _shares(character, count, self.first.speed, self.last.speed, cruise)
            # It takes steps enough to change its speed, and for both ends to be blended.
            has_room = all(shares[-at] * cruise > _ABRUPT * ends[at].speed for at in range(2))
            can_stutter = is_direct and has_room and not (self.first.is_standing or self.last.is_standing)
            has_room = has_room and (count > 1 or self.first.is_standing or self.last.is_standing)
            for at in np.flatnonzero(walks):  # a walker's step that is under way is finished as a walker's
                shares[-at] = _BRISKER * ends[at].speed * self.paces[Gait.WALK].period / pace.step
            stretch = effort[-1] / shares.sum()
            if self.first.is_standing and self.last.is_standing:
                is_turning = np.ptp(track.headings) > _SQUARE
                # A first step round or to the side is a full one.
                stretch *= 0.75 if is_turning or turned < 0.5 else 0.5
            may_shorten = not is_under_way or (count == 1 and 0 in (self.first.speed, self.last.speed))
            cost = max(2.5 * np.log(stretch), -np.log(stretch) * (not may_shorten)) + _STEP_COST * count
            # The foot on the inside of a turn or a side step opens it.
            cost += 0.1 * (self.first.is_standing and head.prints.sides[0] != opens_right)
            cost += _TURNING_COST * max(turned, 0) * (not may_shorten)
            keeps_going = may_shorten or stretch * min(1 - turned / 2, 1) > _LEAST_STRETCH
            is_natural = is_direct and has_room and stretch < _MOST_STRETCH and keeps_going
            can_stutter = can_stutter and _LEAST_STUTTER < stretch < _MOST_STRETCH
            least = np.array([head.committed, tail.committed]) / pace.step * (not self.is_even)
            lengths = _lengths(shares, effort[-1], least)
            cost += _LIMPING * np.abs(lengths - shares * effort[-1] / shares.sum()).max()
            rows = np.interp(np.cumsum(lengths), effort, np.arange(len(effort)))
            choices.append(Choice(head, tail, track, np.r_[0, rows], stretch, cost, is_natural, can_stutter))
        return min(choices, key=lambda choice: (not choice.is_natural, not choice.can_stutter, choice.cost))

    def _track(self, start: complex, end: complex) -> tuple[Track, bool]:
        """Returns the body's line, and whether it leads there without doubling back."""
        shares = np.linspace(0, 1, 25)
        chord = end - start
        least = STILL * self.character.tempo
        if max(self.first.speed, self.last.speed) <= least:
            headings = self.first.heading + shares * wrap(np.array(self.last.heading - self.first.heading))
            return Track(start + shares * chord, headings), abs(chord) < _FARTHEST_SHUFFLE * self.character.leg
        bearing = np.angle(chord)
        leaves, arrives = (
            float(wrap(np.array(np.angle(each.velocity) - bearing))) if each.speed > least else 0.0
            for each in (self.first, self.last)
        )
        bow = shares * (1 - shares) * mix(np.exp(1j * leaves) - 1, 1 - np.exp(1j * arrives), shares)
        line = shares + bow
        ways = bearing + np.unwrap(np.angle(np.gradient(line)))
        before = wrap(self.first.heading - ways[0])
        after = before + wrap(self.last.heading - ways[-1] - before)
        is_direct = max(abs(leaves), abs(arrives)) < _SHARPEST_TURN and abs(after - before) < 1.5 * _SHARPEST_TURN
        swerving = np.abs(np.diff(ways)).sum() / max(abs(chord), 1e-6) * max(self.first.speed, self.last.speed) ** 2
        is_direct = is_direct and swerving < _MOST_SWERVING
        return Track(start + chord * line, ways + mix(before, after, shares)), is_direct

    def _prints(self, terrain: Terrain) -> Prints:
        character = self.character
        choice = self._choice
        head = choice.head.prints
        tail = choice.tail.prints.take(slice(None, None, -1))
        gait = gait_at(character, max(self.first.speed, self.last.speed))
        pace = self.paces[gait]
        stands = choice.track.at(choice.rows)
        steps = stands.steps()
        aside = np.abs((steps.places * np.exp(-0.5j * steps.headings)).imag)
        turning = np.minimum(np.abs(steps.headings[:-1]), np.abs(steps.headings[1:]))
        slow = ramp(np.abs(steps.places[:-1].real), 0.7 * pace.step, 0.2 * pace.step)
        widths = mix(pace.width, max(pace.width, standing_width(character)), slow)
        widths += np.minimum(aside[:-1], aside[1:]) + 0.3 * character.soles[0].length * turning
        centres = as_points(stands.places[1:-1])
        centres[:, 2] = np.linspace(head.positions[-1, 2], tail.positions[0, 2], len(stands))[1:-1]
        sides = (head.sides[-1] + 1 + np.arange(len(centres))) % 2
        middle = beside(centres, stands.headings[1:-1], sides, widths, np.full(len(sides), gait))
        if not self.first.is_standing:
            middle.gaits[:1] = gait_at(character, self.first.speed)
        middle.headings[:] += (0.5 - sides) * turning
        if self.first.is_standing and self.last.is_standing and not len(middle):
            misses = np.abs(as_places(tail.positions - head.positions))
            misses += np.abs(wrap(tail.headings - head.headings)) * character.soles[0].length / 2
            tail = tail.take(np.flatnonzero(misses > _IN_PLACE * character.leg))
        prints = head.followed_by(middle).followed_by(tail)
        snapped = snap(prints, character, terrain)[0]
        is_given = np.r_[np.ones(len(head)), np.zeros(len(middle)), np.ones(len(tail))] > 0
        is_given[len(prints) - len(tail) :] &= self.last.poses is not None
        snapped.positions[is_given, :2] = prints.positions[is_given, :2]
        timed = natural_timing(snapped, character, self.paces)
        for row in np.flatnonzero(np.diff(timed.gaits) > 0) + 1:
            if timed.previous[row - 1] >= 0:
                timed = land_at(timed, row, timed.land[row] + _BREAKING_INTO_A_RUN * character.tempo, row - 1)
        if self.first.is_standing or self.last.is_standing:
            return timed
        # Shorter steps are quicker ones, so that the speed holds.
        since = timed.land[len(head) - 1]
        row = len(head) + len(middle)
        share = min(choice.stretch**0.6, choice.stretch / _KEPT_SPEED, 1)
        share = share if self.keeps_speed else np.sqrt(share)
        return land_at(timed, row, since + (timed.land[row] - since) * share, len(head) - 1)

    def solve(self, terrain: Terrain, rate: float) -> Solution:
        """Returns the motion from the row most like the first stride to the row most like the last."""
        character = self.character
        prints = self._prints(terrain)
        between = 1 if self.first.is_standing and self.last.is_standing else int(np.ceil(_FINE_RATE / rate))
        fine = rate * between
        solution = solve(prints, character, self.style, terrain, fine)
        motion = solution.motion
        times = np.arange(len(motion) - between) / fine

        def most_like(poses: Motion, row: int, planted: Array, shift: int) -> int:
            is_near = (times > prints.land[row - 1]) & (times < prints.land[row + 2])
            distances = stride_distances(character, poses, motion, between)
            distances += _OTHER_FOOTING * (motion.contacts[shift : shift + len(times)] != planted).any(axis=1)
            return int(np.where(is_near, distances, np.inf).argmin())

        lifts = prints.held_until.min() - READY * character.tempo
        first = max(round(lifts * fine), 0) if np.isfinite(lifts) else 0
        last = min(round((prints.land[-1] + SETTLE * character.tempo) * fine), len(motion) - 1)
        if self.first.poses is not None and not self.first.is_standing:
            first = most_like(self.first.poses, _STEADY_STEPS, self.first.planted, between) + between
        if self.last.poses is not None and not self.last.is_standing:
            last = most_like(self.last.poses, len(prints) - _STEADY_STEPS - 2, self.last.planted, 0)
        count = max(round((last - first) / between), 2)
        rows = np.linspace(first, max(last, first + between), count + 1)
        return Solution(
            motion=motion.at(rows, rate),
            course=resample(solution.course, rows),
            headings=resample(solution.headings, rows),
            problems=solution.problems,
        )


@dataclass(frozen=True, eq=False)
class Choice:
    head: _End
    tail: _End
    track: Track
    rows: Array  # of the track, over each print from the head's last to the tail's first
    stretch: float
    cost: float
    is_natural: bool
    can_stutter: bool
