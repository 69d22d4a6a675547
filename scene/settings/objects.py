"""What Footwork stores in a .blend. Names and enum numbers here are the file format: see docs/scripting.md."""

from math import radians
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

from ...solvers.character.roles import MASS_PARTS, ROLES, label
from ...solvers.errors import FootworkError
from ...solvers.footprints.style import Style
from ..clock import frame_rate
from ..lookup import owner_of
from . import beats as beat_settings
from . import checks as check_settings
from . import games as game_settings
from . import physics as physics_settings
from . import plans as plan_settings
from .controls import FootworkControl
from .pins import FootworkJoint, FootworkPin, FootworkRules
from .properties import OVERRIDABLE, announce, group, rows, setting, table_group
from .styles import FootworkStyle
from .walks import (
    CREATURE_GAITS,
    FACINGS,
    GAITS,
    FootworkClip,
    FootworkLibrary,
    FootworkStretch,
    FootworkWalk,
    FootworkWaypoint,
)

FORMAT_VERSION = 2

SIDE_COLOURS = ((0.1, 0.45, 1.0, 1.0), (0.15, 0.8, 0.3, 1.0))
WIDEST_LIMIT = radians(175)
LIMITS = {
    "knee": "How far the knee folds",
    "elbow": "How far the elbow folds",
    "toe": "How far the toes bend as the heel lifts",
    "hip_twist": "How far each foot can turn away from the pelvis",
    "shoulder_swing": "How far the arm swings forward or back",
    "spine_twist": "How far the chest turns against the pelvis",
    "neck_turn": "How far the head turns to lead the body",
    "split": "How far one thigh goes ahead of the other",
    "straddle": "How far the thighs spread sideways",
    "fold": "How far a lifted thigh and a bent lower back close on each other",
}


FootworkBones = table_group(
    "FootworkBones",
    {role: setting(StringProperty, label(role).title(), f"The bone that is the {label(role)}") for role in ROLES},
)
FootworkMasses = table_group(
    "FootworkMasses",
    {
        part: setting(
            FloatProperty, label(part).title(), "Mass in kilograms, left and right together. 0 is the estimate", min=0
        )
        for part in MASS_PARTS
    },
)
FootworkLimits = table_group(
    "FootworkLimits",
    {
        joint: setting(
            FloatProperty, label(joint).title(), f"{text}. 0 is the estimate", subtype="ANGLE", min=0, max=WIDEST_LIMIT
        )
        for joint, text in LIMITS.items()
    },
)


def _start_frame(footprint: Any) -> int:
    rig = owner_of(footprint, bpy.context.scene)
    return rig.footwork.start_frame if rig else 0


def _get_land_frame(settings: Any) -> float:
    return _start_frame(settings.id_data) + settings.land * frame_rate(bpy.context.scene)


def _set_land_frame(settings: Any, frame: float) -> None:
    settings.land = (frame - _start_frame(settings.id_data)) / frame_rate(bpy.context.scene)


def _set_contact_frames(settings: Any, frames: float) -> None:
    settings.contact = frames / frame_rate(bpy.context.scene)


class FootworkPrint(bpy.types.PropertyGroup):
    is_print: setting(BoolProperty, "Is Footprint", "This object is a footprint")
    side: setting(
        EnumProperty,
        "Side",
        "The foot that lands here",
        items=[("LEFT", "Left", "The left foot", 0), ("RIGHT", "Right", "The right foot", 1)],
        update=announce("side"),
    )
    pair: setting(IntProperty, "Pair", "Which of a creature's pairs of legs, from the rear", default=1, min=1, max=8)
    gait: setting(EnumProperty, "Gait", "How automatic timing gets the foot here", items=GAITS)
    land: setting(FloatProperty, "Landing Time", "When the foot lands, from the start", unit="TIME_ABSOLUTE", min=0)
    contact: setting(FloatProperty, "Contact Time", "How long the foot stays", unit="TIME_ABSOLUTE", min=0)
    is_fixed: setting(BoolProperty, "Fixed", "Land on Frame for another print leaves this landing where it is")
    land_frame: setting(
        FloatProperty,
        "Lands",
        "The frame on which the foot lands. The other prints keep their times",
        get=_get_land_frame,
        set=_set_land_frame,
        step=100,
        precision=1,
    )
    contact_frames: setting(
        FloatProperty,
        "Contact",
        "How many frames the foot stays down",
        get=lambda settings: settings.contact * frame_rate(bpy.context.scene),
        set=_set_contact_frames,
        min=0,
        step=100,
        precision=1,
    )

    @property
    def foot(self: Any) -> int:
        """As in `Prints.sides`."""
        return 2 * (self.pair - 1) + (self.side == "RIGHT")


