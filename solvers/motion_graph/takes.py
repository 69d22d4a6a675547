"""Clips as one character performs them, ready to be cut and joined."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.track import Track, as_places, track_of
from ..retarget.clip import Clip
from ..retarget.fitting import duration_on, fit, planted
from ..rotations import inverse, orthonormal
from .labelling import frame_labels
from .labels import Label, Stretch

_MIRROR = np.array([1.0, -1.0, 1.0])
_COMPASS = np.exp(2j * np.pi * np.arange(12) / 12)


@dataclass(frozen=True, eq=False)
class Take:
    name: str
    character: Character
    local: Motion  # as seen from its track
    track: Track
    labels: Array  # (frame)
    is_generated: bool
    is_mirrored: bool = False

    @classmethod
    def of(cls, name: str, character: Character, motion: Motion, labels: Array, is_generated: bool) -> "Take":
        track = track_of(motion, character.stance.chest, character.tempo)
        return cls(name, character, track.inverted().carry(motion), track, labels, is_generated)

    def __len__(self) -> int:
        return len(self.local)

    @cached_property
    def heads(self) -> Array:
        return self.local.heads()

    @cached_property
    def velocities(self) -> Array:
        """(frame, part, xyz): of the heads since the frame before, as seen from the track."""
        before = np.maximum(np.arange(len(self)) - 1, 0)
        return (self.heads - self.track.to(self.track[before]).carry_points(self.heads[before])) * self.local.rate

    @cached_property
    def ankles(self) -> Array:
        return ankles_of(self.character, self.heads)

    def mirrored(self) -> "Take":
        stance, local = self.character.stance, self.local
        twins = np.arange(len(stance.figure))
        for left, right in filter(None, (stance.legs, stance.arms)):
            twins[[*left, *right]] = [*right, *left]
        turns = local.turns[:, twins] * np.outer(_MIRROR, _MIRROR)
        local = replace(local, root=local.root * _MIRROR, turns=turns, contacts=local.contacts[:, ::-1])
        track = Track(self.track.places.conjugate(), -self.track.headings)
        return replace(self, name=f"{self.name} (mirrored)", local=local, track=track, is_mirrored=not self.is_mirrored)


def take_of(
    name: str, clip: Clip, stretches: list[Stretch], character: Character, rate: float, keep_timing: bool
) -> Take:
    motion = planted(character, fit(clip, character, rate, keep_timing, only_walks=True))
    seconds = np.arange(len(motion)) / rate / duration_on(clip, character, keep_timing)
    return Take.of(name, character, motion, frame_labels(stretches, seconds), False)


def silhouette(character: Character, motion: Motion) -> Array:
    """(frame, place): the body's outermost points as seen from above."""
    places = as_places(character.outline_points(motion)).reshape(len(motion), -1)
    return np.column_stack(
        [places[np.arange(len(places)), (places * way.conjugate()).real.argmax(axis=1)] for way in _COMPASS]
    )


def in_posture_of(models: list[Take], takes: list[Take]) -> list[Take]:
    """The takes with the trunk, head and arms held as the models hold theirs, so that a join changes no manner."""
    stance = takes[0].character.stance
    parents = np.maximum(stance.figure.parents, 0)

    def joints(turns: Array) -> Array:
        return inverse(turns[:, parents]) @ turns

    def posture(group: list[Take]) -> Array | None:
        frames = [joints(take.local.turns[take.labels == Label.STRAIGHT][::3]) for take in group]
        if sum(map(len, frames)) <= 8:
            return None
        # The takes that are most like the others, so that one odd clip does not set the manner of all.
        means = np.array([each.mean(axis=0) for each in frames if len(each)])
        apart = np.abs(means - np.median(means, axis=0)).sum(axis=(1, 2, 3))
        return orthonormal(means[apart <= 1.5 * np.median(apart) + 1e-9].mean(axis=0))

    wanted, own = posture(models), posture(takes)
    if wanted is None or own is None:
        return takes
    changed = []
    for take in takes:
        local, turns = joints(take.local.turns) @ (inverse(own) @ wanted), take.local.turns.copy()
        for part in np.setdiff1d(np.arange(1, len(parents)), stance.legs):
            turns[:, part] = turns[:, parents[part]] @ local[:, part]
        changed.append(replace(take, local=replace(take.local, turns=turns)))
    return changed


def whole_take(name: str, clip: Clip, character: Character, rate: float) -> Take:
    """Of a clip that may do anything, such as roll on the floor."""
    motion = planted(character, fit(clip, character, rate))
    return Take.of(name, character, motion, np.full(len(motion), Label.UNUSED), False)
