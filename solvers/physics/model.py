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
WINDOW = 6  # ticks
WINDOW_SECONDS = WINDOW * TICK
SERVO_LAG = 1 / 36  # seconds by which a joint trails its target
REFERENCE_MASS = 70.0
WEIGHT = REFERENCE_MASS * GRAVITY
ABSENT, ASLEEP, AWAKE = -1, 0, 1  # what a loose thing may be
THING_STATE = 14  # numbers: its centre, xyzw, velocity and spin, and one of those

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
    def state_size(self) -> int:
        return int(13 + np.where(self.hinges, 2, 7)[1:].sum())

    @property
    def feet(self) -> Array:
        return np.flatnonzero(self.kinds == "foot")

    @property
    def ends(self) -> Array:
        return np.flatnonzero(np.isin(self.kinds, ("foot", "hand")))


def _none(*shape: int, kind: type = float) -> Callable[[], Array]:
    return lambda: np.zeros((0, *shape), dtype=kind)


@dataclass(frozen=True, eq=False)
class Loose:
    """Things that can be knocked about. The frame of each is at its centre of mass, on its principal axes."""

    names: Array = field(default_factory=_none(kind=str))  # (thing), like all but the last three
    masses: Array = field(default_factory=_none())
    inertias: Array = field(default_factory=_none(3))
    frictions: Array = field(default_factory=_none())
    hulls: Array = field(default_factory=_none(0, 3))  # (thing, point, xyz)
    homes: Array = field(default_factory=_none(13))  # its centre, xyzw, velocity and spin while it sleeps
    is_held: Array = field(default_factory=_none(kind=bool))  # it is absent at first
    balls: Array = field(
        default_factory=_none(5)
    )  # (ball, thing and xyz and radius) at the corners, as the doll's soles have
    movers: Array = field(default_factory=_none(kind=int))  # the things that move in their sleep
    paths: Array = field(default_factory=_none(0, 13))  # (mover, step, as a home)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def first_state(self) -> Array:
        rows = np.zeros((len(self), THING_STATE))
        rows[:, -1] = np.where(self.is_held, ABSENT, ASLEEP)
        return rows.ravel()


@dataclass(frozen=True, eq=False)
class Scenery:
    """Solids to collide with, each a stretch of `triangles`."""

    has_plane: bool  # z = 0
    friction: float  # of that plane
    points: Array = field(default_factory=_none(3))
    triangles: Array = field(default_factory=_none(3, kind=int))
    owners: Array = field(default_factory=_none(kind=int))  # (triangle): its solid
    names: Array = field(default_factory=_none(kind=str))  # (solid), like those below
    is_convex: Array = field(default_factory=_none(kind=bool))
    frictions: Array = field(default_factory=_none())
    spans: Array = field(default_factory=_none(2, kind=int))  # the ticks in which it is there
    movers: Array = field(default_factory=_none(kind=int))  # the solids that move
    paths: Array = field(default_factory=_none(0, 13))  # (mover, step, place and xyzw and velocities)
    gravity: float = GRAVITY  # m/s², which a change of size and clock leaves as it is
    loose: Loose = field(default_factory=Loose)  # as solids, they are numbered on from the others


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


@dataclass(frozen=True, eq=False)
class Trial:
    """All that a worker needs."""

    doll: Doll
    scenery: Scenery
    script: Script
    aims: Aims


@dataclass(frozen=True, eq=False)
class Rollout:
    """Some windows, simulated. All but the last member have a row per edge."""

    offsets: Array
    states: Array
    errors: Array
    links: Array
    touches: Array  # (contact, tick and link and point and normal and force and grip)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def after_first(self, tick: int) -> "Rollout":
        """Without its first window, which ends on this tick."""
        touches = self.touches[self.touches[:, 0] >= tick]
        return Rollout(self.offsets[1:], self.states[1:], self.errors[1:], self.links[1:], touches)

    def then(self, other: "Rollout") -> "Rollout":
        return Rollout(
            offsets=np.concatenate([self.offsets, other.offsets[1:]]),
            states=np.concatenate([self.states, other.states[1:]]),
            errors=np.concatenate([self.errors, other.errors[1:]]),
            links=np.concatenate([self.links, other.links[1:]]),
            touches=np.concatenate([self.touches, other.touches]),
        )


@dataclass(frozen=True, eq=False)
class Footage:
    """Some steps in full."""

    links: Array  # (step, link, 13), from before the first
    contacts: Array  # (contact, step and link and solid and force and the normal's z)
    things: Array  # (row, step and thing and centre and xyzw), of those that are awake
    ends: Array  # (window, number): the state after each

    @classmethod
    def joined(cls, parts: list["Footage"]) -> "Footage":
        return cls(
            links=np.concatenate([parts[0].links[:1], *(each.links[1:] for each in parts)]),
            contacts=np.concatenate([each.contacts for each in parts]),
            things=np.concatenate([each.things for each in parts]),
            ends=np.concatenate([each.ends for each in parts]),
        )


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
