"""Where the hands go on an item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import FORWARD, LEFT, UP, Array, unit
from ..character.flesh import outermost
from ..character.model import Character
from ..packing import digest
from ..recent import Recent
from ..rotations import pitch, rotate, yaw
from . import reaching_figures, shapes
from .digits import hand_model
from .grasping import Grasp, close_on, grasp, hand_turn, pinch
from .items import Item

# In legs.
_OPENING = 0.07  # how far the hands stand off before they close
_OFF_THE_TABLE = 0.003  # between a hand and what the item stands on
_LOOSE = 0.008  # a hand with no fingers that is farther from a thing does not hold it
_LOW = 0.06  # a thing that is no higher is taken from above, with the fingertips
_LEAST_DEPTH = 0.035  # from the near side of a thing to the middle of one hand
_MOST_DEPTH = 0.2  # and of two
_RISE = 0.25  # of the way that a hand comes off an item
_DROOPING = 1.25  # how much a carrying forearm sinks for a hand that points down
_SLIM_ELBOW = np.radians(135)  # a thick arm, which folds less far than this, carries lower
_REACH = 1.5  # in hands: how much of the item's mesh counts
_PINCHING = np.radians(35)  # outward of the heading, the way from the thumb to the fingers that is easiest
_LESS_TILT = 1.0, 0.6, 0.2  # tried in turn, until the hand has a firm hold
_FIRM = np.radians(125)
_WIDTH_COST = 25.0  # for a metre of the item between the fingers
_DIGITS = 6
_grasps = Recent[Grasp](128)


@dataclass(frozen=True, eq=False)
class Grip:
    """In the frame of the item's centre, with X the way that the hands point."""

    item: Item  # as it stood when it was taken
    heading: float  # of that X then
    sides: tuple[int, ...]
    wrists: Array  # (hand, xyz)
    turns: Array  # (hand, 3, 3)
    bends: Array  # (finger bone, xyz), as for `Fingers`
    ready: Array  # likewise, just before they close
    opening: Array  # (hand, xyz): from there to where the open hands are clear of it
    outlines: Array  # (hand, point, xyz): as `Character.outlines`, for the hands both ready and closed
    raised: float = 0.0  # metres by which it is carried higher than usual, to clear the furniture that it came from
    raised_at: Array | None = None  # (xyz): where the hips were then

    @property
    def turn(self) -> Array:
        """Of the first hand."""
        return self.turns[0]

    @cached_property
    def corners(self) -> Array:
        return self.item.seen_from(self.heading)

    @property
    def origin(self) -> Array:
        return (self.item.origin - self.item.centre) @ yaw(self.heading)

    def matrices(self, centres: Array, frames: Array) -> Array:
        """Returns the item's own (row, 4, 4) matrices, for these places and (row, 3, 3) turns of the grip's frame."""
        turns = frames @ yaw(-self.heading)
        matrices = np.tile(np.eye(4), (len(centres), 1, 1))
        matrices[:, :3, :3] = turns @ self.item.matrix[:3, :3]
        matrices[:, :3, 3] = centres + rotate(frames, self.origin)
        return matrices


