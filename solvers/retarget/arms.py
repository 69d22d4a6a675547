"""Changes the arms as little as will put the hands where they touch, and keep them out of the body.

Each arm has four unknowns on each frame: a turn of the shoulder and a bend of the elbow. Gauss-Newton steps solve
both arms on all frames at once, and the change is smoothed over time between the steps.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import Array, angle_between, dot, mix, norm, ramp, smooth, unit
from ..character.hands import hands_of
from ..character.model import Character
from ..motion.model import Motion
from ..motion.palms import hand_skin, palm_of
from ..rotations import blend, from_vectors, inverse, rotate, to_vectors
from .bulk import Bulk, hulls_of, to_skin

_BLURS = 0.0, 0.07, 0.0, 0.05, 0.04  # seconds that the change is smoothed over, after each step
_MARGIN = 0.3  # seconds round the frames that need a change, in which that fades
_CALMING = 0.08  # seconds
_JOLT = 25.0, 50.0  # m/s² of the change at a wrist, between which it comes to be smoothed for that long
_OPENING = 0.1  # seconds
_DAMPING = 0.07  # in arms: a step of one radian costs as much as a miss of this length
_LONGEST_STEP = 0.4  # radians
_STRAIGHTEST = np.radians(4)
_SQUASH = 0.65  # the share of its thickness that an arm keeps where it lies against the body
_PUSH = 2.5  # how much more it matters to be out of the body than on a spot
_MEETING = 2.0  # and that the hands meet
_ACTIVE_SETS = 3
_BURIED = 0.15  # in legs: a hand that begins this deep in the body first goes straight to its place
_APPROACHES = 3
_SLACK = 0.05  # in legs: what is this near the body may be carried into it by a step
_BETWEEN_POINTS = 0.011  # in legs: how far skin stands out between the points that a hand and a hull are made of
_SHALLOW = 0.004  # in legs: an arm that is never deeper in the body than this is left alone
_OPPOSITE = 1.3, 1.7  # in the radii of a place: two hands that are this far apart have it between them
_ALONG_FOREARM = np.array([0.0, 0.35, 0.7, 1.0])
_ROUND_HAND = np.array([way for way in np.ndindex(3, 3, 3) if way.count(1) in (0, 2)]) - 1.0  # faces and corners
# The edges of that box by which curled fingers stand out of the palm.
_ROUND_FINGERS = np.array([way for way in np.ndindex(3, 3, 3) if way.count(1) == 1 and way[1] != 1]) - 1.0


@dataclass(frozen=True, eq=False)
class _Goals:
    palms: Array  # (frame, side, xyz)
    weights: Array  # (frame, side)
    between: Array  # (frame, xyz): from the left palm to the right
    together: Array  # (frame): how much that counts

    @property
    def holds(self) -> Array:
        """(frame, side): how much a hand keeps its turn in the world, and not on its forearm."""
        return np.maximum(self.weights, self.together[:, None])


class _Arms:
    """Arrays are (frame, side, ...)."""

    def __init__(self, character: Character, motion: Motion) -> None:
        stance = character.stance
        self.character = character
        self.given = motion
        self.parts = np.array(stance.arms)
        self.heads = motion.heads()
        self.chest = motion.turns[:, stance.chest, None]
        joints = self.heads[:, self.parts]
        self.shoulders = joints[:, :, 0]
        self.upper = joints[:, :, 1] - joints[:, :, 0]
        self.lower = joints[:, :, 2] - joints[:, :, 1]
        bent = np.cross(unit(self.upper), unit(self.lower))
        self.hinges = unit(bent - 0.3 * motion.turns[:, self.parts[:, 0]][..., 1])
        self.bends = angle_between(self.upper, self.lower) * np.sign(dot(bent, self.hinges))
        # (frame, side, point, xyz): the middle of the palm, and then the outermost skin of the hand.
        self.in_hand = np.stack([_hand_points(character, motion, side) for side in range(2)], axis=1)
        forearm = character.girths[self.parts[0, 1]].min()
        wrist = min(forearm, palm_of(character, 0).thickness / 2)
        radii = _SQUASH * mix(forearm, wrist, _ALONG_FOREARM**2)
        self.radii = np.r_[radii, np.full(self.in_hand.shape[2] - 1, _BETWEEN_POINTS * character.leg)]
        self.swings = np.zeros((len(motion), 2, 3))  # rotation vectors, in the chest's axes
        self.flexes = np.zeros((len(motion), 2))

    def turns(self, holds: Array) -> tuple[Array, Array, Array]:
        """Returns how the upper arms, the forearms and the hands have changed."""
        upper = from_vectors(rotate(self.chest, self.swings))
        lower = upper @ from_vectors(self.hinges * self.flexes[..., None])
        return upper, lower, blend(lower, np.eye(3), holds[..., None]) if holds.any() else lower

    def points(self, holds: Array) -> tuple[Array, Array, Array, Array]:
        """Returns the palms, the (frame, side, ball, xyz) balls from the elbow on, the elbows and their hinges."""
        upper, lower, hand = self.turns(holds)
        elbows = self.shoulders + rotate(upper, self.upper)
        forearms = elbows[:, :, None] + _ALONG_FOREARM[:, None] * rotate(lower, self.lower)[:, :, None]
        in_hand = forearms[:, :, -1:] + self.in_hand @ inverse(hand @ self.given.turns[:, self.parts[:, 2]])
        return in_hand[:, :, 0], np.dstack([forearms, in_hand[:, :, 1:]]), elbows, rotate(upper, self.hinges)

    def depths(self, balls: Array, slack: float) -> tuple[Array, Array]:
        """Returns how deep in the body each ball is, and its way out. Farther off than `slack`, the depth is -inf."""
        depths = np.full(balls.shape[:-1], -np.inf)
        ways = np.zeros(balls.shape)
        for hull in hulls_of(self.character).values():
            turns = self.given.turns[:, hull.part]
            local = (balls - self.heads[:, hull.part, None, None]) @ turns[:, None]
            near = np.nonzero((np.abs(local - hull.centre) < hull.extents + (self.radii + slack)[:, None]).all(axis=-1))
            is_close = (local[near] @ hull.normals.T - hull.heights).max(axis=1) < self.radii[near[2]] + slack
            close = tuple(rows[is_close] for rows in near)
            if is_close.any():
                out = hull.ways_out(local[close])
                found = hull.exits(local[close], out, self.radii[close[2]])
                ways[close] = np.where((found > depths[close])[:, None], rotate(turns[close[0]], out), ways[close])
                depths[close] = np.maximum(found, depths[close])
        return depths, ways

    def step(self, goals: _Goals, closing: Array | None = None, avoids_body: bool = True) -> None:
        """With `closing`, it only brings the hands together, by these (frame) shares of what they miss by."""
        count = len(self.given)
        holds = goals.holds
        palms, balls, elbows, hinges = self.points(holds)
        moved = np.dstack([palms[:, :, None], balls])
        wrists = moved[:, :, len(_ALONG_FOREARM), None]
        in_hand = [0, *range(1 + len(_ALONG_FOREARM), moved.shape[2])]
        moved[:, :, in_hand] = mix(moved[:, :, in_hand], wrists, holds[..., None, None])

        def slopes(points: Array, ways: Array) -> Array:
            """Returns (frame, side, point, unknown): how fast each goes along its way."""
            bending = dot(np.cross(points - elbows[:, :, None], ways), hinges[:, :, None])
            return np.concatenate([np.cross(points - self.shoulders[:, :, None], ways), bending[..., None]], axis=-1)

        reaching = slopes(moved[:, :, :1], np.eye(3))
        apart = goals.between - palms[:, 1] + palms[:, 0]
        rows = [np.dstack([-reaching[:, 0], reaching[:, 1]]) * _MEETING * goals.together[:, None, None]]
        misses = [apart * _MEETING * (goals.together * (1 if closing is None else closing))[:, None]]
        if closing is None:
            rows.append(_for_both(reaching * goals.weights[..., None, None]))
            misses.append(((goals.palms - palms) * goals.weights[..., None]).reshape(count, -1))
        wanted = np.hstack(rows)
        arm = sum(self.character.stance.lengths(self.character.stance.arms[0]))
        matrix = inverse(wanted) @ wanted + (_DAMPING * arm) ** 2 * np.eye(8)
        pulls = inverse(wanted) @ np.hstack(misses)[..., None]
        steps = np.linalg.solve(matrix, pulls)
        if closing is None and avoids_body:
            depths, ways = self.depths(balls, _SLACK * self.character.leg)
            depths = np.maximum(depths, -arm).reshape(count, -1, 1)
            leaving = _for_both(slopes(moved[:, :, 1:], ways))
            for _ in range(_ACTIVE_SETS):  # the balls that a step would leave in the body are held on its skin
                pressed = inverse(leaving * (leaving @ steps < depths)) * _PUSH**2
                steps = np.linalg.solve(matrix + pressed @ leaving, pulls + pressed @ depths)
        steps = steps.reshape(count, 2, 4)
        steps *= np.minimum(_LONGEST_STEP / np.maximum(norm(steps), 1e-9), 1)[..., None]
        swung = from_vectors(rotate(inverse(self.chest), steps[..., :3])) @ from_vectors(self.swings)
        self.swings = to_vectors(swung)
        least = np.minimum(_STRAIGHTEST - self.bends, 0)
        most = np.maximum(self.character.limits.elbow - self.bends, 0)
        self.flexes = np.clip(self.flexes + steps[..., 3], least, most)

    def calm(self, goals: _Goals) -> None:
        """A hand that is trapped between two parts of the body is thrown from one to the other, and had better not."""
        rate = self.given.rate
        shifts = self.points(goals.holds)[1][:, :, len(_ALONG_FOREARM) - 1] - self.heads[:, self.parts[:, 2]]
        jolts = np.zeros(self.flexes.shape)
        jolts[1:-1] = norm(np.diff(shifts, 2, axis=0)) * rate**2 / self.character.size
        blur = _CALMING * rate
        shares = smooth(maximum_filter1d(ramp(jolts, *_JOLT), 2 * round(2 * blur) + 1, axis=0), blur)
        self.swings = mix(self.swings, smooth(self.swings, blur), shares[..., None])
        self.flexes = mix(self.flexes, smooth(self.flexes, blur), shares)


def _for_both(rows: Array) -> Array:
    """Returns (frame, side, row, unknown) rows as (frame, row, unknown) over the unknowns of both arms."""
    result = np.zeros((*rows.shape[:3], 2, 4))
    for side in range(2):
        result[:, side, :, side] = rows[:, side]
    return result.reshape(len(rows), -1, 8)


def _hand_points(character: Character, motion: Motion, side: int) -> Array:
    palm = palm_of(character, side)
    skin = hand_skin(character, motion, side)
    stance = character.stance
    has_fingers = np.isin(stance.parts[list(stance.posed)], [arm[2] for arm in stance.arms]).sum() > len(stance.arms)
    ways = np.vstack([_ROUND_HAND, _ROUND_FINGERS]) if has_fingers else _ROUND_HAND
    outermost = skin[:, np.argmax(skin[:: len(skin) // 16 + 1].mean(axis=0) @ palm.axes @ ways.T, axis=0)]
    return np.hstack([np.tile(palm.centre, (len(skin), 1, 1)), outermost])


def with_arms_placed(character: Character, motion: Motion, tracks: dict[str, Array]) -> Motion:
    """`tracks` are the clip's, on the frames of the motion."""
    if not character.stance.arms:
        return motion
    goals = _goals(character, motion, tracks)
    meets = goals.together * ramp(norm(goals.between) / palm_of(character, 0).length, 0.9, 0.3)
    motion = _with_open_hands(character, motion, np.maximum(meets[:, None], _resting(tracks, len(motion))))
    arms = _Arms(character, motion)
    depths = arms.depths(arms.points(np.zeros((len(motion), 2)))[1], 0.0)[0]
    is_needed = (goals.holds > 0.05).any(axis=1) | (depths.max(axis=(1, 2)) > _SHALLOW * character.leg)
    rows = np.flatnonzero(maximum_filter1d(is_needed, 2 * round(_MARGIN * motion.rate) + 1))
    if not len(rows):
        return motion
    arms = _Arms(character, motion.take(rows))
    goals = _Goals(goals.palms[rows], goals.weights[rows], goals.between[rows], goals.together[rows])
    if depths.max() > _BURIED * character.leg:  # the nearest way out may be on the wrong side
        for _ in range(_APPROACHES):
            arms.step(goals, avoids_body=False)
    for blur in _BLURS:
        arms.step(goals)
        if blur:
            arms.swings = smooth(arms.swings, blur * motion.rate)
            arms.flexes = smooth(arms.flexes, blur * motion.rate)
    arms.calm(goals)
    if meets.any():  # a clap is over too soon to survive the smoothing
        arms.step(goals, closing=meets[rows])
    turns = motion.turns.copy()
    changed = rows[:, None, None], arms.parts
    turns[changed] = np.stack(arms.turns(goals.holds), axis=2) @ turns[changed]
    return replace(motion, turns=turns)


