"""Simulates rigid bodies that are not baked, on doubles, as Blender does while it renders from the first frame on."""

from typing import Any

import bpy

from .playing import Player

_SETTINGS = ("time_scale", "substeps_per_frame", "solver_iterations", "use_split_impulse")


def is_simulated_live(scene: Any) -> bool:
    world = scene.rigidbody_world
    return bool(world and world.enabled and world.collection and not world.point_cache.is_baked)


def simulate_until(player: Player, scene: Any, frame: int) -> None:
    """Gives the player's stage a world of its own, and plays that up to the frame before this one."""
    own = scene.rigidbody_world
    with bpy.context.temp_override(scene=player.stage):
        bpy.ops.rigidbody.world_add()
    world = player.stage.rigidbody_world
    for name in _SETTINGS:
        setattr(world, name, getattr(own, name))
    world.effector_weights.gravity = own.effector_weights.gravity
    world.effector_weights.all = own.effector_weights.all
    cache = own.point_cache
    world.point_cache.frame_start, world.point_cache.frame_end = cache.frame_start, cache.frame_end
    bodies = list(own.collection.all_objects)
    hinges = list(own.constraints.all_objects) if own.constraints else []
    world.collection, world.constraints = (_doubles(player, each) for each in (bodies, hinges))
    for body in bodies:
        for child in (child for child in body.children_recursive if child not in player.cast):
            player.add(child, as_double=True)
    for double in player.cast.values():
        if double.parent in player.cast:
            inverse = double.matrix_parent_inverse.copy()
            double.parent, double.matrix_parent_inverse = player.cast[double.parent], inverse
        if hinge := double.rigid_body_constraint:
            hinge.object1, hinge.object2 = (player.cast.get(each) for each in (hinge.object1, hinge.object2))
    for obj in (obj for obj in scene.objects if obj.field and obj.field.type != "NONE"):
        player.add(obj)
    for earlier in range(cache.frame_start, min(frame, cache.frame_end + 1)):
        player.go_to(earlier)


def _doubles(player: Player, objects: list[Any]) -> Any:
    collection = bpy.data.collections.new("Footwork")
    player.made.append(collection)
    for obj in objects:
        collection.objects.link(player.add(obj, as_double=True))
    return collection
