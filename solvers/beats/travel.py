"""Takes a character from whatever it is doing to a place, by the motion graph or by the behaviour planner."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from ..arrays import norm
from ..errors import BlockedError, FootworkError, TooEarlyError
from ..footprints.pace import natural_paces
from ..footprints.prints import MAX_FRAMES
from ..motion.track import as_places, as_points
from ..motion_graph.walks import MustHaltError, Walk, new_hits, without_repeats
from ..navigation.routes import NoRouteError, on_the_way_to, require_in_range
from ..navigation.stages import Cut
from ..progress import Progress
from ..world.model import World
from .crossing import Crosser
from .links import stop
from .means import Means
from .meeting import meeting_frames, met_on
from .model import Actor, Place, Segment, State
from .segments import nothing, segment_of, then
from .surroundings import entrance_of, stops_from, surroundings
from .trip import Trip, fixed_on, place_at, rests_from

__all__ = ["Trip", "lead_up", "place_at", "surroundings", "travel"]


_AIMS = 3  # tries at facing something that moves, since the time of arrival depends on the facing
_AIMED = np.radians(3)
_MOST_STAGES = 200
_MOST_LEISURE = 1.15  # times its natural time that a stage before the last takes


def travel(actor: Actor, start: State, trip: Trip, world: World, progress: Progress) -> Segment:
    """Returns motion that touches nothing. The hands are empty, whatever the state says that they hold.

    Where there is no room to pass the goal in mid-stride, it stops there.
    """
    require_possible(actor, start, trip)
    if _cut_of(actor, start, trip, world, progress) is None:
        return _within_one_area(actor, start, trip, world, progress)
    stages, rest = _stages(actor, start, trip, world, progress)
    if trip.arrival is not None:  # every stage takes its share of the haste or of the leisure
        natural = _within_one_area(actor, stages[-1].end, replace(rest, arrival=None), world, progress)
        pace = min((trip.arrival - start.frame) / (natural.end.frame - start.frame), _MOST_LEISURE)
        arrivals = [start.frame + round(pace * (stage.end.frame - start.frame)) for stage in stages]
        stages, rest = _stages(actor, start, trip, world, progress, arrivals)
    return reduce(partial(then, actor), [*stages, _within_one_area(actor, stages[-1].end, rest, world, progress)])


def lead_up(actor: Actor, start: State, place: Place, world: World, progress: Progress) -> Segment:
    """Returns as much of the way to a place as it takes for the rest not to pass over or under itself."""
    trip = Trip(place)
    require_possible(actor, start, trip)
    return reduce(partial(then, actor), _stages(actor, start, trip, world, progress)[0], nothing(actor, start))


def _cut_of(actor: Actor, start: State, trip: Trip, world: World, progress: Progress) -> Cut | None:
    if world.is_flat:
        return None
    frame = max(rests_from(trip.goal), start.frame) if trip.arrival is None else trip.arrival
    places = *with_still_waypoints(actor, start, trip).waypoints, fixed_on(trip.goal, frame)
    points = np.array([place.points[0] for place in places])
    return surroundings(actor, start, points, world, lambda _: progress(0.0), trip.gait).area.walkable.cut


def _stages(
    actor: Actor, start: State, trip: Trip, world: World, progress: Progress, arrivals: Sequence[int] = ()
) -> tuple[list[Segment], Trip]:
    """Returns all of the way but for its last stage, and the trip that is left. `arrivals` are wishes."""
    speed = natural_paces(actor.character, actor.style, trip.gait, trip.speed)[trip.gait].speed
    stages: list[Segment] = []
    while cut := _cut_of(actor, start, trip, world, progress):
        if len(stages) == _MOST_STAGES:
            raise FootworkError(f"the way to {trip.goal.name} winds over too many floors; go in parts.")
        stage = Trip(
            goal=place_at(on_the_way_to(trip.goal.name), cut.point),
            waypoints=trip.waypoints[: cut.passed - 1],
            heading=cut.heading,
            end_speed=speed,
            toward=cut.point + as_points(np.exp(1j * cut.heading)) * actor.character.leg,
            gait=trip.gait,
            speed=trip.speed,
            arrival=arrivals[len(stages)] if len(stages) < len(arrivals) else None,
            delay=trip.delay,
            stays=0.0,
            always_plans=trip.always_plans,
        )
        try:
            stages.append(_within_one_area(actor, start, stage, world, progress))
        except TooEarlyError as error:
            stages.append(_within_one_area(actor, start, replace(stage, arrival=error.least_frame), world, progress))
        start = stages[-1].end
        trip = replace(trip, waypoints=trip.waypoints[cut.passed - 1 :], delay=0.0)
    return stages, trip


def _within_one_area(actor: Actor, start: State, trip: Trip, world: World, progress: Progress) -> Segment:
    def plainly(start: State, trip: Trip) -> Segment:
        return _plainly(actor, start, trip, world, progress)

    if len(world.obstacles) or len(world.ground):
        crosser = Crosser(actor, start, with_still_waypoints(actor, start, trip), world, progress, plainly)
        if segment := crosser.travel():
            return segment
    return plainly(start, trip)


def _plainly(actor: Actor, start: State, trip: Trip, world: World, progress: Progress) -> Segment:
    """By the motion graph or the planner alone."""
    if not (trip.delay and entrance_of(start).is_moving(actor.character)):
        with suppress(MustHaltError):
            return _segment(actor, start, walk_of(actor, start, trip, world, progress, can_halt=True))
    halt = stop(actor, start, world)
    touched = world.collider(actor.character).touched(halt.motion, np.arange(len(halt.motion)))
    if not new_hits(touched):
        try:
            return then(actor, halt, _segment(actor, halt.end, walk_of(actor, halt.end, trip, world, progress)))
        except TooEarlyError:
            if trip.delay or not trip.end_speed:
                raise
    # There is no room to stop in, or it has too much time to keep going and too little to stop.
    if trip.delay:
        raise BlockedError(f'it would run into "{touched[max(touched)]}" in stopping for its delay; remove the delay.')
    return _segment(actor, start, walk_of(actor, start, trip, world, progress))


def walk_of(actor: Actor, start: State, trip: Trip, world: World, progress: Progress, can_halt: bool = False) -> Walk:
    """With `can_halt` it raises `MustHaltError` where a body that is under way would do better to stop first."""
    require_possible(actor, start, trip)
    if trip.arrival is None:
        for frame in meeting_frames(actor, start, trip):
            with suppress(BlockedError, NoRouteError, TooEarlyError):
                timed = replace(trip, arrival=frame, always_plans=True)
                return _aimed(actor, start, met_on(actor, start, timed, world, frame, progress), world, progress, False)
    last = max(rests_from(trip.goal), start.frame) if trip.arrival is None else trip.arrival
    return _aimed(actor, start, met_on(actor, start, trip, world, last, progress), world, progress, can_halt)


def require_possible(actor: Actor, start: State, trip: Trip) -> None:
    """Refuses at once what is past a limit."""
    natural_paces(actor.character, actor.style, trip.gait, trip.speed)  # which refuses a speed that is out of range
    points = np.array([place.points[-1] for place in (*trip.waypoints, trip.goal)])
    require_in_range(stops_from(actor, start, points), trip.goal.name)
    frames = trip.delay * actor.rate if trip.arrival is None else trip.arrival - start.frame
    if frames > MAX_FRAMES:
        cure = "shorten the delay" if trip.arrival is None else f"arrive by frame {start.frame + MAX_FRAMES:,}"
        raise FootworkError(
            f"the way to {trip.goal.name} would last {frames:,.0f} frames, over the limit of {MAX_FRAMES:,}; {cure}."
        )


def with_still_waypoints(actor: Actor, start: State, trip: Trip) -> Trip:
    """Returns the trip with each waypoint where it is at about the time that the character comes by."""
    speed = natural_paces(actor.character, actor.style, trip.gait, trip.speed)[trip.gait].speed
    frame = start.frame + trip.delay * actor.rate
    here = start.poses.root[-1]
    waypoints: list[Place] = []
    for place in trip.waypoints:
        frame += float(norm((fixed_on(place, frame).points[0] - here)[:2])) / speed * actor.rate
        waypoints.append(fixed_on(place, frame))
        here = waypoints[-1].points[0]
    return replace(trip, waypoints=tuple(waypoints))


def _aimed(actor: Actor, start: State, trip: Trip, world: World, progress: Progress, can_halt: bool) -> Walk:
    """Ends facing what the trip names, where that is on the frame of arrival."""
    trip = with_still_waypoints(actor, start, trip)
    heading = _heading_on(trip, start.frame if trip.arrival is None else trip.arrival)
    for _ in range(_AIMS):
        means = Means(actor, start, replace(trip, heading=heading), world, progress, can_halt)
        walk = _passing_if_it_can(means)
        heading = _heading_on(trip, start.frame + walk.frames)
        if not abs(np.angle(np.exp(1j * (heading - means.trip.heading)))) > _AIMED:
            break
    return walk


def _heading_on(trip: Trip, frame: int) -> float:
    if trip.faces is None:
        return float(trip.goal.facings[0]) if trip.faces_as_goal else trip.heading
    way = as_places(fixed_on(trip.faces, frame).points[0] - trip.goal.points[0])
    return float(np.angle(way)) if abs(way) > 0.01 else np.nan


def _passing_if_it_can(means: Means) -> Walk:
    if means.trip.end_speed:
        with suppress(BlockedError):
            return means.walk()
    return replace(means, trip=replace(means.trip, end_speed=0.0)).walk()


def _segment(actor: Actor, start: State, walk: Walk) -> Segment:
    behaviours = walk.behaviours
    if walk.still_before:  # the first row is the whole of the wait
        behaviours = [("Wait", 0), *((name, max(row, 1)) for name, row in behaviours)]
    if walk.still_after:
        behaviours = [*behaviours, ("Wait", len(walk.motion) - 1)]
    return segment_of(
        actor,
        start,
        walk.motion,
        course=walk.course,
        headings=np.unwrap(walk.track.headings),
        behaviours=without_repeats(behaviours),
        notes=walk.notes,
        still_before=walk.still_before,
        still_after=walk.still_after,
        figures={"generated_share": walk.generated_share, "is_planned": float(walk.is_planned)},
    )
