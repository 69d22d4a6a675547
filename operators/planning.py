"""Directing by goals: plans, fetching, crowds, and the lists of tasks and behaviours."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig
from ..scene.settings.plans import TASKS
from ..solvers.errors import FootworkError
from .base import JobOperator, RigOperator, named_object, redraw, select
from .walking import last_frames


def chosen_characters(context: Any) -> list[Any]:
    selected = (obj for obj in context.selected_objects if obj.type == "ARMATURE")
    return list(dict.fromkeys([active_rig(context), *selected]))


class PlanningOperator(JobOperator):
    bl_options = {"UNDO"}

    keep_start: BoolProperty(
        name="Keep Start", description="Begin where the last plan did, not on the current frame", options={"SKIP_SAVE"}
    )

    def first_frame(self, rigs: list[Any]) -> int | None:
        firsts = [first for rig in rigs if (first := last_frames(rig, "PLAN")[0]) is not None]
        return min(firsts) if self.keep_start and firsts else None

    def reporting(self, work: Any) -> set[Any]:
        redraw(bpy.context)  # a refusal has a way to show too
        return super().reporting(work)

    def finished(self, result: Any) -> str:
        message = super().finished(result)
        self.warn([result.summary] * bool(result.failures))
        return message


class FOOTWORK_OT_plan(PlanningOperator):
    """Key the selected characters doing their tasks, or going to their goals, from this frame on"""

    bl_idname = "footwork.plan"
    bl_label = "Plan"

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Replace the last plan of the selected characters, from the same start" if properties.keep_start else ""

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        rigs = chosen_characters(context)
        return api.plan_job(rigs, self.first_frame(rigs))


class FOOTWORK_OT_pick_and_place(PlanningOperator):
    """Key the character fetching an object and setting its origin down at another"""

    bl_idname = "footwork.pick_and_place"
    bl_label = "Pick and Place"

    item: StringProperty(name="Item", description="The name of the object to carry", options={"SKIP_SAVE"})
    destination: StringProperty(
        name="Destination", description="The name of the object that marks its place", options={"SKIP_SAVE"}
    )

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        if not (self.item and self.destination):
            raise FootworkError("The item or its destination is not given; name both objects.")
        item, destination = (named_object(context, name) for name in (self.item, self.destination))
        return api.pick_and_place_job(rig, item, destination, self.first_frame([rig]))


class FOOTWORK_OT_scatter(RigOperator):
    """Add copies of the selected characters, each with a goal, a pace and a manner of its own, and select them"""

    bl_idname = "footwork.scatter"
    bl_label = "Scatter Copies"
    bl_options = {"UNDO"}

    count: IntProperty(name="Copies", description="How many to add. Unset, the panel's", min=1, options={"SKIP_SAVE"})

    def act(self, api: Any, rig: Any, context: Any) -> str:
        crowd = context.scene.footwork.crowd
        count = self.count if self.properties.is_property_set("count") else crowd.count
        models = {each.data: each for each in reversed(chosen_characters(context))}  # copies share their data
        ordered = [rig, *(each for each in models.values() if each != rig)]
        copies = api.scatter(ordered, count, crowd.area, crowd.goal_area, crowd.seed)
        for at, copy in enumerate(copies if context.mode == "OBJECT" else ()):
            select(context, copy, extend=at > 0)
        return f"Added {len(copies)} character{'s' * (len(copies) > 1)}; press Plan to set them going"


class FOOTWORK_OT_add_task(RigOperator):
    """Add a task to the end of the character's list"""

    bl_idname = "footwork.add_task"
    bl_label = "Add Task"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Task", description="What to do", items=TASKS)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        tasks = rig.footwork.plan.tasks
        item = next((task.item for task in reversed(tasks) if task.item), None) if self.kind == "PUT_DOWN" else None
        api.add_task(rig, self.kind, rig.footwork.goal if self.kind == "GO" and not tasks else None, item)


def _sources(_: Any, context: Any) -> list[tuple[str, str, str]]:
    library = (rig := active_rig(context)) and rig.footwork.library
    names = [*(library.footwork.clips.keys() if library else ()), *bpy.data.actions.keys()]
    _offered[:] = [(name, name, "") for name in dict.fromkeys(names)]  # Blender needs Python to keep these
    return _offered


_offered: list[tuple[str, str, str]] = []


class FOOTWORK_OT_add_behaviour(RigOperator):
    """Make a behaviour of a clip in the library, or of one of the rig's actions"""

    bl_idname = "footwork.add_behaviour"
    bl_label = "Add Behaviour"
    bl_options = {"UNDO"}
    bl_property = "source"

    source: EnumProperty(name="Clip or Action", description="What performs it", items=_sources)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}

    def act(self, api: Any, rig: Any, context: Any) -> None:
        library = rig.footwork.library
        is_clip = not self.source or (library is not None and self.source in library.footwork.clips)
        api.add_behaviour(rig, self.source if is_clip else bpy.data.actions[self.source])


class FOOTWORK_OT_remove_behaviour(RigOperator):
    """Take this behaviour away. Its clip stays in the library"""

    bl_idname = "footwork.remove_behaviour"
    bl_label = "Remove Behaviour"
    bl_options = {"UNDO"}

    index: IntProperty(name="Index", description="Which of the added ones, from 0", min=0)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        if self.index >= len(own := rig.footwork.plan.own_behaviours):
            raise FootworkError(
                f'In "{rig.name}", there is no added behaviour {self.index + 1}; choose one in the panel.'
            )
        own.remove(self.index)


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_plan,
    FOOTWORK_OT_pick_and_place,
    FOOTWORK_OT_scatter,
    FOOTWORK_OT_add_task,
    FOOTWORK_OT_add_behaviour,
    FOOTWORK_OT_remove_behaviour,
)
