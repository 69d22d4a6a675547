"""A performance that belongs to no rig, and the form in which it is stored."""

import base64
import zlib
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..character.model import REFERENCE_LEG
from ..errors import FootworkError
from ..motion.model import Motion
from ..rotations import from_vectors, to_vectors
from ..skeleton import Skeleton

# The parts of the standard figure. It has no toes, since captured ones cannot be trusted.
SPINE, NECK, HEAD = (1, 2, 3), 4, 5
LEGS = (6, 7, 8), (9, 10, 11)
ARMS = (12, 13, 14), (15, 16, 17)
SPINE_LEVELS = np.array([0.0, 1 / 3, 2 / 3, 1.0])  # where along the trunk the pelvis and the spine parts are sampled
_PARENTS = (-1, 0, 1, 2, 3, 4, 0, 6, 7, 0, 9, 10, 3, 12, 13, 3, 15, 16)
_KINDS = ("trunk",) * 5 + ("head",) + ("thigh", "shin", "foot") * 2 + ("upper_arm", "forearm", "hand") * 2
MAX_FRAMES = 100_000
_HEADER, _ROW = 7, 3 + 3 * len(_PARENTS) + 4


def standard_figure(hip_width: float, thigh: float, shin: float) -> Skeleton:
    """Only the legs are the performer's own. The rest is carried over as rotations, so its lengths do not matter."""
    trunk = [(0, 0, height) for height in (0, 0.12, 0.24, 0.36, 0.62, 0.72)]
    arms = [(0, side * 0.21, height) for side in (1, -1) for height in (0.56, 0.22, -0.08)]
    legs = [(0, side * hip_width / 2, -drop) for side in (1, -1) for drop in (0, thigh, thigh + shin)]
    heads = np.vstack([np.multiply(trunk, thigh + shin), legs, np.multiply(arms, thigh + shin)])
    return Skeleton(_KINDS, _PARENTS, heads, heads, np.tile(np.eye(3), (len(heads), 1, 1)))


@dataclass(frozen=True, eq=False)
class Clip:
    motion: Motion  # of a standard figure
    gaps: Array  # (frame, side): the height of the sole above the floor, which is exactly level in each contact
    arm_spread: float  # how far the performer's arms had to hang out
    belt: Array  # (xyz): the velocity that was added to an in-place cycle, or zero

    @property
    def leg(self) -> float:
        return float(-self.motion.skeleton.heads[LEGS[0][2], 2])

    @property
    def hip_width(self) -> float:
        return float(2 * self.motion.skeleton.heads[LEGS[0][0], 1])

    @property
    def tempo(self) -> float:
        return float(np.sqrt(self.leg / REFERENCE_LEG))

    @property
    def seconds(self) -> float:
        return (len(self.motion) - 1) / self.motion.rate


def pack(clip: Clip) -> str:
    """Little-endian float32, deflated, as base 64: a header, then a row per frame. See docs/scripting.md."""
    motion, thigh = clip.motion, -clip.motion.skeleton.heads[LEGS[0][1], 2]
    header = [motion.rate, clip.hip_width, thigh, clip.leg - thigh, clip.arm_spread, *clip.belt[:2]]
    rows = np.hstack([motion.root, to_vectors(motion.turns).reshape(len(motion), -1), clip.gaps, motion.contacts])
    return base64.b64encode(zlib.compress(np.r_[header, rows.ravel()].astype("<f4").tobytes(), 1)).decode()


def unpack(text: str) -> Clip:
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(text), 4 * (_HEADER + _ROW * MAX_FRAMES))
        values = np.frombuffer(raw, "<f4").astype(float)
        header, rows = values[:_HEADER], values[_HEADER:].reshape(-1, _ROW)
        if len(rows) < 2 or not np.isfinite(values).all() or (header[:4] <= 0).any():
            raise ValueError
    except (ValueError, zlib.error):
        raise FootworkError("its stored motion is damaged; remove the clip and add it again.") from None
    turns = from_vectors(rows[:, 3:-4].reshape(len(rows), -1, 3))
    motion = Motion(standard_figure(*header[1:4]), float(header[0]), rows[:, :3], turns, rows[:, -2:] > 0.5)
    return Clip(motion, rows[:, -4:-2], float(header[4]), np.r_[header[5:], 0])
