"""Putting an item down."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, interpolate
from ..errors import FootworkError
from ..manipulation.meeting import met
from ..progress import Progress
from ..world.model import World
from .carrying import loose_items
from .fetching import in_turn, is_supported
from .model import Actor, Onward, Place, Segment, State
from .pick_up import PickUp
from .setting_down import set_down


@dataclass(frozen=True, eq=False)
class PutDown:
    item: str  # its id
    place: Place  # for the item's origin

    def places(self, actor: Actor) -> Array:
        return np.vstack([PickUp(self.item).places(actor), self.place.points])

    def opening(self, actor: Actor, before: State | None = None) -> Onward:
        """It heads for the item, if the state that the beat before starts from does not have that in hand."""
        onward = PickUp(self.item).opening(actor, before)
        return onward if before and self.item not in before.held else replace(onward, toward=self.place.points[-1])

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        """Picks the item up first if it is not held."""
        before = None
        if self.item not in start.held:
            carrying_on = replace(PickUp(self.item).opening(actor), toward=self.place.points[-1])
            before = PickUp(self.item).solve(actor, start, carrying_on, world, progress)
            start = before.end
        item = start.held[self.item].item
        name = item.name

        def attempt(frame: int, waits: bool) -> tuple[Segment, int]:
            contact = frame if waits else None
            origin = self._on(frame) + item.tumbled_by * UP
            done = set_down(actor, start, onward, world, self.item, self.place.name, origin, contact, progress)
            return done.segment, done.contact

        segment = met(self._on, attempt, start.frame, actor.rate)
        if segment is None:
            raise FootworkError(f'{self.place.name} keeps moving out of reach; let it rest until "{name}" is on it.')
        others = loose_items(actor, segment.end)
        if not is_supported(others.pop(self.item), list(others.values()), world):
            note = (
                f'"{name}" is set down in the air; move {self.place.name} onto a surface, or add that to the obstacles.'
            )
            segment = replace(segment, notes=[*segment.notes, note])
        return in_turn(actor, before, segment)

    def _on(self, frame: int) -> Array:
        return interpolate(np.array([frame]), self.place.frames, self.place.points)[0]