def grip_on(
    character: Character, item: Item, heading: float, sides: tuple[int, ...], tilt: float, back: float = 0.0
) -> Grip:
    """Palms on its sides, with the fingers ahead and up to `tilt` below the horizontal. A low thing is pinched.

    Each digit closes on the item's own mesh, and none reaches below its bottom. Two hands take it `back` metres
    nearer than they would, which leaves room for another's.
    """
    triangles = shapes.facing_out((item.triangles - item.centre) @ yaw(heading))
    corners = item.seen_from(heading)
    pinched = _is_pinched(character, item, sides) and _pinched(character, item, heading, sides[0], triangles)
    if pinched:
        grasps = [pinched]
    elif len(sides) == 2:
        along = min(corners[:, 0].min() + _MOST_DEPTH * character.leg, 0.0) - back
        grasps = [_from_the_side(character, side, triangles, along, tilt) for side in sides]
    else:
        along = min(corners[:, 0].min() + max(np.ptp(corners[:, 1]) / 2, _LEAST_DEPTH * character.leg), 0.0)
        is_round = np.ptp(corners[:, 0]) < 1.6 * np.ptp(corners[:, 1])
        grasps = [_firmest(character, sides[0], triangles, along * (not is_round), tilt)]
        if not _holds(character, sides[0], grasps[0], triangles):  # a large hand has had to go over it
            above = _pinched(character, item, heading, sides[0], triangles)
            is_held = above is not None and _holds(character, sides[0], above, triangles)
            grasps = [above if above and is_held else _from_above(character, sides[0], triangles)]
    return Grip(
        item=item,
        heading=heading,
        sides=sides,
        wrists=np.array([each.wrist for each in grasps]),
        turns=np.array([each.turn for each in grasps]),
        bends=np.sum([each.closed for each in grasps], axis=0),
        ready=np.sum([each.ready for each in grasps], axis=0),
        opening=np.array([unit(each.off + _RISE * UP) for each in grasps]) * _OPENING * character.leg,
        outlines=np.array([outermost(np.vstack([each.skin, each.ready_skin])) for each in grasps]),
    )


def grip_costs(character: Character, item: Item, sides: tuple[int, ...], headings: Array) -> Array:
    """Returns how poorly it suits the hands from each heading: they go across it, and keep off a mug's handle."""
    if _is_pinched(character, item, sides):
        easiest = headings + (1 - 2 * sides[0]) * _PINCHING
        return 2 * np.cos(item.narrowest() - easiest) ** 2
    widths = item.widths(headings)
    if len(sides) == 2:
        return _WIDTH_COST * widths
    seen = (item.corners - item.centre) @ yaw(headings)
    in_the_way = ((1 - 2 * sides[0]) * seen[..., 1]).max(axis=1) + np.ptp(seen[..., 0], axis=1) / 2
    return _WIDTH_COST * (0.5 * widths + in_the_way)


def _is_pinched(character: Character, item: Item, sides: tuple[int, ...]) -> bool:
    return len(sides) == 1 and np.ptp(item.heights) < _LOW * character.leg


def _pinched(character: Character, item: Item, heading: float, side: int, triangles: Array) -> Grasp | None:
    width = item.widths(np.array([item.narrowest()]))[0]
    across = yaw(item.narrowest() - heading)[:, 1]
    way = across * np.sign(across @ yaw((1 - 2 * side) * _PINCHING)[:, 0] or 1)
    shape = shapes.mesh(triangles, np.zeros(3), _REACH * hand_model(character, side).length)
    beyond = -triangles[..., 2].min() - _OFF_THE_TABLE * character.leg
    return pinch(character, side, shape, np.zeros(3), width * way, -UP, beyond)


def _holds(character: Character, side: int, held: Grasp, triangles: Array) -> bool:
    hand = hand_model(character, side)
    if hand.thumb and hand.fingers:
        return held.touching > 1
    return bool(shapes.mesh(triangles, np.zeros(3), _REACH * hand.length)(held.points).min() < _LOOSE * character.leg)


def _from_above(character: Character, side: int, triangles: Array) -> Grasp:
    """The palm lies on its top, and the fingers close no farther than what it stands on."""
    length = hand_model(character, side).length
    bottom = triangles[..., 2].min() + _OFF_THE_TABLE * character.leg
    shape = shapes.union(shapes.mesh(triangles, np.zeros(3), _REACH * length), lambda points: points[..., 2] - bottom)
    turn = hand_turn(character, side, FORWARD, -UP)
    return grasp(character, side, shape, np.zeros(3), turn, triangles[..., 2].max())


