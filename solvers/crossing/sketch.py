"""A rough motion over plain steps, and the strokes that it is drawn with."""

from collections.abc import Mapping

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator

from ..arrays import UP, Array, mix, norm, ramp, smooth
from ..character.model import Character
from ..footprints.prints import Prints
from ..footprints.rolling import Rocker
from ..ik.arms import flat_hand
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.palms import palm_of
from ..motion.track import as_places, as_points
from ..rotations import blend, orthonormal, pitch, rotate, yaw
from .puppet import BODY, PER_LIMB, Puppet, Strings, end_of
from .steps import Laid

RESTING = 0.002  # in legs: a hand or a foot on a top is this far off it, so that no skin cuts in

_REACHING = 0.3  # seconds on a body of reference size, in which a hand comes to its hold
_LETTING_GO = 0.26
_TOES_FIRST = np.radians(26)


class Sketch:
    """Lengths that are written out are metres, and times are seconds, both on a body of reference size."""

    def __init__(self, character: Character, plain: Motion, headings: Array, times: Array, prints: Prints) -> None:
        count = len(plain)
        self.character = character
        self.size = character.size
        self.tempo = character.tempo
        self.plain = plain
        self.motion = plain.take(slice(None))
        self.times = times
        self.prints = prints
        self.strings = Strings(
            headings=headings,
            nods=np.zeros(count),
            ankles=ankles_of(character, plain.heads()),
            hanging=np.zeros((count, 2)),
            holding=np.zeros((count, 2)),
            wrists=np.zeros((count, 2, 3)),
            hands=np.tile(np.eye(3), (count, 2, 1, 1)),
        )
        limbs = 2 + len(character.stance.arms)
        self.guide = np.zeros((count, BODY + PER_LIMB * limbs))
        self.acting = np.zeros((count, limbs))
        self.tops = np.full((count, 2), np.nan)  # the height of what a foot stands on, if that is a barrier

    @property
    def puppet(self) -> Puppet:
        return Puppet(self.character, self.motion, self.strings)

    def keyed(self, keys: Mapping[float, float]) -> Array:
        """Returns a curve through these values by time, which is level before the first and after the last."""
        times = np.maximum.accumulate(list(keys)) + 1e-4 * np.arange(len(keys))
        values = list(keys.values())
        curve = PchipInterpolator(np.r_[times[0] - 1, times, times[-1] + 1], [values[0], *values, values[-1]])
        return smooth(curve(self.times.clip(times[0], times[-1])), 0.03 * self.tempo * self.plain.rate)

    def row(self, time: float) -> int:
        return int(np.abs(self.times - time).argmin())

    def passing(self, laid: Laid, depth: float) -> float:
        """Returns when the hips get to this depth."""
        rows = slice(self.row(self.prints.land[max(laid.first - 3, 0)]), None)
        depths = laid.crossing.barrier.lane.depths(as_places(self.motion.root[rows]))
        depths = np.maximum.accumulate(depths) + 1e-9 * np.arange(len(depths))
        return float(np.interp(depth, depths, self.times[rows]))

    def outward(self, row: int) -> int:
        """Returns 1 for a left print, and -1 for a right one."""
        return 1 - 2 * int(self.prints.sides[row])

    def watch(self, laid: Laid) -> None:
        """It looks at the barrier as it comes up, and then at where it will land."""
        land = self.prints.land
        keys = {land[laid.first] - 0.4 * self.tempo: 0, land[laid.first]: 11, land[laid.last] - 0.2 * self.tempo: 14}
        self.strings.nods[:] += np.radians(self.keyed(keys | {land[laid.last] + 0.4 * self.tempo: 0}))

    def arms_out(self, laid: Laid, amounts: Array, sides: tuple[int, ...] = (0, 1)) -> None:
        """Lifts the hands out and forward by these metres, for balance."""
        way = laid.crossing.barrier.lane.way
        for side in sides[: len(self.character.stance.arms)]:
            shift = as_points(way * (0.35 + 0.8j * (1 - 2 * side))) + 0.6 * UP
            self.guide[:, end_of(2 + side)] += np.outer(amounts, shift) * self.size / self.character.leg

    def planted(self, row: int) -> Array:
        prints = self.prints
        return (self.times >= prints.held_from[row] - 1e-5) & (self.times <= prints.held_until[row] + 1e-5)

    def stand_on_top(self, row: int, height: float, laid: Laid) -> None:
        prints = self.prints
        side = prints.sides[row]
        top = laid.crossing.barrier.lane.floor + height + RESTING * self.character.leg
        rows = self.planted(row)
        self.tops[rows, side] = top
        previous = prints.previous[row]
        was_up = previous > laid.first
        begins = prints.lift[previous] if was_up else prints.land[row] - 0.2 * self.tempo
        is_up = (self.times > begins + 1e-5) & (self.times <= prints.lift[row] + 1e-5)
        if prints.following[row] >= laid.last:
            is_up |= np.roll(rows, 1) | np.roll(rows, 2)  # which give its swing the speed to leave with
        self.strings.ankles[is_up, side, 2] += top - prints.positions[row, 2]

    def toes_first(self, row: int) -> None:
        """A foot that comes down from a height lands on its ball."""
        prints = self.prints
        side = prints.sides[row]
        sole = self.character.soles[side]
        leg = self.character.stance.legs[side]
        since = (self.times - prints.land[row]) / self.tempo
        flat = min(0.17, 0.5 * (prints.held_until[row] - prints.land[row]) / self.tempo)
        rows = np.flatnonzero((since > -0.25) & (since < flat))
        tilts = -_TOES_FIRST * ramp(since[rows], flat, -0.06)
        bends = -tilts * sole.toe_flex
        shares = ramp(since[rows], flat, 0.7 * flat)[:, None]
        ankles = prints.positions[row] + rotate(prints.frames[row], Rocker(sole).ankle(tilts, bends))
        ankles[:, 2] -= np.minimum(since[rows], 0) * 0.7 * self.size
        self.strings.ankles[rows, side] = mix(self.strings.ankles[rows, side], ankles, shares)
        for part, angles in zip(leg[2:], (tilts, tilts + bends), strict=True):
            self.motion.turns[rows, part] = blend(
                self.motion.turns[rows, part], prints.frames[row] @ pitch(-angles), shares
            )

    def swing(self, leaves: int, lands: int, via: list[Array], times: list[float] | None = None) -> tuple[float, float]:
        """Leads the ankle from one print to another through these points. Returns when it lifts and lands."""
        side = self.prints.sides[leaves]
        ankles = self.strings.ankles[:, side]
        first = max(int(np.flatnonzero(self.planted(leaves)).max(initial=0)), 1)
        last = int(np.flatnonzero(self.planted(lands)).min(initial=len(self.times) - 2))
        points = np.array([ankles[first], *via, ankles[last]])
        begins, ends = self.times[[first, last]]
        if times is None:
            done = np.cumsum(norm(np.diff(points, axis=0)) + 0.05 * self.size)
            done = done[:-1] / done[-1]
            times = list(mix(begins, ends, mix(done, 0.5 - np.sin(np.arcsin(1 - 2 * done) / 3), 0.75)))
        inner = begins + (ends - begins) * np.clip((np.array(times) - begins) / (ends - begins), 0.1, 0.9)
        inner += 1e-3 * np.arange(len(inner))
        rate = self.plain.rate
        speeds = (1, (ankles[first] - ankles[first - 1]) * rate * 1.3), (1, (ankles[last + 1] - ankles[last]) * rate)
        rows = slice(first + 1, last)
        ankles[rows] = CubicSpline([begins, *inner, ends], points, bc_type=speeds)(self.times[rows])
        self.motion.contacts[rows, side] = False
        ease = min(0.2 * self.tempo, 0.4 * (ends - begins))
        loose = ramp(self.times, begins, begins + ease) * ramp(self.times, ends, ends - 1.2 * ease)
        self.strings.hanging[:, side] = np.maximum(
            self.strings.hanging[:, side], loose * ramp(np.ptp(points[:, 2]) / self.size, 0.1, 0.35)
        )
        acting = ramp(self.times, begins - ease, begins) * ramp(self.times, ends + ease, ends)
        self.acting[:, side] = np.maximum(self.acting[:, side], acting)
        return float(begins), float(ends)

    def over(self, laid: Laid, row: int, out: float, clearances: tuple[float, float]) -> list[Array]:
        """Returns where the ankle of this print's foot passes the near edge and the far one."""
        lane = laid.crossing.barrier.lane
        block = laid.crossing.block
        sole = self.character.soles[0]
        aside = lane.asides(as_places(self.prints.positions[row])) + self.outward(row) * out * self.size
        heights = block.height + sole.ankle[2] + np.array(clearances) * self.size
        return [
            lane.point(block.near - 0.55 * sole.length, aside, heights[0]),
            lane.point(block.far + 0.3 * sole.length, aside, heights[1]),
        ]

    def beside(self, laid: Laid, height: float) -> Array:
        """Returns where the trailing ankle is, at this height, just after the other foot has come down."""
        landing, following = self.prints.positions[[laid.last, laid.last + 1]]
        way = as_points(laid.crossing.barrier.lane.way)
        return following + way * (way @ (landing - following) - 0.05 * self.size) + height * self.size * UP

    def ride(self, keys: list[tuple[float, float, float]], first: float, last: float) -> None:
        """Puts the hips at these (time, height, upward speed), from their own path and back into it."""
        heights = self.motion.root[:, 2]
        ends = [self.row(first), self.row(last)]
        speeds = np.gradient(heights)[ends] * self.plain.rate
        rows = slice(ends[0], ends[1] + 1)
        times, values, slopes = np.transpose(
            [
                (self.times[ends[0]], heights[ends[0]], speeds[0]),
                *keys,
                (self.times[ends[1]], heights[ends[1]], speeds[1]),
            ]
        )
        times = np.maximum.accumulate(times) + 1e-4 * np.arange(len(times))
        heights[rows] = CubicHermiteSpline(times, values, slopes)(self.times[rows])
        blurred = smooth(heights, 0.025 * self.tempo * self.plain.rate)
        heights[rows] = blurred[rows]

    def hold(self, laid: Laid, side: int, depth: float, aside: float, first: float, last: float) -> None:
        """Plants a hand on the highest place near this one, between these times."""
        character = self.character
        barrier = laid.crossing.barrier
        lane = barrier.lane
        block = laid.crossing.block
        palm = palm_of(character, side)
        depths = np.linspace(block.near, min(block.far, block.near + 2 * (depth - block.near)), 23)[1:-1]
        tops = barrier.tops(depths, aside)
        depth = depths[np.where(tops >= tops.max() - 0.005 * self.size, np.abs(depths - depth), np.inf).argmin()]
        under = np.linspace(-0.7, 0.7, 15) * palm.length
        top = barrier.tops(depth + under[:, None], aside + under[3:-3:2]).max()
        flat, height = flat_hand(character, side)
        turn = yaw(lane.heading + (1 - 2 * side) * 0.25) @ flat
        top = top if top > block.height / 2 else block.height
        wrist = lane.point(depth, aside, top + height + 1.5 * RESTING * character.leg) - turn @ palm.centre * (1, 1, 0)
        reaching = first - _REACHING * self.tempo
        gone = last + _LETTING_GO * self.tempo
        shares = ramp(self.times, reaching, first) * ramp(self.times, gone, last)
        rows = shares > self.strings.holding[:, side]
        self.strings.holding[rows, side] = shares[rows]
        self.strings.wrists[rows, side] = wrist
        self.strings.hands[rows, side] = turn
        ease = 0.25 * self.tempo
        near = ramp(self.times, reaching - ease, reaching + ease / 2) * ramp(self.times, gone + ease, gone - ease / 2)
        self.acting[:, 2 + side] = np.maximum(self.acting[:, 2 + side], near)
        # It comes from above.
        hanging = self.plain.take(np.array([self.row(reaching)])).heads()[0, character.stance.arms[side][2], 2]
        rise = np.clip(wrist[2] - hanging + 0.16 * self.size, 0, 0.3 * self.size)
        lifts = near * ramp(self.times, last, first - 1e-3) / character.leg
        self.guide[:, end_of(2 + side)] += np.outer(lifts, rise * (UP + 0.7 * as_points(lane.way)))

    def calm(self, first: float, last: float) -> None:
        """Takes the swing of the ghosts' steps out of the body."""
        ease = 0.15 * self.tempo
        shares = ramp(self.times, first - ease, first + ease) * ramp(self.times, last + ease, last - ease)
        blur = 0.16 * self.tempo * self.plain.rate
        stance = self.character.stance
        parts = np.setdiff1d(np.arange(len(stance.figure)), [leg[2:] for leg in stance.legs])
        turns = self.motion.turns[:, parts]
        self.motion.turns[:, parts] = orthonormal(mix(turns, smooth(turns, blur), shares[:, None, None, None]))
        self.motion.root[:] = mix(self.motion.root, smooth(self.motion.root, blur), shares[:, None])
