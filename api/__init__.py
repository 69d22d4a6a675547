"""Footwork for scripts. Operators and the command line call the same functions.

Each takes an armature object of the current scene, sets it up if need be, and blocks until it is done. A request that
cannot be met raises `FootworkError` and changes nothing. Lengths that come from Blender are in its units, speeds in
metres per second.
"""

from ..solvers.errors import FootworkError
from .baking import Bake, bake_footprints, bake_job, keep_bake
from .characters import add_character, load_preset, save_preset, setup_character
from .footprints import (
    add_path,
    clear_footprints,
    footprints_from_animation,
    footprints_from_curve,
    restyle_footprints,
)
from .overlays import bake_pins, bake_pins_job, plant_feet, plant_feet_job, remove_bake
from .pins import add_pin, add_pins, edit_limits, remove_pin
from .posing import Dragger, drag_joint, solve_pose
from .stepping import Placer, add_footprint, turn_on_spot
from .timing import land_on_frame, retime_footprints

__all__ = [
    "Bake",
    "Dragger",
    "FootworkError",
    "Placer",
    "add_character",
    "add_footprint",
    "add_path",
    "add_pin",
    "add_pins",
    "bake_footprints",
    "bake_job",
    "bake_pins",
    "bake_pins_job",
    "clear_footprints",
    "drag_joint",
    "edit_limits",
    "footprints_from_animation",
    "footprints_from_curve",
    "keep_bake",
    "land_on_frame",
    "load_preset",
    "plant_feet",
    "plant_feet_job",
    "remove_bake",
    "remove_pin",
    "restyle_footprints",
    "retime_footprints",
    "save_preset",
    "setup_character",
    "solve_pose",
    "turn_on_spot",
]
