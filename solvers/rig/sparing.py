"""Decides how far each control's curves may stray from a motion, and so which keys they keep."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_dilation

from ..arrays import Array, norm
from ..character.model import Character
from ..motion.key_poses import KeyPoses, key_poses
from ..motion.model import Motion
from ..motion.thinning import thin, with_breakdowns, with_holds
from .channels import Channel
from .controls import Controls

# In legs, for each channel. The first two are for a tolerance of `_USUAL`, and grow slowly with a looser one.
_PLANTED_ERROR = 0.00012  # what thinning may cost a foot on or near the ground
_SWINGING_ERROR = 0.001
_OVER_IK_LEGS = 0.002  # the hips: near straight, a millimetre there is a centimetre at the knee
_OF_AN_IK_FOOT = 0.0006, 0.0038, 0.012  # flat on the ground, rolling or near it, and swinging
_ROLLING = 0.07  # radians a second
_HELD = 0.15  # of what it may be off by when planted: a curve that changes by less in a frame is flat
_USUAL = 0.012
_CHAIN = 6  # about how many channels' errors add up at the end of a limb
_SHARING = 2.5  # how much more each may be off between poses, where the errors of least squares mostly cancel


@dataclass(frozen=True, eq=False)
class Thinner:
    character: Character
    controls: Controls
    motion: Motion
    tolerance: float  # metres that the end of a limb may move
    keys_poses: bool
    posed_rows: tuple[int, ...] = ()

    @cached_property
    def poses(self) -> KeyPoses | None:
        is_asked = self.keys_poses and len(self.motion) > 1
        return key_poses(self.character, self.motion, self._posed) if is_asked else None

    @cached_property
    def _posed(self) -> Array:
        return np.array([row for row in self.posed_rows if row < len(self.motion)], dtype=int)

    @cached_property
    def _near_ground(self) -> Array:
        return binary_dilation(self.motion.contacts, np.ones((5, 1)))

    @cached_property
    def _is_flat(self) -> Array:
        """By frame and foot. A sole that rolls hides a small slip, and one that lies still does not."""
        feet = self.motion.turns[:, [leg[min(2, len(leg) - 1)] for leg in self.character.stance.legs]]
        turning = np.abs(np.gradient(feet, axis=0)).max(axis=(2, 3)) * self.motion.rate
        return self.motion.contacts[:, : feet.shape[1]] & (turning < _ROLLING)

    @cached_property
    def _corners(self) -> Array:
        contacts = self.motion.contacts
        return np.flatnonzero((contacts & binary_dilation(~contacts, np.ones((3, 1)))).any(axis=1))

    @cached_property
    def _limit(self) -> float:
        return self.tolerance or _USUAL * self.character.leg

    @cached_property
    def loosely(self) -> Array:
        """What a channel that does not move the feet may be off by on each frame."""
        return np.full(len(self.motion), self._limit / _CHAIN * (_SHARING if self.poses else 1))

    def of_control(self, name: str, channel: Channel, unit: float) -> Channel:
        """`unit` is the metres in one of its locations. No name stands for the armature object."""
        stance, leg = self.character.stance, self.character.leg
        control = self.controls.keyed.get(name)
        bone = control.follows if control and control.follows >= 0 else stance.roles.pelvis
        carried = stance.rig.heads[[bone, *stance.rig.descendants(bone)]]
        lever = float(norm(carried - carried[0]).max()) + 0.15 * leg
        per_value = unit if channel.path.endswith("location") else lever * (1.5 if "euler" in channel.path else 2.0)
        if name not in (*self.controls.holding_feet, self.controls.root, ""):
            return self.thinned(channel, per_value, self.loosely)
        sides = [side for side, parts in enumerate(stance.legs) if stance.parts[bone] in parts]
        feet = (sides or slice(len(stance.legs))) if name else slice(None)
        looseness = (self._limit / _USUAL / leg) ** 0.25
        errors = np.where(self._near_ground[:, feet].any(axis=1), _PLANTED_ERROR, _SWINGING_ERROR) * leg * looseness
        is_flat = self._is_flat[:, feet].any(axis=1)  # the slips of a foot that stands for long add up
        errors *= np.where(is_flat, 0.5, _SHARING if self.poses else 1)
        errors = np.minimum(errors, self.loosely)
        if self.poses and control and control.follows >= 0 and self._held_by_ik:
            if control.is_guide or bone not in self._held_by_ik:
                is_hips = channel.path.endswith("location") and not control.is_guide
                return self.thinned(channel, per_value, np.minimum(self.loosely, _OVER_IK_LEGS * leg if is_hips else 1))
            phases = [each[:, feet].any(axis=1) for each in (self._is_flat, self._near_ground)]
            errors = np.select(phases, _OF_AN_IK_FOOT[:2], _OF_AN_IK_FOOT[2]) * leg * looseness
        return self.thinned(replace(channel, corners=self._corners), per_value, errors)

    @cached_property
    def _held_by_ik(self) -> set[int]:
        """The bones of the feet, if IK holds them all. No other control's error then reaches them."""
        stance = self.character.stance
        feet = [leg[2] for leg in stance.roles.legs]
        if not {bone for limb in self.controls.solved for bone in limb}.issuperset(feet):
            return set()
        return {bone for foot in feet for bone in (foot, *stance.rig.descendants(foot))}

    def thinned(self, channel: Channel, metres_per_value: float, allowed: Array) -> Channel:
        channel = replace(channel, poses=self.poses)
        if np.ptp(channel.values, axis=0).max() * metres_per_value < 1e-6:
            return replace(channel, values=channel.values[:1])
        values, tolerances = channel.values, allowed / metres_per_value
        if not self.poses:
            kept = np.union1d(thin(values, tolerances, channel.corners), self._posed) if self.tolerance else None
            return replace(channel, kept=kept)
        rows, is_free = self.poses.rows, channel.corners is not None
        if is_free:
            values, rows = with_holds(values, rows, _HELD * tolerances.min())
            rows = np.union1d(rows, self._posed)
        return replace(channel, values=values, kept=with_breakdowns(values, rows, tolerances, is_free))
