import numpy as np
from footwork.solvers.physics.learning import Learner, Rollout
from footwork.solvers.physics.pruned import diversified, greedy
from footwork.solvers.physics.scripting import WINDOW, window_edges
from hypothesis import given
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(3, 400))
def test_windows_cover_the_range_and_none_is_empty_or_long(seed, ticks):
    touching = np.random.default_rng(seed).random((ticks, 4)).cumsum(axis=0) % 20 < 10
    for edges in (window_edges(ticks), window_edges(ticks, touching)):
        assert edges[0] == 0 and edges[-1] == ticks
        assert np.diff(edges).min() >= 3 and np.diff(edges).max() <= 1.5 * WINDOW


def test_windows_meet_where_a_foot_lands():
    assert 20 in window_edges(60, np.arange(60)[:, None] >= 20) and 20 not in window_edges(60)


@given(seeds)
def test_diversified_pruning_keeps_the_best_drops_the_worst_and_spreads_wider_than_greedy(seed):
    costs = np.random.default_rng(seed).gamma(3, size=700)
    kept = diversified(costs, 100)
    assert len(set(kept)) == 100 and kept[0] == costs.argmin()
    assert costs[greedy(costs, 100)].max() < costs[kept].max() <= np.quantile(costs, 0.6)


@given(seeds)
def test_the_learner_steers_a_linear_system_that_it_has_only_sampled(seed):
    random, windows = np.random.default_rng(seed), 4
    dynamics, controls = 1.1 * np.eye(2), random.normal(0, 0.3, (2, 3)) + np.eye(2, 3)

    def roll(rows, gains):
        offsets, errors = [np.zeros(3)], [np.array([1.0, -1.0])]
        for row, gain in zip(rows, gains, strict=True):
            offsets.append(row + gain @ np.r_[errors[-1], offsets[-1]])
            errors.append(dynamics @ errors[-1] + controls @ offsets[-1])
        return Rollout(np.array(offsets), np.array(errors), np.array(errors))

    learner, still = (
        Learner(np.tile(np.eye(2), (windows + 1, 1, 1)), np.full(3, 0.3), np.eye(2)),
        np.zeros((windows, 3, 5)),
    )
    learner.add([roll(random.normal(0, 0.5, (windows, 3)), still) for _ in range(300)], 0)
    idle = roll(np.zeros((windows, 3)), still)
    policy = learner.policy(idle, 0, np.ones(windows), 1e-3, 1e-3, 1e-4)
    assert (roll(policy.base + policy.step, policy.gains).errors[1:] ** 2).sum() < 0.05 * (idle.errors[1:] ** 2).sum()
