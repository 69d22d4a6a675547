"""From a journey to the motion of a plan: on time, and touching nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..errors import BlockedError, FootworkError, TooEarlyError
from ..footprints.prints import MAX_FRAMES
from ..footprints.standing import standing_pose
from ..motion.model import Motion
from ..motion.track import as_places
from ..motion_graph.grounding import Ground
from ..motion_graph.guide import Walls
from ..motion_graph.walking import touching
from ..motion_graph.walks import MustHaltError, Walk, new_hits
from ..progress import Progress
from .guide import Atlas
from .journeys import Journey, Traveller
from .moves import Move
from .performing import Rehearsal, Script, Staging, perform, rehearse
from .traffic import Mover, extents_of

_BRISK = 0.16  # the share of its time that a plan can save by playing faster, where nothing moves
_UNSEEN = 0.12  # to save more than this share, it would rather jog
_LONGEST_IDLE = 10.0  # seconds of a wait at either end that are acted. It is still for the rest
_SIDE_BY_SIDE = 0.015  # in legs: two that begin this near cannot set off without a brush
_STRETCHED = 1.4  # times its farthest point from the hips when it stands: the most that a body reaches
# The room that each attempt adds: from what moves in legs, and from the walls in metres.
_ROOM = ((0.0, 0.05), (0.2, 0.1), (0.4, 0.16), (0.65, 0.05))


@dataclass(frozen=True, eq=False)
class Request:
    character: Character
    traveller: Traveller
    fastest: Callable[[], Atlas]  # in which jogging is cheap
    journey: Journey
    ground: Ground
    first_frame: int  # of the scene, at the traffic's second 0
    rate: float
    delay: float  # seconds for which it stands first
    frames: int | None  # until it is on the goal, or None for as many as it takes
    touched: Callable[[Motion, Array], dict[int, str]]  # of these frames, those that cut into an obstacle, and which
    notes: list[str]  # that the walk is to have
    can_halt: bool = False  # it may raise `MustHaltError`
    margin: float = 0.05  # metres from the walls

    @cached_property
    def easing(self) -> float:
        return self.journey.entrance.easing(self.character, standing_pose(self.character, self.traveller.style))

    @property
    def sets_off(self) -> float:
        return self.delay + 0.7 * self.easing * (self.easing > 0.3)


def plan_behaviours(request: Request, progress: Progress) -> Walk:
    """Returns a walk that touches nothing, or raises `BlockedError` or `TooEarlyError`.

    The body strays a little from its plan. If that makes it touch something, it plans again with more room.
    """
    movers = request.traveller.traffic.movers
    error = None
    for caution, margin in _ROOM:
        traveller = replace(request.traveller, caution=caution * request.character.leg)
        try:
            walk = _attempt(replace(request, traveller=traveller, margin=margin), progress)
        except (BlockedError, TooEarlyError):
            if error is None:
                raise
            continue
        hits = new_hits(request.touched(walk.motion, np.arange(len(walk.motion))))
        brushes = touched_movers(request.character, walk, movers)
        if not hits and not brushes:
            return walk
        cure = "make more room there" if hits else "change its timing, or make more room there"
        error = error or touching(request.journey.stops[-1].name, walk.motion, hits or brushes, cure)
    assert error is not None
    raise error


def body_extents(character: Character, motion: Motion) -> Array:
    """Returns the (frame, way) outline of the body, as a `Mover` has it."""
    return skin_extents(character, character.outline_points(motion)[:, :, ::2])


def skin_extents(character: Character, skin: Array) -> Array:
    """The same from its (frame, part, point, xyz) outline points."""
    return extents_of(as_places(skin).reshape(len(skin), -1)) + 0.01 * character.leg


def touched_movers(character: Character, walk: Walk, movers: list[Mover]) -> dict[int, str]:
    """Returns by row what the body overlaps, as seen from above, while it moves and while it is still."""
    if not movers:
        return {}
    frames = np.arange(walk.frames + 1)
    seconds = frames / walk.motion.rate
    rows = np.clip(frames - walk.still_before, 0, len(walk.motion) - 1)
    reach = float((norm(character.stance.figure.heads[:, None]) + norm(character.outlines)).max()) * _STRETCHED
    around = extents_of(as_places(walk.motion.root)[:, None])[rows] + reach
    near = {mover: close for mover in movers if len(close := mover.touches(around, seconds))}
    extents = np.zeros((len(walk.motion), around.shape[1]))
    if near:
        measured = np.unique(rows[np.concatenate(list(near.values()))])
        extents[measured] = body_extents(character, walk.motion.take(measured))
    found: dict[int, str] = {}
    for mover, close in near.items():
        touches, nearly = (
            close[mover.touches(extents[rows[close]] + room, seconds[close])].tolist()
            for room in (0.0, _SIDE_BY_SIDE * character.leg)
        )
        later = new_hits(dict.fromkeys(nearly, mover.name))
        found |= {int(rows[frame]): mover.name for frame in touches if frame in later}
    return found


def _attempt(request: Request, progress: Progress) -> Walk:
    journey = request.journey
    script = request.traveller.script(journey, request.sets_off, progress)
    if request.frames is None:
        return _performed(request, script, None)
    arrival = request.frames / request.rate
    script, stairs = _fast_enough(request, request.frames, script, progress)
    spare = arrival - stairs - _arrival(script)
    is_moving = journey.entrance.is_moving(request.character)
    if is_moving and script.run_out and request.can_halt and spare > _BRISK * arrival:
        raise MustHaltError
    # With time to spare it sets off later, if it is in nobody's way meanwhile.
    traffic = request.traveller.traffic
    if spare > 0 and not is_moving and traffic.leaves_alone(script.stands.places[:1], np.zeros(1), spare)[0]:
        if not traffic.movers:
            script = replace(script, seconds=script.seconds + spare)
        else:
            with suppress(BlockedError):
                script = request.traveller.script(journey, script.seconds[0] + spare, progress, arrival - stairs)
    return _performed(request, script, request.frames, stairs)


def _arrival(script: Script) -> float:
    return float(script.seconds[script.last])


def _fast_enough(request: Request, frames: int, cheapest: Script, progress: Progress) -> tuple[Script, float]:
    """Returns a script that can be there in time, and the seconds that stairs add to it.

    The least time is that of the cheapest plan or of the fastest, so it does not depend on the time that is asked.
    """
    traveller = request.traveller

    def timed(script: Script) -> tuple[int, Script, float]:
        seconds = _rehearsed(request, script).seconds
        least = script.seconds[0] + seconds * (1 if traveller.traffic.movers else 1 - _BRISK)
        return int(np.ceil(least * request.rate)), script, script.seconds[0] + seconds - _arrival(script)

    options = [timed(cheapest)]
    if frames < options[0][0]:
        hurrying = replace(traveller, atlas=request.fastest())
        with suppress(BlockedError):
            options.append(timed(hurrying.script(request.journey, request.sets_off, progress)))
        least = min(option[0] for option in options)
        if frames < least:
            raise _too_early(request, frames, least, cheapest)
    if frames < max(options[0][0], (1 - _UNSEEN) * (_arrival(cheapest) + options[0][2]) * request.rate):
        with suppress(BlockedError):
            arrival = frames / request.rate - options[0][2]
            options.insert(0, timed(traveller.script(request.journey, request.sets_off, progress, arrival)))
    return next((script, stairs) for least, script, stairs in options if least <= frames)


def _too_early(request: Request, frames: int, least: int, script: Script) -> TooEarlyError:
    first = request.first_frame
    length = np.abs(np.diff(script.stands.places[: script.last + 1])).sum()
    cause = f"it is to arrive on frame {first + frames}, but sets off on {first}"
    if frames > 0:
        cause = (
            f"being there in {frames / request.rate:.1f} s needs {length * request.rate / frames:.1f} m/s on average, "
            "starting and stopping included, and no plan does that"
        )
    return TooEarlyError(f"{cause}; arrive on frame {first + least} or later.", first + least)


def _rehearsed(request: Request, script: Script) -> Rehearsal:
    traveller = request.traveller
    goal = request.journey.stops[-1].place
    reach = 2 * request.character.leg + traveller.clearance.least
    staging = Staging(
        character=request.character,
        graph=traveller.lattice.repertoire.graph,
        style=traveller.style,
        ground=request.ground,
        walls=Walls(traveller.lattice.field.area.mesh, np.r_[script.stands.places, goal], reach),
        margin=request.margin,
        rate=request.rate,
        is_hasty=not traveller.is_thorough,
    )
    return rehearse(script, staging, goal, request.journey.ending)


def _performed(request: Request, script: Script, frames: int | None, stairs: float = 0.0) -> Walk:
    """Waits from second 0 until the script begins, and after it until `frames` are over."""
    rate = request.rate
    before = max(round((script.seconds[0] - _LONGEST_IDLE) * rate), 0)
    ends = _arrival(script) if frames is None or script.run_out else frames / rate - stairs
    after = max(round((ends - _arrival(script) - _LONGEST_IDLE) * rate), 0)
    if (_arrival(script) - script.seconds[0]) * rate > MAX_FRAMES:
        raise FootworkError(f"the plan lasts over {MAX_FRAMES:,} frames, which is the limit; go in parts.")
    script = _padded(script, request.traveller.lattice.repertoire.wait, before / rate, ends - after / rate)
    rehearsal = _rehearsed(request, script)
    count = max(round(rehearsal.seconds * rate), 2) if frames is None else frames - before - after
    walk = perform(rehearsal, request.journey.entrance, request.easing, count)
    return replace(walk, notes=request.notes + walk.notes, still_before=before, still_after=after)


def _padded(script: Script, wait: Move, begins: float, ends: float) -> Script:
    """Returns it with waits before and after, so that it lasts from `begins` to `ends`, or nearly."""
    before = max(round((script.seconds[0] - begins) / wait.seconds), 0)
    after = max(round((ends - _arrival(script)) / wait.seconds), 0)
    leading = np.linspace(begins, script.seconds[0], before + 1)[:-1]
    seconds = np.r_[leading, script.seconds, np.linspace(_arrival(script), ends, after + 1)[1:]]
    seconds[0] = begins
    return replace(
        script,
        moves=[wait] * before + script.moves + [wait] * after,
        stands=script.stands[np.clip(np.arange(len(seconds)) - before, 0, len(script.moves))],
        seconds=seconds,
        pins={row + before * bool(row): pin for row, pin in script.pins.items()},
    )
