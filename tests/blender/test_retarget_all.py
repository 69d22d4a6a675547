"""Folders, files and actions become named actions, and nothing else changes."""

import shutil

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.keys import actions
from mathutils import Matrix
from support import clips, control_rigs, judge, rooms, stage, studio
from support.control_rigs import Limb, Plan

RUN = "locomotion-accad/Male1_C03_Run.bvh"


@pytest.fixture
def folder(tmp_path):
    shutil.copy(clips.capture(RUN), tmp_path / "Run.bvh")
    shutil.copy(stage.shared("data/odd-clips/plain.bvh"), tmp_path / "歩く.bvh")
    (tmp_path / "Empty.bvh").touch()
    (tmp_path / "Short.bvh").write_bytes(clips.capture(RUN).read_bytes()[:9000])
    (tmp_path / "Letter.docx").write_text("no clip")
    return tmp_path


def playing(rig, action):
    actions.assign(rig.animation_data_create(), action)
    return range(1, round(action.frame_range[1]) + 1)


def test_a_folder_gives_named_actions_and_names_the_bad_files(rig, folder):
    rig.location = 3, 1, 0
    result = api.retarget_all(rig, folder)
    assert [action.name for action in result.actions] == ["Run", "歩く"]
    assert [note.split('"')[1] for note in result.notes] == ["Empty.bvh", "Letter.docx", "Short.bvh"]
    assert result.left_out == 3
    assert not (rig.footwork.beats or rig.footwork.library or judge.playing(rig))
    take = judge.record(rig, stage.PLAIN_NAMES, playing(rig, result.actions[1]))
    judge.assert_planted(take)
    start, end = take.legs[[0, -1], :, 0, :2].mean(axis=1)
    assert judge.farthest(start, (3, 1)) < 0.05 and end[1] < 0.5, "it sets off from the rig, the way that it faces"


def test_no_action_is_overwritten_and_all_are_saved(rig, folder, reopen):
    mine = api.retarget_all(rig, [folder / "Run.bvh"]).actions[0]
    actions.curves_of(mine)[0].keyframe_points[0].co.y += 1
    keys = judge.keys(mine)
    for _ in range(2):
        assert bpy.ops.footwork.retarget_all(directory=str(folder), files=[{"name": "Run.bvh"}]) == {"FINISHED"}
    reopen()
    assert len(bpy.data.actions) == 3 and judge.same_keys(judge.keys(bpy.data.actions["Run"]), keys)


@pytest.mark.slow
def test_it_leaves_a_take_alone(rig, folder):
    frames = stage.walk(1.5)
    before = judge.joints(rig, stage.PLAIN_NAMES, frames)
    results = []
    for frame in (frames[0], frames[-1]):
        bpy.context.scene.frame_set(frame)
        results.append(judge.keys(api.retarget_all(rig, str(folder / "Run.bvh")).actions[0]))
    assert judge.same_keys(*results) and not any(api.stale_reasons(rig))
    assert judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, frames), before) == 0


def test_esc_halfway_leaves_nothing_and_progress_rises(rig, folder):
    before = judge.file_state()
    steps = api.retarget_all_job(rig, folder).steps
    shares, answer = [], None
    while not bpy.data.actions:
        step = steps.send(answer)
        shares.append(step if isinstance(step, float) else step.start)
        answer = None if isinstance(step, float) else step.function(*step.arguments, lambda share: None)
    steps.close()
    assert shares == sorted(shares) and 0 < shares[-1] < 1 and judge.file_state() == before


@pytest.mark.parametrize(
    ("sources", "words"),
    [([], "No clips are given"), ("/no/such/walk.bvh", "walk.bvh.*nothing can be read"), ([3], "3 is no clip")],
)
def test_nothing_to_retarget_is_one_sentence(rig, sources, words):
    with pytest.raises(api.FootworkError, match=words):
        api.retarget_all(rig, sources)


@pytest.mark.slow
def test_a_file_of_many_actions_gives_a_set_that_fits_together():
    rig, names = rooms.at_rest("human-female")
    result = api.retarget_all(rig, stage.shared("data/rigs/AnimationLibrary_Godot_Standard.gltf"))
    made = {action.name: action for action in result.actions}
    assert len(made) == 46 and not result.notes
    assert len({frozenset(actions.paths_of(action)) for action in made.values()}) == 1
    for name in (name for name in made if name.endswith("_Loop")):
        frames = playing(rig, made[name])
        assert judge.farthest(*judge.joints(rig, rig.pose.bones.keys(), [frames[0], frames[-1]])) < 1e-3, name
    assert np.ptp(judge.joints(rig, ["root"], playing(rig, made["Walk_Loop"])), axis=0).max() < 1e-4
    assert np.ptp(judge.joints(rig, ["root"], playing(rig, made["Roll_RM"]))[:, 0, 1]) > 2
    entered = judge.joints(rig, names, playing(rig, made["Sitting_Enter"])[-1:])
    assert judge.farthest(entered, judge.joints(rig, names, playing(rig, made["Sitting_Idle_Loop"])[:1])) < 0.03


