"""Five shots, each made from the sidebar as the manual says. These run inside Blender: see driver.py.

Building the set, moving the view, going to a frame and the file browser are left to Python.
"""

from pathlib import Path

import bpy
import numpy as np
from footwork import api
from footwork.demo.climb_shot import add_ladder, hold_on
from footwork.demo.sets import add_marker, add_prism, add_prop, stair_profile
from mathutils import Euler, Matrix, Vector
from support import clips, judge, rigs, stage, stunts


class Hero:
    def __init__(self, user, name, place=(0, 0, 0), turn=np.pi / 2):
        self.user, self.kind, self.scene = user, name, bpy.context.scene
        with user.context():
            rig, self.names = (
                (rigs.generate_rigify(), rigs.RIGIFY_NAMES) if name == "Rigify" else stage.load_character(name)
            )
            rig.matrix_world = Matrix.Translation(place) @ Matrix.Rotation(turn, 4, "Z") @ rig.matrix_world
            rig.name = "Hero"
            self.scene.frame_set(1)
            bpy.ops.ed.undo_push(message="Set")

    @property
    def rig(self):
        return bpy.data.objects["Hero"]

    def joint(self, role):
        return self.rig.matrix_world @ self.rig.pose.bones[getattr(self.rig.footwork.bones, role)].head

    def on(self, frame):
        self.scene.frame_set(frame)
        return self

    @property
    def last_frame(self):
        return self.beats[-1].frame_end

    @property
    def beats(self):
        return self.rig.footwork.beats

    def hips_on(self, frame):
        return (self.on(frame).joint("left_thigh") + self.joint("right_thigh")).xy / 2

    def click_goal(self, point):
        yield from self.user.click_goal(point)
        assert not (yield from self.user.settle(self.rig))

    def solve(self):
        """One click, which must have had work to do, and must leave none."""
        assert (yield from self.user.settle(self.rig))
        yield from self.user.solve()
        assert not (stale := (yield from self.user.settle(self.rig))), stale

    def move_first_goal(self, axis, distance):
        marker = self.on(self.last_frame).beats[0].target
        yield from self.user.select_marker(marker)
        yield from self.user.shift_selected(axis, distance)
        assert "its target" in (yield from self.user.settle(self.rig))["Go"] and self.rig.footwork.active_beat == 0

    def add_to_set(self, role, *objects):
        yield from self.user.select(*objects)
        yield from self.user.click_button("add_to_set", 0.7 if role == "obstacles" else 0.33, role.upper())
        assert {obj for obj, _ in objects} <= set(getattr(self.scene.footwork, role).objects)

    def run(self, operator, across=0.3, having=""):
        yield from self.user.click_button(operator, across, having)
        yield from self.user.finish_job()

    def check(self, picture, frame):
        """Returns the kinds of fault that Check Motion lists."""
        self.scene.frame_end = self.last_frame if self.beats else self.scene.frame_end
        yield from self.user.toggle_panel("check")
        yield from self.run("check_motion")
        check = self.rig.footwork.check
        print(check.summary, [(each.frame, each.name) for each in check.findings], flush=True)
        assert check.summary
        if check.findings:
            yield from self.user.click_button("next_fault", 0.7)
            assert self.scene.frame_current == check.findings[0].frame
        view = self.on(frame).user.area.spaces.active
        view.show_object_viewport_mesh, view.overlay.show_bones, view.overlay.show_relationship_lines = (
            True,
            False,
            False,
        )
        yield from self.user.scroll("WHEELUPMOUSE")
        yield from self.user.frame_timeline()
        yield from self.user.screenshot(f"{picture}-{self.kind}")
        bpy.ops.wm.save_as_mainfile(filepath=str(Path.home() / f"{picture}-{self.kind}.blend"), copy=True)
        return {each.kind for each in check.findings}


