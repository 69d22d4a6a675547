"""The ways up and down a ledge, as plans of holds.

Times are seconds on a body of reference size. Places are in legs from the top edge, as a `Planner` takes them.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import LEFT
from ..character.model import Character
from ..rotations import pitch
from . import climbing_figures as figures
from .clambering import Hold, Key, Limb, Pass, Rest, Solid, foot_hold
from .climbs import Climbing, Planner
from .hold_fitting import outlines_of
from .ledges import Face, Ledge

# In legs.
_HIGH_STEP = 0.9  # the highest that a foot is put from the floor
_BY_HAND = 0.62  # a lower ledge is stepped on with no hand
_PRESSED = 0.12  # under the shoulders: the highest that it presses up on from the floor
_HOP = 0.95  # the highest that it steps off
_JUMP = 0.5  # the most that the hips rise over standing
_DROP = 1.1  # and the most that they fall to it, from hanging
_STAND_OFF = 0.46  # from the wall
_BY_THE_EDGE = 0.42  # where it stands before it sits
_WRIST = 0.09  # under the edge, of a hand that hangs from it
_WALL_REACH = 0.8  # under the hips on straight arms, of the last foothold on the wall
_WALL_STEP = 0.52
_RECESSED = 0.2  # a wall that is farther under its lip is no use to the feet
_READY = 0.07  # by which the legs are bent as they land
_BRAKING = 0.09  # seconds before that, in which the feet slow down
_LEAST_FLIGHT = 0.2  # seconds
_HANGING_ARM = 0.88  # of its length
_TOES_DOWN = 0.6  # radians, as it takes off or lands


def highest_ledge(character: Character, is_up: bool) -> float:
    """Returns it in metres."""
    body = Planner(character, Ledge(np.zeros(3), 0.0, 0.0, 0.0), 0)
    return (_hanging_reach(body) + body.standing + (_JUMP if is_up else _DROP)) * character.leg


def _hanging_reach(body: Planner) -> float:
    """Returns how far under the edge the hips hang."""
    return _WRIST + body.trunk + _HANGING_ARM * body.arm


def ledge_climb(
    character: Character, ledge: Ledge, face: Face, is_up: bool, lead: int, room: float, may_sit: bool = True
) -> Climbing:
    """`room` is the least distance from a wall or an edge at which it can walk, in metres."""
    planner = _LedgePlanner(character, ledge, face, lead, room)
    height = -planner.floor
    if height > planner.standing + planner.trunk - (_PRESSED if is_up else 0):
        climbing = planner.pulled_up(may_reach=is_up)
        return climbing if is_up else planner.looking_down(climbing.reversed())
    if is_up:
        return planner.stepped_up() if height < _HIGH_STEP else planner.pressed_up()
    return planner.hopped_down() if height < _HOP or not may_sit else planner.sat_and_dropped()


class _LedgePlanner(Planner):
    def __init__(self, character: Character, ledge: Ledge, face: Face, lead: int, room: float) -> None:
        super().__init__(character, ledge, lead)
        self.face = face
        self.room = room / self.leg
        self.solids = face.solids(self.leg, ledge.depth)
        self.back = min(face.depths.min() / self.leg, 0) - max(_STAND_OFF, room / self.leg)
        self.hips = self.floor + self.standing
        self.widest = ledge.half_width / self.leg - 0.08  # of a hand or a foot from the middle
        self.apart = min(self.shoulder + 0.05, self.widest - 0.03)  # of each hand, as a rule
        self.aside = 0.0  # of the stand on top

    def _up(self, **more: Any) -> Climbing:
        return self.climbing(self.at(self.back, 0, self.floor), self.at(self.stand, self.aside, 0), self.solids, **more)

    def _falling(self, height: float) -> tuple[float, float]:
        """Returns the time of a fall from rest by this height, and the speed at its end."""
        gravity = self.character.gravity * self.character.tempo**2 / self.leg
        seconds = float(np.sqrt(2 * max(height, 0) / gravity))
        return seconds, gravity * seconds

    def _squat(self, speed: float) -> tuple[float, float, float]:
        """Returns the depth, the lean and the time of the squat that starts or stops this upward speed."""
        share = min((speed / figures.LANDING_SPEED) ** 1.5, 1.0)
        depth = max(0.75 * figures.LANDING_DEPTH * share, 1.4 * figures.CROUCH)
        return depth, max(figures.LANDING_LEAN * share, 0.5), float(np.clip(2.2 * depth / max(speed, 1e-3), 0.2, 0.28))

    def stepped_up(self) -> Climbing:
        """A hand on top, a high step, and a push from the other foot."""
        height = -self.floor
        lands = 1.35
        self.back -= 0.2 * min(height, 0.8)
        bow = float(np.interp(height, [0.3, _BY_HAND - 0.01, _BY_HAND, _HIGH_STEP], [0.35, 0.6, 1.0, 0.9]))
        lean = 0.7 * bow
        if height >= _BY_HAND:
            lean = float(np.arccos(np.clip((0.92 * self.arm - self.hips) / self.trunk, 0.1, 0.8)))
            self.palm(self.trail, 1.1, lands + 0.33, 0.15, -self.apart, 0.15 * self.out)
        else:
            self.carry(self.trail, lands, 0.5, 0.1, -0.7)
        self.carry(self.lead, lands - 0.1, 0.0, 0.42, -0.82, splay=0.5)
        self.key(0.85, (self.back + 0.0, -0.06, self.hips - 0.02), 0.6 * lean, 0.5 * lean, hike=0.08)
        self.key(lands, (self.back + 0.2, -0.03, self.hips - 0.03), lean, 0.9 * lean, bank=0.1, twist=0.15, hike=0.15)
        self.feet[self.lead].append(Pass(lands - 0.27, self.at(-0.12, 0.2, 0.02), splay=0.3, heel=0.5))
        self.leaves[self.trail] = lands + 0.28
        self.looks.append((0.0, lands, self.at(0.3, 0.1, 0)))
        self.top_out(lands, 0.2, 0.12 + 0.12 * height, 0.4 * height, self.hips, bow, longer=0.15)
        climbing = self._up()
        feet = list(climbing.plan.feet)
        feet[self.trail] = replace(feet[self.trail], heels=(0.8, feet[self.trail].heels[1]))
        return replace(climbing, plan=replace(climbing.plan, feet=tuple(feet)))

    def pressed_up(self) -> Climbing:
        """Both hands on top, a spring to straight arms, and a foot up beside them."""
        springs = 1.25
        self.key(0.62, (self.back + 0.08, 0, self.hips - 0.04), 0.3, 0.2)
        self.key(
            springs - 0.27, (self.back + 0.04, 0, self.hips - 1.3 * figures.CROUCH), 0.8 * figures.CROUCH_LEAN, 0.3
        )
        self.key(springs, (self.back + 0.14, 0, self.hips + 0.01), 0.5, 0.3)
        self.leaves = [springs, springs]
        self.looks.append((0.0, springs, self.at(0.3, 0, 0)))
        support = max(self._support(), self.hips + 0.16)
        pressed = springs + 0.22 + 0.6 * (support - self.hips)
        self._trail_on_the_wall(pressed, pressed, support)
        self._mantle(pressed, support, (0.62, 0.72))
        return self._toes_down(self._up(), leaving=True)

    def _support(self) -> float:
        """Returns the height of the hips on straight arms."""
        return 0.03 + 0.9 * self.arm - self.trunk * np.cos(0.8)

    def _trail_on_the_wall(self, start: float, pressed: float, support: float) -> None:
        height = support - _WALL_REACH
        wall = self._wall(height)
        if np.isfinite(wall) and height > self.floor + 0.3:
            self.on_the_wall(self.trail, min(start, pressed + 0.02), pressed + 0.5, wall, -0.1, height)
        else:
            self.feet[self.trail].append(
                Pass(pressed + 0.2, self.at(-0.25, -0.1, max(support - 0.92, self.floor + 0.1)), heel=0.8)
            )

    def _wall(self, height: float) -> float:
        wall = self.face.at(self.at(0, 0, height)[2], 0.1 * self.leg) / self.leg
        return wall if wall < _RECESSED else np.inf

    def _mantle(self, pressed: float, support: float, palms: tuple[float, float]) -> None:
        """From straight arms at this time, the leading foot comes up outside its hand."""
        lands = pressed + 0.62
        self.key(pressed, (-0.24, -0.02, support), 0.8, 0.5)
        self.key(lands, (-0.24, -0.02, max(0.4, support + 0.1)), 1.2, 0.9, bank=0.16, twist=0.12, hike=0.3)
        self.palm(self.lead, palms[0], lands + 0.08, 0.14, self.apart - 0.07)
        self.palm(self.trail, palms[1], lands + 0.26, 0.14, -self.apart - 0.03)
        self.feet[self.lead].append(Pass(pressed + 0.02, self.at(-0.28, 0.2, support - 0.78), splay=0.3, heel=0.8))
        self.feet[self.lead].append(Pass(lands - 0.2, self.at(-0.12, 0.5, 0.03), splay=0.6, heel=0.6))
        self.looks.append((pressed, lands, self.at(0.5, 0.3, 0)))
        y = min(0.4, self.widest)
        self.aside = max(y - 0.2, 0.0)
        self.top_out(lands, 0.15, y, 0.5)
        self.keys[-1] = replace(self.keys[-1], hips=self.keys[-1].hips + self.at(0, self.aside, 0) * LEFT)

    def pulled_up(self, may_reach: bool) -> Climbing:
        """A jump to the edge, a pull with the feet on the wall, and then as from straight arms."""
        hanging = max(-_hanging_reach(self), self.hips + 0.16)
        flight, speed = self._falling(hanging - self.hips + 0.01)
        depth, lean, pushing = self._squat(speed)
        springs = 0.85 + pushing
        catches = springs + flight
        is_in_reach = may_reach and self.hips - depth > 0.06 - _hanging_reach(self)
        self.key(0.85, (self.back - 0.08, 0, self.hips - depth), 0.3 if is_in_reach else 0.75 * lean, 0.2)
        self.key(springs, (self.back + 0.06, 0, self.hips - 0.01), 0.15)
        self.key(catches, (-0.36, 0, hanging), 0.12, -0.15)
        self.leaves = [springs, springs]
        support = self._support()
        pulling = max(-0.42, hanging + 0.08)
        pulled = catches + 0.25 + 1.0 * (pulling - hanging)
        pressed = pulled + 0.45 + 0.8 * (support - pulling)
        self.key(pulled, (-0.46, 0.02, pulling), 0.5, 0.35)
        self.key((pulled + pressed) / 2, (-0.37, -0.03, (pulling + support) / 2 - 0.03), 0.8, 0.5)
        block = Solid.box((0, -1, self.ledge.height - self.leg), (self.leg, 1, self.ledge.height))
        turns = pulled + np.array([0.08, 0.34])  # at which each hand leaves the edge, for its palm
        for side, y, stop in ((self.lead, self.apart, turns[0]), (self.trail, -self.apart, turns[1])):
            start = 0.66 + 0.08 * (side == self.trail) if is_in_reach else catches - 0.03 * (side == self.lead)
            if not is_in_reach:
                self.carry(side, 0.75, 0.35, 0.2, -0.7)
                self.carry(side, springs - 0.04, 0.45, 0.15, 0.3)
            hold = self.grip(
                side, start, stop, block, self.at(0, y, 0), np.array([0.75, 0, 0.66]), np.array([0.66, 0, -0.75])
            )
            self.hands[side].append(replace(hold, off=np.array([-0.07, 0, 0.12]) * self.leg, splay=0.5))
        self._up_the_wall(catches, hanging, pressed, support)
        self.looks.append((0.0, catches, self.at(0.1, 0, 0.1)))
        self._mantle(pressed, support, (turns[0] + 0.27, turns[1] + 0.27))
        return self._toes_down(self._up(flights=((springs, catches),)), leaving=True)

    def _up_the_wall(self, catches: float, hanging: float, pressed: float, support: float) -> None:
        """The feet walk up it in turn, each from under the hips until its leg is straight."""
        keys = [key for key in self.keys if key.time >= catches]
        hips = [*((key.hips[2] - self.ledge.height) / self.leg for key in keys), support]
        times = [*(key.time for key in keys), pressed]
        for side, y, steps in ((self.trail, -0.11, 2), (self.lead, 0.13, 1)):
            dangling = Pass(catches + 0.02, self.at(-0.33, y, hanging - 0.95), heel=0.7)
            height = support - _WALL_REACH - steps * _WALL_STEP
            start, stop = np.interp(height + np.array([0.55, 1.0]), hips, times)
            start = max(start, catches + 0.2)
            if np.isfinite(wall := self._wall(height)) and height > self.floor + 0.25 and stop > start + 0.2:
                if start > catches + 0.35:
                    self.feet[side].append(dangling)
                self.on_the_wall(side, start, stop, wall, y, height)
            else:
                self.feet[side].append(dangling)
        last = self.feet[self.trail][-1]
        free = last.stop if isinstance(last, Hold) else last.time
        self._trail_on_the_wall(max(float(np.interp(support - 0.35, hips, times)), free + 0.42), pressed, support)

    def looking_down(self, climbing: Climbing) -> Climbing:
        """It minds the edge as it backs to it, and the floor before it lets go."""
        plan = climbing.plan
        lets_go, lands = plan.flights[0]
        looks = (0.0, 1.6, self.at(0.1, 0.3, 0)), (lets_go - 0.45, lands + 0.1, self.at(-0.3, 0.45, self.floor))
        return replace(climbing, plan=replace(plan, looks=looks))

    def _toes_down(self, climbing: Climbing, leaving: bool) -> Climbing:
        def tipped(foot: Limb) -> Limb:
            return replace(foot, heels=(_TOES_DOWN, foot.heels[1]) if leaving else (foot.heels[0], _TOES_DOWN))

        return replace(climbing, plan=replace(climbing.plan, feet=tuple(map(tipped, climbing.plan.feet))))

    def _facing_out(self) -> None:
        """From here on, the side of the leading foot is as it is seen by a body that faces away from the top."""
        self.out = -self.out

    def _to_the_edge(self, x: float, stop: float, heel: float = 0.5) -> None:
        step = foot_hold(self.character, 0.85, stop, self.at(x, -0.1, 0), np.pi)
        self.feet[self.trail].append(replace(step, heels=(-0.1, 0.0, heel)))
        self.looks.append((0.0, stop, self.at(-0.7, 0, self.floor)))

    def hopped_down(self) -> Climbing:
        """It steps to the edge, lowers itself on that leg, and lets the other lead."""
        self._facing_out()
        drops = 1.5
        self._to_the_edge(0.04, drops - 0.03)
        self.leaves[self.lead] = 0.98
        self.key(0.85, (0.55 * self.stand, 0, 0.96 * self.standing), 0.15, 0.15)
        self.key(1.22, (0.17, -0.06, 0.84), 0.55 * figures.CROUCH_LEAN, 0.3)
        self.key(drops, (-0.1, -0.03, max(0.84, self.hips + 0.2)), 0.4, 0.3)
        self.feet[self.lead].append(Pass(1.3, self.at(-0.12, 0.12, 0.06), heel=0.3))
        for side in range(2):
            self.carry(side, 1.15, -0.1, 0.3, -0.85)
        return self._dropped(drops, -0.62, late=0.1)

    def sat_and_dropped(self) -> Climbing:
        """It squats at the edge on to a hand, sits with its legs over, and pushes off."""
        self._facing_out()
        self.stand = min(self.stand, max(_BY_THE_EDGE, self.room))
        sits = 2.3
        pelvis, thigh = outlines_of(self.character)[[0, self.character.stance.legs[0][0]]]
        seat = max(-(pelvis @ pitch(0.2))[:, 2].min(), -thigh[:, 0].min()) / self.leg
        drops = sits + 0.7
        self._to_the_edge(0.07, 1.75, heel=0.1)
        self.leaves[self.lead] = 1.42
        self.key(0.85, (0.85 * self.stand, 0, 0.9 * self.standing), 0.25, 0.25)
        self.key(1.42, (0.54, -0.04, 0.48), 1.0, 0.8)
        self.key(1.82, (0.44, -0.02, seat + 0.19), 0.7, 0.9)
        self.key(sits, (0.19, 0, seat + 0.015), 0.45, 0.9)
        self.key(sits + 0.33, (0.16, 0, seat), 0.48, 0.9)
        self.key(drops - 0.16, (0.0, 0, seat + 0.02), 0.2, 0.7)
        self.key(drops, (-0.18, 0, seat - 0.02), 0.1, 0.4)
        wide = min(self.apart + 0.06, self.widest + 0.03)
        self.palm(self.trail, 1.4, drops - 0.12, 0.09, -wide, np.pi + 0.25 * self.out)
        self.palm(self.lead, 1.6, drops - 0.12, 0.09, wide, np.pi - 0.25 * self.out)
        for side, y, time in ((self.lead, 0.13, 1.8), (self.trail, -0.13, 2.08)):
            self.feet[side].append(Pass(time, self.at(-0.27, y, 0.09), heel=0.2))
            self.feet[side].append(Pass(sits + 0.2 + 0.15 * (y < 0), self.at(-0.36, y, -0.5), heel=0.4))
        self.looks.append((sits, drops, self.at(-0.8, 0, self.floor)))
        rest = Rest(sits + 0.1, sits + 0.3, 0, self.at(0.18, 0, seat - 0.01))
        climbing = self._dropped(drops, -0.6, late=0.03)
        return replace(climbing, plan=replace(climbing.plan, rests=(rest,)))

    def _dropped(self, drops: float, x: float, late: float) -> Climbing:
        """From the last key it falls. The trailing foot lands this much later."""
        x = min(x, self.back - 0.1)
        height = (self.keys[-1].hips[2] - self.ledge.height) / self.leg - self.hips + _READY
        flight, speed = self._falling(height)
        lands = drops + max(flight, _LEAST_FLIGHT)
        depth, lean, giving = self._squat(speed)
        self.key(lands, (x + 0.14, 0, self.hips - _READY), 0.3, 0.2)
        self.key(lands + giving, (x + 0.12, 0, self.hips - depth - _READY / 2), lean, 0.5)
        self.key(lands + giving + 0.5, (x + 0.03, 0, self.hips - 0.2 * depth), 0.4 * lean, 0.2)
        self.arrives[self.lead] = lands
        self.arrives[self.trail] = lands + late
        for side in range(2):
            place = self.at(x - 0.04, 0.12 if side == self.lead else -0.12, self.floor + speed * _BRAKING / 2)
            self.feet[side].append(Pass(self.arrives[side] - _BRAKING, place, heel=_TOES_DOWN))
            # The arms trail the fall, the one opposite the leading foot more, and then swing down in front.
            more = float(side == self.trail)
            self.carry(side, lands - 0.03 * more, 0.1 + 0.3 * more, 0.62, -0.5 + 0.32 * more, splay=0.4)
            self.carry(side, lands + giving + 0.08 + 0.1 * more, 0.4 + 0.22 * more, 0.28, -0.75 + 0.15 * more)
        self.looks.append((drops, lands + giving, self.at(x - 0.9, 0, self.floor)))
        self.keys = [_turned_round(key) for key in self.keys]
        first = self.at(self.stand, 0, 0)
        climbing = self.climbing(first, self.at(x, 0, self.floor), self.solids, np.pi, flights=((drops, lands),))
        return self._toes_down(climbing, leaving=False)


def _turned_round(key: Key) -> Key:
    return replace(key, heading=np.pi)
