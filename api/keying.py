"""Keying a whole pose with its pins, for blocking from pose to pose."""

from typing import Any

import numpy as np
from mathutils import Vector

from ..scene import actions, bakes, pins
from ..scene.channels import rotation_property
from ..solvers.errors import FootworkError
from .common import about, current_scene
from .pins import remember, rigged

_ARC = 0.28  # of a limb's way: how far it is drawn in toward the body halfway


def _location_curves(handle: Any) -> list[Any]:
    data = handle.animation_data
    curves = actions.curves_of(data.action, actions.slot_of(data)) if data and data.action else []
    return sorted((curve for curve in curves if curve.data_path == "location"), key=lambda curve: curve.array_index)


def _arc(handle: Any, frame: int, trunk: Any) -> None:
    """Gives the moves into and out of this key a breakdown, so that a hand or a foot comes off its hold between."""
    curves = _location_curves(handle)
    poses = [key.co.x for key in curves[0].keyframe_points if key.type != "BREAKDOWN"]
    inward = (handle.matrix_world @ handle.matrix_basis.inverted_safe()).inverted_safe() @ trunk - handle.location
    before, after = (
        max((at for at in poses if at < frame), default=frame),
        min((at for at in poses if at > frame), default=frame),
    )
    for start, end in ((before, frame), (frame, after)):
        for curve in curves:
            for at in reversed(range(len(curve.keyframe_points))):
                if start < (key := curve.keyframe_points[at]).co.x < end and key.type == "BREAKDOWN":
                    curve.keyframe_points.remove(key)
        old, new = (Vector([curve.evaluate(at) for curve in curves]) for at in (start, end))
        if end - start >= 4 and (length := (new - old).length) > 0.3 * handle.empty_display_size:
            middle = old.lerp(new, 0.5) + (inward - inward.project(new - old)).normalized() * _ARC * length
            for curve, value in zip(curves, middle, strict=True):
                curve.keyframe_points.insert(round((start + end) / 2), value, keyframe_type="BREAKDOWN")


def key_pose(rig: Any) -> None:
    """Keys the body's controls and every pin's handle on the current frame. A pin that has moved gets an arc."""
    rigging, frame = rigged(rig), current_scene().frame_current
    with about(rig.name):
        bakes.require_editable(rig)
        handles = list(dict.fromkeys(pin.handle for pin in pins.usable(rig)))
        active = rig.animation_data and rig.animation_data.action
        for kind, title in bakes.OVERLAYS.items():
            if active and active == bakes.last_bake(rig, kind):
                raise FootworkError(f"the result of {title} has a key on every frame; remove it with its X, then pose.")
        if active and bakes.is_bake(active):
            raise FootworkError(
                "its action is a bake, with a key on every frame; press Add Layer under Keys, then pose."
            )
    body = rigging.body
    for name, control in rigging.controls.items():
        bone = rig.pose.bones[name]
        if control.follows in body.core or not bone.matrix_basis.is_identity:
            for path in ["location"] * control.moves + [rotation_property(bone.rotation_mode)] * control.turns:
                bone.keyframe_insert(path, frame=frame, group=name)
    for name in rigging.stretchy:
        rig.pose.bones[name].keyframe_insert("scale", frame=frame, group=name)
    hubs = [limb.bones[0] for limb in body.limbs] or [body.root]
    trunk = Vector(
        np.mean([rig.matrix_world @ rig.pose.bones[body.skeleton.names[bone]].head for bone in hubs], axis=0)
    )
    for handle in handles:
        for path in ("location", rotation_property(handle.rotation_mode)):
            handle.keyframe_insert(path, frame=frame, group="Object Transforms")
        _arc(handle, frame, trunk)
    remember(rig, rigging)
