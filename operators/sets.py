"""Sorting the set into ground and obstacles."""

from typing import Any

from bpy.props import EnumProperty

from .base import ReportingOperator


class FOOTWORK_OT_add_to_set(ReportingOperator):
    """Add the selected objects, and those under them, to this collection. It is made if there is none"""

    bl_idname = "footwork.add_to_set"
    bl_label = "Add Selected"
    bl_options = {"UNDO"}

    role: EnumProperty(
        name="Role",
        description="What the objects are to a character",
        items=[("GROUND", "Ground", "Floors, stairs and slopes"), ("OBSTACLES", "Obstacles", "What is in the way")],
    )

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return "" if context.selected_objects else "Nothing is selected; select the pieces of the set first."

    def execute(self, context: Any) -> set[Any]:
        from .. import api

        return self.reporting(
            lambda: f"{self.role.title()}: added {len(api.add_to_set(context.selected_objects, self.role))}"
        )


CLASSES: tuple[type, ...] = (FOOTWORK_OT_add_to_set,)
