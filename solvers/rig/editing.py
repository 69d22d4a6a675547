"""Turns a change to the body's poses into a change to the rig's controls, on top of what they already do."""

from collections.abc import Collection
from functools import partial

import numpy as np

from ..arrays import Array, mix, norm
from ..ik.linkage import Poses
from ..rotations import blend, inverse, rotate, rotations_of
from .bones import dependencies, lineage
from .channels import Channel, bone_path, rotation_property
from .performance import Performance
from .posing import Pose, Poser, Wish, rotation_values
from .rigging import Rigging

_UNMOVED = 1e-5  # metres, or radians
_UNSTRETCHED = 1e-3  # of a limb's length
_MOST_SCALE = 1.06  # past that the animator has stretched the limb, and scaling would fatten it


def bones_to_record(rigging: Rigging, more: Collection[str] = ()) -> list[str]:
    needed = dependencies(rigging.bones, list(rigging.controls)) | {*rigging.body.skeleton.names, *more}
    needed |= set(rigging.stretchy)
    return [name for name in rigging.bones if name in needed]


class Editor:
    """Works out the controls for the old poses and for the new in the same way, and applies the difference.

    So whatever `posing.py` does not know about the rig cancels out, and no change to the body is no change to the keys.
    """

    def __init__(self, rigging: Rigging, performance: Performance, given: Poses, moved: Collection[int]) -> None:
        """`moved` are the bones of the skeleton that may turn against their parents."""
        self.rigging = rigging
        self.performance = performance
        self.given = given
        self.controls = {name: control for name, control in rigging.controls.items() if control.follows in moved}
        needed = dependencies(rigging.bones, list(self.controls))
        self.base = {name: performance.local(name) for name in needed}
        index = rigging.body.skeleton.index
        self._follows = {name: index[name] for name in needed if name in index}
        self._follows |= {name: control.follows for name, control in self.controls.items()}
        self._at = {name: at for at, name in enumerate(self._follows)}
        world = performance.world[:, [performance.rows[name] for name in self._follows]]
        self._axes = rotations_of(world)
        self._heads = world[..., :3, 3]
        scales = norm(world[..., :3, :3].swapaxes(2, 3))
        # Whether the bones do just what the solver expects. A stretched one shears those under it.
        self.is_direct = (np.ptp(scales, axis=2) < 3e-4 * scales[..., 0]).all() and not any(
            rigging.bones[name].links or any(rigging.bones[name].locked_rotation) for name in needed
        )
        self._old = self._locals(given)
        self._factors: dict[str, Array] = {}  # (frame), on the scale of a stretchy limb's control

    def _slides(self, name: str) -> bool:
        """A bone that its own parent joint carries only turns."""
        body = self.rigging.body
        joint = body.joints.get(body.skeleton.index.get(name, -1))
        is_carried = (
            joint and joint.parent >= 0 and body.skeleton.names[joint.parent] in lineage(self.rigging.bones, name)
        )
        return self.controls[name].moves and not is_carried

    def _locals(self, poses: Poses) -> dict[str, Pose]:
        bones = list(self._follows.values())
        armature = self.performance.armature[:, None]
        change = poses.turns[:, bones] @ inverse(self.given.turns[:, bones])
        heads = poses.heads[:, bones] + rotate(change, self._heads - self.given.heads[:, bones])
        back = inverse(rotations_of(armature))
        scale = norm(armature[..., :3, 0])[..., None] * self.rigging.placement.root_scale
        turns = back @ change @ self._axes
        places = rotate(back, heads - armature[..., :3, 3]) / scale

        def pose(name: str) -> Pose:
            return Pose(turns[:, self._at[name]], places[:, self._at[name]])

        wishes = {
            name: Wish(partial(pose, name), self._slides(name), control.turns, self._obeys_locks(name))
            for name, control in self.controls.items()
        }
        poser = Poser(self.rigging.bones, wishes, {name: partial(pose, name) for name in self._follows}, self.base)
        return {name: poser.local(name) for name in wishes}

    def _obeys_locks(self, name: str) -> bool:
        """The root goes where the solver has put it, even if one of its channels is locked."""
        return self.controls[name].follows != self.rigging.body.root

    def locals(self, poses: Poses) -> dict[str, Pose]:
        """The controls' own channels."""
        result = {}
        for name, new in self._locals(poses).items():
            old = self._old[name]
            base = self.base[name]
            factor = self.rigging.placement.root_scale if name == self.rigging.top else 1
            result[name] = Pose(new.turn @ inverse(old.turn) @ base.turn, base.place + (new.place - old.place) * factor)
        return result

    def changes(self, name: str, local: Pose) -> tuple[bool, bool]:
        """Whether it has moved, and whether it has turned."""
        base = self.base[name]
        moved = np.abs(local.place - base.place).max() * self.rigging.placement.scale > _UNMOVED
        return bool(moved), bool(np.abs(local.turn - base.turn).max() > _UNMOVED)

    def unstretch(self, after: Performance) -> bool:
        """Blender's stretchy IK shortens a limb as it bends. Scales each back from what it is `after`, if need be."""
        is_needed = False
        for control, limb in self.rigging.stretchy.items():
            names = [self.rigging.body.skeleton.names[bone] for bone in limb]
            was, now = (
                norm(np.diff([each.point(name, 0) for name in names], axis=0)).sum(axis=0)
                for each in (self.performance, after)
            )
            old = self._factors.get(control, 1.0)
            new = np.clip(old * was / np.maximum(now, 1e-9), 1 / _MOST_SCALE, _MOST_SCALE)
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
        channels = [Channel(f"{bone_path(name)}.scale", name, scale) for name, scale in self.scales().items()]
        for name, local in self.locals(poses).items():
            (moved, turned) = self.changes(name, local)
            base = self.base[name]
            mode = self.rigging.bones[name].rotation_mode
            if fade is not None:
                local = Pose(blend(base.turn, local.turn, fade[:, None]), mix(base.place, local.place, fade[:, None]))
            if moved:
                channels.append(Channel(f"{bone_path(name)}.location", name, local.place))
            if turned:
                path = f"{bone_path(name)}.{rotation_property(mode)}"
                channels.append(Channel(path, name, rotation_values(local.turn, mode)))
        return channels
