"""The sample creatures, seeded ones of any build, and their figures as measured on the evaluated skin."""

from itertools import combinations, pairwise

import addon_utils
import bpy
import numpy as np
from footwork import api
from mathutils import Matrix, Vector

from . import judge, stage, takes

FILES = {
    "Fox": "rigs/Fox.glb",
    "bird": "creatures/bird-animations.glb",
    "fox": "creatures/fox-animations.glb",
    "dog": "creatures/fox-dog.glb",
    "horse": "creatures/horse-animations.glb",
    "rex": "creatures/kaiju-t-rex.glb",
    "spider": "creatures/spider-animations.glb",
}
RIGIFY = ("Rigify wolf", "Rigify cat", "Rigify horse")


def load(name):
    """Returns the armature, active and with no animation. Fox.glb is in centimetres."""
    stage.fresh_scene()
    return _generated(name.removeprefix("Rigify ")) if name in RIGIFY else add(name)


def add(name):
    if name == "hound":
        return api.add_character("QUADRUPED")
    known = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(stage.shared(f"data/{FILES[name]}")))
    rig = stage.activate(next(obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj not in known))
    rig.animation_data_clear()
    rig.scale *= 0.01 if name == "Fox" else 1
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    bpy.context.view_layer.update()
    return rig


def _leg(top, count, zigzag):
    """The joints of one with so many bones above its paw, and the tip of that."""
    heights = np.linspace(top[2], 0.07 * top[2], count + 1)
    ahead = -zigzag * top[2] * np.r_[0, (-1.0) ** np.arange(count - 1), 0]
    joints = np.column_stack([np.full(count + 1, top[0]), top[1] + ahead, heights])
    return np.vstack([joints, joints[-1] * (1, 1, 0.4) - (0, 0.12 * top[2], 0)])


def seeded(seed):
    """Anything from a dachshund to a giraffe, of boxes, turned any way, and with numbers for names."""
    random = np.random.default_rng(seed)
    hips = np.exp(random.uniform(np.log(0.18), np.log(2.2)))
    length = hips * np.exp(random.uniform(np.log(0.65), np.log(2.4)))
    shoulders = hips * random.uniform(0.85, 1.25)
    half = hips * random.uniform(0.12, 0.24)
    neck = hips * random.uniform(0.25, 1.1) * np.array([0, -0.6, 0.8])
    spine = np.linspace((0, length / 2, 1.05 * hips), (0, -length / 2, 1.05 * shoulders), random.integers(3, 6))
    chains = [(spine, None), (spine[-1] + np.outer([0, 0.5, 1], neck), -1)]
    chains.append((chains[1][0][-1] + np.outer([0, 1], (0, -0.35 * hips, -0.05 * hips)), -1))
    chains.append((spine[0] + np.outer(np.linspace(0.05, 0.7, 4), (0, hips, -0.3 * hips)), 0))
    counts = random.integers(2, 5, 2)
    zigzags = random.uniform(0.04, 0.12), -random.uniform(0, 0.07)
    for y, z, count, zigzag, parent in zip(
        (0.5, -0.5), (hips, shoulders), counts, zigzags, (0, len(spine) - 2), strict=True
    ):
        chains += [(_leg((side * half, y * length, z), count, zigzag), parent) for side in (1, -1)]

    rig = bpy.data.objects.new("Creature", bpy.data.armatures.new("Creature"))
    bpy.context.scene.collection.objects.link(rig)
    stage.activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones, numbers = [], iter(random.permutation(100))
    for joints, parent in chains:
        above = None if parent is None else bones[parent]
        for head, tail in pairwise(joints):
            bone = rig.data.edit_bones.new(f"b{next(numbers)}")
            bone.head, bone.tail, bone.parent, bone.roll = head, tail, above, random.uniform(-3, 3)
            bones.append(above := bone)
    rods = [(bone.name, np.array(bone.head), np.array(bone.tail)) for bone in bones]
    bpy.ops.object.mode_set(mode="OBJECT")
    _add_skin(rig, rods, 0.04 * hips)
    rig.matrix_world = Matrix.Rotation(random.uniform(-np.pi, np.pi), 4, "Z")
    bpy.context.view_layer.update()
    return rig


