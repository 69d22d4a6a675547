"""On a generated Rigify rig the keys go on the controls, as each limb is set."""

import numpy as np
import pytest
from support import judge, stage
from support.rigs import RIGIFY_NAMES


def limb_lengths(take):
    return np.linalg.norm(np.diff(take.legs, axis=2), axis=-1).sum(axis=-1)


@pytest.mark.slow
@pytest.mark.parametrize("pole", [False, True])
def test_one_leg_in_ik_and_one_in_fk_with_stretch_and_a_lock(rigify, pole):
    bones = rigify.pose.bones
    bones["thigh_parent.R"]["IK_FK"] = bones["upper_arm_parent.L"]["IK_FK"] = 1.0
    bones["thigh_parent.L"]["pole_vector"], bones["thigh_parent.L"]["IK_Stretch"] = pole, 1.0
    bones["torso"].lock_rotation[1] = bones["foot_ik.L"].lock_location[0] = True
    rigify.update_tag()
    at_rest = limb_lengths(judge.record(rigify, RIGIFY_NAMES, [1]))
    take = judge.record(rigify, RIGIFY_NAMES, stage.walk(6, gait="RUN"))
    keyed = judge.keyed_bones(rigify.footwork.bake)
    assert {"foot_ik.L", "thigh_fk.R", "hand_ik.R", "forearm_fk.L", "torso", "root"} <= keyed
    assert not {"foot_ik.R", "thigh_fk.L"} & keyed and ("thigh_ik_target.L" in keyed) == pole
    assert not any(name.startswith(("DEF-", "ORG-", "MCH-", "VIS_")) for name in keyed)
    judge.assert_planted(take, walking=False)
    assert np.abs(limb_lengths(take) / at_rest - 1).max() < 0.01


@pytest.mark.slow
def test_ik_and_fk_give_the_same_walk(rigify):
    frames = stage.walk(3)[::5]
    in_ik = judge.joints(rigify, RIGIFY_NAMES, frames)
    for name in (f"{limb}_parent.{side}" for limb in ("thigh", "upper_arm") for side in "LR"):
        rigify.pose.bones[name]["IK_FK"] = 1.0
    rigify.update_tag()
    stage.bake(keep_start=True)
    assert judge.farthest(judge.joints(rigify, RIGIFY_NAMES, frames), in_ik) < 0.015
