"""Clothes, hair and weapons for any character, made to its size. No name says what they are."""

from itertools import pairwise

import bmesh
import bpy
import numpy as np

from . import rigs
from .stage import activate

_AROUND = np.linspace(0, 2 * np.pi, 16, endpoint=False)


class Tailor:
    """Works in the world, with X forward, Y left and Z up from the floor under the hips."""

    def __init__(self, rig, character):
        self.rig, self.leg, self.character = rig, character.leg, character
        self.names = character.stance.roles.to_names(character.stance.rig)
        self.axes = character.stance.upright
        hips = (self._world("left_thigh") + self._world("right_thigh")) / 2
        floor = self._world("left_foot") - character.soles[0].ankle[2] * self.axes[2]
        self.origin = hips - ((hips - floor) @ self.axes[2]) * self.axes[2]
        self.hips = self.at("left_thigh")[2]
        self.waist = 1.1 * max(character.girths[0].max(), 0.9 * character.hip_width)

    def _world(self, role):
        return np.array(self.rig.matrix_world @ self.rig.data.bones[self.names[role]].head_local)

    def at(self, role):
        return self.axes @ (self._world(role) - self.origin)

    def _cone(self, hem, flare):
        levels = zip(np.linspace(self.hips + 0.1 * self.leg, hem, 6), np.linspace(1, flare, 6), strict=True)
        circle = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)]) * self.waist
        return [np.array([np.column_stack([circle * wide, np.full(len(circle), z)]) for z, wide in levels])]

    def gown(self):
        return self._cone(0.005, 2.6), "pelvis"

    def skirt(self):
        return self._cone(0.6 * self.hips, 2.2), "pelvis"

    def cape(self):
        levels = zip(np.linspace(self.at("left_upper_arm")[2], 0.03, 8), np.linspace(1, 2.6, 8), strict=True)
        behind = np.linspace(0.6 * np.pi, 1.4 * np.pi, 12)
        arc = np.column_stack([np.cos(behind), np.sin(behind)]) * self.waist
        return [np.array([np.column_stack([arc * wide, np.full(len(arc), z)]) for z, wide in levels])], "chest"

    def sword(self):
        wrist, elbow = self.at("right_hand"), self.at("right_forearm")
        along = np.outer(np.linspace(-0.1, 1.1, 8), (self.leg, 0, 0)) + wrist + 0.3 * (wrist - elbow)
        return [along[:, None] + 0.03 * self.leg * np.c_[0 * _AROUND, np.cos(_AROUND), np.sin(_AROUND)]], "right_hand"

    def hair(self):
        stance = self.character.stance
        top = self.at("head") + (0, 0, 0.8 * self.character.outlines[stance.head, :, 2].max())
        half = self.character.girths[stance.head, 1]
        ring = 0.05 * self.leg * np.c_[np.cos(_AROUND), np.sin(_AROUND), 0 * _AROUND]
        root, tip = np.array([(0, half, top[2]), (-2 * self.waist, 2 * self.waist, 0.4 * self.hips)])
        return [np.linspace(root, tip, 7)[:, None] * (1, side, 1) + ring for side in (1, -1)], "head"

    def add(self, kind, on_own_bones=False, is_joined=False):
        """Returns the new mesh, or the body's that it was joined with."""
        grids, role = getattr(self, kind)()
        inverse = np.array(self.rig.matrix_world.inverted())
        grids = [(grid @ self.axes + self.origin) @ inverse[:3, :3].T + inverse[:3, 3] for grid in grids]
        points, faces = np.vstack([grid.reshape(-1, 3) for grid in grids]), []
        for rows in np.arange(len(points)).reshape(len(grids), *grids[0].shape[:2]):
            rows = rows if kind == "cape" else np.c_[rows, rows[:, 0]]
            faces += np.stack([rows[:-1, :-1], rows[:-1, 1:], rows[1:, 1:], rows[1:, :-1]], -1).reshape(-1, 4).tolist()
        body = next(obj for obj in bpy.data.objects if obj.find_armature() == self.rig)
        obj = bpy.data.objects.new("Plane", bpy.data.meshes.new("Plane"))
        obj.data.from_pydata(points.tolist(), [], faces)
        bpy.context.scene.collection.objects.link(obj)
        obj.parent = obj.modifiers.new("Armature", "ARMATURE").object = self.rig
        if on_own_bones:
            bones = self._add_chains(grids, role, 8 if role == "pelvis" else 2 if kind == "cape" else 1)
        elif role in ("pelvis", "chest"):
            limbs = [f"{side}_{part}" for side in ("left", "right") for part in ("thigh", "shin", "foot")]
            bones = [self.names[each] for each in ("pelvis", "chest", *limbs)]
        else:
            bones = [self.names[role]]
        heads = np.array([self.rig.data.bones[name].head_local for name in bones])
        nearest = np.linalg.norm(points[:, None] - heads, axis=2).argmin(axis=1)
        for at, name in enumerate(bones):
            obj.vertex_groups.new(name=name).add(np.flatnonzero(nearest == at).tolist(), 1, "REPLACE")
        if is_joined:
            activate(body)
            obj.select_set(True)
            bpy.ops.object.join()
        activate(self.rig)
        return body if is_joined else obj

    def _add_chains(self, grids, role, count):
        names = []
        with rigs.editing(self.rig) as bones:
            for grid in grids:
                columns = ((np.arange(count) + 0.5) * grid.shape[1] / count).astype(int)
                for line in grid[:, columns].swapaxes(0, 1) if count > 1 else [grid.mean(axis=1)]:
                    parent = bones[self.names[role]]
                    for head, tail in pairwise(line):
                        bone = bones.new("Bone")
                        bone.head, bone.tail, bone.parent = head, tail, parent
                        names.append(bone.name)
                        parent = bone
        return names


def delete_skin(obj, bones, before=None):
    """Of these bones, among the vertices before that number."""
    groups = {obj.vertex_groups[name].index for name in bones}
    rows = [each.index for each in obj.data.vertices[:before] if any(own.group in groups for own in each.groups)]
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    mesh.verts.ensure_lookup_table()
    bmesh.ops.delete(mesh, geom=[mesh.verts[row] for row in rows])
    mesh.to_mesh(obj.data)
    mesh.free()
