"""Controls that are easy to mistake, rigs that are edited after they were read, and causes that must be true."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.rig.digests import rig_digest
from footwork.solvers.errors import FootworkError
from support import control_rigs, judge, rigs, stage
from support.control_rigs import FEET, Limb, Plan
from support.stage import PLAIN_NAMES


def jobs_of(rig):
    api.setup_character(rig)
    return {row.job: row.bone for row in rig.footwork.controls}


def with_rockers(gain):
    rig = control_rigs.build(Plan(legs=[Limb(end="slider")] * 2)).rig
    for curve in rig.animation_data.drivers:
        curve.driver.expression = f"abs(value) * {gain}"
    return rig


def go(rig):
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -2, 0)))
    api.solve_take([rig])
    return range(1, rig.footwork.beats[0].frame_end)


@pytest.mark.slow
@pytest.mark.parametrize("gain", [-30, -10, 2, 7, 10, 30])
def test_a_slider_that_rolls_the_foot_is_not_taken_for_its_handle(gain):
    assert jobs_of(with_rockers(gain))["left_leg_ik"] == "handle foot.L"


def test_an_empty_is_the_handle_of_the_reverse_foot_under_it():
    rig = control_rigs.build(Plan(legs=[Limb(space="empty", end="roll")] * 2)).rig
    api.setup_character(rig)
    assert next(row for row in rig.footwork.controls if row.job == "left_leg_ik").target.name == "handle foot.L"


EDITS = {
    "expression": lambda rig: setattr(rig.animation_data.drivers[0].driver, "expression", "value * 3"),
    "no driver": lambda rig: rig.animation_data.drivers.remove(rig.animation_data.drivers[0]),
    "axis": lambda rig: setattr(rig.pose.bones["foot.L"].constraints[0], "use_x", False),
    "IK limit": lambda rig: setattr(rig.pose.bones["shin.L"], "use_ik_limit_x", True),
    "IK lock": lambda rig: setattr(rig.pose.bones["shin.L"], "lock_ik_z", True),
}


def test_any_edit_to_how_a_rig_works_has_it_read_again_and_a_pose_does_not():
    rig = with_rockers(5)
    seen = [rig_digest(rig, {})]
    rig.pose.bones["centre"].location.z = 0.1
    rig.pose.bones["foot.L"].constraints[0].show_expanded = False
    assert rig_digest(rig, {}) == seen[0]
    for name, edit in EDITS.items():
        edit(rig)
        assert rig_digest(rig, {}) not in seen, name
        seen.append(rig_digest(rig, {}))


@pytest.mark.parametrize(("job", "bone"), [("left_knee", "pole hand.L"), ("head", "handle hand.L"), ("chest", "head")])
def test_a_control_that_does_not_move_its_part_is_refused(job, bone):
    rig = control_rigs.build(Plan()).rig
    api.setup_character(rig)
    next(row for row in rig.footwork.controls if row.job == job).bone = bone
    with pytest.raises(FootworkError, match=f'"{bone}", chosen as the control for .*, does not move'):
        api.setup_character(rig)


@pytest.mark.slow
def test_a_narrow_ik_limit_is_named():
    rig = control_rigs.build(Plan(legs=[Limb(end="slider")] * 2)).rig
    knee = rig.pose.bones["shin.L"]
    knee.use_ik_limit_x, knee.ik_min_x, knee.ik_max_x = True, -0.5, 0.5
    with pytest.raises(FootworkError, match=r'the IK limit on "shin.L"'):
        go(rig)
    knee.use_ik_limit_x = False
    api.solve_take([rig])
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, range(1, rig.footwork.beats[0].frame_end)))


@pytest.mark.slow
def test_keyed_empties_go_along_when_their_armature_is_moved():
    rig = control_rigs.build(Plan(legs=[Limb(space="empty", pole="empty")] * 2)).rig
    standing = judge.joints(rig, FEET, [1])[0]
    go(rig)
    rig.rotation_mode = "XYZ"
    rig.location.x, rig.rotation_euler.z = 1.0, 0.5
    bpy.context.view_layer.update()
    api.solve_take([rig])
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, range(1, rig.footwork.beats[0].frame_end)))
    api.remove_beat(rig, 0)
    matrix = np.array(rig.matrix_world)
    assert np.allclose(judge.joints(rig, FEET, [1])[0], standing @ matrix[:3, :3].T + matrix[:3, 3], atol=1e-3)


@pytest.mark.slow
def test_empties_that_were_left_behind_are_named():
    rig = control_rigs.build(Plan(legs=[Limb(space="empty", pole="empty")] * 2)).rig
    rig.location.x = 1.5
    bpy.context.view_layer.update()
    with pytest.raises(FootworkError, match=r'its IK target "handle foot.." is far away'):
        go(rig)


@pytest.mark.slow
def test_the_same_foot_leads_when_the_goal_is_ahead_within_rounding():
    leading = set()
    for aside in (-2e-4, 0, 2e-4):
        for distance in (0.6, 2):
            stage.fresh_scene()
            rig = control_rigs.bare()
            api.add_beat(rig, "GO", target=stage.empty("Goal", (aside, -distance, 0)))
            api.solve_take([rig])
            feet = judge.joints(rig, ["foot.L", "foot.R"], range(1, 60))
            leading.add(int((np.linalg.norm(feet - feet[0], axis=-1) > 0.05).argmax(axis=0).argmin()))
    assert len(leading) == 1


def test_a_head_is_known_by_a_name_with_a_mark_for_the_middle():
    rig = rigs.unknown_mannequin()
    names = rigs.rename(rig, lambda name: f"{name}.x" if name in ("neck", "head") else name)
    with rigs.editing(rig) as bones:
        hat = bones.new("hat")
        hat.head, hat.tail, hat.parent = bones["head.x"].tail, bones["head.x"].tail * 1.1, bones["head.x"]
    for skin in rig.children:
        if "head.x" in skin.vertex_groups:
            skin.vertex_groups["head.x"].name = "hat"
    api.setup_character(rig)
    assert rig.footwork.bones.head == names["head"]
