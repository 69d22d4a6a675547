"""Finds where a performer's hands rest on the body or meet, in terms that hold for a body of any build.

A touch is five numbers for each hand and place of `bulk.py`: how much it counts, and that times the spot on the
place's drum and the gap in legs. The way between two hands that meet is in hand lengths, in the chest's axes.
"""

import numpy as np

from ..arrays import UP, Array, angle_between, dot, norm, ramp, smooth, unit
from ..character.model import REFERENCE_LEG
from ..character.roles import Roles
from ..motion.model import Motion
from ..motion.palms import palm_of
from ..rotations import inverse, rotate
from .bulk import Bulk, to_skin
from .clip import ARMS, HEAD, LEGS, SPINE
from .recording import Recording

# In legs.
_HAND, _HALF_THICKNESS = 0.215, 0.018  # a person's
_NEAR, _FAR = 0.07, 0.17  # from the body: a hand that is nearer keeps its place there in full
_GUESSED = 0.035  # how far off the girth of a performer with no skin may be
_TOGETHER, _APART = 1.0, 1.9  # in hand lengths
_SLOW, _FAST = 0.3, 0.8  # metres per second over the body, on one of reference size
_EASING = 0.07  # seconds on such a body


def palms_of(recording: Recording, roles: Roles, motion: Motion, leg: float) -> tuple[Array, float]:
    """Returns the (frame, side, xyz) middles of the palms' skin, and a hand's length. `motion` is the standard one."""
    length = _HAND * leg
    centres = np.array([(0, -side * _HALF_THICKNESS * leg, -0.45 * length) for side in (1, -1)])
    if recording.character:
        scale = leg / recording.character.leg
        palms = [palm_of(recording.character, side) for side in range(2)]
        length = palms[0].length * scale
        centres = np.array([palm.centre @ palm.axes for palm in palms]) * scale
    wrists = recording.heads[:, [arm[2] for arm in roles.arms]]
    return wrists + rotate(motion.turns[:, [arm[2] for arm in ARMS]], centres), length


def read_touches(recording: Recording, roles: Roles, motion: Motion, leg: float) -> dict[str, Array]:
    """Returns the tracks "touches" and "meeting", each only if it ever counts."""
    if not roles.arms:
        return {}
    palms, length = palms_of(recording, roles, motion, leg)
    between = rotate(inverse(motion.turns[:, SPINE[-1]]), palms[:, 1] - palms[:, 0]) / length
    together = ramp(norm(between), _APART, _TOGETHER)[:, None]
    tracks = {
        "touches": _touches(recording, roles, motion, palms, leg),
        "meeting": together * np.column_stack([np.ones(len(between)), between]),
    }
    return {name: values for name, values in tracks.items() if values.any()}


def _touches(recording: Recording, roles: Roles, motion: Motion, palms: Array, leg: float) -> Array:
    tempo = np.sqrt(leg / REFERENCE_LEG)
    blur = _EASING * tempo * recording.rate
    character = recording.character
    if character:
        scale = leg / character.leg
        own = character.figure_motion(recording.heads / scale, recording.turns, recording.rate)
        bulk = Bulk.of(character, own)
    else:
        scale = 1.0
        bulk = _typical_bulk(recording, roles, motion, leg)
    touches = np.zeros((len(recording), 2, len(bulk.radii), 5))
    for side, arm in enumerate(roles.arms):
        points = palms[:, side] / scale
        spots, gaps = bulk.nearest(points)
        speeds = norm(np.gradient(spots * bulk.radii, axis=0)) + np.abs(np.gradient(gaps, axis=0))
        is_slow = ramp(smooth(speeds, blur) * scale * recording.rate / tempo, _FAST, _SLOW)
        weights = is_slow * (1 - _hanging(recording.heads[:, arm], motion.turns[:, SPINE[-1]]))[:, None]
        if character:
            ways = bulk.surface(spots)[1]
            for place in np.flatnonzero((gaps * scale < 2 * _FAR * leg).any(axis=0)):
                depths = to_skin(character, own, int(place), points, ways[:, place])
                gaps[:, place] = np.where(np.isfinite(depths), -depths, gaps[:, place])
        gaps = np.maximum(gaps * scale / leg - (0 if character else _GUESSED), 0)
        weights = np.minimum(1.1 * smooth(weights * ramp(gaps, _FAR, _NEAR), blur), 1)
        weights *= weights > 0.01
        touches[:, side] = weights[..., None] * np.dstack([np.ones(gaps.shape), spots, gaps])
    return touches


def _hanging(joints: Array, chest: Array) -> Array:
    """Returns (frame): 1 for an arm that only hangs beside the body, however near its hand is."""
    upper, lower = np.diff(joints, axis=1).swapaxes(0, 1)
    is_straight = ramp(angle_between(upper, lower), np.radians(65), np.radians(45))
    return is_straight * ramp(dot(unit(upper + lower), -chest @ UP), 0.7, 0.85)


def _typical_bulk(recording: Recording, roles: Roles, motion: Motion, leg: float) -> Bulk:
    hips = recording.heads[:, [limb[0] for limb in roles.legs]]
    shoulders = recording.middle(roles.arms, 0)
    head = recording.heads[:, roles.head] if roles.head >= 0 else shoulders
    joints = np.hstack([np.stack([hips.mean(axis=1), shoulders, head], axis=1), hips])
    turns = motion.turns[:, [0, SPINE[-1], HEAD, LEGS[0][0], LEGS[1][0]]]
    hip_width = float(np.median(norm(hips[:, 0] - hips[:, 1])))
    return Bulk.typical(joints, turns, leg, hip_width, float(recording.leg_bones(roles)[0]))
