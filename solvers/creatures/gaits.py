"""When each foot is down, in every gait, and which gait suits a speed.

A phase is a touchdown as a share of the stride, after the left hind's. The Froude number is v² / (g size).
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import GRAVITY, Array, smooth
from ..errors import FootworkError
from .model import BodyPlan

_STRIDE = 0.82  # of Alexander's 2.3 Fr^0.3, since a rig's legs have less give than an animal's
_LONGEST_STANCE = 1.0  # in heights of the shortest leg
_SLOWEST_STEPS = 0.33  # strides in a beat, while it starts, stops or turns
_CHANGING = 0.3  # strides: the blur over which one gait becomes another
_LEANING = 0.02  # g, to the side: from there on the inner leg leads


@dataclass(frozen=True)
class Pattern:
    stance: float  # the share of the stride for which a foot is down
    phases: tuple[float, float, float, float]  # left hind, right hind, left fore, right fore, on the right lead
    froude: float  # at its natural speed
    least: float  # below which a slower gait takes over
    has_lead: bool = False


PATTERNS = {
    "WALK": Pattern(0.64, (0, 0.5, 0.2, 0.7), 0.2, 0),
    "TROT": Pattern(0.44, (0, 0.5, 0.46, 0.96), 1.0, 0.4),
    "PACE": Pattern(0.48, (0, 0.5, 0, 0.5), 1.0, 0.4),
    "CANTER": Pattern(0.38, (0, 0.3, 0.3, 0.55), 2.6, 1.6, has_lead=True),
    "GALLOP": Pattern(0.3, (0, 0.1, 0.26, 0.38), 4.5, 3.2, has_lead=True),
}
_SLOWER = {"TROT": "WALK", "PACE": "WALK", "CANTER": "TROT", "GALLOP": "CANTER"}
_FASTEST = {"WALK": 0.6, "TROT": 3.0, "PACE": 3.0}  # Froude numbers
_FLAT_OUT = 12.0
GAITS = (*PATTERNS, "RUN")


@dataclass(frozen=True, eq=False)
class Rhythm:
    """By frame."""

    phases: Array  # (frame, leg): a foot lands at each whole number
    stances: Array
    rates: Array  # strides in a second
    bounding: Array  # 1 in a canter or a gallop
    gaits: list[str]


def _bounds(plan: BodyPlan) -> bool:
    """Whether it has more gaits than a walk and a trot."""
    return len(plan.legs) == 4 and not plan.legs[0].is_sprawled


def natural_speed(plan: BodyPlan, gait: str) -> float:
    fastest = "GALLOP" if _bounds(plan) else "TROT"
    return plan.speed_at(PATTERNS[fastest if gait == "RUN" else gait].froude)


def top_speed(plan: BodyPlan, gait: str) -> float:
    return plan.speed_at(_FASTEST.get(gait, _FLAT_OUT))


def require_speed(plan: BodyPlan, gait: str, speed: float) -> None:
    if speed > (fastest := top_speed(plan, gait)):
        raise FootworkError(
            f"a Speed of {speed:g} m/s is too much for this gait; "
            f"lower it to {np.floor(10 * fastest) / 10:g}, or choose a faster gait."
        )


def _gait_at(plan: BodyPlan, asked: str, froude: float, top: float) -> str:
    """`top` is the Froude number that it is asked for. At that, it has the gait that it is asked for."""
    if froude > 1.2 * _FASTEST.get(asked, np.inf):  # it is still slowing from the beat before
        asked = "RUN"
    gait = "GALLOP" if asked == "RUN" else asked
    while gait in _SLOWER:
        least = min(PATTERNS[gait].least, 0.6 * top) if gait == asked else PATTERNS[gait].least
        if froude >= least:
            break
        gait = _SLOWER[gait]
    return gait if _bounds(plan) or gait == "WALK" else "TROT"


def _phases(plan: BodyPlan, gait: str, leads_left: bool) -> Array:
    """Any other number of legs than four goes in two alternating sets."""
    if len(plan.legs) != 4:
        return np.array([(leg.pair + (leg.side < 0)) % 2 / 2 for leg in plan.legs])
    pattern = PATTERNS[gait]
    return np.array(pattern.phases)[[1, 0, 3, 2] if leads_left and pattern.has_lead else [0, 1, 2, 3]]


def rhythm_of(plan: BodyPlan, asked: str, speeds: Array, aside: Array, stride: Array, rate: float) -> Rhythm:
    """`speeds` are those of the feet's ground, `aside` the body's acceleration to its left, and `stride` a factor."""
    froudes = speeds**2 / (GRAVITY * plan.size)
    gaits = [_gait_at(plan, asked, each, froudes.max()) for each in froudes.tolist()]
    strides = _STRIDE * stride * 2.3 * np.maximum(froudes, 0.02) ** 0.3 * plan.size
    blur = _CHANGING * rate / max(float((speeds / strides).max()), _SLOWEST_STEPS / plan.beat)
    stances = smooth(np.array([PATTERNS[gait].stance for gait in gaits]), blur)
    shortest = min(map(plan.stride_leg, plan.legs))
    strides = np.minimum(strides, _LONGEST_STANCE * np.minimum(stride, 1) * shortest / stances)
    rates = np.maximum(speeds / strides, _SLOWEST_STEPS / plan.beat)

    bends = np.flatnonzero(np.abs(turning := smooth(aside, 3 * blur)) > _LEANING * GRAVITY)
    leads_left = np.interp(np.arange(len(speeds)), bends, turning[bends]) > 0 if len(bends) else 0 * speeds > 0
    known = {key: _phases(plan, *key) for key in set(zip(gaits, leads_left.tolist(), strict=True))}
    offsets = np.array([known[key] for key in zip(gaits, leads_left.tolist(), strict=True)])
    # A change of gait is shared among the feet, so that none has to wait long.
    changes = np.diff(offsets, axis=0)
    common = np.angle(np.exp(2j * np.pi * changes).sum(axis=1, keepdims=True)) / (2 * np.pi)
    changes = (changes - common + 0.5) % 1 - 0.5
    offsets = smooth(offsets[0] + np.vstack([0 * offsets[0], np.cumsum(changes, axis=0)]), blur)
    phases = (np.cumsum(rates) - rates[0])[:, None] / rate - offsets
    bounding = smooth(np.array([PATTERNS[gait].has_lead * 1.0 for gait in gaits]), blur)
    return Rhythm(np.maximum.accumulate(phases), stances, rates, bounding, gaits)
