"""A biped's body: human joint ranges and habits, carried over to its rig from the neutral stance."""

from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import FORWARD, LEFT, UP, Array, mix, unit
from ..character.model import Character
from ..rotations import between
from ..skeleton import Skeleton
from .body import Ball, Body, Joint, Limb, Rod, Sum, Trunk
from .creature import floating_joint, plain_joints

# The middle of a left arm's range, and its elbow's axis there. The swing is singular only opposite the middle.
_ARM_MIDDLE = np.array([np.sin(0.6), np.cos(0.6), 0.0])
_RAISING = np.cross(_ARM_MIDDLE, UP)
_ELBOW_AXIS = unit(_RAISING - 0.45 * UP)
_X, _Z = np.eye(3)[[0, 2]]
STRAIGHTEST_KNEE = np.radians(10)  # in planting: a straighter one would snap


class _Builder:
    """Takes directions in the neutral stance, for the left side. `turns` and `heads` give that stance per bone."""

    def __init__(self, skeleton: Skeleton, turns: Array, heads: Array) -> None:
        self.skeleton, self.turns, self.heads = skeleton, turns, heads
        self.joints: dict[int, Joint] = {}

    def add(
        self,
        bones: tuple[int, int],
        frame: tuple[Array, Array],
        ranges: ArrayLike,
        stiffness: ArrayLike,
        side: int = 1,
        middle: Array | None = None,
        is_hinge: bool = False,
    ) -> None:
        """`bones` is the parent and the bone, `frame` the bend's axis and the bone's direction, `ranges` in radians."""
        (parent, bone), mirror = bones, np.array([1, side, 1])
        bend, along = frame[0] * mirror * side, frame[1] * mirror
        zero = np.column_stack([bend, along, np.cross(bend, along)])
        axes = zero if middle is None else between(along, middle) @ zero
        above = self.skeleton.parents[bone]
        carrier = above if parent in self.skeleton.lineage(bone) else parent
        low, high = np.sort(np.transpose(ranges) * (1, side, side), axis=0)
        axes, zero = self.turns[bone].T @ axes, self.turns[carrier].T @ zero
        self.joints[bone] = Joint(parent, carrier, axes, zero, low, high, np.multiply(stiffness, np.ones(3)), is_hinge)

    def direction(self, bone: int, neutral: Array) -> Array:
        return neutral @ self.turns[bone]

    def point(self, bone: int, neutral: Array) -> Array:
        return self.skeleton.heads[bone] + (neutral - self.heads[bone]) @ self.turns[bone]

    def ball(self, bone: int, neutral: Array, amount: float) -> Ball:
        return Ball(bone, self.point(bone, neutral), float(amount))


def _degrees(*ranges: tuple[float, float]) -> Array:
    return np.radians(ranges)


def _add_leg(builder: _Builder, character: Character, bones: tuple[int, ...], side: int, least: float = 0) -> None:
    limits, hanging = character.limits, (-LEFT, -UP)
    hip = _degrees((-35, 130), (0, 0), (-25, 70))
    hip[1] = -limits.hip_twist, 0.75 * limits.hip_twist
    builder.add((bones[0], bones[1]), hanging, hip, (1.5, 2.5, 2.5), side)
    builder.add((bones[1], bones[2]), (LEFT, -UP), [(least, limits.knee), (0, 0), (0, 0)], 0.8, side, is_hinge=True)
    builder.add((bones[2], bones[3]), hanging, _degrees((-55, 46), (-35, 35), (-32, 32)), (0.6, 1.5, 1), side)