def _resting(tracks: dict[str, Array], count: int) -> Array:
    """Returns (frame, side): how much each hand lies on the body, and is not only near it."""
    if "touches" not in tracks:
        return np.zeros((count, 2))
    weights = tracks["touches"][..., 0].clip(0, 1)
    return (weights * ramp(tracks["touches"][..., 4] / np.maximum(weights, 0.01), 0.04, 0.015)).max(axis=2)


def _with_open_hands(character: Character, motion: Motion, shares: Array) -> Motion:
    """Relaxed fingers would dig into what the palm is on. Those that the clip moves are left as they are."""
    stance = character.stance
    blur = _OPENING * motion.rate
    opened = smooth(maximum_filter1d(shares, 2 * round(2 * blur) + 1, axis=0), blur)
    details = {
        bone: blend(stance.turns[bone], stance.turns[hand.bone], opened[:, side, None])
        for side, hand in enumerate(hands_of(stance))
        for finger in hand.fingers
        for bone in finger
        if opened[:, side].max() > 0.05 and bone not in motion.details
    }
    return replace(motion, details=details | motion.details)


def _goals(character: Character, motion: Motion, tracks: dict[str, Array]) -> _Goals:
    hands = [arm[2] for arm in character.stance.arms]
    centres = np.array([palm_of(character, side).centre for side in range(2)])
    palms = motion.heads()[:, hands] + rotate(motion.turns[:, hands], centres)
    count = len(motion)
    targets = palms.copy()
    weights = np.zeros((count, 2))
    if "touches" in tracks:
        for side in range(2):
            points, weights[:, side] = _on_the_body(character, motion, tracks["touches"][:, side])
            targets[:, side] = mix(palms[:, side], points, weights[:, side, None])
    meeting = tracks.get("meeting", np.zeros((count, 4)))
    together = np.clip(meeting[:, 0], 0, 1) * (meeting[:, 0] > 0.01)
    if "touches" in tracks:
        together = together * (1 - _parted(tracks["touches"]))
    between = meeting[:, 1:] / np.maximum(meeting[:, :1], 0.01) * palm_of(character, 0).length
    between = rotate(motion.turns[:, character.stance.chest], between)
    return _Goals(targets, weights, mix(targets[:, 1] - targets[:, 0], between, together[:, None]), together)


