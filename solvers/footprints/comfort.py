"""The leg length that is comfortable at each moment of a contact. It gives each gait its rise and fall."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..arrays import Array, mix, norm, ramp
from ..ik.two_bone import span
from .feet import Foot

_STANDING = 7.0  # knee bends, in degrees
_WALKING = np.array([10.0, 17.0, 6.0, 10.0])  # at landing, loading, mid-stance and lift-off
_RUNNING = np.array([20.0, 36.0, 38.0, 20.0])
_DEEPEST_CROUCH = 0.2  # in legs


def nominal_length(foot: Foot, give: Array) -> tuple[Array, Array]:
    """The length per sample, and how much it matters. `give` is the shortening for leaps."""
    rhythm, character, style = foot.rhythm, foot.character, foot.style
    prints, rows, leg = rhythm.prints, foot.phase.rows, character.leg
    bones = character.stance.lengths(character.stance.legs[foot.side])
    running = rhythm.running_prints[rows, None]
    first, last = prints.previous[rows] < 0, prints.following[rows] < 0

    lengths = span(*bones, np.radians(mix(_WALKING, _RUNNING, running)))
    springy, flat = max(style.bounce - 1, 0), max(1 - style.bounce, 0)
    sag = 0.035 * springy * np.array([0.6, 1, 0, 1]) + 0.04 * flat * np.array([0, 0.7, 1, 0.3])
    # Long steps lower the body by themselves. Short ones would glide, so the knees give a little more.
    step = norm(prints.positions[rows] - prints.positions[prints.other[rows]])[:, None] / leg
    sag = sag + 0.022 * ramp(step, 0.97, 0.72) * ramp(step, 0.2, 0.5) * np.array([1, 0.7, 0, 1])
    sag = mix(sag, 0.04 * (style.bounce - 1) * np.array([0, 0.8, 1, 0]), running)
    lengths -= leg * (sag + 0.015 * (style.weight - 1) * np.array([0.2, 0.7, 0.3, 0.3]))

    # On stairs and slopes the upper leg is bent for as long as the other foot is below.
    heights = prints.positions[:, 2]
    climbed = np.maximum(heights[rows] - heights[prints.other[rows]], 0) * (prints.flight_before[rows] == 0)
    after = np.minimum(rows + 1, len(prints) - 1)
    dropping = np.maximum(heights[rows] - heights[after], 0) * (prints.flight_after[rows] == 0)
    lengths -= np.outer(climbed, [0.7, 0.5, 0.02, 0]) + np.outer(dropping, [0, 0, 0.12, 1.0])
    above = np.maximum(heights[rows[[0, -1]]] - heights[prints.of_side(1 - foot.side)[[0, -1]]], 0)
    lengths[first, :3], lengths[last, 2:] = span(*bones, np.radians(_STANDING)) - above

    land = np.where(first, np.minimum(prints.land[rows], prints.lift[rows] - 1), prints.land[rows])
    lift = np.where(last, np.maximum(prints.lift[rows], land + 1), prints.lift[rows])
    active = np.minimum(lift - land, 0.8 * rhythm.tempo)[:, None]
    times = land[:, None] + active * mix(np.array([0, 0.18, 0.5, 1]), np.array([0, 0.28, 0.5, 1]), running)
    times[:, 3] = lift
    curve = PchipInterpolator(times.ravel(), lengths.ravel())
    nominal = curve(rhythm.times.clip(times[0, 0], times[-1, -1])) - give - _DEEPEST_CROUCH * style.crouch * leg
    walking = 1 - rhythm.running_prints[foot.phase.current]
    return np.maximum(nominal, 0.45 * leg), rhythm.load[:, foot.side] * (1 - 0.85 * foot.pushing * walking)
