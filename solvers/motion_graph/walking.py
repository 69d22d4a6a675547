"""From a way through a set to the motion along it: on the ground, on time, and touching nothing."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, mix, norm, ramp
from ..character.model import Character
from ..errors import BlockedError, FootworkError, TooEarlyError
from ..footprints.prints import MAX_FRAMES, Gait
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..motion.model import Motion
from ..motion.track import as_places
from ..navigation.routes import Clearance
from ..progress import Progress
from .bending import lay_along
from .drafts import Draft, drafts, from_graph
from .grounding import course_on, planted_on
from .guide import Walls
from .search import Effort
from .stairs import Spliced, over_ground
from .walks import MustHaltError, Request, Walk, begun, new_hits, without_repeats

_FASTEST = 1.2  # how far the playing speed gives, to arrive on time
_SLOWEST = 0.85
_HURRIED = 3.0  # how much faster the standing at the end of a timed walk plays
_PACES = {Gait.WALK: (0.6, 2.0), Gait.RUN: (2.2, 6.0)}  # the range in metres per second, on a body of reference size
_LEISURE = 3.0  # with this many times the time that it needs, it waits and then goes at its own speed
_SETTLING = 0.2  # seconds that an end takes longer for being at rest, which a clip's never quite is


def clearance_for(character: Character, style: Style, gait: Gait) -> tuple[Clearance, float]:
    """Returns the room that the body needs round it, and its height."""
    points = character.outline_points(standing_pose(character, style))
    half = float(np.abs(points[..., 1]).max())
    roomy = half + (0.75 if gait == Gait.RUN else 0.3) * max(character.size, 0.7)
    depth = min(float(points[..., 0].max()), float(-points[..., 0].min()), half)
    return Clearance(half + 0.02, half + 0.09, roomy, depth), float(points[..., 2].max()) + 0.04 * character.leg


def plan_walk(request: Request, progress: Progress) -> Walk:
    """Returns a walk that touches nothing, or raises `BlockedError` or `TooEarlyError`."""
    reach = float(norm(request.character.outlines).max()) + 2 * request.character.leg + 0.5
    walls = Walls(request.mesh, np.concatenate(request.lines), reach)
    natural, walk = _first_clear(request, walls, progress)
    return walk if request.frames is None else _on_time(request, request.frames, walls, natural, progress)


def touching(goal_name: str, motion: Motion, hits: dict[int, str], cure: str = "make more room there") -> BlockedError:
    frame, name = min(hits.items())
    if len(motion) - 1 in hits:
        sentence = f'on {goal_name} the body would touch "{hits[len(motion) - 1]}"; move them farther apart.'
        return BlockedError(sentence, motion.root)
    x, y, _ = motion.root[frame]
    return BlockedError(
        f'every way to {goal_name} touches "{name}", as at x {x:.1f} m, y {y:.1f} m; {cure}.', motion.root[: frame + 1]
    )


@dataclass(frozen=True, eq=False)
class _Laid:
    """A draft on the real ground."""

    request: Request
    draft: Draft
    spliced: Spliced

    @classmethod
    def of(cls, request: Request, draft: Draft) -> "_Laid":
        flat = lay_along(draft.strides, draft.track, request.character)
        spliced = over_ground(request.character, request.style, flat, draft.track, request.ground, stops=draft.stops)
        return cls(request, draft, spliced)

    @property
    def easing(self) -> float:
        character = self.request.character
        return self.request.entrance.easing(character, standing_pose(character, self.request.style))

    @property
    def haste(self) -> float:
        """How much faster it plays, to go at the speed that was asked."""
        request = self.request
        wanted = request.speed / self.draft.cruise if request.speed and self.draft.cruise else request.pace
        return float(np.clip(wanted, _SLOWEST, 1.2))

    def shown(self, is_timed: bool) -> Array:
        """Returns the frames to play at an even rate, up to the goal."""
        motion = self.spliced.motion
        second = motion.rate * self.request.character.tempo
        if self.draft.stops:
            frames = np.arange(len(motion), dtype=float)
            landed = np.flatnonzero(np.r_[True, ~motion.contacts.all(axis=1)])[-1]
            # A timed walk must not seem to arrive early, so the standing after its last step is hurried.
            speeds = mix(1, _HURRIED if is_timed else 1, ramp((frames[1:] - landed) / second, 0.05, 0.45))
        else:
            last = self.spliced.passing(self.draft.last, self.draft.track)
            frames = np.linspace(0, last, max(round(last), 1) + 1)
            own = abs(np.diff(self.draft.track.places)[self.draft.last - 1]) * motion.rate
            wanted = np.clip(self.request.ending.speed / own / (1 if is_timed else self.haste), _SLOWEST, 1.2)
            speeds = mix(1, wanted, ramp((last - frames[1:]) / second, 1.0, 0.2))
        times = np.r_[0, np.cumsum(1 / speeds)]
        return np.interp(np.linspace(0, times[-1], max(round(times[-1]), 1) + 1), times, frames)

    def frames(self, is_timed: bool) -> tuple[int, int, int]:
        """Returns the scene's frames for leaving its pose, for each end that is at rest, and for its own steps."""
        request = self.request
        step = self.spliced.motion.rate * (1 if is_timed else self.haste) / request.rate
        settling = round(_SETTLING * request.character.tempo * request.rate) * (self.draft.generated_share < 1)
        moving = int(np.ceil((len(self.shown(is_timed)) - 1) / step - 1e-6))
        return round(0.7 * self.easing * request.rate), settling, moving

    @property
    def resting_ends(self) -> int:
        return (not self.request.is_moving) + self.draft.stops

    def frames_at(self, speed: float) -> int:
        """Returns how many frames it lasts as a timed walk that plays so much faster."""
        waiting, settling, moving = self.frames(is_timed=True)
        return waiting + settling * self.resting_ends + int(np.ceil(moving / speed))


