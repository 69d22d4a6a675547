"""The Set and Crowd panels."""

from typing import Any

from .base import Closed, job_button, paragraph


def _roles_settings(context: Any) -> list[str]:
    """Those that count for the active object, as the piece of the set that it is."""
    scene = context.scene.footwork
    obj = context.object
    if obj is None:
        return []
    if scene.ground and scene.ground.all_objects.get(obj.name) == obj:
        return ["cost", "friction"]
    if scene.obstacles and scene.obstacles.all_objects.get(obj.name) == obj:
        return ["passage", "cost" if obj.footwork.prop.passage == "IGNORE" else "friction", "mass"]
    if obj.footwork.prop.mass:
        return ["mass", "friction"]
    return ["mass"] if obj.type == "MESH" and not obj.find_armature() else []


class FOOTWORK_PT_set(Closed):
    bl_label = "Set"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return True

    def draw_header_preset(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.emboss = "NORMAL"
        row.scale_x = 0.92
        for role in ("Ground", "Obstacles"):
            row.operator("footwork.add_to_set", text=f"+ {role}").role = role.upper()
        self.layout.separator()

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("ground", "obstacles"):
            column.prop(context.scene.footwork, name)
        if names := _roles_settings(context):
            column.label(text=context.object.name, icon="OBJECT_DATA", translate=False)
            for name in names:
                column.prop(context.object.footwork.prop, name)
        else:
            paragraph(layout, context, "Select pieces of the set, and press + Ground or + Obstacles.")


class FOOTWORK_PT_crowd(Closed):
    bl_label = "Crowd"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("count", "area", "goal_area", "seed", "workers"):
            column.prop(context.scene.footwork.crowd, name)
        if rig and rig.footwork.beats:
            layout.prop(rig.footwork.take, "order")
        row = layout.row(align=True)
        row.operator("footwork.scatter")
        count = sum(obj.type == "ARMATURE" for obj in context.selected_objects)
        if button := job_button(row, "footwork.plan", text=f"Plan {count} Selected" if count > 1 else "Plan"):
            button.keep_start = True  # scrubbing to look at a plan must not move the next one


CLASSES: tuple[type, ...] = (FOOTWORK_PT_set, FOOTWORK_PT_crowd)
