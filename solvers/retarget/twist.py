"""Shares the twist of a limb among whatever bones a rig has for it."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, dot, norm, ramp, reject, unit
from ..character.model import Stance
from ..character.names import meanings
from ..motion.model import Motion
from ..rotations import between, from_vectors, inverse, rotate, to_vectors, yaw
from ..skeleton import Skeleton
from .recording import Recording

_OFF_AXIS = 0.2  # of the limb bone's length: a twist bone lies nearer to it than this
_HELD_BACK = 0.6  # the share of a shoulder's or a hip's twist that a bone at that joint does not follow


def twist_bones(rig: Skeleton, start: int, end: int) -> dict[int, float]:
    """Returns those between two joints, each with where along the limb its skin lies, from 0 to 1."""
    limb = rig.heads[end] - rig.heads[start]
    chain = rig.path(start, end)
    beyond = {end, *rig.descendants(end)}
    found = {}
    for bone in rig.descendants(start):
        way = rig.heads[bone] - rig.heads[start]
        if bone in beyond or norm(reject(way, unit(limb))) > _OFF_AXIS * norm(limb):
            continue
        if bone in chain:
            way = (way + rig.heads[chain[chain.index(bone) + 1]] - rig.heads[start]) / 2
        if bone in chain or "twist" in meanings(rig.names[bone]):
            found[bone] = float(np.clip(way @ limb / (limb @ limb), 0, 1))
    return found


def twist_of(turns: Array, axis: Array) -> Array:
    """Returns the (frame) angle about this axis, which runs on past half a turn. It fades where the swing flips."""
    vectors = to_vectors(turns)
    halves = norm(vectors) / 2
    sines = np.sin(halves) * dot(unit(vectors), axis)
    angles = np.unwrap(2 * np.arctan2(sines, np.cos(halves)))
    if np.abs(angles).max() > 1.3 * np.pi:  # a whole turn was a swing that went round
        angles = 2 * np.arctan2(sines, np.cos(halves))
        angles *= ramp(np.abs(angles), np.pi, 0.6 * np.pi)
    return angles * ramp(np.hypot(sines, np.cos(halves)), 0.1, 0.4)


def whole_twist(recording: Recording, limb: tuple[int, ...], is_arm: bool) -> Array:
    """Returns the (frame, joint, 3, 3) turns of a limb's three bones, as if it had no twist bones."""
    rig = recording.skeleton
    turns = recording.turns[:, limb[:3]]
    upper, lower = unit(np.diff(rig.heads[list(limb[:3])], axis=0))
    last = rig.parents[limb[1]]
    if last != limb[0] and last in twist_bones(rig, limb[0], limb[1]):  # which the hinge turns with
        ways = recording.heads[:, limb[1]] - recording.heads[:, limb[0]]
        turns[:, 0] = between(rotate(recording.turns[:, last], upper), ways) @ recording.turns[:, last]
    if is_arm and twist_bones(rig, limb[1], limb[2]):
        wrist = twist_of(inverse(turns[:, 1]) @ turns[:, 2], lower)
        turns[:, 1] = turns[:, 1] @ from_vectors(np.outer(0.5 * wrist, lower))
    return turns


def with_twist(stance: Stance, motion: Motion) -> Motion:
    """Returns the motion with details for the twist bones. A forearm that has some leaves all its twist to them."""
    details = dict(motion.details)
    turns = motion.turns.copy()
    for bones, parts in zip(stance.roles.arms + stance.roles.legs, stance.arms + stance.legs, strict=True):
        upper, lower = (
            {bone: at for bone, at in twist_bones(stance.rig, *ends).items() if bone in stance.posed}
            for ends in (bones[:2], bones[1:3])
        )
        if lower:
            if parts in stance.arms:
                elbow = twist_of(inverse(turns[:, parts[0]]) @ turns[:, parts[1]], UP)
                turns[:, parts[1]] = turns[:, parts[1]] @ yaw(-elbow)
            wrist = twist_of(inverse(turns[:, parts[1]]) @ turns[:, parts[2]], UP)
            details |= {bone: yaw(at * wrist) @ stance.turns[bone] for bone, at in lower.items()}
        aside = {bone: at for bone, at in upper.items() if bone not in stance.rig.lineage(bones[1])}
        if aside:  # the skin is untwisted in the rest pose, which may be far from the neutral stance
            above = motion.skeleton.parents[parts[0]]
            from_rest = inverse(turns[:, above] @ stance.turns[stance.leaders[above]]) @ turns[:, parts[0]]
            shoulder = twist_of(from_rest @ stance.turns[bones[0]], stance.turns[bones[0]][2])
            details |= {bone: yaw(-_HELD_BACK * (1 - at) * shoulder) @ stance.turns[bone] for bone, at in aside.items()}
    return replace(motion, turns=turns, details=details)
