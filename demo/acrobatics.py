"""The DeepMimic clips (Peng et al. 2018) that come with pybullet, as BVH files that Retarget can read."""

import json
from pathlib import Path

import numpy as np
import pybullet_data
from scipy.spatial.transform import Rotation

from ..solvers.arrays import Array

_RATE = 60


def _limbs(side: str, sign: int) -> list[tuple[str, str, tuple[float, ...], int]]:
    return [
        (f"{side}UpLeg", "Hips", (0, 0, sign * 0.085), 4),
        (f"{side}Leg", f"{side}UpLeg", (0, -0.422, 0), 1),
        (f"{side}Foot", f"{side}Leg", (0, -0.41, 0), 4),
        (f"{side}Toe", f"{side}Foot", (0.125, -0.05, 0), 0),
        (f"{side}Arm", "Chest", (-0.024, 0.244, sign * 0.183), 4),
        (f"{side}ForeArm", f"{side}Arm", (0, -0.275, 0), 1),
        (f"{side}Hand", f"{side}ForeArm", (0, -0.259, 0), 0),
    ]


# Name, parent, offset with Y up, and how many numbers it has in a frame, in the order of the files.
_JOINTS = [
    ("Hips", "", (0, 0, 0), 4),
    ("Chest", "Hips", (0, 0.236, 0), 4),
    ("Head", "Chest", (0, 0.3, 0), 4),
    *_limbs("Right", 1),
    *_limbs("Left", -1),
]


def _angles(values: Array, times: Array, wanted: Array) -> Array:
    """Degrees about Z, X and Y, from quaternions, a hinge's angles or nothing."""
    from scipy.spatial.transform import RotationSpline

    if values.shape[1] == 4:
        turns = Rotation.from_quat(values[:, [1, 2, 3, 0]])
    else:
        turns = Rotation.from_rotvec(values.sum(axis=1, keepdims=True) * (0, 0, 1))
    return RotationSpline(times, turns)(wanted).as_euler("ZXY", degrees=True)


def write_bvh(name: str, folder: Path) -> Path:
    """`name` is "roll", "getup_faceup", "getup_facedown", "backflip" or another of pybullet's."""
    from scipy.interpolate import CubicSpline

    source = Path(pybullet_data.getDataPath()) / "data" / "motions" / f"humanoid3d_{name}.txt"
    frames = np.array(json.loads(source.read_text(encoding="utf-8"))["Frames"])
    times = np.r_[0, np.cumsum(frames[:-1, 0])]
    wanted, columns = np.arange(0, times[-1], 1 / _RATE), np.cumsum([4, *(joint[3] for joint in _JOINTS)])
    channels, lines = [CubicSpline(times, frames[:, 1:4])(wanted)], ["HIERARCHY"]

    def add(at: int) -> None:
        joint, parent, offset, _ = _JOINTS[at]
        moves = "3" if parent else "6 Xposition Yposition Zposition"
        lines.extend([f"{'JOINT' if parent else 'ROOT'} {joint}", "{", "OFFSET {} {} {}".format(*offset)])
        lines.append(f"CHANNELS {moves} Zrotation Xrotation Yrotation")
        channels.append(_angles(frames[:, columns[at] : columns[at + 1]], times, wanted))
        children = [child for child, each in enumerate(_JOINTS) if each[1] == joint]
        for child in children:
            add(child)
        if not children:
            lines.extend(["End Site", "{", "OFFSET {} {} {}".format(*np.multiply(offset, 0.4)), "}"])
        lines.append("}")

    add(0)
    lines += ["MOTION", f"Frames: {len(wanted)}", f"Frame Time: {1 / _RATE:.7f}"]
    lines += [" ".join(f"{value:.5f}" for value in row) for row in np.hstack(channels)]
    path = folder / f"{name}.bvh"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
