"""A character's footprints as the solver needs them: in order, on the ground, and checked."""

from dataclasses import dataclass
from typing import Any

from ...solvers.arrays import Array
from ...solvers.character.model import Character
from ...solvers.creatures import timing as creature_timing
from ...solvers.creatures.checks import require_every_foot
from ...solvers.errors import FootworkError
from ...solvers.footprints.checks import require_sequence
from ...solvers.footprints.pace import Paces, natural_paces
from ...solvers.footprints.prints import Gait, Prints
from ...solvers.footprints.timing import land_at, place_copies
from ...solvers.walkers import snap
from ...solvers.world.terrain import Terrain
from ..settings.objects import style_of
from .prints import read_prints


@dataclass(frozen=True, eq=False)
class Sequence:
    prints: Prints
    objects: list[Any]
    unsupported: Array  # (print): found no foothold


def paces_of(rig: Any, character: Character, holder: Any = None) -> Paces:
    """From the panel's gait and speed. A speed that suits another gait gives way to the natural one."""
    holder = holder or rig.footwork
    try:
        return natural_paces(character, style_of(rig), Gait[holder.gait], holder.speed)
    except (FootworkError, KeyError):
        return natural_paces(character, style_of(rig))


def ordered_prints(rig: Any, scene: Any, character: Character, holder: Any = None) -> tuple[Prints, list[Any]]:
    """With duplicated prints given their turn. The steps before a fixed landing hurry to make room for them."""
    prints, objects = read_prints(rig, scene, holder)
    require_sequence(prints)
    require_every_foot(prints, character)
    if character.plan:
        placed, order = creature_timing.place_copies(prints, character.plan)
    else:
        placed, order = place_copies(prints, character, paces_of(rig, character, holder))
    objects, last = [objects[row] for row in order], -1
    if placed is not prints:
        originals = prints.land - prints.land[prints.previous] > 1e-5
        for row, old in enumerate(order):
            if objects[row].footwork.footprint.is_fixed and originals[old]:
                placed, last = land_at(placed, row, prints.land[old], last), row
    return placed, objects


def read_sequence(rig: Any, scene: Any, character: Character, terrain: Terrain) -> Sequence:
    prints, objects = ordered_prints(rig, scene, character)
    prints, unsupported = snap(prints, character, terrain)
    return Sequence(prints, objects, unsupported)
