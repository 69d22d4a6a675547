"""Turns the world over a range of frames into solids to collide with."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..errors import FootworkError
from ..rotations import rotations_of
from ..world.model import Piece, Role, World, surfaces_of
from ..world.pieces import NOTHING
from ..world.terrain import terrain_of
from .adapting import Surroundings
from .model import REFERENCE_MASS
from .scenery import FAR_REACH, MAX_TRIANGLES, REACH, Solid, Stage, is_near
from .scripting import Push
from .things import Thing

_SHAPE_INTERVAL = 0.1  # seconds between the shapes of what deforms
_RIGID = 0.01  # the share by which the scale of a rigid thing may change


def _corners(piece: Piece, sample: int) -> Array:
    points, triangles = piece.placed(sample)
    return points[triangles]


def _shapes(piece: Piece, samples: Array, rate: float, way: Array, reach: float, friction: float) -> list[Solid]:
    """What changes shape is a row of solids, each there for a moment."""
    every = max(round(_SHAPE_INTERVAL * rate), 1)
    shapes: dict[int, Array] = {}
    shown = -1
    for start in range(0, len(samples), every):
        sample = samples[start]
        if sample != shown:
            shown = sample
            corners = _corners(piece, sample)
            shapes[start] = corners[is_near(corners, way, reach / 2)]
        if sum(map(len, shapes.values())) > MAX_TRIANGLES:
            raise FootworkError(f'"{piece.name}" changes shape with too many triangles; collide with a simpler copy.')
    spans = pairwise([*shapes, np.inf])
    return [Solid(piece.name, each, friction, frames=span) for each, span in zip(shapes.values(), spans, strict=True)]


def _solids(piece: Piece, frames: Array, rate: float, way: Array, reach: float, friction: float) -> list[Solid]:
    if piece.is_still:
        return [Solid(piece.name, _corners(piece, 0), friction)]
    samples = piece.samples_on(frames)
    matrices = piece.matrices[samples]
    scales = norm(matrices[:, :3, :3].swapaxes(1, 2))
    if len({shape.digest for shape in piece.shapes}) > 1 or np.ptp(scales, axis=0).max() > _RIGID * scales.max():
        return _shapes(piece, samples, rate, way, reach, friction)
    turns = rotations_of(matrices) * np.sign(np.linalg.det(matrices))[:, None, None]
    places = matrices[:, :3, 3]
    return [Solid(piece.name, (_corners(piece, samples[0]) - places[0]) @ turns[0], friction, places, turns)]


def _things(world: World, frames: Array, way: Array, reach: float) -> list[Thing]:
    """One that somebody carries during these frames is left out."""
    things = []
    for piece in (piece for piece in world.pieces if piece.mass and NOTHING not in piece.shapes):
        low, high = piece.bounds
        if norm(np.clip(way[:, :2], low, high) - way[:, :2]).min() < reach:
            matrices = piece.matrices[:1] if piece.is_still else piece.matrices[piece.samples_on(frames)]
            things.append(Thing(piece.name, piece.shapes[0].hull, matrices, piece.mass, piece.friction))
    return things


def stage_of(
    world: World,
    character: Character,
    frames: Array,
    way: Array,
    friction: float,
    pushes: list[Push],
    reach: float = REACH,
) -> Stage:
    """`way` (point, xyz) is where the body goes. `friction` multiplies that of every piece that is not loose."""
    world = world.during(frames[0], frames[-1])
    things = _things(world, frames, way, max(reach, 2 * REACH) * character.size)
    reach = (FAR_REACH if things else reach) * character.size
    world = replace(world, pieces=tuple(piece for piece in world.pieces if not piece.mass))
    floors = [piece for piece in world.pieces if piece.role == Role.GROUND]
    obstacles = [piece for piece in world.pieces if piece.role == Role.OBSTACLE]
    solids = [
        solid
        for piece in floors + obstacles
        for solid in _solids(piece, frames, world.rate, way, reach, friction * piece.friction)
        if len(solid.corners)
    ]
    around = Surroundings(
        ground=terrain_of(surfaces_of([piece for piece in floors if piece.is_still], world.is_flat)),
        obstacles=world.obstacles.tree if len(world.obstacles) else None,
        is_whole=all(piece.is_still for piece in floors),
    )
    return Stage(
        around=around,
        solids=solids,
        plane_friction=friction if world.is_flat else None,
        pushes=pushes,
        gravity=world.gravity,
        things=things,
        weight=float(REFERENCE_MASS / character.masses.sum()),
        reach=reach,
    )
