"""Making, joining, cutting and retiming segments."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import UP, Array, interpolate, norm, ramp, resample
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.prints import MAX_FRAMES
from ..ik.legs import ankles_of
from ..motion.fairing import smoothest_above
from ..motion.model import Motion, chain
from ..motion.poses import is_upright, stands_of, trunk_clearances
from ..motion.track import as_points, track_of
from ..motion.transition import planted_between
from ..rotations import orthonormal, wrap
from ..world.terrain import Terrain
from .model import Actor, Posture, PropMotion, Segment, State

TUCKING = 0.6  # seconds in which a held item is drawn in, on a body of reference size
_DIGITS = 6
_BEHIND = 0.25  # in legs: hips that are low and this far from the feet rest on something
_LEVEL = 0.5  # the cosine of the least tilt of a chest that lies
_RESTING = 0.1  # in legs
_STAYS = 0.03  # in legs: hips that have moved less are still on their seat
_FASTEST = 1.22  # times its own speed that a motion is played at, and the slowest
_SLOWEST = 0.8
_QUICKEST = 1.6  # for a moment, in the steps between two strides
_ROUNDING = 1.2  # how much more than it must such a moment may hurry, to save a whole frame
_GATHERING = 0.35  # seconds in which the playing speed changes, on a body of reference size


def state_after(actor: Actor, start: State, motion: Motion, still: int = 0) -> State:
    """Returns the state at the end of a motion that begins on `start`, and whose last row is held for `still`."""
    last = len(motion) - 1
    if not last and not still:
        return start
    poses = motion.take(np.array([last if still else last - 1, last]))
    relaxed = actor.character.stance.turns
    poses = replace(
        poses,
        root=poses.root.round(_DIGITS),
        turns=poses.turns.round(_DIGITS),
        offsets=None if poses.offsets is None else poses.offsets.round(_DIGITS),
        details={
            bone: turns.round(_DIGITS)
            for bone, turns in sorted(poses.details.items())
            if np.abs(turns - relaxed[bone]).max() > 1e-5
        },
    )
    has_stayed = (
        start.posture == Posture.SEATED and norm(poses.root[-1] - start.poses.root[-1]) < _STAYS * actor.character.leg
    )
    posture = Posture.SEATED if has_stayed else posture_of(actor.character, poses)  # on a high stool it all but stands
    return replace(
        start, frame=start.frame + last + still, poses=poses, is_posed=True, is_opening=False, posture=posture
    )


def posture_of(character: Character, poses: Motion) -> Posture:
    pose = poses.take(slice(-1, None))
    is_level = pose.turns[0, character.stance.chest, 2, 2] < _LEVEL
    if is_level and trunk_clearances(character, pose)[0] < _RESTING:  # a stout body has its hips high even so
        return Posture.LYING
    if is_upright(character, pose)[0]:
        return Posture.STANDING
    feet = ankles_of(character, pose.heads())[0].mean(axis=0)
    if pose.contacts.any() and norm((pose.root[0] - feet)[:2]) < _BEHIND * character.leg:
        return Posture.STANDING  # in a squat
    return Posture.SEATED if pose.turns[0, character.stance.chest, 2, 2] > _LEVEL else Posture.LYING


def segment_of(
    actor: Actor, start: State, motion: Motion, course: Array | None = None, headings: Array | None = None, **more: Any
) -> Segment:
    """Returns a motion as a segment. Without a course, it is the body's own line at the height of its feet."""
    character = actor.character
    if course is None or headings is None:
        is_brief = len(motion) < 3
        track = stands_of(character, motion) if is_brief else track_of(motion, character.stance.chest, character.tempo)
        course = as_points(track.places) + _floors(character, motion)[:, None] * UP
        headings = track.headings
    end = state_after(actor, start, motion, more.get("still_after", 0))
    end = replace(end, frame=end.frame + more.get("still_before", 0))
    return Segment(motion=motion, course=course, headings=headings, end=end, **more)


def _floors(character: Character, motion: Motion) -> Array:
    """Returns the (frame) height of the ground, as a straight rise from the first pose's to the last's."""
    lowest = character.outline_points(motion.take(np.array([0, -1])))[..., 2].min(axis=(1, 2))
    first, last = np.where(np.abs(lowest) < 0.1 * character.leg, 0.0, lowest)
    return np.linspace(first, last, len(motion))


