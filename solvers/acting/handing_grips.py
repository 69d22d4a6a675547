"""How a hand takes hold of an item that another hand is on."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from ..arrays import FORWARD, UP, Array, dot, mix, norm, reject, unit
from ..character.model import Character
from ..manipulation.digits import Digit, HandModel, hand_model
from ..manipulation.fingers import Fingers
from ..manipulation.grips import Grip, grip_costs, grip_on
from ..packing import digest
from ..recent import Recent
from ..rotations import yaw

WIDER = 0.8  # than ready, as a share of their closing: the giver's fingers, as the item is drawn out of them

_TURNS = np.radians([0, -25, 25, -50, 50])  # about the item, from straight across it
_HEIGHTS = 4  # that are tried, from its bottom to its top
_TILT = np.radians(12)  # of the fingers, below the horizontal
_CLOSURES = np.array([1.0, 0.7, 0.35, 0.0, -0.6, -1.2, -2.0])  # of a digit, from ready to closed. Below 0 it is wider
_COMING = np.array([0.3, 0.7])  # the shares of its way off the item at which a hand is tested
_POINTS = 28  # of a digit that are tested
_REGRIPS = 2  # of the places that look best, for each of which the fingers are closed anew

# In hands.
_PRESS = 0.012  # by which two hands may touch
_UNDER_THE_TOP = 0.13, 0.3  # the least from the top of the item down to the middle of one hand, and of two
_ON_THE_SIDE = 0.15  # from the wrist to where the near edge of a large item may be
_PALM = 0.075  # half of its thickness

# Costs, in hands by which the two cut into each other.
_GOOD_ENOUGH = 0.025  # more than a place has promised
_LOOSE = 0.004  # for a digit that cannot close until the other hand has gone
_TURNED = 0.012  # for a radian
_OFF_CENTRE = 0.05  # for a hand's length from where it would hold the item alone
_ILL_SUITED = 0.02  # times `grip_costs`


@dataclass(frozen=True, eq=False)
class Taking:
    grip: Grip  # on the item as it stood when the giver took it
    closures: Array  # (finger bone): how far each can close while the other hand is there
    cost: float


_takings = Recent[Taking](8)


@dataclass(frozen=True, eq=False)
class _Rods:
    """Hands as capsules."""

    starts: Array  # (rod, xyz)
    links: Array  # (rod, xyz)
    radii: Array

    def depths(self, points: Array) -> Array:
        """Returns how far each (..., xyz) is inside, or 0."""
        ends = np.vstack([self.starts, self.starts + self.links])
        reach = self.radii.max()
        is_near = ((points > ends.min(axis=0) - reach) & (points < ends.max(axis=0) + reach)).all(axis=-1)
        near = points[is_near].T
        squares = dot(self.links, self.links)[:, None]
        alongs = self.links @ near - dot(self.starts, self.links)[:, None]
        shares = (alongs / squares).clip(0, 1)
        apart = (near * near).sum(axis=0) - 2 * self.starts @ near + dot(self.starts, self.starts)[:, None]
        gaps = np.sqrt(np.maximum(apart - shares * (2 * alongs - shares * squares), 0))
        depths = np.zeros(is_near.shape)
        depths[is_near] = (self.radii[:, None] - gaps).max(axis=0, initial=0)
        return depths


def taking(receiver: Character, sides: tuple[int, ...], giver: Character, given: Grip) -> Taking:
    """Returns the grip that keeps best out of the giver's hands, as it comes, as both hold and as those leave."""
    bare = replace(given, item=replace(given.item, own_motion=None, free_from=None), raised=0.0, raised_at=None)
    return _takings.get(digest(receiver, sides, giver, bare), lambda: _searched(receiver, sides, giver, given))


def _searched(receiver: Character, sides: tuple[int, ...], giver: Character, given: Grip) -> Taking:
    item = given.item
    length = hand_model(receiver, sides[0]).length
    leaving = (1.0, 0.0), (0.0, 0.0), (-WIDER / 2, _COMING[0]), (-WIDER, _COMING[1])  # closures, and shares of the way
    rods = tuple(_rods(giver, given, mix(given.ready, given.bends, closure), off) for closure, off in leaving)
    straight = given.heading + np.pi
    plain = grip_on(receiver, item, straight, sides, _TILT)
    skin = _skins(receiver, plain)
    bottom, top = np.array(item.heights) - item.centre[2]
    lowest = bottom - min(digit[0, :, 2].min() for digit in skin[1])
    is_single = len(sides) == len(given.sides) == 1
    rises = np.linspace(lowest, max(top - _UNDER_THE_TOP[len(sides) - 1] * length, lowest), _HEIGHTS)
    room = max(plain.wrists[0, 0] + _ON_THE_SIDE * length - plain.corners[:, 0].min(), 0)

    def judged(grip: Grip, skins: tuple[list[list[int]], list[Array]], shift: Array) -> Taking:
        moved = [(digit + shift) @ yaw(grip.heading).T for digit in skins[1]]
        offs = grip.opening.mean(axis=0) @ yaw(grip.heading).T
        depth, closures = _overlap(rods, moved, offs, _PRESS * length)
        cost = depth / length + _LOOSE * (closures < 1).sum() + _TURNED * abs(grip.heading - straight)
        cost += _OFF_CENTRE * float(norm(shift + grip.wrists[0] - plain.wrists[0])) / length
        cost += _ILL_SUITED * float(grip_costs(receiver, item, sides, np.array([grip.heading]))[0])
        by_bone = np.ones(len(grip.bends))
        for rows, closure in zip(skins[0], closures, strict=True):
            by_bone[rows] = closure
        return Taking(grip, by_bone, cost)

    places = list(product(_TURNS, rises, [0.0]) if is_single else product([0.0], rises, np.linspace(0, room, 3)))
    costs = [
        judged(replace(plain, heading=straight + turn), skin, rise * UP - back * FORWARD).cost
        for turn, rise, back in places
    ]
    found = []
    for turn, rise, back in (places[at] for at in np.argsort(np.round(costs, 6), kind="stable")[:_REGRIPS]):
        raised = replace(item, grip_height=item.grip_height + rise / (top - bottom))
        grip = grip_on(receiver, raised, straight + turn, sides, _TILT, back)
        grip = replace(grip, item=item, wrists=grip.wrists + raised.centre - item.centre)
        found.append(judged(grip, _skins(receiver, grip), np.zeros(3)))
        if found[-1].cost < min(costs) + _GOOD_ENOUGH:
            break
    return min(found, key=lambda each: round(each.cost, 6))


