"""A sideways roll and a kip-up, each keyed from a few poses as an animator would block it. Neither is a capture."""

from typing import Any, NamedTuple

import numpy as np

from ..api.common import measured
from ..solvers.rotations import yaw
from .key_poses import Angles, figure_pose, key_pose


class Key(NamedTuple):
    """In seconds and metres, on a body of reference size."""

    time: float
    angles: Angles
    ahead: float = 0.0  # of the hips
    left: float = 0.0
    clearance: float = 0.0  # of the lowest skin


def _pose(
    pelvis: float, spine: float, head: float, leg: tuple[float, ...], arm: tuple[float, ...], turn: float = 0
) -> Angles:
    """From the pitch of each joint, and the pelvis's turn about its own length."""
    limbs = zip(("thigh", "shin", "foot", "upper_arm", "forearm"), (*leg, *arm), (6, 0, 0, 12, 0), strict=True)
    trunk: Angles = {"pelvis": (pelvis, 0, turn), "spine": (spine, 0, 0), "head": (head, 0, 0)}
    return trunk | {name: (bend, spread, 0) for name, bend, spread in limbs}


def _tucked(turn: float) -> Angles:
    return _pose(80, 20, 15, (-100, 120, 40), (-35, -125), turn)


_ALL_FOURS = _pose(72, 10, -25, (-80, 95, 50), (-75, -15)) | {"hand": (-70, 0, -80)}
_SUPINE = _pose(-90, 0, 5, (-3, 5, 20), (0, -10))

MOVES = {
    "sideways roll": [
        Key(0.0, _ALL_FOURS),
        Key(0.2, _ALL_FOURS),
        Key(0.5, _tucked(30), left=-0.2),
        Key(0.72, _tucked(100), left=-0.48),
        Key(0.92, _tucked(180), left=-0.72),
        Key(1.12, _tucked(260), left=-0.96),
        Key(1.36, _tucked(330), left=-1.22),
        Key(1.75, _ALL_FOURS, left=-1.42),
        Key(2.0, _ALL_FOURS, left=-1.42),
    ],
    "kip-up": [
        Key(0.0, _SUPINE),
        Key(0.5, _pose(-115, 22, 15, (-95, 50, 20), (-115, -135)), ahead=-0.04),
        Key(0.95, _pose(-165, 55, 35, (-105, 45, 20), (-105, -140)), ahead=-0.33),
        Key(1.15, _pose(-135, 20, 35, (-15, 10, 30), (-135, -115)), ahead=-0.16),
        Key(1.32, _pose(-80, -5, 20, (-5, 70, 20), (-130, -40)), ahead=0.05, clearance=0.04),
        Key(1.47, _pose(-35, 20, 20, (-45, 110, -25), (-110, -20)), ahead=0.2),
        Key(1.72, _pose(20, 30, -5, (-125, 138, -33), (-125, -15)), ahead=0.27),
        Key(2.4, _pose(2, 0, 0, (-6, 8, -4), (-5, -15)), ahead=0.45),
        Key(2.6, _pose(2, 0, 0, (-6, 8, -4), (-5, -15)), ahead=0.45),
    ],
}


def key_move(rig: Any, name: str, rate: float = 30.0) -> range:
    """Keys one of `MOVES` from frame 1 on, facing -Y at the origin. Returns its frames."""
    character = measured(rig)
    frame = 1
    for key in MOVES[name]:
        pose = figure_pose(character, key.angles)
        height = key.clearance * character.size - character.lying_points(pose)[..., 2].min()
        pose.root[0] = key.ahead * character.size, key.left * character.size, height
        frame = 1 + round(key.time * character.tempo * rate)
        key_pose(rig, pose.moved(yaw(-np.pi / 2), np.zeros(3)), frame)
    return range(1, frame + 1)
