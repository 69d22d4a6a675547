"""Going to a seat, and sitting down on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from ..acting import seats
from ..acting.seats import Seat, find_seats
from ..acting.sitting import Manner, manners_of, seated_poses, sitting_down
from ..acting.sitting_clips import as_clips_sit
from ..arrays import UP, Array, norm
from ..behaviour.traffic import extents_of
from ..errors import FootworkError, TooEarlyError
from ..footprints.linking import Link, Stride
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..footprints.standing import standing_on
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..motion.transition import transition
from ..motion_graph.walking import clearance_for
from ..world.collider import Collider
from ..world.model import Piece, Role, World, in_order, surfaces_of
from .links import floor_under, stepped, stop, stride_of
from .model import Actor, Onward, Posture, Segment, State
from .segments import segment_of, then, until, with_motion
from .travel import Trip, place_at, travel

Progress = Callable[[float], None]

# In legs.
_SINK = 0.012  # into the seat
_CUSHION = 0.035  # the most that any part may press into it
_FARTHEST_BACK = 0.56  # from the ankles to the hip joints
_PERCHED = 0.14  # from the edge to the hip joints, however far off the feet are
_EDGE_LIFT = 0.14
_SHALLOWEST = -0.11  # on a high seat the hip joints are ahead of the edge
_DEPTH_STEP = 0.035
_LONGEST_LEG = 0.985
_ASIDE = 0.75, 1.0, 1.3  # from where a seat at a table is stepped in to
_NEAR = 0.9  # from its stand, within which it only shuffles there
_ELBOW_ROOM = 0.36  # from the middle of a sitter to the next one's side
_SPARE = 0.06  # of room at the stand

_MOST_SEATS = 24  # that are tried for size
_MOST_WALKS = 5
_LEANING = 0.33  # seconds of sitting down that its last step takes over, on a body of reference size
_OVERLAP = 0.45  # seconds of a walk's settling in which it has begun to sit, on a body of reference size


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


@dataclass(frozen=True, eq=False)
class _Fit:
    seat: Seat
    stand: Array  # (xyz) between the feet
    hips: Array  # (xyz) when seated
    manner: Manner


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
        self.mesh = surfaces_of(furniture)
        self._why = ""
        self._taken_by = ""
        self._tries = 0

    def run(self) -> Segment:
        walks = ((fit, entry) for fit in self._fits() for entry in self._entries(fit))
        for fit, entry in islice(walks, _MOST_WALKS):
            try:
                if segment := self._sat(fit, entry):
                    return segment
            except TooEarlyError:
                raise
            except FootworkError as error:
                self._why = self._why or f'it cannot get to seat "{self.name}": {error}'
        if self._taken_by:
            raise FootworkError(f'seat "{self.name}" is taken by "{self._taken_by}"; choose another.')
        raise FootworkError(self._why or f'there is no room to sit on "{self.name}"; choose a wider seat.')

    def _fits(self) -> Iterator[_Fit]:
        leg = self.character.leg
        matrix = self.furniture[0].matrices[0]
        side = matrix[:3, int(np.abs(matrix[2, :2]).argmin())]
        here = floor_under(self.actor, self.start.poses, self.world.terrain)
        axis = float(np.arctan2(side[1], side[0]))
        found = find_seats(self.character, self.mesh, axis, self.world.terrain, self.world.obstacles, here)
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
        if suited[0].has_back:  # nobody sits sideways on a chair, or on its arm
            suited = [seat for seat in suited if seat.has_back]
        suited.sort(key=lambda seat: bool(self._sitter_on(seat)))
        self._taken_by = self._sitter_on(suited[0])
        unfit: set[tuple[float, ...]] = set()  # kinds of place that the seat itself rules out, all along a bench
        for seat in suited:
            kind = (seat.heading, *np.round([seat.height, seat.ahead, seat.depth], 2))
            if kind in unfit or self._tries >= _MOST_SEATS:
                continue
            self._tries += 1
            self.progress(0.3 * self._tries / _MOST_SEATS)
            why = self._why
            self._why = ""
            if fit := self._fit(seat):
                self._why = why
                yield fit
                continue
            unfit |= set() if self._why else {kind}
            self._why = why or self._why

    def _sitter_on(self, seat: Seat) -> str:
        """Returns the name of a character who ends up there, or too near, or else ""."""
        spot = np.array([[seat.edge - _PERCHED * self.character.leg * seat.way]])
        needed = extents_of(spot)[0] - _ELBOW_ROOM * self.character.leg
        return next((body.name for body in self.world.bodies if (needed <= body.at(body.frames[-1:])[0]).all()), "")

    @cached_property
    def _in_seat(self) -> Collider:
        return Collider(self.mesh, self.character)

    def _standing(self, stride: Stride) -> Motion:
        pose = standing_on(self.character, self.actor.style, stride, self.world.terrain)
        return replace(pose, rate=self.actor.rate)

    def _fit(self, seat: Seat) -> _Fit | None:
        """As far back as the legs and the backrest allow."""
        leg = self.character.leg
        stand = as_points(seat.edge + seat.ahead * seat.way) + seat.floor * UP
        standing = self._standing(Stride.standing(self.character, stand, seat.heading))
        deepest = min(
            max(_FARTHEST_BACK * leg - seat.ahead, _PERCHED * leg), seat.depth * (0.8 if seat.has_back else 0.55)
        )
        for depth in np.arange(deepest, _SHALLOWEST * leg, -_DEPTH_STEP * leg):
            hips = self._resting(standing, as_points(seat.edge - depth * seat.way) + seat.height * UP, seat)
            if hips is None:
                continue
            for manner in manners_of(self.actor.style):
                if not self._blocker(sitting_down(self.character, standing, hips, manner).every(2), seat):
                    return _Fit(seat, stand, hips, manner)
        return None

    def _resting(self, standing: Motion, spot: Array, seat: Seat) -> Array | None:
        """Returns the hips of a body that rests on this spot, or None if its legs are too short or it cuts the seat."""
        character = self.character
        stance = character.stance
        bare = Manner(rests_hands=False)
        hips = spot + character.girths[stance.legs[0][0], 0] * UP
        for _ in range(2):
            pose = seated_poses(character, standing, hips[None], bare)
            skin = character.outline_points(pose)[0, [0, *(leg[0] for leg in stance.legs)]].reshape(-1, 3)
            skin = skin[norm((skin - spot)[:, :2]) < 0.2 * character.leg]
            tops = self.mesh.tree.heights(
                np.column_stack([skin[:, :2], np.full(len(skin), seat.height + 0.1 * character.leg)])
            )
            if not np.isfinite(tops).any():
                return None
            hips = hips + ((tops - skin[:, 2]).max() - _SINK * character.leg) * UP
        # On a high seat the thighs slope, and it is the edge that the body rests on.
        is_perched = abs(as_places(spot) - seat.edge) < _PERCHED * character.leg
        tried = hips + np.arange(0, _EDGE_LIFT if is_perched else 1e-6, _SINK)[:, None] * character.leg * UP
        poses = seated_poses(character, standing, tried, manners_of(self.actor.style)[1])
        legs = poses.heads()[:, [leg[0] for leg in stance.legs]] - ankles_of(character, standing.heads())
        cutting = self._in_seat.touched(self._lifted(poses, seat), np.arange(len(tried)))
        fitting = (
            row for row in np.flatnonzero(norm(legs).max(axis=1) < _LONGEST_LEG * character.leg) if row not in cutting
        )
        return next((tried[row] for row in fitting), None)

    def _lifted(self, motion: Motion, seat: Seat) -> Motion:
        """Up and forward by what the seat and its backrest give way."""
        ahead = as_points(seat.way)
        return replace(motion, root=motion.root + (_CUSHION * UP + 0.6 * _CUSHION * ahead) * self.character.leg)

    def _blocker(self, motion: Motion, seat: Seat) -> str:
        rows = np.arange(len(motion))
        others = self.world.collider(self.character).touched(motion, rows)
        if name := next(iter(others.values()), ""):
            self._why = f'"{name}" leaves no room to sit on "{self.name}"; move the seat away from it.'
        return name or next(iter(self._in_seat.touched(self._lifted(motion, seat), rows).values()), "")

    def _entries(self, fit: _Fit) -> Iterator[Array | None]:
        """Yields None if it can walk right up to its stand, and the places beside that from which it can step in."""
        character = self.character
        room = clearance_for(character, self.actor.style, Gait.WALK)[0].standing + _SPARE * character.leg
        obstacles = self.world.obstacles
        heights = np.linspace(room, room + character.leg, 4)[:, None] * UP

        def is_roomy(point: Array) -> bool:
            return not (len(obstacles) and obstacles.tree.are_near(point + heights, room).any())

        if is_roomy(fit.stand):
            yield None
        beside = [
            fit.stand + as_points(side * far * character.leg * fit.seat.way) for far in _ASIDE for side in (1j, -1j)
        ]
        beside = [point for point in beside if is_roomy(point)][:2]
        yield from sorted(beside, key=lambda point: norm(point - self.start.poses.root[-1]))
        self._why = self._why or f'there is no room to stand in front of seat "{self.name}", or beside that; make some.'

    def _world_for(self, seat: Seat) -> World:
        """A route keeps farther from things than a sitter stands from a seat, so to the route that is a little back."""
        if self.is_ground:
            return self.world
        room = clearance_for(self.character, self.actor.style, Gait.WALK)[0].standing
        back = np.eye(4)
        back[:3, 3] = as_points(-seat.way * max(room + _SPARE * self.character.leg - seat.ahead, 0))
        moved = [replace(piece, matrices=back @ piece.matrices) for piece in self.furniture]
        return replace(self.world, pieces=in_order([*self.world.pieces, *moved]))

    def _walk(self, fit: _Fit, entry: Array | None) -> Segment:
        actor = self.actor
        terrain = self.world.terrain
        there = Stride.standing(self.character, fit.stand, fit.seat.heading)
        is_near = abs(as_places(self.start.poses.root[-1]) - there.hips) < _NEAR * self.character.leg
        is_before = (as_places(self.start.poses.root[-1]) - fit.seat.edge) * np.conj(fit.seat.way)
        if is_near and is_before.real > 0.5 * fit.seat.ahead:
            walk = stop(actor, self.start, self.world)
        else:
            goal = place_at(f'the spot before seat "{self.name}"', fit.stand if entry is None else entry)
            trip = Trip(goal, heading=fit.seat.heading)
            walk = travel(
                actor, self.start, trip, self._world_for(fit.seat), lambda share: self.progress(0.3 + 0.6 * share)
            )
            if entry is None:  # its last steps land side by side, since a foot that stops behind would be in the seat
                poses = self._standing(there).take(np.zeros(2, dtype=int))
                return with_motion(actor, walk, transition(self.character, walk.motion, terrain, end=poses))
        link = Link(self.character, actor.style, stride_of(actor, walk.end, terrain), there)
        return then(actor, walk, stepped(actor, walk.end, link, terrain))

    def _sat(self, fit: _Fit, entry: Array | None) -> Segment | None:
        """Returns None if the walk, or sitting down from where it really ends, touches something."""
        actor = self.actor
        walk = self._walk(fit, entry)
        rows = np.arange(len(walk.motion))[::2]
        grazed = {} if self.is_ground else self._in_seat.touched(self._lifted(walk.motion, fit.seat), rows)
        if (grazed and 0 not in grazed) or (entry is not None and self._is_newly_blocked(walk.motion, rows)):
            return None
        standing = walk.motion.take(slice(-1, None))
        # The fit is as deep as the generated way allows, and a clip's may need to be shallower.
        spots = fit.hips + np.outer(np.arange(3), as_points(_DEPTH_STEP * self.character.leg * fit.seat.way))
        own = (as_clips_sit(self.character, standing, hips, actor.library.clips) for hips in spots)
        ways = chain(*own, [sitting_down(self.character, standing, fit.hips, fit.manner)])
        down = next((way for way in ways if not self._blocker(way.every(2), fit.seat)), None)
        if down is None:
            return None
        settled = np.flatnonzero(~walk.motion.contacts[:, :2].all(axis=1)).max(initial=0) + 2
        spare = min(len(walk.motion) - 1 - settled, round(_OVERLAP * self.character.tempo * actor.rate))
        walk = until(actor, walk, walk.end.frame - walk.still_after - max(int(spare), 0))
        begun = round(_LEANING * self.character.tempo * actor.rate)
        if min(len(walk.motion), len(down)) > 3 * begun:
            down = down.take(slice(begun, None))
            seconds = 2 * begun / actor.rate
            leaning = transition(
                self.character, walk.motion, self.world.terrain, end=down.take(slice(2)), seconds=seconds
            )
            walk = with_motion(actor, walk, leaning)
        motion = transition(self.character, down, self.world.terrain, walk.end.poses if walk.end.is_posed else None)
        last = np.full(len(motion), -1)
        sat = segment_of(actor, walk.end, motion, walk.course[last], walk.headings[last], behaviours=[("Sit", 0)])
        way_out = None if entry is None else np.r_[entry, fit.seat.heading].round(6)
        return then(actor, walk, replace(sat, end=replace(sat.end, posture=Posture.SEATED, way_out=way_out)))

    def _is_newly_blocked(self, motion: Motion, rows: Array) -> bool:
        touched = self.world.collider(self.character).touched(motion, rows)
        if name := next((name for name in touched.values() if name != touched.get(0)), ""):
            self._why = f'"{name}" leaves no room to get to seat "{self.name}"; move the seat away from it.'
        return bool(name)
