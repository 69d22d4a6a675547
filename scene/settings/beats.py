"""The rows of a take, and the registry of their kinds. Names and numbers here are the file format."""

from collections.abc import Callable
from dataclasses import dataclass
from math import pi
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from . import polish
from .physics import FootworkPhysics
from .plans import FootworkOverlap
from .properties import announce, group, listeners, rows, setting
from .styles import FootworkStyle
from .walks import CREATURE_GAITS, FACINGS, GAITS, FootworkWaypoint


@dataclass(frozen=True)
class Kind:
    """Its reader is the file of the same name in take/beats/ or take/passes/."""

    number: int
    title: str
    icon: str
    description: str
    settings: tuple[str, ...]  # in the order that the sidebar shows them
    is_offered: bool = True  # otherwise only another beat adds it


_GO_SETTINGS = ("target", "waypoints", "gait", "speed", "face_target", "face_object", "use_arrival", "arrival_frame")
_CLIP_SETTINGS = ("clip", "action", "armature", "source_rate", "trim_start", "trim_end", "target", "mark_time")
BEATS = {
    "GO": Kind(
        0,
        "Go",
        "TRACKER",
        "Go to a place, past whatever is in the way",
        (*_GO_SETTINGS, "follow", "companion", "gap", "stop", "delay", "first_foot", "variation", "method"),
    ),
    "BLOCKING": Kind(
        16, "Blocking", "KEYTYPE_EXTREME_VEC", "Meet the poses that you have keyed, and step between them", ("action",)
    ),
    "FOOTPRINTS": Kind(
        1,
        "Footprints",
        "MOD_DYNAMICPAINT",
        "Step on prints that you lay and time",
        ("curve", "gait", "speed", "facing", "footprints", "stop"),
    ),
    "CLIP": Kind(
        2,
        "Clip",
        "SEQUENCE",
        "Play a capture or another animation, on a mark if you like",
        (*_CLIP_SETTINGS, "keep_timing", "cut", "at_source"),
    ),
    "CYCLE": Kind(
        3,
        "Cycle",
        "CON_FOLLOWPATH",
        "Carry a walk or a run of the rig's own along a path",
        ("action", "curve", "target", "waypoints", "speed"),
    ),
    "KEYS": Kind(
        4, "Keys", "ACTION", "Play an action of your own, as it is", ("action", "trim_start", "trim_end", "cut")
    ),
    "WAIT": Kind(
        5, "Wait", "TIME", "Stand for a while, or until another character begins a beat", ("seconds", "target", "until")
    ),
    "TURN": Kind(15, "Turn", "LOOP_BACK", "Turn on the spot, or to face something", ("angle", "target", "seconds")),
    "PICK_UP": Kind(6, "Pick Up", "TRIA_UP_BAR", "Fetch an item", ("item",)),
    "PUT_DOWN": Kind(7, "Put Down", "TRIA_DOWN_BAR", "Set an item down at a place", ("item", "target")),
    "SIT": Kind(8, "Sit", "SORT_ASC", "Go to a chair, a stool, a sofa or some steps, and sit down", ("target",)),
    "STAND_UP": Kind(9, "Stand Up", "SORT_DESC", "Get up, and stay there", ()),
    "DOOR": Kind(10, "Door", "MOD_BUILD", "Go to a door, push or pull it open, and pass through", ("target", "opens")),
    "CLIMB": Kind(11, "Climb", "MOD_ARRAY", "Go to a ladder or a ledge, and climb up it or down", ("target",)),
    "GIVE": Kind(12, "Give", "FORWARD", "Take an item to another character, and hand it over", ("item", "target")),
    "RECEIVE": Kind(13, "Receive", "BACK", "Take what another character gives", ("item", "target"), is_offered=False),
    "FALL": Kind(
        14,
        "Fall",
        "FORCE_FORCE",
        "Stagger or go down from a push, or collapse",
        ("target", "force", "duration", "seed"),
    ),
}
OFFERED = {key: kind for key, kind in BEATS.items() if kind.is_offered}
# In the order in which they are applied.
PASSES = {
    "PHYSICS": Kind(0, "Physics", "PHYSICS", "Give the motion real weight and contact", ("physics",)),
    "SMOOTH": Kind(1, "Smooth", "MOD_SMOOTH", "Take out jitter, and fill dropped frames", ("smooth", "bones")),
    "GESTURE": Kind(6, "Gesture", "VIEW_PAN", "Play a clip or your own acting on the upper body", ("gesture",)),
    "OVERLAP": Kind(2, "Follow-Through", "FORCE_HARMONIC", "Let bones lag, overshoot and settle", ("overlap", "bones")),
    "LOOK": Kind(3, "Look", "HIDE_OFF", "Follow something with the eyes, the head and the spine", ("look",)),
    "FIX": Kind(7, "Pose Fix", "POSE_HLT", "Ease a changed pose in and out", ("fix",), is_offered=False),
    "PLANT": Kind(4, "Planted Feet", "SNAP_FACE", "Take the sliding and sinking out of the feet", ("planting",)),
    "CLEAR": Kind(8, "Keep Clear", "MOD_PHYSICS", "Swing an arm clear of the set and the body", (), is_offered=False),
    "PINS": Kind(5, "Pins", "PINNED", "Hold the character's pins", ()),
}


