"""Flat colours that look the same in the viewport and in every render engine."""

from typing import Any

import bpy


def plain_material(name: str, colour: tuple[float, ...]) -> Any:
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = colour, 0.6
    for node in material.node_tree.nodes if material.node_tree else ():
        if node.type == "BSDF_PRINCIPLED":
            node.inputs[0].default_value = colour
    return material
