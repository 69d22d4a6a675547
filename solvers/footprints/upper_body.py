"""Pelvis, spine, head and arms, driven by what the feet do."""

import numpy as np

from ..arrays import GRAVITY, Array, dot, mix, ramp
from ..character.model import Character
from ..rotations import pitch, roll, yaw
from .feet import Foot
from .rhythm import Rhythm
from .style import Style

_DEGREE = np.pi / 180
_HEAVE = 10 * _DEGREE  # forward, as the weight goes up onto each stair
_SLIM = 0.17  # in legs: half the depth of the stoutest pelvis that leans in full
_GLANCE = 38 * _DEGREE
_DRIVE = 17 * _DEGREE  # with the lean for speed and for force, this makes the 22° to 32° of captured runs


class Travel:
    """The body's course with the steps smoothed out of it."""

    def __init__(self, rhythm: Rhythm, feet: list[Foot]) -> None:
        self.between_feet = (feet[0].glide + feet[1].glide) / 2
        line = rhythm.blur(self.between_feet, 0.22)
        self.position = mix(self.between_feet, line, rhythm.awake[:, None])
        heading = (feet[0].heading + feet[1].heading) / 2
        self.heading = mix(heading, rhythm.blur(heading, 0.16), rhythm.awake)
        self.frame = yaw(self.heading)
        velocity = np.gradient(line, rhythm.interval, axis=0)
        acceleration = rhythm.blur(np.gradient(velocity, rhythm.interval, axis=0), 0.12)
        self.velocity = np.einsum("ti,tij->tj", velocity, self.frame) * rhythm.awake[:, None]  # forward, left, up
        self.acceleration = np.einsum("ti,tij->tj", acceleration, self.frame) * rhythm.awake[:, None]


def upper_body(
    rhythm: Rhythm, feet: list[Foot], travel: Travel, give: Array, character: Character, style: Style
) -> Array:
    """(sample, part, 3, 3) turns of the figure. The legs are left at the pelvis's."""
    stance, limits, run = character.stance, character.limits, rhythm.running
    jumping = _jumping(rhythm)
    # +1 with the left foot a leg's length ahead of the right. A runner's shins trail, so look a little ahead.
    split = dot(feet[0].ankle() - feet[1].ankle(), travel.frame[..., 0]) / character.leg
    split = rhythm.blur(1.13 * np.tanh(split / 0.9), 0.045) * rhythm.moving * (1 - jumping)
    split = _shifted(rhythm, split * mix(1, 1.5, rhythm.on_stairs), 0.025 * run)
    on_left = _shifted(rhythm, rhythm.blur(rhythm.load[:, 0] - rhythm.load[:, 1], 0.07), mix(0.07, 0.0, run))
    on_left *= (1 - jumping) * rhythm.moving

    forward_speed, _, climb = (travel.velocity / rhythm.tempo).T
    crouched = rhythm.blur(give, 0.04) / character.leg
    lean = style.lean + np.clip(1.6 * forward_speed + 7 * run, -4, 16) * _DEGREE
    lean += np.clip(0.55 * travel.acceleration[:, 0] / GRAVITY, -0.15, 0.3)
    lean += np.clip(0.85 * climb, 0, 0.22) * (1 - jumping)
    slim = _slimness(character)  # a belly that leans far meets the knees
    drive = slim * _driving(rhythm, travel)
    lean += drive
    lean += slim * _HEAVE * rhythm.blur(rhythm.on_stairs * (0.3 - np.abs(on_left)), 0.06) * ramp(climb, 0, 0.15)
    lean += mix(1.0, 2.1, jumping) * crouched
    bank = -0.85 * np.clip(np.arctan(travel.acceleration[:, 1] / GRAVITY), -0.5, 0.5)
    look = _shifted(rhythm, travel.heading, 0.4) - travel.heading
    aside = _shifted(rhythm, travel.velocity[:, 1], 0.3) / rhythm.tempo  # the eyes lead a step to the side too
    look += _GLANCE * np.tanh(aside / 0.5) * ramp(np.abs(forward_speed), 1.2, 0.4)
    look = np.clip(look, -limits.neck_turn, limits.neck_turn) * rhythm.awake

    swagger = 1 + 0.35 * max(style.posture, 0) + 0.25 * (style.weight - 1)
    drop = np.interp(np.abs(forward_speed), [0.9, 1.7], [2.5, 4.8]) * _DEGREE * style.weight**0.5 * on_left
    drop *= mix(1, 0.65, run)
    pelvis = np.stack([-mix(8, 10, run) * _DEGREE * split * swagger, 0.8 * bank + drop, 0.5 * (lean + drive)])
    shoulders = mix(5, 10, run) * _DEGREE * split * swagger * style.arm_swing**0.5 + 0.25 * look
    waddle = (0.8 + 2.5 * max(style.weight - 1, 0)) * _DEGREE * rhythm.blur(on_left, 0.08)
    slump = -style.posture * (6 if style.posture > 0 else 17) * _DEGREE
    shoulders = pelvis[0] + np.clip(shoulders - pelvis[0], -limits.spine_twist, limits.spine_twist)
    chest = np.stack([shoulders, bank - waddle, 1.15 * lean + slump])
    watching_feet = np.clip(0.3 * np.abs(_shifted(rhythm, climb, 0.3)), 0, 0.14) * (1 - jumping)
    head = np.stack([0.85 * look, 0.4 * bank, 0.3 * rhythm.blur(lean, 0.15) + 1.3 * slump + watching_feet])

    def turn(angles: Array) -> Array:
        return yaw(travel.heading + angles[0]) @ roll(angles[1]) @ pitch(angles[2])

    turns = np.empty((len(rhythm.times), len(stance.figure), 3, 3))
    turns[:] = turn(pelvis)[:, None]
    for count, part in enumerate(stance.spine, 1):
        share = (count / len(stance.spine)) ** 0.8
        turns[:, part] = turn(mix(pelvis, chest, share))
    if stance.neck >= 0:
        turns[:, stance.neck] = turn(mix(chest, head, 0.5))
    if stance.head >= 0:
        turns[:, stance.head] = turn(head)
    # Arms hang by gravity, so they take the chest's turn but little of its lean.
    girdle = turn(chest * np.array([0.8, 0.8, 0.25])[:, None])
    apart = dot(feet[0].ankle() - feet[1].ankle(), travel.frame[..., 1]) / character.leg
    straddle = rhythm.blur(ramp(apart, 0.35, 1.1), 0.12) * rhythm.moving  # the arms open with the legs
    for arm, side in zip(stance.arms, (1, -1), strict=False):
        opened = girdle @ roll(side * 14 * _DEGREE * straddle)
        turns[:, list(arm)] = _arm(rhythm, opened, -side * split, side, character, style)
    return turns


