"""What is picked up comes along through the rest of a take."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_marker, add_obstacle, add_prop
from support import clips, judge, rooms, stage

NAMES = stage.PLAIN_NAMES
HOME = (-0.4, -1.33, 0.75)
SPOT = (0.8, -1.3, 0.75)
MUG = (0.07, 0.07, 0.12)
CRATE = (0.25, 0.25, 0.2)


def on_a_table(size=MUG):
    add_obstacle("Table", (0, -1.5), (2.4, 0.7, 0.75))
    return add_prop("Thing", HOME, size)


class Played:
    """The hands and the item on every frame of a take, and a few more."""

    def __init__(self, rig, item, names=NAMES, last=None):
        self.frames = range(1, (last or rig.footwork.beats[-1].frame_end + 10) + 1)
        corners = np.column_stack([item.bound_box, np.ones(8)]).T
        bones = []
        items = []
        for _ in judge.each_frame(rig, self.frames):
            bones.append([np.array(rig.matrix_world @ rig.pose.bones[name].matrix) for name in names])
            items.append(np.array(item.matrix_world))
        bones = np.array(bones)
        items = np.array(items)
        self.joints = bones[..., :3, 3]
        self.origins = items[:, :3, 3]
        self.ups = items[:, 2, 2] / np.linalg.norm(items[:, :3, 2], axis=1)
        self.corners = (items @ corners)[:, :3].swapaxes(1, 2)
        scale = np.linalg.norm(bones[0, 4, :3, 0])
        self.in_hands = scale * (np.linalg.inv(bones[:, [4, 9]]) @ items[:, None] @ corners)[:, :, :3]

    def slips(self, first, last):
        """The farthest that a corner moves in each hand, the steadier first."""
        during = self.in_hands[first - 1 : last]
        return np.sort(np.linalg.norm(during - during[0], axis=2).max(axis=(0, 2)))

    def peak_near(self, frame):
        rows = slice(max(frame - 9, 0), frame + 8)
        return judge.peak_acceleration(np.hstack([self.joints[rows], self.corners[rows]]))


def go(rig):
    api.add_beat(rig, "GO", target=add_marker("Mark", (-2, 1.5, 0)))


def run(rig):
    api.add_beat(rig, "GO", target=add_marker("Mark", (-7, 4, 0)), gait="RUN")


def footprints(rig):
    api.add_beat(rig, "FOOTPRINTS", curve=stage.poly_curve([(-1, 0.5, 0), (-3.5, 1.5, 0)]))


def wait(rig):
    api.add_beat(rig, "WAIT", seconds=2)


def walking_clip(rig):
    go(rig)
    api.add_beat(rig, "CLIP", source=clips.capture("locomotion-accad/Male1_B3_Walk.bvh"), trim_end=2.5)


def reaching_clip(rig):
    go(rig)
    api.add_beat(rig, "CLIP", source=stage.shared("data/everyday/144_25_reach.bvh"), trim_end=6)


def own_action(rig, place):
    """A walk of the rig's own from this place, which no beat knows of."""
    other = stage.load_character("mannequin")[0]
    api.add_beat(other, "GO", target=add_marker("From", place), stop=True)
    beat = api.add_beat(other, "GO", target=add_marker("To", np.add(place, (-3, 0, 0))))
    api.solve_take([other])
    action = beat.result.copy()
    for name in [key for key, _ in action.items()]:
        del action[name]
    bpy.data.batch_remove([other, *other.children])
    stage.activate(rig)
    return action


def keys(rig):
    action = own_action(rig, (-2, 1.5, 0))
    for curve in judge.curves_of(action):
        for key in curve.keyframe_points:
            key.co_ui.x += 300
    api.add_beat(rig, "KEYS", action=action)


def locked(rig):
    go(rig)
    api.solve_take([rig])
    rig.footwork.beats[-1].is_locked = True


BETWEEN = [wait, go, run, footprints, walking_clip, reaching_clip, keys, locked]


def assert_carried(rig, item, names, hands, upright):
    """Of a take that begins with its PICK_UP and ends with its PUT_DOWN."""
    beats = list(rig.footwork.beats)
    played = Played(rig, item, names)
    first = beats[0].frame_end
    last = beats[-1].frame_start + 20
    assert played.slips(first - 10, last)[hands - 1] < 1e-3
    assert not upright or played.ups.min() > np.cos(np.radians(5))
    peaks = [played.peak_near(beat.frame_start) for beat in beats[1:]]
    assert max(peaks) < (100 if beats[1].gait == "RUN" else 85), peaks
    assert np.linalg.norm(np.diff(played.origins, axis=0), axis=1).max() < 0.2
    assert judge.farthest(played.origins[[0, -1]], np.array([HOME, SPOT])) < 1e-3
    return played


