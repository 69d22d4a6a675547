"""Finds the way round whatever stands between two poses. What is low is stepped over, and a short gap is jumped."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, interpolate, mix, smooth_travel
from ..motion.track import as_places, as_points, lengths_along
from ..navigation.routes import NoRouteError, Way
from .flights import barred_between, can_jump
from .model import LOW, Moment, Underfoot

# In legs.
_SPACING = 0.08
_BESIDE_A_POSE = 0.45  # what is this near to one is the animator's choice
_OUT_OF_A_SEAT = 0.4
_KNEE_ROOM = 0.15  # how far below its line a body is tried
_ROUNDING = 0.15
_WORTH_GOING_ROUND = 1.2  # times the straight way, for what could be crossed


@dataclass(frozen=True, eq=False)
class Detours:
    leg: float
    terrain: Underfoot
    is_open: Callable[[Array], bool]  # for a body on these (point, xyz)
    way: Callable[[Array, str], Way]  # through these (stop, xyz), of which the last has this name

    def between(self, a: Moment, b: Moment) -> Array | None:
        """Returns the complex places of the way round, or None to go straight."""
        leg, length = self.leg, abs(b.place - a.place)
        is_seated = [each.is_low and not each.is_crouched for each in (a, b)]
        margins = [_BESIDE_A_POSE * leg * (not each) for each in is_seated]
        if length < 2 * _BESIDE_A_POSE * leg or not (a.down.any() and b.down.any()):
            return None
        shares = np.arange(margins[0], length - margins[1] + _SPACING * leg, _SPACING * leg) / length
        line = mix(a.point, b.point, shares[:, None])
        line[:, 2] = replace(self.terrain, highest=-np.inf).under(line, leg)
        is_barred = len(barred_between(a, b, leg, self.terrain)) > 0
        is_on_top = max(each.level - self.terrain.ground.heights(each.point + 0.1 * leg * UP) for each in (a, b)) > 0.01
        if is_on_top or (not is_barred and self.is_open(line)):
            return None
        stops = [
            each.point + as_points(np.exp(1j * each.heading)) * _OUT_OF_A_SEAT * leg * sits
            for each, sits in zip((a, b), is_seated, strict=True)
        ]
        try:
            points = self.way(np.array(stops), "the next pose").points(_SPACING * leg)
        except NoRouteError:  # it goes through, and a note says so
            return None
        points = np.vstack([a.point, points, b.point])
        lengths = lengths_along(as_places(points))
        can_cross = self.is_open(line + (LOW + _KNEE_ROOM) * leg * UP) and (
            not is_barred or can_jump(a, b, leg, self.terrain)
        )
        if can_cross and lengths[-1] > _WORTH_GOING_ROUND * length:
            return None
        even = interpolate(np.linspace(0, lengths[-1], int(lengths[-1] / (_SPACING * leg)) + 2), lengths, points)
        route = as_places(smooth_travel(even, _ROUNDING / _SPACING))
        route[[0, -1]] = a.place, b.place
        return route
