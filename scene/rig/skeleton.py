"""Reads the bones of an armature that are its body, as a skeleton at rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.recent import Recent
from ...solvers.rig.body_bones import BodyBones, find_body_bones
from ...solvers.rig.placement import Placement
from ...solvers.rotations import rotations_of
from ...solvers.skeleton import Skeleton
from ..space import read_array, read_matrices, transform
from .digests import rig_digest
from .probe import probing
from .proportions import read_proportions
from .switches import Switches

_SAMPLED = 1500  # vertices of a mesh, since Blender gives weights only one at a time
_MOST_SAMPLED = 150_000
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True, eq=False)
class _Found:
    body: BodyBones
    posed: dict[str, Array] | None  # each bone's (4, 4) with the proportions that are set, if any are


_found: Recent[_Found] = Recent(8)


def _weighted_bones(rig: Any, scene: Any, most: int) -> set[str]:
    """Also by a mesh that does not render, which may be a cage that moves the skin."""
    names = set()
    for obj in (obj for obj in scene.objects if obj.type == "MESH" and obj.find_armature() == rig):
        vertices = obj.data.vertices
        sample = (vertices[at].groups for at in range(0, len(vertices), len(vertices) // most + 1))
        used = {each.group for groups in sample for each in groups if each.weight > _LEAST_WEIGHT}
        names |= {group.name for group in obj.vertex_groups if group.index in used}
    return names


def _find(rig: Any, scene: Any, switches: Switches, weighted: set[str]) -> _Found:
    bones = rig.data.bones
    above = {each.name for name in weighted & set(bones.keys()) for each in bones[name].parent_recursive}
    for bone in bones if weighted else ():
        line = {each.name for each in (bone, *bone.parent_recursive)}
        if bone.use_deform and bone.name not in above and line.isdisjoint(weighted):  # it would be left behind
            weighted = weighted | _weighted_bones(rig, scene, _MOST_SAMPLED)
            break
    with probing(rig, scene, switches) as probe:
        posed = {name: probe.neutral.world[row] for name, row in probe.neutral.rows.items()}
        return _Found(find_body_bones(probe, weighted), posed if read_proportions(rig) else None)


def _hung_from(parents: dict[str, str], root: str) -> dict[str, str]:
    """Returns the tree with the bones above this one hanging from it instead."""
    line = [root]
    while parents[line[-1]]:
        line.append(parents[line[-1]])
    return parents | dict(zip(line, ["", *line], strict=False))


def read_skeleton(
    rig: Any, scene: Any, placement: Placement, switches: Switches | None = None, root: str = ""
) -> Skeleton:
    """`root` is the bone that carries the body, if that is not the one that the others hang from."""
    switches = switches or {}
    weighted = _weighted_bones(rig, scene, _SAMPLED)
    found = _found.get((rig_digest(rig, switches), frozenset(weighted)), lambda: _find(rig, scene, switches, weighted))
    parents = _hung_from(found.body.parents, root) if root else found.body.parents
    children: dict[str, list[str]] = {}
    for name, parent in parents.items():
        children.setdefault(parent, []).append(name)
    names = list(children.get("", []))
    for name in names:
        names.extend(children.get(name, []))
    order = {name: at for at, name in enumerate(names)}

    bones = rig.data.bones
    rows = {name: at for at, name in enumerate(bones.keys())}
    chosen = [rows[name] for name in names]
    rest = read_matrices(bones, "matrix_local")[chosen]
    tails = read_array(bones, "tail_local", (3,))[chosen]
    stretches = None
    if found.posed:
        posed = np.array([found.posed[name] for name in names])
        stretches = posed @ np.linalg.inv(rest)
        tails = (stretches[:, :3, :3] @ tails[..., None])[..., 0] + stretches[:, :3, 3]
        stretches = placement.to_rest @ stretches @ np.linalg.inv(placement.to_rest)
        rest = posed
    return Skeleton(
        names=tuple(names),
        parents=tuple(order.get(parents[name], -1) for name in names),
        heads=transform(placement.to_rest, rest[:, :3, 3]),
        tails=transform(placement.to_rest, tails),
        axes=placement.turn @ (rotations_of(rest) if found.posed else rest[:, :3, :3]),
        stand_ins={name: order[body] for name, body in found.body.stand_ins.items()},
        strays=tuple(sorted(order[name] for name in found.body.strays)),
        stretches=stretches,
    )
