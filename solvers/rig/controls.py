"""The controls that get keys, and the bone of the body that each of them follows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, norm
from ..character.roles import Roles
from ..skeleton import Skeleton
from .bones import Bones, dependencies, lineage
from .probing import Neutral

# What a control can go with, besides a bone of the skeleton.
ARMATURE = -1
WORLD = -2
TRAVEL = -3  # the smooth course of the whole body

_SAME_PLACE = 0.01  # in the lengths of its limb
_MOST_MARKERS = 3  # at one hand or foot. More are the remains of an exported rig

Carrier = int | str  # a bone of the skeleton or one of the above, or another control by its name


@dataclass(frozen=True)
class Space:
    """What moves a control while its own channels stay as they are."""

    place: Carrier
    turn: Carrier
    # It also takes `share` of the turn that `leader` makes against `base`. With no base, against its own space.
    leader: Carrier | None = None
    base: Carrier | None = None
    share: float = 0.0
    aim: tuple[int, int] | None = None  # and then swings with the line between these bones


@dataclass(frozen=True)
class Control:
    follows: int  # a bone of the skeleton, which it moves rigidly with, or TRAVEL
    moves: bool = True
    turns: bool = True
    is_carried: bool = False  # the joint above takes it along, so that it need not slide
    only_unlocked: bool = False  # its locks are part of how it works
    is_guide: bool = False  # it only says which way a limb bends
    space: Space = Space(ARMATURE, ARMATURE)


@dataclass(frozen=True, eq=False)
class Limb:
    bones: tuple[int, ...]  # the upper, the lower and the end
    hinge: Array  # (xyz) at rest: the lower bone turns about this as the limb bends


@dataclass(frozen=True, eq=False)
class Controls:
    keyed: dict[str, Control]
    neutral: Neutral  # of the controls and the skeleton, and of `skin`
    root: str = ""  # the control that can carry travel
    centre: str = ""  # the one that carries the whole body
    resting: set[str] = field(default_factory=set)  # bones that must be at rest, if anything has moved them
    holding_feet: set[str] = field(default_factory=set)  # all that the feet depend on
    skin: tuple[str, ...] = ()  # deforming bones that only follow the skeleton
    solved: tuple[tuple[int, ...], ...] = ()  # the limbs that IK bends
    stretchy: dict[str, tuple[int, ...]] = field(default_factory=dict)  # those that it also scales, by their control
    left_alone: frozenset[int] = frozenset()  # the bones of an arm whose control the animator has switched off
    jobs: dict[str, str] = field(default_factory=dict)  # for the animator to see: the control that does each, or ""
    is_plain: bool = False  # each bone is its own control

    def joined(self, other: "Controls") -> "Controls":
        """With the controls that the same rig has when it is switched another way."""
        keyed = other.keyed | self.keyed
        return replace(
            self,
            keyed=keyed,
            neutral=self.neutral.joined(other.neutral),
            resting=(self.resting | other.resting) - keyed.keys(),
            holding_feet=self.holding_feet | other.holding_feet,
        )


def plain_controls(
    bones: Bones, skeleton: Skeleton, roles: Roles, posed: Sequence[int]
) -> tuple[dict[str, Control], str]:
    """Returns the keyed bones and the root of a rig whose body has no constraints or drivers."""
    names = skeleton.names
    follows = {names[bone]: bone for bone in posed}
    line = lineage(bones, names[roles.pelvis])
    root = line[-1] if len(line) > 1 else ""
    if bones[line[0]].connected:  # it cannot slide, so the bone that it is fixed to must
        carrier = next(name for name in line if not bones[name].connected)
        follows[carrier] = roles.pelvis
        root = "" if carrier == root else root
    if root:
        follows[root] = TRAVEL
    keyed = {}
    for name, bone in follows.items():
        above = skeleton.parents[bone] if bone >= 0 and bone != roles.pelvis else -1
        is_carried = above >= 0 and names[above] in follows and names[above] in lineage(bones, name)
        is_carried &= above >= 0 and follows.get(names[above]) != TRAVEL
        keyed[name] = Control(bone, is_carried=is_carried, space=inherited_space(bones, name, follows))
    return keyed, root


def inherited_space(bones: Bones, name: str, keyed: Collection[str]) -> Space:
    line = lineage(bones, name)
    end = next((at for at, each in enumerate(line) if at and each in keyed), len(line))
    carrier: Carrier = line[end] if end < len(line) else ARMATURE
    return Space(carrier, carrier if all(bones[each].inherits_rotation for each in line[:end]) else ARMATURE)


def markers(bones: Bones, skeleton: Skeleton, roles: Roles, keyed: dict[str, Control]) -> dict[str, Control]:
    """Loose bones that lie on a hand or a foot for a game engine's IK to aim at. They follow it."""
    used = dependencies(bones, [*keyed, *(name for name, bone in bones.items() if not bone.is_free)])
    body = {name for name, control in keyed.items() if control.follows >= 0}
    loose = [
        name for name in bones if name not in used and bones[name].deforms and body.isdisjoint(lineage(bones, name))
    ]
    loose = [name for name in loose if all(bones[each].is_free for each in lineage(bones, name))]
    follows: dict[str, int] = {}
    for limb in roles.legs + roles.arms if loose else ():
        joints = np.array([bones[skeleton.names[bone]].head for bone in limb[:3]])
        near = _SAME_PLACE * norm(np.diff(joints, axis=0)).sum()
        there = [name for name in loose if norm(bones[name].head - joints[2]) < near]
        follows |= dict.fromkeys(there if len(there) <= _MOST_MARKERS else (), limb[2])
    return {
        name: Control(bone, space=inherited_space(bones, name, {*keyed, *follows})) for name, bone in follows.items()
    }
