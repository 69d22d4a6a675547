"""The take's list, its bars and its marks. These run inside Blender: see driver.py."""

import sys

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.panels import take_watcher
from footwork.panels.sidebar.take import state_of
from footwork.panels.viewport import take_overlay
from footwork.scene.jobs import Running
from footwork.scene.settings.beats import BEATS, OFFERED, PASSES
from mathutils import Euler, Vector
from support import clips, judge, stage, takes

from .footprints import rig


def beats():
    return rig().footwork.beats


def hips_on(frame):
    bpy.context.scene.frame_set(frame)
    return sum((rig().matrix_world @ rig().pose.bones[f"thigh.{side}"].head for side in "LR"), Vector()) / 2


def build_a_take(user):
    with user.context():
        add_obstacle("Table", (4.6, 1.9, 0), (1.2, 0.7, 0.75))
        add_obstacle("Shelf", (7.4, 0.2, 0), (0.5, 1.2, 0.9))
        add_obstacle("Crate", (1.4, -1.0, 0), (0.7, 0.7, 0.5), 0.4)
        mug = add_prop("Mug", (4.5, 1.7, 0.75), (0.075, 0.075, 0.13))
    yield from user.look((4.7, -0.9, 0.4), 10, Euler((1.05, 0, -0.1)))
    yield from user.click_button("add_character")
    rig().rotation_euler.z = np.pi / 2
    yield from user.screenshot("empty_take")
    yield from user.click_goal((2.8, -1.7, 0))
    yield from user.click_button("click_carry", 0.7)
    yield from user.click(*user.on_screen(mug.location + Vector((0, 0, 0.09))))
    yield from user.click(*user.on_screen((7.3, 0.2, 0.9)))
    yield from user.finish_job()
    yield from user.add_beat("WAIT")
    assert (yield from user.settle(rig()))["Wait"] == "Not solved yet"
    yield from user.click_goal((5.6, -3, 0))
    assert [beat.kind for beat in beats()] == ["GO", "PUT_DOWN", "WAIT", "GO"]
    assert not (yield from user.settle(rig())) and beats()[0].target != beats()[3].target
    assert (hips_on(beats()[3].frame_end).xy - Vector((5.6, -3))).length < 0.05
    yield from user.frame_timeline()
    yield from user.click(*user.on_bar(beats()[0].frame_end / 2))
    assert rig().footwork.active_beat == 0 and rig().footwork.goal == beats()[0].target
    bpy.context.scene.frame_set(beats()[1].frame_start + 45)
    user.area.spaces.active.overlay.show_bones = False
    yield from user.screenshot("take")

    # A click on a marker chooses its beat, and moving it makes that one stale, with the reason.
    marker = beats()[3].target
    yield from user.select((marker, marker.location + Vector((0.25, 0, 0))))
    yield from user.shift_selected("X", -1)
    assert (yield from user.settle(rig()))["Go 2"] == "Changed: its target" and rig().footwork.active_beat == 3
    assert state_of(rig()) == "Go 2 \N{EN DASH} changed: its target"
    yield from user.screenshot("stale")

    # Looking for what is stale is not itself taken for a change, waits for playback, and leaves an unkeyed pose.
    looks = []
    look = api.stale_reasons
    api.stale_reasons = lambda rig: looks.append(rig) or look(rig)
    yield 2.0
    assert not looks
    with user.context():
        bpy.ops.screen.animation_play()
    marker.location.x += 0.1
    yield 2.0
    assert not looks
    with user.context():
        bpy.ops.screen.animation_cancel()
    yield from user.settle(rig())
    rig().pose.bones["head"].rotation_quaternion = 0.8, 0.6, 0, 0
    yield from user.settle(rig())
    yield 2.0
    assert len(looks) <= 2 and abs(rig().pose.bones["head"].rotation_quaternion.x - 0.6) < 1e-6

    # Mute, lock and reorder.
    yield from user.click_setting(r"beats\[2\]\.use", 0.73)
    yield from user.click_setting(r"beats\[0\]\.is_locked", 0.66)
    yield from user.choose_beat(3)
    yield from user.click_button("move_beat", 0.83, "to=2")
    assert [(beat.name, beat.use, beat.is_locked) for beat in beats()] == [
        ("Go", True, True),
        ("Put Down", True, False),
        ("Go 2", True, False),
        ("Wait", False, False),
    ]
    yield from user.solve()
    assert not (yield from user.settle(rig())) and beats()[2].frame_start == beats()[1].frame_end

    marker.location = 4.6, 1.9, 0
    yield from user.solve()
    yield from user.press("ESC")  # the message
    yield from user.settle(rig())
    assert "Table" in take_watcher.failure(beats()[2])
    yield from user.screenshot("failed")


