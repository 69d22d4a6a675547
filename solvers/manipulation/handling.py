"""Reach, grab, transfer, release and return, after Kuffner: the hands' way from one stand."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from ..arrays import UP, Array, interpolate, mix, norm, ramp, smooth
from ..character.model import Character
from ..ik.figure import hold_on_figure
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.planting import Floors, plant_feet, sole_points
from ..rotations import blend, inverse
from ..world.collider import Collider
from . import rrt
from .arms import carrying_places, headings_of, holding
from .fingers import Fingers
from .grips import Grip
from .postures import Hands, Stander, look_at, pose_arms

# In legs.
_LIFT = 0.03  # by which an item is raised before it moves sideways
_SPACING = 0.03  # of the places on a path that are tested
_MARGIN = 0.016  # that a held item keeps from obstacles, once it is away from its place
_RAISES = (0.0, 0.08, 0.16, 0.25, -0.1)  # tried in turn, for carrying it clear of a table or a shelf
_INTO_BODY = 0.01  # the most that it may press into the body
_HANGING = 0.42, 0.15  # from where they hang: within the first the hands turn to hang, within the second the arms
_ROAM = np.array([(-0.4, -0.4, -0.4), (0.4, 0.4, 1.0)])  # round its ends, where a path is looked for
_SHORTFALL = 2e-4  # of a wrist, past which the whole body helps

# In metres.
_RESTING = 0.0004  # by which an item may sink into what it stands on
_HOVER = 0.004  # above its place, where it is tested

# In seconds on a body of reference size.
_LOOK = 0.2  # before the hands set off
_CLOSE = 0.35  # for the fingers to close
_BENDING_BLUR = 0.09
_MOVE = 0.5, 0.55, 0.35  # for any move of the hands, for each leg's length of it, and for a full bend of the body

# Ways that are tried before any search. Each has the legs by which it aims above the item and draws back from it, and
# the share of the distance that it is level for.
_ARCHES = (0.08, 0.0, 0.6), (0.2, 0.08, 0.6), (0.06, 0.15, 1.0), (0.33, 0.05, 0.2), (0.5, 0.15, 0.1), (0.3, 0.25, 0.9)
_OPEN = 0.15  # the curl of fingers that are about to take hold


@dataclass(frozen=True, eq=False)
class Ways:
    """Places of the item's centre, a row to a frame."""

    reach: Array  # of the open hands, from where they hang to the item
    transfer: Array  # of the item, from its place to being carried
    raised: float  # metres by which it is carried higher than usual there


@dataclass(frozen=True, eq=False)
class Handling:
    """From standing with empty hands to standing with the item, or the other way."""

    motion: Motion
    centres: Array  # (row, xyz): of the item, on the rows on which it is held
    contact: int  # the row on which it leaves its place, or comes to it
    behaviours: list[tuple[str, int]]  # with the row that each begins on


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


