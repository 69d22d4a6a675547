"""The way up a ladder and off its top, as a plan of holds. The way down is the same in reverse.

Times are seconds on a body of reference size. Places are in legs from the landing's edge, as a `Planner` takes them.
"""

from dataclasses import replace

import numpy as np

from ..arrays import FORWARD, Array, ramp
from ..character.model import Character
from .clambering import Hold, Pass, foot_hold
from .climbs import Climbing
from .ladder_rhythm import Rhythm
from .rung_climbs import FIRST_GRIP, Ladder, RungPlanner

_SWAY = 0.4  # of a capture's, which includes its drift across the ladder
_OVER_THE_EDGE = 0.15  # the shoulders, when the first hand is on the landing


def ladder_climb(character: Character, ladder: Ladder, is_up: bool, lead: int, room: float, rhythm: Rhythm) -> Climbing:
    """`lead` is the foot that is first on the landing, on the way up. `room` is as for `ledge_climb`."""
    return _LadderPlanner(character, ladder, lead, room, rhythm).run(is_up)


class _LadderPlanner(RungPlanner):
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
        climbing = self.climbing(self.at(back, 0, self.floor), last, solids, sway=_SWAY * self.rhythm.sway * self.leg)
        return climbing if is_up else climbing.reversed()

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
            lean = max(lean, 0.5 * float(ramp(height + self.trunk, -0.2, 0.2)))
            if lean > key.lean:
                self.keys[row] = replace(key, lean=lean, curl=0.8 * lean)
        lands = self.times[-1]
        hips = min(self._own(self.treads[-1].tread)[2] + 0.9, 0.5)
        self.key(lands, (min(self._x_at(0.0), 0) - 0.27, 0, hips), 1.4, 1.1)
        over = [key.time for key in self.keys if self._own(self._shoulders(key.time))[2] > _OVER_THE_EDGE]
        first = max(min(*over, lands - 1.0), FIRST_GRIP)
        self._hands(until=first - 0.95)
        order = sorted(range(2), key=lambda side: self.hands[side][-1].place[2] if self.hands[side] else -np.inf)
        for side, start in zip(order, (first, first + (0.6 if all(self.hands) else 0.15)), strict=True):
            self._on_the_landing(side, start, lands + (-0.05 if side == self.lead else 0.4))
        self._top_out(lands, hips, 1.0, 0.1)
        return self.at(self.stand, 0, 0)

    def _between_rails(self) -> Array:
        lands = self.times[-1]
        grip = self._highest_grip()
        hips = self._own(self.treads[-1].tread)[2] + 0.98
        lean = float(np.arccos(np.clip((grip + 0.7 * self.arm - hips) / self.trunk, 0.4, np.cos(0.45))))
        self.key(lands, (min(self._x_at(0.0), 0) - 0.27, 0, hips), lean, 0.6 * lean)
        self._hands(until=lands + 0.2 - self.hand_swing, ceiling=grip + 0.1)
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
        self._hands(until=joins + 0.5, ceiling=z + self.standing + 0.3)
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
