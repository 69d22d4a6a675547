"""Waiting."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..world.model import World
from .links import wait
from .model import Actor, Onward, Segment, State


@dataclass(frozen=True, eq=False)
class Wait:
    seconds: float
    until: int | None = None  # the frame, in place of `seconds`

    def places(self, actor: Actor) -> Array:
        return np.zeros((0, 3))

    def opening(self, actor: Actor) -> Onward:
        return Onward(is_followed=True)

    def frames(self, actor: Actor, start: State, onward: Onward) -> int:
        """A wait gives up as much of its time as it must, to end by `onward.frame`."""
        last = start.frame + round(self.seconds * actor.rate) if self.until is None else self.until
        return max((last if onward.frame is None else min(last, onward.frame)) - start.frame, 1)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        return replace(wait(actor, start, self.frames(actor, start, onward), world), behaviours=[("Wait", 0)])
