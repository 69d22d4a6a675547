"""Finds the edges at which a mesh can be climbed, from its level tops."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from ..arrays import FORWARD, UP, Array, norm, unit
from ..rotations import yaw
from ..world.terrain import Surfaces, Terrain
from ..world.triangles import normals_of
from .solids import Solid

# In legs.
LOWEST = 0.3  # anything lower is a step
LEAST_DEPTH = 0.5  # of a top that can be stood on
HALF_WIDTH = 0.3  # of the edge that the body needs
_ROOMY = 0.55  # from the end of a longer edge
_DEEP = 1.4  # a top is not looked at past this
_APART = 0.7  # between the places that are tried along an edge
_BELOW = 0.5  # from the edge to where the floor is looked for
_LEVEL = 0.004
_STRAIGHT = 0.03  # by which an edge may be bowed
_SLICE = 0.12  # of a face, in height
_RECESS = 0.6  # a face that is farther under its lip is none
_WIDE = 3.0

_FLAT = np.cos(np.radians(0.3))


@dataclass(frozen=True, eq=False)
class Solids:
    """All that stands still, whatever its role."""

    surfaces: Surfaces
    terrain: Terrain

    def heights(self, points: Array) -> Array:
        return np.maximum(self.surfaces.tree.heights(points), self.terrain.heights(points))


@dataclass(frozen=True, eq=False)
class Ledge:
    """In its own axes the edge lies along Y over the origin, X points in over the top, and the floor is at z = 0."""

    origin: Array
    heading: float
    height: float
    depth: float  # of the top, as far as that matters
    half_width: float = np.inf  # to the nearer end of the edge

    def to_world(self, points: Array) -> Array:
        return points @ yaw(self.heading).T + self.origin

    def to_own(self, points: Array) -> Array:
        return (points - self.origin) @ yaw(self.heading)


@dataclass(frozen=True, eq=False)
class Face:
    """What is under a ledge, in its axes."""

    heights: Array  # (slice + 1), from the floor up
    depths: Array  # (slice): the x of the face, or inf

    def at(self, height: float, margin: float) -> float:
        """Returns the x of a face that is upright this far above and below the height, or inf."""
        near = self.depths[(self.heights[1:] > height - margin) & (self.heights[:-1] < height + margin)]
        is_even = len(near) and np.isfinite(near).all() and np.ptp(near) < 0.02 * margin
        return float(near.min()) if is_even else np.inf

    def solids(self, leg: float, depth: float) -> list[Solid]:
        """Returns the floor, and a block for each upright stretch."""
        wide = _WIDE * leg
        found = [Solid.box((-wide, -wide, -leg), (wide, wide, 0))]
        cuts = np.flatnonzero(np.diff(np.rint(self.depths.clip(max=wide) / (_STRAIGHT * leg)))) + 1
        for start, stop in pairwise([0, *cuts, len(self.depths)]):
            front = self.depths[start:stop].min()
            bottom = (self.heights[start - 1] + self.heights[start]) / 2 if start else -leg  # down to the last probe
            if np.isfinite(front):
                found.append(
                    Solid.box((front, -wide, bottom), (max(depth, front + 0.1 * leg), wide, self.heights[stop]))
                )
        return found


def face_of(
    ledge: Ledge, solids: Solids, leg: float, heights: Array | None = None, fronts: Array | None = None
) -> Face:
    """It is probed at these heights, from these x on. The top slice is never behind the edge."""
    if heights is None or fronts is None:
        heights = np.linspace(0, ledge.height, int(ledge.height / (_SLICE * leg)) + 2)[1:] - 0.02 * leg
        fronts = np.full(len(heights), -0.25 * leg)
    depths = np.full(len(heights), np.inf)
    for row, origin in enumerate(ledge.to_world(np.column_stack([fronts, 0 * fronts, heights]))):
        hit = solids.surfaces.tree.first_hit(origin, yaw(ledge.heading) @ FORWARD)
        if hit is not None and ledge.to_own(hit)[0] < _RECESS * leg:
            depths[row] = ledge.to_own(hit)[0]
    depths[-1] = min(depths[-1], 0.0)
    return Face(np.r_[0, (heights[1:] + heights[:-1]) / 2, ledge.height], depths)


def level_depth(solids: Solids, point: Array, way: Array, leg: float, half_width: float) -> float:
    """Returns how far a level top goes on from this point of its edge, at this width."""
    along = np.linspace(0, _DEEP * leg, 29)[1:]
    across = np.cross(UP, way) * half_width * np.array([-1, 0, 1])[:, None]
    points = point + along[:, None, None] * way + across + 0.5 * leg * UP
    is_level = (np.abs(solids.heights(points) - point[2]) < _LEVEL * leg).mean(axis=1) > 0.9
    is_level[1:-1] |= is_level[:-2] & is_level[2:]  # a crack between planks
    is_level[0] |= is_level[1]
    return float(np.r_[0, along][np.argmin(np.r_[is_level, False])])


def find_ledges(mesh: Surfaces, solids: Solids, leg: float, near: Array) -> list[Ledge]:
    """Returns places along each straight edge of a level top. They include those nearest to these (point, xyz)."""
    found = []
    for height, start, end in _edges(mesh, leg):
        length = float(norm(end - start))
        if length < 2 * HALF_WIDTH * leg:
            continue
        along = unit(end - start)
        inward = np.cross(UP, along)
        margin = min(_ROOMY * leg, length / 2)
        nearest = (near - start) @ along
        tried = np.r_[nearest, nearest[0] + _APART * leg * np.arange(-4, 5)].clip(margin, length - margin)
        points = start + np.unique(tried.round(4))[:, None] * along + height * UP
        floors = solids.heights(points - _BELOW * leg * inward + 0.1 * leg * UP)
        for point, floor in zip(points, floors, strict=True):
            if np.isfinite(floor) and height - floor > 0.1 * leg:
                depth = level_depth(solids, point, inward, leg, 0.8 * HALF_WIDTH * leg)
                half_width = float(norm((point - (start, end))[:, :2]).min())
                heading = float(np.arctan2(inward[1], inward[0]))
                found.append(Ledge(np.r_[point[:2], floor], heading, height - floor, depth, half_width))
    return found


def _edges(mesh: Surfaces, leg: float) -> Iterator[tuple[float, Array, Array]]:
    """Yields the height and the ends of each, with the top on its left."""
    corners = mesh.corners
    normals = normals_of(corners)
    is_level = np.abs(normals[:, 2]) > _FLAT * norm(normals)
    corners = corners[is_level]
    middles = corners.mean(axis=1)
    is_top = np.abs(mesh.tree.heights(middles + 0.5 * leg * UP) - middles[:, 2]) < _LEVEL * leg
    levels = np.rint(middles[:, 2] / (_LEVEL * leg))
    areas = norm(normals[is_level]) / 2
    for level in np.unique(levels[is_top]):
        chosen = levels == level
        if areas[chosen].sum() < (HALF_WIDTH * leg) ** 2 / 2:
            continue
        crack = _STRAIGHT * leg
        top = shapely.union_all(shapely.polygons(corners[chosen, :, :2]), grid_size=1e-4)
        top = top.buffer(crack, join_style="mitre").buffer(-crack, join_style="mitre").simplify(crack)
        for polygon in shapely.get_parts(top):
            polygon = shapely.geometry.polygon.orient(polygon)
            for ring in (polygon.exterior, *polygon.interiors):
                for start, end in pairwise(np.insert(np.array(ring.coords), 2, 0.0, axis=1)):
                    yield float(middles[chosen, 2].max()), start, end
