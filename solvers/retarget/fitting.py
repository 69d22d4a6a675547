"""Puts a clip on a character."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, mix, norm, ramp, smooth, smooth_travel
from ..character.model import Character
from ..ik.anatomy import STRAIGHTEST_KNEE
from ..ik.legs import ankles_of, move_ankles, steady_knees
from ..motion.contacts import swing_clearance
from ..motion.flooring import keep_off_the_floor
from ..motion.model import Motion
from ..motion.planting import Floors, plant_feet, plant_steadily, sole_points
from ..motion.poses import is_upright
from ..rotations import from_vectors, inverse, pitch, tip_of
from ..world.terrain import FlatGround
from .clip import ARMS, HEAD, LEGS, NECK, SPINE_LEVELS, Clip
from .spine import levels_of, resample_spine

_STEP_WIDTH, _LONGEST_FOOT = 0.12, 0.5  # a person's, in legs
_JOLT = 0.035  # seconds on a body of reference size


def duration_on(clip: Clip, character: Character, keep_timing: bool) -> float:
    """How many times as long the clip lasts. Under one gravity, time goes with the root of size."""
    return 1.0 if keep_timing else character.tempo / clip.tempo


def fit(clip: Clip, character: Character, rate: float, keep_timing: bool = False, only_walks: bool = False) -> Motion:
    """The clip on the character's figure, over the plane z = 0. Its feet are at the right height, but may slide."""
    step = clip.motion.rate / rate / duration_on(clip, character, keep_timing)
    frames = np.arange(int((len(clip.motion) - 1) / step + 1e-3) + 1) * step
    source, scale = clip.motion.at(frames, rate), character.leg / clip.leg
    gaps = np.column_stack([np.interp(frames, np.arange(len(clip.gaps)), each) for each in clip.gaps.T]) * scale
    nearest = clip.gaps[np.minimum(np.rint(frames).astype(int), len(clip.gaps) - 1)] * scale
    gaps = np.where(source.contacts, nearest, gaps)

    given = Motion(character.stance.figure, rate, source.root * scale, _turns(source, character), source.contacts)
    _spread_arms(given, character, character.arm_spread - clip.arm_spread)
    _hinge_knees(given, character)
    _roll_less(given, character, gaps)
    _bend_toes(given, character)

    # The performer's legs, scaled, say where the feet go. Thighs and shins may be in another proportion here.
    heads, given_heads = source.heads(), given.heads()
    reach = (heads[:, [leg[2] for leg in LEGS]] - heads[:, [leg[0] for leg in LEGS]]) * scale
    ankles = given_heads[:, [leg[0] for leg in character.stance.legs]] + reach
    tucked = ramp(norm(reach), 0.9 * character.leg, 0.55 * character.leg) * ramp(gaps, 0, 0.15 * character.leg)
    ankles = mix(ankles, ankles_of(character, given_heads), tucked[..., None])  # there the knee's angle matters more
    ankles += given.turns[:, :1, :, 1] * np.array([[0.5], [-0.5]]) * _extra_width(clip, character)
    lowest = np.column_stack(
        [sole_points(character, given, given_heads, side)[..., 2].min(axis=1) for side in range(2)]
    )
    gaps = np.where(source.contacts, gaps, np.maximum(gaps, swing_clearance(source.contacts, character.leg, rate)))
    lifts = gaps + ankles_of(character, given_heads)[..., 2] - lowest - ankles[..., 2]
    ankles[..., 2] += lifts
    weights = smooth(source.contacts, 0.05 * character.tempo * rate) + 0.01
    blur = 0.1 * character.tempo * rate
    given.root[:, 2] += smooth((weights * lifts).sum(axis=1), blur) / smooth(weights.sum(axis=1), blur)

    motion = given.take(slice(None))
    move_ankles(character, motion, ankles)
    if not only_walks:
        keep_off_the_floor(motion, character, ankles)
    steady_knees(character, motion, given, ankles)
    return motion


def planted(character: Character, motion: Motion) -> Motion:
    """Takes the slide out of a fitted motion. Each contact stays on the floor, or on the step that it was on."""
    return plant_steadily(character, motion, Floors.under(character, motion, FlatGround()))