@pytest.mark.slow
@pytest.mark.parametrize("between", BETWEEN)
def test_a_mug_in_hand_comes_along_through_any_beat(rig, between):
    mug = on_a_table()
    api.add_beat(rig, "PICK_UP", item=mug)
    between(rig)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=add_marker("Spot", SPOT))
    assert not api.solve_take([rig]).notes
    played = assert_carried(rig, mug, NAMES, 1, upright=between not in (reaching_clip, keys))
    judge.assert_planted(judge.record(rig, NAMES, played.frames), walking=between is not run)
    assert not rooms.collisions(rig, NAMES, played.frames, [bpy.data.objects["Table"]])
    if between is reaching_clip:  # the arm does what the clip does
        clip = rig.footwork.beats[-2]
        assert np.ptp(played.origins[clip.frame_start : clip.frame_end, 2]) > 0.4


@pytest.mark.slow
def test_a_mug_comes_along_through_a_cycle():
    rig, names = stage.load_character("AnimationLibrary")
    rig.animation_data_clear()
    mug = on_a_table()
    api.add_beat(rig, "PICK_UP", item=mug)
    path = stage.poly_curve([(-1, 0.5, 0), (-4.5, 1.5, 0)])
    api.add_beat(rig, "CYCLE", action=bpy.data.actions["Walk_Loop"], curve=path)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=add_marker("Spot", SPOT))
    api.solve_take([rig])
    assert_carried(rig, mug, names, 1, upright=True)


@pytest.mark.slow
@pytest.mark.parametrize("between", [wait, go, footprints, reaching_clip])
def test_both_hands_stay_on_a_crate(rig, between):
    crate = on_a_table(CRATE)
    api.add_beat(rig, "PICK_UP", item=crate)
    between(rig)
    api.add_beat(rig, "PUT_DOWN", item=crate, target=add_marker("Spot", SPOT))
    api.solve_take([rig])
    assert_carried(rig, crate, NAMES, 2, upright=between is not reaching_clip)


@pytest.mark.slow
def test_it_goes_for_an_item_in_mid_stride_with_a_thing_in_each_hand(rig):
    mug = on_a_table()
    cup = add_prop("Cup", (0.3, -1.3, 0.75), MUG)
    rig.location = 0, 6, 0
    api.add_beat(rig, "GO", target=add_marker("Mark", (1, 3, 0)))
    for item in (mug, cup):
        api.add_beat(rig, "PICK_UP", item=item)
    go(rig)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=add_marker("Spot", SPOT))
    api.solve_take([rig])
    beats = rig.footwork.beats
    for item, first, last in ((mug, beats[1].frame_end, beats[4].frame_start), (cup, beats[2].frame_end, 9999)):
        played = Played(rig, item)
        assert played.slips(first, last)[0] < 1e-3
        assert max(played.peak_near(beat.frame_start) for beat in beats[1:]) < 85
    hips = played.joints[:, [0, 5]].mean(axis=1)
    for beat in (beats[1], beats[4]):
        assert 30 * np.linalg.norm(hips[beat.frame_start] - hips[beat.frame_start - 1]) > 0.8


def carry(rig, mug):
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=add_marker("Spot", SPOT))
    api.solve_take([rig])
    return rig.footwork.beats


@pytest.mark.slow
def test_it_stays_until_its_own_key_and_is_fetched_from_there_again(rig):
    mug = on_a_table()
    stage.key(mug, "location", {600: HOME})
    own = judge.keys(mug.animation_data.action)
    left = carry(rig, mug)[-1].frame_end
    api.add_beat(rig, "WAIT", seconds=(610 - left) / 30)
    api.add_beat(rig, "PICK_UP", item=mug)
    api.solve_take([rig])
    origins = Played(rig, mug).origins
    assert judge.farthest(origins[left:599], np.array(SPOT)) < 1e-3
    assert judge.farthest(origins[599:620], np.array(HOME)) < 1e-5
    assert np.linalg.norm(np.diff(origins[599:], axis=0), axis=1).max() < 0.08 < origins[-1, 2] - HOME[2]
    assert judge.same_keys(own, judge.keys(mug.animation_data.action))


