"""What the character is doing when a walk is to begin."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..rotations import heading_of
from .contacts import sole_points
from .model import Motion
from .track import Track, as_places

_MOVING = 0.45  # metres per second on a body of reference size


@dataclass(frozen=True, eq=False)
class Entrance:
    poses: Motion  # the frame before, and the first
    is_posed: bool  # a rest pose is no pose to start from: only its place counts

    def stand(self, character: Character) -> Track:
        turns = self.poses.turns[-1]
        return Track(
            as_places(self.poses.root[-1]), float(heading_of(turns[0] + self.is_posed * turns[character.stance.chest]))
        )

    def is_moving(self, character: Character) -> bool:
        """Faster than any run is a cut, not a move."""
        speed = norm(np.diff(self.poses.root[:, :2], axis=0))[0] * self.poses.rate / character.tempo
        return bool(self.is_posed and _MOVING < speed < 12)

    def floor(self, character: Character) -> float:
        """The height of the lower sole."""
        heads = self.poses.heads()
        return float(min(sole_points(character, self.poses, heads, side)[-1, :, 2].min() for side in range(2)))

    def stride(self, character: Character) -> tuple[Array, Array]:
        """The place and the velocity of each part, as seen from where it stands."""
        heads = self.stand(character).inverted().carry(self.poses).heads() - (0, 0, self.floor(character))
        return heads[1], (heads[1] - heads[0]) * self.poses.rate

    def easing(self, character: Character, standing: Motion) -> float:
        """The seconds that it needs to get from its pose to standing."""
        if not self.is_posed or self.is_moving(character):
            return 0.0
        heads = self.stand(character).inverted().carry(self.poses).heads()[-1] - (0, 0, self.floor(character))
        return float(0.75 * np.sqrt(norm(heads - standing.heads()[0]).max()))


def stride_distances(character: Character, wanted: tuple[Array, Array], heads: Array, velocities: Array) -> Array:
    """(frame), in legs: how unlike `Entrance.stride` the legs are placed and moving."""
    parts = [0, *(part for leg in character.stance.legs for part in leg[1:3])]
    offsets = np.concatenate([heads - wanted[0], (velocities - wanted[1]) * 0.2 * character.tempo], axis=2)[:, parts]
    return np.sqrt((offsets**2).sum(axis=2).mean(axis=1)) / character.leg