SPINE = ("spine", None, [(0, 1, 1.5), (0, 0.4, 1.55), (0, -0.3, 1.55), (0, -1, 1.5)])
WRIST = (2.4, -0.9, 2.4)
BUILDS = {  # the name, the parent and the joints of each chain. One that is off the middle has a twin
    "dragon": [
        SPINE,
        ("neck", "spine2", [(0, -1, 1.5), (0, -1.4, 1.8), (0, -1.6, 2.2), (0, -2.1, 2.8), (0, -2.8, 2.7)]),
        ("tail", "spine0", [(0, 1, 1.5), (0, 1.6, 1.3), (0, 2.8, 0.5), (0, 4, 0.07), (0, 4.6, 0.07)]),
        ("hind", "spine0", [(0.35, 1, 1.4), (0.4, 0.7, 0.9), (0.4, 1.15, 0.45), (0.4, 1, 0.1), (0.4, 0.7, 0.05)]),
        ("fore", "spine2", [(0.35, -0.9, 1.35), (0.4, -0.7, 0.8), (0.4, -0.9, 0.12), (0.4, -1.2, 0.05)]),
        ("wing", "spine2", [(0.2, -0.7, 1.75), (1.2, -0.4, 2.1), WRIST]),
        ("first", "wing1", [WRIST, (3.4, -0.6, 2.4), (4.4, 0, 2.3)]),
        ("second", "wing1", [WRIST, (3, 0.1, 2.3), (3.5, 1, 2.2)]),
        ("third", "wing1", [WRIST, (2.3, 0.3, 2.2), (2.2, 1.3, 2.1)]),
    ],
    "lizard": [
        ("spine", None, [(0, 1, 0.5), (0, 0.4, 0.5), (0, -0.3, 0.5), (0, -1, 0.5)]),
        ("neck", "spine2", [(0, -1, 0.5), (0, -1.4, 0.55), (0, -2, 0.55)]),
        ("tail", "spine0", [(0, 1, 0.5), (0, 1.7, 0.4), (0, 2.4, 0.2), (0, 3.2, 0.08)]),
        ("hind", "spine0", [(0.2, 1, 0.5), (0.75, 0.85, 0.52), (0.85, 1, 0.08), (1, 0.75, 0.05)]),
        ("fore", "spine2", [(0.2, -0.9, 0.5), (0.7, -0.75, 0.5), (0.8, -0.9, 0.08), (0.9, -1.15, 0.05)]),
    ],
    "elephant": [
        SPINE,
        ("neck", "spine2", [(0, -1, 1.5), (0, -1.3, 1.6), (0, -1.8, 1.5)]),
        ("nose", "neck1", [(0, -1.8, 1.5), (0, -2, 1.1), (0, -2.05, 0.7), (0, -2.05, 0.3), (0, -2.1, 0.15)]),
        ("tail", "spine0", [(0, 1, 1.5), (0, 1.2, 1.2), (0, 1.25, 0.7)]),
        ("hind", "spine0", [(0.35, 1, 1.4), (0.35, 1, 0.75), (0.35, 1, 0.12), (0.35, 0.85, 0.05)]),
        ("fore", "spine2", [(0.35, -0.9, 1.4), (0.35, -0.9, 0.75), (0.35, -0.9, 0.12), (0.35, -1.05, 0.05)]),
    ],
}


def built(name):
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    stage.activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for stem, parent, joints in BUILDS[name]:
        for side, x in ((".L", 1), (".R", -1)) if joints[0][0] else (("", 1),):
            above = parent and (bones.get(parent + side) or bones[parent])
            for at, (head, tail) in enumerate(pairwise(np.multiply(joints, (x, 1, 1)))):
                bone = bones.new(f"{stem}{at}{side}")
                bone.head, bone.tail, bone.parent, above = head, tail, above, bone
    rods = [(bone.name, np.array(bone.head), np.array(bone.tail)) for bone in bones]
    bpy.ops.object.mode_set(mode="OBJECT")
    _add_skin(rig, rods, 0.07)
    bpy.context.view_layer.update()
    return rig


def hips_speeds(rig, frames):
    """Of the middle of the tops of its legs, in m/s at 30 frames a second."""
    tops = [names[0] for names in leg_names(api.setup_character(rig))]
    return np.linalg.norm(np.diff(judge.joints(rig, tops, frames).mean(axis=1)[:, :2], axis=0), axis=1) * 30


def _add_skin(rig, rods, radius):
    corners = radius * np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    points = np.vstack([end + corners for _, *ends in rods for end in ends])
    points[:, 2] = np.where(points[:, 2] < 1.01 * radius, 0, points[:, 2])
    mesh = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    quads = [(0, 1, 9, 8), (1, 5, 13, 9), (5, 4, 12, 13), (4, 0, 8, 12), (2, 3, 11, 10), (6, 7, 15, 14)]
    mesh.data.from_pydata(
        points.tolist(), [], [[16 * at + each for each in quad] for at in range(len(rods)) for quad in quads]
    )
    for at, (name, *_) in enumerate(rods):
        mesh.vertex_groups.new(name=name).add(range(16 * at, 16 * at + 16), 1, "REPLACE")
    mesh.modifiers.new("Armature", "ARMATURE").object = mesh.parent = rig
    bpy.context.scene.collection.objects.link(mesh)


def ahead(character, forward, left=0.0, up=0.0):
    """A point from the origin, in sizes of the creature as it faces at rest."""
    return Vector(np.array([forward, left, up]) @ character.stance.upright * character.leg)


