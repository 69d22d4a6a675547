"""The reflexes of a body that goes down: it lets its legs fold, reaches for the floor, guards its head, and goes slack.

Turns here are in the links' own frames, with X left, Y back and Z up, and every array has a row for each try.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import UP, Array, dot, mix, ramp, unit
from ..rotations import between, from_vectors, inverse, rotate, to_vectors
from .model import Doll
from .poses import from_links

_DEGREE = np.pi / 180
_TONES = {
    "trunk": 0.5,
    "head": 0.9,
    "thigh": 0.4,
    "shin": 0.35,
    "foot": 0.12,
    "upper_arm": 0.45,
    "forearm": 0.4,
    "hand": 0.35,
}
_GIVING_WAY = 0.3, 1.1  # seconds of falling, between which the legs stop holding it up
_SPRAWLING = 0.1, 0.9  # seconds after it has landed, between which it comes to lie
_SLACKENING = 0.4, 1.3
SLACK_AFTER = _SLACKENING[1]


@dataclass(frozen=True, eq=False)
class Habits:
    """How each try goes down."""

    whims: Array  # (try, xyz): the way that it leans, if nothing else decides
    folding: Array  # seconds in which the legs give way
    depth: Array  # how far they do, about 1
    uneven: Array  # -1 to 1: how much more the left leg folds, and to which side the face turns
    firmness: Array  # a factor on the legs' tone
    is_faint: bool  # its legs are gone before it knows that it falls

    @classmethod
    def drawn(cls, random: np.random.Generator, count: int, is_faint: bool) -> "Habits":
        angles = random.uniform(0, 2 * np.pi, count)
        return cls(
            whims=np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)]),
            folding=random.uniform(0.35, 0.7, count),
            depth=random.uniform(0.7, 1.25, count),
            uneven=random.uniform(0.4, 1, count) * random.choice([-1, 1], count),
            firmness=random.uniform(0.6, 1.4, count),
            is_faint=is_faint,
        )


def way_down(doll: Doll, links: Array, whims: Array) -> Array:
    """Returns the level direction in which each is going down."""
    centre = doll.masses @ links / doll.masses.sum()
    return unit(
        (centre[:, :3] + 0.3 * centre[:, 7:10] - links[:, doll.feet, :3].mean(axis=1) + 0.05 * whims) * (1, 1, 0)
    )


def _bends(forward: Array | float, sideways: Array | float = 0.0, twist: Array | float = 0.0) -> Array:
    """Returns turns from degrees. They take what points up forward and to the left, and turn it left."""
    return from_vectors(np.stack(np.broadcast_arrays(forward, sideways, twist), axis=-1) * _DEGREE)


def reflexes(
    doll: Doll, links: Array, way: Array, habits: Habits, falling: float, landed: Array
) -> tuple[Array, Array]:
    """Returns the (try, link, xyz) angles to aim at, and the (try, link) shares of the torques to use.

    It has been `falling` for so many seconds, and each has `landed` so long ago, which is negative until it has.
    """
    trunk = np.flatnonzero(doll.kinds == "trunk")
    chest = from_links(doll, links).turns[:, trunk[-1]]
    upright = np.maximum(chest[:, 2, 2], 0)
    is_down = ramp(landed, 0, 0.3)
    tipped = np.maximum(np.clip(dot(chest[..., 2], way), 0, 1), is_down)
    leading = rotate(inverse(chest), way * (upright + 0.1)[:, None] - np.outer(tipped, UP))
    left, back, _ = unit(leading * (1, 1, 0)).T  # of the chest: what will meet the ground
    face_first, back_first, side_first = np.maximum(-back, 0) ** 2, np.maximum(back, 0) ** 2, left**2
    lying = ramp(landed, *_SPRAWLING)
    folded = ramp(falling, 0, habits.folding) * habits.depth * (1 + 0.5 * habits.is_faint)

    turns = np.tile(np.eye(3), (len(links), len(doll), 1, 1))
    curl = (22 * habits.is_faint * upright + 8 * face_first + 45 * back_first + 22 * side_first) * (1 - lying)
    share = 1 / max(len(trunk) - 1, 1)
    turns[:, trunk[1:]] = _bends(share * curl, -share * 22 * left * (1 - lying), share * 20 * left)[:, None]
    tucked = (40 * habits.is_faint * upright + 42 * back_first - 35 * face_first + 15 * side_first) * (
        1 - 0.7 * ramp(landed, 0.5, 1.2)
    )
    aside = 55 * face_first * np.sign(habits.uneven) * ramp(upright, 0.7, 0.2)
    turns[:, doll.kinds == "head"] = _bends(tucked, -28 * left, aside)[:, None]

    for thigh, out in zip(np.flatnonzero(doll.kinds == "thigh"), (1, -1), strict=True):
        uneven = out * habits.uneven
        hip = (28 * face_first + 70 * back_first + 55 * side_first + 12 * uneven) * folded
        knee = (70 * face_first + 88 * back_first + 80 * side_first + 15 * uneven) * folded
        at_rest = 4 * face_first + 22 * back_first + 35 * side_first + 14 * uneven * (1 - 0.7 * face_first)
        turns[:, thigh] = _bends(-mix(hip, at_rest, lying), -out * 7.0)
        turns[:, thigh + 1] = _bends(mix(knee, 1.7 * at_rest + 8, lying))
        turns[:, thigh + 2] = _bends(mix(-10 * folded, 30, ramp(upright, 0.8, 0.3)))

    for upper, out in zip(np.flatnonzero(doll.kinds == "upper_arm"), (1, -1), strict=False):
        reach = unit(rotate(inverse(chest), way * (0.4 + 1.3 * upright * (1 - 0.6 * back_first))[:, None] - UP))
        reach[:, 0] += out * (0.3 + 0.5 * back_first)
        reach[:, 1] = np.minimum(reach[:, 1], 0.55)
        guards = ramp(-out * left, 0.45, 0.8)  # the arm that is away from the ground comes up before the face
        resting = np.column_stack([out * (0.85 - 0.6 * side_first), -0.1 - 0.8 * side_first, 0.55 * face_first - 0.6])
        reach = mix(mix(unit(reach), (out * 0.05, -0.95, -0.15), guards[:, None]), resting, lying[:, None])
        inward = mix(30 * face_first + 45 * guards, -70 * face_first + 40 * side_first, lying)
        turns[:, upper] = between(-UP, reach) @ _bends(0.0, 0.0, -out * inward)
        elbow = mix(
            28 + 85 * guards, 100 * face_first + 25 * back_first + 75 * side_first + 15 * out * habits.uneven, lying
        )
        turns[:, upper + 1] = _bends(-elbow)
        turns[:, upper + 2] = _bends(0.0, 0.0, -out * 65 * (1 - guards)) @ _bends(
            0.0, -out * 50 * (1 - guards) * (1 - lying)
        )

    tones = np.tile([_TONES[kind] for kind in doll.kinds], (len(links), 1))
    holding = 0.3 + 0.7 * ramp(falling, *_GIVING_WAY[::-1]) * (not habits.is_faint)
    tones[:, np.isin(doll.kinds, ("thigh", "shin"))] *= holding * habits.firmness[:, None]
    if habits.is_faint:  # the arms wake only as the ground comes up
        alarm = np.maximum(ramp(-links[:, trunk[-1], 9], 0.5, 1.2), ramp(upright, 0.85, 0.6))
        tones[:, np.isin(doll.kinds, ("upper_arm", "forearm", "hand"))] *= alarm[:, None]
    tones *= ramp(landed, *_SLACKENING[::-1])[:, None] ** np.where(doll.kinds == "head", 1, 2)
    return np.clip(to_vectors(inverse(doll.zeros) @ turns), doll.low, doll.high), tones
