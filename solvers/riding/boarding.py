"""Solves a beat in a world whose ground may move: when to step on or off, and what to ride."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..beats.creatures.go import CreatureGo
from ..beats.cycle import Cycle
from ..beats.door import Door
from ..beats.footprints import Footprints
from ..beats.give import Give
from ..beats.go import Go
from ..beats.keys import Keys
from ..beats.model import Place, Segment
from ..beats.receive import Receive
from ..beats.segments import then
from ..beats.solving import Ask, Request, solve_beat
from ..beats.trip import place_at, rests_from
from ..beats.wait import Wait
from ..errors import BlockedError, FootworkError
from ..motion.track import lengths_along
from ..navigation.patches import Reach, free_plots
from ..navigation.routes import NoRouteError
from ..navigation.storeys import storeys_of
from ..progress import Progress
from ..rotations import heading_of
from ..world.model import World
from ..world.pieces import Role
from ..world.rides import Ride, carry, goes_with, ride_under, rides_in, track_of_piece
from .conveying import Conveyed
from .snapshots import STEP, Snapshot

# In legs, and legs a second.
_FASTEST = np.array([1.3, 1.3, 0.1])  # of one ride against the other, for a step between them
_APART = np.array([0.75, 0.75, 0.05])  # that they may come during that step
_SHORT_OF = 0.4  # of its first step across, where it waits
_WORTH_GOING = 2.5

_EVERY = 1.0  # seconds between looks at a ride that creeps
_MARGIN = 0.4  # seconds after a ride has come
_MOST_LOOKS = 60
_MOST_PARTS = 8


def solve_riding(ask: Ask, world: World, progress: Progress) -> Segment:
    """As `solve_beat`. The last beat of a take stands on for as long as its ground moves."""
    if not (rides := rides_in(world)):
        return solve_beat(ask, world.during(ask.start.frame), progress)
    rider = _Rider(replace(ask, request=_on_their_rides(ask, world, rides)), world, rides, progress)
    segment = rider.solve()
    if ask.rides_until is None or (ride := rider.ride_at(segment)) is None:
        return segment
    until = min(ride.rests_from, ask.rides_until)
    parent = world.parent
    is_carried = parent and goes_with(ride, track_of_piece(parent), parent.changes[0] - 1, parent.changes[-1])
    if is_carried or until <= segment.end.frame:
        return segment
    waiting = replace(rider, ask=Ask(ask.actor, Wait(0.0, until), segment.end)).solve()
    return then(ask.actor, segment, waiting)


def _on_their_rides(ask: Ask, world: World, rides: list[Ride]) -> Request:
    """Returns the request with each place that keeps still over a ride, now or later or at first, going with it."""
    first, leg = ask.start.frame, ask.actor.character.leg
    frames = np.r_[first : max(first, *(ride.rests_from for ride in rides)) + 1, -np.inf]

    def riding(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(riding, value))
        if not isinstance(value, Place) or rests_from(value) > first:
            return value
        under, gaps = ride_under(world, rides, np.tile(value.points[-1], (len(frames), 1)), frames, STEP * leg)
        best = int(np.abs(gaps).round(2).argmin())
        return value if under[best] < 0 else _riding_on(rides[under[best]], value, frames[best], first)

    request: Any = ask.request
    return replace(request, **{each.name: riding(getattr(request, each.name)) for each in fields(request)})


def _riding_on(ride: Ride, place: Place, frame: float, first: int) -> Place:
    """Returns a still place that lies on a ride on one frame as it goes with that, from the frame `first` on."""
    frames = np.arange(first, max(first, ride.rests_from) + 1, dtype=float)
    matrices = ride.since(frame, frames)
    facings = place.facings[-1] + np.unwrap(heading_of(matrices[:, :3, :3]))
    return replace(place, frames=frames, points=carry(matrices, place.points[-1]), facings=facings)


@dataclass(frozen=True, eq=False)
class _Rider:
    ask: Ask
    world: World
    rides: list[Ride]
    progress: Progress
    parts: int = 0  # that the beat has been split into so far

    @property
    def leg(self) -> float:
        return self.ask.actor.character.leg

    def ride_at(self, segment: Segment) -> Ride | None:
        """Returns the one on which it ends."""
        (ride,), _ = ride_under(self.world, self.rides, segment.course[-1:], segment.end.frame, STEP * self.leg)
        return self.rides[ride] if ride >= 0 else None

    @cached_property
    def _snapshot(self) -> Snapshot:
        """Of the frame on which it begins."""
        ask = self.ask
        first = ask.start.frame
        hips = ask.start.poses.root[-1:]
        own = int(ride_under(self.world, self.rides, hips, first, 0.0)[0][0])
        home = -1
        if isinstance(ask.request, Footprints | Door) or (isinstance(ask.request, Cycle) and not ask.request.goal):
            # These are read where they are before anything moves.
            home = int(
                ride_under(self.world, self.rides, ask.request.places(ask.actor)[-1:], -np.inf, self._step)[0][0]
            )
        return Snapshot(self.world, self.rides, first, first, own, home=home)

    @property
    def _step(self) -> float:
        return STEP * self.leg

    def _goal_in(self, snapshot: Snapshot) -> Array:
        seen = snapshot.ask(self.ask)
        return seen.request.places(seen.actor).reshape(-1, 3)[-1:]

    def solve(self) -> Segment:
        snapshot = self._snapshot
        goal = self._goal_in(snapshot)
        if isinstance(self.ask.request, Keys) or not len(goal):
            return self._attempt(snapshot).segment()
        there = int(snapshot.under(goal, self.leg)[0])
        others = frozenset(range(len(self.rides))) - {snapshot.own, there}
        try:
            if there != snapshot.own:
                return self._across(replace(snapshot, left_out=others), there)
            conveyed = self._attempt(snapshot)
            if not self._holds(conveyed):
                conveyed = self._attempt(replace(snapshot, left_out=others, has_still_ground=there < 0))
            return conveyed.segment()
        except (NoRouteError, BlockedError):
            for ride in sorted(others) if not self.parts else ():
                if (middle := self.rides[ride].middle()) is not None:
                    with suppress(NoRouteError, BlockedError):
                        return self._after(self._going(place_at(f'"{self.rides[ride].name}"', middle), ride, -np.inf))
            raise

    def _attempt(self, snapshot: Snapshot) -> Conveyed:
        ask = self.ask
        segment = solve_beat(snapshot.ask(ask), snapshot.world, self.progress)
        conveyed = Conveyed.of(ask, snapshot, segment)
        if isinstance(ask.request, Give | Receive):
            conveying = snapshot.conveying(conveyed.last_ride, conveyed.frames)
            if np.abs(conveying - np.eye(4)).max() > 1e-4:
                name = self.rides[conveyed.last_ride].name
                raise FootworkError(f'nothing can be handed over while "{name}" moves; do it when that is at rest.')
        return conveyed

    def _holds(self, conveyed: Conveyed) -> bool:
        return bool((conveyed.mismatch() < _APART * self.leg).all())

    def _across(self, snapshot: Snapshot, there: int) -> Segment:
        """From one ride to another, at the first time when they meet and it can be there."""
        rate = self.ask.actor.rate
        earliest = snapshot.first
        for frame in self._chances(snapshot, there):
            aimed = frame
            for _ in range(4 if frame >= earliest else 0):
                self.progress(0.0)
                if not self._is_linked(seen := replace(snapshot, frame=aimed)):
                    earliest = aimed
                    break
                try:
                    conveyed = self._attempt(seen)
                except NoRouteError:
                    break
                if self._holds(conveyed):
                    return conveyed.segment()
                first, last = conveyed.frames[conveyed.crossing[[0, -1]]].tolist()
                if first < frame:
                    return self._after(self._waiting(conveyed, frame - first + round(_MARGIN * rate)))
                aimed = (first + last) // 2
        name = self.rides[max(snapshot.own, there)].name
        raise NoRouteError(
            f'"{name}" never lies level with the ground beside it, slowly and for long enough to step across; '
            "let it stop there, or stop for longer."
        )

    def _chances(self, snapshot: Snapshot, there: int) -> Iterator[int]:
        """Yields the frames on which the two rides have become slow enough against each other, or creep on."""
        rate = self.ask.actor.rate
        last = max(snapshot.first, *(self.rides[ride].rests_from for ride in (snapshot.own, there) if ride >= 0))
        frames = np.arange(snapshot.first, last + 2)
        relative = np.linalg.inv(snapshot.conveying(snapshot.own, frames)) @ snapshot.conveying(there, frames)
        speeds = np.abs(np.diff(carry(relative, self._goal_in(snapshot)[0]), axis=0)) * rate / self.leg
        is_slow = (speeds < _FASTEST).all(axis=1)
        is_still = speeds.max(axis=1) < 1e-3
        is_due = (is_still & ~np.r_[False, is_still[:-1]]) | (
            np.arange(len(speeds)) % round(_EVERY * rate) == 0
        ) & ~is_still
        yield from frames[:-1][is_slow & is_due][:_MOST_LOOKS].tolist()

    def _is_linked(self, snapshot: Snapshot) -> bool:
        """Whether the ground leads from the start to about its goal. That is quicker to tell than a walk."""
        world = snapshot.world
        hips = snapshot.ask(self.ask).start.poses.root[-1:]
        stops = np.vstack([hips, self._goal_in(snapshot)])
        stops[:, 2] = np.maximum(world.terrain.heights(stops + (0, 0, self._step)), stops[:, 2] - 2 * self.leg)
        reach = Reach.of_body(self.leg, self.leg)
        ground = replace(world, pieces=tuple(piece for piece in world.pieces if piece.role == Role.GROUND))
        plots = free_plots(world.ground, ground.obstacles, stops, reach, lambda _: None)
        return storeys_of(plots, reach.step, 0.0).miss(stops) < 0.1 * self.leg

    def _waiting(self, conveyed: Conveyed, frames: int) -> Request:
        """Returns the way up to where it crosses if that is far, and else a wait of so many frames."""
        course = conveyed.solved.course[: conveyed.crossing[0] + 1]
        gone = lengths_along(course[:, 0] + 1j * course[:, 1])
        snapshot = conveyed.snapshot
        if (
            gone[-1] < _WORTH_GOING * self.leg
            or frames < self.ask.actor.rate
            or getattr(self.ask.request, "waypoints", ())
        ):
            return Wait(0.0, self.ask.start.frame + frames)
        plan = self.ask.actor.character.plan
        row = np.searchsorted(gone, gone[-1] - _SHORT_OF * self.leg - (plan.extent[1, 0] if plan else 0.0))
        point = carry(snapshot.conveying(snapshot.own, np.array([snapshot.first]))[0], course[row])
        return self._going(place_at("the place where it waits", point), snapshot.own, snapshot.first)

    def _going(self, place: Place, ride: int, frame: float) -> Request:
        """Returns a Go to a place that lies on a ride on this frame."""
        goal = _riding_on(self.rides[ride], place, frame, self.ask.start.frame) if ride >= 0 else place
        request = self.ask.request
        if isinstance(request, Go | CreatureGo):
            plain = {"waypoints": (), "faces_as_goal": False, "faces": None, "arrival": None}
            return replace(request, goal=goal, stops=True, **plain)  # type: ignore[arg-type]
        return CreatureGo(goal=goal, stops=True) if self.ask.actor.character.plan else Go(goal, stops=True)

    def _after(self, first: Request) -> Segment:
        """Returns the beat with something else done first."""
        ask = self.ask
        if self.parts == _MOST_PARTS:
            raise NoRouteError("it misses the moving ground each time; let that stop for longer.")
        before = replace(self, ask=Ask(ask.actor, first, ask.start, Wait(0.0)), parts=self.parts + 1).solve()
        has_set_off = isinstance(first, Go | CreatureGo) and isinstance(ask.request, Go | CreatureGo)
        request = replace(ask.request, delay=0.0) if has_set_off else ask.request  # type: ignore[type-var]
        rest = replace(self, ask=replace(ask, request=request, start=before.end), parts=self.parts + 1).solve()
        return then(ask.actor, before, rest)
