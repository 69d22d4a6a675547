"""Where a creature on a course would meet what moves."""

import numpy as np

from ..arrays import Array
from ..behaviour.traffic import INTERVAL, Mover, extents_of
from .course import Course
from .model import BodyPlan

_MARGIN = 0.15  # sizes


def first_meeting(plan: BodyPlan, course: Course, movers: list[Mover], delay: float = 0.0) -> tuple[float, str] | None:
    """Returns the second and the mover's name. It stands for `delay` seconds first, and at its end for good.

    What it is close to at the start already is not met until they have parted.
    """
    (back, right, _), (front, left, _) = plan.extent + _MARGIN * plan.size * np.array([[-1], [1]])
    corners = np.array([complex(x, y) for x in (back, front) for y in (right, left)])
    count = max(int((delay + len(course) / course.rate) / INTERVAL) + 1, *(len(each.extents) for each in movers), 1)
    seconds = np.arange(count) * INTERVAL
    rows = np.clip(np.rint((seconds - delay) * course.rate), 0, len(course) - 1).astype(int)
    extents = extents_of(course.places[rows, None] + np.exp(1j * course.headings[rows, None]) * corners)
    found = []
    for mover in movers:
        touches: Array = mover.touches(extents, seconds)
        later = touches[touches != np.arange(len(touches))]
        if len(later):
            found.append((float(seconds[later[0]]), mover.name))
    return min(found, default=None)
