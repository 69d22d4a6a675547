"""The body of one who hands something over, or takes it. All of it is laid over a walk, a stand or a seat."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.interpolate import BPoly

from ..arrays import FORWARD, LEFT, UP, Array, cross, interpolate, mix, norm, ramp, unit
from ..character.model import Character
from ..ik.arms import move_wrist, reach_wrist
from ..ik.legs import ankles_of, move_ankles
from ..manipulation.arms import holding, in_hand
from ..manipulation.fingers import Fingers, with_bends
from ..manipulation.grips import Grip
from ..motion.model import Motion
from ..rotations import blend, from_vectors, heading_of, rotate, wrap, yaw
from .gaze import looking
from .handing_grips import WIDER
from .handover import Timing
from .sitting import Manner, rest_hand

_LEANS = np.radians(np.arange(8, 53, 2))  # of the trunk, tried in turn
_SEATED_LEAN = 0.7  # of those
_PELVIS_LEAN = 0.55  # of the trunk's, in a body that stands
_HEAD_LEAN = 0.5  # likewise
_SHOULDER_LEAD = np.radians(9)  # by which the chest turns to bring the reaching shoulder forward
_TURNS_TO_IT = 0.45  # the share of the way round to the item that the chest takes
_EASY = 0.93  # of the arm's length: it leans rather than reach farther
_FULL = 0.975  # likewise: the most

# In legs.
_WEIGHT_FORWARD = 0.03  # that the hips go toward the other
_COUNTERWEIGHT = 0.16  # and back again in a full bow
_SOFT_KNEES = 0.003
_ON_ONE_LEG = 0.055  # from between the ankles, where the hips go as it eases off
_EASED = 0.006  # and down
_SQUAT = 0.3  # in a full bow, for what passes below the hips

_RISES_FIRST = 0.45  # the share of its climb that a hand heads for at first, as the elbow bends before the arm goes out
_STANDS_OFF = 1.8  # times the way from where an open hand waits, which is where its path comes in from
_HIP_DROP = np.radians(4.5)  # of the pelvis, toward the leg that rests
_HEAD_TO_ITEM = 0.7  # of the way from the other's face. The eyes do the rest
_FREE_ELBOW = np.radians(17)  # by which the free arm bends
_FREE_SWING = np.radians(6)  # and goes back

# Seconds of its own.
_EYES_LEAD = 0.56  # before the hand gets there (Land, Mennie and Rusted, 1999)
_GLANCE = 0.2  # in which the eyes go from a face to the item, or back
_FINGERS = 0.2  # in which they close, or open
_SETTLED = 0.25  # from the first row, which must stay as it is


@dataclass(frozen=True, eq=False)
class Bend:
    """Of the trunk, with the hands out."""

    lean: Array  # (xyz): the axis times the angle
    twist: float
    shift: Array  # (xyz) of the hips
    is_seated: bool


def bend_for(character: Character, pose: Motion, sides: tuple[int, ...], wrists: Array, is_seated: bool) -> Bend | None:
    """Returns the least that brings these (hand, xyz) within easy reach, or None if they are out of reach."""
    stance = character.stance
    between = wrists.mean(axis=0) - pose.root[0]
    way = unit(between * (1, 1, 0))
    aside = wrap(np.arctan2(way[1], way[0]) - heading_of(pose.turns[0, stance.chest]))
    twist = _TURNS_TO_IT * aside + _SHOULDER_LEAD * np.mean([2 * side - 1 for side in sides])
    twist = float(np.clip(twist, -character.limits.spine_twist, character.limits.spine_twist))
    leans = _LEANS * (_SEATED_LEAN if is_seated else 1)
    low = ramp(between[2], 0.15 * character.leg, -0.2 * character.leg)
    ahead = _WEIGHT_FORWARD - _COUNTERWEIGHT * np.sin(leans)
    down = _SOFT_KNEES + _SQUAT * (0.1 + 0.9 * low) * (leans / leans[-1]) ** 1.5
    shifts = (np.outer(ahead, way) - np.outer(down, UP)) * character.leg * (not is_seated)
    axes = np.outer(leans, cross(UP, way))
    tried = _bent(character, pose.take(np.zeros(len(leans), dtype=int)), axes, np.full(len(leans), twist), is_seated)
    shoulders = tried.heads()[:, [stance.arms[side][0] for side in sides]] + shifts[:, None]
    reaches = norm(wrists - shoulders).max(axis=1) / sum(stance.lengths(stance.arms[0]))
    if reaches.min() > _FULL:
        return None
    at = int(np.argmax(reaches <= max(_EASY, reaches.min() + 0.01)))
    return Bend(axes[at], twist, shifts[at], is_seated)


def _bent(character: Character, motion: Motion, leans: Array, twists: Array, is_seated: bool) -> Motion:
    """The limbs keep their turns."""
    stance = character.stance
    pelvis = 0.0 if is_seated and stance.spine else _PELVIS_LEAN
    rising = np.arange(1, len(stance.spine) + 1) / max(len(stance.spine), 1)
    shares: dict[int, tuple[Any, Any]] = {0: (pelvis, 0.3 * pelvis)}
    shares |= {part: (mix(pelvis, 1.6 - pelvis / 2, up), up) for part, up in zip(stance.spine, rising, strict=True)}
    shares |= {stance.neck: (0.8, 0.6), stance.head: (_HEAD_LEAN, 0.3)}
    shares.pop(-1, None)  # a part that it lacks
    result = replace(motion, turns=motion.turns.copy())
    for part, (lean, twist) in shares.items():
        result.turns[:, part] = from_vectors(lean * leans) @ yaw(twist * twists) @ motion.turns[:, part]
    return result


def bent(character: Character, motion: Motion, bend: Bend, shares: Array) -> Motion:
    """Returns it with these (row) shares of the bend. The feet stay, and so do hands that rest in the lap."""
    heads = motion.heads()
    result = _bent(character, motion, np.outer(shares, bend.lean), shares * bend.twist, bend.is_seated)
    result = replace(result, root=motion.root + np.outer(shares, bend.shift))
    move_ankles(character, result, ankles_of(character, heads))
    for arm in character.stance.arms if bend.is_seated else ():
        move_wrist(result, arm, heads[:, arm[2]])
    return result


def on_one_leg(character: Character, motion: Motion, shares: Array) -> Motion:
    """Returns it with its weight going onto the leg that has more of it at the end."""
    stance = character.stance
    ankles = ankles_of(character, motion.heads())
    facing = yaw(heading_of(motion.turns[-1, 0]))
    aside = (motion.root[-1] - ankles[-1].mean(axis=0)) @ facing[:, 1] / character.leg
    way = np.copysign(1, aside) * shares * max(1 - abs(aside) / _ON_ONE_LEG, 0)
    shifts = np.outer(way, _ON_ONE_LEG * facing[:, 1]) - np.outer(np.abs(way), _EASED * UP)
    result = replace(motion, root=motion.root + shifts * character.leg, turns=motion.turns.copy())
    for part, share in zip((0, *stance.spine), np.linspace(1, -0.6, 1 + len(stance.spine)), strict=True):
        result.turns[:, part] = from_vectors(np.outer(way * share * _HIP_DROP, facing[:, 0])) @ motion.turns[:, part]
    move_ankles(character, result, ankles)
    return result


def with_hands_in_lap(character: Character, motion: Motion, sides: tuple[int, ...], shares: Array) -> Motion:
    """For a sitter whose pose has them round an item."""
    result = replace(motion, turns=motion.turns.copy())
    for side in sides:
        rest_hand(character, result, side, shares, Manner(elbows_out=0.3))
    return result


def with_live_arms(character: Character, motion: Motion, times: Array, timing: Timing, leans: Array) -> Motion:
    """A free arm goes back as the other goes out, and bends a moment later. Neither is straight as the beat ends.

    `leans` are the trunk's (row) angles. The arms stay beside it, and so keep off a table that it leans over.
    """
    result = replace(motion, turns=motion.turns.copy())
    left = yaw(heading_of(motion.turns[:, character.stance.chest]))[:, :, 1]
    out = ramp(times, timing.sets_off, timing.arrives) - ramp(times, timing.leaves, timing.is_back)
    lag = 0.2 * timing.second
    later = ramp(times - lag, timing.sets_off, timing.arrives) - 0.35 * ramp(times, timing.leaves, times[-1])
    swings = _FREE_SWING * out + leans
    upper = from_vectors(swings[:, None] * left)
    lower = from_vectors((swings - _FREE_ELBOW * later)[:, None] * left)
    for arm in character.stance.arms:
        result.turns[:, arm[0]] = upper @ motion.turns[:, arm[0]]
        result.turns[:, arm[1:]] = lower[:, None] @ motion.turns[:, arm[1:]]
    return result


def on_the_item(times: Array, timing: Timing, gives: bool) -> Array:
    """Returns (row) shares of the look, against the other's face. The giver sees it taken, and looks up first."""
    second = timing.second
    finds = -0.4 * second if gives else timing.arrives - _EYES_LEAD * second
    leaves = timing.leaves + (0.0 if gives else 0.25 * second)
    glance = _GLANCE * second
    return _HEAD_TO_ITEM * (ramp(times, finds - glance, finds) - ramp(times, leaves, leaves + glance))