def drag_bars(user, height):
    scene = bpy.context.scene
    if height == "tall":
        yield from user.raise_timeline(40)
    with user.context():
        api.add_character()
        api.add_beat(rig(), "GO", target=stage.empty("Goal", (0, -2.5, 0)), stop=True)
        api.add_beat(rig(), "WAIT", seconds=2)
        api.add_beat(rig(), "CLIP")
        clip = str(clips.capture("locomotion-cmu16/16_35.bvh"))
        bpy.ops.footwork.load_clip("INVOKE_DEFAULT", True, filepath=clip)
    yield from user.finish_job()
    yield from user.solve()
    ends = [beat.frame_end for beat in beats()]
    heights = judge.joints(rig(), ["foot.L", "foot.R"], range(ends[2] - 12, ends[2] + 1))[..., 2]
    scene.frame_set(1)

    yield from user.drag_bar(ends[0], 12, pixels=-3)
    yield from user.screenshot(f"dragging-{height}")
    yield from user.press("ESC")
    yield from user.release()
    assert not beats()[0].use_arrival and not (yield from user.settle(rig()))

    yield from user.drag_bar(ends[0], 12, pixels=-3)
    yield from user.release()
    assert beats()[0].use_arrival and beats()[0].arrival_frame == ends[0] + 12 and scene.frame_current == 1
    yield from user.undo()
    assert not beats()[0].use_arrival and [beat.frame_end for beat in beats()] == ends
    yield from user.undo(shift=True)

    yield from user.drag_bar(ends[1] + 12, -24, pixels=-3)
    yield from user.release()
    assert abs(beats()[1].seconds - 1) < 1e-5
    yield from user.undo()
    assert beats()[1].seconds == 2 and beats()[0].use_arrival
    yield from user.undo(shift=True)
    yield from user.drag_bar(ends[2] - 12, -6, pixels=-3)
    yield from user.release()
    assert beats()[2].trim_end > 0
    yield from user.undo()
    assert beats()[2].trim_end == 0 and beats()[1].seconds < 2
    yield from user.undo(shift=True)
    yield from user.solve()
    assert [beat.frame_end for beat in beats()][:2] == [ends[0] + 12, ends[1] - 12]
    last = judge.joints(rig(), ["foot.L", "foot.R"], [beats()[2].frame_end])[..., 2]
    assert np.abs(heights - last).max(axis=1).argmin() == 6, "it ends on the pose that was six frames from its end"
    scene.frame_set(1)

    region = user.timeline[1]
    yield from user.hold(user.on_bar(20).x, region.y + region.height - 10)
    yield from user.glide(user.on_bar(60).x, user.at[1])
    yield from user.release()
    assert scene.frame_current == 60 and not (yield from user.settle(rig()))

    # The playhead can be taken from where two bars meet.
    scene.frame_set(beats()[0].frame_end)
    yield from user.hold(user.on_bar(scene.frame_current).x, region.y + region.height - 10)
    yield from user.glide(user.on_bar(30).x, user.at[1])
    yield from user.release()
    assert scene.frame_current == 30 and not (yield from user.settle(rig()))


def stop_a_solve(user):
    with user.context():
        api.add_character()
        api.add_beat(rig(), "WAIT")
        for count in range(60):
            api.add_beat(rig(), "GO", target=stage.empty("Goal", (6 * (count % 2), -3 * (count + 1), 0)))
        bpy.ops.ed.undo_push(message="Beats")
    yield from user.click_button("solve_take")
    yield from user.until(lambda: beats()[1].result)
    yield from user.screenshot("solving")
    assert Running.active and Running.active[0].worker and 0 < Running.active[0].progress < 1
    assert len(sys._current_frames()) == 1
    yield from user.press("ESC")
    assert not Running.active
    yield from user.finish_job()
    stale = yield from user.settle(rig())
    assert "Wait" not in stale and "Go 60" in stale and not beats()[-1].result
    assert hips_on(beats()[1].frame_end).y < -2.5
    yield from user.undo()
    assert not any(beat.result for beat in beats())


