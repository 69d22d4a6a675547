"""Plants a creature's feet, by the correction that plants a person's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import UP, Array, norm, spans, unit
from ..character.flesh import outermost
from ..motion.contacts import resting, speed_of, swing_clearance
from ..motion.fairing import smoothest_over
from ..motion.model import Motion
from ..motion.planting import Floors, correction
from ..world.terrain import FlatGround, Terrain
from .legs import longest, move_end
from .model import BodyPlan, Leg
from .skin import ends_of, skin_of

# In sizes.
_RISER = 0.45
_RESTING = 0.07  # a foot that is higher over the ground is only held still
_MARGIN = 0.025
_EDGE = 0.08
_SETTLED = 0.0004
_SLACK = 0.99  # of a leg's length
_PASSES = 6


def _depths(plan: BodyPlan, skin: Array, floors: Array, terrain: Terrain) -> tuple[Array, Array]:
    """Returns by frame how deep these points are in the ground, and by how much its height under them varies."""
    # The skin between the points must clear an edge too.
    skin = np.hstack([skin, skin + _MARGIN * plan.size * unit((skin - skin.mean(axis=1, keepdims=True)) * (1, 1, 0))])
    heights = terrain.heights(skin * (1, 1, 0) + (floors[:, None, None] + _RISER * plan.size) * UP)
    spread = np.ptp(np.maximum(heights, floors[:, None] - plan.size), axis=1)
    return (heights - skin[..., 2]).max(axis=1, initial=-np.inf), spread


def _floors_under(
    plan: BodyPlan, leg: Leg, contacts: Array, planes: tuple[Array, Array], skin: Array, terrain: Terrain, rate: float
) -> Floors:
    """A foot in the air has to clear whatever is under any of its skin, in good time."""
    points, normals = planes[0].copy(), planes[1]
    in_air = ~contacts
    is_rough = not isinstance(terrain, FlatGround)
    if is_rough:
        outline = np.unique(cKDTree(leg.skin.points).query(outermost(leg.skin.points))[1])
        outline = np.union1d(outline, np.arange(0, skin.shape[1], skin.shape[1] // 60 + 1))
        depths, spread = _depths(plan, skin[in_air][:, outline], points[in_air, 2], terrain)
        is_over_edge = spread > _EDGE * plan.size  # which can pass between those points
        rows = np.flatnonzero(in_air)[is_over_edge]
        finer = _depths(plan, skin[rows, :: skin.shape[1] // 400 + 1], points[rows, 2], terrain)[0]
        depths[is_over_edge] = np.maximum(depths[is_over_edge], finer)
        points[in_air, 2] = np.maximum(depths + skin[in_air, :, 2].min(axis=1), points[in_air, 2] - plan.size)
    return Floors(
        points=points[:, None],
        normals=np.where(in_air[:, None], UP, normals)[:, None],
        clearance=swing_clearance(contacts[:, None], plan.size, rate),
        uneven=contacts[:, None] & is_rough,
        terrain=terrain,
        holds_start=True,
    )


def shift_to_plant(
    plan: BodyPlan,
    leg: Leg,
    motion: Motion,
    contacts: Array,
    planes: tuple[Array, Array],
    terrain: Terrain,
    keeps_ends: bool = False,
) -> tuple[Array, Array]:
    """Returns by frame the end of the leg, and how far that must move. `planes` are points and normals."""
    heads = motion.heads()
    skin = skin_of(leg, motion, heads)
    floors = replace(_floors_under(plan, leg, contacts, planes, skin, terrain, motion.rate), keeps_ends=keeps_ends)
    interval = 0.3 / plan.beat / motion.rate  # as on a person
    return ends_of(leg, motion, heads), correction(skin[:, leg.is_foot], contacts, floors, 0, plan.size, interval)


def plant(
    plan: BodyPlan,
    leg: Leg,
    motion: Motion,
    contacts: Array,
    planes: tuple[Array, Array],
    terrain: Terrain,
    reach: Callable[[Array], None],
    keeps_ends: bool = False,
) -> None:
    """Has `reach` move the end of the leg until the skin of the sole neither slides nor sinks."""
    for _ in range(_PASSES):
        ends, shifts = shift_to_plant(plan, leg, motion, contacts, planes, terrain, keeps_ends)
        if norm(shifts).max() < _SETTLED * plan.size:
            break
        reach(ends + shifts)


def _ground_and_gaps(plan: BodyPlan, skin: Array, terrain: Terrain) -> tuple[Array, Array]:
    """Returns by frame the height of the ground under the lowest point of a foot, and how far over it that is."""
    lowest = skin[np.arange(len(skin)), skin[..., 2].argmin(axis=1)]
    ground = terrain.heights(lowest + 0.3 * plan.size * UP)
    ground = np.maximum(ground, lowest[:, 2] - plan.size)
    return ground, lowest[:, 2] - ground


def find_contacts(plan: BodyPlan, motion: Motion, terrain: Terrain) -> Array:
    """Returns the (frame, leg) contacts of any motion of two frames or more."""
    heads = motion.heads()
    speeds = speed_of(motion.root, motion.rate)
    found = []
    for leg in plan.legs:
        skin = skin_of(leg, motion, heads)[:, leg.is_foot]
        gaps = _ground_and_gaps(plan, skin, terrain)[1]
        contacts = resting(skin, gaps, speeds, plan.size, motion.rate)
        for start, stop in spans(contacts):
            contacts[start:stop] = np.median(gaps[start:stop]) < _RESTING * plan.size
        found.append(contacts)
    return np.column_stack(found)


def _planes(plan: BodyPlan, leg: Leg, motion: Motion, terrain: Terrain) -> tuple[Array, Array]:
    ground = _ground_and_gaps(plan, skin_of(leg, motion, motion.heads())[:, leg.is_foot], terrain)[0]
    return np.outer(ground, UP), np.broadcast_to(UP, motion.root.shape)


def plant_leg(plan: BodyPlan, at: int, motion: Motion, terrain: Terrain, keeps_ends: bool = False) -> None:
    """Keeps its contacts in any motion, in place, without moving the trunk."""
    leg = plan.legs[at]
    planes = _planes(plan, leg, motion, terrain)
    plant(plan, leg, motion, motion.contacts[:, at], planes, terrain, partial(move_end, leg, motion), keeps_ends)


def plant_all(plan: BodyPlan, motion: Motion, terrain: Terrain) -> None:
    for at in range(len(plan.legs)):
        plant_leg(plan, at, motion, terrain)


def replant(plan: BodyPlan, motion: Motion, terrain: Terrain) -> Motion:
    """Returns any motion with its contacts kept. The trunk comes down only as far as the legs need."""
    motion = motion.take(slice(None))
    ends = [
        np.add(*shift_to_plant(plan, leg, motion, contacts, _planes(plan, leg, motion, terrain), terrain))
        for leg, contacts in zip(plan.legs, motion.contacts.T, strict=True)
    ]
    reach_all(plan, motion, ends)
    plant_all(plan, motion, terrain)
    return motion


def too_high(leg: Leg, tops: Array, ends: Array, length: Array | float) -> Array:
    """Returns by how much the top of a leg of this length must come down to reach its end."""
    apart = np.minimum(norm((tops - ends)[:, :2]), 0.75 * length)
    return tops[:, 2] - ends[:, 2] - np.sqrt(length**2 - apart**2)


def reach_all(plan: BodyPlan, motion: Motion, ends: list[Array]) -> None:
    """Moves the end of each leg there, in place, and lowers the trunk where one that is planted is out of reach."""
    heads = motion.heads()
    drops = np.zeros(len(motion))
    for leg, contacts, wanted in zip(plan.legs, motion.contacts.T, ends, strict=True):
        tops = heads[:, leg.links[0]]
        length = np.maximum(_SLACK * longest(leg), norm(ends_of(leg, motion, heads) - tops))
        is_short = contacts & (norm(wanted - tops) > length) & (not leg.is_sprawled)
        drops = np.maximum(drops, too_high(leg, tops, wanted, length) * is_short)
    motion.root[:, 2] -= smoothest_over(drops, 0.17 / plan.beat / motion.rate)
    for leg, wanted in zip(plan.legs, ends, strict=True):
        move_end(leg, motion, wanted)
