"""What Check Motion stores. Names and enum numbers here are the file format."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty

from .properties import rows, setting

FAULTS = [
    ("SLIDE", "Slide", "A foot or a hand moves while it is on the ground", "ARROW_LEFTRIGHT", 0),
    ("SINK", "Sink", "Skin is under the ground", "SORT_ASC", 1),
    ("POP", "Pop", "A joint jumps or flips", "IPO_CONSTANT", 2),
    ("COLLISION", "Collision", "The body is in an obstacle or another character", "MOD_PHYSICS", 3),
    ("SELF", "Self-Collision", "A limb is in the trunk, the head or another limb", "SELECT_INTERSECT", 4),
    ("SPIN", "Spin", "A joint goes right round, or is wrung about its length", "DRIVER_ROTATIONAL_DIFFERENCE", 5),
    ("TEAR", "Tear", "A joint has left the bone above it", "UNLINKED", 6),
    ("FLOAT", "Float", "The body is off the ground, and does not fall", "SORT_DESC", 7),
    ("JITTER", "Jitter", "A joint trembles from frame to frame", "RNDCURVE", 8),
]


class FootworkFinding(bpy.types.PropertyGroup):
    kind: setting(EnumProperty, "Fault", "What is wrong", items=FAULTS)
    frame: setting(IntProperty, "Frame", "The frame on which it is worst")
    frame_start: setting(IntProperty, "Start", "The frame on which it begins")
    frame_end: setting(IntProperty, "End", "The frame on which it ends")
    subject: setting(StringProperty, "Subject", "The bone, or the object that is hit")
    amount: setting(
        FloatProperty, "Amount", "How far, in metres or for a spin in radians, or for a pop how sharp, in m/s²"
    )


def _jump(check: Any, context: Any) -> None:
    if 0 <= check.active_finding < len(check.findings):
        context.scene.frame_set(check.findings[check.active_finding].frame)


class FootworkCheck(bpy.types.PropertyGroup):
    tolerance: setting(
        FloatProperty,
        "Tolerance (mm)",
        "How far a foot may slide or sink, in millimetres on a body of a person's size",
        default=5,
        min=0.5,
        max=500,
        step=100,
        precision=1,
    )
    findings: rows(FootworkFinding)
    active_finding: setting(IntProperty, "Fault", "Choose a fault to go to its frame", update=_jump)
    summary: setting(StringProperty, "Summary", "What the last check found")


CLASSES: tuple[type, ...] = (FootworkFinding, FootworkCheck)