def fit_the_window(user):
    """With nothing to scroll to, the wheel moves nothing."""
    sidebar = user.region("UI")
    with user.context():
        api.add_character()
        thing = add_prop("Mug", (1, -1, 0), (0.1, 0.1, 0.1))
        api.add_beat(rig(), "CLIP", source=str(clips.capture("locomotion-cmu16/16_35.bvh")), target=thing)
        for kind in (kind for kind in OFFERED if kind != "CLIP"):
            api.add_beat(rig(), kind, **{name: thing for name in ("item",) if name in BEATS[kind].settings})
        for kind in PASSES:
            api.add_pass(rig(), kind)
    for index, beat in enumerate(beats()):
        rig().footwork.active_beat = index
        yield from user.settle(rig())
        top = sidebar.view2d.region_to_view(0, 0)[1]
        yield from user.scroll("WHEELDOWNMOUSE")
        yield from user.screenshot(f"beat-{beat.kind}")
        assert sidebar.view2d.region_to_view(0, 0)[1] == top, beat.kind

    # What is closed at first must draw too.
    panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("FOOTWORK_PT_")]
    for panel in (panel for panel in panels if "DEFAULT_CLOSED" in getattr(panel, "bl_options", ())):

        def draw(host, context, panel=panel):
            if panel.poll(context):
                panel.fill(panel, host.layout, rig(), context)

        bpy.types.FOOTWORK_PT_take.append(draw)
    for index in range(len(beats())):
        rig().footwork.active_beat = index
        rig().footwork.active_pass = index % len(PASSES)
        sidebar.tag_redraw()
        yield from user.wait(4)


def draw_a_long_take(user):
    """Redrawing, scrubbing and dragging a goal read no beat again, and so cost the same for any number of them."""
    with user.context():
        api.add_character()
        takes.furnished_shot(rig(), 20)
    yield from user.solve()
    assert not (yield from user.settle(rig()))
    yield from user.frame_timeline()
    yield from user.look((0.5, 0, 0.4), 13, Euler((0.6, 0, -0.1)))
    goal = beats()[0].target
    goal.select_set(True)
    rig().select_set(False)
    yield from user.screenshot("twenty")

    yield from user.hold(*user.on_bar((beats()[6].frame_start + beats()[6].frame_end) / 2) - Vector((0, 12)))
    reads = []
    for owner, name in ((api, "bars_of"), (api, "stale_reasons"), (take_overlay, "_traced")):
        read = getattr(owner, name)
        setattr(owner, name, lambda *arguments, read=read: reads.append(read.__name__) or read(*arguments))
    yield from user.glide(user.on_bar(beats()[15].frame_end).x, user.at[1])
    yield from user.release()
    assert bpy.context.scene.frame_current > beats()[15].frame_start
    yield from user.to_viewport()
    yield from user.press("G")
    yield from user.glide(user.at[0] + 30, user.at[1])
    yield 1.0
    assert not reads, reads
    yield from user.press("RET")
    assert "Go" in (yield from user.settle(rig())) and reads.count("stale_reasons") == 1, reads


def set_up_and_check(user):
    yield from user.click_button("add_character")
    yield from user.look((0.45, 0, 0.95), 3.4, Euler((1.45, 0, 0.3)))
    yield from user.toggle_panel("character")
    yield from user.click_button("setup_character")
    yield from user.toggle_panel("bones")
    yield from user.scroll("WHEELDOWNMOUSE")
    yield from user.screenshot("character")
    yield from user.toggle_panel("character")

    yield from user.look((0.5, -2, 0.6), 6, Euler((1.2, 0, 0.9)))
    yield from user.click_goal((0, -3.5, 0))
    with user.context():
        add_obstacle("Table", (-0.4, -1.8, 0), (0.9, 0.7, 0.75))
    assert (yield from user.settle(rig())) == {"Go": "Changed: the obstacles"}
    yield from user.toggle_panel("check")
    for is_hit in (True, False):
        yield from user.click_button("check_motion")
        yield from user.finish_job()
        assert any(each.kind == "COLLISION" for each in rig().footwork.check.findings) == is_hit
        if is_hit:
            yield from user.click_button("next_fault", 0.7)
            yield from user.screenshot("check")
            yield from user.solve()
