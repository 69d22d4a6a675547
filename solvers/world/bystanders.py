"""Takes another character that keeps still for furniture, since a walk round that needs no plan in time."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from ..arrays import Array
from ..behaviour.traffic import corners_of
from .model import World, in_order
from .pieces import Body, Piece, Role, Shape

_STILL = 0.08  # of its height: a body whose outline changes less has come to rest
_TALLER = 1.6  # times its height, so that nobody vaults one that sits


def without(world: World, name: str) -> World:
    """Returns it without the body of this character."""
    return world.with_bodies(body for body in world.bodies if body.name != name)


def with_bystander(world: World, name: str, outline: Array) -> World:
    """Returns it with a character that stays within these (point, xyz), in place of its body."""
    points = outline.copy()
    points[:, 2] += (points[:, 2] - points[:, 2].min()) * (_TALLER - 1)
    shape = Shape.of(points, ConvexHull(points, qhull_options="QJ").simplices)
    pieces = in_order([*world.pieces, Piece(name, Role.OBSTACLE, (shape,), np.eye(4)[None])])
    return replace(without(world, name), pieces=pieces)


def is_at_rest(body: Body) -> bool:
    return bool(np.ptp(body.extents, axis=0).max() < _STILL * np.ptp(body.heights))


def with_bystanders(world: World, names: Collection[str]) -> World:
    """Returns it with those of these bodies as bystanders that are at rest throughout."""
    for body in [body for body in world.bodies if body.name in names and body.has_set_off and is_at_rest(body)]:
        rim = corners_of(body.extents.max(axis=0))
        outline = [(corner.real, corner.imag, height) for height in body.heights for corner in rim]
        world = with_bystander(world, body.name, np.round(outline, 4))
    return world
