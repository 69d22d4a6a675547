"""Lays a BVH file out as Blender's importer expects it, and refuses what that would misread without a word."""

import re
from dataclasses import dataclass

import numpy as np

from ..solvers.arrays import Array
from ..solvers.errors import FootworkError
from ..solvers.retarget.clip import MAX_FRAMES

_FRAME_TIMES = 1 / 2000, 0.5  # seconds
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:\s*(\d{1,12})\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE)
_ROOT = re.compile(r"(?=^ROOT\b)", re.IGNORECASE | re.MULTILINE)
_PLACING = re.compile(r"OFFSET\s+(\S+\s+\S+\s+\S+)\s+CHANNELS\s+\d+((?:\s+[XYZ](?:position|rotation))*)", re.IGNORECASE)


@dataclass(frozen=True)
class Actor:
    name: str  # of its root
    text: str  # a whole BVH file


def actors_in(text: str) -> list[Actor]:
    """Returns one for each root of the file."""
    motion = _MOTION.search(text)
    if not text.lstrip().upper().startswith("HIERARCHY") or motion is None:
        raise FootworkError(
            "there is no BVH hierarchy and motion in UTF-8 text: it is cut short or damaged; export it again."
        )
    if "," in text and re.search(r"\d,\d", text[motion.start() :]):
        raise FootworkError("its numbers have decimal commas; export it again with points.")
    frame_time = _frame_time(motion[2])
    lines = re.sub(r"[{}]", r"\n\g<0>\n", text[: motion.start()]).splitlines()
    skeletons = _ROOT.split("\n".join(filter(None, map(str.strip, lines))))[1:]
    widths = [sum(len(joint[2].split()) for joint in _PLACING.finditer(each)) for each in skeletons]
    rows = [line for line in text[motion.end() :].splitlines() if line.strip()]
    values = _values(rows, int(motion[1]), sum(widths))
    if len(skeletons) == 1:
        return [_actor(skeletons[0], values, frame_time, rows)]
    columns = np.split(values, np.cumsum(widths)[:-1], axis=1)
    return [_actor(skeleton, own, frame_time) for skeleton, own in zip(skeletons, columns, strict=True)]


def _numbers(words: list[str] | list[list[str]]) -> Array:
    try:
        return np.array(words, dtype=float)
    except ValueError:
        raise FootworkError("something that should be a number is none: it is damaged; export it again.") from None


def _frame_time(word: str) -> float:
    seconds = float(_numbers([word])[0])
    if not _FRAME_TIMES[0] <= seconds <= _FRAME_TIMES[1]:
        raise FootworkError(f"its Frame Time is {word}; give that in seconds, such as 0.0333 for 30 frames a second.")
    return seconds


def _values(lines: list[str], promised: int, width: int) -> Array:
    """Returns (frame, channel). Many exporters write one frame fewer than they count."""
    if len(lines) > MAX_FRAMES:
        raise FootworkError(f"there are {len(lines):,} frames, over the limit of {MAX_FRAMES:,}; cut it into parts.")
    if len(lines) < max(promised - 1, 1):
        raise FootworkError(f"the motion stops after {len(lines)} of its {promised} frames; copy or export it again.")
    rows = [line.split() for line in lines]
    for frame, words in enumerate(rows):
        if len(words) != width:
            raise FootworkError(f"frame {frame + 1} has {len(words)} values for {width} channels; export it again.")
    return _numbers(rows)


def _actor(skeleton: str, values: Array, frame_time: float, rows: list[str] | None = None) -> Actor:
    """Where every joint has positions, some exporters leave those at 0, and others the offsets. Both get the length.

    `rows` are the values as text, which saves writing them out again unless they change.
    """
    done = 0

    def agreed(joint: re.Match[str]) -> str:
        nonlocal done, rows
        channels = joint[2].lower().split()
        offset = _numbers(joint[1].split())
        if done and all(f"{axis}position" in channels for axis in "xyz"):
            columns = [done + channels.index(f"{axis}position") for axis in "xyz"]
            if not values[:, columns].any():
                values[:, columns] = offset
                rows = None
            elif not offset.any():
                offset = np.median(values[:, columns], axis=0)
        done += len(channels)
        return f"OFFSET {_line(offset)}\nCHANNELS {len(channels)} {' '.join(channels)}"

    hierarchy = _PLACING.sub(agreed, skeleton)
    head = f"HIERARCHY\n{hierarchy}\nMOTION\nFrames: {len(values)}\nFrame Time: {frame_time!r}\n"
    return Actor(skeleton.splitlines()[0][4:].strip(), head + "\n".join(rows or map(_line, values)) + "\n")


def _line(values: Array) -> str:
    return " ".join(map(repr, values.tolist()))
