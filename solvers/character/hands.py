"""How a hand is built, and a relaxed hand from a splayed one."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..arrays import FORWARD, LEFT, Array, angle_between, norm, reject, unit
from ..rotations import basis, between, from_vectors
from ..skeleton import Skeleton
from .model import Stance
from .names import meanings

_CURL = np.radians([20, 32, 18])  # at the knuckle and the two joints after it
_CLOSING = 0.7  # the share of the splay that is taken out
_BELIEVED_TAIL = np.radians(55)  # a last bone that points farther off its finger was given its tail by an importer


@dataclass(frozen=True, eq=False)
class Hand:
    """In a hand's own axes the knuckles lie down -Z from the wrist, and the thumb is toward +X."""

    bone: int
    axes: Array  # (3, 3): takes the rest pose to those axes
    thumb: list[int]  # its bones from the root out, or none
    fingers: list[list[int]]  # likewise, from the index finger on

    @property
    def digits(self) -> list[list[int]]:
        return [self.thumb, *self.fingers] if self.thumb else self.fingers


def read_hand(rig: Skeleton, hand: int, hand_turn: Array, side: int, forearm: float) -> Hand:
    """`hand_turn` takes the hand to the neutral stance, and stands in for what its bones do not show."""
    fingers = _fingers(rig, hand, forearm)
    if not fingers:
        return Hand(hand, hand_turn, [], [])
    points = [(rig.heads[finger] - rig.heads[hand]) @ hand_turn.T for finger in fingers]
    thumb = next((at for at, finger in enumerate(fingers) if "thumb" in meanings(rig.names[finger[0]])), -1)
    if thumb < 0 and len(fingers) > 1:
        thumb = int(np.argmin([norm(joints[0]) for joints in points]))
    others = [at for at in range(len(fingers)) if at != thumb]
    if not others:
        return Hand(hand, hand_turn, fingers[thumb], [])
    knuckles = np.array([points[at][0] for at in others])
    along = unit(knuckles.mean(axis=0))
    across = np.cross(along, LEFT)
    if len(others) > 1:  # the knuckles lie across the palm, and the thumb tells its two faces apart
        spread = reject(knuckles, along)
        across = np.linalg.svd(spread - spread.mean(axis=0))[2][0]
        across *= np.sign(across @ (points[thumb][-1] - spread.mean(axis=0) if thumb >= 0 else FORWARD)) or 1
    axes = basis(-along, np.cross(across, along)).T @ hand_turn
    ordered = [fingers[others[at]] for at in np.argsort(-knuckles @ across, kind="stable")]
    return Hand(hand, axes, fingers[thumb] if thumb >= 0 else [], ordered)


@lru_cache(maxsize=16)
def hands_of(stance: Stance) -> tuple[Hand, ...]:
    """Returns the left and the right, or none for a body with no arms."""
    posed = set(stance.posed)  # which leaves out what a hand holds
    bare = replace(
        stance.rig, parents=tuple(each if bone in posed else -1 for bone, each in enumerate(stance.rig.parents))
    )
    return tuple(
        read_hand(bare, bones[2], stance.turns[bones[2]], side, stance.lengths(parts)[1])
        for bones, parts, side in zip(stance.roles.arms, stance.arms, (1, -1), strict=False)
    )


def phalanges(rig: Skeleton, digit: list[int]) -> Array:
    """Returns (phalanx, xyz) at rest, each from its joint to its end. A bone that only marks the tip is none."""
    links = np.diff(rig.heads[digit], axis=0)
    if len(digit) > 3 or "tip" in meanings(rig.names[digit[-1]]):
        return links[:3]
    tail = rig.tails[digit[-1]] - rig.heads[digit[-1]]
    is_believed = norm(tail) > 0.2 * norm(links[-1]) and angle_between(tail, links[-1]) < _BELIEVED_TAIL
    return np.vstack([links, unit(tail if is_believed else links[-1]) * 0.8 * norm(links[-1])])


def relaxed_fingers(rig: Skeleton, hand: int, hand_turn: Array, side: int, forearm: float) -> dict[int, Array]:
    """Turns for the bones below the hand, parents first. `hand_turn` takes the hand to the neutral stance."""
    built = read_hand(rig, hand, hand_turn, side, forearm)
    fingers = built.digits
    points = [(rig.heads[finger] - rig.heads[hand]) @ hand_turn.T for finger in fingers]
    thumb = 0 if built.thumb else -1
    along = -hand_turn @ built.axes[2]
    palm = -side * hand_turn @ built.axes[1]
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
