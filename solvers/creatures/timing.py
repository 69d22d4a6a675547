"""Edits to the timing of a creature's prints."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, norm
from ..footprints.prints import Prints
from ..motion.track import as_places
from .model import BodyPlan
from .prints import course_over

# In beats.
_SWING = 1.0
_SAMPLES = 40
_ROUNDS = 6


def place_copies(prints: Prints, plan: BodyPlan) -> tuple[Prints, Array]:
    """Gives a print that was duplicated a step of its own, in the middle of its original's contact.

    Returns the new sequence and the old row of each print.
    """
    copies = np.flatnonzero((prints.previous >= 0) & (prints.land - prints.land[prints.previous] < 1e-5))
    if not len(copies):
        return prints, np.arange(len(prints))
    times = np.array([prints.land, prints.lift])
    for copy in copies:
        first, second = prints.previous[copy], copy
        gaps = norm(prints.positions[[first, second]] - prints.positions[prints.previous[first]])
        if prints.previous[first] >= 0 and gaps[1] < gaps[0]:
            first, second = second, first
        middle = times[:, first].mean()
        times += _SWING * plan.beat * (times > middle)
        times[:, second] = middle + _SWING * plan.beat, times[1, first]
        times[1, first] = middle
    order = np.argsort(times[0], kind="stable")
    return replace(prints, land=times[0], lift=times[1]).take(order), order


def retime_rows(prints: Prints, rows: Array, plan: BodyPlan) -> Prints:
    """Returns it with each of these down for as long as its neighbours, and while the body passes over it."""
    rate = _SAMPLES / plan.beat
    is_inner = (prints.previous >= 0) & (prints.following >= 0)
    stances = prints.lift - prints.land
    stands = np.array([leg.stand for leg in plan.legs])[prints.sides]
    for _ in range(_ROUNDS):
        course = course_over(plan, prints, rate)[0]
        velocities = course.velocities
        land = prints.land.copy()
        lift = prints.lift.copy()
        for row in rows[is_inner[rows]]:
            near = slice(max(row - len(plan.legs) // 2, 0), row + len(plan.legs) // 2 + 1)
            stance = np.median(stances[near][is_inner[near]])
            middle = (land[row] + lift[row]) / 2
            frame = min(round(middle * rate), len(course) - 1)
            if abs(velocities[frame]) > plan.speed_at(0.03):
                under = course.places[frame] + np.exp(1j * course.headings[frame]) * stands[row]
                middle += ((as_places(prints.positions[row]) - under) / velocities[frame]).real
            room = 0.4 * _SWING * plan.beat
            first = max(middle - stance / 2, lift[prints.previous[row]] + room)
            last = min(middle + stance / 2, land[prints.following[row]] - room)
            if last - first > stance / 2:
                land[row], lift[row] = first, last
        prints = replace(prints, land=land, lift=lift)
    return prints
