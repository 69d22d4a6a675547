"""The life in a body that waits: it breathes, shifts its weight and looks about."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm, ramp
from ..character.model import Character
from ..ik.arms import move_wrist
from ..ik.legs import ankles_of, hip_offsets, move_ankles
from ..rotations import heading_of, inverse, pitch, roll, yaw
from .model import Motion


@dataclass(frozen=True)
class _Habit:
    """It holds a value for a while, and then goes to another. Seconds are on a body of reference size."""

    size: float  # the farthest value, in legs or radians
    holds: tuple[float, float]  # the least and the most seconds
    takes: float  # seconds to change
    changes_side: float = 0.5  # how often the next value lies on the other side


# The shifts and the sway are sized so that the shoulders move as much as in captured waits.
_WEIGHT_SHIFT = _Habit(0.06, (1.0, 2.8), 1.5, changes_side=1.0)
_ROCKING = _Habit(0.018, (0.0, 0.6), 1.3, changes_side=0.85)
_SWAY = _Habit(0.009, (0.0, 0.05), 0.75, changes_side=1.0)
_TWIST = _Habit(np.radians(6), (1.0, 5.0), 1.6)
_GLANCE = _Habit(np.radians(28), (0.8, 3.5), 0.55, changes_side=0.7)
_NOD = _Habit(np.radians(6), (0.8, 3.0), 0.6)
_BREATH = _Habit(np.radians(1.1), (0.0, 0.3), 1.8, changes_side=1.0)  # which makes 15 breaths a minute
_ELBOWS = _Habit(np.radians(7), (0.6, 3.0), 1.2, changes_side=0.8)  # about a bend of as much
_SITTING_UP = _Habit(np.radians(4.5), (0.1, 1.6), 1.7, changes_side=0.9)  # likewise, forward from a backrest
_FIDGET = _Habit(0.022, (1.0, 4.0), 0.7, changes_side=0.8)  # of a hand that rests on something
_FOLLOWS_GLANCE = 0.12  # the share of a glance that the chest takes, a moment later
_LAG = 0.25  # seconds
_SEATED_SWAY = 1.2  # radians of a sitter's trunk for each leg that a stander would shift
_HIP_DROP = 1.5  # radians of the pelvis's roll for each leg of its shift
_FADE = 0.5  # seconds in which the life dies away


def _wander(habit: _Habit, times: Array, random: np.random.Generator) -> Array:
    """A longer wait begins as a shorter one does, and no stretch of it comes again."""
    values = np.zeros(len(times))
    value = 0.0
    side = random.choice([-1, 1])
    begins = random.uniform(0, habit.holds[0] / 2)
    while begins < times[-1]:
        side *= -1 if random.random() < habit.changes_side else 1
        goal = side * habit.size * random.uniform(0.45, 1)
        ends = begins + habit.takes * random.uniform(0.8, 1.25)
        values += (goal - value) * ramp(times, begins, ends)
        value = goal
        begins = ends + random.uniform(*habit.holds)
    return values


def idle(character: Character, pose: Motion, frames: int, rate: float, stands: bool, dies_away: bool) -> Motion:
    """Returns one pose kept alive for this many more frames. A body that lies only breathes and glances."""
    stance = character.stance
    times = np.arange(frames + 1) / rate / character.tempo
    life = ramp(times, times[-1], times[-1] - _FADE) if dies_away else 1.0
    place = np.round(pose.root[0, :2] * 10).astype(int) % 2**16  # so that neighbours do not sway as one
    seeds = iter(np.random.SeedSequence(place.tolist()).spawn(11))

    def wave(habit: _Habit) -> Array:
        return life * _wander(habit, times, np.random.default_rng(next(seeds)))

    motion = pose.at(np.zeros(frames + 1), rate)
    facing = yaw(heading_of(pose.turns[0, 0])) if stands else pose.turns[0, stance.chest]
    sits = not stands and pose.turns[0, stance.chest, 2, 2] > 0.5
    shift = (wave(_WEIGHT_SHIFT) + wave(_SWAY)) * (stands or sits)
    glance = wave(_GLANCE) * (1.0 if stands else 0.7)
    nod = wave(_NOD)
    twist = (wave(_TWIST) + _FOLLOWS_GLANCE * np.interp(times - _LAG, times, glance)) * (stands + 0.6 * sits)
    breath = wave(_BREATH) * (1 + 0.6 * sits)
    rocking = wave(_ROCKING) + wave(_SWAY)

    def onward_from_rest(habit: _Habit) -> Array:
        return wave(habit) + life * habit.size * ramp(times, 0, habit.takes)

    forward = (onward_from_rest(_SITTING_UP) + _SEATED_SWAY * rocking) * sits

    def turn(parts: list[int], turns: Array) -> None:
        motion.turns[:, parts] = (facing @ turns @ inverse(facing))[:, None] @ motion.turns[:, parts]

    for count, part in enumerate(stance.spine, 1):
        share = count / len(stance.spine)
        tilt = _HIP_DROP * shift * (0.5 - share) if stands else -_SEATED_SWAY * shift * share
        turn([part], yaw(twist * (0.4 + 0.6 * share)) @ roll(tilt) @ pitch(forward - breath * share))
    for arm in stance.arms:
        if stands:
            bend = onward_from_rest(_ELBOWS)
            turn(list(arm[1:]), pitch(-bend))
            turn(list(arm), yaw(twist) @ pitch(breath + 0.25 * bend))
        elif sits:
            level = -pose.turns[0, arm[1], :, 2] * (1, 1, 0)  # along the forearm
            move_wrist(motion, arm, pose.heads()[0, arm[2]] + np.outer(wave(_FIDGET), level) * character.leg)
    for part, share in ((stance.neck, 0.5), (stance.head, 1.0)):
        if part >= 0:
            turn([part], yaw(twist + share * glance) @ pitch(share * nod))
    if stands:
        turn([0], yaw(0.4 * twist) @ roll(_HIP_DROP * shift))
        motion.root[:] += np.column_stack([rocking, shift, 0 * shift]) @ facing.T * character.leg
        _stand_on(character, motion, pose)
    return motion


def _stand_on(character: Character, motion: Motion, pose: Motion) -> None:
    """Keeps the feet where `pose` has them, and the hips as high as leaves neither leg longer than it was."""
    ankles = ankles_of(character, pose.heads())
    lengths = norm(pose.root[:, None] + hip_offsets(character, pose.turns[:, 0]) - ankles)
    legs = motion.root[:, None] + hip_offsets(character, motion.turns[:, 0]) - ankles
    room = (np.sqrt(np.maximum(lengths**2 - norm(legs[..., :2]) ** 2, 0)) - legs[..., 2]) / character.leg
    softness = 0.001
    motion.root[:, 2] -= softness * (np.logaddexp(*(-room.T / softness)) - np.log(2)) * character.leg
    move_ankles(character, motion, np.broadcast_to(ankles, legs.shape))
