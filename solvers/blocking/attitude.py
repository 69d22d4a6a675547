"""Carries the key poses through plain steps: how each differs from those steps on its frame is eased into the next."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Array, norm, ramp, smooth
from ..character.model import Character
from ..motion.easing import Easing
from ..motion.idling import idle
from ..motion.model import Motion
from ..rotations import blend, from_vectors, inverse, orthonormal, pitch, rotate, tip_of, to_vectors, yaw
from .model import Blocked, Moment

# Seconds on a body of reference size.
_LAGS = {"head": 0.05, "upper_arm": 0.02, "forearm": 0.045, "hand": 0.08}
_MEAN_ARM = 0.4  # over which an arm's swing is averaged away
_RISING = 1.0
_STEPPING_OFF = 0.15  # for which it still rises once a foot has left
_WAKING = 0.5  # in which a hold comes to life

_SWINGS = np.radians(65), np.radians(38)  # an arm that is posed this far off its swing has none, and all of it
_HELD = 0.025  # in legs: no joint moves more in a hold
_LEAST_RISING = 0.75  # of the usual time
_LIFE = 0.45  # of a waiting body's, since the pose is the animator's
_BOW = np.radians(32)  # of the trunk, half way out of a seat


def local_turns(motion: Motion, headings: Array) -> Array:
    """Returns the (row, part, 3, 3) turns against each parent, and the pelvis's against the heading."""
    turns = inverse(motion.turns[:, np.maximum(motion.skeleton.parents, 0)]) @ motion.turns
    turns[:, 0] = yaw(-headings) @ motion.turns[:, 0]
    return turns


def world_turns(local: Array, parents: tuple[int, ...], headings: Array) -> Array:
    turns = local.copy()
    turns[:, 0] = yaw(headings) @ local[:, 0]
    for part, parent in enumerate(parents[1:], 1):
        turns[:, part] = turns[:, parent] @ turns[:, part]
    return turns


def holds_in(poses: Motion, leg: float) -> Array:
    """Returns for each key but the last whether the next is the same pose."""
    return norm(np.diff(poses.heads(), axis=0)).max(axis=1) < _HELD * leg


def with_attitude(
    character: Character, steps: Motion, headings: Array, blocked: Blocked, rows: Array, moments: list[Moment]
) -> Motion:
    """`rows` are those of the keys, and `moments` those of the whole ones. The feet are not yet where they belong."""
    stance, poses, count = character.stance, blocked.poses, len(steps)
    second = character.tempo * steps.rate
    wanted = local_turns(poses, headings[rows])
    local = _with_posed_arms(character, local_turns(steps, headings), wanted, rows, second)
    differences = wanted @ inverse(local[rows])
    shifts = rotate(yaw(-headings[rows]), poses.root - steps.root[rows])[:, None]

    whole = np.flatnonzero(blocked.is_whole)
    walking, models = _walking_rows(moments, rows[whole], steps.contacts, second)
    lower = [0, *(part for leg in stance.legs for part in leg)]
    upper = [part for part in range(len(stance.figure)) if part not in lower]
    holds = holds_in(poses, character.leg)
    lags = np.array([_LAGS.get(stance.figure.names[part], 0.0) * second for part in upper])

    def knots(keys: Array, values: Array, nothing: Array) -> tuple[Array, Array, Array]:
        """Adds the rows between which it walks upright, with the attitude of the pose that does, or with none."""
        own = np.concatenate([values[whole], np.broadcast_to(nothing, values[:1].shape)])[models]
        is_new = ~np.isin(walking, rows[keys])
        every = np.r_[rows[keys], walking[is_new]]
        order = every.argsort()
        return every[order], np.concatenate([values[keys], own[is_new]])[order], order

    at, values, _ = knots(whole, differences[:, lower], np.eye(3))
    local[:, lower] = Easing(at, count).turns(values) @ local[:, lower]
    at, values, _ = knots(whole, shifts, np.zeros(3))
    root = steps.root + rotate(yaw(headings), Easing(at, count).vectors(values)[:, 0])
    at, values, order = knots(np.arange(len(rows)), differences[:, upper], np.eye(3))
    rests = np.pad(np.r_[holds, False] | np.r_[False, holds], (0, len(at) - len(rows)))[order]
    local[:, upper] = Easing(at, count, lags, rests).turns(values) @ local[:, upper]

    _bow(character, local, moments, rows[whole], walking, second)
    for key in np.flatnonzero(holds):
        span = slice(rows[key], rows[key + 1] + 1)
        moment = moments[np.searchsorted(whole, key, side="right") - 1]
        _enliven(character, poses.take([key]), not moment.is_low, local[span], root[span], headings[span], steps.rate)
    easing = Easing(rows, count)
    bones = list(poses.details)
    details = easing.turns(np.stack([poses.details[bone] for bone in bones], axis=1)) if bones else None
    return replace(
        steps,
        root=root,
        turns=world_turns(local, stance.figure.parents, headings),
        offsets=easing.vectors(poses.all_offsets()),
        details={} if details is None else dict(zip(bones, details.swapaxes(0, 1), strict=True)),
    )


