"""Keying a whole pose with its pins, for blocking from pose to pose."""

from typing import Any

import numpy as np
from mathutils import Vector

from ..scene.keys import actions, stack, stamps
from ..scene.rig import pins
from ..scene.rig.outside import owner_of
from ..scene.space import read_array
from ..solvers.errors import FootworkError
from ..solvers.rig.channels import rotation_property, title_of
from .common import about, current_scene
from .pins import remember, rigged
from .polishing import fix_pose, takes_fixes

_POSED = "footwork_posed"  # on an action that Key Pose has keyed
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


def _is_imported(data: Any) -> bool:
    """Whether the active action is a clip or a pose that came with the character. A clip of one's own is refused."""
    curves = actions.curves_of(data.action, actions.slot_of(data))
    keys = [read_array(curve.keyframe_points, "co", (2,)) for curve in curves if len(curve.keyframe_points) > 1]
    if not keys or _POSED in data.action:
        return False
    is_still = all(np.ptp(each[:, 1]) < 1e-4 for each in keys)
    is_dense = np.median(np.diff(max(keys, key=len)[:, 0])) < 1.3
    strips = (strip for track in data.nla_tracks if track.mute for strip in track.strips)
    is_stashed = any(strip.action == data.action for strip in strips)
    if is_dense and not (is_still or is_stashed) and max(map(len, keys)) > 10:
        raise FootworkError(f'"{data.action.name}" has a key on every frame; press Fix Pose instead, or unlink it.')
    return sum(map(bool, (is_still, is_dense, is_stashed))) > 1


def key_pose(rig: Any) -> list[str]:
    """Keys the body's controls and every pin's handle on the current frame. A pin that has moved gets an arc.

    Returns a warning if it has started a new action, in place of an imported one. Over a take it is `fix_pose`.
    """
    rigging, frame = rigged(rig), current_scene().frame_current
    if takes_fixes(rig):
        return fix_pose(rig)
    with about(rig.name):
        stack.require_editable(rig)
        handles = list(dict.fromkeys(pin.handle for pin in pins.usable(rig)))
        active = rig.animation_data and rig.animation_data.action
        if active and stamps.is_stamped(active):
            raise FootworkError(
                "its action is a bake, with a key on every frame; press Add Layer under Keys, then pose."
            )
        is_imported = bool(active) and _is_imported(rig.animation_data)
    body, notes = rigging.body, []
    if is_imported:
        active.use_fake_user = True
        actions.assign(rig.animation_data, actions.new_action(f"{rig.name} Poses", rig))
        notes.append(f'The keys go in a new action, "{rig.animation_data.action.name}"; "{active.name}" is unchanged.')
    for name, control in rigging.controls.keyed.items():
        bone = owner_of(rig, name)
        if control.follows in body.core or name == rigging.controls.centre or not bone.matrix_basis.is_identity:
            for path in ["location"] * control.moves + [rotation_property(bone.rotation_mode)] * control.turns:
                bone.keyframe_insert(path, frame=frame, group=title_of(name))
    for name in rigging.controls.stretchy:
        rig.pose.bones[name].keyframe_insert("scale", frame=frame, group=name)
    hubs = [limb.bones[0] for limb in body.limbs] or [body.root]
    trunk = Vector(
        np.mean([rig.matrix_world @ rig.pose.bones[body.skeleton.names[bone]].head for bone in hubs], axis=0)
    )
    for handle in handles:
        for path in ("location", rotation_property(handle.rotation_mode)):
            handle.keyframe_insert(path, frame=frame, group="Object Transforms")
        _arc(handle, frame, trunk)
    rig.animation_data.action[_POSED] = True
    remember(rig, rigging)
    return notes
