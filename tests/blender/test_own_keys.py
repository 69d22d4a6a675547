"""The animator owns what they touch."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.keys import actions, stamps
from support import judge, rigs, stage, takes
from support.stage import PLAIN_NAMES
from support.tools import WHOLE, Task

ops = bpy.ops.footwork
NO_CUT = 110  # m/s²
NOD = (0.92, 0.39, 0, 0)


def move_a_key(action):
    key = takes.curve_of(action).keyframe_points[1]
    key.co.y += 0.2


def move_a_handle(action):
    key = takes.curve_of(action).keyframe_points[1]
    key.handle_right_type = "FREE"
    key.handle_right.y += 0.2


def hold_a_key(action):
    takes.curve_of(action).keyframe_points[1].interpolation = "CONSTANT"


def add_noise(action):
    takes.curve_of(action).modifiers.new("NOISE").strength = 0.05


def rename(action):
    action.name = "Mine"


EDITS = [move_a_key, move_a_handle, hold_a_key, add_noise, rename]


@pytest.fixture
def shot(rig):
    """Three walks. Returns the first goal."""
    first = takes.go(rig, 0, -3)
    takes.go(rig, 3, -5)
    takes.go(rig, 6, -3)
    api.solve_take(rig)
    return first


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
def test_an_edit_locks_its_beat_which_plays_on_while_its_neighbours_join_it(rig, shot, edit, reopen):
    beat = rig.footwork.beats[1]
    edit(beat.result)
    frames = range(beat.frame_start, beat.frame_end + 1)
    before = judge.joints(rig, [*PLAIN_NAMES, "head"], frames)
    shot.location.x += 0.3
    rig.footwork.beats[2].target.location.y += 2
    rig = reopen()
    assert "locked" in api.solve_take(rig).notes[0] and rig.footwork.beats[1].is_locked
    assert judge.farthest(judge.joints(rig, [*PLAIN_NAMES, "head"], frames), before) < 1e-3
    assert takes.sharpest(rig) < NO_CUT and takes.miss(rig, 999, rig.footwork.beats[2].target) < 0.01
    assert api.solve_take(rig).count == 0


@pytest.mark.parametrize("tool", WHOLE)
def test_a_tools_own_bake_keeps_the_edited_action_and_says_where(rig, tool):
    operator = Task(rig).set(tool)
    operator()
    move_a_key(edited := rig.footwork.bake)
    keys = judge.keys(edited)
    assert not api.solve_again().lines and judge.same_keys(judge.keys(rig.footwork.bake), keys)
    operator()
    assert rig.footwork.bake != edited and edited.use_fake_user and judge.same_keys(judge.keys(edited), keys)
    assert len(rig.footwork.beats) == 1 and not rig.footwork.beats[0].is_locked


@pytest.mark.slow
def test_unlocking_keeps_the_edited_action_under_a_fake_user(rig, shot):
    beat = rig.footwork.beats[1]
    pristine = judge.keys(beat.result)
    move_a_key(edited := beat.result)
    api.solve_take(rig)
    beat.is_locked = False
    assert edited.name in " ".join(api.solve_take(rig).notes) and edited.use_fake_user
    assert judge.same_keys(judge.keys(beat.result), pristine) and edited not in judge.playing(rig)


def test_lifted_edits_move_with_their_beat(rig, shot):
    def nods():
        beat = rig.footwork.beats[1]
        turned = np.array(judge.channel(rig, "head", "rotation_quaternion", beat.frame_start + 20))
        return turned[1] - takes.curve_of(beat.result).evaluate(beat.frame_start + 20)

    beat = rig.footwork.beats[1]
    takes.curve_of(beat.result).keyframe_points[20].co.y += 0.2
    api.solve_take(rig)
    edited, start = judge.joints(rig, [*PLAIN_NAMES, "head"], takes.frames_of(rig)), beat.frame_start
    ops.lift_edits(index=1)
    assert (
        not beat.is_locked
        and judge.farthest(judge.joints(rig, [*PLAIN_NAMES, "head"], takes.frames_of(rig)), edited) < 1e-4
    )
    shot.location.y -= 1.5
    api.solve_take(rig)
    assert beat.frame_start > start + 15 and nods() == pytest.approx(0.2, abs=0.03)


def test_a_renamed_result_is_never_overwritten(rig):
    first = api.retarget(rig, takes.clip(rig)).action
    first.name, first.use_fake_user, keys = "Stroll", True, judge.keys(first)
    api.retarget(rig, takes.clip(rig, "locomotion-cmu16/16_35.bvh"))
    assert rig.footwork.bake != first and judge.same_keys(judge.keys(bpy.data.actions["Stroll"]), keys)


def test_a_result_with_a_second_user_is_never_overwritten(rig):
    goal = takes.go(rig, 0, -2.5)
    api.solve_take(rig)
    user = stage.empty("Other").animation_data_create()
    actions.assign(user, rig.footwork.bake)
    keys = judge.keys(user.action)
    goal.location.x += 1
    api.solve_take(rig)
    assert judge.same_keys(judge.keys(user.action), keys) and takes.miss(rig, 999, goal) < 0.01


@pytest.mark.parametrize("change", ["keys", "strip", "scaled"])
def test_shifted_keys_and_a_moved_strip_keep_their_timing(rig, change):
    rig.footwork.output = "ACTION" if change == "keys" else "NLA"
    frames = stage.walk(3)
    if change == "keys":
        takes.shift_keys(rig.footwork.bake, 50)
    else:
        strip = takes.strip_of(rig.footwork.beats[0])
        strip.frame_start_ui += 50
        strip.scale = 1.5 if change == "scaled" else 1
    shown = range(1, 2 * frames[-1] + 50, 3)
    before = judge.joints(rig, PLAIN_NAMES, shown)
    for _ in range(2):
        api.solve_again()
        assert judge.farthest(judge.joints(rig, PLAIN_NAMES, shown), before) < 1e-3
    assert rig.footwork.beats[0].frame_start == 51 and rig.footwork.beats[0].is_locked == (change == "scaled")


def test_a_moved_strip_fixes_its_beat_and_the_one_before_waits(rig):
    rig.footwork.output = "NLA"
    takes.go(rig, 0, -3, stop=True)
    takes.go(rig, 3, -3)
    api.solve_take(rig)
    start = rig.footwork.beats[1].frame_start
    takes.strip_of(rig.footwork.beats[1]).frame_start_ui += 40
    api.solve_take(rig)
    assert rig.footwork.beats[1].frame_start == start + 40 and takes.sharpest(rig) < NO_CUT


def test_a_gesture_plays_over_a_walk(rig, scene):
    bones = ("head", "forearm.L", "index_01.L")
    for bone in bones:
        rigs.key_pose(rig, bone, "rotation_quaternion", {40: (1, 0, 0, 0), 60: NOD, 80: (1, 0, 0, 0)})
    scene.frame_set(1)
    goal = api.place_goal(rig, (0, -5, 0))
    bake = api.walk_to(rig)
    assert all(judge.channel(rig, bone, "rotation_quaternion", 60) == pytest.approx(NOD, abs=1e-4) for bone in bones)
    assert [beat.kind for beat in rig.footwork.beats] == ["GO"] and takes.miss(rig, bake.frame_end, goal) < 0.01
    swing = [judge.channel(rig, "forearm.L", "rotation_quaternion", frame) for frame in range(92, 125, 4)]
    assert np.ptp(swing, axis=0).max() > 0.02, "the arm swings again after it"
    assert takes.sharpest(rig) < NO_CUT and api.solve_take(rig).count == 0


@pytest.mark.skipif(bpy.app.version < (4, 4, 0), reason="actions have no slots")
def test_a_longer_slot_of_another_object_does_not_bring_the_body_back(rig, scene):
    action = rigs.key_pose(rig, "pelvis", "location", {1: (0, 0, 0), 10: (0, -0.02, 0)})
    other = stage.empty("Other")
    actions.assign(other.animation_data_create(), action, action.slots.new("OBJECT", "Other"))
    stage.key(other, "location", {1: (0, 0, 0), 900: (1, 0, 0)})
    goal = api.place_goal(rig, (0, -3, 0))
    api.walk_to(rig, 10)
    assert takes.miss(rig, 800, goal) < 0.01


def test_a_muted_track_plays_again_or_is_named(rig):
    rig.footwork.output = "NLA"
    api.place_goal(rig, (0, -3, 0))
    api.walk_to(rig)
    rig.animation_data.nla_tracks[0].mute = True
    assert "muted" in api.solve_take(rig).notes[0]
    goal = api.place_goal(rig, (2, -2, 0))
    assert not api.walk_to(rig, 1).notes and takes.miss(rig, 999, goal) < 0.01


@pytest.mark.slow
def test_a_key_after_the_end_of_a_walk_stays_when_another_turns_off_from_it(rig):
    api.place_goal(rig, (0, -5, 0))
    walk = api.walk_to(rig).action
    rigs.key_pose(rig, "head", "rotation_quaternion", {600: NOD})
    goal = api.place_goal(rig, (3, -3, 0))
    end = api.walk_to(rig, 70).frame_end
    assert tuple(judge.keys(walk)['pose.bones["head"].rotation_quaternion', 1][-1]) == pytest.approx((600, NOD[1]))
    assert takes.miss(rig, end, goal) < 0.01 and takes.sharpest(rig) < NO_CUT


def own_walk(rig, first, start, end):
    """An action of the animator's, which is not on the rig."""
    api.footprints_from_curve(rig, stage.poly_curve([start, end]))
    action = api.bake_footprints(rig, first).action.copy()
    stamps.disown(action)
    api.remove_beat(rig, 0)
    return action


