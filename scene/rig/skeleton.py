"""Reads an armature's rest pose."""

from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.rig.placement import Placement
from ...solvers.skeleton import Skeleton
from ..space import NotANumberError, in_metres, read_array, read_matrices, transform

MAX_BONES = 5000


def is_rigify(rig: Any) -> bool:
    return "rig_id" in rig.data and any(bone.name.startswith("ORG-") for bone in rig.data.bones)


def top_bone(rig: Any) -> Any:
    """The parentless bone that carries the most."""
    if is_rigify(rig) and "root" in rig.data.bones:
        return rig.data.bones["root"]
    return max((bone for bone in rig.data.bones if bone.parent is None), key=lambda bone: len(bone.children_recursive))


def require_numbers(rig: Any, matrix: Array) -> None:
    """Refuses NaN or infinity in its world matrix or its pose, which would spread to every key."""
    if not np.isfinite(matrix).all():
        raise NotANumberError("it")
    is_finite = np.isfinite(read_matrices(rig.pose.bones, "matrix_basis")).all(axis=(1, 2))
    if not is_finite.all():
        raise NotANumberError(f'its bone "{rig.pose.bones[int(is_finite.argmin())].name}"')


def read_placement(rig: Any, scene: Any, matrix_world: Any = None) -> Placement:
    if not 0 < len(rig.data.bones) <= MAX_BONES:
        raise FootworkError(
            f"it has {len(rig.data.bones)} bones; use an armature with legs and at most {MAX_BONES} bones."
        )
    matrix = in_metres(rig.matrix_world if matrix_world is None else matrix_world, scene)
    require_numbers(rig, matrix)
    u, scales, vt = np.linalg.svd(matrix[:3, :3])
    if scales[-1] <= 0.995 * scales[0]:
        raise FootworkError(
            "it is scaled more along one axis than another, which would shear its limbs; give it one scale."
        )
    # Animators resize a control rig by its root.
    root = top_bone(rig)
    sizes = np.array(rig.pose.bones[root.name].scale)
    root_scale = float(sizes[0]) if np.ptp(sizes) < 1e-4 and sizes[0] > 0 and abs(sizes[0] - 1) > 1e-3 else 1.0
    offset = transform(matrix, np.array(root.head_local) * (1 - root_scale))
    return Placement(u @ vt, float(scales.mean()) * root_scale, offset, root_scale)


def body_bone(rig: Any, name: str) -> str:
    """On a Rigify rig the ORG bones are the body, and each DEF bone stands for one of them."""
    if name.startswith("DEF-"):
        original = "ORG-" + name[4:]
        return next((found for found in (original, original.rsplit(".", 1)[0]) if found in rig.data.bones), "")
    return name if name.startswith("ORG-") else ""


def _rigify_parent(rig: Any, bone: Any) -> str:
    for start in filter(None, (bone, rig.data.bones.get("DEF-" + bone.name[4:]))):
        for ancestor in start.parent_recursive:
            if (name := body_bone(rig, ancestor.name)) and name != bone.name:
                return name
    return ""


def read_skeleton(rig: Any, placement: Placement) -> Skeleton:
    bones = rig.data.bones
    if is_rigify(rig):
        parents = {bone.name: _rigify_parent(rig, bone) for bone in bones if bone.name.startswith("ORG-")}
    else:
        parents = {bone.name: bone.parent.name if bone.parent else "" for bone in bones}
    children: dict[str, list[str]] = {}
    for name, parent in parents.items():
        children.setdefault(parent, []).append(name)
    names = list(children.get("", []))
    for name in names:
        names.extend(children.get(name, []))
    order, rows = {name: at for at, name in enumerate(names)}, {bone.name: at for at, bone in enumerate(bones)}
    chosen = [rows[name] for name in names]
    rest = read_matrices(bones, "matrix_local")[chosen]
    return Skeleton(
        tuple(names),
        tuple(order.get(parents[name], -1) for name in names),
        transform(placement.to_rest, rest[:, :3, 3]),
        transform(placement.to_rest, read_array(bones, "tail_local", (3,))[chosen]),
        placement.turn @ rest[:, :3, :3],
    )
