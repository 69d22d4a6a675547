"""A first guess at how to get from one clip to another that it does not meet."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, mix, norm, ramp, smooth
from ..character.model import Character
from ..ik.linkage import Poses
from ..motion.model import Motion
from ..rotations import blend, from_vectors, inverse, rotate, to_vectors, yaw
from .adapting import Surroundings

_COASTING = 0.22  # seconds for which a movement carries on, on a body of reference size


def _coasting(count: int, motion: Motion, tempo: float) -> Array:
    """How many frames' worth of a movement has carried on after each of these frames."""
    frames = _COASTING * tempo * motion.rate
    return frames * (1 - np.exp(-np.arange(count) / frames))


def landing(character: Character, motion: Motion, first: int, last: int) -> tuple[Array, Array]:
    """The turn and then the shift that put frame `last` where the body comes to after frame `first`."""
    centres, heads = character.centre_of_mass(motion), motion.heads()
    before, after = heads[first] - centres[first], heads[last] - centres[last]
    across = motion.turns[[first, last], 0, :, 1]
    seen = (before @ (1, 1j, 0)) @ (after @ (1, -1j, 0)) / character.leg**2 + 4 * (across[0] @ (1, 1j, 0)) * (
        across[1] @ (1, -1j, 0)
    )
    turn, carried = yaw(np.angle(seen)), _coasting(last - first + 1, motion, character.tempo)[-1]
    arriving = turn @ (centres[last] - carried * (centres[last + 1] - centres[last]))
    return turn, (centres[first] + carried * (centres[first] - centres[first - 1]) - arriving) * (1, 1, 0)


def _across(character: Character, motion: Motion, first: int, last: int, around: Surroundings) -> Motion:
    """Each joint coasts out of one clip and into the other. The body turns and travels likewise, and stays down."""
    count, parents = last - first + 1, motion.skeleton.parents
    shares, coasting = ramp(np.arange(count), 0, count - 1), _coasting(count, motion, character.tempo)
    local = inverse(motion.turns[:, np.maximum(parents, 0)]) @ motion.turns
    local[:, 0] = motion.turns[:, 0]

    def coast(frame: int, earlier: int, lengths: Array) -> Array:
        spins = to_vectors(inverse(local[earlier]) @ local[frame])
        spins[1:] *= 0.3  # a joint soon meets its limit
        return local[frame] @ from_vectors(spins * lengths[:, None, None])

    turns = blend(coast(first, first - 1, coasting), coast(last, last + 1, coasting[::-1]), shares[:, None, None])
    for part, parent in enumerate(parents[1:], 1):
        turns[:, part] = turns[:, parent] @ turns[:, part]
    offsets = (
        None if motion.offsets is None else mix(motion.offsets[first], motion.offsets[last], shares[:, None, None])
    )
    bridge = replace(motion, root=np.zeros((count, 3)), turns=turns, contacts=motion.contacts[:count], offsets=offsets)
    centres = character.centre_of_mass(motion)
    leaving = centres[first] + np.outer(coasting, centres[first] - centres[first - 1]) * (1, 1, 0)
    arriving = centres[last] + np.outer(coasting[::-1], centres[last] - centres[last + 1]) * (1, 1, 0)
    bridge.root[:] = mix(leaving, arriving, shares[:, None]) - character.centre_of_mass(bridge)
    gaps = around.gaps(character.outline_points(bridge)[:, :, ::2], 0.5 * character.leg).min(axis=(1, 2))
    gaps = np.where(np.isfinite(gaps), gaps, 0)
    drops = smooth(gaps - mix(gaps[0], gaps[-1], shares), 0.05 * motion.rate)
    bridge.root[:] -= np.outer(drops - mix(drops[0], drops[-1], shares), UP)
    return bridge


def bridged(character: Character, poses: Poses, rate: float, first: int, last: int, around: Surroundings) -> Poses:
    """The rig's poses with all between these two frames made anew, fingers included."""
    motion = character.figure_motion(poses.heads, poses.turns, rate)
    bridge, count = _across(character, motion, first, last, around), last - first + 1
    ends = []
    for frame in (first, last):
        rows = np.full(count, frame)
        ends.append(character.carried(poses.heads[rows], poses.turns[rows], motion.at(rows, rate), bridge))
    shares, bones = ramp(np.arange(count), 0, count - 1)[:, None, None], np.flatnonzero(character.stance.parts >= 0)
    heads, turns = poses.heads.copy(), poses.turns.copy()
    heads[first : last + 1, bones] = mix(ends[0][0], ends[1][0], shares)[:, bones]
    turns[first : last + 1, bones] = blend(ends[0][1][:, bones], ends[1][1][:, bones], shares)
    return Poses(heads, turns)


def shifted(character: Character, poses: Poses, start: int, turn: Array, shift: Array) -> Poses:
    """The body's bones moved as one, from this frame on."""
    heads, turns, bones = poses.heads.copy(), poses.turns.copy(), np.flatnonzero(character.stance.parts >= 0)
    heads[start:, bones], turns[start:, bones] = rotate(turn, heads[start:, bones]) + shift, turn @ turns[start:, bones]
    return Poses(heads, turns)


def leap(character: Character, motion: Motion, first: int, last: int) -> float:
    """How far the second clip starts from where the first would come to, in metres."""
    turn, shift = landing(character, motion, first, last)
    centre = character.centre_of_mass(motion.take(slice(last, last + 1)))[0]
    return float(norm(turn @ centre + shift - centre))
