"""Turns a change to the body's poses into a change to the rig's controls, on top of what they already do."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, mix, norm
from ..ik.linkage import Poses
from ..rotations import blend
from .bones import dependencies
from .channels import Channel, bone_path, rotation_property, title_of
from .controls import Control
from .correcting import Corrector, limbs_of
from .performance import Performance
from .posing import REST, Pose, change_between, rotation_values
from .rigging import Rigging
from .steering import Steering

_UNMOVED = 1e-5  # metres, or radians
_UNSTRETCHED = 1e-3  # of a limb's length
MOST_SCALE = 1.06  # past that the animator has stretched the limb, and scaling would fatten it


def bones_to_record(rigging: Rigging, more: Collection[str] = ()) -> list[str]:
    controls = rigging.controls
    needed = {*controls.keyed, *controls.stretchy, *controls.skin, *rigging.body.skeleton.names, *more}
    return [name for name in rigging.bones if name in needed]


def _with_carriers(keyed: dict[str, Control], chosen: dict[str, Control]) -> dict[str, Control]:
    """These controls, and those that their spaces go by."""
    names = list(chosen)
    for name in names:
        space = keyed[name].space
        carriers = (space.place, space.turn, space.leader, space.base)
        names += [each for each in dict.fromkeys(carriers) if isinstance(each, str) and each not in names]
    return {name: keyed[name] for name in names}


class Editor:
    """No change to the body is no change to the keys, whatever else the rig does."""

    def __init__(self, rigging: Rigging, performance: Performance, given: Poses, moved: Collection[int]) -> None:
        """`moved` are the bones of the skeleton that may turn against their parents."""
        self.rigging = rigging
        self.performance = performance
        self.given = given
        skeleton = rigging.body.skeleton
        keyed = rigging.controls.keyed
        below = {each for bone in moved if bone >= 0 for each in (bone, *skeleton.descendants(bone))}
        self.controls = {
            name: control
            for name, control in keyed.items()
            if control.follows in moved or (control.follows in below and not self._rides(name))
        }
        self._steering = Steering(rigging.bones, _with_carriers(keyed, self.controls), performance, given.heads)
        self.base = self._steering.base
        self._turning = {name for name, control in self.controls.items() if control.turns}
        self._sliding = {name for name, control in self.controls.items() if control.moves and not control.is_carried}
        # The root goes where the solver has put it, even if one of its channels is locked.
        self.unlocked = {name for name, control in self.controls.items() if control.follows == rigging.body.root}
        self.unlocked |= {rigging.controls.centre}
        world = performance.world[:, [performance.rows[name] for name in self.controls]]
        scales = norm(world[..., :3, :3].swapaxes(2, 3))
        # Whether the bones do just what the solver expects. A stretched one shears those under it.
        self.is_direct = (
            rigging.controls.is_plain
            and bool((np.ptp(scales, axis=2) < 3e-4 * scales[..., 0]).all())
            and not any(any(rigging.bones[name].locked_rotation) for name in dependencies(rigging.bones, self.controls))
        )
        self._factors: dict[str, Array] = {}  # (frame), on the scale of a stretchy limb's control

    def _rides(self, name: str) -> bool:
        """Whether it goes with the joint above by itself."""
        control = self.rigging.controls.keyed[name]
        space = control.space
        return (control.is_carried or not control.moves) and space.place == space.turn and space.leader is None

    def locals(self, poses: Poses) -> dict[str, Pose]:
        """The controls' own channels."""

        def change_of(bone: int) -> Pose:
            if bone < 0:
                return REST
            old = Pose(self.given.turns[:, bone], self.given.heads[:, bone])
            return change_between(old, Pose(poses.turns[:, bone], poses.heads[:, bone]))

        return self._steering.locals(change_of, self._turning, self._sliding, self.unlocked)

    def changes(self, name: str, local: Pose) -> tuple[bool, bool]:
        """Whether it has moved, and whether it has turned."""
        base = self.base[name]
        moved = np.abs(local.place - base.place).max() * self.rigging.placement.scale > _UNMOVED
        return bool(moved), bool(np.abs(local.turn - base.turn).max() > _UNMOVED)

    def unstretch(self, after: Performance) -> bool:
        """Blender's stretchy IK shortens a limb as it bends. Scales each back from what it is `after`, if need be."""
        is_needed = False
        for control, limb in self.rigging.controls.stretchy.items():
            names = [self.rigging.body.skeleton.names[bone] for bone in limb]
            was, now = (
                norm(np.diff([each.point(name, 0) for name in names], axis=0)).sum(axis=0)
                for each in (self.performance, after)
            )
            old = self._factors.get(control, 1.0)
            new = np.clip(old * was / np.maximum(now, 1e-9), 1 / MOST_SCALE, MOST_SCALE)
            if np.abs(new - old).max() > _UNSTRETCHED:
                self._factors[control] = new
                is_needed = True
        return is_needed

    def scales(self) -> dict[str, Array]:
        """(frame, xyz) of the controls that `unstretch` has changed."""
        basis = self.performance.basis
        rows = self.performance.rows
        return {
            name: norm(basis[:, rows[name], :3, :3].swapaxes(1, 2)) * factors[:, None]
            for name, factors in self._factors.items()
            if np.abs(factors - 1).max() > 2 * _UNSTRETCHED
        }

    def channels(self, poses: Poses, fade: Array | None = None) -> list[Channel]:
        """Only for what changes. `fade` takes that share of the change on each frame."""
        return self.channels_of(self.locals(poses), fade)

    def channels_of(self, locals_: dict[str, Pose], fade: Array | None = None) -> list[Channel]:
        channels = [Channel(f"{bone_path(name)}.scale", name, scale) for name, scale in self.scales().items()]
        for name, local in ((name, each) for name, each in locals_.items() if name in self.controls):
            (moved, turned) = self.changes(name, local)
            base = self.base[name]
            mode = self.rigging.bones[name].rotation_mode
            if fade is not None:
                local = Pose(blend(base.turn, local.turn, fade[:, None]), mix(base.place, local.place, fade[:, None]))
            if moved:
                channels.append(Channel(f"{bone_path(name)}.location", title_of(name), local.place))
            if turned:
                path = f"{bone_path(name)}.{rotation_property(mode)}"
                channels.append(Channel(path, title_of(name), rotation_values(local.turn, mode)))
        return channels


