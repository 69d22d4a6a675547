"""Picking an item up."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Array
from ..errors import FootworkError
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..manipulation.grips import Grip, grip_costs, grip_on
from ..manipulation.items import Item
from ..manipulation.meeting import met
from ..manipulation.stands import stands_round
from ..motion.entrance import Entrance
from ..progress import Progress
from ..world.model import World
from .carrying import carried, loose_items
from .fetching import Errand, Fetcher, in_turn, is_supported
from .links import stop
from .model import Actor, Onward, Segment, State
from .setting_down import put_aside

# How far the fingers point below the horizontal, for an item that is this many legs above the floor. It is partway
# to what suits a table, since the grip has to serve wherever the item is set down.
_HEIGHTS = 0.1, 0.9, 1.6
_TILTS = np.radians([28, 20, 10])
_OTHER_TILTS = 0.0, -0.35, 0.35  # radians from that, tried in turn
_LEAST_TILT = -0.1
# In legs, for two hands and for one: with its sides this near to those at another heading, it takes about that grip.
_ALIKE = 0.012, 0.05
_TURN_TAKING = 2.5  # seconds after another character has let an item go, before this one comes to its stand


@dataclass(frozen=True, eq=False)
class PickUp:
    item: str  # its id

    def places(self, actor: Actor) -> Array:
        item = actor.items[self.item]
        return np.vstack([item.origin, *([item.own_motion.matrices[:, :3, 3]] if item.own_motion else [])])

    def opening(self, actor: Actor, before: State | None = None) -> Onward:
        """`before` is the state that the beat before starts from, which knows where the item has been moved to."""
        item = (actor.items | before.moved)[self.item].on(before.frame) if before else actor.items[self.item]
        speed = natural_paces(actor.character, actor.style)[Gait.WALK].speed
        return Onward(speed=speed, toward=item.origin, is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        """Frees a hand first if it must."""
        if self.item in start.held:
            note = f'"{start.held[self.item].item.name}" is in hand already.'
            return replace(carried(actor, start, stop(actor, start, world)), notes=[note])
        item = (actor.items | start.moved)[self.item]
        if not actor.character.stance.arms:
            raise FootworkError(f'there are no arms to pick "{item.name}" up with; choose them under Bones and Body.')
        needs_both = item.needs_both_hands(actor.character)
        choices = [(0, 1)] if needs_both else [item.hands] if item.hands else [(1,), (0,)]
        before = None
        while not (free := [sides for sides in choices if not _holders(start, sides)]):
            aside = put_aside(actor, start, world, _holders(start, choices[0])[0], item.on(start.frame), progress)
            before = in_turn(actor, before, aside)
            start = aside.end
        return in_turn(actor, before, self._taken(actor, start, onward, world, item, free[0], progress))

    def _taken(
        self,
        actor: Actor,
        start: State,
        onward: Onward,
        world: World,
        item: Item,
        sides: tuple[int, ...],
        progress: Progress,
    ) -> Segment:
        is_awaited = item.free_from is not None and self.item not in start.moved
        arrival = item.free_from + round(_TURN_TAKING * actor.rate) if is_awaited and item.free_from else None

        def attempt(frame: int, waits: bool) -> tuple[Segment, int]:
            errand = self._errand(actor, start, item.on(frame), sides)
            errand = replace(errand, arrival=arrival, contact=frame if waits else None)
            done = Fetcher(actor, start, onward, world, errand, progress).run()
            return done.segment, done.contact

        segment = met(
            lambda frame: item.on(frame).matrix, attempt, max(start.frame, arrival or start.frame), actor.rate
        )
        if segment is None:
            raise FootworkError(f'"{item.name}" keeps moving out of reach; let it rest until it is picked up.')
        others = [other for key, other in loose_items(actor, start).items() if key != self.item]
        if item.own_motion or item.free_from is not None or is_supported(item, others, world):
            return segment
        note = f'Nothing is under "{item.name}"; move it onto a surface, or add that to the obstacles.'
        return replace(segment, notes=[*segment.notes, note])

    def _errand(self, actor: Actor, start: State, item: Item, sides: tuple[int, ...]) -> Errand:
        character = actor.character
        floor = Entrance(start.poses, start.is_posed).floor(character)
        tilt = float(np.interp(round((item.heights[0] - floor) / character.leg, 2), _HEIGHTS, _TILTS))

        known: dict[tuple[float, float], Grip] = {}

        def gripping(angle: float, heading: float, is_exact: bool) -> tuple[Grip, Array]:
            if not is_exact:
                corners = item.seen_from(heading)
                for grip in (grip for (tilt, _), grip in known.items() if tilt == angle):
                    apart = max(
                        np.abs(end(grip.corners, axis=0) - end(corners, axis=0)).max() for end in (np.min, np.max)
                    )
                    if apart < _ALIKE[len(sides) == 1] * character.leg:
                        return replace(grip, heading=heading), item.centre
            if (angle, heading) not in known:
                known[angle, heading] = grip_on(character, item, heading, sides, angle)
            return known[angle, heading], item.centre

        stands = stands_round(character, item.centre, item.radius, item.narrowest(), sides, floor)
        return Errand(
            key=self.item,
            what=f'"{item.name}"',
            is_taking=True,
            point=item.origin,
            radius=item.radius,
            stands=replace(stands, costs=stands.costs + grip_costs(character, item, sides, stands.grips)),
            grippings=tuple(partial(gripping, max(tilt + change, _LEAST_TILT)) for change in _OTHER_TILTS),
        )


def _holders(state: State, sides: tuple[int, ...]) -> list[str]:
    """Returns the ids of the items that are in any of these hands."""
    return [key for key, grip in state.held.items() if set(grip.sides) & set(sides)]
