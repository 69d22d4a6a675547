"""Directing characters by goals: behaviour planning, crowds, and fetching things."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

import bpy

from ..scene import plans
from ..scene.clock import frame_rate
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.keys import bakes
from ..scene.live import route_view
from ..scene.lookup import find_again
from ..scene.set import goals, items
from ..scene.set.members import ancestors
from ..solvers.arrays import Array
from ..solvers.behaviour.blockages import BlockedError
from ..solvers.behaviour.crowds import Agent, Plan, Planner, Set
from ..solvers.behaviour.traffic import INTERVAL
from ..solvers.errors import FootworkError
from ..solvers.rig.keyer import Keys
from .baking import Bake, touch_notes
from .casting import Actor, Task, cast_of, read_set
from .common import Cast, about, current_scene, require_armature

MAX_CHARACTERS = 1000
_LONGEST = 900.0  # seconds for which moving things are read


@dataclass(frozen=True)
class PlanBake(Bake):
    behaviours: list[tuple[str, int, int]]  # with the first and the last frame of each


@dataclass(frozen=True)
class Planned:
    bakes: dict[str, PlanBake] = field(default_factory=dict)  # by the armature's name
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        several = len(self.bakes) + len(self.failures) > 1
        notes = [f"{name}: " * several + note for name, bake in self.bakes.items() for note in bake.notes]
        return notes + list(self.failures.values())

    @property
    def summary(self) -> str:
        found, total = list(self.bakes.values()), len(self.bakes) + len(self.failures)
        if self.failures:
            return f"Planned {len(found)} of {total} characters; click here to see why."
        who = f"{total} characters, " * (total > 1)
        return f"Planned {who}frames {found[0].frame_start} to {max(each.frame_end for each in found)}"


def _hanging(scene: Any, set_: Set, plan: Plan, actor: Actor) -> list[str]:
    """Warnings for items that are taken from, or left in, the air."""
    notes, objects = [], scene.objects
    for name in dict.fromkeys(hold.item for hold in plan.holds if hold.item not in actor.held):
        if items.unsupported(objects[name], scene, set_.items[name], set_.items[name].origin):
            notes.append(f'Nothing is under "{name}"; move it on frame {actor.first}, and plan again on that frame.')
    for task in (task for task in actor.tasks if task.kind == "PUT_DOWN"):
        item, place = objects.get(task.item), objects.get(task.target)
        if item and place and items.unsupported(item, scene, set_.items[task.item], goals.place_of(place, scene)):
            notes.append(f'"{task.item}" is set down in the air; move "{task.target}" onto a surface.')
    return notes


def _write(actor: Actor, set_: Set, plan: Plan, keys: Keys, course: Array, matrices: dict[str, Array]) -> PlanBake:
    rig, scene = actor.baker.subject.find()
    if gone := [hold.item for hold in plan.holds if hold.item not in scene.objects]:
        raise FootworkError(f'"{gone[0]}" was deleted or renamed during the bake, so nothing was keyed.')
    first, replaces = actor.first, not actor.baker.keeps
    notes = plan.notes + touch_notes(plan.hits, first) + _hanging(scene, set_, plan, actor)
    bake = actor.baker.write(keys, first, notes, actor.turns_off, refreshes=False)
    carried = dict.fromkeys(hold.item for hold in plan.holds)
    for name, _, _, last in plans.holds_of(rig) if replaces or actor.turns_off else ():
        if name not in carried and last > first and (item := scene.objects.get(name)):
            items.keep_earlier_keys(item, first)
            if bakes.last_bake(item):
                bakes.detach(item, "bake")
    for name in carried:
        items.key_item(
            scene.objects[name], scene, matrices[name], [hold for hold in plan.holds if hold.item == name], first
        )
    if not actor.follows_on and not replaces:
        plans.forget(rig)
    holds = [(hold.item, hold.sides, hold.first, hold.first + len(hold.turns) - 1) for hold in plan.holds]
    plans.store(rig, plan.behaviours, course, holds, first)
    rows = [(row.name, row.frame_start, row.frame_end) for row in rig.footwork.plan.planned if row.frame_start >= first]
    return PlanBake(**vars(bake), behaviours=rows)


def plan_job(rigs: Any, frame_start: int | None = None, tasks: list[Task] | None = None) -> Job:
    """`plan`, split up for running in the background. `tasks` are done in place of each character's own."""
    rigs, scene = list(dict.fromkeys(rigs)) if isinstance(rigs, Sequence) else [rigs], current_scene()
    for rig in rigs or [None]:
        require_armature(rig)
    if len(rigs) > MAX_CHARACTERS:
        raise FootworkError(
            f"{len(rigs):,} characters are selected, over the limit of {MAX_CHARACTERS:,}; plan them in groups."
        )
    first = scene.frame_current if frame_start is None else frame_start
    names, scene_id, result = {rig.session_uid: rig.name for rig in rigs}, scene.session_uid, Planned()

    def fail(name: str, error: FootworkError) -> None:
        sentence = str(error) if str(error).startswith('In "') else f'In "{name}", {error}'
        if len(names) == 1:
            raise FootworkError(sentence) from None
        result.failures[name] = sentence

    def find_scene() -> Any:
        if (found := find_again(bpy.data.scenes, scene_id)) is None:
            raise FootworkError("The scene was deleted during the bake, so nothing was keyed.")
        return found

    def steps() -> Steps:
        actors, cast = [], Cast(find_scene())
        for done, (uid, name) in enumerate(names.items()):
            route_view.dead_ends.pop(uid, None)
            try:
                if rig := find_again(find_scene().objects, uid):
                    actors.append(Actor(rig, find_scene(), cast, first, tasks))
            except FootworkError as error:
                fail(name, error)
            if len(names) > 1:
                yield 0.15 * done / len(names)
        if not actors:
            raise FootworkError(
                next(iter(result.failures.values()), "The characters were deleted, so nothing was keyed.")
            )
        scene = find_scene()
        seconds = max((scene.frame_end - first) / frame_rate(scene), *(actor.seconds(scene) for actor in actors))
        frames = first + np.arange(int(min(seconds, _LONGEST) / INTERVAL) + 1) * INTERVAL * frame_rate(scene)
        with about(actors[0].name):
            set_, matrices = read_set(scene, actors, frames)
        errands = {}
        for actor in actors:
            try:
                errands[actor] = actor.errands(scene, frames)
            except FootworkError as error:
                fail(actor.name, error)
        agents = cast_of(set_, errands)
        outcomes = yield Work(_solve, (set_, agents), 0.15, 0.85)
        for actor in list(outcomes):
            outcome = outcomes.pop(actor)  # a crowd's keys are large, and Blender is about to have them all
            if isinstance(outcome, BlockedError):
                route_view.dead_ends[actor.baker.subject.find()[0].session_uid] = outcome.reached
            try:
                if isinstance(outcome, FootworkError):
                    raise FootworkError(f"{outcome}{actor.burden}")
                result.bakes[actor.name] = _write(actor, set_, outcome[0], outcome[1], outcome[2], matrices)
            except FootworkError as error:
                fail(actor.name, error)
        if not result.bakes:
            raise FootworkError(next(iter(result.failures.values())))
        scene = find_scene()
        scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
        return result

    return Job(f"Planning {next(iter(names.values())) if len(names) == 1 else f'{len(names)} characters'}", steps())