@pytest.mark.slow
def test_actions_are_read_on_the_armature_that_they_fit(rig):
    source = rooms.at_rest("AnimationLibrary")[0]
    kept = [action for action in bpy.data.actions if action.name.startswith(("Walk_Loop", "Punch_Jab"))]
    bpy.data.batch_remove([action for action in bpy.data.actions if action not in kept])
    made = api.retarget_all(rig, kept).actions
    assert [action.name for action in made] == [f"{action.name} {rig.name}" for action in kept]
    stage.activate(rig)
    assert bpy.ops.footwork.retarget_all(source=source.name) == {"FINISHED"} and len(bpy.data.actions) == 6


@pytest.mark.slow
def test_a_control_rig_gets_keys_on_its_controls(rigify, folder):
    (action,) = api.retarget_all(rigify, folder / "Run.bvh").actions
    assert not any(name.startswith(("DEF-", "MCH-", "ORG-")) for name in judge.keyed_bones(action))
    assert np.ptp(judge.joints(rigify, ["DEF-foot.L"], playing(rigify, action))[:, 0, 1]) > 2


@pytest.mark.slow
def test_a_large_folder_is_solved_beside_the_importer_to_the_same_keys(rig, folder):
    alone = judge.keys(api.retarget_all(rig, folder / "Run.bvh").actions[0])
    for number in range(6):
        shutil.copy(folder / "Run.bvh", folder / f"Run {number}.bvh")
    (folder / "Arm.bvh").write_text(
        "HIERARCHY\n"
        + "".join(
            f"{'JOINT' if at else 'ROOT'} j{at}\n{{\nOFFSET 0 1 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n"
            for at in range(5)
        )
        + "End Site\n{\nOFFSET 0 1 0\n"
        + "}\n" * 6
        + "MOTION\nFrames: 9\nFrame Time: 0.1\n"
        + ("5 " * 15 + "\n") * 9
    )
    result = api.retarget_all(rig, folder)
    assert len(result.actions) == 8 and judge.same_keys(judge.keys(result.actions[3]), alone)
    assert [note.split('"')[1] for note in result.notes] == ["Arm.bvh", "Empty.bvh", "Letter.docx", "Short.bvh"]
    assert "two-legged" in result.notes[0]


@pytest.mark.slow
def test_an_action_of_two_controls_is_a_clip_and_a_keys_beat_plays_the_empties():
    source = control_rigs.build(Plan()).rig
    for side in "LR":
        bone = source.pose.bones[f"handle hand.{side}"]
        for frame, place in ((1, (0.45, -0.2, 1.2)), (20, (0.2, -0.35, 1.3))):
            bone.matrix = (
                Matrix.Translation(np.multiply(place, (1 if side == "L" else -1, 1, 1)))
                @ Matrix(bone.bone.matrix_local.to_3x3()).to_4x4()
            )
            bone.keyframe_insert("location", frame=frame)
    hands = judge.joints(source, ["hand.L", "hand.R"], [1, 20])
    rig = control_rigs.build(Plan(arms=[Limb(space="empty", pole="empty")] * 2)).rig
    result = api.retarget_all(rig, source)
    assert len(result.actions) == 1 and "Keys beat" in result.notes[0] and not result.left_out
    api.add_beat(rig, "KEYS", action=result.actions[0])
    api.solve_take([rig])
    assert judge.farthest(judge.joints(rig, ["hand.L", "hand.R"], [1, 20]), hands) < 0.06


@pytest.mark.slow
def test_an_elbow_that_ik_bends_askew_still_gets_to_its_place():
    rig, _ = studio.load("mesh2motion")
    source = stage.load_character("AnimationLibrary")[0]
    wanted = [each for each in bpy.data.actions if each.name.startswith(("Punch_Cross", "Jog_Fwd_Loop"))]
    result = api.retarget_all(rig, wanted, armature=source)
    assert len(result.actions) == 2 and not result.notes
