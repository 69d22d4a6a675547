"""A hand as hinged digits with skin on them. All is in the axes of the hand's part, and from its wrist."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Array, cross, dot, norm, reject, unit
from ..character.hands import hands_of, phalanges
from ..character.model import Character
from ..motion.palms import palm_of
from ..rotations import between, from_vectors, inverse, rotate

_SPLAY = 0.3  # the share of a finger's splay at rest that it keeps
_THINNING = 0.011, 0.02  # of the hand's length: skin that lies closer together is one point, and on a dense mesh
_DENSE = 1000  # points
_FINGER = 0.045  # likewise: the radius of a finger with no skin
_PALM = 0.07  # likewise: half the thickness of such a palm
_CORE = 0.65  # of the skin's radius: a core of points, so that nothing slips between the vertices of a coarse mesh
_LEAST_SHARE = 0.08  # skin that follows a digit less than this goes with the palm
_WEB = 0.02  # skin that follows two digits more than this lies between them
_PRONATION = np.radians(50)  # by which an opposed thumb's pad comes round to face the fingers


@dataclass(frozen=True, eq=False)
class Digit:
    bones: list[int]  # of the rig, from the root out. Any past the last phalanx only follow
    joints: Array  # (phalanx, xyz) at rest
    links: Array  # (phalanx, xyz) at rest
    points: Array  # (point, xyz) of its skin at rest
    weights: Array  # (point, phalanx). What is missing from 1 stays with the palm

    def straightened(self, way: Array) -> Array:
        """Returns the (phalanx, 3, 3) turns that lay it along this way."""
        turns = [np.eye(3)]
        for link in self.links:
            turns.append(between(turns[-1] @ link, way) @ turns[-1])
        return np.array(turns[1:])

    def placed(self, turns: Array) -> Array:
        """Returns the (..., phalanx + 1, xyz) joints and tip, for (..., phalanx, 3, 3) turns."""
        links = rotate(turns, self.links)
        return self.joints[0] + np.concatenate([0 * links[..., :1, :], np.cumsum(links, axis=-2)], axis=-2)

    def skin(self, turns: Array) -> Array:
        """Returns (..., point, xyz)."""
        moved = self.placed(turns)[..., :-1, None, :] + (self.points - self.joints[:, None]) @ inverse(turns)
        return self.points + (self.weights.T[..., None] * (moved - self.points)).sum(axis=-3)


@dataclass(frozen=True, eq=False)
class Hinged:
    """A digit that bends about one axis."""

    digit: Digit
    straight: Array  # (phalanx, 3, 3): its turns when no joint is bent
    axis: Array

    def turns(self, angles: Array) -> Array:
        """Returns (..., phalanx, 3, 3) for the (..., phalanx) bends of the joints."""
        totals = np.cumsum(angles, axis=-1)[..., None, None]
        crossing = cross(np.eye(3), self.axis)
        return (np.eye(3) + np.sin(totals) * crossing + (1 - np.cos(totals)) * (crossing @ crossing)) @ self.straight


@dataclass(frozen=True, eq=False)
class HandModel:
    along: Array  # from the wrist to the knuckles
    across: Array  # toward the thumb
    normal: Array  # the way that the palm faces
    length: float
    knuckles: Array  # (xyz): the middle of their row, or of a hand with no fingers
    palm: Array  # (point, xyz): the skin that goes with no digit
    fingers: list[Hinged]
    thumb: Digit | None
    webs: list[Digit]  # for each digit from the thumb on, the same skin: that which several of them pull at

    def hinged_thumb(self, spread: float, is_opposed: bool) -> Hinged:
        """It stands this far off the fingers' side. If it is opposed it bends against them, and if not with them."""
        assert self.thumb is not None
        way = np.cos(spread) * self.along + np.sin(spread) * self.across
        axis = cross(self.along, self.normal)
        straight = self.thumb.straightened(way)
        if not is_opposed:
            return Hinged(self.thumb, straight, axis)
        twists = _PRONATION * np.sign(dot(axis, self.across)) * np.linspace(0.5, 1, len(straight))
        return Hinged(self.thumb, from_vectors(twists[:, None] * way) @ straight, -axis)


