"""The simulated body's shapes for the viewport: on the rig as it is posed, or on the motion that was followed."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from scipy.spatial import ConvexHull

from ...solvers.arrays import Array
from ...solvers.character.flesh import padded
from ...solvers.errors import FootworkError
from ...solvers.physics.building import Physique, build_doll, link_parts
from ...solvers.physics.model import Doll
from ...solvers.physics.poses import DollMotion
from ...solvers.rig.rigging import Rigging
from ..physics import read_physique, saved_take
from ..rig.performance import Recorder


@dataclass(frozen=True, eq=False)
class PosedDoll:
    triangles: Array  # (triangle, corner, xyz)
    centres: Array
    masses: Array


@lru_cache(maxsize=2)
def _shapes(doll: Doll) -> list[tuple[int, Array]]:
    """Each link's triangles. A foot is the hull of its balls."""
    found = []
    for link, points in enumerate(doll.hulls):
        balls = doll.balls[doll.balls[:, 0] == link]
        points = np.vstack([padded(ball[1:4], ball[4]) for ball in balls]) if len(balls) else points
        found.append((link, points[ConvexHull(points, qhull_options="QJ").simplices]))
    return found


def _triangles(doll: Doll, pose: DollMotion, size: float) -> Array:
    pivots = pose.pivots(doll)[0]
    return np.concatenate([pivots[link] + corners @ pose.turns[0, link].T for link, corners in _shapes(doll)]) * size


def ghost(physics: Any, frame: int) -> Array:
    """Nothing outside the simulated range."""
    try:
        take = saved_take(physics)
    except FootworkError:
        return np.zeros((0, 3, 3))
    if not take.frame_start <= frame <= take.frame_end:
        return np.zeros((0, 3, 3))
    return _triangles(take.doll, take.given.at(np.array([frame - take.frame_start])), take.size)


_last: list[Any] = [None, None]


def posed_doll(rig: Any, scene: Any, rigging: Rigging, physics: Any) -> PosedDoll | None:
    character, names = rigging.character, rigging.body.skeleton.names
    if character is None or any(name not in rig.pose.bones for name in names):
        return None
    recorder, bulk = Recorder(rig, scene, names), read_physique(physics).bulk
    recorder.add(rig, [], bpy.context.evaluated_depsgraph_get())
    poses = recorder.finish().poses(rigging)
    if _last[0] != (key := (character, poses.heads.tobytes(), poses.turns.tobytes(), bulk)):
        motion = character.figure_motion(poses.heads, poses.turns, 1.0)
        doll, pose = build_doll(character, motion, Physique(bulk=bulk, collides_with_itself=False))
        masses = np.bincount(link_parts(character)[1], character.masses)
        _last[:] = (
            key,
            PosedDoll(_triangles(doll, pose, character.size), pose.centres(doll)[0] * character.size, masses),
        )
    return _last[1]
