"""Reads a character, its goal and the set, for a GO."""

from dataclasses import dataclass
from typing import Any

from ..scene import libraries, plans
from ..scene.clock import frame_rate
from ..scene.rig.entrances import read_entrance
from ..scene.set import goals
from ..scene.set.members import characters_in
from ..scene.set.places import read_bodies, read_place
from ..scene.set.world import read_world
from ..scene.settings.objects import style_of
from ..solvers.beats.go import Go
from ..solvers.beats.model import Actor, Behaviours, State
from ..solvers.footprints.prints import Gait
from ..solvers.packing import digest
from ..solvers.world.model import World
from .common import current_scene, dressed, measured


@dataclass(frozen=True)
class Task:
    """One row of a character's list, with objects by name."""

    kind: str
    target: str = ""
    item: str = ""
    seconds: float = 0.0
    face: bool = False
    arrival_frame: int | None = None


def read_go(rig: Any, first: int, keeps: bool, always_plans: bool = False) -> tuple[Actor, State, Go, World]:
    scene = current_scene()
    bare = measured(rig)
    walk = rig.footwork.walk
    plan = rig.footwork.plan
    last = max(scene.frame_end, first + 2000)
    clips = libraries.stored_clips(rig)
    own = tuple((each.name, libraries.read_entry(clips[each.clip]).clip) for each in plan.own_behaviours if each.use)
    actor = Actor(
        name=rig.name,
        character=dressed(rig, bare),
        style=style_of(rig),
        rate=frame_rate(scene),
        library=libraries.read_library(rig),
        library_digest=digest(libraries.fingerprint(rig)),
        behaviours=Behaviours(plans.costs_of(rig), own, plan.pace, 1000 * plan.budget),
    )
    entrance = read_entrance(rig, scene, bare, first, keeps)[0]
    *waypoints, goal = goals.stops_of(rig, scene, first)
    go = Go(
        goal=read_place(scene, goal, f'goal "{goal.name}"', first, last),
        waypoints=tuple(read_place(scene, each, f'waypoint "{each.name}"', first, last) for each in waypoints),
        faces_as_goal=walk.face_goal,
        faces=walk.face_object and read_place(scene, walk.face_object, "", first, last),
        gait=Gait[walk.gait],
        speed=walk.speed,
        arrival=walk.arrival_frame if walk.use_arrival else None,
        delay=plan.delay,
        always_plans=always_plans,
    )
    bodies = read_bodies(scene, [each for each in characters_in(scene) if each != rig], first, last)
    world = read_world(scene, first, last).with_bodies(bodies).during(first)
    return actor, State(first, entrance.poses, entrance.is_posed), go, world
