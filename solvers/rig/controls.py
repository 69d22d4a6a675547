"""Decides which bones get keys, and which bone of the body each of them follows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..character.names import meanings
from ..character.roles import Roles
from ..skeleton import Skeleton
from .bones import Bone, Link, dependencies, lineage

_MECHANISM = ("ORG-", "DEF-", "MCH-", "VIS_")
_COPIES = ("COPY_TRANSFORMS", "COPY_ROTATION")


@dataclass(frozen=True)
class Control:
    follows: int  # a bone of the character's rig, which it moves rigidly with
    moves: bool = True
    turns: bool = True
    only_unlocked: bool = False  # its locks are part of how it works


@dataclass(frozen=True, eq=False)
class Controls:
    keyed: dict[str, Control]
    root: str  # the bone that can carry travel, or ""
    resting: set[str]  # controls that must be at rest, if anything has moved them
    holding_feet: set[str]  # all that the feet depend on
    stretchy: dict[str, tuple[int, ...]]  # limbs whose IK changes their length, by the control that scales them


def ik_limbs(bones: dict[str, Bone], rig: Skeleton) -> tuple[tuple[int, ...], ...]:
    """The upper, lower and end bone of each chain that an IK constraint bends."""
    return tuple(
        (parent, bone, next(iter(rig.children[bone]), bone))
        for bone, parent in enumerate(rig.parents)
        if parent >= 0 and _solvers(bones, rig.names[bone])
    )


def find_controls(bones: dict[str, Bone], rig: Skeleton, roles: Roles, posed: Sequence[int], rigify: bool) -> Controls:
    """`posed` are the bones that are to be moved. On a body that is no biped, the legs of `roles` are its IK limbs."""
    names = rig.names

    def is_control(name: str) -> bool:
        return name in bones and not (rigify and name.startswith(_MECHANISM))

    keyed = _rigify_body(bones, rig, roles, posed) if rigify else {names[bone]: Control(bone) for bone in posed}
    line = lineage(bones, names[roles.pelvis])
    root = "root" if rigify and "root" in bones else line[-1] if len(line) > 1 else ""
    if not rigify and bones[line[0]].connected:  # it cannot slide, so the bone that it is fixed to must
        carrier = next(name for name in line if not bones[name].connected)
        keyed[carrier] = Control(roles.pelvis)
        root = "" if carrier == root else root
    trunk = dependencies(bones, [names[bone] for bone in (roles.pelvis, roles.chest) if bone >= 0]) | {root}
    stretchy = {}
    for limb in roles.legs + roles.arms:
        for name, _ in _solvers(bones, names[limb[1]]):
            if bones[name].stretches and is_control(bones[name].parent):
                stretchy[bones[name].parent] = limb[:3]
        for name in (names[bone] for bone in limb if bone >= 0):
            keyed.pop(name, None)
        keyed |= _limb(bones, [(bone, names[bone]) for bone in limb if bone >= 0], trunk, is_control)

    body = [names[bone] for bone in posed]
    feet = [names[bone] for leg in roles.legs for foot in leg[2:3] for bone in (foot, *rig.descendants(foot))]
    twists = [name for name, bone in bones.items() if bone.parent in body and "twist" in meanings(name)]
    skin = [
        name
        for name in bones
        if rigify and name.startswith("DEF-") and re.sub(r"^DEF|\.\d+$", "", name) in {each[3:] for each in body}
    ]
    resting = {name for name in dependencies(bones, body + feet + twists + skin) if is_control(name)}
    return Controls(
        {name: control for name, control in keyed.items() if is_control(name)},
        root,
        resting - {*keyed, root},
        dependencies(bones, feet),
        stretchy,
    )


def _rigify_body(bones: dict[str, Bone], rig: Skeleton, roles: Roles, posed: Sequence[int]) -> dict[str, Control]:
    """Everything but the limbs. The big controls take the motion, and the FK spine takes what is left."""
    keyed = {}
    in_limbs = {bone for limb in roles.legs + roles.arms for bone in limb}
    for bone in (bone for bone in posed if bone not in in_limbs):
        plain = rig.names[bone][4:]
        stem, dot, suffix = plain.partition(".")
        for name in (plain, f"{stem}_fk{dot}{suffix}"):
            keyed[name] = Control(bone)
    spine = [roles.pelvis, *rig.path(roles.pelvis, roles.chest)]
    if "hips" in bones:  # the hips and the chest turn about the same joint
        pivot = min(spine, key=lambda bone: abs(bones[rig.names[bone]].head - bones["hips"].head).sum())
        keyed |= {
            "torso": Control(pivot),
            "hips": Control(spine[0], moves=False),
            "chest": Control(spine[-1], moves=False),
        }
    if roles.head >= 0:
        keyed |= {"neck": Control(rig.path(spine[-1], roles.head)[0]), "head": Control(roles.head)}
    return keyed


def _copied(bones: dict[str, Bone], name: str) -> list[str]:
    """The bones whose rotation this one ends up with: one, or two while an IK/FK switch is halfway."""
    found: list[str] = []
    for link in reversed(bones[name].links):
        if link.kind in _COPIES and link.space == "WORLD" and link.target:
            found.append(link.target)
            if link.influence > 0.999:
                return found
    return [*found, name]


def _solvers(bones: dict[str, Bone], lower: str) -> list[tuple[str, Link]]:
    """The IK constraints that bend this shin or forearm, each with the bone that has it."""
    owners = _copied(bones, lower)
    return [(name, link) for name in owners for link in bones[name].links if link.kind == "IK" and link.target]


def _limb(
    bones: dict[str, Bone], joints: list[tuple[int, str]], trunk: set[str], is_control: Callable[[str], bool]
) -> dict[str, Control]:
    """Follows the constraints from a limb's bones to its FK controls, its IK controls, or both."""
    (upper, _), (_, lower_name), (end, _) = joints[:3]
    solvers = _solvers(bones, lower_name)
    solved = {each for name, _ in solvers for each in (name, bones[name].parent)}
    keyed = {name: Control(bone) for bone, own in joints for name in _copied(bones, own) if name not in solved}
    for name, link in solvers:
        # A foot roll is a stack of controls. The outermost one takes the keys, and the others rest.
        handles = [each for each in lineage(bones, link.target) if is_control(each) and each not in trunk]
        keyed = {each: control for each, control in keyed.items() if each not in handles}
        keyed[handles[-1] if handles else link.target] = Control(end)
        if link.pole:
            keyed[link.pole] = Control(upper, turns=False)
        else:
            keyed[bones[name].parent] = Control(upper, moves=False, only_unlocked=True)
    return keyed
