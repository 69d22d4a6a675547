"""Footprints as objects in the scene."""

from itertools import takewhile
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.arrays import Array
from ...solvers.character.model import Character
from ...solvers.footprints.prints import Gait, Prints
from ...solvers.walkers import sole_sizes
from ..lookup import prints_in
from ..materials import plain_material
from ..settings.copying import restore
from ..settings.objects import SIDE_COLOURS
from ..space import metres_per_unit, require_numbers_in

_SIDE_NAMES = ("LEFT", "RIGHT")
# A left shoe seen from above, in sole lengths and widths.
_OUTLINE = np.array([
    (-0.5, 0.0), (-0.46, -0.24), (-0.34, -0.35), (-0.18, -0.3), (-0.03, -0.27), (0.12, -0.42), (0.27, -0.5),
    (0.42, -0.44), (0.5, -0.2), (0.47, 0.1), (0.36, 0.38), (0.2, 0.5), (0.0, 0.43), (-0.2, 0.37), (-0.34, 0.35),
    (-0.46, 0.24),
])  # fmt: skip
_PAW = np.array([(-0.5, 0), (-0.4, -0.3), (-0.1, -0.5), (0.2, -0.45), (0.5, 0), (0.2, 0.45), (-0.1, 0.5), (-0.4, 0.3)])


def outline(character: Character, side: int) -> Array:
    """(point, xyz) in the print's frame, counter-clockwise."""
    (length, width), outward = sole_sizes(character)[side], 1 - 2 * (side % 2)
    return np.insert((_PAW if character.plan else _OUTLINE)[::outward] * (length, outward * width), 2, 0.0, axis=1)


def _matrices(objects: list[Any]) -> Array:
    """numpy takes plain tuples several times as fast as it takes a Matrix."""
    rows = [row[:] for obj in objects for row in obj.matrix_world]
    return require_numbers_in(objects, np.array(rows, dtype=float).reshape(-1, 4, 4))


def read_prints(rig: Any, scene: Any, holder: Any = None) -> tuple[Prints, list[Any]]:
    """The prints as they lie, not yet snapped, and the object of each row.

    `holder` is the beat whose prints they are. By default they are the character's own, as in all of this file.
    """
    objects = sorted(prints_in((holder or rig.footwork).footprints), key=lambda obj: obj.footwork.footprint.land)
    settings = [obj.footwork.footprint for obj in objects]
    matrices = _matrices(objects)
    land, contact = np.array([(each.land, each.contact) for each in settings]).reshape(-1, 2).T
    prints = Prints.untimed(
        matrices[:, :3, 3] * metres_per_unit(scene),
        np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0]),
        np.array([each.foot for each in settings], dtype=int),
        np.array([Gait[each.gait] for each in settings], dtype=int),
    )
    prints.land[:], prints.lift[:] = land, land + contact
    return prints, objects


