"""What a beat is given, and what it gives. Frames are the scene's, and all else is in metres, seconds and radians."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from ..acting.handover import Handover
from ..arrays import Array
from ..character.model import Character
from ..footprints.style import Style
from ..manipulation.grips import Grip
from ..manipulation.items import Item
from ..motion.model import Motion
from ..motion_graph.library import Library
from ..physics.things import Knock
from ..retarget.clip import Clip


class Posture(IntEnum):
    STANDING = 0
    SEATED = 1
    LYING = 2


@dataclass(frozen=True, eq=False)
class Behaviours:
    """What the planner may use, and how hard it looks."""

    costs: dict[str, float]  # of those that are turned on
    own: tuple[tuple[str, Clip], ...] = ()
    pace: float = 1.0
    budget: int = 200_000  # states
    is_hasty: bool = False  # as in a crowd: a plan that is nearly the cheapest will do


@dataclass(frozen=True, eq=False)
class Actor:
    """What all the beats of a take share."""

    name: str
    character: Character  # with what it wears and holds on its bones in its outlines
    style: Style
    rate: float  # frames per second
    library: Library
    library_digest: str  # equal for libraries that give the same graph, and "" for none
    behaviours: Behaviours
    items: dict[str, Item] = field(default_factory=dict)  # by id: each item of the take, where no beat has moved it


@dataclass(frozen=True, eq=False)
class Place:
    """Where an object is over time. It stays as it is on its last sample."""

    name: str  # as a sentence calls it, such as 'goal "Mark"'
    frames: Array  # (sample)
    points: Array  # (sample, xyz)
    facings: Array  # (sample): the way that its front points
    radius: float = 0.0  # of its body if it is a character, whose feet are at `points`


@dataclass(frozen=True, eq=False)
class State:
    """All that a beat needs to know of what came before it."""

    frame: int
    poses: Motion  # the frame before and this one, with their contacts and fingers
    is_posed: bool = True  # a rest pose is no pose to start from: only its place counts
    is_opening: bool = False  # nothing plays before it, so a beat with a place of its own may begin there
    posture: Posture = Posture.STANDING
    held: dict[str, Grip] = field(default_factory=dict)  # by the item's id
    moved: dict[str, Item] = field(default_factory=dict)  # by id: the items that beats have moved, as they are now
    handled: tuple[str, ...] = ()  # the items that the beat which ends here has itself picked up or put down
    course: Array | None = None  # (xyz and heading): where the segment's course has ended, for the next to go on from
    way_out: Array | None = None  # (xyz and heading): where to step to after rising, from a seat at a table
    sideways: Motion | None = None  # one row: how it sat before it swung its legs under a table
    away: tuple[str, ...] = ()  # the items that other characters have, or that are in nobody's way


@dataclass(frozen=True, eq=False)
class Onward:
    """How the next beat wants to begin. The default is the end of the take."""

    speed: float = 0.0  # at which it would go on, or 0 if it begins standing
    toward: Array | None = None  # (xyz): where it heads first
    state: State | None = None  # its first two rows as `poses`, if they cannot change
    frame: int | None = None  # on which it begins, if that is fixed
    is_followed: bool = False


@dataclass(frozen=True, eq=False)
class PropMotion:
    first: int  # the row of the segment's motion that it begins on
    matrices: Array  # (row, 4, 4): the item's own, in the world
    grip: Grip | None = None  # by which it is held on those rows


@dataclass(frozen=True, eq=False)
class Spell:
    """The time for which a beat has an item in hand, in frames from the beat's start."""

    grip: Grip
    first: int
    last: int | None  # None if the beat ends with it in hand
    left: Item  # as the beat leaves it


@dataclass(frozen=True, eq=False)
class Segment:
    """The motion of one beat. Its first row is the pose of the state that it starts from, unless it cuts."""

    motion: Motion
    course: Array  # (row, xyz): the smooth path on the ground, which the root or the object takes over
    headings: Array  # (row)
    end: State
    props: dict[str, PropMotion] = field(default_factory=dict)  # by the item's id
    behaviours: list[tuple[str, int]] = field(default_factory=list)  # with the row that each begins on
    notes: list[str] = field(default_factory=list)
    still_before: int = 0  # frames for which the first row is held, so that a long wait costs nothing
    still_after: int = 0  # and the last
    kept: int = 0  # this many rows after the first are keys that exist already, and are not keyed again
    phases: Array = field(default_factory=lambda: np.zeros(0))  # (row): the sample of a cycle shown, or NaN
    tucks: Array = field(default_factory=lambda: np.zeros(0))  # (row): 1 draws a held item to the chest, -1 aside
    table: float = -np.inf  # the height of one that it ends at, over which it holds things
    acted: tuple[int, int] = (0, 0)  # the start and the stop of the rows in which a clip's arms may mean something
    figures: dict[str, float] = field(default_factory=dict)  # such as the speed of a cycle
    knocks: list[Knock] = field(default_factory=list)  # of loose things, which may go on after its end
    handover: Handover | None = None  # what it has agreed with another character
