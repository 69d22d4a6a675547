"""Puts a hand on a thing, and closes each digit until its skin touches. It serves any hand, with or without fingers.

    turn = hand_turn(character, side, along=FORWARD, palm=-UP)
    held = grasp(character, side, shapes.bar(point, LEFT, 0.016), point, turn)
    reach_wrist(character, motion, side, wrists, turns, elbow)  # to held.wrist and held.turn
    motion = with_bends(character, motion, side, held.bends(opened, closed))

`grasp_bar` does the first two lines for a rung or a rail. A grasp takes some 0.2 s, so move one that is known with
`Grasp.moved` rather than finding it again.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, angle_between, cross, mix, norm, reject, unit
from ..character.model import Character
from ..rotations import basis
from .digits import HandModel, Hinged, hand_model
from .fingers import Fingers
from .shapes import Shape, bar

# In legs.
_PRESS = 0.0008  # by which a fingertip goes into what it holds, as flesh gives
_SLACK = 0.0008  # that the rest of a digit keeps from it
_PALM_GAP = 0.002
_TOUCH = 0.003
_WATCHED = 0.004  # skin that stays farther off than this is left out of the finer steps

# Radians, for the three joints of a digit from its root out.
_OPEN = np.radians([-12, 2, 2])
_FIST = np.radians([88, 102, 62])
_IDLE = np.radians([42, 55, 28])  # a finger that finds nothing
_OPPOSED = np.radians([[-92, -4, -6], [-8, 42, 55]])  # a thumb, open and shut
_BESIDE = np.radians([[-22, 0, 0], [35, 25, 35]])  # likewise, one that lies beside the fingers
_PINCH = np.radians([[2, 8, 5], [62, 38, 16]])  # fingers, wide and shut
_PINCHING_THUMB = np.radians([[-78, 4, 6], [-42, 12, 16]])
_READY = np.radians([13, 18, 11])  # by which a digit is more open than on the thing, just before it closes
_WIDER = 1.0, 1.6, 2.4, 3.5  # times that, tried in turn until the hand can come off
_WAYS_OFF = np.radians([35, 20, 50, 5, 65])  # from the back of the hand toward the wrist, likewise

_SPREADS = np.radians([8, -8, -22, -36])  # of an opposed thumb, tried in turn
_BESIDE_SPREAD = np.radians(32)
# In hands.
_RADII = 0.09, 0.22  # from the knuckles to the middle of a thin thing, and of a thick one
_SEATS = 0.12, 0.02  # how far behind the knuckles the middle of each lies
_SHALLOWER = 0.0, 0.045, 0.09, 0.135, 0.18  # tried in turn
_FLAT_SEAT = 0.07
_RIM = 0.08  # a thumb keeps this far from an edge, if it can

_FIRM = np.radians(140)  # between the surfaces under the thumb and under a finger
_MOST_SEATS = 3  # on which the hand is closed
_STEPS = np.linspace(0, 1, 11)


@dataclass(frozen=True, eq=False)
class Grasp:
    """A hand on a thing, in the space of that thing's shape."""

    wrist: Array  # (xyz)
    turn: Array  # (3, 3) of the hand's part
    closed: Array  # (finger bone, xyz): the bends of `Fingers`, which are 0 for the other hand
    ready: Array  # likewise, as the hand comes to it
    skin: Array  # (point, xyz) of the closed hand, in the axes of its part and from its wrist
    ready_skin: Array  # likewise
    off: Array  # (xyz): the way in which the ready hand comes away from it
    touching: int  # digits
    is_on_edge: bool  # the thumb has found nothing better than a rim
    opposed: float  # radians between the surfaces under the thumb and under the fingers

    def bends(self, opened: Array, closed: Array) -> Array:
        """Returns (row, finger bone, xyz) for (row) shares: from relaxed to ready, and from that to closed."""
        return mix(opened[:, None, None] * self.ready, self.closed, closed[:, None, None])

    def moved(self, turn: Array, shift: Array) -> "Grasp":
        """Returns it turned about the origin and then shifted."""
        return replace(self, wrist=turn @ self.wrist + shift, turn=turn @ self.turn, off=turn @ self.off)

    @property
    def points(self) -> Array:
        """(point, xyz) of its skin."""
        return self.wrist + self.skin @ self.turn.T


