"""The take's list, its bars and its marks. These run inside Blender: see driver.py."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.panels import take_watcher
from footwork.scene.jobs import Running
from footwork.scene.settings.beats import BEATS, PASSES
from mathutils import Euler, Vector
from support import clips, stage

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
    assert (yield from user.settle(rig())) == {"Go 2": "Changed: its target"} and rig().footwork.active_beat == 3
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


def drag_bars(user):
    scene = bpy.context.scene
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

    yield from user.drag_bar(ends[0], 12, pixels=-3)
    yield from user.screenshot("dragging")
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
    yield from user.drag_bar(ends[2] - 12, -6, pixels=-3)
    yield from user.release()
    assert beats()[2].trim_end > 0
    yield from user.solve()
    assert [beat.frame_end for beat in beats()][:2] == [ends[0] + 12, ends[1] - 12]
    assert abs(beats()[2].frame_end - (ends[2] - 18)) <= 2

    region = user.timeline[1]
    yield from user.hold(user.on_bar(20).x, region.y + region.height - 10)
    yield from user.glide(user.on_bar(60).x, user.at[1])
    yield from user.release()
    assert scene.frame_current == 60 and not (yield from user.settle(rig()))


def stop_a_solve(user):
    with user.context():
        api.add_character()
        api.add_beat(rig(), "WAIT")
        for count in range(60):
            api.add_beat(rig(), "GO", target=stage.empty("Goal", (6 * (count % 2), -3 * (count + 1), 0)))
        bpy.ops.ed.undo_push(message="Beats")
    yield from user.click_button("solve_take")
    yield from user.until(lambda: beats()[1].result)
    assert Running.active and Running.active[0].worker and 0 < Running.active[0].progress < 1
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
        for kind in (kind for kind in BEATS if kind != "CLIP"):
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
