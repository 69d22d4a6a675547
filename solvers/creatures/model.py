"""The body plan of a creature. Its figure is its rest pose, facing +X, with the origin on the ground under it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import GRAVITY, Array
from ..skeleton import Skin

_DRAWN_IN = 0.24


@dataclass(frozen=True, eq=False)
class Leg:
    links: tuple[int, ...]  # the parts that bend, from the top down
    paw: int  # the part that lies on the ground, or -1 if the last link stands on its tip
    blade: int  # a part above the links that swings with them, or -1
    side: int  # 1 for left, -1 for right
    pair: int  # counted from the rear
    is_fore: bool  # it carries the shoulders, and not the hips
    is_sprawled: bool  # it lies out to the side, as a spider's does
    rolls: bool  # it has a paw that lies flat and rolls off its toe
    joints: Array  # (link and end, xyz). The end is the paw's joint, or the tip
    hinge: Array  # (xyz): a positive turn about this bends a knee
    bends: Array  # (inner joint): radians about the hinge at rest
    gives: Array  # (inner joint): how much each bends as the leg shortens, with the sign of its bend
    folds: Array  # (inner joint): radians that it adds in the middle of a swing
    sole: Array  # (xyz): the middle of what it stands on
    toe: float  # how far ahead of that it rolls off
    width: float  # of the foot
    ends: tuple[float, float]  # how far its back and its front are ahead of the sole
    skin: Skin  # of the foot and above it, whose bones are parts

    @property
    def stand(self) -> complex:
        """Where its sole belongs. One that sprawls is drawn in, to have some reach to spare."""
        x, y, _ = self.sole + self.is_sprawled * _DRAWN_IN * (self.joints[0] - self.sole)
        return complex(x, y)

    @property
    def height(self) -> float:
        return float(self.joints[0, 2])

    @property
    def foot(self) -> int:
        """The part that touches the ground."""
        return self.paw if self.paw >= 0 else self.links[-1]

    @cached_property
    def is_foot(self) -> Array:
        """Which of its skin is the foot's, and not the shank's."""
        heights = self.skin.points[:, 2]
        return heights < self.sole[2] + 0.4 * np.ptp(heights) + 1e-9


@dataclass(frozen=True, eq=False)
class BodyPlan:
    legs: tuple[Leg, ...]  # in pairs from the rear, left first
    trunk: tuple[int, ...]  # parts, like those below
    shares: Array  # (trunk part): 0 at the hips and 1 at the shoulders
    neck: tuple[int, ...]  # with the head last
    tail: tuple[int, ...]
    carried: dict[int, Array]  # by part: the turn of a folded wing or a lowered arm, against the trunk
    has_wings: bool
    size: float  # the height of the hips, or the reach of legs that sprawl
    extent: Array  # (low and high, xyz) of the skin, without the tail and the wings

    @property
    def girdles(self) -> list[list[int]]:
        """The hind legs and, if there are any, the fore legs."""
        found = [[at for at, leg in enumerate(self.legs) if leg.is_fore == is_fore] for is_fore in (False, True)]
        return [each for each in found if each]

    @property
    def rests(self) -> Array:
        """(girdle, xyz): the middle of the tops of its legs."""
        return np.array([np.mean([self.legs[at].joints[0] for at in each], axis=0) for each in self.girdles]) * (
            1,
            0,
            1,
        )

    @property
    def is_stiff(self) -> bool:
        """Whether its head and its abdomen go as one with its trunk, as a spider's do."""
        return self.legs[0].is_sprawled and len(self.legs) > 4

    def stride_leg(self, leg: Leg) -> float:
        """The height of an upright leg that would step as far as this one."""
        return 0.6 * self.size if leg.is_sprawled else leg.height

    def name_of(self, at: int) -> str:
        side = ("left", "right")[at % 2]
        pairs = {2: [side], 4: [f"{side} hind", f"{side} fore"]}.get(len(self.legs))
        return pairs[at // 2] if pairs else f"{side} {at // 2 + 1}"

    @property
    def span(self) -> float:
        """From the hind feet to the fore feet."""
        return float(np.ptp([np.mean([self.legs[at].sole[0] for at in each]) for each in self.girdles]))

    @property
    def beat(self) -> float:
        """Seconds: every time of a creature goes with the swing of a pendulum of its size."""
        return float(np.sqrt(self.size / GRAVITY))

    def speed_at(self, froude: float) -> float:
        return float(np.sqrt(froude * GRAVITY * self.size))
