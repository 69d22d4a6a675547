"""Laying and clearing footprints."""

from math import pi
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..scene.lookup import active_rig
from ..scene.settings.walks import CREATURE_GAITS, FACINGS, GAITS
from ..solvers.errors import FootworkError
from .base import named_object
from .chosen import ChosenOperator


class FOOTWORK_OT_add_path(ChosenOperator):
    """Add a curve that starts where the chosen beat ends, and a beat of footprints along it"""

    bl_idname = "footwork.add_path"
    bl_label = "Add Path"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        def add_beat() -> None:
            api.beat_to_fill(active_rig(context), "FOOTPRINTS")

        if "CANCELLED" in self.reporting(add_beat):
            return {"CANCELLED"}
        super().invoke(context, event)
        return {"FINISHED"}  # the beat has been added, whatever came of the path

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.add_path(rig)


class FOOTWORK_OT_footprints_from_curve(ChosenOperator):
    """Lay footprints along a curve, on the ground"""

    bl_idname = "footwork.footprints_from_curve"
    bl_label = "Lay Along Curve"

    curve: StringProperty(
        name="Curve", description="The curve's name. Empty is the selected curve, or the panel's", options={"SKIP_SAVE"}
    )
    gait: EnumProperty(
        name="Gait",
        description="How the prints are spaced and timed",
        items=GAITS + CREATURE_GAITS,
        options={"SKIP_SAVE"},
    )
    speed: FloatProperty(
        name="Speed (m/s)", description="Metres per second. 0 is natural for the body", min=0, options={"SKIP_SAVE"}
    )
    facing: EnumProperty(name="Facing", description="Which way the body points", items=FACINGS, options={"SKIP_SAVE"})
    append: BoolProperty(
        name="Continue", description="Carry on from the last footprint, and keep those before", options={"SKIP_SAVE"}
    )

    def act(self, api: Any, rig: Any, context: Any) -> str:
        selected = [obj for obj in context.view_layer.objects.selected if obj.type == "CURVE"]
        curve = named_object(context, self.curve) if self.curve else next(iter(selected), rig.footwork.curve)
        if curve is None:
            raise FootworkError(f'"{rig.name}" has no curve to follow; choose one in the panel, or press Add Path.')
        prints = api.footprints_from_curve(rig, curve, self.gait, self.speed, self.facing, self.append)
        self.warn(api.footprint_notes(rig))
        return f"{len(prints)} footprints"


class FOOTWORK_OT_footprints_from_animation(ChosenOperator):
    """Lay footprints where the character's present animation plants its feet"""

    bl_idname = "footwork.footprints_from_animation"
    bl_label = "From Animation"

    frame_start: IntProperty(name="Start", description="First frame. Unset, the action's", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End", description="Last frame. Unset, the action's", options={"SKIP_SAVE"})

    def act(self: Any, api: Any, rig: Any, context: Any) -> str:
        from ..scene.rig.recordings import animated_range  # which loads scipy

        has_action = rig.animation_data and rig.animation_data.action
        known = animated_range(rig) if has_action else (context.scene.frame_start, context.scene.frame_end)
        for name, frame in zip(("frame_start", "frame_end"), known, strict=True):
            if not self.properties.is_property_set(name):
                setattr(self, name, round(frame))
        return f"{len(api.footprints_from_animation(rig, self.frame_start, self.frame_end))} footprints"


class FOOTWORK_OT_turn_on_spot(ChosenOperator):
    """Add steps that turn the character where its footprints end"""

    bl_idname = "footwork.turn_on_spot"
    bl_label = "Turn on the Spot"

    angle: FloatProperty(
        name="Angle", description="Positive turns left", subtype="ANGLE", default=pi / 2, min=-8 * pi, max=8 * pi
    )

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.turn_on_spot(rig, self.angle)


class FOOTWORK_OT_clear_footprints(ChosenOperator):
    """Delete this character's footprints. Its keys stay"""

    bl_idname = "footwork.clear_footprints"
    bl_label = "Clear Footprints"
    needs_prints = True

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.clear_footprints(rig)


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_add_path,
    FOOTWORK_OT_footprints_from_curve,
    FOOTWORK_OT_footprints_from_animation,
    FOOTWORK_OT_turn_on_spot,
    FOOTWORK_OT_clear_footprints,
)
