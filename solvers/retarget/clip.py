"""A performance that belongs to no rig, and the form in which it is stored."""

import base64
import zlib
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, resample
from ..character.model import REFERENCE_LEG
from ..errors import FootworkError
from ..motion.model import Motion
from ..rotations import from_vectors, to_vectors
from ..skeleton import Skeleton

# The parts of the standard figure.
SPINE, NECK, HEAD = (1, 2, 3), 4, 5
LEGS = (6, 7, 8), (9, 10, 11)
ARMS = (12, 13, 14), (15, 16, 17)
SPINE_LEVELS = np.array([0.0, 1 / 3, 2 / 3, 1.0])  # where along the trunk the pelvis and the spine parts are sampled
_PARENTS = (-1, 0, 1, 2, 3, 4, 0, 6, 7, 0, 9, 10, 3, 12, 13, 3, 15, 16)
_KINDS = ("trunk",) * 5 + ("head",) + ("thigh", "shin", "foot") * 2 + ("upper_arm", "forearm", "hand") * 2
MAX_FRAMES = 100_000
_HEADER, _ROW = 7, 3 + 3 * len(_PARENTS) + 4
# What a clip may have beside its figure, with the shape of one frame of each. The order is that of the stored form.
TRACKS = {
    "left_fingers": (5, 3, 3),  # digit from the thumb on, joint, and its bend as a rotation vector in the hand's axes
    "right_fingers": (5, 3, 3),
    "collars": (2, 3),  # side, and the swing of the shoulder as a rotation vector in the chest's axes
    "toes": (2,),  # how far they are bent up
    "supports": (2, 2),  # side, and 1 while the hand or the knee bears on the floor
    "touches": (2, 5, 5),  # side, place on the body, and what `touching.py` says
    "meeting": (4,),  # how much the hands belong together, and that times the way from the left palm to the right
    "lying": (3,),  # the heights of the hips, the chest and the head, as `lying.py` says
}
FINGERS = "left_fingers", "right_fingers"
_FLAGGED = tuple(TRACKS)[:-1]  # the last track is there if any values are left
_EXTRAS_HEADER = 5 + len(_FLAGGED)
_LONGEST_EXTRAS = _EXTRAS_HEADER + MAX_FRAMES * sum(int(np.prod(shape)) for shape in TRACKS.values())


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
    tracks: dict[str, Array] = field(default_factory=dict)  # those of TRACKS that its source showed
    is_loop: bool = False  # its last frame is its first, but for any travel
    home: Array | None = None  # (x, y, heading): where its skeleton stands at rest, if it was animated from there
    notes: tuple[str, ...] = ()  # on what was mended as it was read. They are not stored

    def take(self, frames: slice | Array) -> "Clip":
        tracks = {name: values[frames] for name, values in self.tracks.items()}
        return replace(self, motion=self.motion.take(frames), gaps=self.gaps[frames], tracks=tracks, is_loop=False)

    def tracks_at(self, frames: Array) -> dict[str, Array]:
        frames = np.minimum(frames, len(self.motion) - 1)
        return {name: resample(values, frames) for name, values in self.tracks.items()}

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
    def is_pose(self) -> bool:
        return bool(np.ptp(self.motion.turns, axis=0).max() < 1e-3)

    @property
    def seconds(self) -> float:
        return (len(self.motion) - 1) / self.motion.rate


def pack(clip: Clip) -> str:
    """Two blocks with a space between, for the figure and for the rest. See docs/scripting.md."""
    motion = clip.motion
    thigh = -motion.skeleton.heads[LEGS[0][1], 2]
    header = [motion.rate, clip.hip_width, thigh, clip.leg - thigh, clip.arm_spread, *clip.belt[:2]]
    rows = np.hstack([motion.root, to_vectors(motion.turns).reshape(len(motion), -1), clip.gaps, motion.contacts])
    home = np.zeros(3) if clip.home is None else clip.home
    extras = [
        np.r_[clip.is_loop, clip.home is not None, home, [name in clip.tracks for name in _FLAGGED]],
        *(clip.tracks[name].ravel() for name in TRACKS if name in clip.tracks),
    ]
    return f"{_block(np.r_[header, rows.ravel()])} {_block(np.concatenate(extras))}"


def _block(values: Array) -> str:
    return base64.b64encode(zlib.compress(values.astype("<f4").tobytes(), 1)).decode()


def _values(block: str, most: int) -> Array:
    values = np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(block), 4 * most), "<f4").astype(float)
    if not np.isfinite(values).all():
        raise ValueError
    return values


def unpack(text: str) -> Clip:
    """A clip of format 1 has only the first block."""
    figure, _, extras = text.partition(" ")
    try:
        clip = _figure_from(_values(figure, _HEADER + _ROW * MAX_FRAMES))
        return _with_extras(clip, _values(extras, _LONGEST_EXTRAS)) if extras else clip
    except (ValueError, zlib.error):
        raise FootworkError("its stored motion is damaged; remove the clip and add it again.") from None


def _figure_from(values: Array) -> Clip:
    header = values[:_HEADER]
    rows = values[_HEADER:].reshape(-1, _ROW)
    if len(rows) < 2 or (header[:4] <= 0).any():
        raise ValueError
    turns = from_vectors(rows[:, 3:-4].reshape(len(rows), -1, 3))
    motion = Motion(standard_figure(*header[1:4]), float(header[0]), rows[:, :3], turns, rows[:, -2:] > 0.5)
    return Clip(motion, rows[:, -4:-2], float(header[4]), np.r_[header[5:], 0])


def _with_extras(clip: Clip, values: Array) -> Clip:
    header, values = np.split(values, [_EXTRAS_HEADER])
    tracks = {}
    flags = dict(zip(_FLAGGED, header[5:], strict=True))
    for name, shape in TRACKS.items():
        if flags.get(name, len(values) > 0):
            track, values = np.split(values, [len(clip.motion) * int(np.prod(shape))])
            tracks[name] = track.reshape(len(clip.motion), *shape)
    return replace(clip, tracks=tracks, is_loop=bool(header[0]), home=header[2:5] if header[1] else None)
