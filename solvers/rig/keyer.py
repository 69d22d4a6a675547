"""Turns a motion into the values of an armature's channels."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.ndimage import binary_dilation

from ..arrays import Array, norm
from ..character.model import Character
from ..ik.linkage import Poses
from ..motion.model import Motion
from ..motion.thinning import thin
from ..rotations import continuous_eulers, inverse, rotate, yaw
from .bones import Bones
from .channels import Channel, bone_path, rotation_property, title_of
from .controls import ARMATURE, TRAVEL, Controls
from .correcting import Corrector, limbs_of
from .finding import with_strays
from .performance import Performance
from .placement import Placement
from .posing import REST, Pose, change_between, rotation_values
from .steering import Steering

_PLANTED_ERROR = 0.00012  # in legs, per channel: what thinning may cost a foot on or near the ground
_SWINGING_ERROR = 0.001
_STILL = 2e-5  # metres
_CHAIN = 6  # about how many channels' errors add up at the end of a limb


@dataclass(frozen=True, eq=False)
class Aim:
    """What the keys are to show."""

    motion: Motion
    carrier: Pose  # the smooth travel
    uses_hands: bool  # so that those must be as exact as the feet

    def take(self, rows: Array) -> "Aim":
        return Aim(self.motion.take(rows), Pose(self.carrier.turn[rows], self.carrier.place[rows]), self.uses_hands)


@dataclass(frozen=True, eq=False)
class Keys:
    """Keys that Blender may yet show to be off."""

    keyer: "Keyer"
    aim: Aim
    channels: list[Channel]
    notes: list[str]
    locals: dict[str, Pose]  # that the channels were made from
    scales: tuple[Channel, ...] = ()  # among the channels: those that keep stretchy limbs at their length

    @property
    def frame_count(self) -> int:
        return len(self.aim.motion)

    @property
    def corrector(self) -> Corrector:
        return self.keyer.corrector(self.aim.uses_hands)

    def wanted(self, rows: Array) -> Poses:
        pose_of = self.keyer.poses_in(self.aim.take(rows))
        stance = self.keyer.character.stance
        poses = [pose_of(bone if part >= 0 else stance.roles.pelvis) for bone, part in enumerate([*stance.parts, -1])]
        return Poses(np.stack([each.place for each in poses], axis=1), np.stack([each.turn for each in poses], axis=1))

    def with_locals(self, locals_: dict[str, Pose]) -> "Keys":
        return self.keyer.keys_of(self.aim, locals_).with_scales(self.scales)

    def with_scales(self, scales: tuple[Channel, ...]) -> "Keys":
        paths = {each.path for each in scales}
        return replace(
            self, channels=[*(each for each in self.channels if each.path not in paths), *scales], scales=scales
        )


@dataclass(frozen=True, eq=False)
class Home:
    """The armature object's own transform while nothing makes it travel, in Blender's units."""

    basis: Array  # (4, 4), deltas included
    parent_space: Array  # (4, 4)
    delta: Array  # (4, 4), without scale
    scale: Array  # (xyz), of its channels
    delta_scale: Array
    rotation_mode: str


@dataclass(frozen=True, eq=False)
class Keyer:
    """All that it takes to key a motion on one rig."""

    character: Character
    bones: Bones
    controls: Controls
    placement: Placement  # at home
    home: Home
    travel: str  # "ROOT", "OBJECT" or "IN_PLACE"
    unit: float  # metres in one of Blender's units
    tolerance: float  # metres that thinning may move the end of a limb
    displaced: frozenset[str]  # the data paths that get keys even where they are at rest
    held: tuple[Channel, ...]  # constant channels that go with every result

    @cached_property
    def rest_turn(self) -> Array:
        """(3, 3): how the armature was turned when the character was measured."""
        skeleton = self.character.stance.rig
        return skeleton.axes[0] @ np.linalg.inv(self.bones[skeleton.names[0]].axes)

    @property
    def holds_object(self) -> bool:
        return bool(self.displaced & {"location", "scale", rotation_property(self.home.rotation_mode)})

    def _carrier(self, course: Array, headings: Array) -> Pose:
        forward = self.placement.turn @ self.rest_turn.T @ self.character.stance.upright[0]
        turn = yaw(headings - np.arctan2(forward[1], forward[0]))
        return Pose(turn, course - rotate(turn, self._standing_spot()))

    def travelled(self, in_place: Motion, course: Array, headings: Array) -> Motion:
        """Returns a motion that was keyed in place with the travel that its keys leave out."""
        carrier = self._carrier(course, headings)
        return in_place.moved(carrier.turn, carrier.place - rotate(carrier.turn, self.placement.offset))

    def keys(
        self,
        motion: Motion,
        course: Array,
        headings: Array,
        progress: Callable[[float], None],
        uses_hands: bool = False,
    ) -> Keys:
        """`course` and `headings` are the smooth travel that the root or the object takes over from the body."""
        aim = Aim(motion, self._carrier(course, headings), uses_hands or bool(motion.contacts[:, 2:].any()))
        idle = self._relaxed_fingers(motion)
        locals_ = self._locals(aim, self.controls.keyed.keys() - idle)
        if idle:  # they are over half of a skeleton's bones, and one frame stands for all
            once = self._locals(aim.take(np.arange(1)), self.controls.keyed.keys())
            locals_ |= {name: once[name] for name in idle & once.keys()}
        return self.keys_of(aim, locals_, progress)

    def _relaxed_fingers(self, motion: Motion) -> set[str]:
        """Returns those that are their own controls, and that keep still on their hands."""
        rig = self.character.stance.rig
        keyed = self.controls.keyed
        digits = [bone for arm in self.character.stance.roles.arms for bone in rig.descendants(arm[2])]
        are_own = all(each.follows < 0 or rig.names[each.follows] == name for name, each in keyed.items())
        return {rig.names[bone] for bone in digits} if are_own and not motion.details else set()

    def _locals(self, aim: Aim, names: Collection[str]) -> dict[str, Pose]:
        motion = aim.motion
        stance = self.character.stance
        rest = self._neutral.poses_of(stance.rig, self.rest_turn)
        pose_of = self.poses_in(aim)
        unturned = Pose(self.placement.turn @ self.rest_turn.T[None], np.zeros((1, 3)))
        at_home = Pose(unturned.turn, self.placement.offset[None])
        travelling = self._in_place(aim).then(aim.carrier).then(unturned)

        def change_of(bone: int) -> Pose:
            if bone >= 0:
                return change_between(Pose(rest.turns[:, bone], rest.heads[:, bone]), pose_of(bone))
            return travelling if bone == TRAVEL or (bone == ARMATURE and self.travel == "OBJECT") else at_home

        legs = {bone for leg in stance.roles.legs for bone in stance.rig.lineage(leg[2])}
        hanging = motion.details.keys() - legs  # their heads are where the turns above them put them
        keyed = self.controls.keyed
        sliding = [
            name
            for name, control in keyed.items()
            if control.moves
            and not (control.is_carried and {control.follows, stance.rig.parents[control.follows]} & hanging)
        ]
        turning = [name for name, control in keyed.items() if control.turns]
        if stance.roles.on_toes:  # a leg that swings far would be taken for one that swivels
            turning = [name for name in turning if not keyed[name].is_guide]
        turning, sliding = ([name for name in each if name in names] for each in (turning, sliding))
        return Steering(self.bones, keyed, self._neutral, rest.heads).locals(
            change_of, turning, sliding, self._unlocked
        )

    @cached_property
    def _neutral(self) -> Performance:
        """In the skeleton's own space."""
        neutral = self.controls.neutral
        to_rest = np.eye(4)
        to_rest[:3, :3] = self.rest_turn * self.placement.scale
        nothing = np.zeros((1, 0))
        return Performance(
            neutral.rows, to_rest[None], (to_rest @ neutral.world)[None], neutral.basis[None], nothing, nothing
        )

    @cached_property
    def _unlocked(self) -> frozenset[str]:
        """A lock is overruled where the feet depend on it."""
        needed = self.controls.holding_feet | {self.controls.root}
        return frozenset(
            name for name, each in self.controls.keyed.items() if name in needed and not each.only_unlocked
        )

    def _in_place(self, aim: Aim) -> Pose:
        """What takes the travel out of the motion, if it is to be left out."""
        home = Pose(REST.turn, self.placement.offset[None])
        return home.then(aim.carrier.inverted()) if self.travel == "IN_PLACE" else REST

    def poses_in(self, aim: Aim) -> Callable[[int], Pose]:
        """Returns a function that gives the wanted turn from rest, and the head, of a bone of the skeleton."""
        stance = self.character.stance
        motion = aim.motion
        part_heads = motion.heads()
        back = self._in_place(aim)

        @cache
        def pose_of(bone: int) -> Pose:
            parent = stance.rig.parents[bone]
            if stance.parts[bone] < 0:
                return pose_of(stance.roles.pelvis).then(
                    Pose(REST.turn, (stance.rig.heads[bone] - stance.rig.heads[stance.roles.pelvis])[None])
                )
            turn, head = self.character.bone_pose(motion, part_heads, bone)
            if bone in motion.details:
                turn = motion.turns[:, stance.parts[bone]] @ motion.details[bone]
            pose = back.then(Pose(turn, head))
            if parent in motion.details and bone not in stance.leaders:
                return Pose(pose.turn, pose_of(parent).carry(stance.rig.links[bone]))
            return pose

        return pose_of

    def corrector(self, uses_hands: bool) -> Corrector:
        stance = self.character.stance
        hands = [arm[2] for arm in stance.roles.arms if uses_hands]
        return Corrector(
            bones=self.bones,
            controls=self.controls,
            skeleton=stance.rig,
            rest_turn=self.rest_turn,
            size=self.character.leg,
            posed=tuple(with_strays(stance.rig, stance.roles, stance.posed)),
            exact=(*stance.roles.feet, *hands),
            limbs=limbs_of(self.character),
            unlocked=self._unlocked,
            is_supple=stance.roles.on_toes,
        )

    def keys_of(self, aim: Aim, locals_: dict[str, Pose], progress: Callable[[float], None] = lambda _: None) -> Keys:
        contacts = aim.motion.contacts
        near_ground = binary_dilation(contacts, np.ones((5, 1)))
        corners = np.flatnonzero((contacts & binary_dilation(~contacts, np.ones((3, 1)))).any(axis=1))
        channels = list(self.held)
        forced = []
        names = [name for name in self.bones if name in locals_ or name in self.controls.resting]
        for done, name in enumerate(names):
            progress(done / len(names))
            local = locals_.get(name, REST)
            carries_feet = name in self.controls.holding_feet or name == self.controls.root
            channels += self._bone_channels(name, local, near_ground, corners if carries_feet else None)
            forced += [name] * (name in self._unlocked and self._overrides_lock(name, local))
        if self.travel == "OBJECT" or self.holds_object:
            moved = aim.carrier if self.travel == "OBJECT" else None
            channels += [
                self._thinned(replace(each, corners=corners), lever, self._allowed(near_ground.any(axis=1)))
                for each, lever in self._object_channels(moved)
            ]
        if "scale" in self.displaced and not any(each.path == "scale" for each in self.held):
            channels.append(Channel("scale", "Object Transforms", self.home.scale[None]))
        notes = [
            f'Locked channels of "{title_of(name)}" are keyed, because the feet depend on them.' for name in forced
        ]
        return Keys(self, aim, channels, notes[:1], locals_)

    def _standing_spot(self) -> Array:
        """The point of the rest pose that travels along the ground: its origin, if that is about under its feet."""
        stance = self.character.stance
        leg = self.character.leg
        ankles = stance.rig.heads[[limb[2] for limb in stance.roles.legs]].mean(axis=0)
        if self.character.plan:  # its course is that of its middle
            under = stance.rig.heads[0] - stance.heads[0] @ stance.upright
            return self.placement.turn @ self.rest_turn.T @ under
        under = ankles - stance.upright[2] * self.character.soles[0].ankle[2]
        at_origin = (abs(under[2]) < 0.25 * leg and norm(under[:2]) < 0.5 * leg) or stance.upright[2, 2] < 0.99
        return np.zeros(3) if at_origin else self.placement.turn @ self.rest_turn.T @ under

    def _bone_channels(self, name: str, local: Pose, near_ground: Array, corners: Array | None) -> list[Channel]:
        bone = self.bones[name]
        control = self.controls.keyed.get(name)
        path = bone_path(name)
        group = title_of(name)
        scale = self.unit if bone.is_outside else self.placement.scale
        rotation = f"{path}.{rotation_property(bone.rotation_mode)}"
        allowed, lever = self._budget(name, near_ground)
        channels = []
        is_placed = bone.is_outside and control is not None and control.moves
        if is_placed or np.abs(local.place).max() * scale > _STILL or f"{path}.location" in self.displaced:
            place = Channel(f"{path}.location", group, local.place, corners=corners)
            channels.append(self._thinned(place, scale, allowed))
        if (control and control.turns) or rotation in self.displaced:
            values = rotation_values(local.turn, bone.rotation_mode)
            turn = Channel(rotation, group, values, corners=corners)
            channels.append(self._thinned(turn, lever * _per_radian(bone.rotation_mode), allowed))
        if f"{path}.scale" in self.displaced and name in self.controls.holding_feet:
            channels.append(Channel(f"{path}.scale", group, self.controls.neutral.scale(name)[None]))
        return channels

    def _budget(self, name: str, near_ground: Array) -> tuple[Array, float]:
        """The error that thinning may cause in each frame, and the length of what the bone turns."""
        stance = self.character.stance
        control = self.controls.keyed.get(name)
        bone = control.follows if control and control.follows >= 0 else stance.roles.pelvis
        carried = stance.rig.heads[[bone, *stance.rig.descendants(bone)]]
        lever = float(norm(carried - carried[0]).max()) + 0.15 * self.character.leg
        if name not in self.controls.holding_feet:
            return np.full(len(near_ground), self.tolerance / _CHAIN), lever
        sides = [side for side, leg in enumerate(stance.legs) if stance.parts[bone] in leg] or slice(len(stance.legs))
        return self._allowed(near_ground[:, sides].any(axis=1)), lever

    def _allowed(self, near_ground: Array) -> Array:
        return np.minimum(
            np.where(near_ground, _PLANTED_ERROR, _SWINGING_ERROR) * self.character.leg, self.tolerance / _CHAIN
        )

    def thinned_control(self, channel: Channel, metres_per_value: float) -> Channel:
        """For a channel that does not move the feet."""
        return self._thinned(channel, metres_per_value, np.full(len(channel.values), self.tolerance / _CHAIN))

    def _thinned(self, channel: Channel, metres_per_value: float, allowed: Array) -> Channel:
        if np.ptp(channel.values, axis=0).max() * metres_per_value < 1e-6:
            return replace(channel, values=channel.values[:1])
        if not self.tolerance:
            return channel
        return replace(channel, kept=thin(channel.values, allowed / metres_per_value, channel.corners))

    def _overrides_lock(self, name: str, local: Pose) -> bool:
        bone = self.bones[name]
        slides = np.abs(local.place[:, list(bone.locked_location)]).max(initial=0) * self.placement.scale > 1e-4
        if slides or not any(bone.locked_rotation):
            return bool(slides)
        angles = continuous_eulers(local.turn, bone.rotation_mode if len(bone.rotation_mode) == 3 else "XYZ")
        return bool(np.abs(angles[:, list(bone.locked_rotation)]).max() > 1e-3)

    def _object_channels(self, carrier: Pose | None) -> list[tuple[Channel, float]]:
        """With the metres that a unit of each channel moves the body. No carrier holds the object at home."""
        basis = self.home.basis[None]
        if carrier is not None:
            world = np.tile(self.home.parent_space @ self.home.basis, (len(carrier.turn), 1, 1))
            from_origin = world[0, :3, 3] - self.placement.offset / self.unit
            world[:, :3, :3] = carrier.turn @ world[:, :3, :3]
            world[:, :3, 3] = carrier.place / self.unit + rotate(carrier.turn, from_origin)
            basis = np.linalg.inv(self.home.parent_space) @ world
        delta = self.home.delta
        turns = inverse(delta[:3, :3]) @ (basis[:, :3, :3] / (self.home.scale * self.home.delta_scale))
        rotation = Channel(
            rotation_property(self.home.rotation_mode),
            "Object Transforms",
            rotation_values(turns, self.home.rotation_mode),
        )
        location = Channel("location", "Object Transforms", basis[:, :3, 3] - delta[:3, 3])
        metres = self.unit * float(norm(self.home.parent_space[:3, 0]))
        return [(location, metres), (rotation, self.character.leg * _per_radian(self.home.rotation_mode))]


def _per_radian(mode: str) -> float:
    """How many radians an error of 1 in a rotation channel can be."""
    return {"QUATERNION": 2.0, "AXIS_ANGLE": 2.0}.get(mode, 1.5)
