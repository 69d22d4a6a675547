"""Reads characters, their tasks and the set, for the behaviour planner."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..scene import plans
from ..scene.clock import frame_rate
from ..scene.jobs import Progress
from ..scene.keys import bakes
from ..scene.rig.entrances import read_entrance
from ..scene.rig.skin import props_of
from ..scene.set import goals, items
from ..scene.set.members import ancestors, characters_in
from ..scene.set.places import read_bodies, read_place
from ..scene.set.world import read_world
from ..scene.settings.objects import style_of
from ..solvers.arrays import Array, interpolate, norm
from ..solvers.behaviour.crowds import Agent, Plan, Set
from ..solvers.behaviour.errands import Errand, Pause, PickUp, PutDown
from ..solvers.behaviour.journeys import Goal
from ..solvers.behaviour.traffic import INTERVAL
from ..solvers.character.build import with_open_hands
from ..solvers.errors import FootworkError
from ..solvers.manipulation.fingers import Fingers
from ..solvers.motion.entrance import faded_details
from ..solvers.motion_graph.grounding import course_on
from ..solvers.rig.keyer import Keys
from ..solvers.world.collider import Collider
from .baking import Baker, start_of
from .common import Cast, about
from .graphs import repertoire_maker
from .routes import faced_point


@dataclass(frozen=True)
class Task:
    """One row of a character's list, with objects by name."""

    kind: str
    target: str = ""
    item: str = ""
    seconds: float = 0.0
    face: bool = False
    arrival_frame: int | None = None
    toward: Array | None = None  # a point to end up facing, in place of `face`


def tasks_of(rig: Any, scene: Any) -> list[Task]:
    """Its list, or with none the way to its goal."""
    settings, walk, found = rig.footwork, rig.footwork.walk, []
    if not settings.plan.tasks:
        goal = goals.stops_of(rig, scene, 0)[-1]
        arrival = walk.arrival_frame if walk.use_arrival else None
        return [Task("GO", goal.name, face=walk.face_goal, arrival_frame=arrival, toward=faced_point(rig, scene))]
    for number, task in enumerate(settings.plan.tasks, 1):
        for needed, obj, label in (
            (("GO", "PUT_DOWN"), task.target, "Place"),
            (("PICK_UP", "PUT_DOWN"), task.item, "Item"),
        ):
            if task.kind in needed and (obj is None or obj.name not in scene.objects or rig in (obj, *ancestors(obj))):
                raise FootworkError(
                    f"task {number} has no {label} apart from the character; choose one, or remove the task."
                )
        target, item = (obj.name if obj else "" for obj in (task.target, task.item))
        item *= task.kind in ("PICK_UP", "PUT_DOWN")
        found.append(
            Task(task.kind, target, item, task.seconds, task.face, task.arrival_frame if task.use_arrival else None)
        )
    return found