def _overlap(rods: tuple[_Rods, ...], digits: list[Array], off: Array, press: float) -> tuple[float, Array]:
    """Returns the deepest that two hands cut into each other, and each digit's closure that keeps that least."""
    holding, *leaving = rods
    skin = np.stack(digits)  # (digit, closure, point, xyz)
    depths = np.max([each.depths(skin) for each in (holding, *leaving)], axis=(0, 3))
    coming = holding.depths(skin[:, _CLOSURES <= 0, None] + _COMING[:, None, None] * off).max(axis=(2, 3))
    is_shut = _CLOSURES > 0
    depths = np.maximum(depths, np.hstack([coming[:, :1].repeat(is_shut.sum(), axis=1), coming]))
    # A digit gets to a closure through all between that and ready.
    depths[:, is_shut] = np.maximum.accumulate(depths[:, _CLOSURES >= 0][:, ::-1], axis=1)[:, :0:-1]
    chosen = np.maximum(depths, press).round(5).argmin(axis=1)
    least = np.maximum(depths[np.arange(len(depths)), chosen] - press, 0)
    return float(least.max() + 0.2 * least.sum()), _CLOSURES[chosen]


def _digits(hand: HandModel) -> list[Digit]:
    return [*filter(None, [hand.thumb]), *(finger.digit for finger in hand.fingers)]


def _digit_turns(character: Character, side: int, bends: Array) -> list[tuple[list[int], Array]]:
    """Returns for each digit the rows of its bones in `Fingers`, and its (pose, phalanx, 3, 3) turns."""
    fingers = Fingers(character)
    hand = hand_model(character, side)
    details = fingers.bent(side, bends) if side in fingers.sides else {}
    from_hand = character.stance.turns[character.stance.roles.arms[side][2]].T
    return [
        (
            np.flatnonzero(np.isin(fingers.bones, digit.bones)).tolist(),
            np.stack([details[bone] @ from_hand for bone in digit.bones[: len(digit.links)]], axis=1),
        )
        for digit in _digits(hand)
    ]


def _skins(character: Character, grip: Grip) -> tuple[list[list[int]], list[Array]]:
    """Returns the bones, and the (closure, point, xyz) in the grip's frame, of each digit and each piece of a palm."""
    bones: list[list[int]] = []
    skins = []
    bends = mix(grip.ready, grip.bends, _CLOSURES[:, None, None])
    for side, wrist, turn in zip(grip.sides, grip.wrists, grip.turns, strict=True):
        hand = hand_model(character, side)
        posed = _digit_turns(character, side, bends)
        own = [digit.skin(turns) for digit, (_, turns) in zip(_digits(hand), posed, strict=True)]
        own += [np.tile(hand.palm[at::2], (len(_CLOSURES), 1, 1)) for at in range(2)]
        bones += [*(rows for rows, _ in posed), [], []]
        skins += [wrist + each[:, np.linspace(0, each.shape[1] - 1, _POINTS).astype(int)] @ turn.T for each in own]
    return bones, skins


def _rods(character: Character, grip: Grip, bends: Array, off: float) -> _Rods:
    """Returns the hands about the item's centre, in the world's axes. They have gone this share of their way off it."""
    ends = []
    radii = []
    for at, side in enumerate(grip.sides):
        hand = hand_model(character, side)
        own = [(np.zeros(3), -hand.length * hand.along)]
        own += [(np.zeros(3), digit.joints[0]) for digit in _digits(hand)] or [(np.zeros(3), hand.length * hand.along)]
        radii += [(1.6 if not row or not _digits(hand) else 1) * _PALM * hand.length for row in range(len(own))]
        for digit, (_, turns) in zip(_digits(hand), _digit_turns(character, side, bends[None]), strict=True):
            joints = digit.placed(turns[0])
            own += pairwise(joints)
        radii += _girths(character, side)
        ends.append(grip.wrists[at] + off * grip.opening[at] + np.array(own) @ grip.turns[at].T)
    starts, stops = (np.concatenate(ends) @ yaw(grip.heading).T).swapaxes(0, 1)
    return _Rods(starts, stops - starts, np.array(radii))


@lru_cache(maxsize=16)
def _girths(character: Character, side: int) -> list[float]:
    """Returns the radius of each phalanx."""
    found = []
    for digit in _digits(hand_model(character, side)):
        for at, (joint, link) in enumerate(zip(digit.joints, digit.links, strict=True)):
            own = digit.points[digit.weights.argmax(axis=1) == at]
            found.append(float(np.quantile(norm(reject(own - joint, unit(link))), 0.85)) if len(own) else 0.0)
    return found