@pytest.mark.slow
def test_a_walk_joins_the_animators_keys_on_either_side_and_leaves_them_alone(rig):
    before, after = own_walk(rig, 1, (0, 0), (0, -3)), own_walk(rig, 330, (4, -5), (7, -5))
    data = rig.animation_data
    for action in (before, after):
        strip = data.nla_tracks.new().strips.new(action.name, int(action.frame_range[0]), action)
        strip.extrapolation = "HOLD_FORWARD"
    frames = [*range(1, 60, 5), *range(330, 420, 5)]
    played, keys = judge.joints(rig, PLAIN_NAMES, frames), judge.keys(after)
    api.place_goal(rig, (2, -5, 0))
    api.walk_to(rig, 60)
    assert [beat.kind for beat in rig.footwork.beats] == ["KEYS", "GO", "KEYS"]
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), played) < 1e-5
    assert judge.same_keys(judge.keys(after), keys) and takes.sharpest(rig) < NO_CUT
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, takes.frames_of(rig)))


@pytest.mark.slow
def test_later_keys_of_the_same_action_are_walked_to(rig, scene):
    action = own_walk(rig, 1, (0, 0), (0, -2))
    for curve in actions.curves_of(action):
        for frame in (400, 420):
            curve.keyframe_points.insert(frame, curve.evaluate(1))
    actions.assign(rig.animation_data, action)
    played = judge.joints(rig, PLAIN_NAMES, [400, 410])
    goal = api.place_goal(rig, (2, -3, 0))
    api.walk_to(rig, 120)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, [400, 410]), played) < 1e-5
    assert min(np.linalg.norm(takes.hips(rig, range(120, 400, 2)) - goal.location.xy, axis=1)) < 0.12
    assert takes.sharpest(rig) < NO_CUT


