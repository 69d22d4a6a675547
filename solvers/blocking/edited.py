"""The planned steps as prints for the animator to edit, and the plan with those in their place."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.checks import find_problems
from ..footprints.prints import Prints
from .model import Underfoot
from .placing import on_the_ground
from .planning import Plan

_SLACK = 2e-5  # seconds


def _is_seen(plan: Plan) -> Array:
    """The others are those of the run-up to the first pose, and of the stop after the last."""
    return (plan.prints.lift > plan.moments[0].time) & (plan.prints.land < plan.moments[-1].time)


def prints_to_edit(plan: Plan) -> Prints:
    """Their times count from the first pose."""
    prints = plan.prints.take(_is_seen(plan)).delayed(-plan.moments[0].time)
    return replace(prints, land=np.maximum(prints.land, 0), gaits=prints.gaits_from_timing())


def with_edited(plan: Plan, edited: Prints, character: Character, terrain: Underfoot, rate: float) -> Plan:
    """A print that a pose stands on goes where the pose has it."""
    own = edited.delayed(plan.moments[0].time)
    own = replace(own, positions=own.positions.copy(), headings=own.headings.copy())
    is_posed = np.zeros(len(own), dtype=bool)
    for moment in plan.moments:
        for side in range(2):
            found, planned = (_stood_on(each, side, moment.time) for each in (own, plan.prints))
            if len(found) != len(planned):
                raise FootworkError(
                    f"its prints have the {('left', 'right')[side]} foot {'down' if len(found) else 'up'} on frame "
                    f"{round(moment.time * rate)}, and the pose does not; retime them, or press Plan Steps Again."
                )
            own.positions[found], own.headings[found] = plan.prints.positions[planned], plan.prints.headings[planned]
            if moment is plan.moments[0]:
                own.land[found] = plan.prints.land[planned]
            is_posed[found] = True
    own = on_the_ground(own, is_posed, character, terrain)
    own = own.take(np.argsort(own.land, kind="stable"))
    before = find_problems(prints_to_edit(plan), character, np.zeros(_is_seen(plan).sum(), dtype=bool))
    problems = find_problems(own, character, np.zeros(len(own), dtype=bool))
    if new := [sentence for row, sentence in problems.items() if row not in before]:
        raise FootworkError(new[0])
    whole = plan.prints.take(~_is_seen(plan)).followed_by(own)
    return replace(plan, prints=whole.take(np.argsort(whole.land, kind="stable")))


def _stood_on(prints: Prints, side: int, time: float) -> Array:
    is_down = (prints.sides == side) & (prints.land <= time + _SLACK) & (time <= prints.lift + _SLACK)
    return np.flatnonzero(is_down)[-1:]
