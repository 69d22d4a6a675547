"""What a simulation is made of. All of it is plain arrays, so that it can be sent to a worker or saved.

Lengths, times and masses here are those of a body of reference size and mass, whatever the character's.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, get_type_hints

import numpy as np

from ..arrays import GRAVITY, Array

STEP = 1 / 120  # seconds
TICK = 2 * STEP  # how often the servos get a new target
SERVO_LAG = 1 / 36  # seconds by which a joint trails its target
REFERENCE_MASS = 70.0
WEIGHT = REFERENCE_MASS * GRAVITY

Request = tuple[Any, ...]  # the name of a method of `Simulator`, and its arguments
Run = Callable[[list[Request]], list[Any]]  # has workers answer them, in order


@dataclass(frozen=True, eq=False)
class Doll:
    """The simulated body. A link's frame is at its joint, with X left, Y back and Z up in the neutral stance.

    A joint's angles are a rotation vector from `zeros`. A hinge has only the first. Link 0 has no joint.
    """

    kinds: Array  # (link): "trunk", "head", "thigh" and so on
    parents: Array
    pivots: Array  # (link, xyz) in the parent's frame
    zeros: Array  # (link, 3, 3)
    low: Array  # (link, xyz)
    high: Array
    torques: Array  # (link), the most about each axis
    frictions: Array  # (link): the torque with which a limp joint resists
    masses: Array
    centres: Array  # (link, xyz)
    inertias: Array  # (link, xyz)
    hulls: Array  # (link, point, xyz)
    balls: Array  # (ball, link and xyz and radius). A link that has balls collides by them and not by its hull
    pairs: Array  # (pair, 2): links that collide with each other

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def hinges(self) -> Array:
        return np.isin(self.kinds, ("shin", "forearm"))

    @property
    def free(self) -> Array:
        """(link, xyz): the angles that exist."""
        return self.high > self.low

    @property
    def ends(self) -> Array:
        return np.flatnonzero(np.isin(self.kinds, ("foot", "hand")))


@dataclass(frozen=True, eq=False)
class Scenery:
    """Solids to collide with, each a stretch of `triangles`."""

    has_plane: bool  # z = 0
    friction: float  # of that plane
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    triangles: Array = field(default_factory=lambda: np.zeros((0, 3), dtype=int))
    owners: Array = field(default_factory=lambda: np.zeros(0, dtype=int))  # (triangle): its solid
    names: Array = field(default_factory=lambda: np.zeros(0, dtype=str))  # (solid), like those below
    is_convex: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))
    frictions: Array = field(default_factory=lambda: np.zeros(0))
    spans: Array = field(default_factory=lambda: np.zeros((0, 2), dtype=int))  # the ticks in which it is there
    movers: Array = field(default_factory=lambda: np.zeros(0, dtype=int))  # the solids that move
    paths: Array = field(default_factory=lambda: np.zeros((0, 0, 13)))  # (mover, step, place and xyzw and velocities)
    gravity: float = GRAVITY  # m/s², which a change of size and clock leaves as it is


@dataclass(frozen=True, eq=False)
class Script:
    """What is done to the body on each tick."""

    targets: Array  # (tick, link, xyz): the servos' angles, before any offset
    edges: Array  # the ticks at which windows meet, from 0 to the last
    pushes: Array  # (tick, link and force and the tick on which that push began)
    assist: float  # the most force on the pelvis that may help it along `pelvis`, in newtons
    pelvis: Array  # (tick, centre and xyzw)


@dataclass(frozen=True, eq=False)
class Aims:
    """What is wanted of the body at each edge. Its error there is a (place/turn/velocity/spin, link, xyz) vector."""

    links: Array  # (edge, link, centre and xyzw and velocity and spin)
    senses: Array  # (edge, quantity, error): what feedback and the model of the dynamics go by


@dataclass(frozen=True, eq=False)
class Trial:
    """All that a worker needs."""

    doll: Doll
    scenery: Scenery
    script: Script
    aims: Aims


@dataclass(frozen=True, eq=False)
class Controls:
    """The outcome of a search. Offsets run straight from one edge's to the next."""

    offsets: Array  # (edge, free angle)
    states: Array  # (edge, number): the body there, as `World.state` gives it
    limp_from: int  # the first window in which the servos are off, or the number of windows

    @property
    def windows(self) -> int:
        return len(self.offsets) - 1


def flatten(value: Any, prefix: str = "") -> dict[str, Array]:
    """A dataclass of arrays, numbers and other such dataclasses, as arrays by name."""
    found: dict[str, Array] = {}
    for each in fields(value):
        member, name = getattr(value, each.name), prefix + each.name
        found |= flatten(member, f"{name}.") if is_dataclass(member) else {name: np.asarray(member)}
    return found


def restore(kind: Any, arrays: Any, prefix: str = "") -> Any:
    """The inverse of `flatten`."""
    members = {}
    for name, hint in get_type_hints(kind).items():
        if is_dataclass(hint):
            members[name] = restore(hint, arrays, f"{prefix}{name}.")
        else:
            members[name] = hint(arrays[prefix + name]) if hint in (bool, int, float, str) else arrays[prefix + name]
    return kind(**members)
