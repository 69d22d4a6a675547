"""The four-legged mannequin's bones and surfaces: a hound, 0.74 m at the withers, facing -Y."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .lofting import Bone, Point, Stations, Surface, along, ball, loft, on_both_sides, with_mirror_images

_SPINE: dict[str, Point] = {
    "pelvis": (0, 0.37, 0.66),
    "spine_01": (0, 0.2, 0.675),
    "spine_02": (0, 0.04, 0.675),
    "chest": (0, -0.12, 0.67),
    "neck_01": (0, -0.33, 0.68),
    "neck_02": (0, -0.41, 0.765),
    "head": (0, -0.48, 0.855),
}
_NOSE = (0, -0.76, 0.81)
_TAIL: list[Point] = [(0, 0.41, 0.66), (0, 0.51, 0.63), (0, 0.6, 0.575), (0, 0.685, 0.52), (0, 0.78, 0.49)]
# Each bone's head, and the half width and half depth of its skin there. The last row is the tip of the toes.
_HIND = {
    "thigh.L": ((0.085, 0.33, 0.61), 0.05, 0.09),
    "shin.L": ((0.085, 0.245, 0.405), 0.032, 0.042),
    "hock.L": ((0.085, 0.4, 0.205), 0.019, 0.023),
    "hind_paw.L": ((0.085, 0.375, 0.042), 0.019, 0.02),
}
_FORE = {
    "blade.L": ((0.06, -0.22, 0.71), 0.02, 0.04),
    "upper_arm.L": ((0.085, -0.31, 0.56), 0.038, 0.058),
    "forearm.L": ((0.085, -0.225, 0.385), 0.028, 0.034),
    "pastern.L": ((0.085, -0.24, 0.135), 0.02, 0.021),
    "fore_paw.L": ((0.085, -0.255, 0.042), 0.019, 0.02),
}
_PAW_LENGTH = 0.075

# fmt: off
_TRUNK: Stations = [
    (-0.44, 0, 0, 0.62), (-0.41, 0.055, 0.06, 0.62), (-0.31, 0.09, 0.085, 0.62), (-0.15, 0.075, 0.078, 0.63),
    (0.02, 0.1, 0.125, 0.59), (0.18, 0.105, 0.16, 0.565), (0.3, 0.085, 0.13, 0.585), (0.38, 0, 0, 0.59),
]
_NECK: Stations = [
    (-0.3, 0, 0, 0), (-0.05, 0.07, 0.085, 0), (0.5, 0.052, 0.062, 0), (1, 0.045, 0.05, 0), (1.15, 0, 0, 0),
]
_SKULL: Stations = [
    (-0.2, 0, 0, 0), (-0.1, 0.045, 0.048, 0), (0.18, 0.062, 0.062, 0.005), (0.45, 0.04, 0.042, -0.005),
    (0.9, 0.025, 0.027, -0.003), (1, 0, 0, 0),
]
_PAW: Stations = [(-0.03, 0, 0.012, 0), (-0.015, 0.024, 0.022, 0), (0.035, 0.031, 0.021, 0), (0.075, 0, 0.008, 0)]
# fmt: on


def _leg_bones(leg: dict[str, tuple[Point, float, float]], parent: str) -> list[Bone]:
    heads = [head for head, *_ in leg.values()]
    toes = heads[-1][0], heads[-1][1] - _PAW_LENGTH, 0.015
    return list(map(Bone, leg, [parent, *leg], heads, [*heads[1:], toes]))


def bones() -> list[Bone]:
    heads, tail = [*_SPINE.values(), _NOSE], [f"tail_0{at}" for at in range(1, len(_TAIL))]
    return [
        Bone("root", "", (0, 0, 0), (0, 0.3, 0)),
        *map(Bone, _SPINE, ["root", *_SPINE], heads, heads[1:]),
        *map(Bone, tail, ["pelvis", *tail], _TAIL, _TAIL[1:]),
        *on_both_sides(_leg_bones(_HIND, "pelvis") + _leg_bones(_FORE, "chest")),
    ]


def _limb(start: Point, end: Point, first: list[float], last: list[float], bone: str) -> Surface:
    middle = 0.55 * np.array(first) + 0.45 * np.array(last)
    stations = [(-0.18, 0, 0, 0), (0.02, *first, 0), (0.5, *middle, 0), (0.92, *last, 0), (1.02, 0, 0, 0)]
    return Surface(loft(start, end, stations)[0], {bone: 1.0})


def _left_side() -> Iterator[Surface]:
    for leg in (_HIND, _FORE):
        for (name, (start, *first)), (lower, (end, *last)) in pairwise(leg.items()):
            yield _limb(start, end, first, last, name)
            yield ball(end, 1.05 * last[0], lower)
        x, y, _ = leg[lower][0]
        rings = loft((x, y, 0), (x, y - 1, 0), _PAW, 2.6)[0]
        rings[..., 2] -= rings[..., 2].min(axis=1, keepdims=True)
        yield Surface(rings, {lower: 1.0})
    ear: Stations = [(0, 0, 0, 0), (0.25, 0.024, 0.01, 0), (1, 0, 0, 0)]
    yield Surface(loft((0.035, -0.49, 0.88), (0.06, -0.48, 0.985), ear)[0], {"head": 1.0}, is_joint=True)
    yield ball((0.04, -0.575, 0.87), 0.011, "head")


def surfaces() -> list[Surface]:
    rings, ahead = loft((0, 0, 0), (0, -1, 0), _TRUNK, 2.3)
    found = [Surface(rings, along(ahead, list(_SPINE)[:4], [-0.2, -0.04, 0.12], 0.09))]
    rings, shares = loft(_SPINE["neck_01"], _SPINE["head"], _NECK)
    found.append(Surface(rings, along(shares, list(_SPINE)[3:], [0, 0.5, 1], 0.25)))
    found += [Surface(loft(_SPINE["head"], _NOSE, _SKULL)[0], {"head": 1.0}), ball(_NOSE, 0.016, "head")]
    for at, (start, end) in enumerate(pairwise(_TAIL)):
        found.append(_limb(start, end, [0.024 - 0.004 * at] * 2, [0.02 - 0.004 * at] * 2, f"tail_0{at + 1}"))
    return found + with_mirror_images(list(_left_side()))
