"""Tells a clip that loops, and keeps its seam shut."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, mix, norm, ramp, smooth
from ..character.model import Character
from ..character.roles import Roles
from ..motion.model import Motion
from ..motion.track import Track, track_of
from ..rotations import blend, from_vectors, inverse, orthonormal, to_vectors
from .clip import Clip
from .recording import Recording

_SAME = 0.003  # in legs: the joints of two poses that are one and the same are this near, on average
_LEVER = 0.04  # in legs: what a radian of a hand, a finger, a foot or the head counts as
_LONGEST_GAP = 0.055  # seconds that are missing where the first pose was not keyed again at the end
_LEAST_GAP = 0.3  # frames
_OFF_COURSE = 0.75  # the share of such a gap by which the motion may miss its first pose
_SEAM_BLUR = 0.015  # seconds
_IN_PLACE = 0.05  # in legs: a lap that goes no farther does not travel
_CONTEXT = 3.0  # seconds of the laps before and after, in which a contact across the seam is seen whole


def closed(recording: Recording, roles: Roles, leg: float) -> Recording | None:
    """Returns a loop with its first pose as its last frame too, or None if it is no loop."""
    hips = recording.middle(roles.legs, 0)
    limbs = roles.legs + roles.arms
    bones = np.ravel([limb[:3] for limb in limbs])
    ends = [bone for limb in limbs for bone in (limb[2], *recording.skeleton.descendants(limb[2]))]
    rows = [0, 1, -2, -1]
    joints = recording.heads[rows][:, bones] - hips[rows, None] * (1, 1, 0)
    turns = recording.turns[rows][:, [max(roles.head, roles.pelvis), *ends]] * _LEVER * leg
    poses = np.hstack([joints.reshape(4, -1), turns.reshape(4, -1)])
    seam = poses[0] - poses[-1]
    step = (poses[1] - poses[0] + poses[-1] - poses[-2]) / 2
    missing = float(seam @ step / max(step @ step, 1e-12))
    is_same = norm(seam) < _SAME * leg * np.sqrt(len(bones))
    is_on_course = norm(seam - missing * step) < _OFF_COURSE * norm(seam)
    if is_same and missing < 0.5:
        return recording
    if not (is_on_course and _LEAST_GAP < missing < max(_LONGEST_GAP * recording.rate, 1.5)):
        return recording if is_same else None
    count = max(round(missing), 1)
    shares = np.arange(1, count + 1) / count
    pace = (hips[1] - hips[0] + hips[-1] - hips[-2]) / 2
    travel = (hips[-1] + count * pace - hips[0]) * (1, 1, 0)
    if norm(travel) < _IN_PLACE * leg:
        travel = np.zeros(3)
    heads = recording.heads[-1] + np.multiply.outer(shares, recording.heads[0] + travel - recording.heads[-1])
    turns = blend(recording.turns[-1], recording.turns[0], shares[:, None, None])
    joined = replace(
        recording, heads=np.concatenate([recording.heads, heads]), turns=np.concatenate([recording.turns, turns])
    )
    return _eased(joined, joined.middle(roles.legs, 0))


def _eased(loop: Recording, hips: Array) -> Recording:
    """Takes the kink out of a seam that has been bridged, since the gap is seldom a whole number of frames."""
    blur = _SEAM_BLUR * loop.rate
    margin = int(4 * blur) + 1
    rows = np.arange(len(loop))
    laps = lapped_recording(loop, hips, np.arange(-margin, len(loop) + margin))
    shares = ramp(np.minimum(rows, rows[::-1]), 5 * blur, blur)[:, None, None]
    heads = mix(loop.heads, smooth(laps.heads, blur)[margin:-margin], shares)
    turns = mix(loop.turns, smooth(laps.turns, blur)[margin:-margin], shares[..., None])
    return replace(loop, heads=heads, turns=orthonormal(turns))


def context_of(count: int, rate: float) -> int:
    """Returns how many frames of the laps before and after go with a loop of `count` frames."""
    return min(count - 1, round(_CONTEXT * rate))


def lapped_recording(recording: Recording, hips: Array, frames: Array) -> Recording:
    """Returns these frames of a loop that goes on for ever, both ways."""
    laps, rows = np.divmod(frames, len(recording) - 1)
    result = recording.take(rows)
    return replace(result, heads=result.heads + np.outer(laps, (hips[-1] - hips[0]) * (1, 1, 0))[:, None])


def travel_of(motion: Motion) -> Array:
    return (motion.root[-1] - motion.root[0]) * (1, 1, 0)


def lapped(clip: Clip, frames: Array) -> Clip:
    """As `lapped_recording`."""
    laps, rows = np.divmod(frames, len(clip.motion) - 1)
    result = clip.take(rows)
    return replace(result, motion=result.motion.moved(np.eye(3), np.outer(laps, travel_of(clip.motion))))


def shut(motion: Motion, travel: Array) -> Motion:
    """Returns a lap with what little is left between its two ends spread over its length."""
    shares = np.linspace(0, 1, len(motion))

    def spread(turns: Array) -> Array:
        return from_vectors(np.multiply.outer(shares, to_vectors(turns[0] @ inverse(turns[-1])))) @ turns

    offsets = motion.offsets
    contacts = motion.contacts.copy()
    contacts[-1] = contacts[0]
    return replace(
        motion,
        root=motion.root + np.outer(shares, motion.root[0] + travel - motion.root[-1]),
        turns=spread(motion.turns),
        contacts=contacts,
        offsets=None if offsets is None else offsets + np.multiply.outer(shares, offsets[0] - offsets[-1]),
        details={bone: spread(turns) for bone, turns in motion.details.items()},
    )


def line_of(character: Character, motion: Motion, is_loop: bool) -> Track:
    """Returns the travel that a root bone takes over. That of a loop does not turn, so that it loops too."""
    track = track_of(motion, character.stance.chest, character.tempo)
    if not is_loop:
        return track
    places = track.places
    if abs(places[-1] - places[0]) < _IN_PLACE * character.leg:
        places = np.full(len(motion), places.mean())
    return Track(places, np.full(len(motion), np.angle(np.exp(1j * track.headings).mean())))
