"""Skeletons whose parents, copies or scales hide the body get the motion of the clean one."""

import numpy as np
import pytest
from footwork import api
from footwork.solvers.errors import FootworkError
from mathutils import Vector
from support import control_rigs, judge, rigs, stage
from support.stage import PLAIN_NAMES
from support.tools import TOOLS, Task

JOINTS = [*PLAIN_NAMES, "head", "toe.L"]
FRAMES = range(1, 62, 4)


def anonymous(task):
    numbers = iter(range(999, 0, -1))
    task.renamed = rigs.rename(task.rig, lambda _: f"b{next(numbers)}")


def orphaned(task):
    """As a rig's deforming bones come out of an exporter."""
    with rigs.editing(task.rig) as bones:
        for name in (f"{part}.{side}" for part in ("thigh", "clavicle", "upper_arm") for side in "LR"):
            bones[name].parent = None
    anonymous(task)


def loose_feet(task):
    with rigs.editing(task.rig) as bones:
        for side in "LR":
            bones[f"foot.{side}"].parent = None
            bones[f"shin.{side}"].length *= 2 / 3
    anonymous(task)


def second_legs(task):
    """The skin follows copies of the legs, as it does MMD's D bones."""
    parts = [f"{part}.{side}" for side in "LR" for part in ("thigh", "shin", "foot", "toe")]
    with rigs.editing(task.rig) as bones:
        for name in parts:
            twin = bones.new(f"first {name}")
            twin.head, twin.tail, twin.roll = bones[name].head, bones[name].tail, bones[name].roll
            twin.parent = bones.get(f"first {bones[name].parent.name}") or bones["pelvis"]
    for name in parts:
        constraint = task.rig.pose.bones[name].constraints.new("COPY_ROTATION")
        constraint.target, constraint.subtarget = task.rig, f"first {name}"
        constraint.owner_space = constraint.target_space = "LOCAL"


def done(tool, *changes):
    stage.fresh_scene()
    task = Task(rigs.unknown_mannequin())
    for change in changes:
        change(task)
    task.do(tool)
    return task, judge.joints(task.rig, list(map(task.bone, JOINTS)), FRAMES), judge.skin(task.rig, 17)


@pytest.mark.slow
@pytest.mark.parametrize("change", [orphaned, loose_feet, second_legs])
@pytest.mark.parametrize("tool", [tool for tool in TOOLS if tool != "simulate"])
def test_one_body_moves(tool, change):
    _, joints, skin = done(tool)
    _, odd_joints, odd_skin = done(tool, change)
    assert judge.farthest(odd_joints, joints) < 0.001 and judge.farthest(odd_skin, skin) < 0.002


@pytest.mark.parametrize("tool", ["bake_footprints", "bake_pins", "drag"])
def test_a_game_engines_ik_bones_follow_their_limbs(tool):
    markers = {"ik_foot_l": "foot.L", "ik_foot_r": "foot.R", "ik_hand_gun": "hand.R", "ik_hand_l": "hand.L"}

    def add_markers(task):
        with rigs.editing(task.rig) as bones:
            for name in ("ik_foot_root", "ik_hand_root", *markers):
                bone = bones.new(name)
                bone.head = bones[markers[name]].head if name in markers else (0, 0, 0)
                bone.tail = bone.head + Vector((0, 0.1, 0))
                above = "ik_hand_gun" if name == "ik_hand_l" else f"{name[:7]}_root" if name in markers else "root"
                bone.parent = bones[above]

    rig = done(tool, add_markers)[0].rig
    assert judge.farthest(*(judge.joints(rig, list(names), FRAMES) for names in (markers, markers.values()))) < 0.001


@pytest.mark.slow
@pytest.mark.parametrize("is_rigged", [False, True])
@pytest.mark.parametrize(
    "scales",
    [{"thigh.L": 1.15, "thigh.R": 1.15}, {"root": 0.8, "head": 1.3}, {"thigh.L": (1, 1.1, 1), "thigh.R": (1, 1.1, 1)}],
    ids=["thighs", "root", "along"],
)
def test_proportions_that_are_set_by_scaling_bones_are_kept(scales, is_rigged):
    rig = control_rigs.build(control_rigs.Plan()).rig if is_rigged else rigs.unknown_mannequin()
    for name, scale in scales.items():
        rig.pose.bones[name].scale = np.broadcast_to(scale, 3)
    if np.ndim(scales.get("thigh.L")):
        api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -2, 0)))
        with pytest.raises(FootworkError, match=r'"thigh.L" is scaled more along one axis.*Inherit Scale to None'):
            api.solve_take([rig])
        api.remove_beat(rig, 0)
        for side in "LR":
            rig.data.bones[f"shin.{side}"].inherit_scale = "NONE"
    if is_rigged and "root" not in scales:  # as the animator would, to stand the longer legs up
        rig.pose.bones["centre"].location.z = 0.05
    thigh = np.linalg.norm(np.diff(judge.now(rig, PLAIN_NAMES[:2]), axis=0))
    frames = stage.walk(2.5)
    take = judge.record(rig, PLAIN_NAMES, frames)
    judge.assert_planted(take)
    assert np.abs(np.linalg.norm(np.diff(take.legs[:, 0, :2], axis=1), axis=-1) - thigh).max() < 0.001
    assert np.allclose(rig.pose.bones[next(iter(scales))].scale, next(iter(scales.values())))
    assert not api.solve_take([rig]).notes and not rig.footwork.beats[0].is_stale
