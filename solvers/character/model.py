"""A character as the solvers see it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..arrays import GRAVITY, Array, norm
from ..creatures.model import BodyPlan
from ..motion.model import Motion
from ..packing import digest
from ..rotations import inverse, rotate
from ..skeleton import Skeleton, Skin
from .attire import Thing
from .roles import MASS_PARTS, Roles
from .sole import Sole

REFERENCE_LEG = 0.85


@dataclass(frozen=True)
class Limits:
    """The farthest that each joint goes from the neutral stance, in radians."""

    knee: float = np.radians(150)
    elbow: float = np.radians(145)
    toe: float = np.radians(50)
    hip_twist: float = np.radians(60)
    shoulder_swing: float = np.radians(120)
    spine_twist: float = np.radians(40)
    neck_turn: float = np.radians(65)
    split: float = np.radians(130)  # one thigh ahead of the other
    straddle: float = np.radians(115)  # between the thighs, sideways
    fold: float = np.radians(135)  # a thigh's lift and the lowest spine joint's bend, together


@dataclass(frozen=True, eq=False)
class Stance:
    """How a rig gets from its rest pose to the neutral stance, and which rigid part each bone belongs to.

    The neutral stance faces +X with flat feet and relaxed hands. Legs and arms hang straight down, and the middle of
    the hips is the origin. The figure is that stance with one bone per part, so solvers see every rig the same way.
    """

    rig: Skeleton
    roles: Roles
    upright: Array  # (3, 3): takes the rest pose's forward, left and up to X, Y and Z
    parts: Array  # (rig bone): the part that carries it, or -1
    posed: tuple[int, ...]  # the rig bones that get keys
    turns: Array  # (rig bone, 3, 3)
    heads: Array  # (rig bone, xyz)
    figure: Skeleton
    spine: tuple[int, ...]  # these and the rest index the figure, whose bone 0 is the pelvis
    neck: int
    head: int
    legs: tuple[tuple[int, ...], ...]  # left, then right
    arms: tuple[tuple[int, ...], ...]

    @property
    def chest(self) -> int:
        return self.spine[-1] if self.spine else 0

    @property
    def leaders(self) -> list[int]:
        """The rig bone that each part starts at. A toe that the rig lacks has the foot's."""
        first = {int(self.parts[bone]): bone for bone in self.posed[::-1]}
        return [first[part if part in first else self.figure.parents[part]] for part in range(len(self.figure))]

    def lengths(self, limb: tuple[int, ...]) -> tuple[float, float]:
        return self._links[limb[1]], self._links[limb[2]]

    @cached_property
    def _links(self) -> list[float]:
        """How far each part's head is from its parent's."""
        return norm(self.figure.links).tolist()