class FootworkObject(bpy.types.PropertyGroup):
    format_version: setting(IntProperty, "Format Version", "The version of these settings. 0 until they are used")
    is_set_up: setting(BoolProperty, "Is Set Up", "The bones have been found")
    leg_count: setting(IntProperty, "Legs", "How many Set Up has found", default=2)
    summary: setting(StringProperty, "Summary", "What Set Up Character found")
    found: setting(StringProperty, "Found", "The values that were estimated, as JSON. Any other is a correction")
    attire_found: setting(StringProperty, "Attire Found", "What set-up told from the body, as JSON")
    attire: setting(StringProperty, "Attire", "Your corrections of what is told from the body, as JSON")
    standing: setting(StringProperty, "Standing", "How it stands if its rest pose is no human one, as JSON")
    bones: group(FootworkBones)
    masses: group(FootworkMasses)
    limits: group(FootworkLimits)
    controls: rows(FootworkControl)
    flip_facing: setting(BoolProperty, "Face the Other Way", "Use this if the character walks backward")
    sole_offset: setting(
        FloatProperty, "Sole Offset", "Extra thickness under the feet. Negative sinks them", unit="LENGTH", step=0.1
    )

    style: group(FootworkStyle)
    take: group(beat_settings.FootworkTake)
    beats: rows(beat_settings.FootworkBeat)
    active_beat: setting(IntProperty, "Active Beat", "The beat that the sidebar shows", update=announce("beat chosen"))
    passes: rows(beat_settings.FootworkPass)
    active_pass: setting(IntProperty, "Active Pass", "The pass that the sidebar shows", update=announce("pass chosen"))
    footprints: setting(
        PointerProperty, "Footprints", "The collection of this character's prints", type=bpy.types.Collection
    )
    curve: setting(
        PointerProperty,
        "Curve",
        "The path to lay prints along",
        type=bpy.types.Object,
        poll=lambda _, o: o.type == "CURVE",
    )
    gait: setting(EnumProperty, "Gait", "How new prints are spaced and timed", items=GAITS + CREATURE_GAITS)
    speed: setting(
        FloatProperty, "Speed (m/s)", "Metres per second. 0 is natural for the body and style", min=0, soft_max=8
    )
    facing: setting(EnumProperty, "Facing", "Which way the body points as it follows the curve", items=FACINGS)
    laid: setting(StringProperty, "Laid", "How the prints were laid, so that a new style can lay untouched ones again")
    start_frame: setting(IntProperty, "Start Frame", "The frame on which the footprints begin", default=1)

    travel: setting(
        EnumProperty,
        "Travel",
        "What carries the character through the scene",
        items=[
            ("ROOT", "Root Bone", "Key the root bone, or the pelvis on a rig that has no root", 0),
            ("BODY", "Body", "Leave the root still, and key the hips and the feet, as an animator does", 3),
            ("OBJECT", "Object", "Key the armature object", 1),
            ("IN_PLACE", "In Place", "Leave the travel out, as for a game cycle", 2),
        ],
    )
    output: setting(
        EnumProperty,
        "Output",
        "Where the keys go",
        items=[
            ("ACTION", "Action", "The top result is the armature's active action", 0),
            ("NLA", "NLA Strip", "A strip, with room for your own layers above it", 1),
        ],
    )
    key_style: setting(
        EnumProperty,
        "Key Style",
        "Which frames get keys",
        items=[
            ("DENSE", "Dense", "Every frame, or as many as Thin Keys leaves", 0),
            ("POSES", "Poses", "The whole body on the same few frames, with breakdowns where they are needed", 1),
        ],
    )
    on_twos: setting(BoolProperty, "On Twos", "Hold each pose for two frames")
    key_tolerance: setting(
        FloatProperty,
        "Thin Keys",
        "Drop keys for as long as no joint moves by more than this. Feet stay planted. 0 keys every frame",
        unit="LENGTH",
        min=0,
        soft_max=0.05,
        step=0.1,
        precision=3,
    )
    bake: setting(PointerProperty, "Bake", "The result of the newest beat", type=bpy.types.Action)
    goal: setting(PointerProperty, "Goal", "The object that this character travels to", type=bpy.types.Object)
    walk: group(FootworkWalk)
    library: setting(
        PointerProperty,
        "Library",
        "The clips that this character walks with. Characters can share one. With none, steps are generated",
        type=bpy.types.Text,
        poll=lambda _, text: text.footwork.format_version > 0,
    )

    plan: group(plan_settings.FootworkPlan)
    prop: group(plan_settings.FootworkProp)
    overlap: group(plan_settings.FootworkOverlap)
    overlap_bake: setting(PointerProperty, "Overlap", "The result of the newest Follow-Through", type=bpy.types.Action)

    physics: group(physics_settings.FootworkPhysics)
    physics_bake: setting(PointerProperty, "Physics", "The result of the newest Physics pass", type=bpy.types.Action)

    check: group(check_settings.FootworkCheck)
    games: group(game_settings.FootworkGames)
    pins: rows(FootworkPin)
    active_pin: setting(IntProperty, "Active Pin", "The pin that the panel shows")
    rules: group(FootworkRules)
    pin_bake: setting(PointerProperty, "Pin Bake", "The result of the newest Pins", type=bpy.types.Action)
    plant_bake: setting(PointerProperty, "Planted", "The result of the newest Planted Feet", type=bpy.types.Action)

    footprint: group(FootworkPrint)
    # On a pin's handle, so that its keys are not in the action that a bake pushes down.
    pin_influence: FloatProperty(
        name="Influence",
        description="How far the pin holds. It can be keyed",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        override=OVERRIDABLE,
    )


