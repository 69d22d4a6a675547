"""Which control does each job on a rig: what was found, and what the animator has chosen instead."""

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty, StringProperty

from ...solvers.rig.channels import is_outside, object_path
from .properties import setting


class FootworkControl(bpy.types.PropertyGroup):
    job: setting(StringProperty, "Job", "What the control is for")
    found: setting(StringProperty, "Found", "The control that Footwork found for this job. Any other is a correction")
    bone: setting(StringProperty, "Control", "The bone that gets the keys for this. Clear it to have it found again")
    target: setting(
        PointerProperty,
        "Empty",
        "The Empty that gets the keys for this, in place of a bone",
        type=bpy.types.Object,
        poll=lambda _, obj: obj.type == "EMPTY",
    )
    use: setting(BoolProperty, "Key", "Give this control keys", default=True)


def control_in(row: Any) -> str:
    return (
        object_path(row.target.name)
        if row.target and (is_outside(row.found) or not row.bone or row.bone == row.found)
        else row.bone
    )


def control_corrections(rig: Any) -> dict[str, str]:
    """By job. One that is to be left undone has ""."""
    rows = rig.footwork.controls
    chosen = {row.job: control_in(row) for row in rows if control_in(row) not in ("", row.found)}
    return chosen | {row.job: "" for row in rows if not row.use}
