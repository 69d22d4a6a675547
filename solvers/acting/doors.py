"""Finds a door's leaf, its handle and how far it can swing, from its mesh and the set round it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import UP, Array, norm
from ..errors import FootworkError
from ..motion.track import as_places, as_points
from ..rotations import yaw
from ..world.terrain import Surfaces
from ..world.triangles import normals_of

_FACES = 0.1, 0.9  # the shares of the leaf's area that lie before its two faces, so that a handle is no face
_OVERHANG = 0.3  # of its width: the most that a leaf reaches past its hinge
_PROUD = 0.02  # of its width: what stands out more than this from a face is a handle
_LATCH_END = 0.6  # of its width, from which on a handle is looked for
_HEEL = 0.2  # of its width: this near the hinge, a leaf may turn through its frame
_INSETS = 0.004, 0.03, 0.08  # of its width: how far a leaf may be modelled into its frame
_SWEEP = np.radians(np.arange(0, 103, 3))


@dataclass(frozen=True, eq=False)
class Doorway:
    """A shut door as it is seen from one side.

    Its own places are complex: from the hinge, real on the way through and imaginary toward the latch. An angle is
    positive where the leaf is pushed away, and negative where it is pulled.
    """

    hinge: complex
    ahead: complex  # of unit length
    latch: int  # 1 if that is on the left, and -1 on the right
    width: float
    faces: tuple[float, float]  # the near one and the far one
    heights: tuple[float, float]
    handle: Array | None  # (low and high, xyz) in its own axes: what stands out of the near face

    @property
    def hinge_side(self) -> int:
        return int(self.latch > 0)

    def to_world(self, places: Array) -> Array:
        return self.hinge + self.ahead * (places.real + 1j * self.latch * places.imag)

    def to_own(self, places: Array) -> Array:
        turned = (places - self.hinge) / self.ahead
        return turned.real + 1j * self.latch * turned.imag

    def headings(self, own: Array) -> Array:
        return np.angle(self.ahead) + self.latch * own

    def swings(self, angles: Array) -> Array:
        """Returns the (angle, 4, 4) that take the shut leaf there, in the world."""
        matrices = np.tile(np.eye(4), (len(angles), 1, 1))
        matrices[:, :3, :3] = yaw(-self.latch * angles)
        hinge = as_points(np.array(self.hinge))
        matrices[:, :3, 3] = hinge - matrices[:, :3, :3] @ hinge
        return matrices


def find_doorway(name: str, leaf: Surfaces, hinge: complex, viewer: complex) -> Doorway:
    corners = leaf.points[leaf.triangles]
    normals = as_places(normals_of(corners))
    areas = norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    ways = np.exp(1j * np.angle(normals)) * (np.abs(normals) > 0.7 * norm(normals_of(corners)))
    ahead = complex(np.exp(0.5j * np.angle((areas * ways**2).sum())))
    ahead *= 1 if ((hinge - viewer) / ahead).real > 0 else -1
    own = (as_places(leaf.points) - hinge) / ahead
    latch = 1 if own.imag.max() > -own.imag.min() else -1
    along = latch * own.imag
    width = float(along.max())
    is_face = np.abs((ways / ahead).real) > 0.9
    if not is_face.any() or width < np.ptp(own.real):
        raise FootworkError(f'"{name}" has no upright leaf; choose a door that turns about its own Z axis.')
    if along.min() < -_OVERHANG * width:
        raise FootworkError(f'door "{name}" has its origin in the middle; put the origin on its hinge.')
    depths = own.real[leaf.triangles[is_face]].mean(axis=1)
    order = np.argsort(depths)
    shares = np.cumsum(areas[is_face][order]) / areas[is_face].sum()
    near, far = depths[order][np.searchsorted(shares, _FACES)].tolist()
    points = np.column_stack([own.real, along, leaf.points[:, 2]])
    proud = points[(own.real < near - _PROUD * width) & (along > _LATCH_END * width)]
    return Doorway(
        hinge=hinge,
        ahead=ahead,
        latch=latch,
        width=width,
        faces=(near, far),
        heights=(float(points[:, 2].min()), float(points[:, 2].max())),
        handle=np.array([proud.min(axis=0), proud.max(axis=0)]) if len(proud) else None,
    )


def free_swing(doorway: Doorway, start: float, way: int, solids: list[Surfaces]) -> tuple[float, str]:
    """Returns how far from shut it gets from the angle `start`, pushed (1) or pulled (-1), and what stops it."""
    angles = np.r_[start, way * _SWEEP[way * start < _SWEEP]]
    for inset in _INSETS:
        standing, swept = _sweep(doorway, angles, inset * doorway.width)
        if not (name := _first_cut(standing[:1], solids)[1]):
            row, name = _first_cut(np.concatenate([standing[1:], swept], axis=1), solids)
            return float(way * angles[row]), name
    return way * start, name


def _sweep(doorway: Doorway, angles: Array, inset: float) -> tuple[Array, Array]:
    """Returns (angle, triangle, corner, xyz) of the leaf's middle plane, and of level fans from each to the next."""
    ends = np.mean(doorway.faces) + 1j * np.array([_HEEL * doorway.width, doorway.width - inset])
    heel, tip = as_points(doorway.to_world(np.outer(ends, np.exp(-1j * angles))))
    low = doorway.heights[0] + 0.06 * doorway.width + inset
    high = doorway.heights[1] - inset
    standing = [
        [heel + low * UP, tip + low * UP, tip + high * UP],
        [heel + low * UP, tip + high * UP, heel + high * UP],
    ]
    swept = [np.array([heel[1:], tip[:-1], tip[1:]]) + height * UP for height in np.linspace(low, high, 5)]
    return np.moveaxis(np.array(standing), 2, 0), np.moveaxis(np.array(swept), 2, 0)


def _first_cut(triangles: Array, solids: list[Surfaces]) -> tuple[int, str]:
    """Returns the first row of (row, triangle, corner, xyz) that cuts something and its name, or their count and ""."""
    found = [(len(triangles), "")]
    for solid in (solid for solid in solids if len(solid) and len(triangles)):
        cuts = solid.tree.cuts(triangles.reshape(-1, 3, 3)).reshape(len(triangles), -1).max(axis=1)
        found += [(int(row), solid.names[solid.owners[cuts[row]]]) for row in np.flatnonzero(cuts >= 0)[:1]]
    return min(found)
