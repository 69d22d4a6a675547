"""Brings any rest pose to the neutral stance and groups its bones into rigid parts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import UP, Array, angle_between, norm, reject, unit
from ..rotations import basis, between, blend, roll
from ..skeleton import Skeleton
from .hands import relaxed_fingers
from .model import Stance
from .names import meanings
from .roles import ARM, Roles
from .sole import RestFoot, toes_of

_SHOULDER_DROP = np.radians(10)
_CLEAR_KNEE, _CLEAR_ELBOW = np.radians([20, 12])  # a smaller bend at rest is noise, not a hinge direction


def standing_up(rig: Skeleton, roles: Roles, verticals: Array) -> Array | None:
    """The one of these directions that the rest pose stands along, or None if it is posed at a tilt."""
    ankles = rig.heads[[leg[2] for leg in roles.legs]].mean(axis=0)
    hips = rig.heads[[leg[0] for leg in roles.legs]]
    errors = angle_between(verticals, hips.mean(axis=0) - ankles)
    best = verticals[errors.argmin()]
    level = abs(unit(hips[0] - hips[1]) @ best) < 0.05
    return best if errors.min() < np.radians(20) and level else None


def body_axes(rig: Skeleton, roles: Roles, up: Array | None) -> Array:
    """Columns forward, left and up of the pelvis at rest."""
    hips = rig.heads[[leg[0] for leg in roles.legs]]
    if up is None:
        tops = [arm[0] for arm in roles.arms] or [bone for bone in (roles.head, roles.chest) if bone >= 0][:1]
        if tops:
            up = rig.heads[[roles.head] if roles.head >= 0 else tops].mean(axis=0) - hips.mean(axis=0)
        else:
            up = hips.mean(axis=0) - rig.heads[[leg[2] for leg in roles.legs]].mean(axis=0)
        up = reject(up, unit(hips[0] - hips[1]))
    return basis(up, hips[0] - hips[1])


class _Builder:
    def __init__(self, rig: Skeleton, roles: Roles, upright: Array) -> None:
        self.rig = rig
        self.parts = np.full(len(rig), -1)
        self.turns = np.tile(upright, (len(rig), 1, 1))
        hips = rig.heads[[leg[0] for leg in roles.legs]].mean(axis=0)
        self.heads = (rig.heads - hips) @ upright.T
        self.parts[roles.pelvis] = 0
        self.posed = [roles.pelvis]
        self.kinds, self.parents, self.pivots = ["trunk"], [-1], [np.zeros(3)]

    def attach(self, parent: int, bone: int, turn: Array, part: int) -> None:
        self.heads[bone] = self.heads[parent] + self.turns[parent] @ (self.rig.heads[bone] - self.rig.heads[parent])
        self.turns[bone], self.parts[bone] = turn, part

    def extend(self, parent: int, bone: int, turn: Array, kind: str) -> int:
        """Starts a part at `bone`. Bones on the way there, such as twist bones, ride on the parent's part."""
        for passed in self.rig.path(parent, bone)[:-1]:
            if self.parts[passed] < 0:
                self.attach(parent, passed, self.turns[parent], self.parts[parent])
                self.posed.append(passed)
        self.attach(parent, bone, turn, len(self.kinds))
        self.posed.append(bone)
        return self.add_part(kind, int(self.parts[parent]), self.heads[bone].copy())

    def add_part(self, kind: str, parent: int, pivot: Array) -> int:
        self.kinds.append(kind)
        self.parents.append(parent)
        self.pivots.append(pivot)
        return len(self.kinds) - 1

    def carry_the_rest(self) -> None:
        for bone, parent in enumerate(self.rig.parents):
            if self.parts[bone] < 0 <= parent and self.parts[parent] >= 0:
                self.attach(parent, bone, self.turns[parent], self.parts[parent])

    def figure(self) -> Skeleton:
        pivots = np.array(self.pivots)
        return Skeleton(tuple(self.kinds), tuple(self.parents), pivots, pivots, np.tile(np.eye(3), (len(pivots), 1, 1)))


