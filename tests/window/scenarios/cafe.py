"""The café scene, made from the sidebar as the manual says. It runs inside Blender: see driver.py.

The set, the rigs, their key poses, the view and the file browser are left to Python.
"""

import time
from pathlib import Path

import bpy
from footwork import api
from footwork.demo.blocked_poses import LEAP, MARK, SHOVE
from footwork.demo.cafe import build_cafe
from footwork.demo.cafe_shot import LAST_FRAME, add_cast
from mathutils import Euler, Vector
from support import judge


class Director:
    def __init__(self, user):
        self.user, self.scene, self.rig = user, bpy.context.scene, None

    def choose(self, rig):
        """As a click in the Outliner does."""
        for obj in self.scene.objects:
            obj.select_set(obj == rig)
        self.rig = bpy.context.view_layer.objects.active = rig
        self.user.seen.clear()
        yield from self.user.scroll("WHEELUPMOUSE")

    def path(self, setting):
        return rf"beats\[{self.rig.footwork.active_beat}\]\.{setting}"

    def add(self, kind, **typed):
        yield from self.user.add_beat(kind, is_first=not self.rig.footwork.beats)
        assert self.rig.footwork.beats[self.rig.footwork.active_beat].kind == kind
        for setting, text in typed.items():
            yield from self.user.fill_in(self.path(setting), text)

    def solve(self, what):
        began = time.monotonic()
        yield from self.user.solve()
        print(f"Solving {what} took {time.monotonic() - began:.0f} s", flush=True)
        assert not (yield from self.user.settle(self.rig))

    def picture(self, name, frame):
        self.scene.frame_set(frame)
        yield from self.user.frame_timeline()
        yield from self.user.scroll("WHEELUPMOUSE")
        yield from self.user.screenshot(name)


def whole_scene(user):
    director = Director(user)
    scene, view = director.scene, user.area.spaces.active
    with user.context():
        cafe = build_cafe()
        hero, guest, dog, extra = add_cast()
        bpy.ops.ed.undo_push(message="Set")
    view.overlay.show_bones = view.overlay.show_relationship_lines = False
    poses = [key.frame for key in LEAP]
    keyed = judge.joints(hero, ["DEF-head", "DEF-hand.L", "DEF-foot.R"], poses)

    yield from user.look((-7.0, 0, 0.8), 7, Euler((1.3, 0, 0.1)))
    yield from director.choose(hero)
    yield from user.click_button("add_beat", having="BLOCKING")
    yield from director.solve("the poses")
    yield from director.picture("blocking", 84)
    yield from director.add("DOOR", target="gate")
    yield from director.add("GIVE", item="mug", target="guest")
    yield from director.add("SIT", target="chair")
    yield from director.add("WAIT", seconds="1")

    yield from director.choose(guest)
    yield from director.add("BLOCKING")
    kinds = [beat.kind for beat in guest.footwork.beats]
    assert kinds == ["RECEIVE", "BLOCKING"], kinds
    yield from user.choose_beat(0)
    yield from director.add("PUT_DOWN", item="mug", target="coaster")

    yield from director.choose(hero)
    yield from user.look((5.5, 0, 0.3), 13, Euler((0.95, 0, 0)))
    yield from user.click_goal(MARK)
    yield from user.fill_in(director.path("face_object"), "table")
    yield from director.solve("up to the mark")
    yield from director.add("FALL")
    yield from user.click_button("push_beat")
    yield from director.choose(hero)
    yield from user.fill_in(director.path("force"), "700")
    yield from user.toggle_panel("beat_more")
    yield from user.click_setting(director.path("use_start"), 0.41)
    yield from user.fill_in(director.path("frame_start"), str(SHOVE))
    yield from user.toggle_panel("beat_more")
    yield from user.click_goal(way_out := Vector((3, -4, 0)))

    yield from director.choose(dog)
    yield from director.add("GO", target="Hero")
    yield from user.click_setting(director.path("follow"), 0.41)
    yield from director.solve("the dog")
    yield from director.picture("following", 430)

    yield from director.choose(extra)
    scene.frame_set(1)
    yield from user.click_goal((6, 4.6, 0))
    yield from user.toggle_panel("crowd")
    yield from user.hover_button("scatter")
    for setting, text in (("count", "20"), ("area", "West"), ("goal_area", "East")):
        yield from user.fill_in(f"crowd.{setting}", text)
    view.show_object_viewport_mesh = False  # a crowd is slow to draw with no GPU
    yield from user.click_button("scatter")
    yield from user.click_button("plan", 0.7)
    yield from user.finish_job()
    assert sum(bool(obj.footwork.beats) for obj in scene.objects if obj.type == "ARMATURE") == 24
    yield from user.toggle_panel("crowd")

    view.show_object_viewport_mesh = True
    yield from user.select((cafe.chair, cafe.chair.location + Vector((0, -0.05, 0.45))))
    yield from user.shift_selected("X", 0.9)
    yield from user.select((cafe.table, cafe.table.location + Vector((0.15, 0.1, 0.74))))
    yield from user.shift_selected("Y", -0.4)
    view.show_object_viewport_mesh = False
    yield from director.choose(hero)
    assert "Sit" in (yield from user.settle(hero))
    yield from director.solve("the moved furniture")

    beats = hero.footwork.beats
    seated = judge.joints(hero, ["DEF-pelvis"], [beats["Sit"].frame_end])[0, 0]
    assert (Vector(seated) - cafe.chair.location).xy.length < 0.25
    assert judge.farthest(judge.joints(hero, ["DEF-head", "DEF-hand.L", "DEF-foot.R"], poses), keyed) < 0.001
    assert beats["Fall"].frame_start == SHOVE and judge.joints(hero, ["DEF-head"], [SHOVE + 45])[0, 0, 2] < 0.8
    assert (Vector(judge.joints(hero, ["DEF-pelvis"], [beats[-1].frame_end])[0, 0]) - way_out).xy.length < 0.15
    scene.frame_set(LAST_FRAME)
    assert (cafe.mug.matrix_world.translation - cafe.coaster.matrix_world.translation).length < 0.01
    assert not any(api.stale_reasons(rig) for rig in (hero, guest, dog))

    yield from user.toggle_panel("games")
    yield from user.hover_button("export")
    path = Path.home() / "hero.glb"
    with user.context():
        bpy.ops.footwork.export("INVOKE_DEFAULT", filepath=str(path), clips="TAKE")
    yield from user.finish_job()
    assert path.stat().st_size > 500_000
    yield from user.toggle_panel("games")
    view.show_object_viewport_mesh = True
    yield from user.look((4.5, 1, 0.8), 11, Euler((1.25, 0, 0.1)))
    yield from director.picture("cafe", SHOVE + 4)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path.home() / "cafe.blend"), copy=True)
