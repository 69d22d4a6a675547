"""A plain copy of a character in a scene of its own, for Blender's exporters to write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from ..solvers.arrays import Array
from ..solvers.errors import FootworkError
from ..solvers.games.skeleton import GameSkeleton
from ..solvers.rig.channels import Channel
from .keys import actions, nla
from .rig.skin import in_armature_space, skinned_meshes
from .set.members import rendered_objects

FORMATS = {".glb": "GLB", ".gltf": "GLTF_SEPARATE", ".fbx": "FBX"}


def hung_meshes(rig: Any, scene: Any) -> dict[Any, str]:
    """Those that render and hang from a bone, or from something that does, each with that bone."""
    tops = [obj for obj in rig.children if obj.parent_type == "BONE" and obj.parent_bone in rig.data.bones]
    shown = rendered_objects(scene) if tops else ()
    hung = {obj: top.parent_bone for top in tops for obj in (top, *top.children_recursive)}
    return {obj: bone for obj, bone in hung.items() if obj.type == "MESH" and obj in shown and not obj.hide_render}


class Puppet:
    def __init__(self, stage: Any, armature: Any) -> None:
        self.stage, self.armature = stage, armature
        self.actions: list[Any] = []

    def add_bones(self, skeleton: GameSkeleton) -> None:
        self.stage.view_layers[0].objects.active = self.armature
        bpy.ops.object.mode_set(mode="EDIT")
        bones = [self.armature.data.edit_bones.new(name) for name in skeleton.names]
        for bone, parent, rest, length in zip(bones, skeleton.parents, skeleton.rests, skeleton.lengths, strict=True):
            bone.tail = 0, length, 0
            bone.matrix = Matrix(rest.tolist())
            bone.parent = bones[parent] if parent >= 0 else None
        bpy.ops.object.mode_set(mode="OBJECT")

    def add_meshes(self, rig: Any, scene: Any, placing: Array) -> None:
        """`placing` takes the rig's armature space to the puppet's."""
        hung = hung_meshes(rig, scene)
        for obj in dict.fromkeys([*skinned_meshes(rig, scene), *hung]):
            copy = obj.copy()
            self.stage.collection.objects.link(copy)
            copy.name = f"{obj.name} Mesh"
            copy.animation_data_clear()
            copy.constraints.clear()
            copy.property_unset("footwork")
            copy.hide_viewport = False
            copy.parent, copy.parent_type, copy.parent_bone = self.armature, "OBJECT", ""
            skinning = [each for each in copy.modifiers if each.type == "ARMATURE" and each.object == rig]
            above = Matrix.Identity(4)
            if not skinning and obj in hung:
                bone = self.armature.data.bones[hung[obj]]
                copy.parent_type, copy.parent_bone = "BONE", bone.name
                above = bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
            elif not skinning:  # Blender's oldest way to skin, which the exporters do not know
                skinning = [copy.modifiers.new("Armature", "ARMATURE")]
            for modifier in skinning:
                modifier.object, modifier.show_viewport = self.armature, True
            copy.matrix_parent_inverse.identity()
            copy.delta_location = copy.delta_rotation_euler = 0, 0, 0
            copy.delta_rotation_quaternion, copy.delta_scale = (1, 0, 0, 0), (1, 1, 1)
            copy.matrix_basis = above.inverted() @ Matrix(placing.tolist()) @ in_armature_space(obj, rig)

    def add_clip(self, name: str, channels: list[Channel]) -> None:
        """Both exporters can name a clip after a track, and tracks need not differ from the file's actions."""
        count = len(channels[0].values)
        self.actions.append(action := actions.new_action("Footwork", self.armature))
        actions.write_channels(action, channels, 0, count)
        track = nla.new_track(self.armature.animation_data or self.armature.animation_data_create(), name)
        nla.add_strip(track, name, action, None, (0, count - 1))
        self.stage.frame_end = max(self.stage.frame_end, count - 1)

    def write(self, path: Path) -> None:
        try:
            if FORMATS[path.suffix.lower()] == "FBX":
                self._write_fbx(path)
            else:
                self._write_gltf(path)
        except AttributeError as error:
            raise FootworkError("Blender's glTF or FBX add-on is off; turn it on in the Preferences.") from error
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise FootworkError(f'Blender could not write "{path.name}" ({cause}); try the other format.') from error

    def _write_gltf(self, path: Path) -> None:
        self.stage.render.fps_base = 1 / self.stage.render.fps_base  # the exporter multiplies by it, and should divide
        meshes = [obj for obj in self.stage.objects if obj.type == "MESH"]
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format=FORMATS[path.suffix.lower()],
            use_active_scene=True,
            export_extras=True,
            export_apply=any(each.type != "ARMATURE" for obj in meshes for each in obj.modifiers),
            export_animation_mode="NLA_TRACKS",
            export_morph_animation=False,
            export_optimize_animation_size=True,
            will_save_settings=False,
        )

    def _write_fbx(self, path: Path) -> None:
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            apply_scale_options="FBX_SCALE_ALL",
            use_custom_props=True,
            add_leaf_bones=False,
            bake_anim_use_nla_strips=True,
            bake_anim_use_all_actions=False,
            bake_anim_simplify_factor=0,
        )


@contextmanager
def _current(stage: Any) -> Iterator[None]:
    """The glTF exporter changes the window's scene, so an override alone is not enough."""
    context: Any = bpy.context
    window = context.window or context.window_manager.windows[0]
    scene, layer = window.scene, window.view_layer
    window.scene = stage
    try:
        with context.temp_override(window=window, scene=stage, view_layer=stage.view_layers[0]):
            yield
    finally:
        window.scene, window.view_layer = scene, layer


@contextmanager
def puppet(name: str, scene: Any) -> Iterator[Puppet]:
    stage = bpy.data.scenes.new(name)
    data = bpy.data.armatures.new(f"{name} Skeleton")
    made = Puppet(stage, bpy.data.objects.new(f"{name} Skeleton", data))
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        stage.frame_start = stage.frame_end = stage.frame_current = 0
        stage.collection.objects.link(made.armature)
        with _current(stage):
            yield made
    finally:
        bpy.data.batch_remove({stage, data, made.armature, *stage.collection.objects, *made.actions})
