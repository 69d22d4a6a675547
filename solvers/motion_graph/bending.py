"""Bends a walk as little as will put it on its marks and keep it off the walls."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import GRAVITY, Array, norm, smooth, spans
from ..character.model import Character
from ..ik.legs import move_ankles, steady_knees
from ..motion.fairing import bridge
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..rotations import heading_of, roll, rotate, yaw
from .guide import Walls
from .joining import Strides
from .openings import Ending
from .takes import silhouette

_ROUNDS = 10
_EVENNESS = 0.3  # seconds over which a change of stride or of heading is spread
_MOST_LEAN = np.radians(14)


@dataclass(frozen=True)
class Mark:
    frame: int
    place: complex
    heading: float = np.nan  # NaN for any
    tolerance: float = 1e-4  # metres
    is_for_hips: bool = False  # the hips are to be over the place, however the body leans


def stand_under(strides: Strides, frame: int, goal: complex, ending: Ending, heading: float) -> Track:
    """Returns the stand that puts the hips of this frame over the goal. `heading` is for an ending that takes any."""
    if not np.isnan(ending.heading):
        hips = 0.0 if ending.speed else float(heading_of(strides.local.turns[frame, 0]))  # which swing in a stride
        heading = ending.heading - hips
    return Track(goal - as_places(strides.local.root[frame]) * np.exp(1j * heading), heading)


def fit_track(
    strides: Strides,
    guess: Track,
    marks: list[Mark],
    character: Character,
    walls: Walls,
    margin: float,
    minds_walls: Array | bool = True,
) -> Track:
    """Gauss-Newton on every frame's stand. Its steps stay near the clips' own, most of all while both feet stand."""
    count, rate, tempo, steps = len(guess), strides.local.rate, character.tempo, strides.steps
    give = np.minimum(2 * smooth(~strides.local.contacts.all(axis=1), 0.12 * tempo * rate), 1)[:-1] + 0.01
    stretch = give * (0.05 * tempo + 0.1 * np.abs(steps.places) * rate) / rate
    weights = 1 / np.column_stack([stretch, 0.6 * stretch, give * np.radians(28) / tempo / rate])
    evenness = np.minimum(weights[1:], weights[:-1]) * _EVENNESS * tempo * rate

    track = guess
    reach = float(norm(character.outlines).max()) + 1.2 * character.leg
    near = np.flatnonzero(walls.distances(guess.places, reach)[0] < reach)
    for done in range(_ROUNDS):
        if done in (0, 2):
            leaning, outlines = _leaning(strides, track, tempo), np.zeros((count, 12), complex)
            if len(near):
                outlines[near] = silhouette(character, leaning.take(near))
            outlines = np.hstack([outlines, outlines / 2])
        now, back = track.steps(), np.exp(-1j * track.headings[:-1])
        slips = now.places - steps.places
        errors = np.column_stack([slips.real, slips.imag, now.headings - steps.headings])
        # How a step's place changes with x, y and the heading before it, and with those after it.
        slopes = np.column_stack([-back, -1j * back, -1j * now.places, back, 1j * back, 0 * back])
        jacobians = np.stack([slopes.real, slopes.imag, np.tile((0, 0, -1, 0, 0, 1), (count - 1, 1))], axis=1)
        changes = np.pad(jacobians[1:], ((0, 0), (0, 0), (3, 0))) - np.pad(jacobians[:-1], ((0, 0), (0, 0), (0, 3)))
        on_track = [_for_track(mark, strides, track, tempo) if mark.is_for_hips else mark for mark in marks]
        terms = [
            _pulls(track, guess, on_track, outlines, walls, margin, minds_walls),
            _normal_equations(jacobians, errors, weights),
            _normal_equations(changes, np.diff(errors, axis=0), evenness),
        ]
        move = _solved(terms, count)
        move *= 1 if done < 4 else 0.5  # or a point could go in and out of a wall for ever
        track = Track(track.places + move[:, 0] + 1j * move[:, 1], track.headings + move[:, 2])
        if np.abs(move).max() < 2e-3 and done > 1:
            break
    return track


def _normal_equations(jacobians: Array, errors: Array, weights: Array) -> tuple[Array, Array]:
    """Returns JᵀW²J and -JᵀW²e for each frame, from (frame, error, unknown) slopes."""
    weighted = jacobians.swapaxes(1, 2) * weights[:, None] ** 2
    return weighted @ jacobians, -(weighted @ errors[..., None])[..., 0]


def _solved(terms: list[tuple[Array, Array]], count: int) -> Array:
    """Returns the (frame, 3) solution of the sum of these equations, whose blocks each begin at their own frame."""
    bands = np.zeros((9, 3 * count))
    sides = np.zeros(3 * count)
    for blocks, pulls in terms:
        for column in range(pulls.shape[1]):
            unknowns = slice(column, column + 3 * len(pulls), 3)
            bands[: pulls.shape[1] - column, unknowns] += blocks[:, column:, column].T
            sides[unknowns] += pulls[:, column]
    return solveh_banded(bands, sides, lower=True, check_finite=False).reshape(-1, 3)


def _for_track(mark: Mark, strides: Strides, track: Track, tempo: float) -> Mark:
    hips = roll(-_leans(strides, track, tempo)[mark.frame]) @ strides.local.root[mark.frame]
    return replace(mark, place=mark.place - as_places(hips) * np.exp(1j * mark.heading))


def _pulls(
    track: Track,
    guess: Track,
    marks: list[Mark],
    outlines: Array,
    walls: Walls,
    margin: float,
    minds_walls: Array | bool,
) -> tuple[Array, Array]:
    """What acts on single frames, as (frame, 3, 3) blocks of the normal equations and their (frame, 3) right side."""
    weights = np.tile((1 / 0.25**2, 1 / 0.25**2, 0.0), (len(track), 1))
    wanted = Track(guess.places.copy(), track.headings.copy())
    for mark in marks:
        weights[mark.frame, :2], wanted.places[mark.frame] = mark.tolerance**-2, mark.place
        if not np.isnan(mark.heading):
            turns = np.rint((track.headings[mark.frame] - mark.heading) / (2 * np.pi))
            weights[mark.frame, 2], wanted.headings[mark.frame] = mark.tolerance**-2, mark.heading + 2 * np.pi * turns
    offsets = wanted.places - track.places
    blocks = weights[:, None] * np.eye(3)
    pulls = weights * np.column_stack([offsets.real, offsets.imag, wanted.headings - track.headings])
    reach = float(np.abs(outlines).max()) + margin
    near = np.flatnonzero((walls.distances(track.places, reach)[0] < reach) & minds_walls)
    levers = outlines[near] * np.exp(1j * track.headings[near, None])
    room, ways = walls.distances(track.places[near, None] + levers, 0.4)
    slopes = np.stack([ways.real, ways.imag, (ways * (1j * levers).conjugate()).real], axis=-1)
    slopes *= (room < margin)[..., None] / 0.012
    blocks[near] += slopes.swapaxes(1, 2) @ slopes
    pulls[near] += (slopes * np.minimum(margin - room, 0.12)[..., None] / 0.012).sum(axis=1)
    return blocks, pulls


def _leans(strides: Strides, track: Track, tempo: float) -> Array:
    """Returns the (frame) lean into the turns that the track adds to the clips' own."""
    rate, own = strides.local.rate, np.r_[0, np.cumsum(strides.steps.headings)]
    added = np.gradient(track.headings - own) * np.abs(np.gradient(track.places)) * rate**2
    return np.clip(0.8 * smooth(added, 0.2 * tempo * rate) / GRAVITY, -_MOST_LEAN, _MOST_LEAN)


