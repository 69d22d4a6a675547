"""Finds the places on a mesh where a body might sit, from its heights as seen from above."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_closing

from ..arrays import UP, Array
from ..character.model import Character
from ..motion.track import as_places, as_points
from ..world.terrain import Surfaces, Terrain

# In legs.
LOWEST = 0.18  # above the feet
HIGHEST = 1.0
_FEET_AHEAD = np.arange(0.22, 0.8, 0.02)  # of the edge, for the ankles: farther, to be on a lower step
_AHEAD_BY_HEIGHT = (0.2, 0.36, 0.56, 0.74, 0.86, 1.0), (0.3, 0.22, 0.22, 0.36, 0.32, 0.22)  # for level thighs
_CALF_ROOM = 0.06
_SLATS = 0.07  # a narrower gap is no edge
_STEP = 0.02  # between the heights that are read
_DROP = 0.09  # the least that makes an edge
_LEAST_DEPTH = 0.16
_UNEVEN = 0.05  # over that depth
_MOST_SKEW = 0.045  # between the edge under one buttock and under the other
_BACK = 0.14  # the least height of a backrest
_LEG_ROOM = 0.5  # ahead of the edge
_FARTHEST_SIDE = 0.45  # from the middle of a seat that is sat on from its side
_SIDE_SEAT = 0.3  # of it that is used for that
_EASIEST = 0.52  # of the seat's height
_PLACES_APART = 0.25  # along a wide seat
_REACH = np.array([3.5, 2.2])  # along and across, from the nearest point of a large mesh: it is searched that far
_TABLE = (0.2, 0.45, 0.7, 0.95), (0.15, 0.6)  # how far ahead of the edge one is looked for, and how far above it

_SOLE = np.array([-0.58, 0.0, 0.25])  # in foot lengths from its middle: where the floor must be level
_TURNS = np.radians(np.arange(0, 360, 30))


@dataclass(frozen=True)
class Seat:
    edge: complex  # the middle of its front
    heading: float  # the way that the sitter faces
    height: float
    ahead: float  # of the edge, for the ankles
    floor: float  # under those
    depth: float  # back to the backrest, or to where it ends
    has_back: bool
    cost: float
    faces_table: bool = False
    turned: float = 0.0  # from the way that it is meant to be sat on

    @property
    def way(self) -> complex:
        return complex(np.exp(1j * self.heading))

    @property
    def away_from_back(self) -> complex:
        return complex(np.exp(1j * (self.heading - self.turned)))


def find_seats(
    character: Character, mesh: Surfaces, axis: float, terrain: Terrain, obstacles: Surfaces, start: Array
) -> list[Seat]:
    """The best come first, whatever their height. `axis` is the heading of one of the mesh's own sides.

    `start` is the (xyz) on the ground that the body comes from.
    """
    leg = character.leg
    here = complex(as_places(start))
    places = as_places(mesh.points)
    half_hips = character.hip_width / 2 + 0.6 * character.girths[character.stance.legs[0][0], 1]
    is_raised = mesh.points[:, 2] > start[2] + _DROP * leg  # it may have a floor of its own
    nearest = _nearest_in_box(places[is_raised] if is_raised.any() else places, axis, here)
    seats: list[Seat] = []
    for heading in (axis + _TURNS).tolist():
        local = (places - nearest) * np.exp(-1j * heading)
        low, high = (
            np.clip([end(local.real), end(local.imag)], -_REACH * leg, _REACH * leg) for end in (np.min, np.max)
        )
        alongs = np.arange(low[0] - _STEP * leg, high[0] + (_LEG_ROOM + 2 * _STEP) * leg, _STEP * leg)
        count = max(int((high[1] - low[1] - 2 * half_hips) / 2 / (_PLACES_APART * leg)), 0)
        asides = (low[1] + high[1]) / 2 + np.arange(-count, count + 1) * _PLACES_APART * leg
        lines = asides[:, None] + np.array([0, -0.5, 0.5, -1.15, 1.15]) * half_hips
        grid = nearest + (alongs + 1j * lines[..., None]) * np.exp(1j * heading)
        # A straight line could run down the gap between two slats.
        zigzag = 1j * _SLATS / 4 * leg * (np.arange(len(alongs)) % 3 - 1) * np.exp(1j * heading)
        heights = mesh.tree.heights(as_points(grid + zigzag) + (mesh.points[:, 2].max() + _STEP) * UP)
        heights = grey_closing(heights.clip(-1e6), size=(1, 1, int(_SLATS / _STEP) | 1), mode="nearest")
        for points, profile in zip(grid[:, 0], heights, strict=True):
            for row, depth, has_back, cost in _edges(profile, leg):
                edge = complex(points[row] + 0.5 * _STEP * leg * np.exp(1j * heading))
                height = float(profile[0, max(row - depth // 2, row - 8)])
                faces_table = _faces_table(obstacles, edge, heading, height, leg)
                cost += 0.1 * abs(edge - here) / leg - 0.4 * faces_table
                for ahead, floor in _footings(character, terrain, edge, heading, height):
                    more = 3 * abs((height - floor) / leg - _EASIEST) + ahead / leg
                    deep = depth * _STEP * leg
                    seats.append(Seat(edge, heading, height, ahead, floor, deep, has_back, cost + more, faces_table))
    return sorted(seats, key=lambda seat: round(seat.cost, 4))


def beside(
    character: Character, mesh: Surfaces, terrain: Terrain, seat: Seat, turn: float, depth: float
) -> Seat | None:
    """Returns the same seat for a body that is turned by this angle, with its hips `depth` legs behind the front."""
    leg = character.leg
    heading = seat.heading + turn
    alongs = np.arange(0, _FARTHEST_SIDE + _LEG_ROOM, _STEP) * leg
    line = seat.edge - depth * leg * seat.way + alongs * np.exp(1j * heading)
    rises = mesh.tree.heights(as_points(line) + (seat.height + _LEG_ROOM * leg) * UP) - seat.height
    row = int(np.argmax(np.abs(rises) > _UNEVEN * leg))
    if (
        not 0 < alongs[row] < _FARTHEST_SIDE * leg or rises[row + 2 :].max() > -_DROP * leg
    ):  # it has arms, or is a bench
        return None
    edge = complex(line[row - 1 : row + 1].mean())
    for ahead, floor in _footings(character, terrain, edge, heading, seat.height):
        return Seat(edge, heading, seat.height, ahead, floor, _SIDE_SEAT * leg, False, seat.cost, turned=turn)
    return None


def _footings(
    character: Character, terrain: Terrain, edge: complex, heading: float, height: float
) -> Iterator[tuple[float, float]]:
    """Yields for each level in front of a seat the nearest place for the ankles on it, and its height."""
    leg = character.leg
    places = edge + np.add.outer(_FEET_AHEAD * leg, _SOLE * character.soles[0].length) * np.exp(1j * heading)
    floors = terrain.heights(as_points(places) + height * UP).clip(-1e6)
    last = np.inf
    calves = _CALF_ROOM * leg - character.outlines[character.stance.legs[0][1], :, 0].min()
    for ahead, (heel, ankle, ball) in zip(_FEET_AHEAD * leg, floors.tolist(), strict=True):
        is_level = abs(heel + ball - 2 * ankle) < _UNEVEN * leg and abs(heel - ball) < _DROP * leg
        is_level = is_level and ankle > -1e6
        if (
            is_level
            and ahead > max(np.interp((height - ankle) / leg, *_AHEAD_BY_HEIGHT) * leg, calves) - 1e-6
            and ankle < last - _DROP * leg
        ):
            last = ankle
            yield float(ahead), ankle


def _nearest_in_box(places: Array, axis: float, here: complex) -> complex:
    local = places * np.exp(-1j * axis)
    own = here * np.exp(-1j * axis)
    inside = np.clip(own.real, local.real.min(), local.real.max()) + 1j * np.clip(
        own.imag, local.imag.min(), local.imag.max()
    )
    return complex(inside * np.exp(1j * axis))


def _edges(profile: Array, leg: float) -> Iterator[tuple[int, int, bool, float]]:
    """Yields the row of each front edge, the rows of seat behind it, whether a backrest ends those, and its cost.

    `profile` is (line, row) heights: under the middle of the body, under each buttock, and beside each hip.
    """
    heights = np.maximum(profile, -1e6) / leg
    middle = heights[0]
    least = round(_LEAST_DEPTH / _STEP)
    room = round(_LEG_ROOM / _STEP)
    for row in np.flatnonzero(middle[:-1] - middle[1:] > _DROP / 2):
        if row < least:
            continue
        level = np.median(middle[row - least : row])
        ahead = heights[:3, row + 5 : row + room]
        under = heights[:3, row - least : row - 2]
        if np.abs(under - level).max() > _UNEVEN or ahead.max(initial=-np.inf) > level - _DROP:
            continue
        if (heights[3:, row - least : row] > level + _DROP).any():  # an armrest is in the way
            continue
        behind = heights[:3, row - 2 :: -1] - level
        ends = np.flatnonzero((behind.max(axis=0) > _BACK) | (behind[0] < -_BACK))
        depth = int(ends[0]) + 2 if len(ends) else row
        has_back = bool(len(ends) and behind[:, ends[0] : ends[0] + 6].max() > _BACK)
        fronts = (heights[1:3, row - least : row + room] > level - _UNEVEN).sum(axis=1)
        skew = abs(int(fronts[0]) - int(fronts[1])) * _STEP
        if skew > _MOST_SKEW:
            continue
        overhang = float((heights[3:, row - least] < level - _BACK).sum() == 1)
        yield int(row), depth, has_back, 0.7 * (not has_back) + 8 * skew + 0.2 * overhang


def _faces_table(obstacles: Surfaces, edge: complex, heading: float, height: float, leg: float) -> bool:
    aheads, (lowest, highest) = _TABLE
    if not len(obstacles):
        return False
    points = as_points(edge + np.multiply(aheads, leg) * np.exp(1j * heading)) + (height + highest * leg) * UP
    return bool((obstacles.tree.heights(points) > height + lowest * leg).any())
