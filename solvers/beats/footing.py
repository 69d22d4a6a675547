"""Makes ground of an obstacle that the character stands on, so that it can walk and sit up there."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, norm
from ..motion.contacts import sole_points
from ..world.model import World, in_order
from ..world.pieces import Piece, Role, Shape
from ..world.triangles import normals_of
from .model import Actor, Posture, State

# In legs.
_RAISED = 0.2  # over the ground
_TOUCHING = 0.03
_LEAST_TOP = 0.25  # the side of a square with the area of a plank
_THIN = 0.045
_BY_THE_DOOR = 1.8
_FLOOR = 60.0  # from the character to the rim of the floor that stands in for the plane z = 0


def with_footing_as_ground(actor: Actor, start: State, world: World) -> World:
    """Returns the world itself unless the feet are on an obstacle. All with a top at that height become ground."""
    if not len(world.obstacles):
        return world
    character = actor.character
    leg = character.leg
    pose = start.poses.take(slice(-1, None))
    soles = np.vstack([sole_points(character, pose, pose.heads(), side)[0] for side in range(2)])
    if start.posture != Posture.STANDING and start.is_posed and not pose.contacts.any():  # it lies there
        soles = character.outline_points(pose).reshape(-1, 3)
    lowest = soles[:, 2].min()
    probes = soles[soles[:, 2] < lowest + _TOUCHING * leg] + _RAISED * leg * UP
    if world.terrain.heights(probes).max() > lowest - _RAISED * leg:
        return world
    level = world.obstacles.tree.heights(probes).max()
    if not abs(level - lowest) < _TOUCHING * leg:
        return world
    return with_tops_as_ground(world, np.r_[pose.root[0, :2], level], leg)


def with_tops_as_ground(world: World, point: Array, leg: float) -> World:
    """Returns the world with ground for each obstacle that has a top at the height of this point."""
    return _as_ground(world, [each for each in world.pieces if _has_top(each, point[2], leg)], point, leg)


def with_sills_as_ground(world: World, point: Array, floor: float, leg: float) -> World:
    """Returns the world with ground for each obstacle near this point that is so thin that one treads on it."""
    near = world.near(point - _BY_THE_DOOR * leg, point + _BY_THE_DOOR * leg).pieces
    still = (each for each in near if each.role == Role.OBSTACLE and each.is_still)
    sills = [each for each in still if np.abs(each.placed()[0][:, 2].max(initial=-np.inf) - floor) < _THIN * leg]
    return _as_ground(world, sills, point, leg) if sills else world


def _as_ground(world: World, chosen: list[Piece], centre: Array, leg: float) -> World:
    pieces = [replace(each, role=Role.GROUND) if each in chosen else each for each in world.pieces]
    return with_floor(replace(world, pieces=in_order(pieces)), centre * (1, 1, 0), leg)


def with_floor(world: World, centre: Array, leg: float) -> World:
    """Returns it with a level floor round this point in place of the plane z = 0, if it has no ground of its own."""
    if not world.is_flat:
        return world
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * _FLOOR * leg
    shape = Shape.of(corners + np.r_[np.rint(centre[:2]), centre[2]], np.array([(0, 1, 2), (0, 2, 3)]))
    floor = Piece("the floor", Role.GROUND, (shape,), np.eye(4)[None])
    return replace(world, pieces=in_order([*world.pieces, floor]), is_flat=False)


def _has_top(piece: Piece, level: float, leg: float) -> bool:
    if piece.role != Role.OBSTACLE or not piece.is_still:
        return False
    points, triangles = piece.placed()
    tops = points[triangles[(np.abs(points[:, 2] - level) < _TOUCHING * leg)[triangles].all(axis=1)]]
    return bool(norm(normals_of(tops) * UP).sum() / 2 > (_LEAST_TOP * leg) ** 2)
