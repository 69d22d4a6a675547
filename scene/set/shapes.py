"""Reads the triangles of objects, each in its own space."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.packing import digest
from ...solvers.world.pieces import MAX_TRIANGLES, NOTHING, Shape, TooDetailedError
from ..space import as_array
from .memory import Memory

_AS_ONE = 50_000  # triangles: instances that come to no more are made one shape

# Comparing a mesh's buffers with those of the last reading is many times quicker than triangulating and hashing it.
_shapes = Memory[Shape](capacity=2 * MAX_TRIANGLES)


@dataclass(frozen=True, eq=False)
class Instances:
    """What one object shows, with each mesh read once."""

    name: str
    parts: list[tuple[Shape, Array]]  # each with its (instance, 4, 4) in the object's own space

    @cached_property
    def digest(self) -> str:
        return digest(self.parts)

    @property
    def triangle_count(self) -> int:
        return sum(len(shape.triangles) * len(matrices) for shape, matrices in self.parts)

    def realised(self) -> Shape:
        if self.triangle_count > MAX_TRIANGLES:
            raise TooDetailedError(self.name)
        points: list[Array] = []
        triangles = []
        for shape, matrices in self.parts:
            firsts = sum(map(len, points)) + len(shape.points) * np.arange(len(matrices))
            is_mirrored = np.linalg.det(matrices)[:, None, None] < 0
            faces = np.where(is_mirrored, shape.triangles[:, ::-1], shape.triangles) + firsts[:, None, None]
            triangles.append(faces.reshape(-1, 3))
            placed = shape.points @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
            points.append(placed.reshape(-1, 3))
        # Rounded, since taking the owner's own motion out of its instances leaves noise.
        return Shape.of(np.concatenate(points).round(4).astype(np.float32), np.concatenate(triangles).astype(np.int32))


def is_bare_mesh(obj: Any) -> bool:
    """Returns whether its mesh is its shape, with nothing to evaluate."""
    if obj.type != "MESH" or obj.modifiers or obj.is_instancer or obj.parent_type in ("ARMATURE", "LATTICE"):
        return False
    return not obj.data.shape_keys and not obj.data.is_editmode


def has_instances(obj: Any) -> bool:
    """Returns whether it may. Blender gives the surface of a curve or a text as an instance too."""
    if obj.type != "MESH" or obj.instance_type in ("VERTS", "FACES"):
        return True
    return any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in obj.modifiers)


def mesh_shape(mesh: Any, owner: Any, part: int = 0) -> Shape:
    """`part` tells apart the meshes of one object."""
    if not len(mesh.polygons):
        return NOTHING
    points = _column(mesh.attributes["position"].data, "vector", 3, np.float32)
    corners = _column(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)
    if len(corners) - 2 * len(mesh.polygons) > MAX_TRIANGLES:
        raise TooDetailedError(owner.name)
    buffers = (points.tobytes(), corners.tobytes(), _column(mesh.polygons, "loop_start", 1, np.int32).tobytes())
    slot = (owner.session_uid, part)
    if known := _shapes.get(slot, buffers):
        return known
    if not np.isfinite(points).all():
        raise FootworkError(f'"{owner.name}" has a vertex whose position is not a number; delete or move that vertex.')
    mesh.calc_loop_triangles()
    triangles = corners.ravel()[_column(mesh.loop_triangles, "loops", 3, np.int32)]
    shape = Shape.of(np.frombuffer(buffers[0], np.float32).reshape(-1, 3), triangles)
    return _shapes.put(slot, buffers, shape, size=len(triangles))


def evaluated_shapes(depsgraph: Any, cast: dict[Any, Any]) -> dict[Any, Shape | Instances]:
    """Returns each object's shape with its instances. `cast` gives what stands for it in the dependency graph."""
    found: dict[Any, Shape | Instances] = {}
    makers = {}
    for obj, player in cast.items():
        if has_instances(obj):
            makers[player] = obj
        else:
            found[obj] = mesh_shape(player.evaluated_get(depsgraph).data, obj)
    parts: dict[Any, dict[int, tuple[Shape, list[Any]]]] = {obj: {} for obj in makers.values()}
    for instance in depsgraph.object_instances if makers else ():
        obj = makers.get((instance.parent or instance.object).original)
        if obj is not None and isinstance(mesh := instance.object.data, bpy.types.Mesh) and instance.show_self:
            key = mesh.as_pointer()
            if key not in parts[obj]:
                parts[obj][key] = (mesh_shape(mesh, obj, part=len(parts[obj])), [])
            parts[obj][key][1].append(instance.matrix_world.copy())
    for player, obj in makers.items():
        found[obj] = _shown(obj.name, player.evaluated_get(depsgraph).matrix_world, list(parts[obj].values()))
    return found


def _shown(name: str, matrix: Any, parts: list[tuple[Shape, list[Any]]]) -> Shape | Instances:
    """From an object's world matrix, and shapes that each have those of their instances."""
    own = np.array(matrix)
    inverse = np.array(matrix.inverted_safe())
    placed = [(shape, as_array(rows)) for shape, rows in parts if shape is not NOTHING]
    if not placed:
        return NOTHING
    if len(placed) == 1 and np.array_equal(placed[0][1], own[None]):
        return placed[0][0]
    if not all(np.isfinite(matrices).all() for _, matrices in placed):
        raise FootworkError(f'"{name}" has an instance whose transform is not a number; mend what places it.')
    instances = Instances(name, [(shape, inverse @ matrices) for shape, matrices in placed])
    return instances.realised() if instances.triangle_count <= _AS_ONE else instances


def as_one(shape: Shape | Instances) -> Shape:
    return shape.realised() if isinstance(shape, Instances) else shape


def _column(items: Any, attribute: str, width: int, kind: type) -> Array:
    flat: Array = np.empty(len(items) * width, dtype=kind)
    items.foreach_get(attribute, flat)
    return flat.reshape(-1, width)
