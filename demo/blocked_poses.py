"""The key poses of the café scene: a leap over a puddle, and a shove."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix

from ..api.common import current_scene, measured
from ..scene.keys import actions
from ..scene.keys.channels import read_keyer
from ..solvers.ik.legs import ankles_of
from ..solvers.motion.model import Motion
from ..solvers.rig.channels import bone_path
from ..solvers.rotations import yaw
from .key_poses import Angles, figure_pose

SHOVE = 700  # the frame, at 24 to a second
MARK = (5.2, -0.6, 0.0)  # where the one who is shoved stands
_LEG = 0.85  # metres, of the mannequin


class Key(NamedTuple):
    frame: int
    angles: Angles
    place: tuple[float, float]  # of the left ankle
    heading: float = 0.0
    height: float = 0.0  # of the lowest skin


def _legs(pelvis: float, height: float, left: float, right: float) -> Angles:
    """From the pitch of the pelvis, the hips' height over the ankles and how far each is ahead. The feet are level."""
    angles: Angles = {"pelvis": (pelvis, 0, 0)}
    for side, ahead in (("L", left), ("R", right)):
        knee = 2 * np.degrees(np.arccos(np.hypot(ahead, height) / _LEG))
        thigh = -np.degrees(np.arctan2(ahead, height)) - knee / 2
        angles[f"thigh.{side}"] = (thigh - pelvis, 0, 0)
        angles[f"shin.{side}"] = (knee, 0, 0)
        angles[f"foot.{side}"] = (-thigh - knee, 0, 0)
    return angles


def _upper(spine: float, head: float, arm: tuple[float, float], elbow: float) -> Angles:
    return {"spine": (spine, 0, 0), "head": (head, 0, 0), "upper_arm": (*arm, 0), "forearm": (elbow, 0, 0)}


_STAND = _legs(2, 0.843, 0.0, 0.0)
_EASY = _STAND | _upper(0, 0, (3, 8), -15)
_CALLING = _STAND | _upper(4, 15, (3, 8), -15) | {"spine": (6, 0, 35), "head": (18, 0, 50)}
_CALLING |= {"upper_arm.L": (-15, 50, 0), "forearm.L": (-70, 0, 0)}
_CROUCH = _legs(30, 0.66, 0.08, 0.08) | _upper(18, -20, (50, 14), -20)
_FLYING = _legs(10, 0.54, 0.2, 0.0) | _upper(6, 5, (-95, 30), -35) | {"foot.L": (15, 0, 0), "foot.R": (5, 0, 0)}
_LANDED = _legs(28, 0.62, 0.12, 0.12) | _upper(16, -15, (-60, 25), -35)
_PROUD = _STAND | _upper(-8, -10, (-20, 125), -20)

_BRACED = _legs(0, 0.815, 0.18, -0.22)
_WINDING = _legs(-2, 0.79, 0.27, -0.13) | _upper(-4, 6, (20, 28), -125) | {"hand": (-40, 0, 0)}
_SHOVING = _legs(14, 0.765, 0.05, -0.35) | _upper(12, -18, (-100, 8), -12) | {"hand": (-55, 0, 0)}
_GLARING = _BRACED | _upper(8, 18, (12, 25), -45)

LEAP = (
    Key(1, _EASY, (-9.6, 0.1)),
    Key(20, _CALLING, (-9.6, 0.1)),
    Key(30, _CALLING, (-9.6, 0.1)),
    Key(76, _CROUCH, (-7.95, 0.1)),
    Key(87, _FLYING, (-7.25, 0.1), height=0.5),
    Key(97, _LANDED, (-6.5, 0.1)),
    Key(118, _PROUD, (-6.5, 0.1)),
    Key(130, _PROUD, (-6.5, 0.1)),
)
_FRONT_FOOT = MARK[0] - 0.62, MARK[1] + 0.1
SHOVING = (
    Key(SHOVE - 24, _BRACED | _upper(0, 0, (5, 12), -30), _FRONT_FOOT),
    Key(SHOVE - 6, _WINDING, _FRONT_FOOT),
    Key(SHOVE + 3, _SHOVING, _FRONT_FOOT),
    Key(SHOVE + 30, _GLARING, _FRONT_FOOT),
    Key(SHOVE + 90, _GLARING, _FRONT_FOOT),
)


def key_poses(rig: Any, keys: tuple[Key, ...], name: str) -> Any:
    """Keys them on the rig's controls with the root left still, as its active action. Returns that."""
    character = measured(rig)
    keyer = read_keyer(rig, current_scene(), character, rig.matrix_basis, Matrix(), displaced=(), switches={})
    paths = "location", "rotation_quaternion", "rotation_euler"
    every = frozenset(f"{bone_path(control)}.{path}" for control in keyer.controls.keyed for path in paths)
    keyer = replace(keyer, travel="BODY", displaced=every)
    for key in keys:
        pose = figure_pose(character, key.angles).moved(yaw(key.heading), np.zeros(3))
        ankle, lowest = ankles_of(character, pose.heads())[0, 0], character.lying_points(pose)[..., 2].min()
        placed: Motion = pose.moved(np.eye(3), np.r_[key.place - ankle[:2], key.height - lowest])
        for channel in keyer.keys(placed.take([0, 0]), np.zeros((2, 3)), np.zeros(2), lambda _: None).channels:
            actions.set_value(rig, channel.path, channel.values[0].tolist())
            rig.keyframe_insert(channel.path, frame=key.frame, group=channel.group)
    action = rig.animation_data.action
    action.name = name
    return action