def items_of(kinds: dict[str, Kind]) -> list[tuple[str, str, str, str, int]]:
    return [(key, kind.title, kind.description, kind.icon, kind.number) for key, kind in kinds.items()]


_changed = announce("row")


def _asked(kind: Any, name: str, description: str, **options: Any) -> Any:
    """A setting of the animator's, as against what a solve stores."""
    return setting(kind, name, description, update=_changed, **options)


def _object(name: str, description: str, poll: Callable[[Any, Any], bool] = lambda row, obj: obj != row.id_data) -> Any:
    return _asked(PointerProperty, name, description, type=bpy.types.Object, poll=poll)


def _seconds(name: str, description: str, **options: Any) -> Any:
    return _asked(FloatProperty, name, description, unit="TIME_ABSOLUTE", min=0, **options)


def _keys(name: str, description: str) -> Any:
    return setting(PointerProperty, name, description, type=bpy.types.Action)


class FootworkCarried(bpy.types.PropertyGroup):
    item: setting(PointerProperty, "Item", "The object that is moved", type=bpy.types.Object)
    result: _keys("Result", "The action that moves it")
    motion: setting(StringProperty, "Motion", "How it moves with the beat alone, packed")
    followed: setting(StringProperty, "Followed", "The digest of the layers and passes that its keys take in")


class _Row:
    """What beats and passes share."""

    name: setting(StringProperty, "Name", "What it is called in the list, and in the name of its action")
    uid: setting(StringProperty, "Id", "Tells it from all others, however it is renamed or moved")
    use: _asked(BoolProperty, "Use", "Play it. When this is off it is skipped", default=True)
    is_locked: _asked(
        BoolProperty, "Lock", "Keep its keys as they are, in their place and on their frames. Editing them locks it"
    )
    frame_start: _asked(IntProperty, "Start", "The frame on which it begins")
    frame_end: _asked(IntProperty, "End", "The frame on which it ends")
    result: _keys("Result", "The action that Footwork has keyed for it")
    record: setting(StringProperty, "Record", "What it was solved from and what came of that, as JSON")
    carried: rows(FootworkCarried)
    is_current: setting(BoolProperty, "Is Current", "The character's own settings for its kind are this one's")

    @property
    def is_stale(self) -> bool:
        """Looks at the scene afresh. It is no Blender property, since Blender reads those where that is not safe."""
        return bool(listeners["stale"](self))


def _beats_of_target(beat: Any) -> Any:
    return beat.target.footwork.beats if beat.target else ()


def _get_until(beat: Any) -> str:
    return next((other.name for other in _beats_of_target(beat) if other.uid == beat.until_uid), "")


def _set_until(beat: Any, name: str) -> None:
    beat.until_uid = next((other.uid for other in _beats_of_target(beat) if other.name == name), name)