@pytest.mark.slow
def test_edit_poses_makes_the_action_active_and_solve_takes_it_off(rig):
    action = own_walk(rig, 1, (0, -3), (0, -5))
    takes.go(rig, 0, -2)
    api.add_beat(rig, "KEYS", action=action)
    takes.go(rig, 3, -5)
    api.solve_take(rig)
    ops.edit_poses(index=1)
    assert rig.animation_data.action == action
    rigs.key_pose(rig, "head", "rotation_quaternion", {30: NOD})
    api.solve_take(rig)
    assert [beat.kind for beat in rig.footwork.beats] == ["GO", "KEYS", "GO"] and rig.animation_data.action != action
    start = rig.footwork.beats[1].frame_start
    assert judge.channel(rig, "head", "rotation_quaternion", start + 29) == pytest.approx(NOD, abs=1e-4)


def test_a_key_on_the_frame_of_an_earlier_beat_goes_to_that_beat(rig, shot):
    last = rig.footwork.beats[2]
    keys, before = judge.keys(last.result), judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5])
    assert rigs.key_pose(rig, "head", "rotation_quaternion", {40: NOD}) == last.result
    api.solve_take(rig)
    assert judge.channel(rig, "head", "rotation_quaternion", 40) == pytest.approx(NOD, abs=1e-4)
    assert [beat.is_locked for beat in rig.footwork.beats] == [True, False, False]
    assert judge.same_keys(judge.keys(last.result), keys)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5]), before) < 1e-3


