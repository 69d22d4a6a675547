"""Standing up."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..world.model import World
from .links import stand_up, wait
from .model import Actor, Onward, Segment, State


@dataclass(frozen=True, eq=False)
class StandUp:
    def places(self, actor: Actor) -> Array:
        return np.zeros((0, 3))

    def opening(self, actor: Actor) -> Onward:
        return Onward(is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        risen = stand_up(actor, start, world)
        return risen if len(risen.motion) > 1 else replace(wait(actor, start, 1, world), notes=["It stands already."])
