"""Every operator that moves a character, each with a small task that can be set for any copy of the mannequin."""

from dataclasses import dataclass, field
from functools import partial

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.scene.keys import actions, companions, stamps
from mathutils import Vector

from . import clips, stage

footwork = bpy.ops.footwork


@dataclass
class Task:
    """The character stands at the origin and faces -Y. `unit` is the scene's, in metres."""

    rig: object
    unit: float = 1.0
    renamed: dict = field(default_factory=dict)

    def at(self, *point):
        return Vector(point) / self.unit

    def bone(self, name):
        return self.renamed.get(name, name)

    def path(self):
        return stage.poly_curve([self.at(0, 0, 0), self.at(0, -1.9, 0)]).name

    def walked(self):
        footwork.footprints_from_curve(curve=self.path())
        footwork.bake_footprints()

    def pinned(self, height=0.75):
        footwork.add_pin(bone=self.bone("hand.L"), target=stage.empty("Hold", self.at(0.35, -0.55, height)).name)

    def bake_footprints(self):
        footwork.footprints_from_curve(curve=self.path())
        return footwork.bake_footprints

    def walk_to(self):
        api.place_goal(self.rig, self.at(0.4, -2.4, 0))
        return footwork.walk_to

    def plan(self):
        api.place_goal(self.rig, self.at(0, -2.9, 0))
        return footwork.plan

    def pick_and_place(self):
        add_obstacle("Table", self.at(0, -0.85, 0), self.at(1, 0.6, 0.9))
        add_prop("Mug", self.at(-0.15, -0.66, 0.9), self.at(0.07, 0.07, 0.13))
        stage.empty("Place", self.at(0, -0.7, 0.9))
        return partial(footwork.pick_and_place, item="Mug", destination="Place")

    def retarget(self):
        return partial(footwork.retarget, filepath=str(clips.capture("locomotion-cmu16/16_35.bvh")))

    def treadmill(self):
        """The cycle has eight keys to a frame, so that it is one motion whatever the bones' rolls and modes."""
        settings, travel, render = self.rig.footwork, self.rig.footwork.travel, bpy.context.scene.render
        settings.travel, render.fps = "IN_PLACE", render.fps * 8
        footwork.footprints_from_curve(curve=stage.poly_curve([self.at(0, 0, 0), self.at(0, -5, 0)]).name)
        footwork.bake_footprints()
        cycle, prints = settings.bake.copy(), stage.prints_of(self.rig)[1]
        for pair in cycle.get("footwork_companions", ()):
            pair["action"] = pair["action"].copy()
            stamps.disown(pair["action"])
        for curve in (
            each for action in (cycle, *companions.companions_of(cycle).values()) for each in actions.curves_of(action)
        ):
            for name in ("co", "handle_left", "handle_right"):
                points = np.empty((len(curve.keyframe_points), 2), dtype=np.float32)
                curve.keyframe_points.foreach_get(name, points.ravel())
                curve.keyframe_points.foreach_set(name, ((points + (7, 0)) / (8, 1)).ravel())
        cycle.use_frame_range, settings.travel, render.fps = True, travel, render.fps // 8
        cycle.frame_start, cycle.frame_end = (prints[row].footwork.footprint.land_frame for row in (4, 6))
        stamps.disown(cycle)
        api.remove_beat(self.rig, 0)
        return partial(footwork.treadmill, action=cycle.name, curve=self.path())

    def solve_pose(self):
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        self.pinned(0.35)  # so low that the knees must bend
        return footwork.solve_pose

    def drag(self):
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        return partial(footwork.drag, bone=self.bone("pelvis"), offset=self.at(0, 0, -0.3))

    def bake_pins(self):
        self.walked()
        self.pinned()
        return partial(footwork.bake_pins, frame_start=10, frame_end=24)

    def plant_feet(self):
        self.walked()
        api.keep_bake(self.rig)
        self.rig.footwork.sole_offset = 0.01 / self.unit
        return partial(footwork.plant_feet, frame_start=10, frame_end=40)

    def follow_through(self):
        self.walked()
        return partial(footwork.follow_through, frame_start=10, frame_end=40, upper_body=True)

    def simulate(self):
        self.walked()
        self.rig.footwork.physics.quality, self.rig.footwork.physics.samples = "DRAFT", 8
        return partial(footwork.simulate, frame_start=10, frame_end=18)

    def solve_again(self):
        self.follow_through()()
        self.rig.footwork.style.crouch = 0.3
        return footwork.solve_again

    def set(self, tool):
        """Returns the operator, ready to call."""
        stage.activate(self.rig)
        operator = getattr(self, tool)()
        bpy.context.view_layer.update()
        return operator

    def do(self, tool):
        assert self.set(tool)() == {"FINISHED"}


WHOLE = ("bake_footprints", "walk_to", "plan", "pick_and_place", "retarget", "treadmill")
OVERLAYS = ("bake_pins", "plant_feet", "follow_through", "simulate")
BAKES = WHOLE + OVERLAYS
TOOLS = (*BAKES, "solve_pose", "drag")
