"""From a recording of any skeleton to a clip."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_propagation

from ..arrays import GRAVITY, Array, norm, smooth, spans
from ..character.model import REFERENCE_LEG
from ..character.roles import Roles
from ..errors import FootworkError
from ..motion.contacts import CLEARANCE, NEAR_GROUND, belt_velocity, close_gaps, resting, speed_of
from ..motion.model import Motion
from ..rotations import inverse, pitch, rotate, tip_of
from .cleaning import without_glitches, without_lead_frames
from .clip import ARMS, HEAD, LEGS, NECK, SPINE_LEVELS, Clip, standard_figure
from .neutral import neutral_turns, trunk_bones
from .recording import Recording, find_roles, in_world
from .spine import levels_of, resample_spine

_SHORTEST = 0.2  # seconds
_DOUBLE_SUPPORT = 0.085  # seconds at the least, on a body of reference size
_HEEL, _BALL, _TIP = np.array([(-0.045, 0, -0.09), (0.15, 0, -0.09), (0.21, 0, -0.09)])  # from the ankle, in legs
_TOE_BEND = np.radians(45)
_ARM_SPREAD = np.radians(6)


def read_clip(recording: Recording) -> Clip:
    if not (np.isfinite(recording.heads).all() and np.isfinite(recording.turns).all()):
        raise FootworkError("some of its values are not numbers; export it again.")
    _require_length(recording)
    roles = find_roles(recording)
    recording = in_world(recording, roles)
    leg = float(recording.leg_bones(roles).sum())
    joints = recording.heads[:, np.ravel([limb[:3] for limb in roles.legs + roles.arms])]
    recording = recording.take(without_lead_frames(joints, leg, recording.rate))
    _require_length(recording)
    motion = without_glitches(_on_standard_figure(recording, roles), leg)

    soles = _soles(motion, _shoe(recording, leg))
    belt = belt_velocity(motion.root, soles, leg, motion.rate)
    travel = np.arange(len(motion))[:, None] / motion.rate * belt
    motion = replace(motion, root=motion.root + travel)
    contacts, gaps = _footing(motion, soles + travel[:, None, None], leg)
    spread = recording.character.arm_spread if recording.character else _ARM_SPREAD
    return Clip(replace(motion, contacts=contacts), gaps, spread, belt)


def read_slowed_clip(recording: Recording) -> tuple[Clip, list[str]]:
    """For a capture that may have been imported a frame to a frame. No step takes over a second, and all falls at g."""
    clip = read_clip(recording)
    hips, ankles = (clip.motion.heads()[:, [leg[joint] for leg in LEGS]] for joint in (0, 2))
    ahead = np.cross(hips[:, 0] - hips[:, 1], ankles[:, 1] - ankles[:, 0])[:, 2] / clip.hip_width
    leading = np.flatnonzero(np.abs(ahead) > 0.35 * clip.leg)
    changes = leading[1:][np.diff(ahead[leading] > 0)]
    step = np.median(np.diff(changes)) / clip.motion.rate / clip.tempo if len(changes) > 2 else 0.0
    slowness = _slowness_of_falls(clip) or (step / 0.48 if step >= 1.2 else 1.0)
    if slowness < 1.7:
        return clip, []
    rate = min((60.0, 120.0, 240.0), key=lambda rate: abs(np.log(slowness * recording.rate / rate)))
    note = (
        f"The source moves in slow motion, so it was read as {rate:.0f} frames per second; Source Rate overrides that."
    )
    return read_clip(replace(recording, rate=rate)), [note]


def _slowness_of_falls(clip: Clip) -> float:
    """How many times too long the body takes to fall, or 0 if it never leaves the ground for long."""
    motion, found = clip.motion, []
    for start, stop in spans(motion.heads()[..., 2].min(axis=1) > 0.17 * clip.leg):
        if stop - start > 0.3 * motion.rate and start > 0 and stop < len(motion):
            times, heights = np.arange(stop - start) / motion.rate, motion.root[start:stop, 2]
            curve = np.polyfit(times, heights, 2)
            if curve[0] < 0 and np.abs(np.polyval(curve, times) - heights).max() < 0.12 * np.ptp(heights):
                found.append(np.sqrt(GRAVITY / (-2 * curve[0])))
    return float(np.median(found)) if found else 0.0


def looped(clip: Clip) -> Clip:
    """An in-place cycle four times over, so that it has steps to cut between. Any other clip as it is."""
    motion, period = clip.motion, len(clip.motion) - 1
    seam = np.abs(motion.turns[-1] - motion.turns[0]).max() if clip.belt.any() else np.inf
    if seam > 0.3:
        return clip
    laps, frames = np.divmod(np.arange(4 * period), period)
    root = motion.root[frames] + np.outer(laps, clip.belt * period / motion.rate)
    motion = replace(motion, root=root, turns=motion.turns[frames], contacts=motion.contacts[frames])
    return replace(clip, motion=motion, gaps=clip.gaps[frames])


def _require_length(recording: Recording) -> None:
    if len(recording) < max(4, _SHORTEST * recording.rate):
        raise FootworkError(f"it is a pose or lasts under {_SHORTEST} s; use a longer animation.")


def _on_standard_figure(recording: Recording, roles: Roles) -> Motion:
    neutral, (spine, neck) = neutral_turns(recording, roles), trunk_bones(recording, roles)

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
        turns[:, parts] = turned(bones[:3])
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


def _footing(motion: Motion, soles: Array, leg: float) -> tuple[Array, Array]:
    """The contacts, and each sole's height with the capture's uneven floor taken out."""
    rate, tempo = motion.rate, np.sqrt(leg / REFERENCE_LEG)
    heights, speed = soles[..., 2].min(axis=2), speed_of(motion.root, rate)
    joints = motion.heads()[..., 2].min(axis=1) - 0.1 * leg
    upright = motion.turns[:, [limb[2] for limb in LEGS], 2, 2] > 0.05
    heights = heights - np.quantile(
        np.minimum(np.where(upright, heights, np.inf).min(axis=1), joints + 0.05 * leg), 0.1
    )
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
    _overlap_steps(contacts, speed < 2.1 * tempo, round(_DOUBLE_SUPPORT * tempo * rate))
    for side in range(2):
        heights[:, side] -= _floor_under(heights[:, side], contacts[:, side], leg, rate, exact=True)
    return contacts, np.maximum(heights, 0)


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
