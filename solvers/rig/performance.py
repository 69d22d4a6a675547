"""What a rig and a few other objects do on some frames, as plain arrays."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm
from ..ik.linkage import Poses
from ..rotations import rotations_of
from ..skeleton import Skeleton
from .posing import Pose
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

    def take(self, frames: slice | Array) -> "Performance":
        return Performance(
            rows=self.rows,
            armature=self.armature[frames],
            world=self.world[frames],
            basis=self.basis[frames],
            others=self.others[frames],
            influences=self.influences[frames],
        )

    def poses(self, rigging: Rigging) -> Poses:
        return self.poses_of(rigging.body.skeleton, rigging.placement.turn)

    def poses_of(self, skeleton: Skeleton, rest_turn: Array) -> Poses:
        """`rest_turn` is how the armature was turned when the skeleton was read."""
        matrices = np.concatenate(
            [self.world[:, [self.rows[name] for name in skeleton.names]], self.armature[:, None]], 1
        )
        rest = np.concatenate([skeleton.axes, rest_turn[None]])
        turns = rotations_of(matrices) @ rest.swapaxes(1, 2).copy()
        return Poses(matrices[..., :3, 3], skeleton.without_collapses(turns))

    def moved(self, rigging: Rigging, solved: Poses) -> "Performance":
        """As it will be, on a rig whose bones do just what their channels say."""
        skeleton = rigging.body.skeleton
        world = self.world.copy()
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
