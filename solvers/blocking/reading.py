"""Reads off each key pose which feet are down, and how far through a step it is."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, mix, norm, ramp
from ..character.model import Character
from ..footprints.layout import standing_pair
from ..footprints.pace import nearest_paces, standing_width
from ..footprints.prints import Gait
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..ik.legs import ankles_of, knee_bends
from ..motion.contacts import sole_gaps
from ..motion.model import FEET, Motion
from ..motion.poses import footprints_under
from ..motion.track import as_places, as_points
from ..rotations import heading_of, inverse, tip_of, to_vectors, wrap, yaw
from .model import SAME_PLACE, SAME_TURN, Blocked, Moment, Underfoot

# In legs.
_TOUCHING = 0.005
_ALL_BUT_DOWN = 0.035  # a foot that is posed this near the ground is meant to be on it, unless it is swinging
_HOVERING = 0.18  # and a stand that is this near it
_RESTING = 0.08  # the most that a seat or a knee is above what bears it
_SEATED = 0.3  # hips that are this near over an obstacle sit on it, however far the body leans
_LYING = 0.3  # hips that are lower than this bear the weight
_LOW = 0.8  # and hips lower than this over the ankles are not walking
_CROUCHED = 0.92
_SAME_SHAPE = 0.12
_STRIDING = 0.33  # feet that are farther apart along the way are in a stride
_STEPPING = 0.4
_BEHIND = 0.07  # how far the hips are behind the middles of the feet
_AT_HAND = 1.3  # a body that is borne gets up onto prints that are this near
_STRETCHED = 1.05  # of its standing height: where the centre of mass is as the toes leave the ground

# Metres per second on a body of reference size.
TRAVELLING = 0.25
_WALKING = 0.9
RUNNING = 2.05

# How far through its time on so many feet a pose is, when it runs and when it walks. The terms are 1, how far ahead of
# the hips the foot that landed last is and the other, and how far each is tipped down. Least squares on captures.
_PROGRESS = {
    (False, 2): np.array([0.19, 0.34, -0.17, 1.05, 0.9]),
    (False, 1): np.array([0.54, -0.43, 0.41, 0.0, 0.0]),
    (True, 1): np.array([0.62, -0.83, 0.51, 0.0, 0.0]),
    (True, 0): np.array([0.0, -0.46, 0.89, 0.0, 0.0]),
}
_LEAST_PROGRESS = [0.01, 0.05, 0.12, 0.2], [0.06, 0.18, 0.38, 0.5]  # by the height of the foot, in legs
_FLAT = np.radians(9)
_KNEES_ALIKE = np.radians(10)
_PIVOT = np.radians(25)  # a foot with its heel up may turn so far on its ball
_QUICKEST_SWING = 0.15  # seconds on a body of reference size: with less time than this, a near foot is dragged
_TWO_STEPS = 0.9
_HOP = 1.1  # a stand just over the floor is a hop only if the poses on both sides are this near
_DRAGGED = 0.15  # in legs


def moments_of(blocked: Blocked, character: Character, style: Style, terrain: Underfoot, rate: float) -> list[Moment]:
    """They have no speed yet."""
    poses, leg = blocked.poses, character.leg
    times = blocked.frames / rate
    feet = footprints_under(character, poses)
    turns = poses.turns[:, [limb[2] for limb in character.stance.legs]]
    toes = heading_of(turns)
    gaps = sole_gaps(character, poses, terrain)
    is_flat = turns[..., 2, 2] > np.cos(_FLAT)
    stayed = _stayed(character, poses, feet, turns, times)
    speeds = np.abs(np.diff(as_places(poses.root))) / np.diff(times) / character.tempo
    goes_on = np.minimum(np.r_[0, speeds], np.r_[speeds, 0]) > _WALKING
    speeds = np.maximum(np.r_[0, speeds], np.r_[speeds, 0])
    is_alike = np.ptp(knee_bends(character, poses), axis=1) < _KNEES_ALIKE
    is_alike &= norm(feet[:, 0] - feet[:, 1]) < _STEPPING * leg
    is_alike &= ~goes_on
    is_still = (is_flat & is_alike[:, None]) | stayed | np.roll(stayed, -1, axis=0) | (speeds < TRAVELLING)[:, None]
    down = gaps < np.where(is_still, _ALL_BUT_DOWN, _TOUCHING) * leg
    down |= (gaps == gaps.min(axis=1, keepdims=True)) & (gaps < _ALL_BUT_DOWN * leg) & (speeds < RUNNING)[:, None]
    is_in_a_hop = np.maximum(np.r_[np.inf, np.diff(times)], np.r_[np.diff(times), np.inf]) < _HOP * character.tempo
    down |= (is_flat.all(axis=1) & is_alike & ~is_in_a_hop & (gaps.max(axis=1) < _HOVERING * leg))[:, None]
    marks = blocked.marks[:, FEET]
    down = (down | (marks > 0)) & (marks >= 0)
    # The one foot that it stands on in both swivels or is dragged, if there is no time for two steps.
    is_alone = (down & ~down[:, ::-1])[1:] & (down & ~down[:, ::-1])[:-1]
    is_alone &= (np.diff(times) < _TWO_STEPS * character.tempo)[:, None] & (
        norm(np.diff(feet, axis=0)) < _DRAGGED * leg
    )
    stayed[1:] = (stayed[1:] | is_alone | ((marks[1:] > 0) & (marks[:-1] > 0))) & down[1:] & down[:-1]
    feet[..., 2] = np.where(marks > 0, feet[..., 2], terrain.under(feet, 0.2 * leg))
    is_borne = _borne(character, poses, down, terrain, times) | (marks < 0).all(axis=1)

    headings = np.angle(2 * np.exp(1j * heading_of(poses.turns[:, 0])) + (np.exp(1j * toes) * down).sum(axis=1))
    hips = as_places(poses.root) + _BEHIND * leg * np.exp(1j * headings)
    middles = as_places(feet).mean(axis=1)
    height = (poses.root[:, 2] - ankles_of(character, poses.heads())[..., 2].min(axis=1)) / leg
    is_low = height < _LOW
    is_over_feet = np.abs(as_places(character.centre_of_mass(poses)) - middles) < _STRIDING * leg
    is_over_feet &= poses.root[:, 2] - terrain.obstacles.heights(poses.root) > _SEATED * leg
    standing = standing_pose(character, style)
    heights = character.centre_of_mass(poses)[:, 2] - _STRETCHED * character.centre_of_mass(standing)[0, 2]
    shapes = (poses.heads() - poses.root[:, None]) @ yaw(headings)
    repeats = np.r_[False, norm(np.diff(shapes, axis=0)).max(axis=1) < _SAME_SHAPE * leg]
    moments = [
        Moment(
            time=float(times[key]),
            place=complex(middles[key] if down[key].all() or (is_low[key] and down[key].any()) else hips[key]),
            heading=float(headings[key]),
            down=down[key],
            feet=feet[key],
            toes=toes[key],
            stayed=stayed[key],
            stands=bool((down[key] & is_flat[key]).all()),
            lifted=float(gaps[key].max()),
            is_low=bool(is_low[key] and down[key].any() and speeds[key] < RUNNING),
            is_crouched=bool(height[key] < _CROUCHED and is_over_feet[key]),
            repeats=bool(repeats[key]),
            flight=np.nan if down[key].any() else float(heights[key]),
            is_posed=True,
        )
        for key in range(len(times))
    ]
    return _with_notional_prints(moments, is_borne, character)


def _stayed(character: Character, poses: Motion, feet: Array, turns: Array, times: Array) -> Array:
    """Returns (key, side): the foot is where it was in the key before, though it may have rolled."""
    moves = norm(np.diff(feet, axis=0)[..., :2])
    is_rolled = np.abs(tip_of(turns)) > _FLAT
    is_rolled = is_rolled[1:] | is_rolled[:-1]
    is_same = norm(np.diff(ankles_of(character, poses.heads()), axis=0)) < SAME_PLACE * character.size
    is_same &= norm(to_vectors(turns[1:] @ inverse(turns[:-1]))) < SAME_TURN
    twists = np.abs(wrap(np.diff(heading_of(turns), axis=0)))
    slack = SAME_PLACE * character.size + is_rolled * twists * character.soles[0].tread
    is_same |= (moves < slack) & (twists < np.where(is_rolled, _PIVOT, SAME_TURN))
    is_same |= (np.diff(times) < _QUICKEST_SWING * character.tempo)[:, None] & (moves < _DRAGGED * character.leg)
    return np.vstack([np.zeros(2, dtype=bool), is_same])


def _borne(character: Character, poses: Motion, down: Array, terrain: Underfoot, times: Array) -> Array:
    """Returns the keys in which the body lies, sits with its feet up, or hangs."""
    leg = character.leg
    skin = character.outline_points(poses)
    lowest = np.take_along_axis(skin, skin[..., 2].argmin(axis=2)[..., None, None], axis=2)[:, :, 0]
    others = [part for part, kind in enumerate(poses.skeleton.names) if kind not in ("foot", "shin")]
    gaps = lowest[:, others, 2] - terrain.heights(lowest[:, others] + (0, 0, 0.1 * leg))
    is_up = ~down.any(axis=1)
    # Nothing that is thrown is in the same place twice running.
    hangs = is_up[1:] & is_up[:-1] & (norm(np.diff(poses.root, axis=0)) < 0.1 * leg * np.diff(times) / character.tempo)
    lies = poses.root[:, 2] - terrain.ground.heights(poses.root) < _LYING * leg
    return lies | (is_up & ((gaps.min(axis=1) < _RESTING * leg) | np.r_[False, hangs] | np.r_[hangs, False]))


def _with_notional_prints(moments: list[Moment], is_borne: Array, character: Character) -> list[Moment]:
    """A body that is borne takes no step, so it has the prints of the moment before, or after, if those are near."""
    both = np.ones(2, dtype=bool)
    for key in np.flatnonzero(is_borne).tolist():
        own = moments[key]
        later = (each for each, borne in zip(moments[key:], is_borne[key:], strict=True) if not borne)
        models = [*moments[key - 1 : key], *[next(later, own)]]
        near = (each for each in models if each.down.all() and abs(each.place - own.place) < _AT_HAND * character.leg)
        model = next(near, own)
        if model is own:
            pair = standing_pair(own.point, own.heading, standing_width(character))
            model = replace(own, feet=pair.positions, toes=pair.headings)
        moments[key] = replace(
            model, time=own.time, down=both, stands=True, is_low=True, is_borne=True, flight=np.nan, takes_off=False
        )
    for key in range(1, len(moments)):
        before, own = moments[key - 1 : key + 1]
        if before.is_borne or own.is_borne:
            moments[key] = replace(own, stayed=before.down & own.down & (norm(own.feet - before.feet) < 1e-9))
    return moments


def under_way(moments: list[Moment], legs: list[tuple[complex, complex]], character: Character) -> list[Moment]:
    """Gives them their speeds. `legs` has the mean velocity between each two, the way that it leaves and arrives."""
    count = len(moments)
    ways = [(legs[key - 1][1] if key else None, legs[key][0] if key < count - 1 else None) for key in range(count)]
    stands = [_stands(moments, key, ways[key], character) for key in range(count)]
    result = []
    for key, moment in enumerate(moments):
        velocity = 0j
        if not stands[key]:
            around = [(way, other) for way, other in zip(ways[key], (key - 1, key + 1), strict=True) if way is not None]
            # It is faster than its mean where it has come from a stand, or goes to one.
            means = np.array([way * (1.45 if stands[other] else 1.0) for way, other in around])
            weights = np.array([1 / abs(moments[other].time - moment.time) for _, other in around])
            velocity = _velocity(means, weights, moment.heading, character)
        result.append(replace(moment, velocity=velocity, stands=stands[key]))
    return result


def _stands(moments: list[Moment], key: int, ways: tuple[complex | None, complex | None], character: Character) -> bool:
    moment = moments[key]
    if not moment.down.all():
        return False
    known = [way for way in ways if way is not None]
    if moment.is_low or any(each.stayed.all() for each in moments[key : key + 2]) or not known:
        return True
    way = sum(known)
    apart = complex(np.subtract(*as_places(moment.feet))) - 1j * np.exp(1j * moment.heading) * standing_width(character)
    is_striding = abs((apart * np.conj(way)).real) > _STRIDING * character.leg * abs(way)
    goes_on = min(map(abs, known)) > TRAVELLING * character.tempo
    return not (goes_on and is_striding and (len(known) == 2 or not moment.stands))


def _velocity(means: Array, weights: Array, heading: float, character: Character) -> complex:
    velocity = np.average(means, weights=weights)
    speed = min(np.average(np.abs(means), weights=weights), 1.25 * abs(velocity), 3 * np.abs(means).min() + 0.3)
    # A body that faces about the way that it goes shows that way better than the far poses do.
    aside = float(wrap(np.array(heading - np.angle(velocity))))
    trust = 0.6 * ramp(abs(aside), 1.2, 0.7) * ramp(abs(aside), 0.1, 0.3) * ramp(speed / character.tempo, 0.3, 0.8)
    return complex(speed * np.exp(1j * (np.angle(velocity) + trust * aside)))


def in_its_step(moment: Moment, pose: Motion, character: Character, style: Style) -> Moment:
    """Finds which foot has landed last, and how long ago, from where `pose` has the hips and the feet."""
    if moment.stands:
        return moment
    speed = abs(moment.velocity)
    way = moment.velocity / speed if speed > 1e-6 else np.exp(1j * moment.heading)
    ahead = ((as_places(moment.feet) - as_places(pose.root[0])) * np.conj(way)).real
    count = moment.down.sum()
    last = int(moment.down.argmax() if count == 1 else ahead.argmax() if count else ahead.argmin())
    is_running = speed > RUNNING * character.tempo
    unit = character.size if is_running else nearest_paces(character, style, Gait.WALK, speed + 1e-3)[Gait.WALK].step
    tips = tip_of(pose.turns[0, [leg[2] for leg in character.stance.legs]])
    cues = np.r_[1, ahead[[last, 1 - last]] / unit, tips[[last, 1 - last]]]
    progress = cues @ _PROGRESS[count == 0 or (is_running and count == 1), count] if speed > TRAVELLING else 0.5
    return at_progress(replace(moment, last=last), progress, character)


def at_progress(moment: Moment, progress: float, character: Character) -> Moment:
    """A walker's foot that is high off the ground has not just left it, nor is it about to land."""
    is_swinging = moment.down.sum() == 1 and abs(moment.velocity) < RUNNING * character.tempo
    least = np.interp(moment.lifted * is_swinging / character.leg, *_LEAST_PROGRESS)
    return replace(moment, progress=float(np.clip(progress, least, 1 - least)))


def passed_after(swung: float) -> float:
    """About the share of its way that a walker's foot has come after this share of its swing's time."""
    return float(mix(ramp(swung, 0, 1), swung, 0.2))


def swung_for(passed: float) -> float:
    shares = np.linspace(0, 1, 21)
    return float(np.interp(passed, mix(ramp(shares, 0, 1), shares, 0.2), shares))


def standing_at(time: float, place: complex, level: float, heading: float, character: Character) -> Moment:
    pair = standing_pair(as_points(place) + (0, 0, level), heading, standing_width(character))
    return Moment(time, place, heading, np.ones(2, dtype=bool), pair.positions, pair.headings)
