"""What pins and the whole-body solver store in a .blend. Names and enum numbers here are the file format."""

from dataclasses import fields
from math import pi
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...solvers.ik.rules import Rules
from .properties import announce, setting


class FootworkPin(bpy.types.PropertyGroup):
    bone: setting(StringProperty, "Bone", "The bone that is held")
    at_tail: setting(BoolProperty, "At Tail", "Hold the bone's tail instead of its head")
    handle: setting(PointerProperty, "Handle", "The empty that marks where the bone is held", type=bpy.types.Object)
    target: setting(
        PointerProperty,
        "Target",
        "The object that the pin moves with. With none it stays in the world",
        type=bpy.types.Object,
        poll=lambda pin, obj: obj not in (pin.id_data, pin.handle) and obj.find_armature() != pin.id_data,
        update=announce("pin target"),
    )
    target_name: setting(StringProperty, "Target Name", "What the target was called, in case it is deleted")
    use_location: setting(BoolProperty, "Position", "Hold the bone's position", default=True)
    use_rotation: setting(BoolProperty, "Rotation", "Hold the bone's rotation")
    use_grip: setting(
        BoolProperty, "Close Fingers", "A hand closes on the target or the obstacle that its palm lies on", default=True
    )
    priority: setting(IntProperty, "Priority", "Where pins conflict, the higher one holds", min=0, max=9)


def _rule(name: str, description: str, low: float = 0) -> Any:
    return setting(FloatProperty, name, f"{description}. 1 is ordinary", default=1, min=low, max=10, soft_max=3)


class FootworkRules(bpy.types.PropertyGroup):
    keep_pose: _rule("Keep Pose", "How much the body stays near your pose, against the other rules", 0.1)
    avoid_limits: _rule("Avoid Limits", "How much joints keep away from the ends of their range")
    point_limbs: _rule("Knees and Elbows", "How much knees point over the toes, and elbows down and out")
    follow_arm: _rule("Shoulders", "How much a shoulder follows its arm")
    share_bend: _rule("Spine", "How evenly the spine and the neck share a bend")
    balance: _rule("Balance", "How much the weight stays over the feet that are on the ground")
    above_ground: _rule("Above Ground", "How firmly the body stays out of the ground")
    avoid_trunk: _rule("Clear of Body", "How firmly the limbs stay out of the trunk and of each other")
    avoid_set: _rule("Clear of Set", "How firmly the body stays out of the obstacles")
    look: _rule("Look", "How firmly the head turns to what it looks at, or else stays level")
    look_at: setting(PointerProperty, "Look At", "The object that the head turns to", type=bpy.types.Object)
    hold_feet: setting(
        BoolProperty, "Feet Stay", "Feet on the ground stay there without pins, unless a pin needs them", default=True
    )
    base: setting(
        EnumProperty,
        "Base",
        "Whether the top bone may leave its place",
        items=[
            ("AUTO", "Automatic", "A body with limbs is free, and a single chain is fixed", 0),
            ("FREE", "Free", "The whole skeleton moves to meet its pins", 1),
            ("FIXED", "Fixed", "The top bone only turns", 2),
        ],
    )
    method: setting(
        EnumProperty,
        "Method",
        "How the pose is solved",
        items=[
            ("FULL", "Full", "Hard pins with priorities, and body rules", 0),
            ("CCD", "CCD Only", "Cyclic coordinate descent with limits. Pins can drift, and no rule applies", 1),
        ],
    )
    ease: setting(
        IntProperty,
        "Ease",
        "Frames before and after the range in which a bake fades in and out",
        default=8,
        min=0,
        max=250,
    )


def _angles(name: str, description: str) -> Any:
    return setting(FloatVectorProperty, name, description, subtype="EULER", min=-2 * pi, max=2 * pi)


class FootworkJoint(bpy.types.PropertyGroup):
    is_edited: setting(BoolProperty, "Own Limits", "These limits replace the estimate and the bone's IK limits")
    in_bone_axes: setting(BoolProperty, "In Bone Axes", "They are measured from rest, about the bone's own axes")
    low: _angles("Least", "The least bend (X), twist (Y) and sideways swing (Z)")
    high: _angles("Most", "The most bend (X), twist (Y) and sideways swing (Z)")
    stiffness: setting(
        FloatProperty, "Stiffness", "How much it leaves to other joints. 1 is ordinary", default=1, min=0.05, max=100
    )


def rules_of(rig: Any) -> Rules:
    return Rules(**{field.name: getattr(rig.footwork.rules, field.name) for field in fields(Rules)})