def stairs_and_a_leap(user, name):
    stairs = add_prism("Stairs", np.vstack([(-1.5, 0), stair_profile(1.5, 3, 0.3, 0.17), (4.4, 0.51)]), 2.4)
    far = add_prism("Far Side", np.array([(5.4, 0.51), (9.5, 0.51)]), 2.4)
    for obj in (stairs, far):
        bpy.context.scene.collection.objects.link(obj)
    hero = Hero(user, name)
    yield from user.look((4.9, -0.4, 0.4), 10, Euler((1.05, 0, -0.35)))
    yield from hero.add_to_set("ground", (stairs, (3.2, -0.9, 0.51)), (far, (7, -0.9, 0.51)))
    yield from user.click_button("place_footprints")
    steps = [
        (0.5, 0),
        (1.15, 0),
        (1.65, 0.17),
        (1.93, 0.34),
        (2.35, 0.51),
        *((x, 0.51) for x in (3.15, 4.15, 5.7, 6.7, 7.55, 8.1)),
    ]
    for count, (x, z) in enumerate(steps):
        if count in (5, 10):
            yield from user.press("R" if count == 5 else "W")
        yield from user.click(*user.on_screen((x, 0.08 * (-1) ** count, z)))
    yield from user.press("RET")
    yield from hero.solve()
    first, (prints, objects) = hero.rig.footwork.bake.session_uid, stage.prints_of(hero.rig)

    landing = objects[int(np.abs(prints.positions[:, 0] - 5.7).argmin())]
    yield from user.select((landing, landing.location))
    yield from user.shift_selected("X", 0.1)
    yield from user.click_button("land_on_frame")
    yield from user.wait(6)
    yield from user.type("96")
    yield from user.press("RET")
    if len(user.window.modal_operators) or abs(landing.footwork.footprint.land_frame - 96) > 0.01:
        yield from user.press("RET")  # the first only closed the field
    yield from hero.solve()

    foot = f"{landing.footwork.footprint.side.lower()}_foot"
    assert hero.rig.footwork.bake.session_uid != first and abs(landing.location.x - 5.8) < 0.05
    assert (
        (hero.on(97).joint(foot) - landing.location).length < 0.22 < (hero.on(92).joint(foot) - landing.location).length
    )
    assert not (yield from hero.check("leap", 92))


def hit_the_mark(user, name):
    table, sofa = (
        add_prop("Table", (1.9, 0.1, 0), (0.8, 1.1, 0.72), 0.2),
        add_prop("Sofa", (3.2, 2.3, 0), (2, 0.8, 0.6)),
    )
    chest = add_prop("Chest", (0.6, -2.0, 0), (1, 0.5, 0.9))
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.location, camera.rotation_euler = (5, -3, 1.5), (1.5, 0, 0.35)
    bpy.context.scene.collection.objects.link(camera)
    hero, mark = Hero(user, name), Vector((3.9, 0.2, 0))
    yield from user.look((3.0, -0.3, 0.2), 9, Euler((0.85, 0, 0.2)))
    yield from hero.add_to_set(
        "obstacles", *((obj, obj.location + Vector((0, 0, obj.dimensions.z))) for obj in (table, sofa, chest))
    )
    yield from hero.click_goal(mark)
    yield from user.fill_in(r"beats\[0\]\.face_object", "camera")
    yield from user.click_setting(r"beats\[0\]\.use_arrival", 0.41)
    yield from user.fill_in(r"beats\[0\]\.arrival_frame", "120")
    yield from user.add_beat("WAIT")
    yield from hero.click_goal(way_out := Vector((2.6, -2.4, 0)))

    def assert_on_the_mark(frame):
        left, right = (hero.on(frame).joint(f"{side}_thigh") for side in ("left", "right"))
        ahead = (left - right).cross((0, 0, 1)).xy
        assert ((left + right) / 2 - mark).xy.length < 0.06 and ahead.angle((camera.location - mark).xy) < 0.12
        assert (hero.hips_on(hero.last_frame) - way_out.xy).length < 0.06

    assert hero.beats[0].frame_end == 120
    assert_on_the_mark(120)
    side = hero.on(55).joint("pelvis").y

    yield from user.choose_from_menu(rows_down=3, item=1)  # Add Layer
    assert hero.rig.animation_data.action_blend_type == "COMBINE"
    head = "head" if name == "Rigify" else hero.rig.footwork.bones.head
    layer = rigs.key_pose(hero.rig, head, "rotation_quaternion", {60: (0.94, 0, 0.34, 0)})
    keys = judge.keys(layer)
    yield from hero.move_first_goal("X", 0.3)
    mark.x += 0.3
    yield from user.select((table, table.location + Vector((0, 0, 0.72))))
    yield from user.shift_selected("Y", 0.6 if side > 0 else -0.8)
    yield from hero.solve()
    assert_on_the_mark(120)
    assert hero.on(55).joint("pelvis").y * side < 0

    yield from user.click_button("walk_to_footprints", 0.7)
    moved = stage.prints_of(hero.rig)[1][3]
    hero.on(120)
    yield from user.select((moved, moved.location))
    yield from user.shift_selected("X", 0.08)
    yield from hero.solve()
    assert_on_the_mark(hero.beats[0].frame_end)
    stance = round(moved.footwork.footprint.land_frame + moved.footwork.footprint.contact_frames / 2)
    assert (hero.on(stance).joint(f"{moved.footwork.footprint.side.lower()}_foot") - moved.location).xy.length < 0.11
    assert hero.rig.animation_data.action == layer and judge.same_keys(judge.keys(layer), keys)
    turned = hero.on(60).rig.pose.bones[head].rotation_quaternion.copy()
    hero.rig.animation_data.action_influence = 0
    assert turned.rotation_difference(hero.on(60).rig.pose.bones[head].rotation_quaternion).angle > 0.5
    hero.rig.animation_data.action_influence = 1
    assert not (yield from hero.check("mark", 70))


