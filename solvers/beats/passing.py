"""The steps by which a character comes by a stand, stays there in mid-stride for a moment, and goes on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from ..arrays import UP, Array, spans
from ..footprints.linking import Stride
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait, Prints
from ..footprints.staged_link import StagedLink
from ..motion.model import FEET, chain
from ..motion.poses import is_travelling, peak_acceleration
from ..motion.track import Track, as_places, as_points
from ..navigation.approaches import is_clear
from ..navigation.routes import NoRouteError, find_way
from ..rotations import wrap
from ..world.model import World
from ..world.terrain import Terrain
from .approach import stepping_rows
from .links import stepped, stop, stride_of, terrain_under, without_settling
from .means import heights_of, room_from_movers
from .model import Actor, Onward, Segment, State
from .segments import nothing, then, until
from .surroundings import Surroundings

# In legs.
_IN_SIGHT = 3.0  # from the stand, within which it needs no route if the way is clear
_HANDING_OVER = 1.3  # from there, at which a route gives way to these steps
_BRAKING = 0.6  # a body under way that is nearer than this stops first
_RUN_ON = 2.2  # it stops if the next beat has less far than this to go
_LEVEL = 0.05
_WAY_OUT = np.array([0.4, 0.9, 1.5])  # where the way on must be free
_STAGGER = 0.36, 0.26, 0.32  # between the feet: in passing, for a sharp turn, and for a stop or a stoop
_LEAST_STAGGER = 0.1  # before a table
_STEPS_ON = np.array([0.56, 0.66, 0.66])
_SIDE_STEP = 0.44
_KNEE = 0.22  # ahead of a stand, where the leg in front needs room
_PAST_THE_ITEM = 0.3  # from a thing on the floor to the way on

_EXITS = np.arange(24) * np.pi / 12
_SWERVE = np.radians(60)
_TURN_PER_STEP = np.radians([75, 60, 60])
_OPENING = np.radians(20)  # the most of its turn that the front foot takes
_SHARP = np.radians(40)
_FREE_TURN = np.radians(35)  # in or out, that costs nothing
_TURN_COST = 0.55  # for a radian more, squared
_ASTRAY_COST = 0.4  # for a radian between the way on and the way to the next place
_CRAMPED_COST = 5.0  # for a leg's length too little room for the knee
_WAY_COST = 0.5  # for a metre to walk
_SMOOTH = 80.0  # m/s² at any joint as a route gives way, on a body of reference size


@dataclass(frozen=True, eq=False)
class Visit:
    walk: Segment
    arrival: int  # the row on which the hands may be at the item


@dataclass(frozen=True, eq=False)
class _PausingLink(StagedLink):
    """Both feet stay down for at least `pause` seconds once the print at the second stand has landed."""

    pause: float = field(kw_only=True)

    def _prints(self, terrain: Terrain) -> Prints:
        prints = super()._prints(terrain)
        row = len(prints) - len(self.stands) - 1
        extra = max(self.pause - (prints.lift[row - 1] - prints.land[row]), 0)
        rows = np.arange(len(prints))
        return replace(prints, land=prints.land + extra * (rows > row), lift=prints.lift + extra * (rows >= row - 1))


class Passer:
    """Plans the ways in and out for the stands round one place."""

    def __init__(
        self,
        actor: Actor,
        start: State,
        onward: Onward,
        world: World,
        around: Surroundings,
        place: Array,
        radius: float,
    ) -> None:
        """The thing at the place has this radius."""
        self.actor = actor
        self.start = start
        self.world = world
        self.around = around
        self.place = complex(as_places(place))
        self.leg = actor.character.leg
        self.terrain = terrain_under(actor, start.poses, world)
        self._radius = radius if place[2] - around.stops[0, 2] < self.leg / 2 else -np.inf
        far = onward.toward is None or abs(as_places(onward.toward) - self.place) > _RUN_ON * self.leg
        self.goes_on = bool(onward.speed > 0 and far and onward.frame is None)
        self._toward = None if onward.toward is None else complex(as_places(onward.toward))

    @cached_property
    def is_quiet(self) -> bool:
        """Whether nothing moves, or is costly to walk on, round the place. If not, only a planned walk is safe."""
        reach = _IN_SIGHT * self.leg + room_from_movers(self.actor, self.around)
        movers = self.world.movers(self.start.frame, heights_of(self.actor, self.around.stops))
        is_met = any(mover.ever_covers(np.array([self.place]), 0.8 * reach).any() for mover in movers)
        return not is_met and all(piece.cost <= 1 for piece in self.world.pieces)

    def ranked(self, stands: Track) -> tuple[Array, Array]:
        """Returns what each stand costs to come to and to leave, and the heading of its way on, or NaN."""
        here = complex(as_places(self.start.poses.root[-1]))
        entry = self._entry(stands.places[np.abs(stands.places - here).argmin()])
        ways = stands.places - entry
        is_near = np.abs(ways) < _BRAKING * self.leg
        facing = stride_of(self.actor, self.start, self.terrain).heading
        turns = wrap(stands.headings - np.where(is_near, facing, np.angle(ways)))
        costs = _WAY_COST * np.abs(ways) + _turning(turns)
        knees = stands.places + _KNEE * self.leg * np.exp(1j * stands.headings)
        costs += _CRAMPED_COST * (self.around.clearance.standing - self._room(knees)).clip(0) / self.leg
        if not self.goes_on:
            return costs, np.full(len(stands), np.nan)
        wanted = stands.headings if self._toward is None else np.angle(self._toward - stands.places)
        options = _turning(wrap(_EXITS - stands.headings[:, None]))
        options += _ASTRAY_COST * np.abs(wrap(_EXITS - wanted[:, None])) ** 2
        options = np.where(self._free_exits(stands.places), options, np.inf)
        least = options.min(axis=1)
        exits = np.where(np.isfinite(least), _EXITS[options.argmin(axis=1)], np.nan)
        return costs + np.minimum(least, _turning(np.array(np.pi))), exits

    def visit(
        self, stand: Track, exit: float, planted: tuple[int, int], routed: Callable[[], Segment], is_deep: bool
    ) -> Visit | None:
        """Returns steps, or None if the place is not plain enough for them. `routed` gives a walk to the stand.

        The feet are `planted` for so many rows before and after the arrival. They come to rest on the stand if `exit`
        is NaN, and else a few steps on.
        """
        character = self.actor.character
        lead = self._lead_in(complex(stand.places), routed)
        if lead is None:
            return None
        turn = 0.0 if np.isnan(exit) else float(wrap(exit - stand.headings))
        ahead = np.exp(1j * stand.headings)
        stagger = _STAGGER[2 if is_deep or np.isnan(exit) else int(abs(turn) > _SHARP)] * self.leg
        room = float(self._room(np.array([stand.places + _KNEE * self.leg * ahead]))[0])
        stagger = min(stagger, max(2 * room, _LEAST_STAGGER * self.leg))
        places = stand.places + np.array([-0.5, 0.5]) * stagger * ahead
        headings = stand.headings + np.array([0, np.clip(turn / 3, -_OPENING, _OPENING)])
        if not np.isnan(exit):
            left = turn - (headings[1] - headings[0])
            turned = headings[1] + np.sign(left) * np.minimum(np.cumsum(_TURN_PER_STEP), abs(left))
            scale = natural_paces(character, self.actor.style)[Gait.WALK].step / (0.85 * self.leg)
            sideways = np.abs(wrap(exit - (turned + np.r_[headings[1], turned[:-1]]) / 2)) > _SHARP
            steps = np.where(sideways, _SIDE_STEP, _STEPS_ON) * self.leg * min(scale, 1.2)
            places = np.r_[places, places[1] + np.cumsum(steps) * np.exp(1j * exit)]
            headings = np.r_[headings, turned]
        first = stride_of(self.actor, lead.end, self.terrain)
        floors = self.around.ground.levels(as_points(np.r_[np.linspace(first.hips, places[0], 8), places])[:, :2])
        if np.ptp(floors) > _LEVEL * self.leg:
            return None

        link = self._link(first, Track(places, headings), float(floors[-1]), turn, sum(planted) / self.actor.rate)
        own = stepped(self.actor, lead.end, link, self.terrain)
        joined = chain([lead.end.poses, own.motion], character.stance.turns)
        is_cut_short = len(lead.motion) > 1 and is_travelling(character, lead.end.poses)
        if is_cut_short and peak_acceleration(character, joined) > _SMOOTH:
            return None
        walk = then(self.actor, lead, replace(own, behaviours=[("Walk", 0)] * (not lead.behaviours)))
        landings = np.sort(np.concatenate([spans(foot)[:, 0] for foot in walk.motion.contacts[:, FEET].T]))
        return Visit(walk, int(landings[-1 if np.isnan(exit) else -len(places)]) + planted[0])

    def _link(self, first: Stride, stands: Track, floor: float, turn: float, pause: float) -> StagedLink:
        character = self.actor.character
        style = self.actor.style
        if len(stands) > 2:
            last = Stride.standing(character, as_points(stands.places[-1]) + floor * UP, float(stands.headings[-1]))
            inside = int(turn < 0) if abs(turn) > _SHARP else None  # the foot behind opens the turn
            return _PausingLink(character, style, first, last, stands=stands[:-1], first_side=inside, pause=pause)
        last = Stride.standing(character, as_points(stands.places.mean()) + floor * UP, float(stands.headings[0]))
        is_on_left = ((self.place - last.hips) * np.exp(-1j * last.heading)).imag > 0
        offsets = (stands.places - stands.places.mean())[:: 1 if is_on_left else -1]  # the far foot is ahead
        last = replace(last, feet=last.feet + as_points(offsets))
        behind = Track(np.array([last.hips - 0.45 * self.leg * np.exp(1j * last.heading)]), stands.headings[:1])
        if abs(first.hips - last.hips) < _HANDING_OVER * self.leg and first.is_standing:
            behind = Track(np.array([(first.hips + last.hips) / 2]), stands.headings[:1])
        return StagedLink(character, style, first, last, stands=behind)

    def _entry(self, stand: complex) -> complex:
        """Returns about where a route to this stand gives way to the last steps."""
        stops = np.array([self.around.stops[0], as_points(np.array(stand)) + self.around.stops[0, 2] * UP])
        with suppress(NoRouteError):
            line = shapely.linestrings(find_way(self.around.area, stops, ["", ""], self.around.clearance).lines[0])
            point = line.interpolate(max(line.length - 2 * _HANDING_OVER * self.leg, 0))
            return complex(point.x, point.y)
        return complex(as_places(stops[0]))

    def _room(self, places: Array) -> Array:
        mesh = self.around.area.mesh
        points = shapely.points(as_points(places)[:, :2])
        return mesh.clearance(points) * shapely.contains(mesh.region, points)

    def _free_exits(self, places: Array) -> Array:
        """Returns (stand, exit)."""
        clearance = self.around.clearance
        spots = places[:, None, None] + np.exp(1j * _EXITS)[:, None] * _WAY_OUT * self.leg
        # Stands lie close together, so most of their spots are shared.
        cell = 0.06 * self.leg
        cells, numbers = np.unique(np.round(spots / cell) * cell, return_inverse=True)
        room = self._room(cells)[numbers].reshape(spots.shape)
        is_roomy = room > (clearance.least, clearance.least + cell, clearance.least + cell)
        return (is_roomy & (np.abs(spots - self.place) > self._radius + _PAST_THE_ITEM * self.leg)).all(axis=2)

    def _lead_in(self, stand: complex, routed: Callable[[], Segment]) -> Segment | None:
        """Returns what comes before the last steps."""
        stride = stride_of(self.actor, self.start, self.terrain)
        way = stand - stride.hips
        line = np.array([stride.hips, stand])
        is_plain = abs(way) < _BRAKING * self.leg or is_clear(
            self.around.area.mesh, line, self.around.clearance.standing
        )
        must_stop = abs(np.angle(way * np.conj(stride.velocity))) > _SWERVE or abs(way) < _BRAKING * self.leg
        if abs(way) < _IN_SIGHT * self.leg and is_plain:
            return (
                without_settling(self.actor, stop(self.actor, self.start, self.world))
                if must_stop
                else nothing(self.actor, self.start)
            )
        walk = routed()
        left = np.abs(as_places(walk.motion.root) - stand)
        rows = [row for row in stepping_rows(walk.motion, 0.3) if left[row] > _HANDING_OVER * self.leg]
        return until(self.actor, walk, self.start.frame + walk.still_before + rows[-1]) if rows else None


def _turning(turns: Array) -> Array:
    return _TURN_COST * (np.abs(turns) - _FREE_TURN).clip(0) ** 2
