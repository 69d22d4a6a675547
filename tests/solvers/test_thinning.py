import numpy as np
from footwork.solvers.motion.thinning import handles, thin
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BPoly


@given(st.integers(0, 2**31), st.integers(2, 200), st.floats(1e-4, 1), st.booleans())
def test_no_frame_is_off_by_more_than_its_tolerance(seed, count, tolerance, is_free):
    random = np.random.default_rng(seed)
    values, allowed = random.normal(size=(count, 3)).cumsum(axis=0), tolerance * random.uniform(0.1, 1, count)
    corners = random.integers(0, count, 3) if is_free else None
    kept = thin(values, allowed, corners)
    slopes, thirds = handles(values, kept, is_free), np.diff(kept)[:, None] / 3
    starts, ends = values[kept[:-1]], values[kept[1:]]
    curve = BPoly([starts, starts + thirds * slopes[:-1, 1], ends - thirds * slopes[1:, 0], ends], kept)
    assert (np.linalg.norm(curve(np.arange(count)) - values, axis=1) <= allowed + 1e-9).all()
    assert not is_free or (len(kept) <= count / 3 + 5 and set(corners) <= set(kept))


def test_a_straight_line_needs_only_its_ends():
    assert thin(np.linspace((0, 1), (5, 2), 500), np.full(500, 1e-6)).tolist() == [0, 499]
