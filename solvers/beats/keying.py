"""Solves a beat and turns its motion into keys, and into what the take stores of it."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array
from ..behaviour.planning import skin_extents
from ..behaviour.traffic import INTERVAL
from ..errors import FootworkError
from ..motion.transition import transition
from ..progress import Progress
from ..riding.boarding import solve_riding
from ..riding.snapshots import moved
from ..rig.channels import Channel
from ..rig.keyer import Keyer, Keys
from ..rotations import heading_of
from ..world.model import World
from ..world.rides import Ride, carry
from .blocking import Blocking
from .links import terrain_under
from .model import Actor, Segment, Spell, State
from .segments import with_motion, without_stills
from .solving import Ask, onward_of

_SOLVING = 0.85  # the share of the progress
_SAME_POSE = 1e-3  # in legs


@dataclass(frozen=True, eq=False)
class Ending:
    state: State
    channels: dict[str, Array]  # by data path: the values of its last keys
    spells: dict[str, Spell] = field(default_factory=dict)  # by the item's id, for when it is locked and ended early


@dataclass(frozen=True, eq=False)
class Trace:
    """Where the body goes, for other characters to keep clear of and for the viewport to draw."""

    frames: Array  # (sample)
    course: Array  # (sample, xyz) on the ground
    hips: Array  # (sample, xy)
    headings: Array  # (sample)
    extents: Array  # (sample, way), as `traffic.extents_of`
    heights: Array  # (lowest/highest) of the skin
    leg: float
    ghost: Array  # (part, point, xyz): the outline of its last pose
    faces: Array | None = None  # (sample, xyz), for others to look at


@dataclass(frozen=True, eq=False)
class Keyed:
    segment: Segment
    keys: Keys | None  # None if all of it is keyed already
    first: int  # the frame of the first key
    trace: Trace


def key_beat(ask: Ask, natural: Ask | None, world: World, keyer: Keyer, progress: Progress) -> Keyed:
    """`natural` is how it would be asked if the next beat were not locked. That is kept if it happens to fit."""

    def solving(share: float) -> None:
        progress(_SOLVING * share)

    segment = (natural and _if_it_fits(natural, ask, world, solving)) or solve_riding(ask, world, solving)
    segment = without_stills(segment) if world.parent else segment
    first = ask.start.frame + segment.still_before + segment.kept
    trace = trace_of(ask.actor, ask.start.frame, segment)
    if segment.kept and segment.kept >= len(segment.motion) - 1:
        return Keyed(_without_motion(segment), None, first, trace)
    rows = slice(segment.kept, None)
    motion, course, headings = segment.motion.take(rows), segment.course[rows], segment.headings[rows]
    if isinstance(ask.request, Blocking):
        course, headings = ask.request.rooted(course, headings, ask.actor.character.leg)
    if world.parent:  # the keyer knows it only where it is at first
        back = np.linalg.inv(Ride((world.parent,)).since(-np.inf, first + np.arange(len(motion))))
        motion, course = moved(motion, back), carry(back, course)
        headings = headings + np.unwrap(heading_of(back[:, :3, :3]))
    keys = keyer.keys(
        motion,
        course,
        headings,
        lambda share: progress(_SOLVING + (1 - _SOLVING) * share),
        uses_hands=bool(segment.props),
    )
    return Keyed(_without_motion(segment), keys, first, trace)


def _without_motion(segment: Segment) -> Segment:
    """The keys carry it, and it need not travel twice."""
    return replace(segment, motion=segment.motion.take(slice(1)))


def _if_it_fits(natural: Ask, ask: Ask, world: World, progress: Progress) -> Segment | None:
    try:
        segment = solve_riding(natural, world, progress)
    except FootworkError:
        return None
    character = ask.actor.character
    wanted = onward_of(ask).state
    if wanted is None or segment.end.frame != ask.next_frame:
        return None
    heads = segment.end.poses.heads()[-1]
    others = wanted.poses.heads()[0]
    if is_same_pose(heads, others, character.leg):
        return segment
    legs = [bone for leg in character.stance.legs for bone in leg]
    if (
        character.plan
        or segment.props
        or segment.still_after
        or not is_same_pose(heads[legs], others[legs], character.leg)
    ):
        return None
    poses = replace(wanted.poses, contacts=segment.motion.contacts[[-1, -1]])  # only the upper body has been edited
    motion = transition(character, segment.motion, terrain_under(ask.actor, poses, world), end=poses)
    eased = with_motion(ask.actor, segment, motion)
    return replace(eased, end=replace(segment.end, poses=eased.end.poses))


def is_same_pose(heads: Array, others: Array, leg: float) -> bool:
    return bool(np.abs(heads - others).max() < _SAME_POSE * leg)


def trace_of(actor: Actor, start: int, segment: Segment) -> Trace:
    character = actor.character
    count = len(segment.motion)
    rows = np.unique(np.r_[0 : count : max(round(INTERVAL * actor.rate), 1), count - 1])
    frames = start + segment.still_before + rows
    if segment.still_before:
        rows = np.r_[0, rows]
        frames = np.r_[start, frames]
    if segment.still_after:
        rows = np.r_[rows, count - 1]
        frames = np.r_[frames, segment.end.frame]
    poses = segment.motion.take(rows)
    skin = character.outline_points(poses)[:, :, ::2]
    extents = skin_extents(character, skin)
    return Trace(
        frames=frames.astype(float),
        course=segment.course[rows].round(4),
        hips=poses.root[:, :2].round(4),
        headings=segment.headings[rows].round(4),
        extents=extents.round(3),
        heights=np.array([skin[..., 2].min(), skin[..., 2].max()]).round(3),
        leg=round(character.leg, 4),
        ghost=skin[-1].astype(np.float32),
        faces=skin[:, character.stance.head].mean(axis=1).round(3) if character.stance.head >= 0 else None,
    )


def continued(channels: list[Channel], before: dict[str, Array]) -> list[Channel]:
    """Returns the channels on the branch that the last beat's keys ended on, with any that only that one had."""
    result = []
    for channel in channels:
        values = channel.values
        if (last := before.get(channel.path)) is not None:
            if channel.path.endswith("rotation_quaternion") and values[0] @ last < 0:
                values = -values
            elif channel.path.endswith("rotation_euler"):
                values = values + 2 * np.pi * np.round((last - values[0]) / (2 * np.pi))
        result.append(replace(channel, values=values))
    missing = sorted(before.keys() - {channel.path for channel in channels})
    return result + [Channel(path, "Held", before[path][None]) for path in missing]


def last_values(channels: list[Channel]) -> dict[str, Array]:
    return {channel.path: channel.values[-1].round(6) for channel in channels}
