"""Going to a seat, and sitting down on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from ..acting import seats
from ..acting.seat_fits import DEPTH_STEP, PERCHED, Fit, Fitter
from ..acting.seats import Seat, find_seats
from ..acting.sitting_clips import as_clips_sit
from ..arrays import UP, Array, norm, ramp
from ..behaviour.traffic import extents_of
from ..errors import FootworkError, TooEarlyError
from ..footprints.linking import Link
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..ik.arms import draw_arms_in
from ..motion.model import Motion
from ..motion.model import chain as in_a_row
from ..motion.track import as_places, as_points
from ..motion.transition import planted_between, transition
from ..motion_graph.walking import clearance_for
from ..progress import Progress
from ..rotations import heading_of, yaw
from ..world.model import Piece, Role, World, in_order, surfaces_of
from .links import floor_under, stepped, stop, stride_of, without_settling
from .model import Actor, Onward, Posture, Segment, State
from .segments import segment_of, then, with_motion
from .travel import Trip, place_at, travel

# In legs.
_ASIDE = 0.35, 0.75, 1.0, 1.3  # from where a seat at a table is stepped in to
_NEAR = 0.9  # from its stand, within which it only shuffles there
_ELBOW_ROOM = 0.36  # from the middle of a sitter to the next one's side
_BACKING = 0.07  # that its last steps go on toward the seat, past where the route has kept their heels clear
_OVER_THE_TABLE = np.array([0.65, 0, 0.4])  # from the hips
_SPARE = 0.06  # of room at the stand

_MOST_SEATS = 24  # that are tried for size
_MOST_WALKS = 7
_LEANING = 0.33  # seconds of sitting down that its last step takes over, on a body of reference size


@dataclass(frozen=True, eq=False)
class Sit:
    name: str  # of the furniture
    furniture: tuple[Piece, ...]  # it and its children

    def places(self, actor: Actor) -> Array:
        points = np.vstack([piece.placed(-1)[0] for piece in self.furniture])
        return np.r_[(points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2, points[:, 2].min()][None]

    def opening(self, actor: Actor) -> Onward:
        speed = natural_paces(actor.character, actor.style)[Gait.WALK].speed
        return Onward(speed=speed, toward=self.places(actor)[0], is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        pieces = [piece.during(start.frame, start.frame) for piece in self.furniture]
        if moving := next((each for each in self.furniture if (each.changes > start.frame).any()), None):
            raise FootworkError(
                f'seat "{moving.name}" moves until frame {moving.changes[-1]}; sit down after that, or keep it still.'
            )
        return _Sitter(actor, start, world, self.name, pieces, progress).run()


class _Sitter:
    def __init__(
        self, actor: Actor, start: State, world: World, name: str, furniture: list[Piece], progress: Progress
    ) -> None:
        self.actor = actor
        self.character = actor.character
        self.start = start
        self.name = name
        self.furniture = furniture
        self.progress = progress
        own = {piece.name for piece in furniture}
        self.is_ground = any(piece.name in own and piece.role == Role.GROUND for piece in world.pieces)
        others = (piece for piece in world.pieces if piece.name not in own or piece.role == Role.GROUND)
        self.world = replace(world, pieces=tuple(others))  # without the seat
        self.fitter = Fitter(actor.character, actor.style, actor.rate, surfaces_of(furniture), self.world)
        self.clearance = clearance_for(actor.character, actor.style, Gait.WALK)[0]
        self._why = ""
        self._taken_by = ""

    def run(self) -> Segment:
        for fit, entry in islice(self._ways(), _MOST_WALKS):
            try:
                if segment := self._sat(fit, entry):
                    return segment
            except TooEarlyError:
                raise
            except FootworkError as error:
                self._why = self._why or f'it cannot get to seat "{self.name}": {error}'
        if self._taken_by:
            raise FootworkError(f'seat "{self.name}" is taken by "{self._taken_by}"; choose another.')
        raise FootworkError(
            self._why or f'the body does not fit on "{self.name}"; choose a seat that is higher, wider or deeper.'
        )

    def _seats(self) -> list[Seat]:
        leg = self.character.leg
        matrix = self.furniture[0].matrices[0]
        side = matrix[:3, int(np.abs(matrix[2, :2]).argmin())]
        here = floor_under(self.actor, self.start.poses, self.world.terrain)
        axis = float(np.arctan2(side[1], side[0]))
        found = find_seats(self.character, self.fitter.mesh, axis, self.world.terrain, self.world.obstacles, here)
        if not found:
            raise FootworkError(
                f'"{self.name}" has no level top {0.2 * leg:.2f} m deep with room for the legs; choose a seat.'
            )
        lowest, highest = seats.LOWEST * leg, seats.HIGHEST * leg
        suited = [seat for seat in found if lowest <= seat.height - seat.floor <= highest]
        if not suited:
            raise FootworkError(
                f'seat "{self.name}" is {found[0].height - found[0].floor:.2f} m high; '
                f"make it {lowest + 0.005:.2f} to {highest - 0.005:.2f} m for this character."
            )
        if suited[0].has_back:  # nobody stays sideways on a chair, or sits on its arm
            suited = [seat for seat in suited if seat.has_back]
        suited.sort(key=lambda seat: bool(self._sitter_on(seat)))
        self._taken_by = self._sitter_on(suited[0])
        return suited

    def _sitter_on(self, seat: Seat) -> str:
        """Returns the name of a character who ends up there, or too near, or else ""."""
        spot = np.array([[seat.edge - PERCHED * self.character.leg * seat.way]])
        needed = extents_of(spot)[0] - _ELBOW_ROOM * self.character.leg
        return next((body.name for body in self.world.bodies if (needed <= body.at(body.frames[-1:])[0]).all()), "")

    def _ways(self) -> Iterator[tuple[Fit, Array | None]]:
        """Yields each with the place that it steps in from, or None if it walks right up to its stand."""
        fitter = self.fitter
        unfit: set[tuple[float, ...]] = set()  # kinds of place that the seat itself rules out, all along a bench
        untried = (seat for seat in self._seats() if _kind_of(seat) not in unfit)
        for tried, seat in enumerate(islice(untried, _MOST_SEATS), 1):
            self.progress(0.3 * tried / _MOST_SEATS)
            side = int(((as_places(self.start.poses.root[-1]) - seat.edge) / seat.way).imag < 0)
            fit = fitter.facing(seat, side)
            name = fitter.in_the_way
            if not (fit or name):
                unfit.add(_kind_of(seat))
                continue
            # Between a seat and a table a route would find no way, and take long to say so.
            is_open = fit is not None and self._has_room(fit, 2 * self.clearance.least - self._room)
            if fit and is_open:
                yield fit, None
            for sideways in fitter.sideways(seat, side) if seat.faces_table or not is_open else ():
                yield from ((sideways, entry) for entry in self._entries(sideways))
            if fit:
                yield from ((fit, entry) for entry in self._entries(fit) if entry is not None or not is_open)
                self._why = self._why or (
                    f'there is no room to stand in front of seat "{self.name}", or beside that; make some.'
                )
            needed = seat.ahead + self._room + _SPARE * self.character.leg
            cure = (
                f"pull the seat out until it is {needed:.2f} m clear"
                if seat.faces_table
                else "move the seat away from it"
            )
            self._why = self._why or f'"{name}" leaves no room to sit on "{self.name}"; {cure}.'

    @property
    def _room(self) -> float:
        return self.clearance.standing + _SPARE * self.character.leg

    def _has_room(self, fit: Fit, radius: float, aside: float = 0.0) -> bool:
        obstacles = self.world.obstacles
        points = self._stand(fit, aside) + np.linspace(radius, radius + self.character.leg, 4)[:, None] * UP
        return not (len(obstacles) and obstacles.tree.are_near(points, radius).any())

    def _stand(self, fit: Fit, aside: float = 0.0) -> Array:
        return fit.stride.feet.mean(axis=0) + as_points(1j * aside * fit.seat.way)

    def _entries(self, fit: Fit) -> Iterator[Array | None]:
        room = self.clearance.least if fit.swivel else self._room  # for which the table is beside its arm
        if self._has_room(fit, room):
            yield None
        asides = (side * far * self.character.leg for far in _ASIDE[not fit.swivel :] for side in (1, -1))
        roomy = islice((aside for aside in asides if self._has_room(fit, room, aside)), 2)
        here = self.start.poses.root[-1]
        for aside in sorted(roomy, key=lambda aside: norm(self._stand(fit, aside) - here) + 2 * abs(aside)):
            yield self._stand(fit, aside)

    def _world_for(self, seat: Seat) -> World:
        """A route keeps farther from things than a sitter stands from a seat, so to the route that is a little back."""
        if self.is_ground:
            return self.world
        back = np.eye(4)
        back[:3, 3] = as_points(-seat.way * max(self._room - seat.ahead - _BACKING * self.character.leg, 0))
        moved = [replace(piece, matrices=back @ piece.matrices) for piece in self.furniture]
        return replace(self.world, pieces=in_order([*self.world.pieces, *moved]))

    def _walk(self, fit: Fit, entry: Array | None) -> Segment:
        """Its last steps are only about where the fit has the feet."""
        actor = self.actor
        terrain = self.world.terrain
        here = as_places(self.start.poses.root[-1])
        is_before = ((here - fit.seat.edge) / fit.seat.way).real > 0.5 * fit.seat.ahead
        if is_before and abs(here - fit.stride.hips) < _NEAR * self.character.leg:
            walk = stop(actor, self.start, self.world)
        else:
            short = self._stand(fit) + as_points(_BACKING * self.character.leg * fit.seat.way)
            goal = place_at(f'the spot before seat "{self.name}"', short if entry is None else entry)
            trip = Trip(goal, heading=fit.seat.heading)
            walk = travel(
                actor, self.start, trip, self._world_for(fit.seat), lambda share: self.progress(0.3 + 0.6 * share)
            )
            if entry is None:
                return walk
            walk = without_settling(actor, walk)
        link = Link(self.character, actor.style, stride_of(actor, walk.end, terrain), fit.stride)
        steps = stepped(actor, walk.end, link, terrain)
        if fit.swivel:
            draw_arms_in(self.character, steps.motion, ramp(np.linspace(0, 1, len(steps.motion)), 0, 0.5))
        return then(actor, walk, with_motion(actor, steps, steps.motion))

    def _down(self, fit: Fit) -> Motion:
        """Returns the way down, as a clip of the library's does it if one fits."""
        assert fit.down is not None
        if fit.swivel:
            return in_a_row([fit.down, fit.swivel], self.character.stance.turns)
        # The fit is as deep as the generated way allows, and a clip's may need to be shallower.
        spots = fit.hips + np.outer(np.arange(3), as_points(DEPTH_STEP * self.character.leg * fit.seat.way))
        own = chain(*(as_clips_sit(self.character, fit.standing, hips, self.actor.library.clips) for hips in spots))
        return next((way for way in own if not self.fitter.blocker(way.every(2), fit.seat)), fit.down)

    def _sat(self, fit: Fit, entry: Array | None) -> Segment | None:
        """Returns None if the walk touches something."""
        actor = self.actor
        terrain = self.world.terrain
        walk, down = self._joined(self._walk(fit, entry), planted_between(self.character, self._down(fit), terrain))
        rows = np.arange(len(walk.motion))[::2]
        grazed = {} if self.is_ground else self.fitter.in_seat(walk.motion, fit.seat, rows)
        if (grazed and 0 not in grazed) or self._is_newly_blocked(walk.motion, rows):
            return None
        last = np.full(len(down), -1)
        sat = segment_of(actor, walk.end, down, walk.course[last], walk.headings[last], behaviours=[("Sit", 0)])
        if fit.swivel:
            shares = np.linspace(0, 1, len(down))
            sat = replace(sat, tucks=ramp(shares, 0, 0.25) * ramp(shares, 1, 0.85))
        if fit.swivel or fit.seat.faces_table:
            above = down.root[-1] + yaw(heading_of(down.turns[-1, 0])) @ _OVER_THE_TABLE * self.character.leg
            sat = replace(sat, table=float(self.world.obstacles.tree.heights(above[None])[0]))
        end = replace(
            sat.end,
            posture=Posture.SEATED,
            way_out=None if entry is None else np.r_[entry, fit.seat.heading].round(6),
            sideways=fit.swivel and fit.swivel.take(slice(1)),
        )
        return then(actor, walk, replace(sat, end=end))

    def _joined(self, walk: Segment, down: Motion) -> tuple[Segment, Motion]:
        """Returns both so that the trunk leans while the last step lands."""
        actor = self.actor
        second = self.character.tempo * actor.rate
        terrain = self.world.terrain
        walk = without_settling(actor, walk)
        begun = round(_LEANING * second)
        if min(len(walk.motion), len(down)) <= 3 * begun:
            return walk, transition(self.character, down, terrain, walk.end.poses if walk.end.is_posed else None)
        down = down.take(slice(begun, None))
        leaning = transition(
            self.character, walk.motion, terrain, end=down.take(slice(2)), seconds=2 * begun / actor.rate
        )
        return with_motion(actor, walk, leaning), down

    def _is_newly_blocked(self, motion: Motion, rows: Array) -> bool:
        touched = self.world.collider(self.character).touched(motion, rows)
        if name := next((name for name in touched.values() if name != touched.get(0)), ""):
            self._why = f'"{name}" leaves no room to get to seat "{self.name}"; move the seat away from it.'
        return bool(name)


def _kind_of(seat: Seat) -> tuple[float, ...]:
    return (seat.heading, *np.round([seat.height, seat.ahead, seat.depth], 2))
