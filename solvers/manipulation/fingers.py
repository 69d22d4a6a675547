"""Poses a character's fingers.

A curl of 0 is open and 1 is relaxed. A bend is a rotation vector from the relaxed pose, against the bone before, so
bends can be mixed however tight the fist.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array, mix
from ..character.model import Character
from ..motion.model import Motion, relaxed_details
from ..rotations import blend, from_vectors, inverse, to_vectors


class Fingers:
    def __init__(self, character: Character) -> None:
        self.character, stance = character, character.stance
        self._hands = [arm[2] for arm in stance.roles.arms]
        pairs = [(bone, side) for side, hand in enumerate(self._hands) for bone in stance.rig.descendants(hand)]
        self.bones, self.sides = (
            np.array([pair for pair in pairs if pair[0] in stance.posed], dtype=int).reshape(-1, 2).T
        )

    def _turns(self, at: int, curls: Array) -> Array:
        turns = self.character.stance.turns
        return blend(turns[self._hands[self.sides[at]]], turns[self.bones[at]], curls[:, None])

    def details(self, curls: Array) -> dict[int, Array]:
        """As `Character.details`, for (frame, bone) curls."""
        changed = np.flatnonzero(np.abs(curls - 1).max(axis=0, initial=0) > 1e-6)
        return {int(self.bones[at]): self._turns(at, curls[:, at]) for at in changed}

    def bent(self, side: int, bends: Array) -> dict[int, Array]:
        """Returns `Motion.details` of one hand, for (frame, bone, xyz) bends."""
        stance = self.character.stance
        changes = {self._hands[side]: np.eye(3)}
        own = from_vectors(bends)
        for at in np.flatnonzero(self.sides == side):
            bone = int(self.bones[at])
            changes[bone] = changes[stance.rig.parents[bone]] @ own[:, at]
        return {bone: changes[bone] @ stance.turns[bone] for bone in self.bones[self.sides == side].tolist()}

    def bends_of(self, motion: Motion) -> Array:
        """Returns (frame, bone, xyz)."""
        return self.bends_of_details(relaxed_details(motion, self.bones.tolist(), self.character.stance.turns))

    def bends_from_rest(self, side: int, turns: dict[int, Array]) -> Array:
        """Returns (bone, xyz) for these bones' turns from rest, in the axes of the hand's part. The others follow."""
        stance = self.character.stance
        hand = self._hands[side]
        known = {hand: np.eye(3)}
        details = stance.turns[self.bones]
        for at in np.flatnonzero(self.sides == side):
            bone = int(self.bones[at])
            known[bone] = turns.get(bone, known[stance.rig.parents[bone]])
            details[at] = known[bone] @ stance.turns[hand]
        return self.bends_of_details(details[None])[0]

    def bends_of_details(self, details: Array) -> Array:
        """Returns (frame, bone, xyz), for (frame, bone, 3, 3) details."""
        stance = self.character.stance
        changes = details @ inverse(stance.turns[self.bones])
        rows = {bone: at for at, bone in enumerate(self.bones.tolist())}
        before = [rows.get(stance.rig.parents[bone], -1) for bone in rows]
        with_hand = np.concatenate([changes, np.tile(np.eye(3), (len(changes), 1, 1, 1))], axis=1)
        return to_vectors(inverse(with_hand[:, before]) @ changes)


def with_bends(character: Character, motion: Motion, side: int, bends: Array, shares: Array | float = 1.0) -> Motion:
    """Returns the motion with one hand's fingers at these ([frame,] bone, xyz) bends. A share of 0 leaves its own."""
    fingers = Fingers(character)
    if side not in fingers.sides:
        return motion
    bends = bends * np.ones((len(motion), 1, 1))
    if np.any(shares != 1):
        bends = mix(fingers.bends_of(motion), bends, np.reshape(shares, (-1, 1, 1)))
    details = fingers.bent(side, bends)
    return replace(motion, details=motion.details | details)
