"""Puts a clip on a character."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, mix, norm, ramp, smooth, smooth_travel
from ..character.hands import hands_of
from ..character.model import Character
from ..ik.anatomy import STRAIGHTEST_KNEE
from ..ik.legs import ankles_of, move_ankles, steady_knees
from ..motion.contacts import CLEARANCE, swing_clearance
from ..motion.flooring import keep_off_the_floor
from ..motion.model import Motion
from ..motion.planting import Floors, plant_feet, plant_steadily, sole_points
from ..motion.poses import is_upright
from ..motion.supports import plant_supports
from ..rotations import from_vectors, inverse, pitch, tip_of
from ..world.terrain import FlatGround
from .arms import with_arms_placed
from .clip import ARMS, FINGERS, HEAD, LEGS, NECK, SPINE_LEVELS, Clip
from .collars import with_collars
from .fingers import finger_details
from .loops import context_of, lapped, shut, travel_of
from .lying import free_elbows, lay_down
from .spine import levels_of, resample_spine
from .twist import with_twist

_STEP_WIDTH, _LONGEST_FOOT = 0.12, 0.5  # a person's, in legs
_TOE_NOISE = np.radians(12)  # a toe that is raised no more than this off the ground is on it
_JOLT = 0.035  # seconds on a body of reference size


def duration_on(clip: Clip, character: Character, keep_timing: bool) -> float:
    """How many times as long the clip lasts. Under one gravity, time goes with the root of size."""
    return 1.0 if keep_timing else character.tempo / clip.tempo


def fit(clip: Clip, character: Character, rate: float, keep_timing: bool = False, only_walks: bool = False) -> Motion:
    """The clip on the character's figure, over the plane z = 0. Its feet are at the right height, but may slide."""
    motion = _fit_at(clip, character, rate, _frames(clip, character, rate, keep_timing), only_walks)
    return with_twist(character.stance, motion)


def performed(clip: Clip, character: Character, rate: float, keep_timing: bool = False) -> Motion:
    """The clip as it is keyed, with feet, hands and knees planted. A loop lasts a whole number of frames."""
    if not clip.is_loop:
        return _performed_at(clip, character, rate, _frames(clip, character, rate, keep_timing))
    period = len(clip.motion) - 1
    count = max(round(clip.seconds * duration_on(clip, character, keep_timing) * rate), 2)
    context = context_of(count + 1, rate)
    laps = lapped(clip, np.arange(-period, 2 * period + 1))
    frames = period + np.arange(-context, count + context + 1) * period / count
    lap = _performed_at(laps, character, rate, frames).take(slice(context, -context))
    return shut(lap, travel_of(clip.motion) * character.leg / clip.leg)


def _frames(clip: Clip, character: Character, rate: float, keep_timing: bool) -> Array:
    """Returns the frames of the clip that those of the result show."""
    step = clip.motion.rate / rate / duration_on(clip, character, keep_timing)
    return np.arange(max(int((len(clip.motion) - 1) / step + 1e-3), 2) + 1) * step


def _performed_at(clip: Clip, character: Character, rate: float, frames: Array) -> Motion:
    motion = evened(character, planted(character, _fit_at(clip, character, rate, frames, only_walks=False)))
    supports = np.zeros((len(frames), 2, 2), dtype=bool)
    if "supports" in clip.tracks:
        supports = clip.tracks["supports"][np.minimum(np.rint(frames).astype(int), len(clip.motion) - 1)] > 0.5
    has_fingers = any(name in clip.tracks for name in FINGERS)
    return with_twist(character.stance, plant_supports(character, motion, supports, has_fingers))


def _fit_at(clip: Clip, character: Character, rate: float, frames: Array, only_walks: bool) -> Motion:
    source = clip.motion.at(frames, rate)
    tracks = clip.tracks_at(frames)
    scale = character.leg / clip.leg
    gaps = np.column_stack([np.interp(frames, np.arange(len(clip.gaps)), each) for each in clip.gaps.T]) * scale
    nearest = clip.gaps[np.minimum(np.rint(frames).astype(int), len(clip.gaps) - 1)] * scale
    gaps = np.where(source.contacts, nearest, gaps)

    given = Motion(character.stance.figure, rate, source.root * scale, _turns(source, character), source.contacts)
    _spread_arms(given, character, character.arm_spread - clip.arm_spread)
    _hinge_knees(given, character)
    _roll_less(given, character, gaps)
    _bend_toes(given, character, tracks.get("toes", np.zeros((len(frames), 2))))
    given = _with_riders(given, character, tracks)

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
    if not clip.motion.contacts.any() and clip.gaps.min() > CLEARANCE * clip.leg:  # no foot follows the floor
        lifts = np.full(lifts.shape, max(lifts.mean(), (lifts - gaps).max() + gaps.min()))
    ankles[..., 2] += lifts
    weights = smooth(source.contacts, 0.05 * character.tempo * rate) + 0.01
    blur = 0.1 * character.tempo * rate
    given.root[:, 2] += smooth((weights * lifts).sum(axis=1), blur) / smooth(weights.sum(axis=1), blur)
    if "lying" in tracks:
        drops = lay_down(character, given, tracks["lying"])[:, None]
        ankles[..., 2] -= drops * ramp(gaps, 0, 3 * drops + 1e-9)  # a raised leg keeps its pose

    motion = given.take(slice(None))
    move_ankles(character, motion, ankles)
    motion = with_arms_placed(character, motion, tracks)
    if "lying" in tracks:
        free_elbows(character, motion, tracks["lying"])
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
    for arm, hand in zip(stance.arms, hands_of(stance), strict=True):
        turns[:, arm[2]] = turns[:, arm[2]] @ hand.axes @ stance.turns[hand.bone].T
    return turns


def _with_riders(motion: Motion, character: Character, tracks: dict[str, Array]) -> Motion:
    """Returns the motion with the clip's fingers and collar bones."""
    stance = character.stance
    for side, name in enumerate(FINGERS):
        if stance.arms and name in tracks:
            motion = replace(motion, details=motion.details | finger_details(stance, side, tracks[name]))
    return with_collars(stance, motion, tracks["collars"]) if "collars" in tracks else motion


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


def _bend_toes(motion: Motion, character: Character, own: Array) -> None:
    """They stay flat on the ground while the heel lifts. In the air they have the clip's `own` (frame, side) bends."""
    for side, (leg, sole) in enumerate(zip(character.stance.legs, character.soles, strict=True)):
        foot, blur = motion.turns[:, leg[2]], 0.04 * character.tempo * motion.rate
        tipped = np.clip(np.arctan2(-foot[:, 2, 0], np.maximum(foot[:, 2, 2], 0.01)), 0, character.limits.toe)
        loaded = np.minimum(2 * smooth(motion.contacts[:, side], blur), 1)
        bends = np.clip(own[:, side], -character.limits.toe, character.limits.toe)
        tapping = np.maximum(bends - tipped - _TOE_NOISE, 0)
        free = bends * min(2 * sole.toe_flex, 1)  # a boot that is all but stiff stays so
        motion.turns[:, leg[3]] = foot @ pitch(-mix(free, (tipped + tapping) * sole.toe_flex, loaded))


def _extra_width(clip: Clip, character: Character) -> float:
    """What big feet need in order to pass each other."""
    width = _STEP_WIDTH * character.leg + character.hip_width - clip.hip_width * character.leg / clip.leg
    return max(max(sole.width for sole in character.soles) - width, 0.0)
