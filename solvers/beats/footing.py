"""Makes ground of an obstacle that the character stands on, so that it can walk and sit up there."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, norm
from ..motion.contacts import sole_points
from ..world.model import World, in_order
from ..world.pieces import Piece, Role, Shape
from ..world.triangles import normals_of
from .model import Actor, State

# In legs.
_RAISED = 0.2  # over the ground
_TOUCHING = 0.03
_LEAST_TOP = 0.25  # the side of a square with the area of a plank
_FLOOR = 60.0  # from the character to the rim of the floor that stands in for the plane z = 0


def with_footing_as_ground(actor: Actor, start: State, world: World) -> World:
    """Returns the world itself unless the feet are on an obstacle. All with a top at that height become ground."""
    if not len(world.obstacles):
        return world
    character = actor.character
    leg = character.leg
    pose = start.poses.take(slice(-1, None))
    soles = np.vstack([sole_points(character, pose, pose.heads(), side)[0] for side in range(2)])
    lowest = soles[:, 2].min()
    probes = soles[soles[:, 2] < lowest + _TOUCHING * leg] + _RAISED * leg * UP
    if world.terrain.heights(probes).max() > lowest - _RAISED * leg:
        return world
    level = world.obstacles.tree.heights(probes).max()
    if not abs(level - lowest) < _TOUCHING * leg:
        return world
    pieces = [replace(each, role=Role.GROUND) if _has_top(each, level, leg) else each for each in world.pieces]
    if world.is_flat:
        corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * _FLOOR * leg + np.rint(
            pose.root * (1, 1, 0)
        )
        pieces.append(
            Piece("the floor", Role.GROUND, (Shape.of(corners, np.array([(0, 1, 2), (0, 2, 3)])),), np.eye(4)[None])
        )
    return replace(world, pieces=in_order(pieces), is_flat=False)


def _has_top(piece: Piece, level: float, leg: float) -> bool:
    if piece.role != Role.OBSTACLE or not piece.is_still:
        return False
    points, triangles = piece.placed()
    tops = points[triangles[(np.abs(points[:, 2] - level) < _TOUCHING * leg)[triangles].all(axis=1)]]
    return bool(norm(normals_of(tops) * UP).sum() / 2 > (_LEAST_TOP * leg) ** 2)
