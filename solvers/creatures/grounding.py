"""Takes a creature's motion that was made on a flat floor at height 0 onto real ground, and on from another pose."""

import numpy as np

from ..arrays import UP, Array, mix, norm, ramp, smooth, spans
from ..motion.fairing import smoothest_over
from ..motion.model import Motion
from ..motion.track import as_places
from ..rotations import blend, from_vectors, inverse, rotate, to_vectors, yaw
from ..world.terrain import FlatGround, Terrain
from .footholds import set_down
from .legs import move_end
from .model import BodyPlan, Leg
from .planting import plant_all, reach_all, replant
from .skin import ends_of, girdles_of, skin_of
from .solving import floors_along
from .starting import begin_on, course_under, foot_start, print_under

# In sizes and beats.
_LOW = 0.025  # over its lowest: a foot that may be on the ground
_PRESSED = 0.01
_LIFTINGS = 4
_STEPPING = 0.6  # in the air, to get from where a foot stood to where the motion has it
_ASTRAY = 0.45  # a foot that is farther from there does not wait for a step


def belt_of(plan: BodyPlan, motion: Motion) -> complex:
    """Returns the velocity that would stop the feet of an in-place cycle from sliding, or 0 for any other motion."""
    heads = motion.heads()
    slips = []
    for leg in plan.legs:
        skin = skin_of(leg, motion, heads)[:, leg.is_foot]
        rows, lowest = np.arange(len(skin) - 1), skin[:-1, :, 2].argmin(axis=1)
        heights = skin[rows, lowest, 2]
        moves = as_places(skin[rows + 1, lowest] - skin[rows, lowest]) * motion.rate
        slips.append(moves[heights < np.quantile(heights, 0.2) + _LOW * plan.size])
    found = np.concatenate(slips)
    slip = complex(np.median(found.real), np.median(found.imag))
    travel = norm((motion.root[-1] - motion.root[0])[:2]) * motion.rate / (len(motion) - 1)
    is_steady = (np.abs(found - slip) < 0.7 * abs(slip)).mean() > 0.5
    return -slip if abs(slip) > max(plan.speed_at(0.002), 3 * float(travel)) and is_steady else 0j


def _lifts(
    plan: BodyPlan, leg: Leg, motion: Motion, contacts: Array, floors: Array, terrain: Terrain
) -> tuple[Array, Array]:
    """Returns by frame the way from the floor to this foot's ground, and the tilt of that as a rotation vector."""
    runs = spans(contacts)
    if not len(runs):
        return np.outer(floors, UP), np.zeros((len(motion), 3))
    soles, headings = print_under(leg, motion, motion.heads())
    rows = runs.sum(axis=1) // 2
    flat = soles[rows] * (1, 1, 0)
    places, turns, _ = set_down(plan, leg, flat + np.outer(floors[rows], UP), headings[rows], terrain)
    values = np.hstack([places - flat, to_vectors(turns @ inverse(yaw(headings[rows])))])
    steps = np.interp(np.arange(len(motion)), (runs - (0, 1)).ravel(), np.arange(len(runs)).repeat(2))
    before = steps.astype(int)
    found = mix(values[before], values[np.minimum(before + 1, len(runs) - 1)], ramp(steps - before, 0, 1)[:, None])
    return found[:, :3], found[:, 3:]


def tipped(plan: BodyPlan, motion: Motion, rises: Array) -> Motion:
    """Returns it with its girdles higher by these (girdle, frame)."""
    angles = np.arcsin(np.clip((rises[0] - rises[-1]) / max(plan.span, 0.3 * plan.size), -0.7, 0.7))
    tips = from_vectors(angles[:, None] * yaw(course_under(plan, motion).headings)[..., 1])
    middles = girdles_of(plan, motion.heads()).mean(axis=0)
    return motion.moved(tips, middles - rotate(tips, middles) + np.outer(rises.mean(axis=0), UP))


