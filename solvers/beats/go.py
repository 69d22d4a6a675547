"""Going to a place."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm
from ..errors import FootworkError, TooEarlyError
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..motion.poses import velocity_of
from ..motion_graph.generated import SLOWEST
from ..motion_graph.walking import clearance_for
from ..navigation.routes import Way, way_in_stages
from ..progress import Progress
from ..world.model import World
from .manners import first_step, limping, varied
from .meeting import met_on
from .model import Actor, Onward, Place, Segment, State
from .segments import then
from .surroundings import entrance_of, stops_from, surveyed
from .travel import require_possible, travel, with_still_waypoints
from .trip import Trip, place_at, rests_from
from .turn import Turn

_FOLLOWED = 1.0  # seconds for which the goal must stay free when another beat follows
_RUN_UP = 0.6  # in legs: with less than this to go there is no stride to keep up
_RUN_ON = 1.6  # likewise, after the goal
_BENDING = 1.2  # in legs: keys that begin this near to the goal are not worth a stop and a loop
_PASSING = 0.12  # metres from its goal, within which it has passed it
_OPENING = 10  # quarters of a leg along the way, which its first step heads for
_DAWDLING = 1.3  # with up to this many times the time that it needs, it slows down to pass on the next beat's frame


@dataclass(frozen=True, eq=False)
class Go:
    goal: Place
    waypoints: tuple[Place, ...] = ()
    faces_as_goal: bool = False
    faces: Place | None = None  # what to end up facing, however the goal is turned
    gait: Gait = Gait.WALK
    speed: float = 0.0  # 0 for natural
    arrival: int | None = None  # the frame on which it comes to rest
    delay: float = 0.0  # seconds for which it stands first
    stops: bool = False  # even if the next beat would go on
    always_plans: bool = False  # by the behaviour planner, whatever is in the way
    heading: float = np.nan  # the way that it must be going if it passes its goal, whatever comes next
    variation: int = 0
    first_foot: int | None = None  # the side. An odd variation sets off on the right

    def places(self, actor: Actor) -> Array:
        return np.vstack([place.points for place in (*self.waypoints, self.goal)])

    def opening(self, actor: Actor) -> Onward:
        speed = 0.0 if self.delay else self._striding_speed(actor)
        return Onward(speed=speed, toward=(*self.waypoints, self.goal)[0].points[-1], is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        actor = varied(actor, self.variation)
        step = self._first_step(actor, start, world, progress)
        try:
            walk = self._walk(actor, step.end if step else start, onward, world, progress)
        except TooEarlyError:
            if step:
                return replace(self, variation=0, first_foot=None).solve(actor, start, onward, world, progress)
            if not (turn := self._as_turn(actor, start)):
                raise
            return turn.solve(actor, start, onward, world, progress)
        if step:
            walk = replace(then(actor, replace(step, behaviours=[("Walk", 0)]), walk), figures=walk.figures)
        elif self.first_foot is not None and not entrance_of(start).is_moving(actor.character):
            lifted = (~walk.motion.contacts[:, :2]).argmax(axis=0).argmin()
            note = "It sets off on the other foot, for a turn, a delay or a short way; clear First Foot, or add a Turn."
            walk = replace(walk, notes=walk.notes + [note] * int(lifted != self.first_foot))
        return limping(actor, walk, world)

    def _first_step(self, actor: Actor, start: State, world: World, progress: Progress) -> Segment | None:
        side = 1 if self.first_foot is None and self.variation % 2 else self.first_foot
        if side is None or self.delay or self.always_plans or self.goal.radius:
            return None
        try:
            way = find_route(actor, start, self, world, lambda _: progress(0.0)).points(0.25 * actor.character.leg)
        except FootworkError:  # the walk itself may find one, or says why not
            return None
        speed = self.speed * (self.gait == Gait.WALK)
        return first_step(actor, start, side, way[min(_OPENING, len(way) - 1)], speed, world)

    def _as_turn(self, actor: Actor, start: State) -> Turn | None:
        """Returns a turn that is quicker than steps that could also travel, if it is on its goal already."""
        is_there = norm((self.goal.points[-1] - start.poses.root[-1])[:2]) < _PASSING * actor.character.size
        if not (is_there and (self.faces or self.faces_as_goal)) or self.waypoints or self.arrival is None:
            return None
        seconds = max(self.arrival - start.frame, 1) / actor.rate
        return Turn(faces=self.faces, heading=float(self.goal.facings[-1]), seconds=seconds)

    def _walk(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        stopping = replace(self.trip(), stays=_FOLLOWED if onward.is_followed else np.inf)
        trip = stopping
        if self._passes(actor, start, onward):
            trip = replace(trip, end_speed=min(self._striding_speed(actor), onward.speed), toward=onward.toward)
            trip = trip if np.isnan(self.heading) else replace(trip, heading=self.heading, toward=None)
        segment = travel(actor, start, trip, world, progress)
        if onward.frame is None or self.arrival is not None or segment.end.frame == onward.frame:
            return segment
        if trip.end_speed and onward.frame - start.frame > _DAWDLING * (segment.end.frame - start.frame):
            trip = stopping
            segment = travel(actor, start, trip, world, progress)
        if not trip.end_speed and segment.end.frame <= onward.frame:
            return segment
        return travel(actor, start, replace(trip, arrival=onward.frame), world, progress)

    def trip(self) -> Trip:
        """Returns the trip that stops on the goal."""
        return Trip(
            goal=self.goal,
            waypoints=self.waypoints,
            faces_as_goal=self.faces_as_goal,
            faces=self.faces,
            gait=self.gait,
            speed=self.speed,
            arrival=self.arrival,
            delay=self.delay,
            always_plans=self.always_plans,
        )

    def bent_into(self, actor: Actor, start: State, onward: Onward) -> "Go | None":
        """Returns the walk to where keys begin in full stride, if that is as good as passing its own goal."""
        if onward.state is None or not self._passes(actor, start, onward):
            return None
        point = np.r_[onward.state.poses.root[0, :2], self.goal.points[-1, 2]]
        if norm(point - self.goal.points[-1]) > _BENDING * actor.character.leg:
            return None
        heading = float(np.angle(velocity_of(actor.character, onward.state.poses)))
        return replace(self, goal=place_at(self.goal.name, point), heading=heading)

    def misses(self, actor: Actor, segment: Segment) -> list[str]:
        """Returns a note if the way into the keys that follow has left the goal aside."""
        miss = float(norm((segment.motion.root - self.goal.points[-1])[:, :2]).min())
        if self.goal.radius or len(self.goal.points) > 1 or miss <= _PASSING * max(actor.character.size, 1):
            return []
        return [
            f"It passes {miss:.2f} m from {self.goal.name}, to join the keys that follow; "
            "move it nearer to where they begin, or unlock or move them."
        ]

    def _striding_speed(self, actor: Actor) -> float:
        """Returns its speed, or 0 if it creeps so slowly that each step is from a stand."""
        speed = natural_paces(actor.character, actor.style, self.gait, self.speed)[self.gait].speed
        return speed if speed >= SLOWEST * actor.character.tempo else 0.0

    def _passes(self, actor: Actor, start: State, onward: Onward) -> bool:
        has_mark = self.stops or self.faces_as_goal or self.faces is not None or self.arrival is not None
        is_met = self.goal.radius > 0 or rests_from(self.goal) > start.frame
        before = self.waypoints[-1].points[-1] if self.waypoints else start.poses.root[-1]
        behind = norm((before - self.goal.points[-1])[:2])
        ahead = np.inf if onward.toward is None else norm((onward.toward - self.goal.points[-1])[:2])
        has_room = behind > _RUN_UP * actor.character.leg and ahead > _RUN_ON * actor.character.leg
        return bool(onward.speed > 0 and has_room and not has_mark and not is_met)


def find_route(actor: Actor, start: State, go: Go, world: World, progress: Progress) -> Way:
    """Returns the way round what stands still, to where the goal is on the frame of arrival or else comes to rest."""
    trip = go.trip()
    require_possible(actor, start, trip)
    frame = max(rests_from(go.goal), start.frame) if go.arrival is None else go.arrival
    trip = with_still_waypoints(actor, start, met_on(actor, start, trip, world, frame, progress))
    places = *trip.waypoints, trip.goal
    stops = stops_from(actor, start, np.array([place.points[0] for place in places]))
    return way_in_stages(
        lambda own: surveyed(actor, start, own, world, progress, trip.gait).area,
        stops,
        ["the character", *(place.name for place in places)],
        clearance_for(actor.character, actor.style, trip.gait)[0],
    )
