"""Evaluates an armature's animation without disturbing the scene."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ..keys import actions, nla


class Understudy:
    """A copy of the armature in a scene of its own, so that no mesh is evaluated and the current frame stays."""

    def __init__(self, stage: Any, double: Any) -> None:
        self.stage, self.double = stage, double

    def at(self, frame: float) -> Any:
        """The dependency graph on this frame."""
        self.stage.frame_set(int(frame // 1), subframe=float(frame % 1))
        return self.stage.view_layers[0].depsgraph


@contextmanager
def understudy(rig: Any, scene: Any, others: Iterable[Any] = ()) -> Iterator[Understudy]:
    """`others` are objects to evaluate along with it."""
    stage = bpy.data.scenes.new("Footwork")
    double = rig.copy()
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        double.hide_viewport = False
        double.property_unset("footwork")  # Blender would copy every action that the take points to
        stage.collection.objects.link(double)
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


def sample_bones(
    rig: Any,
    scene: Any,
    names: list[str],
    frames: Iterable[int],
    action: Any = None,
    unkeyed: dict[str, list[float]] | None = None,
) -> Array:
    """(frame, bone, 4, 4) world matrices. With `action`, that alone plays, over these `unkeyed` values by data path."""
    with understudy(rig, scene) as actor:
        if action is not None:
            data = actor.double.animation_data or actor.double.animation_data_create()
            for track in list(data.nla_tracks):
                data.nla_tracks.remove(track)
            nla.activate(data, action)
        for path, values in (unkeyed or {}).items():
            actions.set_value(actor.double, path, values)
        matrices = []
        for frame in frames:
            posed = actor.double.evaluated_get(actor.at(frame))
            matrices.append([posed.matrix_world @ posed.pose.bones[name].matrix for name in names])
        return np.array(matrices, dtype=float)
