"""Carrying a cycle along a path."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array, interpolate, resample
from ..character.model import Character
from ..errors import FootworkError, about
from ..footprints.linking import Link, Stride
from ..footprints.route import arc_lengths, follow
from ..motion.model import Motion
from ..motion.poses import stands_of
from ..motion_graph.grounding import Ground, course_on
from ..motion_graph.treadmill import Loop, carry, read_cycle
from ..progress import Progress
from ..rotations import orthonormal
from ..world.model import World
from .approach import Approach, stepping_rows
from .go import Go, find_route
from .links import stepped
from .model import Actor, Onward, Place, Segment, State
from .segments import segment_of, then, until
from .strides import entering_rows

_AHEAD = 2.0  # in legs along the path: where it heads first
_STOPPING_STEPS = 5  # at most


@dataclass(frozen=True, eq=False)
class Cycle:
    name: str
    period: Motion  # on the character, with its fingers. It ends on the pose that it starts with
    path_name: str
    path: Array | None  # (point, xyz), or None to take the route to `goal`
    goal: Place | None = None
    waypoints: tuple[Place, ...] = ()
    speed: float = 0.0  # 0 for the cycle's own

    def places(self, actor: Actor) -> Array:
        if self.path is not None:
            return self.path
        return np.vstack([each.points for each in (*self.waypoints, self.goal) if each])

    def opening(self, actor: Actor) -> Onward:
        try:
            speed = self.speed or _loop(actor.character, self.period).speed
        except FootworkError:  # which is for this beat to say
            return Onward(is_followed=True)
        toward = self.places(actor)[0]
        if self.path is not None:
            toward = interpolate(np.array([_AHEAD * actor.character.leg]), arc_lengths(self.path), self.path)[0]
        return Onward(speed=speed, toward=toward, is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        played = self._played(actor, start, world, lambda share: progress(0.3 * share))
        progress(0.6)
        if onward.is_followed and not onward.speed:
            played = _stopped(actor, start, played, world)
        if start.is_opening and (not start.is_posed or self.path is not None):
            return played
        rows = entering_rows(actor, played.motion, 0.0, 1) or [0]
        name = f'the start of "{self.path_name}"'
        approach = Approach(actor, world, name, played.motion, rows, lambda share: progress(0.6 + 0.4 * share))
        return approach.enter(start, played)

    def _played(self, actor: Actor, start: State, world: World, progress: Progress) -> Segment:
        """Returns the cycle along the whole path, from full stride to full stride."""
        character = actor.character
        path = self.path
        if path is None:
            assert self.goal is not None
            way = find_route(actor, start, Go(self.goal, self.waypoints), world, progress)
            path = way.points(0.1)
        with about(self.path_name):
            if (length := arc_lengths(path)[-1]) < 0.5 * character.leg:
                raise FootworkError(f"the path is {length:.2f} m long, which is less than a step; make it longer.")
            route = follow(path, character, world.terrain)
        nearest = cKDTree(route.points[:, :2])
        ground = Ground(world.terrain, lambda points: route.points[nearest.query(points)[1], 2])
        with about(self.name):
            carried = carry(character, _loop(character, self.period), route, ground, self.speed, actor.rate)
        details = {bone: orthonormal(resample(turns, carried.phases)) for bone, turns in self.period.details.items()}
        return segment_of(
            actor,
            start,
            replace(carried.motion, details=details),
            course_on(ground, carried.track, character, actor.rate),
            carried.track.headings,
            notes=carried.notes,
            phases=carried.phases,
            figures={"speed": carried.speed},
        )


@lru_cache(maxsize=4)
def _loop(character: Character, period: Motion) -> Loop:
    return read_cycle(character, replace(period, details={}))


def _stopped(actor: Actor, start: State, played: Segment, world: World) -> Segment:
    """Returns the segment with its last steps given up for a stop on the end of the path."""
    character = actor.character
    end = Stride.standing(character, played.course[-1], float(stands_of(character, played.motion).headings[-1]))
    rows = stepping_rows(played.motion, 0.25)[2:][-_STOPPING_STEPS:]
    exits = [until(actor, played, start.frame + row) for row in rows]
    links = [Link(character, actor.style, Stride.of(character, each.end.poses, 1), end) for each in exits]
    costs = [link.cost for link in links]
    if not np.isfinite(costs).any():
        return played  # the next beat stops it
    best = int(np.argmin(costs))
    return then(actor, exits[best], stepped(actor, exits[best].end, links[best], world.terrain))
