"""Builds a character from a creature's anatomy and its skin."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import UP, Array, cross, dot, norm, ramp, unit
from ..character.flesh import outermost, padded
from ..character.model import Character, Limits, Stance
from ..character.roles import Roles
from ..rotations import between, roll, yaw
from ..skeleton import Skeleton, Skin
from .finding import Anatomy, FoundLeg
from .model import BodyPlan, Leg

_LEFT = np.array([0.0, 1.0, 0.0])
_SOLE = 0.012  # of a leg's length: the skin that it stands on
_FOOT = 0.12  # the foot
_SHANK = 0.3  # and what may touch the edge of a stair
_MOST_POINTS = 500  # of that
_CLEAR_BEND = np.radians(3)  # a smaller one at rest says nothing of its direction
_TIP = 0.04  # of a sprawled leg's length
_FLAT = 2.5  # a sprawled paw's length over its height
_SPRINGY = np.radians([8, 25])  # a joint that is bent this much at rest gives under weight. A straighter one is a prop
_FOLD = np.radians(75)
_DENSITY = 500.0  # kg/m³, of the box round a part
_WING = 1.2  # in sizes: a shorter limb is an arm


def _stance(rig: Skeleton, anatomy: Anatomy) -> Stance:
    kinds = dict.fromkeys((*anatomy.trunk, *anatomy.neck), "trunk")
    kinds |= dict.fromkeys(anatomy.neck[-1:], "head") | dict.fromkeys(anatomy.tail, "tail")
    kinds |= {bone: "wing" for chain in (*anatomy.others, *anatomy.fingers) for bone in chain}
    kinds |= {bone: "leg" for leg in anatomy.legs for bone in leg.bones}
    posed = sorted(kinds)
    parts = np.full(len(rig), -1)
    for bone, parent in enumerate(rig.parents):
        parts[bone] = posed.index(bone) if bone in kinds else parts[parent] if parent >= 0 else -1
    heads = (rig.heads - anatomy.origin) @ anatomy.upright.T
    heads[:, 0] -= np.mean([heads[leg.bones[-1], 0] for leg in anatomy.legs])
    pivots = heads.copy()
    for bone in anatomy.tail:  # one that points toward the hips turns about its own tail
        if norm(rig.tails[bone] - rig.heads[rig.parents[bone]]) < 0.1 * norm(rig.tails[bone] - rig.heads[bone]):
            pivots[bone] = heads[rig.parents[bone]]
    figure = Skeleton(
        names=tuple(kinds[bone] for bone in posed),
        parents=(-1, *(int(parts[rig.parents[bone]]) for bone in posed[1:])),
        heads=pivots[posed],
        tails=pivots[posed],
        axes=np.tile(np.eye(3), (len(posed), 1, 1)),
    )
    legs = tuple((*(*leg.bones[len(leg.above) :], leg.bones[-1])[:3], leg.bones[-1]) for leg in anatomy.legs)
    legs = tuple((*leg[:3], -1 if leg[3] == leg[2] else leg[3]) for leg in legs)
    chest = max(anatomy.trunk, key=lambda bone: heads[bone, 0])
    head = anatomy.neck[-1] if anatomy.neck else -1
    return Stance(
        rig=rig,
        roles=Roles(posed[0], chest if chest != posed[0] else -1, head, legs, (), on_toes=True),
        upright=anatomy.upright,
        parts=parts,
        posed=tuple(posed),
        turns=np.tile(anatomy.upright, (len(rig), 1, 1)),
        heads=heads,
        figure=figure,
        spine=tuple(int(parts[bone]) for bone in rig.path(posed[0], chest)),
        neck=int(parts[anatomy.neck[0]]) if len(anatomy.neck) > 1 else -1,
        head=int(parts[head]) if head >= 0 else -1,
        legs=tuple(tuple(int(parts[bone if bone >= 0 else leg[2]]) for bone in leg) for leg in legs),
        arms=(),
    )


def _foot_skin(stance: Stance, skin: Skin, parts: list[int], length: float) -> Skin:
    """`skin` is the figure's. A leg that has none gets a small pad where its last bone ends."""
    own = np.flatnonzero(np.isin(skin.leading_bones, parts))
    if not len(own):
        bone = stance.posed[parts[-1]]
        tip = stance.heads[bone] + stance.upright @ (stance.rig.tails[bone] - stance.rig.heads[bone])
        points = tip * (1, 1, 0) + 0.03 * length * np.array([(1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)])
        return Skin(points, np.full((4, 1), parts[-1]), np.ones((4, 1)))
    own = own[np.unique(skin.points[own].round(5), axis=0, return_index=True)[1]]
    heights = skin.points[own, 2]
    own = own[heights < heights.min() + _SHANK * length]
    if len(own) > _MOST_POINTS:
        outline = np.isin(skin.points[own, 0], outermost(skin.points[own])[:, 0])
        lowest = skin.points[own, 2].argsort()[: _MOST_POINTS // 2]
        own = np.union1d(np.r_[own[outline], own[lowest]], own[:: 2 * len(own) // _MOST_POINTS])
    return skin.take(own)


def _leg(stance: Stance, skin: Skin, found: FoundLeg, at: int, is_fore: bool) -> Leg:
    parts = [int(stance.parts[bone]) for bone in found.bones]
    links = parts[len(found.above) :][: len(found.links)]
    joints = stance.heads[list(found.bones[len(found.above) :])]
    length = float(norm(np.diff(joints, axis=0)).sum() + joints[-1, 2])
    # The top of a leg that sprawls is as low as its foot.
    foot = _foot_skin(stance, skin, parts[parts.index(links[-1]) :] if found.is_sprawled else parts, length)
    pad = foot.points[foot.points[:, 2] < foot.points[:, 2].min() + _SOLE * length]
    sole = np.r_[(pad[:, :2].min(axis=0) + pad[:, :2].max(axis=0)) / 2, pad[:, 2].min()]
    joints = joints if found.paw >= 0 else np.vstack([joints, sole])
    hinge = unit(cross(UP, joints[-1] - joints[0])) if found.is_sprawled else _LEFT

    ways = np.diff(joints, axis=0)
    ways -= np.outer(ways @ hinge, hinge)
    bends = np.arctan2(cross(ways[:-1], ways[1:]) @ hinge, dot(ways[:-1], ways[1:]))
    # From the top, a hind leg has a knee and a hock, and a fore leg an elbow and a wrist, under any shoulder.
    usual = (-1.0) ** (np.arange(len(bends)) + (is_fore and len(bends) < 3))
    signs = np.where(np.abs(bends) > _CLEAR_BEND, np.sign(bends), 1.0 if found.is_sprawled else usual)
    springs = ramp(np.abs(bends), *_SPRINGY)
    is_fetlock = joints[1:-1, 2] < 0.25 * joints[:, 2].max()
    gives = springs * np.where(is_fetlock, 0.3, 1)
    gives = gives if gives.max() > 0.5 else np.maximum(gives, np.arange(len(gives)) == 0)
    blade = parts[len(found.above) - 1] if found.above and is_fore and not found.is_sprawled else -1
    is_hanging = blade >= 0 and unit(stance.figure.heads[blade] - joints[0])[2] > 0.5
    paw = foot.points[foot.points[:, 2] < sole[2] + 3 * _SOLE * length]
    low = foot.points[foot.points[:, 2] < sole[2] + _FOOT * length] - sole
    toes = foot.points[foot.leading_bones == parts[-1]] - joints[-1]
    lies_flat = norm(toes[:, :2]).max(initial=0) > max(_FLAT * (joints[-1, 2] - sole[2]), _FOOT * length)
    rolls = found.paw >= 0 and bool(lies_flat or not found.is_sprawled)
    if found.is_sprawled and not rolls:  # its shank lies low, and is no part of its foot
        low = low[norm(low[:, :2]) <= max(_TIP * length, norm(low[:, :2]).min())]
    return Leg(
        links=tuple(links),
        paw=parts[-1] if found.paw >= 0 else -1,
        blade=blade if is_hanging else -1,
        side=1 - 2 * (at % 2),
        pair=at // 2,
        is_fore=is_fore,
        is_sprawled=found.is_sprawled,
        rolls=rolls,
        joints=joints,
        hinge=hinge,
        bends=bends,
        gives=signs * gives,
        folds=signs * _FOLD * (gives < 0.5) * ~is_fetlock * (not found.is_sprawled),
        sole=sole,
        toe=float(paw[:, 0].max() - sole[0]),
        width=float(np.ptp(low[:, 1])),
        ends=(float(low[:, 0].min()), float(low[:, 0].max())),
        skin=foot,
    )


def _folded(way: Array, side: float, degrees: float) -> Array:
    """Returns the turn that lays a bone of a wing on the flank, at this angle from straight ahead."""
    return roll(-side * np.radians(55)) @ yaw(side * np.radians(degrees) - np.arctan2(way[1], way[0]))


def _closed(stance: Stance, skin: Skin, finger: tuple[int, ...]) -> dict[int, Array]:
    """Returns the turns that close a finger of a wing on the others, as a fan's rib."""
    parts = stance.parts[list(finger)].tolist()
    head = stance.heads[finger[0]]
    points = np.vstack([stance.heads[list(finger)], skin.points[np.isin(skin.leading_bones, parts)]])
    return dict.fromkeys(parts, _folded(points.mean(axis=0) - head, np.sign(head[1]), 176))


def _carried(stance: Stance, chain: tuple[int, ...], is_wing: bool) -> dict[int, Array]:
    """Returns the turns that fold a wing in a Z along the flank, or hang an arm before the chest."""
    heads = stance.heads[list(chain)]
    side = np.sign(heads[-1, 1])
    is_collar = norm(heads[1] - heads[0]) < 0.15 * norm(heads[-1] - heads[0]) or abs(heads[0, 1]) < 0.4 * abs(
        heads[1, 1]
    )
    first = int(is_collar and not is_wing)
    turns = {}
    for at, (start, end) in enumerate(pairwise(heads[first:])):
        if is_wing:
            turn = _folded(end - start, side, (165, 12, 172)[min(at, 2)])
        elif at < 2:
            turn = between(end - start, np.array([(0.1, 0.3 * side, -1), (1, 0, -0.4)][at]))
        turns[int(stance.parts[chain[first + at]])] = turn
    return turns | {int(stance.parts[chain[-1]]): turn}


def _plan(stance: Stance, skin: Skin, anatomy: Anatomy) -> BodyPlan:
    parts = stance.parts
    xs = np.array([stance.heads[leg.bones[-1], 0] for leg in anatomy.legs])
    is_fore = (xs > 0) & (len(xs) > 2)
    legs = tuple(_leg(stance, skin, found, at, bool(is_fore[at - at % 2])) for at, found in enumerate(anatomy.legs))
    hind = legs[0]
    size = 0.6 * float(norm(hind.joints[-1] - hind.joints[0])) if hind.is_sprawled else hind.height
    tops = [np.mean([leg.joints[0, 0] for leg in legs if leg.is_fore == each] or [np.inf]) for each in (False, True)]
    shares = np.clip((stance.heads[list(anatomy.trunk), 0] - tops[0]) / (tops[1] - tops[0]), 0, 1)
    lengths = [norm(np.diff(stance.heads[list(chain)], axis=0)).sum() for chain in anatomy.others]
    carried: dict[int, Array] = {}
    for chain, length in zip(anatomy.others, lengths, strict=True):
        carried |= _carried(stance, chain, length > _WING * size)
        for finger in anatomy.fingers if length > _WING * size else ():
            carried |= _closed(stance, skin, finger) if stance.rig.parents[finger[0]] in chain else {}
    kinds = np.array(stance.figure.names)
    points = np.vstack([stance.figure.heads, skin.points])
    points = points[~np.isin(kinds[np.r_[np.arange(len(kinds)), skin.leading_bones]], ("tail", "wing"))]
    return BodyPlan(
        legs=legs,
        trunk=tuple(parts[list(anatomy.trunk)].tolist()),
        shares=shares,
        neck=tuple(parts[list(anatomy.neck)].tolist()),
        tail=tuple(parts[list(anatomy.tail)].tolist()),
        carried=carried,
        has_wings=bool(max(lengths, default=0) > _WING * size),
        size=size,
        extent=np.array([points.min(axis=0), points.max(axis=0)]),
    )


def build_creature(rig: Skeleton, skin: Skin, anatomy: Anatomy) -> Character:
    stance = _stance(rig, anatomy)
    skin = skin.take(stance.parts[skin.leading_bones] >= 0)
    points = stance.heads[0] + (skin.points - rig.heads[0]) @ stance.upright.T
    skin = replace(skin, points=points, bones=np.maximum(stance.parts[skin.bones], 0))
    plan = _plan(stance, skin, anatomy)
    clouds = [points[skin.leading_bones == part] - head for part, head in enumerate(stance.figure.heads)]
    outlines = np.array(
        [outermost(each if len(each) else padded(np.zeros((49, 3)), 0.02 * plan.size)) for each in clouds]
    )
    extents = np.ptp(outlines, axis=1)
    return Character(
        stance=stance,
        soles=(),
        masses=_DENSITY * extents.prod(axis=1) + 1e-9,
        centres=outlines.mean(axis=1),
        girths=extents[:, :2] / 2,
        limits=Limits(),
        arm_spread=0.0,
        outlines=outlines,
        flanks=outlines[:, :0],
        palms=(),
        hand_skins=(),
        dressed_outlines=outlines,
        has_skin=bool(len(points)),
        attire={},
        plan=plan,
    )
