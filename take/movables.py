"""Doors and loose things as pieces of the set: where the animator has them, and then where a row leaves them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..scene.set.doors import Hung
from ..solvers.arrays import Array
from ..solvers.packing import unpack
from ..solvers.passes.holding import Held
from ..solvers.world.pieces import NOTHING, Piece
from . import spans
from .records import Record
from .rows import is_beat, used_beats, used_passes


@dataclass(frozen=True, eq=False)
class Move:
    row: Any
    first: int  # frame
    matrices: Array  # (frame, 4, 4)
    is_in_hand: Array  # (frame)


def door_of(beat: Any) -> Any:
    return beat.target if beat.kind == "DOOR" else None


def rows_before(rig: Any, index: int | None = None) -> list[Any]:
    """Returns the beats in use before this place, and the simulations that end in them. With None, all of both."""
    beats = used_beats(rig)[:index]
    uids = {beat.uid for beat in beats}
    simulations = (row for row in used_passes(rig) if row.carried)
    return [*beats, *(row for row in simulations if index is None or spans.last_beat(row) in uids)]


def moves_of(obj: Any, rows: Iterable[Any]) -> list[Move]:
    """Returns them in the order of time."""
    moves = []
    for row in (row for row in rows if row.carried):
        record = Record.of(row)
        for own, frames, hands in zip(row.carried, record.carried, record.hands, strict=False):
            if own.item == obj and own.motion:
                held = unpack(Held, own.motion)
                moves.append(Move(row, frames[0], held.matrices, (held.shares > 0) & bool(hands)))
    return sorted(moves, key=lambda move: move.first)


def is_knock(move: Move) -> bool:
    return not move.is_in_hand.any() and (move.row.kind == "FALL" or not is_beat(move.row))


def pieces_of(hung: Hung, first: int, moves: list[Move]) -> list[Piece]:
    """Returns it from the frame `first` on. Its own next key takes it back from each move. In a hand it is gone."""
    rows = np.arange(max([len(hung.matrices), *(move.first - first + len(move.matrices) for move in moves)]))
    matrices = hung.matrices[np.minimum(rows, len(hung.matrices) - 1)]
    is_gone = np.zeros(len(rows), dtype=bool)
    for move in moves:
        start = move.first - first
        stop = start + len(move.matrices)
        taken_back = min((key - first for key in hung.keys if key - first >= stop), default=np.inf)
        kept = rows[(rows >= min(start, rows[-1])) & (rows < taken_back)]
        own = np.clip(kept - start, 0, len(move.matrices) - 1)
        matrices[kept] = move.matrices[own]
        is_gone[kept] = move.is_in_hand[own]
    samples = np.flatnonzero(np.r_[True, np.diff(matrices, axis=0).any(axis=(1, 2)) | np.diff(is_gone)])
    return [
        replace(
            part,
            shapes=tuple(NOTHING if each and part.mass else part.shapes[0] for each in is_gone[samples]),
            matrices=matrices[samples] @ part.matrices[0],
            changes=first + samples[1:],
        )
        for part in hung.parts
    ]
