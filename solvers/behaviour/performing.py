"""From a sequence of moves to the motion that performs it, on time."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..arrays import Array, norm, ramp, smooth_travel, spans
from ..footprints.style import Style
from ..manipulation.fingers import Fingers
from ..motion.entrance import Entrance, eased_in
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..motion_graph.bending import Mark, fit_track, lay_along
from ..motion_graph.graph import Graph
from ..motion_graph.grounding import Ground, planted_on
from ..motion_graph.guide import Walls
from ..motion_graph.joining import join_frames
from ..motion_graph.stairs import over_ground
from ..rotations import heading_of, wrap
from .crawl import openness, plant_supports
from .kinds import Passage
from .moves import Move, Piece

_MISMATCH = 0.06  # in legs, between two pieces' windows: it counts as much as a misfit of 1
_ON_COURSE, _EXACT = 0.07, 0.008  # in legs: how near its cell a step ends, and how near its line a duck or a jump keeps
_SETTLING = 1.8  # in legs: the way over which the ends leave their cells for their true places


@dataclass(frozen=True, eq=False)
class Script:
    moves: list[Move]
    stands: Track  # before each move, and after the last
    seconds: Array  # likewise


@dataclass(frozen=True, eq=False)
class Staging:
    graph: Graph
    style: Style
    ground: Ground
    walls: Walls
    rate: float
    is_hasty: bool


@dataclass(frozen=True, eq=False)
class Part:
    """A stretch of a character's motion, and the behaviours in it."""

    motion: Motion
    track: Track
    curls: Array  # (frame, finger bone), as `Fingers` takes them
    behaviours: list[tuple[str, int]]  # and the frame that each begins on
    notes: list[str]


def choose_pieces(moves: list[Move]) -> list[Piece]:
    """By dynamic programming: each as near to its move, and as like the one before where they meet, as can be."""
    totals, links = np.resize(moves[0].misfits, len(moves[0].pieces)), []
    for before, move in pairwise(moves):
        leaving, entering = before.ends[1], move.ends[0]
        costs = (norm(leaving[0][:, None] - entering[0]) / _MISMATCH) ** 2 + 1e3 * (leaving[1][:, None] != entering[1])
        links.append((totals[:, None] + costs).argmin(axis=0))
        totals = (totals[:, None] + costs).min(axis=0) + move.misfits
    chosen = [int(totals.argmin())]
    for link in links[::-1]:
        chosen.append(link[chosen[-1]])
    return [move.pieces[at] for move, at in zip(moves, chosen[::-1], strict=True)]


def perform(script: Script, staging: Staging, entrance: Entrance, easing: float, goal: Track) -> Part:
    """The goal's heading is NaN for any."""
    graph, character, pieces = staging.graph, staging.graph.character, choose_pieces(script.moves)
    strides, times = join_frames([(piece.take, piece.first, piece.last) for piece in pieces], graph.half_window)
    pelvis = Track(as_places(strides.local.root[-1]), float(heading_of(strides.local.turns[-1, 0])))
    facing = script.stands.headings[-1] + pelvis.headings if np.isnan(goal.headings) else goal.headings
    stands = _settled(
        script, entrance.stand(character), Track(goal.places, facing).then(pelvis.inverted()), character.leg
    )
    steps = stands.steps()
    parts = [stands[at].then(piece.bent(steps.places[at], steps.headings[at])) for at, piece in enumerate(pieces)]
    guess = Track(
        *(
            np.concatenate([getattr(part, name)[bool(at) :] for at, part in enumerate(parts)])
            for name in ("places", "headings")
        )
    )

    is_shaped, supports = np.zeros(len(guess), dtype=bool), np.zeros((len(guess), 2, 2), dtype=bool)
    for move, piece, (first, last) in zip(script.moves, pieces, pairwise(times), strict=True):
        is_shaped[first : last + 1] |= move.passage != Passage.UPRIGHT
        if piece.supports is not None:
            supports[first : last + 1] = piece.supports[piece.first : piece.last + 1]
    marks = [Mark(frame, guess.places[frame], tolerance=_ON_COURSE * character.leg) for frame in times[1:-1]]
    marks += [
        Mark(frame, guess.places[frame], guess.headings[frame], _EXACT * character.leg)
        for frame in np.flatnonzero(is_shaped)
    ]
    marks += [Mark(frame, guess.places[frame], guess.headings[frame]) for frame in (0, len(guess) - 1)]
    track = fit_track(strides, guess, marks, character, staging.walls, 0.05, ~is_shaped)
    spliced = over_ground(
        character, staging.style, lay_along(strides, track, character), track, staging.ground, is_shaped
    )

    # Stairs take longer than was planned, and what follows them is that much late.
    reached = np.interp(times, spliced.frames, np.arange(len(spliced.frames)))
    seconds = script.seconds - script.seconds[0] + (reached - times) / graph.rate
    count = max(round(seconds[-1] * staging.rate), 2)
    frames = np.interp(np.linspace(0, seconds[-1], count + 1), seconds, reached)
    frames = smooth_travel(frames[:, None], 0.12 * character.tempo * staging.rate)[:, 0]
    source = np.interp(frames, np.arange(len(spliced.frames)), spliced.frames)
    motion = eased_in(character, spliced.motion.at(frames, staging.rate), entrance, easing)
    motion, track = planted_on(character, motion, staging.ground, entrance.is_posed, staging.is_hasty), track.at(source)
    supports, firsts = supports[np.rint(source).astype(int)], np.rint(seconds / seconds[-1] * count).astype(int)
    curls = np.outer(1 - openness(character, supports, staging.rate), np.ones(len(Fingers(character).bones)))
    behaviours = [(move.behaviour, int(first)) for move, first in zip(script.moves, firsts, strict=False)]
    return Part(_with_hands_planted(staging, motion, supports), track, curls, behaviours, spliced.notes)


def _settled(script: Script, start: Track, end: Track, leg: float) -> Track:
    stands, steps = script.stands, script.stands.steps()
    done = np.r_[0, np.cumsum(np.abs(steps.places) + 0.3 * leg * np.abs(steps.headings) + 1e-9)]
    places, headings = stands.places, stands.headings
    for row, true, away in ((0, start, done), (-1, end, done[-1] - done)):
        places = places + (true.places - stands.places[row]) * np.maximum(1 - away / min(_SETTLING * leg, done[-1]), 0)
        headings = headings + wrap(np.array(true.headings - stands.headings[row])) * ramp(
            away, min(0.5 * leg, done[-1]), 0
        )
    return Track(places, headings)


def _with_hands_planted(staging: Staging, motion: Motion, supports: Array) -> Motion:
    character, margin = staging.graph.character, round(0.6 * staging.graph.character.tempo * motion.rate)
    motion = replace(motion, root=motion.root.copy(), turns=motion.turns.copy())
    for start, stop in spans(supports.any(axis=(1, 2))):
        part = slice(max(start - margin, 0), stop + margin)
        crawl = motion.take(part)
        floor = staging.ground.levels(as_points(as_places(crawl.root))[:, :2])
        crawl = plant_supports(character, crawl, supports[part], floor)
        motion.root[part], motion.turns[part] = crawl.root, crawl.turns
    return motion
