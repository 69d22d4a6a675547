import numpy as np
import shapely
from footwork.solvers.behaviour.traffic import INTERVAL, Mover, Traffic, extents_of
from footwork.solvers.manipulation.rrt import evenly, find_path
from hypothesis import given
from hypothesis import strategies as st


@given(st.integers(0, 10**6))
def test_traffic_blocks_all_that_a_mover_touches_and_little_more(seed):
    random = np.random.default_rng(seed)
    shape, times = random.uniform(-0.7, 0.7, (5, 2)) @ (1, 1j), np.arange(30) * INTERVAL
    outlines = (
        shape * np.exp(1j * random.uniform(-1, 1) * times[:, None])
        + (random.uniform(-1, 1, 2) @ (1, 1j)) * times[:, None]
    )
    traffic = Traffic(-6 - 6j, 6 + 6j, 0.4, [Mover("Cart", extents_of(outlines))])
    places, samples = random.uniform(-4, 4, (3000, 2)), random.integers(0, 45, 3000)
    hulls = shapely.convex_hull(shapely.multipoints(np.stack([outlines.real, outlines.imag], axis=-1)))
    distances = shapely.distance(hulls[np.minimum(samples, 29)], shapely.points(places))
    blocked = traffic.blocks(places @ (1, 1j), samples * INTERVAL)
    assert blocked[distances < 0.36].all() and not blocked[distances > 1.0].any()


@given(st.integers(0, 10**6))
def test_rrt_goes_over_a_wall_by_a_short_smooth_way(seed):
    def first_bad(points):
        return int(np.argmax(np.r_[(np.abs(points[:, 0]) < 0.06) & (points[:, 2] < 0.3), True]))

    start, goal, bounds = np.array([-0.3, 0, 0]), np.array([0.3, 0, 0]), np.array([(-0.5, -0.3, 0), (0.5, 0.3, 0.7)])
    path = find_path(start, goal, bounds, first_bad, 0.02, np.random.default_rng(seed))
    assert np.allclose(path[[0, -1]], [start, goal]) and first_bad(evenly(path, 0.02)) == len(evenly(path, 0.02))
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() < 1.35
