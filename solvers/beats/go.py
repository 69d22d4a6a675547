"""Going to a place."""

from dataclasses import dataclass

from ..footprints.prints import Gait
from .model import Place


@dataclass(frozen=True, eq=False)
class Go:
    goal: Place
    waypoints: tuple[Place, ...] = ()
    faces_as_goal: bool = False
    faces: Place | None = None  # what to end up facing, however the goal is turned
    gait: Gait = Gait.WALK
    speed: float = 0.0  # 0 for natural
    arrival: int | None = None  # the frame on which it comes to rest
    delay: float = 0.0  # seconds for which it stands first
    stops: bool = False  # even if the next beat would go on
    always_plans: bool = False  # by the behaviour planner, whatever is in the way
