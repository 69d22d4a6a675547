"""One side of a hand-over: getting to its stand in time, and its part in the exchange."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..acting import handing
from ..acting.handover import Handover, Party, Timing, second_of
from ..arrays import Array, mix, norm, ramp
from ..character.flesh import outermost
from ..errors import FootworkError
from ..footprints.layout import STAGGER
from ..footprints.linking import Link, Stride
from ..manipulation.arms import in_hand
from ..manipulation.grips import Grip
from ..manipulation.handling import item_hits
from ..manipulation.reaching_clips import ClipReach, laid_over, reach_like
from ..motion.model import FEET, Motion, chain
from ..motion.track import as_places
from ..motion.transition import planted_between
from ..progress import Progress
from ..rotations import wrap, yaw
from ..world.collider import Collider
from ..world.model import World
from .carrying import carried
from .links import LONGEST_LIFE, stand_up, stepped, stop, stride_of, terrain_under, wait
from .model import Actor, PropMotion, Segment, State
from .segments import nothing, then, with_motion
from .travel import Trip, place_at, travel

# In legs.
_THERE = 0.08  # from its stand, within which it takes no step
_NEAR = 0.9  # within which it only shuffles there
_ARCS = (0.0, 0.1, 0.2, 0.32)  # tried in turn: how much higher than usual a hand goes, to get over a table's edge

# Seconds of its own.
_EASING = 0.12  # by which the slow ends of a reach come before and after what the capture shows
_READYING = 0.45  # from the start of the beat to that of the reach, at least
_LANDED = 0.1  # from its last footfall until the hand is there
_NOTICING = 3.5  # before the item passes, from when it looks at the other

_SQUARE = np.radians(8)  # from the heading of its stand, within which it does not turn


class InTheWayError(FootworkError):
    """The hands, or the item, would touch something."""


def way_to(actor: Actor, start: State, party: Party, world: World, what: str, progress: Progress) -> Segment:
    """Returns the way to its stand, as if its hands were empty. A sentence calls the stand `what`."""
    if party.is_seated:
        return nothing(actor, start)
    character = actor.character
    way = stand_up(actor, start, world)
    if abs(as_places(way.end.poses.root[-1] - party.stand)) < _NEAR * character.leg:
        stopped = then(actor, way, stop(actor, way.end, world))
        terrain = terrain_under(actor, stopped.end.poses, world)
        here = stride_of(actor, stopped.end, terrain)
        there = Stride.standing(character, party.stand, party.heading)
        turn = abs(wrap(np.array(here.heading - there.heading)))
        if abs(here.hips - there.hips) < _THERE * character.leg and turn < _SQUARE:
            return stopped
        link = Link(character, actor.style, here, there.staggered(-STAGGER * character.leg))
        if np.isfinite(link.cost):
            steps = stepped(actor, stopped.end, link, terrain)
            touched = world.collider(character).touched(steps.motion, np.arange(0, len(steps.motion), 2))
            if set(touched.values()) <= {touched.get(0)}:
                return then(actor, stopped, steps)
    trip = Trip(place_at(what, party.stand), heading=party.heading, stays=_NOTICING)
    return then(actor, way, travel(actor, way.end, trip, world, progress))


def earliest_pass(start: State, way: Segment, timing: Timing) -> int:
    """Returns the first frame on which the item can pass. The reach begins during the last steps."""
    in_the_air = np.flatnonzero(~way.motion.contacts[:, FEET].all(axis=1) & (len(way.motion) > 1))
    last_row = way.end.frame - way.still_after
    landed = last_row - len(way.motion) + 2 + in_the_air[-1] if len(in_the_air) else last_row
    reached = landed + _LANDED * timing.second - timing.arrives
    return int(np.ceil(max(reached, start.frame + _READYING * timing.second - timing.sets_off)))


def timing_of(actor: Actor, second: float, gives: bool) -> Timing:
    return Timing.of(second_of(actor.character, actor.style, actor.rate), second, gives)


def frames_after(timing: Timing) -> int:
    """Returns how long its beat goes on once the item has passed."""
    return int(np.ceil(timing.is_back + _EASING * timing.second))


@dataclass(frozen=True, eq=False)
class Exchange:
    """One side's beat from `start` on, with the hand-over laid over the way to its stand."""

    actor: Actor
    start: State
    way: Segment
    handover: Handover
    key: str  # the item's id in this take
    world: World
    uses_clips: bool = True

    def run(self) -> Segment:
        """Raises InTheWayError if something is between the two."""
        if self._clip:
            with suppress(InTheWayError):
                return self._played()
        return (replace(self, uses_clips=False) if self._clip else self)._played()

    def _played(self) -> Segment:
        segment = self._body
        row = int(-self._times[0])
        others = replace(self.start, held={key: grip for key, grip in self.start.held.items() if key != self.key})
        empty = carried(self.actor, others, segment)
        loaded = carried(self.actor, replace(self.start, held=others.held | {self.key: self._grip}), segment)
        motion = self._clear(empty.motion, loaded.motion)
        matrices = self._grip.matrices(*in_hand(self.actor.character, motion, self._grip))
        matrices[row] = self.handover.grip.item.matrix
        whole = with_motion(self.actor, empty if self._gives else loaded, motion)
        if self._gives:
            prop = PropMotion(0, matrices[: row + 1], self._grip)
            left = self._grip.item.left_at(matrices[row], self.handover.frame)
        else:
            prop = PropMotion(row, matrices[row:], self._grip)
            left = self._grip.item.left_at(matrices[-1], whole.end.frame)
        timing = self._timing
        names = ("Reach", "Give", "Return") if self._gives else ("Reach", "Receive", "Transfer")
        named = zip(names, (timing.sets_off, timing.arrives, timing.leaves), strict=True)
        sets_off = row + round(timing.sets_off)
        behaviours = [each for each in whole.behaviours if each[1] < sets_off] or [("Wait", 0)]
        return replace(
            whole,
            props=whole.props | {self.key: prop},
            behaviours=behaviours + [(name, row + round(time)) for name, time in named],
            end=replace(whole.end, moved=whole.end.moved | {self.key: left}, handled=(self.key,)),
        )

    @property
    def _gives(self) -> bool:
        return self.key in self.start.held

    @property
    def _grip(self) -> Grip:
        return self.start.held[self.key] if self._gives else self.handover.grip

    @property
    def _party(self) -> Party:
        return self.handover.giver if self._gives else self.handover.receiver

    @cached_property
    def _timing(self) -> Timing:
        return timing_of(self.actor, self.handover.second, self._gives)

    @cached_property
    def _standing(self) -> Segment:
        """Its way, and then as much of a wait as it needs. A walk that is still settling goes on to its end."""
        last = self.handover.frame + frames_after(self._timing)
        segment = self.way
        # A long wait ends on a held pose, so its last part is one of its own.
        for frame in (last - round(LONGEST_LIFE * self.actor.rate) // 2, last):
            if frame == last or last - segment.end.frame > LONGEST_LIFE * self.actor.rate:
                segment = then(
                    self.actor, segment, wait(self.actor, segment.end, frame - segment.end.frame, self.world)
                )
        return segment

    @cached_property
    def _times(self) -> Array:
        """(row): frames from that on which the item passes."""
        segment = self._standing
        return np.arange(1 - len(segment.motion), 1) + segment.end.frame - segment.still_after - self.handover.frame

    @cached_property
    def _place(self) -> tuple[Array, Array]:
        """The centre and the turn of the grip's frame as the item passes."""
        grip = self._grip
        matrix = self.handover.grip.item.matrix
        frame = matrix[:3, :3] @ np.linalg.inv(grip.item.matrix[:3, :3]) @ yaw(grip.heading)
        return matrix[:3, 3] - frame @ grip.origin, frame

    @cached_property
    def _clip(self) -> ClipReach | None:
        """The library's, for a reach to this height."""
        clips = self.actor.library.clips if self.uses_clips and not self._party.is_seated else ()
        return reach_like(self.actor.character, clips, self.way.end.poses, self._place[0])

    @cached_property
    def _body(self) -> Segment:
        """With all but the arms that hand over."""
        actor = self.actor
        character = actor.character
        segment = self._standing
        times = self._times
        timing = self._timing
        sides = self._grip.sides
        centre, frame = self._place
        motion = segment.motion
        if self._gives and self._party.is_seated:
            motion = handing.with_hands_in_lap(character, motion, sides, ramp(times, timing.sets_off, timing.arrives))
        if self._clip:
            rows = np.array([timing.sets_off, timing.arrives, timing.leaves, timing.is_back]) - times[0]
            motion = laid_over(character, motion, self._clip, sides, rows)
        pose = motion.take(np.flatnonzero(times == 0))
        bend = handing.bend_for(character, pose, sides, centre + self._grip.wrists @ frame.T, self._party.is_seated)
        if bend is None:
            raise InTheWayError("they cannot get near enough to reach each other")
        shares = timing.progress(times, 3 * _EASING * timing.second) * ramp(times, times[-1], times[-1] - 3)
        motion = handing.bent(character, motion, bend, shares)
        if not self._party.is_seated:
            motion = handing.on_one_leg(character, motion, ramp(times, 0, times[-1] + 0.1 * timing.second))
            first = max(int(np.argmax(shares > 0)) - 1, 0)
            terrain = terrain_under(actor, segment.end.poses, self.world)
            planted = planted_between(character, motion.take(slice(first, None)), terrain)
            motion = chain([motion.take(slice(first + 1)), planted], character.stance.turns)
            motion = handing.with_live_arms(character, motion, times, timing, shares * norm(bend.lean))
        return with_motion(actor, segment, self._looking(motion))

    def _looking(self, motion: Motion) -> Motion:
        times = self._times
        handover = self.handover
        second = self._timing.second
        faces = np.tile(handover.receiver.face, (len(times), 1)) if self._gives else handover.giver_faces(times)
        notices = max(-_NOTICING * second, handover.sightings[0], times[0])
        notices = min(notices, self._timing.sets_off - _READYING * second)
        points = mix(faces, self._place[0], handing.on_the_item(times, self._timing, self._gives)[:, None])
        return handing.gazing(self.actor.character, motion, points, ramp(times, notices, notices + 0.4 * second))

    @cached_property
    def _collider(self) -> Collider:
        """With its hands both relaxed and open, and without what it touches anyway, such as its seat."""
        world = self.world
        character = self.actor.character
        row = np.flatnonzero(self._times == 0)
        while name := next(iter(world.collider(character).touched(self._standing.motion, row).values()), ""):
            world = replace(world, pieces=tuple(piece for piece in world.pieces if piece.name != name))
        outlines = character.outlines.copy()
        for side, opened in zip(self._grip.sides, self._grip.outlines, strict=True):
            hand = character.stance.arms[side][2]
            outlines[hand] = outermost(np.vstack([outlines[hand], opened]))
        return world.collider(replace(character, outlines=outlines))

    def _clear(self, empty: Motion, loaded: Motion) -> Motion:
        """Returns the motion with the lowest reach that touches nothing."""
        character = self.actor.character
        times = self._times
        grip = self._grip
        centre, frame = self._place
        reach = handing.Reach(
            grip=grip,
            gives=self._gives,
            times=times,
            timing=self._timing,
            shares=self._timing.progress(times, _EASING * self._timing.second),
            centres=centre + self.handover.shifts(times),
            frame=frame,
            closures=self.handover.closures,
        )
        rows = np.flatnonzero(reach.shares > 0.05)
        held = rows[(times[rows] <= 0) == self._gives]
        for arc in _ARCS:
            motion = reach.laid_over(character, empty, loaded, arc * character.leg)
            hits = item_hits(self._collider, grip, *in_hand(character, motion.take(held), grip))
            name = next(filter(None, [*hits, *self._collider.touched(motion, rows).values()]), "")
            if not name:
                return motion
        raise InTheWayError(f'"{name}" is in the way of their hands')