class FootworkScene(bpy.types.PropertyGroup):
    ground: setting(
        PointerProperty, "Ground", "What to stand on. Empty means the plane z = 0", type=bpy.types.Collection
    )
    obstacles: setting(PointerProperty, "Obstacles", "What to avoid or collide with", type=bpy.types.Collection)
    crowd: group(plan_settings.FootworkCrowd)
    show_path: setting(BoolProperty, "Path", "Show step numbers and the path of the centre of mass", default=True)
    show_timing: setting(BoolProperty, "Timing", "Show the contact diagram in the viewport", default=True)
    show_route: setting(BoolProperty, "Route", "Show where the take goes, and what Show Route has found", default=True)
    show_ghosts: setting(BoolProperty, "Ghosts", "Show the pose in which each beat hands over", default=True)
    show_bars: setting(BoolProperty, "Timeline Bars", "Show the beats as bars in the Timeline", default=True)
    show_limits: setting(BoolProperty, "Show Limits", "Draw the range of the active bone's joint in the viewport")


GROUPS = {"bones": ROLES, "masses": MASS_PARTS, "limits": tuple(LIMITS)}


def stored(rig: Any) -> dict[str, dict[str, Any]]:
    """The bones, masses and limits that the panel shows."""
    return {key: {name: getattr(getattr(rig.footwork, key), name) for name in names} for key, names in GROUPS.items()}


def style_of(rig: Any) -> Style:
    return rig.footwork.style.read()


def mark_used(rig: Any) -> None:
    """Settings that were never used are of this format. Only a migration changes any other."""
    if not rig.footwork.format_version:
        rig.footwork.format_version = FORMAT_VERSION


def newer_format(rig: Any) -> str:
    """Why its settings must be left alone, or ""."""
    if (version := rig.footwork.format_version) <= FORMAT_VERSION:
        return ""
    return (
        f'In "{rig.name}", the settings were saved by a newer Footwork (format {version}); update Footwork to use them.'
    )


def require_known_format(rig: Any) -> None:
    if reason := newer_format(rig):
        raise FootworkError(reason)


_CLASSES: tuple[Any, ...] = (
    FootworkBones,
    FootworkMasses,
    FootworkLimits,
    FootworkControl,
    FootworkStyle,
    FootworkPrint,
    FootworkPin,
    FootworkRules,
    FootworkJoint,
    FootworkStretch,
    FootworkClip,
    FootworkLibrary,
    FootworkWaypoint,
    FootworkWalk,
    *plan_settings.CLASSES,
    *physics_settings.CLASSES,
    *check_settings.CLASSES,
    *game_settings.CLASSES,
    *beat_settings.CLASSES,
    FootworkObject,
    FootworkScene,
)
_OWNERS: dict[Any, type] = {
    bpy.types.Object: FootworkObject,
    bpy.types.Scene: FootworkScene,
    bpy.types.PoseBone: FootworkJoint,
    bpy.types.Text: FootworkLibrary,
}


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for owner, kind in _OWNERS.items():
        owner.footwork = setting(PointerProperty, "Footwork", "Footwork's settings", type=kind)


def unregister() -> None:
    for owner in _OWNERS:
        del owner.footwork
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
