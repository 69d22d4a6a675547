"""What the plans of all climbs share: the body's measures, and getting from the edge to standing on top."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import UP, Array
from ..character.model import Character
from ..manipulation.grasping import Grasp, grasp, hand_turn
from ..packing import digest
from ..recent import Recent
from ..rotations import pitch
from .clambering import Hold, Key, Limb, Pass, Plan, Solid, foot_hold, palm_hold
from .ledges import Ledge

FIRST_LIFT = 0.4  # seconds from standing, in which the weight shifts before a foot leaves
STAGGER = 0.06  # in legs: by which each foot is ahead of its stand or behind it, in the end
SETTLING = 0.5  # seconds after the last step
_STAND = 0.6  # in legs from the edge, given room

_grasps = Recent[Grasp](24)


@dataclass(frozen=True, eq=False)
class Climbing:
    """In the axes of a ledge."""

    plan: Plan
    first: Array  # (xyz and heading) of the stand that it begins on
    last: Array  # likewise

    def reversed(self) -> "Climbing":
        return Climbing(self.plan.reversed(), self.last, self.first)


class Planner:
    """Gathers a plan. Places are in legs from the top edge, with Y toward the side of the leading foot."""

    def __init__(self, character: Character, ledge: Ledge, lead: int) -> None:
        stance = character.stance
        self.character = character
        self.leg = character.leg
        self.ledge = ledge
        self.lead = lead
        self.trail = 1 - lead
        self.out = 1 - 2 * lead
        self.floor = -ledge.height / self.leg
        self.standing = 0.99 + character.soles[0].ankle[2] / self.leg  # the height of the hips
        self.trunk = stance.figure.heads[stance.arms[0][0], 2] / self.leg
        self.arm = sum(stance.lengths(stance.arms[0])) / self.leg
        self.shoulder = stance.figure.heads[stance.arms[0][0], 1] / self.leg
        self.stand = min(_STAND, 0.55 * ledge.depth / self.leg)
        self.keys: list[Key] = []
        self.feet: list[list[Hold | Pass]] = [[], []]
        self.hands: list[list[Hold | Pass]] = [[], []]
        self.leaves = [FIRST_LIFT, FIRST_LIFT]
        self.arrives = [0.0, 0.0]
        self.looks: list[tuple[float, float, Array]] = []

    def at(self, x: float, y: float, z: float) -> Array:
        return np.array([x, self.out * y, z]) * self.leg + self.ledge.height * UP

    def key(
        self, time: float, hips: tuple[float, float, float], lean: float, curl: float = 0.0, **angles: float
    ) -> None:
        """The other angles are as for a left foot that leads."""
        self.keys.append(
            Key(time, self.at(*hips), lean, curl, **{name: self.out * each for name, each in angles.items()})
        )

    def palm(self, side: int, start: float, stop: float, x: float, y: float, heading: float = 0.0) -> None:
        self.hands[side].append(palm_hold(self.character, side, start, stop, self.at(x, y, 0), heading))

    def carry(self, side: int, time: float, x: float, out: float, z: float, splay: float = 0.2) -> None:
        """Passes a free hand through a place that is given in arm lengths from its shoulder."""
        place = np.array([x, (1 - 2 * side) * out, z]) * self.arm * self.leg
        self.hands[side].append(Pass(time, place, is_carried=True, splay=splay))

    def grip(self, side: int, start: float, stop: float, solid: Solid, point: Array, along: Array, palm: Array) -> Hold:
        """Returns a hand closed on the solid. It is found once for each section and way of holding that."""
        turn = hand_turn(self.character, side, along, palm)
        middle = solid.axes @ ((solid.centre - point) @ solid.axes * (1, 0, 1))
        half = np.array([solid.half[0], self.leg, solid.half[2]])
        section = Solid(middle.round(4), solid.axes.round(4), half.round(4), round(solid.radius, 4))
        turn = turn.round(6)
        key = digest(self.character, side, section, turn)
        held = _grasps.get(key, lambda: grasp(self.character, side, section.distances, np.zeros(3), turn))
        off = 0.2 * self.leg * held.off
        return Hold(start, stop, held.wrist + point, held.turn, off, splay=0.3, closed=held.closed, ready=held.ready)

    def on_the_wall(self, side: int, start: float, stop: float, x: float, y: float, z: float) -> None:
        hold = Hold(start, stop, self.at(x, y, z), pitch(-np.pi / 2), np.array([-0.12 * self.leg, 0, 0]), splay=0.35)
        self.feet[side].append(replace(hold, heels=(1.0, 1.0, 1.25)))

    def top_out(
        self,
        time: float,
        x: float,
        y: float,
        splay: float,
        lowest: float = -np.inf,
        bow: float = 1.0,
        longer: float = 0.0,
    ) -> float:
        """The leading foot lands here at this time, and the body rises over it and steps to its stand.

        The hips are no lower than `lowest`, and `bow` scales the lean, and the weight takes `longer` seconds to get
        over the foot. Returns when the other foot is at the edge.
        """
        step = foot_hold(self.character, time, time + longer + 1.25, self.at(x, y, 0), self.out * splay / 2)
        time += longer
        self.feet[self.lead].append(replace(step, splay=splay, heels=(0.25, 0.0, 0.5)))
        self.key(
            time + 0.38, (x - 0.24, 0.45 * y, max(0.55, lowest + 0.12)), 1.25 * bow, 0.9 * bow, bank=0.04, hike=0.1
        )
        self.key(time + 0.8, (x - 0.03, 0.6 * y, max(0.8, lowest + 0.25)), 0.8 * bow, 0.5 * bow, hike=-0.05)
        self.key(time + 1.25, (0.3 * x + 0.7 * self.stand - 0.05, 0.15 * y, 0.96 * self.standing), 0.27 * bow, 0.15)
        self.feet[self.trail].append(Pass(time + 0.72, self.at(-0.1, -0.1, 0.07), heel=0.9))
        self.arrives[self.trail] = time + 1.12
        self.arrives[self.lead] = time + 1.72
        self.carry(self.lead, time + 1.05, 0.4, 0.15, -0.8)
        self.carry(self.trail, time + 0.95, -0.02, 0.25, -0.9)
        self.looks.append((time + 0.6, time + 1.4, self.at(3.0, 0, 0.9)))
        return time + 0.72

    def climbing(self, first: Array, last: Array, solids: list[Solid], heading: float = 0.0, **more: Any) -> Climbing:
        seconds = max(max(self.arrives) + SETTLING, self.keys[-1].time + 0.45)
        plan = Plan(
            seconds=seconds,
            keys=tuple(self.keys),
            feet=tuple(Limb(*each) for each in zip(self.leaves, map(tuple, self.feet), self.arrives, strict=True)),
            hands=tuple(Limb(0.0, tuple(each), seconds) for each in self.hands),
            solids=tuple(solids),
            looks=tuple(self.looks),
        )
        return Climbing(replace(plan, **more), np.r_[first, heading], np.r_[last, heading])
