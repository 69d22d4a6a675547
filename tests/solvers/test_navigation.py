import numpy as np
import pytest
import shapely
import shapely.affinity
from footwork.solvers.navigation.corridors import narrowest_gap
from footwork.solvers.navigation.mesh import triangulate
from footwork.solvers.navigation.paths import find_path
from hypothesis import given
from hypothesis import strategies as st

ROOM = shapely.box(0, 0, 10, 10)


def clutter(random, count):
    """Boxes and Ls that overlap each other and the walls. Half are square to the room, which gives ties."""
    shapes = []
    for x, y, length, width, angle in random.uniform((0, 0, 0.2, 0.1, -180), (10, 10, 3, 1.2, 180), (count, 5)):
        shape = shapely.box(x, y, x + length, y + width)
        if random.random() < 0.3:
            shape = shape.union(shapely.box(x, y, x + 0.2, y + length))
        shapes.append(shapely.affinity.rotate(shape, max(angle, 0)))
    return ROOM.difference(shapely.union_all(shapes))


def spots(random, region, count):
    points = random.uniform(0, 10, (40 * count, 2))
    return points[shapely.contains_xy(region, *points.T)][:count]


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_one_mesh_gives_clear_paths_for_any_radius_just_where_there_is_room(seed, count):
    random = np.random.default_rng(seed)
    region = clutter(random, count)
    mesh = triangulate(region)
    for radius in random.uniform(0.03, 0.7, 3):
        roomy, tight = (shapely.get_parts(region.buffer(-share * radius, quad_segs=32)) for share in (1.005, 0.995))
        points = spots(random, shapely.union_all(roomy), 6)
        for start, goal in zip(points[::2], points[1::2], strict=False):
            path, ends = find_path(mesh, start, goal, radius, roomy=radius + 0.3), shapely.multipoints([start, goal])
            if path is None:
                assert not shapely.contains(roomy, ends).any()
                continue
            line = shapely.linestrings(path.points(np.radians(1)))
            assert shapely.contains(tight, ends).any() and region.contains(line)
            assert line.distance(region.boundary) > 0.99 * radius
            assert np.allclose(path.points()[[0, -1]], [start, goal]) and path.length == pytest.approx(
                line.length, 1e-3
            )


@given(st.integers(0, 10**6))
def test_the_triangles_tile_the_ground_and_are_delaunay(seed):
    region = clutter(np.random.default_rng(seed), 12)
    mesh = triangulate(region)
    corners = mesh.points[mesh.triangles] @ (1, 1j)
    assert shapely.area(shapely.polygons(mesh.points[mesh.triangles])).sum() == pytest.approx(region.area)
    facing = np.angle(
        (np.roll(corners, -1, axis=1) - corners[:, [2, 0, 1]]) / (corners - corners[:, [2, 0, 1]])
    ).ravel()
    assert (facing > 0).all() and ((facing + facing[mesh.twins])[mesh.twins >= 0] < np.pi + 1e-6).all()


def test_a_path_round_a_post_is_two_tangents_and_an_arc():
    mesh = triangulate(ROOM.difference(shapely.Polygon([(4.999, 0), (5.001, 0), (5, 5)])))
    path = find_path(mesh, np.array([2.0, 5.0]), np.array([8.0, 5.0]), 1.0)
    assert path.radii.tolist() == [0, -1, 0]
    assert path.length == pytest.approx(2 * np.sqrt(8) + 2 * np.arcsin(1 / 3), abs=1e-5)


def test_the_narrowest_gap_is_on_the_roomiest_way():
    walls = [shapely.box(5, low, 5.2, high) for low, high in ((0, 2), (2.3, 7), (7.5, 10))]
    mesh, start, goal = triangulate(ROOM.difference(shapely.union_all(walls))), np.array([1, 2.0]), np.array([9, 2.0])
    assert sorted(narrowest_gap(mesh, start, goal)[:, 1]) == pytest.approx([7, 7.5])
    assert find_path(mesh, start, goal, 0.251) is None and find_path(mesh, start, goal, 0.249).length > 12
