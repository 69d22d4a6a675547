"""Measures what lies across a lane."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import UP, Array
from ..motion.track import as_places, as_points
from ..world.terrain import Surfaces

# In legs.
HIGHEST_VAULT = 1.36
WIDEST_SWING = 1.15  # to the side of the lane's middle: what is farther off plays no part
_ALONGSIDE = 0.8  # before and after a barrier, where the room at the sides counts
_LEVEL = 0.16  # ground that is this near the floor's height is the floor
_LOWEST = 0.004  # metres: anything flatter is no obstacle


@dataclass(frozen=True)
class Lane:
    """A straight way across a face that need not be square to it.

    A place has a depth, which is measured square to the face, and is some way aside, to the left of the lane's middle.
    """

    origin: complex  # where its middle meets the face
    way: complex  # of unit length, like the next
    inward: complex
    floor: float

    @property
    def heading(self) -> float:
        return float(np.angle(self.way))

    def depths(self, places: Any) -> Any:
        return ((places - self.origin) * np.conj(self.inward)).real

    def asides(self, places: Any) -> Any:
        return ((places - self.origin) * np.conj(self.way)).imag

    def places(self, depths: Any, asides: Any = 0.0) -> Any:
        skew = self.way * np.conj(self.inward)
        return self.origin + self.way * ((depths + asides * skew.imag) / skew.real + 1j * asides)

    def point(self, depth: float, aside: float, height: float) -> Array:
        return as_points(self.places(depth, aside)) + (self.floor + height) * UP


@dataclass(frozen=True)
class Block:
    """A box across a lane, between two depths. It stands on the floor up to `height`, or hangs down to that."""

    name: str
    near: float
    far: float
    height: float  # above the floor

    @property
    def depth(self) -> float:
        return self.far - self.near


@dataclass(frozen=True, eq=False)
class Barrier:
    lane: Lane
    low: Block | None  # to get over
    high: Block | None  # to get under
    names: frozenset[str]  # of all that it is made of
    underside: float  # the height of the lowest of that
    sides: tuple[float, float]  # the room to the left and to the right of the lane's middle
    solids: tuple[Surfaces, ...]
    is_ground: bool  # some of it is part of the ground

    def tops(self, depths: Array, asides: Array | float) -> Array:
        """Returns the heights of the low block's real surface above the floor, or -inf."""
        assert self.low is not None
        points = as_points(self.lane.places(depths, asides)) + (self.lane.floor + self.low.height + 0.05) * UP
        return np.max([each.tree.heights(points) for each in self.solids], axis=0) - self.lane.floor


def measure(
    lane: Lane, length: float, obstacles: Surfaces, ground: Surfaces, radius: float, height: float, leg: float
) -> Barrier:
    """Returns what a body of this radius and height would meet within this depth."""
    solids = []
    corners = [np.zeros((0, 3, 3))]
    names: list[str] = []
    grounded = []
    ends = as_points(lane.places(np.array([[-leg], [length + leg]]), np.array([-1, 1]) * WIDEST_SWING * leg))
    for surfaces, flattest in ((obstacles, _LOWEST), (ground, _LEVEL * leg)):
        if len(surfaces):
            low = ends.min(axis=(0, 1)) + (lane.floor + flattest) * UP
            high = ends.max(axis=(0, 1)) + (lane.floor + height) * UP
            rows = np.concatenate([found for _, found in surfaces.tree.meeting(low[None], high[None])])
            solids.append(surfaces)
            corners.append(surfaces.tree.corners(rows))
            names += [surfaces.names[owner] for owner in surfaces.owners[rows]]
            grounded += [surfaces is ground] * len(rows)
    points = np.concatenate(corners)
    places = as_places(points)
    own = np.stack([lane.depths(places), lane.asides(places), points[..., 2] - lane.floor], axis=-1)
    lows, highs = _bounds_within(own, 1, -radius, radius)
    is_met = (highs[:, 0] > -radius) & (lows[:, 0] < length) & (highs[:, 2] > _LOWEST) & (lows[:, 2] < height)
    is_high = is_met & _hangs(lows[:, 2], highs[:, 2], is_met, leg)
    is_low = is_met & ~is_high

    def block(chosen: Array, heights: Array, sign: int) -> Block | None:
        if not chosen.any():
            return None
        row = int(np.where(chosen, sign * heights, -np.inf).argmax())
        return Block(names[row], float(lows[chosen, 0].min()), float(highs[chosen, 0].max()), float(heights[row]))

    lowest = lows[is_met, 2].min(initial=np.inf)
    low_block = block(is_low, highs[:, 2], 1)
    high_block = block(is_high, lows[:, 2], -1)
    above = low_block.height + _LEVEL * leg / 2 if low_block else 0.0
    below = high_block.height - _LOWEST if high_block else height
    lows, highs = _bounds_within(own, 0, -_ALONGSIDE * leg, length - radius + _ALONGSIDE * leg)
    is_beside = ~is_met & (highs[:, 2] > above) & (lows[:, 2] < below)
    left = lows[is_beside & (lows[:, 1] > 0), 1].min(initial=np.inf)
    right = -highs[is_beside & (highs[:, 1] < 0), 1].max(initial=-np.inf)
    return Barrier(
        lane=lane,
        low=low_block,
        high=high_block,
        names=frozenset(names[row] for row in np.flatnonzero(is_met)),
        underside=float(lowest),
        sides=(float(left), float(right)),
        solids=tuple(solids),
        is_ground=bool((is_met & np.array(grounded, dtype=bool)).any()),
    )


def _hangs(bottoms: Array, tops: Array, is_met: Array, leg: float) -> Array:
    """Returns which triangles lie above the tallest opening, unless all can be got over."""
    if tops[is_met].max(initial=0) <= HIGHEST_VAULT * leg:
        return np.zeros(len(tops), dtype=bool)
    order = np.flatnonzero(is_met)[np.argsort(bottoms[is_met])]
    openings = bottoms[order] - np.maximum.accumulate(np.r_[0, tops[order][:-1]])
    return (bottoms >= bottoms[order[openings.argmax()]]) & (openings.max() > _LEVEL * leg)


def _bounds_within(corners: Array, axis: int, low: float, high: float) -> tuple[Array, Array]:
    """Returns the (triangle, xyz) bounds of the part of each triangle that lies between two planes, or infinities."""
    edges = np.roll(corners, -1, axis=1) - corners
    rises = np.where(np.abs(edges[..., axis]) < 1e-12, 1e-12, edges[..., axis])
    shares = np.sort((np.array([low, high]) - corners[..., axis, None]) / rises[..., None], axis=-1)
    is_in = ((shares[..., 0] <= 1) & (shares[..., 1] >= 0))[..., None, None]
    points = corners[:, :, None] + shares.clip(0, 1)[..., None] * edges[:, :, None]
    return np.where(is_in, points, np.inf).min(axis=(1, 2)), np.where(is_in, points, -np.inf).max(axis=(1, 2))
