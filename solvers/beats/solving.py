"""Solves one beat with all that joins it to its neighbours."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..arrays import Array, norm, spans
from ..errors import FootworkError, TooEarlyError
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..motion.contacts import with_footing
from ..motion.model import Motion
from ..motion.poses import is_travelling
from ..progress import Progress
from ..world.model import World
from ..world.pieces import Role
from .abreast import Abreast
from .approach import Approach, hurried
from .blocking import Blocking
from .carrying import carried, held_on
from .climb import Climb
from .clip import PlayClip
from .creatures.solving import solve_for_creature
from .cycle import Cycle
from .door import Door
from .fall import Fall
from .following import Following
from .footing import with_footing_as_ground
from .footprints import Footprints
from .give import Give
from .go import Go
from .keys import Keys
from .links import stand_up, terrain_under, wait
from .model import Actor, Onward, Posture, Segment, State
from .pick_up import PickUp
from .put_down import PutDown
from .receive import Receive
from .segments import continued, frames_within_reach, nothing, posture_of, retimed, then, until
from .sit import Sit
from .travel import lead_up, place_at
from .turn import Turn
from .wait import Wait

_Handling = PickUp | PutDown | Give | Receive  # the kinds that move an item of their own
_OnFoot = Go | Abreast | Following | Turn | PickUp | PutDown | Door | Sit | Climb

_RUN_ON = 1.6  # in legs: a beat stops if the next has less far than this to go
_OVER_A_GAP = 0.3  # seconds for which the hips of a body that strides over one have no ground under them
_OWN_SHARE = 0.8  # of the progress


class Request(Protocol):
    """What is asked of one beat, as plain data."""

    def places(self, actor: Actor) -> Array:
        """Returns the (point, xyz) that it must visit."""

    def opening(self, actor: Actor) -> Onward:
        """Returns how it wants to begin."""

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment: ...


@dataclass(frozen=True, eq=False)
class Ask:
    actor: Actor
    request: Request
    start: State
    following: Request | None = None  # the next beat's, from which Onward comes
    next_frame: int | None = None  # the next beat's fixed start: it waits until then, or hurries
    last_frame: int | None = None  # the animator has ended the beat here: it is solved as if nothing followed, and cut
    rides_until: int | None = None  # for the last beat: the frame up to which it must keep to ground that moves


def solve_beat(ask: Ask, world: World, progress: Progress) -> Segment:
    """Returns the beat's motion, up to the frame and the pose on which the next begins.

    Raises TooEarlyError, with the least frame that would do, if it cannot end by `next_frame`.
    """
    if ask.actor.character.plan:
        onward = replace(onward_of(ask), frame=ask.next_frame)
        name = getattr(ask.following, "name", "")
        segment = solve_for_creature(ask.actor, ask.request, ask.start, onward, ask.last_frame, name, world, progress)
    else:
        world = with_footing_as_ground(ask.actor, ask.start, world)
        ask = replace(ask, start=_grounded(ask.actor, ask.start, world))
        segment = _Solver(ask, world, progress).run()
    is_moving_creature = ask.actor.character.plan and not isinstance(ask.request, Keys | Wait)
    if is_moving_creature or isinstance(ask.request, Footprints | Cycle | PlayClip):
        segment = replace(
            segment, notes=segment.notes + _collisions(ask, segment, world) + _off_floor(ask, segment, world)
        )
    segment = replace(segment, notes=segment.notes + _on_vanished_ground(ask, segment, world))
    course = segment.course
    headings = segment.headings
    is_joined = norm(segment.motion.root[0] - ask.start.poses.root[-1]) < 1e-3
    if ask.start.course is not None and is_joined and not segment.kept:
        course, headings = continued(ask.actor, course, headings, ask.start.course[:3], ask.start.course[3])
    end = replace(segment.end, course=np.r_[course[-1], headings[-1]].round(6), is_opening=False)
    return replace(segment, course=course, headings=headings, end=end)


def _collisions(ask: Ask, segment: Segment, world: World) -> list[str]:
    """Returns a note for each obstacle that a motion with a way of its own goes through."""
    if not len(world.obstacles):
        return []
    touched = world.collider(ask.actor.character).touched(segment.motion, np.arange(len(segment.motion)))
    if ask.start.posture != Posture.STANDING:  # it gets up from that
        touched = {row: name for row, name in touched.items() if name != touched.get(0)}
    first = ask.start.frame + segment.still_before
    firsts = {name: first + row for row, name in sorted(touched.items(), reverse=True)}
    return [
        f'The body goes through "{name}" from frame {frame}; lead it round, or move "{name}".'
        for name, frame in sorted(firsts.items(), key=lambda each: each[1])
    ]


def _off_floor(ask: Ask, segment: Segment, world: World) -> list[str]:
    """Returns a note if a motion with a way of its own steps where there is no ground."""
    motion = segment.motion
    rows = np.flatnonzero(motion.contacts.any(axis=1))
    is_off = np.isinf(world.terrain.heights(motion.root[rows]))
    lasting = [start for start, stop in spans(is_off) if stop - start > _OVER_A_GAP * ask.actor.rate]
    if not lasting:
        return []
    frame = ask.start.frame + segment.still_before + rows[lasting[0]]
    return [f"It runs off the floor on frame {frame}; shorten its way, or add the floor to the Ground collection."]


def _on_vanished_ground(ask: Ask, segment: Segment, world: World) -> list[str]:
    """Returns a note if it steps on ground that was there when it set off, and is hidden by the time that it comes."""
    motion, first = segment.motion, ask.start.frame + segment.still_before
    for piece in (piece for piece in world.pieces if piece.role == Role.GROUND):
        for frame, shape in zip(piece.changes.tolist(), piece.shapes[1:], strict=True):
            if len(shape.triangles) or not first < frame < first + len(motion):
                continue
            back = min([*piece.changes[piece.changes > frame].tolist(), first + len(motion)])
            hips = motion.root[frame - first : back - first]
            is_off = (
                world.during(frame, frame).terrain.heights(hips)
                < world.terrain.heights(hips) - ask.actor.character.leg / 4
            )
            if is_off.sum() > _OVER_A_GAP * ask.actor.rate:
                when = frame + is_off.argmax()
                return [f'It walks on "{piece.name}" on frame {when}, when that is hidden; lead it round.']
    return []


def onward_of(ask: Ask) -> Onward:
    """Returns how the next beat wants to begin."""
    actor = ask.actor
    if ask.following is None:
        return Onward()
    if isinstance(ask.following, _Handling):
        if isinstance(ask.request, _Handling) and ask.request.item == ask.following.item:
            is_carried_on = isinstance(ask.request, PickUp) and isinstance(ask.following, PutDown | Give)
            return ask.following.opening(actor) if is_carried_on else Onward(is_followed=True)
        return ask.following.opening(actor, ask.start)
    onward = ask.following.opening(actor)
    has_own_place = isinstance(ask.following, Keys | Blocking | PlayClip) and not actor.character.plan
    if has_own_place and onward.toward is not None and len(places := ask.request.places(actor)):
        is_near = norm((onward.toward - places[-1])[:2]) < _RUN_ON * actor.character.leg
        if is_near and isinstance(ask.following, Keys | Blocking) and onward.state and onward.speed:
            first, second = onward.state.poses.root
            return replace(onward, toward=first + (second - first) * 2 * actor.rate)
        if is_near:
            return replace(onward, speed=0.0)
        return replace(onward, speed=onward.speed or natural_speed(actor))
    return onward


def natural_speed(actor: Actor) -> float:
    return natural_paces(actor.character, actor.style)[Gait.WALK].speed


def _keeps_its_frames(request: Request) -> bool:
    """Returns whether the animator has timed it, so that a join may only be added after it."""
    if isinstance(request, Footprints):
        return request.fixed_frame is not None
    return isinstance(request, Keys | Blocking) or (isinstance(request, Go) and request.arrival is not None)


def _grounded(actor: Actor, start: State, world: World) -> State:
    """Returns a state that was read off the rig with its contacts and its posture."""
    if not start.is_posed or start.poses.contacts.any() or start.course is not None:
        return start
    poses = _with_contacts(actor, start.poses, world)
    return replace(start, poses=poses, posture=posture_of(actor.character, poses))


def _with_contacts(actor: Actor, poses: Motion, world: World) -> Motion:
    return with_footing(actor.character, poses, terrain_under(actor, poses, world))


@dataclass(frozen=True, eq=False)
class _Solver:
    ask: Ask
    world: World
    progress: Progress

    def run(self) -> Segment:
        ask = self.ask
        onward = onward_of(ask)
        if ask.last_frame is not None:
            whole = self._own(Onward())
            if whole.handover and ask.last_frame <= whole.handover.frame:
                raise FootworkError(
                    f"it ends on frame {ask.last_frame}, and the item changes hands on frame {whole.handover.frame}; "
                    "end it after that, or turn End Early off."
                )
            own = until(ask.actor, whole, ask.last_frame)
            if own is not whole and self._handles(whole):
                own = replace(own, end=held_on(ask.actor, ask.start, whole, len(own.motion) - 1, own.end))
            return self._finished(own, onward, must_join=False)
        if onward.state is not None:
            return self._into_keys(onward)
        own = self._own(replace(onward, frame=ask.next_frame))
        may_stop = onward.speed and isinstance(ask.request, Footprints | Cycle)
        if may_stop and ask.next_frame is not None and frames_within_reach(ask.actor, own)[1] < ask.next_frame:
            stopping = self._own(Onward(is_followed=True))
            own = stopping if stopping.end.frame <= ask.next_frame else own
        return self._finished(own, onward)

    def _handles(self, own: Segment) -> bool:
        """Whether it has moved the items itself. A door has if one has changed hands."""
        if isinstance(self.ask.request, Door):
            return any(key in own.props and key in own.end.handled for key in self.ask.start.held)
        return isinstance(self.ask.request, _Handling | Fall)

    def _own(self, onward: Onward) -> Segment:
        """Returns what the request itself gives, after getting up if it has to."""
        ask = self.ask
        risen = nothing(ask.actor, ask.start)
        may_stay = isinstance(ask.request, PickUp | PutDown) and ask.start.posture == Posture.SEATED
        if isinstance(ask.request, _OnFoot) and not may_stay:
            risen = carried(ask.actor, ask.start, stand_up(ask.actor, ask.start, self.world))
        start = risen.end if len(risen.motion) > 1 else ask.start
        if isinstance(ask.request, Door | Sit | Climb):
            point = (
                ask.request.nearest_end(start) if isinstance(ask.request, Climb) else ask.request.places(ask.actor)[0]
            )
            place = place_at(f'"{ask.request.name}"', point)
            led = lead_up(ask.actor, start, place, self.world, lambda _: self.progress(0.0))
            if len(led.motion) > 1:
                risen = then(ask.actor, risen, carried(ask.actor, start, led))
                start = risen.end
        own = ask.request.solve(
            ask.actor, start, replace(onward, state=None), self.world, lambda share: self.progress(_OWN_SHARE * share)
        )
        return then(ask.actor, risen, own) if len(risen.motion) > 1 else own

    def _into_keys(self, onward: Onward) -> Segment:
        """A walk that cannot step into the keys from its goal is bent to where they begin."""
        ask = self.ask
        own = self._own(onward)
        if not isinstance(ask.request, Go):
            return self._in_time_for_keys(own, onward)
        assert onward.state is not None
        segment = None
        bent = ask.request.bent_into(ask.actor, ask.start, onward)
        if bent is None or self._approach(onward.state).can_link(own):
            with suppress(*(TooEarlyError,) if bent else ()):
                segment = self._in_time_for_keys(own, onward)
        if segment is None:
            assert bent is not None
            solver = replace(self, ask=replace(ask, request=bent))
            segment = solver._in_time_for_keys(solver._own(onward), onward)
        return replace(segment, notes=segment.notes + ask.request.misses(ask.actor, segment))

    def _in_time_for_keys(self, own: Segment, onward: Onward) -> Segment:
        """The bridge takes time of its own, so a beat that can hurry is asked to end that much sooner."""
        ask = self.ask
        if ask.next_frame is None or not isinstance(ask.request, Go | Wait):
            return self._finished(own, onward, must_join=not isinstance(ask.request, Keys | Blocking))
        if isinstance(ask.request, Wait):
            return self._finished(until(ask.actor, own, ask.start.frame), onward)
        try:
            return self._finished(own, onward)
        except TooEarlyError as error:
            frame = own.end.frame - (error.least_frame - ask.next_frame) - round(0.3 * ask.actor.rate)
            try:
                own = self._own(replace(onward, frame=frame))
            except TooEarlyError as fastest:
                own = self._own(replace(onward, frame=fastest.least_frame))
        return self._finished(own, onward)

    def _finished(self, own: Segment, onward: Onward, must_join: bool = True) -> Segment:
        """Returns `own` with the bridge or the wait after it, on time, and with what is held."""
        ask = self.ask
        actor = ask.actor
        is_handling = self._handles(own)
        is_fixed = is_handling or _keeps_its_frames(ask.request)
        free = nothing(actor, own.end) if is_fixed else own
        ends_on_keys = False
        if onward.state is not None:
            with suppress(*() if must_join else (TooEarlyError,)):
                bridged = self._bridged(free, onward.state)
                free = bridged if is_handling else self._on_time(bridged)
                ends_on_keys = True
            if not ends_on_keys:
                note = f"It cuts to the keys on frame {ask.next_frame}; leave more frames before them for a join."
                free = replace(free, notes=[*free.notes, note])
        if not ends_on_keys:
            free = self._filled(free, onward)
        if is_handling:
            rest = carried(actor, own.end, free, ends_on_keys)
            whole = then(actor, own, replace(rest, end=replace(rest.end, handled=own.end.handled)))
            return self._on_time(whole)
        if isinstance(ask.request, Blocking):
            return self._after_poses(own, free, ends_on_keys)
        if not isinstance(ask.request, Keys):
            whole = then(actor, own, self._on_time(free)) if is_fixed else self._on_time(free)
            return carried(actor, ask.start, whole, ends_on_keys)
        whole = then(actor, own, free)
        whole = whole if ask.next_frame is None else until(actor, whole, ask.next_frame)
        return carried(actor, ask.start, whole, ends_on_keys, ask.request.solved_end)

    def _after_poses(self, own: Segment, rest: Segment, ends_on_keys: bool) -> Segment:
        """Poses keep their frames and their arms, as keys do, so what is held only goes along with the hands."""
        ask = self.ask
        whole = then(ask.actor, replace(own, kept=len(own.motion) - 1), rest)
        if ask.next_frame is not None and ask.next_frame < own.end.frame:
            sentence = f"its last pose is on frame {own.end.frame}; start the next beat then or later, or end it early."
            raise TooEarlyError(sentence, own.end.frame)
        whole = whole if ask.next_frame is None else until(ask.actor, whole, ask.next_frame)
        return replace(carried(ask.actor, ask.start, whole, ends_on_keys), kept=0)

    def _approach(self, keys: State) -> Approach:
        ask = self.ask
        poses = _with_contacts(ask.actor, keys.poses, self.world)
        name = f'the start of "{getattr(ask.following, "name", "")}"'
        world = self.world
        if ask.next_frame is not None and world.bodies:  # who comes near once the keys play is the animator's affair
            world = world.with_bodies(body.during(ask.start.frame, ask.next_frame) for body in world.bodies)
        return Approach(
            ask.actor, world, name, poses, [0], lambda share: self.progress(_OWN_SHARE + (1 - _OWN_SHARE) * share)
        )

    def _bridged(self, free: Segment, keys: State) -> Segment:
        ask = self.ask
        only_walks = isinstance(ask.request, Go | Footprints | Cycle)
        is_under_way = is_travelling(ask.actor.character, free.end.poses)
        return self._approach(keys).arrive(free, ask.next_frame, rewinds=only_walks or is_under_way)

    def _filled(self, free: Segment, onward: Onward) -> Segment:
        """Returns the segment made to last until the next beat's frame: a little slower, or with a wait."""
        actor = self.ask.actor
        frame = self.ask.next_frame
        if frame is None or frame <= free.end.frame:
            return free
        goes_on = onward.speed and is_travelling(actor.character, free.end.poses)
        if goes_on and frame <= frames_within_reach(actor, free)[1]:
            return retimed(actor, free, frame, terrain_under(actor, free.end.poses, self.world))
        waiting = wait(actor, free.end, frame - free.end.frame, self.world)
        return then(actor, free, waiting)

    def _on_time(self, segment: Segment) -> Segment:
        frame = self.ask.next_frame
        if segment.handover and frame is not None and segment.end.frame > frame:  # the other side keeps its time
            least = segment.end.frame
            sentence = (
                f"the next beat begins on frame {frame}, during the hand-over; start it on frame {least} or later."
            )
            raise TooEarlyError(sentence, least)
        return segment if frame is None else hurried(self.ask.actor, segment, frame, self.world, "the next beat")
