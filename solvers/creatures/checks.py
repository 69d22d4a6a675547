"""Finds the prints that a creature cannot step on as they are timed."""

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.prints import Prints
from .model import BodyPlan
from .prints import course_over, stretches

# In sizes and beats.
FARTHEST_JUMP = 5.0
HIGHEST_JUMP = 1.6
_SHORTEST_SWING = 0.25
_SHORTEST_STANCE = 0.1
_LONGEST_FLIGHT = 4.5
_FASTEST_FOOT = 8.0
_REACH = 1.0  # in its own heights: a planted foot from under its leg
_MISSED = 0.02
_SAMPLES = 10


def require_every_foot(prints: Prints, character: Character) -> None:
    plan = character.plan
    if prints.feet > (legs := len(character.stance.legs)):
        raise FootworkError(f"a footprint is for a leg past its {legs}; lay them again, or change that print's Pair.")
    for at in range(legs):
        if plan and not len(prints.of_side(at)):
            raise FootworkError(f"no footprint is for the {plan.name_of(at)} foot; lay them again, or add one.")


def _stretches(prints: Prints, plan: BodyPlan) -> Array:
    """Returns how far each is from under its leg at worst, in heights of that."""
    return np.abs(stretches(plan, prints, course_over(plan, prints, _SAMPLES / plan.beat)[0])[1]).max(axis=0)


def _beyond_reach(row: int) -> str:
    return f"step {row + 1} is out of that leg's reach while it is down; move it nearer its neighbours or retime it."


def _rules(prints: Prints, plan: BodyPlan, is_lost: Array) -> Iterator[tuple[Array, Callable[[int], str]]]:
    previous = prints.previous
    swings = np.where(previous >= 0, prints.land - prints.lift[previous], np.inf)
    strides = norm(prints.positions - prints.positions[previous])
    yield (
        is_lost,
        lambda r: f"step {r + 1} has no ground to stand on; move it, or add its floor to the Ground collection.",
    )
    is_early = swings < _SHORTEST_SWING * plan.beat
    yield (
        is_early,
        lambda r: (
            f"step {r + 1} lands before that foot has had time to leave step {previous[r] + 1}; "
            f"land it later, or shorten the contact of step {previous[r] + 1}."
        ),
    )
    is_brief = (prints.following >= 0) & (prints.lift - prints.land < _SHORTEST_STANCE * plan.beat) & (previous >= 0)
    yield is_brief, lambda r: f"step {r + 1} is too brief to push off from; lengthen its contact."
    yield (
        strides > _FASTEST_FOOT * plan.size / plan.beat * swings,
        lambda r: (
            f"step {r + 1} gives its foot {swings[r]:.2f} s to cover {strides[r]:.2f} m; "
            "land it later or move it closer."
        ),
    )
    yield (
        prints.flight_before > _LONGEST_FLIGHT * plan.beat,
        lambda r: (
            f"step {r + 1} comes after {prints.flight_before[r]:.2f} s in the air, longer than this body can jump; "
            "land it sooner, or add the missing steps."
        ),
    )
    latest = prints.latest
    width = min(leg.width for leg in plan.legs)
    is_on = norm(prints.positions[latest] - prints.positions[:, None]) < 0.5 * width
    is_on &= (prints.held_until[latest] > prints.land[:, None]) & (prints.sides[latest] != prints.sides[:, None])
    yield (
        is_on.any(axis=1),
        lambda r: f"step {r + 1} lands on the foot at step {latest[r, is_on[r].argmax()] + 1}; move it aside.",
    )
    if not (is_early | is_brief).any():
        yield _stretches(prints, plan) > _REACH, _beyond_reach


def find_problems(prints: Prints, plan: BodyPlan, is_lost: Array) -> dict[int, str]:
    """One sentence for each row that is impossible. `is_lost` marks the prints that found no foothold."""
    problems: dict[int, str] = {}
    for rows, sentence in _rules(prints, plan, is_lost):
        for row in np.flatnonzero(rows).tolist():
            problems.setdefault(row, sentence(row))
    return dict(sorted(problems.items()))


def require_kept(prints: Prints, plan: BodyPlan, misses: Array, rate: float, added: int) -> None:
    """Refuses a motion whose feet have missed by these (frame, leg) distances. `added` prints have no number."""
    if misses.max() > _MISSED * plan.size:
        frame, at = np.unravel_index(misses.argmax(), misses.shape)
        own = prints.of_side(int(at))
        row = own[np.searchsorted(prints.held_from[own], frame / rate + 1e-6) - 1]
        raise FootworkError(_beyond_reach(max(row - added, 0)))