def _with_posed_arms(character: Character, local: Array, wanted: Array, rows: Array, second: float) -> Array:
    """Takes the swing out of an arm that is posed to do something else."""
    mean = smooth(local[:, [part for arm in character.stance.arms for part in arm]], _MEAN_ARM * second)
    for side, arm in enumerate(map(list, character.stance.arms)):
        off = norm(to_vectors(wanted[:, arm[:2]] @ inverse(local[rows][:, arm[:2]]))).max(axis=1)
        shares = Easing(rows, len(local)).vectors(1 - ramp(off, *_SWINGS)[:, None, None]).clip(0, 1)
        if shares.any():
            local[:, arm] = blend(local[:, arm], orthonormal(mean[:, 3 * side : 3 * side + 3]), shares)
    return local


def _walking_rows(moments: list[Moment], rows: Array, contacts: Array, second: float) -> tuple[Array, Array]:
    """Returns the rows by which a low body has risen to walk, or from which it goes down, and the key to walk as.

    That is the one after the last for a body that walks from one seat to another.
    """
    found = []
    for key, (a, b) in enumerate(pairwise(moments)):
        first, last = rows[key : key + 2]
        is_far = abs(b.place - a.place) > 0.5 and not (a.is_crouched and b.is_crouched and a.is_low and b.is_low)
        rising = round(_RISING * second)
        stepping = first + np.flatnonzero(~contacts[first:last].all(axis=1))
        if is_far and len(stepping) and last - first > rising * (0.5 + a.is_low + b.is_low):
            model = len(moments) if a.is_low and b.is_low else key + a.is_low
            late = round(_STEPPING_OFF * second)
            risen = np.clip(stepping[0] + late, first + _LEAST_RISING * rising, first + rising)
            sinks = np.clip(stepping[-1] - late, last - rising, last - _LEAST_RISING * rising)
            found += [(risen, model)] * a.is_low + [(sinks, model)] * b.is_low
    walking, models = np.array(found, dtype=int).reshape(-1, 2).T
    return walking, models


def _bow(character: Character, local: Array, moments: list[Moment], rows: Array, walking: Array, second: float) -> None:
    """The trunk leans over the feet on its way into a seat and out of it, in place."""
    stance = character.stance
    seated = [each.is_low and not (each.is_crouched or each.is_borne) for each in moments]
    knots = np.union1d(rows, walking)
    is_seated = np.isin(knots, rows[seated])
    for at in np.flatnonzero(np.diff(is_seated)):
        first, last = knots[at : at + 2]
        span = slice(first, last + 1)
        chest = np.linalg.multi_dot([np.eye(3), *local[(first + last) // 2, [0, *stance.spine]]])
        more = max(_BOW - tip_of(chest), 0) * ramp((last - first) / second, 0.3, 0.8)
        angles = more * np.sin(np.linspace(0, np.pi, last - first + 1)) ** 2
        local[span, 0] = pitch(0.7 * angles) @ local[span, 0]
        for part, share in [*((each, 0.3) for each in stance.spine[:1]), (stance.head, -0.5)]:
            local[span, part] = pitch(share * angles * (part >= 0)) @ local[span, part]
        for part, share in (*((leg[0], -0.7) for leg in stance.legs), *((arm[0], -0.8) for arm in stance.arms)):
            local[span, part] = pitch(share * angles) @ local[span, part]


def _enliven(
    character: Character, pose: Motion, stands: bool, local: Array, root: Array, headings: Array, rate: float
) -> None:
    """Adds the life of a waiting body to the rows of a hold, in place."""
    rows = np.arange(len(root))
    waking = min(_WAKING * character.tempo * rate, rows[-1] / 2)
    shares = _LIFE * ramp(np.minimum(rows, rows[::-1]), 0, waking)
    alive = idle(character, pose, rows[-1], rate, stands, dies_away=False)
    turns = local_turns(alive, headings)
    local[:] = from_vectors(to_vectors(turns @ inverse(turns[0])) * shares[:, None, None]) @ local
    root += (alive.root - alive.root[0]) * shares[:, None]
