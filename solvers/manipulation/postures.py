"""How a body that stands or walks bends to get its wrists somewhere."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..arrays import FORWARD, LEFT, UP, Array, mix, norm, ramp
from ..character.model import Character
from ..ik.arms import move_wrist, reach_wrist
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import Motion
from ..motion.track import as_places
from ..rotations import blend, from_vectors, heading_of, inverse, pitch, roll, rotate, wrap, yaw
from . import reaching_figures

# An effort of 0 is upright. Up to _SLIGHT a shoulder and the knees do most, and at 1 a hand is near the floor.
_EFFORTS = np.r_[np.arange(0, 0.4, 0.05), np.linspace(0.4, 1.25, 7)]
_SLIGHT = 0.33
_LEANING = PchipInterpolator((0, 0.3, 0.45, 1), np.radians([0, 13, 26, reaching_figures.LOWEST_LEAN]))  # by effort
_UPRIGHT = 0.3  # of the lean, under a shelf
_TWO_HANDED = 0.72  # of the lean: a load is lifted with the legs
_TWIST = np.radians(27)  # of the chest, to bring one shoulder toward the thing
_SHOULDER_DROP = np.radians(14)  # of the chest, to bring it down
_MOST_ASIDE = np.radians([65, 22])  # the way that it leans, with a slight effort and with a full one
_COUNTERING = np.radians([20, 24, 8, 22])  # the free arm: back, more at a full effort, out, and its elbow
_WITH_THE_CHEST = 0.8
_KNEES_APART = 0.75  # radians for a leg's length of squat

# In legs.
_DIP = 0.072  # of the hips, at a slight effort
_SQUAT = 0.41  # more, at an effort of 1 for a thing on the floor
_LOW = 0.85, 0.35  # the heights of a wrist between which squatting comes in
_PAST_THE_KNEE = 0.09  # by which one hand swings out on its way down
_HIPS_BACK = 0.13, 0.2  # to keep the weight over the feet: for a level trunk, and for a leg's length of squat

_BELOW = 0.65, 1.1  # of the arm's length: from this far under the shoulder, a wrist needs the knees
_EASY, _FULL = 0.955, 0.99  # of the arm's length


@dataclass(frozen=True, eq=False)
class Hands:
    """Where some hands are to be. Arrays are (frame, hand, ...)."""

    sides: tuple[int, ...]
    wrists: Array
    turns: Array
    shares: Array  # (frame): 0 leaves the arms as they are


class Stoop:
    """One way of bending toward a place, by any effort. The feet stay as the motion has them."""

    def __init__(
        self, character: Character, pose: Motion, hands: Hands, floor: float, stays_upright: bool, is_seated: bool
    ) -> None:
        """`pose` and `hands` are one row, at the place. `stays_upright` squats where it would rather lean."""
        self.character = character
        self.sides = hands.sides
        stance = character.stance
        wrist = hands.wrists[0].mean(axis=0)
        shoulder = pose.heads()[0, [stance.arms[side][0] for side in self.sides]].mean(axis=0)
        heading = heading_of(pose.turns[0, 0] + pose.turns[0, stance.chest])
        self._out = sum(1 - 2 * side for side in self.sides)  # 0 with both hands
        self.bearing = float(wrap(np.angle(as_places(wrist - pose.root[0])) - heading)) * abs(self._out)
        self._below = float(ramp((shoulder - wrist)[2] / sum(stance.lengths(stance.arms[0])), *_BELOW))
        self._low = max(float(ramp((wrist[2] - floor) / character.leg, *_LOW)), stays_upright)
        self.aside = self._out * self._low * _PAST_THE_KNEE * character.leg * yaw(heading)[:, 1]
        self._is_seated = is_seated
        self._leaning = _UPRIGHT if stays_upright else 1.0 if self._out else _TWO_HANDED

    def efforts(self, motion: Motion, hands: Hands) -> tuple[Array, Array]:
        """Returns for each frame the least effort that brings the wrists within reach, and whether any does."""
        stance = self.character.stance
        count = len(motion)
        bare = replace(motion, details={}, touches=None).take(np.repeat(np.arange(count), len(_EFFORTS)))
        heads = self._trunk(bare, np.tile(_EFFORTS, count)).heads()
        shoulders = heads[:, [stance.arms[side][0] for side in self.sides]].reshape(count, len(_EFFORTS), -1, 3)
        reach = norm(hands.wrists[:, None] - shoulders).max(axis=2) / sum(stance.lengths(stance.arms[0]))
        # Hanging arms are nearly straight, and need no help.
        easy = np.maximum(mix(1.02, _EASY, hands.shares), reach.min(axis=1) + 0.02)[:, None]
        over = np.minimum.accumulate(reach, axis=1) - easy
        steps = np.clip(over[:, :-1] / np.maximum(over[:, :-1] - over[:, 1:], 1e-9), 0, 1)
        return steps @ np.diff(_EFFORTS), (reach.min(axis=1) < _FULL) | (hands.shares < 1)

    def bent(self, motion: Motion, efforts: Array) -> Motion:
        """Returns it with the arms of the reach still to be posed."""
        character = self.character
        result = self._trunk(motion, efforts)
        frames = yaw(self._headings(motion))
        if self._out and not self._is_seated:
            arm = list(character.stance.arms[1 - self.sides[0]])
            slight = ramp(efforts, 0, _SLIGHT)
            back = pitch(_COUNTERING[0] * slight + _COUNTERING[1] * efforts)
            upper = back @ roll(-self._out * _COUNTERING[2] * slight)
            lower = upper @ pitch(-_COUNTERING[3] * (slight + efforts))
            # In a deep stoop it goes with the chest, or it would hang through that.
            chest = character.stance.chest
            along = (
                result.turns[:, chest]
                @ inverse(motion.turns[:, chest])
                @ frames
                @ roll(-self._out * _COUNTERING[2] * 2)
            )
            deep = _WITH_THE_CHEST * ramp(efforts, _SLIGHT, 0.9)[:, None]
            for part, turn, bend in zip(arm, (upper, lower, lower), (0, *[_COUNTERING[3]] * 2), strict=True):
                turn = blend(frames @ turn, along @ pitch(-bend), deep)
                result.turns[:, part] = turn @ inverse(frames) @ motion.turns[:, part]
        squats = (motion.root - result.root)[:, 2] / character.leg
        for side, limb in enumerate(character.stance.legs):
            apart = _KNEES_APART * squats * (self.sides != (side,))  # one arm goes down outside its knee
            result.turns[:, limb[:2]] = yaw((1 - 2 * side) * apart)[:, None] @ motion.turns[:, limb[:2]]
        heads = motion.heads()
        move_ankles(character, result, ankles_of(character, heads))
        for each in character.stance.arms if self._is_seated else ():  # a free hand stays in the lap
            move_wrist(result, each, heads[:, each[2]])
        return result

    def _headings(self, motion: Motion) -> Array:
        return heading_of(motion.turns[:, 0] + motion.turns[:, self.character.stance.chest])

    def _trunk(self, motion: Motion, efforts: Array) -> Motion:
        stance = self.character.stance
        slight = ramp(efforts, -_SLIGHT, _SLIGHT) * 2 - 1
        leans = _LEANING(np.minimum(efforts, 1)) * self._leaning
        most = np.interp(efforts, [_SLIGHT, 0.8], _MOST_ASIDE)
        headings = self._headings(motion)
        toward = yaw(headings + np.clip(self.bearing, -most, most))
        squats = _DIP * self._below * slight + _SQUAT * self._low * efforts**1.5
        back = _HIPS_BACK[0] * np.sin(leans) * ramp(efforts, _SLIGHT, 2 * _SLIGHT) + _HIPS_BACK[1] * squats * self._low
        sunk = (back[:, None] * toward[:, :, 0] + squats[:, None] * UP) * self.character.leg
        root = motion.root - sunk * (not self._is_seated)

        # The reaching shoulder comes forward for a thing ahead, and down for a thing below.
        twists = -self._out * _TWIST * slight * np.cos(min(1.4 * abs(self.bearing), np.pi / 2))
        drops = -self._out * _SHOULDER_DROP * slight * self._below * ramp(efforts, 1.3, 0.3)
        own = twists[:, None] * UP + drops[:, None] * yaw(headings)[:, :, 0]
        count = max(len(stance.spine), 1)
        shares = {0: (0.68, 0.1)}
        shares |= {part: (0.8 + 0.35 * at / count, (at / count) ** 2) for at, part in enumerate(stance.spine, 1)}
        shares |= {stance.neck: (0.95, 0.5), stance.head: (0.8, 0.15)}
        shares.pop(-1, None)  # a part that it lacks
        of_lean, of_own = np.array(list(shares.values())).T[..., None]
        leaning = from_vectors(of_lean * (leans[:, None] * toward[:, :, 1])[:, None])
        turns = motion.turns.copy()
        turns[:, list(shares)] = leaning @ from_vectors(of_own * own[:, None]) @ turns[:, list(shares)]
        return replace(motion, root=root, turns=turns)


def pose_arms(character: Character, motion: Motion, hands: Hands) -> None:
    """In place. The elbows hang down, back and a little out."""
    chest = motion.turns[:, character.stance.chest]
    for at, side in enumerate(hands.sides):
        elbow = rotate(chest, -0.8 * FORWARD + (1 - 2 * side) * 0.33 * LEFT - 0.6 * UP)
        reach_wrist(character, motion, side, hands.wrists[:, at], hands.turns[:, at], elbow, hands.shares)
