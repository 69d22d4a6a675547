"""Turns a motion into the values of an armature's channels."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..ik.linkage import Poses
from ..motion.model import Motion
from ..progress import Progress
from ..rotations import continuous_eulers, heading_of, inverse, rotate, rotations_of, yaw
from .bones import Bones
from .channels import Channel, bone_path, rotation_property, title_of
from .controls import ARMATURE, TRAVEL, Controls
from .correcting import Corrector, limbs_of
from .finding import with_strays
from .performance import Performance
from .placement import Placement
from .posing import REST, Pose, change_between, rotation_values
from .sparing import Thinner
from .steering import Steering

_STILL = 2e-5  # metres


@dataclass(frozen=True, eq=False)
class Aim:
    """What the keys are to show."""

    motion: Motion
    carrier: Pose  # the smooth travel
    uses_hands: bool  # so that those must be as exact as the feet
    notes: tuple[str, ...] = ()  # on its source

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
    travel: str  # "ROOT", "BODY", "OBJECT" or "IN_PLACE"
    unit: float  # metres in one of Blender's units
    tolerance: float  # metres that thinning may move the end of a limb
    displaced: frozenset[str]  # the data paths that get keys even where they are at rest
    held: tuple[Channel, ...]  # constant channels that go with every result
    keys_poses: bool = False  # the whole body is keyed on the same few frames
    posed_rows: tuple[int, ...] = ()  # the animator's poses, which keep their keys however the rest is thinned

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

    def course_in(self, performance: Performance) -> Array | None:
        """Returns the (frame, xyz and heading) course that would key the root as it is there, if any would."""
        if (root := self.controls.root) not in performance.rows or self.travel not in ("ROOT", "BODY"):
            return None
        world = performance.world[:, performance.rows[root]]
        rest = self._neutral.world[0, self._neutral.rows[root]]
        changes = rotations_of(world) @ rotations_of(rest).T
        turns = changes @ self.rest_turn @ self.placement.turn.T
        if turns[:, 2, 2].min() < 1 - 1e-5:
            return None
        places = world[:, :3, 3] - changes @ rest[:3, 3] + turns @ self._standing_spot()
        return np.column_stack([places, heading_of(turns) - heading_of(self._carrier(places[:1], np.zeros(1)).turn)])

    def travelled(self, in_place: Motion, course: Array, headings: Array) -> Motion:
        """Returns a motion that was keyed in place with the travel that its keys leave out."""
        carrier = self._carrier(course, headings)
        return in_place.moved(carrier.turn, carrier.place - rotate(carrier.turn, self.placement.offset))

    def keys(
        self,
        motion: Motion,
        course: Array,
        headings: Array,
        progress: Progress,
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
        return {rig.names[bone] for bone in digits} if are_own and not motion.details.keys() & set(digits) else set()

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
            travels = self.travel != "BODY" if bone == TRAVEL else bone == ARMATURE and self.travel == "OBJECT"
            return travelling if travels else at_home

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

    def keys_of(self, aim: Aim, locals_: dict[str, Pose], progress: Progress = lambda _: None) -> Keys:
        thinner = self.thinner(aim.motion)
        channels = list(self.held)
        forced = []
        names = [name for name in self.bones if name in locals_ or name in self.controls.resting]
        for done, name in enumerate(names):
            progress(done / len(names))
            local = locals_.get(name, REST)
            channels += [self.thinned(thinner, name, each) for each in self._bone_channels(name, local)]
            forced += [name] * (name in self._unlocked and self._overrides_lock(name, local))
        if self.travel == "OBJECT" or self.holds_object:
            moved = aim.carrier if self.travel == "OBJECT" else None
            channels += [self.thinned(thinner, "", each) for each in self._object_channels(moved)]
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

    def _bone_channels(self, name: str, local: Pose) -> list[Channel]:
        bone = self.bones[name]
        control = self.controls.keyed.get(name)
        path = bone_path(name)
        group = title_of(name)
        scale = self.unit if bone.is_outside else self.placement.scale
        rotation = f"{path}.{rotation_property(bone.rotation_mode)}"
        channels = []
        is_placed = bone.is_outside and control is not None and control.moves
        if is_placed or np.abs(local.place).max() * scale > _STILL or f"{path}.location" in self.displaced:
            channels.append(Channel(f"{path}.location", group, local.place))
        if (control and control.turns) or rotation in self.displaced:
            channels.append(Channel(rotation, group, rotation_values(local.turn, bone.rotation_mode)))
        if f"{path}.scale" in self.displaced and name in self.controls.holding_feet:
            channels.append(Channel(f"{path}.scale", group, self.controls.neutral.scale(name)[None]))
        return channels

    def thinned(self, thinner: Thinner, name: str, channel: Channel) -> Channel:
        """For a transform of this bone, or with no name of the object."""
        if not name:
            unit = self.unit * float(norm(self.home.parent_space[:3, 0]))
        else:
            unit = self.unit if self.bones[name].is_outside else self.placement.scale
        return thinner.of_control(name, channel, unit)

    def thinned_control(self, channel: Channel, metres_per_value: float, motion: Motion) -> Channel:
        """For a channel that does not move the feet."""
        thinner = self.thinner(motion)
        return thinner.thinned(channel, metres_per_value, thinner.loosely)

    def thinner(self, motion: Motion) -> Thinner:
        return Thinner(self.character, self.controls, motion, self.tolerance, self.keys_poses, self.posed_rows)

    def _overrides_lock(self, name: str, local: Pose) -> bool:
        bone = self.bones[name]
        slides = np.abs(local.place[:, list(bone.locked_location)]).max(initial=0) * self.placement.scale > 1e-4
        if slides or not any(bone.locked_rotation):
            return bool(slides)
        angles = continuous_eulers(local.turn, bone.rotation_mode if len(bone.rotation_mode) == 3 else "XYZ")
        return bool(np.abs(angles[:, list(bone.locked_rotation)]).max() > 1e-3)

    def _object_channels(self, carrier: Pose | None) -> list[Channel]:
        """No carrier holds the object at home."""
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
        return [Channel("location", "Object Transforms", basis[:, :3, 3] - delta[:3, 3]), rotation]
