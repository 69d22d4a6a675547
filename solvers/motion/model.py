"""The motion that every solver reads and writes."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, resample
from ..rotations import orthonormal, rotate
from ..skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Motion:
    """World-space poses of a skeleton with one root.

    A turn is a bone's rotation away from rest, in world axes, so bone rolls play no part in it.
    """

    skeleton: Skeleton
    rate: float  # frames per second
    root: Array  # (frame, xyz): the head of bone 0
    turns: Array  # (frame, bone, 3, 3)
    contacts: Array  # (frame, left/right): whether the foot is planted
    offsets: Array | None = None  # (frame, bone, xyz): from each parent's head, unturned, if not as at rest

    def __len__(self) -> int:
        return len(self.root)

    def heads(self) -> Array:
        """(frame, bone, xyz)"""
        rest = self.skeleton.heads
        heads = np.empty((len(self), len(rest), 3))
        heads[:, 0] = self.root
        for bone, parent in enumerate(self.skeleton.parents[1:], 1):
            offset = rest[bone] - rest[parent] if self.offsets is None else self.offsets[:, bone]
            heads[:, bone] = heads[:, parent] + rotate(self.turns[:, parent], offset)
        return heads

    def take(self, frames: slice) -> "Motion":
        """A copy of these frames. A step lowers the rate."""
        root, turns, contacts = (values[frames].copy() for values in (self.root, self.turns, self.contacts))
        offsets = None if self.offsets is None else self.offsets[frames]
        return Motion(self.skeleton, self.rate / (frames.step or 1), root, turns, contacts, offsets)

    def at(self, frames: Array, rate: float) -> "Motion":
        """Sampled between its frames. `rate` is that of the result."""
        frames = np.clip(frames, 0, len(self) - 1)
        nearest = np.rint(frames).astype(int)
        root, turns = resample(self.root, frames), orthonormal(resample(self.turns, frames))
        offsets = None if self.offsets is None else resample(self.offsets, frames)
        return Motion(self.skeleton, rate, root, turns, self.contacts[nearest], offsets)

    def moved(self, turns: Array, shifts: Array) -> "Motion":
        """Turned about the origin and then shifted, as a whole or frame by frame."""
        return replace(self, root=rotate(turns, self.root) + shifts, turns=turns[..., None, :, :] @ self.turns)

    def every(self, count: int) -> "Motion":
        """The same motion at a lower rate."""
        return self.take(slice(None, None, count))
