"""Makes a click on a print select the print. Blender takes the nearest surface within five pixels: the floor."""

from typing import Any

import bpy
import numpy as np
from bpy_extras import view3d_utils

from ...scene.lookup import active_rig, is_print
from ...scene.space import metres_per_unit
from .. import watcher


def print_under(context: Any, location: Any) -> Any:
    shown = watcher.snapshot(active_rig(context))
    if shown is None:
        return None
    view = context.region, context.region_data, location
    origin = view3d_utils.region_2d_to_origin_3d(*view, clamp=1000)
    direction = view3d_utils.region_2d_to_vector_3d(*view)
    unit = metres_per_unit(context.scene)
    misses = np.linalg.norm(np.cross(shown.placed.positions - np.array(origin) * unit, np.array(direction)), axis=1)
    if misses.min() > 0.5 * shown.character.leg:  # spares a ray through the whole scene on most mouse moves
        return None
    found = context.scene.ray_cast(context.evaluated_depsgraph_get(), origin, direction)[4]
    return found if is_print(found) and not found.hide_select and not found.select_get() else None


class FOOTWORK_GT_prints(bpy.types.Gizmo):
    bl_idname = "FOOTWORK_GT_prints"
    __slots__ = ("pick",)

    def draw(self, context: Any) -> None:
        pass

    def test_select(self: Any, context: Any, location: Any) -> int:
        found = print_under(context, location)
        if found is None:
            return -1
        self.pick.footprint = found.name
        return 0


class FOOTWORK_GGT_prints(bpy.types.GizmoGroup):
    bl_label = "Footwork Prints"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.mode == "OBJECT" and watcher.snapshot(active_rig(context)) is not None

    def setup(self, context: Any) -> None:
        gizmo: Any = self.gizmos.new(FOOTWORK_GT_prints.bl_idname)
        gizmo.pick = gizmo.target_set_operator("footwork.select_footprint")


CLASSES: tuple[type, ...] = (FOOTWORK_GT_prints, FOOTWORK_GGT_prints)
