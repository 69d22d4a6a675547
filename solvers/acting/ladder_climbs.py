"""The way up a ladder and off its top, as a plan of holds. The way down is the same in reverse.

Times are seconds on a body of reference size. Places are in legs from the landing's edge, as a `Planner` takes them.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..arrays import FORWARD, LEFT, UP, Array, mix, norm
from ..character.model import Character
from ..rotations import pitch, yaw
from . import climbing_figures as figures
from .clambering import Hold, Pass, foot_hold
from .climbs import FIRST_LIFT, Climbing, Planner
from .ladders import HIGHEST_STEP, Rung, Rungs
from .ledges import Face, Ledge
from .limb_posing import tread_of

_STEP = 0.55 * figures.STEP_SECONDS  # the performer picks his way up a stepladder, and a character has somewhere to be
_HAND_SWING = max(figures.HAND_SWING * _STEP, 0.5)
_FIRST_RUNG = 1.15  # when the first foot is on it
_EVEN = 0.5  # the share of the hips' rise that is steady, at this pace
_SWAY = 0.4 * figures.SWAY  # the capture's includes its drift across the ladder

# In legs.
_USUAL_RISE = 0.33  # a higher step takes longer
_LEAST_STEP = 0.2  # a rung that is nearer to the last, or to the landing, is passed over
_STEPPED_OVER = 0.22  # with rungs higher than this over the landing, it steps off round a rail
_HANDRAIL = 0.45  # rails that go this far over the landing are held
_HIGHEST_GRIP = 0.88
_TOE_HOLD = 0.035
_FINGER_ROOM = 0.04
_BEHIND = 0.52, 0.4  # from the rung under the higher foot to the hips, on an upright ladder and on the capture's
_DIAGONAL = 0.35  # radians by which the fingers point up along a rail
_UPRIGHT_LEAN = 0.16  # radians


@dataclass(frozen=True, eq=False)
class Ladder:
    """In the axes of its landing."""

    ledge: Ledge
    rungs: Rungs
    face: Face

    def room_behind(self, rung: Rung, leg: float) -> float:
        """Returns the metres from the middle of a rung to the wall."""
        if rung.tread[2] > self.ledge.height - 1e-3 * leg:
            return np.inf
        edges = self.face.heights
        near = (edges[1:] > rung.tread[2] - 0.05 * leg) & (edges[:-1] < rung.tread[2] + 0.08 * leg)
        return float(self.face.depths[near].min(initial=np.inf) - rung.tread[0])

    def is_in_the_way(self, leg: float) -> bool:
        """Whether its rungs go on too far over the landing to be stepped over."""
        return bool(self.rungs.rungs[-1].tread[2] > self.ledge.height + _STEPPED_OVER * leg)

    def treads(self, leg: float) -> list[Rung]:
        """Returns the rungs that the feet take."""
        highest = self.ledge.height + (0.03 if self.is_in_the_way(leg) else -0.12) * leg
        found: list[Rung] = []
        for rung in self.rungs.rungs:
            below = found[-1].tread[2] if found else 0.0
            if below + _LEAST_STEP * leg < rung.tread[2] < highest and self.room_behind(rung, leg) > _TOE_HOLD * leg:
                found.append(rung)
        return found

    def highest_step(self, leg: float) -> tuple[float, float]:
        """Returns the heights between which it is, or equal ones if none is too high."""
        heights = [0.0, *(rung.tread[2] for rung in self.treads(leg)), self.ledge.height]
        low, high = max(pairwise(heights), key=lambda pair: pair[1] - pair[0])
        return (low, high) if high - low > (HIGHEST_STEP + 0.1) * leg or len(heights) < 3 else (low, low)


def ladder_climb(character: Character, ladder: Ladder, is_up: bool, lead: int, room: float) -> Climbing:
    """`lead` is the foot that is first on the landing, on the way up. `room` is as for `ledge_climb`."""
    return _LadderPlanner(character, ladder, lead, room).run(is_up)


class _LadderPlanner(Planner):
    def __init__(self, character: Character, ladder: Ladder, lead: int, room: float) -> None:
        super().__init__(character, ladder.ledge, lead)
        self.ladder = ladder
        self.rungs = ladder.rungs
        self.treads = ladder.treads(self.leg)
        self.goes_round = ladder.is_in_the_way(self.leg)
        self.rail_top = (self.rungs.rail_top - ladder.ledge.height) / self.leg
        self.has_handrails = self.rail_top > _HANDRAIL and not self.goes_round
        self.half = self.rungs.half_width / self.leg
        self.room = room / self.leg
        self.slant = self.rungs.slope / figures.SLOPE
        self.behind = float(mix(*_BEHIND, self.slant))
        self.lean = float(mix(_UPRIGHT_LEAN, figures.LEAN, self.slant))
        rise = self.treads[-1].tread[2] / len(self.treads) / self.leg
        self.step = _STEP * float(np.sqrt(max(rise / _USUAL_RISE, 1)))
        self.times = _FIRST_RUNG + self.step * np.arange(len(self.treads) + 1)
        self.times[-1] += 0.12  # the step on to the landing is a longer one

    def _side(self, step: int) -> int:
        return (self.lead + len(self.treads) - step) % 2

    def _own(self, point: Array) -> Array:
        return (point - self.ledge.height * UP) / self.leg

    def _x_at(self, height: float) -> float:
        return float(self.rungs.x_at(self.at(0, 0, height)[2])) / self.leg

    def run(self, is_up: bool) -> Climbing:
        back = min(self._own(self.treads[0].tread)[0] - 0.6, self._x_at(self.floor) - 0.06 - self.room)
        self._feet_and_hips(back)
        if self.goes_round:
            last = self._round_a_rail()
        else:
            last = self._between_rails() if self.has_handrails else self._over_the_edge()
        solids = [*self.ladder.face.solids(self.leg, self.ledge.depth), *self.rungs.rails]
        solids += [rung.solid for rung in self.rungs.rungs]
        if not is_up:
            self.looks = [
                (
                    time - 0.35,
                    time + 0.2,
                    rung.tread + (-0.15 * self.leg, (1 - 2 * self._side(step)) * 0.1 * self.leg, 0),
                )
                for step, (time, rung) in enumerate(zip(self.times + self.step, self.treads, strict=False))
            ]
            self.looks.append((self.times[-1] + 0.3, self.times[-1] + 1.7, self.at(0.2, 0.2, 0)))
        climbing = self.climbing(self.at(back, 0, self.floor), last, solids, sway=_SWAY * self.leg)
        return climbing if is_up else climbing.reversed()

    def _feet_and_hips(self, back: float) -> None:
        """Up to the moment at which the last rung is stepped on."""
        places = [np.array([back + 0.1, 0, self.floor]), *(self._own(rung.tread) for rung in self.treads)]
        hips = []
        for below, above in pairwise(places):
            x = above[0] - self.behind
            reach = np.sqrt(max(0.96**2 - (below[0] - 0.17 - x) ** 2, 0.5))
            hips.append(np.array([x, 0, below[2] + self.standing - 0.99 + reach]))
        self.key(0.7, (0.4 * back + 0.6 * hips[0][0], 0, self.floor + self.standing - 0.015), 0.7 * self.lean, 0.1)
        for step, (low, high) in enumerate(pairwise(hips)):
            turn = 0.09 * (1 if self._side(step) == self.lead else -1)
            for count, risen in enumerate(figures.RISE):
                share = count / len(figures.RISE)
                x, y, z = mix(low, high, mix(risen, share, _EVEN))
                twist = turn * np.cos(np.pi * (share - 0.4))
                self.key(
                    self.times[step] + share * self.step,
                    (x, y, z),
                    self.lean,
                    0.25,
                    heading=-twist / 2,
                    twist=-twist / 2,
                )
        self.key(self.times[-2], tuple(hips[-1]), self.lean, 0.25)
        self.leaves[self._side(0)] = FIRST_LIFT
        self.leaves[self._side(1)] = self.times[0] + (1 - figures.FOOT_SWING) * self.step
        for step, rung in enumerate(self.treads):
            side = self._side(step)
            self.feet[side].append(
                self._on_rung(side, rung, self.times[step], self.times[step] + (2 - figures.FOOT_SWING) * self.step)
            )

    def _on_rung(self, side: int, rung: Rung, start: float, stop: float) -> Hold:
        """The rung is under the ball of the foot, or as near to that as the wall behind it allows."""
        sole = self.character.soles[side]
        toes = sole.length / 2 - tread_of(sole)[0]
        short = max(toes + 0.01 * self.leg - self.ladder.room_behind(rung, self.leg), 0.0)
        out = 1 - 2 * side
        place = rung.tread + (-short, out * min(0.12 * self.leg, self.rungs.half_width - 0.7 * sole.width), 0)
        off = np.array([-0.26, 0, 0.07]) * self.leg
        return Hold(start, stop, place, yaw(0.06 * out), off, splay=0.12, heels=(0.15, 0.05, 0.42), is_narrow=True)

    def _shoulders(self, time: float) -> Array:
        times = [key.time for key in self.keys]
        tops = np.array([key.hips + pitch(key.lean) @ (-0.03, 0, self.trunk * self.leg) for key in self.keys])
        return np.array([np.interp(time, times, each) for each in tops.T])

    def _hands(self, until: float, ceiling: float) -> None:
        """Hand over hand, with no move begun after this time. Each hold lasts until the hand's next move.

        A hand that would be over the `ceiling` takes what is at the top.
        """
        leaves = self.times + (figures.HAND_LAG - figures.HAND_SWING) * self.step
        moves = [(self._side(-1), 0.95), (self._side(0), 1.1)]
        moves += [(self._side(step), time + _HAND_SWING) for step, time in enumerate(leaves) if step and time < until]
        is_done = [False, False]
        for side, time in moves:
            if is_done[side]:
                continue
            shoulders = self._shoulders(time)
            height = shoulders[2] + mix(0.3, 0.2, self.slant) * self.leg
            is_first = not self.hands[side]
            if is_first and side == self._side(-1):
                height -= 0.2 * self.leg
            hold, is_done[side] = self._hand_hold(
                side, time, shoulders, min(height, self.at(0, 0, ceiling)[2]), is_first
            )
            before = self.hands[side][-1] if self.hands[side] else None
            if isinstance(before, Hold):
                if hold.place[2] < before.place[2] + 0.05 * self.leg and not is_done[side]:
                    continue
                self.hands[side][-1] = replace(before, stop=time - _HAND_SWING)
                if is_done[side] and not self.has_handrails:
                    hold = self._round_the_top(side, before, hold)
            else:  # it comes up in front of the rungs below
                below = min(hold.place[2] - 0.12 * self.leg, shoulders[2])
                place = np.array([self.rungs.x_at(below) - 0.3 * self.leg, 1.15 * hold.place[1], below])
                self.hands[side].append(Pass(time - 0.26, place, splay=0.2))
            self.hands[side].append(hold)
            self.looks.append((time - 0.55, time - 0.2, hold.place * (1, 0.5, 1) + 0.2 * self.leg * FORWARD))

    def _round_the_top(self, side: int, before: Hold, hold: Hold) -> Hold:
        """Leads a hand from a rung up past the ladder's top. Returns its hold on the landing, which it takes later."""
        height = max(self._own(self.rungs.rungs[-1].tread)[2], 0.0) + 0.08
        place = self.at(min(self._x_at(height), 0) - 0.24, 0, height) + before.place * LEFT
        self.hands[side].append(Pass(hold.start - 0.1, place, splay=0.4, turn=hold.turn))
        return replace(hold, start=hold.start + 0.22, off=0.1 * self.leg * UP)

    def _hand_hold(self, side: int, time: float, shoulders: Array, height: float, is_first: bool) -> tuple[Hold, bool]:
        """Returns the best for about this height, and whether there is nothing higher."""
        out = 1 - 2 * side
        rungs = [
            each
            for each in self.rungs.rungs
            if self.ladder.room_behind(each, self.leg)
            > _FINGER_ROOM * self.leg + each.solid.half[0] + each.solid.radius
        ]
        top = rungs[-1].tread[2] if rungs else -np.inf
        over = (height - self.ledge.height) / self.leg
        if not self.goes_round and height > top + 0.15 * self.leg:
            if self.has_handrails and over > 0.15:
                return self._on_rail(
                    side, time, min(over - 0.1, self._highest_grip())
                ), over - 0.1 >= self._highest_grip()
            if not self.has_handrails and (over > -0.05 or not rungs):
                return self._on_landing(side, time), True
        centres = np.array([each.solid.centre for each in rungs or self.rungs.rungs])
        strain = (norm((centres - shoulders)[:, ::2]) - (self.arm + 0.06) * self.leg).clip(0)
        solid = (rungs or self.rungs.rungs)[int((np.abs(centres[:, 2] - height) + 3 * strain).argmin())].solid
        point = (
            solid.centre + out * min((self.shoulder - 0.02) * self.leg, self.rungs.half_width - 0.085 * self.leg) * LEFT
        )
        along = pitch(0.6 * self.rungs.slope) @ (0.68, 0, 0.73)
        hold = self.grip(side, time, np.inf, solid, point, along, pitch(np.pi / 2) @ along)
        return replace(hold, off=hold.off - 0.05 * self.leg * FORWARD), False

    def _highest_grip(self) -> float:
        return min(self.rail_top - 0.09, _HIGHEST_GRIP)

    def _on_rail(self, side: int, time: float, height: float) -> Hold:
        rail = self.rungs.rails[side]
        up = rail.axes[:, 1] * np.sign(rail.axes[2, 1])
        point = rail.centre + up * (self.at(0, 0, height)[2] - rail.centre[2]) / up[2]
        out = 1 - 2 * side
        inward = pitch(self.rungs.slope - _DIAGONAL) @ yaw(-0.15 * out)
        hold = self.grip(side, time, np.inf, rail, point, inward @ FORWARD, inward @ (-out * LEFT))
        return replace(hold, off=np.array([-0.17, 0.15 * out, 0]) * self.leg, splay=0.15)

    def _on_landing(self, side: int, time: float) -> Hold:
        """It is past the tips of rails that end a little higher."""
        x = max(0.16, self._x_at(self.rail_top) + 0.17 if self.rail_top > 0 else 0)
        wide = min(self.shoulder + 0.04, self.half - 0.06) if self.rail_top > 0.03 else self.shoulder + 0.06
        self.palm(side, time, np.inf, x, wide if side == self.lead else -wide)
        hold = self.hands[side].pop()
        assert isinstance(hold, Hold)
        return replace(hold, off=np.array([-0.1, 0, 0.22]) * self.leg)

    def _let_go(self, side: int, time: float) -> None:
        hold = self.hands[side][-1]
        assert isinstance(hold, Hold)
        self.hands[side][-1] = replace(hold, stop=max(time, hold.start + 0.25))

    def _stand_clear(self) -> float:
        """Returns how far in it stands, to be clear of the ladder's top."""
        tip = self._x_at(np.clip(max(self.rail_top, self._own(self.rungs.rungs[-1].tread)[2]), 0, 2.1))
        return min(max(self.stand, tip + 0.05 + self.room), max(self.ledge.depth / self.leg - 0.25, self.stand))

    def _to_the_edge(self, lands: float) -> float:
        """Lifts the leading foot over the edge and any rung above that. Returns how high."""
        over = max(self._own(self.rungs.rungs[-1].tread)[2], 0.0)
        x = min(self._x_at(0.0), 0.0) - 0.15
        self.feet[self.lead].append(Pass(lands - 0.3, self.at(x, 0.11, over + 0.03), splay=0.15, heel=0.45))
        return over

    def _top_out(self, lands: float, lowest: float, bow: float, splay: float) -> None:
        over = self._to_the_edge(lands)
        longer = 0.1 - min(self._x_at(0.0), 0)
        self.stand = self._stand_clear()
        rung = self.feet[self.trail][-1]
        assert isinstance(rung, Hold)
        self.feet[self.trail][-1] = replace(rung, stop=lands + 0.3 + longer)
        time = self.top_out(lands, 0.17 + 0.6 * over + max(self._x_at(over), 0), 0.11, splay, lowest, bow, longer)
        self.feet[self.trail][-1] = Pass(time, self.at(min(self._x_at(0.0), 0) - 0.13, -0.1, over + 0.08), heel=0.9)

    def _over_the_edge(self) -> Array:
        """With nothing higher to hold, it bends over on to its palms."""
        highest = 0.85 * self.arm + 0.03
        for row, key in enumerate(self.keys):
            height = self._own(key.hips)[2]
            lean = float(np.arccos(np.clip((highest - height) / self.trunk, 0.3, 1.0)))
            if lean > key.lean:
                self.keys[row] = replace(key, lean=lean, curl=0.8 * lean)
        lands = self.times[-1]
        hips = min(self._own(self.treads[-1].tread)[2] + 0.9, 0.5)
        self.key(lands, (min(self._x_at(0.0), 0) - 0.27, 0, hips), 1.4, 1.1)
        self._hands(until=lands - 0.6, ceiling=0.3)
        self._let_go(self.lead, lands - 0.05)
        self._let_go(self.trail, lands + 0.45)
        self._top_out(lands, hips, 1.0, 0.1)
        return self.at(self.stand, 0, 0)

    def _between_rails(self) -> Array:
        lands = self.times[-1]
        grip = self._highest_grip()
        hips = self._own(self.treads[-1].tread)[2] + 0.98
        lean = float(np.arccos(np.clip((grip + 0.7 * self.arm - hips) / self.trunk, 0.4, np.cos(0.45))))
        self.key(lands, (min(self._x_at(0.0), 0) - 0.27, 0, hips), lean, 0.6 * lean)
        self._hands(until=lands - 0.3, ceiling=grip + 0.11)
        self._top_out(lands, hips, max(lean / 1.1, 0.45), 0.05)
        # Shoulders that are too wide go through one after the other.
        turn = -self.out * max(float(np.arccos(np.clip((self.half - 0.11) / self.shoulder, 0.3, 1))), 0.15)
        for row, share in zip(range(-4, 0), (0.25, 0.9, 1.0, 0.45), strict=True):
            self.keys[row] = replace(self.keys[row], heading=0.4 * share * turn, twist=0.6 * share * turn)
        for side, y, lets_go in ((self.lead, 1, lands - 0.15), (self.trail, -1, lands + 0.25)):
            self.hands[side].pop()
            self._let_go(side, lets_go)
            # Each comes back off its rail and drops inside it, and stays in until it is through.
            place = self.at(self._x_at(grip) - 0.24, y * min(self.half - 0.08, 0.24), grip - 0.12)
            self.hands[side].append(Pass(lets_go + 0.36, place, splay=-0.1))
            self.carry(side, lands + 1.05, 0.2 + 0.3 * y, -0.1, -0.85 + 0.1 * y, splay=-0.1)
        return self.at(self.stand, 0, 0)

    def _inside(self, place: Array, by: float) -> Array:
        """Returns it moved along its rung, to this far inside the leading foot's rail."""
        return np.array([place[0], self.out * (self.half - by) * self.leg, place[2]])

    def _round_a_rail(self) -> Array:
        """Both feet come on to the last rung, and the leading one goes on round the rail of its side."""
        joins = self.times[-1] - 0.12
        lands = joins + 1.3
        rung = self.treads[-1]
        x, _, z = self._own(rung.tread)
        beside = self.half + 0.1
        step = self._on_rung(self.lead, rung, joins, lands - 0.8)
        self.feet[self.lead].append(replace(step, place=self._inside(step.place, 0.09)))
        held = self.feet[self.trail][-1]
        assert isinstance(held, Hold)
        self.feet[self.trail][-1] = replace(
            held, stop=lands + 0.36, place=self._inside(held.place, 0.27), off=0.85 * held.off
        )
        self.key(joins, (x - 0.9 * self.behind, self.half - 0.24, z + self.standing - 0.06), self.lean, 0.2)
        self.key(lands - 0.4, (x - 0.4, self.half - 0.17, min(z, 0) + self.standing - 0.07), self.lean, 0.2)
        self.key(
            lands,
            (min(x, 0) - 0.32, beside - 0.04, min(z + self.standing - 0.06, self.standing - 0.1)),
            0.35,
            0.2,
            heading=0.05,
        )
        self.key(
            lands + 0.5,
            (min(x, 0) - 0.22, beside + 0.15, min(z + self.standing - 0.09, self.standing - 0.1)),
            0.55,
            0.2,
            heading=0.15,
            twist=-0.45,
        )
        self.key(
            lands + 0.95,
            (min(x, 0) / 2 - 0.05, beside + 0.28, self.standing - 0.08 + z / 3),
            0.45,
            0.2,
            heading=0.1,
            twist=-0.3,
        )
        self.stand = max(self.stand, min(self._x_at(1.0) + 0.3, self.ledge.depth / self.leg - 0.3))
        wide = beside + self.room + 0.03
        self.key(lands + 1.5, (0.8 * self.stand, wide - 0.05, self.standing - 0.03), 0.1, 0.1, heading=-0.1)
        self._hands(until=joins + 0.1, ceiling=z + self.standing + 0.3)
        self._let_go(self.lead, lands - 0.15)
        self._let_go(self.trail, lands - 0.85)
        grip = self.hands[self.trail][-1]
        assert isinstance(grip, Hold)
        nearer = replace(
            grip, start=grip.stop + 0.35, stop=lands + 0.5, place=self._inside(grip.place, 0.27), off=0.8 * grip.off
        )
        self.hands[self.trail].append(nearer)
        self.hands[self.lead].append(Pass(lands + 0.22, self.at(self._x_at(0.8) - 0.27, beside + 0.25, 0.8)))
        self.carry(self.lead, lands + 0.75, 0.25, 0.3, -0.8)
        self.hands[self.trail].append(
            Pass(lands + 0.88, self._inside(nearer.place, -0.05) - 0.2 * self.leg * FORWARD, turn=grip.turn)
        )
        self.carry(self.trail, lands + 1.4, 0.15, 0.05, -0.85, splay=0.0)
        height = max(z, 0) + 0.08
        self.feet[self.lead].append(Pass(lands - 0.4, self.at(min(x, 0) - 0.33, beside + 0.12, height), heel=0.3))
        step = foot_hold(self.character, lands, lands + 1.62, self.at(0.1, beside + 0.24, 0))
        self.feet[self.lead].append(step)
        self.feet[self.trail].append(
            Pass(lands + 0.8, self.at(min(x, 0) - 0.46, beside, z + 0.12), splay=0.0, heel=0.6)
        )
        self.feet[self.trail].append(Pass(lands + 1.17, self.at(-0.16, beside + 0.17, 0.08), splay=-0.15, heel=0.6))
        self.arrives[self.trail] = lands + 1.52
        self.arrives[self.lead] = lands + 2.08
        self.looks.append((joins + 0.1, lands + 0.1, self.at(0.3, beside + 0.2, 0)))
        return self.at(self.stand, wide, 0)
