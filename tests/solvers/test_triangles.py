"""The queries on triangles, against Blender's own tree, which no solver can use."""

import bpy  # noqa: F401 (it provides mathutils)
import numpy as np
import pytest
from footwork.solvers.world.triangles import TriangleTree, normals_of
from footwork.solvers.world.winding import right_way_up
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils.bvhtree import BVHTree


def soup(random, count, size):
    corners = random.uniform(-2, 2, (count, 1, 3)) + random.normal(0, size, (count, 3, 3))
    return corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)


def assert_as_blender(seed, count, size):
    random = np.random.default_rng(seed)
    points, triangles = soup(random, count, size)
    tree = TriangleTree(points, triangles)
    judge = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
    probes = random.uniform(-2, 2, (60, 3))
    hits = [judge.ray_cast(probe, (0, 0, -1))[0] for probe in probes]
    assert tree.heights(probes) == pytest.approx([-np.inf if hit is None else hit.z for hit in hits], abs=1e-3)
    assert tree.are_near(probes, size).tolist() == [judge.find_nearest(probe)[3] <= size for probe in probes]
    for origin, way in probes[:10].reshape(5, 2, 3):
        hit = judge.ray_cast(origin, way)[0]
        assert tree.first_hit(origin, way) == (hit and pytest.approx(np.array(hit), abs=1e-3))
    others, faces = soup(random, 60, size)
    pairs = BVHTree.FromPolygons(others.tolist(), faces.tolist()).overlap(judge)
    assert set(np.flatnonzero(tree.cuts(others[faces]) >= 0)) == {face for face, _ in pairs}


@settings(max_examples=15, derandomize=True)
@given(st.integers(0, 10_000), st.sampled_from([1, 20, 300]))
def test_a_few_triangles(seed, count):
    assert_as_blender(seed, count, 0.5)


def test_so_many_triangles_that_they_share_leaves():
    assert_as_blender(0, 120_001, 0.03)


def grid(side):
    points = np.array([(x, y, 0.0) for x in range(side + 1) for y in range(side + 1)])
    firsts = np.array([x * (side + 1) + y for x in range(side) for y in range(side)])
    return points, (firsts[:, None, None] + [(0, side + 1, side + 2), (0, side + 2, 1)]).reshape(-1, 3)


def test_no_ray_slips_between_triangles():
    points, triangles = grid(4)
    assert not TriangleTree(points, triangles).heights(points / 2 + (0, 0, 1)).any()


@settings(max_examples=20, derandomize=True)
@given(st.integers(0, 10_000), st.floats(0, 1), st.booleans())
def test_a_floor_faces_up_whichever_faces_are_flipped(seed, share, is_split):
    points, triangles = grid(5)
    is_flipped = np.random.default_rng(seed).random(len(triangles)) < share
    triangles = np.where(is_flipped[:, None], triangles[:, ::-1], triangles)
    if is_split:
        points, triangles = points[triangles].reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)
    assert (normals_of(points[right_way_up(points, triangles)])[:, 2] > 0).all()
