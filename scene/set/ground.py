"""The ground collection as terrain."""

from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.world.terrain import FlatGround, Surfaces, Terrain
from ..lookup import is_print
from ..space import in_metres, read_array, transform

MAX_TRIANGLES = 5_000_000
_ASIDE = (3.1e-6, 7.3e-6, 0)  # a hair off round numbers, where rays slip between triangles that share an edge


class MeshTerrain:
    """Holds a copy of the triangles, so it is safe to use off the main thread."""

    def __init__(self, points: Array, triangles: Array) -> None:
        self.tree: Any = BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)

    def heights(self, points: Array) -> Array:
        cast, down = self.tree.ray_cast, Vector((0, 0, -1))
        hits = (cast(point, down)[0] for point in (points.reshape(-1, 3) + _ASIDE).tolist())
        return np.reshape([hit.z if hit is not None else -np.inf for hit in hits], points.shape[:-1])

    def tops(self, points: Array) -> Array:
        def top(point: list[float]) -> float:
            below, normal = self.tree.ray_cast(point, (0, 0, -1))[:2]
            if below is None or normal.z > 0:
                return -np.inf if below is None else below.z
            above, normal = self.tree.ray_cast(point, (0, 0, 1))[:2]
            return above.z if above is not None and normal.z > 0 else below.z

        return np.reshape(list(map(top, (points.reshape(-1, 3) + _ASIDE).tolist())), points.shape[:-1])


def _meshes_of(members: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each owner, evaluated mesh and matrix. A wall that was hidden to see into the set is there if it renders."""
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    for instance in depsgraph.object_instances:
        owner, mesh = (instance.parent if instance.is_instance else instance.object).original, instance.object.data
        if owner in members and isinstance(mesh, bpy.types.Mesh):
            yield owner, mesh, instance.matrix_world
    for owner in sorted(members, key=lambda obj: obj.name):
        if owner.type == "MESH" and not owner.hide_render and not owner.visible_get():
            evaluated = owner.evaluated_get(depsgraph)
            yield owner, evaluated.data, evaluated.matrix_world


def read_surfaces(scene: Any, collection: Any, role: str, is_left_out: Callable[[Any], bool]) -> Surfaces:
    """A collection's evaluated geometry, with modifiers and instances. Prints are never part of it."""
    members = (
        {obj for obj in collection.all_objects if not is_print(obj) and not is_left_out(obj)} if collection else ()
    )
    points, triangles, names = [np.zeros((0, 3))], [np.zeros((0, 3), dtype=int)], []
    vertex_count = triangle_count = 0
    for owner, mesh, matrix in _meshes_of(members) if members else ():
        triangle_count += len(mesh.loop_triangles)
        if triangle_count > MAX_TRIANGLES:
            raise FootworkError(
                f'{role} "{collection.name}" has over {MAX_TRIANGLES:,} triangles; use a simpler copy for walking.'
            )
        triangles.append(read_array(mesh.loop_triangles, "vertices", (3,), np.int32) + vertex_count)
        if matrix.is_negative:
            triangles[-1] = triangles[-1][:, ::-1]
        points.append(transform(in_metres(matrix, scene), read_array(mesh.vertices, "co", (3,))))
        vertex_count += len(points[-1])
        names.append(owner.name)
    owners = np.repeat(np.arange(len(names)), [len(each) for each in triangles[1:]]).astype(int)
    return Surfaces(np.concatenate(points), np.concatenate(triangles), owners, tuple(names))


def read_ground(scene: Any) -> Surfaces:
    """Empty if the ground is the plane z = 0. Characters are never ground."""
    collection = scene.footwork.ground
    ground = read_surfaces(scene, collection, "ground", _is_worn)
    if collection and not len(ground):
        raise FootworkError(
            f'ground "{collection.name}" has no visible faces; put the floor in it, or clear the Ground field.'
        )
    return ground


def terrain_of(ground: Surfaces) -> Terrain:
    return MeshTerrain(ground.points, ground.triangles) if len(ground) else FlatGround()


def read_terrain(scene: Any) -> Terrain:
    return terrain_of(read_ground(scene))


def _is_worn(obj: Any) -> bool:
    return obj.parent_type == "BONE" or obj.find_armature() is not None


def point_on_ground(terrain: Terrain, origin: Array, direction: Array) -> Array | None:
    """Where a ray from the eye meets the ground."""
    if isinstance(terrain, MeshTerrain):
        hit = terrain.tree.ray_cast(origin.tolist(), direction.tolist())[0]
        return None if hit is None else np.array(hit)
    return origin - direction * origin[2] / direction[2] if origin[2] * direction[2] < -1e-6 else None
