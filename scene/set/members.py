"""Says which objects are the set: those of its collections that render, and are no part of a character."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from ...solvers.world.pieces import Role
from ..lookup import is_print
from .goals import MARKER
from .stillness import animated_paths

GEOMETRY = frozenset({"MESH", "CURVE", "SURFACE", "FONT", "META"})
_DEEPEST = 8  # instances within instances, as in Blender
_MANY = 100  # twins, from which on they are read as one


@dataclass(frozen=True)
class Member:
    """An object with a shape, as the last of a chain in which each instances a collection that holds the next."""

    chain: tuple[Any, ...]
    role: Role
    is_in_viewport: bool  # so the scene's own dependency graph has evaluated it
    twins: tuple[Any, ...] = ()  # if many objects differ from the chain's first only in their places: all of them


def ancestors(obj: Any) -> Iterator[Any]:
    while obj := obj.parent:
        yield obj


def is_character(obj: Any) -> bool:
    return obj.type == "ARMATURE" and obj.footwork.is_set_up


def view_layer_of(scene: Any) -> Any:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def rendered_objects(scene: Any) -> set[Any]:
    """Returns the objects that are in a collection that renders. Each has a switch of its own too."""

    def under(layer: Any) -> Iterator[Any]:
        if not layer.collection.hide_render:
            yield from () if layer.exclude else layer.collection.objects
            for child in layer.children:
                yield from under(child)

    layers = [layer for layer in scene.view_layers if layer.use] or scene.view_layers
    return {obj for layer in layers for obj in under(layer.layer_collection)}


def characters_in(scene: Any) -> list[Any]:
    """Returns the characters that are seen in a render: by a mesh of theirs or, with none, by their bones."""
    rendered = rendered_objects(scene)
    shown = {obj: False for obj in scene.objects if is_character(obj)}
    dressed = set()
    for obj in scene.objects if shown else ():
        if obj.type == "MESH" and (rig := obj.find_armature() or obj.parent) in shown:
            dressed.add(rig)
            shown[rig] |= obj in rendered and may_render(obj)
    return [rig for rig in shown if (shown[rig] if rig in dressed else rig in rendered and may_render(rig))]


def may_render(obj: Any) -> bool:
    return not obj.hide_render or "hide_render" in animated_paths(obj)


def members_of(scene: Any, left_out: Collection[Any] = (), only_ground: bool = False) -> list[Member]:
    """`left_out` takes their children with them, and what they deform."""
    roles = roles_in(scene, only_ground)
    if not roles:
        return []
    rendered = rendered_objects(scene)
    left_out = set(left_out)
    twins = _twins_among({obj: role for obj, role in roles.items() if obj in rendered and obj not in left_out})
    spoken_for = {obj for own in twins.values() for obj in own[1:]}
    roles = {obj: role for obj, role in roles.items() if not (obj in spoken_for or _is_left_out(obj, role, left_out))}
    shown = {obj for obj in roles if obj in rendered and may_render(obj) and not _is_instanced(obj)}
    # A ground of which nothing renders is a stand-in, and a patch of costly ground need not render at all.
    has_ground = any(roles[obj] == Role.GROUND for obj in shown)
    stand_ins = {Role.TOLL} if has_ground else {Role.TOLL, Role.GROUND}
    found = []
    layer = view_layer_of(scene)
    for obj, role in roles.items():
        is_visible = obj.visible_get(view_layer=layer)
        if obj in shown or (is_visible and role in stand_ins):
            chains = chains_from(obj, is_visible)
            found += [Member(chain, role, is_seen, twins.get(obj, ())) for chain, is_seen in chains]
    return found


def _twins_among(roles: dict[Any, Role]) -> dict[Any, tuple[Any, ...]]:
    """Returns, by its first, each large group of objects that show one mesh or collection and do nothing else."""
    groups: dict[tuple[Any, ...], list[Any]] = {}
    for obj, role in roles.items() if len(roles) >= _MANY else ():
        shown = obj.instance_collection if obj.type == "EMPTY" else obj.type == "MESH" and obj.data
        has_more = obj.parent or obj.animation_data or obj.constraints or obj.modifiers or obj.rigid_body
        if shown and not (has_more or obj.hide_render or is_print(obj) or MARKER in obj):
            prop = obj.footwork.prop
            groups.setdefault((shown, role, obj.instance_type, prop.passage, prop.cost, prop.friction), []).append(obj)
    many = (own for key, own in groups.items() if len(own) >= _MANY and key[2] in ("NONE", "COLLECTION"))
    return {own[0]: tuple(own) for own in many}


def chains_from(obj: Any, is_in_viewport: bool, depth: int = 0) -> Iterator[tuple[tuple[Any, ...], bool]]:
    """Yields the chain to each shape that an object renders, and whether the viewport shows that."""
    if obj.type in GEOMETRY:
        yield (obj,), is_in_viewport
    if obj.instance_type == "COLLECTION" and obj.instance_collection and depth < _DEEPEST:
        for inner, is_enabled in dict(_rendered_in(obj.instance_collection, is_in_viewport)).items():
            for chain, is_seen in chains_from(inner, is_enabled, depth + 1):
                yield (obj, *chain), is_seen


def _rendered_in(collection: Any, is_in_viewport: bool) -> Iterator[tuple[Any, bool]]:
    if collection.hide_render:
        return
    is_in_viewport = is_in_viewport and not collection.hide_viewport
    for obj in collection.objects:
        if may_render(obj) and not _is_instanced(obj):
            yield obj, is_in_viewport and not obj.hide_viewport
    for child in collection.children:
        yield from _rendered_in(child, is_in_viewport)


def _is_instanced(obj: Any) -> bool:
    """It renders on its parent's vertices or faces, and not where it is."""
    return obj.parent is not None and obj.parent.instance_type in ("VERTS", "FACES")


def roles_in(scene: Any, only_ground: bool = False) -> dict[Any, Role]:
    """What is in both collections is ground."""
    settings = scene.footwork
    roles: dict[Any, Role] = {}
    if not only_ground:
        roles |= {obj: Role.TOLL for obj in scene.objects if obj.footwork.prop.cost > 1}
        obstacles = _objects_in(settings.obstacles)
        roles |= {obj: Role.OBSTACLE for obj in obstacles if obj.footwork.prop.passage != "IGNORE"}
    return roles | dict.fromkeys(_objects_in(settings.ground), Role.GROUND)


def _objects_in(collection: Any) -> list[Any]:
    """Blender's `all_objects` takes time with the square of their number, after any change."""
    return [obj for each in (collection, *collection.children_recursive) for obj in each.objects] if collection else []


def _is_left_out(obj: Any, role: Role, left_out: set[Any]) -> bool:
    if is_print(obj) or MARKER in obj:
        return True
    armature = obj.find_armature()
    if role == Role.GROUND and (armature or obj.parent_type == "BONE"):
        return True  # a character that is not set up yet is no floor either
    owners = (obj, *ancestors(obj), armature) if armature else (obj, *ancestors(obj))
    return any(owner in left_out or is_character(owner) for owner in owners)