def neutral_stance(rig: Skeleton, roles: Roles, feet: list[RestFoot], up: Array | None, worn: frozenset[int]) -> Stance:
    """`worn` are the bones that are no part of the body."""
    axes = body_axes(rig, roles, up)
    builder = _Builder(rig, roles, axes.T)
    chest_turn = axes.T
    if roles.arms and up is None:
        chest_turn = basis(axes[:, 2], rig.heads[roles.arms[0][0]] - rig.heads[roles.arms[1][0]]).T

    def squared(bone: int, turn: Array) -> Array:
        """A posed rest may twist the trunk. Its bones were built with one axis across the body, which shows how."""
        directions = np.hstack([rig.axes[bone], -rig.axes[bone]]).T
        across = directions[(directions @ turn[1]).argmax()]
        return turn if up is not None or across @ turn[1] < 0.9 else turn @ between(across, turn[1])

    last, spine = roles.pelvis, []
    spine_bones = roles.spine(rig)
    for count, bone in enumerate(spine_bones, 1):
        spine.append(builder.extend(last, bone, blend(axes.T, chest_turn, count / len(spine_bones)), "trunk"))
        last = bone
    chest, neck, head = last, -1, -1
    if roles.head >= 0:
        for bone in rig.path(chest, roles.head)[:-1][:1]:
            neck, last = builder.extend(chest, bone, squared(bone, chest_turn), "trunk"), bone
        head = builder.extend(last, roles.head, squared(roles.head, chest_turn), "head")

    legs = tuple(_leg(builder, roles.pelvis, leg, foot) for leg, foot in zip(roles.legs, feet, strict=True))
    arms = tuple(_arm(builder, chest, arm, side, worn) for arm, side in zip(roles.arms, (1, -1), strict=False))
    builder.carry_the_rest()
    builder.posed += _twist_bones_aside(builder, legs + arms)
    return Stance(
        *(rig, roles, axes.T, builder.parts, tuple(builder.posed), builder.turns, builder.heads, builder.figure()),
        *(tuple(spine), neck, head, legs, arms),
    )


def _twist_bones_aside(builder: _Builder, limbs: tuple[tuple[int, ...], ...]) -> list[int]:
    """Returns those that hang beside a limb's chain, as Unreal's do. They get keys, so that a clip can twist them."""
    parts = {part for limb in limbs for part in limb[:2]}
    return [
        bone
        for bone, name in enumerate(builder.rig.names)
        if builder.parts[bone] in parts and bone not in builder.posed and "twist" in meanings(name)
    ]


def _hanging(joints: Array, hinge: Array) -> list[Array]:
    """Turns that make both bones of a limb hang straight down, with the hinge pointing left."""
    return [basis(start - end, hinge).T for start, end in pairwise(joints)]


def _leg(builder: _Builder, pelvis: int, bones: tuple[int, ...], foot: RestFoot) -> tuple[int, ...]:
    joints = builder.rig.heads[list(bones[:3])]
    thigh, shin = np.diff(joints, axis=0)
    hinge = np.cross(foot.up, foot.forward)
    foot_turn = basis(foot.up, hinge).T
    if angle_between(thigh, shin) > _CLEAR_KNEE and unit(np.cross(thigh, shin)) @ hinge > 0.7:
        hinge = np.cross(thigh, shin)
    turns = [*_hanging(joints, hinge), foot_turn, foot_turn]
    links = zip((pelvis, *bones), bones, turns, ("thigh", "shin", "foot", "foot"), strict=False)
    parts = [builder.extend(*link) for link in links if link[1] >= 0]
    for toe in toes_of(builder.rig, bones)[1:]:
        builder.attach(bones[2], toe, foot_turn, parts[3])
        builder.posed.append(toe)
    if len(parts) == 3:  # solvers need not ask whether there is a toe
        parts.append(builder.add_part("foot", parts[2], builder.pivots[parts[2]]))
    return tuple(parts)


def _arm(builder: _Builder, chest: int, bones: tuple[int, ...], side: int, worn: frozenset[int]) -> tuple[int, ...]:
    rig = builder.rig
    joints = rig.heads[list(bones)]
    upper, lower = np.diff(joints, axis=0)
    chest_turn = builder.turns[chest]
    # Lowering the arm by the shortest way keeps the skin untwisted, from a T, an A or anything between.
    hinge = between(-UP, chest_turn @ upper) @ np.array([0.0, 1.0, 0.0]) @ chest_turn
    if angle_between(upper, lower) > _CLEAR_ELBOW and unit(np.cross(lower, upper)) @ hinge > 0.3:
        hinge = np.cross(lower, upper)
    upper_turn, lower_turn = _hanging(joints, hinge)
    # Rigs are built with the shoulders raised along with the arms. Left there, they would shrug.
    shoulder = next(iter(rig.path(chest, bones[0])[:-1]), chest)
    if shoulder != chest and builder.parts[shoulder] < 0:
        raised = np.clip(angle_between(chest_turn @ upper, -UP) / (np.pi / 2) * 1.3 - 0.3, 0, 1)
        builder.attach(chest, shoulder, roll(-side * _SHOULDER_DROP * raised) @ chest_turn, builder.parts[chest])
        builder.posed.append(shoulder)
    links = zip((shoulder, *bones), bones, (upper_turn, lower_turn, lower_turn), ARM, strict=False)
    parts = tuple(builder.extend(*link) for link in links)
    bare = replace(rig, parents=tuple(-1 if bone in worn else parent for bone, parent in enumerate(rig.parents)))
    for bone, turn in relaxed_fingers(bare, bones[2], lower_turn, side, float(norm(lower))).items():
        builder.attach(rig.parents[bone], bone, turn, parts[2])
        builder.posed.append(bone)
    return parts
