"""Poses a character's fingers.

A curl of 0 is open and 1 is relaxed. A bend is a rotation vector from the relaxed pose, against the bone before, so
bends can be mixed however tight the fist.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..motion.model import Motion, relaxed_details
from ..rotations import blend, from_vectors, inverse, to_vectors

_BENDS, _FIST = np.radians(np.arange(0, 76, 5)), np.radians(175)  # of one joint, and of all together
_THICKNESS = 0.011  # in legs, from a finger's bones to its skin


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
        return self._bends(relaxed_details(motion, self.bones.tolist(), self.character.stance.turns))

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
        return self._bends(details[None])[0]

    def _bends(self, details: Array) -> Array:
        stance = self.character.stance
        changes = details @ inverse(stance.turns[self.bones])
        rows = {bone: at for at, bone in enumerate(self.bones.tolist())}
        before = [rows.get(stance.rig.parents[bone], -1) for bone in rows]
        with_hand = np.concatenate([changes, np.tile(np.eye(3), (len(changes), 1, 1, 1))], axis=1)
        return to_vectors(inverse(with_hand[:, before]) @ changes)

    def closed_on(self, side: int, distance: Callable[[Array], Array]) -> Array:
        """(bone): one hand's fingers wrap round a thing. `distance` is from it, for points in the hand's frame."""
        stance, hand, curls = self.character.stance, self._hands[side], np.ones(len(self.bones))
        rig, rows = stance.rig, {bone: at for at, bone in enumerate(self.bones)}
        for tip in (bone for bone in self.bones[self.sides == side] if not rows.keys() & set(rig.children[bone])):
            chain = [bone for bone in rig.path(hand, tip) if bone in rows]
            if len(chain) > 1:
                curls[[rows[bone] for bone in chain]] = self._wrapped(
                    hand, chain, [rows[bone] for bone in chain], distance
                )
        return curls

    def _wrapped(self, hand: int, chain: list[int], rows: list[int], distance: Callable[[Array], Array]) -> Array:
        """From the knuckle out, each joint bends until the finger beyond it meets the thing."""
        stance, curls = self.character.stance, np.ones(len(chain))
        relaxed = norm(to_vectors(stance.turns[chain] @ stance.turns[hand].T))
        if np.ptp(relaxed) < 0.1:  # a thumb, which only closes in
            return 1.5 * curls
        links = np.diff(stance.rig.heads[chain], axis=0)
        links, joint, angle = (
            np.vstack([links, 0.7 * links[-1] * (len(chain) <= 3)]),
            stance.heads[chain[0]] - stance.heads[hand],
            0.0,
        )
        for at in range(len(chain)):
            tried = np.minimum(angle + _BENDS, _FIST) / relaxed[at] if relaxed[at] > 0.1 else np.ones(1)
            ends = joint + np.cumsum(links[at:], axis=0) @ self._turns(rows[at], tried).swapaxes(1, 2)
            gaps = distance(ends).min(axis=1) - _THICKNESS * self.character.leg
            chosen = int(np.argmax(np.r_[gaps[1:] < min(gaps[0] - 0.004, 0), True]))
            curls[at], joint, angle = tried[chosen], ends[chosen, 0], tried[chosen] * relaxed[at]
        return curls


def with_bends(character: Character, motion: Motion, side: int, bends: Array, shares: Array | float = 1.0) -> Motion:
    """Returns the motion with one hand's fingers at these ([frame,] bone, xyz) bends. A share of 0 leaves its own."""
    fingers = Fingers(character)
    if side not in fingers.sides:
        return motion
    own = fingers.bends_of(motion)
    details = fingers.bent(side, own + (bends - own) * np.reshape(shares, (-1, 1, 1)))
    return replace(motion, details=motion.details | details)
