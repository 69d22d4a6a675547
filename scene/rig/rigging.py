"""Reads any armature as a body for the whole-body solver, with the limits and locks that its bones have."""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ...solvers.character.model import Character
from ...solvers.character.roles import Roles
from ...solvers.errors import NotABipedError
from ...solvers.ik.anatomy import biped_body
from ...solvers.ik.body import UNLIMITED, Body
from ...solvers.ik.creature import creature_body
from ...solvers.rig.bones import Bones
from ...solvers.rig.rigging import Rigging
from ...solvers.skeleton import Skeleton
from ..space import read_array
from .characters import read_character
from .controls import read_controls
from .placement import read_placement
from .skeleton import read_skeleton
from .switches import Switches


def estimate_body(rig: Any, scene: Any) -> tuple[Body, Character | None]:
    """Before the bones' own limits. This is the slow part, since it reads the skin."""
    try:
        character = read_character(rig, scene)
    except NotABipedError:
        character = None
    return body_of(rig, scene, character), character


def body_of(rig: Any, scene: Any, character: Character | None, matrix_world: Matrix | None = None) -> Body:
    """With no character, it is any skeleton."""
    floats = {"AUTO": None, "FREE": True, "FIXED": False}[rig.footwork.rules.base]
    if character and not character.plan:
        return replace(biped_body(character), floats=floats is not False)
    skeleton = (
        character.stance.rig if character else read_skeleton(rig, scene, read_placement(rig, scene, matrix_world))
    )
    is_flesh = np.isin(np.arange(len(skeleton)), deforming_bones(rig, skeleton))
    return creature_body(skeleton, is_flesh | ~is_flesh.any(), floats)


def deforming_bones(rig: Any, skeleton: Skeleton) -> list[int]:
    """The bones of the skeleton that deform, or that stand for one that does."""
    own = (bone.name for bone in rig.data.bones if bone.use_deform and bone.name in skeleton.carriers)
    return sorted({skeleton.carriers[name] for name in own})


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


def _limit_holders(rig: Any, skeleton: Skeleton, bones: Bones) -> dict[int, str]:
    """Each joint's own bone, unless the animator has given limits to another that lies as it does."""
    holders = dict(enumerate(skeleton.names))
    for name, bone in skeleton.stand_ins.items():
        if rig.pose.bones[name].footwork.is_edited and not rig.pose.bones[holders[bone]].footwork.is_edited:
            holders[bone] = (
                name if np.allclose(bones[name].axes, bones[holders[bone]].axes, atol=0.02) else holders[bone]
            )
    return holders


def read_rigging(
    rig: Any,
    scene: Any,
    estimate: tuple[Body, Character | None] | None = None,
    matrix_world: Matrix | None = None,
    switches: Switches | None = None,
) -> Rigging:
    """`matrix_world` is the one that the estimate was made with, if that is not the present one."""
    body, character = estimate or estimate_body(rig, scene)
    skeleton = body.skeleton
    roles = character.stance.roles if character else Roles(body.root, -1, -1, (), ())
    posed = [*(character.stance.posed if character else ()), *body.joints]
    bones, found = read_controls(rig, scene, skeleton, roles, posed, switches)
    creature, character = (character, None) if character and character.plan else (None, character)
    under_ik = found.solved
    controls = found.keyed

    turners: dict[int, list[str]] = {}
    for name, control in controls.items():
        if control.turns and not control.is_guide:
            turners.setdefault(control.follows, []).append(name)
    holders = _limit_holders(rig, skeleton, bones)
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
        body = with_own_limits(body, bone, rig.pose.bones[holders[bone]], locks, is_human)
    for _, lower, _ in under_ik if character else ():
        if lower in body.joints:  # Blender's IK leaves the twist to the hand
            body = body.with_limits(lower, body.joints[lower].low * (1, 0, 1), body.joints[lower].high * (1, 0, 1))
    carriers = [
        name
        for name, control in controls.items()
        if name == found.centre or (control.follows == body.root and control.moves)
    ]
    if carriers and all(all(bones[name].locked_location) for name in carriers):
        body = replace(body, floats=False)

    followed = {name: control.follows for name, control in controls.items() if control.follows >= 0}
    stand_ins = skeleton.carriers | followed | skeleton.index
    return Rigging(
        body, character, read_placement(rig, scene, matrix_world), bones, found, stand_ins, holders, creature
    )
