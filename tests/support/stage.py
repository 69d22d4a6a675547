"""Scenes for tests and benchmarks: characters, curves and ground."""

import os
from pathlib import Path

import bpy
import numpy as np
from footwork.demo.sets import add_ground, add_obstacle, add_prism, stair_profile
from footwork.scene.keys import actions
from footwork.scene.lookup import active_rig
from footwork.scene.set.prints import read_prints

SHARED = Path(__file__).resolve().parents[3] / "shared"
# The file, then the left thigh, shin, foot, upper arm and hand, then the right ones.
RIGS = {
    "human-female": (
        "human-female.glb",
        "thigh_l calf_l foot_l upperarm_l hand_l thigh_r calf_r foot_r upperarm_r hand_r",
    ),
    "AnimationLibrary": (
        "AnimationLibrary_Godot_Standard.gltf",
        " ".join(f"DEF-{part}.{side}" for side in "LR" for part in ("thigh", "shin", "foot", "upper_arm", "hand")),
    ),
    "kenney": (
        "human-kenney.glb",
        " ".join(side + part for side in ("Left", "Right") for part in ("UpLeg", "Leg", "Foot", "Arm", "Hand")),
    ),
    "Rogue": (
        "Rogue.glb",
        " ".join(f"{part}.{side}" for side in "lr" for part in ("upperleg", "lowerleg", "foot", "upperarm", "wrist")),
    ),
    "CesiumMan": ("CesiumMan.glb", " ".join(f"Node_{number}" for number in (7, 8, 9, 16, 18, 3, 4, 5, 13, 15))),
    "mannequiny": (
        "mannequiny-0.3.0.glb",
        " ".join(f"{part}.{side}" for side in "lr" for part in ("thigh", "calf", "foot", "upperarm", "hand")),
    ),
}
PLAIN_NAMES = [f"{part}.{side}" for side in "LR" for part in ("thigh", "shin", "foot", "upper_arm", "hand")]


def shared(relative):
    """A file of the sample data, which lies beside the checkout."""
    path = SHARED / relative
    if not path.exists():
        import pytest  # which a Blender with a window lacks

        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs ../shared/{relative}")
    return path


def fresh_scene():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    return bpy.context.scene


def activate(obj):
    bpy.context.view_layer.update()
    for other in bpy.context.view_layer.objects:
        other.select_set(other == obj)
    bpy.context.view_layer.objects.active = obj
    return obj


def import_rig(file):
    before = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(shared(f"data/rigs/{file}")))
    return activate(next(obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE"))


def load_character(name):
    """The armature, active, and the names of its limb bones in the order of RIGS."""
    if name == "mannequin":
        bpy.ops.footwork.add_character()
        return bpy.context.object, PLAIN_NAMES
    file, bones = RIGS[name]
    return import_rig(file), bones.split()


def empty(name, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, None)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    return obj


def key(owner, path, values):
    """`values` is {frame: value}."""
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def play(rig, name):
    """Plays only this imported action, over and over."""
    data = rig.animation_data
    for track in list(data.nla_tracks):
        data.nla_tracks.remove(track)
    actions.assign(data, next(action for action in bpy.data.actions if action.name.startswith(name)))
    for curve in actions.curves_of(data.action):
        curve.modifiers.new("CYCLES")
    bpy.context.scene.frame_set(1)


def carried_walk_loop(speed):
    """AnimationLibrary's walk cycle under an empty that travels at this speed. Returns the rig and its names."""
    rig, names = load_character("AnimationLibrary")
    play(rig, "Walk_Loop")
    carrier = empty("Carrier")
    carrier.driver_add("location", 1).driver.expression = f"-frame / 30 * {speed}"
    top = rig
    while top.parent:
        top = top.parent
    top.parent = carrier
    return rig, names


def poly_curve(points, name="Path", cyclic=False, kind="POLY"):
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    if len(points):
        spline = data.splines.new(kind)
        spline.points.add(len(points) - 1)
        for knot, point in zip(spline.points, points, strict=True):
            knot.co = (*point, 0, 1) if len(point) == 2 else (*point, 1)
        spline.use_cyclic_u, spline.use_endpoint_u = cyclic, True
    curve = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(curve)
    return curve


def walk(length=4.0, **options):
    """Lays and bakes a straight line along +X with the active character. Returns the frames."""
    bpy.ops.footwork.footprints_from_curve(curve=poly_curve([(0, 0), (length, 0)]).name, **options)
    return bake()


def bake(**options):
    assert bpy.ops.footwork.bake_footprints(**options) == {"FINISHED"}
    start, end = active_rig(bpy.context).footwork.bake.curve_frame_range
    return range(round(start), round(end) + 1)


def slab(name, centre, size):
    """A box of ground whose top is at `centre`."""
    box = add_obstacle(name, np.subtract(centre, (0, 0, size[2])), size)
    bpy.context.scene.footwork.obstacles.objects.unlink(box)
    return add_ground(box)


def slope(size, degrees=15):
    """Level, then up along +X, then level. Returns the ground and the length to walk."""
    rise = 3 * np.tan(np.radians(degrees))
    profile = np.array([(-2, 0), (1.3, 0), (4.3, rise), (8, rise)]) * size
    return [add_ground(add_prism("Slope", profile, 3 * size))], 5.6 * size


def stairs(size, depth, count=5, down=True):
    """Up along +X, over a landing, and down again. Returns the ground and the length to walk."""
    up = stair_profile(1.4 * size + depth, count, depth, 0.17 * size)
    far = 2 * up[-1, 0] + 1.5 * size + depth
    back = up[::-1] * (-1, 1) + (far, 0) if down else np.array([(far, up[-1, 1])])
    profile = np.vstack([(-2 * size, 0), up, back, (far + 2 * size, back[-1, 1])])
    return [add_ground(add_prism("Stairs", profile, 3 * size))], far


def terrain(kind, character, depth=None):
    """Level ground, a slope or stairs, sized to the character. Returns the ground and the length to walk."""
    size = character.size
    if kind == "stairs":
        return stairs(size, depth or max(0.28 * size, 1.1 * character.soles[0].length), count=4)
    return slope(size) if kind == "slope" else ([], 3 * size)


def prints_of(rig):
    """The prints in order of landing, and their objects."""
    bpy.context.view_layer.update()
    return read_prints(rig, bpy.context.scene)


def exported_and_imported(kind, path):
    """The character as another file has it, with the export options that the manual gives."""
    for obj in bpy.context.scene.objects:
        obj.select_set(obj.type == "ARMATURE" or obj.find_armature() is not None)
    if kind == "glb":
        bpy.ops.export_scene.gltf(filepath=path, use_selection=True, export_animation_mode="SCENE")
    else:
        bpy.ops.export_scene.fbx(
            filepath=path, use_selection=True, bake_anim_simplify_factor=0, bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
        )  # fmt: skip
    fresh_scene()
    if kind == "glb":
        bpy.ops.import_scene.gltf(filepath=path)
    else:
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    return next(obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")
