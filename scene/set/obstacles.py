"""The obstacles collection, and the test of a body against it."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree
from scipy.spatial import ConvexHull, QhullError

from ...solvers.arrays import Array
from ...solvers.character.flesh import padded
from ...solvers.character.model import Character
from ...solvers.motion.model import Motion
from ...solvers.world.terrain import Surfaces
from .goals import MARKER
from .ground import read_surfaces

_SLACK = 0.012  # in legs: skin bulges between the points of an outline


def ancestors(obj: Any) -> Iterator[Any]:
    while obj := obj.parent:
        yield obj


def read_obstacles(rigs: Collection[Any], scene: Any, others: Collection[Any] = ()) -> Surfaces:
    """As they are on the current frame. What is also ground is ground, and characters are not in their own way."""
    ground = scene.footwork.ground
    exempt, owners = {*others, *(ground.all_objects if ground else ())}, set(rigs)

    def is_left_out(obj: Any) -> bool:
        return obj in exempt or MARKER in obj or not owners.isdisjoint([obj.find_armature(), *ancestors(obj)])

    return read_surfaces(scene, scene.footwork.obstacles, "obstacles", is_left_out)


def _tree_of(surfaces: Surfaces) -> Any:
    return BVHTree.FromPolygons(surfaces.points.tolist(), surfaces.triangles.tolist(), all_triangles=True)


def are_near(obstacles: Surfaces, points: Array, distance: float) -> Array:
    """Whether each point is within this distance of an obstacle's surface."""
    if not len(obstacles):
        return np.zeros(points.shape[:-1], dtype=bool)
    tree = _tree_of(obstacles)
    found = [tree.find_nearest(point, distance)[0] is not None for point in points.reshape(-1, 3).tolist()]
    return np.reshape(np.array(found, dtype=bool), points.shape[:-1])


class Collider:
    """Holds copies, so it is safe to use off the main thread."""

    def __init__(self, obstacles: Surfaces, character: Character) -> None:
        self.obstacles, self.slack = obstacles, _SLACK * character.leg
        self.character = replace(character, outlines=padded(character.outlines, self.slack))

    @cached_property
    def _tree(self) -> Any:
        return _tree_of(self.obstacles)

    @cached_property
    def _faces(self) -> list[list[int]]:
        faces = []
        for part, points in enumerate(self.character.outlines):
            with suppress(QhullError):  # a part with no skin of its own
                faces += (ConvexHull(points).simplices + part * len(points)).tolist()
        return faces

    def touched(self, motion: Motion, frames: Array) -> dict[int, str]:
        """Of these frames, those on which the body cuts into an obstacle, with its name."""
        found = {}
        for frame in frames.tolist() if len(self.obstacles) else ():
            points = self.character.outline_points(motion.take(slice(frame, frame + 1))).reshape(-1, 3)
            points[:, 2] = np.maximum(points[:, 2], points[:, 2].min() + 2 * self.slack)  # a decal is no obstacle
            if name := self.cut_by(points, self._faces):
                found[frame] = name
        return found

    def cut_by(self, points: Array, faces: list[list[int]]) -> str:
        """The obstacle that these triangles cut into, or ""."""
        pairs = (
            self._tree.overlap(BVHTree.FromPolygons(points.tolist(), faces, all_triangles=True))
            if len(self.obstacles)
            else ()
        )
        return self.obstacles.names[self.obstacles.owners[pairs[0][0]]] if pairs else ""

    def heights(self, points: Array) -> Array:
        """Of the first obstacle under each point, or -inf."""
        hits = (self._tree.ray_cast(point, (0, 0, -1))[0] if len(self.obstacles) else None for point in points.tolist())
        return np.array([-np.inf if hit is None else hit.z for hit in hits])
