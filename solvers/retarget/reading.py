"""From a recording of any skeleton to a clip."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_propagation

from ..arrays import UP, Array, norm, smooth, spans, unit
from ..character.model import REFERENCE_LEG
from ..character.roles import Roles
from ..errors import FootworkError
from ..motion.contacts import (
    CLEARANCE,
    NEAR_GROUND,
    STILL,
    bearing,
    belt_velocity,
    carrying,
    close_gaps,
    resting,
    speed_of,
)
from ..motion.dropouts import find_dropouts
from ..motion.model import Motion
from ..rotations import heading_of, inverse, pitch, rotate, tip_of, wrap
from .cleaning import filled, without_glitches, without_lead_frames
from .clip import ARMS, HEAD, LEGS, NECK, SPINE, SPINE_LEVELS, Clip, standard_figure
from .collars import read_collars
from .fingers import read_fingers, recorded_hand
from .floating import floats
from .loops import closed, context_of, lapped_recording
from .lying import foot_heights, lies_at, read_lying, trunk_heights
from .neutral import neutral_turns, trunk_bones
from .recording import Recording, find_roles, in_world, rest_floor
from .spine import levels_of, resample_spine
from .touching import palms_of, read_touches
from .twist import whole_twist

_SHORTEST = 0.2  # seconds: a pose, or anything briefer, is held for this long
_MOST_RATE = 61.0
_AT_HOME = 0.6, np.radians(75)  # how far a clip may begin from its rest pose, in legs, and turned from it
# In legs.
_LEG_FLESH = np.array([0.11, 0.06, 0.06])  # round the hip, the knee and the ankle of a body that lies
_ARM_FLESH = np.array([0.08, 0.045, 0.04])
_LYING = 0.4  # the height of the hips
_UNEVEN = 0.12  # how far off its floor a capture may be
_AFLOAT = 0.03  # the least that a body which floats is over the floor
_SKATING = 0.3  # how far a foot may slip in one contact
_FLAT_FOOT = np.radians(12)
_STILL_TOES = np.radians(3)
_DOUBLE_SUPPORT = 0.085  # seconds at the least, on a body of reference size
_HEEL, _BALL, _TIP = np.array([(-0.045, 0, -0.09), (0.15, 0, -0.09), (0.21, 0, -0.09)])  # from the ankle, in legs
_TOE_BEND = np.radians(45)
_ARM_SPREAD = np.radians(6)


def read_clip(recording: Recording) -> Clip:
    if not (np.isfinite(recording.heads).all() and np.isfinite(recording.turns).all()):
        raise FootworkError("some of its values are not numbers; export it again.")
    roles = find_roles(recording)
    recording = in_world(_long_enough(recording), roles)
    leg = float(recording.leg_bones(roles).sum())
    joints = np.ravel([limb[:3] for limb in roles.legs + roles.arms])
    kept = without_lead_frames(recording.heads[:, joints], leg, recording.rate)
    recording = _long_enough(recording.take(kept))
    dropouts = find_dropouts(recording.heads[:, joints], leg, recording.rate)
    recording = filled(recording, dropouts, roles) if dropouts else recording
    step = int(np.ceil(recording.rate / _MOST_RATE))
    loop = closed(recording, roles, leg)
    if loop is None:
        clip = _read(recording, roles, leg, step, is_loop=False)
    else:  # with some of the laps before and after, so that its two ends are read alike
        period = len(loop) - 1
        step = 1 if period % step else step
        context = context_of(period // step + 1, loop.rate / step)
        frames = np.arange(-context * step, period + context * step + 1)
        laps = _read(lapped_recording(loop, loop.middle(roles.legs, 0), frames), roles, leg, step, is_loop=True)
        clip = laps.take(slice(context, -context))
        clip = replace(clip, motion=clip.motion.moved(np.eye(3), -clip.belt * context / clip.motion.rate), is_loop=True)
    return replace(clip, home=_home(recording, roles, clip), notes=tuple(dropouts.notes(1 + kept.start)))


def _long_enough(recording: Recording) -> Recording:
    count = max(4, round(_SHORTEST * recording.rate)) + 1
    return recording if len(recording) >= count else recording.take(np.minimum(np.arange(count), len(recording) - 1))


def _read(recording: Recording, roles: Roles, leg: float, step: int, is_loop: bool) -> Clip:
    neutral = neutral_turns(recording, roles)
    hands = []
    for side, arm in enumerate(roles.arms):
        recording, hand = recorded_hand(recording, arm, neutral[arm[2]], side)
        if recording.character or len(hand.fingers) > 1:
            neutral[arm[2]] = hand.axes
        hands.append(hand)
    motion = without_glitches(_on_standard_figure(recording, roles, neutral), leg, step)
    recording = recording.take(slice(None, None, step))
    tracks: dict[str, Array | None] = {"collars": read_collars(recording, roles, motion)}
    tracks |= read_touches(recording, roles, motion, leg)
    tracks |= read_fingers(recording, hands)

    shoe = _shoe(recording, leg)
    soles = _soles(motion, shoe)
    heights = soles[..., 2].min(axis=2)
    trunk = trunk_heights(recording, leg)
    lowest = np.column_stack([heights, trunk, _limb_heights(recording, roles, leg)]).min(axis=1)
    known = rest_floor(recording, roles, ankle_height=-shoe[0, 2])
    is_lying = known is not None and recording.character is not None and lies_at(trunk, motion.root[:, 2], known, leg)
    if not is_lying and floats(motion, heights, lowest, leg, known, is_loop):
        belt = np.zeros(3)
        gaps = heights - min(lowest.min() - _AFLOAT * leg, np.inf if known is None else known)
    else:
        belt = belt_velocity(motion.root, soles, leg, motion.rate)
        travel = np.arange(len(motion))[:, None] / motion.rate * belt
        floor = _floor(recording, roles, motion, soles, leg, known if is_lying else None)[:, None, None]
        recording = replace(recording, heads=recording.heads + travel[:, None] - floor * UP)
        motion = replace(motion, root=motion.root + travel)
        contacts, gaps = _footing(motion, soles + (travel[:, None] - floor * UP)[:, None], leg)
        motion = replace(motion, contacts=contacts)
        tracks["supports"] = _supports(recording, roles, motion, gaps, leg)
        if is_lying and recording.character:
            gaps = np.clip(foot_heights(recording, recording.character, leg), 0, gaps)
        tracks["lying"] = read_lying(trunk - floor[:, 0], leg)
    tracks["toes"] = _toes(recording, roles, motion, neutral)
    spread = recording.character.arm_spread if recording.character else _ARM_SPREAD
    return Clip(motion, gaps, spread, belt, {name: values for name, values in tracks.items() if values is not None})


def _home(recording: Recording, roles: Roles, clip: Clip) -> Array | None:
    """Returns `Clip.home`. A capture begins anywhere, and its rest pose may stand any way up."""
    if recording.home is None:
        return None
    hips, ankles = (recording.home[[leg[joint] for leg in roles.legs]] for joint in (0, 2))
    across = hips[0] - hips[1]
    heading = np.arctan2(-across[0], across[1])
    is_near = norm((hips.mean(axis=0) - clip.motion.root[0])[:2]) < _AT_HOME[0] * clip.leg
    is_facing = abs(wrap(heading_of(clip.motion.turns[0, 0]) - heading)) < _AT_HOME[1]
    stands = unit((hips - ankles).mean(axis=0))[2] > 0.95
    is_keyed_there = recording.character is not None or is_facing
    return np.r_[hips.mean(axis=0)[:2], heading] if stands and is_near and is_keyed_there else None


def _toes(recording: Recording, roles: Roles, motion: Motion, neutral: dict[int, Array]) -> Array | None:
    """Returns the track "toes". A capture's are often set askew, and are taken to be straight under a flat foot."""
    bends = np.zeros((len(motion), 2))
    for side, (_, _, foot, toe) in enumerate(roles.legs):
        if toe < 0:
            continue
        turns = neutral[foot] @ inverse(recording.turns[:, foot]) @ recording.turns[:, toe] @ neutral[foot].T
        bends[:, side] = -tip_of(turns)
        if recording.character is None:
            is_flat = motion.contacts[:, side] & (np.abs(tip_of(motion.turns[:, LEGS[side][2]])) < _FLAT_FOOT)
            straight = np.median(bends[is_flat, side] if is_flat.any() else bends[:, side])
            bends[:, side] = np.maximum(smooth(wrap(bends[:, side] - straight), 0.03 * motion.rate), 0)
    return bends if np.abs(bends).max() > _STILL_TOES else None


