"""A shot that uses every feature. The newest file in tests/formats is this, as its first release saved it."""

import json
from pathlib import Path

import bpy
from footwork import api
from footwork.demo.blocked_poses import LEAP, key_poses
from footwork.demo.sets import add_chair, add_door, add_ground, add_mug, add_obstacle, add_prism, add_prop
from footwork.scene.keys import stamps
from footwork.scene.keys.actions import curves_of
from numpy import array

from . import judge, rigs, stage, takes

FORMATS = Path(__file__).parents[1] / "formats"
FRAMES = range(1, 200, 9)


def character(name, x):
    rig = api.add_character()
    rig.name, rig.location.x, rig.footwork.key_tolerance = name, x, 0.01
    return rig


def build():
    scene = bpy.context.scene
    add_ground(add_prism("Floor", array([(-3, 0), (40, 0)]), 16))
    table = add_obstacle("Table", (8, -0.85, 0), (1, 0.6, 0.9))
    table.footwork.prop.passage, table.footwork.prop.friction, scene.footwork.crowd.count = "UPRIGHT", 0.5, 3

    stepper = character("Stepper", 0)
    stepper.footwork.style.preset, stepper.footwork.masses.trunk, stepper.footwork.output = "PROUD", 40, "NLA"
    prints = api.footprints_from_curve(stepper, stage.poly_curve([(0, 0), (0, -2.6)]))
    api.land_on_frame(stepper, prints[3], 42)
    api.bake_footprints(stepper)
    api.plant_feet(stepper, 10, 30)
    physics = stepper.footwork.physics
    physics.quality, physics.samples, physics.strengths.arms = "DRAFT", 8, 0.5
    api.add_push(stepper, 52).force = 30
    api.simulate(stepper, 50, 58)
    api.edit_limits(stepper, "forearm.L").stiffness = 2
    api.add_pin(stepper, "hand.R", stage.empty("Rail", (-0.35, -0.3, 0.95)))
    api.bake_pins(stepper, 10, 14)
    api.follow_through(stepper, ["neck", "head"], 70, 90)
    api.add_layer(stepper)
    rigs.key_pose(stepper, "head", "rotation_quaternion", {1: (0.95, 0, 0.3, 0)})
    api.check_motion(stepper, 45, 60)

    walker = character("Walker", 4)
    api.retarget(walker, stepper)
    api.keep_bake(walker)
    own = walker.animation_data.action.copy()
    stamps.disown(own)
    own.name, own.use_fake_user = "Stroll", True
    api.add_behaviour(walker, own)
    api.add_waypoint(walker, (4.3, -4, 0))
    api.place_goal(walker, (4, -6, 0))
    walker.footwork.walk.face_object = table
    api.walk_to(walker, 110)

    carrier = character("Carrier", 8)
    api.add_task(carrier, "WAIT", seconds=0.3)
    api.add_carry(carrier, add_prop("Mug", (7.85, -0.66, 0.9), (0.07, 0.07, 0.13)), (8, -0.7, 0.9))
    carrier.footwork.plan.behaviours.use_jump = False
    api.plan(carrier)
    direct(character("Actor", 12), carrier)
    act(character("Host", 20), character("Guest", 21.5))
    block(character("Dancer", 28))
    polish(character("Leader", 34), character("Partner", 34.75))


def direct(actor, other):
    """A take with the beats that no older tool makes, an edit that locks, and one that has been lifted."""
    api.add_beat(actor, "KEYS", action=own_keys(actor))
    api.add_beat(actor, "WAIT", target=other, until=other.footwork.beats[1], frame_start=8)
    takes.go(actor, 12, -2.5, speed=1.2)
    api.add_beat(actor, "CLIP", source=bpy.data.actions["Stroll"], trim_start=1.2, trim_end=2.2)
    api.add_beat(actor, "GO", target=stage.empty("Spare", (14, 0, 0)), use=False)
    api.add_beat(actor, "WAIT", seconds=0.4)
    api.add_pass(actor, "PLANT", frame_start=30, frame_end=50)
    api.solve_take(actor)
    for beat in (actor.footwork.beats[2], actor.footwork.beats[5]):
        takes.curve_of(beat.result).keyframe_points[1].co.y += 0.1
    api.lift_edits(actor, 2)
    api.solve_take(actor)


def act(host, guest):
    """The beats that use the set, and one that knocks some of it over."""
    door = add_door("Door", (19.55, -1.2, 0), wall=0.3)[0]
    add_obstacle("Counter", (19.2, -3.2, 0), (0.6, 0.6, 0.9))
    cup = add_mug("Cup", (19.38, -3.1, 0.9))
    guest.location.y = -3.5
    api.add_beat(host, "DOOR", target=door, opens="PUSH")
    api.add_beat(host, "PICK_UP", item=cup)
    api.add_beat(host, "GIVE", item=cup, target=guest)
    api.add_beat(host, "CLIMB", target=add_obstacle("Stage", (20, -6, 0), (2, 2, 0.5)))
    api.add_beat(guest, "SIT", target=add_chair("Chair", (23, -3, 0), 0.45))
    api.add_beat(guest, "STAND_UP")
    api.add_pass(host, "LOOK", target=guest, amount=0.8, frame_start=20, frame_end=40)
    add_prop("Crate", (25.5, 0.9, 0), (0.4, 0.4, 0.4)).footwork.prop.mass = 1
    faller = character("Faller", 25.5)
    api.add_beat(faller, "FALL", force=700, seed=1)
    api.push_beat(faller, 0)
    api.solve_take([host, faller])