def off_its_knees(plan: BodyPlan, motion: Motion, floors: Array) -> Motion:
    """Returns it with each end raised as far as its legs fold into these floors. The feet stay."""
    for _ in range(0 if plan.legs[0].is_sprawled else _LIFTINGS):
        heads = motion.heads()
        lows = [heads[:, list(leg.links[1:]), 2].min(axis=1) - 0.6 * leg.joints[-1, 2] for leg in plan.legs]
        depths = floors - np.array([np.min([lows[at] for at in each], axis=0) for each in plan.girdles])
        if depths.max() < _PRESSED * plan.size:
            break
        rises = np.array([smoothest_over(np.maximum(each, 0), 0.12 / plan.beat / motion.rate) for each in depths])
        moved = tipped(plan, motion, rises * ramp(np.arange(len(motion)), 0, 2))
        for leg in plan.legs:
            move_end(leg, moved, ends_of(leg, motion, heads))
            if leg.paw >= 0:
                moved.turns[:, leg.paw] = motion.turns[:, leg.paw]
        motion = moved
    return motion


def onto_ground(plan: BodyPlan, motion: Motion, level: float, terrain: Terrain) -> tuple[Motion, Array]:
    """Returns it on the ground that begins at about this height, not yet planted, and that ground by frame."""
    if isinstance(terrain, FlatGround):
        return motion, np.zeros(len(motion))
    course = course_under(plan, motion)
    floors = floors_along(plan, course, level, terrain)
    heads = motion.heads()
    found = [
        _lifts(plan, leg, motion, down, floors, terrain) for leg, down in zip(plan.legs, motion.contacts.T, strict=True)
    ]
    ends = [ends_of(leg, motion, heads) + lifts for leg, (lifts, _) in zip(plan.legs, found, strict=True)]
    blur = 0.5 * plan.beat * motion.rate
    rises = np.array([smooth(np.mean([found[at][0][:, 2] for at in each], axis=0), blur) for each in plan.girdles])
    moved = tipped(plan, motion, rises)
    for leg, (_, tilts) in zip(plan.legs, found, strict=True):
        if leg.paw >= 0:
            moved.turns[:, leg.paw] = from_vectors(tilts) @ motion.turns[:, leg.paw]
    reach_all(plan, moved, ends)
    return moved, smooth(floors, 2 * blur)


def planted_after(plan: BodyPlan, motion: Motion, poses: Motion, terrain: Terrain) -> Motion:
    """Returns it planted, and beginning on the last of the poses. A foot stays where it stands until it steps."""
    motion = motion.take(slice(None))
    heads = motion.heads()
    beat = plan.beat * motion.rate
    fade = ramp(np.arange(len(motion)), min(1.2 * beat, len(motion) - 1), 0)
    contacts = motion.contacts
    ends = []
    for at, leg in enumerate(plan.legs):
        start = foot_start(plan, leg, poses, terrain, True)
        own = ends_of(leg, motion, heads)
        offset = start.end - own[0]
        if not start.is_planted or norm(offset) > _ASTRAY * plan.size:
            contacts[fade > 0.02, at] = False
        contacts[0, at] = start.is_planted
        left = ramp(np.r_[0, np.cumsum(~contacts[1:, at])], _STEPPING * beat, 0)
        ends.append(own + np.column_stack([np.outer(left, offset[:2]), fade * offset[2]]))
    parts = list(range(len(motion.skeleton)))
    links = [part for leg in plan.legs for part in leg.links]
    # Between two poses no joint bends the wrong way, as it may if their difference is added.
    motion.turns[:, links] = blend(motion.turns[:, links], poses.turns[-1:, links], fade[:, None, None])
    begin_on(plan, motion, poses, parts)
    reach_all(plan, motion, ends)
    motion = replant(plan, motion, terrain)
    begin_on(plan, motion, poses, parts)  # the legs may have asked for a lower trunk
    plant_all(plan, motion, terrain)
    motion.turns[0] = poses.turns[-1]
    return motion
