"""Fits a doll to a character and to the animation that it is to follow, and carries the doll's motion back."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from ..arrays import GRAVITY, Array, dot, norm, ramp, smooth, unit
from ..character.build import with_open_hands
from ..character.flesh import all_round, padded
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import between, from_vectors, inverse, pitch, rotate, yaw
from .model import REFERENCE_MASS, Doll
from .poses import DollMotion

GROUPS = {
    "trunk": "trunk",
    "head": "head",
    "upper_arm": "arms",
    "forearm": "arms",
    "hand": "arms",
    "thigh": "legs",
    "shin": "legs",
    "foot": "legs",
}
_TO_LINK = yaw(np.pi / 2)  # Bullet's stops allow a wide swing only about X
# Newton metres, for an athlete.
_TORQUES = {
    "trunk": 300,
    "head": 60,
    "thigh": 320,
    "shin": 300,
    "foot": 220,
    "upper_arm": 150,
    "forearm": 110,
    "hand": 35,
}
# Bullet's solver cannot pass a body's weight through lighter links than these.
_LEAST_INERTIA = {"foot": 0.05, "hand": 0.015, "trunk": 0.08}
_SHAPED_BY = 0.5  # seconds from the start, so that a later edit leaves the doll as it is
_WIDENING = 0.2  # radians by which a joint's range grows at a time, for the same reason
# Metres: links that the animation puts deeper in each other do not collide. A body that follows it would fight those
# contacts all the way, and one that falls needs them.
_OVERLAP_FOLLOWING, _OVERLAP_FALLING = 0.01, 0.04
_FRICTION = 0.012  # of a joint's torque
_BALL_RADIUS = 0.03  # a smaller one could pass through a floor in one step


@dataclass(frozen=True)
class Physique:
    """Each dictionary has a factor for some of the values of GROUPS."""

    strength: dict[str, float] = field(default_factory=dict)
    bulk: dict[str, float] = field(default_factory=dict)
    holds_limits: bool = False  # if not, a joint may also go as far as the animation does
    collides_with_itself: bool = True
    may_fall: bool = False  # and not only if it fails


def link_parts(character: Character) -> tuple[list[int], Array]:
    """The part of the figure that each link starts at, and the link that each part belongs to."""
    stance = character.stance
    spine, figure = list(stance.spine), stance.figure
    if len(spine) > 2:
        heights = figure.heads[spine, 2]
        top = figure.heads[stance.arms[0][0], 2] if stance.arms else heights[-1]
        spine = sorted({spine[int(np.abs(heights - share * top).argmin())] for share in (0.2, 0.55)})
    neck = [part for part in (stance.neck, stance.head) if part >= 0][:1]
    starts = [0, *spine, *neck, *(part for limb in stance.legs + stance.arms for part in limb[:3])]
    owners = [next(each for each in figure.lineage(part)[::-1] if each in starts) for part in range(len(figure))]
    return starts, np.array([starts.index(owner) for owner in owners])


def with_fingers_as_posed(character: Character, turns: Array, motion: Motion) -> Character:
    """The hands' outlines are of relaxed fingers, and are opened if these (frame, bone) turns have them open.

    What counts is how they are while a hand is down.
    """
    stance = character.stance
    hands = [arm[2] for arm in stance.arms]
    heights = motion.heads()[..., 2]
    is_down = ramp(heights - heights.min(axis=1, keepdims=True), 0.3 * character.leg, 0.1 * character.leg) + 0.01
    closedness = 0.0
    for bone, own in character.details(turns, motion).items():
        if (part := stance.parts[bone]) in hands:
            from_open = np.abs(own - stance.turns[stance.leaders[part]]) - np.abs(own - stance.turns[bone])
            closedness += is_down[:, part] @ from_open.mean(axis=(1, 2))
    return with_open_hands(character) if closedness < 0 else character


def _hinged(turns: Array, joints: Array, way: int, rate: float) -> tuple[Array, Array]:
    """Turns for two bones that bend about one axis and follow these (frame, 3, xyz) joints as nearly as they can."""
    upper, lower = unit(np.diff(joints, axis=1)).swapaxes(0, 1)
    frame = between(-turns[..., 2], upper) @ turns
    seen = rotate(inverse(frame), way * np.cross(upper, lower))
    twists = np.arctan2(-seen[:, 0], np.abs(seen[:, 1])) * ramp(norm(seen), 0.1, 0.5)
    frame = frame @ yaw(smooth(twists, 0.03 * rate))
    return frame, frame @ pitch(np.arctan2(-dot(lower, frame[..., 0]), dot(lower, upper)))


def _shaping(character: Character, motion: Motion) -> slice:
    return slice(round(_SHAPED_BY * character.tempo * motion.rate) + 1)


def _best_fit(points: Array, turns: Array, shaping: slice) -> Array:
    """The turns near `turns` in which one rigid shape is closest to these (frame, point, xyz) levers."""
    shape = (points[shaping] @ turns[shaping]).mean(axis=0)
    left, _, right = np.linalg.svd(inverse(points) @ shape + 1e-3 * (shape**2).sum() * turns)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return left @ right


def link_turns(character: Character, motion: Motion) -> Array:
    """(frame, link, 3, 3): the frames of the rigid links that best stand for the figure's parts."""
    stance, (starts, owners) = character.stance, link_parts(character)
    heads, skin, turns = motion.heads(), character.outline_points(motion), motion.turns[:, starts]
    for link, start in enumerate(starts):
        parts = np.flatnonzero(owners == link)
        if link and len(parts) > 1 and stance.figure.names[start] != "foot":
            children = [part for part in starts[1:] if stance.figure.parents[part] in parts]
            points = np.concatenate([*skin[:, parts, ::4].swapaxes(0, 1), heads[:, children * 10]], axis=1)
            turns[:, link] = _best_fit(points - heads[:, start, None], turns[:, link], _shaping(character, motion))
    for limb in stance.legs + stance.arms:
        upper, way = starts.index(limb[0]), 1 if limb in stance.legs else -1
        turns[:, upper], turns[:, upper + 1] = _hinged(turns[:, upper], heads[:, limb[:3]], way, motion.rate)
    return turns @ _TO_LINK