def _solve(set_: Set, agents: dict[Agent, Actor], progress: Progress) -> dict[Actor, Any]:
    found: dict[Actor, Any] = {}
    outcomes = Planner(set_, list(agents)).plans(lambda share: progress(0.85 * share)) if agents else {}
    for done, (agent, plan) in enumerate(outcomes.items()):
        report = partial(lambda done, _: progress(0.85 + 0.15 * done / len(agents)), done)
        found[agents[agent]] = plan if isinstance(plan, FootworkError) else (plan, *agents[agent].keys(plan, report))
    return found


def plan(rigs: Any, frame_start: int | None = None) -> Planned:
    """Keys one character, or a list of them, doing its tasks or going to its goal, from the current frame.

    Of several, those that have no plan are in `failures`, and the rest are keyed.
    """
    return plan_job(rigs, frame_start).run()


def pick_and_place_job(rig: Any, item: Any, destination: Any, frame_start: int | None = None) -> Job:
    """`pick_and_place`, split up for running in the background."""
    require_armature(rig)
    if rig in (item, destination, *ancestors(item)) or item in (destination, *ancestors(destination)):
        raise FootworkError(
            f'In "{rig.name}", the item and its destination must be two other objects; choose them again.'
        )
    return plan_job(rig, frame_start, [Task("PUT_DOWN", destination.name, item.name)])


def pick_and_place(rig: Any, item: Any, destination: Any, frame_start: int | None = None) -> PlanBake:
    """Keys the character fetching `item` and setting its origin down at `destination`. The item is keyed too."""
    return pick_and_place_job(rig, item, destination, frame_start).run().bakes[rig.name]