def biped_body(character: Character) -> Body:
    """For the character's rig."""
    stance, limits = character.stance, character.limits
    rig, roles, builder = stance.rig, stance.roles, _Builder(stance.rig, stance.turns, stance.heads)
    pelvis, upright = roles.pelvis, (LEFT, UP)
    builder.joints[pelvis] = floating_joint(pelvis, stance.turns[pelvis].T @ np.column_stack([LEFT, UP, FORWARD]))

    spine = roles.spine(rig)
    chest = spine[-1] if spine else pelvis
    to_head = rig.path(chest, roles.head) if roles.head >= 0 else []
    neck = list(dict.fromkeys(to_head[:1] + to_head[-1:]))
    habits = []
    for chain, base, whole, stiffness in (
        (spine, pelvis, [np.radians([-35, 75]), (-limits.spine_twist, limits.spine_twist), (-0.62, 0.62)], (7, 5, 9)),
        (neck, chest, [np.radians([-60, 50]), (-limits.neck_turn, limits.neck_turn), (-0.7, 0.7)], (1.5, 1, 2)),
    ):
        for link in pairwise([base, *chain]):
            builder.add(link, upright, np.array(whole) / len(chain), np.multiply(stiffness, len(chain)))
        habits += [Sum("spine", {a: axis, b: -axis}) for a, b in pairwise(chain) for axis in np.eye(3)]

    limbs, couplings = [], []
    for leg, side in zip(roles.legs, (1, -1), strict=True):
        _add_leg(builder, character, (pelvis, *leg), side)
        thigh, _, foot = leg[:3]
        aim, hinge = builder.direction(foot, np.array([-UP, LEFT]))
        limbs.append(Limb(leg[:3], foot, aim, hinge, builder.direction(thigh, LEFT)))
        couplings += [Sum("fold", {thigh: _X, bone: _X}, limits.fold) for bone in spine[:1]]
    left, right = (leg[0] for leg in roles.legs)
    couplings += [Sum("split", {left: sign * _X, right: -sign * _X}, limits.split) for sign in (1, -1)]
    couplings += [Sum("straddle", {left: _Z, right: -_Z}, limits.straddle), Sum("cross", {left: -_Z, right: _Z}, 0.35)]

    for (upper, lower, hand), side in zip(roles.arms, (1, -1), strict=False):
        shoulder = next(iter(rig.path(chest, upper)[:-1]), chest)
        if shoulder in builder.joints or shoulder in rig.lineage(roles.arms[side > 0][0]):
            shoulder = chest
        else:
            builder.add((chest, shoulder), (FORWARD, LEFT), _degrees((-10, 38), (0, 0), (-25, 20)), 7, side)
            habits += [
                Sum("shoulder", {shoulder: _X, upper: -0.2 * _X}),
                Sum("shoulder", {shoulder: _Z, upper: -0.14 * _Z}),
            ]
        ranges = _degrees((-105, 100), (-95, 95), (-100, 90))
        builder.add((shoulder, upper), (_RAISING, _ARM_MIDDLE), ranges, (1, 0.6, 1), side, middle=-UP)
        # The corners of that range would be inside the body.
        couplings += [Sum("corner", {upper: x * _X + z * _Z}, np.radians(160)) for x, z in product((1, -1), repeat=2)]
        builder.add(
            (upper, lower),
            (-LEFT, -UP),
            [(0, limits.elbow), (-1.35, 1.35), (0, 0)],
            (0.7, 0.25, 1),
            side,
            is_hinge=True,
        )
        builder.add((lower, hand), (-LEFT, -UP), _degrees((-35, 30), (-40, 40), (-75, 85)), (0.7, 0.6, 0.4), side)
        aim, hinge = builder.direction(chest, np.array([_ARM_MIDDLE, _ELBOW_AXIS * side]) * (1, side, 1))
        limbs.append(Limb((upper, lower, hand), chest, aim, hinge, builder.direction(upper, -LEFT)))

    core = tuple(builder.joints)
    toes = {leg[2]: leg[3] for leg in roles.legs if leg[3] >= 0}
    for pair in toes.items():
        builder.add(pair, (-LEFT, FORWARD), [(-0.5, limits.toe + 0.3), (0, 0), (0, 0)], 0.3)
    passed = {each for bone in core for each in rig.lineage(bone)}
    extra = [bone for bone in range(len(rig)) if bone not in passed and not set(core).isdisjoint(rig.lineage(bone))]
    part_bones = {int(stance.parts[bone]): bone for bone in core[::-1]}
    return Body(
        rig,
        plain_joints(rig, extra) | builder.joints,
        core,
        character.leg,
        floats=True,
        couplings=tuple(couplings),
        habits=tuple(habits),
        limbs=tuple(limbs),
        feet={leg[2]: _underside(builder, character, side, leg[2]) for side, leg in enumerate(roles.legs)},
        toes=toes,
        eyes=(roles.head, builder.direction(roles.head, FORWARD)) if roles.head >= 0 else None,
        **_bulk(builder, character, part_bones),
        **_rods(builder, character, part_bones),
    )


