"""A motion with a few controls on each frame, by which it is changed."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import Array, mix, norm, ramp, unit
from ..character.model import Character
from ..ik.arms import move_wrist
from ..ik.legs import hip_offsets
from ..ik.two_bone import solve_two_bone
from ..motion.model import Motion
from ..rotations import blend, from_vectors, inverse, orthonormal, pitch, roll, rotate, yaw

# The columns of the controls. Shifts are in legs along the world's axes, and turns are in radians.
SHIFT = slice(0, 3)
TWIST = 3  # to the left
BANK = 4  # to the right
LEAN = 5
HIKE = 6  # of the left hip alone
BODY = 7
PER_LIMB = 4  # the shift of its end, and the swivel of its knee or elbow. The legs come first

# How much of the twist, the bank, the lean and the hike each takes.
_PELVIS = np.array([1.0, 0.85, 0.7, 1.0])
_CHEST = np.array([0.45, 1.0, 1.12, 0.0])
_HEAD = np.array([0.1, 0.45, 0.5, 0.0])
_ARMS = np.array([0.45, 0.9, 0.15, 0.0])
_POINTED = np.radians(8)  # a foot that hangs from its shin


def end_of(limb: int) -> slice:
    return slice(BODY + PER_LIMB * limb, BODY + PER_LIMB * limb + 3)


def swivel_of(limb: int) -> int:
    return BODY + PER_LIMB * limb + 3


@dataclass(frozen=True, eq=False)
class Strings:
    """Arrays with a row for each frame."""

    headings: Array
    nods: Array  # of the head
    ankles: Array  # (frame, side, xyz)
    hanging: Array  # (frame, side): how far a foot follows its shin
    holding: Array  # (frame, side): how far a hand is on its hold
    wrists: Array  # (frame, side, xyz): on the hold
    hands: Array  # (frame, side, 3, 3): likewise

    def take(self, rows: Array | slice) -> "Strings":
        return Strings(*(getattr(self, each.name)[rows] for each in fields(self)))


@dataclass(frozen=True, eq=False)
class Puppet:
    character: Character
    base: Motion
    strings: Strings

    @property
    def limbs(self) -> tuple[tuple[int, ...], ...]:
        return self.character.stance.legs + self.character.stance.arms

    def take(self, rows: Array | slice) -> "Puppet":
        return replace(self, base=self.base.take(rows), strings=self.strings.take(rows))

    def posed(self, controls: Array) -> tuple[Motion, Array]:
        """Returns the motion for (frame, control), and how far each (frame, limb) is asked to reach."""
        motion = self.base.take(slice(None))
        motion.root[:] += controls[:, SHIFT] * self.character.leg
        self._bend_trunk(motion, controls)
        return motion, np.column_stack([*self._pose_legs(motion, controls), *self._pose_arms(motion, controls)])

    def _bend_trunk(self, motion: Motion, controls: Array) -> None:
        stance = self.character.stance
        groups = [([0], _PELVIS, 0.0)]
        groups += [
            ([part], mix(_PELVIS, _CHEST, (at / len(stance.spine)) ** 0.8), 0.0)
            for at, part in enumerate(stance.spine, 1)
        ]
        groups += [([stance.neck], mix(_CHEST, _HEAD, 0.5), 0.5)] * (stance.neck >= 0)
        groups += [([stance.head], _HEAD, 1.0)] * (stance.head >= 0)
        groups += [([part for arm in stance.arms for part in arm], _ARMS, 0.0)]
        back = yaw(-self.strings.headings)
        for parts, shares, nodding in groups:
            twist, bank, lean, hike = (controls[:, TWIST:BODY] * shares).T
            turn = yaw(self.strings.headings + twist) @ roll(bank + hike) @ pitch(lean + nodding * self.strings.nods)
            motion.turns[:, parts] = (turn @ back)[:, None] @ motion.turns[:, parts]

    def _pose_legs(self, motion: Motion, controls: Array) -> list[Array]:
        character = self.character
        hips = motion.root[:, None] + hip_offsets(character, motion.turns[:, 0])
        carried = motion.turns[:, 0] @ inverse(self.base.turns[:, 0])
        lengths = []
        for side, leg in enumerate(character.stance.legs):
            ankles = self.strings.ankles[:, side] + controls[:, end_of(side)] * character.leg
            hanging = self.strings.hanging[:, side, None]
            hinges = motion.turns[:, leg[0], :, 1]
            hinges = mix(hinges, rotate(carried, hinges), hanging)
            axes = unit(hips[:, side] - ankles)
            hinges = rotate(from_vectors(axes * controls[:, swivel_of(side), None]), hinges)
            thigh, shin = solve_two_bone(hips[:, side], ankles, hinges, *character.stance.lengths(leg))
            motion.turns[:, leg[0]] = thigh
            motion.turns[:, leg[1]] = shin
            loose = (shin @ pitch(_POINTED))[:, None]
            motion.turns[:, leg[2:]] = orthonormal(mix(motion.turns[:, leg[2:]], loose, hanging[..., None, None]))
            lengths.append(norm(hips[:, side] - ankles))
        return lengths

    def _pose_arms(self, motion: Motion, controls: Array) -> list[Array]:
        strings = self.strings
        heads = motion.heads()
        lengths = []
        for side, arm in enumerate(self.character.stance.arms):
            upper, lower, hand = arm
            holding = strings.holding[:, side, None]
            free = heads[:, hand] + controls[:, end_of(2 + side)] * self.character.leg
            wrists = mix(free, strings.wrists[:, side], holding)
            bent = inverse(motion.turns[:, lower]) @ motion.turns[:, hand]
            move_wrist(motion, arm, wrists, heads)
            swivels = from_vectors(unit(heads[:, upper] - wrists) * controls[:, swivel_of(2 + side), None])
            motion.turns[:, [upper, lower]] = swivels[:, None] @ motion.turns[:, [upper, lower]]
            motion.turns[:, hand] = motion.turns[:, lower] @ bent
            if len(rows := np.flatnonzero(holding)):
                flat = ramp(holding[rows], 0, 0.6)
                motion.turns[rows, hand] = blend(motion.turns[rows, hand], strings.hands[rows, side], flat)
            lengths.append(norm(heads[:, upper] - wrists))
        return lengths
