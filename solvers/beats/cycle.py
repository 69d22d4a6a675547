"""Carrying a cycle along a path."""

from dataclasses import dataclass

from ..arrays import Array
from ..motion.model import Motion
from .model import Place


@dataclass(frozen=True, eq=False)
class Cycle:
    name: str
    period: Motion  # on the character, with its fingers. It ends on the pose that it starts with
    path_name: str
    path: Array | None  # (point, xyz), or None to take the route to `goal`
    goal: Place | None = None
    waypoints: tuple[Place, ...] = ()
    speed: float = 0.0  # 0 for the cycle's own
