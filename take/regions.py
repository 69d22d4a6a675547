"""The part of the set that a beat is given: west, south, east and north."""

from contextlib import suppress

import numpy as np

from ..solvers.arrays import Array
from ..solvers.errors import FootworkError, TooEarlyError
from ..solvers.navigation.routes import NoRoomError
from ..solvers.world.model import World
from ..solvers.world.pieces import TooDetailedError
from .slots import Slot

_AROUND = 8.0  # in legs: how far past its places it reaches, at least
_ARMS_LENGTH = 3.0  # in legs: how far from its course a body can touch anything
_WIDER = 3.0  # times as wide a part is tried after each failure


def _box(points: Array, margin: float) -> list[float]:
    return np.r_[np.floor(points[:, :2].min(axis=0) - margin), np.ceil(points[:, :2].max(axis=0) + margin)].tolist()


def region_round(places: Array, leg: float) -> list[float]:
    return _box(places, max(_AROUND * leg, 0.5 * np.ptp(places[:, :2], axis=0).max()))


def with_course(region: list[float], course: Array, leg: float) -> list[float]:
    return _box(np.reshape([*region, *_box(course, _ARMS_LENGTH * leg)], (-1, 2)), 0.0)


def wider(slot: Slot, region: list[float], horizon: int, given: World, error: FootworkError) -> list[float] | None:
    """Returns the next larger region that has more in it than the one that it has failed in, if that may help."""
    if isinstance(error, TooEarlyError | NoRoomError):
        return None
    whole = slot.reading.world(slot.index, horizon)
    with suppress(TooDetailedError):
        while not whole.lies_within(*(corners := np.reshape(region, (2, 2)))):
            region = _box(corners, (_WIDER - 1) / 2 * np.ptp(corners, axis=0).max())
            if slot.world(region, horizon).digest != given.digest:
                return region
    return None
