"""Keys that stay as they are."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..motion.contacts import with_footing
from ..motion.model import Motion
from ..motion.poses import is_travelling, velocity_of
from ..progress import Progress
from ..rotations import inverse, to_vectors
from ..world.model import World
from .links import terrain_under
from .model import Actor, Onward, Segment, State
from .segments import segment_of, until

_PLACES = 50  # at most
CALMED_ROWS = 4  # from an end, that say how fast it goes there
_SUDDEN = 2.0  # a turn that is this many times those beside it is an edited key, and no speed to keep up
_LEAST_TURN = 0.6  # radians per second that are never sudden


def _calmed(character: Character, rows: Motion) -> Motion:
    """Returns the first two rows, of which the second is nearer the first in a bone that jerks between them.

    A neighbour goes on at the speed of these two, and would overshoot a key that the animator has moved.
    """
    poses = rows.take(np.minimum([0, 1], len(rows) - 1))
    if len(rows) < CALMED_ROWS:
        return poses
    parents = rows.skeleton.parents
    local = inverse(rows.turns[:, parents]) @ rows.turns
    steps = norm(to_vectors(inverse(local[:-1]) @ local[1:]))
    is_sudden = steps[0] > np.maximum(_SUDDEN * steps[-1], _LEAST_TURN / rows.rate + steps[-1])
    is_sudden[[0, *(bone for leg in character.stance.legs for bone in leg)]] = False
    if is_sudden.any():
        calm = local[0] @ inverse(local[-2]) @ local[-1]
        for bone in range(1, len(parents)):
            poses.turns[1, bone] = poses.turns[1, parents[bone]] @ (calm if is_sudden[bone] else local[1])[bone]
    return poses


@dataclass(frozen=True, eq=False)
class Keys:
    """Keys that stay as they are: the animator's own, or those of a locked beat."""

    name: str
    played: (
        Motion  # as the rig plays them, a row to a frame, with no contacts. Only its first rows if it is the next beat
    )
    cuts: bool = False  # nothing leads into it
    solved_end: State | None = None  # of a locked beat, for what it leaves in the hands and where the items are

    def places(self, actor: Actor) -> Array:
        return self.played.root[np.unique(np.linspace(0, len(self.played) - 1, _PLACES).astype(int))]

    def opening(self, actor: Actor) -> Onward:
        if self.cuts:
            return Onward()
        poses = _calmed(actor.character, self.played.take(slice(CALMED_ROWS)))
        speed = abs(velocity_of(actor.character, poses)) * is_travelling(actor.character, poses)
        return Onward(speed=speed, toward=poses.root[0], state=State(0, poses), is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        count = len(self.played)
        motion = self.played.take(np.minimum(np.arange(max(count, 2)), count - 1))
        motion = with_footing(actor.character, motion, terrain_under(actor, motion.take(slice(-2, None)), world))
        segment = segment_of(actor, start, motion, kept=count - 1)
        segment = until(actor, segment, start.frame + count - 1)
        last = _calmed(actor.character, motion.take(np.arange(len(motion))[: -CALMED_ROWS - 1 : -1]))
        poses = replace(segment.end.poses, turns=last.turns[::-1].copy())
        return replace(segment, end=replace(segment.end, poses=poses))
