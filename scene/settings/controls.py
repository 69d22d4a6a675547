"""Which control does each job on a rig: what was found, and what the animator has chosen instead."""

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty, StringProperty

from ...solvers.rig.channels import is_outside, object_path
from .copying import restore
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
    """Where a row has both a bone and an Empty, the one that was not found counts."""
    return object_path(row.target.name) if row.target and row.bone in ("", row.found) else row.bone


def control_corrections(rig: Any) -> dict[str, str]:
    """By job. One that is to be left undone has ""."""
    rows = rig.footwork.controls
    chosen = {row.job: control_in(row) for row in rows if control_in(row) not in ("", row.found)}
    return chosen | {row.job: "" for row in rows if not row.use}


def _row(job: str, found: str, chosen: str | None) -> dict[str, Any]:
    name = chosen or found
    target = (
        next((obj for obj in bpy.data.objects if object_path(obj.name) == name), None) if is_outside(name) else None
    )
    return {"job": job, "found": found, "bone": "" if is_outside(name) else name, "target": target, "use": chosen != ""}


def show_controls(rig: Any, jobs: dict[str, str]) -> None:
    """Lists the control for each job. A correction stays, also while the rig is set so that its job does not arise."""
    corrections = control_corrections(rig)
    found = jobs | {row.job: row.found for row in rig.footwork.controls if row.job in corrections}
    restore(rig.footwork, {"controls": [_row(job, name, corrections.get(job)) for job, name in found.items()]})


def set_corrections(rig: Any, corrections: dict[str, str]) -> None:
    """In place of those that it has."""
    found = dict.fromkeys(corrections, "") | {row.job: row.found for row in rig.footwork.controls}
    restore(rig.footwork, {"controls": [_row(job, name, corrections.get(job)) for job, name in found.items()]})
