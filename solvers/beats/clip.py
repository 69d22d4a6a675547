"""Playing a clip."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..arrays import UP, Array, angle_between, interpolate, norm
from ..character.model import Character
from ..errors import FootworkError, about, notes_about
from ..footprints.linking import Link, Stride
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..footprints.snapping import ground_under
from ..motion.contacts import NEAR_GROUND, sole_gaps
from ..motion.entrance import Entrance
from ..motion.model import FEET, Motion
from ..motion.poses import footprints_under, is_travelling, is_upright, stands_of, velocity_of
from ..motion.track import Track, as_places, as_points, track_of
from ..motion.transition import transition
from ..motion_graph.grounding import Ground, onto_ground, planted_on, prints_under
from ..progress import Progress
from ..retarget.clip import Clip
from ..retarget.fitting import duration_on, performed
from ..retarget.loops import line_of
from ..retarget.reading import read_clip
from ..retarget.recording import Recording
from ..world.model import World
from ..world.terrain import FlatGround, Terrain
from .approach import SAME_STANCE, Approach, stepping_rows
from .links import floor_under, stand_up, stop, stride_of, terrain_under
from .model import Actor, Onward, Place, Posture, Segment, State
from .segments import nothing, posture_of, segment_of, then, with_motion

_SHORTEST = 0.1  # seconds of the source
_CONTEXT = 0.5  # seconds beyond the trim that are fitted too, so that a contact is not taken for a shorter one
_LEADS = np.arange(0.0, 6.0, 0.15)  # in legs: how far ahead of a body that is under way the clip may begin
_ON_THE_MARK = 0.02  # in legs: the slack of the feet, where the hips have a mark to meet
_TURNS_TO_MARK = 0.7  # in legs: a clip that has farther to be moved faces the way that the character comes
_OTHER_SIDE = np.radians(60)  # a lying body that must turn more than this rolls over before the clip begins
_ROLLING = 1.2  # seconds, on a body of reference size
_CHASES = 4  # solves, to meet a mark that moves


@dataclass(frozen=True, eq=False)
class PlayClip:
    name: str
    source: Clip | Recording
    keeps_timing: bool = False
    trim_start: float = 0.0  # seconds of the source
    trim_end: float = 0.0  # likewise, or 0 for its end
    mark: Place | None = None
    mark_time: float = 0.0  # the second of the source at which the hips are over the mark
    cuts: bool = False  # it begins on its own first pose, where the character stands
    at_source: bool = False  # it cuts, to where the source is

    def places(self, actor: Actor) -> Array:
        return self.mark.points if self.mark and not self.at_source else np.zeros((0, 3))

    def opening(self, actor: Actor) -> Onward:
        if self.cuts or self.at_source:
            return Onward()
        character = actor.character
        try:
            poses = self._fitted(actor).motion.take(slice(2))
        except FootworkError:  # which is for this beat to say
            return Onward(is_followed=True)
        speed = abs(velocity_of(character, poses)) * is_travelling(character, poses)
        if self.mark is None:
            return Onward(speed=speed, is_followed=True)
        speed = speed or natural_paces(character, actor.style)[Gait.WALK].speed
        return Onward(speed=speed, toward=self.mark.points[0], is_followed=True)

    @property
    def _loops(self) -> bool:
        clip = _read(self.source)
        return clip.is_loop and not self.trim_start and not 0 < self.trim_end < clip.seconds

    def _fitted(self, actor: Actor) -> "_Fitted":
        with about(self.name):
            clip = _read(self.source)
            return _fit(clip, actor.character, actor.rate, self.keeps_timing, self.trim_start, self.trim_end)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        fitted = self._fitted(actor)
        progress(0.4)
        is_alone = start.is_opening and not start.is_posed
        if self.at_source or (self.mark is None and (self.cuts or (is_alone and not onward.is_followed))):
            segment = self._cut_to(actor, start, fitted, world)
        elif self.mark is None:
            segment = self._here(actor, start, fitted.motion, world, progress)
        else:
            segment = self._on_mark(actor, start, fitted, self.mark, world, progress)
        is_down = posture_of(actor.character, fitted.motion.take(slice(1))) != Posture.STANDING
        if is_down and start.is_posed and start.posture == Posture.STANDING and not (self.cuts or self.at_source):
            note = f'It is blended down from standing into "{self.name}"; add a clip of getting down before this beat.'
            segment = replace(segment, notes=[*segment.notes, note])
        segment = replace(segment, notes=segment.notes + notes_about(self.name, _read(self.source).notes))
        length = _read(self.source).seconds
        figures = {
            "source_seconds": length,
            "played_seconds": min(self.trim_end or length, length) - self.trim_start,
            "frames_per_second": fitted.rows_per_second,
            "zero_row": len(segment.motion) - len(fitted.motion) - fitted.first_second * fitted.rows_per_second,
        }
        return replace(segment, figures=segment.figures | figures)

    def _played(
        self, actor: Actor, start: State, motion: Motion, placing: Track, floor: float, terrain: Terrain
    ) -> Segment:
        """Returns the clip moved into place. Its contacts follow ground that is not level."""
        character = actor.character
        track = placing.then(line_of(character, motion, self._loops))
        course = as_points(track.places) + floor * UP
        heights = ground_under(course, terrain, character.leg)
        gaps = sole_gaps(character, motion, FlatGround())[motion.contacts[:, FEET]]
        only_steps = is_upright(character, motion).all() and gaps.max(initial=0) < NEAR_GROUND * character.leg / 2
        motion = placing.carry(motion)
        is_uneven = np.isfinite(heights).all() and np.abs(heights - floor).max() > 1e-3
        if is_uneven and only_steps and motion.contacts.any(axis=0).all():
            ground = Ground(terrain, lambda points: heights[norm(points[:, None] - course[:, :2]).argmin(axis=1)])
            motion = onto_ground(character, motion, prints_under(character, motion, ground))
            motion = planted_on(character, motion, ground)
            course[:, 2] = heights
        else:
            motion = motion.moved(np.eye(3), floor * UP)
        return segment_of(actor, start, motion, course, track.headings, acted=(0, len(motion)))

    def _cut_to(self, actor: Actor, start: State, fitted: "_Fitted", world: World) -> Segment:
        """Returns the clip as its source has it, so that a cycle that plays in place still does."""
        character = actor.character
        motion = fitted.motion.moved(np.eye(3), -np.arange(len(fitted.motion))[:, None] / actor.rate * fitted.belt)
        if self.at_source:
            return self._played(actor, start, motion, Track(0j, 0.0), 0.0, FlatGround())
        track = track_of(motion, character.stance.chest, character.tempo)
        own = Track(track.places[0], track.headings[: round(actor.rate * fitted.belt.any()) + 1].mean())
        placing = Entrance(start.poses, start.is_posed).stand(character).then(own.inverted())
        terrain = terrain_under(actor, start.poses, world)
        floor = floor_under(actor, start.poses, terrain)[2]
        return self._played(actor, start, motion, placing, floor, terrain)

    def _here(self, actor: Actor, start: State, motion: Motion, world: World, progress: Progress) -> Segment:
        """Returns the clip begun where the character is, or as few steps on as it takes to fall into its stride."""
        character = actor.character
        terrain = terrain_under(actor, start.poses, world)
        first = motion.take(slice(2))
        posture = posture_of(character, first)
        own = stride_of(actor, State(0, first, posture=posture), FlatGround(), row=0)
        so_far = nothing(actor, start)
        lead = None
        if not own.is_standing or is_upright(character, first)[0]:
            so_far = stand_up(actor, start, world)
        if start.is_posed and not own.is_standing:
            lead = _lead(actor, so_far.end, motion, terrain)
        if start.is_posed and lead is None:
            so_far = then(actor, so_far, stop(actor, so_far.end, world))
            lead = None if own.is_standing else _lead(actor, so_far.end, motion, terrain)
        state = so_far.end
        placing = _aligned(character, first, posture, state)
        placing = Track(placing.places + (lead or 0), placing.headings)
        played = self._played(actor, state, motion, placing, floor_under(actor, state.poses, terrain)[2], terrain)
        if not state.is_posed:
            return played
        if lead is None and (posture, state.posture) != (Posture.STANDING, Posture.STANDING):
            so_far = then(actor, so_far, _rolled_over(actor, state, played.motion, terrain))
            played = with_motion(actor, played, transition(character, played.motion, terrain, so_far.end.poses))
            return then(actor, so_far, played)
        approach = Approach(actor, world, f'the start of "{self.name}"', played.motion, [0], progress)
        return then(actor, so_far, approach.enter(state, played))

    def _on_mark(
        self,
        actor: Actor,
        start: State,
        fitted: "_Fitted",
        mark: Place,
        world: World,
        progress: Progress,
    ) -> Segment:
        character = actor.character
        motion = fitted.motion
        row = (self.mark_time - fitted.first_second) * fitted.rows_per_second
        if not -0.5 <= row <= len(motion):
            last = fitted.first_second + (len(motion) - 1) / fitted.rows_per_second
            raise FootworkError(
                f'In "{self.name}", the mark is at {self.mark_time:.2f} s, and the clip plays from '
                f"{fitted.first_second:.2f} to {last:.2f} s; change the mark's time or the trim."
            )
        hips = complex(np.interp(row, np.arange(len(motion)), as_places(motion.root)))
        here = Entrance(start.poses, start.is_posed).stand(character)
        own = stands_of(character, motion)[0]
        terrain = terrain_under(actor, start.poses, world)
        rows = [0]
        if is_travelling(character, motion.take(slice(2))):
            rows += [each for each in stepping_rows(motion, 0.75)[:3] if each <= row]
        frame = start.frame + row
        for _ in range(_CHASES):
            point = interpolate(np.array([frame]), mark.frames, mark.points)[0]
            way = as_places(point) - here.places
            heading = here.headings - own.headings
            if abs(way - (hips - own.places) * np.exp(1j * heading)) > _TURNS_TO_MARK * character.leg:
                travels = abs(hips - own.places) > _TURNS_TO_MARK * character.leg
                heading = np.angle(way) - (np.angle(hips - own.places) if travels else own.headings)
            placing = Track(as_places(point) - hips * np.exp(1j * heading), heading)
            floor = ground_under(point[None], terrain, character.leg)[0]
            if np.isinf(floor):
                raise FootworkError(f"{mark.name} has no ground under it; move it, or add its floor to the Ground.")
            segment = self._played(actor, start, motion, placing, floor, terrain)
            if not self.cuts:
                approach = Approach(actor, world, f'the start of "{self.name}"', segment.motion, rows, progress)
                is_soon = row < character.tempo * actor.rate
                segment = approach.enter(start, segment, _ON_THE_MARK if is_soon else SAME_STANCE)
            frame = segment.end.frame - (len(motion) - 1 - row)
            if norm(interpolate(np.array([frame]), mark.frames, mark.points)[0] - point) < 0.01:
                return segment
        return replace(segment, notes=[*segment.notes, f"The clip misses {mark.name}, which does not hold still."])


@dataclass(frozen=True, eq=False)
class _Fitted:
    motion: Motion  # trimmed and planted, over the plane z = 0. A cycle that played in place travels
    belt: Array  # (xyz): the velocity of that travel, or zero
    first_second: float  # of the source
    rows_per_second: float  # of the source


@lru_cache(maxsize=8)
def _read(source: Clip | Recording) -> Clip:
    return source if isinstance(source, Clip) else read_clip(source)


@lru_cache(maxsize=16)
def _fit(clip: Clip, character: Character, rate: float, keeps_timing: bool, first: float, last: float) -> _Fitted:
    last = min(last or clip.seconds, clip.seconds)
    if last - first < _SHORTEST:
        raise FootworkError(
            f"it lasts {clip.seconds:.2f} s, and the trim from {first:.2f} s to {last:.2f} s leaves nothing; "
            "trim it less."
        )
    if clip.is_loop and not first and last == clip.seconds:
        motion = performed(clip, character, rate, keeps_timing)
        stretch = (len(motion) - 1) / rate / clip.seconds
        return _Fitted(motion, clip.belt * character.leg / clip.leg / stretch, 0.0, rate * stretch)
    rows = slice(max(round((first - _CONTEXT) * clip.motion.rate), 0), round((last + _CONTEXT) * clip.motion.rate) + 1)
    stretch = duration_on(clip, character, keeps_timing)
    begins = rows.start / clip.motion.rate
    kept = slice(round((first - begins) * rate * stretch), round((last - begins) * rate * stretch) + 1)
    return _Fitted(
        motion=performed(clip.take(rows), character, rate, keeps_timing).take(kept),
        belt=clip.belt * character.leg / clip.leg / stretch,
        first_second=begins + kept.start / rate / stretch,
        rows_per_second=rate * stretch,
    )


def _aligned(character: Character, first: Motion, posture: Posture, state: State) -> Track:
    """Returns the move that puts a clip's first pose on the state's: foot on foot, hips on hips, or head to head."""
    pair = first.take(slice(1)), state.poses.take(slice(-1, None))
    own, wanted = (stands_of(character, each)[0] for each in pair)
    if not state.is_posed:
        wanted = Entrance(state.poses, False).stand(character)
    elif posture == state.posture == Posture.LYING:
        top = max(character.stance.head, character.stance.chest)
        own, wanted = (
            Track(as_places(each.root[0]), np.angle(as_places(each.heads()[0, top] - each.root[0]))) for each in pair
        )
    elif all(each.contacts[0, FEET].all() for each in pair) and not is_travelling(character, state.poses):
        own = Track(as_places(footprints_under(character, pair[0])).mean(), own.headings)
        wanted = Track(as_places(footprints_under(character, pair[1])).mean(), wanted.headings)
    return wanted.then(own.inverted())


def _rolled_over(actor: Actor, state: State, motion: Motion, terrain: Terrain) -> Segment:
    """Returns the turn onto the side that a clip begins lying on, or no frames if it is on that side already."""
    character = actor.character
    ups = state.poses.turns[-1, 0, 2], motion.turns[0, 0, 2]  # as the pelvis sees it
    is_lying = state.posture == posture_of(character, motion.take(slice(1))) == Posture.LYING
    if not is_lying or angle_between(*ups) < _OTHER_SIDE:
        return nothing(actor, state)
    seconds = _ROLLING * character.tempo
    held = motion.take(np.zeros(round(seconds * actor.rate) + 1, dtype=int))
    return segment_of(actor, state, transition(character, held, terrain, state.poses, seconds=seconds))


def _lead(actor: Actor, state: State, motion: Motion, terrain: Terrain) -> complex | None:
    """Returns how far on from the state a clip that is under way is best begun, or None if no steps lead into it."""
    character = actor.character
    first = motion.take(slice(2))
    wanted = Stride.of(character, _aligned(character, first, Posture.STANDING, state).carry(first), 0)
    own = stride_of(actor, state, terrain)
    way = np.exp(1j * np.angle(wanted.velocity + own.velocity)) * character.leg
    costs = [Link(character, actor.style, own, wanted.moved(lead * way)).cost + 0.05 * lead for lead in _LEADS]
    return complex(_LEADS[np.argmin(costs)] * way) if np.isfinite(costs).any() else None
