"""Works out the channels that make controls follow a change to the body, for all frames at once.

Stepping Blender through every frame would cost milliseconds each time, once per level of the hierarchy. So this starts
from one look at the rig, and moves each control's space as its carriers move. Whatever else the rig does cancels out.
"""

from collections.abc import Callable, Collection

import numpy as np

from ..arrays import Array
from ..rotations import between, continuous_eulers, from_eulers, from_vectors, inverse, rotate, rotations_of, to_vectors
from .bones import Bones
from .controls import Carrier, Control
from .performance import Performance
from .posing import Pose
from .probing import sliding_axes


class Steering:
    """A rig as it has been seen. One frame of it stands for all."""

    def __init__(self, bones: Bones, controls: dict[str, Control], seen: Performance, heads: Array) -> None:
        """`heads` are the (frame, bone, xyz) of the skeleton."""
        self.bones = bones
        self.controls = controls
        self.heads = heads
        self._seen = seen
        rows = [seen.rows[name] for name in controls]
        world, basis = (each[:, rows].swapaxes(0, 1) for each in (seen.world, seen.basis))
        self.world = dict(zip(controls, map(Pose, rotations_of(world), world[..., :3, 3]), strict=True))
        self.base = dict(zip(controls, map(Pose, rotations_of(basis), basis[..., :3, 3]), strict=True))
        self._axes: dict[str, tuple[Array, Array]] = {}

    def axes(self, name: str) -> tuple[Array, Array]:
        """What takes a change of its location to a move in the world, and the inverse."""
        if name not in self._axes:
            row = self._seen.rows[name]
            axes = sliding_axes(self.bones[name], self._seen.world[:, row], self._seen.basis[:, row])
            self._axes[name] = axes, np.linalg.inv(axes)
        return self._axes[name]

    def locals(
        self,
        change_of: Callable[[int], Pose],
        turning: Collection[str],
        sliding: Collection[str],
        unlocked: Collection[str],
    ) -> dict[str, Pose]:
        """Returns the channels of the controls that are `turning` or `sliding`. Those in `unlocked` overrule locks.

        `change_of` gives the rigid move in the world of a bone of the skeleton, or of ARMATURE, WORLD or TRAVEL.
        """
        solving = _Solving(self, change_of, turning, sliding, unlocked)
        for name in self.controls:
            if name in turning or name in sliding:
                solving.change(name)
        return {name: solving.locals[name] for name in self.controls if name in turning or name in sliding}


class _Solving:
    def __init__(
        self,
        steering: Steering,
        change_of: Callable[[int], Pose],
        turning: Collection[str],
        sliding: Collection[str],
        unlocked: Collection[str],
    ) -> None:
        self.steering = steering
        self.change_of = change_of
        self.turning = turning
        self.sliding = sliding
        self.unlocked = unlocked
        self.locals: dict[str, Pose] = {}
        self._changes: dict[Carrier, Pose] = {}
        self._space_turns: dict[str, Array] = {}

    def change(self, carrier: Carrier) -> Pose:
        if carrier not in self._changes:
            self._changes[carrier] = self._steer(carrier) if isinstance(carrier, str) else self.change_of(carrier)
        return self._changes[carrier]

    def _space_turn(self, name: str) -> Array:
        space = self.steering.controls[name].space
        turn = self.change(space.turn).turn
        if space.leader is not None:
            lead = self.change(space.leader).turn
            base = self._space_turns[str(space.leader)] if space.base is None else self.change(space.base).turn
            turn = turn @ from_vectors(space.share * to_vectors(inverse(base) @ lead))
        if space.aim:
            old = [self.steering.heads[:, bone] for bone in space.aim]
            new = [self.change(bone).carry(head) for bone, head in zip(space.aim, old, strict=True)]
            turn = between(*np.broadcast_arrays(rotate(turn, old[1] - old[0]), new[1] - new[0])) @ turn
        return turn

    def _steer(self, name: str) -> Pose:
        """Notes its channels, and returns the move that it really makes."""
        steering = self.steering
        bone = steering.bones[name]
        control = steering.controls[name]
        old = steering.world[name]
        base = steering.base[name]
        obeys_locks = name not in self.unlocked
        turn = self._space_turns[name] = self._space_turn(name)
        place = self.change(control.space.place).carry(old.place)
        local_turn = base.turn
        local_place = base.place
        if name in self.sliding and not bone.connected:
            axes, undoing = steering.axes(name)
            along = turn if bone.inherits_rotation else self.change(control.space.place).turn
            slide = rotate(undoing, rotate(inverse(along), self.change(control.follows).carry(old.place) - place))
            slide = slide * np.logical_not(bone.locked_location) if obeys_locks else slide
            local_place = base.place + slide
            place = place + rotate(along, rotate(axes, slide))
        if name in self.turning:
            wanted = self.change(control.follows).turn
            further = inverse(old.turn) @ inverse(turn) @ wanted @ old.turn
            if obeys_locks and any(bone.locked_rotation):
                order = bone.rotation_mode if len(bone.rotation_mode) == 3 else "XYZ"
                further = from_eulers(continuous_eulers(further, order) * np.logical_not(bone.locked_rotation), order)
                wanted = turn @ old.turn @ further @ inverse(old.turn)
            local_turn = base.turn @ further
            turn = wanted
        self.locals[name] = Pose(local_turn, local_place)
        return Pose(turn, place - rotate(turn, old.place))