def nothing(actor: Actor, start: State) -> Segment:
    """Returns the segment of no frames, to build on."""
    return segment_of(actor, start, start.poses.take(slice(-1, None)))


def with_motion(actor: Actor, segment: Segment, motion: Motion) -> Segment:
    """Returns the segment with other poses on the same frames."""
    end = state_after(actor, segment.end, motion, segment.still_after)
    return replace(segment, motion=motion, end=replace(end, frame=segment.end.frame))


def then(actor: Actor, first: Segment, second: Segment) -> Segment:
    """Returns one segment after the other. `second` begins on the pose that `first` ends on."""
    if len(second.motion) == 1 and not second.still_before + second.still_after:
        return replace(first, notes=first.notes + second.notes)
    if len(first.motion) == 1:
        still = first.still_before + first.still_after + second.still_before
        second = replace(second, still_before=still, notes=first.notes + second.notes)
        return replace(second, end=replace(second.end, frame=first.end.frame + _frames(second) - _frames(first)))
    frame = first.end.frame + _frames(second)
    first = _held_longer(first, first.still_after + second.still_before)
    shift = len(first.motion) - 1
    turns = second.headings[0] - first.headings[-1] - wrap(second.headings[0] - first.headings[-1])
    course, headings = continued(actor, second.course, second.headings - turns, first.course[-1], first.headings[-1])
    props = dict(first.props)
    for key, prop in second.props.items():
        props[key] = _prop_after(props.get(key), replace(prop, first=prop.first + shift))
    has_phases = len(first.phases) or len(second.phases)
    acts_later = second.acted[1] > second.acted[0]
    return replace(
        first,
        motion=chain([first.motion, second.motion], actor.character.stance.turns),
        course=np.vstack([first.course, course[1:]]),
        headings=np.r_[first.headings, headings[1:]],
        end=replace(second.end, frame=frame),
        props=props,
        behaviours=first.behaviours + [(name, row + shift) for name, row in second.behaviours],
        notes=first.notes + second.notes,
        still_after=second.still_after,
        phases=np.r_[_phases(first), _phases(second)[1:]] if has_phases else first.phases,
        tucks=np.r_[tucks_of(first), tucks_of(second)[1:]],
        table=max(first.table, second.table) if second.end.posture == first.end.posture else second.table,
        acted=(second.acted[0] + shift, second.acted[1] + shift) if acts_later else first.acted,
        figures=first.figures | second.figures,
        knocks=first.knocks + second.knocks,
    )


def continued(actor: Actor, course: Array, headings: Array, point: Array, heading: float) -> tuple[Array, Array]:
    """Returns a course and its headings so that they begin here, since a root bone must not jump."""
    frames = max(min(0.6 * actor.character.tempo * actor.rate, len(course) - 1), 1)
    fade = ramp(np.arange(len(course)), frames, 0)
    return course + np.outer(fade, point - course[0]), headings + fade * wrap(heading - headings[0])


def _frames(segment: Segment) -> int:
    return segment.still_before + len(segment.motion) - 1 + segment.still_after


def tucks_of(segment: Segment) -> Array:
    return segment.tucks if len(segment.tucks) else np.zeros(len(segment.motion))


def _phases(segment: Segment) -> Array:
    return segment.phases if len(segment.phases) else np.full(len(segment.motion), np.nan)


def _prop_after(earlier: PropMotion | None, later: PropMotion) -> PropMotion:
    if earlier is None:
        return later
    rows = np.minimum(np.arange(later.first - earlier.first), len(earlier.matrices) - 1)
    matrices = np.concatenate([earlier.matrices[rows], later.matrices])
    return replace(later, first=earlier.first, matrices=matrices)


