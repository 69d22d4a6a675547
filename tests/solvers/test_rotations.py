import numpy as np
import pytest
from footwork.solvers import rotations
from footwork.solvers.arrays import unit
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

vectors = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)
directions = vectors.filter(lambda vector: np.linalg.norm(vector) > 0.01)


def circles_then_a_roll(rest):
    angles = np.linspace(0, 2 * np.pi, 120)
    turns = np.concatenate([rotations.yaw(2 * angles), rotations.pitch(angles)])
    return rotations.from_vectors(rest).T @ turns @ rotations.from_vectors(rest)


@given(directions, directions)
def test_between_takes_one_direction_to_the_other(a, b):
    for target in (b, -a, a):
        assert np.allclose(rotations.between(a, target) @ unit(a), unit(target), atol=1e-7)


@given(vectors)
def test_quaternions_never_change_sign(rest):
    turns = circles_then_a_roll(rest)
    quaternions = rotations.continuous_quaternions(turns)
    assert np.allclose(Rotation.from_quat(quaternions[:, [1, 2, 3, 0]]).as_matrix(), turns)
    assert np.abs(np.diff(quaternions, axis=0)).max() < 0.06


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_eulers_run_on_through_the_gimbal_and_past_a_full_turn(order):
    turns = circles_then_a_roll(np.zeros(3))
    angles = rotations.continuous_eulers(turns, order)
    assert np.allclose(rotations.from_eulers(angles, order), turns)
    assert np.abs(np.diff(angles, axis=0)).max() < 0.11


@given(vectors)
def test_axis_angles_are_right_halfway_between_frames_too(rest):
    turns = circles_then_a_roll(rest)
    values = rotations.continuous_axis_angles(turns)
    assert np.allclose(rotations.from_vectors(values[:, :1] * values[:, 1:]), turns, atol=1e-6)
    halfway = (values[1:] + values[:-1]) / 2
    assert np.abs(rotations.from_vectors(halfway[:, :1] * unit(halfway[:, 1:])) - turns[1:]).max() < 0.12
