"""Carries a doll's motion back to the character's figure, and eases it into the animation around the range."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, norm, ramp, smooth
from ..character.model import Character
from ..ik.legs import ankles_of, move_ankles
from ..motion.contacts import STILL
from ..motion.fairing import smoothest_above
from ..motion.model import Motion
from ..rotations import from_vectors, inverse, pitch, to_vectors
from .adapting import Surroundings
from .building import link_parts
from .poses import DollMotion

_UNSEEN, _DEEPEST = 0.008, 0.05  # in legs
_STRIDE = 0.45  # in legs: a foot that is farther off is carried along by the body
_SWING = 0.12  # seconds in the air in which a foot can make up its distance
_TOE_BENDS = np.radians([0, *(sign * size for size in range(6, 100, 6) for sign in (-1, 1))])


def _eased_out(changes: Array, count: int, keeps: Array | float = 0.0) -> Array:
    """`count` more rows, which leave the last at its speed and come to rest at `keeps`."""
    speed = changes[-1] - changes[-2]
    frames = np.arange(1, count + 1).reshape(-1, *[1] * (changes.ndim - 1))
    coasting = changes[-1] - keeps + speed * 2 * (1 - np.exp(-frames / 2))
    return keeps + coasting * ramp(frames, max(count, 1), 0)


def joined(
    character: Character,
    motion: Motion,
    given: DollMotion,
    simulated: DollMotion,
    first: int,
    ease: int,
    amount: float,
    stays: bool,
) -> Motion:
    """`simulated` and `given` start on frame `first` of `motion`. With `stays`, what follows is shifted too."""
    parents = np.maximum(character.stance.figure.parents, 0)
    changes = (simulated.turns @ inverse(given.turns[: len(simulated)]))[:, link_parts(character)[1]]
    old = motion.turns[first : first + len(simulated)]

    def local(turns: Array) -> Array:
        return np.concatenate([turns[:, :1], (inverse(turns[:, parents]) @ turns)[:, 1:]], axis=1)

    bends = to_vectors(inverse(local(old)) @ local(changes @ old))
    moves = (simulated.root - given.root[: len(simulated)]) * character.size
    rest = len(motion) - first - len(simulated)

    def extended(values: Array, keeps: Array | float = 0.0) -> Array:
        after = np.concatenate(
            [_eased_out(values, min(ease, rest), keeps), np.zeros((max(rest - ease, 0), *values.shape[1:])) + keeps]
        )
        return amount * np.concatenate(
            [values[0] * ramp(np.arange(first), 0, max(first, 1)).reshape(-1, *[1] * (values.ndim - 1)), values, after]
        )

    turns = local(motion.turns) @ from_vectors(extended(bends))
    for part, parent in enumerate(parents[1:], 1):
        turns[:, part] = turns[:, parent] @ turns[:, part]
    return replace(motion, root=motion.root + extended(moves, moves[-1] * (1, 1, 0) * stays), turns=turns)


def with_feet_kept(character: Character, result: Motion, motion: Motion, frames: slice) -> tuple[Motion, float]:
    """In the join, which is `frames`, each foot goes back to its animation while it is in the air, as far as it can.

    Also returns how far a foot is left to slide.
    """
    part, original = result.take(frames), motion.take(frames)
    ankles, wanted = ankles_of(character, part.heads()), ankles_of(character, original.heads())
    wanted = wanted + (part.root[-1] - original.root[-1])  # what follows may have been moved
    apart, count = ankles[0] - wanted[0], len(part) - 1
    if count < 2 or norm(apart).max() > _STRIDE * character.leg:
        return result, 0.0
    swinging = ramp(norm(np.diff(wanted, axis=0)) * motion.rate / character.tempo, 0.6 * STILL, 2 * STILL)
    landed = np.maximum.accumulate(
        (swinging == 0) & (np.cumsum(swinging, axis=0) >= _SWING * character.tempo * motion.rate)
    )
    swinging[landed] = 0  # one swing does it all, so that no foot is put down askew
    lacking = np.maximum(1 - swinging.sum(axis=0) / (_SWING * character.tempo * motion.rate), 0)
    steps = swinging / np.maximum(swinging.sum(axis=0), 1e-9) * (1 - lacking) + lacking / count
    left = ramp(np.vstack([(0, 0), np.cumsum(steps, axis=0)]), 1, 0)
    held = np.maximum(1 - swinging[0], ramp(np.arange(count + 1), 0, 4)[:, None])  # one in the air keeps its speed
    move_ankles(character, part, ankles + (wanted + left[..., None] * apart - ankles) * held[..., None])
    for side, leg in enumerate(character.stance.legs):
        own, goal = part.turns[:, list(leg[2:])], original.turns[:, list(leg[2:])]
        kept = from_vectors(left[:, side, None, None] * to_vectors(own[0] @ inverse(goal[0]))) @ goal
        part.turns[:, list(leg[2:])] = from_vectors(held[:, side, None, None] * to_vectors(kept @ inverse(own))) @ own
    turns = result.turns.copy()
    turns[frames] = part.turns
    return replace(result, turns=turns), float((lacking * norm(apart)).max())


def out_of_the_ground(character: Character, motion: Motion, frames: slice, around: Surroundings) -> Motion:
    """A hard landing goes in by a step's travel before it is stopped. The body is raised by that, for that moment."""
    toes = [leg[3] for leg in character.stance.legs]
    bent = _with_toes_clear(character, _raised(character, motion, frames, around, toes), frames, around)
    return _raised(character, bent, frames, around, [])  # a toe that points straight down cannot bend clear


