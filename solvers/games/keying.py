"""From a wish to the keys of an action, and to what an engine should know of it."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.prints import Gait
from ..footprints.style import Style
from ..motion.track import Track
from ..progress import Progress
from ..rig.keyer import Keyer, Keys
from . import bipeds, creatures
from .moves import Move, Part, Wish


@dataclass(frozen=True, eq=False)
class Keyed:
    keys: Keys
    is_loop: bool
    travel: Array  # (frame, x/y/heading) of its root, from where it begins. An action in place leaves that out
    contacts: Array  # (frame, foot)


def move_for(wish: Wish, character: Character, style: Style, rate: float) -> Move:
    body = creatures if character.plan else bipeds
    if wish.gait == "IDLE":
        return body.idle_loop(character, style, rate)
    if wish.part == Part.TURN:
        return body.turn(character, style, wish.direction, rate)
    if character.plan and wish.gait == "JUMP":
        raise FootworkError("a creature has no loop of jumps; choose another gait.")
    if not character.plan and wish.gait not in Gait.__members__:
        raise FootworkError(f"{wish.gait.title()} is a gait for four legs; choose Walk, Run or Jump.")
    journey = body.journey(character, style, wish, rate)
    return {Part.LOOP: journey.loop, Part.START: journey.start, Part.STOP: journey.stop}[wish.part]()


def key_wish(
    wish: Wish,
    character: Character,
    style: Style,
    keyer: Keyer,
    stand: Track,
    floor: float,
    rate: float,
    in_place: bool,
    progress: Progress,
) -> Keyed:
    """`stand` and `floor` are where the rig is at rest."""
    move = move_for(wish, character, style, rate)
    progress(0.7)
    travel = "IN_PLACE" if in_place else "ROOT" if keyer.travel == "IN_PLACE" else keyer.travel
    placed = Move(stand.carry(move.motion).moved(np.eye(3), floor * UP), stand.then(move.track))
    keys = replace(keyer, travel=travel).keys(
        placed.motion, placed.course + floor * UP, placed.track.headings, progress
    )
    return Keyed(
        keys, wish.part == Part.LOOP, np.column_stack([move.course[:, :2], move.track.headings]), move.motion.contacts
    )