def carry_a_mug(user, name):
    table, shelf = (
        add_prop("Table", (1.6, 1.0, 0), (1.2, 0.7, 0.75)),
        add_prop("Shelf", (-1.0, 1.5, 1.15), (1, 0.35, 0.04)),
    )
    mug, spot = add_prop("Mug", (1.4, 0.8, 0.75), (0.075, 0.075, 0.13)), Vector((-0.9, 1.43, 1.19))
    hero = Hero(user, name, (-1.6, -1.2, 0))
    yield from user.look((0.8, 0.2, 0.6), 7, Euler((1.05, 0, 0.15)))
    yield from hero.add_to_set("obstacles", (table, (1.9, 1.1, 0.75)), (shelf, (-1.3, 1.5, 1.19)))
    yield from hero.click_goal((0.3, -1.2, 0))
    yield from user.click_button("click_carry", 0.7)
    yield from user.click(*user.on_screen((1.4, 0.78, 0.84)))
    yield from user.click(*user.on_screen(spot))
    yield from user.finish_job()
    yield from hero.click_goal(way_out := Vector((-2.2, -0.2, 0)))

    def carrying():
        rows = hero.rig.footwork.plan.planned
        return range(rows["Grab"].frame_end, rows["Release"].frame_start, 6)

    def place():
        return mug.matrix_world.translation

    def assert_carried():
        hands = ("left_hand", "right_hand")
        apart = np.array([[(hero.on(at).joint(hand) - place()).length for hand in hands] for at in carrying()])
        assert np.ptp(apart, axis=0).min() < 0.003
        assert (hero.hips_on(hero.last_frame) - way_out.xy).length < 0.06 and (place() - spot).length < 0.02

    before = stunts.trace(hero.rig, carrying()).joints
    yield from user.toggle_panel("passes")
    yield from user.click_button("add_pass", 0.7, "OVERLAP")
    yield from hero.solve()
    yield from user.screenshot("passes")
    yield from user.toggle_panel("passes")
    assert judge.farthest(stunts.trace(hero.rig, carrying()).joints, before) > 0.02
    assert_carried()

    grab = carrying().start
    yield from hero.move_first_goal("X", 1.6)
    hero.on(grab + 70).user.area.spaces.active.overlay.show_bones = False
    yield from user.frame_timeline()
    yield from user.screenshot(f"changed-{name}")
    yield from hero.solve()
    assert carrying().start > grab + 5
    assert (hero.hips_on(hero.beats[0].frame_end) - Vector((1.9, -1.2))).length < 0.15
    assert_carried()
    assert not (yield from hero.check("mug", carrying()[-1]))


