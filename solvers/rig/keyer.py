"""Turns a motion into the values of an armature's channels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.ndimage import binary_dilation

from ..arrays import Array, norm
from ..character.model import Character
from ..motion.model import Motion
from ..motion.thinning import thin
from ..rotations import continuous_eulers, inverse, rotate, yaw
from .bones import Bone
from .channels import Channel, bone_path, rotation_property
from .controls import Controls
from .placement import Placement
from .posing import Pose, Poser, Wish, rest_pose, rotation_values

_PLANTED_ERROR = 0.00012  # in legs, per channel: what thinning may cost a foot on or near the ground
_SWINGING_ERROR = 0.001
_CHAIN = 6  # about how many channels' errors add up at the end of a limb


@dataclass(frozen=True, eq=False)
class Keys:
    channels: list[Channel]
    frame_count: int
    ankles: Array  # (frame, side, xyz): where the keys should put the feet, in Blender's units
    spans: dict[str, Array]  # (frame): the distance between the ends of each stretchy limb, by its control
    notes: list[str]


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
    bones: dict[str, Bone]
    controls: Controls
    top: str  # the parentless bone that carries the most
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
        details: dict[int, Array] | None = None,
    ) -> Keys:
        """`course` and `headings` are the smooth travel that the root or the object takes over from the body.

        `details` are as from `Character.details`. Without them, hands are relaxed and shoulders level.
        """
        stance = self.character.stance
        placement = self.placement
        details = details or motion.details
        carrier = self._carrier(course, headings)
        # From the world to the armature's own axes, still in metres.
        placed = Pose(placement.turn[None], np.zeros((1, 3)))
        still = Pose(placement.turn[None], placement.offset[None])
        to_armature = (still if self.travel == "ROOT" else carrier.then(placed)).inverted()
        part_heads = motion.heads()

        def following(name: str, bone: int) -> Pose:
            turn, head = self.character.bone_pose(motion, part_heads, bone)
            turn = motion.turns[:, stance.parts[bone]] @ details[bone] if bone in details else turn
            moved = to_armature.then(Pose(turn @ self.rest_turn, head))
            rest = self.bones[name]
            anchor = self.bones[stance.rig.names[bone]].head
            return Pose(moved.turn, moved.place / placement.scale).then(
                Pose(rest.axes[None], (rest.head - anchor)[None])
            )

        def travelling() -> Pose:
            moved = to_armature.then(carrier).then(placed)
            return Pose(moved.turn, moved.place / placement.scale).then(rest_pose(self.bones[self.controls.root]))

        holding = self.controls.holding_feet
        legs = {bone for leg in stance.roles.legs for bone in stance.rig.lineage(leg[2])}
        wishes = {
            name: Wish(
                partial(following, name, control.follows),
                control.moves and not {control.follows, stance.rig.parents[control.follows]} & (details.keys() - legs),
                control.turns,
                control.only_unlocked or name not in holding,
            )
            for name, control in self.controls.keyed.items()
        }
        if self.controls.root:
            wishes[self.controls.root] = Wish(travelling, True, True, False)
        poser = Poser(
            self.bones,
            wishes,
            {stance.rig.names[bone]: partial(following, stance.rig.names[bone], bone) for bone in stance.posed},
        )

        near_ground = binary_dilation(motion.contacts, np.ones((5, 1)))
        corners = np.flatnonzero((motion.contacts & binary_dilation(~motion.contacts, np.ones((3, 1)))).any(axis=1))
        channels = list(self.held)
        forced = []
        names = [name for name in self.bones if name in wishes or name in self.controls.resting]
        for done, name in enumerate(names):
            progress(done / len(names))
            found = self._bone_channels(name, poser.local(name), wishes.get(name), near_ground)
            carries_feet = name in holding or name == self.controls.root
            channels += [replace(each, corners=corners) for each in found] if carries_feet else found
            forced += [name] * self._overrides_lock(name, poser.local(name))
        if self.travel == "OBJECT" or self.holds_object:
            moved = carrier if self.travel == "OBJECT" else None
            channels += [
                self._thinned(replace(each, corners=corners), lever, self._allowed(near_ground.any(axis=1)))
                for each, lever in self._object_channels(moved)
            ]
        if "scale" in self.displaced and not any(each.path == "scale" for each in self.held):
            channels.append(Channel("scale", "Object Transforms", self.home.scale[None]))

        ankles = part_heads[:, [leg[2] for leg in stance.legs]]
        if self.travel == "IN_PLACE":
            back = still.then(to_armature)
            ankles = rotate(back.turn[:, None], ankles) + back.place[:, None]
        notes = [f'Locked channels of "{name}" are keyed, because the feet depend on them.' for name in forced[:1]]
        spans = {
            name: norm(part_heads[:, stance.parts[limb[0]]] - part_heads[:, stance.parts[limb[2]]])
            for name, limb in self.controls.stretchy.items()
        }
        return Keys(channels, len(motion), ankles / self.unit, spans, notes)

    def _standing_spot(self) -> Array:
        """The point of the rest pose that travels along the ground: its origin, if that is about under its feet."""
        stance = self.character.stance
        leg = self.character.leg
        ankles = stance.rig.heads[[limb[2] for limb in stance.roles.legs]].mean(axis=0)
        under = ankles - stance.upright[2] * self.character.soles[0].ankle[2]
        at_origin = (abs(under[2]) < 0.25 * leg and norm(under[:2]) < 0.5 * leg) or stance.upright[2, 2] < 0.99
        return np.zeros(3) if at_origin else self.placement.turn @ self.rest_turn.T @ under

    def _bone_channels(self, name: str, local: Pose, wish: Wish | None, near_ground: Array) -> list[Channel]:
        bone = self.bones[name]
        path = bone_path(name)
        scale = self.placement.scale
        rotation = f"{path}.{rotation_property(bone.rotation_mode)}"
        place = local.place * (self.placement.root_scale if name == self.top else 1)
        allowed, lever = self._budget(name, near_ground)
        channels = []
        if np.abs(place).max() * scale > 2e-5 or f"{path}.location" in self.displaced:
            channels.append(self._thinned(Channel(f"{path}.location", name, place), scale, allowed))
        if (wish and wish.turns) or rotation in self.displaced:
            values = rotation_values(local.turn, bone.rotation_mode)
            channels.append(
                self._thinned(Channel(rotation, name, values), lever * _per_radian(bone.rotation_mode), allowed)
            )
        if f"{path}.scale" in self.displaced and name in self.controls.holding_feet:
            channels.append(
                Channel(f"{path}.scale", name, np.full((1, 3), self.placement.root_scale if name == self.top else 1.0))
            )
        return channels

    def _budget(self, name: str, near_ground: Array) -> tuple[Array, float]:
        """The error that thinning may cause in each frame, and the length of what the bone turns."""
        stance = self.character.stance
        control = self.controls.keyed.get(name)
        bone = control.follows if control else stance.roles.pelvis
        carried = stance.rig.heads[[bone, *stance.rig.descendants(bone)]]
        lever = float(norm(carried - carried[0]).max()) + 0.15 * self.character.leg
        if name not in self.controls.holding_feet:
            return np.full(len(near_ground), self.tolerance / _CHAIN), lever
        sides = [side for side, leg in enumerate(stance.legs) if stance.parts[bone] in leg] or [0, 1]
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
        return replace(channel, kept=thin(channel.values, allowed / metres_per_value)) if self.tolerance else channel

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
