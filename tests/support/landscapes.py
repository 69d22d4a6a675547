"""Sets of a real size: rolling terrain, and forests of instances."""

import bpy
import numpy as np
from footwork.demo.sets import add_ground, add_obstacle


def hills(triangles, size=100.0):
    """Rolling ground round the origin, at which it is level and at height 0."""
    side = round(np.sqrt(triangles / 2))
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side, size=size, calc_uvs=False)
    ground = add_ground(bpy.context.object)
    points = np.empty((len(ground.data.vertices), 3), dtype=np.float32)
    ground.data.vertices.foreach_get("co", points.ravel())
    points[:, 2] = 0.5 * (1 - np.cos(points[:, 0] / 4) * np.cos(points[:, 1] / 5))
    ground.data.vertices.foreach_set("co", points.ravel())
    ground.data.update()
    bpy.context.view_layer.update()
    return ground


def tree_places(count):
    """One to 16 m², from the origin outward. The first stands on the way along +X."""
    side = int(np.ceil(np.sqrt(count))) + 2
    cells = np.array(list(np.ndindex(side, side))) - side // 2
    cells = cells[np.argsort(np.abs(cells).max(axis=1), kind="stable")][:count]
    jitter = np.random.default_rng(0).uniform(-0.5, 0.5, (count, 2)) * (np.arange(count) > 0)[:, None]
    return np.pad(4.0 * cells + (2, 0) + jitter, ((0, 0), (0, 1)))


def tree():
    """A trunk under a crown, of 1,300 triangles, in no collection."""
    bpy.ops.mesh.primitive_cylinder_add(vertices=12, radius=0.2, depth=3, location=(0, 0, 1.5))
    trunk = bpy.context.object
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4, radius=1.3, location=(0, 0, 4))
    trunk.select_set(True)
    bpy.context.view_layer.objects.active = trunk
    bpy.ops.object.join()
    bpy.ops.object.transform_apply()
    trunk.name = "Tree"
    trunk.users_collection[0].objects.unlink(trunk)
    return trunk


def forest(count, kind="nodes"):
    """As instances of Geometry Nodes, as Empties that instance a collection, or as objects that share a mesh."""
    model, places = tree(), tree_places(count)
    holder = add_obstacle("Forest", (0, 0), (1, 1, 1))
    if kind == "nodes":
        holder.data = bpy.data.meshes.new("Places")
        holder.data.from_pydata(places.tolist(), [], [])
        holder.matrix_basis.identity()
        holder.modifiers.new("Trees", "NODES").node_group = _on_points(model)
    else:
        bpy.data.objects.remove(holder)
        group = bpy.data.collections.new("Tree")
        group.objects.link(model)
        for number, place in enumerate(places):
            copy = bpy.data.objects.new(f"Tree {number}", model.data if kind == "objects" else None)
            copy.location = place
            if kind == "collections":
                copy.instance_type, copy.instance_collection = "COLLECTION", group
            bpy.context.scene.footwork.obstacles.objects.link(copy)
    bpy.context.view_layer.update()
    return places


def _on_points(model):
    nodes = bpy.data.node_groups.new("Trees", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        nodes.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints", "NodeGroupOutput"
    given, info, instancing, result = map(nodes.nodes.new, kinds)
    info.inputs["Object"].default_value = model
    nodes.links.new(given.outputs[0], instancing.inputs["Points"])
    nodes.links.new(info.outputs["Geometry"], instancing.inputs["Instance"])
    nodes.links.new(instancing.outputs[0], result.inputs[0])
    return nodes