def _underside(builder: _Builder, character: Character, side: int, foot: int) -> Array:
    sole = character.soles[side]
    ends = np.array([(-0.45, 0, 0), (0.45, 0, 0)]) * sole.length
    return builder.point(foot, builder.heads[foot] - sole.ankle + ends)


def _bulk(builder: _Builder, character: Character, bones: dict[int, int]) -> dict:
    """The fields of a body that come from its flesh. `bones` has a bone for each part of the figure."""
    stance, girths = character.stance, character.girths
    pivots = stance.figure.heads
    centres, radii = pivots + character.centres, girths.mean(axis=1)
    hands = [arm[2] for arm in stance.arms]
    radii[hands] = girths[hands].min(axis=1)
    lumps = [part for part in (0, stance.chest, stance.head, *hands) if part >= 0]
    bends = [limb[1] for limb in stance.legs + stance.arms]
    padding = [builder.ball(bones[part], centres[part], radii[part]) for part in dict.fromkeys(lumps)]
    padding += [builder.ball(bones[part], pivots[part], radii[part]) for part in bends]
    padding += [builder.ball(bones[0], pivots[leg[0]], 1.3 * radii[leg[0]]) for leg in stance.legs]  # the seat
    for hand in hands:
        tips = [builder.heads[finger] for finger in stance.rig.descendants(bones[hand])[:30]]
        tips.append(mix(pivots[hand], centres[hand], 2))
        padding.append(builder.ball(bones[hand], min(tips, key=lambda tip: tip[2]), 0.025 * character.leg))

    parts = [0, *stance.spine]
    top = max((pivots[arm[0], 2] for arm in stance.arms), default=pivots[stance.chest, 2])
    middle = parts[len(parts) // 2]
    centre = np.array([np.mean(centres[parts, 0]), 0, 0.45 * top])
    breadth = girths[parts].mean(axis=0)
    axes = builder.direction(bones[middle], np.eye(3)).T
    trunk = Trunk(bones[middle], builder.point(bones[middle], centre), axes, np.r_[breadth, breadth[0]], 0.42 * top)
    outside = [
        builder.ball(bones[lower], mix(pivots[lower], pivots[hand], share), radii[lower])
        for _, lower, hand in stance.arms
        for share in (0, 0.5, 1)
    ]
    weights = [builder.ball(bone, centres[part], character.masses[part]) for part, bone in bones.items()]
    return {"padding": tuple(padding), "trunk": trunk, "outside_trunk": tuple(outside), "weights": tuple(weights)}


def _rods(builder: _Builder, character: Character, bones: dict[int, int]) -> dict:
    """The legs keep apart, and each forearm from the other and from the thighs."""
    stance = character.stance
    pivots = stance.figure.heads
    radii = character.girths.min(axis=1)
    ends = {part: pivots[end] for limb in stance.legs + stance.arms for part, end in pairwise(limb[:3])}
    ends |= {part: pivots[end] for part, end in pairwise([0, *stance.spine])}
    lumps = [part for part in (stance.chest, stance.head) if part >= 0]
    ends |= {part: pivots[part] + character.centres[part] for part in lumps}
    rods = [
        Rod(bones[part], builder.point(bones[part], pivots[part]), builder.point(bones[part], end), float(radii[part]))
        for part, end in ends.items()
    ]
    left, right = (leg[:2] for leg in stance.legs)
    forearms = [arm[1] for arm in stance.arms]
    pairs = [*list(product(left, right))[1:], *product(forearms, (left[0], right[0])), *pairwise(forearms)]
    order = list(ends)
    return {"rods": tuple(rods), "apart": tuple((order.index(a), order.index(b)) for a, b in pairs)}


def legs_body(character: Character) -> Body:
    """The pelvis and the legs of the character's figure. All else rides on the pelvis."""
    figure = character.stance.figure
    builder = _Builder(figure, figure.axes, figure.heads)
    builder.joints[0] = floating_joint(0, np.column_stack([LEFT, UP, FORWARD]))
    for leg, side in zip(character.stance.legs, (1, -1), strict=True):
        _add_leg(builder, character, (0, *leg), side, STRAIGHTEST_KNEE)
    return Body(figure, builder.joints, tuple(builder.joints), character.leg, floats=True)
