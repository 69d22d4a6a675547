"""Finds where a capture has lost frames, has held one, or has had its root jump."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import median_filter

from ..arrays import Array, norm, spans

JUMP = 0.14  # in legs, in a thirtieth of a second, over what is usual there
_LONGEST = 0.5  # seconds
_FROZEN = 1e-5  # in legs, in a frame
_MOVING = 0.25  # in legs a second, of the fastest joint
_AROUND = 3  # frames that move on both sides of a held one, unlike in keys that are stepped or ease to a hold
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Dropouts:
    lost: Array  # (frame)
    held: Array  # (frame)
    jumps: Array  # the rows on which the whole body is suddenly elsewhere

    def __bool__(self) -> bool:
        return bool(self.missing.any() or len(self.jumps))

    @property
    def missing(self) -> Array:
        return self.lost | self.held

    def filled(self, values: Array) -> Array:
        known = np.flatnonzero(~self.missing)
        return CubicSpline(known, values[known])(np.arange(len(values))) if self.missing.any() else values

    def shifts(self, places: Array) -> Array:
        """Returns what takes the jumps out of these (frame, xyz)."""
        moves = np.diff(places, axis=0)
        shifts = np.zeros_like(places)
        for row in self.jumps:
            shifts[row:] += (moves[row - 2] + moves[row]) / 2 - moves[row - 1]
        return shifts

    def notes(self, first_frame: int) -> list[str]:
        def named(runs: Array) -> str:
            names = [
                f"{start}" if stop == start + 1 else f"{start} to {stop - 1}" for start, stop in runs + first_frame
            ]
            more = f" and {len(names) - _MOST_NAMED} more places" * (len(names) > _MOST_NAMED)
            return f"frame{'s' * (len(names) > 1 or 'to' in names[0])} {', '.join(names[:_MOST_NAMED])}{more}"

        found = (
            (spans(self.lost), "The body was lost on {}, and is filled in."),
            (spans(self.held), "The body was frozen on {}, and is filled in."),
            (self.jumps[:, None] + (0, 1), "The body jumped to another place on {}, and is brought back."),
        )
        return [sentence.format(named(runs)) for runs, sentence in found if len(runs)]


def find_dropouts(joints: Array, leg: float, rate: float) -> Dropouts:
    """`joints` is (frame, joint, xyz)."""
    steps = np.diff(joints, axis=0) / leg
    moves = norm(steps)
    fastest = moves.max(axis=1)
    limits = 3 * median_filter(moves, (7, 1), mode="mirror") + JUMP * min(30 / rate, 1)
    lost, held = np.zeros((2, len(joints)), dtype=bool)

    def move(start: int, stop: int) -> bool:
        return start >= 0 and stop <= len(fastest) and bool((fastest[start:stop] * rate > _MOVING).all())

    sudden = np.flatnonzero((moves > limits).any(axis=1)).tolist()
    for out, back in pairwise(sudden):
        is_brief = back - out <= _LONGEST * rate and not lost[out]
        is_blank = back == out + 1 or fastest[out + 1 : back].max() < _FROZEN
        across = norm(joints[back + 1] - joints[out]).mean() / leg
        if is_brief and is_blank and across < 0.8 * max(moves[out].mean(), moves[back].mean()):
            lost[out + 1 : back + 1] = move(out - 2, out) or back - out < 0.15 * rate
    for start, stop in spans(fastest < _FROZEN).tolist():
        if stop - start <= _LONGEST * rate and move(start - _AROUND, start) and move(stop, stop + _AROUND):
            held[start + 1 : stop + 1] = not lost[stop]
    for order in (slice(None), slice(None, None, -1)):  # at an end there is only one leap
        speeds, is_lost = fastest[order], lost[order]
        row = int((speeds > _FROZEN).argmax())
        is_leap = (moves > limits).any(axis=1)[order][row] and len(speeds) > 4 * _AROUND
        is_lost[: row + 1] |= is_leap and row < _AROUND and not is_lost[row + 1]
    missing = lost | held
    jumps = [
        row + 1
        for row in sudden
        if 0 < row < len(fastest) - 1
        and not missing[row - 1 : row + 3].any()
        and (moves[row] > limits[row]).all()
        and (norm(steps[row] - steps[row].mean(axis=0)) < limits[row]).all()
    ]
    return Dropouts(lost, held, np.array(jumps, dtype=int))
