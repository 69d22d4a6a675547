"""The doors that beats open, as pieces of the set: where the animator has them, and then where a beat leaves them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..scene.set.doors import Hung
from ..solvers.packing import unpack
from ..solvers.passes.holding import Held
from ..solvers.world.pieces import Piece
from .records import Record


def door_of(beat: Any) -> Any:
    return beat.target if beat.kind == "DOOR" else None


def pieces_of(door: Any, hung: Hung, first: int, beats: Iterable[Any]) -> list[Piece]:
    """Returns it from the frame `first` on, as these beats swing it. Its own next key takes it back from each."""
    swings = [
        (frames[0] - first, unpack(Held, row.motion).matrices)
        for beat in beats
        if door_of(beat) == door
        for row, frames in zip(beat.carried, Record.of(beat).carried, strict=False)
        if row.item == door and row.motion
    ]
    rows = np.arange(max([len(hung.matrices), *(start + len(swing) for start, swing in swings)]))
    matrices = hung.matrices[np.minimum(rows, len(hung.matrices) - 1)]
    for start, swing in sorted(swings, key=lambda each: each[0]):
        taken_back = min((key - first for key in hung.keys if key - first >= start + len(swing)), default=np.inf)
        kept = rows[(rows >= min(start, rows[-1])) & (rows < taken_back)]
        matrices[kept] = swing[np.clip(kept - start, 0, len(swing) - 1)]
    samples = np.flatnonzero(np.r_[True, np.diff(matrices, axis=0).any(axis=(1, 2))])
    return [
        replace(
            part,
            shapes=part.shapes * len(samples),
            matrices=matrices[samples] @ part.matrices[0],
            changes=first + samples[1:],
        )
        for part in hung.parts
    ]