def _raised(character: Character, motion: Motion, frames: slice, around: Surroundings, left_out: list[int]) -> Motion:
    skin = np.delete(character.outline_points(motion.take(frames)), left_out, axis=1)
    lowest = np.take_along_axis(skin, skin[..., 2].argsort(axis=2)[:, :, :4, None], axis=2)
    needed = np.zeros(len(motion))
    needed[frames] = -around.gaps(lowest, _DEEPEST * character.leg).min(axis=(1, 2)) - _UNSEEN * character.leg
    lift = smoothest_above(
        np.clip(needed, 0, _DEEPEST * character.leg), np.ones(len(motion), dtype=bool), 2 / motion.rate
    )
    return replace(motion, root=motion.root + np.outer(lift, UP))


def _with_toes_clear(character: Character, motion: Motion, frames: slice, around: Surroundings) -> Motion:
    """Toes are not simulated. Where they would be in the ground they give way, by as little as will do."""
    motion, heads = motion.take(slice(None)), motion.heads()[frames]
    for leg, sole in zip(character.stance.legs, character.soles, strict=True):
        if sole.toe_flex <= 0.5:
            continue
        turns, angles = motion.turns[frames, leg[3]], np.zeros(len(motion))
        points = heads[:, leg[3], None] + character.outlines[leg[3]] @ inverse(turns)
        floors = (points[..., 2] - around.gaps(points, 0.15 * character.leg)).max(axis=1)
        rows = (turns[:, None] @ pitch(_TOE_BENDS))[..., 2, :]
        depths = np.maximum(
            (floors - heads[:, leg[3], 2])[:, None] - (rows @ character.outlines[leg[3]].T).min(axis=2), 0
        )
        angles[frames] = _TOE_BENDS[(depths + 0.006 * character.leg * np.abs(_TOE_BENDS)).argmin(axis=1)]
        free, interval = np.ones(len(motion), dtype=bool), 3 / motion.rate
        angles = smoothest_above(angles, free, interval) - smoothest_above(-angles, free, interval)
        motion.turns[:, leg[3]] = motion.turns[:, leg[3]] @ pitch(smooth(angles, 0.01 * motion.rate))
    return motion
