"""Fits a foot's path to ground that is not one plane."""

import numpy as np

from ..arrays import FORWARD, UP, Array, dot, norm
from ..motion.fairing import smoothest_above
from ..rotations import rotate
from ..world.terrain import Terrain
from .feet import Foot

_MARGIN = 0.025  # in legs, like the next
_HIGHEST = 0.55  # anything taller above both prints is a wall or a ceiling, not ground
_HOLDS = (0.0, 0.5, 1.0, 1.4, 1.8)  # how long a foot waits before it crosses a riser, or how early it has crossed


def step_over(foot: Foot, terrain: Terrain) -> None:
    """Lets contacts settle on uneven ground, and bends the swings so that they clear risers and bumps."""
    foot.floor = foot.floor + settle(foot, terrain)
    foot.floor = foot.floor + clear_ground(foot, terrain)


def on_uneven_ground(foot: Foot, terrain: Terrain) -> Array:
    """The samples in which the foot stands on a print that the ground does not support all over."""
    prints, phase, leg = foot.rhythm.prints, foot.phase, foot.character.leg
    along = np.outer(np.linspace(-0.48, 0.48, 5), FORWARD) * foot.sole.length
    along = prints.positions[phase.rows, None] + rotate(prints.frames[phase.rows, None], along)
    uneven = (along[..., 2] - terrain.heights(along + _MARGIN * leg * UP)).max(axis=1) > 1e-3 * leg
    return phase.planted & uneven[phase.visit]


def settle(foot: Foot, terrain: Terrain) -> Array:
    """(sample, xyz) offsets that keep a rolling foot down on a crest, which its print touches at one place."""
    phase, sole, leg = foot.phase, foot.sole, foot.character.leg
    probes = sole.skin_offsets[1] + sole.ankle
    samples = on_uneven_ground(foot, terrain)
    gaps = np.zeros(len(samples))
    if samples.any():
        points = foot.ankle()[samples, None] + _posed(foot, samples, probes)
        above_print = dot(points - foot.floor[samples, None], foot.normal[samples, None]).min(axis=1)
        above_ground = (points[..., 2] - terrain.heights(points + _MARGIN * leg * UP)).min(axis=1)
        # A heel or a toe that hangs over an edge does not reach for the tread below.
        gaps[samples] = np.clip(above_ground - np.minimum(above_print, 0), 0, 0.1 * sole.length)
    return -np.interp(foot.rhythm.times, foot.rhythm.times[phase.planted], gaps[phase.planted])[:, None] * UP


def clear_ground(foot: Foot, terrain: Terrain) -> Array:
    """(sample, xyz) offsets that vanish while the foot is planted.

    A toe that starts against a riser cannot clear it by height alone, so each swing tries going up before going on
    (or on before down), and keeps the version with the least acceleration.
    """
    phase, swings, leg = foot.phase, foot.swings, foot.character.leg
    best = np.zeros((len(phase.swung), 3))
    rough = _rough_swings(foot, terrain)
    if not rough.any():
        return best
    prints = foot.rhythm.prints
    tops = np.maximum(prints.positions[swings.start, 2], prints.positions[swings.end, 2])
    ceiling = swings.sampled(tops, phase) + _HIGHEST * leg
    ankle = foot.ankle()
    margin = _MARGIN * leg * phase.inside_swing(0.0, 0.3)
    way = swings.sampled(np.where(swings.offset[:, 2] > 0, -1.0, 1.0), phase)
    wait = (4 * way * (phase.swung * (1 - phase.swung)) ** 2)[:, None] * foot.stride * (1, 1, 0)
    least = np.full(len(rough) + 1, np.inf)
    for hold in _HOLDS:
        moving = swings.sampled(rough, phase).astype(bool) & ~phase.planted
        points = _underside(foot, moving, margin[moving]) + (ankle + hold * wait)[moving, None]
        origins = np.concatenate(
            [points[..., :2], np.broadcast_to(ceiling[moving, None, None], (*points.shape[:2], 1))], -1
        )
        needed = np.zeros(len(moving))
        needed[moving] = (terrain.heights(origins) - points[..., 2]).max(axis=1) + np.maximum(
            0.6 * margin, 0.9 * foot.clearance
        )[moving]
        offsets = (
            hold * wait + smoothest_above(needed, moving, foot.rhythm.interval / foot.rhythm.tempo)[:, None] * UP
        ) * moving[:, None]
        kinks = np.pad(np.diff(ankle + offsets, n=2, axis=0), ((1, 1), (0, 0)))
        cost = np.bincount(phase.visit, dot(kinks, kinks), len(least))
        better = np.r_[rough, False] & (cost < least)
        least[better] = cost[better]
        best[better[phase.visit]] = offsets[better[phase.visit]]
        if not hold:
            rough &= np.bincount(phase.visit, needed > 0.03 * leg, len(least))[:-1] > 0
    return best


def _rough_swings(foot: Foot, terrain: Terrain) -> Array:
    """Which swings pass over anything but one even plane."""
    prints, swings, leg = foot.rhythm.prints, foot.swings, foot.character.leg
    line = prints.positions[swings.start, None] + np.linspace(0, 1, 33)[:, None] * swings.offset[:, None]
    origins = line.copy()
    origins[..., 2] = line[..., 2].max(axis=1, keepdims=True) + _HIGHEST * leg
    bumpy = (terrain.heights(origins) - line[..., 2]).max(axis=1, initial=0) > 2e-3 * leg
    bent = norm(prints.normals[swings.start] - prints.normals[swings.end]) > 0.01
    return bumpy | bent | (swings.upstairs + swings.downstairs > 0)


def _underside(foot: Foot, samples: Array, margin: Array) -> Array:
    """(sample, probe, xyz) from the ankle: points along the sole, with those at its ends pushed out by the margin."""
    sole = foot.sole
    along = np.linspace(-0.5, 0.5, 11) * sole.length
    probes = np.array(
        [(x, 0, 0) for x in along] + [(x, y * sole.width, 0) for x in along[[0, 5, -1]] for y in (-0.5, 0.5)]
    )
    high_ends = np.array([(x, 0, 0.15 * sole.length) for x in along[[0, -1]]])
    probes = np.vstack([probes, high_ends])
    ends = np.sign(probes[:, 0]) * (np.abs(probes[:, 0]) > 0.49 * sole.length)
    return _posed(foot, samples, probes) + (margin[:, None] * ends)[..., None] * foot.frame[samples, None, :, 0]


def _posed(foot: Foot, samples: Array, probes: Array) -> Array:
    """Points of the flat foot, rolled as the foot is at these samples, from its ankle."""
    sole = foot.sole
    whole, toes = (turns[samples, None] for turns in foot.turns())
    on_toes = (probes[:, 0] > sole.ball[0])[:, None]
    from_ball = np.where(on_toes, rotate(toes, probes - sole.ball), rotate(whole, probes - sole.ball))
    return rotate(whole, sole.ball - sole.ankle) + from_ball
