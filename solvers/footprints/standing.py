"""The body at ease on two feet."""

import numpy as np

from ..arrays import UP, Array
from ..character.model import Character
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..packing import digest
from ..recent import Recent
from ..rotations import wrap, yaw
from ..world.terrain import FlatGround, Terrain
from .layout import standing_pair
from .linking import Stride
from .pace import natural_paces, standing_width
from .prints import Gait, Prints
from .snapping import snap
from .solve import solve
from .style import Style
from .timing import natural_timing

# In legs.
_SQUARE = 0.001  # feet that are this near the usual stand are taken for it
_LEVEL = 1e-5
_AROUND = np.array([(x, y, 0.2) for x in (-0.25, 0, 0.25) for y in (-0.2, 0, 0.2)])  # where the ground is read
_poses = Recent[Motion](16)


def standing_pose(character: Character, style: Style) -> Motion:
    """Returns one frame, at the origin and facing +X."""
    prints = standing_pair(np.zeros(3), 0.0, standing_width(character))
    pose = _poses.get(digest(character, style), lambda: _solved(character, style, prints, FlatGround()))
    return pose.take(slice(None))


def standing_on(character: Character, style: Style, stride: Stride, terrain: Terrain) -> Motion:
    """Returns one row of the body at ease, with its feet where the stride has them."""
    heading = float(stride.toes[0] + wrap(stride.toes[1] - stride.toes[0]) / 2)
    centre = stride.feet.mean(axis=0)
    square = Stride.standing(character, centre, heading)
    apart = np.abs(as_places(stride.feet - square.feet))
    apart += np.abs(wrap(stride.toes - square.toes)) * character.soles[0].length / 2
    if apart.max() < _SQUARE * character.leg and (floor := _level_floor(character, centre, terrain)) is not None:
        return standing_pose(character, style).moved(yaw(heading), as_points(square.hips) + floor * UP)
    prints = Prints.untimed(stride.feet, stride.toes, np.arange(2), np.full(2, Gait.WALK))
    snapped = snap(prints, character, terrain)[0]
    snapped.positions[:, :2] = stride.feet[:, :2]
    return _solved(character, style, snapped, terrain)


def _level_floor(character: Character, centre: Array, terrain: Terrain) -> float | None:
    heights = terrain.heights(centre + _AROUND * character.leg)
    return float(heights[0]) if np.isfinite(heights).all() and np.ptp(heights) < _LEVEL * character.leg else None


def _solved(character: Character, style: Style, prints: Prints, terrain: Terrain) -> Motion:
    timed = natural_timing(prints, character, natural_paces(character, style))
    return solve(timed, character, style, terrain, 10.0).motion.take(slice(-1, None))
