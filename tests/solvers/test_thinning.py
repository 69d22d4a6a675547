import numpy as np
from footwork.solvers.motion.thinning import slopes, thin
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline


@given(st.integers(0, 2**31), st.integers(2, 200), st.floats(1e-4, 1))
def test_no_frame_is_off_by_more_than_its_tolerance(seed, count, tolerance):
    random = np.random.default_rng(seed)
    values, allowed = random.normal(size=(count, 3)).cumsum(axis=0), tolerance * random.uniform(0.1, 1, count)
    kept = thin(values, allowed)
    rebuilt = CubicHermiteSpline(kept, values[kept], slopes(values)[kept])(np.arange(count))
    assert (np.linalg.norm(rebuilt - values, axis=1) <= allowed).all()


def test_a_straight_line_needs_only_its_ends():
    assert thin(np.linspace((0, 1), (5, 2), 50), np.full(50, 1e-6)).tolist() == [0, 49]
