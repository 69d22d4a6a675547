"""The settings of the Games panel."""

from math import pi

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty

from .properties import setting
from .walks import CREATURE_GAITS, GAITS

CYCLE_GAITS = [("IDLE", "Idle", "It stands, breathes and shifts its weight", 7), *GAITS, *CREATURE_GAITS]
CLIPS = [
    ("SET", "Cycles", "The cycles and the locomotion set that were made for this character", 0),
    ("ALL", "All Actions", "Every action that moves this character, apart from its take", 1),
    ("TAKE", "Take", "What the character does in the scene, as one clip", 2),
]
FORMATS = [
    (".glb", "glTF", "One binary glTF file, for Godot, three.js and most others", 0),
    (".fbx", "FBX", "For Unity and Unreal", 1),
]
DIRECTION = "Which way it goes, to the left of the way that it faces"
IN_PLACE = "Leave the travel out, for the engine to add. Off, the root carries it"


class FootworkGames(bpy.types.PropertyGroup):
    gait: setting(EnumProperty, "Gait", "How it gets along", items=CYCLE_GAITS, default="WALK")
    speed: setting(
        FloatProperty, "Speed (m/s)", "Metres per second. 0 is natural for the body and style", min=0, soft_max=8
    )
    direction: setting(FloatProperty, "Direction", DIRECTION, subtype="ANGLE", min=-pi, max=pi, step=1500)
    in_place: setting(BoolProperty, "In Place", IN_PLACE, default=True)
    clips: setting(EnumProperty, "Clips", "What to export", items=CLIPS)
    file_format: setting(EnumProperty, "Format", "The kind of file", items=FORMATS)


CLASSES: tuple[type, ...] = (FootworkGames,)