@dataclass(frozen=True, eq=False)
class Character:
    stance: Stance
    soles: tuple[Sole, ...]
    masses: Array  # (part), in kilograms
    centres: Array  # (part, xyz): each part's centre of mass, from its head
    girths: Array  # (part, xy): about half of each part's depth and width
    limits: Limits
    arm_spread: float  # how far the arms must hang from vertical to clear the hips
    outlines: Array  # (part, point, xyz): each part's outermost skin, from its head
    flanks: Array  # likewise: what those miss along a limb, which matters to a body that lies on it
    palms: tuple[Array, ...]  # per side: (point, xyz) of the hand's skin from the wrist, with the fingers open
    hand_skins: tuple[Skin, ...]  # those points with the bones that move them. A hand with no skin has none
    dressed_outlines: Array  # as `outlines`, with the solid things that it wears
    has_skin: bool  # on its trunk. Without, its bulk is a guess
    attire: dict[Thing, str]  # what was told from the body, to show to the animator
    gravity: float = GRAVITY  # m/s², under which it flies. On the ground it moves as it does on the Earth
    plan: BodyPlan | None = None  # of a creature, which has no soles and no arms. A person has none

    @property
    def creature(self) -> BodyPlan:
        """For code that only a creature comes to."""
        assert self.plan is not None
        return self.plan

    def under(self, gravity: float) -> "Character":
        return self if gravity == self.gravity else replace(self, gravity=gravity)

    @cached_property
    def digest(self) -> str:
        return digest([getattr(self, each.name) for each in fields(self) if each.name != "attire"])

    @cached_property
    def leg(self) -> float:
        """Hip to ankle, or the size of a creature."""
        if self.plan:
            return self.plan.size
        return float(np.mean([sum(self.stance.lengths(leg)) for leg in self.stance.legs]))

    @property
    def size(self) -> float:
        """Multiplies lengths measured on people."""
        return self.leg / REFERENCE_LEG

    @property
    def tempo(self) -> float:
        """Multiplies times and speeds measured on people: under one gravity both go with the root of size."""
        return float(np.sqrt(self.size))

    @property
    def hip_width(self) -> float:
        left, right = (self.stance.figure.heads[leg[0]] for leg in self.stance.legs)
        return float(norm(left - right))

    def part_masses(self) -> dict[str, float]:
        """Kilograms for each of MASS_PARTS, with left and right together."""
        kinds = np.array(self.stance.figure.names)
        return {kind: float(self.masses[kinds == kind].sum()) for kind in MASS_PARTS}

    def with_masses(self, wanted: dict[str, float]) -> "Character":
        now = self.part_masses()
        factors = [wanted[kind] / now[kind] if now.get(kind) else 1.0 for kind in self.stance.figure.names]
        return replace(self, masses=self.masses * factors)

    def turned(self, turn: Array) -> "Character":
        """As it would be measured if its rig were turned so in the world."""
        stance, rig = self.stance, self.stance.rig
        rig = replace(rig, heads=rig.heads @ turn.T, tails=rig.tails @ turn.T, axes=turn @ rig.axes)
        return replace(
            self, stance=replace(stance, rig=rig, upright=stance.upright @ turn.T, turns=stance.turns @ turn.T)
        )

    @cached_property
    def _mass_levers(self) -> Array:
        """(part, 3, 3 and xyz): takes the turns of a pose to its centre of mass."""
        carried = self.stance.figure.levers @ self.masses
        levers = (carried.reshape(-1, 3) + self.masses[:, None] * self.centres) / self.masses.sum()
        return np.einsum("pj,ik->pijk", levers, np.eye(3)).reshape(-1, 3)

    def centre_of_mass(self, motion: Motion) -> Array:
        """(frame, xyz), for a motion of the figure."""
        return motion.root + motion.turns.reshape(-1, len(self._mass_levers)) @ self._mass_levers

    def outline_points(self, motion: Motion) -> Array:
        """(frame, part, point, xyz), for a motion of the figure."""
        # Numpy is five times as quick with the long axis last in memory.
        points = motion.turns @ np.ascontiguousarray(self.outlines.swapaxes(1, 2))
        points += motion.heads()[..., None]
        return points.swapaxes(2, 3)

    def lying_points(self, motion: Motion) -> Array:
        """As `outline_points`, with the flanks."""
        return replace(self, outlines=np.hstack([self.outlines, self.flanks])).outline_points(motion)

    def figure_motion(self, heads: Array, turns: Array, rate: float) -> Motion:
        """The inverse of `bone_pose`, from the (frame, bone, ...) poses of the rig. It has no contacts yet."""
        stance, bones = self.stance, self.stance.leaders
        part_turns = turns[:, bones] @ inverse(stance.turns[bones])
        pivots = heads[:, bones] + rotate(part_turns, stance.figure.heads - stance.heads[bones])
        parents = np.maximum(stance.figure.parents, 0)
        offsets = rotate(inverse(part_turns[:, parents]), pivots - pivots[:, parents])
        return Motion(stance.figure, rate, pivots[:, 0], part_turns, np.zeros((len(heads), 2), dtype=bool), offsets)

    def whole_motion(self, heads: Array, turns: Array, rate: float) -> Motion:
        """Returns `figure_motion` with the details of the fingers and the other riders."""
        motion = self.figure_motion(heads, turns, rate)
        return replace(motion, details=self.details(turns, motion))

    def details(self, turns: Array, motion: Motion) -> dict[int, Array]:
        """The turns of fingers and other posed bones that ride on a part, as `Stance.turns` would have to be."""
        stance = self.stance
        riders = [bone for bone in stance.posed if bone not in stance.leaders]
        return {bone: inverse(motion.turns[:, stance.parts[bone]]) @ turns[:, bone] for bone in riders}

    def carried(self, heads: Array, turns: Array, before: Motion, after: Motion) -> tuple[Array, Array]:
        """The (frame, bone, ...) poses of the rig, each moved as its part has moved from `before` to `after`."""
        bones = np.flatnonzero(self.stance.parts >= 0)
        parts, heads, turns = self.stance.parts[bones], heads.copy(), turns.copy()
        change = (after.turns @ inverse(before.turns))[:, parts]
        heads[:, bones] = after.heads()[:, parts] + rotate(change, heads[:, bones] - before.heads()[:, parts])
        turns[:, bones] = change @ turns[:, bones]
        return heads, turns

    def bone_pose(self, motion: Motion, part_heads: Array, bone: int) -> tuple[Array, Array]:
        """A rig bone's turns from rest and its heads, given a motion of the figure and that motion's `heads()`."""
        stance = self.stance
        part = stance.parts[bone]
        turns = motion.turns[:, part]
        return turns @ stance.turns[bone], part_heads[:, part] + rotate(
            turns, stance.heads[bone] - stance.figure.heads[part]
        )
