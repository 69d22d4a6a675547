"""Taking an item from another character, at the place and on the frame that have been agreed."""

from dataclasses import dataclass, replace

import numpy as np

from ..acting.handover import Handover, Party
from ..arrays import Array
from ..errors import FootworkError
from ..manipulation.items import Item
from ..motion.entrance import Entrance
from ..packing import digest
from ..progress import Progress
from ..recent import Recent
from ..world.bystanders import with_bystander, without
from ..world.model import World
from .carrying import carried
from .fetching import in_turn, is_supported
from .handing import Exchange, InTheWayError, earliest_pass, timing_of, way_to
from .links import stand_up, wait
from .model import Actor, Onward, Posture, Segment, State
from .segments import nothing, then
from .setting_down import put_aside

_TURNS_EARLY = 0.9  # seconds by which it has turned to the giver sooner than it must, given the time
_ASIDE = 0.6  # in legs: how far from its feet it looks for a place on the floor
_tried = Recent[Segment](6)  # the giver's solve has played this side already


@dataclass(frozen=True, eq=False)
class Receive:
    item: str  # its id
    giver: str  # the name of that character
    handover: Handover | None = None  # None for the beat before, which is solved before it has been agreed

    def places(self, actor: Actor) -> Array:
        return self.handover.receiver.stand[None] if self.handover else np.zeros((0, 3))

    def opening(self, actor: Actor, before: State | None = None) -> Onward:
        return Onward(is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        handover = self.handover
        if handover is None:
            raise FootworkError(f'the Give beat of "{self.giver}" has not been solved; unlock it, or remove it.')
        world = without(world, self.giver)
        before = freed(actor, start, handover.grip.sides, world, progress)
        start = before.end if before else start
        handover = replace(handover, receiver=replace(handover.receiver, is_seated=self._stays_seated(start)))
        way = self.way(actor, start, handover.receiver, handover.giver, world, progress)
        least = earliest_pass(start, way, timing_of(actor, handover.second, gives=False))
        if least > handover.frame:
            raise FootworkError(
                f'"{self.giver}" hands "{handover.grip.item.name}" over on frame {handover.frame}, and it cannot be '
                f"there before frame {least}; unlock that Give beat, or start it later."
            )
        try:
            own = self.taken(actor, start, handover, way, world, progress)
        except InTheWayError as error:
            raise FootworkError(f'it cannot take anything from "{self.giver}", as {error}; make room.') from None
        return replace(in_turn(actor, before, own), handover=self.handover)

    def _stays_seated(self, start: State) -> bool:
        """A locked Give may have been agreed with a receiver that sat elsewhere."""
        assert self.handover is not None
        party = self.handover.receiver
        is_there = np.abs(start.poses.root[-1, :2] - party.stand[:2]).max() < 0.05 * np.ptp(party.outline[:, 2])
        return bool(party.is_seated and start.posture == Posture.SEATED and is_there)

    def way(self, actor: Actor, start: State, own: Party, giver: Party, world: World, progress: Progress) -> Segment:
        """Returns that to its stand, if it sets off at once."""

        def solved() -> Segment:
            crowded = with_bystander(world, self.giver, giver.outline)
            return way_to(actor, start, own, crowded, f'the spot where it meets "{self.giver}"', progress)

        return _tried.get(_key(actor, start, world, own, giver), solved)

    def taken(
        self, actor: Actor, start: State, handover: Handover, way: Segment, world: World, progress: Progress
    ) -> Segment:
        """It waits before it sets off on its `way`, if there is time to."""

        def solved() -> Segment:
            timing = timing_of(actor, handover.second, gives=False)
            spare = handover.frame - earliest_pass(start, way, timing) - round(_TURNS_EARLY * timing.second)
            chosen = way
            if len(way.motion) > 1 and spare > 0:
                waited = wait(actor, start, spare, world)
                later = self.way(actor, waited.end, handover.receiver, handover.giver, world, progress)
                later = then(actor, waited, later)
                chosen = later if earliest_pass(start, later, timing) <= handover.frame else way
            return Exchange(actor, start, chosen, handover, self.item, world).run()

        return _tried.get(_key(actor, start, world, handover, self.item), solved)


def _key(actor: Actor, start: State, world: World, *more: object) -> tuple[str, ...]:
    """A digest leaves names out, and a segment's notes and items have them."""
    asked = actor.character, actor.style, actor.rate, actor.library_digest, actor.behaviours, actor.items
    names = (*(item.name for item in actor.items.values()), *(piece.name for piece in world.pieces))
    return digest(asked, start, world, more), *names


def freed(actor: Actor, start: State, sides: tuple[int, ...], world: World, progress: Progress) -> Segment | None:
    """Returns the setting down of whatever these hands hold, or None if they are empty."""
    done = None
    for key in [key for key, grip in start.held.items() if set(grip.sides) & set(sides)]:
        if len((risen := stand_up(actor, start, world)).motion) > 1:
            done = in_turn(actor, done, carried(actor, start, risen))
            start = done.end
        done = in_turn(actor, done, put_aside(actor, start, world, key, _near(actor, start, key, world), progress))
        start = done.end
    return done


def _near(actor: Actor, start: State, key: str, world: World) -> Item:
    """Returns a held item where it was taken from, or on the floor if that was another's hand."""
    item = start.held[key].item
    if is_supported(item, [], world):
        return item
    here = nothing(actor, start)
    aside = _ASIDE * actor.character.leg * np.exp(1j * (here.headings[0] + np.pi / 2))
    floor = Entrance(start.poses, start.is_posed).floor(actor.character)
    matrix = item.matrix.copy()
    matrix[:2, 3] += here.course[0, :2] + (aside.real, aside.imag) - item.centre[:2]
    matrix[2, 3] += floor - item.heights[0]
    return replace(item, matrix=matrix)
