"""Four key poses in a chair, and no clip, become a spell of shifting about."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import api
from ..api.common import measured
from ..scene.materials import plain_material
from .key_poses import Angles, figure_pose, key_pose
from .sets import add_floor, add_obstacle

EYE = (3.0, -2.4, 0.8)
_SEATED: Angles = {
    "pelvis": (-8, 0, 0),
    "spine": (12, 0, 0),
    "thigh": (-79, 7, 0),
    "shin": (82, 0, 0),
    "foot": (5, 0, 0),
}
_SEATED |= {"upper_arm": (-12, 8, -18), "forearm": (-52, 0, -60)}
_POSES: list[Angles] = [
    _SEATED,
    _SEATED
    | {
        "pelvis": (6, 0, 0),
        "spine": (36, 0, 0),
        "thigh": (-93, 9, 0),
        "head": (-22, 0, 0),
        "upper_arm": (-45, 8, -25),
        "forearm": (-80, 0, -30),
    },
    _SEATED
    | {
        "pelvis": (-16, 0, 0),
        "spine": (2, 0, 14),
        "head": (5, 0, 35),
        "thigh": (-71, 10, 0),
        "thigh.R": (-62, 6, 0),
        "shin.R": (38, 0, 0),
        "foot.R": (22, 0, 0),
        "upper_arm.L": (0, 20, 0),
        "forearm.L": (-15, 0, 0),
    },
    _SEATED | {"spine": (14, 9, -16), "head": (8, 0, -28), "shin.L": (100, 0, 0), "foot.L": (-12, 0, 0)},
]


def seat(rig: Any, frames: list[int]) -> float:
    """Builds a chair that fits, keys a pose on each of up to four frames, and returns the height of the seat."""
    character = measured(rig)
    poses = [figure_pose(character, angles) for angles in _POSES]
    points, legs = character.outline_points(poses[0])[0], character.stance.legs
    hips = -points[..., 2].min()
    height = float(hips + points[[0, legs[0][0]]].reshape(-1, 3)[points[[0, legs[0][0]], :, 0].ravel() < 0.25, 2].min())
    for pose, frame in zip(poses, frames, strict=False):
        key_pose(rig, pose.moved(np.eye(3), np.array([0, 0, hips])), frame)
    boxes = [((0.0, 0.0, height - 0.05), (0.5, 0.5, 0.05)), ((-0.275, 0.0, height + 0.12), (0.04, 0.5, 0.36))]
    boxes += [
        ((x, y, 0.0), (0.04, 0.04, top))
        for x, top in ((-0.27, height + 0.2), (0.22, height - 0.05))
        for y in (-0.23, 0.23)
    ]
    for centre, size in boxes:
        add_obstacle("Chair", centre, size).data.materials.append(plain_material("Chair", (0.9, 0.88, 0.82, 1)))
    return height


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    say("Building the chair and posing the mannequin")
    add_floor()
    rig, scene.frame_end = api.add_character(), 240
    seat(rig, [1, 80, 160, 240])
    say("Simulating")
    rig.footwork.physics.mode = "IDLE"
    for note in api.simulate(rig, 1, 240, mode="IDLE").notes:
        say(note)
    return rig, list(range(1, 241, 39))
