"""Editing a character's tasks and behaviours."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..scene import libraries
from ..scene.set.goals import MARKER
from ..scene.set.members import ancestors
from ..scene.settings.plans import TASKS
from ..solvers.behaviour.kinds import COSTS
from ..solvers.errors import FootworkError
from .clips import add_actions
from .common import about, current_scene, require_armature, view_layer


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


def mark_place(item: Any, place: Sequence[float], marker: Any = None) -> Any:
    """Returns a marker, this one or a new one, where the origin of `item` is when that stands on this point."""
    scene = current_scene()
    meshes = [obj for obj in (item, *item.children_recursive) if obj.type == "MESH"]
    if not meshes or item.find_armature() or any(obj.type == "ARMATURE" for obj in ancestors(item)):
        raise FootworkError(f'"{item.name}" has no shape, or is part of a character; choose a prop.')
    corners = np.array([obj.matrix_world @ Vector(corner) for obj in meshes for corner in obj.bound_box])
    foot = np.r_[(corners.min(axis=0) + corners.max(axis=0))[:2] / 2, corners[:, 2].min()]
    if marker is None or MARKER not in marker or marker.name not in scene.objects:
        marker = bpy.data.objects.new(f"{item.name} Place", None)
        marker.empty_display_type = "SPHERE"
        marker.empty_display_size = np.ptp(corners, axis=0).max() / 2
        marker[MARKER] = True
        scene.collection.objects.link(marker)
    marker.location = np.add(place, item.matrix_world.translation) - foot
    view_layer().update()
    return marker


def add_carry(rig: Any, item: Any, place: Sequence[float]) -> Any:
    """Adds the task of standing `item` on this point, with a marker to move. It replaces a last task for that item."""
    require_armature(rig)
    tasks = rig.footwork.plan.tasks
    last = tasks[-1] if tasks and (tasks[-1].kind, tasks[-1].item) == ("PUT_DOWN", item) else None
    marker = mark_place(item, place, last and last.target)
    task = last or add_task(rig, "PUT_DOWN", item=item)
    task.target = marker
    return task
