"""Makes a character's moves from its motion graph, generated takes and the animator's own clips."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, spans
from ..character.model import Character
from ..footprints.prints import Gait
from ..footprints.style import Style
from ..motion_graph.graph import STAND, Graph, build_steps, step_labels
from ..motion_graph.labelling import cuts_of
from ..motion_graph.labels import Label
from ..motion_graph.search import preferred_speed
from ..motion_graph.takes import Take, in_posture_of
from ..progress import Progress
from . import generated
from .crawl import crawl_moves
from .kinds import Passage, State
from .moves import HEADINGS, Move, Piece

_CHOICES = 7  # pieces for a move, on each foot
_GENERATED = 1.0  # the misfit of a generated piece, where there are clips to prefer
_TURNS = (
    ("Walk", 0, 1.0),
    ("Walk", 0, 0.66),
    ("Veer", 1, 0.98),
    ("Turn", 2, 0.85),
    ("Sharp Turn", 3, 0.66),
)  # headings, and stride
_LOW = 0.85  # of the standing height
_TICKS = 4  # in a walking step


@dataclass(frozen=True, eq=False)
class Repertoire:
    graph: Graph
    moves: list[Move]
    stride: float  # of a walking step
    tick: float  # seconds: every move lasts a whole number of these

    @property
    def character(self) -> Character:
        return self.graph.character

    @property
    def wait(self) -> Move:
        return next(move for move in self.moves if move.behaviour == "Wait")

    @property
    def walking_speed(self) -> float:
        return self.stride / (_TICKS * self.tick)


class _Pool:
    """Pieces to choose from."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces, self.leg = pieces, pieces[0].take.character.leg
        self.places = np.array([piece.track.places[-1] for piece in pieces])
        self.turns = np.array([piece.track.headings[-1] for piece in pieces])
        self.seconds = np.array([piece.seconds for piece in pieces])
        is_generated = np.array([piece.take.is_generated for piece in pieces])
        self.handicaps = _GENERATED * is_generated * (~is_generated).any()

    def filled(self, move: Move) -> Move:
        """With the pieces that come nearest to it."""
        misfits = (
            np.abs((self.places - move.place) / (0.14 * self.leg + 0.05 * abs(move.place))) ** 2
            + ((self.turns - move.angle) / np.radians(17)) ** 2
            + (np.log(self.seconds / move.seconds) / 0.12) ** 2
            + self.handicaps
        )
        sides = [piece.feet[int(move.before == State.STAND)] for piece in self.pieces]
        order = np.argsort(misfits, kind="stable")
        rows = np.concatenate([order[np.take(sides, order) == side][:_CHOICES] for side in (-1, 0, 1)])
        rows = rows[np.argsort(misfits[rows], kind="stable")]
        return replace(move, pieces=[self.pieces[row] for row in rows], misfits=misfits[rows])

    def typical(self, behaviour: str, before: State, after: State) -> Iterator[Move]:
        """A move for each amount of turn that can be made on either foot."""
        turns = np.rint(self.turns * HEADINGS / (2 * np.pi))
        for turn in np.unique(turns):
            rows = np.flatnonzero(turns == turn)
            moves = [
                self.filled(Move.of(behaviour, before, after, [self.pieces[row]], Passage.UPRIGHT)) for row in rows
            ]
            scores = [_worse_foot(move) * (after == State.STAND) + move.misfits[0] + move.seconds for move in moves]
            best = moves[int(np.argmin(scores))]
            if after != State.STAND or _worse_foot(best) < 6 or not turn:
                yield best


def _worse_foot(move: Move) -> float:
    feet = np.array([piece.feet[0] for piece in move.pieces])
    return float(max(move.misfits[feet == side].min(initial=99) for side in range(2)))


