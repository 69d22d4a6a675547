"""The settings of the passes that clean and polish. Names and numbers here are the file format."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from .properties import rows, setting

_UPPER_BODY = ("UPPER_BODY", "Upper Body", "The spine, the head and the arms", 1)
_ARMS = ("ARMS", "Arms", "Both arms, with the hands", 2)
_HEAD = ("HEAD", "Head", "The neck and the head", 3)
LIMBS = [
    ("LEFT_FOOT", "Left Foot", "The left foot", 0),
    ("RIGHT_FOOT", "Right Foot", "The right foot", 1),
    ("LEFT_HAND", "Left Hand", "The left hand", 2),
    ("RIGHT_HAND", "Right Hand", "The right hand", 3),
]
CONTACT_STATES = [
    ("PLANTED", "Planted", "It bears on something, and goes straight from pose to pose with no step", 0),
    ("FREE", "Free", "It bears on nothing, wherever it is", 1),
]
SIDES = [("LEFT", "Left", "The left foot", 0), ("RIGHT", "Right", "The right foot", 1)]


class FootworkSmooth(bpy.types.PropertyGroup):
    part: setting(
        EnumProperty,
        "Part",
        "What is smoothed, unless bones are chosen",
        items=[
            ("BODY", "Whole Body", "Every bone that moves", 0),
            _UPPER_BODY,
            _ARMS,
            _HEAD,
            ("LEGS", "Legs", "The legs, the hips and the root", 4),
        ],
    )
    amount: setting(
        FloatProperty,
        "Amount",
        "1 is enough for the jitter that is found. More calms the motion",
        default=1,
        min=0,
        max=4,
    )
    keep_contacts: setting(
        BoolProperty, "Keep Contacts", "Keep each foot on its own path while it is down", default=True
    )
    fill: setting(BoolProperty, "Fill", "Replace the frames of its range by a curve between their neighbours")


class FootworkFix(bpy.types.PropertyGroup):
    falloff: setting(
        IntProperty, "Falloff", "The frames in which it eases in, and out again", default=12, min=2, max=250
    )


class FootworkGesture(bpy.types.PropertyGroup):
    clip: setting(StringProperty, "Clip", "The clip of the library to play")
    action: setting(PointerProperty, "Action", "An action of this rig to play instead", type=bpy.types.Action)
    mask: setting(
        EnumProperty,
        "Mask",
        "What it moves",
        items=[
            _UPPER_BODY,
            _ARMS,
            ("LEFT_ARM", "Left Arm", "With its hand", 4),
            ("RIGHT_ARM", "Right Arm", "With its hand", 5),
            _HEAD,
        ],
        default="UPPER_BODY",
    )
    amount: setting(FloatProperty, "Amount", "How much of it shows", default=1, min=0, max=1, subtype="FACTOR")
    trim_start: setting(FloatProperty, "From", "The second of the source to begin on", unit="TIME_ABSOLUTE", min=0)
    repeat: setting(BoolProperty, "Repeat", "Play it again and again, to the end of the range")


class FootworkFootMark(bpy.types.PropertyGroup):
    side: setting(EnumProperty, "Foot", "Which foot is down", items=SIDES)
    frame_start: setting(IntProperty, "From", "The first frame on which it is down")
    frame_end: setting(IntProperty, "To", "The last frame on which it is down")


class FootworkContact(bpy.types.PropertyGroup):
    limb: setting(EnumProperty, "Limb", "Which foot or hand", items=LIMBS)
    state: setting(EnumProperty, "Contact", "What it does in the poses on these frames", items=CONTACT_STATES)
    frame_start: setting(IntProperty, "From", "The frame of the first pose that it is so in")
    frame_end: setting(IntProperty, "To", "The frame of the last pose that it is so in")


class FootworkPlanting(bpy.types.PropertyGroup):
    marks: rows(FootworkFootMark)


CLASSES: tuple[type, ...] = (
    FootworkSmooth,
    FootworkFix,
    FootworkGesture,
    FootworkFootMark,
    FootworkContact,
    FootworkPlanting,
)
