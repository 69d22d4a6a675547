"""Bends the tracks of a plan until each limb reaches its holds and no skin is in a solid.

The unknowns are smooth offsets over time. Gauss-Newton steps minimise

    Σ w (x² + τ⁴ ẍ²) + Σ k min(gap, 0)²

where a gap is a part's distance from a solid, or a joint's from its limit. A sample's gaps depend on that sample alone,
and a limb's on no other limb, so eleven poses give all the derivatives, and each step is a banded solve.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import solveh_banded

from ..arrays import Array, angle_between, dot, mix, norm, ramp
from ..character.build import with_open_hands
from ..character.flesh import padded
from ..character.model import Character
from ..ik.two_bone import span
from ..rotations import from_vectors, heading_of, inverse, rotate, yaw
from .hold_tracks import JOINING, Tracks
from .holds import Plan
from .limb_posing import limb_turns, rolled_foot, with_hand
from .solids import Gaps, gaps_to

# Offsets come in groups of five, with lengths in legs: the trunk's x, y, z, lean and bank, and then each limb's x, y,
# z, splay and heel. These are by group and offset.
_GROUP = 5
_SPLAY = 3
_HEEL = 4
_WEIGHTS = np.array(
    [(1.0, 1.5, 1.0, 0.15, 0.5), *[(0.15, 0.3, 0.15, 0.035, 0.012)] * 2, *[(0.15, 0.3, 0.15, 0.015, 0.012)] * 2]
)
_STIFF_TIMES = np.array([[0.13] * 5, *[(0.06, 0.06, 0.06, 0.11, 0.09)] * 4])  # τ, on a body of reference size
_LONGEST_STEPS = np.array([(0.08, 0.08, 0.08, 0.2, 0.15), *[(0.1, 0.1, 0.1, 0.35, 0.35)] * 4])
_IN_FLIGHT = 200.0  # times the cost of bending the path of the hips

_SAMPLE_RATE = 11.0  # per second on a body of reference size
_FINE_RATE = 30.0
_MOST_ROUNDS = 9
_ACTIVE_SETS = 3  # that are tried in each round
_LAST_STEP = 0.4  # of the longest
_DAMPING = 0.5  # of the weights
_NUDGE = 1e-4
_SWEEP = 0.45  # samples either way
_HARD = 500.0  # k
_RESTING = 40.0
_SOFT = 1.0  # for angles, which may be exceeded where nothing else will do

# In legs.
_MARGIN = 0.014  # skin bulges between the points of an outline
_TOUCHING = -0.002
_WATCHED = 0.06
_YIELDING = 0.015  # a gap that is shorter by more than this pushes no harder
_SETTLED = 0.008

_LONGEST_LEG = 0.988  # of its length
_LONGEST_ARM = 0.975
_PRESSED = 1.05  # of their girths: how near an arm may be to a thigh
_ALONG_ARM = np.array(
    [(0.6, 0.4, 0), (0.3, 0.7, 0), (0, 1, 0), (0, 0.7, 0.3), (0, 0.4, 0.6), (0, 0.1, 0.9)]
)  # of its joints
_HOOKED = 8  # a hand's outline takes in what its fingers are round, so it counts only once it is well off
_WRIST_END = 0.75  # the share of a forearm that is kept clear. The rest goes where its hand does
_ANKLE = np.radians([-32, 52])  # toes up and down
_HEEL_STOP = 30.0  # k
_WRIST = np.radians(80)


@dataclass(frozen=True, eq=False)
class Posed:
    """Arrays are (..., frame, ...)."""

    heads: Array
    turns: Array
    ends: Array  # (limb, xyz): where each ankle and wrist belongs, whether or not it gets there
    heels: Array  # (side)


def posed(character: Character, tracks: Tracks, offsets: Array) -> Posed:
    """`offsets` are (..., frame, group, offset)."""
    stance = character.stance
    trunk = tracks.trunk
    own_heads = trunk.heads()
    links = trunk.all_offsets()
    axes = yaw(heading_of(trunk.turns[:, 0]))
    tipped = from_vectors(offsets[..., 0, 3, None] * axes[..., 1] + offsets[..., 0, 4, None] * axes[..., 0])
    roots = trunk.root + character.leg * offsets[..., 0, :3]
    heads = roots[..., None, :] + (own_heads - trunk.root[:, None]) @ inverse(tipped)
    turns = np.empty((*heads.shape, 3))
    upper_body = [part for part in (0, *stance.spine, stance.neck, stance.head) if part >= 0]
    turns[..., upper_body, :, :] = tipped[..., None, :, :] @ trunk.turns[:, upper_body]
    ends = []
    heels = []
    for index, (parts, track) in enumerate(zip((*stance.legs, *stance.arms), tracks.limbs, strict=True)):
        own = offsets[..., 1 + index, :]
        tops = heads[..., parts[0], :]
        end = track.places + character.leg * own[..., :3] + track.carried[:, None] * (tops - own_heads[:, parts[0]])
        splays = track.splays + own[..., _SPLAY]
        if index < 2:
            heels.append(track.heels + own[..., _HEEL])
            end, *foot = rolled_foot(character, index, end, track.turns, heels[-1], 1 - track.free)
            limb = [*limb_turns(character, False, index, track.frames, end - tops, splays), *foot]
        else:
            upper, lower = limb_turns(character, True, index - 2, tipped @ track.frames, end - tops, splays)
            limb = [upper, *with_hand(lower, track.turns, track.bound)]
        for joint, (part, turn) in enumerate(zip(parts, limb, strict=True)):
            turns[..., part, :, :] = turn
            if joint:
                heads[..., part, :] = heads[..., parts[joint - 1], :] + rotate(limb[joint - 1], links[:, part])
        ends.append(end)
    return Posed(heads, turns, np.stack(ends, axis=-2), np.stack(heels, axis=-1))


def skin_gaps(
    character: Character, plan: Plan, tracks: Tracks, heads: Array, turns: Array, within: float, sweep: float = 0.0
) -> Gaps:
    """Returns those of all but the hands and the feet that are on a hold, or just off one."""
    gaps = gaps_to(plan.solids, outlines_of(character), heads, turns, within, sweep)
    is_kept = _freedom(character, tracks)[gaps.frames, gaps.parts] > 0.5
    return Gaps(**{name: values[is_kept] for name, values in vars(gaps).items()})


@lru_cache(maxsize=8)
def outlines_of(character: Character) -> Array:
    """A body with no skin is given a slim girth, which must not reach under its soles."""
    stance = character.stance
    outlines = with_open_hands(character).outlines
    if not character.has_skin:
        is_line = (np.ptp(outlines[..., 1], axis=1) < 0.02 * character.leg) & (np.array(stance.figure.names) != "foot")
        outlines[is_line] = padded(outlines, 0.7 * character.girths.min(axis=1)[:, None, None])[is_line]
    for arm in stance.arms:
        outlines[arm[1], :, 2] = outlines[arm[1], :, 2].clip(-_WRIST_END * stance.lengths(arm)[1])
    for leg, sole in zip(stance.legs, character.soles, strict=True):
        for part, joint in zip(leg[2:], (sole.ankle, sole.ball), strict=True):
            outlines[part, :, 2] = outlines[part, :, 2].clip(-joint[2])
    return outlines


def _freedom(character: Character, tracks: Tracks) -> Array:
    """Returns the (frame, part) share in which each is off its hold."""
    free = np.ones((len(tracks.times), len(character.stance.figure)))
    for parts, track in zip((*character.stance.legs, *character.stance.arms), tracks.limbs, strict=True):
        free[:, parts[2:]] = track.free[:, None]
    hands = [arm[2] for arm in character.stance.arms]
    free[:, hands] **= _HOOKED
    return free


def _masks(tracks: Tracks) -> Array:
    """Returns the (frame, group, offset) share of each offset that takes effect."""
    times = tracks.times
    masks = np.ones((len(times), 1 + len(tracks.limbs), _GROUP))
    for index, track in enumerate(tracks.limbs, 1):
        masks[:, index, :3] = track.free[:, None]
    return masks * ramp(np.minimum(times, times[-1] - times), 0, 0.6 * JOINING)[:, None, None]


def fitted_offsets(character: Character, plan: Plan, tracks: Tracks, rough: Array | None = None) -> Array:
    """Returns them for each frame, as `posed` takes them. From `rough` ones it goes on with finer samples."""
    count = len(tracks.times)
    rate = _SAMPLE_RATE if rough is None else _FINE_RATE
    step = max(round((count - 1) / plan.seconds / rate), 1)
    rows = np.unique(np.r_[0 : count - 1 - step // 2 : step, count - 1])
    sampled = _Fitter(character, plan, tracks.take(rows)).run(None if rough is None else rough[rows])
    offsets = CubicSpline(rows, sampled)(np.arange(count)) * _masks(tracks)
    for index, track in enumerate(tracks.limbs[:2], 1):
        least = mix(np.minimum(track.heels, 0), -1.0, track.free)
        offsets[:, index, _HEEL] = (track.heels + offsets[:, index, _HEEL]).clip(
            least, track.highest_heels
        ) - track.heels
    return offsets


@dataclass(frozen=True, eq=False)
class _Rows:
    """Gaps that should not be negative."""

    samples: Array
    groups: Array  # the limb's, or 0 if it depends on the trunk alone
    values: Array  # (pose, row): as it is, and with each of the trunk's offsets and the limb's nudged
    stiffness: Array

    @classmethod
    def over(cls, samples: Array, group: int, values: Array, stiffness: Array | float) -> "_Rows":
        return cls(samples, np.full(len(samples), group), values, np.broadcast_to(stiffness, len(samples)))


class _Fitter:
    def __init__(self, character: Character, plan: Plan, tracks: Tracks) -> None:
        self.character = character
        self.plan = plan
        self.tracks = tracks
        self.limbs = (*character.stance.legs, *character.stance.arms)
        self.masks = _masks(tracks)
        self.samples = np.arange(len(tracks.times))
        self.nudges = np.zeros((1 + 2 * _GROUP, 1, *self.masks.shape[1:]))
        self.nudges[1 : 1 + _GROUP, 0, 0] = _NUDGE * np.eye(_GROUP)
        self.nudges[1 + _GROUP :, 0, 1:] = _NUDGE * np.eye(_GROUP)[:, None]
        self.groups = np.zeros(len(character.stance.figure), dtype=int)
        for index, parts in enumerate(self.limbs, 1):
            self.groups[list(parts)] = index
        self.margins = mix(_TOUCHING, _MARGIN, ramp(_freedom(character, tracks), 0.5, 1))
        figure = character.stance.figure
        for rest in plan.rests:
            near = [rest.part, max(figure.parents[rest.part], 0), *figure.children[rest.part]]
            self.margins[:, near] = mix(self.margins[:, near], _TOUCHING, self._during(rest.start, rest.stop)[:, None])

    def _during(self, start: float, stop: float) -> Array:
        return ramp(np.maximum(start - self.tracks.times, self.tracks.times - stop), 0.15, 0)

    def run(self, rough: Array | None) -> Array:
        offsets = np.zeros(self.masks.shape) if rough is None else rough
        diagonals = self._smoothness()
        longest = _LONGEST_STEPS[: offsets.shape[1]]
        for count in range(_MOST_ROUNDS):
            poses = posed(self.character, self.tracks, (offsets + self.nudges) * self.masks)
            found = [self._clearances(poses), *self._limits(poses), *self._rests(poses), *self._off_the_thighs(poses)]
            rows = _Rows(
                *(np.concatenate(each, axis=-1) for each in zip(*(vars(row).values() for row in found), strict=True))
            )
            step = self._step(offsets, rows, diagonals, _DAMPING * (1 + count))
            offsets += longest * np.tanh(step / longest)
            is_clear = rows.values[0, rows.stiffness > _RESTING].min() > -_SETTLED
            if is_clear and np.abs(step / longest).max() < _LAST_STEP:
                break
        return offsets

    def _smoothness(self) -> list[Array]:
        """Returns the three (sample, offset) diagonals of the cost of the offsets themselves, each from its row on."""
        times = self.tracks.times
        groups = self.masks.shape[1]
        weights = _WEIGHTS[:groups].ravel()
        bending = np.tile(weights * (_STIFF_TIMES[:groups].ravel() / (times[1] - times[0])) ** 4, (len(times) - 2, 1))
        for start, stop in self.plan.flights:
            bending[(times[1:-1] > start) & (times[1:-1] < stop), :3] *= _IN_FLIGHT
        diagonals = [np.zeros((len(times), len(weights))) for _ in range(3)]
        diagonals[0] += weights
        stencil = 1.0, -2.0, 1.0
        for first in range(3):
            for second in range(first, 3):
                diagonals[second - first][first : first + len(bending)] += stencil[first] * stencil[second] * bending
        return diagonals

    def _step(self, offsets: Array, rows: _Rows, diagonals: list[Array], damping: float) -> Array:
        count, width = diagonals[0].shape
        flat = offsets.reshape(count, width)
        pull = diagonals[0] * flat
        for apart in (1, 2):
            pull[:-apart] += diagonals[apart][:-apart] * flat[apart:]
            pull[apart:] += diagonals[apart][:-apart] * flat[:-apart]
        bands = np.zeros((2 * width + 1, count * width))
        bands[::width] = [each.ravel() for each in diagonals]
        bands[0] += damping * np.tile(_WEIGHTS[: offsets.shape[1]].ravel(), count)

        values = rows.values[0]
        slopes = (rows.values[1:] - values).T / _NUDGE
        columns = np.hstack(
            [0 * rows.groups[:, None] + np.arange(_GROUP), _GROUP * rows.groups[:, None] + np.arange(_GROUP)]
        )
        columns += width * rows.samples[:, None]
        upper, lower = np.triu_indices(2 * _GROUP)
        cells = np.abs(columns[:, lower] - columns[:, upper]) * bands.shape[1] + columns[:, upper]
        products = rows.stiffness[:, None] * slopes[:, upper] * slopes[:, lower]
        forces = (rows.stiffness * values)[:, None] * slopes
        is_active = values < 0
        for _ in range(_ACTIVE_SETS):
            matrix = bands + np.bincount(cells[is_active].ravel(), products[is_active].ravel(), bands.size).reshape(
                bands.shape
            )
            gradient = pull.ravel() + np.bincount(columns[is_active].ravel(), forces[is_active].ravel(), pull.size)
            step = -solveh_banded(matrix, gradient, overwrite_ab=True, lower=True, check_finite=False)
            if np.array_equal(is_active, is_active := values + (slopes * step[columns]).sum(axis=1) < 0):
                break
        return step.reshape(offsets.shape)

    def _clearances(self, poses: Posed) -> _Rows:
        leg = self.character.leg
        gaps = skin_gaps(self.character, self.plan, self.tracks, poses.heads[0], poses.turns[0], _WATCHED * leg, _SWEEP)
        heads = poses.heads[:, gaps.frames, gaps.parts]
        turns = poses.turns[:, gaps.frames, gaps.parts]
        points = heads + rotate(turns, rotate(inverse(turns[0]), gaps.points - heads[0]))
        values = (gaps.widths + dot(points - gaps.points, gaps.normals)) / leg - self.margins[gaps.frames, gaps.parts]
        return _Rows(gaps.frames, self.groups[gaps.parts], values, _yielding(values))

    def _limits(self, poses: Posed) -> list[_Rows]:
        character = self.character
        times = self.tracks.times
        inside = ramp(np.minimum(times, times[-1] - times), 0, JOINING)
        found = []
        for index, (parts, track) in enumerate(zip(self.limbs, self.tracks.limbs, strict=True)):
            lengths = character.stance.lengths(parts)
            reaches = norm(poses.ends[..., index, :] - poses.heads[..., parts[0], :])
            longest = mix(1.0, _LONGEST_LEG if index < 2 else _LONGEST_ARM, inside * (1 - track.carried * (index > 1)))
            shortest = span(*lengths, character.limits.knee if index < 2 else character.limits.elbow)
            hard = [(longest * sum(lengths) - reaches) / character.leg, (reaches - shortest) / character.leg]
            limits = [(each, _yielding(each)) for each in hard]
            upper, lower, end = (poses.turns[..., part, :, :] for part in parts[:3])
            if index < 2:
                pointing = -np.arcsin(dot(end[..., 0], lower[..., 2]).clip(-1, 1))
                lift = angle_between(upper[..., 2], poses.turns[..., 0, :, 2])
                heels = poses.heels[..., index]
                soft = [pointing - _ANKLE[0], _ANKLE[1] - pointing, character.limits.fold - lift]
                stops = [heels - mix(np.minimum(track.heels, 0), -1.0, track.free), track.highest_heels - heels]
                limits += [(each, np.full(len(times), _HEEL_STOP)) for each in stops]
            else:
                soft = [_WRIST - angle_between(lower[..., 2], end[..., 2])]
            limits += [(each, np.full(len(times), _SOFT * (1 if index < 2 else 0.2))) for each in soft]
            found += [_Rows.over(self.samples, 1 + index, *each) for each in limits]
        return found

    def _off_the_thighs(self, poses: Posed) -> list[_Rows]:
        """An arm and the knee that comes up under it give way to each other."""
        character = self.character
        stance = character.stance
        found = []
        for side, (arm, leg) in enumerate(zip(stance.arms, stance.legs, strict=False)):
            room = _PRESSED * (character.girths[leg[0]].mean() + character.girths[arm[1]].mean())
            for group, other in ((1 + side, arm), (1 + len(stance.legs) + side, leg)):
                heads = poses.heads.copy()
                heads[1 + _GROUP :, :, other] = heads[0][:, other]  # those poses nudge every limb, and a row has one
                thighs = (heads[:, :, leg[1]] - heads[:, :, leg[0]])[:, :, None]
                ways = _ALONG_ARM @ heads[:, :, arm[:3]] - heads[:, :, leg[0], None]
                along = (dot(ways, thighs) / dot(thighs, thighs)).clip(0.4, 1)
                values = (norm(ways - along[..., None] * thighs).min(axis=2) - room) / character.leg
                near = np.flatnonzero(values[0] < 2 * _WATCHED)
                found.append(_Rows.over(near, group, values[:, near], _RESTING))
        return found

    def _rests(self, poses: Posed) -> list[_Rows]:
        """Each is six gaps: the joint is neither short of its place nor past it, along any axis."""
        found = []
        for rest in self.plan.rests:
            shares = self._during(rest.start, rest.stop)
            samples = np.flatnonzero(shares)
            misses = (poses.heads[:, samples, rest.part] - rest.place) / self.character.leg
            for values in np.moveaxis(np.concatenate([misses, -misses], axis=-1), -1, 0):
                found.append(_Rows.over(samples, self.groups[rest.part], values, _RESTING * shares[samples] ** 4))
        return found


def _yielding(values: Array) -> Array:
    return _HARD * _YIELDING / np.maximum(-values[0], _YIELDING)