def test_keys_on_a_new_channel_make_one_curve_however_many_solves_lie_between(rig, shot):
    for frame, size in ((40, 1.0), (120, 1.4), (200, 1.0)):
        rigs.key_pose(rig, "head", "scale", {frame: (size,) * 3})
        api.send_keys_home(rig)
        assert takes.sharpest(rig, range(30, 210)) < NO_CUT
        api.solve_take(rig)
    assert [judge.channel(rig, "head", "scale", frame)[0] for frame in (40, 120, 200)] == pytest.approx([1, 1.4, 1])
    assert not any(beat.is_locked for beat in rig.footwork.beats) and len(bpy.data.actions) == 4


@pytest.mark.slow
@pytest.mark.parametrize("end", [0, -1])
def test_a_neighbour_does_not_overshoot_a_key_that_was_moved_on_the_join(rig, shot, end):
    key = takes.curve_of(rig.footwork.beats[1].result, "upper_arm.L").keyframe_points[end]
    frames = range(round(key.co.x) - 15, round(key.co.x) + 16)
    before = judge.joints(rig, ["forearm.L"], frames)
    key.co.y += 0.2
    api.solve_take(rig)
    moves = np.linalg.norm(judge.joints(rig, ["forearm.L"], frames) - before, axis=-1)
    assert 0.05 < moves.max() < 1.15 * moves[15]


@pytest.mark.slow
def test_lifted_edits_that_reach_the_ends_of_their_beats_fade(rig, shot):
    for beat in rig.footwork.beats[1:]:
        for key in takes.curve_of(beat.result, "upper_arm.L").keyframe_points:
            key.co.y += 0.15
    for index in (1, 2):
        api.lift_edits(rig, index)
    api.solve_take(rig)
    assert takes.sharpest(rig) < 85 and {beat.edits for beat in rig.footwork.beats[1:]} < set(judge.playing(rig))


@pytest.mark.slow
def test_a_locked_beat_that_is_moved_to_the_top_and_back_changes_nothing(rig, shot):
    before = judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5])
    rig.footwork.beats[1].is_locked = True
    for places in ((1, 0), (0, 1)):
        api.move_beat(rig, *places)
        api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5]), before) < 1e-3


@pytest.mark.slow
def test_a_beat_that_is_locked_in_place_is_joined_and_another_travel_is_refused(rig, shot):
    rig.footwork.travel = "IN_PLACE"
    api.solve_take(rig)
    before = judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5])
    rig.footwork.beats[1].is_locked = True
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5]), before) < 1e-3
    rig.footwork.travel = "ROOT"
    with pytest.raises(api.FootworkError, match="locked with Travel on In Place"):
        api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5]), before) < 1e-3


@pytest.mark.parametrize("where", ["within", "after"])
def test_a_few_keys_of_the_body_over_a_solved_take_play_where_they_were_seen(rig, where):
    rig.footwork.output = "NLA"
    takes.go(rig, 0, -3)
    api.solve_take(rig)
    start = 50 if where == "within" else rig.footwork.beats[0].frame_end + 30
    place = np.array(judge.channel(rig, "pelvis", "location", start))
    rigs.key_pose(rig, "pelvis", "location", {start: place, start + 10: place - (0, 0.02, 0), start + 20: place})
    frames = range(start, start + 21, 10)
    seen = judge.joints(rig, PLAIN_NAMES, frames)
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), seen) < 1e-4
    assert [beat.kind for beat in rig.footwork.beats] == (["GO"] if where == "within" else ["GO", "KEYS"])
    assert takes.sharpest(rig) < NO_CUT and api.solve_take(rig).count == 0