def evened(character: Character, motion: Motion) -> Motion:
    """Takes out of a planted motion the jolts that steadying nearly straight knees has given the hips."""
    blur = _JOLT * character.tempo * motion.rate
    is_stepping = is_upright(character, motion) & motion.contacts.any(axis=1)
    if not is_stepping.any():
        return motion
    shifts = (smooth_travel(motion.root, blur) - motion.root) * (1, 1, 0) * smooth(is_stepping * 1.0, blur)[:, None]
    result = replace(motion, root=motion.root + shifts, turns=motion.turns.copy())
    move_ankles(character, result, ankles_of(character, motion.heads()))
    return plant_feet(character, result, Floors.under(character, motion, FlatGround()), 2)


def _turns(source: Motion, character: Character) -> Array:
    stance = character.stance
    turns, trunk = np.empty((len(source), len(stance.figure), 3, 3)), [0, *stance.spine]
    heights = stance.figure.heads[:, 2]
    top = heights[stance.arms[0][0]] if stance.arms else heights.max()
    turns[:, trunk] = resample_spine(source.turns[:, :NECK], SPINE_LEVELS, levels_of(heights[trunk], top))
    pairs = [(stance.neck, NECK), (stance.head, HEAD)]
    for own, theirs in zip(stance.legs + stance.arms, LEGS + ARMS, strict=False):
        pairs += zip(own, (*theirs, theirs[-1]), strict=False)
    for part, standard in pairs:
        if part >= 0:
            turns[:, part] = source.turns[:, standard]
    return turns


def _spread_arms(motion: Motion, character: Character, angle: float) -> None:
    """Hanging arms must clear this body's hips, not the performer's."""
    chest = motion.turns[:, character.stance.chest]
    for arm, side in zip(character.stance.arms, (1, -1), strict=False):
        hanging = ramp((motion.turns[:, arm[0], :, 2] * chest[..., 2]).sum(axis=1), 0.0, 0.8)
        spread = from_vectors(chest[..., 0] * (side * angle * hanging)[:, None])
        motion.turns[:, list(arm)] = spread[:, None] @ motion.turns[:, list(arm)]


def _hinge_knees(motion: Motion, character: Character) -> None:
    """Captured knees wobble sideways and bend backward."""
    for thigh, shin, *_ in character.stance.legs:
        bend = tip_of(inverse(motion.turns[:, thigh]) @ motion.turns[:, shin])
        bend = np.clip(np.where(bend < -2, np.pi, bend), STRAIGHTEST_KNEE, character.limits.knee)
        motion.turns[:, shin] = motion.turns[:, thigh] @ pitch(bend)


def _roll_less(motion: Motion, character: Character, gaps: Array) -> None:
    """A foot that is long for its leg would throw the ankle about if it rolled as far as a person's."""
    for side, (leg, sole) in enumerate(zip(character.stance.legs, character.soles, strict=True)):
        tipped = tip_of(motion.turns[:, leg[2]])
        excess = max(1 - _LONGEST_FOOT * character.leg / sole.length, 0)
        stepping = ramp(gaps[:, side], 1.2 * character.leg, 0.3 * character.leg) * ramp(np.abs(tipped), 3.0, 1.8)
        motion.turns[:, leg[2]] = motion.turns[:, leg[2]] @ pitch(-tipped * excess * stepping)


def _bend_toes(motion: Motion, character: Character) -> None:
    """They stay flat on the ground while the heel lifts, and relax in the air."""
    for side, (leg, sole) in enumerate(zip(character.stance.legs, character.soles, strict=True)):
        foot, blur = motion.turns[:, leg[2]], 0.04 * character.tempo * motion.rate
        tipped = np.clip(np.arctan2(-foot[:, 2, 0], np.maximum(foot[:, 2, 2], 0.01)), 0, character.limits.toe)
        loaded = np.minimum(2 * smooth(motion.contacts[:, side], blur), 1)
        motion.turns[:, leg[3]] = foot @ pitch(-tipped * sole.toe_flex * loaded)


def _extra_width(clip: Clip, character: Character) -> float:
    """What big feet need in order to pass each other."""
    width = _STEP_WIDTH * character.leg + character.hip_width - clip.hip_width * character.leg / clip.leg
    return max(max(sole.width for sole in character.soles) - width, 0.0)
