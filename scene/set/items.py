"""Reads the objects that characters carry."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, cast

import bpy
import numpy as np
from mathutils import Matrix
from scipy.spatial import ConvexHull

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.manipulation.items import Item, OwnMotion, Surface
from ..keys.prop_motion import frames_until_still, is_still, own_keys, own_matrices
from ..keys.prop_tracks import TAKE_TRACK, track_named
from ..space import metres_per_unit, read_array, transform
from .members import chains_from
from .playing import playing

MAX_SIZE = 1.6  # in legs
_MOST_CORNERS = 400
_INSTANCE_DIGITS = 4  # of an instance's matrix in its owner's space, which is only as exact as both are in the world
_STILL = 1e-6  # the least change of a matrix that counts as motion
_SIDES = {"AUTO": (), "LEFT": (0,), "RIGHT": (1,), "BOTH": (0, 1)}


def read_item(
    obj: bpy.types.Object, scene: bpy.types.Scene, frame: int, leg: float, after: Collection[str] = ()
) -> Item:
    """Returns it with its children, as its own animation, parents and constraints have it from this frame on.

    `after` is the ids of takes that have it first. It is then where the last of them leaves it.
    """
    if obj.library:
        raise FootworkError(f'"{obj.name}" is linked, so keys cannot place it; make a library override of it.')
    unit = metres_per_unit(scene)
    to_metres = np.diag([unit, unit, unit, 1.0])
    is_fixed = is_still(obj)
    frames = np.array([frame]) if is_fixed else frames_until_still(obj, scene, frame)
    matrices = to_metres @ own_matrices(obj, scene, frames)
    shape, surface = _shape(obj, scene, frame)
    if not (np.isfinite(matrices).all() and np.isfinite(shape).all()):
        raise FootworkError(f'"{obj.name}" has a transform that is not a number; clear it.')
    if len(shape) < 4 or not np.linalg.det(matrices[0]):
        raise FootworkError(
            f'"{obj.name}" has no shape to take hold of; choose a mesh, or an object with meshes under it.'
        )
    prop = cast(Any, obj).footwork.prop
    item = Item(
        name=obj.name,
        shape=shape,
        matrix=matrices[0],
        hands=_SIDES[prop.hands],
        grip_height=prop.grip_height,
        own_motion=None if is_fixed else OwnMotion(frame, _until_still(matrices), own_keys(obj)),
        surface=surface,
        footing=-float((shape @ matrices[0, 2, :3]).min()),
    )
    if (size := np.ptp(item.corners, axis=0).max()) > MAX_SIZE * leg:
        raise FootworkError(
            f'"{obj.name}" is {size:.1f} m across, and the limit is {MAX_SIZE * leg:.1f} m; choose a smaller thing.'
        )
    tracks = [track for take_id in after if (track := track_named(obj, TAKE_TRACK + take_id))]
    ends = [(round(strip.frame_end), track.name) for track in tracks for strip in track.strips]
    if not ends:
        return item
    left, name = max(ends)
    return item.left_at(to_metres @ own_matrices(obj, scene, np.array([left]), [name])[0], left)


def _until_still(matrices: Array) -> Array:
    changes = np.flatnonzero(np.abs(matrices - matrices[-1]).max(axis=(1, 2)) > _STILL)
    return matrices[: changes[-1] + 2 if len(changes) else 1]


def _shape(obj: Any, scene: bpy.types.Scene, frame: int) -> tuple[Array, Surface | None]:
    """Returns the corners of the hull of it and of its children that render, and their faces, in its own space."""
    family = [obj, *(child for child in obj.children_recursive if not child.hide_render)]
    if len(family) == 1 and obj.type == "MESH" and not (obj.modifiers or obj.data.shape_keys):
        meshes = [_placed(np.eye(4), _read_mesh(obj.data))]
    else:
        meshes = list(_evaluated_meshes(family, scene, frame))
    points = np.vstack([np.zeros((0, 3)), *(each.points for each in meshes)])
    if len(points) < 4 or not np.isfinite(points).all():
        return points, None
    corners = np.concatenate([each.points[each.triangles] for each in meshes])
    return _hull(points.tobytes()), _surface(corners.tobytes()) if len(corners) > 3 else None


def _read_mesh(mesh: Any) -> Surface:
    return Surface(read_array(mesh.vertices, "co", (3,)), read_array(mesh.loop_triangles, "vertices", (3,), np.int32))


def _placed(matrix: Array, mesh: Surface) -> Surface:
    way = -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1  # a mirror turns the faces over
    return Surface(transform(matrix, mesh.points), mesh.triangles[:, ::way])


@lru_cache(maxsize=16)
def _surface(corners: bytes) -> Surface:
    return Surface.simplified(np.frombuffer(corners).reshape(-1, 3, 3))


def _evaluated_meshes(family: list[Any], scene: bpy.types.Scene, frame: int) -> Iterator[Surface]:
    """Gives each mesh and instance, in the space of the first object."""
    chains = [chain for member in family for chain, _ in chains_from(member, True)]
    with playing(scene, [*family, *(obj for chain in chains for obj in chain)]) as player:
        player.go_to(frame)
        clouds = defaultdict(list)  # by what plays an object, in its own space
        for instance in player.depsgraph.object_instances:
            owner = instance.parent if instance.is_instance else instance.object
            if isinstance(instance.object.data, bpy.types.Mesh):
                inside = np.array(owner.matrix_world.inverted_safe() @ instance.matrix_world).round(_INSTANCE_DIGITS)
                clouds[owner.original].append(_placed(inside, _read_mesh(instance.object.data)))

        def placing(member: Any) -> Any:
            if member == family[0]:
                return Matrix()
            seen = player.seen(member) if member in player.cast else member
            return placing(member.parent) @ seen.matrix_parent_inverse @ seen.matrix_basis

        for chain in chains:
            matrix = placing(chain[0])
            for outer, inner in pairwise(chain):
                offset = Matrix.Translation(-outer.instance_collection.instance_offset)
                matrix = matrix @ offset @ player.seen(inner).matrix_world
            yield from (_placed(np.array(matrix), cloud) for cloud in clouds[player.cast[chain[-1]]])


@lru_cache(maxsize=64)
def _hull(points: bytes) -> Array:
    own = np.unique(np.frombuffer(points).reshape(-1, 3), axis=0)
    corners = own[ConvexHull(own, qhull_options="QJ").vertices] if len(own) > 3 else own
    return corners[:: len(corners) // _MOST_CORNERS + 1]
