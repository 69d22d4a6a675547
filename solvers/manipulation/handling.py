"""Reach, grab, transfer, release and return, after Kuffner: where to stand, and the hands' way from there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..arrays import UP, Array, interpolate, mix, norm, ramp, smooth
from ..character.model import Character
from ..ik.figure import hold_on_figure
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..rotations import blend, heading_of, rotate, yaw
from . import rrt
from .fingers import Fingers
from .grips import Grip, carrying_spot
from .postures import Hands, Stander, look_at, pose_arms

_LIFT, _SPACING, _MARGIN = 0.03, 0.03, 0.016  # in legs
_RAISES = (0.0, 0.08, 0.16, 0.25, -0.1)  # likewise
_RESTING = 0.0004  # metres
_LOOK, _CLOSE = 0.2, 0.35  # seconds on a body of reference size


class Obstacles(Protocol):
    def touched(self, motion: Motion, frames: Array) -> dict[int, str]: ...

    def cut_by(self, points: Array, faces: list[list[int]]) -> str: ...

    def heights(self, points: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Handling:
    """From standing with empty hands to standing with the item. Putting down is the same, backward."""

    motion: Motion
    curls: Array  # (frame, finger bone)
    centres: Array  # (frame, xyz): of the item
    grabs: int  # the frame from which it is held


def headings_of(character: Character, motion: Motion) -> Array:
    """The way that a carried item faces. It is steady in a walk, and exact at both ends so that parts meet."""
    raw = np.unwrap(heading_of(motion.turns[:, 0] + motion.turns[:, character.stance.chest]))
    blur = 0.2 * character.tempo * motion.rate
    return mix(raw, smooth(raw, blur), ramp(np.minimum(np.arange(len(raw)), np.arange(len(raw))[::-1]), 0, 2 * blur))


def holding(grip: Grip, centres: Array, headings: Array) -> Hands:
    frames = yaw(headings)[:, None]
    turns = np.repeat(frames @ grip.turn, len(grip.sides), axis=1)
    return Hands(grip.sides, centres[:, None] + rotate(frames, grip.wrists), turns, np.ones(len(centres)))


def carry(
    character: Character, motion: Motion, grip: Grip, raised: tuple[Array, Array] = (0 * UP, 0 * UP)
) -> tuple[Array, Array]:
    """Puts the hands on the item, in place, and returns its centres and headings. A bent body takes it along.

    It begins and ends `raised` by this much, and is lowered away from there.
    """
    headings, spot = headings_of(character, motion), carrying_spot(character, grip)
    arms = [character.stance.arms[side][0] for side in range(2)]
    shoulders = motion.heads()[:, arms].mean(axis=1)
    centres = shoulders + rotate(yaw(headings), spot - character.stance.figure.heads[arms].mean(axis=0))
    frames = np.arange(len(motion))
    span = min(2.4 * character.tempo * motion.rate, max(frames[-1], 1))
    centres += np.outer(ramp(frames, span, 0.55 * span), raised[0]) + np.outer(
        ramp(frames[::-1], span, 0.55 * span), raised[1]
    )
    pose_arms(character, motion, holding(grip, centres, headings))
    return centres, headings


def item_hits(
    obstacles: Obstacles, grip: Grip, centres: Array, headings: Array, margins: Array | float = 0.0
) -> Iterator[str]:
    """For each place, the obstacle that the item comes within the margin of, or "". Resting on one does not count."""
    corners, faces = grip.corners, grip.item.hull.simplices.tolist()
    outward = np.sign(corners - corners.mean(axis=0))
    for centre, heading, margin in zip(centres, headings, np.broadcast_to(margins, len(centres)), strict=True):
        yield obstacles.cut_by(centre + (corners + outward * (margin - _RESTING)) @ yaw(heading).T, faces)


class Handler:
    """One body on one spot, with one grip. A configuration is the place of the item's centre, held or not."""

    def __init__(
        self,
        character: Character,
        pose: Motion,
        floor: float,
        grip: Grip,
        centre: Array,
        obstacles: Obstacles,
        stays_upright: bool,
    ) -> None:
        """`centre` is where the item rests."""
        self.centre = centre
        self.character, self.grip, self.obstacles, self.blocker = character, grip, obstacles, ""
        self.heading = float(headings_of(character, pose)[0])
        self.stander = Stander(character, pose, self.heading, floor, stays_upright)
        self._usual, self.raised = carry(character, pose.take(slice(None)), grip)[0][0], 0.0
        self._parts = [character.stance.arms[side][2] for side in grip.sides]
        hanging = self.stander.heads[self._parts] - (grip.wrists + grip.opening) @ self.stander.frame.T
        self.resting = hanging.mean(axis=0)
        self._dangle = hanging - self.resting

    def hands(self, centres: Array, opened: Array | float) -> Hands:
        """Open hands near `resting` are the arms that hang."""
        leg, opened = self.character.leg, np.broadcast_to(opened, len(centres))
        held, away = holding(self.grip, centres, np.full(len(centres), self.heading)), norm(centres - self.resting)
        hanging = (opened * ramp(away, 0.42 * leg, 0))[:, None, None]
        wrists = (
            held.wrists + opened[:, None, None] * (self.grip.opening @ self.stander.frame.T) + hanging * self._dangle
        )
        turns = blend(held.turns, self.stander.pose.turns[:, self._parts], hanging)
        return Hands(held.sides, wrists, turns, 1 - opened * ramp(away, 0.15 * leg, 0))

    def first_bad(self, centres: Array, opened: float) -> int:
        """The first place that is out of reach, or where the body or the held item touches something."""
        leg = self.character.leg
        margins = _MARGIN * leg * ramp(norm(centres - self.centre), _LIFT * leg, 2.5 * _LIFT * leg)
        hands = self.hands(centres, opened)
        motion, reaches = self.stander.bent(hands), self.stander.efforts(hands)[2]
        pose_arms(self.character, motion, hands)
        hits = item_hits(self.obstacles, self.grip, centres, np.full(len(centres), self.heading), margins)
        reaches &= bool(opened) | self._is_clear_of_body(motion, centres)
        for at in range(len(centres)):
            if not reaches[at]:
                return at
            if name := (not opened and next(hits)) or self.obstacles.touched(motion, np.array([at])).get(at):
                self.blocker = name
                return at
        return len(centres)

    def _is_clear_of_body(self, motion: Motion, centres: Array) -> Array:
        arms, planes = np.ravel(self.character.stance.arms), self.grip.planes
        skin = np.delete(self.character.outline_points(motion), arms, axis=1).reshape(len(centres), -1, 3)
        inside = ((skin - centres[:, None]) @ self.stander.frame @ planes[:, :3].T + planes[:, 3]).max(axis=2)
        return inside.min(axis=1) > -0.01 * self.character.leg

    @property
    def carried(self) -> Array:
        return self._usual + self.raised * UP

    def can_hold(self) -> bool:
        """At its place, and before the body. It may have to be `raised` there, to clear a shelf or a table."""
        if self.first_bad(self.centre[None] + 0.004 * UP, 0) and self.first_bad(self.centre[None], 1):
            for raised in _RAISES:
                self.raised = raised * self.character.leg
                if self.first_bad(self.carried[None], 0):
                    return True
        return False

    def handle(self, plant: Callable[[Motion], Motion], is_taking: bool, seed: int) -> Handling | None:
        character, centre, leg, random = self.character, self.centre, self.character.leg, np.random.default_rng(seed)
        ends = np.array([centre, self.resting, self.carried])
        bounds = np.array([ends.min(axis=0) - 0.4 * leg, ends.max(axis=0) + np.array([0.4, 0.4, 0.6]) * leg])
        lifted = centre + _LIFT * leg * UP * (self.first_bad(centre[None] + _LIFT * leg * UP, 0) or 0.2)
        reach = rrt.find_path(
            self.resting, centre, bounds, lambda points: self.first_bad(points, 1), _SPACING * leg, random
        )
        if reach is None:
            return None
        transfer = rrt.find_path(
            lifted, self.carried, bounds, lambda points: self.first_bad(points, 0), _SPACING * leg, random
        )
        if transfer is None:
            return None
        rate = self.stander.pose.rate
        look, close = (round(seconds * character.tempo * rate) for seconds in (_LOOK, _CLOSE))
        reach, transfer = self._timed(reach), self._timed(np.vstack([centre, transfer]))
        centres = np.vstack([np.repeat(reach[:1], look, axis=0), reach, np.tile(centre, (close, 1)), transfer])
        frames, grabs = np.arange(len(centres)), look + len(reach) + close
        opened = ramp(frames, grabs - 0.3 * close, grabs - 1.8 * close)
        hands = self.hands(centres, opened)
        motion = plant(self.stander.bent(hands, 0.09 * character.tempo * rate))
        # The eyes find the item, or its place, before the hands set off, and leave it early.
        lead = (0, look + 0.2 * len(reach)), (len(frames) - 1, grabs + 0.1 * len(transfer))
        lead = lead if is_taking else ((0, grabs - close), (len(frames) - 1, len(frames) - 1 - 0.35 * len(transfer)))
        look_at(character, motion, centre, ramp(frames, *lead[0]) * ramp(frames, *lead[1]))
        pose_arms(character, motion, hands)
        motion = self._exactly(motion, hands)
        cuts = item_hits(self.obstacles, self.grip, centres[grabs:], np.full(len(transfer), self.heading))
        if name := next(filter(None, [*cuts, *self.obstacles.touched(motion, frames).values()]), ""):
            self.blocker = name
            return None
        spread = ramp(frames, look, look + 0.7 * len(reach))[:, None] * np.isin(
            Fingers(character).sides, self.grip.sides
        )
        curls = mix(1 - 0.85 * spread, self.grip.curls, ramp(frames, grabs - close, grabs)[:, None])
        return Handling(motion, curls, np.where((frames < grabs)[:, None], centre, centres), grabs)

    def _timed(self, path: Array) -> Array:
        """With the least jerk, and slower the more the body has to bend."""
        character, lengths = self.character, np.r_[0, np.cumsum(norm(np.diff(path, axis=0)) + 1e-9)]
        bend = np.ptp(self.stander.efforts(self.hands(path, 0))[0][1:] if len(path) > 1 else np.zeros(1))
        seconds = (0.5 + 0.55 * lengths[-1] / character.leg + 0.35 * bend) * character.tempo
        times = np.linspace(0, 1, round(seconds * self.stander.pose.rate) + 2)
        points = interpolate((10 * times**3 - 15 * times**4 + 6 * times**5) * lengths[-1], lengths, path)
        return np.vstack([points[0], smooth(np.pad(points, ((4, 4), (0, 0)), mode="edge"), 0.8)[2:-2], points[-1]])

    def _exactly(self, motion: Motion, hands: Hands) -> Motion:
        """The whole-body solver takes up what the arms alone fall short by."""
        character, heads, stance = self.character, motion.heads(), self.character.stance
        is_firm = (hands.shares == 1)[:, None]
        targets = {part: np.where(is_firm, hands.wrists[:, at], heads[:, part]) for at, part in enumerate(self._parts)}
        if max(norm(target - heads[:, part]).max() for part, target in targets.items()) < 2e-4 * character.leg:
            return motion
        targets |= dict(zip((leg[2] for leg in stance.legs), ankles_of(character, heads).swapaxes(0, 1), strict=True))
        return hold_on_figure(character, motion, targets, {part: motion.turns[:, part] for part in targets})


def stands_round(character: Character, centre: Array, radius: float, first: float, side: int | None) -> Track:
    """Places to try, each facing the item, which is before the shoulder of the `side` that takes it."""
    arm, shoulder = (
        sum(character.stance.lengths(character.stance.arms[0])),
        character.stance.figure.heads[character.stance.arms[0][0], 1],
    )
    headings, aheads = (
        each.ravel()
        for each in np.meshgrid(first + np.arange(16) * np.pi / 8, np.array([0.6, 0.8, 1.0, 1.15, 1.3, 1.5]) * arm)
    )
    offsets = np.maximum(aheads, radius + 0.45 * arm) + 1j * (0 if side is None else (1 - 2 * side) * 0.6 * shoulder)
    return Track(as_places(centre) - offsets * np.exp(1j * headings), headings)


def placed(pose: Motion, stand: Track, floor: float) -> Motion:
    """A pose at the origin, with its hips over the stand."""
    centred = replace(pose, root=pose.root * UP)
    return centred.moved(yaw(stand.headings), as_points(stand.places) + floor * UP)
