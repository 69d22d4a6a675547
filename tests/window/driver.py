"""Runs inside Blender: a mouse and a keyboard for scenarios, which are generators that yield to let Blender work."""

import os
import re
import sys
import threading
import time
import traceback
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

HERE = Path(__file__).parent
INSTALLED = "bl_ext.user_default.footwork"
_KEYS = dict(
    zip(
        "0123456789.- ",
        ["ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE", "PERIOD", "MINUS", "SPACE"],
        strict=True,
    )
)
_ROW = 19  # pixels
_HEADER = 28
# In headers, while the panels between are closed.
_ABOVE_SET = {"beat_more": 3, "passes": 2, "pins": 1, "set": 0, "crowd": -1, "character": -2, "games": -3}
_ABOVE_SET |= {"check": -4, "bones": -4, "controls": -7, "clips": -7}


class Alias:
    """Lets scenarios import the installed extension as `footwork`."""

    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self) if name.partition(".")[0] == "footwork" else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        sys.modules[module.__name__] = import_module(module.__name__.replace("footwork", INSTALLED, 1))


class User:
    at = (0, 0)

    def __init__(self):
        self.seen = {}  # the height in the sidebar of each button that the mouse has been over
        self.headers = {}  # and of each panel that it has opened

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

    def wait(self, ticks=3):
        for _ in range(ticks):
            yield

    def until(self, condition, seconds=400):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.02)  # with simulated events Blender never sleeps, and would take a core from the worker
            yield
        yield from self.wait()

    def send(self, kind, value, **options):
        self.window.event_simulate(kind, value, x=self.at[0], y=self.at[1], **options)

    def move(self, x, y, **options):
        self.at = round(x), round(y)
        self.send("MOUSEMOVE", "NOTHING", **options)
        yield

    def press(self, key, **options):
        self.send(key, "PRESS", **options)
        yield
        self.send(key, "RELEASE", **{name: value for name, value in options.items() if name != "unicode"})
        yield from self.wait()

    def type(self, text):
        for letter in text:
            self.send(key := _KEYS.get(letter, letter.upper()), "PRESS", unicode=letter)
            self.send(key, "RELEASE")
            yield
        yield from self.wait()

    def click(self, x, y, **options):
        yield from self.move(x, y)
        yield from self.press("LEFTMOUSE", **options)

    def hold(self, x, y):
        yield from self.move(x - 1, y)
        yield from self.move(x, y)
        self.send("LEFTMOUSE", "PRESS")
        yield from self.wait()

    def glide(self, x, y, steps=5):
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

    def under_mouse(self):
        """The call that the button under the mouse makes, or the path of its setting, or ""."""
        with self.context("UI"):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
            elif bpy.ops.ui.copy_data_path_button.poll():
                bpy.ops.ui.copy_data_path_button()
            else:
                return ""
        return bpy.context.window_manager.clipboard

    def rows(self, near):
        sidebar = self.region("UI")
        return sorted(range(sidebar.y + sidebar.height - 20, sidebar.y, -_ROW), key=lambda y: abs(y - near))

    def hover(self, pattern, across):
        """Blender does not tell where a button is, so run the mouse over the sidebar and ask what is under it."""
        sidebar = self.region("UI")
        known = (y for name, y in reversed(self.seen.items()) if re.search(pattern, name))
        near = next(known, next(reversed(self.seen.values()), 10_000) - 40)
        for wheel in ("", "WHEELDOWNMOUSE", "WHEELUPMOUSE"):
            for _ in range(20 * bool(wheel)):
                self.send(wheel, "PRESS")
            yield
            for y in self.rows(near):
                # Going straight from one button to another, Blender can still name the first.
                self.at = sidebar.x + 4, y
                self.send("MOUSEMOVE", "NOTHING")
                yield from self.move(sidebar.x + across * sidebar.width, y)
                self.seen.pop(name := self.under_mouse(), None)
                self.seen[name] = y
                if re.search(pattern, name):
                    yield from self.wait(2)
                    if re.search(pattern, self.under_mouse()):
                        return
            yield from self.move(sidebar.x + 8, sidebar.y + 200)
        raise AssertionError(f"nothing in the sidebar is {pattern}")

    def hover_button(self, operator, across=0.3, having=""):
        name = operator if "." in operator else f"footwork.{operator}"
        yield from self.hover(rf"^bpy\.ops\.{name}\(.*{having}", across)

    def click_button(self, operator, across=0.3, having=""):
        yield from self.hover_button(operator, across, having)
        yield from self.press("LEFTMOUSE")

    def click_setting(self, path, across=0.6):
        yield from self.hover(rf"footwork\.{path}$", across)
        yield from self.press("LEFTMOUSE")

    def fill_in(self, path, text, across=0.65):
        """Types a number, or the name of an object."""
        yield from self.click_setting(path, across)
        yield from self.wait()
        yield from self.type(text)
        yield from self.press("RET")

    def choose_beat(self, index):
        """A name in a list does not answer to the mouse, so its row is found by its tick."""
        yield from self.hover(rf"footwork\.beats\[{index}\]\.use$", 0.73)
        yield from self.click(self.region("UI").x + 70, self.at[1])

    def choose_from_menu(self, rows_down, item):
        """The menus beside the list of beats are found from its minus button. Their items answer to their numbers."""
        yield from self.hover_button("remove_beat", 0.83)
        yield from self.click(self.at[0], self.at[1] - rows_down * (_ROW + 2))
        yield from self.choose_item(item)

    def choose_item(self, item):
        digits = ["ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE"]
        yield from self.press(digits[item % 10], alt=item > 10)

    def add_beat(self, kind, is_first=False):
        from footwork.scene.settings.beats import OFFERED

        item = list(OFFERED).index(kind) + 1
        if is_first:  # Other Beats lies under the buttons
            yield from self.hover_button("place_footprints")
            yield from self.click(self.at[0], self.at[1] - _ROW - 7)
            yield from self.choose_item(item)
        else:
            yield from self.choose_from_menu(rows_down=-1, item=item)

    def click_goal(self, point):
        yield from self.hover(r"^bpy\.ops\.footwork\.place_goal\((?!move=True)", 0.3)
        yield from self.press("LEFTMOUSE")
        assert self.on_screen(point).x < self.region("UI").x, "the goal is behind the sidebar"
        yield from self.click(*self.on_screen(point))
        yield from self.finish_job()

    def solve(self):
        yield from self.click_button("solve_take")
        yield from self.finish_job()

    def settle(self, rig):
        """Waits for the sidebar to know what is stale, and returns that by name."""
        from footwork.panels import take_watcher

        yield from self.wait()
        yield from self.until(lambda: take_watcher.is_settled(rig))
        reasons = take_watcher.reasons(rig)
        rows = (*rig.footwork.beats, *rig.footwork.passes)
        stale = {row.name: reasons[row.uid] for row in rows if row.uid in reasons}
        print("Stale:", stale, flush=True)
        return stale

    def scroll(self, wheel):
        sidebar = self.region("UI")
        yield from self.move(sidebar.x + 8, sidebar.y + sidebar.height - 10)
        for _ in range(30):
            self.send(wheel, "PRESS")
        yield from self.wait()

    def toggle_panel(self, name):
        """Tries the headers nearest to where it should be. A click on another panel's is taken back."""
        from footwork.panels.sidebar.base import Sidebar

        drawn = set()
        fill = getattr(bpy.types, f"FOOTWORK_PT_{name}").fill
        panels = {getattr(bpy.types, each) for each in dir(bpy.types) if each.startswith("FOOTWORK_PT_")}
        originals = {panel: panel.fill for panel in panels if issubclass(panel, Sidebar)}
        for panel, original in originals.items():
            panel.fill = lambda *arguments, original=original: (drawn.add(original), original(*arguments))

        def shown():
            drawn.clear()
            self.region("UI").tag_redraw()
            yield from self.wait(2)
            return set(drawn)

        if name in self.headers:
            yield from self.scroll("WHEELUPMOUSE")
            near = self.headers.pop(name)
        else:
            yield from self.hover_button("add_to_set", 0.7)
            near = self.at[1] + _HEADER * _ABOVE_SET[name]
        before = yield from shown()
        changed = set()
        for y in (near, *self.rows(near)):
            yield from self.move(self.region("UI").x + 60, y)
            if not self.under_mouse():
                yield from self.press("LEFTMOUSE")
                changed = before ^ (yield from shown())
                if fill in changed and (len(changed) == 1 or fill in before):  # its subpanels close with it
                    break
                if changed:
                    yield from self.press("LEFTMOUSE")
        for panel, original in originals.items():
            panel.fill = original
        assert fill in changed, f"no panel {name}"
        if fill not in before:
            self.headers[name] = y

    @property
    def timeline(self):
        area = next(area for area in self.window.screen.areas if area.type == "DOPESHEET_EDITOR")
        return area, next(region for region in area.regions if region.type == "WINDOW")

    def on_bar(self, frame):
        """The pixel of the Timeline at which the bars' names have this frame."""
        from footwork.operators.bars import lane_of

        area, region = self.timeline
        with bpy.context.temp_override(window=self.window, area=area, region=region):
            lane = lane_of(bpy.context)
        return Vector((region.x + lane.x(frame), region.y + (lane.solid + lane.top) / 2))

    def drag_bar(self, frame, frames, pixels=0):
        """Takes hold this many pixels to the right of a frame. Leaves the button down."""
        yield from self.hold(*(self.on_bar(frame) + Vector((pixels, 0))))
        yield from self.glide(*(self.on_bar(frame + frames) + Vector((pixels, 0))))
        yield from self.wait()

    def raise_timeline(self, pixels):
        area = self.timeline[0]
        yield from self.hold(area.x + area.width / 2, area.y + area.height + 1)
        yield from self.glide(self.at[0], self.at[1] + pixels)
        yield from self.release()

    def frame_timeline(self):
        area, region = self.timeline
        with bpy.context.temp_override(window=self.window, area=area, region=region):
            bpy.ops.action.view_all()
        yield from self.wait()

    def select(self, *objects):
        """Clicks each (object, point on it) in the viewport. The last becomes active."""
        for count, (obj, point) in enumerate(objects):
            yield from self.click(*self.on_screen(point), shift=count > 0)
            assert obj.select_get(), f"{obj.name} was missed"

    def select_marker(self, marker):
        """By the west of its ring."""
        radius = 0.875 * marker.dimensions.x / 2
        yield from self.select((marker, marker.location - Vector((radius, 0, 0))))

    def shift_selected(self, axis, distance):
        yield from self.to_viewport()
        yield from self.press("G")
        yield from self.press(axis)
        yield from self.type(str(distance))
        yield from self.press("RET")

    def finish_job(self):
        """No Python thread may run beside Blender's own meanwhile."""
        from footwork.scene.jobs import Running

        def is_over():
            assert len(sys._current_frames()) == threading.active_count() == 1, threading.enumerate()
            return not Running.active and not len(self.window.modal_operators)

        yield from self.until(is_over)

    def to_viewport(self):
        region = self.region()
        yield from self.move(region.x + 0.3 * region.width, region.y + 0.7 * region.height)

    def undo(self, shift=False):
        yield from self.to_viewport()
        yield from self.press("Z", ctrl=True, shift=shift)

    def screenshot(self, name):
        if self.at[0] > self.region("UI").x:  # what is under the mouse is drawn as it was
            yield from self.to_viewport()
        self.area.tag_redraw()
        yield from self.wait(4)
        (request := Path.home() / "screenshot").write_text(name)
        yield from self.until(lambda: not request.exists())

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
    sys.path[:0] = [str(HERE), str(HERE.parent)]
    sys.meta_path.insert(0, Alias())
    sys.modules[INSTALLED].__path__.append(str(HERE.parents[1]))  # for the demo's sets, which are not in the zip
    path, *options = sys.argv[sys.argv.index("--") + 1 :]
    module, name = path.split(".")
    scenario, preferences = getattr(import_module(f"scenarios.{module}"), name), bpy.context.preferences
    preferences.view.smooth_view, preferences.view.show_tooltips, preferences.use_preferences_save = 0, False, False
    preferences.system.viewport_aa, preferences.system.use_overlay_smooth_wire = "OFF", False

    base = import_module("footwork.operators.base").ReportingOperator
    base.warn = lambda operator, notes, warn=base.warn: print(*notes, flush=True) or warn(operator, notes)

    def print_error(work):
        try:
            return work()
        except import_module("footwork.solvers.errors").FootworkError as error:
            print("Refused:", error, flush=True)
            raise

    base.reporting = lambda operator, work, reporting=base.reporting: reporting(operator, lambda: print_error(work))

    def script():
        user = User()
        try:
            yield from user.start()
            yield from scenario(user, *options)
            print("SCENARIO PASSED", flush=True)
        except Exception:
            traceback.print_exc()
            name = "-".join(["failure", path, *options[:1]])
            bpy.ops.wm.save_as_mainfile(filepath=str(Path.home() / f"{name}.blend"), copy=True)
            yield from user.screenshot(name)
        finally:
            sys.stderr.flush()
            os._exit(0)

    steps = script()

    def tick():
        return next(steps) or 0.01

    bpy.app.timers.register(tick, first_interval=0.5, persistent=True)


main()
