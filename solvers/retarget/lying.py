"""Lays on the floor what lies on it in the source, on a body that is thinner or has a smaller head.

The track "lying" is the height of the skin of the hips, the chest and the head over the floor, in legs.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, mix, norm, ramp, smooth, unit
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import from_vectors
from .bulk import parts_of
from .recording import Recording

_HIPS, _CHEST, _HEAD = range(3)
# In legs.
_TOUCHING, _CLEAR = 0.07, 0.12
_PROPPED = 0.4, 0.25  # a chest that is higher than this between the hips and the head is held up
_LEVEL = 0.4, 0.7  # the sine of a part's lean, from which on a turn of its joint lowers it
_SETTLING = 0.12  # seconds on a body of reference size, like the next
_BLUR = 0.03
_MOST_TURN = np.radians(18)  # in each round
_ROUNDS = 2


def trunk_heights(recording: Recording, leg: float) -> Array:
    """Returns (frame, place): how high the lowest skin of the source is. With no skin, nothing is known to lie."""
    character = recording.character
    if not (character and character.has_skin and character.stance.arms):
        return np.full((len(recording), 3), np.inf)
    return _recorded_heights(recording, character, parts_of(character)[:3], leg)


def foot_heights(recording: Recording, character: Character, leg: float) -> Array:
    """Returns (frame, side). A boot that lies on its side touches the floor with no part of its sole."""
    return _recorded_heights(recording, character, [list(limb[2:]) for limb in character.stance.legs], leg)


def _recorded_heights(recording: Recording, character: Character, groups: list[list[int]], leg: float) -> Array:
    scale = leg / character.leg
    own = character.figure_motion(recording.heads / scale, recording.turns, recording.rate)
    return scale * _heights(character, own, groups)


def lies_at(heights: Array, hips: Array, floor: float, leg: float) -> bool:
    """Returns whether the trunk comes down to this floor. Its skin may sink in, but hips that do have left it."""
    return bool(heights.min() < floor + _TOUCHING * leg and hips.min() > floor - _CLEAR * leg)


def read_lying(heights: Array, leg: float) -> Array | None:
    """Returns the track. Under a large head the chest cannot reach the floor, and lies all the same."""
    if heights.min() > _CLEAR * leg:
        return None
    lying = np.maximum(heights / leg, 0)
    ends_lie = ramp(lying[:, [_HIPS, _HEAD]].max(axis=1), _CLEAR, _TOUCHING)
    lying[:, _CHEST] *= 1 - ends_lie * ramp(lying[:, _CHEST], *_PROPPED)
    return lying


def _heights(character: Character, motion: Motion, groups: list[list[int]]) -> Array:
    skin = np.einsum("fpi,pvi->fpv", motion.turns[:, :, 2], character.outlines, optimize=True)
    lowest = motion.heads()[..., 2] + skin.min(axis=2)
    return np.column_stack([lowest[:, parts].min(axis=1) for parts in groups])


def _under_joints(character: Character, motion: Motion, limbs: tuple[tuple[int, ...], ...]) -> Array:
    """Returns the (frame) height of the flesh of the lower hip or shoulder, which a body on its side lies on."""
    parts = [limb[0] for limb in limbs]
    return motion.heads()[:, parts, 2].min(axis=1) - character.girths[parts].max()


def _weights(character: Character, motion: Motion, lying: Array) -> Array:
    blur = _SETTLING * character.tempo * motion.rate
    return smooth(maximum_filter1d(ramp(lying, _CLEAR, _TOUCHING), 2 * round(2 * blur) + 1, axis=0), blur)


def free_elbows(character: Character, motion: Motion, lying: Array) -> None:
    """An upper arm that is in the floor turns out of it, or the chest would be lifted to lie on its elbow."""
    shares = _weights(character, motion, lying)[:, _CHEST]
    for arm in character.stance.arms:
        for _ in range(_ROUNDS):
            shoulder, elbow = motion.heads()[:, arm[:2]].swapaxes(0, 1)
            lever = (elbow - shoulder) * (1, 1, 0)
            sunk = np.maximum(character.girths[arm[0]].max() - elbow[:, 2], 0)
            angles = np.minimum(sunk / np.maximum(norm(lever), 1e-9), _MOST_TURN) * shares
            turns = from_vectors(smooth(unit(np.cross(lever, UP)) * angles[:, None], _BLUR * motion.rate))
            motion.turns[:, arm] = turns[:, None] @ motion.turns[:, arm]


def lay_down(character: Character, motion: Motion, lying: Array) -> Array:
    """Lowers the hips, and then tips the trunk and the neck. Returns how far the hips have come down on each frame."""
    stance = character.stance
    if not stance.arms:
        return np.zeros(len(motion))
    places = parts_of(character)[:3]
    second = character.tempo * motion.rate
    weights = _weights(character, motion, lying)
    wanted = np.maximum(lying, 0) * character.leg
    excess = _heights(character, motion, places) - wanted
    excess[:, _HIPS] = np.minimum(excess[:, _HIPS], _under_joints(character, motion, stance.legs))
    drops = mix(excess.min(axis=1), excess[:, _HIPS], weights[:, _HIPS]) * weights.max(axis=1)
    drops = smooth(np.maximum(drops, 0), _BLUR * second)
    motion.root[:, 2] -= drops

    def tip(parts: list[int], place: int, shares: Array) -> None:
        heads = motion.heads()
        end = places[place][-1]
        middle = heads[:, end] + motion.turns[:, end] @ character.centres[end]
        lever = (middle - heads[:, parts[0]]) * (1, 1, 0)
        gaps = np.maximum(_heights(character, motion, places)[:, place] - wanted[:, place], 0)
        if place == _CHEST:
            gaps = np.minimum(gaps, _under_joints(character, motion, stance.arms))
        angles = np.clip(gaps / np.maximum(norm(lever), 1e-9), -_MOST_TURN, _MOST_TURN) * shares
        angles *= ramp(norm(lever) / norm(middle - heads[:, parts[0]]), *_LEVEL)
        turns = from_vectors(smooth(unit(np.cross(UP, lever)) * angles[:, None], _SETTLING * second / 2))
        motion.turns[:, parts] = turns[:, None] @ motion.turns[:, parts]

    legs = {part for leg in stance.legs for part in leg}
    upper = [part for part in range(len(stance.figure)) if part not in legs]
    for _ in range(_ROUNDS):
        tip(upper, _CHEST, weights[:, _HIPS] * weights[:, _CHEST])
    for _ in range(_ROUNDS if stance.head >= 0 else 0):
        tip([part for part in (stance.neck, stance.head) if part >= 0], _HEAD, weights[:, _HEAD])
    return drops
