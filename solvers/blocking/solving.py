"""The motion through the key poses, a few seconds at a time, so that a changed pose costs only its neighbourhood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..footprints.prints import Prints
from ..footprints.solve import Solution, solve
from ..footprints.style import Style
from ..ik.legs import ankles_of
from ..motion.easing import Easing
from ..motion.flooring import keep_off_the_floor
from ..motion.model import Motion, chain
from ..packing import digest
from ..progress import Progress
from ..recent import Recent
from ..rotations import inverse
from . import holding, limbs
from .attitude import local_turns, with_attitude, world_turns
from .model import Blocked, Moment, Underfoot
from .planning import Plan

_STRETCH = 5.0  # seconds that are solved together
_MARGIN = 0.9  # seconds on a body of reference size, in which the steps get under way and stop, unseen
_MENDING = 0.15  # likewise: in which a last small difference from a key pose is made up
stretches = Recent[Motion](120)
plain_steps = Recent[Solution](120)  # which a change to the upper body leaves as they are


@dataclass(frozen=True, eq=False)
class _Stretch:
    blocked: Blocked  # with a whole key more at each end, which gives the speed there
    moments: list[Moment]
    prints: Prints  # in seconds from `first`
    first: int  # frame
    kept: tuple[int, int]  # the frames that are its own


def motion_through(
    blocked: Blocked,
    plan: Plan,
    character: Character,
    style: Style,
    terrain: Underfoot,
    set_digest: str,
    progress: Progress,
) -> Motion:
    """Returns a row to each frame from the first key to the last. `set_digest` stands for the terrain."""
    rate = blocked.poses.rate
    whole = np.flatnonzero(blocked.is_whole)
    blocks = (blocked.frames[whole] - blocked.frames[0]) // round(_STRETCH * rate)
    cuts = [0, *(key for key in np.flatnonzero(np.diff(blocks)) + 1 if key < len(whole) - 2), len(whole) - 1]
    motions = []
    for start, end in pairwise(cuts):
        progress(start / len(whole))
        before, after = max(start - 1, 0), min(end + 1, len(whole) - 1)
        own = blocked.take(slice(whole[before], whole[after] + 1))
        margin = round(_MARGIN * character.tempo * rate)
        first = int(own.frames[0]) - margin
        prints = _between(plan.prints, first / rate, (own.frames[-1] + margin) / rate)
        kept = int(blocked.frames[whole[start]]), int(blocked.frames[whole[end]])
        stretch = _Stretch(own, plan.moments[before : after + 1], prints, first, kept)
        key = digest(stretch, character, style, set_digest, terrain.highest)
        steps_key = digest(prints, character, style, set_digest, terrain.highest, rate)
        unplanted = partial(solve, prints, character, style, terrain, rate, plants=False)
        steps = partial(plain_steps.get, steps_key, unplanted)
        motions.append(stretches.get(key, partial(_solve, stretch, character, steps, terrain)))
    return chain(motions, character.stance.turns)


def _between(prints: Prints, first: float, last: float) -> Prints:
    """Returns those that the feet stand on, come from or go to in this time, and counts from its start."""
    leaves = np.where(prints.following < 0, np.inf, prints.land[prints.following])
    comes = np.where(prints.previous < 0, -np.inf, prints.lift[prints.previous])
    own = prints.take(np.flatnonzero((leaves > first) & (comes < last)))
    land = np.where(own.previous < 0, np.maximum(own.land, np.minimum(first, own.lift - 0.3)), own.land)
    lift = np.where(own.following < 0, np.maximum(last, land + 0.05), own.lift)
    return replace(own, land=land, lift=lift).delayed(-first)


def _solve(stretch: _Stretch, character: Character, plain: Callable[[], Solution], terrain: Underfoot) -> Motion:
    blocked, moments = stretch.blocked, stretch.moments
    solution = plain()
    steps = solution.motion
    rows = blocked.frames - stretch.first
    whole, poses = rows[blocked.is_whole], blocked.poses.take(blocked.is_whole)
    motion = with_attitude(character, steps, solution.headings, blocked, rows, moments)
    ankles, turns, contacts = limbs.feet_through(character, steps, poses, whole, moments)
    motion = replace(motion, contacts=contacts)
    motion.turns[:, [leg[2:] for leg in character.stance.legs]] = turns
    holding.hold_seat(character, motion, poses, whole, np.array([each.is_low for each in moments]))
    limbs.stand_on(character, motion, steps, ankles, whole, terrain)
    holding.hold_hands(character, motion, blocked, rows)
    if borne := [each for each in moments if each.is_borne]:
        floor = np.array([0, 0, min(each.level for each in borne)])
        motion = motion.moved(np.eye(3), -floor)
        keep_off_the_floor(motion, character, ankles_of(character, motion.heads()))
        motion = motion.moved(np.eye(3), floor)
    motion = _exactly_through(character, motion, poses, whole)
    return motion.take(slice(stretch.kept[0] - stretch.first, stretch.kept[1] - stretch.first + 1))


def _exactly_through(character: Character, motion: Motion, poses: Motion, rows: Array) -> Motion:
    """Returns it with whatever is left between it and the poses made up within a few frames of each."""
    reach = max(round(_MENDING * character.tempo * motion.rate), 1)
    beside = np.setdiff1d(np.r_[rows - reach, rows + reach], rows[:, None] + np.arange(1 - reach, reach))
    at, keys = np.unique(np.r_[rows, beside], return_index=True)
    easing = Easing(at, len(motion))
    level = np.zeros(len(motion))
    local = local_turns(motion, level)
    twists = local_turns(poses, level[rows]) @ inverse(local[rows])
    twists = np.concatenate([twists, np.broadcast_to(np.eye(3), (len(beside), *twists.shape[1:]))])
    shifts = np.concatenate([poses.root - motion.root[rows], np.zeros((len(beside), 3))])
    turns = world_turns(easing.turns(twists[keys]) @ local, motion.skeleton.parents, level)
    return replace(motion, root=motion.root + easing.vectors(shifts[keys, None])[:, 0], turns=turns)