def trolley(places):
    found = stage.empty("Trolley")
    stage.key(found, "location", places)
    return found


def under_a_parent_that_comes_and_goes(mug):
    mug.parent = trolley({1: (1.2, 0, 0), 60: (0, 0, 0), 230: (0, 0, 0), 500: (-3, 0, 0)})


def under_a_parent_that_never_rests(mug):
    mug.parent = trolley({1: (0, 0, 0), 2000: (1.0, 0, 0)})


def constrained(mug):
    mug.constraints.new("COPY_LOCATION").target = trolley({1: (0.3, -1.33, 0.75), 150: HOME})


@pytest.mark.slow
@pytest.mark.parametrize("moved", [under_a_parent_that_comes_and_goes, under_a_parent_that_never_rests, constrained])
def test_an_item_that_something_else_moves_is_met_and_carried(rig, moved):
    mug = on_a_table()
    moved(mug)
    own = Played(rig, mug, last=900).origins
    beats = carry(rig, mug)
    played = Played(rig, mug, last=900)
    taken = int(np.argmax(np.linalg.norm(played.origins - own, axis=1) > 1e-4))
    assert beats[0].frame_start + 30 < taken < beats[0].frame_end
    assert played.slips(taken, beats[1].frame_start + 20)[0] < 1e-3
    assert judge.peak_acceleration(played.corners) < 40
    assert judge.farthest(played.origins[beats[1].frame_end :], np.array(SPOT)) < 1e-3
    assert not any(beat.is_stale for beat in beats)


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
def test_the_take_follows_a_home_that_is_moved_on_any_frame(rig, scene, share):
    mug = on_a_table()
    beats = carry(rig, mug)
    scene.frame_set(1 + round(share * beats[-1].frame_end))
    assert not any(beat.is_stale for beat in beats)
    mug.location.x -= 0.5
    assert beats[0].is_stale
    api.solve_take([rig])
    played = Played(rig, mug)
    assert judge.farthest(played.origins[[0, -1]], np.array([np.add(HOME, (-0.5, 0, 0)), SPOT])) < 1e-3
    assert judge.peak_acceleration(played.corners) < 40
    for index in (1, 0):
        api.remove_beat(rig, index)
    api.solve_take([rig])
    assert mug.animation_data is None and not any(mug.delta_location)


@pytest.mark.slow
def test_a_second_character_picks_up_what_the_first_has_put_down(rig):
    mug = on_a_table()
    other = stage.load_character("mannequin")[0]
    other.location = 3, 1, 0
    left = carry(rig, mug)[-1].frame_end
    go(rig)
    api.add_beat(other, "PUT_DOWN", item=mug, target=add_marker("Floor", (3, 2, 0)))
    api.solve_take([rig, other])
    played = Played(other, mug)
    assert judge.farthest(played.origins[[0, left, -1]], np.array([HOME, SPOT, (3, 2, 0)])) < 1e-3
    assert judge.peak_acceleration(played.corners) < 40
    taken = left + int(np.argmax(np.linalg.norm(played.origins[left:] - SPOT, axis=1) > 1e-3))
    assert played.slips(taken, taken + 90)[0] < 1e-3
    assert not any(beat.is_stale for each in (rig, other) for beat in each.footwork.beats)


@pytest.mark.slow
def test_it_hurries_for_a_fixed_beat_and_the_least_frame_that_it_names_will_do(rig):
    mug = on_a_table()
    rig.location = 0, 4, 0
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "WAIT", seconds=1)
    api.solve_take([rig])
    beats = rig.footwork.beats
    natural = beats[0].frame_end
    beats[1].use_start = True
    beats[1].frame_start = 60
    with pytest.raises(api.FootworkError, match="frame") as caught:
        api.solve_take([rig])
    assert 60 < caught.value.least_frame < natural
    beats[1].frame_start = caught.value.least_frame
    api.solve_take([rig])
    assert beats[0].frame_end == beats[1].frame_start == caught.value.least_frame
    assert Played(rig, mug).slips(beats[0].frame_end - 10, beats[1].frame_end)[0] < 1e-3


@pytest.mark.slow
def test_a_put_down_that_is_ended_early_keeps_the_item_in_hand(rig):
    mug = on_a_table()
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=add_marker("Far", (4, 3, 0)), length=70)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=add_marker("Spot", SPOT))
    api.solve_take([rig])
    assert_carried(rig, mug, NAMES, 1, upright=True)
