"""How a body starts, stops and gathers speed, against the acting bands."""

import numpy as np
import pytest
from footwork import api
from support import judge, stage, takes

BODIES = ["human-female", pytest.param("AnimationLibrary", marks=pytest.mark.slow)]


def _went(rig, names, x, y, **settings):
    size = api.setup_character(rig).size
    goal = takes.go(rig, x * size, y * size, **settings)
    api.solve_take([rig])
    return goal, judge.record(rig, names, takes.frames_of(rig))


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize(
    ("x", "y"),
    [(0.7, 0)]
    + [
        pytest.param(*place, marks=pytest.mark.slow)
        for place in [
            (0, -0.5),
            (0, -1),
            (0, 0.5),
            (0, 1),
            (-1, 0),
            (-1.5, -1.5),
            (0, -4),
            (4, 0),
            (0, -9),
            (0, 2),
            (1.5, 1.5),
            (0, 3),
        ]
    ],
)
def test_standing_to_standing_wastes_no_time(name, x, y):
    rig, names = stage.load_character(name)
    goal, take = _went(rig, names, x, y)
    assert (len(take.legs) - 1) / 30 <= 1.2 + np.hypot(x, y) / take.scale / 1.25
    judge.assert_planted(take)
    assert judge.measure().peak_acceleration(take) <= 85
    assert takes.miss(rig, takes.frames_of(rig)[-1], goal, names) < 0.03
    for first, second in ((0, 1), (-2, -1)):
        assert judge.farthest(take.legs[first], take.legs[second]) < 0.003, "it is at rest"


@pytest.mark.slow
def test_the_weight_shifts_before_a_step_and_the_feet_stop_staggered():
    rig, names = stage.load_character("human-female")
    _, take = _went(rig, names, 0, -3)
    ankles = take.legs[:, :, 2]
    moved = np.linalg.norm(ankles - ankles[0], axis=-1) > 0.05
    lifts = int(moved.any(axis=1).argmax())
    standing = int(moved[lifts].argmin())
    hips = take.legs[:, :, 0].mean(axis=1)
    assert (hips[lifts, 0] - hips[0, 0]) * np.sign(ankles[0, standing, 0] - hips[0, 0]) > 0.015
    assert 0.07 < abs(ankles[-1, 0, 1] - ankles[-1, 1, 1]) < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("name", BODIES)
def test_a_run_leans_as_it_gathers_speed(name):
    rig, names = stage.load_character(name)
    _, take = _went(rig, names, 0, -12, gait="RUN")
    acting = judge.acting()
    assert 15 <= acting.trunk_tilt_deg(take)[: round(1.5 * 30)].max() <= 35
    assert acting.speed(take)[45] > 2.5


@pytest.mark.slow
@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize("is_routed", [False, True])
def test_stairs_are_not_sharp(name, is_routed):
    rig, names = stage.load_character(name)
    size = api.setup_character(rig).size
    ground, length = stage.stairs(size, 0.28 * size)
    take = _went(rig, names, length / size, 0)[1] if is_routed else judge.record(rig, names, stage.walk(length))
    judge.assert_planted(take, ground)
    assert judge.measure().peak_acceleration(take) <= 65
