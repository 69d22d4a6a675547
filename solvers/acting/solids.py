"""Simple stand-ins for pieces of the set, and how far the parts of a body are from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, mix, norm, unit
from ..rotations import basis, inverse, rotate

_ROUND = np.arange(12) * np.pi / 6  # the directions that are tried first
_HALVINGS = 4  # of the angle between those
_SQUARE = 0.02  # a direction with less than this along an axis is square to it


@dataclass(frozen=True, eq=False)
class Solid:
    """A box with rounded edges. Gaps are exact as seen along its own Y, so lay that along the edge that matters."""

    centre: Array
    axes: Array  # (3, 3): from its own to the world's
    half: Array  # (xyz) of its size, without the rounding
    radius: float = 0.0

    @classmethod
    def box(cls, low: Sequence[float] | Array, high: Sequence[float] | Array) -> "Solid":
        """Returns one along the axes: a floor, a wall or a ledge whose edges run along Y."""
        return cls(np.add(low, high) / 2, np.eye(3), np.subtract(high, low) / 2)

    @classmethod
    def bar(cls, start: Array, end: Array, half: Sequence[float] | Array = (0.0, 0.0), radius: float = 0.0) -> "Solid":
        """Returns a rung or a rail that does not lie along X. `half` is its depth about X, and its other thickness."""
        along = unit(end - start)
        axes = basis(np.cross((1.0, 0.0, 0.0), along), along)
        return cls((start + end) / 2, axes, np.array([half[0], norm(end - start) / 2, half[1]]), radius)

    def distances(self, points: Array) -> Array:
        """Returns the metres from each (..., xyz) point to its surface, negative inside."""
        x, y, z = np.moveaxis(np.abs((points - self.centre) @ self.axes) - self.half, -1, 0)
        outside = np.sqrt(np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2 + np.maximum(z, 0) ** 2)
        return outside + np.minimum(np.maximum(np.maximum(x, y), z), 0) - self.radius


@dataclass(frozen=True, eq=False)
class Gaps:
    """One row for each part that is near a solid on a frame."""

    frames: Array
    parts: Array
    solids: Array
    widths: Array  # negative inside
    normals: Array  # (row, xyz): the way in which the part would get clear
    points: Array  # (row, xyz): where the two are nearest


def gaps_to(
    solids: Sequence[Solid], outlines: Array, heads: Array, turns: Array, within: float, sweep: float = 0.0
) -> Gaps:
    """Returns at least those under `within`, between the solids and the hulls of (part, point, xyz) `outlines`.

    The gap is the widest that any separating direction gives, so a thin rung is found between a hull's corners too.
    Each hull is drawn out both ways by `sweep` frames of its travel, so that it cuts no corner between two frames.
    """
    centres = np.reshape([solid.centre for solid in solids], (-1, 3))
    axes = np.reshape([solid.axes for solid in solids], (-1, 3, 3))
    halves = np.reshape([solid.half for solid in solids], (-1, 3))
    radii = np.array([solid.radius for solid in solids])
    middles = (outlines.min(axis=1) + outlines.max(axis=1)) / 2
    reaches = norm(outlines - middles[:, None]).max(axis=1)
    balls = heads + rotate(turns, middles)
    reaches = reaches + (sweep * norm(np.gradient(balls, axis=0)) if sweep else 0)
    outside = np.abs((balls.reshape(-1, 3) - centres[:, None]) @ axes) - halves[:, None]
    apart = norm(outside.clip(0)).reshape(len(solids), *heads.shape[:2]) - radii[:, None, None] - reaches
    chosen, frames, parts = np.nonzero(apart < within)

    corners = np.concatenate([outlines, np.ones((*outlines.shape[:2], 1))], axis=2).swapaxes(1, 2).astype(np.float32)
    placings = np.concatenate([turns, heads[..., None]], axis=-1)
    placed = placings[frames, parts][:, None]
    if sweep:
        neighbours = placings[(frames[:, None] + (0, -1, 1)).clip(0, len(heads) - 1), parts[:, None]]
        placed = mix(placed, neighbours, sweep)
    placed[..., 3] -= centres[chosen, None]
    placed = (inverse(axes)[chosen, None] @ placed).swapaxes(1, 2).astype(np.float32)
    clouds = (placed.reshape(len(parts), 3 * placed.shape[2], 4) @ corners[parts]).reshape(
        len(parts), 3, placed.shape[2] * outlines.shape[1]
    )
    sides = np.maximum(clouds.min(axis=2), -clouds.max(axis=2)) - halves[chosen]
    is_near = norm(sides.clip(0)) - radii[chosen] < within + 1e-9
    chosen, frames, parts, clouds, sides = (each[is_near] for each in (chosen, frames, parts, clouds, sides))

    widths, normals = _seen_along_y(clouds, halves[chosen])
    is_beside = sides[:, 1] > widths
    normals[is_beside] = np.outer(np.sign(clouds[is_beside, 1].mean(axis=1)), (0, 1, 0))
    nearest = clouds[np.arange(len(clouds)), :, (normals[:, None] @ clouds)[:, 0].argmin(axis=1)]
    half = halves[chosen]
    on_solid = np.where(np.abs(normals) > _SQUARE, np.sign(normals) * half, nearest.clip(-half, half))
    return Gaps(
        frames=frames,
        parts=parts,
        solids=chosen,
        widths=np.maximum(widths, sides[:, 1]) - radii[chosen],
        normals=rotate(axes[chosen], normals),
        points=centres[chosen] + rotate(axes[chosen], on_solid + normals * radii[chosen, None]),
    )


def _seen_along_y(clouds: Array, halves: Array) -> tuple[Array, Array]:
    """Returns the widest gap in the XZ plane between each (row, xyz, point) cloud and its box, and its direction."""
    flat = clouds[:, ::2].copy()
    rows = np.arange(len(clouds))
    tried = np.broadcast_to(_ROUND, (len(clouds), len(_ROUND)))
    for halving in range(_HALVINGS + 1):
        ways = np.stack([np.cos(tried), np.sin(tried)], axis=-1)
        widths = (ways.astype(np.float32) @ flat).min(axis=2) - (np.abs(ways) * halves[:, None, ::2]).sum(axis=2)
        best = widths.argmax(axis=1)
        tried = tried[rows, best, None] + np.array([0, -1, 1]) * _ROUND[1] / 2 ** (halving + 1)
    return widths[rows, best], np.insert(ways[rows, best], 1, 0.0, axis=1)
