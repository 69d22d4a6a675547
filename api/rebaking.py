"""Solves again all that a scene holds: each character's bakes from the bottom of its stack up, each in its place."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..scene import libraries
from ..scene.clock import played_range
from ..scene.jobs import Job, Steps, Work
from ..scene.keys import bakes, nla, recipes
from ..scene.lookup import find_again, print_objects
from ..scene.physics import saved_take
from ..scene.rig.recordings import moved_bones
from ..scene.set.stillness import Stillness
from ..scene.settings.objects import require_known_format
from ..solvers.arrays import mix
from ..solvers.errors import FootworkError
from .baking import Bake, bake_job
from .casting import Task
from .common import Subject, about, current_scene
from .overlap import follow_through_job
from .overlays import bake_pins_job, plant_feet_job
from .physics import Simulation, replay_physics_job, simulate_job
from .planning import plan_job
from .retargeting import retarget_job
from .treadmill import treadmill_job
from .walking import walk_to_job

_KINDS = ("bake", *bakes.OVERLAYS)
_TITLES = bakes.MAKERS | bakes.OVERLAYS


@dataclass(frozen=True)
class Solved:
    lines: list[str] = field(default_factory=list)  # one for each result
    notes: list[str] = field(default_factory=list)
    fallen: list[str] = field(default_factory=list)  # the characters that lost their animation under physics

    @property
    def summary(self) -> str:
        return f"Solved {len(self.lines)} result{'s' * (len(self.lines) != 1)} again"


@dataclass(frozen=True)
class _Step:
    tool: str  # a maker, or the kind of an overlay
    first: int
    action_id: int = 0  # of the action that it replaces
    asked: dict[str, Any] = field(default_factory=dict)

    @property
    def action(self) -> Any:
        return find_again(bpy.data.actions, self.action_id)

    @property
    def reads(self) -> str:
        """A character has one goal, so only the last result that went to it can be solved again."""
        has_own = self.asked.get("curve") or self.asked.get("tasks")
        return "goal" if self.tool in ("WALK", "PLAN", "TREADMILL") and not has_own else self.tool


def _baked_steps(rig: Any) -> list[_Step]:
    settings, latest = rig.footwork, dict[str, _Step]()
    for action in filter(bakes.is_bake, nla.stack(rig)):
        asked, kind = recipes.read(action), next((kind for kind in _KINDS if getattr(settings, kind) == action), None)
        tool = settings.baked_by if kind == "bake" else kind or asked.get("maker")
        if tool is not None:
            step = _Step(tool, bakes.frames_of(action)[0], action.session_uid, asked)
            latest.pop(step.reads, None)
            latest[step.reads] = step
    prints = latest.get("")
    if prints and not (print_objects(rig) and (prints.action == settings.bake or settings.is_kept)):
        del latest[""]
    return [step for step in latest.values() if not step.asked.get("is_frozen")]


def _first_steps(rig: Any, scene: Any) -> list[_Step]:
    """For a character that has been given something to do, and has never been baked."""
    settings = rig.footwork
    if print_objects(rig):
        return [_Step("", settings.start_frame)]
    if settings.plan.tasks or settings.goal:
        others = [obj for obj in scene.objects if obj.type == "ARMATURE" and obj != rig and obj.footwork.goal]
        obstacles = scene.footwork.obstacles.all_objects if scene.footwork.obstacles else ()
        plans = (
            settings.plan.tasks
            or others
            or scene.footwork.tool == "PLAN"
            or any(Stillness().whole(obj) > 0 for obj in obstacles)
        )
        return [_Step("PLAN" if plans else "WALK", scene.frame_start)]
    return [_Step("pin_bake", scene.frame_start, asked={"frames": played_range(scene)})] if settings.pins else []


@contextmanager
def _in_place(rig: Any, step: _Step) -> Iterator[None]:
    """Inside, the rig is as it was when this result was its last. The new one then takes its place in the stack."""
    if not step.action_id:
        yield
        return
    if not nla.player_of(rig, step.action):
        raise FootworkError(f"the result of {_TITLES[step.tool]} was taken off while it was solved; solve again.")
    settings, kind = rig.footwork, step.tool if step.tool in bakes.OVERLAYS else "bake"
    saved = {name: getattr(settings, name) for name in (*_KINDS, "output", "baked_by", "is_kept")}
    is_last, home, covers = saved[kind] == step.action, settings.home[:], nla.above(rig, step.action)
    covering = [user.action for user in reversed(covers)]
    settings.output = "ACTION" if nla.player_of(rig, step.action) == rig.animation_data else "NLA"
    with nla.on_top(rig, step.action):
        for action in covering:
            bakes.restore_unkeyed(rig, action)
        for each in _KINDS:
            setattr(settings, each, step.action if each == kind else None)
        if kind == "bake":
            settings.baked_by, settings.home = step.tool, step.asked.get("home", home)
        try:
            yield
        finally:
            if is_last:
                saved[kind] = getattr(settings, kind)
            if kind == "bake" and not is_last:
                settings.home = home
            for name, value in saved.items():
                setattr(settings, name, value)


def _named(owners: Any, name: str | None, use: str) -> Any:
    if name and name not in owners:
        raise FootworkError(f'{use} "{name}" has been deleted or renamed; bake it again in Blender.')
    return owners[name] if name else None


def _reason_to_keep(rig: Any, step: _Step) -> str:
    source = step.asked.get("source") or ""
    if step.tool in bakes.OVERLAYS:
        return "you have changed its keys" if step.action and bakes.is_edited(step.action) else ""
    if step.tool != "RETARGET" or step.asked.get("is_object") or source in libraries.stored_clips(rig):
        return ""
    return "" if source and Path(bpy.path.abspath(source)).is_file() else "its source is not to be found"


def _overlay(rig: Any, step: _Step, scheduler: str) -> Job:
    asked, ease = step.asked, rig.footwork.rules.ease * (step.tool != "overlap_bake" or not rig.footwork.overlap.loop)
    first, last = asked.get("frames") or (step.first + ease, bakes.frames_of(step.action)[1] - ease)
    if step.tool == "physics_bake":
        return simulate_job(rig, first, last, asked.get("seed"), asked.get("mode") or saved_take(rig).mode, scheduler)
    if step.tool == "overlap_bake":
        return follow_through_job(rig, asked.get("bones") or sorted(moved_bones(rig, step.action, None)), first, last)
    return (bake_pins_job if step.tool == "pin_bake" else plant_feet_job)(rig, first, last)


def _alone(rig: Any, step: _Step, scheduler: str) -> Job:
    asked, walk, objects = step.asked, rig.footwork.walk, current_scene().objects
    if step.tool in bakes.OVERLAYS:
        return _overlay(rig, step, scheduler)
    if step.tool == "WALK":
        return walk_to_job(rig, step.first)
    if step.tool == "RETARGET":
        source = _named(objects, asked["source"], "the source") if asked["is_object"] else asked["source"]
        options = {name: asked[name] for name in ("keep_timing", "at_source", "source_rate", "join")}
        return retarget_job(rig, source, frame_start=asked["frame"], **options)
    if step.tool == "TREADMILL":
        action = _named(bpy.data.actions, asked.get("action"), "the cycle") or walk.cycle
        curve = _named(objects, asked["curve"], "the path") if "curve" in asked else walk.cycle_curve
        return treadmill_job(rig, action, curve, asked.get("speed", walk.cycle_speed), step.first)
    return bake_job(rig, rig.footwork.start_frame)


def _solving(group: dict[Subject, _Step], scheduler: str) -> Steps:
    """Returns each character's new result."""
    subject, step = next(iter(group.items()))
    if step.tool != "PLAN":
        return {subject: (yield from _alone(subject.find()[0], step, scheduler).steps)}
    tasks = [Task(**each) for each in step.asked.get("tasks") or ()]
    for name in (name for task in tasks for name in (task.item, task.target)):
        _named(current_scene().objects, name, "the object")
    planned = yield from plan_job([each.find()[0] for each in group], step.first, tasks or None).steps
    if planned.failures:
        raise FootworkError(next(iter(planned.failures.values())))
    return {each: planned.bakes[each.name] for each in group}


