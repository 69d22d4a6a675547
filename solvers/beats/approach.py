"""Gets a character from what it is doing to a pose of a motion that has a place of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..acting.sitting import manners_of, sitting_down
from ..arrays import Array, norm, smooth_travel, spans
from ..errors import TooEarlyError
from ..footprints.linking import Link, Stride, gait_at, run_up
from ..footprints.prints import Gait
from ..footprints.standing import standing_on
from ..motion.model import FEET, Motion, chain
from ..motion.poses import peak_acceleration, stride_distances
from ..motion.track import as_places, as_points
from ..motion.transition import planted_between, transition
from ..progress import Progress
from ..rotations import wrap
from ..world.model import World
from ..world.terrain import Terrain
from .links import stand_up, stepped, stop, stride_of, terrain_under, wait, without_settling
from .model import Actor, Posture, Segment, State
from .rising import can_rise
from .segments import (
    frames_within_reach,
    from_row,
    kept_going,
    nothing,
    posture_of,
    retimed,
    segment_of,
    then,
    until,
    with_motion,
)
from .travel import Trip, place_at, travel

# In legs.
SAME_STANCE = 0.25  # feet that are this near a motion's own stay where they are until they step
_SAME_STRIDE = 0.1  # by `stride_distances`
_BACKING = 0.3
_IN_PLACE = 0.003
_BLENDED = 1e-4  # a motion that ends this near a pose has been blended into it already
_SAME_PLACE = 0.15  # a walk that has stopped this near a pose may stop on it instead
_MOST_MISSED = 0.75  # a link that leaves steps out still passes this near to where they led

_SAME_HEADING = np.radians(30)
_GIVEN_UP = 0.12  # the cost of each step that is left out of a motion, beside `Link.cost`
_SHUFFLING = 0.5  # and that of shifting the feet after a stop
_SEEN_HASTE = 0.08  # a smaller share of hurry gets no note
_TRIES = 3  # links that are solved, until one is smooth
_SMOOTH = {Gait.WALK: 65.0, Gait.RUN: 84.0}  # m/s² at any joint, on a body of reference size
_KEPT_SPEED = 0.84  # of the slower of two strides: the least that the hips have between them
_REWOUND_STEPS = 4
_POSING = 0.6  # the least seconds in which a standing body takes up a pose, on a body of reference size
_LYING_DOWN = 1.5  # likewise


def stepping_rows(motion: Motion, share: float) -> list[int]:
    """Returns for each step the row that is this share of the way through its time on one foot."""
    feet = motion.contacts[:, FEET]
    alone = [each for side in range(2) for each in spans(feet[:, side] & ~feet[:, 1 - side])]
    rows = sorted(round(start + share * (stop - 1 - start)) for start, stop in alone)
    return [row for row in rows if 0 < row < len(motion) - 1]


def _miss(link: Link, place: complex) -> float:
    """Returns how far from a place the straight line between the ends of a link passes."""
    line = np.linspace(link.first.hips, link.last.hips, 41)
    return float(np.abs(line - place).min())


def speeds_of(actor: Actor, motion: Motion) -> Array:
    """Returns the (row) speed of the hips over the ground, without the surge of each step."""
    line = smooth_travel(motion.root[:, :2], 0.12 * actor.character.tempo * actor.rate)
    return norm(np.gradient(line, axis=0)) * actor.rate


@dataclass(frozen=True, eq=False)
class Approach:
    """The way to a motion, which may be entered on any of `rows`. The first of those is the best."""

    actor: Actor
    world: World
    name: str  # as a sentence calls the place
    motion: Motion
    rows: Sequence[int]
    progress: Progress
    backs_up: float = 0.0  # metres: its route ends this far in front of a stand, which is too near a seat for a route

    def poses(self, row: int) -> Motion:
        return self.motion.take(np.minimum([row, row + 1], len(self.motion) - 1))

    def terrain(self, state: State) -> Terrain:
        return terrain_under(self.actor, state.poses, self.world)

    def _stride(self, state: State, row: int) -> Stride:
        poses = self.poses(row)
        there = State(state.frame, poses, posture=posture_of(self.actor.character, poses))
        return stride_of(self.actor, there, self.terrain(state), row=0)

    def is_at(self, state: State, row: int, slack: float) -> bool:
        """Returns whether a blend alone will do. `slack` is how far a standing foot may be off, in legs."""
        character = self.actor.character
        poses = self.poses(row)
        if Posture.STANDING not in (state.posture, posture_of(character, poses)):
            return bool(norm(poses.root[0] - state.poses.root[-1]) < character.leg)
        own = stride_of(self.actor, state, self.terrain(state))
        wanted = self._stride(state, row)
        if own.is_standing and wanted.is_standing:
            apart = np.abs(as_places(own.feet - wanted.feet))
            apart += np.abs(wrap(own.toes - wanted.toes)) * character.soles[0].length / 2
            is_aligned = abs(wrap(np.array(own.heading - wanted.heading))) < _SAME_HEADING
            return bool(apart.max() < slack * character.leg and is_aligned)
        behind = poses.moved(np.eye(3), poses.root[0] - poses.root[1])
        return bool(stride_distances(character, state.poses, behind)[0] < _SAME_STRIDE)

    def _linked(self, so_far: Segment, rewinds: bool, insists: bool = False) -> tuple[Segment, int] | None:
        """Returns `so_far` with the few steps to one of the rows, or None if no few steps lead there."""
        actor = self.actor
        terrain = self.terrain(so_far.end)
        exits = [so_far]
        if rewinds:
            last = so_far.end.frame - so_far.still_after - len(so_far.motion) + 1
            rows = stepping_rows(so_far.motion, 0.25)[::-1][:_REWOUND_STEPS]
            exits += [until(actor, so_far, last + row) for row in rows]
        firsts = [stride_of(actor, each.end, terrain) for each in exits]
        lasts = [self._stride(so_far.end, row) for row in self.rows]
        choices = []
        for rewound, skipped in product(range(len(firsts)), range(len(lasts))):
            link = Link(actor.character, actor.style, firsts[rewound], lasts[skipped])
            missed = max(_miss(link, firsts[0].hips), _miss(link, lasts[0].hips)) / actor.character.leg
            is_shuffle = firsts[0].is_standing and link.last.is_standing
            if missed > (_SAME_PLACE if is_shuffle else _MOST_MISSED):
                continue
            cost = link.cost + missed + _GIVEN_UP * (rewound + skipped) + _SHUFFLING * (is_shuffle and not rewound)
            choices.append((cost, rewound, skipped, link))
        choices.sort(key=lambda choice: choice[:3])
        ranked = [choice[1:] for choice in choices]
        natural = [each for each in ranked if np.isfinite(each[2].cost)][:_TRIES] or (ranked[:1] if insists else [])
        natural += [(*each[:2], replace(each[2], is_even=True)) for each in natural[:1] if not each[2].last.is_standing]
        stutters = [each for each in ranked if each[2].stutters][:1]
        for rewound, skipped, link in stutters[:1]:  # any of these is better than a stop
            stutters += [
                (rewound, skipped, each) for each in (replace(link, is_even=True), replace(link, keeps_speed=False))
            ]
        for links, most in ((natural, np.inf), (stutters, _SMOOTH[Gait.RUN])):
            tried = []
            for rewound, skipped, link in links:
                steps = self._steps(exits[rewound].end, link, self.rows[skipped], terrain)
                peak = self._peak(exits[rewound].end, steps, link, self.rows[skipped])
                if peak < most and (insists or not self._is_blocked(steps.motion)):
                    tried.append((peak, exits[rewound], steps, self.rows[skipped]))
                    gait = gait_at(actor.character, max(link.first.speed, link.last.speed))
                    if peak < _SMOOTH[gait] or links is stutters:
                        break
            if tried:
                _, before, steps, row = min(tried, key=lambda each: each[0])
                return then(actor, before, steps), row
        return None

    def _steps(self, start: State, link: Link, row: int, terrain: Terrain) -> Segment:
        steps = stepped(self.actor, start, link, terrain)
        if link.last.is_standing:
            return steps
        least = _KEPT_SPEED * min(link.first.speed, link.last.speed) * link.keeps_speed
        return kept_going(self.actor, self.blended(steps, row), least, terrain)

    def _peak(self, start: State, steps: Segment, link: Link, row: int) -> float:
        """Takes in the frame before the steps and the frame after, where they are under way."""
        character = self.actor.character
        before = [] if link.first.is_standing else [start.poses]
        after = [] if link.last.is_standing else [self.poses(row)]
        return peak_acceleration(character, chain([*before, steps.motion, *after], character.stance.turns))

    def _is_blocked(self, motion: Motion) -> bool:
        """What the body touches at either end is not the fault of the way between."""
        touched = self.world.collider(self.actor.character).touched(motion, np.arange(len(motion)))
        return bool(set(touched.values()) - {touched.get(0), touched.get(len(motion) - 1)})

    def can_link(self, so_far: Segment) -> bool:
        """Returns whether a few steps in place of its last ones lead there."""
        return self._linked(so_far, rewinds=True) is not None

    def lead(self, so_far: Segment, rewinds: bool = False) -> tuple[Segment, int]:
        """Returns `so_far` with what takes its feet to one of the rows, and that row. The pose is not blended yet.

        With `rewinds`, the last steps of `so_far` may be given up.
        """
        actor = self.actor
        character = actor.character
        so_far = then(actor, so_far, stand_up(actor, so_far.end, self.world))
        if found := self._linked(so_far, rewinds):
            return found
        first = self._stride(so_far.end, self.rows[0])
        last = self._stride(so_far.end, self.rows[-1])
        floor = (0, 0, first.feet[:, 2].min())
        distance = abs(first.hips - as_places(so_far.end.poses.root[-1]))
        needed = 1.2 * run_up(character, actor.style, last.speed)
        way = np.exp(1j * np.angle(last.velocity if first.is_standing else first.velocity))
        if not first.is_standing and distance > needed + 1.5 * character.leg:
            trip = Trip(
                goal=place_at(self.name, as_points(first.hips) + floor),
                heading=float(np.angle(way)),
                end_speed=first.speed,
                gait=gait_at(character, first.speed),
            )
            if found := self._linked(self._travelled(so_far, trip), rewinds=True):
                return found
        so_far = then(actor, so_far, stop(actor, so_far.end, self.world)) if distance < 2 * character.leg else so_far
        if found := self._linked(so_far, rewinds=False):
            return found
        stand = first.hips - way * max(needed - abs(last.hips - first.hips), 0)
        stand += self.backs_up * np.exp(1j * first.heading)
        so_far = self._travelled(so_far, Trip(place_at(self.name, as_points(stand) + floor), heading=first.heading))
        found = self._linked(so_far, rewinds=first.is_standing, insists=True)
        assert found is not None
        return found

    def _travelled(self, so_far: Segment, trip: Trip) -> Segment:
        return then(self.actor, so_far, travel(self.actor, so_far.end, trip, self.world, self.progress))

    def blended(self, segment: Segment, row: int) -> Segment:
        """Returns the segment, whose feet are there already, ended exactly on this row."""
        apart = np.abs(segment.motion.take(slice(-1, None)).heads() - self.poses(row).heads()[0]).max()
        if apart < _BLENDED * self.actor.character.leg:
            return segment
        terrain = self.terrain(segment.end)
        motion = transition(self.actor.character, segment.motion, terrain, end=self.poses(row))
        return with_motion(self.actor, segment, motion)

    def enter(self, start: State, played: Segment, slack: float = SAME_STANCE) -> Segment:
        """Returns the way from `start` and then the rest of `played`, whose motion is this one."""
        actor = self.actor
        row = next((row for row in self.rows if start.is_posed and self.is_at(start, row, slack)), None)
        if row is not None:
            rest = from_row(played, row)
            motion = transition(actor.character, rest.motion, self.terrain(start), start.poses)
            return then(actor, nothing(actor, start), with_motion(actor, rest, motion))
        led, row = self.lead(nothing(actor, start))
        return then(actor, self.blended(self._with_time_to_pose(led, row), row), from_row(played, row))

    def _with_time_to_pose(self, led: Segment, row: int) -> Segment:
        character = self.actor.character
        is_down = posture_of(character, self.poses(row)) != Posture.STANDING
        seconds = _LYING_DOWN if is_down else _POSING - (len(led.motion) - 1) / self.actor.rate / character.tempo
        if not self._stride(led.end, row).is_standing:
            return led
        frames = round(seconds * character.tempo * self.actor.rate)
        return then(self.actor, led, wait(self.actor, led.end, frames, self.world))

    def arrive(self, so_far: Segment, frame: int | None, rewinds: bool) -> Segment:
        """Returns `so_far` carried on to end exactly on the first of the rows. It waits for `frame`, or is late."""
        actor = self.actor
        row = self.rows[0]
        is_there = self.is_at(so_far.end, row, _IN_PLACE)
        is_standing = self._stride(so_far.end, row).is_standing
        seated = State(0, self.poses(row), posture=posture_of(actor.character, self.poses(row)))
        if not is_there and can_rise(actor, seated):
            led = self._sat_down(so_far, seated.poses, rewinds)
        elif is_there and is_standing:
            apart = norm(so_far.end.poses.heads()[-1] - self.poses(row).heads()[0]).max()
            is_posed = apart < _IN_PLACE * actor.character.leg
            led = so_far if is_posed else self._with_time_to_pose(so_far, row)
        else:
            led = so_far if is_there else self._with_time_to_pose(self.lead(so_far, rewinds)[0], row)
        if frame is not None and frame > led.end.frame:
            if is_standing:
                led = then(actor, led, wait(actor, led.end, frame - led.end.frame, self.world))
            else:
                led = self._set_off_later(so_far, led, frame)
        return self.blended(led, row)

    def _sat_down(self, so_far: Segment, poses: Motion, rewinds: bool) -> Segment:
        """Returns `so_far` with the way to where a seated pose has its feet, and down onto its hips."""
        actor = self.actor
        character = actor.character
        terrain = self.terrain(so_far.end)
        standing = replace(
            standing_on(character, actor.style, Stride.of(character, poses, 0), terrain), rate=actor.rate
        )
        to_stand = replace(self, motion=standing, rows=[0], backs_up=_BACKING * character.leg)
        led = without_settling(actor, to_stand.lead(so_far, rewinds)[0])
        down = sitting_down(character, standing, poses.root[0], manners_of(actor.style)[0])
        down = transition(character, planted_between(character, down, terrain), terrain, led.end.poses)
        last = np.full(len(down), -1)
        return then(actor, led, segment_of(actor, led.end, down, led.course[last], led.headings[last]))

    def _set_off_later(self, so_far: Segment, led: Segment, frame: int) -> Segment:
        """Returns a way into a stride that ends on this frame: slower, or else after a stop and a wait."""
        actor = self.actor
        terrain = self.terrain(led.end)
        if frame <= frames_within_reach(actor, led)[1]:
            return retimed(actor, led, frame, terrain)
        stopped = then(actor, so_far, stop(actor, so_far.end, self.world))
        later = self.lead(stopped)[0]
        if later.end.frame < frame:
            waited = then(actor, stopped, wait(actor, stopped.end, frame - later.end.frame, self.world))
            return then(actor, waited, retimed(actor, self.lead(nothing(actor, waited.end))[0], frame, terrain))
        can_hurry = frames_within_reach(actor, later)[0] <= frame or len(led.motion) < 3
        return retimed(actor, later if can_hurry else led, frame, terrain)


def hurried(actor: Actor, segment: Segment, frame: int, world: World, what: str) -> Segment:
    """Returns the segment ended by this frame, on which `what` begins. Raises TooEarlyError if it cannot be."""
    if segment.end.frame <= frame:
        return segment
    least = frames_within_reach(actor, segment)[0]
    if frame < least:
        raise TooEarlyError(
            f"{what} begins on frame {frame}, and the character cannot be ready for it before frame {least}; "
            f"start it on frame {least} or later.",
            least,
        )
    hurrying = retimed(actor, segment, frame, terrain_under(actor, segment.end.poses, world))
    haste = len(segment.motion) / len(hurrying.motion) - 1
    notes = [f"It goes {haste:.0%} faster, to be ready on frame {frame}."] if haste > _SEEN_HASTE else []
    return replace(hurrying, notes=segment.notes + notes)
