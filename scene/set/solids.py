"""Reads the ground and the obstacles as solids to collide with, over a range of frames."""

from itertools import pairwise
from typing import Any

import numpy as np

from ...solvers.arrays import Array, norm
from ...solvers.errors import FootworkError
from ...solvers.physics.adapting import Surroundings
from ...solvers.physics.scenery import MAX_TRIANGLES, REACH, Solid, is_near
from ...solvers.physics.simulating import Stage
from ...solvers.rotations import rotations_of
from ...solvers.world.terrain import FlatGround, NoGround, Surfaces
from .. import plans
from ..clock import frame_rate
from ..physics import read_pushes
from ..space import in_metres, metres_per_unit, read_array, transform
from .ground import MeshTerrain, read_ground
from .movers import deforms, matrices_over, may_move, played
from .obstacles import read_obstacles

_SHAPE_INTERVAL = 0.1  # seconds between the shapes of what deforms


def _shapes(obj: Any, scene: Any, frames: Array, way: Array, reach: float, friction: float) -> list[Solid]:
    """What changes shape is a row of solids, each there for a moment."""
    every, shapes = max(round(_SHAPE_INTERVAL * frame_rate(scene)), 1), dict[int, Array]()
    starts, last = range(0, len(frames), every), np.zeros(0)
    for start, (seen,) in zip(starts, played(scene, [obj], frames[::every] + every / 2), strict=True):
        points = transform(in_metres(seen.matrix_world, scene), read_array(seen.data.vertices, "co", (3,)))
        if not np.array_equal(points, last):
            corners, last = points[read_array(seen.data.loop_triangles, "vertices", (3,), np.int32)], points
            shapes[start] = corners[is_near(corners, way, reach / 2)]
        if sum(map(len, shapes.values())) > MAX_TRIANGLES:
            raise FootworkError(f'"{obj.name}" changes shape with too many triangles; collide with a simpler copy.')
    spans = pairwise([*shapes, np.inf])
    return [Solid(obj.name, each, friction, frames=span) for each, span in zip(shapes.values(), spans, strict=True)]


def _solids_of(
    obj: Any, corners: Array, scene: Any, frames: Array, way: Array, reach: float, friction: float
) -> list[Solid]:
    if obj.type == "MESH" and deforms(obj):
        return _shapes(obj, scene, frames, way, reach, friction)
    matrices, now = matrices_over(scene, [obj], frames)[:, 0], np.array(obj.matrix_world)
    if np.abs(matrices - now).max() < 1e-5:
        return [Solid(obj.name, corners, friction)]
    scales, unit = norm(matrices[:, :3, :3].swapaxes(1, 2)), metres_per_unit(scene)
    if obj.type == "MESH" and np.ptp(scales, axis=0).max() > 0.01 * scales.max():
        return _shapes(obj, scene, frames, way, reach, friction)
    turns = rotations_of(matrices) * np.sign(np.linalg.det(matrices))[:, None, None]
    first = transform(matrices[0] @ np.linalg.pinv(now), corners / unit) * unit
    if np.abs(matrices - matrices[0]).max() < 1e-5:
        return [Solid(obj.name, first, friction)]
    places = matrices[:, :3, 3] * unit
    return [Solid(obj.name, (first - places[0]) @ turns[0], friction, places, turns)]


def _terrain(solids: list[Solid]) -> MeshTerrain | None:
    if not (corners := [each.corners for each in solids if each.is_still and len(each.corners)]):
        return None
    points = np.concatenate(corners).reshape(-1, 3)
    return MeshTerrain(points, np.arange(len(points)).reshape(-1, 3))


def read_stage(rig: Any, scene: Any, frames: Array, way: Array, size: float) -> Stage:
    """`way` (frame, xyz) is where the body goes. What it holds is not in its way."""
    friction, reach = rig.footwork.physics.friction, REACH * size
    held = [scene.objects[name] for name, *_ in plans.holds_of(rig) if name in scene.objects]

    def solids_in(surfaces: Surfaces) -> list[Solid]:
        found, corners = [], surfaces.corners
        for name in sorted(set(surfaces.names)):
            obj, own = (
                scene.objects[name],
                corners[np.isin(surfaces.owners, np.flatnonzero(np.array(surfaces.names) == name))],
            )
            grip = friction * obj.footwork.prop.friction
            if len(own):
                found += (
                    _solids_of(obj, own, scene, frames, way, reach, grip) if may_move(obj) else [Solid(name, own, grip)]
                )
        return found

    ground = read_ground(scene)
    floors, obstacles = solids_in(ground), solids_in(read_obstacles([rig], scene, held))
    under = _terrain(floors) or (NoGround() if len(ground) else FlatGround())
    around = Surroundings(under, _terrain(obstacles), all(each.is_still for each in floors))
    return Stage(
        around, floors + obstacles, None if len(ground) else friction, read_pushes(rig, scene, frames[0], frames[-1])
    )
