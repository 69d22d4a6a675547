"""RECEIVE: the other side of a GIVE, which adds this row."""

from typing import Any

from ...solvers.beats.receive import Receive
from ...solvers.errors import FootworkError
from ..handovers import agreed_in
from ..partners import other_side
from ..reading import Asked, Reading
from .pick_up import read_item_id


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    give = other_side(beat)
    if give is None or not give.use:
        raise FootworkError(f'nobody gives anything in beat "{beat.name}" any longer; remove it, or press Solve.')
    request = Receive(read_item_id(reading, beat), give.id_data.name, agreed_in(give))
    return Asked(
        parts={"the hand-over": (request.item, request.handover)},
        request=lambda: request,
        as_next=Receive(request.item, request.giver),
        ignores_next=True,
    )
