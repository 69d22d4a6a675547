"""What a rig and a few other objects do on some frames, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...solvers.arrays import Array, norm
from ...solvers.ik.linkage import Poses
from ..posing import Pose
from ..space import metres_per_unit, rotations_of
from .rigging import Rigging


@dataclass(frozen=True, eq=False)
class Performance:
    """World matrices are in metres."""

    rows: dict[str, int]  # of each bone in `world` and `basis`
    armature: Array  # (frame, 4, 4)
    world: Array  # (frame, row, 4, 4)
    basis: Array  # (frame, row, 4, 4): the bones' own channels
    others: Array  # (frame, object, 4, 4)
    influences: Array  # (frame, object)

    def __len__(self) -> int:
        return len(self.armature)

    def poses(self, rigging: Rigging) -> Poses:
        skeleton = rigging.body.skeleton
        matrices = np.concatenate(
            [self.world[:, [self.rows[name] for name in skeleton.names]], self.armature[:, None]], 1
        )
        rest = np.concatenate([skeleton.axes, rigging.placement.turn[None]])
        return Poses(matrices[..., :3, 3], rotations_of(matrices) @ rest.swapaxes(1, 2).copy())

    def moved(self, rigging: Rigging, solved: Poses) -> "Performance":
        """As it will be, on a rig whose bones do just what their channels say."""
        skeleton, world = rigging.body.skeleton, self.world.copy()
        rows = [self.rows[name] for name in skeleton.names]
        world[:, rows, :3, :3] = (
            solved.turns[:, :-1] @ skeleton.axes * norm(world[:, rows, :3, :3].swapaxes(2, 3))[:, :, None]
        )
        world[..., :3, 3][:, rows] = solved.heads[:, :-1]
        return replace(self, world=world)

    def local(self, name: str) -> Pose:
        basis = self.basis[:, self.rows[name]]
        return Pose(rotations_of(basis), basis[:, :3, 3])

    def point(self, name: str, along: float) -> Array:
        """(frame, xyz), this far along the bone in the armature's units."""
        return self.world[:, self.rows[name], :3] @ (0, along, 0, 1)


class Recorder:
    """Gathers a performance frame by frame."""

    def __init__(self, rig: Any, scene: Any, names: Sequence[str]) -> None:
        order = {name: at for at, name in enumerate(rig.pose.bones.keys())}
        self._rows = {name: at for at, name in enumerate(names)}
        self._chosen = np.array([order[name] for name in names])
        self._buffer, self._unit = np.empty(16 * len(order), dtype=np.float32), metres_per_unit(scene)
        self._frames: list[tuple[Any, ...]] = []

    def __len__(self) -> int:
        return len(self._frames)

    def clear(self) -> None:
        self._frames = []

    def add(self, rig: Any, others: Sequence[Any], depsgraph: Any) -> None:
        self.add_evaluated(rig.evaluated_get(depsgraph), [obj.evaluated_get(depsgraph) for obj in others])

    def add_evaluated(self, posed: Any, seen: Sequence[Any]) -> None:
        bones, matrices = posed.pose.bones, []
        for attribute in ("matrix", "matrix_basis"):
            bones.foreach_get(attribute, self._buffer)
            matrices.append(self._buffer.reshape(-1, 16).take(self._chosen, axis=0))
        places = [row[:] for obj in (posed, *seen) for row in obj.matrix_world]
        self._frames.append((*matrices, places, [obj.footwork.pin_influence for obj in seen]))

    def finish(self) -> Performance:
        posed, basis, places, influences = (np.array(each, dtype=float) for each in zip(*self._frames, strict=True))
        posed, basis = (each.reshape(len(self), -1, 4, 4).swapaxes(2, 3) for each in (posed, basis))
        places = places.reshape(len(self), -1, 4, 4)
        places[:, :, :3] *= self._unit
        return Performance(self._rows, places[:, 0], places[:, :1] @ posed, basis, places[:, 1:], influences)
