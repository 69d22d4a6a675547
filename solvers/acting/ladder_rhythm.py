"""The rhythm and the carriage of a climber, read from a clip that goes up a ladder."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..arrays import UP, Array, interpolate, norm, smooth, spans, unit
from ..retarget.clip import ARMS, LEGS, Clip
from . import climbing_figures as figures

_MOVING = 0.2  # m/s of an ankle or a wrist
_A_RUNG = 0.15  # in legs: a limb that rises less has only shifted its grip
_SAMPLES = 4  # of the hips' rise
_STAIRS = np.radians(40)  # off the vertical: what slopes more is no ladder


@dataclass(frozen=True)
class Rhythm:
    """As in `climbing_figures.py`."""

    step_seconds: float
    foot_swing: float
    hand_swing: float
    hand_lag: float
    rise: tuple[float, ...]
    slope: float
    lean: float
    sway: float


# The captured performer picks his way up a stepladder, and a character has somewhere to be.
USUAL = Rhythm(
    step_seconds=0.55 * figures.STEP_SECONDS,
    foot_swing=figures.FOOT_SWING,
    hand_swing=figures.HAND_SWING,
    hand_lag=figures.HAND_LAG,
    rise=figures.RISE,
    slope=figures.SLOPE,
    lean=figures.LEAN,
    sway=figures.SWAY,
)


def rhythms_of(clips: Iterable[Clip]) -> list[Rhythm]:
    """Returns that of the first clip that climbs a ladder, if any, within what can be planned, and then the usual."""
    own = next(filter(None, map(read_rhythm, clips)), None)
    if own is None:
        return [USUAL]
    ranges = {
        "step_seconds": (0.6, 2.0),
        "foot_swing": (0.55, 0.85),
        "hand_swing": (0.25, 0.6),
        "hand_lag": (0.0, 0.3),
        "lean": (0.1, 0.55),
        "sway": (0.0, 0.15),
    }
    return [replace(own, **{name: np.clip(getattr(own, name), *span) for name, span in ranges.items()}), USUAL]


@lru_cache(maxsize=1024)
def read_rhythm(clip: Clip) -> Rhythm | None:
    """Returns None unless it goes up three rungs, one foot after the other, and a hand goes up meanwhile."""
    motion = clip.motion
    heads = smooth(motion.heads(), 0.03 * motion.rate) / clip.leg
    moving = _MOVING / clip.leg / motion.rate
    steps = _rises(heads, LEGS, moving)[:3]
    if len(steps) < 3 or not np.diff(steps[:, 2]).all():
        return None
    landings = steps[:, 1] - (steps[:, 1] == len(heads))
    ankles = np.array([heads[row, LEGS[side][2]] for row, side in zip(landings, steps[:, 2], strict=True)])
    way = ankles[2] - ankles[0]
    slope = np.arctan2(norm(way[:2]), way[2])
    grips = [each for each in _rises(heads, ARMS, moving) if landings[0] < each[0] < landings[2]]
    if slope > _STAIRS or not grips or np.diff(ankles[:, 2]).min() < _A_RUNG:
        return None
    period = np.diff(landings).mean()
    lags = [stop - min(landings[steps[:, 2] == side], key=lambda row: abs(row - stop)) for _, stop, side in grips]
    hips = interpolate(np.linspace(landings[:-1], landings[1:], _SAMPLES + 1), np.arange(len(heads)), heads[:, 0])
    risen = (hips[..., 2] - hips[0, :, 2]) / np.maximum(hips[-1, :, 2] - hips[0, :, 2], _A_RUNG)
    trunk = (heads[:, [arm[0] for arm in ARMS]].mean(axis=1) - heads[:, 0])[landings[0] : landings[2]]
    top = max(int(heads[:, 0, 2].argmax()), landings[2])
    return Rhythm(
        step_seconds=float(period / motion.rate / clip.tempo),
        foot_swing=float((steps[1:, 1] - steps[1:, 0]).mean() / period),
        hand_swing=float(np.mean([stop - start for start, stop, _ in grips]) / period),
        hand_lag=float(np.mean(lags) / period),
        rise=tuple(risen.mean(axis=1)[:-1].clip(0, 1).tolist()),
        slope=float(slope),
        lean=float(np.arctan2(norm(trunk[:, :2]), trunk[:, 2]).mean()),
        sway=float(np.ptp(heads[landings[0] : top, 0] @ np.cross(UP, unit(way * (1, 1, 0)))) / 2),
    )


def _rises(heads: Array, limbs: tuple[tuple[int, ...], ...], moving: float) -> Array:
    """Returns the start, the stop and the side of each move up a rung, in the order of time."""
    found = []
    for side, limb in enumerate(limbs):
        end = heads[:, limb[2]]
        moves = spans(norm(np.gradient(end, axis=0)) > moving)
        found += [(start, stop, side) for start, stop in moves if end[stop - 1, 2] - end[start, 2] > _A_RUNG]
    return np.array(sorted(found), dtype=int).reshape(-1, 3)
