"""Hands close on shapes."""

import numpy as np
import pytest
from footwork.solvers.arrays import FORWARD, LEFT, UP, norm
from footwork.solvers.manipulation import shapes
from footwork.solvers.manipulation.fingers import Fingers, with_bends
from footwork.solvers.manipulation.grasping import grasp_bar
from footwork.solvers.motion.model import Motion
from footwork.solvers.rotations import from_vectors
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import figures

BODY = figures.character()
VECTORS = st.tuples(*[st.floats(-2, 2)] * 3).map(np.array)


@settings(max_examples=5, deadline=None, derandomize=True, phases=[Phase.generate])
@given(st.integers(0, 1), st.floats(0.012, 0.04), VECTORS, VECTORS)
def test_every_digit_closes_on_a_bar_wherever_it_is(side, radius, point, vector):
    turn = from_vectors(vector)
    held = grasp_bar(BODY, side, point, turn @ LEFT, radius, along=turn @ FORWARD, palm=turn @ -UP)
    gaps = shapes.bar(point, turn @ LEFT, radius)(held.points)
    assert held.touching == 5 and gaps.min() > -0.003
    touching = (held.points[gaps < 0.003] - point) @ turn
    bearings = np.sort(np.arctan2(touching[:, 0], touching[:, 2]))
    assert np.diff(np.r_[bearings, bearings[0] + 2 * np.pi]).max() < np.pi  # it cannot come out on any side


def test_bends_are_read_back_from_a_fist():
    bends = grasp_bar(BODY, 1, np.zeros(3), LEFT, 0.012, along=FORWARD, palm=-UP).closed
    figure = BODY.stance.figure
    pose = Motion(figure, 30, np.zeros((1, 3)), np.tile(np.eye(3), (1, len(figure), 1, 1)), np.ones((1, 2), bool))
    assert norm(bends).max() > 0.8
    assert Fingers(BODY).bends_of(with_bends(BODY, pose, 1, bends))[0] == pytest.approx(bends, abs=1e-9)


def test_a_mesh_is_as_far_as_the_box_that_it_is_even_if_inside_out():
    corners = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * (0.1, 0.06, 8)
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    inside_out = corners[np.vstack([quads[:, :3], quads[:, (0, 2, 3)]])[:, ::-1]]
    points = np.random.default_rng(0).uniform(-0.07, 0.07, (2000, 3))
    wanted = shapes.block(corners[0], corners[-1])(points)
    found = shapes.mesh(shapes.facing_out(inside_out), np.zeros(3), 0.3)(points)
    assert np.abs(found - wanted)[np.abs(wanted) < 0.003].max() < 0.002