def _parted(touches: Array) -> Array:
    """Returns (frame): 1 for hands that hold the head or a thigh between them, and are as far apart as that is wide."""
    spots = touches[..., 1:4] / np.maximum(touches[..., :1], 0.01)
    both = np.clip(touches[..., 0].min(axis=1), 0, 1)
    return (ramp(both, 0.01, 0.5) * ramp(norm(spots[:, 0] - spots[:, 1]), *_OPPOSITE)).max(axis=1)


def _on_the_body(character: Character, motion: Motion, touches: Array) -> tuple[Array, Array]:
    """Returns where one palm belongs and how much that counts. Of the places that it is near, the nearest leads."""
    weights = np.clip(touches[..., 0], 0, 1) * (touches[..., 0] > 0.01)
    values = touches[..., 1:] / np.maximum(touches[..., :1], 0.01)
    gaps = np.clip(values[..., 3], 0, 1)
    points, ways = Bulk.of(character, motion).surface(values[..., :3])
    blur = 0.05 * character.tempo * motion.rate
    for place in np.flatnonzero(weights.any(axis=0)):
        depths = to_skin(character, motion, int(place), points[:, place], ways[:, place])
        depths = smooth(np.where(np.isfinite(depths), depths, 0.0) * weights[:, place], blur)
        depths /= np.maximum(smooth(weights[:, place], blur), 1e-6)
        points[:, place] += ways[:, place] * (depths + gaps[:, place] * character.leg)[:, None]
    shares = weights / (gaps + 0.02) ** 3
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    return (shares[..., None] * points).sum(axis=1), weights.max(axis=1)
