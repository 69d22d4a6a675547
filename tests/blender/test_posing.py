"""Dragging and solving on one frame."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.rig.rigging import read_rigging
from footwork.solvers.ik.whole_body import solve
from mathutils import Matrix, Vector
from support import judge, poses, rigs, stage
from support.stage import PLAIN_NAMES

ops = bpy.ops.footwork
JOINTS = [*PLAIN_NAMES, "pelvis", "head", "forearm.L", "forearm.R"]


def ends(names):
    return [names[at] for at in (2, 7, 4, 9)]


def matrices(rig):
    bpy.context.view_layer.update()
    return np.array([bone.matrix for bone in rig.pose.bones])


@pytest.mark.slow
def test_200_random_poses_of_human_female_are_met_within_the_limits(scene):
    body = read_rigging(stage.load_character("human-female")[0], scene).body
    met = 0
    for targets in poses.random_targets(body, 200):
        problem, pose = solve(poses.reaching(body, targets))
        posed = problem.posed(pose)
        assert poses.past_limits(problem, posed) < 1e-4
        met += poses.misses(problem, posed).max() < 1e-3
    assert met >= 199


@pytest.mark.parametrize("name", [*stage.RIGS, "rigify"])
def test_a_hand_is_dragged_while_the_pins_hold(name, request):
    rig, names = (
        (request.getfixturevalue("rigify"), rigs.RIGIFY_NAMES) if name == "rigify" else stage.load_character(name)
    )
    for bone in ends(names)[:3]:
        ops.add_pin(bone=bone, rotation=True)
    before = judge.now(rig, ends(names))
    offset = (judge.now(rig, names[5:6])[0] - before[3]) * 0.4
    ops.drag(bone=names[9], offset=offset)
    after = judge.now(rig, ends(names))
    assert judge.farthest(after[:3], before[:3]) < 1e-4 * max(before[:, 2].max(), 1)
    assert judge.farthest(after[3], before[3] + offset) < 0.03 * np.linalg.norm(offset)


@pytest.mark.slow
def test_over_500_steps_the_real_pins_hold_and_the_pose_comes_back():
    rig, names = stage.load_character("human-female")
    api.add_pins(rig, ends(names)[:3], rotation=True)
    start, held, dragger, path = matrices(rig), judge.now(rig, ends(names)[:3]), api.Dragger(rig, "pelvis"), []
    for angle in [*np.linspace(0, 2 * np.pi, 500), *[0] * 20]:
        dragger.move(rig, dragger.start + Vector((np.sin(angle), np.sin(2 * angle) / 2, np.cos(angle) - 1)) * 0.12)
        path.append(judge.now(rig, [*ends(names)[:3], *names]))
    assert judge.farthest(np.array(path)[:, :3], held) < 1e-4
    assert judge.farthest(np.diff(path, axis=0), 0) < 0.015
    assert np.abs(matrices(rig) - start).max() < 2e-3


def test_unpinned_feet_stay_on_the_ground_and_knees_bend_forward(rig):
    before = judge.now(rig, JOINTS)
    ops.drag(bone="pelvis", offset=(0, 0.15, -0.25))
    after = judge.now(rig, JOINTS)
    assert judge.farthest(after[[2, 7]], before[[2, 7]]) < 1e-3 and (after[[1, 6], 1] < -0.15).all()
    assert judge.skin(rig, 1)[:, 2].min() > -0.005


@pytest.mark.parametrize(("bone", "offset"), [("pelvis", (0, 0, -0.6)), ("hand.L", (-0.5, 0, 1.2))])
def test_under_strain_the_heels_rise_and_the_toes_stay(rig, bone, offset):
    before = judge.now(rig, ["toe.L", "foot.L"])
    ops.drag(bone=bone, offset=offset)
    toe, ankle = judge.now(rig, ["toe.L", "foot.L"]) - before
    assert judge.farthest(toe, 0) < 1e-3 and ankle[2] > 0.02
    assert judge.skin(rig, 1)[:, 2].min() > -0.005


def test_a_lifted_knee_takes_its_foot_along_under_it(rig):
    before = judge.now(rig, ["shin.L", "foot.L", "toe.R"])
    ops.drag(bone="shin.L", offset=(0, -0.4, 0.45))
    knee, ankle, other = judge.now(rig, ["shin.L", "foot.L", "toe.R"])
    assert judge.farthest(knee, before[0] + (0, -0.4, 0.45)) < 0.005 and ankle[2] < knee[2] - 0.35
    assert judge.farthest(other, before[2]) < 1e-3


def test_a_leg_under_ik_is_dragged_by_its_control_also_if_that_is_an_empty(rig):
    with rigs.editing(rig) as bones:
        control = bones.new("foot_ik.L")
        control.head, control.tail, control.parent = bones["foot.L"].head, bones["foot.L"].tail, bones["root"]
    solver = rig.pose.bones["shin.L"].constraints.new("IK")
    solver.chain_count, solver.target, solver.subtarget = 2, rig, "foot_ik.L"
    before = judge.now(rig, ["foot.L"])
    ops.drag(bone="foot_ik.L", offset=(0, -0.3, 0.3))
    assert judge.farthest(judge.now(rig, ["foot.L"]), before + (0, -0.3, 0.3)) < 0.002
    before = judge.now(rig, ["foot.L"])
    solver.target = stage.empty("Target", before[0])
    ops.drag(bone="foot.L", offset=(0, 0, 0.1))
    assert judge.farthest(judge.now(rig, ["foot.L"]), before + (0, 0, 0.1)) < 0.002
    assert solver.target.location.z > before[0, 2] + 0.09


def test_a_foot_that_is_pinned_by_position_stays_flat(rig):
    for bone in ("foot.L", "foot.R", "hand.L"):
        ops.add_pin(bone=bone)
    toes = judge.now(rig, ["toe.L", "toe.R"])
    rig.footwork.pins[2].handle.location = 0.9, 0.1, 1.6
    assert not api.solve_pose(rig)
    assert judge.farthest(judge.now(rig, ["toe.L", "toe.R"]), toes) < 0.002


def test_dragging_a_pinned_hand_takes_its_pin_along_and_cancelling_puts_all_back(rig):
    handle = api.add_pin(rig, "hand.L").handle
    before, place, dragger = matrices(rig), handle.location.copy(), api.Dragger(rig, "hand.L")
    for _ in range(10):
        dragger.move(rig, dragger.start + Vector((-0.2, -0.2, 0)))
    assert judge.farthest(judge.now(rig, ["hand.L"]), np.array(handle.location)) < 1e-4
    assert (handle.location - place).length > 0.25
    dragger.cancel(rig)
    assert np.array_equal(matrices(rig), before) and handle.location == place


def test_auto_keying_keys_what_changed_in_each_bones_own_mode(rig, scene):
    modes = {"thigh.L": "XYZ", "shin.L": "AXIS_ANGLE", "thigh.R": "ZXY"}
    for name, mode in modes.items():
        rig.pose.bones[name].rotation_mode = mode
    ops.drag(bone="pelvis", offset=(0, 0, -0.1))
    assert rig.animation_data is None
    scene.tool_settings.use_keyframe_insert_auto = True
    ops.drag(bone="pelvis", offset=(0, 0, -0.1))
    posed, keyed = matrices(rig), judge.keyed_bones(rig.animation_data.action)
    assert {*modes, "pelvis"} <= keyed and not keyed & {"root", "index_01.L"}
    scene.frame_set(9)
    assert np.allclose(matrices(rig), posed, atol=1e-5)
    assert all(rig.pose.bones[name].rotation_mode == mode for name, mode in modes.items())


def reach(rig, names=JOINTS, unit=1.0):
    for bone, place in ((names[4], (0.3, -0.45, 0.9)), (names[7], (-0.15, -0.3, 0.4))):
        ops.add_pin(bone=bone, target=stage.empty("Hold", Vector(place) / unit).name)
    assert ops.solve_pose() == {"FINISHED"}
    return judge.now(rig, names) * unit


@pytest.mark.slow
@pytest.mark.parametrize("oddity", ["unapplied", "centimetres", "names", "rolls"])
def test_an_odd_rig_gets_the_pose_of_the_clean_one(oddity):
    clean, scene = reach(rigs.unknown_mannequin()), stage.fresh_scene()
    scene.unit_settings.scale_length = unit = 0.01 if oddity == "centimetres" else 1
    rig, names = rigs.unknown_mannequin(), JOINTS
    if oddity == "unapplied":
        rigs.unapply(rig, Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4))
    elif oddity == "names":
        names = list(map(rigs.rename(rig, lambda name: f'骨"]\\:{rigs.mixamo_name(name)}').get, JOINTS))
    elif oddity == "rolls":
        with rigs.editing(rig) as bones:
            for at, bone in enumerate(bones):
                bone.roll += at * np.pi / 2
    assert judge.farthest(reach(rig, names, unit), clean) < 0.001


def elbow_bend(rig):
    shoulder, elbow, wrist = judge.now(rig, ["upper_arm.L", "forearm.L", "hand.L"])
    return np.degrees(Vector(elbow - shoulder).angle(wrist - elbow))


def test_edited_limits_hold_and_are_saved(rig, reopen):
    ops.edit_limits(bone="forearm.L")
    own = rig.pose.bones["forearm.L"].footwork
    assert own.high[0] > 2
    own.high[0] = np.radians(30)
    rig = reopen()
    ops.drag(bone="hand.L", offset=(-0.4, -0.1, 0))
    assert 15 < elbow_bend(rig) < 30.5


def test_a_bones_own_locks_are_obeyed(rig):
    rig.pose.bones["spine_01"].lock_rotation = True, True, True
    chest = rig.pose.bones["chest"]
    chest.lock_ik_y = chest.lock_ik_z = chest.use_ik_limit_x = True
    chest.ik_min_x, chest.ik_max_x = -0.05, 0.05
    ops.add_pin(bone="pelvis", rotation=True)
    ops.drag(bone="head", offset=(0.2, -0.3, -0.1))
    assert rig.pose.bones["spine_01"].matrix_basis == Matrix()
    assert np.allclose(np.abs(chest.matrix_basis.to_euler()), (0.05, 0, 0), atol=1e-3)


def test_the_head_looks_at_an_object(rig):
    rig.footwork.rules.look_at = stage.empty("Bird", (2, -2, 1.6))
    ops.solve_pose()
    bpy.context.view_layer.update()
    head = rig.pose.bones["head"]
    gaze = (head.matrix @ head.bone.matrix_local.inverted()).to_3x3() @ Vector((0, -1, 0))
    assert gaze.angle(Vector((2, -2, 1.6)) - head.head) < 0.1


@pytest.mark.slow
def test_ccd_alone_is_a_mode(rig):
    full = reach(rig)
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()
    rig.footwork.rules.method = "CCD"
    ops.solve_pose()
    alone = judge.now(rig, JOINTS)
    assert judge.farthest(alone[[4, 7]], full[[4, 7]]) < 0.02 < judge.farthest(alone, full)


def test_conflicting_pins_are_named_and_a_priority_settles_it(rig):
    left, right = api.add_pins(rig, ["hand.L", "hand.R"])
    left.handle.location.x, right.handle.location.x, right.priority = 1.5, -1.5, 1
    (warning,) = api.solve_pose(rig)
    assert 'pin on "hand.L" misses by 1.' in warning and 'conflicts with the pin on "hand.R"' in warning
    assert judge.farthest(judge.now(rig, ["hand.R"]), np.array(right.handle.location)) < 2e-4


@pytest.mark.parametrize("operator", ["solve_pose", "bake_pins", "drag"])
@pytest.mark.parametrize(
    ("broken", "sentence"),
    [
        ("target", 'the target "Rung" of the pin on "hand.L" has been deleted'),
        ("handle", 'the target of the pin on "hand.L" has been deleted'),
        ("bone", 'a pin is on bone "hand.L", which does not exist'),
    ],
)
def test_a_broken_pin_is_named_and_can_be_removed(rig, operator, broken, sentence):
    ops.add_pin(bone="hand.L", target=stage.empty("Rung").name)
    if broken == "bone":
        with rigs.editing(rig) as bones:
            bones.remove(bones["hand.L"])
    else:
        stage.activate(getattr(rig.footwork.pins[0], broken))
        bpy.ops.object.delete()
        stage.activate(rig)
    with judge.refused(sentence):
        getattr(ops, operator)(**({"bone": "head"} if operator == "drag" else {}))
    ops.remove_pin(index=0)
    assert not rig.footwork.pins


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"bone": "tail"}, 'there is no bone "tail"'),
        ({"bone": "root"}, 'bone "root" is not part of the body'),
        ({"bone": "head", "target": "Mannequin"}, "moves with this armature"),
        ({"bone": "head", "target": "Nothing"}, "Nothing"),
    ],
)
def test_a_pin_that_cannot_be_is_refused(rig, options, sentence):
    with judge.refused(sentence):
        ops.add_pin(**options)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["AnimationLibrary", "mannequiny"])
def test_key_pose_leaves_an_imported_action_alone(name, scene):
    file, bones = stage.RIGS[name]
    bpy.ops.import_scene.gltf(filepath=str(stage.shared(f"data/rigs/{file}")))
    stage.activate(rig := next(obj for obj in scene.objects if obj.type == "ARMATURE"))
    imported, thigh = rig.animation_data.action, bones.split()[:1]
    keys, notes = judge.keys(imported), []
    for frame in (1, 21):
        scene.frame_set(frame)
        api.drag_joint(rig, thigh[0], (0, 0, -0.15))
        notes += api.key_pose(rig)
    assert len(notes) == 1 and judge.same_keys(judge.keys(imported), keys)
    assert -0.02 < np.diff(judge.joints(rig, thigh, range(1, 22))[:, 0, 2]).min() < -0.005


def test_key_pose_refuses_a_clip_and_adds_to_blocking(rig):
    rigs.key_pose(rig, "head", "location", {1: (0, 0, 0), 20: (0, 0, 0.1)})
    own = rig.animation_data.action
    assert not api.key_pose(rig) and rig.animation_data.action == own
    rig.animation_data.action = None
    rigs.key_pose(rig, "head", "location", {frame: (0, 0, frame / 100) for frame in range(1, 20)})
    with judge.refused("key on every frame"):
        bpy.ops.footwork.key_pose()
