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
from .stepping import Placer, add_footprint, turn_on_spot
from .timing import land_on_frame, retime_footprints

__all__ = [
    "Bake",
    "FootworkError",
    "Placer",
    "add_character",
    "add_footprint",
    "add_path",
    "bake_footprints",
    "bake_job",
    "clear_footprints",
    "footprints_from_animation",
    "footprints_from_curve",
    "keep_bake",
    "land_on_frame",
    "load_preset",
    "restyle_footprints",
    "retime_footprints",
    "save_preset",
    "setup_character",
    "turn_on_spot",
]
