"""Saying what is ground and what is in the way."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..scene.lookup import is_print
from ..scene.set.goals import MARKER
from ..scene.set.members import ancestors
from ..solvers.errors import FootworkError
from .common import current_scene

_ROLES = {"GROUND": "ground", "OBSTACLES": "obstacles"}


def _is_scenery(obj: Any) -> bool:
    if obj.find_armature() or any(each.type == "ARMATURE" for each in ancestors(obj)) or is_print(obj) or MARKER in obj:
        return False
    is_solid_curve = obj.type == "CURVE" and (obj.data.bevel_depth or obj.data.extrude or obj.modifiers)
    return bool(obj.type in ("MESH", "SURFACE", "FONT", "META") or obj.instance_collection or is_solid_curve)


def add_to_set(objects: Sequence[Any], role: str) -> list[Any]:
    """Makes these objects and their children "GROUND" or "OBSTACLES". They also stay in their own collections."""
    if role not in _ROLES:
        raise FootworkError(f'There is no role "{role}"; use GROUND or OBSTACLES.')
    scene, family = current_scene(), (each for obj in objects for each in (obj, *obj.children_recursive))
    chosen = list(filter(_is_scenery, dict.fromkeys(family)))
    if not chosen:
        raise FootworkError("No piece of the set is selected; select the meshes, and press this again.")
    collection = getattr(scene.footwork, _ROLES[role])
    if collection is None:
        collection = bpy.data.collections.new(role.title())
        scene.collection.children.link(collection)
        setattr(scene.footwork, _ROLES[role], collection)
    if collection.library or collection.override_library:
        raise FootworkError(f'"{collection.name}" is linked from another file; choose a collection of this one.')
    other = scene.footwork.obstacles if role == "GROUND" else scene.footwork.ground
    for obj in chosen:
        if obj not in list(collection.all_objects):
            collection.objects.link(obj)
        if other and other != collection and not other.library and obj in list(other.objects):
            other.objects.unlink(obj)
    return chosen
