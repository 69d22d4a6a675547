"""Evaluates an armature's animation without disturbing the scene."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.arrays import Array
from ..keys import companions, nla
from .outside import copy_working_parts


class Understudy:
    """A copy of the armature in a scene of its own, so that no mesh is evaluated and the current frame stays."""

    def __init__(self, stage: Any, double: Any) -> None:
        self.stage, self.double = stage, double

    def at(self, frame: float) -> Any:
        """The dependency graph on this frame."""
        self.stage.frame_set(int(frame // 1), subframe=float(frame % 1))
        return self.stage.view_layers[0].depsgraph

    def hold_parent(self, parent_space: Array) -> None:
        """Puts something that stays there in place of an object that it is the child of."""
        double = self.double
        if double.parent and double.parent_type == "OBJECT" and not double.constraints:
            holder = bpy.data.objects.new("Footwork", None)
            self.stage.collection.objects.link(holder)
            double.parent = holder
            double.matrix_parent_inverse = Matrix(parent_space.tolist())


@contextmanager
def understudy(rig: Any, scene: Any, others: Iterable[Any] = ()) -> Iterator[Understudy]:
    """`others` are objects to evaluate along with it."""
    stage = bpy.data.scenes.new("Footwork")
    double = rig.copy()
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        double.hide_viewport = False
        double.property_unset("footwork")  # Blender would copy every action that the take points to
        for obj in (double, *copy_working_parts(rig, double)):
            stage.collection.objects.link(obj)
        for obj in set(others):  # a constraint brings in even an object that is disabled in viewports
            holder: Any = bpy.data.objects.new("Footwork", None)
            holder.constraints.new("COPY_LOCATION").target = obj
            if obj.animation_data:  # Blender skips keys that nothing depends on
                read = holder.driver_add("empty_display_size").driver.variables.new().targets[0]
                read.id, read.data_path = obj, "footwork.pin_influence"
            stage.collection.objects.link(holder)
        yield Understudy(stage, double)
    finally:
        bpy.data.batch_remove({double, *stage.collection.objects, stage})


def sample_bones(rig: Any, scene: Any, names: list[str], frames: Iterable[int], action: Any = None) -> Array:
    """(frame, bone, 4, 4) world matrices. With `action`, that alone plays."""
    with understudy(rig, scene) as actor:
        if action is not None:
            play_only(actor.double, action)
        matrices = []
        for frame in frames:
            posed = actor.double.evaluated_get(actor.at(frame))
            matrices.append([posed.matrix_world @ posed.pose.bones[name].matrix for name in names])
        return np.array(matrices, dtype=float)


def play_only(double: Any, action: Any) -> None:
    for obj, own in companions.players(double, action):
        data = obj.animation_data or obj.animation_data_create()
        data.use_nla = False
        nla.activate(data, own)
