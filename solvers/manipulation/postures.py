"""How a standing body bends and squats to get its wrists somewhere."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import FORWARD, LEFT, UP, Array, mix, norm, ramp, smooth, unit
from ..character.model import Character
from ..ik.arms import reach_wrist
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import Motion
from ..rotations import between, blend, from_vectors, pitch, rotate, yaw

_EFFORTS = np.linspace(0, 1.25, 26)
_LEAN, _SQUAT = np.radians(78), 0.52  # at an effort of 1; the second in legs
_EASY, _FULL = 0.88, 0.985  # of the arm's length


@dataclass(frozen=True, eq=False)
class Hands:
    """Where some hands are to be. Arrays are (frame, hand, ...)."""

    sides: tuple[int, ...]
    wrists: Array
    turns: Array
    shares: Array  # (frame): 0 leaves the arms as they are


class Stander:
    """A body on one spot. Its feet stay as they are in `pose`."""

    def __init__(self, character: Character, pose: Motion, heading: float, floor: float, stays_upright: bool) -> None:
        """`stays_upright` squats where it would rather lean, as under a shelf."""
        self.stays_upright = stays_upright
        self.character, self.pose, self.floor, self.frame = character, pose, floor, yaw(heading)
        self.heads = pose.heads()[0]

    def _bend(self, efforts: Array, low: Array) -> tuple[Array, Array]:
        """The lean, and the shift of the hips in the body's frame. They go back to keep the weight over the feet."""
        lean, squat = (
            efforts * _LEAN * (1 - 0.1 * low),
            (0.08 * efforts + 0.92 * low * np.minimum(efforts, 1.1) ** 1.2) * _SQUAT,
        )
        lean = lean * (0.35 if self.stays_upright else 1)
        shift = np.stack([-0.13 * np.sin(lean) - 0.2 * squat, 0 * squat, -squat], axis=-1)
        return lean, shift * self.character.leg

    def efforts(self, hands: Hands) -> tuple[Array, Array, Array]:
        """(frame): how far it has to bend, how much of that is a squat, and whether that is enough."""
        stance, leg, root = self.character.stance, self.character.leg, self.heads[0]
        low = ramp(hands.wrists[..., 2].mean(axis=1) - self.floor, 1.05 * leg, 0.4 * leg)
        low = np.maximum(low, self.stays_upright)
        lean, shift = self._bend(np.broadcast_to(_EFFORTS, (len(low), len(_EFFORTS))), low[:, None])
        shoulders = (self.heads[[stance.arms[side][0] for side in hands.sides]] - root) @ self.frame
        wrists = (hands.wrists - root) @ self.frame
        reach = norm(wrists[:, None] - shift[:, :, None] - rotate(pitch(0.97 * lean)[:, :, None], shoulders)).max(
            axis=2
        )
        reach /= sum(stance.lengths(stance.arms[0]))
        # Hanging arms are nearly straight, and need no help.
        easy = np.maximum(mix(1.01, _EASY, hands.shares), reach.min(axis=1) + 0.03)[:, None]
        over = np.minimum.accumulate(reach, axis=1) - easy
        steps = np.clip(over[:, :-1] / np.maximum(over[:, :-1] - over[:, 1:], 1e-9), 0, 1)
        return steps.sum(axis=1) * _EFFORTS[1], low, (reach.min(axis=1) < _FULL) | (hands.shares < 1)

    def bent(self, efforts: Array, low: Array, blur: float = 0.0) -> Motion:
        """With its arms still to be posed. `blur` is in frames, for a sequence."""
        character, stance = self.character, self.character.stance
        if blur:
            edges = ramp(np.minimum(np.arange(len(low)), np.arange(len(low))[::-1]), 0, 3 * blur)
            efforts, low = mix(efforts, smooth(efforts, blur), edges), smooth(low, blur)
        lean, shift = self._bend(efforts, low)
        motion = self.pose.take(np.zeros(len(efforts), dtype=int))
        motion = replace(motion, root=motion.root + shift @ self.frame.T)
        shares = {0: 0.72} | {part: 0.8 + 0.35 * at / len(stance.spine) for at, part in enumerate(stance.spine, 1)}
        shares |= dict.fromkeys([stance.neck, stance.head], 0.9) | {part: 0.15 for arm in stance.arms for part in arm}
        shares.pop(-1, None)  # a part that it lacks
        parts = list(shares)
        leans = np.outer(lean, list(shares.values()))[..., None] * self.frame[:, 1]
        motion.turns[:, parts] = from_vectors(leans) @ motion.turns[:, parts]
        for side, limb in enumerate(stance.legs):  # the knees part to make room
            motion.turns[:, limb[:2]] = (
                yaw((2 * side - 1) * 0.75 * shift[:, 2] / character.leg)[:, None] @ motion.turns[:, limb[:2]]
            )
        move_ankles(character, motion, np.broadcast_to(ankles_of(character, self.heads[None]), (len(motion), 2, 3)))
        return motion


def pose_arms(character: Character, motion: Motion, hands: Hands) -> None:
    """In place. The elbows hang down, back and a little out."""
    chest = motion.turns[:, character.stance.chest]
    for at, side in enumerate(hands.sides):
        elbow = rotate(chest, -0.8 * FORWARD + (1 - 2 * side) * 0.5 * LEFT - 0.55 * UP)
        reach_wrist(character, motion, side, hands.wrists[:, at], hands.turns[:, at], elbow, hands.shares)


def look_at(character: Character, motion: Motion, points: Array, shares: Array) -> None:
    """In place. The eyes are left to do the last part."""
    stance = character.stance
    if stance.head < 0:
        return
    turn = between(motion.turns[:, stance.head, :, 0], unit(points - motion.heads()[:, stance.head]))
    for part, share in ((stance.neck, 0.25), (stance.head, 0.55)):
        if part >= 0:
            motion.turns[:, part] = blend(np.eye(3), turn, share * shares[:, None]) @ motion.turns[:, part]
