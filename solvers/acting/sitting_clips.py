"""Sitting down and rising as a clip of the animator's does, warped to the seat and to where the feet stand."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import UP, Array, angle_between, norm, ramp, smooth
from ..character.model import Character
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import Motion
from ..retarget.clip import LEGS, SPINE, Clip
from ..retarget.fitting import fit
from ..rotations import blend, heading_of, yaw
from .sitting import UNLOCKING, Manner, open_knees, seated_poses

# In legs, from the ankles to the hips.
_SEATED = 0.25, 0.82  # up
_BEHIND = 0.22  # back
_STANDING = 0.89  # up
_AT_REST = 0.12  # legs per second

# Seconds on a body of reference size.
_LONGEST = 3.0  # between standing and sitting
_LEAD = 0.5  # before and after that, in which the trunk leans
_EASING = 0.4
_ROUNDING = 0.06


def as_clips_sit(character: Character, standing: Motion, hips: Array, clips: Iterable[Clip]) -> Iterator[Motion]:
    """Yields a way from standing to a seat for each clip that sits down. `hips` are those of `seated_poses`."""
    for part in filter(None, (_between(clip, rises=False) for clip in clips)):
        motion = _warped(character, standing, hips, part)
        own = seated_poses(character, standing, hips[None], Manner())
        # Its pelvis is tipped another way, and must rest on the seat all the same.
        lift = _bottom(character, own) - _bottom(character, motion)
        yield _warped(character, standing, hips + lift * UP, part)


def _bottom(character: Character, motion: Motion) -> float:
    """Returns the height of the skin that the last pose sits on."""
    pose = motion.take(slice(-1, None))
    skin = character.outline_points(pose)[0, [0, *(leg[0] for leg in character.stance.legs)]].reshape(-1, 3)
    return float(skin[norm((skin - pose.root[0])[:, :2]) < _BEHIND * character.leg, 2].min())


def as_clips_rise(character: Character, standing: Motion, hips: Array, clips: Iterable[Clip]) -> Iterator[Motion]:
    """Yields a way up from these hips for each clip that rises from a seat."""
    for part in filter(None, (_between(clip, rises=True) for clip in clips)):
        yield _warped(character, standing, hips, part).take(slice(None, None, -1))


@lru_cache(maxsize=1024)
def _between(clip: Clip, rises: bool) -> Clip | None:
    """Returns the first stretch of the clip from standing to sitting. One that rises is played backward."""
    clip = clip.take(slice(None, None, -1)) if rises else clip
    motion = clip.motion
    second = motion.rate * clip.tempo
    hips = (motion.root - motion.heads()[:, [leg[2] for leg in LEGS]].mean(axis=1)) / clip.leg
    is_seated = (_SEATED[0] < hips[:, 2]) & (hips[:, 2] < _SEATED[1]) & (motion.turns[:, SPINE[-1], 2, 2] > 0.5)
    is_seated &= (hips * motion.turns[:, 0, :, 0])[:, :2].sum(axis=1) < -_BEHIND
    is_seated &= norm(np.gradient(motion.root, axis=0)) * second < _AT_REST * clip.leg
    stands = np.flatnonzero((hips[:, 2] > _STANDING) & motion.contacts.any(axis=1))
    for row in np.flatnonzero(is_seated):
        before = stands[(stands < row) & (stands > row - _LONGEST * second)]
        if len(before):
            last = row + int(np.r_[is_seated[row : row + round(2 * _LEAD * second)], False].argmin())
            return clip.take(slice(max(before[-1] - round(_LEAD * second), 0), last))
    return None


def _warped(character: Character, standing: Motion, hips: Array, part: Clip) -> Motion:
    own = _fitted(part, character, standing.rate)
    own = own.moved(yaw(heading_of(standing.turns[0, 0]) - heading_of(own.turns[-1, 0])), np.zeros(3))
    way = own.root - own.root[0]
    down = np.maximum.accumulate(np.clip(way[:, 2] / way[-1, 2], 0, 1))
    eased = ramp(np.arange(len(own)) / own.rate, 0, _EASING * character.tempo)
    # The feet stay, and the hips go back no sooner than they go down, or the calves would be in the seat.
    back = np.minimum(np.clip(way[:, :2] @ way[-1, :2] / (way[-1, :2] @ way[-1, :2] + 1e-9), 0, 1), down**0.6)
    shares = smooth(np.column_stack([back, back, down]), _ROUNDING * character.tempo * own.rate) * eased[:, None]
    motion = standing.take(np.zeros(len(own), dtype=int))
    root = motion.root + shares / shares[-1] * (hips - standing.root[0])
    upper = np.setdiff1d(np.arange(len(character.stance.figure)), character.stance.legs)
    motion.turns[:, upper] = blend(motion.turns[:, upper], own.turns[:, upper], eased[:, None, None])
    relaxed = character.stance.turns
    details = {bone: blend(relaxed[bone], turns, eased[:, None]) for bone, turns in own.details.items()}
    leans = angle_between(motion.turns[:, 0, :, 2], standing.turns[0, 0, :, 2])
    root[:, 2] -= UNLOCKING * character.leg * np.maximum(leans, 0.5 * eased) * ramp(down, 0.5, 0)
    motion = replace(motion, root=root, details=details)
    open_knees(character, motion, down)
    move_ankles(character, motion, np.broadcast_to(ankles_of(character, standing.heads()), (len(motion), 2, 3)))
    return motion


@lru_cache(maxsize=8)
def _fitted(part: Clip, character: Character, rate: float) -> Motion:
    return fit(part, character, rate)
