"""A drawn path, rounded off, laid on the ground and cut into stretches that can be stood on."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, interpolate, norm, smooth
from ..character.model import Character
from ..errors import FootworkError
from ..world.terrain import Terrain
from .snapping import EDGE, STEP_UP, ground_under

_SPACING = 0.01  # in legs, like the next three
_CORNER = 0.3
_WIDEST_PIT = 5.0
_TURN_COST = 1.1  # a radian of turning uses up this much step


@dataclass(frozen=True, eq=False)
class Route:
    """Samples at even `distances`, as seen from above."""

    distances: Array
    points: Array
    headings: Array
    effort: Array  # distance, with turns and slopes counted extra, since steps shorten there
    stretches: Array  # (stretch, first/last sample), between risers and gaps

    def at(self, distances: Array) -> tuple[Array, Array]:
        nearest = np.minimum(np.searchsorted(self.distances, distances), len(self.distances) - 1)
        points = interpolate(distances, self.distances, self.points)
        points[:, 2] = self.points[nearest, 2]
        return points, np.interp(distances, self.distances, self.headings)


def arc_lengths(points: Array) -> Array:
    """Distance along a polyline as seen from above."""
    return np.r_[0, np.cumsum(norm(np.diff(points[:, :2], axis=0)))]


def follow(path: Array, character: Character, terrain: Terrain) -> Route:
    leg = character.leg
    spacing = _SPACING * leg
    points = _resample(path, spacing)
    # Mirroring the ends through themselves keeps the blur from pulling them in.
    pad = min(round(4 * _CORNER / _SPACING), len(points) - 1)
    padded = np.pad(points, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
    points = _resample(smooth(padded, pad / 4)[pad:-pad], spacing)
    distances = arc_lengths(points)
    tangents = np.gradient(points, axis=0)
    headings = smooth(np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0])), 0.15 / _SPACING)

    ground = _ground_along(points, terrain, leg)
    stretches = _stretches(ground, distances, character)
    if not len(stretches):
        raise FootworkError("it passes over no ground; move it, or add the floor to the Ground collection.")
    standable = np.concatenate([np.arange(first, last + 1) for first, last in stretches])
    points[:, 2] = np.interp(distances, distances[standable], ground[standable])
    climbs = np.minimum(np.abs(np.diff(points[:, 2])), spacing)
    effort = np.hypot(np.diff(distances), _TURN_COST * leg * np.diff(headings)) + 0.8 * climbs
    return Route(distances, points, headings, np.r_[0, np.cumsum(effort)], stretches)


def _resample(points: Array, spacing: float) -> Array:
    lengths = arc_lengths(points)
    return interpolate(np.linspace(0, lengths[-1], max(round(lengths[-1] / spacing), 2) + 1), lengths, points)


def _ground_along(points: Array, terrain: Terrain, leg: float) -> Array:
    """Climbs with the ground, so a curve drawn flat through a staircase still leads up it."""
    ground = np.full(len(points), -np.inf)
    level = ground_under(points[:1], terrain, leg)[0]
    chunk, memory = round(0.3 / _SPACING), round(_WIDEST_PIT / _SPACING)
    for start in range(0, len(points), chunk):
        origins = points[start : start + chunk].copy()
        origins[:, 2] = np.maximum(origins[:, 2], level) + STEP_UP * leg
        ground[start : start + chunk] = terrain.heights(origins)
        level = ground[max(start - memory, 0) : start + chunk].max()
    return ground


def _stretches(ground: Array, distances: Array, character: Character) -> Array:
    leg = character.leg
    levels = np.maximum(ground, -1e9)
    cuts = np.flatnonzero(np.abs(np.diff(levels)) > EDGE * leg)
    first, last = np.r_[0, cuts + 1], np.r_[cuts, len(ground) - 1]
    lengths = distances[last] - distances[first]
    at_end = (first == 0) | (last == len(ground) - 1)
    roomy = np.isfinite(ground[first]) & (at_end | (lengths > 0.45 * character.soles[0].length))
    first, last, lengths = first[roomy], last[roomy], lengths[roomy]
    if not len(first):
        return np.zeros((0, 2), dtype=int)
    drop_in = np.r_[0, ground[last[:-1]] - ground[first[1:]]]
    pit = (np.minimum(drop_in, -np.r_[drop_in[1:], 0]) > STEP_UP * leg) & (lengths < _WIDEST_PIT * leg)
    return np.column_stack([first, last])[~pit]
