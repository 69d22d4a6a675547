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
from footwork.solvers.arrays import UP, Array, interpolate, norm, smooth, spans, unit
from footwork.solvers.retarget.clip import ARMS, LEGS
from footwork.solvers.retarget.reading import read_clip

MOVING = 0.2  # m/s of an ankle or a wrist
A_RUNG = 0.15  # in legs: a limb that rises less has only shifted its grip
SAMPLES = 4  # of the hips' rise
HEADER = '''"""Written by tools/fit_climbing.py.

The data was obtained from mocap.cs.cmu.edu (takes 13_33 and 82_04), which was created with funding from NSF
EIA-0196217. Seconds are for a body of reference size, lengths are in legs, and angles in radians.
"""

'''


class Capture:
    def __init__(self, path: str) -> None:
        (recording,) = read_file(Path(path)).values()
        clip = read_clip(recording)
        self.second = clip.motion.rate * clip.tempo
        self.moving = MOVING / clip.leg / clip.motion.rate
        self.heads = smooth(clip.motion.heads(), 0.03 * clip.motion.rate) / clip.leg
        self.hips = self.heads[:, 0]
        trunk = self.heads[:, [arm[0] for arm in ARMS]].mean(axis=1) - self.hips
        self.leans = np.arctan2(norm(trunk[:, :2]), trunk[:, 2])

    def rises(self, limbs: tuple[tuple[int, ...], ...]) -> Array:
        """Returns the start, the stop and the side of each move up a rung, in the order of time."""
        found = []
        for side, limb in enumerate(limbs):
            end = self.heads[:, limb[2]]
            moves = spans(norm(np.gradient(end, axis=0)) > self.moving)
            found += [(start, stop, side) for start, stop in moves if end[stop - 1, 2] - end[start, 2] > A_RUNG]
        return np.array(sorted(found))


def ladder(capture: Capture) -> list[tuple[str, Array | float, str]]:
    steps = capture.rises(LEGS)[:3]
    landings = steps[:, 1]
    period = np.diff(landings).mean()
    ankles = np.array([capture.heads[stop, LEGS[side][2]] for _, stop, side in steps])
    forward = unit((ankles[2] - ankles[0]) * (1, 1, 0))
    grips = [each for each in capture.rises(ARMS) if landings[0] < each[0] < landings[2]]
    lags = [stop - min(landings[steps[:, 2] == side], key=lambda row: abs(row - stop)) for _, stop, side in grips]
    rows = np.linspace(landings[:-1], landings[1:], SAMPLES + 1)
    hips = interpolate(rows, np.arange(len(capture.hips)), capture.hips)
    risen = (hips[..., 2] - hips[0, :, 2]) / (hips[-1, :, 2] - hips[0, :, 2])
    climbing = slice(landings[0], landings[2])
    aside = capture.hips[landings[0] : capture.hips[:, 2].argmax()] @ np.cross(UP, forward)
    return [
        ("STEP_SECONDS", period / capture.second, "from one rung to the next"),
        ("FOOT_SWING", (steps[1:, 1] - steps[1:, 0]).mean() / period, "in steps, like the next two"),
        ("HAND_SWING", np.mean([stop - start for start, stop, _ in grips]) / period, ""),
        ("HAND_LAG", np.mean(lags) / period, "by which a hand arrives after the foot of its side"),
        ("RISE", risen.mean(axis=1)[:-1], "of the hips, in rungs, at even times from a foot's arrival"),
        ("SLOPE", np.arctan2((ankles[2] - ankles[0]) @ forward, (ankles[2] - ankles[0])[2]), "of the ladder"),
        ("LEAN", capture.leans[climbing].mean(), "of the trunk on it"),
        ("SWAY", np.ptp(aside) / 2, "of the hips, to either side"),
    ]


def drop(capture: Capture) -> list[tuple[str, Array | float, str]]:
    heights = capture.hips[:, 2]
    falling = -np.gradient(heights) * capture.second
    touches = int(falling.argmax())
    lowest = int(heights.argmin())
    crouched = int(heights[: heights.argmax()].argmin())
    return [
        ("CROUCH", heights[0] - heights[crouched], "by which the hips dip before a jump"),
        ("CROUCH_LEAN", capture.leans[: crouched + 1].max(), ""),
        ("LANDING_SPEED", falling[touches], "in legs per second"),
        ("LANDING_DEPTH", heights[-1] - heights[lowest], "by which the hips then sink below standing"),
        ("LANDING_LEAN", capture.leans[lowest], "there"),
    ]


def main() -> None:
    start_blender()
    lines = []
    for name, value, remark in ladder(Capture(sys.argv[1])) + drop(Capture(sys.argv[2])):
        text = ", ".join(f"{each:.2f}" for each in np.ravel(value))
        lines.append(f"{name} = {text}" + f"  # {remark}" * bool(remark) + "\n")
    path = Path(__file__).parents[1] / "solvers" / "acting" / "climbing_figures.py"
    path.write_text(HEADER + "".join(lines), encoding="utf-8")
    os._exit(0)  # bpy can hang while Python shuts down


main()
