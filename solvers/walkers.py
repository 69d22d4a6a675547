"""What is done with footprints, whether they are a person's or a creature's."""

import numpy as np

from .arrays import UP, Array
from .character.model import Character
from .creatures import checks as creature_checks
from .creatures import prints as creature_prints
from .footprints import checks, preview, snapping
from .footprints.prints import Prints
from .footprints.style import Style
from .motion.track import as_points
from .world.terrain import Terrain

_SAMPLES = 10  # of a creature's preview, in a beat


def sole_sizes(character: Character) -> list[tuple[float, float]]:
    """Returns the length and the width of the print of each foot. A tip leaves one that can still be clicked."""
    if plan := character.plan:
        least = 0.09 * plan.size
        return [(max(leg.ends[1] - leg.ends[0], least), max(leg.width, least)) for leg in plan.legs]
    return [(sole.length, sole.width) for sole in character.soles]


def snap(prints: Prints, character: Character, terrain: Terrain) -> tuple[Prints, Array]:
    """Returns the prints on the ground, and which of them found no foothold."""
    if plan := character.plan:
        return creature_prints.snap(prints, plan, terrain)
    return snapping.snap(prints, character, terrain)


def find_problems(prints: Prints, character: Character, unsupported: Array) -> dict[int, str]:
    if plan := character.plan:
        return creature_checks.find_problems(prints, plan, unsupported)
    return checks.find_problems(prints, character, unsupported)


def path_over(prints: Prints, character: Character, style: Style, earlier: preview.Preview | None) -> preview.Preview:
    """`earlier` must be of the same character and style."""
    plan = character.plan
    if plan is None:
        return preview.preview(prints, character, style, earlier)
    course, floors = creature_prints.course_over(plan, prints, _SAMPLES / plan.beat)
    times = np.arange(len(course)) / course.rate
    landings = np.minimum(np.searchsorted(prints.land, times), len(prints) - 1)
    before = prints.land[landings] - times
    path = as_points(course.places) + np.outer(floors + plan.rests[:, 2].mean(), UP)
    return preview.Preview(prints, times, path, (before > 0) & (before < prints.flight_before[landings]))