def _trimming(subject: Subject) -> Steps:
    return {subject: (yield from replay_physics_job(subject.find()[0], True).steps)}


def _in_their_places(group: dict[Subject, _Step], steps: Steps, share: Callable[[float], Any]) -> Steps:
    """Whenever it yields, the stack is whole again, so that Esc, undo and saving find nothing muted."""
    answer = None
    with closing(steps), about(next(iter(group)).name):
        while True:
            with ExitStack() as stack:
                for subject, step in group.items():
                    stack.enter_context(_in_place(subject.find()[0], step))
                try:
                    asked = steps.send(answer)
                except StopIteration as done:
                    return done.value
            if isinstance(asked, Work):
                answer = yield replace(asked, start=share(asked.start), end=share(asked.end))
            else:
                answer = yield share(asked)


def _next_group(queues: dict[Subject, list[_Step]]) -> dict[Subject, _Step]:
    """Plans wait until the others have moved, since they keep out of their way. Those of one frame go together."""
    heads = {subject: steps[0] for subject, steps in queues.items() if steps}
    subject, step = min(heads.items(), key=lambda each: (each[1].tool == "PLAN", each[1].first))
    if step.tool != "PLAN" or step.reads != "goal":
        return {subject: step}
    wanted = "PLAN", "goal", step.first
    return {subject: each for subject, each in heads.items() if (each.tool, each.reads, each.first) == wanted}


