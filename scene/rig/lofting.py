"""Bones and tubes of skin, from which the mannequins are made. Only their left sides are written out."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...solvers.arrays import Array, ramp, unit

Point = tuple[float, float, float]
Stations = list[tuple[float, ...]]
_AROUND = 20


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str
    head: Point
    tail: Point


@dataclass(frozen=True, eq=False)
class Surface:
    rings: Array  # (ring, around, xyz)
    weights: dict[str, Array | float]  # per ring
    is_joint: bool = False


def _mirrored(name: str) -> str:
    return name.replace(".L", ".R")


def on_both_sides(left: list[Bone]) -> list[Bone]:
    right = [
        Bone(_mirrored(b.name), _mirrored(b.parent), (-b.head[0], *b.head[1:]), (-b.tail[0], *b.tail[1:])) for b in left
    ]
    return left + right


def with_mirror_images(left: list[Surface]) -> list[Surface]:
    right = [
        Surface(
            each.rings[:, ::-1] * (-1, 1, 1), {_mirrored(name): w for name, w in each.weights.items()}, each.is_joint
        )
        for each in left
    ]
    return left + right


def loft(start: Point | Array, end: Point | Array, stations: Stations, squareness: float = 2.0) -> tuple[Array, Array]:
    """A closed tube, and how far along it each ring is.

    A station is (share of the way, half width, half depth, offset in depth). Depth runs along Y, or along Z for a
    tube that itself runs along Y.
    """
    table = np.array(stations)
    shares = np.interp(np.arange(3 * len(table) - 2) / 3, np.arange(len(table)), table[:, 0])
    # Interpolating the squares of the radii rounds the two ends off.
    curve = PchipInterpolator(table[:, 0], np.column_stack([table[:, 1:3] ** 2, table[:, 3]]))(shares)
    radii, offsets = np.sqrt(np.maximum(curve[:, :2], 1e-8)), curve[:, 2]
    line = np.subtract(end, start)
    depth = np.array([0.0, 0.0, 1.0] if abs(unit(line)[1]) > 0.9 else [0.0, 1.0, 0.0])
    across = unit(np.cross(depth, line))
    depth = unit(np.cross(line, across))
    angles = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    x, y = (np.sign(wave) * np.abs(wave) ** (2 / squareness) for wave in (np.cos(angles), np.sin(angles)))
    centres = start + np.outer(shares, line) + np.outer(offsets, depth)
    return centres[:, None] + (radii[:, :1] * x)[..., None] * across + (radii[:, 1:] * y)[..., None] * depth, shares


def ball(centre: Point, radius: float, bone: str) -> Surface:
    stations = [(share, *[radius * np.sqrt(1 - share**2)] * 2, 0) for share in (-1, -0.8, 0, 0.8, 1)]
    return Surface(loft(centre, np.add(centre, (0, 0, radius)), stations)[0], {bone: 1.0}, is_joint=True)


def along(shares: Array, names: list[str], borders: list[float], blend: float) -> dict[str, Array | float]:
    """Hands the rings from one bone to the next at each border."""
    passed = [np.ones(len(shares)), *(ramp(shares, at - blend, at + blend) for at in borders), np.zeros(len(shares))]
    return {name: passed[at] - passed[at + 1] for at, name in enumerate(names)}
