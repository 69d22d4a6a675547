"""Fits the curves of sitting down and of rising to a capture, and writes them to solvers/acting/sitting_curves.py.

    python tools/dev.py run python tools/fit_sitting.py 113_15.bvh

The capture must begin and end standing, and sit once in between.
"""

import os
import sys
from pathlib import Path

import bpy  # noqa: F401  # which brings the modules that the importers need
import numpy as np
from footwork.cli import start_blender
from footwork.scene.clip_files import read_file
from footwork.solvers.arrays import Array, smooth
from footwork.solvers.retarget.clip import ARMS, LEGS
from footwork.solvers.retarget.reading import read_clip

SAMPLES = 17
UPRIGHT = np.radians(5)  # a move begins and ends where the trunk leans less than this
MOVING = 0.15  # m/s of the hips, up or down
LEAD = 0.5  # seconds before that, at most: what comes earlier is the performer finding the seat
TEMPLATE = '''"""Written by tools/fit_sitting.py.

The data was obtained from mocap.cs.cmu.edu (take 113_15), which was created with funding from NSF EIA-0196217.
Each row is an even step in time: the share of the hips' way down, the share of their way back, and the trunk's lean in
degrees. The seconds are for a body of reference size, whose hips go down by {drop:.2f} legs.
"""

DROP = {drop:.2f}
{tables}'''


def table(name: str, seconds: float, rows: Array) -> str:
    lines = "".join(f"    ({down:.3f}, {back:.3f}, {lean:.1f}),\n" for down, back, lean in rows + 0.0)
    return f"{name}_SECONDS = {seconds:.2f}\n{name} = (\n{lines})\n"


def main() -> None:
    start_blender()
    (recording,) = read_file(Path(sys.argv[1])).values()
    clip = read_clip(recording)
    motion = clip.motion
    heads = smooth(motion.heads(), 0.04 * motion.rate)
    hips, ankles, shoulders = (
        heads[:, [each[at] for each in limbs]].mean(axis=1) for limbs, at in ((LEGS, 0), (LEGS, 2), (ARMS, 0))
    )
    lowest = int(hips[:, 2].argmin())
    forward = np.cross(heads[lowest, LEGS[0][0]] - heads[lowest, LEGS[1][0]], (0, 0, 1))
    forward /= np.linalg.norm(forward)
    leans = np.arctan2((shoulders - hips) @ forward, (shoulders - hips)[:, 2])
    low = np.flatnonzero(hips[:, 2] < (hips[:, 2].min() + hips[:, 2].max()) / 2)
    upright = np.flatnonzero(leans < UPRIGHT)
    tables = []
    for name, middle in (("DOWN", low[0]), ("UP", low[-1])):
        first, last = upright[upright < middle].max(), upright[upright > middle].min()
        moving = np.flatnonzero(np.abs(np.gradient(hips[:, 2])) * motion.rate > MOVING * clip.tempo)
        moving = moving[(moving > first) & (moving < last)]
        first = max(first, moving[0] - round(LEAD * clip.tempo * motion.rate))
        frames = np.linspace(first, last, SAMPLES)
        columns = (-hips[:, 2], (ankles - hips) @ forward, leans)
        down, back, lean = (np.interp(frames, np.arange(len(hips)), each) for each in columns)
        standing, seated = (0, -1) if name == "DOWN" else (-1, 0)
        shares = [((each - each[standing]) / (each[seated] - each[standing])).clip(0, 1) for each in (down, back)]
        shares = [np.maximum.accumulate(each[:: 1 + 2 * standing])[:: 1 + 2 * standing] for each in shares]
        lean -= np.linspace(lean[0], lean[-1], SAMPLES)
        tables.append(
            table(name, (last - first) / motion.rate / clip.tempo, np.column_stack([*shares, np.degrees(lean)]))
        )
    text = TEMPLATE.format(drop=np.ptp(hips[:, 2]) / clip.leg, tables="".join(tables))
    (Path(__file__).parents[1] / "solvers" / "acting" / "sitting_curves.py").write_text(text, encoding="utf-8")
    os._exit(0)  # bpy can hang while Python shuts down


main()
