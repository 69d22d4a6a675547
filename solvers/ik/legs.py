"""Puts a character's ankles where they are asked to be."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import Array, angle_between, norm, smooth, unit
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import between, from_vectors, inverse, rotate, to_vectors
from .anatomy import STRAIGHTEST_KNEE, legs_body
from .goals import Goal
from .linkage import Poses
from .rules import NEAREST_POSE
from .two_bone import bend_change, solve_two_bone, span
from .whole_body import Problem, solve

_SLACK = 0.001  # in legs
_EASING = 0.06  # seconds on a body of reference size
_KNEE_BLUR = 0.06  # likewise
_PELVIS_WEIGHT = 2.0  # how much more it matters that the pelvis keeps its path than a knee


def hip_offsets(character: Character, pelvis_turns: Array) -> Array:
    """(frame, side, xyz): each hip joint, from the middle of the hips."""
    stance = character.stance
    return rotate(pelvis_turns[:, None], stance.figure.heads[[leg[0] for leg in stance.legs]])


def reach_ankles(character: Character, motion: Motion, ankles: Array, hinges: Array) -> None:
    """Turns the thighs and shins of `motion` in place. `ankles` and the knees' `hinges` are (frame, side, xyz)."""
    hips = motion.root[:, None] + hip_offsets(character, motion.turns[:, 0])
    for side, leg in enumerate(character.stance.legs):
        turns = solve_two_bone(hips[:, side], ankles[:, side], hinges[:, side], *character.stance.lengths(leg))
        motion.turns[:, list(leg[:2])] = np.stack(turns, axis=1)


def move_ankles(character: Character, motion: Motion, ankles: Array) -> None:
    """As `reach_ankles`, by the least change to the legs as they are, so it keeps their twist and their lengths."""
    joints = np.array([leg[:3] for leg in character.stance.legs]).T
    move_end(motion, joints, ankles, motion.turns[..., 1][:, joints[0]])


def move_end(
    motion: Motion, limb: Sequence[int] | Array, ends: Array, hinge: Array, heads: Array | None = None
) -> None:
    """Bends and swings a limb in place, or (joint, limb) several. `heads` saves working out `motion.heads()` again."""
    heads = motion.heads() if heads is None else heads
    first, second, end = limb[:3]
    upper = heads[:, second] - heads[:, first]
    lower = heads[:, end] - heads[:, second]
    wanted = ends - heads[:, first]
    bend = from_vectors(hinge * bend_change(upper, lower, hinge, norm(wanted))[..., None])
    swing = between(upper + rotate(bend, lower), wanted)
    motion.turns[:, first] = swing @ motion.turns[:, first]
    motion.turns[:, second] = swing @ bend @ motion.turns[:, second]


def _joints(character: Character, heads: Array) -> list[Array]:
    """The hips, knees and ankles, each (frame, side, xyz)."""
    return [heads[:, [leg[joint] for leg in character.stance.legs]] for joint in range(3)]


def ankles_of(character: Character, heads: Array) -> Array:
    return _joints(character, heads)[2]


def knee_bends(character: Character, motion: Motion) -> Array:
    """(frame, side)"""
    hips, knees, ankles = _joints(character, motion.heads())
    return angle_between(knees - hips, ankles - knees)


def bring_within_reach(character: Character, motion: Motion, ankles: Array) -> None:
    """Where the legs alone would lock straight, the whole-body solver moves the pelvis. It eases there in good time."""
    legs, heads = character.stance.legs, motion.heads()
    hips, knees, feet = _joints(character, heads)
    longest = np.maximum(norm(feet - hips), span(norm(knees - hips), norm(feet - knees), STRAIGHTEST_KNEE))
    strained = np.flatnonzero((norm(ankles - hips) > longest + _SLACK * character.leg).any(axis=1))
    if not len(strained):
        return
    poses = Poses(heads[strained], motion.turns[strained])
    goals = tuple(Goal(leg[2], feet[strained, side], ankles[strained, side]) for side, leg in enumerate(legs))
    problem, pose = solve(Problem(legs_body(character), poses, goals, NEAREST_POSE), steps=6)
    solved, moves = problem.posed(pose), np.zeros((len(motion), 6))
    moves[strained, :3] = solved.heads[:, 0] - poses.heads[:, 0]
    moves[strained, 3:] = to_vectors(solved.turns[:, 0] @ inverse(poses.turns[:, 0]))
    sizes, blur = norm(moves[:, :3]), _EASING * character.tempo * motion.rate
    envelope = smooth(maximum_filter1d(sizes, 2 * round(1.5 * blur) + 1), blur)
    moves = smooth(moves, 2 * blur) * (envelope / (smooth(sizes, 2 * blur) + 1e-15))[:, None]
    motion.root[:] += moves[:, :3]
    carried = [0, *(part for leg in legs for part in leg[:2])]  # the trunk stays as upright as it was
    motion.turns[:, carried] = from_vectors(moves[:, 3:])[:, None] @ motion.turns[:, carried]


def steady_knees(character: Character, motion: Motion, given: Motion, targets: Array | None = None) -> None:
    """Near straight, a millimetre at the ankle is a jerk at the knee. The pelvis takes up that part of a change.

    `targets` are where the ankles belong, if some have fallen short.
    """

    def measure(each: Motion) -> tuple[Array, Array, Array, Array]:
        hips, knees, ankles = _joints(character, each.heads())
        return knees - hips, ankles - knees, ankles, angle_between(knees - hips, ankles - knees)

    before = measure(given)[3]
    for _ in range(2):
        thighs, shins, ankles, bends = measure(motion)
        wanted = np.maximum(before + smooth(bends - before, _KNEE_BLUR * character.tempo * motion.rate), 0)
        legs = thighs + shins if targets is None else thighs + shins + targets - ankles
        longer = span(norm(thighs), norm(shins), wanted) - norm(legs)
        # The knee moves this many times as far as the leg's length changes.
        gains = 0.5 / np.tan(np.maximum(bends + wanted, 0.2) / 4)
        rows = unit(-legs) * gains[..., None]
        matrix = rows.swapaxes(1, 2) @ rows + _PELVIS_WEIGHT * np.eye(3)
        motion.root[:] += np.linalg.solve(matrix, rows.swapaxes(1, 2) @ (gains * longer)[..., None])[..., 0]
        move_ankles(character, motion, ankles if targets is None else targets)
