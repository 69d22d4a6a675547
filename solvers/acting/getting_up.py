"""Getting up from the floor, however the body lies, kneels or sits there.

Every clip that gets up is searched for the pose most like the body's. The body gathers itself into that pose, and the
rest of the clip plays.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import UP, Array, norm, ramp, smooth
from ..character.model import Character
from ..footprints.linking import Stride
from ..footprints.standing import standing_on
from ..footprints.style import Style
from ..ik.arms import move_wrist
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import FEET, Motion
from ..motion.sloping import clear_of, laid_on
from ..motion.track import as_places, as_points
from ..motion.transition import planted_between, transition
from ..retarget.clip import ARMS, LEGS, SPINE, Clip
from ..retarget.fitting import performed
from ..rotations import yaw
from ..world.terrain import Terrain
from .stock_get_ups import stock_get_ups

# In legs.
_DOWN = 0.33  # hips that are lower than this over the floor are on it
_UP = 0.9  # and higher than this over the ankles, they stand
_OWN_CLIP = 0.2  # how much less like the body a clip of the animator's may be, and still be chosen
_PER_SECOND = 0.03  # likewise, for each second less that it takes
_PER_RADIAN = 0.5  # and for each that the body first turns on the floor, to have room
_HOISTED = 0.08  # the most that hips come up as the body gathers itself, with nothing to push on
_LIFT = 0.04  # of a hand or a foot that has far to go

_PER_LEG = 0.9  # likewise, that it first slides
# Radians that a body may turn on the floor, and legs that it may slide.
_SCOOTS = [(turn, 0j) for turn in (0.0, 0.8, -0.8, 1.6, -1.6)] + [(0.0, 0.7 * 1j**way) for way in range(4)]

# Seconds on a body of reference size.
_GATHERING = 0.3, 1.1
_SETTLING = 0.5
_FROM_A_SQUAT = 1.3

# How much it matters which way the pelvis and the chest point and face, and the thighs, shins, arms and forearms point.
_WEIGHTS = np.array([1, 1, 1, 1, 0.7, 0.7, 0.5, 0.5, 0.25, 0.25, 0.15, 0.15])


def ways_up(
    character: Character, style: Style, poses: Motion, floor: Array, terrain: Terrain, clips: Sequence[Clip]
) -> Iterator[Motion]:
    """Yields motions from the last of `poses` to standing, the likeliest first. `clips` may be of anything."""
    stance = character.stance
    arms = stance.arms or ((stance.chest,) * 2,) * 2
    wanted = _bearings(poses.turns[-1:], stance.chest, stance.legs, arms)[0]
    height = (poses.root[-1, 2] - floor[2]) / character.leg
    own = [(part, -_OWN_CLIP) for part in map(_part_that_gets_up, clips) if part]
    choices = []
    for clip, bias in own + [(clip, 0.0) for clip in stock_get_ups()]:
        bearings = _bearings(clip.motion.turns, SPINE[-1], LEGS, ARMS)
        headings = np.angle((as_places(wanted) * as_places(bearings).conj()).sum(axis=1))
        apart = ((bearings @ yaw(headings).swapaxes(1, 2) - wanted) ** 2).sum(axis=(1, 2))
        apart += 8 * (clip.motion.root[:, 2] / clip.leg - height) ** 2
        left = np.arange(len(apart))[::-1] / clip.motion.rate / clip.tempo
        floating = np.maximum(clip.motion.root[:, 2] / clip.leg - height - _HOISTED, 0)
        costs = np.where(left > _SETTLING, np.sqrt(apart / 12) + 5 * floating + _PER_SECOND * left + bias, np.inf)
        row = int(costs.argmin())
        for turn, slide in _SCOOTS:
            cost = costs[row] + _PER_RADIAN * abs(turn) + _PER_LEG * abs(slide)
            choices.append((cost, clip, row / (len(apart) - 1), headings[row] + turn, slide))
    for _, clip, share, heading, slide in sorted(choices, key=lambda choice: choice[0]):
        motion = replace(_performed(clip, character, poses.rate * style.slowness), rate=poses.rate)
        motion = motion.take(slice(round(share * (len(motion) - 1)), None)).moved(yaw(heading), np.zeros(3))
        motion = motion.moved(np.eye(3), floor - motion.root[0] * (1, 1, 0))
        motion.root[:] += as_points(np.array(slide * np.exp(1j * heading))) * character.leg
        motion = _settled(character, style, laid_on(character, motion, terrain, floor), terrain)
        yield _from(character, poses, motion, terrain)


@lru_cache(maxsize=8)
def _performed(clip: Clip, character: Character, rate: float) -> Motion:
    return performed(clip, character, rate)


def _bearings(turns: Array, chest: int, legs: Sequence[Sequence[int]], arms: Sequence[Sequence[int]]) -> Array:
    """Returns the (frame, direction, xyz) that describe a pose, with the lengths of `_WEIGHTS`."""
    limbs = [limb[joint] for pair in (legs, arms) for joint in range(2) for limb in pair]
    trunk = turns[:, [0, chest]]
    directions = np.hstack([trunk[..., 2], trunk[..., 0], turns[:, limbs][..., 2]])
    return directions * _WEIGHTS[:, None]


@lru_cache(maxsize=512)
def _part_that_gets_up(clip: Clip) -> Clip | None:
    """Returns it from a second of rest on the floor until it stands, or ends in a squat. A roll has no such rest."""
    motion = clip.motion
    second = round(motion.rate * clip.tempo)
    is_down = motion.root[:, 2] < _DOWN * clip.leg
    is_still = norm(np.gradient(motion.heads(), axis=0)).max(axis=1) * motion.rate < 0.5 * clip.tempo
    rests = np.flatnonzero(is_down & is_still)
    if not len(rests):
        return None
    ankles = motion.heads()[:, [leg[2] for leg in LEGS]].mean(axis=1)
    is_on_feet = motion.contacts.all(axis=1) & (motion.turns[:, SPINE[-1], 2, 2] > 0.7)
    is_on_feet &= norm((motion.root - ankles)[:, :2]) < 0.25 * clip.leg
    is_on_feet[: rests[-1] + 1] = False
    if not is_on_feet.any():
        return None
    stands = is_on_feet & (motion.root[:, 2] - ankles[:, 2] > _UP * clip.leg)
    last = int(stands.argmax() if stands.any() else is_on_feet.argmax())
    return clip.take(slice(max(rests[-1] - second, 0), last + 1))


def _settled(character: Character, style: Style, motion: Motion, terrain: Terrain) -> Motion:
    """Returns it slowing down into standing at ease."""
    last = np.flatnonzero(motion.contacts[:, FEET].all(axis=1)).max(initial=1)
    standing = standing_on(character, style, Stride.of(character, motion.take(np.array([last, last])), 1), terrain)
    standing = replace(standing, rate=motion.rate).take(np.zeros(2, dtype=int))
    lacking = (standing.root[0, 2] - motion.root[last, 2]) / character.leg
    seconds = float(np.interp(lacking, [0, 0.5], [_SETTLING, _FROM_A_SQUAT]))
    frames = round(seconds * character.tempo * motion.rate)
    slowing = min(round(0.5 * _SETTLING * character.tempo * motion.rate), last - 1)
    rows = np.r_[np.arange(last - slowing), last - slowing * np.linspace(1, 0, 2 * slowing + 1) ** 2]
    slowed = motion.at(np.r_[rows, np.full(max(frames - 2 * slowing, 0), last)], motion.rate)
    return transition(character, slowed, terrain, end=standing, seconds=seconds * character.tempo)


def _from(character: Character, poses: Motion, motion: Motion, terrain: Terrain) -> Motion:
    """Returns it begun on the pose. It gets under way only as the limbs come into place."""
    ways = norm(poses.heads()[-1] - motion.take(slice(1)).heads()[0])
    seconds = float(np.clip(1.2 * np.sqrt(ways.max() / character.size), *_GATHERING)) * character.tempo
    times = np.arange(len(motion) + round(2 * seconds * motion.rate)) / motion.rate
    rows = np.cumsum(ramp(times, 0.5 * seconds, 1.2 * seconds))
    rows = rows[rows < len(motion) - 1]
    slowed = motion.at(np.r_[rows, len(motion) - 1], motion.rate)
    shares = np.minimum(times[: len(slowed)] / seconds, 1)
    slowed.contacts[shares < 1] = False
    begun = transition(character, slowed, terrain, poses, seconds=seconds)

    gaps = character.outline_points(begun)[..., 2].min(axis=(1, 2))
    floating = np.maximum(gaps - np.interp(shares, [0, 1], gaps[[0, shares.argmax()]]), 0) * (shares < 1)
    begun.root[:, 2] -= smooth(floating, 0.05 * begun.rate) * ramp(np.minimum(shares, 1 - shares), 0, 0.2)

    # What has far to go is lifted there, and not dragged.
    arc = np.sin(np.pi * shares)[:, None] ** 2 * np.minimum(0.3 * ways, _LIFT * character.leg)
    heads = begun.heads() + arc[..., None] * UP
    move_ankles(character, begun, ankles_of(character, heads))
    for arm in character.stance.arms:
        move_wrist(begun, arm, heads[:, arm[2]])
    return planted_between(character, clear_of(character, begun, terrain), terrain)
