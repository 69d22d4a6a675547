"""The life in a body that waits: it breathes, shifts its weight and looks about."""

import numpy as np

from ..arrays import Array, norm, ramp
from ..character.model import Character
from ..ik.legs import ankles_of, hip_offsets, move_ankles
from ..rotations import heading_of, inverse, pitch, roll, yaw
from .model import Motion

# Each is an amplitude, in legs or radians, and a period in seconds on a body of reference size.
_WEIGHT_SHIFT = 0.036, 7.3
_ROCKING = 0.012, 4.7
_BREATH = np.radians(0.9), 3.9
_TWIST = np.radians(4), 10.1
_GLANCE = np.radians(13), 6.1
_HIP_DROP = 1.5  # radians of the pelvis's roll for each leg of its shift
_FADE = 1.2  # seconds in which the life begins, and dies away


def idle(character: Character, pose: Motion, frames: int, rate: float, stands: bool, dies_away: bool) -> Motion:
    """Returns one pose kept alive for this many more frames. A body that does not stand only breathes and glances."""
    stance = character.stance
    times = np.arange(frames + 1) / rate / character.tempo
    life = ramp(times, 0, _FADE) * (ramp(times, times[-1], times[-1] - _FADE) if dies_away else 1.0)
    phase = pose.root[0, :2] @ (1.7, 2.3)  # so that neighbours do not sway as one

    def wave(amplitude: float, period: float, dwells: float = 0.0) -> Array:
        angles = 2 * np.pi * times / period + phase * period
        values = np.sin(angles + 0.5 * np.sin(0.37 * angles))
        return amplitude * life * (np.tanh(dwells * values) / np.tanh(dwells) if dwells else values)

    motion = pose.at(np.zeros(frames + 1), rate)
    facing = yaw(heading_of(pose.turns[0, 0])) if stands else pose.turns[0, stance.chest]
    shift = wave(*_WEIGHT_SHIFT, dwells=1.6) * stands
    twist = wave(*_TWIST) * stands
    breath = wave(*_BREATH)

    def turn(parts: list[int], turns: Array) -> None:
        motion.turns[:, parts] = (facing @ turns @ inverse(facing))[:, None] @ motion.turns[:, parts]

    for count, part in enumerate(stance.spine, 1):
        share = count / len(stance.spine)
        turn(
            [part], yaw(twist * (0.4 + 0.6 * share)) @ roll(_HIP_DROP * shift * (0.5 - share)) @ pitch(-breath * share)
        )
    for arm in stance.arms:
        turn(list(arm), yaw(twist) @ pitch(breath * stands))
    for part, share in ((stance.neck, 0.5), (stance.head, 1.0)):
        if part >= 0:
            turn([part], yaw(twist + share * wave(*_GLANCE, dwells=3.0) * (1.0 if stands else 0.3)))
    if stands:
        turn([0], yaw(0.4 * twist) @ roll(_HIP_DROP * shift))
        motion.root[:] += np.column_stack([wave(*_ROCKING), shift, 0 * shift]) @ facing.T * character.leg
        _stand_on(character, motion, pose)
    return motion


def _stand_on(character: Character, motion: Motion, pose: Motion) -> None:
    """Keeps the feet where `pose` has them, and the hips as high as leaves neither leg longer than it was."""
    ankles = ankles_of(character, pose.heads())
    lengths = norm(pose.root[:, None] + hip_offsets(character, pose.turns[:, 0]) - ankles)
    legs = motion.root[:, None] + hip_offsets(character, motion.turns[:, 0]) - ankles
    room = (np.sqrt(np.maximum(lengths**2 - norm(legs[..., :2]) ** 2, 0)) - legs[..., 2]) / character.leg
    softness = 0.001
    motion.root[:, 2] -= softness * (np.logaddexp(*(-room.T / softness)) - np.log(2)) * character.leg
    move_ankles(character, motion, np.broadcast_to(ankles, legs.shape))
