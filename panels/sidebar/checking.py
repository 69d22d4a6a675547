"""The Check Motion panel."""

from typing import Any

from bpy.types import UIList

from ...scene.settings.checks import FAULTS
from .base import Closed, job_button, paragraph

_ICONS = {kind: icon for kind, _, _, icon, _ in FAULTS}
_CURES = {
    "SLIDE": "A Planted Feet pass holds feet. A pin holds a hand.",
    "SINK": "A Planted Feet pass lifts feet. Check that the floor is in Ground.",
    "POP": "Look for a stray key, or a beat that is set to Cut. A Physics pass on Bridge joins two actions.",
    "COLLISION": "Move the object or add it to Obstacles, and press Solve.",
    "SELF": "Move the limb aside on a layer, or with a pin.",
    "SPIN": "In the Graph Editor, use Discontinuity (Euler) Filter, or negate the quaternion's keys from here on.",
    "TEAR": "Look for a control that is left behind, or a stray location key.",
    "FLOAT": "Lower it on a layer, or put what it stands on in Ground.",
    "JITTER": "A Smooth pass takes it out, and keeps the contacts.",
}


class FOOTWORK_UL_findings(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any, index: int
    ) -> None:
        row = layout.split(factor=0.26)
        row.label(text=str(item.frame), icon=_ICONS[item.kind])
        row = row.row(align=True)
        row.label(text=item.name, translate=False)
        row.operator("footwork.mend", text="", icon="MODIFIER", emboss=False).index = index


class FOOTWORK_PT_check(Closed):
    bl_label = "Check"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        check = rig.footwork.check
        job_button(layout, "footwork.check_motion", icon="VIEWZOOM")
        if check.summary:
            paragraph(layout, context, check.summary)
        if not check.findings:
            if check.summary:
                layout.prop(check, "tolerance")
            return
        layout.template_list("FOOTWORK_UL_findings", "", check, "findings", check, "active_finding", rows=4)
        row = layout.row(align=True)
        row.operator("footwork.next_fault", text="Previous", icon="PREV_KEYFRAME").backward = True
        row.operator("footwork.next_fault", text="Next", icon="NEXT_KEYFRAME")
        if 0 <= check.active_finding < len(check.findings):
            found = check.findings[check.active_finding]
            span = f"Frames {found.frame_start} to {found.frame_end}. " * (found.frame_end > found.frame_start)
            paragraph(layout, context, span + _CURES[found.kind])
        layout.prop(check, "tolerance")


CLASSES: tuple[type, ...] = (FOOTWORK_UL_findings, FOOTWORK_PT_check)
