"""What the sidebar's clicks and the Timeline's drags do to a take."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism, add_prop
from footwork.scene.lookup import active_rig, beats_using
from support import judge, stage, takes

ops = bpy.ops.footwork


def bars(rig):
    return [(bar.start, bar.end) for bar in api.bars_of(rig, bpy.context.scene)]


def frames(rig):
    return [(beat.frame_start, beat.frame_end) for beat in rig.footwork.beats if beat.use]


def dragged(rig, index, grip, by):
    """Returns the bars that the drag shows, and the frames that Solve then gives."""
    ops.drag_beat(index=index, grip=grip, frames=by)
    shown = bars(rig)
    api.solve_take(rig)
    assert bars(rig) == frames(rig)
    return shown, frames(rig)


@pytest.mark.slow
def test_a_dragged_end_sets_an_arrival_or_a_wait_and_solve_gives_the_frames_shown(rig):
    takes.go(rig, 0, -2, stop=True)
    api.add_beat(rig, "WAIT", seconds=1)
    api.solve_take(rig)
    (start, join), (_, end) = frames(rig)
    assert bars(rig) == frames(rig)
    assert dragged(rig, 0, "END", 15) == ([(start, join + 15), (join + 15, end + 15)],) * 2
    assert rig.footwork.beats[0].use_arrival and rig.footwork.walk.arrival_frame == join + 15
    assert dragged(rig, 1, "END", -15) == ([(start, join + 15), (join + 15, end)],) * 2
    assert rig.footwork.beats[1].seconds == pytest.approx(0.5)
    assert dragged(rig, 1, "START", 10) == ([(start, join + 25), (join + 25, end + 10)],) * 2


@pytest.mark.parametrize("grip", ["START", "MIDDLE", "END"])
def test_a_drag_that_comes_back_changes_nothing(rig, grip):
    takes.go(rig, 0, -1)
    api.add_beat(rig, "WAIT", frame_start=90)
    before = judge.file_state()
    for index in range(2):
        drag = api.grab_bar(rig, index, grip)
        assert all(drag.move(by) for by in (7, -500, 30)) and judge.file_state() != before
        drag.move(0)
        assert judge.file_state() == before


def test_a_ticked_arrival_begins_on_the_frame_that_the_beat_ends_on(rig):
    api.add_beat(rig, "WAIT", seconds=6)
    takes.go(rig, 0, -1)
    api.solve_take(rig)
    before = frames(rig)
    rig.footwork.beats[1].use_arrival = True
    assert rig.footwork.walk.arrival_frame == before[1][1]
    api.solve_take(rig)
    assert frames(rig) == before


def test_a_cancelled_drag_leaves_nothing_stale(rig):
    takes.go(rig, 0, -1)
    api.solve_take(rig)
    drag = api.grab_bar(rig, 0, "END")
    assert drag.move(12) and rig.footwork.beats[0].is_stale
    drag.move(0)
    assert not api.stale_reasons(rig) and not rig.footwork.walk.use_arrival


def test_a_clip_is_trimmed_by_the_frames_that_its_ends_are_dragged(rig):
    beat = api.add_beat(rig, "CLIP", source=takes.clip(rig), cut=True)
    api.solve_take(rig)
    length = beat.frame_end - beat.frame_start
    for grip, by, shorter in (("END", -20, 20), ("START", 10, 30), ("END", 500, 10), ("START", -500, 0)):
        shown, solved = dragged(rig, 0, grip, by)
        assert np.abs(np.ravel([shown, solved]) - (1, 1 + length - shorter) * 2).max() <= 1
    assert beat.trim_start == beat.trim_end == 0


@pytest.mark.slow
def test_the_moment_under_the_playhead_is_the_one_that_meets_the_mark(rig, scene):
    def feet(frames):
        return judge.joints(rig, ["foot.L", "foot.R"], frames)[..., 2]

    api.add_beat(rig, "WAIT")
    beat = api.add_beat(rig, "CLIP", source=takes.clip(rig), trim_start=0.5, trim_end=2.5)
    with judge.refused("Solve first"):
        ops.mark_at_playhead()
    api.solve_take(rig)
    with judge.refused("does not play on this frame"):
        ops.mark_at_playhead()
    to_go = 20  # frames
    pose = feet([beat.frame_end - to_go])
    scene.frame_set(beat.frame_end - to_go)
    ops.mark_at_playhead()
    beat.target = stage.empty("Mark", (1, -6, 0))
    api.solve_take(rig)
    assert takes.miss(rig, beat.frame_end - to_go, beat.target) < 0.03
    assert np.abs(feet([beat.frame_end - to_go]) - pose).max() < 0.002


@pytest.mark.slow
def test_keys_are_trimmed_and_a_locked_beat_moves_only_whole(rig):
    takes.go(rig, 0, -1.5, stop=True)
    api.solve_take(rig)
    beat = rig.footwork.beats[0]
    end = beat.frame_end
    beat.is_locked = True
    with judge.refused("locked"):
        ops.drag_beat(index=0, grip="END", frames=5)
    before = judge.joints(rig, ["foot.L"], range(1, end))
    assert dragged(rig, 0, "MIDDLE", 12) == ([(13, end + 12)],) * 2
    assert judge.farthest(judge.joints(rig, ["foot.L"], range(13, end + 12)), before) < 1e-4

    other = api.add_character()
    keys = api.add_beat(other, "KEYS", action=beat.result.copy(), cut=True)
    assert dragged(other, 0, "END", -15) == ([(1, end - 15)],) * 2
    assert keys.trim_end == pytest.approx((end - 16) / 30)


def test_new_footprints_begin_where_the_beat_before_ends_wherever_the_playhead_is(rig):
    takes.go(rig, 2, 0, stop=True)
    api.solve_take(rig)
    beat = api.beat_to_fill(rig, "FOOTPRINTS")
    assert api.beat_to_fill(rig, "FOOTPRINTS") == beat, "a blank one serves"
    api.add_path(rig)
    api.share_settings(rig)
    prints = stage.prints_of(rig)[0]
    assert np.abs(prints.positions[:2, :2].mean(axis=0) - (2, 0)).max() < 0.12 and prints.positions[-1, 0] > 7
    assert beat.curve and beat.footprints
    assert api.beat_to_fill(rig, "FOOTPRINTS").footprints is None and rig.footwork.beats[1].footprints


def test_a_place_is_moved_or_added_and_its_marker_finds_its_beat(rig):
    mug = add_prop("Mug", (1, -1, 0), (0.1, 0.1, 0.1))
    takes.go(rig, 0, -1)
    api.add_put_down(rig, mug, (2, 0, 0))
    moved = api.add_put_down(rig, mug, (3, 0, 0), reuses=True)
    assert moved.target.name == "Mug Place" and moved.target.location.x == pytest.approx(3)
    rig.footwork.active_beat = 0
    added = api.add_put_down(rig, mug, (4, 0, 0))
    assert beats_using(added.target, rig) == [1] and beats_using(mug, rig) == [1, 2]
    assert active_rig(bpy.context) == rig
    stage.activate(add_prop("Box", (5, 5, 0), (1, 1, 1)))
    assert active_rig(bpy.context) == rig, "the take stays in the sidebar while its set is built"


@pytest.mark.slow
def test_follow_through_leaves_the_hand_on_what_one_beat_fetches_and_puts_down(rig):
    mug = add_prop("Mug", (0, -1, 0.85), (0.07, 0.07, 0.12))
    for x in (0, 3):
        add_obstacle("Table", (x, -1.2, 0), (0.8, 0.6, 0.85))
    api.add_put_down(rig, mug, (3, -1, 0.85))
    api.add_pass(rig, "OVERLAP")
    api.solve_take(rig)
    planned = rig.footwork.plan.planned
    apart = [
        [
            (rig.matrix_world @ rig.pose.bones[f"hand.{side}"].head - mug.matrix_world.translation).length
            for side in "LR"
        ]
        for _ in judge.each_frame(rig, range(planned["Grab"].frame_end, planned["Release"].frame_start))
    ]
    assert np.ptp(apart, axis=0).min() < 0.003


@pytest.mark.slow
def test_a_way_leads_over_the_place_that_a_later_character_leaves(rig):
    add_ground(add_prism("Gangway", np.array([(-1.0, 0), (10, 0)]), 1.0))
    other = api.add_character()
    other.location.x = 3
    goals = {each: takes.go(each, x, 0) for each, x in ((rig, 6), (other, 9))}
    bpy.context.view_layer.update()
    api.solve_take([rig, other])
    assert all(takes.miss(each, takes.frames_of(each)[-1], goal) < 0.01 for each, goal in goals.items())
    frames = takes.frames_of(rig)
    assert np.linalg.norm(takes.hips(rig, frames) - takes.hips(other, frames), axis=1).min() > 0.5


def test_a_bad_file_leaves_the_clip_beat_as_it_was(rig, tmp_path):
    api.add_beat(rig, "CLIP", source=takes.clip(rig))
    (tmp_path / "Empty.bvh").touch()
    before = judge.file_state()
    with judge.refused("Empty.bvh"):
        ops.load_clip(filepath=str(tmp_path / "Empty.bvh"))
    assert judge.file_state() == before