def _queue_of(rig: Any, scene: Any, notes: list[str]) -> list[_Step]:
    with about(rig.name):
        require_known_format(rig)
        steps = _baked_steps(rig) if any(map(bakes.is_bake, nla.stack(rig))) else _first_steps(rig, scene)
        if steps:
            bakes.require_keyable(rig)
    reasons = [(step, _reason_to_keep(rig, step)) for step in steps]
    notes += [f"{rig.name}: The result of {_TITLES[step.tool]} is kept, because {why}." for step, why in reasons if why]
    return [step for step, why in reasons if not why]


def solve_again_job(rigs: Any = None, scheduler: str = "") -> Job:
    """`solve_again`, split up for running in the background."""
    scene, solved = current_scene(), Solved()
    rigs = [obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library] if rigs is None else rigs
    queues = {Subject(rig, scene): _queue_of(rig, scene, solved.notes) for rig in rigs}
    total = sum(map(len, queues.values()))

    def steps() -> Steps:
        while any(queues.values()):
            group = _next_group(queues)
            subject, step = next(iter(group.items()))
            share = partial(mix, len(solved.lines) / total, (len(solved.lines) + len(group)) / total)
            results: dict[Subject, Bake] = yield from _in_their_places(group, _solving(group, scheduler), share)
            if step.asked.get("is_trimmed") and subject.find()[0].footwork.physics.can_trim:
                again = {subject: replace(step, action_id=results[subject].action.session_uid)}
                results = yield from _in_their_places(again, _trimming(subject), share)
            for subject, bake in results.items():
                queues[subject].pop(0)
                name = subject.name
                solved.lines.append(f"{name}: {_TITLES[step.tool]}, frames {bake.frame_start} to {bake.frame_end}")
                solved.notes.extend(f"{name}: {note}" for note in bake.notes)
                solved.fallen.extend([name] * (isinstance(bake, Simulation) and bake.lost_frame is not None))
        scene = current_scene()
        scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
        return solved

    return Job("Solving again", steps())


def solve_again(rigs: Any = None, scheduler: str = "") -> Solved:
    """Solves the results of these armatures, or of all in the scene, from what they were asked and what is there now.

    A failure raises, and leaves those before it solved. `scheduler` is the address of a Dask cluster, for physics.
    """
    return solve_again_job(rigs, scheduler).run()