def _first_clear(request: Request, walls: Walls, progress: Progress) -> tuple[_Laid, Walk]:
    """Returns the first draft that touches nothing when it takes its own time."""
    error = BlockedError(f"no steps fit the way to {request.goal_name}; make more room there.")
    for draft in drafts(request, walls, progress):
        laid = _Laid.of(request, draft)
        walk = _played(laid, None)
        hits = _hits(request, walk.motion)
        if not hits:
            return laid, walk
        error = touching(request.goal_name, walk.motion, hits)
    raise error


def _on_time(request: Request, frames: int, walls: Walls, natural: _Laid, progress: Progress) -> Walk:
    """The least time is that of the natural walk or of the fastest, so it does not depend on the time that is asked."""
    options = [natural]
    if frames < natural.frames_at(_FASTEST):
        fastest = round(_PACES[request.gait][1] * request.character.tempo, 2)
        with suppress(BlockedError, MustHaltError):
            options.append(_first_clear(replace(request, speed=fastest), walls, progress)[0])
        least = min(each.frames_at(_FASTEST) for each in options)
        if frames < least:
            raise _too_early(request, frames, least)
    if frames < _LEISURE * natural.frames_at(1.0):
        options.insert(0, _paced(request, frames, walls, natural, progress))
    for laid in (each for each in dict.fromkeys(options) if each.frames_at(_FASTEST) <= frames):
        walk = _played(laid, frames)
        hits = _hits(request, walk.motion)
        if not hits:
            return walk
    raise touching(request.goal_name, walk.motion, hits)


def _too_early(request: Request, frames: int, least: int) -> TooEarlyError:
    first = request.first_frame
    cure = f"arrive on frame {first + least} or later."
    if frames <= 0:
        return TooEarlyError(
            f"it is to arrive on frame {first + frames}, but sets off on {first}; {cure}", first + least
        )
    speed = request.length * request.rate / frames
    could_run = request.gait == Gait.WALK and 0.8 < speed < 4 and least > 1.15 * frames
    return TooEarlyError(
        f"arriving on frame {first + frames} needs {speed:.1f} m/s on average, starting and stopping included, and "
        f"this {request.gait.name.lower()} cannot do that; {'choose Run, or ' if could_run else ''}{cure}",
        first + least,
    )