def block(dancer):
    """Key poses with a mark and prints of their own, in a style of their own, and loops for a game."""
    key_poses(dancer, tuple(LEAP[0]._replace(frame=1 + 45 * at, place=(28 + at, 0)) for at in range(2)), "Poses")
    api.add_beat(dancer, "BLOCKING", style="TIRED")
    api.mark_contact(dancer, 0, "LEFT_HAND", "FREE", 1, 46)
    api.solve_take(dancer)
    api.edit_steps(dancer, 0)
    api.add_beat(dancer, "CYCLE", action=api.make_cycle(dancer).action, curve=stage.poly_curve([(30, 0), (32, 0)]))
    dancer.footwork.games.gait = "RUN"
    api.solve_take(dancer)


def polish(leader, partner):
    """Two who walk together with a hound behind them, and the passes that polish and clean."""
    leader.footwork.key_style, leader.footwork.on_twos, partner.footwork.style.limp = "POSES", True, 0.5
    takes.go(leader, 34, -3, first_foot="RIGHT", variation=2)
    api.add_beat(partner, "GO", companion=leader, gap=0.8)
    api.add_beat(leader, "TURN", target=partner, seconds=1)
    hound = api.add_character("QUADRUPED")
    hound.location.xy, hound.footwork.key_tolerance = (34, 1.6), 0.01
    api.add_beat(hound, "GO", target=leader, follow=True, gap=0.5)
    nod = rigs.key_pose(partner, "head", "rotation_quaternion", {10: (1, 0, 0, 0), 20: (0.98, 0.2, 0, 0)})
    nod.name, nod.use_fake_user, partner.animation_data.action = "Nod", True, None
    api.add_pass(partner, "GESTURE", action=nod, mask="HEAD")
    api.add_pass(partner, "SMOOTH", part="ARMS", amount=1.5, frame_start=30, frame_end=45)
    api.add_pass(partner, "CLEAR", frame_start=50, frame_end=55)
    api.mark_foot(partner, "LEFT", 1, 3)
    api.count_as(partner, [api.Thing("BONE", "pinky_01.L")], "LOOSE")
    api.solve_take([leader, hound])
    bpy.context.scene.frame_set(41)
    api.drag_joint(leader, "hand.L", (0, -0.1, 0.2))
    api.fix_pose(leader, 6)
    api.solve_take([leader, hound])


def own_keys(rig):
    action = rigs.key_pose(rig, "pelvis", "location", {1: (0, 0, 0), 8: (0, -0.005, 0)})
    action.name = "Settle"
    return action


def _values(group):
    found = {}
    for each in group.bl_rna.properties[1:]:
        value = getattr(group, each.identifier)
        if not group.is_property_set(each.identifier) or each.identifier in ("land_frame", "contact_frames"):
            continue
        if each.type == "COLLECTION":
            value = list(map(_values, value))
        elif each.type == "POINTER":
            value = value and (value.name if isinstance(value, bpy.types.ID) else _values(value))
        elif getattr(each, "is_array", False):
            value = value[:]
        if value not in ({}, [], None):
            found[each.identifier] = len(value) if isinstance(value, str) and len(value) > 200 else value
    return found


def _ends(rig):
    return ["hand.R", "foot.L"] if rig.footwork.leg_count == 2 else ["head", "spine_02"]


def contents():
    """All that is stored, with long texts by their length, and how the characters move."""
    data, characters = bpy.data, [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]
    owners = [*data.objects, *data.scenes, *data.texts, data.objects["Stepper"].pose.bones["forearm.L"]]
    found = {
        "settings": {owner.name: values for owner in owners if (values := _values(owner.footwork))},
        "curves": {action.name: len(curves_of(action)) for action in data.actions},
        "joints": {rig.name: judge.joints(rig, _ends(rig), FRAMES).round(4).tolist() for rig in characters},
    }
    return json.loads(json.dumps(found))


def save(version):
    """Only for a new format: the files of released ones never change."""
    stage.fresh_scene()
    build()
    for space in (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces):
        if space.type == "FILE_BROWSER" and space.params:
            space.params.directory = b"//" * 200  # over all of the home folder that it names
    bpy.ops.wm.save_as_mainfile(filepath=str(FORMATS / f"{version}.blend"), compress=True, copy=True)
    (FORMATS / f"{version}.json").write_text(json.dumps(contents(), sort_keys=True) + "\n")
