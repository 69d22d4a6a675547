"""Begins or ends a motion on a given pose, at that pose's speed, with planted feet staying planted.

The motion keeps playing, and its difference d from the pose dies away as

    d(t) = d(0) fade(t) + d'(0) t (1 - t / T)²

A foot that stands keeps its difference in place and heading until it is in the air. An end is a start played backward.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation

from ..arrays import UP, Array, norm, ramp, spans, unit
from ..character.model import Character
from ..ik.legs import ankles_of, knee_bends, move_ankles
from ..ik.two_bone import span
from ..rotations import from_vectors, heading_of, inverse, orthonormal, rotate, to_vectors, wrap, yaw
from ..world.terrain import Terrain
from .fairing import smoothest_above
from .flooring import keep_off_the_floor
from .model import FEET, Motion, chain
from .planting import Floors, plant_steadily
from .poses import footprints_under, is_upright

# Seconds, on a body of reference size.
_SHORTEST_FADE = 0.4
_LONGEST_FADE = 1.4
_FADE_PER_ROOT_METRE = 0.9  # times the root of the farthest way that a joint has to go
_COASTING = 0.28  # in which the body gives up the speed that it came with
_FOOT_FADE = 0.25  # in which a foot takes on the motion's tilt
_ALL_BUT_DOWN = 0.1  # a foot that stands does not lift again for a landing that is this near
_LANDING = 0.05  # the least that a foot in the air takes to come down
_MARGIN = 0.3  # planted again beyond what has changed

_FOOT_PUSH = 20.0  # m/s² that a swinging foot spends on making up its distance
_STUMBLING_PUSH = 70.0  # and one that lags far behind
_LAGGING = 0.55, 0.1  # in legs: from how far off it does, and how far off it may then land
_FARTHEST_HOLD = 0.6  # in legs: a foot that is farther off is carried along
_BULGE = 0.004  # in legs: of the skin, past the outlines
_CROUCHING = 0.3  # the cosine of the most that the pelvis tips in a body that has its weight on its feet
_KEPT_BEND = 0.8  # the share of its bend that a knee keeps at the least
_BACKWARD = slice(None, None, -1)


def transition(
    character: Character,
    motion: Motion,
    terrain: Terrain,
    start: Motion | None = None,
    end: Motion | None = None,
    seconds: float = 0.0,
) -> Motion:
    """Returns a planted motion whose first row is the last of `start`, and whose last row is the first of `end`.

    Both have two rows with contacts, which give the speeds. `seconds` is the least time that a change of pose takes.
    A change at the end leaves the first row alone, so a foot that takes no step has to be in its place already.
    """
    if start is not None:
        motion = _begun(character, motion, start, terrain, seconds, keeps_end=False)
    if end is not None and len(motion) > 1:
        backward = _begun(character, motion.take(_BACKWARD), end.take(_BACKWARD), terrain, seconds, keeps_end=True)
        motion = backward.take(_BACKWARD)
    return motion


def planted_between(character: Character, motion: Motion, terrain: Terrain) -> Motion:
    """Returns the motion planted, with its first and its last pose as they are."""
    if len(motion) < 3:
        return motion
    floors = replace(Floors.under(character, motion, terrain), keeps_ends=True)
    return with_ends_of(character, plant_steadily(character, motion, floors), motion)


def with_ends_of(character: Character, changed: Motion, given: Motion) -> Motion:
    """Returns `changed` with the first and the last pose of `given`."""
    for row in (0, -1):
        changed = _blended(character, changed, given.take(np.array([row])), 0.0, keeps_end=True)[0].take(_BACKWARD)
    return changed


def _begun(
    character: Character, motion: Motion, poses: Motion, terrain: Terrain, seconds: float, keeps_end: bool
) -> Motion:
    if len(motion) == 1:
        return poses.take(slice(-1, None))
    blended, changed = _blended(character, motion, poses, seconds, keeps_end)
    last = min(changed + round(_MARGIN * character.tempo * motion.rate), len(motion) - 1)
    part = blended.take(slice(last + 1))
    if not (is_upright(character, poses)[-1] and is_upright(character, motion.take(slice(1)))[0]):
        part = with_ends_of(character, _above_ground(character, part, terrain), part)
    part = planted_between(character, part, terrain)
    return chain([part, blended.take(slice(last, None))], character.stance.turns)


def _above_ground(character: Character, motion: Motion, terrain: Terrain) -> Motion:
    """Returns the motion with a body that rolls over or gets down kept out of the floor."""
    lowest = character.outline_points(motion.take(np.array([0, -1])))[..., 2].min()
    ground = terrain.heights(motion.root[:1])[0]
    floor = (ground if abs(lowest - ground) < 0.3 * character.leg else lowest) * UP
    level = motion.take(slice(None)).moved(np.eye(3), -floor)
    keep_off_the_floor(level, character, ankles_of(character, level.heads()))
    # A leg that rolls over is lifted whole, since its knee stays in the floor while its ankle does.
    is_free = ~level.contacts.any(axis=1)
    sunk = _BULGE * character.leg - character.outline_points(level)[..., 2].min(axis=(1, 2))
    level.root[:, 2] += smoothest_above(sunk, is_free, 1 / motion.rate / character.tempo) * is_free
    return level.moved(np.eye(3), floor)


def _blended(
    character: Character, motion: Motion, poses: Motion, seconds: float, keeps_end: bool
) -> tuple[Motion, int]:
    """Returns the motion begun on the last of `poses`, and the last row that has changed. One pose gives no speed."""
    own = _lead_in(motion).take(slice(-len(poses), None))
    times = np.arange(len(motion)) / motion.rate
    farthest = norm(poses.heads()[-1] - own.heads()[-1]).max() / character.size
    natural = np.clip(_FADE_PER_ROOT_METRE * np.sqrt(farthest), _SHORTEST_FADE, _LONGEST_FADE) * character.tempo
    seconds = min(max(seconds, natural), times[-1])
    fade = ramp(times, seconds, 0)
    coast = _coasting(times, min(_COASTING * character.tempo, times[-1])) * motion.rate

    parents = np.maximum(motion.skeleton.parents, 0)
    turns = _dying_turns(_local(poses) @ inverse(_local(own)), fade, coast) @ _local(motion)
    for part, parent in enumerate(parents[1:], 1):
        turns[:, part] = turns[:, parent] @ turns[:, part]
    offsets = None
    if poses.offsets is not None or motion.offsets is not None:
        offsets = motion.all_offsets() + _dying(poses.all_offsets()[-1:] - own.all_offsets()[-1:], fade, coast)
    result = replace(
        motion,
        root=motion.root + _dying(poses.root - own.root, fade, coast),
        turns=orthonormal(turns),  # or the rounding of a state would grow with each joint, and each blend
        contacts=motion.contacts.copy(),
        offsets=offsets,
        details=_faded_details(character, motion, poses, fade),
    )
    changed = int(np.count_nonzero(fade + coast))
    if (_is_on_feet(character, poses) and _is_on_feet(character, own)) or farthest < _FARTHEST_HOLD:
        changed = max(changed, _steer_feet(character, result, motion, poses, own, keeps_end))
    else:
        result.contacts[:changed, FEET] = False
    result.root[0] = poses.root[-1]
    result.turns[0] = poses.turns[-1]
    result.contacts[0, FEET] = poses.contacts[-1, FEET]
    return result, changed


def _is_on_feet(character: Character, poses: Motion) -> bool:
    """Of the last pose, which may be a crouch."""
    is_crouching = poses.contacts[-1, FEET].all() and poses.turns[-1, 0, 2, 2] > _CROUCHING
    return bool(is_crouching or is_upright(character, poses)[-1])


def _lead_in(motion: Motion) -> Motion:
    """Returns the row that would come before the first, and the first."""
    weights = np.array([3.0, -3.0, 1.0] if len(motion) > 2 else [2.0, -1.0])
    result = motion.take(np.zeros(2, dtype=int))
    result.root[0] = weights @ motion.root[:3]
    result.turns[0] = orthonormal(np.tensordot(weights, motion.turns[:3], 1))
    return result


def _local(motion: Motion) -> Array:
    """Returns the (frame, part, 3, 3) turns as each parent sees them."""
    turns = inverse(motion.turns[:, np.maximum(motion.skeleton.parents, 0)]) @ motion.turns
    turns[:, 0] = motion.turns[:, 0]
    return turns


def _coasting(times: Array, seconds: float) -> Array:
    return times * np.maximum(1 - times / seconds, 0) ** 2


def _dying(differences: Array, fade: Array, coast: Array) -> Array:
    """Returns d(t) from its one or two last values. `coast` is in frames."""
    return np.multiply.outer(fade, differences[-1]) + np.multiply.outer(coast, differences[-1] - differences[0])


def _dying_turns(differences: Array, fade: Array, coast: Array) -> Array:
    """As `_dying`, for rotations."""
    count = np.count_nonzero(fade + coast)
    result = np.tile(np.eye(3), (len(fade), *differences.shape[1:-2], 1, 1))
    spins = np.multiply.outer(coast[:count], to_vectors(differences[-1] @ inverse(differences[0])))
    result[:count] = from_vectors(spins) @ from_vectors(np.multiply.outer(fade[:count], to_vectors(differences[-1])))
    return result


def _faded_details(character: Character, motion: Motion, poses: Motion, fade: Array) -> dict[int, Array]:
    relaxed = character.stance.turns
    details = dict(motion.details)
    for bone in sorted({*motion.details, *poses.details}):
        own = motion.details.get(bone, relaxed[bone][None])
        difference = poses.details.get(bone, relaxed[bone][None])[-1:] @ inverse(own[0])
        if np.abs(difference - np.eye(3)).max() > 1e-5:
            details[bone] = _dying_turns(difference, fade, 0 * fade) @ own
    return details


def _steer_feet(
    character: Character, result: Motion, motion: Motion, poses: Motion, own: Motion, keeps_end: bool
) -> int:
    """Gives the feet of `result` their own way from `poses` into `motion`. Returns the last row that has changed."""
    times = np.arange(len(motion)) / motion.rate
    ankles = ankles_of(character, motion.heads())
    places = footprints_under(character, motion)
    shifts = (footprints_under(character, poses)[-1] - places[0]) * (1, 1, 0)
    given_ankles = ankles_of(character, poses.heads())
    own_ankles = ankles_of(character, own.heads())
    result.contacts[:, FEET] = _contacts_after(character, motion, poses)
    changed = 0
    for side, leg in enumerate(character.stance.legs):
        foot = list(leg[2:])
        twist = float(wrap(heading_of(poses.turns[-1, leg[2]]) - heading_of(motion.turns[0, leg[2]])))
        levers = rotate(yaw(twist), own_ankles[:, side] - places[0, side])
        left_over = given_ankles[:, side] - (places[0, side] + shifts[side] + levers)
        seconds = max(_FOOT_FADE * character.tempo, float(np.sqrt(6 * norm(left_over[-1]) / _FOOT_PUSH)))
        planted = result.contacts[:, side]
        if not planted[0] and planted.any():  # it is itself again by the time that it lands
            seconds = min(seconds, max(float(times[planted.argmax()]), 0.5 * _FOOT_FADE * character.tempo))
        fade = ramp(times, min(seconds, times[-1]), 0)
        coast = _coasting(times, min(seconds, times[-1])) * motion.rate

        distance = float(norm(shifts[side]) + 0.5 * abs(twist) * character.soles[side].length)
        if distance > _FARTHEST_HOLD * character.leg and planted[0]:
            planted[1:-1] &= times[1:-1] >= np.sqrt(6 * distance / _FOOT_PUSH)
        held = _held(planted, distance, motion.rate, keeps_end, _owed(character, distance) * (not planted[0]))
        twists = yaw(held * twist)
        ankles[:, side] = (
            places[:, side]
            + np.outer(held, shifts[side])
            + rotate(twists, ankles[:, side] - places[:, side])
            + _dying(left_over, fade, coast)
        )
        tilts = _dying_turns(poses.turns[:, foot] @ inverse(yaw(twist) @ own.turns[:, foot]), fade, coast)
        result.turns[:, foot] = tilts @ twists[:, None] @ motion.turns[:, foot]
        changed = max(changed, int(np.count_nonzero(held + fade)))
    _reach(character, result, ankles, knee_bends(character, motion), changed, keeps_end)
    return changed


def _contacts_after(character: Character, motion: Motion, poses: Motion) -> Array:
    """Returns the motion's (frame, side) contacts as they go on from the pose's. A walk stays on the ground."""
    contacts = motion.contacts[:, FEET].copy()
    given = poses.contacts[-1, FEET]
    times = np.arange(len(motion) - 1) / motion.rate
    misses = norm(ankles_of(character, poses.heads())[-1] - ankles_of(character, motion.take(slice(1)).heads())[0])
    for side in range(2):
        if contacts[0, side] and not given[side]:  # it has yet to come down
            # It cannot wait for long after the other has to lift. What it misses by then, its next swing makes up.
            lifts = np.flatnonzero(~motion.contacts[:, 1 - side]).min(initial=len(motion) + 1)
            latest = max((lifts - 1.5) / motion.rate, _LANDING * character.tempo) if given[1 - side] else np.inf
            latest = max(latest, np.sqrt(6 * _owed(character, misses[side]) / _STUMBLING_PUSH))
            contacts[:-1, side] &= times > min(np.sqrt(6 * misses[side] / _FOOT_PUSH), latest)
        elif given[side] and contacts[: round(_ALL_BUT_DOWN * character.tempo * motion.rate) + 1, side].any():
            contacts[: contacts[:, side].argmax(), side] = True
    contacts[0] = given
    stumbles = any(_owed(character, miss) for miss in misses[~given & motion.contacts[0, FEET]])
    for start, stop in spans(~contacts.any(axis=1) & motion.contacts[:, FEET].any(axis=1)):
        if start and not stumbles:
            contacts[start : stop + 1] |= contacts[start - 1]
    return contacts


def _reach(
    character: Character, motion: Motion, ankles: Array, own_bends: Array, changed: int, keeps_end: bool
) -> None:
    """Puts the ankles there with no knee locking: the pelvis sinks for a foot that stands, and any other gives way."""
    heads = motion.heads()
    hips, knees, feet = (heads[:, [leg[joint] for leg in character.stance.legs]] for joint in range(3))
    bends = knee_bends(character, motion)
    bends = np.maximum(bends, np.minimum(own_bends, bends[0]))
    longest = span(norm(knees - hips), norm(feet - knees), _KEPT_BEND * bends)
    legs = hips - ankles
    too_high = legs[..., 2] - np.sqrt(np.maximum(longest**2 - norm(legs[..., :2]) ** 2, (0.5 * longest) ** 2))
    stands = binary_dilation(motion.contacts[:, FEET], np.ones((3, 1))) & (legs[..., 2] > 0.5 * longest)
    # Rows beyond either end keep the speed there.
    margin = round(0.5 * _MARGIN * character.tempo * motion.rate)
    needed = np.pad(np.where(stands, too_high, -1.0).max(axis=1), (1, margin), mode="edge")
    if needed.max() > 0:
        rows = np.arange(len(needed)) - 1
        is_free = (rows > 0) & (rows < min(changed + margin, len(motion) - 1 if keeps_end else np.inf))
        drop = (smoothest_above(needed, is_free, 1 / motion.rate / character.tempo) * is_free)[1 : len(motion) + 1]
        motion.root[:, 2] -= drop
        legs[..., 2] -= drop[:, None]
    excess = np.maximum(norm(legs) - longest, 0) * ~stands
    move_ankles(character, motion, ankles + unit(legs) * excess[..., None])


def _owed(character: Character, distance: float) -> float:
    """Returns how much of this a foot in the air must make up before it lands, or the body would sink to reach it."""
    return distance - _LAGGING[1] * character.leg if distance > _LAGGING[0] * character.leg else 0.0


def _held(planted: Array, distance: float, rate: float, keeps_end: bool, owed: float) -> Array:
    """Returns the (frame) share of its distance that a foot still has. Each swing makes up what it has time for."""
    rows = np.arange(len(planted))
    swings = spans(~planted)
    if not len(swings):
        return ramp(rows, rows[-1], 0) if keeps_end else np.ones(len(rows))
    held = np.zeros(len(rows))
    remaining = 1.0
    for start, stop in swings:
        lifts = max(start - 1, 0)
        lands = max(min(stop, rows[-1]), lifts + 1)
        in_time = max(_FOOT_PUSH * ((lands - lifts) / rate) ** 2 / 6, owed)
        made_up = min(remaining, in_time / max(distance, 1e-9))
        if keeps_end and start == swings[-1, 0]:
            made_up = remaining
        held += made_up * ramp(rows, lands, lifts)
        remaining -= made_up
        if remaining <= 0:
            break
    return held + remaining
