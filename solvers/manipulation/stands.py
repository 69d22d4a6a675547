"""Where to stand to take hold of something."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import UP, Array
from ..character.model import Character
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..navigation.mesh import NavMesh
from ..rotations import yaw

_HEADINGS = 16
_ASKEW = np.radians([0, -25, 28, 54])  # by which one hand points outward of the way that the body faces

# In arms.
_AHEAD = np.array([0.5, 0.65, 0.8, 0.95, 1.12, 1.3, 1.5])  # from the shoulders to the item
_LEAST_GAP = 0.42  # to its near side
_EASIEST = 0.8, 0.9  # at a table, and on the floor

_ASIDE = 0.8  # of the way from the middle to the shoulder of a hand that takes it alone
_LOW = 0.55  # legs above the floor, under which a thing is taken from the front
_SPARE = 0.06  # metres more than it needs to stand, for turning there
_STRETCH_COST = 4.0  # for a metre nearer or farther than is easiest
_ASKEW_COST = 0.7  # for a radian; more across the body, or down low


@dataclass(frozen=True, eq=False)
class Stands:
    track: Track  # of the hips
    grips: Array  # (stand): the heading of the grip's frame
    costs: Array  # (stand)
    kinds: Array  # (stand): equal for those that differ only by a turn about the item
    is_square: Array  # (stand): the item is straight ahead of the hands

    def take(self, rows: Array) -> "Stands":
        return Stands(self.track[rows], self.grips[rows], self.costs[rows], self.kinds[rows], self.is_square[rows])


def stands_round(
    character: Character, centre: Array, radius: float, first: float, sides: tuple[int, ...], floor: float
) -> Stands:
    """Returns places with the item ahead, or beside one hand. The grip has each heading from `first` on."""
    stance = character.stance
    arm = sum(stance.lengths(stance.arms[0]))
    out = sum(1 - 2 * side for side in sides)
    is_low = centre[2] - floor < _LOW * character.leg
    askew = _ASKEW[: 1 if not out else 3 if is_low else None]
    headings = first + np.arange(_HEADINGS) * 2 * np.pi / _HEADINGS
    aheads = np.unique(np.maximum(_AHEAD * arm, radius + _LEAST_GAP * arm))
    grips, aheads, askew = (each.ravel() for each in np.meshgrid(headings, aheads, askew))
    facings = grips - out * askew
    aside = out * _ASIDE * abs(stance.figure.heads[stance.arms[0][0], 1])
    places = as_places(centre) - aheads * np.exp(1j * grips) - 1j * aside * np.exp(1j * facings)
    easiest = max(_EASIEST[bool(is_low)] * arm, aheads.min())
    costs = _STRETCH_COST * np.abs(aheads - easiest) / character.size
    costs += _ASKEW_COST * np.abs(askew) * np.where((askew < 0) | is_low, 3, 1)
    return Stands(
        Track(places, facings), grips, costs, np.unique(aheads + 1j * askew, return_inverse=True)[1], askew == 0
    )


def with_room(stands: Stands, mesh: NavMesh, room: float) -> Stands:
    points = shapely.points(as_points(stands.track.places)[:, :2])
    return stands.take(shapely.contains(mesh.region, points) & (mesh.clearance(points) > room + _SPARE))


def placed(pose: Motion, stand: Track, floor: float) -> Motion:
    """Returns a pose at the origin with its hips over the stand."""
    centred = replace(pose, root=pose.root * UP)
    return centred.moved(yaw(stand.headings), as_points(stand.places) + floor * UP)