def climb(user, name):
    bpy.context.scene.frame_end = 85
    ladder = add_ladder(85)
    hero = Hero(user, name, (0, -0.05, 0.55), 0)
    with user.context():
        api.setup_character(hero.rig)  # so that this script knows the bones
    yield from user.toggle_panel("pins")
    yield from user.click_button("wm.tool_set_by_id")

    def drag(role, place):
        """From the side that has the move in the plane of the screen."""
        bone = getattr(hero.rig.footwork.bones, role)
        offset, eye = ladder.matrix_world @ place - hero.joint(role), Vector((1 if "left" in role else -1, 0.7, 0.15))
        yield from user.look(hero.joint(role), 3, (eye - eye.project(offset)).to_track_quat("Z", "Y").to_euler())
        yield from user.hold(*user.on_screen(hero.joint(role)))
        yield from user.glide(*user.on_screen(ladder.matrix_world @ place))
        yield from user.release()
        return (hero.rig.matrix_world @ hero.rig.pose.bones[bone].head - ladder.matrix_world @ place).length

    def hold(role, rung):
        return hold_on(f"{role.partition('_')[2]}.{role[0].upper()}", rung) - ladder.location

    def over(rung):
        return hold("left_foot", rung) + Vector((-0.12, 0.3, 0.72))

    rungs = {"left_foot": 2, "right_foot": 2, "left_hand": 7, "right_hand": 7}
    yield from user.look((0, -0.4, 1.5), 5, Euler((1.5, 0, 2.6)))
    yield from user.click(*user.on_screen(ladder.matrix_world @ Vector((0, 0, -1.5))), shift=True)
    assert ladder.select_get()
    yield from user.click_button("pin_limbs", 0.7)
    assert [pin.target for pin in hero.rig.footwork.pins] == [ladder] * 4
    for role, rung in rungs.items():
        assert (miss := (yield from drag(role, hold(role, rung)))) < 0.02, (role, miss)
    yield from drag("pelvis", over(2))
    yield from user.click_button("key_pose", 0.7)
    for frame, role in zip((21, 41, 61, 81), ("left_foot", "right_hand", "right_foot", "left_hand"), strict=True):
        hero.on(frame)
        rungs[role] += 1
        assert (miss := (yield from drag(role, hold(role, rungs[role])))) < 0.02, (role, miss)
        yield from drag("pelvis", over((rungs["left_foot"] + 2 * rungs["right_foot"]) / 3))
        yield from user.click_button("key_pose", 0.7)
    yield from hero.run("bake_pins")

    assert hero.rig.footwork.pin_bake and judge.pin_misses(hero.rig, range(1, 86))[0].max() < 0.001
    waiting = np.array(
        [ladder.matrix_world.inverted() @ hand for hand in (hero.on(at).joint("left_hand") for at in (1, 30, 61))]
    )
    assert np.ptp(waiting, axis=0).max() < 0.002, "a hand keeps its rung until its own move"
    assert hero.on(81).joint("pelvis").z > hero.on(1).joint("pelvis").z + 0.25
    yield from user.toggle_panel("pins")
    yield from user.look((0.3, 0, 1.6), 4.5, Euler((1.45, 0, 2.0)))
    assert not (yield from hero.check("climb", 51))


