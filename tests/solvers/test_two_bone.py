import numpy as np
from footwork.solvers.arrays import LEFT, UP
from footwork.solvers.ik.two_bone import solve_two_bone
from hypothesis import given
from hypothesis import strategies as st

lengths = st.floats(0.2, 1.0)


@given(lengths, lengths, st.floats(0.01, 1.5), st.floats(-1.5, 1.5), st.floats(-0.8, 0.8))
def test_the_limb_reaches_or_points_straight_and_bends_forward(upper, lower, share, swing, spread):
    distance = abs(upper - lower) + share * 2 * min(upper, lower)
    direction = np.array([np.sin(swing) * np.cos(spread), np.sin(spread), -np.cos(swing) * np.cos(spread)])
    first, second = solve_two_bone(np.zeros(3), distance * direction, LEFT, upper, lower)
    thigh, shin = first @ (-upper * UP), second @ (-lower * UP)
    assert np.allclose(thigh + shin, min(distance, upper + lower) * direction, atol=1e-7)
    assert np.cross(thigh, shin) @ LEFT > -1e-9
    assert np.allclose(first[:, 1], second[:, 1]), "one hinge"
