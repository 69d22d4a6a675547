"""Keys that stay as they are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion.contacts import with_footing
from ..motion.model import Motion
from ..motion.poses import is_travelling, velocity_of
from ..world.model import World
from .links import terrain_under
from .model import Actor, Onward, Segment, State
from .segments import segment_of, until

_PLACES = 50  # at most


@dataclass(frozen=True, eq=False)
class Keys:
    """Keys that stay as they are: the animator's own, or those of a locked beat."""

    name: str
    played: Motion  # as the rig plays them, a row to a frame, with no contacts. Only two rows if it is the next beat
    cuts: bool = False  # nothing leads into it
    solved_end: State | None = None  # of a locked beat, for what it leaves in the hands and where the items are

    def places(self, actor: Actor) -> Array:
        return self.played.root[np.unique(np.linspace(0, len(self.played) - 1, _PLACES).astype(int))]

    def opening(self, actor: Actor) -> Onward:
        if self.cuts:
            return Onward()
        poses = self.played.take(np.minimum([0, 1], len(self.played) - 1))
        speed = abs(velocity_of(actor.character, poses)) * is_travelling(actor.character, poses)
        return Onward(speed=speed, toward=poses.root[0], state=State(0, poses), is_followed=True)

    def solve(
        self, actor: Actor, start: State, onward: Onward, world: World, progress: Callable[[float], None]
    ) -> Segment:
        count = len(self.played)
        motion = self.played.take(np.minimum(np.arange(max(count, 2)), count - 1))
        motion = with_footing(actor.character, motion, terrain_under(actor, motion.take(slice(-2, None)), world))
        segment = segment_of(actor, start, motion, kept=count - 1)
        return until(actor, segment, start.frame + count - 1)
