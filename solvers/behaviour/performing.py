"""From a sequence of moves to the motion that performs it, on time."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Array, norm, smooth_travel, spans
from ..character.model import Character
from ..footprints.style import Style
from ..manipulation.fingers import Fingers
from ..motion.entrance import Entrance
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points, chained, lengths_along
from ..motion_graph.bending import Mark, fit_track, lay_along, stand_under
from ..motion_graph.graph import Graph
from ..motion_graph.grounding import Ground, course_on, planted_on
from ..motion_graph.guide import Walls
from ..motion_graph.joining import join_frames
from ..motion_graph.openings import Ending, Stride, unlikeness
from ..motion_graph.stairs import Spliced, over_ground
from ..motion_graph.takes import OTHER_FOOT_FIRST
from ..motion_graph.walks import Walk, begun, without_repeats
from ..rotations import wrap
from .crawl import openness, plant_supports
from .kinds import Passage
from .moves import Move, Piece

_MISMATCH = 0.06  # in legs, between two pieces' windows: it counts as much as a misfit of 1
_ON_COURSE, _EXACT = 0.07, 0.008  # in legs: how near its cell a step ends, and how near its line a duck or a jump keeps
_SETTLING = 1.8  # in legs: the way over which the ends leave their cells for their true places
_STRETCHING = 6.0  # in legs: the way over which steps stretch, to end in a phase of the stride


@dataclass(frozen=True, eq=False)
class Script:
    moves: list[Move]
    stands: Track  # before each move, and after the last
    seconds: Array  # likewise
    pins: dict[int, Track]  # by row: the true stands that cells were taken for. A heading may be NaN
    run_out: int = 0  # moves past an end in mid-stride, which are made and then cut off

    @property
    def last(self) -> int:
        """The row on which it is on the goal."""
        return len(self.moves) - self.run_out


@dataclass(frozen=True, eq=False)
class Staging:
    character: Character  # the graph's, but with its own fingers
    graph: Graph
    style: Style
    ground: Ground
    walls: Walls
    margin: float  # metres from the walls
    rate: float
    is_hasty: bool


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """A script on the real ground, at the pace of its pieces."""

    script: Script
    staging: Staging
    spliced: Spliced
    track: Track
    supports: Array  # (frame of the track, side, hand/knee)
    times: Array  # the frame of the track before each move, and after the last
    last: int  # the frame of the track on which it is on the goal
    generated_share: float

    @cached_property
    def schedule(self) -> tuple[Array, Array]:
        """The second and the frame of `spliced` for each move up to the goal, and for the goal.

        Stairs take longer than was planned, and what follows them is that much late.
        """
        times = np.r_[self.times[self.times < self.last], self.last]
        reached = np.interp(times, self.spliced.frames, np.arange(len(self.spliced.frames)))
        if self.script.run_out:
            reached[-1] = self.spliced.passing(self.last, self.track)
            is_before = np.r_[reached[:-1] < reached[-1], True]
            times = times[is_before]
            reached = reached[is_before]
        planned = np.interp(times, self.times, self.script.seconds) - self.script.seconds[0]
        return planned + (reached - times) / self.staging.graph.rate, reached

    @property
    def seconds(self) -> float:
        return float(self.schedule[0][-1])


def choose_pieces(moves: list[Move]) -> list[Piece]:
    """By dynamic programming: each as near to its move, and as like the one before where they meet, as can be."""
    totals, links = np.resize(moves[0].misfits, len(moves[0].pieces)), []
    totals = totals + OTHER_FOOT_FIRST * np.array([piece.take.is_mirrored for piece in moves[0].pieces])
    for before, move in pairwise(moves):
        leaving, entering = before.ends[1], move.ends[0]
        costs = (norm(leaving[0][:, None] - entering[0]) / _MISMATCH) ** 2 + 1e3 * (leaving[1][:, None] != entering[1])
        links.append((totals[:, None] + costs).argmin(axis=0))
        totals = (totals[:, None] + costs).min(axis=0) + move.misfits
    chosen = [int(totals.argmin())]
    for link in links[::-1]:
        chosen.append(link[chosen[-1]])
    return [move.pieces[at] for move, at in zip(moves, chosen[::-1], strict=True)]


def rehearse(script: Script, staging: Staging, goal: complex, ending: Ending) -> Rehearsal:
    graph = staging.graph
    character = graph.character
    pieces = choose_pieces(script.moves)
    strides, times = join_frames([(piece.take, piece.first, piece.last) for piece in pieces], graph.half_window)
    if ending.is_loose:
        ending = replace(ending, heading=np.nan)
    end = stand_under(strides, times[script.last], goal, ending, script.stands.headings[script.last])
    stands = _settled(script, script.pins | {script.last: end}, character.leg)
    steps = stands.steps()
    guess = chained(
        [stands[at].then(piece.bent(steps.places[at], steps.headings[at])) for at, piece in enumerate(pieces)]
    )
    last = int(times[script.last])
    if ending.stride is not None:
        last, guess = _in_phase(pieces, guess, last, ending.stride)

    is_shaped = np.zeros(len(guess), dtype=bool)
    supports = np.zeros((len(guess), 2, 2), dtype=bool)
    for move, piece, (first, final) in zip(script.moves, pieces, pairwise(times), strict=True):
        is_shaped[first : final + 1] |= move.passage != Passage.UPRIGHT
        if piece.supports is not None:
            supports[first : final + 1] = piece.supports[piece.first : piece.last + 1]
    marks = [Mark(frame, guess.places[frame], tolerance=_ON_COURSE * character.leg) for frame in times[1:-1]]
    marks += [Mark(times[row], guess.places[times[row]], tolerance=_EXACT * character.leg) for row in script.pins]
    marks += [
        Mark(frame, guess.places[frame], guess.headings[frame], _EXACT * character.leg)
        for frame in np.flatnonzero(is_shaped)
    ]
    end = stand_under(strides, last, goal, ending, guess.headings[last])
    marks += [Mark(0, guess.places[0], guess.headings[0]), Mark(last, goal, end.headings, is_for_hips=True)]
    minds_walls = ~is_shaped & (np.arange(len(guess)) <= last)
    track = fit_track(strides, guess, marks, character, staging.walls, staging.margin, minds_walls)
    flat = lay_along(strides, track, character)
    spliced = over_ground(character, staging.style, flat, track, staging.ground, is_shaped, stops=not script.run_out)
    generated = np.average([piece.take.is_generated for piece in pieces], weights=np.diff(times))
    return Rehearsal(script, staging, spliced, track, supports, times, last, float(generated))


def perform(rehearsal: Rehearsal, entrance: Entrance, easing: float, count: int) -> Walk:
    """Plays it so that it is on the goal after this many frames."""
    staging = rehearsal.staging
    character = staging.character
    spliced = rehearsal.spliced
    seconds, reached = rehearsal.schedule
    frames = np.interp(np.linspace(0, seconds[-1], count + 1), seconds, reached)
    frames = smooth_travel(frames[:, None], 0.12 * character.tempo * staging.rate)[:, 0]
    run_out = np.arange(frames[-1], len(spliced.motion) - 1, frames[-1] - frames[-2])[1:]
    motion = spliced.motion.at(np.r_[frames, run_out], staging.rate)
    motion = planted_on(character, motion, staging.ground, is_hasty=staging.is_hasty).take(slice(count + 1))
    motion = begun(character, motion, entrance, staging.ground, easing)
    source = np.interp(frames, np.arange(len(spliced.frames)), spliced.frames)
    motion = _with_hands_planted(staging, motion, rehearsal.supports[np.rint(source).astype(int)])
    firsts = np.rint(seconds[:-1] / seconds[-1] * count).astype(int).tolist()
    return Walk(
        motion=motion,
        track=rehearsal.track.at(source),
        course=course_on(staging.ground, rehearsal.track.at(source), character, staging.rate),
        behaviours=without_repeats(_behaviours(rehearsal.script.moves, firsts, motion)),
        notes=spliced.notes,
        generated_share=rehearsal.generated_share,
        is_planned=True,
    )


def _behaviours(moves: list[Move], firsts: list[int], motion: Motion) -> list[tuple[str, int]]:
    """Each with its first frame. The running steps by which a captured duck begins or ends are no part of it."""
    flights = np.flatnonzero(~motion.contacts[:, :2].any(axis=1))
    found: list[tuple[str, int]] = []
    for move, first, last in zip(moves, firsts, [*firsts[1:], len(motion)], strict=False):
        own = flights[(flights >= first) & (flights < last) & (move.behaviour == "Duck")].tolist()
        before = [frame for frame in own if 2 * frame < first + last]
        after = own[len(before) :]
        found += [("Jog", first), (move.behaviour, before[-1] + 1)] if before else [(move.behaviour, first)]
        found += [("Jog", after[0] - 1)] if after else []
    return found


def _settled(script: Script, pins: dict[int, Track], leg: float) -> Track:
    """Returns the stands, which leave their cells for the true places as they come near those."""
    stands = script.stands
    steps = stands.steps()
    done = np.r_[0, np.cumsum(np.abs(steps.places) + 0.3 * leg * np.abs(steps.headings) + 1e-9)]

    def spread(offsets: dict[int, Array], reach: float) -> Array:
        knots = {done[row]: offset for row, offset in offsets.items()}
        for before, after in pairwise(sorted(knots)):
            if after - before > 2 * reach:
                knots |= {before + reach: 0.0, after - reach: 0.0}
        return np.interp(done, sorted(knots), [knots[at] for at in sorted(knots)])

    shifts = {row: pin.places - stands.places[row] for row, pin in pins.items()}
    turns = {row: wrap(pin.headings - stands.headings[row]) for row, pin in pins.items() if not np.isnan(pin.headings)}
    settled = Track(
        stands.places + spread(shifts, _SETTLING * leg),
        stands.headings + spread(turns, (_SETTLING if script.run_out else 0.5) * leg),
    )
    return chained([settled[: script.last + 1], settled[script.last].after(steps[script.last :])])


def _in_phase(pieces: list[Piece], guess: Track, goal: int, stride: Stride) -> tuple[int, Track]:
    """Returns the frame near `goal` that is most like this stride, and the track stretched to be on the goal then."""
    leg = pieces[0].take.character.leg
    mismatch = np.concatenate([unlikeness(piece.take, stride)[piece.first : piece.last] for piece in pieces])
    along = lengths_along(guess.places)
    reach = min(_STRETCHING * leg, along[goal])
    off = np.abs(along[:-1] - along[goal])
    last = int(np.argmin(np.where((off < 0.2 * reach), mismatch + 0.2 * off / reach, np.inf)))
    shares = np.clip(1 - (along[last] - along) / min(reach, along[last]), 0, 1)
    return last, Track(guess.places + shares * (guess.places[goal] - guess.places[last]), guess.headings)


def _with_hands_planted(staging: Staging, motion: Motion, supports: Array) -> Motion:
    if not supports.any():
        return motion
    character = staging.character
    margin = round(0.6 * character.tempo * motion.rate)
    fingers = Fingers(character)
    curls = np.outer(1 - openness(character, supports, motion.rate), np.ones(len(fingers.bones)))
    motion = replace(motion, details=fingers.details(curls) | motion.details)
    for start, stop in spans(supports.any(axis=(1, 2))):
        part = slice(max(start - margin, 0), stop + margin)
        crawl = motion.take(part)
        floor = staging.ground.levels(as_points(as_places(crawl.root))[:, :2])
        crawl = plant_supports(character, crawl, supports[part], floor)
        motion.root[part], motion.turns[part] = crawl.root, crawl.turns
    return motion
