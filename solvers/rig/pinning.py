"""A rig's pins as a problem for the whole-body solver, and how well the real rig has met them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm
from ..errors import FootworkError
from ..ik.footing import footing, pivoting
from ..ik.goals import Goal
from ..ik.knowledge import Surroundings
from ..ik.linkage import Poses
from ..ik.rules import Rules
from ..ik.whole_body import Problem
from ..rotations import blend, inverse, rotate, rotations_of, to_vectors
from ..world.model import Piece, Role, World
from ..world.terrain import Surfaces, Terrain
from .editing import bones_to_record
from .performance import Performance
from .pin_grips import Closing, closed_bones, closing_on, with_closed_fingers
from .rigging import Rigging

_MISSED = 0.0011  # in body sizes
_TWISTED = np.radians(2)


@dataclass(frozen=True)
class Spot:
    """A point on a bone of the armature."""

    name: str
    along: float  # from its head, in the armature's units
    joint: int  # the bone whose joint moves it


@dataclass(frozen=True)
class Pin:
    spot: Spot
    handle: str
    holds_place: bool
    holds_turn: bool
    priority: int
    carrier: Spot | None  # the part of the same body that its handle rides on
    grips: bool = False  # a hand closes on what its palm lies on
    target: tuple[Piece, ...] = ()  # the meshes that its handle moves with, if it grips


def spot_on(rigging: Rigging, name: str, at_tail: bool) -> Spot:
    return Spot(name, rigging.bones[name].length * at_tail, rigging.body.holder(rigging.bone_for(name)))


def carrier_spot(rigging: Rigging, held: Spot, carrier: str) -> Spot | None:
    bone = rigging.stand_ins.get(carrier, -1)
    if bone < 0 or (joint := rigging.body.holder(bone)) < 0:
        return None
    if held.joint in rigging.body.skeleton.lineage(joint):
        raise FootworkError(f'the target of the pin on "{held.name}" moves with that bone; choose another target.')
    return Spot(carrier, 0.0, joint)


@dataclass(frozen=True, eq=False)
class Pinning:
    rigging: Rigging
    pins: tuple[Pin, ...]
    look_at: str  # the object that the head turns to, or ""
    rules: Rules
    ccd_only: bool
    holds_feet: bool

    @property
    def looks(self) -> bool:
        return bool(self.look_at)

    @property
    def objects(self) -> list[str]:
        """Those that a performance must have among its others, in this order."""
        return [pin.handle for pin in self.pins] + ([self.look_at] if self.looks else [])

    def bones(self, *more: str) -> list[str]:
        """Those that a performance must have."""
        names = [spot.name for pin in self.pins for spot in (pin.spot, pin.carrier) if spot]
        return bones_to_record(self.rigging, [*more, *names])

    def problem(
        self,
        performance: Performance,
        terrain: Terrain,
        fade: Array,
        rate: float = 0.0,
        dragged: Spot | None = None,
        obstacles: Surfaces | None = None,
    ) -> tuple[Problem, list[Spot]]:
        """Returns the problem, and the spot of each of its goals.

        `fade` scales every influence. A pin that holds the `dragged` spot keeps only its rotation.
        """
        body = self.rigging.body
        poses = performance.poses(self.rigging)
        goals = []
        spots = []
        for spot in dict.fromkeys(pin.spot for pin in self.pins):
            for goal in self._merged(spot, performance, fade):
                if goal.target is None or not self.is_same(spot, dragged, performance):
                    goals.append(goal)
                    spots.append(spot)
        for at, pin in enumerate(self.pins):
            if pin.carrier and not dragged:  # the hand that carries a prop keeps its animation
                point = performance.point(pin.carrier.name, 0)
                shares = performance.influences[:, at] * fade
                still = np.broadcast_to(np.eye(3), (len(point), 3, 3))
                goals.append(
                    Goal(pin.carrier.joint, point, point, still, np.minimum(4 * shares, 1), pin.priority + 0.25)
                )
                spots.append(pin.carrier)
        if self.holds_feet and body.floats:
            standing = pivoting(body, poses, terrain, dragged.joint) if dragged else footing(body, poses, terrain, rate)
            for goal in standing:
                held = self._unless_pinned(goal, goals)
                if held.influences.any() and (held.target is not None or held.turn is not None):
                    goals.append(held)
                    spots.append(Spot(body.skeleton.names[goal.bone], 0.0, goal.bone))
        around = Surroundings(terrain, performance.others[:, -1, :3, 3] if self.looks else None, fade, obstacles)
        return Problem(body, poses, tuple(goals), self.rules, around, self.ccd_only), spots

    def closings(
        self, performance: Performance, solved: Poses, world: World, frames: Array, fade: Array
    ) -> list[Closing]:
        """Returns those of the hands that are pinned on a target or an obstacle, as the solver has posed them."""
        character = self.rigging.character
        if character is None:
            return []
        obstacles = [piece for piece in world.pieces if piece.role == Role.OBSTACLE]
        found = []
        for side, arm in enumerate(character.stance.roles.arms):
            holds = [
                (pin.target or obstacles, performance.influences[:, at] * fade)
                for at, pin in enumerate(self.pins)
                if pin.grips and pin.holds_place and pin.spot.joint == arm[2] and (pin.target or obstacles)
            ]
            if holds and (closing := closing_on(character, side, solved, holds, frames, world.rate)):
                found.append(closing)
        return found

    def moved_bones(self, problem: Problem, closings: Sequence[Closing]) -> list[int]:
        character = self.rigging.character
        return [*problem.linkage.tree.bones, *(closed_bones(character, closings) if character else ())]

    def closed(self, solved: Poses, closings: Sequence[Closing]) -> Poses:
        character = self.rigging.character
        return with_closed_fingers(character, solved, closings) if character and closings else solved

    def _unless_pinned(self, held: Goal, goals: list[Goal]) -> Goal:
        """A foot lets go of the ground as a pin takes it. One that is pinned where it stands still stays flat."""
        body = self.rigging.body
        foot = next(bone for bone in body.skeleton.lineage(held.bone) if bone in body.feet)
        for goal in (goal for goal in goals if goal.priority >= 0 and foot in body.skeleton.lineage(goal.bone)):
            if goal.turn is not None and goal.bone in body.skeleton.lineage(held.bone):
                held = replace(held, turn=None, target=held.target if held.bone == foot else None)
            if goal.target is not None:
                stays = norm(goal.target - goal.point).max() < 0.03 * body.size and goal.influences.min() == 1
                taken = np.minimum(4 * goal.influences, 1)
                held = replace(held, target=None) if stays else replace(held, influence=held.influences * (1 - taken))
        return held

    @staticmethod
    def is_same(a: Spot, b: Spot | None, performance: Performance) -> bool:
        return (
            b is not None and norm(performance.point(a.name, a.along) - performance.point(b.name, b.along)).max() < 1e-4
        )

    def _merged(self, spot: Spot, performance: Performance, fade: Array) -> list[Goal]:
        """Pins on one spot share it, so that one can fade into the next. Higher ones take their share first."""
        point = performance.point(spot.name, spot.along)
        goals = []
        for is_place in (True, False):
            chosen = [
                at
                for at, pin in enumerate(self.pins)
                if pin.spot == spot and (pin.holds_place if is_place else pin.holds_turn)
            ]
            priorities = np.array([self.pins[at].priority for at in chosen])
            shares = performance.influences[:, chosen]
            left = np.ones((len(point), 1))
            for priority in np.unique(priorities)[::-1]:
                level = priorities == priority
                shares[:, level] *= np.minimum(left / np.maximum(shares[:, level].sum(axis=1, keepdims=True), 1e-9), 1)
                left = left - shares[:, level].sum(axis=1, keepdims=True)
            if not shares.any():
                continue
            influence = np.where(left[:, 0] < 1e-6, 1, 1 - left[:, 0]) * fade
            shares = (shares + 1e-12) / (shares + 1e-12).sum(axis=1, keepdims=True)
            goal = Goal(spot.joint, point, None, None, influence, int(priorities.max()))
            if is_place:
                goals.append(replace(goal, target=(shares[:, None] @ performance.others[..., :3, 3][:, chosen])[:, 0]))
                continue
            turns = [self._turn_to(at, performance) for at in chosen]
            turn = turns[0]
            for count, other in enumerate(turns[1:], 1):
                share = shares[:, count] / shares[:, : count + 1].sum(axis=1)
                turn = blend(turn, other, share[:, None])
            goals.append(replace(goal, turn=turn))
        return goals

    def _turn_to(self, at: int, performance: Performance) -> Array:
        """From the bone to its handle. Blender takes a mirror out of a matrix by turning all three axes round."""
        bone = performance.world[:, performance.rows[self.pins[at].spot.name]]
        turn = rotations_of(performance.others[:, at]) @ inverse(rotations_of(bone))
        signs = np.linalg.det(turn).round()[:, None, None]
        if performance.influences[signs.ravel() == 0, at].any():
            raise FootworkError(
                f'"{self.pins[at].handle}" or its target is scaled to 0, so it has no rotation; '
                "key its Influence to 0 there."
            )
        return np.where(signs == 0, np.eye(3), turn * signs)

    def slips(
        self,
        problem: Problem,
        spots: list[Spot],
        solved: Poses,
        before: Performance,
        after: Performance,
        follow_props: bool = False,
    ) -> list[tuple[Array, Array]]:
        """For each goal, the shift and the turn that would take the real rig to where the solver has it.

        With `follow_props`, they also take it along with a handle that the body has carried off.
        """
        found = []
        for goal, spot in zip(problem.goals, spots, strict=False):
            change = solved.turns[:, goal.bone] @ inverse(problem.poses.turns[:, goal.bone])
            meant = solved.heads[:, goal.bone] + rotate(change, goal.point - problem.poses.heads[:, goal.bone])
            old, new = (rotations_of(each.world[:, each.rows[spot.name]]) for each in (before, after))
            shift = meant - after.point(spot.name, spot.along)
            turn = change @ old @ inverse(new)
            for at, pin in enumerate(self.pins):
                if follow_props and pin.spot == spot and pin.carrier and before.influences[0, at] > 0.5:
                    was = before.others[:, at]
                    now = after.others[:, at]
                    shift = shift + now[:, :3, 3] - was[:, :3, 3]
                    turn = rotations_of(now) @ inverse(rotations_of(was)) @ turn
            found.append((shift, turn))
        return found

    def complaint(self, after: Performance, frames: Array | None = None, counted: Array | slice = slice(None)) -> str:
        """A sentence about the worst pin that the rig does not meet, or ""."""
        misses, twists = np.zeros((2, len(after), len(self.pins)))
        for at, pin in enumerate(self.pins):
            if pin.holds_place:
                misses[:, at] = norm(after.point(pin.spot.name, pin.spot.along) - after.others[:, at, :3, 3])
            if pin.holds_turn:
                twists[:, at] = norm(to_vectors(self._turn_to(at, after)))
        holding = after.influences[:, : len(self.pins)] > 0.9999
        scores = np.zeros(misses.shape)
        scores[counted] = np.where(
            misses > _MISSED * self.rigging.body.size, 10 + misses, twists * (twists > _TWISTED)
        )[counted]
        scores *= holding
        if not scores.any():
            return ""
        frame, at = map(int, np.unravel_index(scores.argmax(), scores.shape))
        pin = self.pins[at]
        when = "" if frames is None else f" on frame {frames[frame]}"
        amount = f"{misses[frame, at]:.3f} m" if scores[frame, at] > 10 else f"{np.degrees(twists[frame, at]):.0f}°"
        rivals = [
            other
            for other, each in enumerate(self.pins)
            if other != at and holding[frame, other] and each.holds_place and each.priority >= pin.priority
        ]
        start = f'The pin on "{pin.spot.name}" misses by {amount}{when}'
        if self.ccd_only:
            return f"{start}, as CCD alone can drift; set Method to Full under Advanced."
        if not rivals:
            return f"{start}, beyond what the body's length and joint limits allow; move it nearer or loosen a limit."
        apart = norm(after.others[frame, :, :3, 3] - after.others[frame, at, :3, 3])
        rival = self.pins[max(rivals, key=lambda other: (scores[frame, other] > 0, apart[other]))]
        named = f'the pin on "{rival.spot.name}"'
        if rival.spot == pin.spot:
            named = f'another on that bone ("{pin.handle}" and "{rival.handle}")'
        return (
            f"{start}, because it conflicts with {named}; "
            "move one of them, or give the one that matters a higher priority."
        )