def stunt_in_a_crowd(user, name):
    cart = add_prop("Cart", (4, 5.5, 0), (1.8, 1, 1))
    stage.key(cart, "location", {1: (-3, 5.5, 0), 200: (11, 5.5, 0)})
    crate = add_prop("Crate", (7, 0, 0), (0.3, 0.8, 0.3))
    for title, y in (("Near", 2.8), ("Far", 8.6)):
        area = add_marker(title, (4, y, 0))
        area.empty_display_type, area.empty_display_size, area.scale = "CUBE", 1, (11, 1.5, 0.01)
    hero = Hero(user, name, (-3, 0, 0))
    yield from user.look((7, 1.5, 0), 19.5, Euler((0.95, 0, 0.1)))

    yield from hero.click_goal((1, 0, 0))
    yield from user.click_setting(r"beats\[0\]\.gait", 0.75)
    yield from user.add_beat("CLIP")
    with user.context():
        bpy.ops.footwork.load_clip("INVOKE_DEFAULT", True, filepath=str(clips.capture("contact/127_23.bvh")))
    yield from user.finish_job()
    yield from hero.solve()
    frames = range(hero.beats[1].frame_start, hero.beats[1].frame_end)
    hero.on(max(frames, key=lambda frame: hero.on(frame).joint("pelvis").z))
    yield from user.fill_in(r"beats\[1\]\.target", "crate")
    yield from user.click_button("mark_at_playhead", 0.83)
    yield from hero.add_to_set(
        "obstacles", (cart, cart.location + Vector((0, 0, 1))), (crate, crate.location + Vector((0, 0, 0.3)))
    )
    yield from hero.click_goal(way_out := Vector((11.5, -2, 0)))

    def dive():
        """The frame on which the hips pass over the crate, with the whole body above it."""
        frames = range(hero.beats[1].frame_start, hero.beats[1].frame_end)
        frame = min(frames, key=lambda frame: (hero.hips_on(frame) - crate.location.xy).length)
        assert (hero.hips_on(frame) - crate.location.xy).length < 0.25 and hero.joint("pelvis").z > 0.55
        assert (hero.hips_on(hero.last_frame) - way_out.xy).length < 0.1
        return frame

    dive()
    yield from user.frame_timeline()
    yield from user.click(*user.on_bar((hero.beats[1].frame_start + hero.beats[1].frame_end) / 2))
    yield from user.toggle_panel("passes")
    yield from user.click_button("add_pass", 0.3, "PHYSICS")
    yield from user.click_setting(r"passes\[0\]\.physics\.quality", 0.25)
    yield from user.toggle_panel("passes")
    yield from hero.solve()
    physics = hero.rig.footwork.passes[0].physics
    assert physics.outcome == f"Frames {hero.beats[1].frame_start} to {hero.beats[1].frame_end} are simulated."
    first_dive = dive()

    hero.on(1)
    yield from user.toggle_panel("crowd")
    yield from user.hover_button("scatter")  # scrolls the fields clear of the window's edge
    for setting, text in (("count", "20"), ("area", "Near"), ("goal_area", "Far")):
        yield from user.fill_in(f"crowd.{setting}", text)
    assert hero.scene.footwork.crowd.goal_area.name == "Far"
    view = user.area.spaces.active
    view.show_object_viewport_mesh = view.overlay.show_bones = False  # a crowd is slow to draw with no GPU
    yield from user.click_button("scatter")
    extras = [obj for obj in hero.scene.objects if obj.type == "ARMATURE" and obj != hero.rig]
    assert len(extras) == 20
    yield from hero.run("plan", 0.7)
    assert all(obj.footwork.bake for obj in extras)

    view.show_object_viewport_mesh = True
    yield from user.select_marker(hero.beats[0].target)
    yield from user.shift_selected("Y", -1.5)
    view.show_object_viewport_mesh = False
    yield from hero.solve()
    assert hero.hips_on(hero.beats[0].frame_end).y < -1.3 and dive() > first_dive
    assert physics.outcome == f"Frames {hero.beats[1].frame_start} to {hero.beats[1].frame_end} are simulated."
    assert not any(api.stale_reasons(obj) for obj in extras)
    assert not [each for each in api.check_motion(extras[0], 1, 150) if each.kind == "COLLISION"]

    physics.show_ghost = False
    yield from user.toggle_panel("crowd")
    yield from user.look((crate.location.x + 0.9, 0.6, 0.7), 7, Euler((1.3, 0, 0.1)))
    assert not (yield from hero.check("stunt", dive())) & {"POP", "COLLISION"}
