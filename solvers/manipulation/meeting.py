"""When to touch something that moves by itself."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..arrays import Array

Result = TypeVar("Result")

_PATIENCE = 8.0  # seconds that it waits for the thing to come to rest
_AT_REST = 0.5  # seconds for which it must not move, before and after the touch
_SPARE = 0.5  # seconds added to a frame that has proved too early
_TRIES = 5
_STILL = 1e-5  # the least change of a place that counts as motion


def met(
    place_on: Callable[[int], Array], attempt: Callable[[int, bool], tuple[Result, int]], first: int, rate: float
) -> Result | None:
    """Returns the first attempt that touches the thing where it then is, or None if it keeps getting away.

    `attempt(frame, waits)` aims for the place of that frame, and returns its result with the frame of the touch.
    If it `waits`, that is no sooner than the frame. `first` is the earliest frame to aim for.
    """

    def is_same(a: int, b: int) -> bool:
        return bool(np.abs(place_on(a) - place_on(b)).max() < _STILL)

    margin = round(_AT_REST * rate)
    aim = first
    for count in range(_TRIES):
        result, touch = attempt(aim, count > 0)
        if is_same(aim, touch):
            return result
        touch += round(_SPARE * rate) * count
        later = range(touch, touch + round(_PATIENCE * rate))
        resting = (frame for frame in later if is_same(frame - margin, frame) and is_same(frame, frame + margin))
        aim = next(resting, touch + round(_SPARE * rate))
    return None
