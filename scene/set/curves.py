"""Curve objects as paths."""

from itertools import pairwise
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.footprints.route import arc_lengths
from ..clock import first_frame
from ..space import NotANumberError, in_metres, metres_per_unit, read_array, transform
from .playing import Player, playing

_RESOLUTION = 32  # points to each span of a spline


def read_path(curve: Any, scene: Any, frame: int | None = None) -> Array:
    """Returns the longest stroke as a (point, xyz) polyline, on a frame that is by default the scene's first.

    It has its modifiers, but no bevel, nor any modifier that would give it faces.
    """
    if curve.type != "CURVE":
        raise FootworkError("it is not a curve; choose a Bézier, NURBS or poly curve.")
    if curve.mode == "EDIT":
        curve.update_from_editmode()
    with playing(scene) as player:
        bare = player.add(curve, as_double=True)
        bare.data = _bare(player.copy(curve.data))
        for modifier, shown in zip(bare.modifiers, curve.modifiers, strict=True):
            modifier.show_viewport = shown.show_viewport
        _keep_strokes(bare, player)
        for modifier in (*reversed(bare.modifiers[:-1]), None):
            player.go_to(first_frame(scene) if frame is None else frame)
            matrix = in_metres(player.seen(curve).matrix_world, scene)
            points, edges = _strokes_of(player.depsgraph)
            if len(edges) or modifier is None:
                break
            modifier.show_viewport = False
    if not np.isfinite(matrix).all() or not np.isfinite(points).all():
        raise NotANumberError(f'the curve "{curve.name}", or a point of it,')
    if not len(edges):
        raise FootworkError("it is empty; give it at least two points.")
    strokes = np.split(edges, np.flatnonzero(edges[1:, 0] != edges[:-1, 1]) + 1)
    paths = (transform(matrix, points[np.r_[stroke[0, 0], stroke[:, 1]]]) for stroke in strokes)
    return max(paths, key=lambda path: arc_lengths(path)[-1])


def _bare(data: Any) -> Any:
    data.dimensions = "3D"
    data.bevel_object = data.taper_object = None
    data.bevel_depth = data.extrude = data.offset = data.bevel_factor_start = 0
    data.bevel_factor_end = 1
    for spline in data.splines:
        spline.resolution_u = _RESOLUTION
    return data


def _keep_strokes(curve: Any, player: Player) -> None:
    """Adds a last modifier that makes one mesh of edges from whatever the others give: curves, edges or instances."""
    tree: Any = bpy.data.node_groups.new("Footwork", "GeometryNodeTree")
    player.made.append(tree)
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeRealizeInstances", "GeometryNodeCurveToMesh", "GeometryNodeJoinGeometry")
    nodes = [tree.nodes.new(kind) for kind in (*kinds, "NodeGroupOutput")]
    for source, sink in (*pairwise(nodes), (nodes[1], nodes[3])):
        tree.links.new(source.outputs[0], sink.inputs[0])
    curve.modifiers.new("Footwork", "NODES").node_group = tree


def _strokes_of(depsgraph: Any) -> tuple[Array, Array]:
    """The points and edges of the mesh in a dependency graph. There are none if it has faces."""
    for instance in depsgraph.object_instances:
        mesh = instance.object.data
        if isinstance(mesh, bpy.types.Mesh) and not len(mesh.polygons):
            return read_array(mesh.vertices, "co", (3,)), read_array(mesh.edges, "vertices", (2,), np.int32)
    return np.zeros((0, 3)), np.zeros((0, 2), dtype=int)


def add_curve(name: str, points: Array, scene: Any, is_smooth: bool = True) -> Any:
    """A Bézier curve through these points, or a poly curve."""
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    spline, places = data.splines.new("BEZIER" if is_smooth else "POLY"), (points - points[0]) / metres_per_unit(scene)
    knots: Any = spline.bezier_points if is_smooth else spline.points
    knots.add(len(points) - 1)
    for knot, point in zip(knots, places, strict=True):
        knot.co = point if is_smooth else (*point, 1)
        if is_smooth:
            knot.handle_left_type = knot.handle_right_type = "AUTO"
    curve = bpy.data.objects.new(name, data)
    curve.location = points[0] / metres_per_unit(scene)
    scene.collection.objects.link(curve)
    return curve
