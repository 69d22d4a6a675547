"""Takes a walk over the plane z = 0 onto real ground, and plants its feet there."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, mix, ramp, smooth, smooth_travel, unit
from ..character.model import Character
from ..footprints.from_contacts import prints_of_contacts
from ..footprints.prints import Prints
from ..footprints.snapping import snap
from ..ik.legs import ankles_of
from ..motion.contacts import swing_clearance
from ..motion.model import Motion
from ..motion.planting import Floors, plant_steadily
from ..motion.track import Track, as_points
from ..rotations import between, rotate
from ..world.terrain import Terrain
from .bending import with_ankles

_STOREY, _REACH = 1.5, 0.8  # in legs: more than one step ever rises, and as much as it does


@dataclass(frozen=True, eq=False)
class Ground:
    terrain: Terrain
    levels: Callable[[Array], Array]  # roughly how high the floor that is meant lies, at (point, xy)

    def levels_along(self, points: Array, leg: float) -> Array:
        """For points in the order of a walk. One that strays over another storey keeps to its own."""
        levels = self.levels(points)
        if np.abs(np.diff(levels)).max(initial=0) > _STOREY * leg:
            for at in range(1, len(levels)):
                if abs(levels[at] - levels[at - 1]) > _STOREY * leg:
                    own = self.terrain.heights(np.r_[points[at], levels[at - 1] + _REACH * leg][None])[0]
                    levels[at] = own if own > levels[at - 1] - _REACH * leg else levels[at]
        return levels


def course_on(ground: Ground, track: Track, character: Character, rate: float) -> Array:
    """(frame, xyz): the track at the height of the floor, with its stairs smoothed to a ramp."""
    points = as_points(track.places)
    return (
        points + smooth(ground.levels_along(points[:, :2], character.leg), 0.15 * character.tempo * rate)[:, None] * UP
    )


def prints_under(character: Character, motion: Motion, ground: Ground) -> Prints:
    """One for each contact, on the ground."""
    feet = [leg[2] for leg in character.stance.legs]
    prints = prints_of_contacts(character, motion.heads()[:, feet], motion.turns[:, feet], motion.contacts, motion.rate)
    prints.positions[:, 2] = ground.levels_along(prints.positions[:, :2], character.leg)
    snapped = snap(prints, character, ground.terrain)[0]
    # One that would have to slide off an edge stays. `stairs.py` lays those again.
    prints.positions[:, 2] = snapped.positions[:, 2]
    return replace(prints, normals=snapped.normals, gaits=prints.gaits_from_timing())


def _planes(prints: Prints, ankles: Array, rate: float) -> tuple[Array, Array]:
    """(frame, side, xyz): the point below each ankle on its print's plane, which glides in a swing, and the normal."""
    points, normals, times = ankles.copy(), np.zeros(ankles.shape), np.arange(len(ankles)) / rate
    for side in range(2):
        rows = prints.of_side(side)
        visit = np.maximum(np.searchsorted(prints.land[rows], times, side="right") - 1, 0)
        pair = rows[visit], rows[np.minimum(visit + 1, len(rows) - 1)]
        shares = ramp(times, prints.lift[pair[0]], np.maximum(prints.land[pair[1]], prints.lift[pair[0]] + 1e-6))
        heights = [
            prints.positions[each, 2]
            - ((ankles[:, side] - prints.positions[each]) * prints.normals[each])[:, :2].sum(axis=1)
            / prints.normals[each, 2]
            for each in pair
        ]
        points[:, side, 2] = mix(heights[0], heights[1], shares)
        normals[:, side] = unit(mix(prints.normals[pair[0]], prints.normals[pair[1]], shares[:, None]))
    return points, normals


def onto_ground(character: Character, motion: Motion, prints: Prints) -> Motion:
    """Each foot tilts onto its print, and the body rides at the height of its feet."""
    ankles = ankles_of(character, motion.heads())
    points, normals = _planes(prints, ankles, motion.rate)
    if np.ptp(points[..., 2]) < 1e-4:
        return motion.moved(np.eye(3), points[0, 0, 2] * UP)
    blur, tilts = 0.1 * character.tempo * motion.rate, between(np.broadcast_to(UP, normals.shape), normals)
    slopes = smooth(normals[..., :2] / normals[..., 2:], blur)
    under_body = points[..., 2] - ((motion.root[:, None] - points)[..., :2] * slopes).sum(axis=-1)
    # The lower foot must stay within reach.
    rise = under_body.mean(axis=1, keepdims=True) - 0.2 * np.abs(np.diff(points[..., 2], axis=1))
    given = motion.moved(np.eye(3), smooth_travel(rise, 1.5 * blur) * UP)
    for side, leg in enumerate(character.stance.legs):
        given.turns[:, leg[2:]] = tilts[:, side, None] @ given.turns[:, leg[2:]]
    return with_ankles(character, given, points + normals * ankles[..., 2:])


def planted_on(
    character: Character, motion: Motion, ground: Ground, holds_start: bool = False, is_hasty: bool = False
) -> Motion:
    leg, feet = character.leg, [limb[2] for limb in character.stance.legs]
    ankles = motion.heads()[:, feet]
    points, normals = _planes(prints_under(character, motion, ground), ankles, motion.rate)
    uneven = np.zeros(motion.contacts.shape, dtype=bool)
    if np.ptp(points[..., 2]) > 1e-4:
        sole = character.soles[0]
        ends = np.outer([-0.55, 0, 0.55], (sole.length, 0, 0)) - sole.ankle
        probes = ankles[:, :, None] + rotate(motion.turns[:, feet, None], ends)
        heights = ground.terrain.heights(probes + 0.3 * leg * UP)
        planes = (
            points[..., 2:]
            - ((probes - points[:, :, None]) * normals[:, :, None])[..., :2].sum(axis=-1) / normals[..., 2:]
        )
        uneven = (np.abs(heights - planes).max(axis=-1) > 5e-4 * leg) & np.isfinite(heights).any(axis=-1)
        # In the air, the plane is what the sole is nearest to, so that it cannot hold a foot up above a lower step.
        gaps = (probes[..., 2] - np.maximum(heights, planes - leg)).min(axis=-1) - (probes[..., 2] - planes).min(
            axis=-1
        )
        points[..., 2] -= np.where(uneven & ~motion.contacts, gaps, 0)
    clearance = swing_clearance(motion.contacts, leg, motion.rate)
    floors = Floors(points, normals, clearance, uneven, ground.terrain, holds_start, is_hasty)
    return plant_steadily(character, motion, floors)
