"""Proves from which frame an object cannot change. Whatever is not proved still has to be played to find out."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from math import inf
from typing import Any

import bpy

from ..keys import actions

TRANSFORM_PATHS = frozenset(
    {"location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "rotation_mode", "scale"}
    | {"delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"}
)
# What these make follows from their settings, and from the data that they point to.
TIMELESS_MODIFIERS = frozenset(
    """ARMATURE ARRAY BEVEL BOOLEAN CAST COLLISION CORRECTIVE_SMOOTH CURVE DATA_TRANSFER DECIMATE DISPLACE EDGE_SPLIT
    HOOK LAPLACIANDEFORM LAPLACIANSMOOTH LATTICE MASK MESH_DEFORM MIRROR MULTIRES NODES NORMAL_EDIT REMESH SCREW
    SHRINKWRAP SIMPLE_DEFORM SKIN SMOOTH SOLIDIFY SUBSURF SURFACE_DEFORM TRIANGULATE UV_PROJECT UV_WARP
    VERTEX_WEIGHT_EDIT VERTEX_WEIGHT_MIX VERTEX_WEIGHT_PROXIMITY WARP WEIGHTED_NORMAL WELD WIREFRAME""".split()  # noqa: SIM905
)
_TIMED_CONSTRAINTS = frozenset({"CAMERA_SOLVER", "FOLLOW_TRACK", "OBJECT_SOLVER", "TRANSFORM_CACHE"})
_TIMED_NODES = ("SceneTime", "Simulation", "Bake", "ActiveCamera")


def curves_of(owner: Any) -> list[Any]:
    """Returns the F-curves that play on some data, and its drivers."""
    if owner.animation_data is None:
        return []
    keyed = (actions.curves_of(user.action, actions.slot_of(user)) for user in actions.players(owner))
    return [*(curve for curves in keyed for curve in curves), *owner.animation_data.drivers]


def animated_paths(owner: Any) -> set[str]:
    return {curve.data_path for curve in curves_of(owner)}


# Each source gives what something follows from: frames up to which keys play, and other sources with their data.
Source = Callable[[Any], Iterator[Any]]


class Stillness:
    """Each answer is a frame from which nothing changes: -inf if it never does, and inf if there is no telling."""

    def __init__(self) -> None:
        self._known: dict[tuple[Source, Any], float] = {}
        self.rigid_bodies: list[Any] = []  # the simulated ones that the answers have hung on

    def place(self, obj: Any) -> float:
        """Of its world matrix."""
        return self._end(_place, obj)

    def shape(self, obj: Any) -> float:
        """Of its geometry or its pose, in its own space."""
        return self._end(_shape, obj)

    def whole(self, obj: Any) -> float:
        """Of both."""
        return self._end(_block, obj)

    def presence(self, obj: Any) -> float:
        """Of whether it renders."""
        return self._end(_presence, obj) if obj.animation_data else -inf

    def _end(self, source: Source, data: Any) -> float:
        """The latest frame of all the sources that this one leads to. Rigs are full of circles."""
        waiting = [(source, data)]
        seen = set(waiting)
        end = -inf
        while waiting:
            find, owner = step = waiting.pop()
            if find is _simulation:
                self.rigid_bodies.append(owner)
            for found in [self._known[step]] if step in self._known else find(owner):
                if not isinstance(found, tuple):
                    end = max(end, found)
                elif found not in seen:
                    seen.add(found)
                    waiting.append(found)
        self._known[source, data] = end
        return end


def _block(data: Any) -> Iterator[Any]:
    """Anything that a modifier, a constraint, a node or a driver can point to."""
    types = bpy.types
    if isinstance(data, types.Object):
        yield _place, data
        yield _shape, data
        yield from _blocks([data.instance_collection])
    elif isinstance(data, types.Collection):
        yield from _blocks(data.all_objects)
    elif isinstance(data, types.NodeTree):
        yield from _animation(data)
        for node in data.nodes:
            yield inf if any(word in node.bl_idname for word in _TIMED_NODES) else -inf
            yield from _blocks(other for holder in (node, *node.inputs) for other in _pointers(holder))
    elif isinstance(data, types.Image):
        yield inf if data.source in ("MOVIE", "SEQUENCE") else -inf
    elif isinstance(data, types.Mesh | types.Armature | types.Lattice | types.Key | types.Light | types.Camera):
        yield from _animation(data)
        yield from _blocks([getattr(data, "shape_keys", None)])
    elif isinstance(data, types.Curve | types.Texture):
        yield from _animation(data)
        yield from _blocks([*_pointers(data), getattr(data, "shape_keys", None)])
    elif not isinstance(data, types.Material | types.VectorFont | types.Action):
        yield inf


def _blocks(blocks: Iterable[Any]) -> Iterator[Any]:
    return ((_block, data) for data in blocks if data is not None)


def _place(obj: Any) -> Iterator[Any]:
    if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not _is_held(obj):
        yield _simulation, obj
    yield from _animation(obj, lambda path: path in TRANSFORM_PATHS or path.startswith("constraints"))
    yield from _constraints(obj.constraints)
    if parent := obj.parent:
        yield _place if obj.parent_type == "OBJECT" and parent.type != "CURVE" else _block, parent


def _simulation(obj: Any) -> Iterator[Any]:
    worlds = (scene.rigidbody_world for scene in obj.users_scene)
    yield max((world.point_cache.frame_end + 1 for world in worlds if world), default=inf)


def _presence(obj: Any) -> Iterator[Any]:
    return _animation(obj, lambda path: path == "hide_render")


def _shape(obj: Any) -> Iterator[Any]:
    yield from _animation(obj, lambda path: path not in TRANSFORM_PATHS and not path.startswith(("hide_", "constr")))
    yield from _blocks([obj.data])
    others = list(obj.children) if obj.instance_type in ("VERTS", "FACES") else []
    if obj.parent_type in ("ARMATURE", "LATTICE"):
        others.append(obj.parent)
    for modifier in obj.modifiers:
        if modifier.type in ("CLOTH", "SOFT_BODY"):
            yield modifier.point_cache.frame_end + 1
            yield _place, obj
        elif modifier.type == "PARTICLE_SYSTEM" and _is_still_hair(modifier.particle_system):
            settings = modifier.particle_system.settings
            yield from _animation(settings)
            others += filter(None, (settings.instance_object, settings.instance_collection))
        elif modifier.type not in TIMELESS_MODIFIERS:
            yield inf
        others += _pointers(modifier)
        others += _node_inputs(modifier) if modifier.type == "NODES" else ()
    constraints = [each for bone in obj.pose.bones for each in bone.constraints] if obj.pose else []
    yield from _constraints(constraints)
    yield from _blocks(others)
    if constraints or others:  # they may be seen from where it is
        yield _place, obj


def _is_still_hair(system: Any) -> bool:
    """Which is how trees and stones are often strewn."""
    return system.settings.type == "HAIR" and not system.use_hair_dynamics


def _constraints(constraints: Iterable[Any]) -> Iterator[Any]:
    for constraint in constraints:
        yield inf if constraint.type in _TIMED_CONSTRAINTS else -inf
        yield from _blocks([*_pointers(constraint), *(each.target for each in getattr(constraint, "targets", ()))])


def _animation(owner: Any, counts: Callable[[str], bool] = lambda path: True) -> Iterator[Any]:
    """The keys and drivers on some paths."""
    data = owner.animation_data
    if data is None:
        return
    for driver in (curve.driver for curve in data.drivers if counts(curve.data_path)):
        if driver.type == "SCRIPTED" and (not driver.is_simple_expression or "frame" in driver.expression):
            yield inf
        for variable in driver.variables:
            yield inf if variable.type == "CONTEXT_PROP" else -inf
            for target in (target.id for target in variable.targets if target.id):
                yield inf if isinstance(target, bpy.types.Material) else (_block, target)
                yield (_animation, target) if isinstance(target, bpy.types.Object) else -inf
    for user in actions.players(owner):
        for curve in actions.curves_of(user.action, actions.slot_of(user)):
            if counts(curve.data_path):
                is_endless = len(curve.modifiers) or curve.extrapolation != "CONSTANT"
                yield user.frame_end + 1 if user != data else inf if is_endless else curve.range()[1]


def _is_held(obj: Any) -> bool:
    """Whether a rigid body follows its keys throughout."""
    return obj.rigid_body.kinematic and "rigid_body.kinematic" not in animated_paths(obj)


def _pointers(holder: Any) -> list[Any]:
    """The data-blocks that the settings of a modifier, constraint, node or the like point to."""
    return [found for name in _pointer_names(holder.__class__) if (found := getattr(holder, name)) is not None]


@cache
def _pointer_names(kind: Any) -> tuple[str, ...]:
    def is_block(struct: Any) -> bool:
        return struct is not None and (struct.identifier == "ID" or is_block(struct.base))

    own = (each for each in kind.bl_rna.properties if each.type == "POINTER" and not each.is_readonly)
    return tuple(each.identifier for each in own if is_block(each.fixed_type))


def _node_inputs(modifier: Any) -> Iterator[Any]:
    """The data-blocks that a Geometry Nodes modifier hands to its tree."""
    if inputs := getattr(getattr(modifier, "properties", None), "inputs", None):  # from Blender 5.2
        sockets = (getattr(inputs, each.identifier) for each in inputs.bl_rna.properties)
        values = [getattr(socket, "value", None) for socket in sockets]
    else:
        values = list(modifier.values()) if modifier.node_group else []
    return (value for value in values if isinstance(value, bpy.types.ID))