class FootworkBeat(_Row, bpy.types.PropertyGroup):
    kind: setting(EnumProperty, "Kind", "What the character does", items=items_of(BEATS))
    use_start: _asked(BoolProperty, "Fix Start", "Begin on this frame, and not when the beat before it ends")
    use_length: _asked(BoolProperty, "End Early", "Hand over to the next beat before this one is done")
    length: _asked(IntProperty, "After", "The frames after which it hands over", min=1, default=24)

    target: _object(
        "Target",
        "Where to go, the mark, the place for the item, the seat, the door, whom to wait for or give to, or the arrow",
    )
    item: _object("Item", "The object to carry")
    waypoints: rows(FootworkWaypoint)
    gait: _asked(EnumProperty, "Gait", "How the character gets along", items=GAITS + CREATURE_GAITS)
    speed: _asked(FloatProperty, "Speed (m/s)", "Metres per second. 0 is natural", min=0, soft_max=8)
    face_target: _asked(BoolProperty, "Face as Target", "End facing along the target's arrow, which is its -Y axis")
    face_object: _object("Face", "End facing this object or character, however the target is turned")
    use_arrival: setting(
        BoolProperty, "Arrive on Frame", "Stand on the target on a given frame", update=announce("arrival")
    )
    arrival_frame: _asked(IntProperty, "Arrival", "The frame on which the character comes to rest", default=120)
    stop: _asked(BoolProperty, "Stop", "Come to rest at the end, even if the next beat would go on")
    delay: _seconds("Delay", "How long it stands before it sets off", max=600)
    companion: _object(
        "Beside", "The character to walk beside", lambda row, obj: obj.type == "ARMATURE" and obj != row.id_data
    )
    follow: _asked(BoolProperty, "Follow", "Go after this character wherever it goes, and wait while it stays")
    gap: _asked(
        FloatProperty,
        "Gap (m)",
        "Metres between the two: from middle to middle side by side, and from body to body when it follows",
        default=0.75,
        min=0.2,
        max=10,
    )
    first_foot: _asked(
        EnumProperty,
        "First Foot",
        "Which foot steps off from a stand",
        items=[
            ("AUTO", "Either", "Whichever suits the way", 0),
            ("LEFT", "Left", "The left foot", 1),
            ("RIGHT", "Right", "The right foot", 2),
        ],
    )
    variation: _asked(IntProperty, "Variation", "Another number gives other steps to the same place", min=0)
    angle: _asked(
        FloatProperty, "Angle", "To the left", subtype="ANGLE", default=pi / 2, min=-4 * pi, max=4 * pi, step=1500
    )
    use_style: _asked(BoolProperty, "Own Style", "Move in another style than the character's during this beat")
    style: group(FootworkStyle)
    method: _asked(
        EnumProperty,
        "Method",
        "How the way is found",
        items=[
            ("AUTO", "Automatic", "Walk round things, or plan where they move or must be ducked or jumped", 0),
            ("PLANNER", "Always Plan", "Use the behaviours, with their costs and pace, whatever is in the way", 1),
        ],
    )
    opens: _asked(
        EnumProperty,
        "Opens",
        "Which way the door is opened",
        items=[
            ("AUTO", "Automatic", "As its frame, the walls and a Limit Rotation allow. Pushed, if both do", 0),
            ("PUSH", "Push", "Away from the character, whatever a Limit Rotation says", 1),
            ("PULL", "Pull", "Toward the character, whatever a Limit Rotation says", 2),
        ],
    )
    seconds: _seconds("Time", "How long it takes. For a turn, 0 is natural", default=1)
    force: _asked(
        FloatProperty,
        "Force (N)",
        "In newtons. An adult takes a step at 200, staggers at 300, and is knocked down at 700",
        default=300,
        min=0,
        soft_max=2000,
        max=100_000,
    )
    duration: _asked(
        FloatProperty, "Duration", "How long the push lasts", unit="TIME_ABSOLUTE", default=0.2, min=0.02, max=2
    )
    seed: _asked(IntProperty, "Seed", "Another number gives another take", min=0)
    until: _asked(StringProperty, "Until", "Its beat to wait for", get=_get_until, set=_set_until)
    until_uid: setting(StringProperty, "Until Id", "The id of the beat to wait for")
    give_uid: setting(StringProperty, "Give Id", "The id of the target's beat that gives what this one receives")

    curve: _object("Curve", "The path to follow", poll=lambda _, obj: obj.type == "CURVE")
    facing: _asked(EnumProperty, "Facing", "Which way the body points as it follows the curve", items=FACINGS)
    footprints: _asked(PointerProperty, "Footprints", "The collection of its prints", type=bpy.types.Collection)
    prints_frame: setting(IntProperty, "Prints Frame", "The frame from which the times of its prints count", default=1)
    laid: setting(StringProperty, "Laid", "How the prints were laid, so that untouched ones can follow their curve")

    clip: _asked(StringProperty, "Clip", "The clip of the library to play")
    action: _asked(PointerProperty, "Action", "The action to play", type=bpy.types.Action)
    armature: _object(
        "Armature",
        "Whose animation to play",
        lambda row, obj: obj.type == "ARMATURE" and obj != row.id_data,
    )
    source_rate: _asked(
        FloatProperty, "Source Rate", "The frames per second that the armature was keyed at. 0 is the scene's", min=0
    )
    contacts: rows(polish.FootworkContact)
    trim_start: _seconds("From", "The second of the source to begin on")
    trim_end: _seconds("To", "The second of the source to end on. 0 is its end")
    mark_time: _seconds("Mark At", "The second of the clip at which the hips are over the target")
    keep_timing: _asked(BoolProperty, "Keep Timing", "Keep the source's speed, whatever this body's size")
    cut: _asked(BoolProperty, "Cut", "Begin on its own first pose, with nothing that leads into it")
    at_source: _asked(BoolProperty, "At Source", "Cut to where the source plays")

    is_adopted: setting(BoolProperty, "Is Adopted", "Its action plays on a strip of your own, and follows that strip")
    added_for: setting(StringProperty, "Added For", "The Go that Solve added it for, and where that went then")
    is_task: setting(BoolProperty, "Is Task", "It stands for one of the character's tasks")
    link: _keys("Link", "The keys that lead from keys of your own to the next beat")
    edits: _keys("Edits", "Your lifted edits, as a layer that moves with the beat")
    ending: setting(StringProperty, "Ending", "The state that it ends in, packed")
    trace: setting(StringProperty, "Trace", "Where the body goes, packed")

    @property
    def source(self) -> Any:
        """A clip's name, an action or an armature. The path of a file becomes a clip of the library."""
        return self.clip or self.armature or self.action

    @source.setter
    def source(self, source: Any) -> None:
        self.clip = str(source) if isinstance(source, str | Path) else ""
        self.action = source if isinstance(source, bpy.types.Action) else None
        self.armature = source if isinstance(source, bpy.types.Object) else None


