"""From the prints across some barriers to the motion: plain steps, a sketch over them, and that fitted to the set."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, mix, ramp, smooth, spans
from ..character.model import Character
from ..footprints.linking import Stride
from ..footprints.solve import solve
from ..footprints.style import Style
from ..ik.arms import move_wrist
from ..manipulation.fingers import Fingers
from ..motion.model import Motion
from ..motion.planting import Floors, plant_feet
from ..motion.poses import stride_distances
from ..motion.track import as_points
from ..rotations import inverse, yaw
from ..world.terrain import Terrain
from .blocking import HEADROOM, block_in
from .bulk import bulk_of
from .clearing import Solid, box, cleared
from .feats import Feat
from .sketch import Sketch
from .steps import Laid, Steps

# In legs.
_MARGIN = 0.026  # between the body and a barrier
_FOOT_MARGIN = 0.04
_ABOVE_THE_FLOOR = 0.02
_OTHER_FOOTING = 0.05  # how unlike a pose counts for having other feet on the ground

# Seconds, on a body of reference size.
_PREPARING = 0.8  # from standing to the last print before a barrier, at the least
_TOUCHING_DOWN = 0.14  # in which a foot or a hand gives up its margin

_FINE_RATE = 50.0  # samples per second at the least, among which the likest is looked for
_LEAST_RATE = 24.0  # at which the sketch is fitted
_FOREARM_TWIST = 0.6  # of the hand's


@dataclass(frozen=True, eq=False)
class Performance:
    motion: Motion
    course: Array  # (row, xyz)
    headings: Array
    feats: list[tuple[Feat, int, int]]  # with the rows on which each begins and ends
    finished: int  # the row from which the body is itself again
    bearing: Array  # (row, part): what rests on a barrier, or is about to


def perform(
    character: Character, style: Style, steps: Steps, first: Stride, terrain: Terrain, rate: float
) -> Performance:
    """Returns the motion from the row that is most like the first stride."""
    prints = steps.prints
    if first.is_standing:
        prints = prints.delayed(max(_PREPARING * character.tempo - prints.land[steps.laid[0].first], 0))
    shown = int(np.ceil(_LEAST_RATE / rate - 1e-6))
    between = 1 if first.is_standing else int(np.ceil(_FINE_RATE / rate / shown))
    solution = solve(prints, character, style, terrain, rate * shown * between)
    begins = _first_row(character, steps, first, solution.motion, shown * between)
    rows = np.arange(begins % between, len(solution.motion), between)
    times = rows / solution.motion.rate
    plain = replace(solution.motion.take(rows), rate=rate * shown)
    vaults = any(laid.crossing.feat == Feat.VAULT for laid in steps.laid)
    sketch = Sketch(bulk_of(character, has_open_hands=vaults), plain, solution.headings[rows], times, prints)
    windows = np.searchsorted(times, [block_in(sketch, laid) for laid in steps.laid])
    is_changed = np.zeros(len(times), dtype=bool)
    for start, stop in windows:
        is_changed[max(start - 2, 0) : stop + 2] = True
    bearing = _bearing(character, sketch)
    solids = [
        each
        for laid, window in zip(steps.laid, windows, strict=True)
        for each in _solids(sketch, laid, window, bearing)
    ]
    motion = sketch.motion.take(slice(None))
    for start, stop in spans(is_changed):
        part = _fitted(sketch, slice(start, stop), solids, terrain)
        motion.root[start:stop] = part.root
        motion.turns[start:stop] = part.turns
    motion = _with_hands_open(character, motion, sketch.strings.holding)

    kept = np.arange(begins // between, len(times), shown)
    feats = []
    for laid, window in zip(steps.laid, windows.clip(0, len(times) - 1), strict=True):
        start, stop = np.searchsorted(times[kept], _span(sketch, laid, times[window])).tolist()
        feats.append((laid.crossing.feat, start, stop))
    return Performance(
        motion=replace(motion.take(kept), rate=rate),
        course=solution.course[rows[kept]],
        headings=solution.headings[rows[kept]],
        feats=feats,
        finished=int(np.searchsorted(kept, windows.max())),
        bearing=bearing[kept] > 0.5,
    )


def _span(sketch: Sketch, laid: Laid, window: Array) -> Array:
    """Returns the times between which a feat goes by its name."""
    if laid.crossing.feat == Feat.DUCK:
        return window
    return sketch.prints.land[[laid.first, laid.last + 1]] + (0, 0.1 * sketch.tempo)


def _first_row(character: Character, steps: Steps, first: Stride, motion: Motion, gap: int) -> int:
    prints = steps.prints
    if first.poses is None or first.is_standing:
        return 0
    times = np.arange(len(motion) - gap) / motion.rate
    is_near = (times > prints.land[steps.begins - 2]) & (times < prints.land[steps.begins + 1])
    distances = stride_distances(character, first.poses, motion, gap)
    distances += _OTHER_FOOTING * (motion.contacts[gap:] != first.planted).any(axis=1)
    return int(np.where(is_near, distances, np.inf).argmin()) + gap


def _bearing(character: Character, sketch: Sketch) -> Array:
    """Returns (frame, part): 1 for what rests on a barrier, and less for what is about to or has just left it."""
    stance = character.stance
    shares = np.zeros((len(sketch.times), len(stance.figure)))
    ease = _TOUCHING_DOWN * character.tempo
    held = [np.isfinite(each) for each in sketch.tops.T] + [each > 1 - 1e-6 for each in sketch.strings.holding.T]
    for limb, is_held in zip(stance.legs + stance.arms, held, strict=False):
        if is_held.any():
            apart = np.abs(sketch.times[:, None] - sketch.times[is_held]).min(axis=1)
            shares[:, list(limb[1:])] = ramp(apart, ease, 0)[:, None]
    return shares


def _solids(sketch: Sketch, laid: Laid, window: Array, bearing: Array) -> list[Solid]:
    """Returns the barrier's blocks, the walls beside it and the floor, with the gaps to keep on these rows."""
    character = sketch.character
    leg = character.leg
    barrier = laid.crossing.barrier
    lane = barrier.lane
    margins = np.full(bearing.shape, -np.inf)
    margins[slice(*window)] = _MARGIN * leg
    for side, limb in enumerate(character.stance.legs):
        margins[slice(*window), list(limb[2:])] = _FOOT_MARGIN * leg
        margins[np.ix_(sketch.motion.contacts[:, side], np.array(limb[2:]))] = -np.inf
    is_minded = np.isfinite(margins)
    inward = as_points(lane.inward)
    begins = float(inward @ as_points(lane.origin))
    solids = []
    if block := barrier.low:
        is_end = np.ones(len(character.outlines), dtype=bool)
        is_end[[limb[1] for limb in sketch.puppet.limbs]] = False
        gaps = np.where(is_minded & ~(is_end & (bearing == 1)), np.maximum(margins, 0) * (1 - bearing), -np.inf)
        solids.append(box(inward, begins + block.near, begins + block.far, lane.floor + block.height, False, gaps))
    if block := barrier.high:
        gaps = np.where(is_minded, 0.85 * HEADROOM * leg, -np.inf)
        solids.append(box(inward, begins + block.near, begins + block.far, lane.floor + block.height, True, gaps))
    points = np.zeros((*bearing.shape, *character.outlines.shape[1:]))
    points[slice(*window)] = character.outline_points(sketch.plain.take(slice(*window)))
    planes = [(UP, lane.floor, _ABOVE_THE_FLOOR * leg)]
    for room, sign in zip(barrier.sides, (-1, 1), strict=True):
        normal = as_points(sign * 1j * lane.way)
        planes += [(normal, float(normal @ as_points(lane.origin)) - room, _MARGIN * leg)] * bool(np.isfinite(room))
    for normal, offset, margin in planes:  # the plain steps may be nearer to these, where they no longer apply
        own = (points @ normal).min(axis=-1) - offset
        solids.append(Solid(normal[None], np.array([offset]), np.where(is_minded, np.minimum(own, margin), -np.inf)))
    return solids


