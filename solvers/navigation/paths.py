"""The shortest path with some clearance through a corridor: straight segments joined by arcs round its corners."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Array, dot, norm, turn_between
from ..rotations import wrap
from .corridors import find_corridor, portals_of
from .mesh import NavMesh

_HAIR = 1e-7


@dataclass(frozen=True, eq=False)
class Path:
    """It goes round each centre in turn. The first and the last are its ends, with no radius."""

    centres: Array  # (pivot, xy)
    radii: Array  # (pivot): positive for a turn to the left
    corridor: list[int]

    def segments(self) -> tuple[Array, Array]:
        """(segment, from/to, xy), and the heading of each."""
        ways = np.diff(self.centres, axis=0)
        tilts = np.arcsin(np.clip(np.diff(self.radii) / np.maximum(norm(ways), _HAIR), -1, 1))
        headings = np.arctan2(ways[:, 1], ways[:, 0]) - tilts
        rights = np.column_stack([np.sin(headings), -np.cos(headings)])
        ends = [self.centres[part] + self.radii[part, None] * rights for part in (slice(-1), slice(1, None))]
        return np.stack(ends, axis=1), headings

    def sweeps(self) -> Array:
        """How far each arc turns its own way. Less than zero means that its corner is no longer in the way."""
        turns = wrap(np.diff(self.segments()[1])) * np.sign(self.radii[1:-1])
        return np.where(turns < -np.pi / 2, turns + 2 * np.pi, turns)

    @property
    def length(self) -> float:
        return float(norm(np.diff(self.segments()[0], axis=1)).sum() + self.sweeps() @ np.abs(self.radii[1:-1]))

    def points(self, step: float = np.radians(6)) -> Array:
        """A (point, xy) polyline, with a point on each arc for every `step` of turn."""
        found = [self.centres[:1]]
        arcs = zip(self.centres[1:], self.radii[1:], self.segments()[1], self.sweeps(), strict=False)
        for centre, radius, heading, sweep in arcs:
            angles = heading + np.sign(radius) * np.linspace(0, sweep, math.ceil(max(sweep, 0) / step) + 1)
            found.append(centre + radius * np.column_stack([np.sin(angles), -np.cos(angles)]))
        return np.vstack([*found, self.centres[-1:]])


def find_path(mesh: NavMesh, start: Array, goal: Array, radius: float, roomy: float = 0.0) -> Path | None:
    """Both ends must be `radius` clear of the walls. Where there is room, corners are passed as wide as `roomy`."""
    corridor = find_corridor(mesh, start, goal, radius)
    if corridor is None:
        return None
    portals = portals_of(mesh, corridor)
    corners, inward = mesh.corners
    places, taut = mesh.points[corners], _funnel(start, goal, mesh.points[mesh.edges[portals]])
    for widest in (roomy, (roomy + radius) / 2) if roomy > radius else ():
        gaps = np.full(len(mesh.points), np.inf)
        np.minimum.at(gaps, mesh.edges[portals], mesh.widths[portals, None])
        room = np.where(np.isfinite(gaps), gaps / 2, 0)[corners] - 10 * _HAIR
        radii = np.minimum.reduce([room, 0.9 * norm(places - start), 0.9 * norm(places - goal)])
        path = _pushed_out(taut, places + _HAIR * inward, np.clip(radii, radius, widest), corridor)
        # A wide swing may come too near a wall that is not the corridor's own.
        line = shapely.linestrings(path.points())
        if mesh.clearance(line)[0] > 0.99 * radius and path.sweeps().max(initial=0) < 1.4 * np.pi:
            return path
    return _pushed_out(taut, places + _HAIR * inward, np.full(len(places), radius), corridor)


def _funnel(start: Array, goal: Array, portals: Array) -> Array:
    """The string pulled taut through (portal, right/left, xy), with no clearance."""
    gates = [*(portals @ (1, 1j)).tolist(), [complex(*goal)] * 2]
    path = [complex(*start)]
    sides, gate_of, at = [path[0]] * 2, [-1, -1], 0
    while at < len(gates):
        for side, sign in enumerate((1, -1)):
            apex, own, other = path[-1], sides[side], sides[1 - side]
            way = gates[at][side] - apex
            if sign * ((own - apex).conjugate() * way).imag < 0:
                continue
            if apex in (own, other) or sign * ((other - apex).conjugate() * way).imag <= 0:
                sides[side], gate_of[side] = gates[at][side], at
            else:
                path.append(other)
                at = gate_of[1 - side]
                sides, gate_of = [other] * 2, [at] * 2
                break
        at += 1
    points = np.array([*path, gates[-1][0]])
    return np.column_stack([points.real, points.imag])


def _pushed_out(taut: Array, corners: Array, radii: Array, corridor: list[int]) -> Path:
    """Every corner near the string keeps its side of it, and pushes it away."""
    reach, ways = radii.max(initial=0), np.diff(taut, axis=0)
    boxed = ((corners > taut.min(axis=0) - 2 * reach) & (corners < taut.max(axis=0) + 2 * reach)).all(axis=1)
    corners, radii, lengths = corners[boxed], radii[boxed], np.maximum(norm(ways), _HAIR)[:, None]
    offsets, ways = corners - taut[:-1, None], (ways / lengths)[:, None]
    along, aside = dot(offsets, ways), turn_between(ways, offsets)
    # Only a corner beside a stretch has a side for certain. One in the wedge outside a bend is across the turn.
    beside = (along > -10 * _HAIR) & (along < lengths + 10 * _HAIR)
    is_bend = (norm(offsets) < 10 * _HAIR) | (norm(corners - taut[1:, None]) < 10 * _HAIR)
    bends = np.sign(np.r_[0, turn_between(ways[:-1, 0], ways[1:, 0]), 0])
    first = norm(offsets) < 10 * _HAIR
    sides = np.where(first & (bends[:-1, None] != 0), bends[:-1, None], np.sign(aside))
    wedge = np.zeros_like(beside)
    wedge[1:] = (along[1:] < 0) & (along[:-1] > lengths[:-1]) & (norm(offsets[1:]) < 2.5 * reach) & ~is_bend[1:]
    sides = np.where(wedge, -bends[:-1, None], sides)
    ending = np.zeros_like(beside)
    ending[0] |= (along[0] < 0) & (norm(offsets[0]) < 2 * reach)
    ending[-1] |= (along[-1] > lengths[-1]) & (norm(corners - taut[-1]) < 2 * reach)
    stretch, corner = np.nonzero((beside & (np.abs(aside) < 2 * reach) & (first | ~is_bend)) | wedge | ending)
    order = np.lexsort((np.maximum(along[stretch, corner], 0), stretch))
    stretch, corner = stretch[order], corner[order]
    centres = np.vstack([taut[0], corners[corner], taut[-1]])
    signed = np.r_[0, radii[corner] * sides[stretch, corner], 0]
    stretches = np.r_[0, stretch, len(ways) - 1]
    held = [0, *(1 + np.flatnonzero(first[stretch, corner] & (stretch > 0))), len(centres) - 1]

    for _ in range(20 + 4 * len(centres)):
        path = Path(centres[held], signed[held], corridor)
        if len(held) > 2 and (sweeps := path.sweeps()).min() < -_HAIR:
            del held[1 + int(sweeps.argmin())]
            continue
        ends, headings = path.segments()
        ways, offsets = np.column_stack([np.cos(headings), np.sin(headings)])[:, None], centres - ends[:, :1]
        along, aside = dot(offsets, ways), turn_between(ways, offsets) * np.sign(signed)
        spanned = (stretches >= stretches[held[:-1], None] - 1) & (stretches <= stretches[held[1:], None])
        inside = spanned & (along > 0) & (along < norm(ends[:, 1] - ends[:, 0])[:, None]) & (aside > -reach)
        depths = (np.abs(signed) - aside) * (inside & (signed != 0))
        cut = np.flatnonzero(depths.max(axis=1) > 10 * _HAIR)
        if not len(cut):
            break
        for segment in cut[::-1]:
            held.insert(segment + 1, int(depths[segment].argmax()))
    return path
