"""Reads any armature as a body for the whole-body solver, with the limits and locks that its bones have."""

import re
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.character.model import Character
from ...solvers.character.roles import Roles
from ...solvers.errors import NotABipedError
from ...solvers.ik.anatomy import biped_body
from ...solvers.ik.body import UNLIMITED, Body
from ...solvers.ik.creature import creature_body
from ...solvers.rig.controls import find_controls, ik_limbs
from ...solvers.rig.rigging import Rigging
from ..space import read_array
from .armature import read_bones
from .characters import read_character
from .skeleton import body_bone, is_rigify, read_placement, read_skeleton, top_bone


def estimate_body(rig: Any, scene: Any) -> tuple[Body, Character | None]:
    """Before the bones' own limits. This is the slow part, since it reads the skin."""
    try:
        character = read_character(rig, scene)
    except NotABipedError:
        character = None
    return body_of(rig, scene, character), character


def body_of(rig: Any, scene: Any, character: Character | None, matrix_world: Matrix | None = None) -> Body:
    """With no character, it is a creature."""
    floats = {"AUTO": None, "FREE": True, "FIXED": False}[rig.footwork.rules.base]
    if character:
        return replace(biped_body(character), floats=floats is not False)
    skeleton = read_skeleton(rig, read_placement(rig, scene, matrix_world))
    deforming = {body_bone(rig, bone.name) or bone.name for bone in rig.data.bones if bone.use_deform}
    is_flesh = np.array([name in deforming for name in skeleton.names])
    return creature_body(skeleton, is_flesh | ~is_flesh.any(), floats)


def read_limits(rig: Any) -> list[Any]:
    """All that `with_own_limits` goes by, as plain data."""
    bones = rig.pose.bones
    edited = ((at, bone.footwork) for at, bone in enumerate(bones) if bone.footwork.is_edited)
    return [
        *(read_array(bones, f"{name}_{axis}", (), bool) for name in ("use_ik_limit", "lock_ik") for axis in "xyz"),
        *(read_array(bones, f"ik_{name}_{axis}", ()) for name in ("min", "max", "stiffness") for axis in "xyz"),
        *((at, own.in_bone_axes, own.low[:], own.high[:], own.stiffness) for at, own in edited),
    ]


def with_own_limits(body: Body, bone: int, posed: Any, locks: tuple[bool, ...], is_human: bool) -> Body:
    """Footwork's limits on the bone win over its IK limits and locks, and those over the estimate."""
    own = posed.footwork
    if own.is_edited:
        body = body.in_bone_axes(bone) if own.in_bone_axes else body
        return body.with_limits(bone, np.minimum(own.low, own.high), np.maximum(own.low, own.high), own.stiffness)
    limited, locked, low, high, stiffness = (
        np.array([getattr(posed, f"{name}_{axis}") for axis in "xyz"])
        for name in ("use_ik_limit", "lock_ik", "ik_min", "ik_max", "ik_stiffness")
    )
    locked |= locks
    if not (limited.any() or locked.any() or stiffness.any()):
        return body
    body = body.in_bone_axes(bone)
    joint = body.joints[bone]
    # As in Blender, an axis with no limit is free, unless it is a person's.
    least, most = (joint.low, joint.high) if is_human else (-UNLIMITED, UNLIMITED)
    low = np.where(limited, low, least) * ~locked
    high = np.where(limited, high, most) * ~locked
    if not is_human and locked.tolist() == [True, False, True]:  # a turntable has no angle that it likes best
        low, high = (ends if limited[1] else 10 * ends for ends in (low, high))
        return body.with_limits(bone, low, high, 0.3 / joint.stiffness / (1.001 - stiffness))
    return body.with_limits(bone, low, high, 1 / (1.001 - stiffness))


def read_rigging(
    rig: Any, scene: Any, estimate: tuple[Body, Character | None] | None = None, matrix_world: Matrix | None = None
) -> Rigging:
    """`matrix_world` is the one that the estimate was made with, if that is not the present one."""
    body, character = estimate or estimate_body(rig, scene)
    skeleton = body.skeleton
    rigify = is_rigify(rig)
    bones = read_bones(rig, bpy.context.evaluated_depsgraph_get())
    under_ik = ik_limbs(bones, skeleton)
    roles = character.stance.roles if character else Roles(body.root, -1, -1, under_ik, ())
    posed = [*(character.stance.posed if character else ()), *body.joints]
    found = find_controls(bones, skeleton, roles, list(dict.fromkeys(posed)), rigify)
    controls = found.keyed

    turners: dict[int, list[str]] = {}
    for name, control in controls.items():
        if control.turns:
            turners.setdefault(control.follows, []).append(name)
    solved = {bone for limb in under_ik for bone in limb[:2]}
    for bone in body.joints:
        own = [bones[name] for name in turners.get(bone, [])]
        locks: tuple[bool, ...] = (bone not in solved and not own,) * 3  # nothing can turn it
        if (
            len(own) == 1
            and bone not in solved
            and np.allclose(own[0].axes, bones[skeleton.names[bone]].axes, atol=0.02)
        ):
            locks = own[0].locked_rotation
        is_human = character is not None and bone in body.core
        body = with_own_limits(body, bone, rig.pose.bones[skeleton.names[bone]], locks, is_human)
    for _, lower, _ in under_ik if character else ():
        if lower in body.joints:  # Blender's IK leaves the twist to the hand
            body = body.with_limits(lower, body.joints[lower].low * (1, 0, 1), body.joints[lower].high * (1, 0, 1))
    carriers = [name for name, control in controls.items() if control.follows == body.root and control.moves]
    if carriers and all(all(bones[name].locked_location) for name in carriers):
        body = replace(body, floats=False)

    stand_ins = skeleton.index | {name: control.follows for name, control in controls.items()}
    for name in bones.keys() - stand_ins.keys() if rigify else ():
        original = body_bone(rig, name) or "ORG-" + re.sub(r"^tweak_|_(ik|fk|tweak)\b", "", name)
        stand_ins[name] = skeleton.index.get(original, -1)
    placement = read_placement(rig, scene, matrix_world)
    return Rigging(body, character, placement, bones, controls, stand_ins, top_bone(rig).name, found.stretchy)
