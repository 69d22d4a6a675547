"""Puts right the faces of a floor that were modelled the wrong way round."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import UP, Array, norm
from .triangles import TriangleTree, normals_of

_WELD = 1e-4  # metres
_SKY = 1e6  # metres
_SHEET = 0.7  # the least share of its area that a sheet shows from below


def neighbours(points: Array, triangles: Array) -> tuple[Array, Array, Array]:
    """Returns pairs of triangles that share an edge, and 1 if they face alike, -1 if not, or 0 if others have it too.

    Corners in one place are one, as importers split them.
    """
    places = np.rint(points / _WELD).astype(np.int64)
    order = np.lexsort(places.T)
    numbers = np.empty(len(order), dtype=np.int64)
    numbers[order] = np.r_[0, np.cumsum(np.diff(places[order], axis=0).any(axis=1))]
    starts = numbers[triangles].ravel()
    ends = numbers[triangles[:, (1, 2, 0)]].ravel()
    keys = np.minimum(starts, ends) * len(numbers) + np.maximum(starts, ends)
    order = np.argsort(keys)
    is_shared = np.r_[False, np.diff(keys[order]) == 0, False]
    shared = np.flatnonzero(is_shared[1:-1])
    a = order[shared]
    b = order[shared + 1]
    is_crowded = is_shared[shared] | is_shared[shared + 2]
    return a // 3, b // 3, np.where(is_crowded, 0, np.where(starts[a] == starts[b], -1, 1))


def right_way_up(points: Array, triangles: Array) -> Array:
    """Returns the triangles, with those that disagree with most of their surface turned over.

    A loose sheet that faces down and is the top of its object is turned over too.
    """
    normals = normals_of(points[triangles])
    if (normals[:, 2] > 0).all():
        return triangles
    count = len(triangles)
    a, b, agreements = neighbours(points, triangles)
    # Each triangle has two sides, and each surface falls into the two sets of sides that go together.
    a, b, crossed = a[agreements != 0], b[agreements != 0], count * (agreements[agreements != 0] < 0)
    links = (np.r_[a, a + count], np.r_[b + crossed, b + count - crossed])
    sets, labels = connected_components(coo_matrix((np.ones(2 * len(a), dtype=bool), links), (2 * count,) * 2))
    fronts, backs = labels.reshape(2, count)
    areas = np.bincount(fronts, norm(normals), sets)
    is_turned = (areas[backs] > areas[fronts]) | ((areas[backs] == areas[fronts]) & (backs < fronts))
    surfaces = np.minimum(fronts, backs)
    rises = np.bincount(surfaces, np.where(is_turned, -1, 1) * normals[:, 2], sets)
    is_hanging = rises < -_SHEET * np.bincount(surfaces, norm(normals), sets)
    if is_hanging.any():
        middles = points[triangles].mean(axis=1)
        tree = TriangleTree(points, triangles)
        rows = np.unique(surfaces, return_index=True)[1]
        rows = rows[is_hanging[surfaces[rows]]]
        is_hanging[surfaces[rows]] = tree.heights(middles[rows] + _SKY * UP) < middles[rows, 2] + _WELD
    return np.where((is_turned ^ is_hanging[surfaces])[:, None], triangles[:, ::-1], triangles)
