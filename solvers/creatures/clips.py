"""A creature's performance that belongs to no rig, and how another creature performs it."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, mix, norm, ramp, resample
from ..character.model import Character
from ..errors import FootworkError
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..retarget.recording import Recording
from ..rotations import orthonormal, rotate, yaw
from ..world.terrain import FlatGround
from .clearing import out_of_ground
from .grounding import belt_of
from .legs import move_end, reach_with, within_reach
from .model import BodyPlan, Leg
from .planting import find_contacts, reach_all
from .skin import ends_of, girdles_of, skin_of
from .starting import course_under
from .trunk import carry_wings

_TALLEST = 15.0  # metres at the hips: one that is taller is in centimetres
# In sizes.
_ALIKE = 0.03  # the joints of two legs that can take each other's turns
_RAISED = 0.15, 0.5  # between these heights, a foot goes over from keeping its place to going with the body
_HIGH_STEP = 0.15


@dataclass(frozen=True, eq=False)
class LegTrack:
    joints: Array  # at rest, as `Leg.joints`
    tops: Array  # (frame, xyz)
    ends: Array
    links: Array  # (frame, link, 3, 3)
    paw: Array | None  # (frame, 3, 3)
    blade: Array | None


@dataclass(frozen=True, eq=False)
class CreatureClip:
    """Over a floor at height 0. Turns are from rest, in the world. This is a stored form."""

    rate: float
    unit: float  # metres in one of its lengths
    size: float
    rests: Array  # as `BodyPlan.rests`
    girdles: Array  # (girdle, frame, xyz)
    headings: Array
    shares: Array  # as `BodyPlan.shares`
    trunk: Array  # (frame, part, 3, 3), like the next three
    neck: Array
    tail: Array
    wings: Array
    legs: list[LegTrack]
    contacts: Array  # (frame, leg)
    belt: Array  # (xyz): the velocity that was added to an in-place cycle, or zero

    @property
    def seconds(self) -> float:
        return (len(self.contacts) - 1) / self.rate

    @property
    def is_pose(self) -> bool:
        return bool(max(np.ptp(each, axis=0).max(initial=0) for each in (self.trunk, self.neck, self.tail)) < 1e-3)


def _wings(motion: Motion) -> list[int]:
    return [part for part, name in enumerate(motion.skeleton.names) if name == "wing"]


def on_its_floor(plan: BodyPlan, motion: Motion) -> tuple[Motion, Array]:
    """Returns it with its contacts, on a floor at height 0, and the (xyz) velocity added if it played in place."""
    heads = motion.heads()
    lowest = np.min([skin_of(leg, motion, heads)[..., 2].min(axis=1) for leg in plan.legs], axis=0)
    belt = as_points(np.array(belt_of(plan, motion)))
    motion = motion.moved(
        np.eye(3), np.outer(np.arange(len(motion)) / motion.rate, belt) - np.quantile(lowest, 0.3) * UP
    )
    return replace(motion, contacts=find_contacts(plan, motion, FlatGround())), belt


def read_clip(recording: Recording) -> CreatureClip:
    character = recording.character
    if character is None or character.plan is None:
        raise FootworkError("there is no creature to copy; choose the animation of one, with its mesh.")
    plan = character.plan
    if len(recording) < 2:
        recording = recording.take(np.zeros(2, dtype=int))
    unit = 0.01 if plan.size > _TALLEST else 1.0
    # Played slower, a body in centimetres moves as one of its size in metres would.
    slowed = character.figure_motion(recording.heads, recording.turns, recording.rate * np.sqrt(unit))
    motion, belt = on_its_floor(plan, slowed)
    heads = motion.heads()
    turns = motion.turns.astype(np.float32)
    return CreatureClip(
        rate=recording.rate,
        unit=unit,
        size=plan.size,
        rests=plan.rests,
        girdles=girdles_of(plan, heads),
        headings=course_under(plan, motion).headings,
        shares=plan.shares,
        trunk=turns[:, list(plan.trunk)],
        neck=turns[:, list(plan.neck)],
        tail=turns[:, list(plan.tail)],
        wings=turns[:, _wings(motion)],
        legs=[
            LegTrack(
                joints=leg.joints,
                tops=heads[:, leg.links[0]],
                ends=ends_of(leg, motion, heads),
                links=turns[:, list(leg.links)],
                paw=turns[:, leg.paw] if leg.paw >= 0 else None,
                blade=turns[:, leg.blade] if leg.blade >= 0 else None,
            )
            for leg in plan.legs
        ],
        contacts=motion.contacts,
        belt=belt / np.sqrt(unit),
    )


def stride_ratio(clip: CreatureClip, plan: BodyPlan) -> float:
    """What the clip's distances are multiplied by. The legs that are the shortest for their part decide."""
    if len(clip.legs) != len(plan.legs) or len(clip.rests) != len(plan.rests):
        raise FootworkError(
            f"there is a creature on {len(clip.legs)} legs, and this one has {len(plan.legs)}; "
            "choose the animation of one with as many."
        )
    if plan.legs[0].is_sprawled:
        return plan.size / clip.size
    return float((plan.rests[:, 2] / clip.rests[:, 2]).min())


