"""Curve objects as paths."""

from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.footprints.route import arc_lengths
from ..space import in_metres, metres_per_unit, read_array, transform


def read_path(curve: Any, scene: Any) -> Array:
    """The longest spline as a (point, xyz) polyline, whatever its bevel and resolution."""
    if curve.type != "CURVE":
        raise FootworkError("it is not a curve; choose a Bézier, NURBS or poly curve.")
    if curve.mode == "EDIT":
        curve.update_from_editmode()
    data = curve.data.copy()
    bare = bpy.data.objects.new("Footwork Path", data)
    try:
        data.dimensions = "3D"
        data.bevel_object = data.taper_object = None
        data.bevel_depth = data.extrude = data.offset = data.bevel_factor_start = 0
        data.bevel_factor_end = 1
        for spline in data.splines:
            spline.resolution_u = 32
        mesh = bare.to_mesh()
        if mesh is None or not len(mesh.edges):
            raise FootworkError("it is empty; give it at least two points.")
        points = transform(in_metres(curve.matrix_world, scene), read_array(mesh.vertices, "co", (3,)))
        edges = read_array(mesh.edges, "vertices", (2,), np.int32)
    finally:
        bpy.data.objects.remove(bare)
        bpy.data.curves.remove(data)
    strokes = np.split(edges, np.flatnonzero(edges[1:, 0] != edges[:-1, 1]) + 1)
    return max(
        (points[np.r_[stroke[0, 0], stroke[:, 1]]] for stroke in strokes), key=lambda path: arc_lengths(path)[-1]
    )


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