class Handler:
    """One body on one spot, with one grip. A configuration is the place of the item's centre, held or not."""

    def __init__(
        self,
        character: Character,
        pose: Motion,
        floor: float,
        grip: Grip,
        centre: Array,
        obstacles: Collider,
        stays_upright: bool,
    ) -> None:
        """`pose` has the hands empty, and `centre` is where the item rests."""
        self.character = character
        self.grip = grip
        self.centre = centre
        self.obstacles = obstacles
        self.blocker = ""  # the obstacle that was last in the way
        self.stander = Stander(character, pose, float(headings_of(character, pose)[0]), floor, stays_upright)
        self._usual = carrying_places(character, pose, grip)[0][0]
        self._parts = [character.stance.arms[side][2] for side in grip.sides]
        hanging = self.stander.heads[self._parts] - (grip.wrists + grip.opening) @ self.stander.frame.T
        self._resting = hanging.mean(axis=0)
        self._dangle = hanging - self._resting

    def frames(self, count: int) -> Array:
        """Returns the turn of the grip's frame, this many times."""
        return np.broadcast_to(self.stander.frame, (count, 3, 3))

    def raising(self) -> float | None:
        """Returns the metres by which to carry the item higher here, or None if it cannot be held here at all."""
        if not (self._is_free(self.centre + _HOVER * UP, is_open=False) and self._is_free(self.centre, is_open=True)):
            return None
        heights = np.multiply(_RAISES, self.character.leg).tolist()
        return next((each for each in heights if self._is_free(self._usual + each * UP, is_open=False)), None)

    def ways(self, raised: float, seed: int | None) -> Ways | None:
        """Returns None if none is clear. With no seed there is no search, and only plain ways are tried."""
        random = None if seed is None else np.random.default_rng(seed)
        lift = _LIFT * self.character.leg * UP
        lifted = self.centre + (lift if self._is_free(self.centre + lift, is_open=False) else 0.2 * lift)
        transfer = self._path(self._usual + raised * UP, lifted, False, random)
        reach = None if transfer is None else self._path(self._resting, self.centre, True, random)
        if reach is None or transfer is None:
            return None
        return Ways(self._timed(reach), self._timed(np.vstack([self.centre, transfer[::-1]])), raised)

    def handle(self, ways: Ways, is_taking: bool) -> Handling | None:
        """Returns the whole motion, or None if it touches something. The ways may be from a pose that is like this."""
        character = self.character
        second = character.tempo * self.stander.pose.rate
        look = round(_LOOK * second)
        close = max(round(_CLOSE * second), 1)
        reach = _between(ways.reach, self._resting, self.centre)
        transfer = _between(ways.transfer, self.centre, self._usual + ways.raised * UP)

        # Putting down is taking, backward. So `rows` counts from the empty hands, and `order` plays them.
        order = slice(None, None, 1 if is_taking else -1)
        centres = np.vstack([np.tile(reach[0], (look, 1)), reach, np.tile(self.centre, (close, 1)), transfer])[order]
        rows = np.arange(len(centres))[order]
        last = len(rows) - 1
        grabs = look + len(reach) + close
        hands = self._hands(centres, ramp(rows, grabs - 0.3 * close, grabs - 1.8 * close))
        efforts, low, reaches = self.stander.efforts(hands)
        if not reaches[grabs if is_taking else last - grabs]:
            return None
        motion = self._planted(self.stander.bent(efforts, low, _BENDING_BLUR * second))
        # The eyes find the item, or its place, before the hands get there, and leave it early.
        if is_taking:
            looking = ramp(rows, 0, look + 0.2 * len(reach)) * ramp(rows, last, grabs + 0.1 * len(transfer))
        else:
            looking = ramp(rows, 0, grabs - close) * ramp(rows, last, last - 0.35 * len(transfer))
        look_at(character, motion, self.centre, looking)
        pose_arms(character, motion, hands)
        motion = self._exactly(motion, hands)

        held = centres[rows >= grabs]
        hits = item_hits(self.obstacles, self.grip, held, self.frames(len(held)))
        if name := next(filter(None, [*hits, *self.obstacles.touched(motion, rows).values()]), ""):
            self.blocker = name
            return None
        opening = mix(1, _OPEN, ramp(rows, look, look + 0.7 * len(reach)))
        curls = mix(opening[:, None], self.grip.curls, ramp(rows, grabs - close, grabs)[:, None])
        contact = grabs if is_taking else last - grabs
        if is_taking:
            behaviours = [("Reach", 0), ("Grab", contact - close), ("Transfer", contact)]
        else:
            behaviours = [("Transfer", 0), ("Release", contact), ("Return", contact + close)]
        return Handling(
            motion=self._with_fingers(motion, curls, ramp(rows, look + 0.7 * len(reach), 0)),
            centres=held,
            contact=contact,
            behaviours=behaviours,
        )

    def _path(self, near: Array, far: Array, is_open: bool, random: np.random.Generator | None) -> Array | None:
        """Returns a clear way out from the body: straight, or else over an arch, or else any that a search finds."""
        leg = self.character.leg
        first_bad = partial(self._first_bad, is_open=is_open)
        arches = (self._arch(near, far, height * leg, back * leg, level) for height, back, level in _ARCHES)
        for path in chain([np.array([near, far])], arches):
            points = rrt.evenly(path, _SPACING * leg)
            if first_bad(points) == len(points):
                return points
        if random is None:
            return None
        bounds = np.array([np.minimum(near, far), np.maximum(near, far)]) + _ROAM * leg
        return rrt.find_path(near, far, bounds, first_bad, _SPACING * leg, random)

    def _arch(self, near: Array, far: Array, height: float, back: float, level: float) -> Array:
        """Returns a Bézier curve that rises by the body. The arguments are those of `_ARCHES`, in metres."""
        top = far[2] + height
        rising = np.r_[near[:2] - back * self.stander.frame[:2, 0], max(top, mix(near[2], top, 0.5))]
        landing = np.r_[mix(far[:2], near[:2], level), top]
        t = np.linspace(0, 1, 17)[:, None]
        return (1 - t) ** 3 * near + 3 * (1 - t) ** 2 * t * rising + 3 * (1 - t) * t**2 * landing + t**3 * far

    def _planted(self, motion: Motion) -> Motion:
        """The ankles have stayed, but skin that follows a shin has not. Each sole keeps the plane that it is on."""
        character = self.character
        pose = self.stander.pose
        normals = pose.turns[0, [leg[2] for leg in character.stance.legs], :, 2]
        soles = [sole_points(character, pose, self.stander.heads[None], side)[0] for side in range(2)]
        points = np.array([sole[(sole @ normal).argmin()] for sole, normal in zip(soles, normals, strict=True)])
        floors = replace(
            Floors.level(character, motion, holds_start=True),
            points=np.broadcast_to(points, (len(motion), 2, 3)),
            normals=np.broadcast_to(normals, (len(motion), 2, 3)),
        )
        return plant_feet(character, motion, floors, passes=2)

    def _hands(self, centres: Array, opened: Array | float) -> Hands:
        """Open hands near where they rest are the arms that hang."""
        leg = self.character.leg
        opened = np.broadcast_to(opened, len(centres))
        held = holding(self.grip, centres, self.frames(len(centres)))
        if not opened.any():
            return held
        away = norm(centres - self._resting)
        hanging = (opened * ramp(away, _HANGING[0] * leg, 0))[:, None, None]
        opening = opened[:, None, None] * (self.grip.opening @ self.stander.frame.T)
        return Hands(
            sides=held.sides,
            wrists=held.wrists + opening + hanging * self._dangle,
            turns=blend(held.turns, self.stander.pose.turns[:, self._parts], hanging),
            shares=1 - opened * ramp(away, _HANGING[1] * leg, 0),
        )

    def _is_free(self, centre: Array, is_open: bool) -> bool:
        return self._first_bad(centre[None], is_open) == 1

    def _first_bad(self, centres: Array, is_open: bool) -> int:
        """Returns the first place that is out of reach, or where the body or the held item touches something."""
        leg = self.character.leg
        hands = self._hands(centres, float(is_open))
        efforts = self.stander.efforts(hands)
        reaches = efforts[2]
        if not reaches[0]:
            return 0
        motion = self.stander.bent(*efforts[:2])
        pose_arms(self.character, motion, hands)
        if not is_open:
            reaches &= self._is_clear_of_body(motion, centres)
        count = int(np.argmin(np.r_[reaches, False]))
        hits = self.obstacles.touched(motion, np.arange(count))
        count = min(hits, default=count)
        if not is_open:
            margins = _MARGIN * leg * ramp(norm(centres[:count] - self.centre), _LIFT * leg, 2.5 * _LIFT * leg)
            names = item_hits(self.obstacles, self.grip, centres[:count], self.frames(count), margins)
            hits |= {row: name for row, name in enumerate(names) if name}
        if hits:
            count = min(hits)
            self.blocker = hits[count]
        return count

    def _is_clear_of_body(self, motion: Motion, centres: Array) -> Array:
        arms = np.ravel(self.character.stance.arms)
        skin = np.delete(self.character.outline_points(motion), arms, axis=1).reshape(len(centres), -1, 3)
        skin = (skin - centres[:, None]) @ self.stander.frame
        corners = self.grip.corners
        outside = np.maximum(skin - corners.max(axis=0), corners.min(axis=0) - skin)
        return (outside > -_INTO_BODY * self.character.leg).any(axis=2).all(axis=1)

    def _timed(self, path: Array) -> Array:
        """Returns the path with the least jerk, and slower the more the body has to bend."""
        character = self.character
        lengths = np.r_[0, np.cumsum(norm(np.diff(path, axis=0)) + 1e-9)]
        bend = np.ptp(self.stander.efforts(self._hands(path, 0.0))[0][1:])
        seconds = np.dot(_MOVE, (1, lengths[-1] / character.leg, bend)) * character.tempo
        times = np.linspace(0, 1, round(seconds * self.stander.pose.rate) + 2)
        points = interpolate((10 * times**3 - 15 * times**4 + 6 * times**5) * lengths[-1], lengths, path)
        return np.vstack([points[0], smooth(np.pad(points, ((4, 4), (0, 0)), mode="edge"), 0.8)[2:-2], points[-1]])

    def _exactly(self, motion: Motion, hands: Hands) -> Motion:
        """The whole-body solver takes up what the arms alone fall short by."""
        character = self.character
        heads = motion.heads()
        is_firm = (hands.shares == 1)[:, None]
        targets = {part: np.where(is_firm, hands.wrists[:, at], heads[:, part]) for at, part in enumerate(self._parts)}
        if max(norm(target - heads[:, part]).max() for part, target in targets.items()) < _SHORTFALL * character.leg:
            return motion
        ankles = ankles_of(character, heads)
        targets |= {leg[2]: ankles[:, side] for side, leg in enumerate(character.stance.legs)}
        return hold_on_figure(character, motion, targets, {part: motion.turns[:, part] for part in targets})

    def _with_fingers(self, motion: Motion, curls: Array, own: Array) -> Motion:
        """`curls` are (row, finger bone), and `own` is (row) shares of the fingers as the pose has them."""
        fingers = Fingers(self.character)
        details = fingers.details(np.where(np.isin(fingers.sides, self.grip.sides), curls, 1.0))
        for bone in details.keys() & motion.details.keys():
            details[bone] = blend(details[bone], motion.details[bone], own[:, None])
        return replace(motion, details=motion.details | details)


def _between(way: Array, first: Array, last: Array) -> Array:
    """Returns the way bent so that it has these ends."""
    lengths = np.r_[0, np.cumsum(norm(np.diff(way, axis=0)) + 1e-12)]
    return way + mix(first - way[0], last - way[-1], lengths[:, None] / lengths[-1])