class Actor:
    """What is read of one character before the set is."""

    def __init__(self, rig: Any, scene: Any, cast: Cast, first: int, tasks: list[Task] | None) -> None:
        (character, self.character), settings = cast.measure(rig), rig.footwork.plan
        self.name, self.first = rig.name, first
        self.follows_on, self.turns_off = start_of(rig, plans.MAKER, first)
        self.baker = Baker(rig, character, plans.MAKER, self.follows_on, tasks=tasks and list(map(asdict, tasks)))
        with about(rig.name):
            self.tasks = tasks or tasks_of(rig, scene)
            self.entrance, self.details = read_entrance(rig, scene, character, first, self.baker.keeps)
            self.repertoire = repertoire_maker(rig, self.character, frame_rate(scene))
        has_past = bakes.made_by(rig, plans.MAKER) and any(row.frame_start < first for row in settings.planned)
        held = plans.held_on(rig, first) if has_past else {}
        self.held = {name: sides for name, sides in held.items() if name in scene.objects}
        props = [obj.name for obj in props_of(rig, scene)] if any(task.item for task in self.tasks) else []
        self.burden = f' Props such as "{props[0]}" count as its body, unless disabled in renders.' if props else ""
        self.settings = style_of(rig), plans.costs_of(rig)
        self.timing = settings.pace, settings.delay, 1000 * settings.budget

    def seconds(self, scene: Any) -> float:
        """More than its tasks are likely to take."""
        names = [name for task in self.tasks for name in (task.item, task.target) if name in scene.objects]
        points = np.array(
            [self.entrance.poses.root[-1], *(goals.place_of(scene.objects[name], scene) for name in names)]
        )
        walking = 3 * norm(np.diff(points, axis=0)).sum() / self.character.tempo + 12 * len(self.tasks) + 20
        arrivals = [(task.arrival_frame - self.first) / frame_rate(scene) for task in self.tasks if task.arrival_frame]
        return float(walking + sum(task.seconds for task in self.tasks) + max([0, *arrivals]) + self.timing[1])

    def errands(self, scene: Any, frames: Array) -> list[Errand]:
        found: list[Errand] = []
        for task in self.tasks:
            if task.kind in ("WAIT", "PICK_UP"):
                found.append(Pause(task.seconds) if task.kind == "WAIT" else PickUp(task.item))
                continue
            place = read_place(scene, scene.objects[task.target], task.target, int(frames[0]), int(frames[-1]))
            known = frames[: np.searchsorted(frames, place.frames[-1]) + 1]
            points = interpolate(known, place.frames, place.points)
            if task.kind == "PUT_DOWN":
                found.append(PutDown(task.item, f'"{task.target}"', points[0]))
                continue
            facings = np.interp(known, place.frames, place.facings) + (0 if task.face else np.nan)
            facings = facings if task.toward is None else goals.facings_toward(task.toward, points)
            if task.arrival_frame is not None and task.arrival_frame <= self.first:
                raise FootworkError(
                    f"it sets off on frame {self.first}, too late for {task.arrival_frame}; choose a later arrival."
                )
            arrival = np.nan if task.arrival_frame is None else (task.arrival_frame - self.first) / frame_rate(scene)
            found.append(Goal(f'goal "{task.target}"', points, facings, arrival))
        return found

    def keys(self, plan: Plan, progress: Progress) -> tuple[Keys, Array]:
        """Also the (frame, xyz) course."""
        details = faded_details(self.character, self.details, Fingers(self.character).details(plan.curls), plan.motion)
        course = course_on(plan.ground, plan.track, self.character, plan.motion.rate)
        return self.baker.keyer.keys(plan.motion, course, plan.track.headings, progress, details), course


def read_set(scene: Any, actors: list[Actor], frames: Array) -> tuple[Set, dict[str, Array]]:
    """Also the matrix of each item."""
    rigs, leg = [actor.baker.subject.find()[0] for actor in actors], max(actor.character.leg for actor in actors)
    names = dict.fromkeys(
        name for actor in actors for name in (*(task.item for task in actor.tasks), *actor.held) if name
    )
    read = {name: items.read_item(scene.objects[name], scene, actors[0].first, leg) for name in names}
    floors = [actor.entrance.floor(actor.character) for actor in actors]
    first, last = int(frames[0]), int(frames[-1])
    world = read_world(scene, first, last, [*rigs, *(scene.objects[name] for name in names)])
    world = world.with_bodies(read_bodies(scene, [rig for rig in characters_in(scene) if rig not in rigs], first, last))
    moving = world.movers(first, (min(floors) + 0.02 * leg, max(floors) + 2.6 * leg))
    set_ = Set(
        *(world.ground, world.terrain, world.obstacles, world.marks, moving),
        *({name: item for name, (item, _) in read.items()}, frame_rate(scene), len(frames) * INTERVAL),
    )
    return set_, {name: matrix for name, (_, matrix) in read.items()}


def cast_of(set_: Set, errands: dict[Actor, list[Errand]]) -> dict[Agent, Actor]:
    colliders: dict[bytes, Collider] = {}
    agents = {}
    for actor, own in errands.items():
        character, is_handling = actor.character, any(task.item for task in actor.tasks)
        checked = with_open_hands(character) if is_handling else character
        shape = np.ptp(checked.outlines, axis=1).round(2).tobytes()
        collider = colliders.setdefault(shape, Collider(set_.obstacles, checked))
        agents[
            Agent(
                actor.name,
                character,
                actor.repertoire,
                collider,
                *actor.settings,
                actor.entrance,
                own,
                *actor.timing,
                actor.held,
            )
        ] = actor
    return agents