def write_prints(
    rig: Any, scene: Any, character: Character, prints: Prints, objects: list[Any], holder: Any = None
) -> list[Any]:
    """Makes these the rig's prints. `objects` are reused for the first rows, and any others are deleted."""
    collection = _own_collection(rig, scene, holder or rig.footwork)
    kept = [obj for obj in objects[: len(prints)] if collection.all_objects.get(obj.name) == obj]
    if len(kept) < len(objects[: len(prints)]):  # they were shared with a copy of the rig
        kept = []
    _remove(set(prints_in(collection)) - set(kept))
    shapes = [_shape(character, side, scene) for side in range(prints.feet)] if len(prints) > len(kept) else []
    for side in prints.sides[len(kept) :]:
        obj: Any = bpy.data.objects.new(f"Footprint.{'LR'[side % 2]}", shapes[side])
        obj.hide_render, obj.color = True, SIDE_COLOURS[side % 2]
        obj.footwork.footprint.is_print = True
        obj.footwork.footprint["side"] = int(side % 2)
        if side > 1:
            obj.footwork.footprint.pair = int(side // 2 + 1)
        collection.objects.link(obj)
        kept.append(obj)
    bpy.data.batch_remove([shape for shape in shapes if not shape.users])
    write_places(scene, prints, kept)
    write_times(prints, kept)
    return kept


def reusable(objects: list[Any], prints: Prints) -> list[Any]:
    """Returns as many of the first objects as are for the same feet as these prints."""
    pairs = zip(objects, prints.sides, strict=False)
    return [obj for obj, _ in takewhile(lambda pair: pair[0].footwork.footprint.foot == pair[1], pairs)]


def write_times(prints: Prints, objects: list[Any]) -> None:
    """A fixed landing that has had to move is fixed no longer. None stands for a print that is gone."""
    for obj, gait, land, lift in zip(objects, prints.gaits, prints.land, prints.lift, strict=True):
        if obj is None:
            continue
        settings = obj.footwork.footprint
        if abs(settings.land - land) + abs(settings.contact - (lift - land)) > 1e-5 or Gait[settings.gait] != gait:
            settings.is_fixed &= bool(abs(settings.land - land) < 1e-3)
            settings.land, settings.contact, settings.gait = land, lift - land, Gait(gait).name


def write_places(scene: Any, prints: Prints, objects: list[Any]) -> None:
    """Moves only the objects that are visibly off, so that snapping twice changes nothing."""
    unit = metres_per_unit(scene)
    wanted = np.tile(np.eye(4), (len(prints), 1, 1))
    wanted[:, :3, :3], wanted[:, :3, 3] = prints.frames, prints.positions / unit
    errors = np.abs(wanted - _matrices(objects)) * (1, 1, 1, 10 * unit)
    for row in np.flatnonzero(errors.max(axis=(1, 2), initial=0) > 1e-3):
        objects[row].matrix_world = Matrix(wanted[row].tolist())


def clear_prints(rig: Any) -> None:
    collection = rig.footwork.footprints
    if collection and not _is_shared(rig, collection):
        remove_prints(collection)
    rig.footwork.footprints = None


def remove_prints(collection: Any) -> None:
    """And the collection, if they were all that it held."""
    _remove(set(prints_in(collection)))
    if not collection.all_objects:
        bpy.data.collections.remove(collection)


def show_side(obj: Any) -> None:
    """Gives a print the shape and colour of the side that it has been changed to."""
    side = _SIDE_NAMES.index(obj.footwork.footprint.side)
    if obj.type == "MESH" and obj.data.get("footwork_side", side) != side:
        obj.data = mesh = obj.data.copy()
        mesh.transform(Matrix.Diagonal((1, -1, 1, 1)))
        mesh.flip_normals()
        mesh.materials.clear()
        _colour(mesh, side)
        obj.color = SIDE_COLOURS[side]


def _remove(objects: set[Any]) -> None:
    meshes = {obj.data for obj in objects if obj.data}
    bpy.data.batch_remove(list(objects))
    bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])


def _is_shared(rig: Any, collection: Any) -> bool:
    others: Any = bpy.data.objects
    return any(
        other != rig and other.type == "ARMATURE" and other.footwork.footprints == collection for other in others
    )


def _own_collection(rig: Any, scene: Any, holder: Any) -> Any:
    if holder.footprints is None or _is_shared(rig, holder.footprints):
        restore(holder, {"footprints": bpy.data.collections.new(f"{rig.name} Footprints")})
    if holder.footprints not in scene.collection.children_recursive:
        scene.collection.children.link(holder.footprints)
    return holder.footprints


def _shape(character: Character, side: int, scene: Any) -> Any:
    """A thin slab: a flat one would flicker against the floor."""
    rim = outline(character, side)
    count = len(rim)
    points = np.vstack([rim + (0, 0, 0.004 * character.size), rim]) / metres_per_unit(scene)
    walls = [(at, at + count, (at + 1) % count + count, (at + 1) % count) for at in range(count)]
    mesh = bpy.data.meshes.new(f"Footprint.{'LR'[side % 2]}")
    mesh.from_pydata(points.tolist(), [], [tuple(range(count)), *walls])
    _colour(mesh, side % 2)
    return mesh


def _colour(mesh: Any, side: int) -> None:
    mesh.materials.append(plain_material(f"Footprint.{'LR'[side]}", SIDE_COLOURS[side]))
    mesh["footwork_side"] = side
