"""What a pushed body means to do: it gives, throws out its arms, and steps. A simulation then follows that."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from ..arrays import UP, Array, cross, mix, norm, ramp, smooth, unit
from ..character.model import Character
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..ik.legs import ankles_of, hip_offsets, move_ankles
from ..motion.contacts import sole_gaps
from ..motion.fairing import smoothest_over
from ..motion.model import FEET, Motion
from ..motion.poses import footprints_under, stands_of, velocity_of
from ..motion.track import as_places, as_points
from ..motion.transition import transition
from ..rotations import blend, from_vectors, heading_of, pitch, roll, wrap, yaw
from .adapting import Surroundings
from .recovering import INTERVAL, Recovery, Upset, plan_recovery

# Metres and seconds at reference size.
_RISER = 0.24  # the most that a hasty step goes up or down
_LEVEL = 0.05  # between the heel and the ball
_GIRTH = 0.2
_LOOKING = np.arange(0.1, 4, 0.05)  # ahead, for something that stops the body
_LIFT = 0.05, 0.07  # of a foot, and more for each metre of its swing
_ROUND_A_LEG = 0.23
_CROUCH = 0.05
_LONGEST_LEG = 0.975  # of its length
_ALL_BUT_DOWN = 0.02
_RESTING = 0.4  # m/s
_LAYING = 0.15  # in which a foot that rolls comes down flat
_BOTH_DOWN = 0.03  # as the weight changes feet

_DEGREE = np.pi / 180
_GIVE = 22 * _DEGREE  # of the trunk, for each m/s of the push
_STOOP = 14 * _DEGREE  # likewise, for the speed that it stumbles at
_FLUNG = 48 * _DEGREE  # of the arms
_TOE_DOWN = 18 * _DEGREE


def _room(character: Character, around: Surroundings, centre: complex, way: complex, floor: float) -> float:
    """Returns how far the body can go before something that is higher than a step stops it."""
    places = (centre + way * np.add.outer(_LOOKING, 1j * np.array([-0.12, 0, 0.12]))) * character.size
    levels = around.ground.heights(as_points(places) + (floor + 1.0 * character.size) * UP)
    levels = np.where(np.isfinite(levels), levels, floor)
    tops = around.tops(as_points(places) + (levels + 0.7 * character.size)[..., None] * UP)
    is_blocked = (tops > levels + 2 * _RISER * character.size).any(axis=1)
    return max(float(_LOOKING[is_blocked].min(initial=np.inf)) - _GIRTH, 0.02)


def _upset(character: Character, poses: Motion, push: Array, duration: float, around: Surroundings) -> Upset:
    size = character.size
    feet = footprints_under(character, poses)[-1]
    ground = around.heights(feet + 0.1 * size * UP)
    heights = np.where(poses.contacts[-1, FEET] | ~np.isfinite(ground), feet[:, 2], ground)
    centre = complex(as_places(character.centre_of_mass(poses))[-1]) / size
    velocity = velocity_of(character, poses) / character.tempo
    way = np.exp(1j * np.angle(velocity + complex(as_places(push)) * duration))
    return Upset(
        centre=centre,
        velocity=velocity,
        feet=as_places(feet) / size,
        heights=heights / size,
        planted=poses.contacts[-1, FEET],
        heading=float(stands_of(character, poses).headings[-1]),
        push=complex(as_places(push)),
        duration=duration,
        way=way,
        room=_room(character, around, centre, way, float(heights.min())),
    )


def _feet(character: Character, upset: Upset, plan: Recovery, poses: Motion, times: Array) -> tuple[Array, ...]:
    """Returns the (frame, side) ankles, turns of the feet, contacts and heights of the ground."""
    ankles = np.empty((len(times), 2, 3))
    turns = np.empty((len(times), 2, 3, 3))
    contacts = np.ones((len(times), 2), dtype=bool)
    arches = np.zeros((len(times), 2))
    levels = np.tile(upset.heights * character.size, (len(times), 1))
    for side, (leg, sole) in enumerate(zip(character.stance.legs, character.soles, strict=True)):
        turn = poses.turns[-1, leg[2]]
        flat = yaw(heading_of(turn))
        ankle = ankles_of(character, poses.heads())[-1, side]
        steps = [step for step in plan.steps if step.side == side]
        # A foot that rolls as the push comes is put down flat, unless it is about to leave.
        is_leaving = bool(steps) and steps[0].lifts * INTERVAL < _LAYING + 0.05
        laying = ramp(times, 0, _LAYING)[:, None] * (not is_leaving)
        lying = (as_points(upset.feet[side]) + upset.heights[side] * UP) * character.size + flat @ sole.ankle
        ankles[:, side] = mix(ankle, lying, laying)
        turns[:, side] = blend(np.broadcast_to(turn, (len(times), 3, 3)), flat, laying)
        for step in steps:
            shares = np.clip(
                (times - step.lifts * INTERVAL) / ((step.lands - step.lifts) * INTERVAL - _BOTH_DOWN / 2), 0, 1
            )
            way = (as_points(step.place) + step.height * UP) * character.size
            goal = yaw(upset.heading + (1 - 2 * side) * 10 * _DEGREE)
            way = way + goal @ sole.ankle - ankles[:, side]
            arch = (4 * shares * (1 - shares)) ** 1.5
            arches[:, side] += arch**0.5
            length = norm(way[-1])
            lift = _LIFT[0] * character.size + _LIFT[1] * length + 0.6 * abs(way[-1, 2])
            gone = ramp(shares, 0.03, 0.95)[:, None]
            ankles[:, side] += gone * way + np.outer(lift * arch, UP)
            turns[:, side] = blend(turns[:, side], goal, gone) @ pitch(
                _TOE_DOWN * arch * min(2 * length, 1) * (1 - shares)
            )
            levels[:, side] = mix(levels[:, side], step.height * character.size, gone[:, 0])
            contacts[:, side] &= (shares == 0) | (shares == 1)
    # A swinging foot goes round the other.
    apart = (ankles - ankles[:, ::-1]) * (1, 1, 0)
    lacking = np.maximum(_ROUND_A_LEG * character.size - norm(apart), 0) * arches
    ankles += unit(apart) * lacking[..., None]
    contacts[0] = upset.planted
    return ankles, turns, contacts, levels


def _sprung(drive: Array, seconds: float, interval: float, is_under_way: bool = False) -> Array:
    """Returns how a damped spring with this time constant follows the drive, from 0 unless it is under way."""
    kept = np.exp(-interval / seconds)
    first = drive[0] * is_under_way
    return first + lfilter([(1 - kept) ** 2], [1, -2 * kept, kept**2], drive - first)


def _upper_body(
    character: Character, motion: Motion, upset: Upset, speeds: Array, split: Array, times: Array, is_under_way: bool
) -> None:
    """Turns it in place. `speeds` are those of the plan, and `split` how far the left foot is ahead."""
    stance = character.stance
    interval = times[1]
    pushing = upset.push * np.clip(upset.duration / interval - np.arange(len(times)), 0, 1)
    shock = 0.27 * _sprung(pushing, 0.1, interval)  # it peaks at about the speed that the push gives
    shock /= np.maximum(np.abs(shock).max() / 1.3, 1)
    alarm = np.minimum(_sprung(np.abs(speeds) + np.abs(shock), 0.07, interval, is_under_way), 1.3)
    ahead = np.exp(1j * upset.heading)
    backward = np.clip(-(upset.way / ahead).real, 0, 1)

    def leaning(amounts: Array) -> Array:
        return from_vectors(cross(UP, as_points(amounts)))

    lean = _GIVE * shock + _STOOP * _sprung(alarm, 0.08 + 0.08 * backward, interval, is_under_way) * ahead
    lag = -0.5 * _GIVE * (shock - _sprung(shock, 0.08, interval))
    twist = yaw(-0.25 * split)
    motion.turns[:, 0] = leaning(0.35 * lean) @ twist @ motion.turns[:, 0]
    for at, part in enumerate(stance.spine, 1):
        share = at / len(stance.spine)
        motion.turns[:, part] = (
            leaning(mix(0.35, 1, share) * lean) @ yaw(-0.25 * split * (1 - share)) @ motion.turns[:, part]
        )
    for part in (part for part in (stance.neck, stance.head) if part >= 0):
        motion.turns[:, part] = leaning(0.6 * lean + 2 * lag) @ motion.turns[:, part]
    chest = leaning(0.6 * lean) @ yaw(upset.heading)
    for arm, out in zip(stance.arms, (1, -1), strict=False):
        toward = out * (upset.way / ahead).imag  # the arm on the far side goes highest, as a counterweight
        own = alarm if out * toward >= 0 else _sprung(alarm, 0.03, interval, is_under_way)
        swing = _FLUNG * own * (0.15 + 0.65 * backward + 0.2 * out * backward) - out * 0.7 * smooth(
            split, 0.05 / interval
        )
        spread = _FLUNG * own * (0.95 - 0.35 * toward - 0.15 * out)
        fling = chest @ pitch(-swing) @ roll(out * spread) @ yaw(-upset.heading)
        elbow = from_vectors(-(0.6 - 0.15 * out) * own[:, None] * motion.turns[:, arm[0], :, 1])
        motion.turns[:, arm[0]] = fling @ motion.turns[:, arm[0]]
        motion.turns[:, list(arm[1:])] = (fling @ elbow)[:, None] @ motion.turns[:, list(arm[1:])]


def _footing(character: Character, around: Surroundings, heading: float, places: Array, others: Array) -> Array:
    """As `recovering.Footing`."""
    ends = (places[:, None] + np.exp(1j * heading) * np.array([-0.1, 0, 0.12])) * character.size
    heights = around.tops(as_points(ends) + ((others + _RISER) * character.size)[:, None, None] * UP) / character.size
    heights = np.where(np.isfinite(heights), heights, -1e3)
    is_sound = (np.abs(heights - heights[:, 1:2]) < _LEVEL).all(axis=1) & (np.abs(heights[:, 1] - others) < _RISER)
    return np.where(is_sound, heights[:, 1], np.nan)


def stagger(
    character: Character,
    style: Style,
    poses: Motion,
    push: Array,
    duration: float,
    around: Surroundings,
    is_under_way: bool,
) -> tuple[Motion, bool]:
    """Returns the motion from the last of two poses on, and whether it ends standing.

    `push` (xyz) is in m/s², as if on the centre of mass, and `duration` in seconds at reference size. If the stagger
    `is_under_way`, the poses are simulated ones.
    """
    if is_under_way:  # a foot that bears no weight may still be down
        speeds = norm(np.diff(ankles_of(character, poses.heads()), axis=0))[0] * poses.rate / character.tempo
        is_down = (sole_gaps(character, poses, around)[-1] < _ALL_BUT_DOWN * character.size) & (speeds < _RESTING)
        poses = replace(poses, contacts=poses.contacts | is_down)
    upset = _upset(character, poses, push, duration, around)
    plan = plan_recovery(upset, lambda places, others: _footing(character, around, upset.heading, places, others))
    interval = 1 / poses.rate / character.tempo
    known = np.arange(len(plan.path)) * INTERVAL
    times = np.arange(max(round(known[-1] / interval), 3) + 1) * interval
    path = np.interp(times, known, plan.path) + np.maximum(times - known[-1], 0) * plan.velocity
    ankles, feet, contacts, levels = _feet(character, upset, plan, poses, times)

    still = np.zeros(len(times), dtype=int)
    motion = replace(standing_pose(character, style).take(still), rate=poses.rate, contacts=contacts)
    motion = motion.moved(yaw(upset.heading), np.zeros(3))
    speeds = np.gradient(path) / interval
    split = (as_places(ankles[:, 0] - ankles[:, 1]) * np.exp(-1j * upset.heading)).real / character.size
    _upper_body(character, motion, upset, speeds, split, times, is_under_way)
    for side, leg in enumerate(character.stance.legs):
        turned = yaw(wrap(heading_of(feet[:, side]) - heading_of(motion.turns[:, leg[2]])) / 2)
        motion.turns[:, list(leg[:2])] = turned[:, None] @ motion.turns[:, list(leg[:2])]
        motion.turns[:, list(leg[2:])] = feet[:, side, None]

    crouch = _CROUCH * character.size * np.minimum(_sprung(np.abs(speeds), 0.08, interval, is_under_way), 1)
    heights = motion.root[:, 2] + smooth(levels.mean(axis=1), 0.1 / interval) - crouch
    centres = as_points(path) * character.size
    motion.root[:] = centres
    for _ in range(3):
        legs = (motion.root[:, None] + hip_offsets(character, motion.turns[:, 0]) - ankles)[..., :2]
        reach = np.sqrt(np.maximum((_LONGEST_LEG * character.leg) ** 2 - norm(legs) ** 2, (0.6 * character.leg) ** 2))
        excess = heights - (ankles[..., 2] + reach).min(axis=1)
        motion.root[:, 2] = heights - smoothest_over(excess, interval)
        move_ankles(character, motion, ankles)
        motion.root[:, :2] += (centres - character.centre_of_mass(motion))[:, :2]
    move_ankles(character, motion, ankles)
    return transition(character, motion, around, poses), plan.is_caught
