"""Fits the timing of a reach and the pose of carrying to captures, and writes solvers/manipulation/reaching_figures.py.

    python tools/dev.py run python tools/fit_reaching.py 137_26.bvh 137_27.bvh 69_73.bvh

In the first capture the right hand takes a mug, and holds it to the end. In the others, hands go down to the floor.
"""

import os
import sys
from pathlib import Path

import bpy  # noqa: F401  # which brings the modules that the importers need
import numpy as np
from footwork.cli import start_blender
from footwork.scene.clip_files import read_file
from footwork.solvers.arrays import UP, Array, norm, smooth, spans
from footwork.solvers.character.model import REFERENCE_LEG
from footwork.solvers.retarget.clip import ARMS, LEGS, Clip
from footwork.solvers.retarget.reading import read_clip
from footwork.solvers.rotations import heading_of, yaw

LOW = 0.4  # metres: a wrist that gets under this is at the floor
STILL = 0.12  # of its greatest speed up or down: a move begins and ends here
HOLDING = 1.5  # seconds at the end of the first capture
TEMPLATE = '''"""Written by tools/fit_reaching.py.

The data was obtained from mocap.cs.cmu.edu (takes 137_26, 137_27 and 69_73), which was created with funding from NSF
EIA-0196217. Metres and seconds are for a body of reference size, and are the means of {count} moves to the floor.
"""

# The seconds of a move of the hand, its metres, and the share of its time at which it is fastest.
OUT = {out}
BACK = {back}
LOWEST_LEAN = {lean:.0f}  # degrees of the trunk, with the hand at the floor
CARRYING = {carrying}  # in forearms: a wrist with a mug, from where the elbow would hang
'''


def clip_of(path: str) -> Clip:
    (recording,) = read_file(Path(path)).values()
    return read_clip(recording)


def move(heights: Array, lowest: int, way: int, rate: float) -> Array:
    """Returns the seconds, the metres and the peak of the move on this side of the lowest row."""
    side = heights[lowest::way][: round(1.6 * rate)]
    speeds = np.gradient(side)
    peak = int(speeds.argmax())
    first, stop = next(each for each in spans(speeds > STILL * speeds[peak]) if each[1] > peak)
    first, last = max(first - 1, 0), min(stop, len(side) - 1)
    share = (peak - first) / (last - first)
    return np.array([(last - first) / rate, side[last] - side[first], share if way > 0 else 1 - share])


def rounded(values: Array) -> str:
    return ", ".join(f"{value + 0.0:.2f}" for value in values.round(2))


def main() -> None:
    start_blender()
    moves = []
    leans = []
    for clip in map(clip_of, sys.argv[2:]):
        heads = smooth(clip.motion.heads(), 0.04 * clip.motion.rate) * REFERENCE_LEG / clip.leg
        trunks = (heads[:, ARMS[0][0]] + heads[:, ARMS[1][0]] - heads[:, LEGS[0][0]] - heads[:, LEGS[1][0]]) / 2
        for heights in (heads[:, arm[2], 2] for arm in ARMS):
            for first, stop in spans(heights < LOW):
                lowest = first + int(heights[first:stop].argmin())
                moves.append([move(heights, lowest, way, clip.motion.rate * clip.tempo) for way in (-1, 1)])
                leans.append(np.degrees(np.arccos(trunks[lowest, 2] / norm(trunks[lowest]))))
    out, back = np.mean(moves, axis=0)

    motion = clip_of(sys.argv[1]).motion
    motion = motion.take(slice(-round(HOLDING * motion.rate), None))
    shoulder, elbow, wrist = motion.heads()[:, ARMS[1]].mean(axis=0)
    carrying = (wrist - shoulder + norm(elbow - shoulder) * UP) @ yaw(heading_of(motion.turns[-1, 0]))
    text = TEMPLATE.format(
        count=len(moves),
        out=rounded(out),
        back=rounded(back),
        lean=np.mean(leans),
        carrying=rounded(carrying / norm(wrist - elbow)),
    )
    (Path(__file__).parents[1] / "solvers" / "manipulation" / "reaching_figures.py").write_text(text, encoding="utf-8")
    os._exit(0)  # bpy can hang while Python shuts down


main()
