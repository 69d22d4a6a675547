"""What is stored of plans, props, crowds and follow-through. Names and enum numbers here are the file format."""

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

from ...solvers.behaviour.kinds import COSTS, NEEDED
from .properties import group, rows, setting, table_group

TASKS = [
    ("GO", "Go To", "Walk to an object, which may be moving, and stop there", "TRACKER", 0),
    ("PICK_UP", "Pick Up", "Fetch an object", "TRIA_UP_BAR", 1),
    ("PUT_DOWN", "Put Down", "Set an object's origin down at another object", "TRIA_DOWN_BAR", 2),
    ("WAIT", "Wait", "Stand for a while", "TIME", 3),
]
_COST = "How much a second of it counts against a plan. Walking is 1"


def key_of(behaviour: str) -> str:
    return behaviour.lower().replace(" ", "_")


FootworkBehaviours = table_group(
    "FootworkBehaviours",
    {
        f"use_{key_of(name)}": setting(BoolProperty, name, "Let plans use this", default=True)
        for name in COSTS
        if name not in NEEDED
    }
    | {
        f"{key_of(name)}_cost": setting(FloatProperty, "Cost", _COST, default=cost, min=0.05, max=100)
        for name, cost in COSTS.items()
    },
)


class FootworkOwnBehaviour(bpy.types.PropertyGroup):
    clip: setting(StringProperty, "Clip", "The clip of the library that performs it")
    use: setting(BoolProperty, "Use", "Let plans use this", default=True)
    cost: setting(FloatProperty, "Cost", _COST, default=1.5, min=0.05, max=100)


class FootworkTask(bpy.types.PropertyGroup):
    kind: setting(EnumProperty, "Task", "What to do", items=TASKS)
    target: setting(PointerProperty, "Place", "Where to go, or where to put the item's origin", type=bpy.types.Object)
    item: setting(PointerProperty, "Item", "The object to carry", type=bpy.types.Object)
    seconds: setting(FloatProperty, "Time", "How long to wait", unit="TIME_ABSOLUTE", default=1, min=0, max=600)
    face: setting(BoolProperty, "Face as Place", "End facing along the place's -Y axis", default=False)
    use_arrival: setting(BoolProperty, "Arrive on Frame", "Stand there on a given frame")
    arrival_frame: setting(IntProperty, "Arrival", "The frame on which the character comes to rest", default=120)


class FootworkPlanned(bpy.types.PropertyGroup):
    name: setting(StringProperty, "Name", "The behaviour")
    frame_start: setting(IntProperty, "Start", "The frame on which this behaviour begins")
    frame_end: setting(IntProperty, "End", "The frame on which the next one begins")


class FootworkPlan(bpy.types.PropertyGroup):
    tasks: rows(FootworkTask)
    active_task: setting(IntProperty, "Active Task", "The task that the panel shows")
    behaviours: group(FootworkBehaviours)
    own_behaviours: rows(FootworkOwnBehaviour)
    pace: setting(
        FloatProperty, "Pace", "How quickly it does everything on its way. 1 is ordinary", default=1, min=0.7, max=1.3
    )
    delay: setting(
        FloatProperty, "Delay", "How long it stands before it sets off", unit="TIME_ABSOLUTE", min=0, max=600
    )
    budget: setting(
        IntProperty, "Budget", "The most states that a search tries, in thousands", default=200, min=1, max=5000
    )
    planned: rows(FootworkPlanned)
    active_planned: setting(IntProperty, "Active Behaviour", "The row of the plan that is chosen")


class FootworkProp(bpy.types.PropertyGroup):
    passage: setting(
        EnumProperty,
        "Get Past By",
        "How a plan may get past this obstacle",
        items=[
            ("AUTO", "Its Shape", "Whatever there is room for", 0),
            ("UPRIGHT", "Going Round", "Never under or over", 1),
            ("DUCK", "Ducking", "Ducking, or going round", 2),
            ("CRAWL", "Crawling", "Crawling, or going round", 3),
            ("JUMP", "Going Over", "Stepping, vaulting or jumping over it, or going round", 4),
            ("IGNORE", "Ignoring It", "It is not in the way, like a curtain or tall grass", 5),
        ],
    )
    cost: setting(
        FloatProperty,
        "Ground Cost",
        "How many metres of ordinary ground a metre over this is worth",
        default=1,
        min=1,
        max=100,
    )
    friction: setting(
        FloatProperty,
        "Friction",
        "Its grip on a simulated body. 1 is a dry floor, and 0.1 ice",
        default=1,
        min=0,
        max=3,
    )
    mass: setting(
        FloatProperty,
        "Mass (kg)",
        "Above 0 it is loose: a simulated body pushes it, and it pushes back. At 0 it stays where you have put it",
        min=0,
        soft_max=200,
        max=100_000,
    )
    hands: setting(
        EnumProperty,
        "Hands",
        "What it is carried with",
        items=[
            ("AUTO", "By Its Size", "One hand if it is small enough", 0),
            ("LEFT", "Left", "The left hand", 1),
            ("RIGHT", "Right", "The right hand", 2),
            ("BOTH", "Both", "Both hands", 3),
        ],
    )
    grip_height: setting(
        FloatProperty,
        "Grip Height",
        "Where it is held, from its bottom to its top",
        default=0.5,
        min=0,
        max=1,
        subtype="FACTOR",
    )


class FootworkCrowd(bpy.types.PropertyGroup):
    count: setting(IntProperty, "Copies", "How many characters to add", default=10, min=1, max=1000)
    area: setting(
        PointerProperty,
        "Start In",
        "The object within whose bounds they start. With none, round the character",
        type=bpy.types.Object,
    )
    goal_area: setting(
        PointerProperty,
        "Goals In",
        "The object within whose bounds their goals lie. With none, across the crowd",
        type=bpy.types.Object,
    )
    seed: setting(IntProperty, "Seed", "Another number gives other places and paces", min=0)
    workers: setting(IntProperty, "Workers", "How many processes solve a crowd. 0 is one for each core", min=0, max=256)


class FootworkOverlap(bpy.types.PropertyGroup):
    amount: setting(
        FloatProperty, "Amount", "How far the bones lag and overshoot. 1 is a mass on a spring", default=1, min=0, max=4
    )
    stiffness: setting(
        FloatProperty, "Stiffness (Hz)", "How many times a second they swing to and fro", default=2.2, min=0.3, max=8
    )
    damping: setting(
        FloatProperty,
        "Damping",
        "How soon they settle. At 1 they do not swing back",
        default=0.35,
        min=0.05,
        max=1,
        subtype="FACTOR",
    )
    anticipation: setting(
        FloatProperty, "Anticipation", "How far they draw back before a move. 0 is off, and 1 is ordinary", min=0, max=2
    )
    loop: setting(BoolProperty, "Loop", "The range is a cycle whose last frame is its first, and the result is one too")


def costs_of(rig: Any) -> dict[str, float]:
    """Of the behaviours that are turned on."""
    plan = rig.footwork.plan
    used = (name for name in COSTS if getattr(plan.behaviours, f"use_{key_of(name)}", True))
    costs = {name: getattr(plan.behaviours, f"{key_of(name)}_cost") for name in used}
    return costs | {own.name: own.cost for own in plan.own_behaviours if own.use}


CLASSES: tuple[type, ...] = (
    FootworkBehaviours,
    FootworkOwnBehaviour,
    FootworkTask,
    FootworkPlanned,
    FootworkPlan,
    FootworkProp,
    FootworkCrowd,
    FootworkOverlap,
)
