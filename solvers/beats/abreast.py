"""Walking beside another character, whose walk is known.

It takes the other's line moved aside, as any Go takes waypoints, and its time is then warped until the two are level.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.ndimage import maximum_filter1d

from ..arrays import Array, interpolate, norm, ramp, smooth, smooth_travel
from ..errors import TooEarlyError
from ..footprints.pace import nearest_paces
from ..footprints.prints import Gait
from ..motion.track import as_places, as_points, lengths_along
from ..progress import Progress
from ..world.model import World
from .go import Go
from .links import terrain_under
from .manners import limping
from .model import Actor, Onward, Place, Segment, State
from .segments import played_at, then
from .surroundings import surroundings
from .trip import place_at

# In legs.
_SPACING = 0.1  # between the samples of the line
_IN_FILE = 1.25  # how far behind it follows
_MERGING = 2.4  # the way over which it moves in behind, and before that drops back
_DROPPING_BACK = 3.2
_OFF_THE_LINE = 0.06
_ITS_OWN_GOAL = 1.5  # one this near to where it would stop anyway is gone to directly
_TOUCHING = 0.55  # between the hips
_MOVING = 0.3  # metres per second on a body of reference size
_BLUR = 0.2  # seconds, likewise
_MOST_HASTE = 0.42
_RUNS_FROM = 2.1


@dataclass(frozen=True, eq=False)
class Abreast:
    companion: str  # its name
    lead: Place  # where its hips go in the beat that this one goes with, at the height of the ground
    gap: float  # between the two lines
    own: Go | None  # with its own goal, if it has one
    variation: int = 1

    def places(self, actor: Actor) -> Array:
        return np.vstack([self.lead.points, *([self.own.places(actor)] if self.own else [])])

    def opening(self, actor: Actor) -> Onward:
        speeds = self._speeds(actor)
        is_under_way = speeds[0] > 2 * _MOVING * actor.character.tempo
        return Onward(speed=float(speeds[0]) * is_under_way, toward=self.lead.points[-1], is_followed=True)

    def _speeds(self, actor: Actor) -> Array:
        return norm(np.diff(self.lead.points[:, :2], axis=0)) / np.maximum(np.diff(self.lead.frames), 1e-9) * actor.rate

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        leg = actor.character.leg
        frames = np.arange(self.lead.frames[0], self.lead.frames[-1] + 1)
        hips = smooth(interpolate(frames, self.lead.frames, self.lead.points), 0.5 * _BLUR * actor.rate)
        gone = lengths_along(as_places(hips))
        along = np.linspace(0, gone[-1], max(round(gone[-1] / _SPACING / leg), 3))
        line = interpolate(along, gone + 1e-9 * np.arange(len(gone)), hips)
        alone = world.with_bodies(body for body in world.bodies if body.name != self.companion)
        beside, behind = self._beside(actor, start, line, alone)
        go = self._go(actor, start, beside, along, behind)
        is_there = not self.own or go.goal is self.own.goal
        if self._speeds(actor)[-1] < _MOVING or not is_there:
            go = replace(go, stops=True, arrival=int(frames[-1]))
        steady = replace(actor, style=replace(actor.style, limp=0.0))
        try:
            walk = go.solve(steady, start, replace(onward, frame=int(frames[-1])), alone, progress)
        except TooEarlyError:
            walk = replace(go, arrival=None).solve(steady, start, replace(onward, frame=None), alone, progress)
        wanted = gone - np.interp(gone, along, behind)
        walk = limping(actor, _level_with(actor, start, walk, line, frames, wanted, alone), alone)
        walk = replace(walk, notes=walk.notes + self._if_touching(actor, start, walk))
        if self.own and not is_there:
            return then(actor, walk, self.own.solve(actor, walk.end, onward, world, progress))
        return walk

    def _beside(self, actor: Actor, start: State, line: Array, world: World) -> tuple[Array, Array]:
        """Returns for each point of the other's line its own, and how far it must lag there."""
        leg = actor.character.leg
        ways = np.gradient(smooth_travel(line, 0.8 / _SPACING)[:, :2], axis=0) @ (1, 1j)
        left = as_points(1j * ways / np.maximum(np.abs(ways), 1e-9))
        side = 1 if (start.poses.root[-1] - line[0]) @ left[0] >= 0 else -1
        around = surroundings(actor, start, line[[-1]], world, lambda _: None, Gait.WALK)
        free = around.area.mesh.region.buffer(-around.clearance.least)
        shapely.prepare(free)
        is_narrow = np.zeros(len(line), dtype=bool)
        for share in (0.6, 1.0):
            is_narrow |= ~shapely.contains_xy(free, *(line + share * side * self.gap * left)[:, :2].T)

        def widened(reach: float, blur: float) -> Array:
            return smooth(maximum_filter1d(is_narrow * 1.0, 2 * round(reach / _SPACING) + 1), blur / _SPACING)

        merged = ramp(widened(0.7 * _MERGING, 0.22 * _MERGING), 0.02, 0.98)
        behind = _IN_FILE * leg * widened(_MERGING + 0.2 * _DROPPING_BACK, 0.3 * _DROPPING_BACK)
        return line + side * self.gap * (1 - merged[:, None]) * left, behind

    def _go(self, actor: Actor, start: State, beside: Array, along: Array, behind: Array) -> Go:
        character = actor.character
        name = f'the place beside "{self.companion}"'
        is_in_file = norm(beside[-1] - self.lead.points[-1]) < 0.8 * self.gap
        beside = beside[: max(np.searchsorted(along, along[-1] - behind[-1] * is_in_file, side="right"), 2)]
        nearest = int(norm(beside - start.poses.root[-1]).argmin())
        ahead = beside[min(nearest + round(1.5 / _SPACING), len(beside) - 2) :]
        whole = shapely.linestrings(np.vstack([np.r_[start.poses.root[-1, :2], ahead[0, 2]], ahead]))
        corners = shapely.get_coordinates(whole.simplify(_OFF_THE_LINE * character.leg), include_z=True)
        speeds = self._speeds(actor)
        cruise = float(np.quantile(speeds, 0.75))
        gait = Gait.RUN if cruise > _RUNS_FROM * character.tempo else Gait.WALK
        sets_off = self.lead.frames[(speeds > _MOVING * character.tempo).argmax()]
        go = Go(
            goal=place_at(name, corners[-1]),
            waypoints=tuple(place_at(name, point) for point in corners[1:-1]),
            gait=gait,
            speed=round(nearest_paces(character, actor.style, gait, cruise)[gait].speed, 2),
            delay=max(float(sets_off - start.frame) / actor.rate - character.tempo, 0.0),
            variation=self.variation,
        )
        if self.own and norm(self.own.goal.points[-1] - corners[-1]) < _ITS_OWN_GOAL * character.leg:
            return replace(go, goal=self.own.goal, faces=self.own.faces, faces_as_goal=self.own.faces_as_goal)
        return go

    def _if_touching(self, actor: Actor, start: State, walk: Segment) -> list[str]:
        frames = start.frame + walk.still_before + np.arange(len(walk.motion))
        apart = norm((walk.motion.root - interpolate(frames, self.lead.frames, self.lead.points))[:, :2])
        if apart.min() > _TOUCHING * actor.character.leg:
            return []
        return [
            f'It touches "{self.companion}" on frame {frames[apart.argmin()]}; widen the Gap, or start further off.'
        ]