@dataclass(frozen=True, eq=False)
class _Closed:
    hinged: Hinged
    angles: Array
    opened: Array  # the angles that it began with
    skin: Array
    gap: float  # of its last phalanx
    pad: Array  # the point of its skin that is nearest


def hand_turn(character: Character, side: int, along: Array, palm: Array) -> Array:
    """Returns the turn of the hand's part in which the knuckles lie `along` from the wrist and the palm faces so."""
    hand = hand_model(character, side)
    return basis(along, palm) @ basis(hand.along, hand.normal).T


def grasp_bar(
    character: Character, side: int, point: Array, axis: Array, radius: float, along: Array, palm: Array
) -> Grasp:
    """Closes the hand round a bar, with its middle at this point of the axis.

    `along` is about the way from the wrist to the knuckles, and `palm` about the way that the palm faces. Both are
    made square to the bar.
    """
    way = unit(reject(along, unit(axis)))
    facing = cross(way, unit(axis))
    turn = hand_turn(character, side, way, facing if facing @ palm >= 0 else -facing)
    return grasp(character, side, bar(point, axis, radius), point, turn)


def grasp(character: Character, side: int, shape: Shape, point: Array, turn: Array, depth: float = 0.0) -> Grasp:
    """Lays the palm on the shape, and closes the digits round it. The hand keeps this turn.

    `point` is in the middle of what the fingers are to go round. The palm comes toward it from up to half a hand
    away, and `depth` metres more. On a thing that is too large to go round, the hand lies flat.
    """
    hand = hand_model(character, side)
    fingers = [_skin(finger, _OPEN) for finger in hand.fingers]
    opposed = [_skin(hand.hinged_thumb(spread, True), _OPPOSED[0]) for spread in _SPREADS[:2] if hand.thumb]
    beside = [_skin(hand.hinged_thumb(_BESIDE_SPREAD, False), _BESIDE[0])] if hand.thumb else []
    skin = np.vstack([hand.palm, *fingers])
    wrist = _palm_on(character, hand, skin, shape, point, turn, depth, 0.0)
    radius = float(norm(point - wrist - turn @ hand.knuckles)) / hand.length
    deepest = float(np.interp(radius, _RADII, _SEATS))
    firm = _FIRM * (radius > np.mean(_RADII) + 0.04)  # the fingers go right round a thinner thing
    found = []
    for less in _SHALLOWER if opposed and fingers else ():
        wrist = _palm_on(character, hand, skin, shape, point, turn, depth, deepest - less)
        if max(shape(thumb @ turn.T + wrist).min() for thumb in opposed) > 0:
            found.append(close_on(character, side, shape, wrist, turn))
            if (found[-1].opposed > firm and not found[-1].is_on_edge) or len(found) == _MOST_SEATS:
                break
    if found:
        best = max(found, key=lambda each: min(each.touching, len(fingers)) + 2 * each.opposed - each.is_on_edge)
        for _ in range(2):  # skin between the digits may have been pulled into it
            if (sunk := -shape(best.points).min()) < 2.5 * _PRESS * character.leg:
                break
            best = close_on(character, side, shape, best.wrist - sunk * turn @ hand.normal, turn)
        return best
    skin = np.vstack([skin, *beside])
    wrist = _palm_on(character, hand, skin, shape, point, turn, depth, _FLAT_SEAT * bool(fingers))
    return close_on(character, side, shape, wrist, turn)


def _palm_on(
    character: Character,
    hand: HandModel,
    skin: Array,
    shape: Shape,
    point: Array,
    turn: Array,
    depth: float,
    seat: float,
) -> Array:
    """Returns the wrist of an open hand with this skin that has come up to the shape."""
    skin = skin @ turn.T
    normal = turn @ hand.normal
    wrist = point - turn @ (hand.knuckles - seat * hand.length * hand.along)
    back = depth + 0.5 * hand.length + (skin @ normal).max()
    for _ in range(60):
        gap = shape(skin + wrist - back * normal).min() - _PALM_GAP * character.leg
        if gap < 0.1 * _PALM_GAP * character.leg or back <= 0:
            break
        back -= gap
    return wrist - max(back, 0) * normal


