"""Sketches each feat over plain steps, as an animator would block it. `clearing.py` then fits the sketch to the set."""

from collections.abc import Mapping
from dataclasses import replace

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
from .feats import Feat
from .puppet import BANK, BODY, HIKE, LEAN, PER_LIMB, TWIST, Puppet, Strings, end_of, swivel_of
from .steps import Laid

RESTING = 0.002  # in legs: a hand or a foot on a top is this far off it, so that no skin cuts in
HEADROOM = 0.035  # likewise, under a beam

_REACHING = 0.3  # seconds on a body of reference size, in which a hand comes to its hold
_LETTING_GO = 0.26
_TOES_FIRST = np.radians(26)
_DEEPEST_LEAN = np.radians(74)  # of a duck
_DEEPEST_DROP = 0.42  # in legs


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

    def add(self, laid: Laid) -> tuple[float, float]:
        """Returns the times between which the motion is changed."""
        if laid.crossing.feat == Feat.DUCK:
            return self._duck(laid)
        rows = [laid.first + at for at, tread in enumerate(laid.treads) if not tread.is_ghost]
        for row, tread in enumerate(laid.treads, laid.first):
            if tread.height:
                self._stand_on_top(row, tread.height, laid)
        if laid.crossing.feat == Feat.VAULT and len(rows) == 2:
            self._vault(laid)
        elif len(rows) > 2:
            self._over_the_top(laid)
        else:
            self._stride_over(laid)
        self._watch(laid)
        land = self.prints.land
        return land[laid.first] - 0.45 * self.tempo, land[laid.last + 1] + 0.4 * self.tempo

    def _keyed(self, keys: Mapping[float, float]) -> Array:
        """Returns a curve through these values by time, which is level before the first and after the last."""
        times = np.maximum.accumulate(list(keys)) + 1e-4 * np.arange(len(keys))
        values = list(keys.values())
        curve = PchipInterpolator(np.r_[times[0] - 1, times, times[-1] + 1], [values[0], *values, values[-1]])
        return smooth(curve(self.times.clip(times[0], times[-1])), 0.03 * self.tempo * self.plain.rate)

    def _row(self, time: float) -> int:
        return int(np.abs(self.times - time).argmin())

    def _passing(self, laid: Laid, depth: float) -> float:
        """Returns when the hips get to this depth."""
        rows = slice(self._row(self.prints.land[max(laid.first - 3, 0)]), None)
        depths = laid.crossing.barrier.lane.depths(as_places(self.motion.root[rows]))
        depths = np.maximum.accumulate(depths) + 1e-9 * np.arange(len(depths))
        return float(np.interp(depth, depths, self.times[rows]))

    def _outward(self, row: int) -> int:
        """Returns 1 for a left print, and -1 for a right one."""
        return 1 - 2 * int(self.prints.sides[row])

    def _watch(self, laid: Laid) -> None:
        """It looks at the barrier as it comes up, and then at where it will land."""
        land = self.prints.land
        keys = {land[laid.first] - 0.4 * self.tempo: 0, land[laid.first]: 11, land[laid.last] - 0.2 * self.tempo: 14}
        self.strings.nods[:] += np.radians(self._keyed(keys | {land[laid.last] + 0.4 * self.tempo: 0}))

    def _arms_out(self, laid: Laid, amounts: Array, sides: tuple[int, ...] = (0, 1)) -> None:
        """Lifts the hands out and forward by these metres, for balance."""
        way = laid.crossing.barrier.lane.way
        for side in sides[: len(self.character.stance.arms)]:
            shift = as_points(way * (0.35 + 0.8j * (1 - 2 * side))) + 0.6 * UP
            self.guide[:, end_of(2 + side)] += np.outer(amounts, shift) * self.size / self.character.leg

    def _planted(self, row: int) -> Array:
        prints = self.prints
        return (self.times >= prints.held_from[row] - 1e-5) & (self.times <= prints.held_until[row] + 1e-5)

    def _stand_on_top(self, row: int, height: float, laid: Laid) -> None:
        prints = self.prints
        side = prints.sides[row]
        top = laid.crossing.barrier.lane.floor + height + RESTING * self.character.leg
        rows = self._planted(row)
        self.tops[rows, side] = top
        previous = prints.previous[row]
        was_up = previous > laid.first
        begins = prints.lift[previous] if was_up else prints.land[row] - 0.2 * self.tempo
        is_up = (self.times > begins + 1e-5) & (self.times <= prints.lift[row] + 1e-5)
        if prints.following[row] >= laid.last:
            is_up |= np.roll(rows, 1) | np.roll(rows, 2)  # which give its swing the speed to leave with
        self.strings.ankles[is_up, side, 2] += top - prints.positions[row, 2]

    def _toes_first(self, row: int) -> None:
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

    def _swing(
        self, leaves: int, lands: int, via: list[Array], times: list[float] | None = None
    ) -> tuple[float, float]:
        """Leads the ankle from one print to another through these points. Returns when it lifts and lands."""
        side = self.prints.sides[leaves]
        ankles = self.strings.ankles[:, side]
        first = max(int(np.flatnonzero(self._planted(leaves)).max(initial=0)), 1)
        last = int(np.flatnonzero(self._planted(lands)).min(initial=len(self.times) - 2))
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

    def _over(self, laid: Laid, row: int, out: float, clearances: tuple[float, float]) -> list[Array]:
        """Returns where the ankle of this print's foot passes the near edge and the far one."""
        lane = laid.crossing.barrier.lane
        block = laid.crossing.block
        sole = self.character.soles[0]
        aside = lane.asides(as_places(self.prints.positions[row])) + self._outward(row) * out * self.size
        heights = block.height + sole.ankle[2] + np.array(clearances) * self.size
        return [
            lane.point(block.near - 0.55 * sole.length, aside, heights[0]),
            lane.point(block.far + 0.3 * sole.length, aside, heights[1]),
        ]

    def _beside(self, laid: Laid, height: float) -> Array:
        """Returns where the trailing ankle is, at this height, just after the other foot has come down."""
        landing, following = self.prints.positions[[laid.last, laid.last + 1]]
        way = as_points(laid.crossing.barrier.lane.way)
        return following + way * (way @ (landing - following) - 0.05 * self.size) + height * self.size * UP

    def _stride_over(self, laid: Laid) -> None:
        """The leading knee comes up in front. The trailing one goes out to the side, and the trunk leans against it."""
        row = laid.first
        height = laid.crossing.block.height / self.size
        effort = float(ramp(height, 0.05, 0.6))
        is_leap = laid.crossing.feat == Feat.JUMP
        outward = self._outward(row)
        lead = self._swing(row - 1, row + 1, self._over(laid, row + 1, 0.02 * effort, (0.09, 0.06)))
        trail = self._swing(row, row + 2, self._over(laid, row, 0.2 * effort, (0.14, 0.14)))
        leading, trailing = (float(mix(*times, share)) for times, share in ((lead, 0.55), (trail, 0.45)))
        first = lead[0] - 0.1 * self.tempo
        last = trail[1] + 0.2 * self.tempo
        leans = (10, 22) if is_leap else (4, 20)
        self.guide[:, LEAN] += np.radians(
            effort * self._keyed({first: 0, leading: leans[0], trailing: leans[1], last: 0})
        )
        hikes = np.radians(effort * self._keyed({first: 0, leading: -6, trailing: 11, last: 0}))
        self.guide[:, HIKE] += outward * hikes
        self.guide[:, BANK] += outward * 0.4 * hikes
        self.guide[:, swivel_of(self.prints.sides[row])] += (
            outward * effort * np.radians(self._keyed({trail[0]: 0, trailing: 45, trail[1]: 0}))
        )
        self._arms_out(laid, 0.16 * effort * self._keyed({first: 0, leading: 1, trailing: 0.9, last: 0}))

    def _ride(self, keys: list[tuple[float, float, float]], first: float, last: float) -> None:
        """Puts the hips at these (time, height, upward speed), from their own path and back into it."""
        heights = self.motion.root[:, 2]
        ends = [self._row(first), self._row(last)]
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

    def _hold(self, laid: Laid, side: int, depth: float, aside: float, first: float, last: float) -> None:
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
        hanging = self.plain.take(np.array([self._row(reaching)])).heads()[0, character.stance.arms[side][2], 2]
        rise = np.clip(wrist[2] - hanging + 0.16 * self.size, 0, 0.3 * self.size)
        lifts = near * ramp(self.times, last, first - 1e-3) / character.leg
        self.guide[:, end_of(2 + side)] += np.outer(lifts, rise * (UP + 0.7 * as_points(lane.way)))

    def _calm(self, first: float, last: float) -> None:
        """Takes the swing of the ghosts' steps out of the body."""
        ease = 0.15 * self.tempo
        shares = ramp(self.times, first - ease, first + ease) * ramp(self.times, last + ease, last - ease)
        blur = 0.16 * self.tempo * self.plain.rate
        stance = self.character.stance
        parts = np.setdiff1d(np.arange(len(stance.figure)), [leg[2:] for leg in stance.legs])
        turns = self.motion.turns[:, parts]
        self.motion.turns[:, parts] = orthonormal(mix(turns, smooth(turns, blur), shares[:, None, None, None]))
        self.motion.root[:] = mix(self.motion.root, smooth(self.motion.root, blur), shares[:, None])

    def _vault(self, laid: Laid) -> None:
        """Both hands take the weight. The legs swing over at the side of the leading one, whose hand then lets go."""
        prints = self.prints
        lane = laid.crossing.barrier.lane
        block = laid.crossing.block
        size = self.size
        tempo = self.tempo
        row = laid.first
        support = int(prints.sides[row])
        out = -self._outward(row)
        plants = prints.land[row]
        lifts = prints.lift[row]
        lands = prints.land[laid.last]
        settles = prints.land[laid.last + 1]

        def during(share: float) -> float:
            return float(mix(lifts, lands, share))

        self._calm(plants + 0.1 * tempo, lands)
        stands = self.plain.root[self._row(plants), 2]
        top = max(lane.floor + block.height + 0.35 * size, stands + 0.06 * size)
        rise = (top - stands) / (lands - lifts)
        keys = [
            (float(mix(plants, lifts, 0.4)), stands - 0.06 * size, 0.0),
            (lifts, stands + 0.04 * size, 0.6 * tempo + 1.6 * rise),
            (during(0.48), top, 0.0),
            (lands, stands, -0.6 * tempo - 1.8 * rise),
            (lands + 0.16 * tempo, stands - 0.1 * size, 0.0),
        ]
        self._ride(keys, plants - 0.15 * tempo, settles + 0.25 * tempo)
        room = laid.crossing.barrier.sides[out < 0] / size
        swing = float(np.clip(room - 0.2, 0.3, 0.6))
        shift = min(swing - 0.5, 0.1)
        sideways = self._keyed({plants: 0, during(0.5): shift, lands + 0.1 * tempo: 0})
        # The hips go up before they go on.
        late = self._keyed({plants - 0.2 * tempo: 0, during(0.25): 0.07 if laid.runs else 0.15, during(0.95): 0})
        self.motion.root[:] += as_points((1j * out * sideways - late) * lane.way) * size

        self._toes_first(laid.last)
        ankle = block.height + self.character.soles[0].ankle[2]
        for leaves, arrives, aside, shares in (
            (row - 1, laid.last, swing, (0.2, 0.54)),
            (row, laid.last + 1, swing - 0.3, (0.38, 0.7)),
        ):
            via = [
                lane.point(block.near - 0.16 * size, out * aside * size, ankle + 0.08 * size),
                lane.point(block.far + 0.14 * size, out * aside * size, ankle + 0.08 * size),
            ]
            times = [during(share) for share in shares]
            if leaves == row:
                via.append(self._beside(laid, 0.36))
                times.append(lands + 0.05 * tempo)
            begins, ends = self._swing(leaves, arrives, via, times)
            knees = self._keyed({begins: 0, during(shares[0]): 25, during(shares[1]): 15, ends: 0})
            self.guide[:, swivel_of(prints.sides[leaves])] += out * np.radians(knees)

        first = plants - 0.3 * tempo
        last = settles + 0.3 * tempo
        stoop = 32 + 55 * max(1.0 - block.height / size, 0)
        leans = {first: 0, lifts: stoop, during(0.45): stoop - 6, during(0.85): 8, lands + 0.2 * tempo: 14, last: 0}
        self.guide[:, LEAN] += np.radians(self._keyed(leans))
        self.guide[:, BANK] += out * np.radians(
            self._keyed({lifts - 0.15 * tempo: 0, during(0.55): 36, lands + 0.15 * tempo: 0})
        )
        self.guide[:, TWIST] += out * np.radians(self._keyed({lifts - 0.15 * tempo: 0, during(0.45): 14, settles: 0}))

        depth = min((block.near + block.far) / 2, block.near + 0.3 * size)
        grabs = self._passing(laid, depth - 0.58 * size)
        self._hold(laid, support, depth, -out * (0.31 - shift) * size, grabs, self._passing(laid, depth + 0.2 * size))
        lets_go = max(self._passing(laid, depth - 0.28 * size), grabs + 0.11 * tempo)
        self._hold(laid, 1 - support, min(depth, block.near + 0.18 * size), out * 0.14 * size, grabs, lets_go)
        self._arms_out(laid, 0.3 * self._keyed({lets_go: 0, during(0.65): 1, last: 0}), (1 - support,))
        self._arms_out(laid, 0.15 * self._keyed({during(0.6): 0, lands: 1, last: 0}), (support,))

    def _over_the_top(self, laid: Laid) -> None:
        """The trunk leans over the upper foot both going up and coming down. On a short top the knee stays bent."""
        prints = self.prints
        block = laid.crossing.block
        size = self.size
        tempo = self.tempo
        row = laid.first
        effort = float(ramp(block.height / size, 0.0, 0.6))
        self._toes_first(laid.last)
        clambers = laid.crossing.feat == Feat.VAULT
        for leaves in range(row - 1, laid.last):
            goes_up = leaves <= row
            comes_down = leaves + 2 >= laid.last
            out = (0.22 if clambers else 0.04) * goes_up
            near, far = self._over(laid, leaves + 2, out, (0.1, 0.07 + 0.05 * goes_up))
            if clambers and leaves == laid.last - 1:
                lands = prints.land[laid.last]
                times = [float(mix(prints.lift[leaves], lands, 0.5)), lands + 0.04 * tempo]
                self._swing(leaves, leaves + 2, [far, self._beside(laid, 0.3)], times)
            elif goes_up or comes_down:
                self._swing(leaves, leaves + 2, [near] * goes_up + [far] * comes_down)
        if clambers:
            self._clamber(laid)
            return
        steps_up = prints.land[row + 1]
        lands = prints.land[laid.last]
        is_short = laid.last == row + 2
        risen = prints.lift[row] + (0.3 + 0.2 * effort) * tempo
        sinks = max(prints.lift[laid.last - 2] + 0.1 * tempo, risen + 0.03 * tempo)
        height = block.height * (1 - 0.3 * effort * is_short)
        lifts = {steps_up - 0.15 * tempo: 0, prints.lift[row]: 0.18 * height, risen: height, sinks: height}
        self.motion.root[:, 2] += self._keyed(
            lifts | {lands: 0.16 * height, lands + 0.22 * tempo: -0.05 * height, lands + 0.6 * tempo: 0}
        )
        late = self._keyed(
            {risen: 0, lands - 0.15 * tempo: 0.11, lands + 0.4 * tempo: 0}
        )  # or the upper knee would kneel
        self.motion.root[:] -= np.outer(late * effort * size, as_points(laid.crossing.barrier.lane.way))
        first = prints.land[row] - 0.1 * tempo
        last = prints.land[laid.last + 1] + 0.15 * tempo
        leans = {first: 0, prints.lift[row]: 27, risen: 8 + 10 * is_short, sinks: 6 + 12 * is_short, lands: 14, last: 0}
        self.guide[:, LEAN] += np.radians(effort * self._keyed(leans))
        self._arms_out(laid, 0.13 * effort * self._keyed({first: 0, steps_up: 0.6, lands: 1, last: 0}))

    def _clamber(self, laid: Laid) -> None:
        """It hops up with both hands on the top, crosses that bent, and drops from a crouch."""
        prints = self.prints
        block = laid.crossing.block
        size = self.size
        tempo = self.tempo
        row = laid.first
        plants = prints.land[row]
        lifts = prints.lift[row]
        mounts = prints.land[row + 1]
        drops = prints.lift[laid.last - 1]
        lands = prints.land[laid.last]
        top = laid.crossing.barrier.lane.floor + block.height
        stands = self.plain.root[self._row(plants - 0.4 * tempo), 2]
        crouched = max(top + 0.36 * size, stands + 0.1 * size)
        climb = (crouched - stands) / (mounts - lifts)
        fall = (top + 0.46 * size - stands) / (lands - drops)
        pull = self.character.gravity * (lands - drops) / 2
        tallest = top + float(np.interp((drops - mounts) / tempo, [0.6, 2.0], [0.56, 0.84])) * size
        keys = [
            (float(mix(plants, lifts, 0.4)), stands - 0.1 * size, 0.0),
            (lifts, stands + 0.05 * size, 1.05 * climb),
            (mounts, crouched, 0.45 * climb),
            ((mounts + drops) / 2, tallest, 0.0),
            (drops, top + 0.46 * size, min(pull - fall, 0.0)),
            (lands, stands, -min(fall + pull, 2.6 * tempo)),
            (lands + 0.2 * tempo, stands - 0.2 * size, 0.0),
        ]
        last = prints.land[laid.last + 1] + 0.4 * tempo
        self._ride(keys, plants - 0.4 * tempo, last)
        upright = float(np.interp((drops - mounts) / tempo, [0.6, 2.0], [38, 15]))
        leans = {plants - 0.4 * tempo: 0, lifts: 30, mounts: 62, (mounts + drops) / 2: upright, drops: 34, lands: 12}
        self.guide[:, LEAN] += np.radians(self._keyed(leans | {lands + 0.22 * tempo: 22, last: 0}))
        for side in range(2):
            outward = 1 - 2 * side
            self._hold(
                laid, side, block.near + 0.2 * size, outward * 0.27 * size, lifts - 0.15 * tempo, mounts + 0.03 * tempo
            )
        self._arms_out(laid, 0.22 * self._keyed({mounts: 0, drops: 0.6, lands: 1, last: 0}))

    def _duck(self, laid: Laid) -> tuple[float, float]:
        """The head and the back give first, and the knees for what is lower."""
        block = laid.crossing.block
        lane = laid.crossing.barrier.lane
        size = self.size
        depths = np.linspace(0, 1, 9)
        under = slice(
            self._row(self._passing(laid, block.near - 0.45 * size)), self._row(self._passing(laid, block.far)) + 1
        )
        rows = np.arange(len(self.times))[under][:: max(round(self.plain.rate / 10), 1)]
        tried = self.puppet.take(np.tile(rows, len(depths)))
        controls, nods = self._ducked(depths.repeat(len(rows)), lane.way)
        posed = replace(tried, strings=replace(tried.strings, nods=nods)).posed(controls)[0]
        tops = self.character.outline_points(posed)[..., 2].reshape(len(depths), -1).max(axis=1)
        depth = float(
            np.interp(
                -(lane.floor + block.height - HEADROOM * self.character.leg), np.maximum.accumulate(-tops), depths
            )
        )
        lean = _DEEPEST_LEAN * depth**0.8
        down = self._passing(laid, block.near - (0.12 + 0.6 * np.sin(lean)) * size)
        up = self._passing(laid, block.far - 0.3 * np.sin(lean) * size * (1 - depth) + 0.05 * size)
        ease = (0.36 + 0.3 * depth) * self.tempo * (0.85 if laid.runs else 1.0)
        first = max(down - ease, min(self.times[2], down - 0.1 * self.tempo))
        last = min(max(up, down) + 1.1 * ease, self.times[-3])
        shares = ramp(self.times, first, down) * ramp(self.times, last, min(max(up, down), last - 0.1 * self.tempo))
        controls, nods = self._ducked(np.array([depth]), lane.way)
        self.guide += shares[:, None] * controls
        self.strings.nods[:] += shares * nods
        return first - 0.1 * self.tempo, last + 0.1 * self.tempo

    def _ducked(self, depths: Array, way: complex) -> tuple[Array, Array]:
        """Returns the controls and the nods for ducks from 0, which is upright, to 1."""
        controls = np.zeros((len(depths), self.guide.shape[1]))
        controls[:, LEAN] = _DEEPEST_LEAN * depths**0.8
        controls[:, :3] = np.outer(-0.09 * np.sin(controls[:, LEAN]), as_points(way))
        controls[:, 2] = -_DEEPEST_DROP * depths**1.15
        for side in range(2):
            controls[:, swivel_of(side)] = (1 - 2 * side) * 0.22 * depths
        for side in range(len(self.character.stance.arms)):
            controls[:, end_of(2 + side)] = np.outer(
                depths, as_points(way * (0.03 + 0.13j * (1 - 2 * side))) + 0.12 * UP
            )
        return controls, np.radians(16) * ramp(depths, 0, 0.25) * (1 - 0.6 * depths)