def _firmest(character: Character, side: int, triangles: Array, along: float, tilt: float) -> Grasp:
    hand = hand_model(character, side)
    found = []
    for share in _LESS_TILT if hand.thumb else _LESS_TILT[:1]:
        found.append(_from_the_side(character, side, triangles, along, share * tilt))
        if found[-1].opposed > _FIRM and found[-1].touching >= len(hand.fingers) and not found[-1].is_on_edge:
            return found[-1]
    return max(
        found, key=lambda each: (min(each.touching, len(hand.fingers)), each.opposed > _FIRM, not each.is_on_edge)
    )


def _from_the_side(character: Character, side: int, triangles: Array, along: float, tilt: float) -> Grasp:
    """The same thing is often taken the same way again, wherever it stands."""
    asked = character, side, triangles.round(_DIGITS), round(float(along), _DIGITS), tilt
    return _grasps.get(digest(asked), lambda: _closed_from_the_side(*asked))


def _closed_from_the_side(character: Character, side: int, triangles: Array, along: float, tilt: float) -> Grasp:
    hand = hand_model(character, side)
    out = 1 - 2 * side
    turn = hand_turn(character, side, pitch(tilt) @ FORWARD, -out * LEFT)
    bottom = triangles[..., 2].min() + _OFF_THE_TABLE * character.leg
    depth = (out * triangles[..., 1]).max()
    shape = shapes.mesh(triangles, np.array([along, out * depth, 0]), _REACH * hand.length)
    # The lowest of a hand is about the middle joint of its last finger.
    lowest = hand.fingers[-1].digit.points if hand.fingers else hand.palm
    edge = hand.knuckles + (lowest @ hand.across).min() * hand.across * 0.8 + 0.1 * hand.length * hand.along
    point = np.array([along, 0, max(bottom - (turn @ (edge - hand.knuckles))[2], 0)])
    held = grasp(character, side, shape, point, turn, depth)
    for _ in range(2):
        sunk = bottom - held.wrist[2] - (np.vstack([held.skin, held.ready_skin]) @ turn[2]).min()
        if sunk <= 0:
            break
        lift = (sunk + _OFF_THE_TABLE * character.leg / 2) * UP
        point += lift
        held = close_on(character, side, shape, held.wrist + lift, turn)
        if not -_OFF_THE_TABLE * character.leg < shape(held.points).min() < 0 or held.touching <= max(
            len(hand.fingers), 2
        ):
            held = grasp(character, side, shape, point, turn, depth)  # the thing has another width up there
    return held


def carrying_spot(character: Character, grip: Grip) -> Array:
    """Of the item's centre, from the middle of the hips, with X ahead. One hand has it up, on a level forearm."""
    stance = character.stance
    corners = grip.corners
    leg = character.leg
    upper, lower = stance.lengths(stance.arms[0])
    shoulder = stance.figure.heads[stance.arms[0][0]]
    trunk = [0, *stance.spine]
    belly = (stance.figure.heads[trunk, None] + character.outlines[trunk])[..., 0].max()
    wrist = grip.wrists[0]
    lowest = 0.02 * leg - corners[:, 2].min()
    if len(grip.sides) == 2:
        ahead = max(shoulder[0] + 0.75 * lower - wrist[0], belly + 0.035 * leg - corners[:, 0].min())
        return np.array([ahead, 0, max(shoulder[2] - upper - 0.35 * lower - wrist[2], lowest)])
    droop = min((grip.turn @ hand_model(character, grip.sides[0]).along)[2], 0.0)
    droop -= max(_SLIM_ELBOW - character.limits.elbow, 0.0)
    spot = shoulder - upper * UP + lower * (reaching_figures.CARRYING + _DROOPING * droop * UP) - wrist
    aside = (1 - 2 * grip.sides[0]) * 0.95 * shoulder[1] - wrist[1]
    return np.array([max(spot[0], belly + 0.02 * leg - corners[:, 0].min()), aside, max(spot[2], lowest)])
