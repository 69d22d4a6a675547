"""RRT-Connect, after Kuffner and LaValle, with a shortened and rounded path."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from ..arrays import Array, interpolate, norm, smooth_travel

FirstBad = Callable[[Array], int]  # the first of some points that is not allowed, or how many there are
_TRIES, _SHORTCUTS = 220, 25


def evenly(path: Array, spacing: float) -> Array:
    lengths = np.r_[0, np.cumsum(norm(np.diff(path, axis=0)))]
    return interpolate(np.linspace(0, lengths[-1], int(lengths[-1] / spacing) + 2), lengths, path)


def find_path(
    start: Array, goal: Array, bounds: Array, first_bad: FirstBad, spacing: float, random: np.random.Generator
) -> Array | None:
    """Points about `spacing` apart, or None. New ones are drawn from within the (low/high, axis) bounds."""

    def is_clear(path: Array) -> bool:
        points = evenly(path, spacing)
        return first_bad(points) == len(points)

    path = np.array([start, goal])
    found = _connect(start, goal, bounds, first_bad, spacing, random) if first_bad(path) == 2 else None
    if found is None:
        return None
    shorter = [evenly(found, spacing)]
    for _ in range(_SHORTCUTS):
        path = shorter[-1]
        a, b = np.sort(random.choice(len(path), 2, replace=False))
        if b > a + 2 and is_clear(path[[a, b]]):
            shorter.append(evenly(np.vstack([path[: a + 1], path[b:]]), spacing))
    rounded = (smooth_travel(shorter[-1], blur) for blur in (4, 2.5, 1.5, 0.8))
    # Spacing a path out again can cut a corner, so even an unrounded one is checked.
    return next(filter(is_clear, chain(rounded, reversed(shorter))), shorter[-1])


def _connect(
    start: Array, goal: Array, bounds: Array, first_bad: FirstBad, spacing: float, random: np.random.Generator
) -> Array | None:
    trees = [([start], [-1]), ([goal], [-1])]

    def grow(tree: tuple[list[Array], list[int]], target: Array, most: int) -> bool:
        """Says whether it got there."""
        points, parents = tree
        nearest = int(norm(np.array(points) - target).argmin())
        line = evenly(np.array([points[nearest], target]), spacing)[1:]
        reached = first_bad(line[:most])
        for point in line[:reached][(reached - 1) % 3 :: 3]:
            points.append(point)
            parents.append(nearest)
            nearest = len(points) - 1
        return reached == len(line)

    def to_root(tree: tuple[list[Array], list[int]]) -> list[Array]:
        at, way = len(tree[0]) - 1, []
        while at >= 0:
            way.append(tree[0][at])
            at = tree[1][at]
        return way

    for count in range(_TRIES):
        own, other = trees[count % 2], trees[1 - count % 2]
        size = len(own[0])
        grow(own, np.array(random.uniform(*bounds)), 6)
        if len(own[0]) > size and grow(other, own[0][-1], 1000):
            return np.array(to_root(trees[0])[::-1] + to_root(trees[1]))
    return None
