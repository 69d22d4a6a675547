"""The motion that every solver reads and writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, resample
from ..rotations import orthonormal, rotate
from ..skeleton import Skeleton

FEET = slice(2)  # of the limbs: the left foot and the right


@dataclass(frozen=True, eq=False)
class Touches:
    """What each limb rests on, and where. The values count only on the frames of a contact."""

    parts: tuple[int, ...]  # (limb): the bone that touches
    supports: Array  # (frame, limb) of texts: the id of what it touches, or "" for the ground
    points: Array  # (frame, limb, xyz)

    def take(self, frames: slice | Array | list[int]) -> "Touches":
        return Touches(self.parts, self.supports[frames].copy(), self.points[frames].copy())


@dataclass(frozen=True, eq=False)
class Motion:
    """World-space poses of a skeleton with one root.

    A turn is a bone's rotation away from rest, in world axes, so bone rolls play no part in it.
    """

    skeleton: Skeleton
    rate: float  # frames per second
    root: Array  # (frame, xyz): the head of bone 0
    turns: Array  # (frame, bone, 3, 3)
    contacts: Array  # (frame, limb): whether it is planted. The left foot and the right come first
    offsets: Array | None = None  # (frame, bone, xyz): from each parent's head, unturned, if not as at rest
    # By rig bone: the (frame, 3, 3) turns of fingers and other riders, as `Character.details`. The others are relaxed.
    details: dict[int, Array] = field(default_factory=dict)
    touches: Touches | None = None  # None if only the feet touch, and they on the ground under them

    def __len__(self) -> int:
        return len(self.root)

    def heads(self) -> Array:
        """Returns the (frame, bone, xyz) places of the joints."""
        skeleton = self.skeleton
        if self.offsets is None:
            rows = self.turns.swapaxes(1, 2).reshape(-1, 3 * len(skeleton))
            reached = rows @ skeleton.levers
        else:
            links = rotate(self.turns.take(skeleton.parents[1:], axis=1), self.offsets[:, 1:])
            reached = links.swapaxes(1, 2).reshape(3 * len(self), len(skeleton) - 1) @ skeleton.lineages[:, 1:].T
        reached += self.root.reshape(-1, 1)
        return np.ascontiguousarray(reached.reshape(len(self), 3, len(skeleton)).swapaxes(1, 2))

    def all_offsets(self) -> Array:
        """Returns `offsets`, or those of the rest pose on every frame."""
        if self.offsets is not None:
            return self.offsets
        return np.tile(self.skeleton.links, (len(self), 1, 1))

    def take(self, frames: slice | Array | list[int]) -> "Motion":
        """Returns a copy of these frames. The step of a slice lowers the rate."""
        step = abs(frames.step or 1) if isinstance(frames, slice) else 1
        return Motion(
            skeleton=self.skeleton,
            rate=self.rate / step,
            root=self.root[frames].copy(),
            turns=self.turns[frames].copy(),
            contacts=self.contacts[frames].copy(),
            offsets=None if self.offsets is None else self.offsets[frames].copy(),
            details={bone: turns[frames].copy() for bone, turns in self.details.items()},
            touches=self.touches and self.touches.take(frames),
        )

    def at(self, frames: Array, rate: float) -> "Motion":
        """Returns it sampled between its frames. `rate` is that of the result."""
        frames = np.clip(frames, 0, len(self) - 1)
        nearest = np.rint(frames).astype(int)
        return Motion(
            skeleton=self.skeleton,
            rate=rate,
            root=resample(self.root, frames),
            turns=orthonormal(resample(self.turns, frames)),
            contacts=self.contacts[nearest],
            offsets=None if self.offsets is None else resample(self.offsets, frames),
            details={bone: orthonormal(resample(turns, frames)) for bone, turns in self.details.items()},
            touches=self.touches and self.touches.take(nearest),
        )

    def moved(self, turns: Array, shifts: Array) -> "Motion":
        """Returns it turned about the origin and then shifted, as a whole or frame by frame."""
        touches = self.touches
        if touches:
            points = rotate(turns[..., None, :, :], touches.points) + np.asarray(shifts)[..., None, :]
            touches = replace(touches, points=points)
        root = rotate(turns, self.root) + shifts
        return replace(self, root=root, turns=turns[..., None, :, :] @ self.turns, touches=touches)

    def every(self, count: int) -> "Motion":
        """Returns the same motion at a lower rate."""
        return self.take(slice(None, None, count))


def chain(motions: Sequence[Motion], relaxed: Array) -> Motion:
    """Plays motions one after another. Each begins on the last row of the one before, which is kept once.

    `relaxed` is `Stance.turns`, for the details that only some of them have.
    """

    def joined(arrays: Sequence[Array]) -> Array:
        return np.concatenate([arrays[0], *(each[1:] for each in arrays[1:])])

    def detail(motion: Motion, bone: int) -> Array:
        return motion.details.get(bone, np.broadcast_to(relaxed[bone], (len(motion), 3, 3)))

    known = [motion.touches for motion in motions if motion.touches]
    if known:
        others = sorted({part for touches in known for part in touches.parts[2:]})
        motions = [_with_limbs(motion, (*known[0].parts[FEET], *others)) for motion in motions]
    touches = [motion.touches for motion in motions if motion.touches]
    has_offsets = any(motion.offsets is not None for motion in motions)
    riders = sorted({bone for motion in motions for bone in motion.details})
    result = Motion(
        skeleton=motions[0].skeleton,
        rate=motions[0].rate,
        root=joined([motion.root for motion in motions]),
        turns=joined([motion.turns for motion in motions]),
        contacts=joined([motion.contacts for motion in motions]),
        offsets=joined([motion.all_offsets() for motion in motions]) if has_offsets else None,
        details={bone: joined([detail(motion, bone) for motion in motions]) for bone in riders},
    )
    if not touches:
        return result
    supports = joined([each.supports for each in touches])
    return replace(result, touches=Touches(touches[0].parts, supports, joined([each.points for each in touches])))


def relaxed_details(motion: Motion, bones: Sequence[int], relaxed: Array) -> Array:
    """Returns the (frame, bone, 3, 3) details of these bones, with `Stance.turns` for those that it does not have."""
    result = np.tile(relaxed[list(bones)], (len(motion), 1, 1, 1))
    for at, bone in enumerate(bones):
        if bone in motion.details:
            result[:, at] = motion.details[bone]
    return result


def _with_limbs(motion: Motion, parts: tuple[int, ...]) -> Motion:
    """Returns the motion with a column for each of these parts. A limb that it did not have touches nothing."""
    own = motion.touches
    if own is None:
        own = Touches(parts[FEET], np.full((len(motion), 2), ""), motion.heads()[:, parts[FEET]])
    columns = [parts.index(part) for part in own.parts]
    contacts = np.zeros((len(motion), len(parts)), dtype=bool)
    touches = Touches(parts, np.full(contacts.shape, "", dtype=own.supports.dtype), np.zeros((*contacts.shape, 3)))
    contacts[:, columns] = motion.contacts
    touches.supports[:, columns] = own.supports
    touches.points[:, columns] = own.points
    return replace(motion, contacts=contacts, touches=touches)
