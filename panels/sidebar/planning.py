"""The Direct, Plan, Behaviours, Object and Crowd panels."""

from typing import Any

from bpy.types import UIList

from ...scene.lookup import active_rig
from ...scene.settings.plans import TASKS, key_of
from ...solvers.behaviour.kinds import COSTS, NEEDED
from ..viewport.plan_overlay import swatch_of
from .base import Sidebar, arrival_rows, bake_button


class PlanPanel(Sidebar):
    tools = ("PLAN",)


class FOOTWORK_UL_tasks(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        _, title, _, symbol, _ = next(each for each in TASKS if each[0] == item.kind)
        target, carried = (obj.name if obj else "?" for obj in (item.target, item.item))
        words = {
            "GO": target,
            "PICK_UP": carried,
            "PUT_DOWN": f"{carried} at {target}",
            "WAIT": f"{item.seconds:.3g} s",
        }
        layout.label(text=f"{title} {words[item.kind]}", icon=symbol, translate=False)


class FOOTWORK_UL_planned(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        row = layout.split(factor=0.6)
        row.label(text=item.name, icon=swatch_of(item.name), translate=False)
        row.label(text=f"{item.frame_start}-{item.frame_end}")


class FOOTWORK_PT_direct(PlanPanel):
    bl_label = "Direct"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        settings, plan, column = rig.footwork, rig.footwork.plan, layout.column()
        if plan.tasks:
            self._tasks(layout, plan)
        else:
            column.prop(settings, "goal")
            arrival_rows(column, settings.walk, "face_goal")
            layout.operator_menu_enum("footwork.add_task", "kind", icon="ADD")
        row = layout.row(align=True)
        if plan.tasks or bake_button(row, "footwork.place_goal", icon="RESTRICT_SELECT_OFF"):
            bake_button(row, "footwork.click_carry", icon="VIEW_PAN")
        count = len({rig, *(obj for obj in context.selected_objects if obj.type == "ARMATURE")})
        column, again = layout.column(align=True), settings.baked_by == "PLAN" and settings.bake is not None
        row = column.row()
        row.scale_y = 1.5
        text = "Plan" + f" {count} Characters" * (count > 1) + " Again" * again
        if button := bake_button(row, "footwork.plan", text=text):
            button.keep_start = again  # scrubbing to look at a plan must not move the next one
            if again:
                column.operator("footwork.plan", text="Plan On from This Frame")

    @staticmethod
    def _tasks(layout: Any, plan: Any) -> None:
        row = layout.row()
        row.template_list("FOOTWORK_UL_tasks", "", plan, "tasks", plan, "active_task", rows=4)
        buttons = row.column(align=True)
        buttons.operator_menu_enum("footwork.add_task", "kind", text="", icon="ADD")
        for icon, change in (("REMOVE", 0), ("TRIA_UP", -1), ("TRIA_DOWN", 1)):
            buttons.operator("footwork.move_task", text="", icon=icon).change = change
        if 0 <= plan.active_task < len(plan.tasks):
            task, column = plan.tasks[plan.active_task], layout.column()
            shown = {"GO": ["target"], "PICK_UP": ["item"], "PUT_DOWN": ["item", "target"], "WAIT": ["seconds"]}
            for name in shown[task.kind]:
                column.prop(task, name)
            if task.kind == "GO":
                arrival_rows(column, task, "face")
            elif "item" in shown[task.kind] and task.item:
                column.prop(task.item.footwork.prop, "hands")
                column.prop(task.item.footwork.prop, "grip_height")


class FOOTWORK_PT_planned(PlanPanel):
    bl_label = "Plan"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return (
            super().poll(context)
            and (own := active_rig(context).footwork).baked_by == "PLAN"
            and bool(own.plan.planned)
        )

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        plan = rig.footwork.plan
        layout.template_list("FOOTWORK_UL_planned", "", plan, "planned", plan, "active_planned", rows=5)
        layout.prop(context.scene.footwork, "show_route", text="Draw Path")


class FOOTWORK_PT_behaviours(PlanPanel):
    bl_label = "Behaviours"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        plan, column = rig.footwork.plan, layout.column(align=True)
        column.use_property_split = False
        for name in COSTS:
            row = column.split(factor=0.58, align=True)
            if name in NEEDED:
                row.label(text=name, icon="BLANK1")
            else:
                row.prop(plan.behaviours, f"use_{key_of(name)}")
            row.prop(plan.behaviours, f"{key_of(name)}_cost")
        for index, own in enumerate(plan.own_behaviours):
            row = column.split(factor=0.58, align=True)
            row.prop(own, "use", text=own.name, translate=False)
            row = row.row(align=True)
            row.prop(own, "cost", text="")
            row.operator("footwork.remove_behaviour", text="", icon="X").index = index
        layout.operator("footwork.add_behaviour", icon="ADD")
        column = layout.column()
        for name in ("pace", "delay", "budget"):
            column.prop(plan, name)


class FOOTWORK_PT_prop(PlanPanel):
    bl_label = "Obstacle or Ground"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.object is not None and bool(cls._settings(context))

    @staticmethod
    def _settings(context: Any) -> list[str]:
        scene, obj = context.scene.footwork, context.object
        is_obstacle, is_ground = (
            each and each.all_objects.get(obj.name) == obj for each in (scene.obstacles, scene.ground)
        )
        return (
            ["cost"]
            if is_ground
            else ["passage", "cost"][: 1 + (obj.footwork.prop.passage == "IGNORE")]
            if is_obstacle
            else []
        )

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        layout.label(text=context.object.name, icon="OBJECT_DATA", translate=False)
        for name in self._settings(context):
            layout.prop(context.object.footwork.prop, name)


class FOOTWORK_PT_crowd(PlanPanel):
    bl_label = "Crowd"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("count", "area", "goal_area", "seed"):
            column.prop(context.scene.footwork.crowd, name)
        layout.operator("footwork.scatter")


CLASSES: tuple[type, ...] = (
    FOOTWORK_UL_tasks,
    FOOTWORK_UL_planned,
    FOOTWORK_PT_direct,
    FOOTWORK_PT_prop,
    FOOTWORK_PT_planned,
    FOOTWORK_PT_behaviours,
    FOOTWORK_PT_crowd,
)
