"""Gives loose things a shape and a mass at the doll's size, and carries their motion back."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.spatial.transform import Rotation

from ..arrays import Array, interpolate, norm, resample, smooth_travel, unit
from ..character.flesh import all_round, padded
from ..errors import FootworkError
from ..motion.fairing import smoothest_over
from ..rotations import inverse, orthonormal, rotations_of
from .adapting import Surroundings
from .model import STEP, Loose
from .poses import moving

MAX_THINGS = 200
_GRIP = 0.6  # of a loose thing on a dry floor, as rough wood has
_THINNEST = 0.012  # metres at reference size, like those below
_CORNER = 0.03  # the most radius of the balls
_INSET = 0.002  # of the hull behind them
_DEEPEST = 0.12  # that it is looked for in the set
_GRAZING = 0.02  # by which a corner may be in a wall or a riser
_UNMOVED = 0.003
_AT_REST = 0.0005
_MASSES = 0.02, 1e5  # kilograms. The engine cannot weigh a body against less or more


@dataclass(frozen=True, eq=False)
class Thing:
    """In metres and kilograms."""

    name: str
    shape: Array  # (point, xyz) in its own space
    matrices: Array  # (frame, 4, 4) to the world, while nothing has touched it. It stays as on the last
    mass: float
    friction: float
    is_held: bool = False  # it takes no part until it is let go


@dataclass(frozen=True, eq=False)
class Knock:
    """How a thing moves, from the last frame before it is touched until it rests."""

    name: str
    first: int  # frame
    matrices: Array  # (frame, 4, 4)


def _solid(thing: Thing, size: float) -> tuple[Array, Array, Array]:
    """Returns its centre and its (3, 3) principal axes on the first frame, and its hull in those, at reference size."""
    points = (thing.shape @ thing.matrices[0, :3, :3].T + thing.matrices[0, :3, 3]) / size
    points = np.unique(points, axis=0)
    spread = np.linalg.eigh(np.cov(points.T, bias=True))[1]
    if np.ptp(points @ spread[:, 0]) < _THINNEST:
        points = np.vstack([points + way * _THINNEST / 2 * spread[:, 0] for way in (1, -1)])
    hull = ConvexHull(np.vstack([points, padded(points.mean(axis=0), _THINNEST / 2)]), qhull_options="QJ")
    corners = hull.points[hull.simplices] - points.mean(axis=0)
    volumes = np.abs(np.linalg.det(corners))
    sums = corners.sum(axis=1)
    centre = volumes @ sums / 4 / volumes.sum()
    seconds = inverse(corners) @ corners + sums[:, :, None] * sums[:, None]
    axes = np.linalg.eigh(np.tensordot(volumes, seconds, 1) / 20 / volumes.sum() - np.outer(centre, centre))[1]
    axes *= np.sign(np.linalg.det(axes))
    centre = centre + points.mean(axis=0)
    return centre, axes, (hull.points[hull.vertices] - centre) @ axes


def _inset(planes: Array, depth: float) -> Array:
    """Returns 49 corners, not all different, of the hull with its faces moved in."""
    corners = HalfspaceIntersection(planes + (0, 0, 0, depth), np.zeros(3), qhull_options="QJ").intersections
    return all_round(corners).round(4)


def _poses(thing: Thing, centre: Array, axes: Array, size: float) -> tuple[Array, Array]:
    """Returns its (frame) centres and turns while it sleeps."""
    rigid = rotations_of(thing.matrices)
    turns = rigid @ rigid[0].T
    return thing.matrices[:, :3, 3] / size + turns @ (centre - thing.matrices[0, :3, 3] / size), turns @ axes


def build_loose(things: list[Thing], size: float, weight: float, frames: Array) -> Loose:
    """`weight` takes kilograms to the doll's, and `frames` are those of the steps."""
    if not things:
        return Loose()
    if len(things) > MAX_THINGS:
        raise FootworkError(f"over {MAX_THINGS} loose things lie near its way; set the Mass of some to 0.")
    rows = []
    balls = []
    paths = {}
    for at, thing in enumerate(things):
        centre, axes, points = _solid(thing, size)
        planes = np.unique(ConvexHull(points, qhull_options="QJ").equations.round(5), axis=0)
        planes = planes[(points @ planes[:, :3].T + planes[:, 3]).max(axis=0) < 1e-4]
        radius = min(_CORNER, -0.4 * planes[:, 3].max())
        balls += [(at, *corner, radius) for corner in np.unique(_inset(planes, radius).round(3), axis=0)]
        mass = float(np.clip(thing.mass * weight, *_MASSES))
        squares = np.ptp(points, axis=0) ** 2
        places, turns = _poses(thing, centre, axes, size)
        if np.ptp(thing.matrices, axis=0).any():
            samples = np.minimum(frames, len(places) - 1)
            paths[at] = moving(resample(places, samples), orthonormal(resample(turns, samples)), STEP)
        home = np.r_[centre, Rotation.from_matrix(axes).as_quat(), np.zeros(6)]
        rows.append((mass, mass * (squares.sum() - squares) / 12, _inset(planes, min(_INSET, radius)), home))
    masses, inertias, hulls, homes = map(np.array, zip(*rows, strict=True))
    return Loose(
        names=np.array([thing.name for thing in things]),
        masses=masses,
        inertias=inertias,
        frictions=_GRIP * np.array([thing.friction for thing in things]),
        hulls=hulls,
        balls=np.array(balls),
        homes=homes,
        is_held=np.array([thing.is_held for thing in things]),
        movers=np.array(list(paths), dtype=int),
        paths=np.reshape(list(paths.values()), (len(paths), len(frames), 13)),
    )


