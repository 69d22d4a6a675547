"""Turns a motion into the values of an armature's channels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from scipy.ndimage import binary_dilation

from ...solvers.arrays import Array, norm
from ...solvers.character.model import Character
from ...solvers.motion.model import Motion
from ...solvers.motion.thinning import thin
from ...solvers.rotations import continuous_axis_angles, continuous_eulers, continuous_quaternions, inverse, rotate, yaw
from ..controls import find_controls
from ..posing import Pose, Poser, Wish, rest_pose
from ..rig.armature import read_bones
from ..rig.skeleton import is_rigify, read_placement, top_bone
from ..space import metres_per_unit
from .actions import Channel, animated_paths
from .bakes import home_basis

_PLANTED_ERROR = 0.00012  # in legs, per channel: what thinning may cost a foot on or near the ground
_SWINGING_ERROR = 0.001
_CHAIN = 6  # about how many channels' errors add up at the end of a limb


def bone_path(name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"]'


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def rotation_values(turns: Array, mode: str) -> Array:
    if np.abs(turns - turns[0]).max() < 1e-6:
        turns = turns[:1]
    if mode == "QUATERNION":
        return continuous_quaternions(turns)
    return continuous_axis_angles(turns) if mode == "AXIS_ANGLE" else continuous_eulers(turns, mode)


@dataclass(frozen=True, eq=False)
class Keys:
    channels: list[Channel]
    frame_count: int
    ankles: Array  # (frame, side, xyz): where the keys should put the feet, in Blender's units
    spans: dict[str, Array]  # (frame): the distance between the ends of each stretchy limb, by its control
    notes: list[str]


class Keyer:
    """Reads all that it needs from the rig when it is made. `keys` touches no Blender data."""

    def __init__(self, rig: Any, scene: Any, character: Character) -> None:
        settings, rigify, stance = rig.footwork, is_rigify(rig), character.stance
        self.character, self.travel, self.unit = character, settings.travel, metres_per_unit(scene)
        self.tolerance = settings.key_tolerance * self.unit
        self.bones = read_bones(rig, bpy.context.evaluated_depsgraph_get())
        self.controls = find_controls(self.bones, stance.rig, stance.roles, stance.posed, rigify)
        self.top = top_bone(rig).name
        self.rotation_mode = rig.rotation_mode

        basis = home_basis(rig)
        parent_space = rig.matrix_world @ rig.matrix_basis.inverted_safe()
        self.parent_space, self.basis = np.array(parent_space), np.array(basis)
        self.delta = Matrix.LocRotScale(rig.delta_location, _delta_rotation(rig), None)
        self.rest_turn = read_placement(rig, scene).turn  # as the character was measured
        self.placement = read_placement(rig, scene, parent_space @ basis)
        self.object_scale = np.array(rig.scale) * np.array(rig.delta_scale)

        animated = animated_paths(rig, except_for=settings.bake)
        self.displaced = {
            path
            for path, at_rest in _transform_paths(
                rig, self.controls.resting | {*self.controls.keyed, self.controls.root}
            )
            if path in animated or not at_rest
        }
        self.displaced |= animated_paths(rig) - animated  # what the last bake set has to stay set
        self.holds_object = bool(animated & {"location", "scale", rotation_property(rig.rotation_mode)})
        switches = [
            bone_path(name) + '["'
            for name in self.bones
            if rigify and name.endswith(("_parent.L", "_parent.R", "torso"))
        ]
        self.held = [
            Channel(path, "Switches", np.array([[float(rig.path_resolve(path))]]))
            for path in sorted(animated)
            if path.startswith(tuple(switches))
        ]
        if self.holds_object:
            self.held.append(Channel("scale", "Object Transforms", np.array([rig.scale])))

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
        stance, placement, details = self.character.stance, self.placement, details or {}
        forward = placement.turn @ self.rest_turn.T @ stance.upright[0]
        carrier_turn = yaw(headings - np.arctan2(forward[1], forward[0]))
        carrier = Pose(carrier_turn, course - rotate(carrier_turn, self._standing_spot()))
        # From the world to the armature's own axes, still in metres.
        placed = Pose(placement.turn[None], np.zeros((1, 3)))
        still = Pose(placement.turn[None], placement.offset[None])
        to_armature = (still if self.travel == "ROOT" else carrier.then(placed)).inverted()
        part_heads = motion.heads()

        def following(name: str, bone: int) -> Pose:
            turn, head = self.character.bone_pose(motion, part_heads, bone)
            turn = motion.turns[:, stance.parts[bone]] @ details[bone] if bone in details else turn
            moved = to_armature.then(Pose(turn @ self.rest_turn, head))
            rest, anchor = self.bones[name], self.bones[stance.rig.names[bone]].head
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
        channels, forced = list(self.held), []
        names = [name for name in self.bones if name in wishes or name in self.controls.resting]
        for done, name in enumerate(names):
            progress(done / len(names))
            found = self._bone_channels(name, poser.local(name), wishes.get(name), near_ground)
            channels += found
            forced += [name] * self._overrides_lock(name, poser.local(name))
        if self.travel == "OBJECT" or self.holds_object:
            moved = carrier if self.travel == "OBJECT" else None
            channels += [
                self._thinned(each, lever, self._allowed(near_ground.any(axis=1)))
                for each, lever in self._object_channels(moved)
            ]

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
        stance, leg = self.character.stance, self.character.leg
        ankles = stance.rig.heads[[limb[2] for limb in stance.roles.legs]].mean(axis=0)
        under = ankles - stance.upright[2] * self.character.soles[0].ankle[2]
        at_origin = (abs(under[2]) < 0.25 * leg and norm(under[:2]) < 0.5 * leg) or stance.upright[2, 2] < 0.99
        return np.zeros(3) if at_origin else self.placement.turn @ self.rest_turn.T @ under

    def _bone_channels(self, name: str, local: Pose, wish: Wish | None, near_ground: Array) -> list[Channel]:
        bone, path, scale = self.bones[name], bone_path(name), self.placement.scale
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
        stance, control = self.character.stance, self.controls.keyed.get(name)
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
        basis = self.basis[None]
        if carrier is not None:
            world = np.tile(self.parent_space @ self.basis, (len(carrier.turn), 1, 1))
            from_origin = world[0, :3, 3] - self.placement.offset / self.unit
            world[:, :3, :3] = carrier.turn @ world[:, :3, :3]
            world[:, :3, 3] = carrier.place / self.unit + rotate(carrier.turn, from_origin)
            basis = np.linalg.inv(self.parent_space) @ world
        delta = np.array(self.delta)
        turns = inverse(delta[:3, :3]) @ (basis[:, :3, :3] / self.object_scale)
        rotation = Channel(
            rotation_property(self.rotation_mode), "Object Transforms", rotation_values(turns, self.rotation_mode)
        )
        location = Channel("location", "Object Transforms", basis[:, :3, 3] - delta[:3, 3])
        metres = self.unit * float(norm(self.parent_space[:3, 0]))
        return [(location, metres), (rotation, self.character.leg * _per_radian(self.rotation_mode))]


def _per_radian(mode: str) -> float:
    """How many radians an error of 1 in a rotation channel can be."""
    return {"QUATERNION": 2.0, "AXIS_ANGLE": 2.0}.get(mode, 1.5)


def _delta_rotation(rig: Any) -> Any:
    if rig.rotation_mode == "AXIS_ANGLE":
        return None
    return rig.delta_rotation_quaternion if rig.rotation_mode == "QUATERNION" else rig.delta_rotation_euler


def _transform_paths(rig: Any, names: set[str]) -> list[tuple[str, bool]]:
    """The transform channels of these bones, and whether each is at rest now."""
    found = []
    for bone in (rig.pose.bones[name] for name in names if name):
        location, turn, scale = bone.matrix_basis.decompose()
        resting = location.length < 1e-6, abs(turn.w) > 1 - 1e-7, max(abs(size - 1) for size in scale) < 1e-5
        properties = "location", rotation_property(bone.rotation_mode), "scale"
        found += [
            (f"{bone_path(bone.name)}.{each}", at_rest) for each, at_rest in zip(properties, resting, strict=True)
        ]
    return found