def _held_longer(segment: Segment, frames: int) -> Segment:
    """Returns the segment with its last row repeated."""
    if not frames:
        return segment
    if frames > MAX_FRAMES:
        raise FootworkError(f"it would stand for {frames} frames, over the limit of {MAX_FRAMES}; add a Wait beat.")
    rows = np.minimum(np.arange(len(segment.motion) + frames), len(segment.motion) - 1)
    return replace(
        segment,
        motion=segment.motion.take(rows),
        course=segment.course[rows],
        headings=segment.headings[rows],
        props={key: _held_after(prop, len(segment.motion), frames) for key, prop in segment.props.items()},
        tucks=tucks_of(segment)[rows],
        phases=segment.phases[rows] if len(segment.phases) else segment.phases,
    )


def _held_after(prop: PropMotion, rows: int, frames: int) -> PropMotion:
    """One that moves up to the last of so many rows stays with the body."""
    more = frames * (prop.first + len(prop.matrices) == rows)
    return replace(prop, matrices=np.pad(prop.matrices, ((0, more), (0, 0), (0, 0)), "edge"))


def without_stills(segment: Segment) -> Segment:
    """Returns the segment with a row for each of its frames."""
    held = segment.still_before
    longer = _held_longer(segment, segment.still_after)
    if held > MAX_FRAMES:
        raise FootworkError(f"it would stand for {held} frames, over the limit of {MAX_FRAMES}; add a Wait beat.")
    rows = np.maximum(np.arange(-held, len(longer.motion)), 0)
    first, stop = segment.acted
    return replace(
        longer,
        motion=longer.motion.take(rows),
        course=longer.course[rows],
        headings=longer.headings[rows],
        props={key: _held_before(prop, held) for key, prop in longer.props.items()},
        behaviours=[(name, row + held * bool(row)) for name, row in longer.behaviours],
        still_before=0,
        still_after=0,
        tucks=tucks_of(longer)[rows],
        phases=longer.phases[rows] if len(longer.phases) else longer.phases,
        acted=(first + held, stop + held),
    )


def _held_before(prop: PropMotion, frames: int) -> PropMotion:
    if prop.first:
        return replace(prop, first=prop.first + frames)
    return replace(prop, matrices=np.pad(prop.matrices, ((frames, 0), (0, 0), (0, 0)), "edge"))


def from_row(segment: Segment, row: int) -> Segment:
    """Returns the rest of a segment that has no props. Its end is on the same frame."""
    first, stop = segment.acted
    return replace(
        segment,
        motion=segment.motion.take(slice(row, None)),
        course=segment.course[row:],
        headings=segment.headings[row:],
        behaviours=[(name, max(at - row, 0)) for name, at in segment.behaviours],
        phases=segment.phases[row:],
        tucks=segment.tucks[row:],
        acted=(max(first - row, 0), max(stop - row, 0)),
    )


def until(actor: Actor, segment: Segment, frame: int) -> Segment:
    """Returns the segment cut short on this frame of the scene."""
    if frame >= segment.end.frame:
        return segment
    frames = max(_frames(segment) - (segment.end.frame - frame), 0)
    still_before = min(segment.still_before, frames)
    row = min(frames - still_before, len(segment.motion) - 1)
    still_after = frames - still_before - row
    motion = segment.motion.take(slice(row + 1))
    end = state_after(actor, segment.end, motion, still_after or not row)
    return replace(
        segment,
        motion=motion,
        course=segment.course[: row + 1],
        headings=segment.headings[: row + 1],
        end=replace(end, frame=segment.end.frame - _frames(segment) + frames),
        props={
            key: replace(prop, matrices=prop.matrices[: row + 1 - prop.first])
            for key, prop in segment.props.items()
            if prop.first <= row
        },
        behaviours=[(name, at) for name, at in segment.behaviours if at <= row],
        still_before=still_before,
        still_after=still_after,
        kept=min(segment.kept, row),
        phases=segment.phases[: row + 1],
        tucks=segment.tucks[: row + 1],
        acted=(min(segment.acted[0], row + 1), min(segment.acted[1], row + 1)),
    )


def _plateau(actor: Actor, frames: int) -> Array:
    """Returns for each frame how much of a change of playing speed it takes. The ends keep their own speed."""
    middles = np.arange(frames) + 0.5
    return ramp(np.minimum(middles, frames - middles), 0, _GATHERING * actor.character.tempo * actor.rate)


