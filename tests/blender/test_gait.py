"""The motion is a person's: it lies in the bands of captured walks and runs, and obeys gravity."""

from itertools import combinations

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.solvers.footprints.style import PRESETS
from support import gaits, judge, stage
from support.stage import PLAIN_NAMES


@pytest.mark.parametrize(("gait", "speed"), gaits.SPEEDS)
@pytest.mark.parametrize("name", ["human-female", "AnimationLibrary"])
def test_gait_bands(name, gait, speed):
    figures = gaits.steady_figures(*stage.load_character(name), gait, speed)
    assert figures["speed"] == pytest.approx(speed, rel=0.06)
    assert not {key: figures[key] for key, (low, high) in gaits.BANDS[gait].items() if not low <= figures[key] <= high}


@pytest.mark.slow
@pytest.mark.parametrize(("gait", "limit"), [("WALK", 85), ("RUN", 100)])
def test_starts_turns_and_stops_have_no_pop(gait, limit):
    rig, names = stage.load_character("human-female")
    reach = 3 if gait == "WALK" else 7
    curve = stage.poly_curve(reach * np.array([(0, 0), (1, 0), (1, 1), (2, 1)]), kind="NURBS")
    bpy.ops.footwork.footprints_from_curve(curve=curve.name, gait=gait)
    take = judge.record(rig, names, stage.bake())
    judge.assert_planted(take, walking=gait == "WALK")
    assert judge.measure().peak_acceleration(take) <= limit
    for a, b in ((0, 1), (-2, -1)):
        assert judge.farthest(take.legs[a, :, ::2], take.legs[b, :, ::2]) < 0.002, "it starts and ends at rest"


@pytest.mark.parametrize("gait", ["RUN", "JUMP"])
def test_flight_is_ballistic(rig, scene, gait):
    scene.render.fps = 120
    frames, character = stage.walk(6, gait=gait), api.setup_character(rig)
    prints = stage.prints_of(rig)[0]
    rows = np.flatnonzero(prints.flight_before > 0.09)
    assert len(rows) >= 2
    for row in rows:
        edges = np.array([prints.land[row] - prints.flight_before[row], prints.land[row]]) * 120
        flight = np.arange(np.ceil(edges[0]), edges[1]).astype(int)
        centres = gaits.centre_of_mass(rig, character, frames[0] + flight)
        assert judge.farthest(2 * np.polyfit(flight / 120, centres, 2)[0], np.array([0, 0, -9.81])) < 0.05 * 9.81


def test_a_jump_crouches_before_and_gives_after(rig):
    bpy.ops.footwork.add_footprint(location=(0, -1.2, 0), gait="JUMP")
    frames = stage.bake()
    height = judge.joints(rig, ["pelvis"], frames)[:, 0, 2]
    prints = stage.prints_of(rig)[0]
    take_off, landing = round(prints.lift[0] * 30), round(prints.land[-1] * 30)
    assert height[:take_off].min() < height[0] - 0.1 > height[landing:].min()
    assert height[take_off:landing].max() > height[0] + 0.1
    assert height[-1] == pytest.approx(height[0], abs=0.02)


def test_the_body_leans_into_a_curve_and_the_head_leads(rig):
    angles = np.linspace(0, 1.5 * np.pi, 40)
    curve = stage.poly_curve(4 * np.column_stack([np.cos(angles), np.sin(angles)]))
    bpy.ops.footwork.footprints_from_curve(curve=curve.name, gait="RUN")
    frames, leans, leads = stage.bake(), [], []
    for frame in frames[len(frames) // 3 : 2 * len(frames) // 3]:
        pelvis, head = judge.joints(rig, ["pelvis", "head"], [frame])[0]
        leans.append((pelvis - head)[:2] @ pelvis[:2] / 4 / np.linalg.norm(pelvis - head))
        turns = [
            rig.pose.bones[bone].matrix @ rig.data.bones[bone].matrix_local.inverted() for bone in ("pelvis", "head")
        ]
        leads.append((turns[0].inverted() @ turns[1]).to_euler().z)
    assert np.mean(leans) == pytest.approx(np.sin(np.arctan(3.2**2 / 4 / 9.81)), rel=0.4)
    assert np.mean(leads) > np.radians(8)


@pytest.mark.parametrize(("facing", "left"), [("BACKWARD", (0, -1)), ("LEFT", (-1, 0)), ("RIGHT", (1, 0))])
def test_backward_and_side_steps(rig, facing, left):
    take = judge.record(rig, PLAIN_NAMES, stage.walk(2, facing=facing))
    judge.assert_planted(take)
    assert judge.measure().peak_acceleration(take) <= 85
    across = take.legs[:, 0] - take.legs[:, 1]
    assert (across[:, 0, :2] @ left > 0.15).all(), "the hips keep facing that way"
    assert (across[:, 1:, :2] @ left > 0.09).all(), "knees and ankles never cross"


@pytest.mark.parametrize("angle", [np.pi, -np.pi / 2])
def test_turning_on_the_spot(rig, angle):
    bpy.ops.footwork.turn_on_spot(angle=angle)
    take = judge.record(rig, PLAIN_NAMES, stage.bake())
    judge.assert_planted(take)
    across = take.legs[:, 0, 0] - take.legs[:, 1, 0]
    assert np.diff(np.unwrap(np.arctan2(across[:, 1], across[:, 0]))).sum() == pytest.approx(angle, abs=0.1)
    assert np.abs(take.legs[:, :, 0, :2].mean(axis=1)).max() < 0.2


@pytest.mark.slow
def test_every_style_is_planted_and_differs_from_the_others(rig):
    looks = {}
    for preset in PRESETS:
        rig.footwork.style.preset = preset
        frames = stage.walk(5)
        middle = frames[len(frames) // 3 : 2 * len(frames) // 3]
        take = judge.record(rig, PLAIN_NAMES, middle)
        judge.assert_planted(take)
        figures, head = judge.measure().gait(take), judge.joints(rig, ["head", "pelvis"], middle).mean(axis=0)
        looks[preset] = np.array(  # 1 is a difference that is plain to see
            [figures["speed"] / 0.2, figures["arm_swing_cm"] / 8, figures["sway_cm"] / 3, *(head[0] - head[1]) / 0.05]
            + [head[1, 2] / 0.05]
        )
    assert all(np.abs(looks[a] - looks[b]).max() > 1 for a, b in combinations(looks, 2)), str(looks)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("slider", "value", "figure", "change"),
    [
        ("speed", 1.3, "speed", 0.3),
        ("stride", 0.7, "steps_per_minute", 25),
        ("width", 2.0, "sway_cm", 2),
        ("bounce", 2.0, "bounce_cm", 1),
        ("step_height", 3.0, "knee_deepest_deg", 10),
        ("arm_swing", 2.0, "arm_swing_cm", 10),
        ("weight", 2.5, "knee_straightest_deg", 2),
    ],
)
def test_a_style_slider_does_what_it_says(rig, slider, value, figure, change):
    before = gaits.steady_figures(rig, PLAIN_NAMES, "WALK", 0)
    setattr(rig.footwork.style, slider, value)
    assert gaits.steady_figures(rig, PLAIN_NAMES, "WALK", 0)[figure] > before[figure] + change
