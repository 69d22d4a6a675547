"""What an animator looks at closely in a retargeted clip: hands, shoulders, contacts and the seam of a loop."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene import libraries
from footwork.solvers.arrays import angle_between, ramp
from footwork.solvers.ik.arms import reach_wrist
from footwork.solvers.motion.palms import palm_of
from footwork.solvers.motion_graph.entries import label_recordings
from footwork.solvers.motion_graph.labels import Label
from footwork.solvers.retarget.collars import with_collars
from footwork.solvers.rotations import pitch, rotations_of, to_vectors, yaw
from scipy.spatial import cKDTree
from support import clips, figures, gestures, judge, rigs, rooms

pytestmark = pytest.mark.slow

PERFORMER = figures.character()
FEMALE_FINGERS = [
    [f"hand_{side}", *(f"{name}_{joint}_{side}" for joint in ("01", "02", "03", "04_leaf"))]
    for side in "lr"
    for name in ("index", "middle", "ring", "pinky")
]


def curls(rig, fingers, frames):
    """(frame, finger): the degrees that each bends in all, from the wrist to its last joint."""
    joints = judge.joints(rig, np.ravel(fingers).tolist(), frames).reshape(len(frames), len(fingers), -1, 3)
    links = np.diff(joints, axis=2)
    return np.degrees(angle_between(links[:, :, 1:], links[:, :, :-1]).sum(axis=2))


def test_the_fist_of_a_punch_closes():
    punch = clips.library_recording("Punch_Cross")
    rig, _ = rooms.at_rest("human-female")
    frames = clips.played(rig, punch)
    assert curls(rig, FEMALE_FINGERS, frames).min() > 200
    tip, wrist, knuckle, thumb, joint = judge.joints(
        rig, ["middle_04_leaf_r", "hand_r", "middle_01_r", "thumb_04_leaf_r", "index_03_r"], frames
    ).swapaxes(0, 1)
    assert judge.farthest(tip, wrist) < judge.farthest(knuckle, wrist) and judge.farthest(thumb, joint) < 0.05


def test_a_mitten_closes_too():
    punch = clips.library_recording("Punch_Cross")
    rig, _ = rooms.at_rest("kenney")
    mitten = ["RightHand", *(f"RightHandIndex{joint}" for joint in ("1", "2", "3", "3_end"))]
    assert curls(rig, [mitten], clips.played(rig, punch)).min() > 200


def test_a_walk_from_the_library_has_its_fingers_in_every_step():
    cycle = clips.library_recording("Walk_Loop")
    rig, _ = rooms.at_rest("human-female")
    libraries.store(rig, label_recordings({"Walk": cycle}, True, lambda share: None)[0], "Clips")
    played = api.retarget(rig, "Walk")
    wanted = curls(rig, FEMALE_FINGERS, [played.frame_start])
    api.remove_beat(rig, 0)
    api.place_goal(rig, (2, -8, 0))
    bake = api.walk_to(rig)
    bends = curls(rig, FEMALE_FINGERS, range(bake.frame_start + 30, bake.frame_end + 1))
    assert wanted.min() > 150 and np.abs(bends - wanted).max() < 25


@pytest.mark.parametrize("has_skin", [True, False])
def test_a_shrug_raises_the_shoulder(has_skin):
    swings = np.zeros((60, 2, 3))
    swings[:, 0, 0] = 0.4 * ramp(np.arange(60), 40, 55)
    shrug = with_collars(PERFORMER.stance, gestures.standing(PERFORMER, 60), swings)
    rig, _ = rooms.at_rest("human-female")
    frames = clips.played(rig, gestures.recording_of(PERFORMER, shrug, has_skin))
    joints = judge.joints(rig, ["clavicle_l", "upperarm_l", "clavicle_r", "upperarm_r"], [frames[0], frames[-1]])
    collars = (joints[:, 1::2] - joints[:, ::2]) * (1, 0, 1)  # from the front
    assert angle_between(*collars) == pytest.approx([0.4, 0], abs=0.05) and collars[1, 0, 2] > collars[0, 0, 2]


def test_toes_curl_in_the_air(rig):
    motion = gestures.standing(PERFORMER, 30)
    left = PERFORMER.stance.legs[0]
    motion.turns[:, left] = pitch(np.linspace(0.5, -1.5, 30))[:, None] @ motion.turns[:, left]
    motion.turns[:, left[3]] = motion.turns[:, left[3]] @ pitch(np.linspace(0, -0.6, 30))
    frames = clips.played(rig, gestures.recording_of(PERFORMER, motion))
    bends = [judge.channel(rig, "toe.L", "rotation_quaternion", frame)[0] for frame in (frames[0], frames[-1])]
    assert 2 * np.arccos(np.abs(bends)) == pytest.approx([0, 0.6], abs=0.1)


@pytest.mark.parametrize("is_in_chain", [True, False])
def test_a_twist_bone_takes_its_share_of_the_wrist(rig, is_in_chain):
    with rigs.editing(rig):
        bones = rig.data.edit_bones
        for side in "LR":
            forearm, twist = bones[f"forearm.{side}"], bones.new(f"forearm_twist.{side}")
            twist.head, twist.tail, twist.parent = forearm.center, forearm.tail, forearm
            if is_in_chain:
                bones[f"hand.{side}"].parent = twist
    motion = gestures.standing(PERFORMER, 30)
    for part in PERFORMER.stance.arms[0][1:]:  # the performer turns the whole forearm
        motion.turns[:, part] = motion.turns[:, part] @ yaw(np.linspace(0, 1.2, 30))
    frames = clips.played(rig, gestures.recording_of(PERFORMER, motion))
    names = "forearm.L", "forearm_twist.L", "hand.L"
    first, last = (
        rotations_of(np.array([rig.pose.bones[name].matrix for name in names]))
        for _ in judge.each_frame(rig, [frames[0], frames[-1]])
    )
    angles = np.linalg.norm(to_vectors(last @ first.swapaxes(1, 2)), axis=1)
    assert angles == pytest.approx([0, 0.9 if is_in_chain else 0.6, 1.2], abs=0.1)


@pytest.mark.parametrize("name", ["human-female", "AnimationLibrary", "mannequiny", "mannequin"])
@pytest.mark.parametrize(
    ("capture", "contacts"), [("behaviours-accad/Male1_A11_CrawlForward", 8), ("contact/Male1_A8_CrouchToLie", 2)]
)
def test_hands_on_the_floor_stay_put_and_no_skin_is_under_it(name, capture, contacts):
    rig, names = rooms.at_rest(name)
    bake = api.retarget(rig, clips.capture(f"{capture}.bvh"))
    frames, body, measure = range(bake.frame_start, bake.frame_end + 1), judge.body(rig, names), judge.measure()
    take = measure.record(body, frames, supports=names[4::5])
    hands = measure.feet(take)
    assert hands["contacts"] >= contacts and hands["slide_mm"] <= 5 and hands["sink_mm"] <= 5, hands
    assert measure.skin_sink_mm(body, frames) < 10 and measure.peak_acceleration(take) < 60


@pytest.mark.parametrize("name", ["human-female", "mannequiny"])
def test_a_knee_stays_where_it_kneels(name):
    kneeling = clips.library_recording("Fixing_Kneeling")
    rig, names = rooms.at_rest(name)
    frames = clips.played(rig, kneeling)
    middle = frames[len(frames) // 4 : 3 * len(frames) // 4]
    knee = judge.joints(rig, [names[6]], middle)[:, 0]
    skin = judge.skin(rig, middle[len(middle) // 2])
    assert np.ptp(knee[:, :2], axis=0).max() < 0.005
    assert abs(skin[np.linalg.norm(skin - knee.mean(axis=0), axis=1) < 0.15, 2].min()) < 0.01
    judge.assert_planted(judge.record(rig, names, frames), walking=False)


def skin_of(rig, bones, frame):
    """The vertices that mostly follow each of these bones or those below it, on a body with an 0.85 m leg."""
    measure = judge.measure()
    meshes = [obj for obj in measure.Body(rig, []).meshes() if "Cape" not in obj.name]
    bpy.context.scene.frame_set(frame)
    points = np.vstack([measure._vertices(mesh) for mesh in meshes])
    return points, [np.concatenate([measure._weighted_to(mesh, rig, bone) for mesh in meshes]) for bone in bones]


def against_the_trunk(rig, names, points):
    """How near these points come to the skin of the trunk and the legs, and the share of them that is under it."""
    measure = judge.measure()
    middle = judge.now(rig, names[::5]).mean(axis=0)
    gaps, depths = [], []
    for mesh in measure.Body(rig, []).meshes():
        others = [*names[3::5], rig.footwork.bones.head]
        is_other = np.any([measure._weighted_to(mesh, rig, bone) for bone in others], axis=0)
        faces = [face.vertices[:] for face in mesh.data.polygons if not is_other[list(face.vertices)].any()]
        if faces and "Cape" not in mesh.name:
            tree = measure.BVHTree.FromPolygons(measure._vertices(mesh).tolist(), faces)
            gaps += [tree.find_nearest(point)[3] for point in points]
            depths.append([tree.ray_cast(point, (point - middle) * (1, 1, 0))[3] or 0.0 for point in points])
    return min(gaps), np.any(depths, axis=0).mean()


@pytest.mark.parametrize("has_skin", [True, False])
@pytest.mark.parametrize("name", ["human-female", "kenney", "Rogue"])
def test_a_clap_meets(name, has_skin):
    rig, names = rooms.at_rest(name)
    clap = gestures.recording_of(PERFORMER, gestures.clap(PERFORMER), has_skin)
    frames = clips.played(rig, clap, keep_timing=True)
    scale = judge.record(rig, names, frames[:1]).scale
    for row, (least, most) in ((gestures.CLAPS[1], (0, 0.012)), (gestures.CLAPS[1] + 7, (0.05, 1))):
        points, (left, right) = skin_of(rig, names[4::5], frames[row])
        assert (
            least
            <= cKDTree(points[left]).query(points[right])[0].min() * scale
            < most + 0.02 * (name != "human-female")
        )
    wrists = judge.joints(rig, names[4::5], frames)
    assert (wrists[:, 0, 0] > wrists[:, 1, 0]).all(), "the hands do not cross"


@pytest.mark.parametrize("has_skin", [True, False])
@pytest.mark.parametrize("name", ["human-female", "kenney", "Rogue"])
def test_hands_rest_on_the_hips(name, has_skin):
    rig, names = rooms.at_rest(name)
    frames = clips.played(rig, gestures.recording_of(PERFORMER, gestures.hands_on_hips(PERFORMER), has_skin))
    take = judge.record(rig, names, frames[-1:])
    points, hands = skin_of(rig, names[4::5], frames[-1])
    hips, shoulders = take.legs[0, :, 0, 2].mean(), take.arms[0, :, 0, 2].mean()
    for hand in hands:
        gap, hidden = against_the_trunk(rig, names, points[hand])
        assert gap * take.scale < 0.015 and hidden < 0.25
        assert -0.2 < (points[hand, 2].mean() - hips) / (shoulders - hips) < 0.45


def hands_over_the_ears():
    motion = gestures.standing(PERFORMER)
    head = PERFORMER.stance.head
    outline = PERFORMER.outline_points(motion)[:, head]
    middle = (outline.min(axis=1) + outline.max(axis=1)) / 2
    shares = ramp(np.arange(len(motion)), 0, 30)
    for side, sign in enumerate((1, -1)):
        palm = palm_of(PERFORMER, side)
        turn = pitch(-2.9) @ palm.axes.T
        ears = middle + (0, sign * PERFORMER.outlines[head][:, 1].max(), 0)
        turns = np.tile(turn, (len(motion), 1, 1))
        reach_wrist(PERFORMER, motion, side, ears - turn @ palm.centre, turns, np.array([1, sign, -1.0]), shares)
    return motion


@pytest.mark.parametrize("has_skin", [True, False])
@pytest.mark.parametrize("name", ["human-female", "kenney"])
def test_hands_over_the_ears_part_for_a_wider_head(name, has_skin):
    rig, names = rooms.at_rest(name)
    frames = clips.played(rig, gestures.recording_of(PERFORMER, hands_over_the_ears(), has_skin))
    points, (left, right, head) = skin_of(rig, [*names[4::5], rig.footwork.bones.head], frames[-1])
    middle, size = (points[head].min(axis=0) + points[head].max(axis=0)) / 2, np.ptp(points[head], axis=0)
    for hand, sign in ((left, 1), (right, -1)):
        across, _, up = (points[hand].mean(axis=0) - middle) / size
        assert 0.4 < sign * across < 0.8 and abs(up) < 0.35


@pytest.mark.parametrize("name", ["kenney", "Rogue"])
def test_arms_stay_out_of_a_wide_trunk(name):
    rig, names = rooms.at_rest(name)
    bake = api.retarget(rig, clips.capture("locomotion-cmu16/16_35.bvh"))
    elbows = [rig.footwork.bones.left_forearm, rig.footwork.bones.right_forearm]
    for frame in range(bake.frame_start, bake.frame_end + 1, 2):
        bpy.context.scene.frame_set(frame)
        assert against_the_trunk(rig, names, judge.now(rig, elbows + names[4::5]))[1] == 0, frame


@pytest.mark.parametrize("name", ["human-female", "Rogue"])
@pytest.mark.parametrize(("action", "missing"), [("Walk_Loop", 0), ("Walk_Loop", 1), ("Jog_Fwd_Loop", 0)])
def test_a_loop_stays_a_loop(name, action, missing):
    cycle = clips.library_recording(action)
    rig, _ = rooms.at_rest(name)
    frames = clips.played(rig, cycle.take(slice(len(cycle) - missing)))
    joints = judge.joints(rig, rig.pose.bones.keys(), frames)
    assert judge.farthest(joints[0], joints[-1]) < 1e-3
    across = judge.peak_acceleration(np.concatenate([joints[-2:], joints[1:2]]))
    assert across < 1.2 * judge.peak_acceleration(joints)


@pytest.mark.parametrize("speed", [0, 0.97])
def test_a_cycle_whose_last_frame_is_not_its_first_gives_steps(speed):
    cycle = clips.library_recording("Walk_Loop").take(slice(-1))
    travel = np.outer(np.arange(len(cycle)) / cycle.rate, (0, -speed, 0))
    (entry,), *_ = label_recordings({"Walk": replace(cycle, heads=cycle.heads + travel[:, None])}, True, lambda _: None)
    assert [stretch.label for stretch in entry.stretches] == [Label.STRAIGHT] and "straight walk" in entry.offers