def _leaning(strides: Strides, track: Track, tempo: float) -> Motion:
    return strides.local.moved(roll(-_leans(strides, track, tempo)), np.zeros(3))


def lay_along(strides: Strides, track: Track, character: Character) -> Motion:
    """The body follows the track. A planted foot stays as it came down."""
    local, own = strides.local, Track(0j, 0.0).after(strides.steps)
    count, rate = len(local), local.rate
    leaning, ankles = _leaning(strides, track, character.tempo), strides.ankles.copy()
    for side, leg in enumerate(character.stance.legs):
        anchors, planted = np.arange(count), local.contacts[:, side]
        for start, stop in spans(planted):
            anchors[start:stop] = 0 if start == 0 else count - 1 if stop == count else (start + stop) // 2
        # Where the clips' own track would be, had it not been bent since the foot came down.
        unbent = track.to(track[anchors].then(own[anchors].to(own)))
        shifts = unbent.carry_points(ankles[:, side, None])[:, 0] - ankles[:, side]
        shifts[:, 2] = unbent.headings * character.leg
        shifts = bridge(shifts, planted, 1 / rate / character.tempo) if planted.any() else 0 * shifts
        ankles[:, side, :2] += shifts[:, :2]
        twist = shifts[:, 2] / character.leg
        leaning.turns[:, leg[2:]] = yaw(twist)[:, None] @ local.turns[:, leg[2:]]
        leaning.turns[:, leg[:2]] = yaw(0.7 * twist)[:, None] @ leaning.turns[:, leg[:2]]
    given = track.carry(leaning)
    return with_ankles(
        character, given, rotate(yaw(track.headings)[:, None], ankles) + as_points(track.places)[:, None]
    )


def with_ankles(character: Character, given: Motion, ankles: Array) -> Motion:
    """The feet go there, and the pelvis gives as much as keeps the knees from locking or jerking."""
    motion = replace(given, root=given.root.copy(), turns=given.turns.copy())
    move_ankles(character, motion, ankles)
    steady_knees(character, motion, given, ankles)
    return motion
