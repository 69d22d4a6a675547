"""Builds the mannequin as Blender objects."""

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..materials import plain_material
from ..space import metres_per_unit
from . import hound_shape, mannequin_shape
from .lofting import Bone, Surface

_KINDS: dict[str, tuple[str, Any]] = {"BIPED": ("Mannequin", mannequin_shape), "QUADRUPED": ("Hound", hound_shape)}


def build_mannequin(context: Any, kind: str) -> Any:
    """Adds it at the 3D cursor, and makes its armature the only selected object."""
    name, shape = _KINDS[kind]
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for obj in context.selected_objects:
        obj.select_set(False)
    scale = 1 / metres_per_unit(context.scene)
    rig: Any = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    rig.location, rig.data.display_type = context.scene.cursor.location, "STICK"
    context.collection.objects.link(rig)
    context.view_layer.objects.active = rig
    rig.select_set(True)
    _add_bones(rig, shape.bones(), scale)
    body = _body(name, shape.surfaces(), scale)
    body.parent = rig
    body.modifiers.new("Armature", "ARMATURE").object = rig
    context.collection.objects.link(body)
    return rig


def _add_bones(rig: Any, plans: list[Bone], scale: float) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for plan in plans:
        bone = bones.new(plan.name)
        bone.head, bone.tail = Vector(plan.head) * scale, Vector(plan.tail) * scale
        bone.parent, bone.use_deform = bones.get(plan.parent), bool(plan.parent)
        bone.use_connect = bool(plan.parent) and (bone.parent.tail - bone.head).length < 1e-6
        upright = abs(bone.vector.normalized().z) > 0.7
        bone.align_roll((0, -1, 0) if upright else (0, 0, 1))
    bpy.ops.object.mode_set(mode="OBJECT")


def _body(title: str, surfaces: list[Surface], scale: float) -> Any:
    mesh = bpy.data.meshes.new(f"{title} Body")
    body = bpy.data.objects.new(mesh.name, mesh)
    points: list[list[float]] = []
    faces: list[list[int]] = []
    materials: list[int] = []
    numbers = []
    for surface in surfaces:
        index = len(points) + np.arange(surface.rings[..., 0].size).reshape(surface.rings.shape[:2])
        turned = np.roll(index, -1, axis=1)
        quads = np.stack([index[:-1], turned[:-1], turned[1:], index[1:]], axis=-1).reshape(-1, 4)
        points += (surface.rings.reshape(-1, 3) * scale).tolist()
        faces += [*quads.tolist(), index[0, ::-1].tolist(), index[-1].tolist()]
        materials += [int(surface.is_joint)] * (len(quads) + 2)
        numbers.append(index)
    mesh.from_pydata(points, [], faces)
    mesh.shade_smooth()
    mesh.materials.append(plain_material("Mannequin Skin", (0.85, 0.55, 0.27, 1)))
    mesh.materials.append(plain_material("Mannequin Joints", (0.09, 0.08, 0.09, 1)))
    mesh.polygons.foreach_set("material_index", materials)
    for surface, index in zip(surfaces, numbers, strict=True):
        for name, weights in surface.weights.items():
            group = body.vertex_groups.get(name) or body.vertex_groups.new(name=name)
            for ring, weight in zip(index.tolist(), np.broadcast_to(weights, len(index)), strict=True):
                if weight > 1e-3:
                    group.add(ring, weight, "REPLACE")
    return body
