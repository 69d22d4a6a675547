"""Taking an item to another character. It agrees the place and the frame for both, and plays the giver's side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ..acting.handing_grips import Taking, taking
from ..acting.handover import Handover, Party, second_of
from ..arrays import UP, Array, norm, unit
from ..errors import FootworkError, TooEarlyError
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..motion.track import as_places
from ..rotations import wrap, yaw
from ..world.bystanders import with_bystander, with_bystanders, without
from ..world.model import World
from .carrying import carried
from .fetching import in_turn
from .handing import (
    Exchange,
    InTheWayError,
    Progress,
    earliest_pass,
    frames_after,
    timing_of,
    way_to,
)
from .links import stand_up, terrain_under, wait
from .model import Actor, Onward, Posture, Segment, State
from .pick_up import PickUp
from .receive import Receive, freed
from .rendezvous import Person, Rendezvous, Spot, faces_of
from .segments import frames_within_reach, nothing, retimed, then

_TRIES = 6  # spots that are walked to, for each choice of who stays seated
_SIGHTINGS = 0.15  # seconds between the samples of the giver's face
_DAWDLING = 1.0  # seconds that it would rather stand before the receiver than wait before it sets off

# In legs.
_TO_A_SITTER = 2.0  # the cost of the farthest way that a receiver comes, to spare the giver getting up
_DRIFT = 0.022, 0.012  # of the item while both have it: toward the receiver, and down as that takes its weight
_ELBOW_ROOM = 0.45  # from the giver's hips to a receiver that is still on its way


@dataclass(frozen=True, eq=False)
class Receiver:
    actor: Actor
    start: State  # of its own beat
    item: str  # the item's id in its take
    done_by: int | None = None  # the fixed frame of its next beat
    agreed: Handover | None = None  # what its beat has been locked with


@dataclass(frozen=True, eq=False)
class Give:
    item: str  # its id
    toward: Array | None = None  # (xyz): about where the receiver will be, if its beats tell that unsolved
    receiver: Receiver | None = None  # None for the beat before, which does not depend on it

    def places(self, actor: Actor) -> Array:
        there = [self.receiver.start.poses.root[-1]] if self.receiver else []
        return np.vstack([PickUp(self.item).places(actor), *there])

    def opening(self, actor: Actor, before: State | None = None) -> Onward:
        """It heads for the item, if the state that the beat before starts from does not have that in hand."""
        onward = PickUp(self.item).opening(actor, before)
        if before and self.item not in before.held:
            return onward
        return Onward(is_followed=True) if self.toward is None else replace(onward, toward=self.toward)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        """Picks the item up first if it is not held."""
        assert self.receiver is not None
        other = self.receiver.actor
        if not other.character.stance.arms:
            raise FootworkError(f'"{other.name}" has no arms to take anything with; choose them under Bones and Body.')
        before = None
        if self.item not in start.held:
            risen = stand_up(actor, start, world)
            if len(risen.motion) > 1:
                before = carried(actor, start, risen)
                start = before.end
            heading_on = replace(self.opening(actor), toward=self.receiver.start.poses.root[-1])
            around = with_bystanders(world, [other.name])
            fetched = PickUp(self.item).solve(actor, start, heading_on, around, lambda share: progress(0.4 * share))
            before = in_turn(actor, before, fetched)
            start = before.end
        giver = _Giver(actor, start, self.item, self.receiver, world, onward.frame, lambda _: progress(0.6))
        own = giver.run()
        return replace(in_turn(actor, before, own), handover=own.handover)


@dataclass(frozen=True, eq=False)
class _Giver:
    actor: Actor
    start: State  # with the item in hand
    key: str
    receiver: Receiver
    world: World
    done_by: int | None
    progress: Progress

    def run(self) -> Segment:
        name = self.start.held[self.key].item.name
        other = self.receiver.actor.name
        why = ""
        if agreed := self.receiver.agreed:
            return self._as_agreed(agreed)
        for rendezvous, farthest in self._choices():
            for spot in islice(rendezvous.spots(farthest), _TRIES):
                try:
                    return self._at(spot, is_host=rendezvous.host.actor is self.actor)
                except TooEarlyError:
                    raise
                except InTheWayError as error:
                    why = why or f"{error}; make room between them"
                except FootworkError as error:
                    why = why or str(error).removesuffix(".")
            why = why or rendezvous.why
        why = why or "they cannot get within reach of each other; open a way between them"
        raise FootworkError(f'it cannot hand "{name}" to "{other}", as {why}.')

    @cached_property
    def _apart(self) -> World:
        return without(self.world, self.receiver.actor.name)

    @cached_property
    def _sides(self) -> tuple[int, ...]:
        """The receiver's. Right hand to right hand, the two come to the item from its opposite sides."""
        grip = self.start.held[self.key]
        if grip.item.needs_both_hands(self.receiver.actor.character):
            return 0, 1
        busy = {side for each in self.receiver.start.held.values() for side in each.sides}
        liked = grip.sides[-1]
        return grip.item.hands or ((1 - liked,) if liked in busy and 1 - liked not in busy else (liked,))

    @cached_property
    def _taking(self) -> Taking:
        return taking(self.receiver.actor.character, self._sides, self.actor.character, self.start.held[self.key])

    @cached_property
    def _ready(self) -> State:
        """The receiver's, once it has its hands free."""
        receiver = self.receiver
        done = freed(receiver.actor, receiver.start, self._sides, self._apart, self.progress)
        return done.end if done else receiver.start

    @cached_property
    def _second(self) -> float:
        both = self.actor, self.receiver.actor
        return round(sum(second_of(each.character, each.style, each.rate) for each in both) / 2, 3)

    def _choices(self) -> Iterator[tuple[Rendezvous, float]]:
        """Whoever sits stays seated if that can be done. With each comes the most that its guest's way may cost."""
        grip = self.start.held[self.key]
        extent = np.array([-grip.wrists[0, 0], -grip.corners[:, 2].min()])
        other = self.receiver.actor

        def people(actor: Actor, state: State, sides: tuple[int, ...]) -> Iterator[Person]:
            if state.posture == Posture.SEATED and state.is_posed:
                yield Person(actor, state, sides, is_seated=True)
            yield Person(actor, stand_up(actor, state, self._apart).end, sides, is_seated=False)

        for giver in people(self.actor, self.start, grip.sides):
            for receiver in people(other, self._ready, self._sides):
                if giver.is_seated:
                    yield (
                        Rendezvous(giver, receiver, self._apart, extent, self.progress),
                        _TO_A_SITTER * other.character.leg,
                    )
                    break
                yield Rendezvous(receiver, giver, self._apart, extent, self.progress), np.inf

    def _at(self, spot: Spot, is_host: bool) -> Segment:
        """Returns the giver's side, if both can play theirs here."""
        actor = self.actor
        other = self.receiver.actor
        own, theirs = (spot.host, spot.guest) if is_host else (spot.guest, spot.host)
        shoulders = spot.shoulders if is_host else spot.shoulders[::-1]
        way = self._way(own, theirs)
        receive = Receive(self.receiver.item, actor.name)
        their_way = receive.way(other, self._ready, theirs, own, self._apart, self.progress)
        their_timing = timing_of(other, self._second, gives=False)
        way, frame = self._in_time(way, earliest_pass(self._ready, their_way, their_timing))

        grip = self.start.held[self.key]
        # Each wrist takes half of what the two grips are turned from the lines of the arms.
        lines = np.angle(as_places(spot.point - shoulders))
        across = self._taking.grip.heading - grip.heading
        heading = lines[0] + wrap(lines[1] - lines[0] - across) / 2
        matrix = grip.matrices(spot.point[None], yaw(np.array([heading])))[0]
        drift = _DRIFT[0] * unit((shoulders[1] - shoulders[0]) * (1, 1, 0)) - _DRIFT[1] * UP
        rows = np.unique(np.r_[0 : len(way.motion) : max(round(_SIGHTINGS * actor.rate), 1), len(way.motion) - 1])
        handover = Handover(
            frame=frame,
            giver=own,
            receiver=theirs,
            grip=replace(self._taking.grip, item=grip.item.left_at(matrix, frame), heading=float(heading + across)),
            closures=self._taking.closures,
            drift=drift * actor.character.leg,
            second=self._second,
            sightings=rows + way.end.frame - way.still_after - rows[-1] - frame,
            faces=faces_of(actor.character, way.motion.take(rows)) if len(rows) > 1 else own.face[None],
        )
        segment = Exchange(actor, self.start, way, handover, self.key, self._apart).run()
        receive.taken(other, self._ready, handover, their_way, self._apart, self.progress)
        return replace(segment, handover=handover)

    def _as_agreed(self, handover: Handover) -> Segment:
        """The receiver's beat is locked, so its keys decide."""
        other = self.receiver.actor.name
        timing = timing_of(self.actor, handover.second, gives=True)
        is_seated = handover.giver.is_seated and self.start.posture == Posture.SEATED
        handover = replace(handover, giver=replace(handover.giver, is_seated=is_seated))
        way = self._hurried(self._way(handover.giver, handover.receiver), handover.frame)
        if (least := earliest_pass(self.start, way, timing)) > handover.frame:
            raise FootworkError(
                f'"{other}" is locked to take "{handover.grip.item.name}" on frame {handover.frame}, and it cannot be '
                f"there before frame {least}; unlock that Receive beat."
            )
        try:
            return replace(
                Exchange(self.actor, self.start, way, handover, self.key, self._apart).run(), handover=handover
            )
        except InTheWayError as error:
            raise FootworkError(f'it cannot meet the locked keys of "{other}", as {error}; unlock those.') from None

    def _way(self, own: Party, theirs: Party) -> Segment:
        """It does not set off for a receiver that will not be there in time."""
        actor = self.actor
        other = self.receiver.actor
        speed = natural_paces(actor.character, actor.style)[Gait.WALK].speed
        needed = float(norm((own.stand - self.start.poses.root[-1])[:2])) / speed + 2 * _DAWDLING
        spare = self._ready.frame - self.start.frame - round(needed * actor.rate)
        waited = nothing(actor, self.start)
        if spare > _DAWDLING * actor.rate and not own.is_seated:
            waited = wait(actor, self.start, spare + round(_DAWDLING * actor.rate), self.world)
        outline = theirs.outline
        if norm((theirs.stand - self._ready.poses.root[-1])[:2]) < other.character.leg:
            outline = np.vstack([outline, Person(other, self._ready, self._sides, is_seated=False).outline()])
        what = f'the spot before "{other.name}"'
        way = way_to(actor, waited.end, own, with_bystander(self._apart, other.name, outline), what, self.progress)
        if self._runs_into_receiver(waited.end.frame, way):
            way = way_to(actor, waited.end, own, self.world, what, self.progress)
        return then(actor, waited, way)

    def _runs_into_receiver(self, first: int, way: Segment) -> bool:
        """Whether it does while that is still on its own way."""
        moving = with_bystanders(self.world.during(first), [self.receiver.actor.name]).movers(first, (-np.inf, np.inf))
        mover = next((each for each in moving if each.name == self.receiver.actor.name), None)
        if mover is None:
            return False
        seconds = (way.still_before + np.arange(len(way.motion))) / self.actor.rate
        is_met = mover.covers(as_places(way.motion.root), seconds, _ELBOW_ROOM * self.actor.character.leg)
        return bool(is_met[seconds < (self.receiver.start.frame - first) / self.actor.rate].any())

    def _in_time(self, way: Segment, theirs: int) -> tuple[Segment, int]:
        """Returns the way, hurried for a fixed frame of either's next beat, and the frame on which the item passes."""
        timing = timing_of(self.actor, self._second, gives=True)
        their_timing = timing_of(self.receiver.actor, self._second, gives=False)
        limits = [
            (done_by, frames_after(each), whose)
            for done_by, each, whose in (
                (self.done_by, timing, "the next beat"),
                (self.receiver.done_by, their_timing, f'the next beat of "{self.receiver.actor.name}"'),
            )
            if done_by is not None
        ]
        if limits:
            way = self._hurried(way, max(min(done_by - after for done_by, after, _ in limits), theirs))
        frame = max(earliest_pass(self.start, way, timing), theirs)
        for done_by, after, whose in limits:
            if frame + after > done_by:
                raise TooEarlyError(
                    f"{whose} begins on frame {done_by}, and the hand-over cannot be done before frame "
                    f"{frame + after}; start it on frame {frame + after} or later.",
                    frame + after,
                )
        return way, frame

    def _hurried(self, way: Segment, frame: int) -> Segment:
        """Returns it fast enough for the item to pass on this frame, or else as fast as it can be."""
        actor = self.actor
        timing = timing_of(actor, self._second, gives=True)
        terrain = terrain_under(actor, way.end.poses, self.world)
        fastest = frames_within_reach(actor, way)[0]
        hurried = way
        while (late := earliest_pass(self.start, hurried, timing) - frame) > 0 and hurried.end.frame > fastest:
            hurried = retimed(actor, way, max(hurried.end.frame - late, fastest), terrain)
        return hurried