def _spread(turns: Array, places: Array) -> Array:
    """From (frame, part, 3, 3) to the turns at these places between the parts."""
    return resample(turns.swapaxes(0, 1).astype(float), places).swapaxes(0, 1)


def _pose_body(clip: CreatureClip, plan: BodyPlan, motion: Motion) -> None:
    figure = motion.skeleton
    order = np.argsort(clip.shares, kind="stable")
    is_alike = len(clip.shares) == len(plan.shares) and np.abs(clip.shares - plan.shares).max() < _ALIKE
    places = np.interp(plan.shares, clip.shares[order], np.arange(len(order)))
    motion.turns[:, list(plan.trunk)] = clip.trunk if is_alike else _spread(clip.trunk[:, order], places)
    for parts, turns in ((plan.neck, clip.neck), (plan.tail, clip.tail)):
        if parts:
            turns = np.concatenate([motion.turns[:, [figure.parents[parts[0]]]], turns], axis=1)
            motion.turns[:, list(parts)] = _spread(turns, np.linspace(0, turns.shape[1] - 1, len(parts) + 1)[1:])
    carry_wings(plan, motion)
    if len(wings := _wings(motion)) == clip.wings.shape[1]:
        motion.turns[:, wings] = clip.wings
    for part, parent in enumerate(figure.parents):
        if figure.names[part] == "leg":
            motion.turns[:, part] = motion.turns[:, parent]
    for leg, track in zip(plan.legs, clip.legs, strict=True):
        if leg.blade >= 0 and track.blade is not None:
            motion.turns[:, leg.blade] = track.blade


def _ends(clip: CreatureClip, track: LegTrack, leg: Leg, ratio: float, tops: Array, carrier: Array) -> Array:
    own, its = leg.joints, ratio * track.joints
    placed = ratio * track.ends + rotate(yaw(clip.headings), own[-1] - its[-1])
    carried = tops + ratio * (track.ends - track.tops) + rotate(carrier, own[-1] - own[0] - its[-1] + its[0])
    return mix(placed, carried, ramp((track.ends[:, 2] - track.joints[-1, 2]) / clip.size, *_RAISED)[:, None])


def performed(clip: CreatureClip, character: Character) -> Motion:
    """Returns it on this body, row for row, and not yet planted."""
    plan = character.creature
    ratio = stride_ratio(clip, plan)
    figure = character.stance.figure
    count = len(clip.contacts)
    motion = Motion(
        figure, clip.rate, np.zeros((count, 3)), np.tile(np.eye(3), (count, len(figure), 1, 1)), clip.contacts
    )
    _pose_body(clip, plan, motion)
    motion.turns[:] = orthonormal(motion.turns)
    ahead = plan.rests[:, 0].mean() - ratio * clip.rests[:, 0].mean()
    middles = clip.girdles.mean(axis=0)
    wanted = as_points(ratio * as_places(middles) + ahead * np.exp(1j * clip.headings))
    wanted[:, 2] = middles[:, 2] * plan.rests[:, 2].mean() / clip.rests[:, 2].mean()
    motion.root[:] = wanted - girdles_of(plan, motion.heads()).mean(axis=0)
    out_of_ground(character, motion, FlatGround())
    heads = motion.heads()
    all_ends = []
    for leg, track, is_down in zip(plan.legs, clip.legs, clip.contacts.T, strict=True):
        tops, carrier = heads[:, leg.links[0]], motion.turns[:, figure.parents[leg.links[0]]].copy()
        ends = _ends(clip, track, leg, ratio, tops, carrier)
        if (
            leg.joints.shape == track.joints.shape
            and norm(leg.joints - ratio * track.joints).max() < _ALIKE * plan.size
        ):
            motion.turns[:, list(leg.links)] = orthonormal(track.links.astype(float))
            move_end(leg, motion, ends)
        else:
            swings = ramp(track.ends[:, 2] - track.joints[-1, 2], 0.03 * clip.size, _HIGH_STEP * clip.size) * 0.7
            reach_with(leg, motion, tops, within_reach(leg, tops, ends, swings), swings, carrier)
        if leg.paw >= 0:
            motion.turns[:, leg.paw] = yaw(clip.headings) if track.paw is None else orthonormal(track.paw.astype(float))
        all_ends.append(np.where(is_down[:, None], ends, ends_of(leg, motion, motion.heads())))
    reach_all(plan, motion, all_ends)
    return motion