def _paced(request: Request, frames: int, walls: Walls, best: _Laid, progress: Progress) -> _Laid:
    """Plans again with longer or shorter steps, where playing faster or slower would show."""

    def lateness(laid: _Laid) -> float:
        waiting, settling, moving = laid.frames(is_timed=True)
        return float(np.log(moving / max(frames - waiting - settling * laid.resting_ends, 1)))

    strides = best.draft.strides
    speed = best.draft.speed or float(np.quantile(np.abs(strides.steps.places), 0.7)) * strides.local.rate
    slowest, fastest = np.multiply(_PACES[request.gait], request.character.tempo)
    for _ in range(3 if best.draft.joins or best.draft.cruise else 0):
        tried = speed
        speed = round(float(np.clip(speed * np.exp(1.4 * lateness(best)), slowest, fastest)), 2)
        if abs(lateness(best)) < (0.14 if best.draft.speed else 0.08) or speed == tried:
            break
        if draft := from_graph(replace(request, speed=speed), walls, Effort(), progress):
            best = min(best, _Laid.of(request, draft), key=lambda laid: abs(lateness(laid)))
    return best


def _timing(laid: _Laid, total: int | None) -> tuple[Array, int]:
    """Returns the frame to show on each of the scene's, and how many of `total` it has to spare."""
    request = laid.request
    waiting, settling, moving = laid.frames(is_timed=total is not None)
    spare = 0
    if total is not None:
        spare = max(total - laid.frames_at(_SLOWEST), 0)
        if spare and not laid.resting_ends:
            if request.can_halt:
                raise MustHaltError
            spare = 0
        moving = total - waiting - settling * laid.resting_ends - spare
    if moving > MAX_FRAMES:
        raise FootworkError(f"the walk lasts {moving:,} frames, over the limit of {MAX_FRAMES:,}; go in parts.")
    speeds = np.ones(moving + settling * laid.resting_ends)
    rising = np.minimum((np.arange(len(speeds)) + 0.5) / max(2 * settling, 1), 1)
    if not request.is_moving:
        speeds *= rising
    if laid.draft.stops:
        speeds *= rising[::-1]
    shown = laid.shown(is_timed=total is not None)
    done = np.r_[np.zeros(waiting + 1), np.cumsum(speeds)] / speeds.sum()
    return np.interp(done, np.linspace(0, 1, len(shown)), shown), spare


def _played(laid: _Laid, total: int | None) -> Walk:
    request = laid.request
    character = request.character
    draft = laid.draft
    spliced = laid.spliced
    frames, spare = _timing(laid, total)
    run_out = np.arange(frames[-1], len(spliced.motion) - 1, frames[-1] - frames[-2])[1:]
    motion = spliced.motion.at(frames if draft.stops else np.r_[frames, run_out], request.rate)
    motion = planted_on(character, motion, request.ground).take(slice(len(frames)))
    motion = begun(character, motion, request.entrance, request.ground, laid.easing)
    source = np.interp(frames, np.arange(len(spliced.frames)), spliced.frames)
    rows = np.arange(len(source))
    notes = spliced.notes + _speed_notes(laid, total)
    if spare and request.is_moving:
        notes.append(f"It arrives {spare} frames early even at its slowest, and stands until then.")
    if draft.stops and (miss := abs(as_places(motion.root[-1]) - request.lines[-1][-1])) > 0.05 * max(
        character.size, 1
    ):
        notes.append(f"It ends {miss:.2f} m from the goal, where its feet have room.")
    return Walk(
        motion=motion,
        track=draft.track.at(source),
        course=course_on(request.ground, draft.track.at(source), character, request.rate),
        behaviours=without_repeats([(name, int(np.searchsorted(source, at))) for name, at in draft.behaviours]),
        notes=notes,
        still_before=0 if request.is_moving else spare,
        still_after=spare if request.is_moving else 0,
        joins=[replace(each, frame=float(np.interp(each.frame, source, rows))) for each in draft.joins],
        generated_share=draft.generated_share,
    )


def _speed_notes(laid: _Laid, total: int | None) -> list[str]:
    request = laid.request
    speed = laid.haste * laid.draft.cruise
    if request.gait == Gait.RUN and not laid.draft.runs:
        return ["The way is too short or too tight to run, so the character walks."]
    if total is None and request.speed and speed and abs(np.log(speed / request.speed)) > 0.1:
        return [f"It goes at {speed:.1f} m/s, which is the nearest that this way allows."]
    return []


def _hits(request: Request, motion: Motion) -> dict[int, str]:
    return new_hits(request.touched(motion, np.arange(len(motion))))
