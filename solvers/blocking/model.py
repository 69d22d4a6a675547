"""What the animator has blocked, and what the steps are planned from."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import UP, Array
from ..motion.model import Motion
from ..world.terrain import Terrain

HANDS = slice(2, 4)  # of the limbs, after the two feet
SAME_PLACE = 0.02  # metres on a body of reference size: a limb that moves by less, and turns by less, stays planted
LOW = 0.4  # in legs: an obstacle that is no higher is stepped on or over
SAME_TURN = np.radians(5)


@dataclass(frozen=True, eq=False)
class Blocked:
    poses: Motion  # a row to each key
    frames: Array  # (key), of the scene
    is_whole: Array  # (key): it keys the hips or the legs. The others pose only the upper body
    marks: Array  # (key, limb): 1 where the animator has marked it planted, and -1 free

    def take(self, keys: Array | slice) -> "Blocked":
        return Blocked(self.poses.take(keys), self.frames[keys], self.is_whole[keys], self.marks[keys])


@dataclass(frozen=True, eq=False)
class Moment:
    """How the body is on the ground at one time: in a key pose, or as it takes off or lands."""

    time: float
    place: complex  # where it would stand
    heading: float
    down: Array  # (side): the foot has a print
    feet: Array  # (side, xyz): that print, or the ground under a foot in the air
    toes: Array  # (side): their headings
    stayed: Array = field(default_factory=lambda: np.zeros(2, dtype=bool))  # on the print of the moment before
    velocity: complex = 0j
    stands: bool = True  # on both feet, of which either may go next
    last: int = 0  # otherwise, the foot that has landed last
    progress: float = 0.5  # and the share that has passed of its time on two feet, on one, or on none
    lifted: float = 0.0  # how high the higher sole is
    is_low: bool = False  # it sits, kneels or squats, and must rise before it steps
    is_crouched: bool = False  # over its feet, as for a jump
    repeats: bool = False  # the pose before, wherever that was
    is_borne: bool = False  # by something else than its feet, whose prints are only where it would get up
    flight: float = np.nan  # in the air: how much higher its centre of mass is than when it leaves the ground at z = 0
    takes_off: bool = False  # it is in the air until the next moment
    is_posed: bool = False  # the feet in the air are where the animator has them, and show where their steps go

    @property
    def level(self) -> float:
        return float(self.feet[self.down if self.down.any() else slice(None), 2].min())

    @property
    def point(self) -> Array:
        return np.array([self.place.real, self.place.imag, self.level])


@dataclass(frozen=True, eq=False)
class Underfoot:
    """The ground, with those obstacles that are no higher than `highest`."""

    ground: Terrain
    obstacles: Terrain
    highest: float = np.inf

    def heights(self, points: Array) -> Array:
        tops = self.obstacles.heights(points)
        return np.maximum(self.ground.heights(points), np.where(tops < self.highest, tops, -np.inf))

    def tops(self, points: Array) -> Array:
        return np.maximum(self.ground.tops(points), self.heights(points))

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        return self.ground.first_hit(origin, direction)

    def under(self, points: Array, reach: float) -> Array:
        """Looks from this far above them. Where there is no ground, it is taken to be at their own height."""
        heights = self.heights(points + reach * UP)
        return np.where(np.isfinite(heights), heights, points[..., 2])
