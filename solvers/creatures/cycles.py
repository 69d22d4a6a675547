"""Carries a creature's own cycle along a course. It grows out of a stand and shrinks into one."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, mix, ramp
from ..errors import FootworkError
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..rotations import blend, orthonormal, yaw
from .clips import on_its_floor
from .course import Course, radius_of
from .model import BodyPlan
from .planting import reach_all
from .skin import ends_of
from .starting import course_under

_LAPS = 3  # in which contacts are looked for, so that the seam is like any other frame
_LONGEST = 1.15  # of its own stride
_AT_REST = 0.08  # of it: all feet are down
_FULL = 0.6  # and the pose is wholly the cycle's


@dataclass(frozen=True, eq=False)
class Loop:
    period: Motion  # in place about the origin, going toward +X, with its contacts. It ends as it begins
    speed: float
    heading: float  # of the body


def read_loop(plan: BodyPlan, period: Motion) -> Loop:
    count = len(period) - 1
    rows = np.arange(_LAPS * count + 1)
    travel = (period.root[-1] - period.root[0]) * (1, 1, 0)
    laps = on_its_floor(plan, period.take(rows % count).moved(np.eye(3), np.outer(rows // count, travel)))[0]
    lap = laps.take(slice(count, 2 * count + 1))
    travel = (lap.root[-1] - lap.root[0]) * (1, 1, 0)
    velocity = complex(as_places(travel)) * lap.rate / count
    if abs(velocity) < plan.speed_at(0.002) or not lap.contacts.any():
        raise FootworkError("its feet do not push it along; choose a walk or a run.")
    lap = lap.moved(np.eye(3), -np.outer(np.arange(count + 1) / count, travel)).moved(
        yaw(-np.angle(velocity)), np.zeros(3)
    )
    course = course_under(plan, lap)
    heading = float(np.angle(np.exp(1j * course.headings).sum()))
    return Loop(lap.moved(np.eye(3), -as_points(course.places[:-1].mean())), abs(velocity), heading)


def carry_loop(plan: BodyPlan, loop: Loop, course: Course) -> tuple[Motion, Array]:
    """Returns it over a floor at height 0, not yet planted, and by frame the row of the period that it plays."""
    period = loop.period
    paces = np.maximum(np.abs(course.velocities), np.abs(course.turning) * radius_of(plan)) / loop.speed
    strides = np.minimum(np.sqrt(paces), _LONGEST)
    steps = paces / np.maximum(strides, 1e-6) * period.rate / course.rate
    rows = (np.cumsum(steps) - steps[0]) % (len(period) - 1)
    full = period.at(rows, course.rate)
    amounts = ramp(strides, 0, _FULL)

    mean = orthonormal(period.turns[:-1].mean(axis=0))
    facing = yaw(loop.heading)
    for leg in plan.legs:
        mean[[part for part in (*leg.links, leg.paw) if part >= 0]] = facing
    motion = replace(
        full,
        root=mix(period.root[:-1].mean(axis=0), full.root, amounts[:, None]),
        turns=blend(np.broadcast_to(mean, full.turns.shape), full.turns, amounts[:, None, None]),
        offsets=None,
        contacts=full.contacts | (strides < _AT_REST)[:, None],
    )
    heads = full.heads()
    shares = np.column_stack([strides, strides, amounts])
    reach_all(plan, motion, [mix(facing @ leg.joints[-1], ends_of(leg, full, heads), shares) for leg in plan.legs])
    return motion.moved(yaw(course.headings), as_points(course.places)), rows
