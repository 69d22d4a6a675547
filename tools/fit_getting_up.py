"""Fits splines to two captures of getting up, and writes them to solvers/acting/getting_up_curves.py.

    python tools/dev.py run python tools/fit_getting_up.py

The captures come with pybullet. Their rows are a duration, the root's place, and each joint's quaternion or angle, with
Y up.
"""

import json
from pathlib import Path

import numpy as np
import pybullet_data
from footwork.solvers.arrays import Array
from scipy.interpolate import make_lsq_spline
from scipy.spatial.transform import Rotation

KNOTS_PER_SECOND = 7
ROCKING = 1.85  # seconds for which the performer swings both legs up to sit, which most people do not
JOINTS = (4, 4, 4, 4, 1, 4, 4, 1, 4, 1, 4, 4, 1)  # the numbers of each: the trunk, the right limbs, the left limbs
Z_UP = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])
HEADER = '''"""Written by tools/fit_getting_up.py.

Fitted to the captures of DeepMimic (Peng, Abbeel, Levine and van de Panne, 2018), whose data was obtained from
mocap.cs.cmu.edu, which was created with funding from NSF EIA-0196217.

Each way is its seconds, and the coefficients of a cubic B-spline with even knots. Those come in three tables:
the hips' place in millimetres, the pelvis's quaternion in thousandths, the chest and the head; the right hip, knee,
ankle, shoulder and elbow; and the left. A joint is a rotation vector or an angle, in degrees.
"""

'''


def channels(frames: Array) -> Array:
    columns = [1000 * frames[:, 1:4] @ Z_UP.T]
    for at, values in enumerate(np.split(frames[:, 4:], np.cumsum(JOINTS)[:-1], axis=1)):
        if values.shape[1] == 1:
            columns.append(-np.degrees(values))
            continue
        quaternions = np.column_stack([values[:, 1:] @ Z_UP.T, values[:, 0]])
        flips = np.cumprod(np.sign(np.r_[1, (quaternions[1:] * quaternions[:-1]).sum(axis=1)]))
        vectors = Rotation.from_quat(quaternions).as_rotvec(degrees=True)
        columns.append(vectors if at else 1000 * quaternions * flips[:, None])
    return np.hstack(columns)


def way(name: str, file: str, skipped: float) -> str:
    path = Path(pybullet_data.getDataPath()) / "data" / "motions" / file
    frames = np.array(json.loads(path.read_text(encoding="utf-8"))["Frames"])
    frames = frames[np.cumsum(frames[:, 0]) > skipped]
    times = np.r_[0, np.cumsum(frames[:-1, 0])]
    knots = np.pad(np.linspace(0, times[-1], round(KNOTS_PER_SECOND * times[-1]) + 1), 3, mode="edge")
    fitted = np.rint(make_lsq_spline(times, channels(frames), knots).c).astype(int)
    tables = [
        "".join(f"        {tuple(row)},\n" for row in each.tolist()) for each in np.split(fitted, [13, 24], axis=1)
    ]
    return f"{name} = (\n    {times[-1]:.2f},\n" + "".join(f"    (\n{table}    ),\n" for table in tables) + ")\n"


text = HEADER + way("FROM_THE_BACK", "humanoid3d_getup_faceup.txt", ROCKING)
text += way("FROM_THE_FRONT", "humanoid3d_getup_facedown.txt", 0.0)
(Path(__file__).parents[1] / "solvers" / "acting" / "getting_up_curves.py").write_text(text, encoding="utf-8")
