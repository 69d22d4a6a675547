"""Fits the timing and the reach of a hand-over to a capture, and writes them to solvers/acting/handover_figures.py.

    python tools/dev.py run python tools/fit_handover.py 22_13.bvh 23_13.bvh

The files are the giver and the receiver of one take, in which something is handed over once.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import bpy  # noqa: F401  # which brings the modules that the importers need
import numpy as np
from footwork.cli import start_blender
from footwork.scene.clip_files import read_file
from footwork.solvers.arrays import Array, norm, smooth, unit
from footwork.solvers.retarget.clip import ARMS, Clip
from footwork.solvers.retarget.reading import read_clip

AT_REST = 0.2  # m/s of a wrist
TEMPLATE = '''"""Written by tools/fit_handover.py.

The data was obtained from mocap.cs.cmu.edu (takes 22_13 and 23_13), which was created with funding from NSF
EIA-0196217. The seconds are for a body of reference size.
"""

OFFER_SECONDS = {offer:.2f}  # of the giver's reach
HOLD_SECONDS = {hold:.2f}  # for which both hands stay out
RETURN_SECONDS = {back:.2f}
HALFWAY = {halfway:.2f}  # the share of a move's time in which a hand goes half of its way
AHEAD = {ahead:.2f}  # in arms, from the hips to the wrist and toward the other: the mean of the two
HEIGHT = {height:.2f}  # of the receiver's wrist, from its hips to its shoulders
'''


@dataclass(frozen=True)
class Reach:
    """In frames."""

    sets_off: int
    arrives: int
    leaves: int
    is_back: int
    halfways: list[float]


def move_from(speeds: Array, rest: int, way: int, least: float) -> tuple[int, int]:
    """Returns the near and the far end of the next move, forward or backward in time."""
    under_way = rest
    while speeds[under_way] < 2 * least:
        under_way += way
    near = far = under_way
    while speeds[near] > least and speeds[near - way] < speeds[near]:
        near -= way
    peak = speeds[far]
    while speeds[far] > 0.6 * peak or speeds[far] > max(least, speeds[far + way]):  # it may run into another move
        far += way
        peak = max(peak, speeds[far])
    return near, far


def reach_of(clip: Clip, wrist: Array, nearest: int) -> Reach:
    speeds = norm(np.gradient(wrist, axis=0)) * clip.motion.rate
    rest = nearest + int(speeds[nearest : nearest + round(0.3 * clip.motion.rate)].argmin())
    arrives, sets_off = move_from(speeds, rest, -1, AT_REST * clip.tempo)
    leaves, is_back = move_from(speeds, rest, 1, AT_REST * clip.tempo)
    ways = (np.cumsum(speeds[first : last + 1]) for first, last in ((sets_off, arrives), (leaves, is_back)))
    halfways = [float(np.interp(0.5, way / way[-1], (np.arange(len(way)) + 0.5) / (len(way) - 1))) for way in ways]
    return Reach(sets_off, arrives, leaves, is_back, halfways)


def main() -> None:
    start_blender()
    clips = [read_clip(*read_file(Path(path)).values()) for path in sys.argv[1:3]]
    heads = [smooth(clip.motion.heads(), 0.03 * clip.motion.rate) for clip in clips]
    wrists = [each[:, [arm[2] for arm in ARMS]] for each in heads]
    gaps = norm(wrists[0][:, :, None] - wrists[1][:, None])
    nearest, *sides = (int(each) for each in np.unravel_index(gaps.argmin(), gaps.shape))
    giver, receiver = (reach_of(clips[at], wrists[at][:, sides[at]], nearest) for at in range(2))
    held = (giver.arrives + giver.leaves) // 2
    arms = [each[held, list(ARMS[side][:3])] for each, side in zip(heads, sides, strict=True)]
    hips = [each[held, 0] for each in heads]
    way = unit((hips[1] - hips[0]) * (1, 1, 0))
    aheads = [abs((arms[at][2] - hips[at]) @ way) / norm(np.diff(arms[at], axis=0)).sum() for at in range(2)]
    second = clips[0].motion.rate * clips[0].tempo
    text = TEMPLATE.format(
        offer=(giver.arrives - giver.sets_off) / second,
        hold=(giver.leaves - giver.arrives) / second,
        back=(giver.is_back - giver.leaves) / second,
        halfway=np.mean(giver.halfways + receiver.halfways),
        ahead=np.mean(aheads),
        height=(arms[1][2, 2] - hips[1][2]) / (arms[1][0, 2] - hips[1][2]),
    )
    (Path(__file__).parents[1] / "solvers" / "acting" / "handover_figures.py").write_text(text, encoding="utf-8")
    os._exit(0)  # bpy can hang while Python shuts down


main()
