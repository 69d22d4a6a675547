"""Walking to a goal, and carrying a cycle along a path."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig
from ..solvers.errors import FootworkError
from .base import JobOperator, RigOperator, named_object, redraw, select


class GoalOperator(RigOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str:
        if not (reason := super().obstacle(context)) and (rig := active_rig(context)).footwork.goal is None:
            return f'"{rig.name}" has no goal; press Click Goal, or choose an object as the Goal.'
        return reason

    def reporting(self, work: Any) -> set[Any]:
        redraw(bpy.context)  # a refusal has a route to show too
        return super().reporting(work)


class RouteOperator(GoalOperator):
    index: IntProperty(
        name="Index", description="Which beat. -1 is the walk to the goal", default=-1, options={"SKIP_SAVE", "HIDDEN"}
    )

    @property
    def beat(self) -> int | None:
        return None if self.index < 0 else self.index


def last_frames(rig: Any, kind: str) -> tuple[int, int] | tuple[None, None]:
    """The first and the last frame of the beat of this kind, or of the PLAN, that its tool would bake again."""
    from ..take import placing, tasks
    from ..take.migrations import migrate

    migrate(rig)
    beats = tasks.planned_beats(rig) if kind == "PLAN" else list(filter(None, [placing.last_of(rig, kind)]))
    return (beats[0].frame_start, beats[-1].frame_end) if beats else (None, None)


class FOOTWORK_OT_walk_to(GoalOperator, JobOperator):
    """Key the character going round the obstacles to its goal, from this frame and the pose that it has now"""

    bl_idname = "footwork.walk_to"
    bl_label = "Walk To"
    bl_options = {"UNDO"}

    keep_start: BoolProperty(
        name="Keep Start", description="Begin where the last walk did, not on the current frame", options={"SKIP_SAVE"}
    )
    follow_on: BoolProperty(
        name="Follow On", description="Keep the last walk, and begin where it ends", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.follow_on:
            return "Keep the last walk, and go on from its end to where the goal is now"
        return "Replace the last walk, from the same start" if properties.keep_start else ""

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        first, last = last_frames(rig, "GO")
        return api.walk_to_job(rig, last if self.follow_on else first if self.keep_start else None)


class FOOTWORK_OT_find_route(RouteOperator):
    """Show the way to the goal, and key nothing"""

    bl_idname = "footwork.find_route"
    bl_label = "Show Route"
    bl_options: set[Any] = set()

    def act(self, api: Any, rig: Any, context: Any) -> str:
        context.scene.footwork.show_route = True
        way = api.find_route(rig, self.beat)
        return f"The route is {sum(path.length for path in way.paths):.1f} m long"


class FOOTWORK_OT_route_to_curve(RouteOperator):
    """Add the way to the goal as a curve, for footprints or a cycle to follow"""

    bl_idname = "footwork.route_to_curve"
    bl_label = "To Curve"

    def act(self, api: Any, rig: Any, context: Any) -> str:
        return f'Added the curve "{api.route_to_curve(rig, self.beat).name}"'


class FOOTWORK_OT_walk_to_footprints(RigOperator):
    """Make this a beat of footprints, laid where its feet land, to move and retime them"""

    bl_idname = "footwork.walk_to_footprints"
    bl_label = "To Footprints"

    index: IntProperty(
        name="Index", description="Which beat. -1 is the last baked", default=-1, options={"SKIP_SAVE", "HIDDEN"}
    )

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if not (reason := super().obstacle(context)) and not (rig := active_rig(context)).footwork.bake:
            return f'"{rig.name}" has no walk to convert; add a Go beat, and press Solve.'
        return reason

    def act(self, api: Any, rig: Any, context: Any) -> str:
        count = len(api.walk_to_footprints(rig, None if self.index < 0 else self.index))
        if context.mode == "OBJECT":
            select(context, rig)
        return f"Laid {count} footprints"


class FOOTWORK_OT_treadmill(JobOperator):
    """Key the cycle along the path, with its stride fitted and its feet planted. This replaces its last result"""

    bl_idname = "footwork.treadmill"
    bl_label = "Follow Path"
    bl_options = {"UNDO"}

    action: StringProperty(name="Cycle", description="The action's name. Empty is the panel's", options={"SKIP_SAVE"})
    curve: StringProperty(name="Path", description="The curve's name. Empty is the panel's", options={"SKIP_SAVE"})
    speed: FloatProperty(
        name="Speed", description="Metres per second. 0 is the cycle's own", min=0, options={"SKIP_SAVE"}
    )
    keep_start: BoolProperty(
        name="Keep Start",
        description="Begin where the last result did, not on the current frame",
        options={"SKIP_SAVE"},
    )

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        walk = rig.footwork.walk
        if self.action and self.action not in bpy.data.actions:
            raise FootworkError(f'The file has no action called "{self.action}"; check the name.')
        action = bpy.data.actions[self.action] if self.action else walk.cycle
        curve = named_object(context, self.curve) if self.curve else walk.cycle_curve
        if curve is None and rig.footwork.goal is None:
            raise FootworkError(f'"{rig.name}" has nothing to follow; choose a curve as the Path, or give it a goal.')
        speed = self.speed if self.properties.is_property_set("speed") else walk.cycle_speed
        return api.treadmill_job(rig, action, curve, speed, last_frames(rig, "CYCLE")[0] if self.keep_start else None)

    def finished(self, result: Any) -> str:
        return (message := super().finished(result)) and f"{message}, at {result.speed:.2f} m/s"


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_walk_to,
    FOOTWORK_OT_find_route,
    FOOTWORK_OT_route_to_curve,
    FOOTWORK_OT_walk_to_footprints,
    FOOTWORK_OT_treadmill,
)