def close_on(character: Character, side: int, shape: Shape, wrist: Array, turn: Array) -> Grasp:
    """Closes the digits of a hand that stays where it is."""
    hand = hand_model(character, side)

    def gaps(points: Array) -> Array:
        return shape(points @ turn.T + wrist) / character.leg

    fingers = [_closed(finger, gaps, _OPEN, _FIST, _IDLE) for finger in hand.fingers]
    thumbs = []
    for spread in _SPREADS if hand.thumb else ():
        thumb = hand.hinged_thumb(spread, is_opposed=True)
        if gaps(_skin(thumb, _OPPOSED[0])).min() > -_PRESS:
            thumbs.append(_closed(thumb, gaps, _OPPOSED[0], _OPPOSED[1], _PINCHING_THUMB[1]))
            if thumbs[-1].gap < _TOUCH and _is_well_placed(gaps, hand, thumbs[-1]):
                break
    thumbs.sort(key=lambda each: (each.gap >= _TOUCH, not _is_well_placed(gaps, hand, each)))
    if hand.thumb and not thumbs:
        beside = hand.hinged_thumb(_BESIDE_SPREAD, is_opposed=False)
        thumbs = [_closed(beside, gaps, _BESIDE[0], _BESIDE[1], _BESIDE.mean(axis=0))]
    off = -np.outer(np.cos(_WAYS_OFF), hand.normal) - np.outer(np.sin(_WAYS_OFF), hand.along)
    return _grasp_of(character, side, gaps, wrist, turn, fingers, thumbs[:1], off)


def pinch(
    character: Character, side: int, shape: Shape, point: Array, width: Array, toward: Array, beyond: float
) -> Grasp | None:
    """Takes a small or thin thing between the thumb and the fingertips. Returns None if this hand cannot.

    `width` goes through `point`, from the thumb's face of the thing to the fingers'. The hand comes `toward` it, and
    no skin gets more than `beyond` metres past the point.
    """
    hand = hand_model(character, side)
    if not hand.thumb or not hand.fingers:
        return None
    thumb = hand.hinged_thumb(0.0, is_opposed=True)
    shares = np.linspace(0, 1, 21)[:, None]
    pairs = [(thumb, _PINCHING_THUMB), *((finger, _PINCH) for finger in hand.fingers)]
    tips = [each.digit.placed(each.turns(_for(each, mix(ends[0], ends[1], shares))))[:, -1] for each, ends in pairs[:3]]
    spans = np.mean(tips[1:], axis=0) - tips[0]
    wide_enough = np.flatnonzero(np.minimum.accumulate(norm(spans)) > norm(width) + 0.05 * hand.length)
    if not len(wide_enough):
        return None
    at = wide_enough[-1]
    middle = tips[0][at] + spans[at] / 2
    turn = basis(width, toward) @ basis(reject(spans[at], hand.across), middle - hand.knuckles / 2).T
    wrist = point - turn @ middle

    def gaps(points: Array) -> Array:
        return shape(points @ turn.T + wrist) / character.leg

    for _ in range(3):
        digits = []
        for each, (wide, shut) in pairs:
            opened, closed, idle = mix(wide, shut, shares[at] + np.array([[-0.3], [0.25], [0.0]]))
            digits.append(_closed(each, gaps, opened, closed, idle, is_whole=True))
        found = _grasp_of(character, side, gaps, wrist, turn, digits[1:], digits[:1], -toward[None] @ turn)
        past = (np.vstack([found.skin, found.ready_skin]) @ turn.T @ toward).max() + (wrist - point) @ toward - beyond
        if past < _SLACK * character.leg:
            break
        wrist = wrist - past * toward
    return replace(found, wrist=wrist)


def _for(hinged: Hinged, angles: Array) -> Array:
    """Returns the (..., 3) angles for a digit with its own number of joints."""
    return angles[..., : len(hinged.straight)]


def _skin(hinged: Hinged, angles: Array) -> Array:
    return hinged.digit.skin(hinged.turns(_for(hinged, angles)))


