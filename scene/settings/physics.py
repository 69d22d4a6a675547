"""The stored settings of Make Physical. Names and enum numbers are part of the file format."""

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

from ..clock import played_range
from .properties import group, rows, setting, table_group

PARTS = ("trunk", "head", "arms", "legs")


def _factors(name: str, description: str, low: float, high: float) -> type:
    return table_group(
        name,
        {
            part: setting(FloatProperty, part.title(), description.format(part), default=1, min=low, max=high)
            for part in PARTS
        },
    )


FootworkStrengths = _factors("FootworkStrengths", "The torque of the {}, times Strength. 0 is limp", 0, 5)
FootworkTightnesses = _factors("FootworkTightnesses", "How closely to follow with the {}, times Tightness", 0.01, 20)
FootworkBulks = _factors("FootworkBulks", "The size of the collision shapes of the {}. 1 fits the mesh", 0.3, 2)


class FootworkPush(bpy.types.PropertyGroup):
    arrow: setting(
        PointerProperty,
        "Arrow",
        "The push is along this object's Z axis, on the part of the body nearest to it",
        type=bpy.types.Object,
    )
    frame: setting(IntProperty, "Frame", "The frame on which the push begins")
    force: setting(FloatProperty, "Force (N)", "In newtons. A firm shove is 200", default=200, min=0, max=20_000)
    duration: setting(
        FloatProperty, "Duration", "How long it lasts", default=0.2, min=0.01, max=10, unit="TIME_ABSOLUTE"
    )


def _start_range(physics: Any, context: Any) -> None:
    if physics.use_range and physics.frame_start == physics.frame_end:
        physics.frame_start, physics.frame_end = context.scene.frame_current, context.scene.frame_end


class FootworkPhysics(bpy.types.PropertyGroup):
    mode: setting(
        EnumProperty,
        "Mode",
        "What to make of the range",
        items=[
            ("FOLLOW", "Follow", "Do the animation in the range with real weight and contact", 0),
            ("IDLE", "Idle", "Fidget from each key pose in the range to the next", 1),
            (
                "BRIDGE",
                "Bridge",
                "Get from the clip that ends on the range's first frame to the one that starts on its last",
                2,
            ),
        ],
    )
    use_range: setting(
        BoolProperty,
        "Own Range",
        "Simulate these frames, and not the scene's or the preview range",
        update=_start_range,
    )
    frame_start: setting(IntProperty, "Start", "The first frame to simulate")
    frame_end: setting(IntProperty, "End", "The last frame to simulate")
    quality: setting(
        EnumProperty,
        "Quality",
        "How long to search",
        items=[
            ("DRAFT", "Draft", "Quicker and rougher", 0),
            ("FINAL", "Final", "Follows closely, and tries harder where it fails", 1),
        ],
        default="FINAL",
    )
    seed: setting(IntProperty, "Seed", "Another number gives another take", min=0)
    strength: setting(FloatProperty, "Strength", "1 is an athlete, and 0 a rag doll", default=1, min=0, max=5)
    tightness: setting(
        FloatProperty,
        "Tightness",
        "How much the pose matters against balance. 1 is ordinary, and lower lets the limbs stray further",
        default=1,
        min=0.05,
        max=10,
    )
    strengths: group(FootworkStrengths)
    tightnesses: group(FootworkTightnesses)
    bulks: group(FootworkBulks)
    self_collision: setting(BoolProperty, "Self-Collision", "Limbs collide with the body and each other", default=True)
    hold_limits: setting(
        BoolProperty, "Hold Limits", "Keep to the character's joint limits even where the animation goes past them"
    )
    variety: setting(
        FloatProperty, "Variety", "How far an idle strays from its key poses. 1 is ordinary", default=1, min=0, max=3
    )

    friction: setting(
        FloatProperty,
        "Friction",
        "The grip of all ground and obstacles. 1 is a dry floor, and 0.1 ice",
        default=1,
        min=0,
        max=3,
    )
    adapt: setting(
        BoolProperty,
        "Adapt to Ground",
        "Lift the animation over slopes, steps and low obstacles before following it. Off, it meets them unprepared",
        default=True,
    )
    pushes: rows(FootworkPush)
    assist: setting(
        FloatProperty,
        "Assist",
        "An unphysical helping hand on the pelvis, as a share of the body's weight. The result says so",
        min=0,
        soft_max=1,
        max=3,
        subtype="FACTOR",
    )

    blend: setting(
        FloatProperty,
        "Blend",
        "From the original at 0 to the simulation at 1. Replay applies it",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    join: setting(
        IntProperty,
        "Join (frames)",
        "How long the pose takes to ease into the animation on each side of the range",
        default=8,
        min=2,
        max=240,
    )
    move_rest: setting(
        BoolProperty,
        "Move What Follows",
        "Shift the animation after the range to where the body comes to, so that it never steps back",
    )
    is_trimmed: setting(
        BoolProperty, "Only What Worked", "If the body fails, key only the frames before that, and ease back there"
    )
    show_ghost: setting(BoolProperty, "Ghost", "Draw the original motion as a ghost in the viewport", default=True)
    show_body: setting(BoolProperty, "Show Body", "Draw the simulated body's shapes and masses in the viewport")

    search: setting(
        EnumProperty,
        "Search",
        "How controls are found",
        items=[
            ("SLIDING", "Sliding", "Looks ahead, steers its samples by a model of the contacts, and backtracks", 0),
            ("GREEDY", "Greedy", "The search of Liu et al., keeping the cheapest samples of each window", 1),
            ("DIVERSIFIED", "Diversified", "The search of Liu et al., keeping samples of varied cost", 2),
        ],
    )
    samples: setting(IntProperty, "Samples", "How many to try for each window. 0 goes by Quality", min=0, max=20_000)
    windows: setting(
        EnumProperty,
        "Windows",
        "Where one sample's time ends and the next begins",
        items=[
            ("UNIFORM", "Uniform", "Every tenth of a second", 0),
            ("CONTACTS", "At Contacts", "Also wherever a foot or a hand lands or lifts", 1),
        ],
    )
    feed_forward: setting(
        BoolProperty, "Feed Forward", "Aim the servos off by what they would trail or sag", default=True
    )
    workers: setting(IntProperty, "Workers", "How many processes simulate. 0 is one for each core", min=0, max=256)

    controls: setting(StringProperty, "Controls", "The last simulation's controls, which Replay plays")
    outcome: setting(StringProperty, "Outcome", "What the last simulation came to")
    can_trim: setting(BoolProperty, "Can Trim", "The last simulation failed, and a part of it worked")


CLASSES: tuple[type, ...] = (FootworkStrengths, FootworkTightnesses, FootworkBulks, FootworkPush, FootworkPhysics)


def frame_range(rig: Any, scene: Any) -> tuple[int, int]:
    physics = rig.footwork.physics
    return (physics.frame_start, physics.frame_end) if physics.use_range else played_range(scene)