def gazing(character: Character, motion: Motion, points: Array, shares: Array) -> Motion:
    if character.stance.head < 0:
        return motion
    turns = looking(character, motion, points, shares, np.zeros(len(motion))).motion.turns
    settled = ramp(np.arange(len(motion)), 0, _SETTLED * character.tempo * motion.rate)
    parts = [part for part in (character.stance.neck, character.stance.head) if part >= 0]
    result = replace(motion, turns=motion.turns.copy())
    result.turns[:, parts] = blend(motion.turns[:, parts], turns[:, parts], settled[:, None, None])
    return result


@dataclass(frozen=True, eq=False)
class Reach:
    """The hands go out to the item's place and come back, and it is in them on one of the two ways."""

    grip: Grip
    gives: bool
    times: Array  # (row): frames from that on which the item passes
    timing: Timing
    shares: Array  # (row): of the way out
    centres: Array  # (row, xyz): of the item, while both have it
    frame: Array  # (3, 3): the turn of the grip's frame then
    closures: Array  # as in `Handover`

    def laid_over(self, character: Character, empty: Motion, loaded: Motion, arc: float) -> Motion:
        """Those two differ only in whether the arms carry it. `arc` is the metres that the hands aim higher."""
        stance = character.stance
        has_it = (self.times <= 0) == self.gives
        motion = replace(empty, turns=np.where(has_it[:, None, None, None], loaded.turns, empty.turns))
        own = replace(motion, turns=motion.turns.copy())
        frames = np.broadcast_to(self.frame, (len(motion), 3, 3))
        there = holding(self.grip, self.centres, frames)

        # The hand is on its way while the body still is, so it aims from the body at first.
        arrives = int(np.searchsorted(self.times, self.timing.arrives))
        lagging = (motion.root - motion.root[arrives]) * ((1 - self.shares) * (self.times < self.timing.arrives))[
            :, None
        ]
        centres, turns = in_hand(character, loaded, self.grip)
        centres = self._along(centres, self.centres + lagging, arc, np.zeros(3), self.gives)
        carrying = holding(self.grip, centres, blend(turns, frames, self.shares[:, None]))

        heads = empty.heads()
        for at, side in enumerate(self.grip.sides):
            arm = stance.arms[side]
            off = _STANDS_OFF * self.frame @ self.grip.opening[at]
            wrists = self._along(heads[:, arm[2]], there.wrists[:, at] + lagging, arc, off, not self.gives)
            turns = blend(empty.turns[:, arm[2]], there.turns[:, at], ramp(self.shares, 0, 0.75)[:, None])
            wrists[has_it] = carrying.wrists[has_it, at]
            turns[has_it] = carrying.turns[has_it, at]
            move_wrist(motion, arm, wrists)
            motion.turns[:, arm[2]] = turns
            elbow = rotate(motion.turns[:, stance.chest], -0.5 * FORWARD + (1 - 2 * side) * 0.45 * LEFT - UP)
            reach_wrist(character, motion, side, wrists, turns, elbow, ramp(self.shares, 0, 0.9))
            move_wrist(motion, arm, wrists)
        motion.turns[self.shares == 0] = own.turns[self.shares == 0]
        return self._with_fingers(character, motion, loaded)

    def _along(self, own: Array, there: Array, arc: float, off: Array, is_outward: bool) -> Array:
        """Returns (row, xyz) on a curve from one to the other, at an even pace for even shares."""
        row = np.flatnonzero((self.shares > 0.3) & ((self.times < 0) == is_outward))[0 if is_outward else -1]
        way = there[row] - own[row]
        controls = np.outer([0.0, 0.35, 0.7, 0.9, 1.0], way)
        if off.any():  # an empty hand comes in along this, and swings wider if it has to get round the item first
            aside = unit(off * (1, 1, 0) - (off @ self.frame[:, 0]) * self.frame[:, 0])
            round_it = max(way @ aside, 0) * aside
            controls[2:4] = way + 1.5 * off + 0.4 * round_it - (0.25 * way[2]) * UP, way + 0.8 * off
            controls[1] += 0.5 * round_it
        controls[1, 2] = _RISES_FIRST * max(way[2], 0) + 0.2 * min(way[2], 0) + 1.5 * arc
        controls[1, :2] *= 1 - 4 * min(arc / max(float(norm(way)), 1e-6), 0.5)  # back from a table's edge
        controls[2] += arc * (UP - unit(way * (1, 1, 0)))
        curve = BPoly(controls[:, None], [0, 1])(np.linspace(0, 1, 49))
        lengths = np.r_[0, np.cumsum(norm(np.diff(curve, axis=0)) + 1e-9)]
        bulges = interpolate(self.shares, lengths / lengths[-1], curve) - np.outer(self.shares, way)
        return mix(own, there, self.shares[:, None]) + bulges

    def _with_fingers(self, character: Character, motion: Motion, loaded: Motion) -> Motion:
        """The receiver's have closed before the giver's open."""
        fingers = Fingers(character)
        if not len(fingers.bones):
            return motion
        timing = self.timing
        span = _FINGERS * timing.second
        times = self.times
        if self.gives:
            closures = ramp(times, 0.9 * span, 0.1 * span)[:, None]
            closures = closures - WIDER * ramp(times - timing.leaves, 0.1 * span, 0.9 * span)[:, None]
            is_ready = ramp(times, timing.is_back, mix(timing.leaves, timing.is_back, 0.4))
            own = np.zeros(3)  # a sitter's pose still has them round the item
        else:
            closures = mix(self.closures.clip(None, 0), self.closures, ramp(times, -1.3 * span, -0.45 * span)[:, None])
            closures = mix(closures, 1, ramp(times - timing.leaves, -0.1 * span, 0.7 * span)[:, None])
            is_ready = ramp(times, timing.sets_off, mix(timing.sets_off, timing.arrives, 0.6))
            own = fingers.bends_of(motion)
        bends = mix(own, mix(self.grip.ready, self.grip.bends, closures[..., None]), is_ready[:, None, None])
        if self.gives:
            bends = np.where((times < timing.sets_off)[:, None, None], fingers.bends_of(loaded), bends)
        for side in self.grip.sides:
            motion = with_bends(character, motion, side, bends)
        return motion
