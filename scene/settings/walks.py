"""What is stored of walks and clip libraries. Names and enum numbers here are the file format."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...solvers.motion_graph.labels import Label
from .properties import announce, rows, setting

LIBRARY_VERSION = 2
GAITS = [
    ("WALK", "Walk", "One foot is always on the ground", 0),
    ("RUN", "Run", "Both feet leave the ground between steps. A long step becomes a leap", 1),
    ("JUMP", "Jump", "Both feet take off and land together", 2),
]
CREATURE_GAITS = [
    ("TROT", "Trot", "Four legs go in diagonal pairs", 3),
    ("PACE", "Pace", "Four legs go in pairs, a side at a time", 4),
    ("CANTER", "Canter", "Four legs go in three beats, and the inner fore leg leads", 5),
    ("GALLOP", "Gallop", "Four legs land one after another, between leaps", 6),
]
FACINGS = [
    ("FORWARD", "Forward", "Face along the curve", 0),
    ("BACKWARD", "Backward", "Back along the curve", 1),
    ("LEFT", "Left", "Face left of the curve and step sideways", 2),
    ("RIGHT", "Right", "Face right of the curve and step sideways", 3),
]
_LABELS = {
    Label.IDLE: "Standing still",
    Label.START: "From standing until under way",
    Label.STRAIGHT: "Walking straight on",
    Label.TURN: "Walking round a bend",
    Label.STOP: "From under way to standing",
    Label.RUN: "Running, straight or round a bend",
    Label.JUMP: "A jump or a hop, which Walk To leaves out",
    Label.UNUSED: "Anything else, which Walk To leaves out",
}


class FootworkStretch(bpy.types.PropertyGroup):
    start: setting(
        FloatProperty, "From", "When it begins in the clip. It lasts until the next", unit="TIME_ABSOLUTE", min=0
    )
    label: setting(
        EnumProperty,
        "Label",
        "What the performer does here",
        items=[(label.name, label.name.title(), text, int(label)) for label, text in _LABELS.items()],
    )


class FootworkClip(bpy.types.PropertyGroup):
    motion: setting(StringProperty, "Motion", "The packed poses")
    digest: setting(StringProperty, "Digest", "Tells the packed poses from others without reading them")
    seconds: setting(FloatProperty, "Length", "How long the clip lasts", unit="TIME_ABSOLUTE")
    use: setting(BoolProperty, "Use", "Let walks take steps from this clip", default=True)
    stretches: rows(FootworkStretch)
    active_stretch: setting(IntProperty, "Active Stretch", "The stretch that is chosen in the list")


class FootworkLibrary(bpy.types.PropertyGroup):
    format_version: setting(IntProperty, "Format Version", "The version of this library. 0 for a text that is none")
    clips: rows(FootworkClip)
    active_clip: setting(IntProperty, "Active Clip", "The clip whose stretches are shown")
    mirror: setting(BoolProperty, "Mirror", "Also use each clip with left and right exchanged", default=True)
    keep_timing: setting(
        BoolProperty,
        "Keep Timing",
        "Play clips at their own speed. Otherwise small bodies are quicker, and large ones slower",
    )


class FootworkWaypoint(bpy.types.PropertyGroup):
    target: setting(
        PointerProperty,
        "Waypoint",
        "An object to pass on the way to the goal",
        type=bpy.types.Object,
        update=announce("waypoint"),
    )


def _is_other_armature(settings: Any, obj: Any) -> bool:
    return obj.type == "ARMATURE" and obj != settings.id_data


class FootworkWalk(bpy.types.PropertyGroup):
    gait: setting(
        EnumProperty,
        "Gait",
        "How the character gets to its goal",
        items=[
            *GAITS[:1],
            ("RUN", "Run", "Run where there is room. A creature takes the gait that suits the speed", 1),
            *CREATURE_GAITS,
        ],
    )
    speed: setting(FloatProperty, "Speed (m/s)", "Metres per second. 0 is that of the clips", min=0, soft_max=6)
    face_goal: setting(
        BoolProperty, "Face as Goal", "End facing along the goal's arrow, which is its -Y axis", default=True
    )
    face_object: setting(
        PointerProperty,
        "Face",
        "End facing this object, such as the camera, however the goal is turned",
        type=bpy.types.Object,
    )
    use_arrival: setting(BoolProperty, "Arrive on Frame", "Stand on the goal on a given frame")
    arrival_frame: setting(IntProperty, "Arrival", "The frame on which the character comes to rest", default=120)
    waypoints: rows(FootworkWaypoint)
    source: setting(
        PointerProperty,
        "Source",
        "The armature whose animation is put on this one",
        type=bpy.types.Object,
        poll=_is_other_armature,
    )
    source_rate: setting(
        FloatProperty,
        "Source Rate",
        "The frames per second that the source was made at. 0 is the scene's",
        min=0,
        max=1000,
    )
    keep_timing: setting(BoolProperty, "Keep Timing", "Keep the source's speed, whatever this body's size")
    at_source: setting(BoolProperty, "At Source", "Play where the source does, not from where the character stands")
    join: setting(
        BoolProperty,
        "Join",
        "Go on from the character's motion on the current frame, or up to a step later to match the feet",
        default=True,
    )
    cycle: setting(PointerProperty, "Cycle", "A walk or a run of this rig that plays in place", type=bpy.types.Action)
    cycle_curve: setting(
        PointerProperty,
        "Path",
        "The curve that the cycle follows. With none, it takes the route to the goal",
        type=bpy.types.Object,
        poll=lambda _, obj: obj.type == "CURVE",
    )
    cycle_speed: setting(FloatProperty, "Speed (m/s)", "Metres per second. 0 is the cycle's own", min=0, soft_max=6)
