"""Editing a character's tasks and behaviours."""

from typing import Any

from ..scene import libraries
from ..scene.plan_settings import TASKS
from ..solvers.behaviour.kinds import COSTS
from ..solvers.errors import FootworkError
from .clips import add_actions
from .common import about, require_armature


def add_task(rig: Any, kind: str, target: Any = None, item: Any = None, seconds: float = 1.0) -> Any:
    """`kind` is GO (to `target`), PICK_UP (`item`), PUT_DOWN (`item`, at `target`) or WAIT. It goes last."""
    require_armature(rig)
    if kind not in (kinds := [each[0] for each in TASKS]):
        raise FootworkError(f'There is no task "{kind}"; choose one of {", ".join(kinds)}.')
    plan = rig.footwork.plan
    task, plan.active_task = plan.tasks.add(), len(plan.tasks) - 1
    task.kind, task.target, task.item, task.seconds = kind, target, item, seconds
    return task


def add_behaviour(rig: Any, source: Any, name: str = "") -> Any:
    """From an action of the rig's own, or the name of a clip in its library."""
    if not isinstance(source, str):
        source = add_actions(rig, [source]).names[0]
    with about(rig.name):
        if source not in libraries.stored_clips(rig):
            raise FootworkError(f'the library has no clip "{source}"; choose one in the list.')
    own, name = rig.footwork.plan.own_behaviours, name or source
    names = (name, *(f"{name}.{count:03}" for count in range(1, len(own) + 2)))
    name, added = next(each for each in names if each not in own and each not in COSTS), own.add()
    added.name, added.clip = name, source
    return added
