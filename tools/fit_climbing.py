"""Fits the rhythm of a ladder and the landing of a drop, and writes them to solvers/acting/climbing_figures.py.

    python tools/dev.py run python tools/fit_climbing.py 13_33.bvh 82_04.bvh

The first capture goes up three rungs or more and down again. The second jumps from a ledge.
"""

import os
import sys
from pathlib import Path

import bpy  # noqa: F401  # which brings the modules that the importers need
import numpy as np
from footwork.cli import start_blender
from footwork.scene.clip_files import read_file
from footwork.solvers.acting.ladder_rhythm import read_rhythm
from footwork.solvers.arrays import Array, norm, smooth
from footwork.solvers.retarget.clip import ARMS, Clip
from footwork.solvers.retarget.reading import read_clip

HEADER = '''"""Written by tools/fit_climbing.py.

The data was obtained from mocap.cs.cmu.edu (takes 13_33 and 82_04), which was created with funding from NSF
EIA-0196217. Seconds are for a body of reference size, lengths are in legs, and angles in radians.
"""

'''


def clip_of(path: str) -> Clip:
    (recording,) = read_file(Path(path)).values()
    return read_clip(recording)


def ladder(clip: Clip) -> list[tuple[str, Array | float, str]]:
    rhythm = read_rhythm(clip)
    assert rhythm is not None, "it climbs no ladder"
    return [
        ("STEP_SECONDS", rhythm.step_seconds, "from one rung to the next"),
        ("FOOT_SWING", rhythm.foot_swing, "in steps, like the next two"),
        ("HAND_SWING", rhythm.hand_swing, ""),
        ("HAND_LAG", rhythm.hand_lag, "by which a hand arrives after the foot of its side"),
        ("RISE", np.array(rhythm.rise), "of the hips, in rungs, at even times from a foot's arrival"),
        ("SLOPE", rhythm.slope, "of the ladder"),
        ("LEAN", rhythm.lean, "of the trunk on it"),
        ("SWAY", rhythm.sway, "of the hips, to either side"),
    ]


def drop(clip: Clip) -> list[tuple[str, Array | float, str]]:
    heads = smooth(clip.motion.heads(), 0.03 * clip.motion.rate) / clip.leg
    trunk = heads[:, [arm[0] for arm in ARMS]].mean(axis=1) - heads[:, 0]
    leans = np.arctan2(norm(trunk[:, :2]), trunk[:, 2])
    heights = heads[:, 0, 2]
    falling = -np.gradient(heights) * clip.motion.rate * clip.tempo
    touches = int(falling.argmax())
    lowest = int(heights.argmin())
    crouched = int(heights[: heights.argmax()].argmin())
    return [
        ("CROUCH", heights[0] - heights[crouched], "by which the hips dip before a jump"),
        ("CROUCH_LEAN", leans[: crouched + 1].max(), ""),
        ("LANDING_SPEED", falling[touches], "in legs per second"),
        ("LANDING_DEPTH", heights[-1] - heights[lowest], "by which the hips then sink below standing"),
        ("LANDING_LEAN", leans[lowest], "there"),
    ]


def main() -> None:
    start_blender()
    lines = []
    for name, value, remark in ladder(clip_of(sys.argv[1])) + drop(clip_of(sys.argv[2])):
        text = ", ".join(f"{each:.2f}" for each in np.ravel(value))
        lines.append(f"{name} = {text}" + f"  # {remark}" * bool(remark) + "\n")
    path = Path(__file__).parents[1] / "solvers" / "acting" / "climbing_figures.py"
    path.write_text(HEADER + "".join(lines), encoding="utf-8")
    os._exit(0)  # bpy can hang while Python shuts down


main()
