"""Make Physical. A pass keeps its controls, and searches again only if they would come out otherwise."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...scene import clock
from ...scene.jobs import Steps, Work
from ...scene.keys import actions, nla
from ...scene.physics import read_options, read_pushes, saved_take
from ...scene.rig.performance import Recorder
from ...scene.rig.recordings import slot_for
from ...scene.settings.copying import restore
from ...scene.space import read_array
from ...solvers.arrays import Array
from ...solvers.errors import FootworkError, NotABipedError
from ...solvers.passes.physics import Stunt, replay, simulate
from ...solvers.physics import takes
from ...solvers.physics.scenery import FAR_REACH, REACH
from ...solvers.rig.editing import bones_to_record
from .. import spans
from ..reading import Reading
from ..records import Record
from ..rows import neighbours_of
from ..starts import has_own_start
from .model import PassResult, Under
from .shared import body_part, region_of, rigging_of, set_parts, span_of, world_in

MAX_SECONDS = 120
SEARCHED = ("its settings", "a push")  # the parts of the fingerprint that only a search takes up
_SHORTEST = 0.2  # seconds on a body of reference size
_FARTHEST = 5000  # frames: animation that ends later than this is not moved along
_EASING = 1.5  # seconds past the end of the motion, in which the body may still be settling
_UNPLACED = ("CLIP", "WAIT", "FALL", "STAND_UP")  # the kinds of beat that lead to no place in the set
_MOST_POSES = 3  # in a second: more keys than that are a clip


def _pushes_from(row: Any, first: int) -> int:
    """The frame that the pushes take for the pass's first. They lag while its beats have moved and it is not solved."""
    anchors, began = Record.of(row).figures.get("began", ("", first))
    return began if row.use_range and row.anchors and anchors == row.anchors else first


@dataclass(frozen=True)
class _Sequel:
    """What plays after the range, as far as the simulation may change it. The members are those of `Stunt`."""

    end: int  # frame
    is_unplaced: bool
    may_stay_down: bool
    must_return: bool


def _sequel(reading: Reading, row: Any, last: int) -> _Sequel:
    beats = Under(reading, row).beats
    after = [beat for beat in beats if Record.of(beat).end > last]
    ends = [Record.of(beat).end for beat in beats]
    keyed = [Record.of(beat).end for beat in after if has_own_start(beat)]
    must_return = False
    if spans.last_beat(row):
        following = neighbours_of(beats[-1])[1]
        must_return = has_own_start(following) and not following.cut
    else:
        keyed += [math.ceil(nla.span_of(user)[1]) for user in reading.own.solid]
    end = max([last + row.physics.join, *ends, *keyed])
    if end > last + _FARTHEST:
        return _Sequel(last + _FARTHEST, is_unplaced=False, may_stay_down=False, must_return=True)
    return _Sequel(
        end=end - 1 if must_return else end + round(_EASING * reading.rate),
        is_unplaced=bool(after)
        and all(beat.kind in _UNPLACED and not (beat.kind == "CLIP" and beat.target) for beat in after),
        may_stay_down=not must_return and max(keyed, default=last) <= last + row.physics.join,
        must_return=must_return,
    )


def _rows_under(reading: Reading, row: Any) -> list[Any]:
    under = Under(reading, row)
    return [*under.beats, *under.passes]


