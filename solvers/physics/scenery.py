"""Brings the solids of a scene to the doll's size and clock, and leaves out what is far from its way."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from ..arrays import Array, norm, resample
from ..errors import FootworkError
from ..rotations import orthonormal
from .adapting import Surroundings
from .model import STEP, Scenery
from .poses import moving
from .scripting import Push
from .things import Thing, build_loose

MAX_TRIANGLES = 500_000
REACH = 3.5  # how far from its way the body can fall or be pushed, at reference size
FAR_REACH = 10.0  # and how far a loose thing can be sent, or a body that has no animation to keep to
_MOST_CONVEX = 400  # triangles. A hull is solid, where a surface can be passed through, but a fine one is slow


@dataclass(frozen=True, eq=False)
class Solid:
    """In metres. Frames count from the first of the range."""

    name: str
    corners: Array  # (triangle, corner, xyz), in its own frame if it has `places`
    friction: float
    places: Array | None = None  # (frame, xyz)
    turns: Array | None = None  # (frame, 3, 3)
    frames: tuple[float, float] = (0, np.inf)  # in which it has this shape

    @property
    def is_still(self) -> bool:
        return self.places is None and self.frames == (0, np.inf)


@dataclass(frozen=True, eq=False)
class Stage:
    """What is around the character, in metres, seconds and newtons."""

    around: Surroundings
    solids: list[Solid]
    plane_friction: float | None
    pushes: list[Push]
    gravity: float
    things: list[Thing]
    weight: float  # takes kilograms and newtons to the doll's
    reach: float  # metres from the way, past which nothing counts


def is_near(corners: Array, way: Array, reach: float) -> Array:
    """(triangle): whether it may come within reach of any of these points."""
    middles = corners.mean(axis=1)
    return KDTree(way).query(middles)[0] < reach + norm(corners - middles[:, None]).max(axis=1, initial=0)


def _is_convex(corners: Array) -> bool:
    if not 4 <= len(corners) <= _MOST_CONVEX:
        return False
    try:
        hull = ConvexHull(corners.reshape(-1, 3))
    except QhullError:
        return False
    area = norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).sum() / 2
    depths = (corners.mean(axis=1) @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
    return bool(depths.min() > -1e-3 and area > 0.98 * hull.area)


def build_scenery(stage: Stage, way: Array, size: float, rate: float, ticks: int) -> Scenery:
    """`way` is points that the body passes, in metres. `rate` is frames per second of the doll's clock."""
    kept: list[Any] = []
    paths = {}
    frames = np.arange(2 * ticks + 1) * STEP * rate
    for solid in stage.solids:
        corners = solid.corners
        is_convex = _is_convex(solid.corners)
        if solid.places is None or solid.turns is None:
            near = is_near(corners, way, stage.reach)
            corners = corners[near | (is_convex and near.any())]
        elif KDTree(way).query(solid.places)[0].min() < stage.reach + norm(corners).max():
            samples = np.minimum(frames, len(solid.places) - 1)
            turns = orthonormal(resample(solid.turns, samples))
            paths[len(kept)] = moving(resample(solid.places, samples) / size, turns, STEP)
        else:
            continue
        if len(corners):
            span = np.clip(np.divide(solid.frames, 2 * STEP * rate), 0, ticks).round().astype(int)
            kept.append((corners / size, solid.name, is_convex, solid.friction, span))
    bare = Scenery(
        has_plane=stage.plane_friction is not None,
        friction=stage.plane_friction or 0.0,
        gravity=stage.gravity,
        loose=build_loose(stage.things, size, stage.weight, frames),
    )
    if not kept:
        return bare
    shapes, names, convex, frictions, spans = zip(*kept, strict=True)
    counts = np.array([len(shape) for shape in shapes])
    if counts.sum() > MAX_TRIANGLES:
        raise FootworkError(
            f'over {MAX_TRIANGLES:,} triangles lie near its way, most of them in "{names[counts.argmax()]}"; '
            "collide with a simpler copy."
        )
    points, corners = np.unique(np.concatenate(shapes).reshape(-1, 3), axis=0, return_inverse=True)
    return replace(
        bare,
        points=points,
        triangles=corners.reshape(-1, 3),
        owners=np.repeat(np.arange(len(kept)), counts),
        names=np.array(names),
        is_convex=np.array(convex),
        frictions=np.array(frictions),
        spans=np.array(spans),
        movers=np.array(list(paths), dtype=int),
        paths=np.reshape(list(paths.values()), (len(paths), len(frames), 13)),
    )
