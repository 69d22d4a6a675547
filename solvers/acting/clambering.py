"""Motion on hands, knees and feet, from a timed plan of holds: climbing, vaulting, getting up.

A plan (`holds.py`) says roughly where the hips go and how the trunk leans, and exactly where each hand and foot bears.
It need not be possible as it stands. The hips, the lean, the swings, the heels, the knees and the elbows give way,
smoothly and as little as they can, until every hold is reached and no skin is in the plan's solids.

    plan = Plan(
        seconds=2.6,
        keys=(Key(0.8, hips, lean=0.9, curl=0.5), Key(1.6, higher, lean=0.6)),
        feet=(Limb(0.4, (foot_hold(character, 1.0, 2.0, on_top),), 2.4), Limb(1.3, (), 1.9)),
        hands=(Limb(0.0, (palm_hold(character, 0, 0.6, 1.4, on_top),), 2.6), Limb(0.0, (), 2.6)),
        solids=(Solid.box(low, high),),
    )
    result = clamber(character, plan, state.poses, standing_on(...))

It is easiest to plan with the obstacle along Y and the way along X, and to turn the poses with `Motion.moved`.
`hold_tracks.py` fills the plan in, and `hold_fitting.py` bends it.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..arrays import UP, Array, norm, ramp, unit
from ..character.model import Character
from ..ik.arms import flat_hand
from ..ik.legs import ankles_of, move_ankles
from ..manipulation.fingers import Fingers
from ..motion.contacts import sole_points, swing_clearance
from ..motion.fairing import smoothest_above
from ..motion.model import Motion, Touches
from ..motion.palms import palm_of
from ..motion.planting import Floors, correction
from ..rotations import blend, heading_of, inverse, yaw
from ..world.terrain import FlatGround
from .hand_clearing import clear_hand
from .hold_fitting import Posed, fitted_offsets, posed, skin_gaps
from .hold_tracks import JOINING, Tracks, tracks_of
from .holds import Hold, Key, Limb, Pass, Plan, Rest
from .solids import Solid

__all__ = ["Clambered", "Hold", "Key", "Limb", "Pass", "Plan", "Rest", "Solid", "clamber", "foot_hold", "palm_hold"]

_LIFT = 0.1  # in legs: the usual arc on to a level hold
_SKIMMING = 0.04  # in legs: a sole that is farther under a top is beside it
_CLEAN = 0.01  # in legs: with skin deeper than this, it is fitted again on every frame
_SHORT = 0.001  # in legs: a miss that is made up, and by how much more, so that no knee locks
_EASED = 0.004
_HEELS = np.radians([8, 0, 28])
_ELBOWS_OUT = np.radians(25)
_LETTING_GO = 0.2  # seconds on a body of reference size
_PLANTINGS = 2


@dataclass(frozen=True, eq=False)
class Clambered:
    """The motion, with what the plan has asked too much of. Over about 0.006 legs of either will show."""

    motion: Motion  # its contacts are the feet and then the hands
    miss: float  # metres: the farthest that a hand or a foot is from its hold
    depth: float  # metres: the deepest that any other skin is in a solid
    solid: int  # which of the plan's the body is deepest in, or -1


def foot_hold(character: Character, start: float, stop: float, point: Array, heading: float = 0.0) -> Hold:
    """Returns a step with the ball of the foot on this point of a level top."""
    first, mostly, last = _HEELS
    return Hold(start, stop, point, yaw(heading), off=_LIFT * character.leg * UP, heels=(first, mostly, last))


def palm_hold(character: Character, side: int, start: float, stop: float, point: Array, heading: float = 0.0) -> Hold:
    """Returns an open hand with the middle of its palm on this point of a level top, and its fingers at the heading."""
    flat, height = flat_hand(character, side)
    turn = yaw(heading) @ flat
    wrist = point - turn @ palm_of(character, side).centre * (1, 1, 0) + height * UP
    opened = _open_hand(character, side)
    return Hold(start, stop, wrist, turn, off=_LIFT * character.leg * UP, splay=_ELBOWS_OUT, closed=opened)


@lru_cache(maxsize=8)
def _open_hand(character: Character, side: int) -> Array:
    return Fingers(character).bends_from_rest(side, {})


def clamber(character: Character, plan: Plan, first: Motion, last: Motion) -> Clambered:
    """Returns the motion from the last row of `first` to the last row of `last`, where it is at rest.

    `first` has two rows with contacts, as a state's poses do, so a body that is under way keeps its speed. To end under
    way, plan on to a stand and cut the motion short.
    """
    tracks = tracks_of(character, plan, first, last)
    offsets = fitted_offsets(character, plan, tracks)
    rough = _finished(character, plan, tracks, offsets, first, last)
    if max(rough.depth, 2 * rough.miss) < _CLEAN * character.leg:
        return rough
    fine = _finished(character, plan, tracks, fitted_offsets(character, plan, tracks, offsets), first, last)
    return min(rough, fine, key=lambda each: each.depth + 2 * each.miss)


def _finished(
    character: Character, plan: Plan, tracks: Tracks, offsets: Array, first: Motion, last: Motion
) -> Clambered:
    stance = character.stance
    poses = _within_reach(character, tracks, offsets.copy())
    ends = tuple(limb[2] for limb in (*stance.legs, *stance.arms))
    contacts = np.column_stack([limb.is_held for limb in tracks.limbs])
    touches = Touches(ends, np.full(contacts.shape, ""), np.stack([limb.places for limb in tracks.limbs], axis=1))
    motion = replace(tracks.trunk, root=poses.heads[:, 0], turns=poses.turns, contacts=contacts, touches=touches)
    for pose, row in ((first, 0), (last, -1)):
        motion = _joined(character, motion, pose, row, ramp(np.abs(tracks.times - tracks.times[row]), JOINING, 0))
    _plant(character, motion, tracks, plan)
    depths = [clear_hand(character, motion, side, held, plan.solids) for side, held in enumerate(contacts[:, 2:].T)]
    gaps = skin_gaps(character, plan, tracks, motion.heads(), motion.turns, within=0.0)
    widths = np.where(np.isin(gaps.parts, ends[2:]), 0, gaps.widths)
    return Clambered(
        motion=motion,
        miss=float((norm(poses.heads[:, ends] - poses.ends) * contacts).max()),
        depth=max([float(-widths.min(initial=0)), *depths]),
        solid=int(gaps.solids[widths.argmin()]) if widths.min(initial=0) < 0 else -1,
    )


def _within_reach(character: Character, tracks: Tracks, offsets: Array) -> Posed:
    """Between the frames that the fit sees, the hips make up what a limb on a hold falls short by."""
    poses = posed(character, tracks, offsets)
    is_inside = (tracks.times > 0) & (tracks.times < tracks.times[-1])
    shifts = np.zeros((len(offsets), 3))
    for index, parts in enumerate((*character.stance.legs, *character.stance.arms)):
        misses = norm(poses.ends[:, index] - poses.heads[:, parts[2]]) * tracks.limbs[index].is_held
        if misses.max() > _SHORT * character.leg:
            needed = np.where(misses > _SHORT * character.leg, misses + _EASED * character.leg, 0)
            ways = unit(poses.ends[:, index] - poses.heads[:, parts[0]])
            shifts += ways * (smoothest_above(needed, is_inside, tracks.times[1]) * is_inside)[:, None]
    offsets[:, 0, :3] += shifts / character.leg
    return posed(character, tracks, offsets) if shifts.any() else poses


def _joined(character: Character, motion: Motion, pose: Motion, row: int, shares: Array) -> Motion:
    """Returns it with this row exactly as the pose. What is left by now is twists of the limbs, and the fingers."""
    relaxed = character.stance.turns
    turns = motion.turns @ blend(np.eye(3), inverse(motion.turns[row]) @ pose.turns[-1], shares[:, None, None])
    details = dict(motion.details)
    for bone, given in pose.details.items():
        own = details.get(bone, np.broadcast_to(relaxed[bone], (len(motion), 3, 3)))
        details[bone] = own @ blend(np.eye(3), own[row].T @ given[-1], shares[:, None])
    return replace(motion, turns=turns, details=details)


def _plant(character: Character, motion: Motion, tracks: Tracks, plan: Plan) -> None:
    """In place: the skin of each sole rests on the plane of its hold, and does not slide. None skims a top."""
    feet = tracks.limbs[:2]
    contacts = motion.contacts[:, :2]
    floors = Floors(
        points=np.stack([foot.places for foot in feet], axis=1),
        normals=np.stack([foot.turns[..., 2] for foot in feet], axis=1),
        clearance=np.full(contacts.shape, -character.leg),
        uneven=np.zeros_like(contacts),
        terrain=FlatGround(),
        keeps_ends=True,
        lets_go=_LETTING_GO,
    )
    ends = motion.turns[[0, -1]].copy()
    interval = tracks.times[1]
    clearances = swing_clearance(contacts, character.leg, motion.rate)
    is_free = ~contacts
    is_free[[0, -1]] = False
    for _ in range(_PLANTINGS):
        heads = motion.heads()
        ankles = ankles_of(character, heads)
        for side in range(2):
            skin = sole_points(character, motion, heads, side)
            ankles[:, side] += correction(skin, contacts[:, side], floors, side, character.leg, interval)
            into = _depths_in_faces(plan.solids, skin, _SKIMMING * character.leg) + clearances[:, side] / 2
            short = clearances[:, side] - _heights_over(plan.solids, skin, _SKIMMING * character.leg)
            ankles[:, side, 2] += smoothest_above(short, is_free[:, side], interval) * is_free[:, side]
            ankles[:, side, 0] -= smoothest_above(into, is_free[:, side], interval) * is_free[:, side]
        move_ankles(character, motion, ankles)
    motion.turns[[0, -1]] = ends


def _heights_over(solids: tuple[Solid, ...], skin: Array, deepest: float) -> Array:
    """Returns the (frame) least height of (frame, point, xyz) skin over a block's top or a rung, up to `deepest`."""
    least = np.full(len(skin), deepest)
    for solid in (each for each in solids if abs(each.axes[2, 1]) < 1e-6):
        level = yaw(heading_of(solid.axes))
        half = np.abs(level.T @ solid.axes) @ solid.half + solid.radius
        own = (skin - solid.centre) @ level
        heights = own[..., 2] - half[2]
        is_over = (np.abs(own[..., :2]) < half[:2] + deepest / 4).all(axis=-1) & (heights > -min(deepest, half[2]))
        least = np.minimum(least, np.where(is_over, heights, deepest).min(axis=1))
    return least


def _depths_in_faces(solids: tuple[Solid, ...], skin: Array, deepest: float) -> Array:
    """Returns the (frame) depth of skin in the near face of a block that lies along the axes, within ± `deepest`."""
    most = np.full(len(skin), -deepest)
    for block in (each for each in solids if each.axes[0, 0] == 1 and each.half[:2].min() > deepest):
        own = skin - block.centre
        depths = own[..., 0] + block.half[0]
        is_before = (np.abs(own[..., 1:]) < block.half[1:] - deepest / 2).all(axis=-1) & (depths < deepest)
        most = np.maximum(most, np.where(is_before, depths, -deepest).max(axis=1))
    return most