@dataclass(frozen=True, eq=False)
class Edit:
    """A change to the body, as keys that Blender may yet show to be off."""

    editor: Editor
    poses: Poses
    channels: list[Channel]  # of the whole change
    locals: dict[str, Pose]
    fade: Array | None

    @classmethod
    def of(cls, editor: Editor, poses: Poses, fade: Array | None = None) -> "Edit":
        locals_ = editor.locals(poses)
        return cls(editor, poses, editor.channels_of(locals_), locals_, fade)

    @property
    def frame_count(self) -> int:
        return len(self.poses)

    @property
    def faded(self) -> list[Channel]:
        return self.channels if self.fade is None else self.editor.channels_of(self.locals, self.fade)

    @property
    def corrector(self) -> Corrector:
        rigging = self.editor.rigging
        character = rigging.walker
        feet = character.stance.roles.feet if character else []
        posed = sorted({*rigging.body.core, *feet, *(each.follows for each in self.editor.controls.values())})
        return Corrector(
            bones=rigging.bones,
            controls=rigging.controls,
            skeleton=rigging.body.skeleton,
            rest_turn=rigging.placement.turn,
            size=character.leg if character else rigging.body.size,
            posed=tuple(dict.fromkeys([rigging.body.root, *posed])),
            exact=tuple(feet),
            limbs=limbs_of(character) if character else (),
            unlocked=frozenset(self.editor.unlocked),
            is_supple=rigging.creature is not None,
        )

    def wanted(self, rows: Array) -> Poses:
        return self.poses.take(rows)

    def with_locals(self, locals_: dict[str, Pose]) -> "Edit":
        return replace(self, channels=self.editor.channels_of(locals_), locals=locals_)
