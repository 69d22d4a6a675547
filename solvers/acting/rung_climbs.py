"""The hands, the feet and the hips on the rungs of a ladder, as a plan of holds.

Times are seconds on a body of reference size. Places are in legs from the landing's edge, as a `Planner` takes them.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..arrays import FORWARD, LEFT, UP, Array, mix, norm
from ..character.model import Character
from ..rotations import pitch, yaw
from .clambering import Hold, Pass
from .climbs import FIRST_LIFT, Planner
from .ladder_rhythm import USUAL, Rhythm
from .ladders import HIGHEST_STEP, Rung, Rungs
from .ledges import Face, Ledge
from .limb_posing import tread_of

_QUICKEST_HAND = 0.5  # from one hold to the next
_FIRST_RUNG = 1.15  # when the first foot is on it
FIRST_GRIP = 0.95
_EVEN = 0.5  # the share of the hips' rise that is steady, at this pace

# In legs.
_USUAL_RISE = 0.33  # a higher step takes longer
_LEAST_STEP = 0.2  # a rung that is nearer to the last, or to the landing, is passed over
_STEPPED_OVER = 0.22  # with rungs higher than this over the landing, it steps off round a rail
_HANDRAIL = 0.45  # rails that go this far over the landing are held
_HIGHEST_GRIP = 0.88
_PAST_THE_BALL = 0.018  # the rung is under the toes, which keep still as the heel rises
_TOE_HOLD = 0.035
_FINGER_ROOM = 0.075
_BEHIND = 0.535, 0.415  # from the rung under the higher foot to the hips, on an upright ladder and on the capture's
_OVERHEAD = 0.3, 0.2  # likewise: how far over its shoulder a hand takes hold
_KNUCKLES = 0.75  # radians off the vertical, of a hand on a rung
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


class RungPlanner(Planner):
    """Step 0 is on to the lowest rung, and the one past the highest is that of the leading foot."""

    def __init__(self, character: Character, ladder: Ladder, lead: int, room: float, rhythm: Rhythm) -> None:
        super().__init__(character, ladder.ledge, lead)
        self.ladder = ladder
        self.rhythm = rhythm
        self.hand_swing = max(rhythm.hand_swing * rhythm.step_seconds, _QUICKEST_HAND)
        self.rungs = ladder.rungs
        self.treads = ladder.treads(self.leg)
        self.goes_round = ladder.is_in_the_way(self.leg)
        self.rail_top = (self.rungs.rail_top - ladder.ledge.height) / self.leg
        self.has_handrails = self.rail_top > _HANDRAIL and not self.goes_round
        self.half = self.rungs.half_width / self.leg
        self.room = room / self.leg
        self.slant = self.rungs.slope / USUAL.slope
        self.behind = float(mix(*_BEHIND, self.slant))
        self.lean = rhythm.lean + (USUAL.lean - _UPRIGHT_LEAN) * (self.slant - rhythm.slope / USUAL.slope)
        rise = self.treads[-1].tread[2] / len(self.treads) / self.leg
        self.step = rhythm.step_seconds * float(np.sqrt(max(rise / _USUAL_RISE, 1)))
        self.times = _FIRST_RUNG + self.step * np.arange(len(self.treads) + 1)
        self.times[-1] += 0.12  # the step on to the landing is a longer one

    def _side(self, step: int) -> int:
        return (self.lead + len(self.treads) - step) % 2

    def _own(self, point: Array) -> Array:
        return (point - self.ledge.height * UP) / self.leg

    def _x_at(self, height: float) -> float:
        return float(self.rungs.x_at(self.at(0, 0, height)[2])) / self.leg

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
            for count, risen in enumerate(self.rhythm.rise):
                share = count / len(self.rhythm.rise)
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
        self.leaves[self._side(1)] = self.times[0] + (1 - self.rhythm.foot_swing) * self.step
        for step, rung in enumerate(self.treads):
            side = self._side(step)
            self.feet[side].append(
                self._on_rung(side, rung, self.times[step], self.times[step] + (2 - self.rhythm.foot_swing) * self.step)
            )

    def _on_rung(self, side: int, rung: Rung, start: float, stop: float) -> Hold:
        """The rung is by the ball of the foot, or as near to that as the wall behind it allows."""
        sole = self.character.soles[side]
        toes = sole.length / 2 - tread_of(sole)[0]
        short = max(toes + 0.01 * self.leg - self.ladder.room_behind(rung, self.leg), _PAST_THE_BALL * self.leg)
        out = 1 - 2 * side
        place = rung.tread + (-short, out * min(0.12 * self.leg, self.rungs.half_width - 0.7 * sole.width), 0)
        off = np.array([-0.28, 0, 0.14]) * self.leg
        return Hold(start, stop, place, yaw(0.06 * out), off, splay=0.12, heels=(0.15, 0.05, 0.42), is_narrow=True)

    def _shoulders(self, time: float) -> Array:
        times = [key.time for key in self.keys]
        tops = np.array([key.hips + pitch(key.lean) @ (-0.03, 0, self.trunk * self.leg) for key in self.keys])
        return np.array([np.interp(time, times, each) for each in tops.T])

    def _hands(self, until: float, ceiling: float = np.inf) -> None:
        """Hand over hand up to this height, with no move ended after this time. Each hold lasts until the next move."""
        lands = self.times + (self.rhythm.hand_lag - self.rhythm.hand_swing) * self.step + self.hand_swing
        moves = [(self._side(-1), FIRST_GRIP, 0.2), (self._side(0), FIRST_GRIP + 0.15, 0.0)]
        moves += [(self._side(step), time, 0.0) for step, time in enumerate(lands) if step]
        for side, time, lower in (move for move in moves if move[1] < until):
            shoulders = self._shoulders(time)
            height = min(self._own(shoulders)[2] + float(mix(*_OVERHEAD, self.slant)) - lower, ceiling)
            is_on_rail = self.has_handrails and height > max(self._own(self.rungs.rungs[-1].tread)[2], 0) + 0.15
            hold = self._on_rail(side, time, height - 0.1) if is_on_rail else self._on_a_rung(side, time, height)
            if not self.hands[side]:  # it comes up in front of the rungs below
                below = min(hold.place[2] - 0.12 * self.leg, shoulders[2])
                place = np.array([self.rungs.x_at(below) - 0.3 * self.leg, 1.15 * hold.place[1], below])
                self.hands[side].append(Pass(time - 0.26, place, splay=0.2))
            elif hold.place[2] > self.hands[side][-1].place[2] + 0.08 * self.leg:
                self._let_go(side, time - self.hand_swing)
            else:
                continue
            self.hands[side].append(hold)
            self.looks.append((time - 0.55, time - 0.2, hold.place * (1, 0.5, 1) + 0.2 * self.leg * FORWARD))

    def _on_a_rung(self, side: int, time: float, height: float) -> Hold:
        """Returns the grip of the one nearest to this height that is in reach, and has room for the fingers."""
        leg = self.leg
        rungs = self.rungs.rungs
        rooms = np.array(
            [self.ladder.room_behind(each, leg) - each.solid.half[0] - each.solid.radius for each in rungs]
        )
        centres = np.array([each.solid.centre for each in rungs])
        strains = (norm((centres - self._shoulders(time))[:, ::2]) / leg - self.arm - 0.06).clip(0)
        costs = np.abs(self._own(centres)[:, 2] - height) + 3 * strains + 10 * (rooms < _FINGER_ROOM * leg)
        solid = rungs[int(costs.argmin())].solid
        point = solid.centre + (1 - 2 * side) * min(self.shoulder - 0.02, self.half - 0.085) * leg * LEFT
        along = pitch(_KNUCKLES + 0.6 * self.rungs.slope) @ UP
        hold = self.grip(side, time, np.inf, solid, point, along, pitch(np.pi / 2) @ along)
        return replace(hold, off=hold.off - 0.05 * leg * FORWARD)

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

    def _on_the_landing(self, side: int, start: float, stop: float) -> None:
        """A hand goes up past the ladder's top, and on to its palm between the tips of any short rails."""
        x = max(0.16 + max(self._x_at(0.0), -0.07), self._x_at(self.rail_top) + 0.17 if self.rail_top > 0 else 0)
        y = min(self.shoulder + 0.04, self.half - 0.09) if self.rail_top > 0.03 else self.shoulder + 0.06
        y *= 1 if side == self.lead else -1
        top = self._own(self.rungs.rungs[-1].tread)[2]
        is_near = bool(self.hands[side]) and self._own(self.hands[side][-1].place)[2] > top - 0.2
        if self.hands[side]:
            self._let_go(side, start - (0.6 if is_near else 0.72))
        height = max(top, 0.0) + 0.1
        place = self.at(min(self._x_at(height), 0) - (0.16 if is_near else 0.24), y, height)
        self.palm(side, start, stop, x, y)
        self.hands[side].insert(-1, Pass(start - 0.28, place, splay=0.5, turn=self.hands[side][-1].turn))
        self.looks.append((start - 0.6, start - 0.1, self.at(x + 0.2, 0, 0)))

    def _let_go(self, side: int, time: float) -> None:
        hold = self.hands[side][-1]
        assert isinstance(hold, Hold)
        self.hands[side][-1] = replace(hold, stop=max(time, hold.start + 0.25))
