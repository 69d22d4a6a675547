"""Follows a rig's joints and rotation channels through the frames of Check Motion."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..solvers import body_review
from ..solvers.arrays import Array, dot
from ..solvers.review import Fault
from ..solvers.rig.performance import Performance
from ..solvers.rig.rigging import Rigging
from ..solvers.rotations import inverse, rotate, rotations_of
from .set.playing import playing
from .space import read_array

_MOST_SUSPECTS = 2000  # frames before which the half frame is looked at


def _channels(obj: Any) -> Array:
    """(bone and then the object, 3, 4): the quaternion, the axis and angle, and the Euler angles of each."""
    bones = obj.pose.bones
    found = np.zeros((len(bones) + 1, 3, 4))
    for at, (name, width) in enumerate((("rotation_quaternion", 4), ("rotation_axis_angle", 4), ("rotation_euler", 3))):
        found[:-1, at, :width] = read_array(bones, name, (width,))
        found[-1, at, :width] = getattr(obj, name)
    return found


class JointWatch:
    """Keeps names and arrays only. Frames count from the first that it was given."""

    def __init__(self, rig: Any, rigging: Rigging, names: list[str], size: float) -> None:
        self._rigging, self._names, self._size = rigging, names, size
        body, character = rigging.body, rigging.character
        skeleton = body.skeleton
        self._bones = list(dict.fromkeys([*body.core, *(character.stance.posed if character else ())]))
        self._parents = np.array([self._row_above(bone) for bone in self._bones])
        self._heads: list[Array] = []
        self._axes: list[Array] = []
        self._part_heads: list[Array] = []
        self._part_turns: list[Array] = []
        self._rest_axes = skeleton.axes[self._bones]

        self._owners = [*rig.pose.bones.keys(), rig.name]
        self._modes = [*(bone.rotation_mode for bone in rig.pose.bones), rig.rotation_mode]
        self._kinds = np.array([{"QUATERNION": 0, "AXIS_ANGLE": 1}.get(mode, 2) for mode in self._modes])
        self._last: Array | None = None
        self._suspects: list[tuple[int, Array, Array, Array]] = []  # a frame, owners, and their values before and on it
        self._flips: list[Fault] = []

    def _row_above(self, bone: int) -> int:
        body = self._rigging.body
        above = [*body.skeleton.lineage(bone)[-2::-1], body.joints[bone].parent if bone in body.joints else -1]
        return next((self._bones.index(each) for each in above if each in self._bones), 0)

    def _rotations(self, posed: Any) -> Array:
        return _channels(posed)[np.arange(len(self._kinds)), self._kinds]

    def add(self, posed: Any, performance: Performance) -> None:
        """`posed` is the evaluated rig, and `performance` its one frame."""
        rigging = self._rigging
        matrices = performance.world[0, [performance.rows[rigging.body.skeleton.names[bone]] for bone in self._bones]]
        self._heads.append(matrices[:, :3, 3])
        self._axes.append(matrices[:, :3, :3] / rigging.placement.scale)
        if rigging.character:
            poses = performance.poses(rigging)
            motion = rigging.character.figure_motion(poses.heads, poses.turns, 1)
            self._part_heads.append(motion.heads()[0])
            self._part_turns.append(motion.turns[0])
        now, before = self._rotations(posed), self._last
        self._last = now
        if before is not None and len(self._suspects) < _MOST_SUSPECTS:
            is_far = np.where(self._kinds == 0, dot(before, now) <= 0, np.abs(now - before).max(axis=1) > np.pi / 2)
            if len(owners := np.flatnonzero(is_far & (before != now).any(axis=1))):
                self._suspects.append((len(self._heads) - 1, owners, before[owners], now[owners]))

    def look_between(self, rig: Any, scene: Any, first: int) -> None:
        """Looks at the half frames where a channel jumps, since on whole frames a full turn does not show."""
        if not self._suspects:
            return
        with playing(scene, [rig]) as player:
            for frame, owners, befores, afters in self._suspects:
                player.go_to(first + frame - 0.5)
                halfway = self._rotations(player.seen(rig))
                self._flips += [
                    Fault("SPIN", frame - 1, frame, frame, self._owners[owner], 2 * np.pi)
                    for owner, before, after in zip(owners.tolist(), befores, afters, strict=True)
                    if body_review.turn_flips(before, halfway[owner], after, self._modes[owner])
                ]

    def faults(self, rate: float) -> list[Fault]:
        skeleton, character = self._rigging.body.skeleton, self._rigging.character
        names, axes = [self._names[bone] for bone in self._bones], np.array(self._axes)
        rest = skeleton.heads[self._bones]
        links = rotate(inverse(self._rest_axes[self._parents]), rest - rest[self._parents])
        size = body_review.bulk_size(character) if character else self._size
        found = body_review.tears(links, np.array(self._heads), axes, self._parents, names, size)
        spins = self._flips + self._spins(axes, names, rate)
        if character:
            parts, turns = [self._names[bone] for bone in character.stance.leaders], np.array(self._part_turns)
            found += body_review.crossings(character, np.array(self._part_heads), turns, parts)
            spins += body_review.twists(character, turns, parts)
        return found + _merged(spins)

    def _spins(self, axes: Array, names: list[str], rate: float) -> list[Fault]:
        character, found = self._rigging.character, []
        shoulders = [arm[0] for arm in character.stance.roles.arms] if character else self._bones
        is_shown = np.abs(np.linalg.det(axes)).min(axis=0) > 1e-9  # and not scaled to nothing
        for row in np.flatnonzero(is_shown & is_shown[self._parents]).tolist():
            own, above = (rotations_of(axes[:, each]) for each in (row, self._parents[row]))
            kind = "root" if row == 0 else "shoulder" if self._bones[row] in shoulders else "other"
            turns = own @ inverse(own[0]) if row == 0 else inverse(above) @ own
            found += body_review.spins(names[row], turns, round(body_review.SPIN_TIMES[kind] * rate))
        return found


def _merged(spins: list[Fault]) -> list[Fault]:
    """One fault for each time that a bone goes round, however many ways that shows."""
    found: list[Fault] = []
    for new in spins:
        for at, old in enumerate(found):
            if old.subject == new.subject and old.first <= new.last + 1 and new.first <= old.last + 1:
                found[at] = replace(old, first=min(old.first, new.first), last=max(old.last, new.last))
                break
        else:
            found.append(new)
    return found
