"""Solves again all that a scene holds: each character's bakes from the bottom of its stack up, each in its place."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ..scene import bakes, libraries, movers, nla, recipes
from ..scene.lookup import played_range, print_objects
from ..scene.physics import saved_take
from ..scene.recordings import moved_bones
from ..scene.settings import require_known_format
from ..solvers.errors import FootworkError
from .baking import Bake, bake_footprints
from .casting import Task
from .common import about, current_scene
from .overlap import follow_through
from .overlays import bake_pins, plant_feet
from .physics import Simulation, replay_physics, simulate
from .planning import plan_job
from .retargeting import retarget
from .treadmill import treadmill
from .walking import walk_to

_KINDS = ("bake", *bakes.OVERLAYS)
_TITLES = {"": "Footprints", "WALK": "Walk To", "PLAN": "Plan", "RETARGET": "Retarget", "TREADMILL": "Treadmill"}
_TITLES |= bakes.OVERLAYS


@dataclass(frozen=True)
class Solved:
    lines: list[str] = field(default_factory=list)  # one for each result
    notes: list[str] = field(default_factory=list)
    fallen: list[str] = field(default_factory=list)  # the characters that lost their animation under physics


@dataclass(frozen=True)
class _Step:
    tool: str  # a maker, or the kind of an overlay
    first: int
    action: Any = None  # that it replaces
    asked: dict[str, Any] = field(default_factory=dict)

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
            step = _Step(tool, bakes.frames_of(action)[0], action, asked)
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
        plans = settings.plan.tasks or others or scene.footwork.tool == "PLAN" or any(map(movers.may_move, obstacles))
        return [_Step("PLAN" if plans else "WALK", scene.frame_start)]
    return [_Step("pin_bake", scene.frame_start, asked={"frames": played_range(scene)})] if settings.pins else []


@contextmanager
def _in_place(rig: Any, step: _Step) -> Iterator[None]:
    """Inside, the rig is as it was when this result was its last. The new one then takes its place in the stack."""
    if step.action is None:
        yield
        return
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


def _overlay(rig: Any, step: _Step, scheduler: str) -> Bake:
    asked, ease = step.asked, rig.footwork.rules.ease * (step.tool != "overlap_bake" or not rig.footwork.overlap.loop)
    first, last = asked.get("frames") or (step.first + ease, bakes.frames_of(step.action)[1] - ease)
    if step.tool == "physics_bake":
        result = simulate(rig, first, last, asked.get("seed"), asked.get("mode") or saved_take(rig).mode, scheduler)
        return replay_physics(rig, True) if asked.get("is_trimmed") and rig.footwork.physics.can_trim else result
    if step.tool == "overlap_bake":
        return follow_through(rig, asked.get("bones") or sorted(moved_bones(rig, step.action, None)), first, last)
    return (bake_pins if step.tool == "pin_bake" else plant_feet)(rig, first, last)


def _alone(rig: Any, step: _Step, scheduler: str) -> Bake:
    asked, walk, objects = step.asked, rig.footwork.walk, current_scene().objects
    if step.tool in bakes.OVERLAYS:
        return _overlay(rig, step, scheduler)
    if step.tool == "WALK":
        return walk_to(rig, step.first)
    if step.tool == "RETARGET":
        source = _named(objects, asked["source"], "the source") if asked["is_object"] else asked["source"]
        options = {name: asked[name] for name in ("keep_timing", "at_source", "source_rate", "join")}
        return retarget(rig, source, frame_start=asked["frame"], **options)
    if step.tool == "TREADMILL":
        action = _named(bpy.data.actions, asked.get("action"), "the cycle") or walk.cycle
        curve = _named(objects, asked["curve"], "the path") if "curve" in asked else walk.cycle_curve
        return treadmill(rig, action, curve, asked.get("speed", walk.cycle_speed), step.first)
    return bake_footprints(rig, rig.footwork.start_frame)


def _together(group: dict[Any, _Step]) -> dict[Any, Bake]:
    rig, step = next(iter(group.items()))
    tasks = [Task(**each) for each in step.asked.get("tasks") or ()]
    with about(rig.name):
        for name in (name for task in tasks for name in (task.item, task.target)):
            _named(current_scene().objects, name, "the object")
    planned = plan_job(list(group), step.first, tasks or None).run()
    if planned.failures:
        raise FootworkError(next(iter(planned.failures.values())))
    return {rig: planned.bakes[rig.name] for rig in group}


def _next_group(queues: dict[Any, list[_Step]]) -> dict[Any, _Step]:
    """Plans wait until the others have moved, since they keep out of their way. Those of one frame go together."""
    heads = {rig: steps[0] for rig, steps in queues.items() if steps}
    rig, step = min(heads.items(), key=lambda each: (each[1].tool == "PLAN", each[1].first))
    if step.tool != "PLAN" or step.reads != "goal":
        return {rig: step}
    return {
        rig: each for rig, each in heads.items() if (each.tool, each.reads, each.first) == ("PLAN", "goal", step.first)
    }


def solve_again(rigs: Any = None, scheduler: str = "") -> Solved:
    """Solves the results of these armatures, or of all in the scene, from what they were asked and what is there now.

    A failure raises, and leaves those before it solved. `scheduler` is the address of a Dask cluster, for physics.
    """
    scene, solved, queues = current_scene(), Solved(), {}
    for rig in [obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library] if rigs is None else rigs:
        with about(rig.name):
            require_known_format(rig)
            queues[rig] = _baked_steps(rig) if any(map(bakes.is_bake, nla.stack(rig))) else _first_steps(rig, scene)
            if queues[rig]:
                bakes.require_keyable(rig)
        for step in list(queues[rig]):
            if reason := _reason_to_keep(rig, step):
                solved.notes.append(f"{rig.name}: The result of {_TITLES[step.tool]} is kept, because {reason}.")
                queues[rig].remove(step)
    while any(queues.values()):
        group = _next_group(queues)
        rig, step = next(iter(group.items()))
        with ExitStack() as stack, about(rig.name):
            for each in group:
                stack.enter_context(_in_place(each, queues[each].pop(0)))
            results = _together(group) if step.tool == "PLAN" else {rig: _alone(rig, step, scheduler)}
        for rig, bake in results.items():
            solved.lines.append(f"{rig.name}: {_TITLES[step.tool]}, frames {bake.frame_start} to {bake.frame_end}")
            solved.notes.extend(f"{rig.name}: {note}" for note in bake.notes)
            solved.fallen.extend([rig.name] * (isinstance(bake, Simulation) and bake.lost_frame is not None))
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return solved
