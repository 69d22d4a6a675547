"""Clips as one character performs them, ready to be cut and joined."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, norm
from ..character.hands import hands_of
from ..character.model import Character
from ..ik.legs import ankles_of
from ..motion.mirroring import mirrored
from ..motion.model import Motion, relaxed_details
from ..motion.track import Track, as_places, track_of
from ..retarget.clip import Clip
from ..retarget.fitting import duration_on, fit, performed, planted
from ..rotations import inverse, orthonormal, rotate
from .labelling import frame_labels
from .labels import Label, Stretch

_COMPASS = np.exp(2j * np.pi * np.arange(12) / 12)

OTHER_FOOT_FIRST = 0.05  # what a mirrored start costs, so that rounding does not choose the foot that leads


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
        track = track_of(motion, character.stance.chest, character.tempo, rests=is_generated)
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
        local = mirrored(self.character.stance, self.local)
        track = Track(self.track.places.conjugate(), -self.track.headings)
        return replace(self, name=f"{self.name} (mirrored)", local=local, track=track, is_mirrored=not self.is_mirrored)


def take_of(
    name: str, clip: Clip, stretches: list[Stretch], character: Character, rate: float, keep_timing: bool
) -> Take:
    motion = planted(character, fit(clip, character, rate, keep_timing, only_walks=True))
    motion = _without_open_hands(character, motion)
    seconds = np.arange(len(motion)) / rate / duration_on(clip, character, keep_timing)
    return Take.of(name, character, motion, frame_labels(stretches, seconds), False)


def _without_open_hands(character: Character, motion: Motion) -> Motion:
    """A route leaves room for relaxed hands, so fingers that reach farther than those stay relaxed."""
    stance = character.stance
    details = dict(motion.details)

    def reach(wrist: int, finger: list[int], turns: Array) -> Array:
        links = np.vstack([stance.rig.heads[finger[1:]], stance.rig.tails[finger[-1]]]) - stance.rig.heads[finger]
        return norm(rotate(turns, links).sum(axis=-2) + stance.heads[finger[0]] - stance.heads[wrist])

    for hand in hands_of(stance):
        posed = (reach(hand.bone, each, relaxed_details(motion, each, stance.turns)).max() for each in hand.fingers)
        relaxed = (reach(hand.bone, each, stance.turns[each]) for each in hand.fingers)
        if max(posed, default=0) > max(relaxed, default=0):
            details = {bone: turns for bone, turns in details.items() if all(bone not in each for each in hand.digits)}
    return replace(motion, details=details)


def silhouette(character: Character, motion: Motion) -> Array:
    """(frame, place): the body's outermost points as seen from above."""
    places = as_places(character.outline_points(motion)).reshape(len(motion), -1)
    return np.column_stack(
        [places[np.arange(len(places)), (places * way.conjugate()).real.argmax(axis=1)] for way in _COMPASS]
    )


def in_posture_of(models: list[Take], takes: list[Take]) -> list[Take]:
    """The takes with the upper body and the fingers held as in the models, so that a join changes no manner."""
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
    fingers = _usual_fingers(models)
    for take in takes:
        local, turns = joints(take.local.turns) @ (inverse(own) @ wanted), take.local.turns.copy()
        for part in np.setdiff1d(np.arange(1, len(parents)), stance.legs):
            turns[:, part] = turns[:, parents[part]] @ local[:, part]
        details = {bone: np.tile(turn, (len(take), 1, 1)) for bone, turn in fingers.items()}
        changed.append(replace(take, local=replace(take.local, turns=turns, details=details)))
    return changed


def _usual_fingers(takes: list[Take]) -> dict[int, Array]:
    """Returns by bone the turn of each finger in the take whose hands are most like the others'."""
    stance = takes[0].character.stance
    bones = [bone for hand in hands_of(stance) for digit in hand.digits for bone in digit]
    if 2 * sum(bool(take.local.details.keys() & set(bones)) for take in takes) <= len(takes):
        return {}
    means = np.array([relaxed_details(take.local, bones, stance.turns).mean(axis=0) for take in takes])
    usual = means[np.abs(means - np.median(means, axis=0)).sum(axis=(1, 2, 3)).argmin()]
    return dict(zip(bones, orthonormal(usual), strict=True))


def whole_take(name: str, clip: Clip, character: Character, rate: float) -> Take:
    """Of a clip that may do anything, such as roll on the floor."""
    motion = performed(clip, character, rate)
    return Take.of(name, character, motion, np.full(len(motion), Label.UNUSED), False)
