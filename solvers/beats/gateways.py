"""The doors and the ladders by which a goal can be reached when it cannot be walked to."""

from collections.abc import Iterator

import numpy as np

from ..acting.ladders import find_rungs
from ..arrays import UP, Array, norm
from ..footprints.prints import Gait
from ..motion_graph.walking import clearance_for
from ..navigation.patches import Reach, free_plots
from ..navigation.storeys import Link, storeys_of
from ..progress import Progress
from ..rotations import yaw
from ..world.model import World, surfaces_of
from ..world.pieces import Piece, Role
from .footing import with_footing_as_ground, with_tops_as_ground
from .model import Actor, State
from .surroundings import stops_from

# In heights of the body.
_LEAF = np.array([(0.0, 0.3, 0.85), (0.16, 0.85, 2.0)])  # the least and the most thickness, width and height
_AT_THE_EDGE = 0.08  # a hinge
_STANDING_OFF = 0.35
_COSTS = {"DOOR": 3.0, "CLIMB": 12.0}
_MOST_TRIANGLES = 20_000  # of a ladder


def gateways_to(
    actor: Actor, start: State, goal: Array, world: World, parents: dict[str, str], progress: Progress
) -> list[tuple[str, str]]:
    """Returns the kind and the target's name of each beat on the way. `parents` names those of the pieces."""
    character = actor.character
    clearance, height = clearance_for(character, actor.style, Gait.WALK)
    families: dict[str, list[Piece]] = {}
    for piece in (piece for piece in world.pieces if piece.is_still and piece.role in (Role.OBSTACLE, Role.GROUND)):
        for name in filter(None, (piece.name, parents.get(piece.name))):
            families.setdefault(name, []).append(piece)
    beats = {
        Link(ends, _COSTS[kind] * height): (kind, name)
        for name, pieces in families.items()
        for kind, ends in (*_through_door(name, pieces, height), *_up_ladder(pieces, height, character.leg))
    }
    if not beats:
        return []
    stops = stops_from(actor, start, goal[None])
    world = with_footing_as_ground(actor, start, world)
    reach = Reach.of_body(height, character.leg, radius=clearance.least)
    if goal[2] - world.terrain.heights(goal[None] + reach.step * UP)[0] > reach.step:
        world = with_tops_as_ground(world, goal, character.leg)
    storeys = storeys_of(free_plots(world.ground, world.obstacles, stops, reach, progress), reach.step, reach.radius)
    way = storeys.way(stops, list(beats))
    arrives = bool(way) and norm(way[-1].line[-1] - goal[:2]) < reach.radius
    return [beats[stretch.link] for stretch in way if stretch.link and arrives]


def _through_door(name: str, pieces: list[Piece], height: float) -> Iterator[tuple[str, Array]]:
    """A leaf is an upright slab that has its origin on one edge."""
    for piece in (piece for piece in pieces if piece.name == name and piece.role == Role.OBSTACLE):
        matrix = piece.matrices[0]
        scales = norm(matrix[:3, :3].T)
        box = piece.shapes[0].box[[0, -1]] * scales
        thin, wide = np.argsort(box[1, :2] - box[0, :2])
        size = (box[1] - box[0])[[thin, wide, 2]] / height
        is_hinged = np.abs(box[:, wide]).min() < _AT_THE_EDGE * height and matrix[2, 2] > 0.99 * scales[2]
        if is_hinged and (size > _LEAF[0]).all() and (size < _LEAF[1]).all():
            axes = matrix[:3, :3] / scales
            sill = matrix[:3, 3] + axes @ np.r_[box[:, :2].mean(axis=0), box[0, 2]]
            yield "DOOR", sill + np.outer([-1, 1], axes[:, thin]) * _STANDING_OFF * height


def _up_ladder(pieces: list[Piece], height: float, leg: float) -> Iterator[tuple[str, Array]]:
    """One that stands upright may be climbed from either side."""
    if sum(len(piece.shapes[0].triangles) for piece in pieces) > _MOST_TRIANGLES:
        return
    points = np.vstack([piece.placed()[0] for piece in pieces])
    size = np.ptp(points, axis=0)
    if size[2] < max(0.6 * height, size[:2].max()) or (rungs := find_rungs(surfaces_of(pieces), leg)) is None:
        return
    levels = np.array([points[:, 2].min(), rungs.origin[2] + rungs.rungs[-1].tread[2]])
    for side in (1, -1):
        along = rungs.x_at(levels - rungs.origin[2]) + side * np.array([-1, 1]) * _STANDING_OFF * height
        yield "CLIMB", rungs.origin * (1, 1, 0) + np.outer(along, yaw(rungs.heading)[:, 0]) + np.outer(levels, UP)