def _key_poses(reading: Reading, row: Any, first: int, last: int) -> Array:
    """The range's ends and the frames between on which the animator has keyed the rig, counted from the first."""

    def key_frames(action: Any, slot: Any) -> Array:
        curves = actions.curves_of(action, slot)
        return np.concatenate([[], *(read_array(curve.keyframe_points, "co", (2,))[:, 0] for curve in curves)])

    frames = [np.array([first, last])]
    for user in reading.own.players:
        keys = key_frames(user.action, actions.slot_of(user))
        frames.append(user.frame_start + (keys - user.action_frame_start) * user.scale if nla.is_strip(user) else keys)
    for beat in Under(reading, row).beats:
        if beat.kind == "KEYS" and beat.action and not beat.is_adopted:
            frames.append(key_frames(beat.action, slot_for(reading.rig, beat.action)) + Record.of(beat).shift)
    found = np.unique(np.clip(np.concatenate(frames).round(), first, last)) - first
    seconds = (last - first) / reading.rate
    if len(found) > 2 + _MOST_POSES * seconds:
        return np.linspace(0, last - first, round(seconds / 2) + 2).round()
    return found


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    settings = row.physics
    began = _pushes_from(row, first)
    return {
        **body_part(reading),
        **set_parts(
            reading, row, first, last, ("ground", "obstacles", "gravity", "loose things"), _rows_under(reading, row)
        ),
        SEARCHED[0]: (read_options(settings), settings.friction),
        SEARCHED[1]: read_pushes(settings, reading.scene, began, began + last - first),
        "how it is joined": (
            settings.blend,
            settings.join,
            settings.is_trimmed,
            settings.move_rest,
            _sequel(reading, row, last),
        ),
    }


def _read_stunt(reading: Reading, row: Any, first: int, last: int) -> Stunt:
    settings = row.physics
    began = _pushes_from(row, first)
    is_handed_over = bool(spans.last_beat(row)) and last >= Record.of(Under(reading, row).beats[-1]).end
    sequel = _sequel(reading, row, last)
    return Stunt(
        name=reading.name,
        first=first,
        last=last,
        options=read_options(settings),
        pushes=read_pushes(settings, reading.scene, began, began + last - first),
        friction=settings.friction,
        key_poses=_key_poses(reading, row, first, last),
        blend=settings.blend,
        join=settings.join,
        moves_rest=settings.move_rest,
        is_followed=last < clock.last_frame(reading.scene) and not is_handed_over,
        is_unplaced=sequel.is_unplaced,
        may_stay_down=sequel.may_stay_down,
        must_return=sequel.must_return,
        is_trimmed=settings.is_trimmed,
        workers=settings.workers,
        scheduler=reading.scheduler,
    )


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    """If the record's `kept` has "replays", the saved controls are played whatever has changed."""
    rigging = rigging_of(reading, needs_legs=True)
    if rigging.character is None:
        raise NotABipedError("physics needs a biped, and it is a creature; use Follow-Through instead.")
    least = max(math.ceil(_SHORTEST * reading.measured.bare.tempo * reading.rate), 2)
    if not least <= last - first <= MAX_SECONDS * reading.rate:
        raise FootworkError(
            f"frames {first} to {last} cannot be simulated; "
            f"choose a range of {least + 1} frames to {MAX_SECONDS} seconds."
        )
    stunt = _read_stunt(reading, row, first, last)
    frames = span_of(reading, first - stunt.join, _sequel(reading, row, last).end, 0).frames
    replays = Record.of(row).kept.get("replays")
    saved = saved_take(row.physics) if replays else None
    with suppress(FootworkError):  # with no controls, or damaged ones, it searches
        saved = saved_take(row.physics)

    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    under = Under(reading, row)
    before = yield from under.record(recorder, frames, [], (0, 0.02))
    region = region_of(before.take(stunt.inside), rigging, (FAR_REACH if reading.cast.loose else REACH) + 1)
    world = world_in(reading, region, first, last, _rows_under(reading, row))
    done = yield Work(replay if replays else simulate, (rigging, before, stunt, world, saved), 0.02, 1)
    frames = frames[: done.edit.frame_count]
    channels = yield from under.verified(done.edit, frames)

    began = _pushes_from(row, first)
    for push in row.physics.pushes:
        restore(push, {"frame": push.frame + first - began})
    can_trim = done.take.can_trim and not stunt.is_trimmed
    restore(row.physics, {"controls": takes.pack(done.take), "outcome": done.outcome, "can_trim": can_trim})
    figures = {"region": region, "began": (row.anchors, first), "lost_frame": done.lost_frame}
    return PassResult(channels, int(frames[0]), len(frames), done.notes, not done.has_returned, figures, done.knocks)
