"""The test of a body against the obstacles."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Array
from ..character.flesh import padded
from ..character.model import Character
from ..motion.model import Motion
from .terrain import Surfaces
from .triangles import normals_of

_SLACK = 0.012  # in legs: skin bulges between the points of an outline
_BATCH = 64  # frames


class Collider:
    def __init__(self, obstacles: Surfaces, character: Character, slack: float = _SLACK) -> None:
        self.obstacles = obstacles
        self.slack = slack * character.leg
        self.character = replace(character, outlines=padded(character.outlines, self.slack))

    @cached_property
    def _hulls(self) -> tuple[Array, Array]:
        """The (face, corner) of the hulls of all parts, into a part's outline, and the part that each is of."""
        faces = [np.zeros((0, 3), dtype=int)] * len(self.character.outlines)
        for part, points in enumerate(self.character.outlines):
            with suppress(QhullError):  # a part with no skin of its own
                faces[part] = ConvexHull(points).simplices
        return np.concatenate(faces), np.repeat(np.arange(len(faces)), [len(each) for each in faces])

    def touched(self, motion: Motion, frames: Array) -> dict[int, str]:
        """Returns those of these frames on which the body cuts into an obstacle, with its name."""
        found: dict[int, str] = {}
        for first in range(0, len(frames) if len(self.obstacles) else 0, _BATCH):
            batch = frames[first : first + _BATCH]
            offsets = None if motion.offsets is None else motion.offsets[batch]
            poses = replace(motion, root=motion.root[batch], turns=motion.turns[batch], offsets=offsets)
            points = self.character.outline_points(poses)
            lowest = points[..., 2].min(axis=(1, 2), keepdims=True)
            points[..., 2] = np.maximum(points[..., 2], lowest + 2 * self.slack)  # a decal is no obstacle
            is_close = self._straddle(points.reshape(-1, *points.shape[2:])).reshape(points.shape[:2])
            if is_close.any():
                faces, parts = self._hulls
                rows, chosen = np.nonzero(is_close[:, parts])
                cut = self.obstacles.tree.cuts(points[rows[:, None], parts[chosen, None], faces[chosen]])
                hits = dict(zip(batch[rows[cut >= 0]].tolist(), cut[cut >= 0].tolist(), strict=True))
                found |= {frame: self._name(triangle) for frame, triangle in hits.items()}
        return found

    def heights(self, points: Array) -> Array:
        """Returns the height of the first obstacle under each point, or -inf."""
        return self.obstacles.tree.heights(points)

    def _straddle(self, clouds: Array) -> Array:
        """Whether each (cloud, point, xyz) lies on both sides of a triangle that its box meets."""
        tree = self.obstacles.tree
        found = np.zeros(len(clouds), dtype=bool)
        for rows, triangles in tree.meeting(clouds.min(axis=1), clouds.max(axis=1)):
            corners = tree.corners(triangles)
            sides = ((clouds[rows] - corners[:, :1]) @ normals_of(corners)[..., None])[..., 0]
            found[rows[(sides.min(axis=1) <= 0) & (sides.max(axis=1) >= 0)]] = True
        return found

    def _name(self, triangle: int) -> str:
        return self.obstacles.names[self.obstacles.owners[triangle]]