class FootworkBoneName(bpy.types.PropertyGroup):
    """Its `name` is that of a bone."""


class FootworkLook(bpy.types.PropertyGroup):
    target: setting(
        PointerProperty,
        "Target",
        "The object to look at. A character is looked in the face",
        type=bpy.types.Object,
        poll=lambda look, obj: obj != look.id_data,
    )
    amount: setting(FloatProperty, "Amount", "How far it turns to it", default=1, min=0, max=1, subtype="FACTOR")


class FootworkPass(_Row, bpy.types.PropertyGroup):
    kind: setting(EnumProperty, "Kind", "How it changes the motion", items=items_of(PASSES))
    use_range: _asked(BoolProperty, "Own Range", "Change only these frames, which move with their beats")
    anchors: setting(StringProperty, "Anchors", "The beats that its first and last frame are tied to, as JSON")
    bones: rows(FootworkBoneName)
    overlap: group(FootworkOverlap)
    look: group(FootworkLook)
    physics: group(FootworkPhysics)
    smooth: group(polish.FootworkSmooth)
    gesture: group(polish.FootworkGesture)
    fix: group(polish.FootworkFix)
    planting: group(polish.FootworkPlanting)
    change: setting(StringProperty, "Change", "What a Pose Fix does to the pose, packed")


class FootworkTake(bpy.types.PropertyGroup):
    uid: setting(StringProperty, "Id", "Tells this take from those of other characters")
    owner: setting(StringProperty, "Owner", "What the armature was called, to tell it from a copy")
    frame_start: setting(IntProperty, "Start", "The frame on which the first beat begins", default=1)
    order: setting(IntProperty, "Order", "It keeps out of the way of characters with a lower number")
    ledger: setting(StringProperty, "Ledger", "The pose, the bones and the actions that it has met, as JSON")


CLASSES: tuple[type, ...] = (
    *polish.CLASSES,
    FootworkCarried,
    FootworkBeat,
    FootworkBoneName,
    FootworkLook,
    FootworkPass,
    FootworkTake,
)