@lru_cache(maxsize=16)
def hand_model(character: Character, side: int) -> HandModel:
    stance = character.stance
    rig = stance.rig
    hand = hands_of(stance)[side]
    palm = palm_of(character, side)
    to_part = stance.turns[hand.bone].T
    along = -palm.axes[:, 2]
    across = palm.axes[:, 0]
    skin = character.hand_skins[side]
    cell = _THINNING[len(skin.points) > _DENSE] * palm.length
    skin = skin.take(np.unique(np.rint(skin.points / cell), axis=0, return_index=True)[1])

    digits = []
    webs = []
    is_web = sum((skin.share(bones) > _WEB for bones in hand.digits), np.zeros(len(skin.points))) > 1
    owners = np.argmax([np.full(len(skin.points), _LEAST_SHARE), *map(skin.share, hand.digits)], axis=0)
    for number, bones in enumerate(hand.digits, 1):
        links = phalanges(rig, bones) @ to_part
        count = len(links)
        joints = (rig.heads[bones[:count]] - rig.heads[hand.bone]) @ to_part
        followers = [*([bone] for bone in bones[: count - 1]), bones[count - 1 :]]
        weights = np.column_stack([skin.share(each) for each in followers])
        is_own = owners == number
        webs.append(Digit(bones, joints, links, skin.points[is_web], weights[is_web]))
        digits.append(_with_core(Digit(bones, joints, links, skin.points[is_own], weights[is_own]), palm.length))

    fingers = []
    for digit in digits[bool(hand.thumb) :]:
        way = unit(along + _SPLAY * dot(unit(digit.links[0]), across) * across)
        fingers.append(Hinged(digit, digit.straightened(way), cross(way, palm.normal)))
    roots = np.array([finger.digit.joints[0] for finger in fingers] or [reject(palm.centre, palm.normal)])
    own = skin.points[owners == 0]
    if not len(own) and not fingers:
        own = character.palms[side]
    core = (np.linspace(0.2, 1, 7)[:, None, None] * roots).reshape(-1, 3)
    if not len(own):
        own = np.vstack([core + way * _PALM * palm.length * palm.normal for way in (1, -1)])
    return HandModel(
        along=along,
        across=across,
        normal=palm.normal,
        length=palm.length,
        knuckles=roots.mean(axis=0),
        palm=np.vstack([own, core, *_between(own)]),
        fingers=fingers,
        thumb=digits[0] if hand.thumb else None,
        webs=webs,
    )


def _between(points: Array) -> Array:
    """Returns points within a palm that has only a few vertices, and none for any other."""
    return (points[:, None] + points) / 2 if len(points) < 40 else np.zeros((0, 3))


def _with_core(digit: Digit, length: float) -> Digit:
    points = [digit.points]
    weights = [digit.weights]
    for at, (joint, link) in enumerate(zip(digit.joints, digit.links, strict=True)):
        way = unit(link)
        own = digit.points[digit.weights.argmax(axis=1) == at] - joint
        if len(own) > 24:
            continue
        radius = _CORE * np.median(norm(reject(own, way))) if len(own) > 3 else _FINGER * length
        is_bare = not len(digit.points)
        spoke = between(np.array([0.0, 0.0, 1.0]), way)[:, 0] * radius * (1 if is_bare or len(own) > 3 else _CORE)
        ring = from_vectors(np.arange(8)[:, None] * np.pi / 4 * way) @ spoke
        core = (joint + np.array([0.2, 0.5, 0.8])[:, None, None] * link + ring).reshape(-1, 3)
        points.append(core)
        weights.append(np.tile(np.eye(len(digit.links))[at], (len(core), 1)))
    return Digit(digit.bones, digit.joints, digit.links, np.vstack(points), np.vstack(weights))
