"""Records what a rig and a few other objects do."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...solvers.rig.channels import is_outside
from ...solvers.rig.performance import Performance
from ..space import metres_per_unit, read_array
from .outside import outside_controls
from .transforms import own_basis


class Recorder:
    """Gathers a performance frame by frame."""

    def __init__(self, rig: Any, scene: Any, names: Sequence[str], carriers: Sequence[str] = ()) -> None:
        """`carriers` has, for each other object, the bone of `rig` that it rides on, or ""."""
        self._original = rig
        self._carriers = {at: bone for at, bone in enumerate(carriers) if bone}
        order = {name: at for at, name in enumerate(rig.pose.bones.keys())}
        self._outside = list(filter(is_outside, names))
        names = [name for name in names if not is_outside(name)]
        self._rows = {name: at for at, name in enumerate([*names, *self._outside])}
        self._chosen = np.array([order[name] for name in names])
        self._buffer = np.empty(16 * len(order), dtype=np.float32)
        self._unit = metres_per_unit(scene)
        self._frames: list[tuple[Any, ...]] = []

    def __len__(self) -> int:
        return len(self._frames)

    def clear(self) -> None:
        self._frames = []

    def add(self, rig: Any, others: Sequence[Any], depsgraph: Any) -> None:
        """`rig` may be a copy that plays other keys. What rides on the original then goes where the copy has it."""
        posed = rig.evaluated_get(depsgraph)
        self.add_evaluated(posed, [obj.evaluated_get(depsgraph) for obj in others])
        places = self._frames[-1][2]
        for at, bone in self._carriers.items():
            was, now = (
                each.matrix_world @ each.pose.bones[bone].matrix
                for each in (self._original.evaluated_get(depsgraph), posed)
            )
            carried = now @ was.inverted_safe() @ others[at].evaluated_get(depsgraph).matrix_world
            places[4 * (at + 1) : 4 * (at + 2)] = [row[:] for row in carried]

    def add_evaluated(self, posed: Any, seen: Sequence[Any]) -> None:
        bones = posed.pose.bones
        matrices = []
        for attribute in ("matrix", "matrix_basis"):
            bones.foreach_get(attribute, self._buffer)
            matrices.append(self._buffer.reshape(-1, 16).take(self._chosen, axis=0))
        if self._outside:
            empties = list(map(outside_controls(posed).__getitem__, self._outside))
            undoing = posed.matrix_world.inverted_safe()
            more = [undoing @ obj.matrix_world for obj in empties], list(map(own_basis, empties))
            for at, added in enumerate(more):
                matrices[at] = np.vstack([matrices[at], np.array(added).swapaxes(1, 2).reshape(-1, 16)])
        places = [row[:] for obj in (posed, *seen) for row in obj.matrix_world]
        self._frames.append((*matrices, places, [obj.footwork.pin_influence for obj in seen]))

    def finish(self) -> Performance:
        posed, basis, places, influences = (np.array(each, dtype=float) for each in zip(*self._frames, strict=True))
        posed, basis = (each.reshape(len(self), -1, 4, 4).swapaxes(2, 3) for each in (posed, basis))
        places = places.reshape(len(self), -1, 4, 4)
        places[:, :, :3] *= self._unit
        return Performance(self._rows, places[:, 0], places[:, :1] @ posed, basis, places[:, 1:], influences)


def is_shown_as_it_is(rig: Any) -> bool:
    """Whether the evaluated armature can be trusted: a script can change the rest pose and tell nobody."""
    seen = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
    own, shown = (read_array(each.data.bones, "head_local", (3,)) for each in (rig, seen))
    return rig.visible_get() and np.array_equal(own, shown)
