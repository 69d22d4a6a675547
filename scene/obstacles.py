"""The obstacles collection, and the test of a body against it."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree
from scipy.spatial import ConvexHull, QhullError

from ..solvers.arrays import Array
from ..solvers.character.flesh import padded
from ..solvers.character.model import Character
from ..solvers.motion import Motion
from ..solvers.terrain import Surfaces
from .goals import MARKER
from .ground import read_surfaces

_SLACK = 0.012  # in legs: skin bulges between the points of an outline


def read_obstacles(rig: Any, scene: Any) -> Surfaces:
    """As they are on the current frame. What is also ground is ground, and the character is not in its own way."""
    ground = scene.footwork.ground
    exempt = {*rig.children_recursive, *(ground.all_objects if ground else ())}

    def is_left_out(obj: Any) -> bool:
        return obj in exempt or MARKER in obj or obj.find_armature() == rig

    return read_surfaces(scene, scene.footwork.obstacles, "obstacles", is_left_out)


class Collider:
    """Holds copies, so it is safe to use off the main thread."""

    def __init__(self, obstacles: Surfaces, character: Character) -> None:
        self.obstacles, self.slack = obstacles, _SLACK * character.leg
        self.character = replace(character, outlines=padded(character.outlines, self.slack))

    @cached_property
    def _tree(self) -> Any:
        return BVHTree.FromPolygons(
            self.obstacles.points.tolist(), self.obstacles.triangles.tolist(), all_triangles=True
        )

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
            body: Any = BVHTree.FromPolygons(points.tolist(), self._faces, all_triangles=True)
            if pairs := self._tree.overlap(body):
                found[frame] = self.obstacles.names[self.obstacles.owners[pairs[0][0]]]
        return found
