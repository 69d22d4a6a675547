"""A relaxed hand from a splayed one."""

import numpy as np

from ..arrays import FORWARD, LEFT, Array, angle_between, norm, reject, unit
from ..rotations import between, from_vectors
from ..skeleton import Skeleton
from .names import meanings

_CURL = np.radians([20, 32, 18])  # at the knuckle and the two joints after it
_CLOSING = 0.7  # the share of the splay that is taken out


def relaxed_fingers(rig: Skeleton, hand: int, hand_turn: Array, side: int, forearm: float) -> dict[int, Array]:
    """Turns for the bones below the hand, parents first. `hand_turn` takes the hand to the neutral stance."""
    fingers = _fingers(rig, hand, forearm)
    if not fingers:
        return {}
    points = [(rig.heads[finger] - rig.heads[hand]) @ hand_turn.T for finger in fingers]
    thumb = next((at for at, finger in enumerate(fingers) if "thumb" in meanings(rig.names[finger[0]])), -1)
    if thumb < 0 and len(fingers) > 1:
        thumb = int(np.argmin([norm(joints[0]) for joints in points]))
    others = [joints for at, joints in enumerate(points) if at != thumb] or points
    along = unit(np.mean([joints[0] for joints in others], axis=0))
    palm = unit(reject(-side * LEFT, along))
    if len(others) > 1:  # the knuckles lie across the palm, and the thumb tells its two faces apart
        knuckles = reject(np.array([joints[0] for joints in others]), along)
        across = np.linalg.svd(knuckles - knuckles.mean(axis=0))[2][0]
        across *= np.sign(across @ (points[thumb][-1] - knuckles.mean(axis=0) if thumb >= 0 else FORWARD))
        palm = unit(side * np.cross(along, across))
    curl_axis = np.cross(along, palm)

    bends: dict[int, Array] = {}
    for at, (finger, joints) in enumerate(zip(fingers, points, strict=True)):
        directions = unit(np.diff(joints, axis=0))
        if at == thumb:
            wanted = unit(along + 0.35 * palm + 0.3 * unit(reject(reject(joints[-1], along), palm)))
            bends[finger[0]] = between(directions[0], unit(0.3 * directions[0] + 0.7 * wanted))
            continue
        splay = (directions[0] - along) @ curl_axis
        at_rest = np.diff(np.r_[0, np.arctan2(directions @ palm, directions @ along)])
        for joint, (bone, curl) in enumerate(zip(finger, _CURL, strict=False)):
            bends[bone] = from_vectors(curl_axis * (curl - at_rest[min(joint, len(at_rest) - 1)] * 0.8))
        bends[finger[0]] = bends[finger[0]] @ between(directions[0], directions[0] - _CLOSING * splay * curl_axis)

    curled = {hand: np.eye(3)}
    for bone in sorted({passed for finger in fingers for passed in rig.path(hand, finger[-1])}):
        curled[bone] = curled[rig.parents[bone]] @ bends.get(bone, np.eye(3))
    return {bone: bend @ hand_turn for bone, bend in curled.items() if bone != hand}


def _fingers(rig: Skeleton, hand: int, forearm: float) -> list[list[int]]:
    """Each finger from its knuckle to its last joint."""
    fingers = []
    for tip in (bone for bone in rig.descendants(hand) if not rig.children[bone]):
        chain = rig.path(hand, tip)
        if any(meanings(rig.names[bone]) & {"helper", "twist"} for bone in chain):
            continue
        fork = max((at + 1 for at, bone in enumerate(chain) if len(rig.children[bone]) > 1), default=0)
        chain = [bone for bone in chain[fork:] if not meanings(rig.names[bone]) & {"palm", "hand"}]
        joints = len(chain) - ("tip" in meanings(rig.names[tip]))
        if joints > 3 and norm(rig.heads[chain[0]] - rig.heads[hand]) < 0.2 * forearm:
            chain = chain[1:]  # an unnamed palm bone
        if len(chain) >= 2 and angle_between(*(rig.heads[chain[:2]] - rig.heads[hand])) < np.pi / 2:
            fingers.append(chain)
    return fingers