def _ranges(character: Character, kind: str, side: int, spine_joints: int) -> tuple[Array, Array, Array]:
    """The turn at the middle of a joint's range, and its least and greatest angles from there."""
    limits = character.limits
    if kind in ("shin", "forearm"):
        ends = np.array([(0, limits.knee) if kind == "shin" else (-limits.elbow, 0), (0, 0), (0, 0)])
        return np.eye(3), ends[:, 0], ends[:, 1]
    if kind == "upper_arm":
        half = np.array([limits.shoulder_swing, limits.shoulder_swing, np.radians(100)])
        return between(np.array([0, 0, -1.0]), np.array([0.75 * side, -0.5, -0.3])), -half, half
    low, high = np.radians(
        {
            "trunk": np.array([(-35, -35, 0), (75, 35, 0)]) / spine_joints,
            "head": [(-60, -40, 0), (55, 40, 0)],
            "thigh": [(-130, -60, 0), (35, 25, 0)],
            "foot": [(-46, -32, -35), (55, 32, 35)],
            "hand": [(-40, -85, -120), (40, 85, 120)],
        }[kind]
    )
    twist = {"trunk": limits.spine_twist / spine_joints, "head": limits.neck_turn, "thigh": limits.hip_twist}.get(kind)
    half = (high - low) / 2 + (0, 0, twist or 0)
    return from_vectors((low + high) / 2 * (1, side, side)), -half, half


def _sole_balls(character: Character, side: int, bulk: float, may_fall: bool) -> Array:
    """(ball, xyz and radius) in the foot's link. Balls touch at once where a hull finds one corner in each step."""
    sole, radius = character.soles[side], min(_BALL_RADIUS * character.size, 0.4 * character.soles[side].length)
    front = sole.ball[0] + 0.03 * sole.length if sole.toe_flex > 0.5 else sole.length / 2 - 0.6 * radius
    back, across = -sole.length / 2 + 0.9 * radius, max(0.42 * sole.width - 0.3 * radius, 0.5 * radius)
    balls = [(x, way * across * wide, radius, radius) for x, wide in ((back, 0.7), (front, 1)) for way in (1, -1)]
    instep = min(0.45 * sole.width, 0.45 * sole.ankle[2])
    balls.append((sole.ankle[0] + 0.3 * instep, sole.ankle[1], sole.ankle[2] - 0.6 * instep, instep))
    if may_fall:  # the edge of a stair would come between those. These stay clear of a level floor
        balls += [(x, 0, 1.35 * radius, 1.2 * radius) for x in np.linspace(back, front, 5)[1:-1]]
    found = np.array(balls)
    return np.column_stack([(found[:, :3] - sole.ankle) @ _TO_LINK, found[:, 3] * bulk])