@pytest.mark.parametrize("how", ["activated", "keyed", "shifted"])
def test_a_gesture_can_be_changed_after_a_solve(rig, how):
    wave = rigs.key_pose(rig, "forearm.L", "rotation_quaternion", {30: (1, 0, 0, 0), 45: NOD, 60: (1, 0, 0, 0)})
    takes.go(rig, 0, -4)
    api.solve_take(rig)
    if how == "shifted":
        takes.shift_keys(wave, 60)
    else:
        actions.assign(rig.animation_data, wave if how == "activated" else None)
        rigs.key_pose(rig, "forearm.L", "rotation_quaternion", {105: NOD})
    api.solve_take(rig)
    frames = [105] if how == "shifted" else [45, 105]
    assert all(judge.channel(rig, "forearm.L", "rotation_quaternion", at) == pytest.approx(NOD) for at in frames)
    next(track for track in rig.animation_data.nla_tracks if "Gesture" in track.name).mute = True
    assert not api.solve_take(rig).notes and wave not in judge.playing(rig)


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_locked_pass_never_plays_unsaid_over_other_motion(rig, is_kept):
    goal = takes.go(rig, 0, -3)
    row = api.add_pass(rig, "OVERLAP", bones=["neck", "head"])
    api.solve_take(rig)
    takes.curve_of(row.result).keyframe_points[40].co.y += 0.2
    row.is_locked = is_kept
    api.solve_take(rig)
    goal.location.x += 2
    (note,) = api.solve_take(rig).notes
    assert row.is_locked == row.is_stale == is_kept and ("unlock it" if is_kept else "layer") in note
    nods = [judge.channel(rig, "head", "rotation_quaternion", frame)[1] for frame in range(25, 45)]
    assert -np.diff(nods, 2).min() / 2 == pytest.approx(0.2, abs=0.04)


@pytest.mark.slow
def test_a_copy_of_the_active_result_takes_its_place(rig, shot):
    before, last = judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5]), rig.footwork.beats[2]
    original = last.result
    actions.assign(rig.animation_data, copy := original.copy())
    api.solve_take(rig)
    assert len(rig.footwork.beats) == 3 and last.result == copy and last.is_locked and original.use_fake_user
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, takes.frames_of(rig)[::5]), before) < 1e-3


@pytest.mark.parametrize("what", ["one key", "whole pose"])
def test_keys_set_within_a_walk_change_only_their_own_frames(rig, what):
    rig.footwork.output = "NLA"
    takes.go(rig, 0, -4)
    api.solve_take(rig)
    others = [*range(1, 40, 4), *range(70, rig.footwork.beats[0].frame_end, 4)]
    before = judge.joints(rig, PLAIN_NAMES, others)
    bones = [rig.pose.bones["shin.L"]] if what == "one key" else rig.pose.bones
    paths = [(bone, path) for bone in bones for path in ("location", "rotation_quaternion")]
    poses = {}
    for frame in (55,) if what == "one key" else (50, 60):
        bpy.context.scene.frame_set(frame)
        poses[frame] = [getattr(bone, path)[:] for bone, path in paths]
    for at, (bone, path) in enumerate(paths):
        stage.key(bone, path, {frame: values[at] for frame, values in poses.items()})
    seen = judge.joints(rig, PLAIN_NAMES, list(poses))
    api.solve_take(rig)
    assert len(rig.footwork.beats) == 1 and not api.stale_reasons(rig)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, others), before) < 1e-3
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, list(poses)), seen) < 1e-3
    api.add_beat(rig, "WAIT", index=0, seconds=2)
    api.solve_take(rig)
    assert takes.sharpest(rig) < NO_CUT


@pytest.mark.slow
def test_a_copy_made_under_edit_poses_takes_its_beats_place(rig, shot):
    end = takes.frames_of(rig)[-1]
    actions.assign(rig.animation_data, copy := api.edit_poses(rig, 0).copy())
    rigs.key_pose(rig, "head", "rotation_quaternion", {40: NOD})
    api.solve_take(rig)
    assert rig.footwork.beats[0].result == copy and len(rig.footwork.beats) == 3 and takes.frames_of(rig)[-1] == end
    assert judge.channel(rig, "head", "rotation_quaternion", 40) == pytest.approx(NOD, abs=1e-4)


def test_a_gesture_stays_where_its_strip_over_the_beats_is_moved(rig):
    rigs.key_pose(rig, "forearm.L", "rotation_quaternion", {30: (1, 0, 0, 0), 45: NOD, 60: (1, 0, 0, 0)})
    takes.go(rig, 0, -4)
    api.solve_take(rig)
    next(track for track in rig.animation_data.nla_tracks if "Gesture" in track.name).strips[0].frame_start_ui += 30
    for _ in range(2):
        api.solve_take(rig)
        assert judge.channel(rig, "forearm.L", "rotation_quaternion", 75) == pytest.approx(NOD, abs=1e-4)