def go(rig, forward, left=0.0, up=0.0, **settings):
    goal = stage.empty("Goal", ahead(api.setup_character(rig), forward, left, up))
    return api.add_beat(rig, "GO", target=goal, **settings)


def curve(rig, *points):
    """Through these points, as `ahead` takes them."""
    character = api.setup_character(rig)
    return stage.poly_curve([ahead(character, *point) for point in points])


def assert_planted(rig, ground=(), walking=True):
    return judge.assert_planted(record(rig, takes.frames_of(rig)), ground, walking)


def middle(rig, frame):
    """Of its feet."""
    return record(rig, [frame]).legs[0, :, 2].mean(axis=0)


def leg_names(character):
    """For each leg, the bones that bend, and then its paw."""
    names = [character.stance.rig.names[bone] for bone in character.stance.posed]
    return [[names[part] for part in (*leg.links, leg.paw) if part >= 0] for leg in character.plan.legs]


def record(rig, frames):
    """As `judge.record`, scaled by the creature's size. Each sole is all the skin from its last link down."""
    character = api.setup_character(rig)
    legs = leg_names(character)
    lasts = [names[len(leg.links) - 1] for names, leg in zip(legs, character.plan.legs, strict=True)]
    lasts = [name.replace("ORG-", "DEF-") for name in lasts]
    body = judge.measure().Body(rig, [(names[0], names[1], names[-1]) for names in legs])
    take = judge.measure().record(body, frames, lasts)
    take.scale = 0.85 / character.leg
    return take


def footfalls(take):
    """Returns each foot's share of stance and its phase after the first's, and the stride, on level ground."""
    is_down = np.array([sole[..., 2].min(axis=1) * take.scale < judge.measure().TOUCH for sole in take.soles])
    lands = [np.flatnonzero(each[1:] & ~each[:-1]) for each in is_down]
    period = np.diff(lands[0]).mean()
    turns = [np.exp(2j * np.pi * each / period).mean() for each in lands]
    whole = slice(lands[0][0], lands[0][-1])
    stride = np.linalg.norm(np.diff(take.legs[lands[0] + 1, 0, 2], axis=0), axis=1).mean()
    return is_down[:, whole].mean(axis=1), np.angle(np.divide(turns, turns[0])) / (2 * np.pi) % 1, stride


def wrong_bends(rig, frames):
    """The most, in degrees, that any joint of a leg goes past straight, from the side that it has at rest."""
    character = api.setup_character(rig)
    worst = 0.0
    for names in leg_names(character):
        joints = judge.joints(rig, names, frames)
        rest = np.diff([rig.matrix_world @ rig.data.bones[name].head_local for name in names], axis=0)
        ways = np.diff(joints, axis=1)
        for at, name in enumerate(names[:-2]):
            bone = rig.pose.bones[name]
            hinge = np.cross(rest[at], rest[at + 1])
            if np.linalg.norm(hinge) > 0.1 * np.linalg.norm(rest[at : at + 2], axis=1).prod():
                own = (rig.matrix_world @ bone.bone.matrix_local).to_3x3().inverted() @ Vector(hinge)
                axes = [
                    ((rig.matrix_world @ bone.matrix).to_3x3() @ own).normalized()
                    for _ in judge.each_frame(rig, frames)
                ]
                sines = (np.cross(ways[:, at], ways[:, at + 1]) * axes).sum(axis=1)
                worst = max(worst, -np.degrees(np.arctan2(sines, (ways[:, at] * ways[:, at + 1]).sum(axis=1))).min())
    return worst


def _generated(name):
    """The rig that Rigify generates for one of its animals, with tubes for skin."""
    addon_utils.enable("rigify", default_set=True)
    getattr(bpy.ops.object, f"armature_{name}_metarig_add")()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
    rig = stage.activate(bpy.context.object)
    bpy.data.objects.remove(metarig)
    bones = [bone for bone in rig.data.bones if bone.use_deform]
    height = next(bone for bone in bones if "thigh" in bone.name).head_local.z
    _add_skin(
        rig, [(bone.name, np.array(bone.head_local), np.array(bone.tail_local)) for bone in bones], 0.025 * height
    )
    return rig


def nearest_legs(rig, frames):
    """How near the middles of the lower bones of two legs come, in sizes."""
    character = api.setup_character(rig)
    legs = [judge.joints(rig, names[1:], frames) for names in leg_names(character)]
    shares = np.linspace(0, 1, 12)[:, None, None, None]
    points = [np.concatenate(shares * each[:, 1:] + (1 - shares) * each[:, :-1], axis=1) for each in legs]
    gaps = (np.linalg.norm(a[:, :, None] - b[:, None], axis=-1).min(initial=np.inf) for a, b in combinations(points, 2))
    return min(gaps) / character.leg