def _colliding_pairs(doll: Doll, motion: DollMotion, overlap: float) -> Array:
    """Links that are not neighbours, and that the animation itself does not put through each other."""
    hulls, pairs = motion.at(np.linspace(0, len(motion) - 1, min(len(motion), 150))).hulls(doll), []
    directions = unit(padded(np.zeros((49, 3)), 1))
    extents = hulls @ directions.T
    low, high = extents.min(axis=2), extents.max(axis=2)
    for a, b in combinations(range(len(doll)), 2):
        depth = np.minimum(high[:, a] - low[:, b], high[:, b] - low[:, a]).min(axis=1).max()
        if doll.parents[b] != a and depth < overlap and not doll.kinds[a] == doll.kinds[b] == "trunk":
            pairs.append((a, b))
    return np.array(pairs, dtype=int).reshape(-1, 2)


def build_doll(character: Character, motion: Motion, physique: Physique) -> tuple[Doll, DollMotion]:
    """The doll at reference size, and the motion as it would do it."""
    stance, (starts, owners), size = character.stance, link_parts(character), character.size
    figure, turns, heads = stance.figure, link_turns(character, motion), motion.heads()
    parents = np.array([-1, *owners[[figure.parents[part] for part in starts[1:]]]])
    kinds = np.array(["head" if part == stance.neck else figure.names[part] for part in starts])
    sides = {part: 1 - 2 * (at % 2) for at, limb in enumerate(stance.legs + stance.arms) for part in limb}
    skin, middles = character.lying_points(motion), heads + rotate(motion.turns, character.centres)
    weights = np.maximum(character.masses / character.masses.sum(), 1e-4) * REFERENCE_MASS

    def local(points: Array, link: int) -> Array:
        return ((points - heads[:, starts[link], None]) @ turns[:, link])[_shaping(character, motion)].mean(
            axis=0
        ) / size

    rows = []
    for link, (start, kind) in enumerate(zip(starts, kinds, strict=True)):
        parts = np.flatnonzero(owners == link)
        mass = max(weights[parts].sum(), 0.4)
        centre = weights[parts] @ local(middles[:, parts], link) / weights[parts].sum()
        points = local(skin[:, [start] if kind == "foot" else parts].reshape(len(skin), -1, 3), link)
        if np.ptp(points, axis=0).min() < 0.01:  # a part with no skin of its own
            points = np.vstack([points, padded(centre, 0.02)])
        hull = centre + (all_round(points) - centre) * physique.bulk.get(GROUPS[kind], 1)
        squares = np.ptp(hull, axis=0) ** 2
        inertia = np.maximum(mass * (squares.sum() - squares) / 16, _LEAST_INERTIA.get(kind, 0.02))
        pivot = local(heads[:, start, None], parents[link])[0] if link else np.zeros(3)
        ranges = _ranges(character, kind, sides.get(start, 1), max((kinds == "trunk").sum() - 1, 1))
        rows.append((pivot, *ranges, _TORQUES[kind], mass, centre, inertia, hull))
    pivots, zeros, low, high, torques, masses, centres, inertias, hulls = map(np.array, zip(*rows, strict=True))
    low[0] = high[0] = 0
    torques = np.maximum(torques, 8 * GRAVITY * masses * norm(centres))  # a huge head needs a neck to match
    frictions = _FRICTION * torques
    torques *= [physique.strength.get(GROUPS[kind], 1) for kind in kinds]
    balls = np.array(
        [
            (owners[leg[2]], *ball / size)
            for side, leg in enumerate(stance.legs)
            for ball in _sole_balls(character, side, physique.bulk.get("legs", 1), physique.may_fall)
        ]
    )
    doll = Doll(
        kinds,
        parents,
        pivots,
        zeros,
        low,
        high,
        torques,
        frictions,
        masses,
        centres,
        inertias,
        hulls,
        balls,
        np.zeros((0, 2), dtype=int),
    )
    given = DollMotion(motion.root / size, turns)
    if not physique.holds_limits:
        angles = given.angles(doll)
        low = low - _WIDENING * np.ceil(np.maximum(low - angles.min(axis=0) + 0.05, 0) / _WIDENING)
        high = high + _WIDENING * np.ceil(np.maximum(angles.max(axis=0) + 0.05 - high, 0) / _WIDENING)
        doll = replace(doll, low=low * doll.free, high=high * doll.free)
    overlap = _OVERLAP_FALLING if physique.may_fall or 0 in physique.strength.values() else _OVERLAP_FOLLOWING
    return replace(doll, pairs=_colliding_pairs(doll, given, overlap)) if physique.collides_with_itself else doll, given
