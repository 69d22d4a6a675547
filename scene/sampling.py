"""Evaluates an armature's animation without disturbing the scene."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..solvers.arrays import Array
from . import actions


def sample_bones(
    rig: Any, scene: Any, names: list[str], frames: Iterable[int], action: Any = None, basis: Any = None
) -> Array:
    """(frame, bone, 4, 4) world matrices. With `action`, that alone plays, on an object that starts at `basis`.

    It runs on a copy of the armature in a scene of its own, so no mesh is evaluated and the current frame stays.
    """
    stage = bpy.data.scenes.new("Footwork")
    double = rig.copy()
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        double.hide_viewport = False
        stage.collection.objects.link(double)
        if action is not None:
            data = double.animation_data or double.animation_data_create()
            data.use_nla, data.action_blend_type, data.action_influence = False, "REPLACE", 1.0
            actions.assign(data, action)
            double.matrix_basis = basis
        matrices = []
        for frame in frames:
            stage.frame_set(int(frame))
            posed = double.evaluated_get(stage.view_layers[0].depsgraph)
            matrices.append([posed.matrix_world @ posed.pose.bones[name].matrix for name in names])
        return np.array(matrices, dtype=float)
    finally:
        bpy.data.batch_remove([double, stage])