def _closed(hinged: Hinged, gaps: Shape, opened: Array, shut: Array, idle: Array, is_whole: bool = False) -> _Closed:
    """All joints bend together. When a phalanx touches, those up to it stop and the rest go on, unless `is_whole`."""
    digit = hinged.digit
    opened, shut, idle = (_for(hinged, each) for each in (opened, shut, idle))
    last = len(opened) - 1
    owners = digit.weights.argmax(axis=1)

    def gaps_at(angles: Array) -> Array:
        return gaps(digit.skin(hinged.turns(angles)))

    # Skin that touches from the start, as at the root of a finger, may press a little.
    allowed = np.where(owners == last, -_PRESS, _SLACK)
    angles = opened
    free = 0
    while free <= last:
        goal = np.where(np.arange(last + 1) >= free, shut, angles)
        least = np.minimum(allowed, gaps_at(angles) - _SLACK / 2)
        watched = np.flatnonzero(digit.weights[:, free:].any(axis=1))
        for _ in range(2):
            tried = mix(angles, goal, _STEPS[:, None])
            room = gaps(digit.skin(hinged.turns(tried[1:]))[:, watched]) - least[watched]
            hits = np.flatnonzero(room.min(axis=1) < 0)
            if not len(hits):
                break
            angles, goal = tried[hits[0] : hits[0] + 2]
            touches = int(owners[watched[room[hits[0]].argmin()]])
            watched = watched[room[hits[0]] < _WATCHED]
        if not len(hits):
            angles = goal if free or gaps_at(goal).min() < _TOUCH else idle
            break
        free = last + 1 if is_whole else max(touches, free) + 1
    skin = digit.skin(hinged.turns(angles))
    found = gaps(skin)
    return _Closed(hinged, angles, opened, skin, float(found[owners == last].min()), skin[found.argmin()])


def _normals(gaps: Shape, hand: HandModel, points: Array) -> Array:
    steps = 0.01 * hand.length * np.eye(3)
    return unit(gaps(points[..., None, :] + steps) - gaps(points[..., None, :] - steps))


def _is_well_placed(gaps: Shape, hand: HandModel, thumb: _Closed) -> bool:
    """Whether it presses toward the fingers, on a surface that goes on past it."""
    normal = _normals(gaps, hand, thumb.pad)
    past = thumb.pad + _RIM * hand.length * unit(reject(hand.across, normal))
    return bool(abs(normal @ hand.across) < 0.6 and gaps(past[None])[0] < 1.5 * _TOUCH)


def _opposition(gaps: Shape, hand: HandModel, thumb: _Closed, fingers: list[_Closed]) -> float:
    pads = np.array([each.pad for each in (thumb, *fingers) if each.gap < _TOUCH])
    if thumb.gap >= _TOUCH or len(pads) < 2:
        return 0.0
    normals = _normals(gaps, hand, pads)
    return float(angle_between(normals[0], normals[1:]).max())


def _webs(hand: HandModel, digits: list[_Closed]) -> list[Array]:
    pulls = [web.skin(each.hinged.turns(each.angles)) - web.points for web, each in zip(hand.webs, digits, strict=True)]
    return [web.points + sum(pulls) for web in hand.webs[:1]]


def _grasp_of(
    character: Character,
    side: int,
    gaps: Shape,
    wrist: Array,
    turn: Array,
    fingers: list[_Closed],
    thumbs: list[_Closed],
    ways_off: Array,
) -> Grasp:
    hand = hand_model(character, side)
    digits = thumbs + fingers
    shifts = np.array([0.06, 0.13, 0.22])[:, None, None] * hand.length * ways_off
    for wider in _WIDER:
        ready = [np.maximum(each.angles - wider * _for(each.hinged, _READY), each.opened) for each in digits]
        ready_skin = np.vstack(
            [hand.palm, *(_skin(each.hinged, pose) for each, pose in zip(digits, ready, strict=True))]
        )
        room = np.minimum(gaps(ready_skin[::3] + shifts[:, :, None]).min(axis=(0, 2)), 0)
        if room.max() > -_TOUCH:
            break

    def bends(poses: list[Array]) -> Array:
        turns: dict[int, Array] = {}
        for each, angles in zip(digits, poses, strict=True):
            turns |= dict(zip(each.hinged.digit.bones, each.hinged.turns(angles), strict=False))
        return Fingers(character).bends_from_rest(side, turns)

    return Grasp(
        wrist=wrist,
        turn=turn,
        closed=bends([each.angles for each in digits]),
        ready=bends(ready),
        skin=np.vstack([hand.palm, *(each.skin for each in digits), *_webs(hand, digits)]),
        ready_skin=ready_skin,
        off=turn @ ways_off[room.argmax()],
        touching=sum(each.gap < _TOUCH for each in digits),
        is_on_edge=bool(thumbs) and not _is_well_placed(gaps, hand, thumbs[0]),
        opposed=_opposition(gaps, hand, thumbs[0], fingers) if thumbs else 0.0,
    )
