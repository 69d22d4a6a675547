"""Bakes over a range of existing animation."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty

from ..scene.clock import played_range
from ..scene.jobs import Job
from .base import JobOperator

OVERLAY_ITEMS = [
    ("PINS", "Pins", "The result of Bake Pins"),
    ("PLANT", "Planting", "The result of Plant Feet"),
    ("OVERLAP", "Overlap", "The result of Follow Through"),
    ("PHYSICS", "Physics", "The result of Make Physical"),
]
OVERLAY_KINDS = {"PINS": "pin_bake", "PLANT": "plant_bake", "OVERLAP": "overlap_bake", "PHYSICS": "physics_bake"}


class RangeOperator(JobOperator):
    """An end of the range that is not given is that of the preview range, or else the scene's."""

    bl_options = {"UNDO"}

    frame_start: IntProperty(name="Start", description="The first frame", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End", description="The last frame", options={"SKIP_SAVE"})

    def whole_range(self, context: Any) -> tuple[int, int]:
        return played_range(context.scene)

    def frames(self, context: Any) -> tuple[int, int]:
        (start, end), is_set = self.whole_range(context), self.properties.is_property_set
        return self.frame_start if is_set("frame_start") else start, self.frame_end if is_set("frame_end") else end


class FOOTWORK_OT_bake_pins(RangeOperator):
    """Hold the pins throughout the scene's range, over the existing animation. This replaces its last result there"""

    bl_idname = "footwork.bake_pins"
    bl_label = "Bake Pins"
    needs_pins = True

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.bake_pins_job(rig, *self.frames(context))


class FOOTWORK_OT_plant_feet(RangeOperator):
    """Take the sliding and sinking out of the feet in the scene's range. This replaces its last result there"""

    bl_idname = "footwork.plant_feet"
    bl_label = "Plant Feet"

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.plant_feet_job(rig, *self.frames(context))


def selected_bones(rig: Any) -> list[str]:
    """In any mode. Blender 5 keeps the selection on the pose."""
    return [bone.name for bone in rig.pose.bones if (bone if hasattr(bone, "select") else bone.bone).select]


class FOOTWORK_OT_follow_through(RangeOperator):
    """Let these bones lag, overshoot and settle in the scene's range. This replaces its last result there"""

    bl_idname = "footwork.follow_through"
    bl_label = "Follow Through"

    upper_body: BoolProperty(
        name="Upper Body",
        description="Take the spine, the head and the arms, whatever is selected",
        options={"SKIP_SAVE"},
    )

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        bones = api.upper_body(rig) if self.upper_body else selected_bones(rig)
        return api.follow_through_job(rig, bones, *self.frames(context))


class FOOTWORK_OT_remove_bake(JobOperator):
    """Take this bake off, and get back the animation under it"""

    bl_idname = "footwork.remove_bake"
    bl_label = "Remove Bake"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Bake", description="Which one", items=OVERLAY_ITEMS)

    cancelled = "It is removed, and the passes over it are still stale.", {"FINISHED"}

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.remove_bake_job(rig, OVERLAY_KINDS[self.kind])

    def finished(self, notes: list[str]) -> str:
        self.warn(notes)
        return ""


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_bake_pins,
    FOOTWORK_OT_plant_feet,
    FOOTWORK_OT_follow_through,
    FOOTWORK_OT_remove_bake,
)
