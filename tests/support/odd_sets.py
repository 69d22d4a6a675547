"""Walls that are hard to read, and what Blender's renderer makes of them.

Each function puts one across the way from the origin to (4, 0), about x = 2, and returns the object of the set.
"""

import bpy
import numpy as np
from footwork.demo.sets import add_obstacle, add_prop

from . import stage

SIZE = (0.3, 2, 2)
SIDE = 6  # metres from the way, where a wall that moves begins
ARRIVES = 21  # the frame from which it is across the way


def plain():
    return add_obstacle("Wall", (2, 0), SIZE)


def collection_in(parent, name="Part"):
    collection = bpy.data.collections.new(name)
    parent.children.link(collection)
    return collection


def moved_to(obj, collection):
    for own in obj.users_collection:
        own.objects.unlink(obj)
    collection.objects.link(obj)
    return obj


def instance_of(collection):
    """An obstacle that shows a collection, which is in no scene."""
    stand_in = plain()
    obstacles = stand_in.users_collection[0]
    bpy.data.objects.remove(stand_in)
    instance = moved_to(stage.empty("Wall", (2, 0, 0)), obstacles)
    instance.instance_type = "COLLECTION"
    instance.instance_collection = collection
    return instance


def kit():
    """A collection that holds a wall away from the origin, and the wall."""
    collection = bpy.data.collections.new("Kit")
    collection.instance_offset = (10, 0, 0)
    return collection, add_prop("Panel", (10, 0), SIZE, collection=collection)