def build_repertoire(graph: Graph, style: Style, own: list[tuple[str, Take]], progress: Progress) -> Repertoire:
    """`graph` must have runs. `own` are the animator's behaviours, by name."""
    character, rate = graph.character, graph.rate
    captured = [take for take in graph.takes if not take.is_generated]

    def both_ways(takes: list[Take]) -> list[Take]:
        return in_posture_of(captured, [*takes, *(take.mirrored() for take in takes)])

    takes = graph.takes + both_ways(generated.other_footed_stops(character, style, rate))
    steps = build_steps(takes)[0]
    pieces = [Piece(takes[t], a, b) for t, a, b in zip(steps.take, steps.first, steps.last, strict=True)]
    labels = step_labels(takes, steps)

    def pool(mask: Array) -> _Pool:
        return _Pool([pieces[row] for row in np.flatnonzero(mask)])

    progress(0.2)
    under_way, running = (steps.source != STAND) & (steps.target != STAND), labels == Label.RUN
    is_grounded = np.array(
        [piece.take.local.contacts[piece.first : piece.last + 1].any(axis=1).all() for piece in pieces]
    )
    walks, jogs = pool(under_way & ~running & is_grounded), pool(running)
    walk, jog = (_steady(each, preferred_speed(graph, gait)) for each, gait in ((walks, Gait.WALK), (jogs, Gait.RUN)))
    moves = [*_striding(walks, "", State.WALK, walk, _TURNS), *_striding(jogs, "Jog", State.JOG, jog, _TURNS[:3:2])]
    between = np.mean([walk, jog], axis=0)
    for pair in ((State.WALK, State.JOG), (State.JOG, State.WALK)):
        moves.append(pool(under_way).filled(Move("Jog", *pair, between[0], 0, between[1], [])))
    is_slow = np.array([_end_speeds(piece).max() < 2 * character.tempo for piece in pieces]) & is_grounded
    moves += pool((steps.source == STAND) & is_slow).typical("Start", State.STAND, State.WALK)
    moves += pool((steps.target == STAND) & is_slow).typical("Stop", State.WALK, State.STAND)

    progress(0.4)
    moves.append(_waiting(captured, both_ways([generated.idle(character, style, rate)])[0], walk[1]))
    for name, take in generated.standing_moves(character, style, rate, 2 * walk[0] / 3):
        for each in both_ways([take])[: 1 + (abs(take.track[0].to(take.track[-1]).places.real) < 0.2 * walk[0])]:
            moves.append(Move.of(name, State.STAND, State.STAND, [Piece(each, 0, len(each) - 1)], Passage.UPRIGHT))
    progress(0.6)
    moves += _ducking(generated.duck(character, style, rate))
    for state in (State.WALK, State.JOG):
        moves += _leaps(both_ways([generated.jump(character, style, rate, state)])[0], state)
    (over, _) = both_ways([generated.step_over(character, style, rate)])
    cuts = cuts_of(over.local.contacts)[:, 0]
    moves.append(_on_either_foot("Step Over", (State.WALK, State.WALK), Piece(over, cuts[2], cuts[5]), Passage.JUMP))
    progress(0.8)
    moves += crawl_moves(character, style, rate, 4 * walk[0] / 3)
    for take in (take for take in captured if not take.is_mirrored):
        moves += [*_leaps(take), *_dips(take)]
    moves += [own_move(name, take) for name, take in own]
    return Repertoire(graph, moves, walk[0], walk[1] / _TICKS)


def _steady(pool: _Pool, speed: float) -> tuple[float, float]:
    """The length and the time of the straight steps that go at about this speed."""
    errors = np.abs(np.log(np.abs(pool.places) / pool.seconds / speed)) + np.abs(pool.turns) + 0.2 * pool.handicaps
    rows = np.argsort(errors, kind="stable")[:8]
    return float(np.abs(pool.places[rows]).mean()), float(pool.seconds[rows].mean())


def _striding(
    pool: _Pool, behaviour: str, state: State, step: tuple[float, float], turns: tuple[tuple[str, int, float], ...]
) -> Iterator[Move]:
    for name, turn, share in turns:
        for signed in {turn, -turn}:
            place = share * step[0] * np.exp(1j * signed * np.pi / HEADINGS)
            yield pool.filled(Move(behaviour or name, state, state, place, signed, step[1], []))


def _end_speeds(piece: Piece) -> Array:
    return np.abs(np.diff(piece.track.places))[[0, -1]] * piece.take.local.rate


def _waiting(captured: list[Take], idle: Take, seconds: float) -> Move:
    """Slices of the longest idle stretch, which the performer plays on from one to the next."""
    frames = round(seconds * idle.local.rate)
    found = [(stop - start, start, take) for take in captured for start, stop in spans(take.labels == Label.IDLE)]
    length, start, take = max(found, key=lambda each: each[0], default=(0, 0, idle))
    if length < 6 * frames:
        length, start, take = len(idle), 0, idle
    pieces = [Piece(take, first, first + frames) for first in range(start, start + length - frames, frames)][:24]
    return Move("Wait", State.STAND, State.STAND, 0j, 0, seconds, pieces, misfits=np.zeros(len(pieces)))


