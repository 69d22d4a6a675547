"""The animator's key poses, with the steps between them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Array, norm
from ..blocking.detours import Detours
from ..blocking.edited import with_edited
from ..blocking.model import LOW, Blocked, Underfoot
from ..blocking.planning import Plan, plan
from ..blocking.remarks import air_notes, collision_notes, contact_notes, without_feet
from ..blocking.solving import motion_through
from ..errors import FootworkError
from ..footprints.prints import Prints
from ..motion.contacts import sole_gaps
from ..motion.easing import Easing
from ..motion.poses import is_travelling, velocity_of
from ..navigation.routes import Way, find_way
from ..progress import Progress
from ..rotations import wrap
from ..world.model import World
from ..world.terrain import FlatGround, NoGround
from .links import Platform, terrain_under
from .model import Actor, Onward, Posture, Segment, State
from .segments import segment_of
from .surroundings import is_open, surveyed

_PLANNING = 0.15  # of the progress
_OPENING = 3  # whole keys, which decide how it begins


@dataclass(frozen=True, eq=False)
class Blocking:
    name: str
    blocked: Blocked
    prints: Prints | None = None  # in place of the planned ones, in seconds from the first pose
    roots: Array | None = None  # (key, xyz and heading): the course that has the root where the animator has

    def places(self, actor: Actor) -> Array:
        return self.blocked.poses.root

    def opening(self, actor: Actor) -> Onward:
        """The set is not known here, so it is taken to be level under the first poses."""
        character = actor.character
        whole = np.flatnonzero(self.blocked.is_whole)[:_OPENING]
        first = self.blocked.take(whole)
        poses = first.poses.take([0, 0])
        level = float(sole_gaps(character, first.poses, FlatGround()).min(axis=1)[0])
        terrain = Underfoot(Platform(level), NoGround())
        try:
            planned = plan(first, character, actor.style, terrain, actor.rate, lambda a, b: None)
        except FootworkError:  # which it reports when it is solved
            return Onward(toward=poses.root[0], state=State(0, poses), is_followed=True)
        if not planned.moments[0].stands:
            moving = motion_through(first, planned, character, actor.style, terrain, str(level), lambda share: None)
            poses = moving.take(slice(2))
        speed = abs(velocity_of(character, poses)) * is_travelling(character, poses)
        return Onward(speed=speed, toward=poses.root[0], state=State(0, poses), is_followed=True)

    def _underfoot(self, actor: Actor, world: World) -> Underfoot:
        poses = self.blocked.poses
        lowest = actor.character.outline_points(poses)[..., 2].min(axis=(1, 2))
        ground = terrain_under(actor, poses.take([lowest.argmin()] * 2), world)
        tops = world.obstacle_tops if len(world.obstacles) else NoGround()
        stood = Underfoot(ground, tops).under(np.column_stack([poses.root[:, :2], lowest]), 0.1 * actor.character.leg)
        return Underfoot(ground, tops, round(float(stood.max()) + LOW * actor.character.leg, 3))

    def planned(self, actor: Actor, start: State, world: World) -> Plan:
        """Without the animator's own prints."""
        terrain = self._underfoot(actor, world)

        def way(stops: Array, name: str) -> Way:
            around = surveyed(actor, start, stops, world, lambda share: None)
            return find_way(around.area, stops, ["a pose", name], replace(around.clearance, standing=0.0))

        detours = Detours(actor.character.leg, terrain, partial(is_open, actor, start, world), way)
        whole = self.blocked.take(self.blocked.is_whole)
        return plan(whole, actor.character, actor.style, terrain, actor.rate, detours.between)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        character, terrain = actor.character, self._underfoot(actor, world)
        planned = self.planned(actor, start, world)
        if self.prints:
            planned = with_edited(planned, self.prints, character, terrain, actor.rate)
        motion = motion_through(
            self.blocked,
            planned,
            character,
            actor.style,
            terrain,
            world.digest + str(getattr(terrain.ground, "height", "")),
            lambda share: progress(_PLANNING + (1 - _PLANNING) * share),
        )
        notes = contact_notes(character, motion, planned.moments, replace(terrain, highest=np.inf))
        notes += air_notes(character, self.blocked, planned.moments, replace(terrain, highest=np.inf))
        notes += collision_notes(world.collider(without_feet(character)), motion, self.blocked.frames)
        start = replace(start, posture=Posture.STANDING)
        return segment_of(actor, start, motion, notes=notes)

    def rooted(self, course: Array, headings: Array, leg: float) -> tuple[Array, Array]:
        """Returns them through the animator's root. One that is kept under the body goes its way between the poses."""
        if self.roots is None:
            return course, headings
        rows = self.blocked.frames - self.blocked.frames[0]
        counts = self.blocked.is_whole & (rows < len(course))
        roots, rows = self.roots[counts], rows[counts]
        is_under = np.ptp(roots, axis=0).max() > 1e-4 and norm(roots[:, :3] - course[rows]).max() < leg
        course, headings = course * is_under, headings * is_under
        easing = Easing(rows, len(course))
        shifts = easing.vectors((roots[:, :3] - course[rows])[:, None])[:, 0]
        turns = easing.vectors(np.unwrap(wrap(roots[:, 3] - headings[rows]))[:, None, None])[:, 0, 0]
        return course + shifts, headings + turns