def nodes_on(obj, *kinds):
    """Returns a new tree's nodes, from its input to its output, with the geometry led through the first of these."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    nodes = [tree.nodes.new(kind) for kind in ("NodeGroupInput", *kinds, "NodeGroupOutput")]
    tree.links.new(nodes[0].outputs[0], nodes[1].inputs[0])
    tree.links.new(nodes[1].outputs[0], nodes[-1].inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, nodes[1:-1]


def slide(obj, path="location", axis=1):
    start = np.array(getattr(obj, path))
    stage.key(obj, path, {1: start + SIDE * np.eye(3)[axis], ARRIVES: start})
    return obj


def hidden_instance():
    wall = instance_of(kit()[0])
    wall.hide_set(True)
    return wall


def disabled_instance():
    wall = instance_of(kit()[0])
    wall.hide_viewport = True
    return wall


def instance_of_a_disabled_bevelled_wall():
    collection, panel = kit()
    panel.modifiers.new("Bevel", "BEVEL")
    panel.hide_viewport = True
    add_prop("Proxy", (10, 3), SIZE, collection=collection).hide_render = True
    return instance_of(collection)


def nested_mirrored_instance():
    inner = moved_to(stage.empty("Inner"), outer := bpy.data.collections.new("Outer"))
    inner.instance_type = "COLLECTION"
    inner.instance_collection = kit()[0]
    inner.scale.y = -1.2
    return instance_of(outer)


def node_instances():
    wall = plain()
    tree, (instancer, cube) = nodes_on(wall, "GeometryNodeInstanceOnPoints", "GeometryNodeMeshCube")
    cube.inputs["Size"].default_value = (0.1, 2.2, 2)
    tree.links.new(cube.outputs[0], instancer.inputs["Instance"])
    return wall


def hidden_node_instances():
    wall = node_instances()
    wall.hide_set(True)
    return wall


def disabled_node_instances():
    wall = node_instances()
    wall.hide_viewport = True
    return wall


def disabled_vertex_instances():
    wall = plain()
    wall.instance_type = "VERTS"
    wall.show_instancer_for_render = False
    wall.hide_viewport = True
    add_obstacle("Panel", (0, 0), (0.1, 2.2, 1.5)).parent = wall
    return wall


def in_a_disabled_collection():
    wall = plain()
    wall.modifiers.new("Bevel", "BEVEL")
    moved_to(wall, collection_in(bpy.context.scene.footwork.obstacles)).users_collection[0].hide_viewport = True
    return wall


def arrayed_for_renders():
    wall = add_obstacle("Wall", (2, -0.9), (0.3, 0.2, 2))
    array = wall.modifiers.new("Array", "ARRAY")
    array.count = 10
    array.relative_offset_displace = (0, 1, 0)
    array.show_viewport = False
    return wall


def hidden_bevelled_curve():
    rail = stage.poly_curve([(2, -1, 0.9), (2, 1, 0.9)], "Wall")
    rail.data.bevel_depth = 0.3
    stand_in = plain()
    moved_to(rail, stand_in.users_collection[0]).hide_set(True)
    bpy.data.objects.remove(stand_in)
    return rail


def excluded():
    wall = moved_to(plain(), collection_in(bpy.context.scene.footwork.obstacles))
    bpy.context.view_layer.layer_collection.children["Obstacles"].children["Part"].exclude = True
    return wall


def in_an_unrendered_collection():
    outer = collection_in((wall := plain()).users_collection[0])
    outer.hide_render = True
    return moved_to(wall, collection_in(outer, "Inner"))


def unrendered():
    wall = plain()
    wall.hide_render = True
    return wall


def masked_for_renders():
    wall = plain()
    mask = wall.modifiers.new("Mask", "MASK")
    mask.vertex_group = wall.vertex_groups.new().name
    mask.show_viewport = False
    return wall


def ignored():
    wall = plain()
    wall.footwork.prop.passage = "IGNORE"
    return wall


def keyed():
    return slide(plain())


def keyed_while_disabled():
    wall = keyed()
    wall.hide_viewport = True
    return wall


def keyed_out_of_viewports():
    wall = keyed()
    stage.key(wall, "hide_viewport", {1: False, 5: True})
    return wall


def keyed_into_renders():
    wall = plain()
    stage.key(wall, "hide_render", {1: True, ARRIVES: False})
    return wall


def on_a_strip():
    wall = keyed()
    data = wall.animation_data
    data.nla_tracks.new().strips.new("Slide", 1, data.action)
    data.action = None
    return wall


def under_a_disabled_keyed_parent():
    wall = plain()
    wall.parent = slide(stage.empty("Carrier"))
    wall.parent.hide_viewport = True
    return wall


def driven():
    wall = plain()
    wall.driver_add("location", 1).driver.expression = f"{SIDE} * max(0, ({ARRIVES} - frame) / {ARRIVES - 1})"
    return wall


def driven_by_a_keyed_property():
    wall = plain()
    wall["away"] = float(SIDE)
    wall.keyframe_insert('["away"]', frame=1)
    wall["away"] = 0.0
    wall.keyframe_insert('["away"]', frame=ARRIVES)
    driver = wall.driver_add("location", 1).driver
    target = driver.variables.new().targets[0]
    target.id = wall
    target.data_path = '["away"]'
    driver.expression = "var"
    return wall


def _track():
    track = stage.poly_curve([(0, SIDE), (0, 0)], "Track")
    track.data.use_path = True
    stage.key(track.data, "eval_time", {1: 0, ARRIVES: 100})
    return track


def following_a_path():
    wall = plain()
    wall.constraints.new("FOLLOW_PATH").target = _track()
    return wall


def parented_to_a_path():
    wall = plain()
    wall.parent = _track()
    return wall


def keyed_as_an_instance():
    return slide(instance_of(kit()[0]))


def keyed_in_an_instance():
    collection, panel = kit()
    slide(panel)
    return instance_of(collection)


def moved_by_the_time_in_nodes():
    wall = plain()
    kinds = ("GeometryNodeSetPosition", "GeometryNodeInputSceneTime", "ShaderNodeMapRange", "ShaderNodeCombineXYZ")
    tree, (setter, time, mapping, vector) = nodes_on(wall, *kinds)
    for socket, value in zip(mapping.inputs[1:5], (1, ARRIVES, SIDE, 0), strict=True):
        socket.default_value = value
    tree.links.new(time.outputs["Frame"], mapping.inputs[0])
    tree.links.new(mapping.outputs[0], vector.inputs[1])
    tree.links.new(vector.outputs[0], setter.inputs["Offset"])
    return wall


def moved_by_an_object_in_nodes():
    wall = plain()
    tree, (setter, info) = nodes_on(wall, "GeometryNodeSetPosition", "GeometryNodeObjectInfo")
    socket = tree.interface.new_socket("Handle", in_out="INPUT", socket_type="NodeSocketObject")
    tree.links.new(tree.nodes[0].outputs["Handle"], info.inputs[0])
    tree.links.new(info.outputs["Location"], setter.inputs["Offset"])
    handle = slide(stage.empty("Handle"))
    if hasattr(wall.modifiers[0], "properties"):
        getattr(wall.modifiers[0].properties.inputs, socket.identifier).value = handle
    else:
        wall.modifiers[0][socket.identifier] = handle
    wall.update_tag()
    return wall


def hooked():
    wall = plain()
    hook = wall.modifiers.new("Hook", "HOOK")
    hook.object = stage.empty("Handle", wall.location)
    hook.matrix_inverse.identity()
    hook.vertex_indices_set(range(8))
    slide(hook.object)
    return wall


def shape_keyed():
    wall = plain()
    wall.shape_key_add()
    away = wall.shape_key_add()
    for point in away.data:
        point.co.y += SIDE
    stage.key(away, "value", {1: 1, ARRIVES: 0})
    return wall


def _falling():
    wall = plain()
    wall.location.z = 2.2
    bpy.context.scene.frame_end = 30
    return wall


def cloth():
    wall = _falling()
    wall.modifiers.new("Cloth", "CLOTH").point_cache.frame_end = ARRIVES
    return wall


def cloth_that_lands():
    table = add_prop("Table", (2, 0, 1.5), (4, 4, 0.3))
    table.modifiers.new("Collision", "COLLISION")
    table.hide_render = True
    return cloth()


def baked_cloth():
    wall = cloth()
    bpy.ops.ptcache.bake_all()
    return wall


def rigid_body():
    wall = stage.activate(_falling())
    bpy.ops.rigidbody.object_add()
    bpy.context.scene.rigidbody_world.point_cache.frame_end = ARRIVES
    return wall


def baked_rigid_body():
    wall = rigid_body()
    bpy.ops.ptcache.bake_all()
    return wall


STANDING = [
    *(plain, hidden_instance, disabled_instance, instance_of_a_disabled_bevelled_wall, nested_mirrored_instance),
    *(node_instances, hidden_node_instances, disabled_node_instances, disabled_vertex_instances),
    *(in_a_disabled_collection, arrayed_for_renders, hidden_bevelled_curve),
]
ABSENT = [excluded, in_an_unrendered_collection, unrendered, masked_for_renders]
MOVING = [
    *(keyed, keyed_while_disabled, keyed_out_of_viewports, keyed_into_renders, on_a_strip, driven),
    *(under_a_disabled_keyed_parent, following_a_path, parented_to_a_path, keyed_as_an_instance, keyed_in_an_instance),
    *(moved_by_the_time_in_nodes, moved_by_an_object_in_nodes, hooked, shape_keyed, driven_by_a_keyed_property),
]
SIMULATED = [cloth, cloth_that_lands, baked_cloth, rigid_body, baked_rigid_body]


def rendered_middles(frame):
    """Returns the (triangle, xyz) middles of all that a render engine is given on a frame."""
    found = [np.zeros((0, 3))]

    class Probe(bpy.types.RenderEngine):
        bl_idname = bl_label = "PROBE"

        def render(self, depsgraph):
            for instance in depsgraph.object_instances:
                if instance.show_self and isinstance(mesh := instance.object.data, bpy.types.Mesh):
                    found.extend((instance.matrix_world @ triangle.center)[:] for triangle in mesh.loop_triangles)

    scene = bpy.context.scene
    if scene.camera is None:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
    engine = scene.render.engine
    bpy.utils.register_class(Probe)
    scene.render.engine = "PROBE"
    scene.render.resolution_percentage = 1
    scene.frame_set(frame)
    bpy.ops.render.render()
    scene.render.engine = engine
    bpy.utils.unregister_class(Probe)
    return np.vstack(found)


def overridden(rig, folder):
    """Saves the character as a library, and returns its editable override in a new scene."""
    home = collection_in(bpy.context.scene.collection, "Hero")
    for obj in (rig, *rig.children):
        moved_to(obj, home)
    bpy.data.libraries.write(str(folder / "hero.blend"), {home})
    scene = stage.fresh_scene()
    with bpy.data.libraries.load(str(folder / "hero.blend"), link=True) as (_, wanted):
        wanted.collections = ["Hero"]
    local = wanted.collections[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    return next(obj for obj in local.objects if obj.type == "ARMATURE")