def _level_with(
    actor: Actor, start: State, walk: Segment, line: Array, frames: Array, wanted: Array, world: World
) -> Segment:
    """Returns the walk played so that on each of these frames it has come as far along the line as is `wanted`."""
    rows = np.arange(len(walk.motion))
    second = actor.character.tempo * actor.rate
    if len(rows) < second:
        return walk
    hips = smooth(walk.motion.root, 0.5 * _BLUR * actor.rate)
    ends = line[[0, -1]] + 20 * (line[[0, -1]] - line[[1, -2]])
    whole = shapely.linestrings(np.vstack([ends[0], line, ends[1]])[:, :2])
    reached = np.maximum.accumulate(shapely.line_locate_point(whole, shapely.points(hips[:, :2])))
    reached -= norm((ends[0] - line[0])[:2])
    wanted = np.interp(start.frame + walk.still_before + rows, frames, wanted)
    ahead = np.interp(wanted, reached + 1e-6 * rows, rows) - rows
    is_moving = np.minimum(np.gradient(reached), np.gradient(wanted)) * actor.rate > _MOVING * actor.character.tempo
    known = np.unique(np.r_[0, np.flatnonzero(is_moving), rows[-1]])
    ahead = np.interp(rows, known, (ahead * is_moving)[known])
    ahead[[0, -1]] = 0
    for order in (rows, rows[::-1]):  # it cannot gain or lose faster than this
        for last, row in zip(order[:-2].tolist(), order[1:-1].tolist(), strict=True):
            ahead[row] = min(max(ahead[row], ahead[last] - _MOST_HASTE), ahead[last] + _MOST_HASTE)
    ahead = smooth(ahead, _BLUR * second) * ramp(np.minimum(rows, rows[::-1]), 0, 2 * _BLUR * second)
    return played_at(actor, walk, rows + ahead, terrain_under(actor, start.poses, world))
