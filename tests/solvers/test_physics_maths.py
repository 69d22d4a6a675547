import numpy as np
from footwork.solvers.physics.learning import corrected, with_samples
from footwork.solvers.physics.linearising import Slopes
from footwork.solvers.physics.model import WINDOW, Rollout
from footwork.solvers.physics.pruned import diversified, greedy
from footwork.solvers.physics.recovering import Upset, plan_recovery
from footwork.solvers.physics.regulating import Prices, regulate
from footwork.solvers.physics.scripting import window_edges
from hypothesis import given, settings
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


def linear_system(random, windows):
    """It has as many errors as a body with two angles senses, and grows unless it is steered."""
    model = np.hstack([1.1 * np.eye(14), np.zeros((14, 2)), random.normal(0, 0.3, (14, 2)) + np.eye(14, 2)])
    start = model[:, -2:] @ random.uniform(0.02, 0.05, 2)

    def roll(rows, gains):
        offsets, errors = [np.zeros(2)], [start]
        for row, gain in zip(rows, gains, strict=True):
            offsets.append(row + gain @ np.r_[errors[-1], offsets[-1]])
            errors.append(model @ np.r_[errors[-1], offsets[-2], offsets[-1]])
        return Rollout(np.array(offsets), np.array(errors), np.array(errors), np.zeros(0), np.zeros(0))

    models = np.tile(model, (windows, 1, 1))
    return roll, Slopes(np.tile(np.eye(14), (windows + 1, 1, 1)), models, models)


@given(seeds)
def test_one_backward_pass_steers_a_linear_system(seed):
    roll, slopes = linear_system(np.random.default_rng(seed), 4)
    idle = roll(np.zeros((4, 2)), np.zeros((4, 2, 16)))
    policy = regulate(slopes, idle.offsets, idle.errors, np.ones(4), Prices(np.eye(14), 1e-3, 1e-3, np.full(2, 1e-4)))
    assert (roll(policy.base + policy.step, policy.gains).errors[1:] ** 2).sum() < 0.01 * (idle.errors[1:] ** 2).sum()


@given(seeds)
def test_samples_correct_slopes_that_are_wrong(seed):
    random = np.random.default_rng(seed)
    roll, right = linear_system(random, 1)
    wrong = Slopes(right.senses, right.errors * np.r_[[1] * 16, 0.2, 0.2], right.sensed)
    idle, *tried = (roll(random.normal(0, 0.05, (1, 2)), np.zeros((1, 2, 16))) for _ in range(61))
    mended = corrected(wrong, with_samples({}, tried, 0), idle, 0, np.full(2, 0.03))
    assert np.linalg.norm(mended.errors - right.errors) < 0.7 * np.linalg.norm(wrong.errors - right.errors)


def upset(bearing, speed, room=np.inf):
    way = np.exp(1j * bearing)
    feet = np.array([0.1j, -0.1j])
    return Upset(0j, 0j, feet, np.zeros(2), np.ones(2, dtype=bool), 0.0, way * speed / 0.2, 0.2, way, room)


@settings(max_examples=10)
@given(st.floats(-np.pi, np.pi), st.floats(0, 0.5))
def test_a_light_push_is_caught_on_uncrossed_feet_and_a_hard_one_is_not(bearing, speed):
    plan = plan_recovery(upset(bearing, speed), lambda places, others: others)
    assert plan.is_caught and abs(plan.velocity) < 0.1 and abs(plan.path[-1] - plan.feet.mean()) < 0.05
    assert (plan.feet[0] - plan.feet[1]).imag > 0.1
    assert not plan_recovery(upset(bearing, speed + 2.5), lambda places, others: others).is_caught


def test_no_step_is_planned_into_a_hole_or_a_wall():
    assert not plan_recovery(upset(0, 1), lambda places, others: np.where(places.real > 0.15, np.nan, 0)).is_caught
    plan = plan_recovery(upset(0, 1, room=0.25), lambda places, others: others)
    assert plan.is_caught and plan.path.real.max() <= 0.2501 and plan.feet.real.max() < 0.31
