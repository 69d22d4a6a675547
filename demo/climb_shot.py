"""A climb up a swaying ladder: four pins, a few dragged poses and one bake, made with the panel's operators."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

from ..scene.materials import plain_material
from .sets import add_floor, add_rods

EYE = (4.3, 2.3, 0.9)
_RUNG, _RUNGS, _LADDER_Y = 0.3, 14, -0.42
_MOVE, _MOVES, _FIRST = 20, 8, 12  # frames for each limb to change rungs, how many do, and when they begin
_ORDER = ("hand.L", "foot.R", "hand.R", "foot.L")
_FIRST_RUNGS = {"hand.L": 6, "hand.R": 7, "foot.L": 3, "foot.R": 2}


def add_ladder(last_frame: int) -> Any:
    """It hangs from its top."""
    top = _RUNG * _RUNGS
    rails = [((x, 0, 0.1 - top), (x, 0, 0)) for x in (-0.3, 0.3)]
    rungs = [((-0.3, 0, rung * _RUNG - top), (0.3, 0, rung * _RUNG - top)) for rung in range(1, _RUNGS)]
    ladder = add_rods("Ladder", np.array(rails + rungs), 0.017)
    ladder.data.materials.append(plain_material("Rope", (0.9, 0.88, 0.82, 1)))
    ladder.location = 0, _LADDER_Y, top
    for frame in range(1, last_frame + 10, 5):
        time = (frame - 1) / 24
        ladder.rotation_euler = 0.045 * np.sin(1.9 * time), 0.035 * np.sin(1.3 * time), 0.16 * np.sin(0.9 * time)
        ladder.keyframe_insert("rotation_euler", frame=frame)
    return ladder


def hold_on(limb: str, rung: int) -> Any:
    """Where the wrist or the ankle is for a rung, with the ladder at rest."""
    side = 1 if limb.endswith("L") else -1
    x, back, up = (0.21, 0.062, -0.062) if limb.startswith("hand") else (0.12, 0.11, 0.1)
    return Vector((side * x, _LADDER_Y + back, rung * _RUNG + up))


def _grip(rig: Any, hand: str, handle: Any) -> None:
    """Turns the pin so that the palm lies over the rung, and closes the fingers."""
    bones, side = rig.data.bones, hand[-1]
    along = (bones[f"middle_01.{side}"].head_local - bones[hand].head_local).normalized()
    across = (bones[f"index_01.{side}"].head_local - bones[f"pinky_01.{side}"].head_local).normalized()
    across = (across - along * across.dot(along)).normalized()
    up, inward = Vector((0, -0.45, 0.89)).normalized(), Vector((-1 if side == "L" else 1, 0, 0))
    pairs: Any = (up, inward), (along, across)
    wanted, own = (Matrix([a, b, a.cross(b)]) for a, b in pairs)
    turn = wanted.transposed() @ own
    handle.rotation_euler = (turn @ bones[hand].matrix_local.to_3x3()).to_euler()
    for finger in (bone for bone in rig.pose.bones[hand].children_recursive if not bone.name.startswith("thumb")):
        knuckle = across @ finger.bone.matrix_local.to_3x3()
        finger.rotation_quaternion = Matrix.Rotation(1.05 * inward.x, 3, knuckle).to_quaternion()


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    footwork: Any = bpy.ops.footwork  # type: ignore[attr-defined]
    say("Building the ladder and the mannequin")
    scene.frame_end = _FIRST + _MOVES * _MOVE + 14
    add_floor()
    ladder = add_ladder(scene.frame_end)
    scene.frame_set(1)
    footwork.add_character()
    rig: Any = bpy.context.object
    rig.location.z = 0.5

    say("Pinning hands and feet")
    footwork.pin_limbs(target=ladder.name)
    handles, rungs = {pin.bone: pin.handle for pin in rig.footwork.pins}, dict(_FIRST_RUNGS)
    for limb, handle in handles.items():
        handle.location = hold_on(limb, rungs[limb])
        if limb.startswith("hand"):
            _grip(rig, limb, handle)
        else:
            handle.rotation_euler.rotate(Euler((0, 0, 0.2 if limb.endswith("L") else -0.2)))
    for move in range(_MOVES):
        limb, start = _ORDER[move % 4], _FIRST + move * _MOVE
        old, new = hold_on(limb, rungs[limb]), hold_on(limb, rungs[limb] + 2)
        rungs[limb] += 2
        clear = Vector((0, 0.13, 0.03))  # of the rung in between
        for share, place in (
            (0, old),
            (0.3, old.lerp(new, 0.22) + clear),
            (0.7, old.lerp(new, 0.92) + clear),
            (1, new),
        ):
            handles[limb].location = place
            handles[limb].keyframe_insert("location", frame=start + round(share * _MOVE))

    say("Dragging the body to each pose")
    scene.tool_settings.use_keyframe_insert_auto = True
    for count, frame in enumerate([1, *range(_FIRST + _MOVE, scene.frame_end, _MOVE)]):
        scene.frame_set(frame)
        footwork.solve_pose()
        feet = [ladder.matrix_world.inverted() @ handles[f"foot.{side}"].matrix_world.translation for side in "LR"]
        lean = 0.07 * (1 if count % 4 in (1, 0) else -1)  # over the foot that stays
        level = min(foot.z for foot in feet)
        for bone, place in (("neck", (lean / 2, 0.39, level + 1.3)), ("pelvis", (lean, 0.46, level + 0.79))) * 2:
            offset = ladder.matrix_world @ Vector(place) - rig.matrix_world @ rig.pose.bones[bone].head
            footwork.drag(bone=bone, offset=offset)
    scene.tool_settings.use_keyframe_insert_auto = False

    say("Baking")
    footwork.bake_pins()
    return rig, [1, *(_FIRST + round(moves * _MOVE) for moves in (0.6, 1.5, 2.6, 3.5, 5.4, 8))]
