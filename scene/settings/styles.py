"""The sliders of a style, which a character has and a beat may have."""

from dataclasses import asdict
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from ...solvers.footprints.style import PRESETS, RANGES, Style
from .properties import announce, setting

_lay_again = announce("style")


def _apply_preset(style: Any, context: Any) -> None:
    for name, value in asdict(PRESETS[style.preset]).items():
        style[name] = value  # past the update callbacks, so that the prints are laid once
    _lay_again(style, context)


def _slider(key: str, description: str, **options: Any) -> Any:
    (low, high), default = RANGES[key], getattr(Style(), key)
    name, description = key.replace("_", " ").title(), description + ". 1 is ordinary" * (default == 1)
    return setting(FloatProperty, name, description, default=default, min=low, max=high, **options)


class FootworkStyle(bpy.types.PropertyGroup):
    preset: setting(
        EnumProperty,
        "Style",
        "Sets all the sliders below",
        items=[(key, key.title(), f"A {key.lower()} gait", number) for number, key in enumerate(PRESETS)],
        update=_apply_preset,
    )
    speed: _slider("speed", "How fast the body goes when no speed is given", update=_lay_again)
    stride: _slider("stride", "Longer, slower steps or shorter, quicker ones", update=_lay_again)
    width: _slider("width", "How far apart the feet are set", update=_lay_again)
    bounce: _slider("bounce", "How much the body rises and falls")
    step_height: _slider("step_height", "How high the feet are lifted")
    lean: _slider("lean", "Forward lean of the trunk", subtype="ANGLE")
    arm_swing: _slider("arm_swing", "How far the arms swing")
    weight: _slider("weight", "How hard the body sinks into each step and rolls from side to side")
    crouch: _slider("crouch", "How low the body goes", subtype="FACTOR")
    posture: _slider("posture", "From slumped at -1 to chest out at 1")
    limp: _slider("limp", "Spares the left leg at 1, and the right at -1")

    def read(self) -> Style:
        return Style(**{name: getattr(self, name) for name in RANGES})
