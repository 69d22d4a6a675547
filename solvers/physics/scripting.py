"""Turns the motion that the doll is to follow into its servos' targets, its windows and its aims."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import UP, Array, norm, smooth
from .model import SERVO_LAG, TICK, WEIGHT, WINDOW, Aims, Doll, Script
from .poses import DollMotion, moving, state_of

TOUCHING = 0.02
_DROP = 0.06  # from higher than this, a body starts in the air


@dataclass(frozen=True)
class Push:
    """At reference size and mass."""

    start: float  # seconds
    duration: float
    place: Array  # it acts on the link that is nearest
    force: Array


def settled(motion: DollMotion, gaps: Array, rate: float) -> DollMotion:
    """Out of the ground, and starting on it. `gaps` (sample) are the heights of its lowest point."""
    sunk = smooth(np.minimum(gaps, 0), 0.05 * rate)
    start = (gaps[0] - sunk[0]) * (gaps[0] < 0 or gaps[: round(0.15 * rate) + 1].max() < _DROP)
    return DollMotion(motion.root - np.outer(sunk + start * np.exp(-3 * np.arange(len(gaps)) / rate), UP), motion.turns)


def window_edges(ticks: int, touching: Array | None = None) -> Array:
    """Windows of one length but for the last. With (tick, limb) contacts, they also meet wherever one changes."""
    marks = [0]
    for tick in () if touching is None else np.flatnonzero(np.diff(touching, axis=0).any(axis=1)) + 1:
        if marks[-1] + WINDOW // 2 < tick < ticks - WINDOW // 2:
            marks.append(tick)
    pieces = (a + WINDOW * np.arange(max(round((b - a) / WINDOW), 1)) for a, b in pairwise([*marks, ticks]))
    return np.r_[np.concatenate(list(pieces)), ticks]


def _push_table(pushes: list[Push], centres: Array) -> Array:
    table = np.zeros((len(centres) - 1, 5))
    for push in pushes:
        first, count = round(push.start / TICK), max(round(push.duration / TICK), 1)
        if 0 <= first < len(table):
            rows = table[first : first + count]
            rows[:, 0], rows[:, 4] = norm(centres[first] - push.place).argmin(), first
            rows[:, 1:4] += push.force
    return table


def write_script(
    doll: Doll, motion: DollMotion, rate: float, edges: Array, pushes: list[Push], assist: float, leads: bool
) -> tuple[Script, Aims, Array]:
    """Also gives the first state. With `leads`, targets run ahead by the servos' lag. `assist` is in body weights."""
    ticks = np.arange(edges[-1] + 1)
    wanted = motion.at(ticks * TICK * rate)
    links = moving(wanted.centres(doll), wanted.turns, TICK)
    targets = motion.at(((ticks[:-1] + 0.5) * TICK + SERVO_LAG * leads) * rate).angles(doll) * doll.free
    script = Script(targets, edges, _push_table(pushes, links[..., :3]), assist * WEIGHT, links[:, 0, :7])
    links[-1, :, 7:] = links[max(len(links) - 3, 0), :, 7:]  # the last tick may lie past the last frame
    return script, Aims(links[edges]), state_of(doll, links[0])