def _slimness(character: Character) -> float:
    """Returns 1 for a person's build, and less for a stouter one."""
    return float(min(_SLIM * character.leg / character.girths[0, 0], 1.0))


def _driving(rhythm: Rhythm, travel: Travel) -> Array:
    """The lean of a runner who gathers speed, which begins before the first foot has left the ground."""
    soon_runs = _shifted(rhythm, rhythm.blur(rhythm.running, 0.15), 0.45)
    push = ramp(travel.acceleration[:, 0] / GRAVITY, 0.02, 0.2)
    return _DRIVE * rhythm.blur(push * soon_runs, 0.12) * rhythm.awake


def _shifted(rhythm: Rhythm, signal: Array, seconds: Array | float) -> Array:
    """The signal as it will be this much later."""
    return np.interp(rhythm.times + seconds * rhythm.tempo, rhythm.times, signal)


def _jumping(rhythm: Rhythm) -> Array:
    near_jump = np.zeros(len(rhythm.times))
    for leap in rhythm.leaps:
        if leap.both_feet:
            before, after = (min(room, 0.5 * rhythm.tempo) for room in (leap.time_before, leap.time_after))
            near_jump[rhythm.window(leap.take_off - before, leap.landing + after)] = 1
    return rhythm.blur(near_jump, 0.1) * (1 - rhythm.running)


def _throw(rhythm: Rhythm) -> tuple[Array, Array]:
    """How far both arms swing for jumps (back, up, then forward to catch the landing), and spread for balance."""
    swing, spread = np.zeros((2, len(rhythm.times)))
    for leap in rhythm.leaps:
        near = rhythm.window(leap.take_off - rhythm.tempo, leap.landing + rhythm.tempo)
        since, until = ((rhythm.times[near] - edge) / rhythm.tempo for edge in (leap.take_off, leap.landing))
        effort = np.clip(leap.launch_speed / (2.2 * rhythm.tempo), 0.3, 1.2)
        spread[near] += effort * 14 * ramp(since, -0.05, 0.2) * ramp(until, 0.35, -0.05)
        if leap.both_feet:
            wind_up = ramp(since, -0.62, -0.27) * ramp(since, 0.03, -0.27) * (leap.time_before > 0.35 * rhythm.tempo)
            thrown = ramp(since, -0.25, 0.08) * (35 * ramp(until, 0.45, 0) + 35 * ramp(until, 0.1, -0.3))
            swing[near] += effort * (thrown - 48 * wind_up)
    return swing * _DEGREE, spread * _DEGREE


def _arm(rhythm: Rhythm, girdle: Array, ahead: Array, side: int, character: Character, style: Style) -> Array:
    """Turns of upper arm, forearm and hand. `ahead` is +1 when this arm is fully forward."""
    run, limits = rhythm.blur(rhythm.running, 0.08), character.limits
    ahead = ahead * style.arm_swing
    thrown, balancing = _throw(rhythm)
    guard = ramp(style.crouch, 0.3, 0.9) * (1 - run)
    swing = (mix(-4, -16, run) + mix(15, 33, run) * ahead) * _DEGREE + thrown * min(style.arm_swing, 1.3)
    # Each joint trails the one above it a little, which keeps the arm from swinging like a rod.
    trailing = _shifted(rhythm, ahead, -0.05)
    stairs = _slimness(character) * rhythm.blur(rhythm.on_stairs, 0.2)  # a stout arm has less room to fold
    bent = 17 + 12 * max(style.arm_swing - 1, 0) + 62 * guard + 18 * stairs
    elbow = (
        mix(bent, 97, run) + mix(9 + 12 * stairs, 13, run) * trailing + 4 * trailing**2
    ) * _DEGREE + 0.4 * np.maximum(thrown, 0)
    spread = character.arm_spread + (7 * run + 7 * guard + 7 * max(style.weight - 1.3, 0)) * _DEGREE + balancing
    inward = (mix(6, 13, run) + 13 * run * ahead) * _DEGREE
    wrist = (4 + 5 * _shifted(rhythm, ahead, -0.14) * (1 - 0.5 * run)) * _DEGREE
    swing = np.clip(swing, -limits.shoulder_swing, limits.shoulder_swing)
    upper = girdle @ pitch(-swing) @ roll(side * spread) @ yaw(-side * inward)
    lower = upper @ pitch(-np.clip(elbow, 4 * _DEGREE, limits.elbow))
    return np.stack([upper, lower, lower @ pitch(-wrist)], axis=1)
