"""Runs inside Blender: a mouse and a keyboard for scenarios, which are generators that yield to let Blender work."""

import os
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

HERE = Path(__file__).parent


class User:
    at = (0, 0)

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    def region(self, kind="WINDOW"):
        return next(region for region in self.area.regions if region.type == kind)

    def context(self, kind="WINDOW"):
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.region(kind))

    def wait(self, ticks=4):
        for _ in range(ticks):
            yield

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            yield
        yield from self.wait()

    def send(self, kind, value, **options):
        self.window.event_simulate(kind, value, x=self.at[0], y=self.at[1], **options)

    def move(self, x, y, **options):
        self.at = round(x), round(y)
        self.send("MOUSEMOVE", "NOTHING", **options)
        yield from self.wait(2)

    def press(self, key, **options):
        self.send(key, "PRESS", **options)
        yield
        self.send(key, "RELEASE", **{name: value for name, value in options.items() if name != "unicode"})
        yield from self.wait()

    def type(self, text):
        digits = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
        for letter in text:
            yield from self.press(digits[int(letter)] if letter.isdigit() else {".": "PERIOD"}[letter], unicode=letter)

    def click(self, x, y, **options):
        yield from self.move(x, y)
        yield from self.press("LEFTMOUSE", **options)

    def hold(self, x, y):
        yield from self.move(x - 1, y)
        yield from self.move(x, y)
        self.send("LEFTMOUSE", "PRESS")
        yield from self.wait()

    def glide(self, x, y, steps=12):
        start = Vector(self.at)
        for step in range(1, steps + 1):
            yield from self.move(*start.lerp(Vector((x, y)), step / steps))

    def release(self):
        self.send("LEFTMOUSE", "RELEASE")
        yield from self.wait()

    def on_screen(self, point):
        region = self.region()
        return location_3d_to_region_2d(region, region.data, Vector(point)) + Vector((region.x, region.y))

    def look(self, target, distance, rotation):
        view = self.region().data
        view.view_location, view.view_distance, view.view_rotation = target, distance, rotation.to_quaternion()
        yield from self.wait()

    def hover_button(self, operator, across=0.3):
        """Blender does not tell where a button is, so run the mouse down the sidebar and ask what is under it."""
        sidebar = self.region("UI")
        for y in range(sidebar.y + sidebar.height - 20, sidebar.y, -19):
            yield from self.move(sidebar.x + across * sidebar.width, y)
            with self.context("UI"):
                if bpy.ops.ui.copy_python_command_button.poll():
                    bpy.ops.ui.copy_python_command_button()
                    name = operator if "." in operator else f"footwork.{operator}"
                    if bpy.context.window_manager.clipboard.startswith(f"bpy.ops.{name}("):
                        return
        raise AssertionError(f"no button for {operator}")

    def click_button(self, operator, across=0.3):
        yield from self.hover_button(operator, across)
        yield from self.press("LEFTMOUSE")

    def to_viewport(self):
        region = self.region()
        yield from self.move(region.x + 0.3 * region.width, region.y + 0.7 * region.height)

    def undo(self, shift=False):
        yield from self.to_viewport()
        yield from self.press("Z", ctrl=True, shift=shift)

    def screenshot(self, name):
        self.area.tag_redraw()
        yield from self.wait(8)
        (HERE / "screenshot").write_text(name)
        yield from self.until(lambda: not (HERE / "screenshot").exists())

    def start(self):
        yield from self.wait(10)
        yield from self.press("ESC")  # the splash
        with self.context():
            bpy.data.batch_remove(list(bpy.data.objects))
            bpy.ops.ed.undo_push(message="Empty")
        self.area.spaces.active.show_region_ui = True
        yield from self.wait(10)
        self.region("UI").active_panel_category = "Footwork"
        self.area.tag_redraw()
        yield from self.wait()


def main():
    sys.path.insert(0, str(HERE))
    import footwork

    module, name = sys.argv[-1].split(".")
    scenario = getattr(import_module(f"scenarios.{module}"), name)

    bpy.context.preferences.view.smooth_view = 0
    bpy.context.preferences.view.show_tooltips = False
    footwork.register()

    def script():
        user = User()
        try:
            yield from user.start()
            yield from scenario(user)
            print("SCENARIO PASSED", flush=True)
        except Exception:
            traceback.print_exc()
            yield from user.screenshot("failure")
        finally:
            sys.stderr.flush()
            os._exit(0)

    steps = script()

    def tick():
        next(steps)
        return 0.01

    bpy.app.timers.register(tick, first_interval=0.5, persistent=True)


main()