def _on_either_foot(behaviour: str, states: tuple[State, State], piece: Piece, passage: Passage) -> Move:
    """Straightened, so that it and its mirror image do the same."""
    pieces = [piece, replace(piece, take=piece.take.mirrored())]
    return Move(behaviour, *states, abs(piece.track.places[-1]), 0, piece.seconds, pieces, passage)


def _ducking(take: Take) -> list[Move]:
    cuts = cuts_of(take.local.contacts)[:, 0]
    down, low, up = generated.DUCK_STEPS
    enter, step, leave = (
        _on_either_foot("Duck", states, Piece(take, cuts[first], cuts[last]), Passage.DUCK)
        for states, (first, last) in (
            ((State.WALK, State.DUCK), down),
            ((State.DUCK, State.DUCK), low),
            ((State.DUCK, State.WALK), up),
        )
    )
    return [
        enter,
        leave,
        *(replace(step, turn=k, place=step.place * np.exp(1j * k * np.pi / HEADINGS)) for k in (0, 1, -1)),
    ]


def _state_at(take: Take, frame: int) -> State:
    speed = abs(np.gradient(take.track.places)[frame]) * take.local.rate / take.character.tempo
    return State.STAND if speed < 0.3 else State.WALK if speed < 2 else State.JOG


def _around(take: Take, frames: tuple[int, int], more: int) -> Piece | None:
    """From a moment on one foot before these frames to one after them, with `more` steps either side if it has them."""
    cuts = cuts_of(take.local.contacts)[:, 0]
    before, after = cuts[(cuts < frames[0]) & (cuts > 2)], cuts[(cuts >= frames[1]) & (cuts < len(take) - 3)]
    if not len(before) or not len(after):
        return None
    piece = Piece(take, before[-1 - more :][0], after[: 1 + more][-1])
    is_straight = np.abs(piece.track.headings[-1]) < 0.6 and abs(np.angle(piece.track.places[-1])) < 0.35
    return (
        piece
        if is_straight and State.STAND not in (_state_at(take, piece.first), _state_at(take, piece.last))
        else None
    )


def _leaps(take: Take, state: State | None = None) -> Iterator[Move]:
    """The longest flight of each stretch that is labelled a jump."""
    flights = spans(~take.local.contacts.any(axis=1))
    for start, stop in [(0, len(take))] if state else spans(take.labels == Label.JUMP):
        inside = flights[(flights[:, 0] >= start) & (flights[:, 1] <= stop)]
        if len(inside) and (piece := _around(take, tuple(inside[np.diff(inside).argmax()]), 1)):
            states = state or _state_at(take, piece.first), state or _state_at(take, piece.last)
            yield _on_either_foot("Jump", states, piece, Passage.JUMP)


def _heights(take: Take) -> Array:
    """(frame): of the top of the body, as a share of its height standing."""
    character = take.character
    standing = (character.stance.figure.heads[:, None] + character.outlines)[..., 2]
    return character.outline_points(take.local)[..., 2].max(axis=(1, 2)) / np.ptp(standing)


def _dips(take: Take) -> Iterator[Move]:
    for start, stop in spans(_heights(take) < _LOW):
        piece = _around(take, (start, stop), 0)
        if piece and np.abs(np.diff(piece.track.places)).min() * take.local.rate > 0.5 * take.character.tempo:
            states = _state_at(take, piece.first), _state_at(take, piece.last)
            yield _on_either_foot("Duck", states, piece, Passage.DUCK)


def own_move(name: str, take: Take) -> Move:
    """A whole clip. Its ends say what it needs and what it leaves, and its shape what it can get past."""
    cuts, ends = cuts_of(take.local.contacts)[:, 0], [0, len(take) - 1]
    for end in (0, -1):
        if _state_at(take, ends[end]) != State.STAND and len(cuts) > 1:
            ends[end] = cuts[end]
    piece, heights = Piece(take, ends[0], ends[1]), _heights(take)[ends[0] : ends[1]]
    states = _state_at(take, ends[0]), _state_at(take, ends[1])
    flight = np.diff(spans(~take.local.contacts.any(axis=1))).max(initial=0) / take.local.rate / take.character.tempo
    passage = Passage.UPRIGHT if heights.min() > _LOW else Passage.DUCK if heights.min() > 0.55 else Passage.CRAWL
    passage = Passage.JUMP if flight > 0.33 and heights.max() > 1 else passage
    if states == (State.STAND, State.STAND):
        return Move.of(name, *states, [piece], passage)
    return _on_either_foot(name, states, piece, passage)
