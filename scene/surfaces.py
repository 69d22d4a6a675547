"""The set round a body on one frame, in Blender's own trees, which no solver uses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ..solvers.arrays import Array
from ..solvers.world.model import Piece, Role, World, surfaces_of
from .space import transform

_AROUND = 4.0  # metres past the body, for which the still set is made ready
_ASIDE = (3.1e-6, 7.3e-6, 0)  # a hair off round numbers, where rays slip between triangles that share an edge


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Array
    triangles: Array

    def within(self, boxes: list[Array]) -> "Mesh":
        """Without the triangles that lie wholly to one side of each box. Making a tree of a whole skin is slow."""
        is_kept = np.zeros(len(self.triangles), dtype=bool)
        for low, high in boxes:
            a, b, c = (np.hstack([self.points < low, self.points > high]) @ 2 ** np.arange(6))[self.triangles.T]
            is_kept |= a & b & c == 0
        used, corners = np.unique(self.triangles[is_kept].ravel(), return_inverse=True)
        return Mesh(self.points[used], corners.reshape(-1, 3))


def box_of(points: Array) -> Array:
    """(..., low and high, xyz) around (..., point, xyz)."""
    return np.stack([points.min(axis=-2), points.max(axis=-2)], axis=-2)


def meets(boxes: Array, box: Array) -> Array:
    return ((boxes[..., 0, :] <= box[1]) & (boxes[..., 1, :] >= box[0])).all(axis=-1)


def tree_of(meshes: list[Mesh]) -> Any:
    firsts = np.cumsum([0, *(len(each.points) for each in meshes)])
    triangles = np.concatenate([each.triangles + first for each, first in zip(meshes, firsts, strict=False)])
    return BVHTree.FromPolygons(np.concatenate([each.points for each in meshes]).tolist(), triangles.tolist())


class Surroundings:
    def __init__(self, world: World) -> None:
        self._whole = world
        self._box = np.full((2, 2), np.nan)
        self.is_flat = world.is_flat

    def go_to(self, frame: int, bounds: Array) -> None:
        """`bounds` are the body's (low and high, xyz)."""
        self.frame = frame
        if not ((self._box[0] <= bounds[0, :2]).all() and (bounds[1, :2] <= self._box[1]).all()):
            self._box = bounds[:, :2] + _AROUND * np.array([[-1], [1]])
            self._make_ready(self._whole.near(*self._box))
        column = np.column_stack([bounds[:, :2], (-np.inf, bounds[1, 2])])
        self.moving = self._moving_in(Role.OBSTACLE, bounds)
        moving = self._moving_in(Role.GROUND, column)
        self._floors = [(None, self._still_floor), *((piece, self._floor_tree(piece, column)) for piece, _ in moving)]

    def _make_ready(self, world: World) -> None:
        self._world = world
        self.obstacles = world.obstacles
        self.obstacle_tree = tree_of([Mesh(self.obstacles.points, self.obstacles.triangles)])
        self.obstacle_boxes = box_of(self.obstacles.corners)
        ground = surfaces_of(
            [each for each in world.pieces if each.role == Role.GROUND and each.is_still], as_ground=True
        )
        self._still_floor = tree_of([Mesh(ground.points, ground.triangles)])

    def _moving_in(self, role: Role, bounds: Array) -> list[tuple[Piece, Array]]:
        """Returns those that reach into the bounds now, each as it is and with its own box."""
        found = []
        for piece in (each for each in self._world.pieces if each.role == role and not each.is_still):
            sample = int(piece.samples_on(np.array(self.frame)))
            corners = transform(piece.matrices[sample], piece.shapes[sample].box)
            if len(corners) and meets(box := box_of(corners), bounds):
                found.append((piece, box))
        return found

    def _floor_tree(self, piece: Piece, column: Array) -> Any:
        placed = surfaces_of([piece.during(self.frame, self.frame)], as_ground=True)
        return tree_of([Mesh(placed.points, placed.triangles).within([column])])

    def placed(self, piece: Piece) -> Mesh:
        return Mesh(*piece.placed(int(piece.samples_on(np.array(self.frame)))))

    def _levels(self, points: Array) -> Array:
        """(floor, point)"""
        hits = (
            (tree.ray_cast(point, (0, 0, -1))[0] for point in (points + _ASIDE).tolist()) for _, tree in self._floors
        )
        return np.array([[-np.inf if hit is None else hit.z for hit in own] for own in hits])

    def ground_below(self, points: Array) -> Array:
        if not self.is_flat:
            return self._levels(points).max(axis=0)
        return points[:, 2] - self._since(self._whole.parent, -np.inf, points)[:, 2]

    def nearest_ground(self, point: Array) -> tuple[Any, Any, float]:
        """Returns the place, the normal there and the distance."""
        found = (tree.find_nearest(point.tolist()) for _, tree in self._floors)
        place, normal, _, distance = min((each for each in found if each[0] is not None), key=lambda each: each[3])
        return place, normal, distance

    def a_frame_ago(self, points: Array, reach: float) -> Array:
        """Returns where these were if they have gone with the ground that is under the first, from `reach` above."""
        if self.is_flat or not len(points):
            return self._since(self._whole.parent, self.frame - 1, points)
        levels = self._levels(points[:1] + np.array([0, 0, reach]))[:, 0]
        levels[0] -= 1e-3  # a platform that lies flush in a floor is what one stands on
        return self._since(self._floors[levels.argmax()][0], self.frame - 1, points)

    def _since(self, piece: Piece | None, frame: float, points: Array) -> Array:
        if piece is None:
            return points
        then, now = piece.matrices[piece.samples_on(np.array([frame, self.frame]))]
        return transform(then @ np.linalg.pinv(now), points)
