"""Baking footprints to keys."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty

from ..scene.jobs import Job
from .base import JobOperator, RigOperator
from .overlays import OVERLAY_ITEMS, OVERLAY_KINDS


class FOOTWORK_OT_bake_footprints(JobOperator):
    """Key the character walking, running and jumping over its footprints. This replaces its last bake"""

    bl_idname = "footwork.bake_footprints"
    bl_label = "Bake"
    bl_options = {"UNDO"}
    needs_prints = True

    keep_start: BoolProperty(
        name="Keep Start", description="Begin on Start Frame instead of the current frame", options={"SKIP_SAVE"}
    )

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.bake_job(rig, rig.footwork.start_frame if self.keep_start else None)


class FOOTWORK_OT_keep_bake(RigOperator):
    """Keep the last bake as your own animation, so that the next one is added instead of replacing it"""

    bl_idname = "footwork.keep_bake"
    bl_label = "Keep Bake"

    kind: EnumProperty(
        name="Bake",
        description="Which one",
        items=[("FOOTPRINTS", "Footprints", "The result of Bake"), *OVERLAY_ITEMS],
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.keep_bake(rig, OVERLAY_KINDS.get(self.kind, "bake"))


class FOOTWORK_OT_add_layer(RigOperator):
    """Start an action on top of the bakes. What you key in it is added to them, and stays when you bake again"""

    bl_idname = "footwork.add_layer"
    bl_label = "Add Layer"
    bl_options = {"UNDO"}

    def act(self, api: Any, rig: Any, context: Any) -> str:
        return f'Your keys now go in "{api.add_layer(rig).name}"'


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_bake_footprints,
    FOOTWORK_OT_keep_bake,
    FOOTWORK_OT_add_layer,
)
