import numpy as np
from footwork.solvers.motion.overlap import Spring, stray
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

springs = st.builds(Spring, frequency=st.floats(0.8, 4), damping=st.floats(0.15, 1))


def dash(times):
    """One metre between 1 s and 1.6 s."""
    shares = np.clip((times - 1) / 0.6, 0, 1)
    return 10 * shares**3 - 15 * shares**4 + 6 * shares**5


def strayed(rate, spring):
    return stray(np.diff(dash(np.arange(4 * rate + 1) / rate)) * rate, rate, spring)


@given(springs, st.sampled_from([24, 30, 60]))
def test_it_is_a_mass_on_a_spring_at_any_frame_rate(spring, rate):
    own = 2 * np.pi * spring.frequency

    def slopes(time, state):
        push = np.diff(dash(time + np.array([-1e-4, 0, 1e-4])), 2)[0] / 1e-8
        return state[1], -push - 2 * spring.damping * own * state[1] - own**2 * state[0]

    exact = solve_ivp(slopes, (0, 4), (0, 0), t_eval=np.arange(4 * rate + 1) / rate, max_step=0.02).y[0]
    assert np.abs(strayed(rate, spring) - exact).max() < 0.04 * np.abs(exact).max()


@given(springs, st.integers(0, 10**6))
def test_a_cycle_stays_a_cycle_wherever_it_is_cut(spring, seed):
    velocities = np.random.default_rng(seed).normal(3, 1, (24, 3))
    looped = Spring(frequency=spring.frequency, damping=spring.damping, loops=True)
    first, second = (stray(np.roll(velocities, shift, axis=0), 30, looped) for shift in (0, 7))
    assert np.allclose(first[0], first[-1]) and np.allclose(np.roll(first[:-1], 7, axis=0), second[:-1])


def test_steady_travel_leaves_no_lag_and_anticipation_draws_back_first():
    assert np.abs(stray(np.full(60, 2.0), 30, Spring())).max() < 1e-9
    assert abs(strayed(30, Spring())[28]) < 1e-3 and strayed(30, Spring(anticipation=1))[28] < -0.02
