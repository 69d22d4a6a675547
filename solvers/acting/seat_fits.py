"""Fits a body to a place on a seat: where it stands, where its hips rest, and how it gets down."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from ..arrays import UP, Array, norm
from ..character.model import Character
from ..footprints.linking import Stride
from ..footprints.standing import standing_on
from ..footprints.style import Style
from ..ik.arms import draw_arms_in
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..world.collider import Collider
from ..world.model import World
from ..world.terrain import Surfaces
from .seats import Seat, beside
from .sitting import TUCKED, Manner, manners_of, seated_poses, sitting_down, with_feet_moved, with_hands_on
from .swivelling import swivel

# In legs.
DEPTH_STEP = 0.035
PERCHED = 0.14  # from the edge to the hip joints, however far off the feet are
_SINK = 0.012  # into the seat
_CUSHION = 0.035  # the most that any part may press into it
_SLACK = 0.005
_FARTHEST_BACK = 0.56  # from the ankles to the hip joints
_LOUNGING = 0.2  # from those to a backrest, which leaves room to lean against it
_LIFTS = 0.03, 0.14  # the most by which the thighs hold the hips up: well back on a seat, and on its edge
_SHALLOWEST = -0.11  # on a high seat the hip joints are ahead of the edge
_LONGEST_LEG = 0.985
_FOOT_AHEAD = (0.5, 0.68), (0.15, 0.0)  # by the seat's height: how far one foot is ahead of the other
_FEET_APART = 0.27  # or narrow hips would leave the shins in a V
_TABLE = 0.8  # ahead of the hips, within which one is looked for
_SIDEWAYS_DEPTHS = 0.19, 0.13, 0.24  # behind the front edge, at which it sits down from the side

_RECLINES = np.radians([-22, -16, -11, -7, -3, 0])  # against a backrest, tried in turn
_HUNCHES = np.radians([9, 0])  # with none
_SIDEWAYS_TURNS = np.radians([90, 104])
_NARROW = Manner(elbows_out=0.15)


@dataclass(frozen=True, eq=False)
class Fit:
    seat: Seat
    stride: Stride  # in which it stands before the seat
    standing: Motion  # one row of that
    hips: Array  # (xyz) when seated
    manner: Manner
    down: Motion | None = None
    swivel: Motion | None = None  # from the end of that to facing a table, if it has sat down sideways


class Fitter:
    def __init__(self, character: Character, style: Style, rate: float, mesh: Surfaces, others: World) -> None:
        """`mesh` is the furniture, and `others` the world without it."""
        self.character = character
        self.style = style
        self.rate = rate
        self.mesh = mesh
        self.others = others
        self.in_the_way = ""  # the last thing, apart from the seat, that has ruled something out
        self._in_seat = Collider(mesh, character, _SLACK)
        self._in_others = others.collider(character)

    def facing(self, seat: Seat, side: int) -> Fit | None:
        """Returns the way to sit straight down, with the foot of this side ahead."""
        self.in_the_way = ""
        ahead = float(np.interp((seat.height - seat.floor) / self.character.leg, *_FOOT_AHEAD))
        for fit in self._rests(seat, side, ahead * (seat.ahead < _FARTHEST_BACK * self.character.leg / 2)):
            if sat := self._sat(self._at_ease(fit)):
                return sat
            if self.in_the_way:  # which sitting farther forward would not help
                break
        return None

    def sideways(self, seat: Seat, side: int) -> Iterator[Fit]:
        """Yields the ways to sit down from the side and then swing the legs round, from this side first."""
        if not len(self.others.obstacles):
            return
        poses = (pose for fit in islice(self._rests(seat, side, 0.0, stands=False), 2) for pose in self._at_table(fit))
        seated = next((pose for pose in poses if not self.blocker(pose, seat)), None)
        if seated is None:
            return
        for out in (1 - 2 * side, 2 * side - 1):
            for turn, depth in product(_SIDEWAYS_TURNS, _SIDEWAYS_DEPTHS):
                edge = beside(self.character, self.mesh, self.others.terrain, seat, out * turn, depth)
                first = next(self._rests(edge, side, 0.0), None) if edge else None
                if first and (sat := self._sat(first, [replace(TUCKED, slowness=self.style.slowness)])) and sat.down:
                    turning = swivel(self.character, sat.down.take(slice(-1, None)), seated, self.style.slowness)
                    if not self.blocker(turning.every(2), seat):
                        yield replace(sat, swivel=turning)
                        break

    def blocker(self, motion: Motion, seat: Seat) -> str:
        """Returns the name of what the body cuts into, by more than the seat gives."""
        rows = np.arange(len(motion))
        if name := next(iter(self._in_others.touched(motion, rows).values()), ""):
            self.in_the_way = name
        return name or next(iter(self.in_seat(motion, seat, rows).values()), "")

    def in_seat(self, motion: Motion, seat: Seat, rows: Array) -> dict[int, str]:
        """As `Collider.touched`, but for what the seat and its backrest give way."""
        give = _CUSHION * (UP + 0.6 * as_points(seat.away_from_back)) * self.character.leg
        return self._in_seat.touched(replace(motion, root=motion.root + give), rows)

    def _rests(self, seat: Seat, side: int, ahead: float, stands: bool = True) -> Iterator[Fit]:
        """Yields the places for the hips, from as far back as the legs and the backrest allow.

        If it `stands` before the seat, there must be room for that.
        """
        character = self.character
        leg = character.leg
        stride = Stride.standing(
            character, as_points(seat.edge + seat.ahead * seat.way) + seat.floor * UP, seat.heading
        )
        square = replace(standing_on(character, self.style, stride, self.others.terrain), rate=self.rate)
        feet = stride.feet
        stride = stride.staggered((1 - 2 * side) * ahead * leg).moved(0.5 * ahead * leg * seat.way)
        stride = stride if seat.turned else stride.widened(_FEET_APART * leg)
        standing = with_feet_moved(character, square, stride.feet - feet)
        if seat.turned:
            draw_arms_in(character, standing, np.ones(1))
        if stands and self.blocker(standing, seat):
            return
        room = max((seat.depth - _LOUNGING * leg) * seat.has_back, 0.55 * seat.depth)
        deepest = min(max(_FARTHEST_BACK * leg - seat.ahead, PERCHED * leg), room)
        for depth in np.arange(deepest, _SHALLOWEST * leg, -DEPTH_STEP * leg)[: 2 if seat.turned else None]:
            hips = self._resting(standing, as_points(seat.edge - depth * seat.way) + seat.height * UP, seat)
            if hips is not None:
                yield Fit(seat, stride, standing, hips, TUCKED if seat.turned else Manner(side=side))

    def _resting(self, standing: Motion, spot: Array, seat: Seat) -> Array | None:
        """Returns the hips of a body that rests on this spot, or None if its legs are too short or it cuts the seat."""
        character = self.character
        stance = character.stance
        bare = Manner(rests_hands=False)
        hips = spot + character.girths[stance.legs[0][0], 0] * UP
        for _ in range(2):
            pose = seated_poses(character, standing, hips[None], bare)
            skin = character.outline_points(pose)[0, [0, *(leg[0] for leg in stance.legs)]].reshape(-1, 3)
            skin = skin[norm((skin - spot)[:, :2]) < 0.2 * character.leg]
            tops = self.mesh.tree.heights(
                np.column_stack([skin[:, :2], np.full(len(skin), seat.height + 0.1 * character.leg)])
            )
            if not np.isfinite(tops).any():
                return None
            hips = hips + ((tops - skin[:, 2]).max() - _SINK * character.leg) * UP
        # On a high seat the thighs slope, and it is the edge that the body rests on.
        is_perched = abs(as_places(spot) - seat.edge) < PERCHED * character.leg
        tried = hips + np.arange(0, _LIFTS[bool(is_perched)], _SINK)[:, None] * character.leg * UP
        legs = tried[:, None] + (standing.heads()[:, [leg[0] for leg in stance.legs]] - standing.root)
        tried = tried[norm(legs - ankles_of(character, standing.heads())).max(axis=1) < _LONGEST_LEG * character.leg]
        if not len(tried):
            return None
        cutting = self.in_seat(
            seated_poses(character, standing, tried, TUCKED if seat.turned else _NARROW), seat, np.arange(len(tried))
        )
        return next((hips for row, hips in enumerate(tried) if row not in cutting), None)

    def _seated(self, fit: Fit, manner: Manner) -> Motion:
        own = replace(manner, ease=fit.manner.ease, side=fit.manner.side)
        return seated_poses(self.character, fit.standing, fit.hips[None], own)

    def _at_table(self, fit: Fit) -> Iterator[Motion]:
        """Yields it with its arms on the table, and then in its lap."""
        leg = self.character.leg
        obstacles = self.others.obstacles
        aheads = np.linspace(0, _TABLE * leg, 30)
        tops = obstacles.tree.heights(fit.hips + as_points(aheads * fit.seat.way) + _TABLE * leg / 2 * UP)
        for row in np.flatnonzero(tops > fit.hips[2])[:1]:
            leaning = self._seated(replace(fit, manner=replace(fit.manner, ease=_HUNCHES[0])), _NARROW)
            yield from filter(None, [with_hands_on(self.character, leaning, tops[row:].max(), aheads[row])])
        yield self._seated(self._at_ease(fit), _NARROW)

    def _at_ease(self, fit: Fit) -> Fit:
        """Returns it leaning back as far as the backrest allows, or else a little hunched."""
        manners = [replace(fit.manner, ease=ease) for ease in (_RECLINES if fit.seat.has_back else _HUNCHES).tolist()]
        eased = (replace(fit, manner=manner) for manner in manners)
        return next(
            (each for each in eased if not self.in_seat(self._seated(each, _NARROW), fit.seat, np.arange(1))), fit
        )

    def _sat(self, fit: Fit, manners: list[Manner] | None = None) -> Fit | None:
        """Returns it with the first way down that touches nothing."""
        self.in_the_way = ""
        for usual in manners or manners_of(self.style):
            manner = replace(usual, ease=fit.manner.ease, side=fit.manner.side)
            down = sitting_down(self.character, fit.standing, fit.hips, manner)
            if not self.blocker(down.take(np.r_[0 : len(down) : 2, -1]), fit.seat):
                return replace(fit, manner=manner, down=down)
        return None