def _supports(recording: Recording, roles: Roles, motion: Motion, gaps: Array, leg: float) -> Array | None:
    """Returns the track "supports". The recording's floor is at zero."""
    supports = np.zeros((len(motion), 2, 2))
    palms = palms_of(recording, roles, motion, leg)[0] if roles.arms else np.zeros(0)
    for side, arm in enumerate(roles.arms):
        wrist = recording.heads[:, arm[2]]
        supports[:, side, 0] = bearing(np.stack([wrist, palms[:, side]], axis=1), wrist[:, 2], leg, motion.rate)
    if roles.arms:
        arms = recording.heads[:, [arm[:3] for arm in roles.arms]]
        supports[..., 0] = np.maximum(supports[..., 0], carrying(arms, motion.root, gaps, leg, motion.rate))
    for side, limb in enumerate(roles.legs):
        knee = recording.heads[:, limb[1]]
        kneels = motion.turns[:, LEGS[side][1], 2, 0] < -0.3  # and does not lie on its back
        supports[:, side, 1] = bearing(knee[:, None], np.where(kneels, knee[:, 2], leg), leg, motion.rate)
    return supports if supports.any() else None


def _on_standard_figure(recording: Recording, roles: Roles, neutral: dict[int, Array]) -> Motion:
    spine, neck = trunk_bones(recording, roles)

    def turned(bones: list[int] | tuple[int, ...]) -> Array:
        return recording.turns[:, bones] @ inverse(np.array([neutral[bone] for bone in bones]))

    hips = recording.heads[:, [leg[0] for leg in roles.legs]]
    figure = standard_figure(float(np.median(norm(hips[:, 0] - hips[:, 1]))), *recording.leg_bones(roles))
    turns = np.empty((len(recording), len(figure), 3, 3))
    top = recording.middle(roles.arms, 0)[0] if roles.arms else recording.heads[0, (spine + neck)[-1]]
    heights = np.r_[0, np.cumsum(norm(np.diff([hips[0].mean(axis=0), *recording.heads[0, spine[1:]], top], axis=0)))]
    turns[:, :NECK] = resample_spine(turned(spine), levels_of(heights[:-1], heights[-1]), SPINE_LEVELS)
    turns[:, NECK:] = turns[:, NECK - 1 : NECK]
    if neck:
        turns[:, [NECK, HEAD]] = turned([neck[(len(neck) - 1) // 2], neck[-1]])
    for parts, bones in zip(LEGS + ARMS, roles.legs + roles.arms, strict=False):
        own = whole_twist(recording, bones, is_arm=parts in ARMS)
        turns[:, parts] = own @ inverse(np.array([neutral[bone] for bone in bones[:3]]))
    return Motion(figure, recording.rate, hips.mean(axis=1), turns, np.zeros((len(recording), 2), dtype=bool))


def _shoe(recording: Recording, leg: float) -> Array:
    """The heel, the ball and the tip of the toes, from the ankle."""
    if recording.character is None:
        return np.array([_HEEL, _BALL, _TIP]) * leg
    sole = recording.character.soles[0]
    along = np.array([-0.45 * sole.length, sole.tread, 0.45 * sole.length])
    return (np.outer(along, (1, 0, 0)) - sole.ankle) * leg / recording.character.leg


def _soles(motion: Motion, shoe: Array) -> Array:
    """(frame, side, point, xyz). The toes bend to stay level, as far as they can."""
    feet = [leg[2] for leg in LEGS]
    turns = motion.turns[:, feet]
    points = motion.heads()[:, feet, None] + shoe @ inverse(turns)
    bend = np.clip(tip_of(turns), 0, _TOE_BEND)
    points[:, :, 2] = points[:, :, 1] + rotate(turns @ pitch(-bend), shoe[2] - shoe[1])
    return points


def _uprightness(motion: Motion) -> Array:
    """Returns (frame, side): whether the sole faces down at all."""
    return motion.turns[:, [limb[2] for limb in LEGS], 2, 2] > 0.05


def _limb_heights(recording: Recording, roles: Roles, leg: float) -> Array:
    """Returns (frame, joint): about how high the flesh under each joint of the limbs is."""
    limbs = [(roles.legs, _LEG_FLESH), (roles.arms, _ARM_FLESH)]
    return np.hstack([recording.heads[:, limb[:3], 2] - flesh * leg for pair, flesh in limbs for limb in pair])


def _floor(recording: Recording, roles: Roles, motion: Motion, soles: Array, leg: float, known: float | None) -> Array:
    """Returns its (frame) height. A body that is off its feet shows that by whichever of its joints is lowest."""
    if known is not None:
        return np.full(len(motion), known)
    feet = np.where(_uprightness(motion), soles[..., 2].min(axis=2), np.inf).min(axis=1)
    level = np.quantile(np.minimum(feet, motion.heads()[..., 2].min(axis=1) - 0.05 * leg), 0.1)
    lowest = np.minimum(_limb_heights(recording, roles, leg).min(axis=1), feet) - level
    is_down = (motion.turns[:, SPINE[-1], 2, 2] < 0) | (motion.root[:, 2] - level < _LYING * leg)
    raised = np.where(is_down & (lowest < _UNEVEN * leg), np.maximum(lowest, 0), 0)
    return level + smooth(raised, 0.1 * motion.rate)


def _footing(motion: Motion, soles: Array, leg: float) -> tuple[Array, Array]:
    """The contacts, and each sole's height with the capture's uneven floor taken out. `soles` are over z = 0."""
    rate, tempo = motion.rate, np.sqrt(leg / REFERENCE_LEG)
    heights, speed = soles[..., 2].min(axis=2), speed_of(motion.root, rate)
    upright = _uprightness(motion)
    contacts = np.zeros(heights.shape, dtype=bool)
    for side in range(2):
        # Twice, because what counts as lifted depends on how high the foot rests around there.
        for _ in range(2):
            contacts[:, side] = resting(soles[:, side], heights[:, side], speed, leg, rate) & upright[:, side]
            heights[:, side] -= _floor_under(heights[:, side], contacts[:, side], leg, rate)
    # A real ball rolls and squashes where this shoe's would rise, so a contact lasts for as long as the foot lingers.
    slowest = norm(np.gradient(soles, axis=0)).min(axis=2) * rate
    lingering = (slowest < np.clip(0.6 * speed, 0.15 * tempo, 1.3 * tempo)[:, None]) & (heights < 0.035 * leg) & upright
    contacts = binary_propagation(contacts, np.ones((3, 1)), contacts | lingering)
    close_gaps(contacts, (heights.min(axis=1) < 3 * CLEARANCE * leg) & (speed < 2.1 * tempo), 0.25 * tempo * rate)
    _free_skating(contacts, slowest / tempo, leg * rate / tempo)
    _overlap_steps(contacts, speed < 2.1 * tempo, round(_DOUBLE_SUPPORT * tempo * rate))
    for side in range(2):
        heights[:, side] -= _floor_under(heights[:, side], contacts[:, side], leg, rate, exact=True)
    return contacts, np.maximum(heights, 0)


def _free_skating(contacts: Array, speeds: Array, leg: float) -> None:
    """A foot that skates into a lunge takes a step, or it would be planted half way. `leg` is in summed `speeds`."""
    for side in range(2):
        for start, stop in spans(contacts[:, side]):
            is_moving = speeds[start:stop, side] > STILL
            if speeds[start:stop, side][is_moving].sum() > _SKATING * leg and is_moving.mean() < 0.5:
                contacts[start:stop, side] = ~is_moving


def _overlap_steps(contacts: Array, walking: Array, frames: int) -> None:
    """A walker's back foot stays until the front one has taken the weight."""
    for side in range(2):
        for start, stop in spans(contacts[:, side]):
            if start > 0 and walking[start] and contacts[start - 1, 1 - side]:
                contacts[start : min(start + frames, stop), 1 - side] = True


def _floor_under(heights: Array, contacts: Array, leg: float, rate: float, exact: bool = False) -> Array:
    """How far off the level is in each contact. A foot that rests well above the floor is on a step, and stays."""
    errors, frames = np.zeros(len(heights)), np.arange(len(heights))
    for start, stop in spans(contacts):
        level = np.median(heights[start:stop])
        errors[start:stop] = (heights[start:stop] if exact else level) - level * (level > NEAR_GROUND * leg)
    if not contacts.any():
        return errors
    errors = np.interp(frames, frames[contacts], errors[contacts])
    return np.where(contacts, errors, smooth(errors, 0.03 * rate))
