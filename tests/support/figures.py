"""A character for the solvers alone, with no Blender."""

import numpy as np
from footwork.scene.rig import mannequin_shape
from footwork.solvers.character.attire import Attire
from footwork.solvers.character.build import build_character
from footwork.solvers.character.detect import detect_roles
from footwork.solvers.skeleton import Skeleton, Skin


def skeleton(turn=None, scale=1.0, rename=str):
    bones = mannequin_shape.bones()
    names = [bone.name for bone in bones]
    matrix = scale * (np.eye(3) if turn is None else turn)
    heads, tails = (np.array([getattr(bone, end) for bone in bones]) @ matrix.T for end in ("head", "tail"))
    parents = tuple(names.index(bone.parent) if bone.parent else -1 for bone in bones)
    return Skeleton(tuple(map(rename, names)), parents, heads, tails, np.tile(matrix / scale, (len(bones), 1, 1)))


def character(rig=None):
    rig = rig or skeleton()
    bare = Attire(Skin.empty(), Skin.empty(), frozenset(), {})
    return build_character(rig, bare, detect_roles(rig, Skin.empty()), np.vstack([np.eye(3), -np.eye(3)]))
