"""Solves one beat of a creature with what joins it to its neighbours."""

from dataclasses import replace
from typing import Any

from ...progress import Progress
from ...world.model import World
from ..keys import Keys
from ..model import Actor, Onward, Segment, State
from ..segments import then, until
from ..wait import Wait
from .keys import into_keys, played
from .standing import wait


def solve_for_creature(
    actor: Actor,
    request: Any,
    start: State,
    onward: Onward,
    last_frame: int | None,
    next_name: str,
    world: World,
    progress: Progress,
) -> Segment:
    """`last_frame` is where the animator has ended it."""
    if isinstance(request, Keys):
        segment = played(actor, start, request.played)
    elif isinstance(request, Wait):
        segment = wait(actor, start, request.frames(actor, start, onward), world)
    else:
        segment = request.solve(actor, start, onward if last_frame is None else Onward(), world, progress)
    for frame in (last_frame, onward.frame):
        segment = segment if frame is None else until(actor, segment, frame)
    if onward.frame is not None and segment.end.frame < onward.frame:
        waited = wait(actor, segment.end, onward.frame - segment.end.frame, world)
        segment = replace(then(actor, segment, waited), kept=segment.kept)
    return segment if onward.state is None else into_keys(actor, segment, onward.state.poses, next_name, world.terrain)