def frames_within_reach(actor: Actor, segment: Segment) -> tuple[int, int]:
    """Returns the first and the last frame on which `retimed` can end it without that showing."""
    count = len(segment.motion) - 1
    eased = min(_GATHERING * actor.character.tempo * actor.rate, count)
    sooner = int((count - eased) * (1 - 1 / _FASTEST))
    later = int((count - eased) * (1 / _SLOWEST - 1))
    return segment.end.frame - sooner, segment.end.frame + later


def retimed(actor: Actor, segment: Segment, frame: int, terrain: Terrain) -> Segment:
    """Returns the segment played faster or slower, so that it ends on this frame. It has no `kept` rows."""
    if frame == segment.end.frame:
        return segment
    count = len(segment.motion) - 1
    plateau = _plateau(actor, count + frame - segment.end.frame)
    rows = np.r_[0, np.cumsum(1 + plateau * (count - len(plateau)) / plateau.sum())].clip(0, count)
    return played_at(actor, segment, rows, terrain)


def kept_going(actor: Actor, segment: Segment, least: float, terrain: Terrain) -> Segment:
    """Returns the segment played faster wherever the hips would fall below this speed. The ends keep their own."""
    count = len(segment.motion) - 1
    speeds = norm(np.diff(segment.motion.root[:, :2], axis=0)) * actor.rate
    if count < 4 or speeds.min() >= least:
        return segment
    rows = np.arange(count)
    is_free = (rows > 0) & (rows < count - 1)
    needed = np.minimum(least / np.maximum(speeds, 1e-6), _QUICKEST) - 1
    haste = smoothest_above(needed, is_free, 1 / actor.rate / actor.character.tempo) * is_free
    saved = (haste / (1 + haste)).sum()
    if not saved:
        return segment
    frames = max(count - int(np.ceil(saved)), 2)
    times = np.r_[0, np.cumsum(1 - haste / (1 + haste) * min((count - frames) / saved, _ROUNDING))]
    extra = np.r_[0, np.cumsum(_plateau(actor, count))]
    times -= (times[-1] - frames) * extra / extra[-1]
    return played_at(actor, segment, np.interp(np.arange(frames + 1), times, np.arange(count + 1)), terrain)


def played_at(actor: Actor, segment: Segment, rows: Array, terrain: Terrain) -> Segment:
    """Returns the segment with these of its rows, or what lies between them, one to a frame."""
    count = len(segment.motion) - 1
    frame = segment.end.frame + len(rows) - 1 - count
    motion = planted_between(actor.character, segment.motion.at(rows, actor.rate), terrain)
    phases = segment.phases
    if len(phases):
        between = np.interp(rows, np.arange(count + 1), phases)
        steps = np.diff(phases)[np.minimum(rows.astype(int), count - 1)]
        phases = np.where(steps >= 0, between, phases[np.rint(rows).astype(int)])  # not across the cycle's seam

    def later(row: int) -> int:
        return int(np.searchsorted(rows, row - 1e-6))

    props = {}
    for key, prop in segment.props.items():
        own = rows[later(prop.first) : later(prop.first + len(prop.matrices) - 1) + 1] - prop.first
        props[key] = replace(prop, first=later(prop.first), matrices=_matrices_at(prop.matrices, own))
    changed = replace(
        segment,
        course=interpolate(rows, np.arange(count + 1), segment.course),
        headings=np.interp(rows, np.arange(count + 1), segment.headings),
        end=replace(segment.end, frame=frame),
        props=props,
        behaviours=[(name, later(row)) for name, row in segment.behaviours],
        phases=phases,
        tucks=np.interp(rows, np.arange(count + 1), tucks_of(segment)),
        acted=(later(segment.acted[0]), later(segment.acted[1])),
    )
    return with_motion(actor, changed, motion)


def _matrices_at(matrices: Array, rows: Array) -> Array:
    result = resample(matrices, rows.clip(0, len(matrices) - 1))
    scales = norm(matrices[0, :3, :3].T) * (1, 1, np.sign(np.linalg.det(matrices[0, :3, :3])))
    result[:, :3, :3] = orthonormal(result[:, :3, :3]) * scales
    return result
