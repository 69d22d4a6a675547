"""Reaching as a clip of the animator's does. The clip gives the body and the timing, and the set the hand's place."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.signal import find_peaks

from ..arrays import UP, Array, norm, ramp, smooth
from ..character.model import Character
from ..ik.legs import ankles_of, move_ankles
from ..motion.mirroring import mirrored
from ..motion.model import Motion
from ..retarget.clip import ARMS, LEGS, Clip
from ..retarget.fitting import fit
from ..rotations import blend, heading_of, inverse, rotate, yaw

# In legs.
_REACH = 0.33  # that a wrist goes from where it hangs, at least, and comes back by half of
_STRETCHED = 0.42  # from its shoulder
_AHEAD = (0.4, 0.8), (0.2, 0.48)  # of the hips, by its height: what is nearer is a gesture
_STANDING = 0.85  # from the ankles up to the hips, before and after
_WANDERING = 0.9  # of the hips over the ground, at most
_SAME_HEIGHT = 0.3
_FASTEST = 3.0  # per second: a punch is no reach

# Seconds on a body of reference size.
_MOVES = 0.4, 2.2  # the least and the most, out or back
_BLUR = 0.06
_AT_REST = 0.12  # of the reach: a move begins and ends this near the least before it or after
_EASING = 0.45  # the share of a move over which the clip takes over from the walk


@dataclass(frozen=True, eq=False)
class ClipReach:
    clip: Clip  # from the hand setting off until it is back
    peak: int  # the row on which it is out
    side: int
    height: float  # of the wrist over the ankles then, in legs
    strength: float = 1.0  # with less, the body is only partly as in the clip

    @property
    def seconds(self) -> tuple[float, float]:
        """Out and back, on a body of reference size."""
        second = self.clip.motion.rate * self.clip.tempo
        return self.peak / second, (len(self.clip.motion) - 1 - self.peak) / second


def reach_like(character: Character, clips: Iterable[Clip], pose: Motion, wrist: Array) -> ClipReach | None:
    """Returns the one that is nearest in height to this (xyz) of a body in this pose, if any is near."""
    height = (wrist[2] - ankles_of(character, pose.heads())[0, :, 2].min()) / character.leg
    near = [reach for clip in clips for reach in _reaches_in(clip) if abs(reach.height - height) < _SAME_HEIGHT]
    return min(near, key=lambda reach: abs(reach.height - height), default=None)


@lru_cache(maxsize=1024)
def _reaches_in(clip: Clip) -> list[ClipReach]:
    motion = clip.motion
    second = motion.rate * clip.tempo
    heads = smooth(motion.heads(), _BLUR * second) / clip.leg
    ankles = heads[:, [leg[2] for leg in LEGS]]
    hips = heads[:, 0]
    base = hips * (1, 1, 0) + ankles[..., 2].min(axis=1)[:, None] * UP
    back = inverse(yaw(heading_of(motion.turns[:, 0])))
    found = []
    for side, arm in enumerate(ARMS):
        wrists = rotate(back, heads[:, arm[2]] - base)
        ways = norm(wrists - (0, (1 - 2 * side) * 0.24, 0.92))
        speeds = norm(np.gradient(wrists, axis=0)) * second
        for peak in find_peaks(ways, height=_REACH, prominence=_REACH / 2, wlen=2 * round(_MOVES[1] * second) + 1)[0]:
            out, home = (_rows_to_rest(ways[peak::way][: round(_MOVES[1] * second)]) for way in (-1, 1))
            first, last = peak - out, peak + home
            is_reach = wrists[peak, 0] > np.interp(wrists[peak, 2], *_AHEAD)
            is_reach &= norm(heads[peak, arm[2]] - heads[peak, arm[0]]) > _STRETCHED
            is_calm = min(out, home) > _MOVES[0] * second and speeds[first:last].max() < _FASTEST
            stands = (hips - base)[[first, last], 2].min() > _STANDING and motion.contacts[peak].all()
            if is_reach and is_calm and stands and norm((hips[last] - hips[first])[:2]) < _WANDERING:
                found.append(ClipReach(clip.take(slice(first, last + 1)), out, side, float(wrists[peak, 2])))
    return found


def _rows_to_rest(ways: Array) -> int:
    return int(np.argmax(ways <= ways.min() + _AT_REST * (ways[0] - ways.min())))


def laid_over(character: Character, motion: Motion, reach: ClipReach, sides: tuple[int, ...], rows: Array) -> Motion:
    """Returns the motion with the clip's hips, trunk, head and free arm. Its feet and the arms of `sides` stay.

    `rows` are those on which the hands set off, arrive, leave and are back.
    """
    stance = character.stance
    own = _seen_from_the_feet(reach.clip, character, motion.rate, mirrors=sides == (1 - reach.side,))
    frames = np.arange(len(motion))
    peak = reach.peak / (len(reach.clip.motion) - 1)
    own = own.at(np.interp(frames, rows, np.array([0, peak, peak, 1]) * (len(own) - 1)), motion.rate)
    out, back = _EASING * np.diff(rows)[::2]
    shares = reach.strength * ramp(frames, rows[0], rows[0] + out) * ramp(frames, rows[3], rows[3] - back)
    facing = yaw(heading_of(motion.turns[:, 0] + motion.turns[:, stance.chest]))
    kept = [*np.ravel(stance.legs), *(part for side in sides for part in stance.arms[side])]
    parts = np.setdiff1d(np.arange(len(stance.figure)), kept)
    result = replace(motion, root=motion.root + shares[:, None] * rotate(facing, own.root), turns=motion.turns.copy())
    result.turns[:, parts] = blend(motion.turns[:, parts], facing[:, None] @ own.turns[:, parts], shares[:, None, None])
    move_ankles(character, result, ankles_of(character, motion.heads()))
    return result


@lru_cache(maxsize=8)
def _seen_from_the_feet(clip: Clip, character: Character, rate: float, mirrors: bool) -> Motion:
    """Returns it facing +X throughout, with its root as the way that the hips have sunk and gone back."""
    motion = fit(clip, character, rate)
    back = yaw(-smooth(np.unwrap(heading_of(motion.turns[:, 0])), 0.5 * rate))
    hips = rotate(back, motion.root - ankles_of(character, motion.heads()).mean(axis=1))
    hips = smooth(hips - np.linspace(hips[0], hips[-1], len(hips)), _BLUR * rate)
    local = replace(motion, root=np.minimum(hips, 0) * (1, 0, 1), turns=back[:, None] @ motion.turns, details={})
    local = replace(local, contacts=local.contacts[:, :2], touches=None)
    return mirrored(character.stance, local) if mirrors else local
