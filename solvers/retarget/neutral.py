"""Finds the neutral stance of a bare skeleton from how it moves, since its zero pose may be no pose at all.

The result for each bone is the turn that takes it from rest to the neutral stance, as in `Stance.turns`.
"""

from itertools import pairwise

import numpy as np

from ..arrays import UP, Array, angle_between, norm, ramp, reject, unit
from ..character.roles import Roles
from ..rotations import basis, inverse, orthonormal, pitch, rotate, to_vectors
from .recording import Recording

_AXES = np.vstack([np.eye(3), -np.eye(3)])
_GAZE = np.radians(5)  # below level
_INSTEP = np.radians(22)  # how far the line from the ankle to the ball points down in a flat foot


def trunk_bones(recording: Recording, roles: Roles) -> tuple[list[int], list[int]]:
    """The pelvis with the spine, and the neck with the head."""
    skeleton = recording.skeleton
    spine = [roles.pelvis, *(skeleton.path(roles.pelvis, roles.chest) if roles.chest >= 0 else [])]
    return spine, skeleton.path(spine[-1], roles.head) if roles.head >= 0 else []


def _seen_from(recording: Recording, bone: int, vectors: Array) -> Array:
    """The sum of these (frame, xyz) world vectors, in the bone's rest space."""
    return rotate(inverse(recording.turns[:, bone]), vectors).sum(axis=0)


def neutral_turns(recording: Recording, roles: Roles) -> dict[int, Array]:
    if recording.character:
        return dict(enumerate(recording.character.stance.turns))
    turns = _trunk(recording, roles)
    left = recording.turns[:, roles.pelvis] @ turns[roles.pelvis][1]
    for leg in roles.legs:
        turns |= _limb(recording, leg, 1, left)
        turns[leg[2]] = _foot(recording, leg, turns[leg[1]])
    for arm in roles.arms:
        turns |= _limb(recording, arm, -1, left)
        turns[arm[2]] = _hand(recording, arm, turns[arm[1]])
    return turns


def _trunk(recording: Recording, roles: Roles) -> dict[int, Array]:
    spine, neck = trunk_bones(recording, roles)
    heads, rest, line = recording.heads, recording.skeleton.heads, spine + neck
    hips, shoulders = ([limb[0] for limb in limbs] for limbs in (roles.legs, roles.arms or roles.legs))
    legs = rest[hips].mean(axis=0) - rest[[leg[2] for leg in roles.legs]].mean(axis=0)
    across, links = rest[hips[0]] - rest[hips[1]], np.diff(rest[line], axis=0)
    links = links[norm(links) > 0.08 * norm(legs)]
    if max([angle_between(across, rest[shoulders[0]] - rest[shoulders[1]]), *angle_between(links, legs)]) < 0.8:
        turns = dict.fromkeys(line, basis(_squared(legs + links.sum(axis=0)), across).T)
        if neck:
            _level_gaze(recording, turns, spine[-1], neck)
        return turns
    # The rest pose is no guide, so the trunk is taken to be straight when the body is at its tallest.
    up = (recording.middle(roles.arms, 0) if roles.arms else heads[:, line[-1]]) - recording.middle(roles.legs, 0)
    tallness = (heads[:, line[-1]] - recording.middle(roles.legs, 2))[:, 2] / recording.leg_bones(roles).sum()
    weights = ramp(tallness - tallness.max(), -0.3, -0.1)[:, None]
    turns = {}
    for at, bone in enumerate(line):
        left, right = hips if at < len(spine) / 2 else shoulders
        axes = (_seen_from(recording, bone, weights * axis) for axis in (up, heads[:, left] - heads[:, right]))
        turns[bone] = basis(*axes).T
    return turns


def _level_gaze(recording: Recording, turns: dict[int, Array], chest: int, neck: list[int]) -> None:
    """Markers on a head are seldom level, and a whole capture then stares at the floor."""
    trunk, head = (recording.turns[:, bone] @ turns[bone].T for bone in (chest, neck[-1]))
    weights = ramp(trunk[:, 2, 2], 0.9, 0.96)
    down = weights @ np.arcsin(np.clip(-head[:, 2, 0], -1, 1)) / (weights.sum() + 1)
    for count, bone in enumerate(neck, 1):
        turns[bone] = pitch(np.clip(down - _GAZE, 0, 0.4) * count / len(neck)) @ turns[bone]


def _squared(direction: Array) -> Array:
    """The nearest axis, if one is near."""
    nearest = _AXES[(_AXES @ direction).argmax()]
    return nearest if angle_between(nearest, direction) < 0.6 else unit(direction)


def _limb(recording: Recording, limb: tuple[int, ...], way: int, left: Array) -> dict[int, Array]:
    """Both bones hang straight down, with the axis that they are seen to bend about pointing left."""
    joints = recording.heads[:, limb[:3]]
    upper, lower = unit(np.diff(joints, axis=1)).swapaxes(0, 1)
    bends = way * np.cross(upper, lower)
    hinges = bends * norm(bends)[:, None] + 0.003 * left  # a limb that never bends goes by the hips
    return {
        bone: basis(_seen_from(recording, bone, start - end), _seen_from(recording, bone, hinges)).T
        for bone, (start, end) in zip(limb, pairwise(joints.swapaxes(0, 1)), strict=False)
    }


def _foot(recording: Recording, leg: tuple[int, ...], shin_turn: Array) -> Array:
    """A foot is flat while its ankle is low and still, under an upright shin."""
    skeleton, (_, shin, foot, toe) = recording.skeleton, leg
    ankle, shin_turns = recording.heads[:, foot], recording.turns[:, shin] @ shin_turn.T
    length = norm(ankle - recording.heads[:, shin]).mean()
    ahead = (skeleton.heads[toe] if toe >= 0 else skeleton.tails[foot]) - skeleton.heads[foot]
    left = unit(_seen_from(recording, foot, shin_turns[..., 1]))
    if norm(reject(ahead, left)) < 0.05 * norm(skeleton.heads[foot] - skeleton.heads[shin]):
        ahead = _seen_from(recording, foot, shin_turns @ pitch(_INSTEP)[:, 0])
    guess = basis(np.cross(ahead, left), left) @ pitch(-_INSTEP)

    ups = inverse(recording.turns[:, foot]) @ UP
    speeds = norm(np.gradient(ankle, axis=0)) * recording.rate / length
    spins = norm(np.gradient(ups, axis=0)) * recording.rate
    heights = (ankle[:, 2] - np.quantile(ankle[:, 2], 0.03)) / length
    weights = ramp(heights, 0.12, 0.02) * ramp(shin_turns[:, 2, 2], 0.6, 0.8) * ramp(ups @ guess[:, 2], 0.7, 0.8)
    weights = weights / (1 + (speeds / 0.4) ** 2 + (spins / 0.7) ** 2) ** 2
    if weights.max() < 1e-3:
        return guess.T
    up = unit(weights @ ups)
    return basis(up, np.cross(up, ahead)).T


def _hand(recording: Recording, arm: tuple[int, ...], forearm_turn: Array) -> Array:
    """In line with the forearm at rest, unless the animation never has it anywhere near that."""
    usual = orthonormal((inverse(recording.turns[:, arm[1]]) @ recording.turns[:, arm[2]]).mean(axis=0))
    return forearm_turn @ usual if norm(to_vectors(usual)) > np.radians(100) else forearm_turn
