"""Where to stand to take hold of something."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely

from ..arrays import UP, Array
from ..character.model import Character
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..navigation.mesh import NavMesh
from ..rotations import yaw

_HEADINGS = 16
_AHEAD = np.array([0.6, 0.8, 1.0, 1.15, 1.3, 1.5])  # in arms, from the hips to the item
_LEAST_GAP = 0.45  # in arms, from the hips to its near side
_ASIDE = 0.6  # of the way from the middle to the shoulder of a hand that takes it alone
_SPARE = 0.08  # metres more than it needs to stand, for turning there
_EASY = 0.4  # the quantile of the distances that is easiest to work at
_WAY_COST = 0.5  # for a metre to walk
_STRETCH_COST = 3.0  # for a metre nearer or farther than is easiest


def stands_round(character: Character, centre: Array, radius: float, first: float, sides: tuple[int, ...]) -> Track:
    """Returns places that face the item, from the heading `first` on. One hand has it before its own shoulder."""
    stance = character.stance
    arm = sum(stance.lengths(stance.arms[0]))
    aside = 0 if len(sides) == 2 else _ASIDE * stance.figure.heads[stance.arms[sides[0]][0], 1]
    headings, aheads = np.meshgrid(first + np.arange(_HEADINGS) * 2 * np.pi / _HEADINGS, _AHEAD * arm)
    offsets = np.maximum(aheads, radius + _LEAST_GAP * arm) + 1j * aside
    return Track((as_places(centre) - offsets * np.exp(1j * headings)).ravel(), headings.ravel())


def in_order(stands: Track, here: complex, mesh: NavMesh, room: float, costs: Callable[[Array], Array]) -> list[Track]:
    """Returns those that have this much room, the near and the easy ones first. `costs` are added, by heading."""
    points = shapely.points(as_points(stands.places)[:, :2])
    has_room = shapely.contains(mesh.region, points) & (mesh.clearance(points) > room + _SPARE)
    reaches = np.abs(stands.places - stands.places.mean())
    scores = _WAY_COST * np.abs(stands.places - here) + _STRETCH_COST * np.abs(reaches - np.quantile(reaches, _EASY))
    order = np.argsort((scores + costs(stands.headings)).round(6), kind="stable")
    return [stands[row] for row in order if has_room[row]]


def placed(pose: Motion, stand: Track, floor: float) -> Motion:
    """Returns a pose at the origin with its hips over the stand."""
    centred = replace(pose, root=pose.root * UP)
    return centred.moved(yaw(stand.headings), as_points(stand.places) + floor * UP)