def _lifts(thing: Thing, matrices: Array, around: Surroundings, size: float, rate: float) -> Array:
    """Returns for each frame how far up it has to go, after a blow has driven it into what it lies on."""
    corners = thing.shape @ inverse(matrices[:, :3, :3]) + matrices[:, None, :3, 3]
    lowest = np.take_along_axis(corners, corners[..., 2].argsort(axis=1)[:, :4, None], axis=1)
    middles = corners.mean(axis=1, keepdims=True)
    depths = -around.gaps(lowest + _GRAZING * size * unit((middles - lowest) * (1, 1, 0)), _DEEPEST * size).min(axis=1)
    needed = np.clip(depths - _UNMOVED * size, 0, _DEEPEST * size)
    return smoothest_over(needed, 4 / rate)


def knocks_of(
    things: list[Thing], loose: Loose, filmed: Array, around: Surroundings, size: float, rate: float, first: int
) -> list[Knock]:
    """`filmed` is as `Film.things`, `rate` frames in a second of the doll's clock, and `first` the frame of step 0."""
    knocks = []
    for at, thing in enumerate(things):
        rows = filmed[filmed[:, 1] == at]
        if len(rows) < 2:
            continue
        frames = np.arange(int((rows[0, 0] - 1) * STEP * rate), int(rows[-1, 0] * STEP * rate) + 2)
        turns = Rotation.from_quat(rows[:, 5:9]).as_matrix()
        poses = smooth_travel(np.hstack([rows[:, 2:5], turns.reshape(-1, 9)]), 0.7)
        poses = interpolate(frames / rate / STEP, rows[:, 0], poses)
        changes = np.tile(np.eye(4), (len(frames), 1, 1))
        home = Rotation.from_quat(loose.homes[at, 3:7]).as_matrix()
        changes[:, :3, :3] = orthonormal(poses[:, 3:].reshape(-1, 3, 3)) @ home.T
        changes[:, :3, 3] = (poses[:, :3] - changes[:, :3, :3] @ loose.homes[at, :3]) * size
        matrices = changes @ thing.matrices[0]
        matrices[:, 2, 3] += _lifts(thing, matrices, around, size, rate)
        own = thing.matrices[np.minimum(frames, len(thing.matrices) - 1)]
        if not thing.is_held:
            matrices[0] = own[0]
        if thing.is_held or _apart(thing, matrices, own).max() > _UNMOVED * size:
            count = np.flatnonzero(_apart(thing, matrices, matrices[-1]) > _AT_REST * size).max(initial=0)
            knocks.append(Knock(thing.name, first + int(frames[0]), matrices[: count + 2]))
    return knocks


def _apart(thing: Thing, matrices: Array, others: Array) -> Array:
    """Returns for each frame the farthest that a corner is from its other place."""
    differences = matrices - others
    return norm(thing.shape @ inverse(differences[:, :3, :3]) + differences[:, None, :3, 3]).max(axis=1)


def depths_in(thing: Thing, matrix: Array, points: Array) -> Array:
    """Returns how deep each of these (..., xyz) points is in the thing, if that is placed so."""
    corners = thing.shape @ matrix[:3, :3].T + matrix[:3, 3]
    planes = ConvexHull(corners, qhull_options="QJ").equations
    return -(points @ planes[:, :3].T + planes[:, 3]).max(axis=-1)
