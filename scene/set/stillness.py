"""Proves from which frame an object cannot change. Whatever is not proved still has to be played to find out."""

from collections.abc import Callable, Iterator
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
_TIMED_NODES = ("SceneTime", "Simulation", "Bake", "ActiveCamera", "SelfObject")


def curves_of(owner: Any) -> list[Any]:
    """Returns the F-curves that play on some data, and its drivers."""
    if owner.animation_data is None:
        return []
    keyed = (actions.curves_of(user.action, actions.slot_of(user)) for user in actions.players(owner))
    return [*(curve for curves in keyed for curve in curves), *owner.animation_data.drivers]


def animated_paths(owner: Any) -> set[str]:
    return {curve.data_path for curve in curves_of(owner)}


class Stillness:
    """Each answer is a frame from which nothing changes: -inf if it never does, and inf if there is no telling."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, Any], float] = {}
        self.rigid_bodies: list[Any] = []  # the simulated ones that the answers have hung on

    def place(self, obj: Any) -> float:
        """Of its world matrix."""
        return self._once(self._place, obj)

    def shape(self, obj: Any) -> float:
        """Of its geometry or its pose, in its own space."""
        return self._once(self._shape, obj)

    def whole(self, data: Any) -> float:
        """Of anything that a modifier, a constraint or a node can point to."""
        if isinstance(data, bpy.types.Object):
            instanced = self.whole(data.instance_collection) if data.instance_collection else -inf
            return max(self.place(data), self.shape(data), instanced)
        if isinstance(data, bpy.types.Collection):
            return self._once(self._collection, data)
        if isinstance(data, bpy.types.NodeTree):
            return self._once(self._nodes, data)
        if isinstance(data, bpy.types.Image):
            return inf if data.source in ("MOVIE", "SEQUENCE") else -inf
        if isinstance(data, bpy.types.Texture):
            return max(keys_end(data), self._pointed(data))
        return -inf if isinstance(data, bpy.types.Material | bpy.types.VectorFont | bpy.types.Action) else inf

    def _once(self, find: Callable[[Any], float], data: Any) -> float:
        key = (find.__name__, data)
        if key not in self._known:
            self._known[key] = inf  # what a circle of dependencies gets
            self._known[key] = find(data)
        return self._known[key]

    def _place(self, obj: Any) -> float:
        if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not _is_held(obj):
            self.rigid_bodies.append(obj)
            return inf
        ends = [keys_end(obj, lambda path: path in TRANSFORM_PATHS or path.startswith(("constraints", "rigid_body")))]
        ends += [self._constraint(each, obj) for each in obj.constraints]
        if parent := obj.parent:
            is_plain = obj.parent_type == "OBJECT" and parent.type != "CURVE"
            ends.append(self.place(parent) if is_plain else self.whole(parent))
        return max(ends)

    def _shape(self, obj: Any) -> float:
        ends = [keys_end(obj, lambda path: path not in TRANSFORM_PATHS and not path.startswith(("hide_", "constr")))]
        if data := obj.data:
            ends.append(keys_end(data))
            if keys := getattr(data, "shape_keys", None):
                ends.append(keys_end(keys))
        if obj.type == "META":
            return inf  # it melts into its whole family
        others = [other for each in obj.modifiers for other in _pointers(each)]
        for modifier in obj.modifiers:
            if modifier.type not in TIMELESS_MODIFIERS:
                return inf
            if modifier.type == "NODES":
                others += _node_inputs(modifier)
            if getattr(modifier, "texture_coords", "") == "GLOBAL":
                ends.append(self.place(obj))
        if obj.type in ("CURVE", "FONT", "SURFACE"):
            others += _pointers(obj.data)
        if obj.instance_type in ("VERTS", "FACES"):
            others += obj.children
        if obj.parent_type in ("ARMATURE", "LATTICE") and obj.parent:
            others.append(obj.parent)
        constraints = [each for bone in obj.pose.bones for each in bone.constraints] if obj.pose else []
        ends += [self._constraint(each, obj) for each in constraints]
        ends += [self.whole(other) for other in others if other != obj]
        if constraints or others:  # they may be seen from where it is
            ends.append(self.place(obj))
        return max(ends)

    def _constraint(self, constraint: Any, owner: Any) -> float:
        if constraint.type in _TIMED_CONSTRAINTS:
            return inf
        targets = [*_pointers(constraint), *(each.target for each in getattr(constraint, "targets", ()))]
        return max((self.whole(target) for target in targets if target and target != owner), default=-inf)

    def _collection(self, collection: Any) -> float:
        return max(map(self.whole, collection.all_objects), default=-inf)

    def _nodes(self, tree: Any) -> float:
        ends = [keys_end(tree)]
        for node in tree.nodes:
            if any(word in node.bl_idname for word in _TIMED_NODES):
                return inf
            ends.append(self._pointed(node))
            ends += [self._pointed(socket) for socket in node.inputs]
        return max(ends)

    def _pointed(self, holder: Any) -> float:
        return max(map(self.whole, _pointers(holder)), default=-inf)


def _is_held(obj: Any) -> bool:
    """Whether a rigid body follows its keys throughout."""
    return obj.rigid_body.kinematic and "rigid_body.kinematic" not in animated_paths(obj)


def keys_end(owner: Any, counts: Callable[[str], bool] = lambda path: True) -> float:
    """Returns the frame from which the keys and drivers on these paths of some data change nothing."""
    data = owner.animation_data
    if data is None:
        return -inf
    if any(counts(driver.data_path) for driver in data.drivers):
        return inf
    ends = [-inf]
    for user in actions.players(owner):
        for curve in actions.curves_of(user.action, actions.slot_of(user)):
            if counts(curve.data_path):
                is_endless = len(curve.modifiers) or curve.extrapolation != "CONSTANT"
                ends.append(user.frame_end + 1 if user != data else inf if is_endless else curve.range()[1])
    return max(ends)


def _pointers(holder: Any) -> list[Any]:
    """The data-blocks that the settings of a modifier, constraint, node or the like point to."""
    return [found for name in _pointer_names(type(holder)) if (found := getattr(holder, name)) is not None]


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
