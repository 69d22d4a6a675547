import numpy as np
from footwork.solvers.motion.track import Track, as_places, as_points
from hypothesis import given
from hypothesis import strategies as st


def random_track(random):
    return Track(random.normal(size=(9, 2)) @ (1, 1j), random.normal(size=9) * 4)


@given(st.integers(0, 10**6))
def test_its_steps_give_a_track_back(seed):
    track = random_track(np.random.default_rng(seed))
    again = track[0].after(track.steps())
    assert np.allclose(again.places, track.places) and np.allclose(again.headings, track.headings)


@given(st.integers(0, 10**6))
def test_places_and_points_are_carried_alike(seed):
    random = np.random.default_rng(seed)
    outer, inner = random_track(random), random_track(random)
    carried = outer.carry_points(as_points(inner.places)[:, None])[:, 0]
    assert np.allclose(as_places(carried), outer.then(inner).places)
    assert np.allclose(outer.to(outer.then(inner)).places, inner.places)
