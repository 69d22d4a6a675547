"""Changes a puppet's controls as little and as smoothly as will keep its body clear and its limbs within reach.

It minimises, over all frames at once,

    |controls - guide|²  +  τ⁴ |joint accelerations - wanted|²  +  k (violations)²

by Gauss-Newton steps with an active set. Each term couples only neighbouring frames, so a step is a banded solve.
A part is clear of a box if some plane parts them, and the best of a fan of planes is taken.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, dot, mix, norm, ramp, smooth, unit
from ..ik.two_bone import span
from ..motion.model import Motion
from ..motion.poses import peak_acceleration
from ..rotations import inverse, rotate
from .puppet import BODY, PER_LIMB, Puppet, end_of

_STEPS = 7
_MORE_STEPS = 6
_KINKED = 85.0  # m/s² at any joint, on a body of reference size
_FRESH = (0, 2, 4)  # the steps before which the slopes are found again
_SETTLED = 0.035  # in legs or radians: after a step this small it stops
_LONGEST_STEP = 0.22  # likewise
_NUDGE = 1e-4
_SMOOTHING = 0.06  # τ, in seconds on a body of reference size
_SHARP = 45.0  # m/s²: an acceleration of this size counts double
_FIRMNESS = 2500.0
_YIELDING = 0.3
_FIXED = 1e8
_DAMPING = 150.0
_WATCHED = 0.25  # in legs: a larger gap is not looked at
_BODY_WEIGHTS = np.array([12.0, 8.0, 8.0, 1.0, 1.2, 1.2, 1.5])
_LEG_WEIGHTS = np.array([1.0, 1.5, 1.0, 0.15])
_ARM_WEIGHTS = np.array([0.6, 0.6, 0.6, 0.15])
_JOINT_WEIGHTS = {"leg": (2.0, 1.0, 1.0), "arm": (2.0, 0.4, 0.5)}
_BENDS = {"leg": np.radians([17, 142]), "arm": np.radians([20, 135])}  # the least and the most
_PROPPED = np.radians(48)
_PROPPING = 0.07  # seconds on a body of reference size, in which an arm straightens under the weight
_STENCIL = np.array([1.0, -2.0, 1.0])


@dataclass(frozen=True, eq=False)
class Solid:
    """A convex thing, as the planes that it lies behind."""

    normals: Array  # (plane, xyz)
    offsets: Array  # (plane)
    margins: Array  # (frame, part): the gap to keep, or -inf

    def take(self, rows: slice) -> "Solid":
        return Solid(self.normals, self.offsets, self.margins[rows])


@dataclass(frozen=True, eq=False)
class _Linear:
    """Values on each frame, and their (frame, value, control) slopes."""

    values: Array
    slopes: Array


def cleared(puppet: Puppet, guide: Array, solids: list[Solid], plain: Motion, acting: Array) -> Motion:
    """Returns the puppet's motion. Its first two and last two frames are as the (frame, control) guide has them.

    Where the (frame, limb) `acting` is 0, a limb's joints would keep the accelerations that they have in `plain`.
    """
    problem = _Problem(puppet, guide, solids, plain, acting)
    controls = guide.copy()
    damping = np.zeros(guide.shape)
    for count in range(_STEPS):
        step = problem.step(controls, damping, is_fresh=count in _FRESH)
        # A limb that is nearly straight makes the steps overshoot, so what has just moved far is held back.
        damping = 0.7 * damping + _DAMPING * count * maximum_filter1d(step**2, 5, axis=0)
        largest = np.abs(step * np.sqrt(np.minimum(problem.weights, 1))).max()
        controls += step * min(_LONGEST_STEP / max(largest, 1e-9), 1)
        if largest < _SETTLED:
            break
    motion = puppet.posed(controls)[0]
    for _ in range(_MORE_STEPS):  # old slopes can leave a kink where a limb is nearly straight
        if peak_acceleration(puppet.character, motion) < _KINKED:
            break
        step = problem.step(controls, 0.3 * damping, is_fresh=True)
        tries = [controls + share * step for share in (1.0, 0.4)]
        posed = [puppet.posed(each)[0] for each in tries]
        best = int(np.argmin([peak_acceleration(puppet.character, each) for each in posed]))
        controls = tries[best]
        motion = posed[best]
    return motion


class _Problem:
    def __init__(self, puppet: Puppet, guide: Array, solids: list[Solid], plain: Motion, acting: Array) -> None:
        character = puppet.character
        self.character = character
        self.puppet = puppet
        self.guide = guide
        self.solids = solids
        self.limbs = limbs = puppet.limbs
        count = len(guide)
        kinds = ["leg", "leg", "arm", "arm"][: len(limbs)]
        self.weights = np.concatenate(
            [_BODY_WEIGHTS, *(_LEG_WEIGHTS if kind == "leg" else _ARM_WEIGHTS for kind in kinds)]
        )
        self.fixed = np.zeros(guide.shape)
        self.fixed[[0, 1, -2, -1]] = _FIXED
        for side in range(2):
            self.fixed[puppet.base.contacts[:, side], end_of(side)] = _FIXED

        # No limb moves another, so one nudge serves the same control of all four.
        self.nudged = np.r_[np.arange(BODY), BODY + np.tile(np.arange(PER_LIMB), len(limbs))]
        self.nudges = np.zeros((BODY + PER_LIMB + 1, 1, guide.shape[1]))
        self.nudges[self.nudged + 1, 0, np.arange(guide.shape[1])] = _NUDGE
        self.copies = puppet.take(np.tile(np.arange(count), len(self.nudges)))
        self.moves = np.zeros((len(character.stance.figure), guide.shape[1]))
        self.moves[:, :BODY] = 1
        for at, limb in enumerate(limbs):
            self.moves[list(limb), BODY + PER_LIMB * at : BODY + PER_LIMB * (at + 1)] = 1

        self.joints = [joint for limb in limbs for joint in limb[:3]]
        self.joint_weights = np.concatenate([_JOINT_WEIGHTS[kind] for kind in kinds])
        self.stiffness = (_SMOOTHING * character.tempo * plain.rate) ** 4
        self.sharp = _SHARP / plain.rate**2 / character.leg
        heads = plain.heads()
        self.wanted = np.diff(heads[:, self.joints], 2, axis=0) * (1 - acting[1:-1].repeat(3, axis=1))[..., None]
        self.wanted[:, ::3] = np.diff(puppet.posed(guide)[0].heads()[:, self.joints[::3]], 2, axis=0)
        self.wanted /= character.leg
        legs = [limb[at : at + 2] for limb in limbs[:2] for at in range(2)]
        arms = [limb[at : at + 2] for limb in limbs[2:] for at in range(2)]
        self.pairs = np.array([*product(arms, legs), *product(legs[:2], legs[3:]), (legs[1], legs[2])])
        girths = character.girths[self.pairs[..., 0]].mean(axis=-1).sum(axis=1)
        self.room = np.minimum(girths, norm(np.subtract(*_nearest(heads[None], self.pairs)))[0])
        self.shortest, self.longest = _reaches(puppet, heads, acting)

    def _sampled(self, controls: Array, is_fresh: bool) -> list[Array]:
        """Returns the (nudge, frame, ...) joints, turns and reaches. Unless fresh, a nudge does as it did before."""
        if is_fresh:
            motion, lengths = self.copies.posed((controls + self.nudges).reshape(-1, controls.shape[1]))
            found = motion.heads(), motion.turns, lengths
            self.samples = [each.reshape(len(self.nudges), len(controls), *each.shape[1:]) for each in found]
            return self.samples
        motion, lengths = self.puppet.posed(controls)
        found = motion.heads(), motion.turns, lengths
        return [old + (new - old[0]) for old, new in zip(self.samples, found, strict=True)]

    def step(self, controls: Array, damping: Array, is_fresh: bool) -> Array:
        count, width = controls.shape
        heads, turns, lengths = self._sampled(controls, is_fresh)
        blocks, gradient = self._smoothness(controls, heads)
        tops = [limb[0] for limb in self.limbs]
        reaches = self._linear(lengths, self.moves[tops])
        gaps = [
            _Linear(self.longest / self.character.leg - reaches.values, -reaches.slopes),
            _Linear(reaches.values - self.shortest / self.character.leg, reaches.slopes),
            self._apart(heads),
            *(self._gaps(solid, heads, turns) for solid in self.solids),
        ]
        values = np.concatenate([each.values for each in gaps], axis=1)
        watched = (values < _WATCHED).any(axis=0)
        values = values[:, watched]
        slopes = np.concatenate([each.slopes for each in gaps], axis=1)[:, watched]
        bands = _banded(blocks)
        bands[0] += ((0.2 + damping) * self.weights).ravel()
        active = values < 0
        for _ in range(4):
            rows = slopes * active[..., None]
            pressed = bands.copy()
            pressed[:width] += _banded((_FIRMNESS * rows.swapaxes(1, 2) @ rows)[None])
            pushes = gradient + _FIRMNESS * (np.minimum(values, 1.0)[:, None] @ rows)[:, 0]
            step = -solveh_banded(pressed, pushes.ravel(), lower=True, check_finite=False).reshape(count, width)
            if np.array_equal(active, active := values + (slopes @ step[..., None])[..., 0] < 0):
                break
        return step

    def _linear(self, samples: Array, moves: Array) -> _Linear:
        """From (nudge, frame, value) lengths. `moves` says which controls bear on each value."""
        samples = samples / self.character.leg
        return _Linear(samples[0], np.moveaxis(samples[self.nudged + 1] - samples[0], 0, -1) * (moves / _NUDGE))

    def _smoothness(self, controls: Array, heads: Array) -> tuple[Array, Array]:
        """Returns the blocks that couple each frame with itself and the next two, and the gradient."""
        count, width = controls.shape
        joints = self._linear(
            heads[:, :, self.joints].reshape(len(heads), count, -1), self.moves[self.joints].repeat(3, axis=0)
        )
        kinks = np.diff(joints.values, 2, axis=0).reshape(self.wanted.shape)
        weights = (self.stiffness * self.joint_weights * (1 + dot(kinks, kinks) / self.sharp**2)).repeat(3, axis=1)
        errors = (kinks - self.wanted).reshape(count - 2, -1)
        off = controls - self.guide
        bends = np.diff(off, 2, axis=0) * self.stiffness * self.weights
        blocks = np.zeros((3, count, width, width))
        diagonals = np.zeros((3, count, width))
        diagonals[0] = self.weights + self.fixed
        gradient = off * (self.weights + self.fixed)
        for i, factor in enumerate(_STENCIL):
            later = (factor * joints.slopes[i : count - 2 + i] * weights[..., None]).swapaxes(1, 2)
            gradient[i : count - 2 + i] += (later @ errors[..., None])[..., 0] + factor * bends
            for j in range(i + 1):
                blocks[i - j, j : count - 2 + j] += _STENCIL[j] * later @ joints.slopes[j : count - 2 + j]
                diagonals[i - j, j : count - 2 + j] += factor * _STENCIL[j] * self.stiffness * self.weights
        blocks[..., np.arange(width), np.arange(width)] += diagonals
        return blocks, gradient

    def _apart(self, heads: Array) -> _Linear:
        """Returns the gaps between the bones of different limbs. They count for little, so that none gets wedged."""
        places = _nearest(heads, self.pairs)
        ways = unit(places[0][0] - places[1][0])
        first, second = (self._linear(dot(places[at], ways), self.moves[self.pairs[:, at, 0]]) for at in range(2))
        gaps = first.values - second.values - self.room / self.character.leg
        return _Linear(_YIELDING * gaps, _YIELDING * (first.slopes - second.slopes))

    def _gaps(self, solid: Solid, heads: Array, turns: Array) -> _Linear:
        """Returns the (frame, part) gaps beyond the margins."""
        outlines = self.character.outlines
        roughly = (heads[0] @ solid.normals.T - solid.offsets).max(axis=-1) - norm(outlines).max(axis=1)
        frames, parts = np.nonzero(roughly - solid.margins < _WATCHED * self.character.leg / 2)
        depths = outlines[parts] @ (inverse(turns[0, frames, parts]) @ solid.normals.T)
        planes = (depths.min(axis=1) + heads[0, frames, parts] @ solid.normals.T - solid.offsets).argmax(axis=1)
        points = outlines[parts, depths[np.arange(len(parts)), :, planes].argmin(axis=1)]
        places = heads[:, frames, parts] + rotate(turns[:, frames, parts], points)
        samples = np.full(heads.shape[:3], self.character.leg)
        samples[:, frames, parts] = (
            dot(places, solid.normals[planes]) - solid.offsets[planes] - solid.margins[frames, parts]
        )
        return self._linear(samples, self.moves)


def _nearest(heads: Array, pairs: Array) -> tuple[Array, Array]:
    """Returns the (nudge, frame, pair, xyz) points at which (pair, bone, end) bones are nearest with no nudge."""
    starts = heads[:, :, pairs[..., 0]]
    bones = heads[:, :, pairs[..., 1]] - starts
    shares = np.full(bones.shape[1:-1], 0.5)
    for own in (0, 1, 0, 1, 0):
        other = starts[0, ..., 1 - own, :] + shares[..., 1 - own, None] * bones[0, ..., 1 - own, :]
        bone = bones[0, ..., own, :]
        shares[..., own] = np.clip(dot(other - starts[0, ..., own, :], bone) / dot(bone, bone), 0, 1)
    points = starts + shares[..., None] * bones
    return points[..., 0, :], points[..., 1, :]


def _reaches(puppet: Puppet, plain: Array, acting: Array) -> tuple[Array, Array]:
    """Returns the least and the most (frame, limb) lengths. `plain` are the joints of the plain steps."""
    character = puppet.character
    contacts = puppet.base.contacts
    blur = _PROPPING * character.tempo * puppet.base.rate
    is_flying = ~contacts.any(axis=1)
    shortest = np.zeros(acting.shape)
    longest = np.zeros(acting.shape)
    for at, limb in enumerate(puppet.limbs):
        bones = character.stance.lengths(limb)
        own = norm(plain[:, limb[2]] - plain[:, limb[0]])
        most, least = span(*bones, _BENDS["leg" if at < 2 else "arm"])
        is_free = ~contacts[:, at] if at < 2 else True
        longest[:, at] = most + np.maximum(own - most, 0) * (1 - acting[:, at] * is_free)
        shortest[:, at] = np.minimum(least, own)
        if at >= 2:  # an arm that bears the body is nearly straight
            propping = ramp(smooth(is_flying & (puppet.strings.holding[:, at - 2] > 1 - 1e-6), blur), 0.4, 0.95)
            shortest[:, at] = mix(shortest[:, at], span(*bones, _PROPPED), propping)
    return shortest, longest


def _banded(blocks: Array) -> Array:
    """Returns the lower bands of the matrix whose block (t + k, t) is `blocks[k, t]`."""
    reach, count, width, _ = blocks.shape
    columns = np.zeros((count, (reach + 1) * width, width))
    columns[:, : reach * width] = blocks.swapaxes(0, 1).reshape(count, -1, width)
    within = np.arange(width)
    return columns[:, np.arange(reach * width)[:, None] + within, within].swapaxes(0, 1).reshape(reach * width, -1)


def box(inward: Array, near: float, far: float, height: float, hangs: bool, margins: Array) -> Solid:
    """Returns one between two distances along a level direction, which reaches down from a height, or up from it."""
    angles = np.linspace(0, np.pi, 17)
    rises = np.sin(angles) * (-1 if hangs else 1)
    offsets = np.maximum(np.cos(angles) * near, np.cos(angles) * far) + rises * height
    return Solid(np.outer(np.cos(angles), inward) + np.outer(rises, UP), offsets, margins)
