"""The test of a body against the obstacles."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Array, cross, dot
from ..character.flesh import padded
from ..character.model import Character
from ..motion.model import Motion
from .terrain import Surfaces
from .triangles import normals_of

_SLACK = 0.012  # in legs: skin bulges between the points of an outline
_BATCH = 64  # frames


@lru_cache(maxsize=256)
def _faces_of(outline: bytes) -> Array:
    try:
        return ConvexHull(np.frombuffer(outline).reshape(-1, 3)).simplices
    except QhullError:  # a part with no skin of its own
        return np.zeros((0, 3), dtype=int)


class Collider:
    def __init__(self, obstacles: Surfaces, character: Character, slack: float = _SLACK) -> None:
        self.obstacles = obstacles
        self.slack = slack * character.leg
        self.character = replace(character, outlines=padded(character.outlines, self.slack))

    @cached_property
    def _hulls(self) -> tuple[Array, Array]:
        """The (face, corner) of the hulls of all parts, into a part's outline, and the part that each is of."""
        faces = [_faces_of(points.tobytes()) for points in self.character.outlines]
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
            is_close = self._straddle(points.swapaxes(2, 3).reshape(-1, 3, points.shape[2])).reshape(points.shape[:2])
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
        """Whether each (cloud, xyz, point) lies on both sides of a triangle, and not wholly past one of its edges."""
        tree = self.obstacles.tree
        found = np.zeros(len(clouds), dtype=bool)
        for rows, triangles in tree.meeting(clouds.min(axis=2), clouds.max(axis=2)):
            corners = tree.corners(triangles)
            normals = normals_of(corners)[:, None]
            axes = np.hstack([cross(normals, corners[:, (1, 2, 0)] - corners), normals])  # inward, and out of it
            sides = axes @ clouds[rows] - dot(axes, corners[:, (0, 1, 2, 0)])[..., None]
            found[rows[(sides.max(axis=2) >= 0).all(axis=1) & (sides[:, 3].min(axis=1) <= 0)]] = True
        return found

    def _name(self, triangle: int) -> str:
        return self.obstacles.names[self.obstacles.owners[triangle]]
