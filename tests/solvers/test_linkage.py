"""The maths under the whole-body solver."""

import numpy as np
import pytest
from footwork.solvers.ik.anatomy import biped_body
from footwork.solvers.ik.couplings import nearest_allowed
from footwork.solvers.ik.goals import Tasks
from footwork.solvers.ik.swing_twist import to_coordinates, to_matrices
from footwork.solvers.ik.whole_body import Problem
from footwork.solvers.motion.fairing import bridge, smoothest_above
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation
from support import figures, poses

BODY = biped_body(figures.character())
seeds = st.integers(0, 10**6)
swings = st.floats(-2.1, 2.1)


@given(swings, st.floats(-3.1, 3.1), swings)
def test_coordinates_are_a_swing_and_then_a_twist(x, y, z):
    turn = to_matrices(np.array([x, y, z]))[0][:3, :3]
    assert np.allclose(turn, (Rotation.from_rotvec([x, 0, z]) * Rotation.from_rotvec([0, y, 0])).as_matrix(), atol=1e-6)
    assert np.allclose(to_coordinates(turn), (x, y, z), atol=1e-5)


@given(seeds)
def test_the_jacobian_agrees_with_finite_differences(seed):
    random = np.random.default_rng(seed)
    problem = poses.reaching(BODY, poses.random_targets(BODY, 1, seed)[0])
    linkage, tasks = problem.linkage, Tasks(problem.linkage, problem.goals)
    pose = linkage.start + random.uniform(-0.8, 0.8, linkage.start.shape)
    change = random.normal(size=len(linkage.low[0]))
    world, spins = linkage.frames(pose)
    jacobian = tasks.jacobian(tasks.measure(world)[1], linkage.screws(world, spins))[0]
    behind, ahead = (tasks.measure(linkage.frames(pose + step * change)[0])[0].ravel() for step in (-1e-5, 1e-5))
    assert np.allclose(jacobian @ change, (behind - ahead) / 2e-5, atol=1e-4)


@given(seeds)
def test_a_pose_keeps_its_bone_lengths_and_gives_its_coordinates_back(seed):
    problem = Problem(BODY, poses.at_rest(BODY), ())
    linkage, parents = problem.linkage, np.array(BODY.skeleton.parents)
    pose = problem.allowed(linkage.start + np.random.default_rng(seed).uniform(-1, 1, linkage.start.shape))
    posed, bones = problem.posed(pose), BODY.skeleton.descendants(BODY.root)
    old, new = (
        np.linalg.norm(each.heads[0, bones] - each.heads[0, parents[bones]], axis=1) for each in (problem.poses, posed)
    )
    assert np.allclose(old, new)
    assert np.allclose(Problem(BODY, posed, ()).linkage.start[:, 3:-3], pose[:, 3:-3], atol=1e-5)


@given(seeds)
def test_coupled_limits_give_the_nearest_pose_that_keeps_them(seed):
    random = np.random.default_rng(seed)
    wanted, rows, most = random.uniform(-2, 2, 5), random.normal(size=(3, 5)), random.uniform(0.1, 1, 3)
    found = nearest_allowed(wanted[None], rows, most[None], -np.ones((1, 5)), np.ones((1, 5)))[0]
    limits = {"type": "ineq", "fun": lambda x: most - rows @ x}
    best = minimize(
        lambda x: np.square(x - wanted).sum(), 0 * wanted, bounds=[(-1, 1)] * 5, constraints=limits, tol=1e-10
    )
    assert np.allclose(found, best.x, atol=1e-3)


@given(seeds)
def test_a_faired_lift_clears_what_it_must_and_bends_less(seed):
    needed, free = np.zeros(60), np.abs(np.arange(60) - 30) < 25
    needed[np.random.default_rng(seed).integers(18, 42, 3)] = 0.02, 0.03, 0.05
    lift = smoothest_above(needed, free, 1 / 30)
    assert (lift >= needed).all() and lift[~free] == pytest.approx(0, abs=1e-5)
    assert np.abs(np.diff(lift, 2)).max() < 0.3 * np.abs(np.diff(needed, 2)).max()


def test_a_bridge_keeps_what_is_known_and_has_no_kink():
    times, known = np.arange(40)[:, None] / 30, np.abs(np.arange(40) - 20) > 4
    values = np.cos(5 * (times - 20 / 30)) * (1, 2, 0)
    filled = bridge(values * known[:, None], known, 1 / 30)
    assert np.allclose(filled[known], values[known])
    assert np.abs(np.diff(filled, 2, axis=0)).max() < 3 * np.abs(np.diff(values, 2, axis=0)).max()