def _fitted(sketch: Sketch, rows: slice, solids: list[Solid], terrain: Terrain) -> Motion:
    character = sketch.character
    puppet = sketch.puppet.take(rows)
    holding = puppet.strings.holding
    own = [solid.take(rows) for solid in solids if np.isfinite(solid.margins[rows]).any()]
    motion = cleared(puppet, sketch.guide[rows], own, sketch.plain.take(rows), sketch.acting[rows])
    floors = replace(Floors.under(character, motion, terrain), keeps_ends=True)
    is_on_top = np.isfinite(sketch.tops[rows])
    floors.points[is_on_top, 2] = sketch.tops[rows][is_on_top]
    floors.uneven[is_on_top] = False
    for side, arm in enumerate(character.stance.arms):
        bent = inverse(motion.turns[:, arm[1]]) @ motion.turns[:, arm[2]]
        twists = np.unwrap(np.arctan2(bent[:, 1, 0] - bent[:, 0, 1], bent[:, 0, 0] + bent[:, 1, 1]))
        motion.turns[:, arm[1]] = motion.turns[:, arm[1]] @ yaw(_FOREARM_TWIST * twists * holding[:, side])
    motion = plant_feet(character, motion, floors)
    heads = motion.heads()
    for side, arm in enumerate(character.stance.arms):
        if holding[:, side].any():
            wrists = mix(heads[:, arm[2]], puppet.strings.wrists[:, side], holding[:, side, None] > 1 - 1e-6)
            move_wrist(motion, arm, wrists, heads)
    return motion


def _with_hands_open(character: Character, motion: Motion, holding: Array) -> Motion:
    if not holding.any():
        return motion
    fingers = Fingers(character)
    openness = np.maximum(ramp(smooth(holding, 0.06 * character.tempo * motion.rate), 0.02, 0.6), ramp(holding, 0, 0.7))
    return replace(motion, details=fingers.details(1 - openness[:, fingers.sides]))
