"""Finds the hands' way to an item and back from one stand, after Kuffner. `reaching.py` plays it over a walk."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from ..arrays import UP, Array, mix, norm, ramp, smooth_travel
from ..character.flesh import padded
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import blend, inverse, yaw
from ..world.collider import Collider
from . import rrt
from .arms import carrying_places, holding
from .grips import Grip
from .postures import Hands, Stoop, pose_arms

# In legs.
_LIFT = 0.03  # by which an item is raised before it moves sideways
_SPACING = 0.03  # of the places on a path that are tested
_FINE = 0.008  # and of those that are played
_ROUNDING = 0.02  # the blur of the corner between a path and its last stretch
_MARGIN = 0.016  # that a held item keeps from obstacles, once it is away from its place
_RAISES = (0.0, 0.08, 0.16, 0.25, -0.1, -0.22)  # tried in turn, for carrying it clear of a table or a shelf
_INTO_BODY = 0.01  # the most that it may press into the body
_ROAM = np.array([(-0.4, -0.4, -0.4), (0.4, 0.4, 1.0)])  # round its ends, where a path is looked for

# In metres.
_RESTING = 0.0004  # by which an item may sink into what it stands on
_HOVER = 0.004  # above its place, where it is tested

# Shares of an empty hand's way.
_OWN_ARM = 0.2  # up to which the arm keeps something of its own pose
_TURNED = 0.75  # by which it has turned to the item
SHAPED = 0.55  # from which its fingers are about ready

# Ways that are tried before any search. Each has the legs by which it aims above the item and draws back from it, and
# the share of the distance that it is level for.
_ARCHES = (0.08, 0.0, 0.6), (0.2, 0.08, 0.6), (0.06, 0.15, 1.0), (0.33, 0.05, 0.2), (0.5, 0.15, 0.1), (0.3, 0.25, 0.9)


@dataclass(frozen=True, eq=False)
class Way:
    """From the body's own pose to the item's place, in even steps."""

    shares: Array  # (point) of the straight way
    detours: Array  # (point, xyz) from that
    length: float


@dataclass(frozen=True, eq=False)
class Ways:
    reach: Way  # of the empty hands
    transfer: Way  # of the item
    raised: float  # metres by which it is carried higher than usual there


def item_hits(
    obstacles: Collider, grip: Grip, centres: Array, frames: Array, margins: Array | float = 0.0
) -> list[str]:
    """Returns for each place the obstacle that the item comes within the margin of, or "". It may rest on one."""
    names = [""] * len(centres)
    surfaces = obstacles.obstacles
    if not len(surfaces) or not len(centres):
        return names
    corners = grip.corners
    outward = np.sign(corners - corners.mean(axis=0)) * (np.reshape(margins, (-1, 1, 1)) - _RESTING)
    clouds = centres[:, None] + (corners + outward) @ inverse(frames)
    near = [rows for rows, _ in surfaces.tree.meeting(clouds.min(axis=1), clouds.max(axis=1))]
    rows = np.unique(np.concatenate([np.zeros(0, dtype=int), *near]))
    if len(rows):
        cut = surfaces.tree.cuts(clouds[rows][:, grip.item.hull.simplices].reshape(-1, 3, 3))
        for row, triangle in zip(rows, cut.reshape(len(rows), -1).max(axis=1), strict=True):
            names[row] = surfaces.names[surfaces.owners[triangle]] if triangle >= 0 else ""
    return names


@lru_cache(maxsize=8)
def _with_hands(character: Character, obstacles: Collider, sides: tuple[int, ...], outlines: bytes) -> Collider:
    """The skin of a hand on an item is known exactly, so it needs no slack."""
    own = character.outlines.copy()
    parts = [character.stance.arms[side][2] for side in sides]
    own[parts] = padded(np.frombuffer(outlines).reshape(len(sides), -1, 3), -obstacles.slack)
    return Collider(obstacles.obstacles, replace(character, outlines=own))


class Handler:
    """One body by one place, with one grip. A configuration is the place of the item's centre, held or not."""

    def __init__(
        self,
        character: Character,
        pose: Motion,
        floor: float,
        grip: Grip,
        centre: Array,
        heading: float,
        obstacles: Collider,
        stays_upright: bool,
        is_seated: bool = False,
    ) -> None:
        """`pose` has the hands empty. The item rests with its centre here, and the grip's frame at this heading."""
        self.character = character
        self.pose = pose
        self.grip = grip
        self.centre = centre
        self.frame = yaw(heading)
        self.obstacles = obstacles
        self.blocker = ""  # the obstacle that was last in the way
        self.parts = [character.stance.arms[side][2] for side in grip.sides]
        self._on_item = holding(grip, centre[None], self.frame[None])
        self.stoop = Stoop(character, pose, self._on_item, floor, stays_upright, is_seated)
        efforts, reaches = self.stoop.efforts(pose, self._on_item)
        self.effort = float(efforts[0])
        self.reaches = bool(reaches[0])

    def reaching(self, motion: Motion, shares: Array, detours: Array) -> Hands:
        """Returns empty hands on their way from where this motion has them."""
        wrists = mix(motion.heads()[:, self.parts], self._on_item.wrists, shares[:, None, None]) + detours[:, None]
        if len(self.parts) == 2:  # they stay apart until they are there
            opening = self.grip.opening - self.grip.opening.mean(axis=0)
            wrists += (ramp(shares, 1, 0.8) * ramp(shares, 0, 0.5))[:, None, None] * (opening @ self.frame.T)
        turns = blend(motion.turns[:, self.parts], self._on_item.turns, ramp(shares, 0, _TURNED)[:, None, None])
        return Hands(self.grip.sides, wrists, turns, ramp(shares, 0, _OWN_ARM))

    def carrying(self, centres: Array, frames: Array, shares: Array, detours: Array) -> tuple[Array, Array]:
        """Returns the centres and the frames of the item, on its way from being carried so."""
        turned = blend(frames, self.frame, ramp(shares, 0, 0.9)[:, None])
        return mix(centres, self.centre, shares[:, None]) + detours, turned

    def touched(self, motion: Motion, is_shaped: Array) -> dict[int, str]:
        """Returns by row what the body cuts into. Where `is_shaped`, the hands are as the grip has them."""
        shaped = _with_hands(self.character, self.obstacles, self.grip.sides, self.grip.outlines.tobytes())
        hits = self.obstacles.touched(motion, np.flatnonzero(~is_shaped))
        return hits | shaped.touched(motion, np.flatnonzero(is_shaped))

    def is_clear_of_body(self, motion: Motion, centres: Array, frames: Array) -> Array:
        arms = np.ravel(self.character.stance.arms)
        skin = np.delete(self.character.outline_points(motion), arms, axis=1).reshape(len(centres), -1, 3)
        skin = (skin - centres[:, None]) @ frames
        corners = self.grip.corners
        outside = np.maximum(skin - corners.max(axis=0), corners.min(axis=0) - skin)
        return (outside > -_INTO_BODY * self.character.leg).any(axis=2).all(axis=1)

    def raising(self) -> float | None:
        """Returns the metres by which to carry the item higher here, or None if it cannot be held here at all."""
        if not self.reaches:
            return None
        usual = carrying_places(self.character, self.pose, self.grip)[0][0]
        if not self._first_bad((self.centre + _HOVER * UP)[None], usual, is_open=False):
            return None
        heights = np.multiply(_RAISES, self.character.leg).tolist()
        free = (each for each in heights if self._first_bad((usual + each * UP)[None], usual + each * UP, False))
        return next(free, None)

    def ways(self, raised: float, seed: int | None) -> Ways | None:
        """Returns None if none is clear. With no seed there is no search, and only plain ways are tried."""
        random = None if seed is None else np.random.default_rng(seed)
        carried = carrying_places(self.character, self.pose, self.grip)[0][0] + raised * UP
        lift = _LIFT * self.character.leg * UP
        lift *= 1.0 if self._first_bad((self.centre + lift)[None], carried, is_open=False) else 0.2
        transfer = self._way(carried, lift, False, random)
        if transfer is None:
            return None
        hanging = self.centre + (self.pose.heads()[0, self.parts] - self._on_item.wrists[0]).mean(axis=0)
        reach = self._way(hanging, self.frame @ self.grip.opening.mean(axis=0), True, random)
        return Ways(reach, transfer, raised) if reach else None

    def _way(self, near: Array, off: Array, is_open: bool, random: np.random.Generator | None) -> Way | None:
        """Returns a clear way out from the body, whose last stretch comes from `off` the item's place.

        It is straight, or else over an arch, or else any that a search finds.
        """
        leg = self.character.leg
        far = self.centre + off
        first_bad = partial(self._first_bad, near=near, is_open=is_open)
        if first_bad(np.array([near, far])) < 2:
            return None
        arches = (self._arch(near, far, height * leg, back * leg, level) for height, back, level in _ARCHES)
        for path in chain([_bezier(near, mix(near, far, 0.4) + 2 * self.stoop.aside, far + off, far)], arches):
            points = rrt.evenly(path, _SPACING * leg)
            if first_bad(points) == len(points):
                return self._finished(path)
        if random is None:
            return None
        bounds = np.array([np.minimum(near, far), np.maximum(near, far)]) + _ROAM * leg
        found = rrt.find_path(near, far, bounds, first_bad, _SPACING * leg, random)
        return None if found is None else self._finished(found)

    def _finished(self, path: Array) -> Way:
        spacing = _FINE * self.character.leg
        points = smooth_travel(rrt.evenly(np.vstack([path, self.centre]), spacing), _ROUNDING / _FINE)
        points = rrt.evenly(points, spacing)
        return Way(*self._split(points, path[0]), float(norm(np.diff(points, axis=0)).sum()))

    def _split(self, points: Array, near: Array) -> tuple[Array, Array]:
        """Returns how far along the straight way from `near` each point is, and its detour from there."""
        gone = norm(points - near)
        shares = gone / np.maximum(gone + norm(points - self.centre), 1e-9)
        return shares, points - mix(near, self.centre, shares[:, None])

    def _arch(self, near: Array, far: Array, height: float, back: float, level: float) -> Array:
        """Returns a curve that rises by the body. The arguments are those of `_ARCHES`, in metres."""
        top = far[2] + height
        rising = np.r_[near[:2] - back * self.frame[:2, 0], max(top, mix(near[2], top, 0.5))]
        return _bezier(near, rising, np.r_[mix(far[:2], near[:2], level), top], far)

    def _first_bad(self, centres: Array, near: Array, is_open: bool) -> int:
        """Returns the first place that is out of reach, or where the body or the held item touches something."""
        leg = self.character.leg
        shares, detours = self._split(centres, near)
        still = self.pose.take(np.zeros(len(centres), dtype=int))
        if is_open:
            hands = self.reaching(still, shares, detours)
        else:
            frames = carrying_places(self.character, self.pose, self.grip)[1]
            frames = self.carrying(near, frames, shares, detours)[1]
            hands = holding(self.grip, centres, frames)
        efforts, reaches = self.stoop.efforts(still, hands)
        if not reaches[0]:
            return 0
        motion = self.stoop.bent(still, np.maximum(efforts, self.effort * shares))
        pose_arms(self.character, motion, hands)
        if not is_open:
            reaches &= self.is_clear_of_body(motion, centres, frames)
        count = int(np.argmin(np.r_[reaches, False]))
        hits = self.touched(motion, (shares[:count] > SHAPED) | (not is_open))
        count = min(hits, default=count)
        if not is_open:
            margins = _MARGIN * leg * ramp(norm(centres[:count] - self.centre), _LIFT * leg, 2.5 * _LIFT * leg)
            names = item_hits(self.obstacles, self.grip, centres[:count], frames[:count], margins)
            hits |= {row: name for row, name in enumerate(names) if name}
        if hits:
            count = min(hits)
            self.blocker = hits[count]
        return count


def _bezier(a: Array, b: Array, c: Array, d: Array) -> Array:
    t = np.linspace(0, 1, 17)[:, None]
    return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
