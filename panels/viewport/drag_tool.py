"""The toolbar's Drag tool: a dot on each joint, which starts `footwork.drag`."""

from typing import Any

import bpy
import numpy as np

from ...scene.lookup import active_rig
from ...solvers.arrays import Array
from .. import drawing, watcher

NAME = "footwork.drag_tool"
_REACH = 14  # pixels
hovered: tuple[str, bool] | None = None


def is_active(context: Any) -> bool:
    tool = context.workspace and context.workspace.tools.from_space_view3d_mode(context.mode)
    return bool(tool and tool.idname == NAME)


def grips(context: Any) -> tuple[list[tuple[str, bool]], Array]:
    """Each bone that can be dragged, whether by its tail, and the (grip, xy) pixels. Selected bones are offered too."""
    rig = active_rig(context)
    live = watcher.body(rig)
    if live is None or live.rigging is None:
        return [], np.zeros((0, 2))
    more = [(pin.bone, pin.at_tail) for pin in rig.footwork.pins]
    more += [
        (bone.name, False) for bone in (context.selected_pose_bones or ())[:8] if bone.name in live.rigging.stand_ins
    ]
    bones = rig.pose.bones
    found = [each for each in dict.fromkeys(live.grips + more) if each[0] in bones]
    points = [rig.matrix_world @ (bones[name].tail if at_tail else bones[name].head) for name, at_tail in found]
    return found, drawing.to_pixels(context, np.reshape(points, (-1, 3)))


class FOOTWORK_GT_joints(bpy.types.Gizmo):
    bl_idname = "FOOTWORK_GT_joints"
    __slots__ = ("pick",)

    def draw(self, context: Any) -> None:
        pass

    def test_select(self: Any, context: Any, location: Any) -> int:
        global hovered
        found, pixels = grips(context)
        away = np.linalg.norm(pixels - location, axis=1)
        nearest = found[away.argmin()] if len(found) and away.min() < _REACH * drawing.ui_scale() else None
        if nearest != hovered:
            hovered = nearest
            context.region.tag_redraw()
        if nearest is None:
            return -1
        self.pick.bone, self.pick.at_tail = nearest
        return 0


class FOOTWORK_GGT_joints(bpy.types.GizmoGroup):
    bl_idname = "FOOTWORK_GGT_joints"
    bl_label = "Footwork Joints"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_active(context) and active_rig(context) is not None

    def setup(self, context: Any) -> None:
        gizmo: Any = self.gizmos.new(FOOTWORK_GT_joints.bl_idname)
        gizmo.pick = gizmo.target_set_operator("footwork.drag")

    @classmethod
    def setup_keymap(cls, keyconfig: Any) -> Any:
        """Blender's own waits for a drag, and takes no Ctrl."""
        keymap = keyconfig.keymaps.new(cls.bl_label, space_type="VIEW_3D")
        if not keymap.keymap_items:
            keymap.keymap_items.new("gizmogroup.gizmo_tweak", "LEFTMOUSE", "PRESS", any=True)
        return keymap


def _tool(mode: str) -> type:
    settings = {
        "bl_space_type": "VIEW_3D",
        "bl_context_mode": mode,
        "bl_idname": NAME,
        "bl_label": "Drag Body",
        "bl_description": "Drag any joint, and the whole body follows while its pins hold",
        "bl_icon": "ops.pose.relax",
        "bl_keymap": (
            ("view3d.select", {"type": "LEFTMOUSE", "value": "CLICK"}, {"properties": [("deselect_all", True)]}),
        ),
    }
    return type(f"FootworkDrag{mode.title()}", (bpy.types.WorkSpaceTool,), settings)


_TOOLS: list[Any] = []


def register() -> None:
    for mode in () if bpy.app.background else ("OBJECT", "POSE"):
        _TOOLS.append(_tool(mode))
        bpy.utils.register_tool(_TOOLS[-1], separator=True)


def unregister() -> None:
    while _TOOLS:
        bpy.utils.unregister_tool(_TOOLS.pop())


CLASSES: tuple[type, ...] = (FOOTWORK_GT_joints, FOOTWORK_GGT_joints)
