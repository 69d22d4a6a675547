"""The fewest steps from one stand to another, along a line.

A step's effort is how far it goes ahead, aside and round, each as a share of what a step can do. The foot on the inside
of a move can open far, and the other can hardly close past it. Gauss-Newton steps on the sum of the efforts' fourth
powers share the work out evenly.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import Array, mix, norm, ramp
from ..character.model import Character
from ..motion.track import Track, as_places, as_points
from .layout import STAGGER, STRAIGHT, TOE_OUT, beside
from .pace import Pace, Paces, standing_width
from .prints import Gait, Prints
from .stepping import efforts
from .timing import natural_timing

# What one step can do.
_BACK = 0.75  # of a step ahead
_GATHERING = 0.92  # likewise, for the first and the last
_LUNGE = 0.79  # in legs, to the side, when one step is the whole move
_ASIDE = 0.6  # and when it is not
_CROSSING = 0.2  # in legs: inward, for a foot that is well ahead of the other
_OPENING = np.radians(102)
_CLOSING = np.radians(40)
_MOST_EFFORT = 1.07
_BRISKEST = 0.85  # of a step's usual time
_TURNING_ROUND = 0.9  # likewise, on a short way that begins with an about-turn

_OFF_THE_LINE = 0.2  # in legs: this costs as much as a full step
_OFF_THE_FACING = np.radians(200)  # likewise
_ROUNDS = 9
_CONVERGED = 0.98  # of the cost: a round that saves less is the last
_DAMPING = 0.3
_TRIED = np.array([1.0, 0.5, 0.25, 0.1, 0.0])[:, None, None]  # shares of a Newton step
_NUDGE = 1e-5
_NUDGES = np.vstack([np.zeros(6), _NUDGE * np.eye(6)])[:, None]
_LOOKED_AT = np.arange(-30, 31)  # samples of the line about a step's first place on it


def prints_along(track: Track, character: Character, paces: Paces, staggers: bool = True) -> Prints:
    """Returns timed prints from standing to standing. Shorter steps are quicker ones, so that the speed holds."""
    pace = paces[Gait.WALK]
    length = float(np.abs(np.diff(track.places)).sum())
    plan = _fewest_steps(track, length, character, pace, staggers)
    share = np.clip(np.sqrt(length / plan.count / pace.step), _BRISKEST, 1) if plan.count > 1 else 1.0
    share *= mix(1, _TURNING_ROUND, ramp(np.ptp(track.headings), np.pi / 2, np.pi) * ramp(plan.count, 12, 6))
    return natural_timing(
        plan.prints(), character, paces | {Gait.WALK: replace(pace, period=float(share * pace.period))}
    )


def _fewest_steps(track: Track, length: float, character: Character, pace: Pace, staggers: bool) -> "_Plan":
    """The foot on the inside of the first move opens it, if it can."""
    opening = track[0].to(track[len(track) // 3])
    inside = int(opening.headings * character.leg + 4 * opening.places.imag < -STRAIGHT * character.leg)
    count = max(int(np.ceil(length / pace.step / _MOST_EFFORT - 0.15)), 1)
    most = int(1.5 * efforts(track, character, pace)[-1]) + 3
    while True:
        plans = [_Plan(track, character, pace, count, lead, staggers) for lead in (inside, 1 - inside)]
        if fitting := next((plan for plan in plans if plan.efforts.max() < _MOST_EFFORT), None):
            return fitting
        best = min(plans, key=lambda plan: plan.efforts.max())
        if count >= most:
            return best
        count += max(int(best.efforts.sum() / _MOST_EFFORT) - count - 1, 1)


@dataclass(frozen=True, eq=False)
class _Plan:
    """`count` steps and a closing one. A print is a row of x, y and the heading without its toe-out."""

    track: Track
    character: Character
    pace: Pace
    count: int
    lead: int
    staggers: bool

    @cached_property
    def sides(self) -> Array:
        return (np.arange(self.count + 3) + self.lead) % 2

    @cached_property
    def efforts(self) -> Array:
        """A foot that turns far can also go some way, so the turn counts for less than its share of the norm."""
        strains = self._strains(_pairs(self._solved))
        return np.cbrt(norm(strains[:, :2]) ** 3 + np.abs(strains[:, 2]) ** 3)

    def prints(self) -> Prints:
        points = as_points(as_places(self._solved))
        return beside(points, self._solved[:, 2], self.sides, 0.0, np.full(len(points), Gait.WALK))

    @cached_property
    def _guess(self) -> tuple[Array, Array]:
        """Returns prints that are evenly spread, and the sample of the track that each is beside."""
        track = self.track
        effort = efforts(track, self.character, self.pace)
        rows = np.interp(np.linspace(0, effort[-1], self.count + 1), effort, np.arange(len(effort)))
        rows = np.r_[0, rows, len(track) - 1]
        stands = track.at(rows)
        offsets = 1j * (0.5 - self.sides) * standing_width(self.character)
        # The closing foot goes on past the other.
        arriving = track[-1].to(track.at(rows[-3])).places.real
        stagger = STAGGER * self.character.leg * self.staggers
        offsets[-2:] += np.array([-0.5, 0.5]) * (stagger if arriving <= 0 else -stagger)
        places = stands.places + offsets * np.exp(1j * stands.headings)
        return np.column_stack([places.real, places.imag, stands.headings]), np.rint(rows).astype(int)

    def _strains(self, pairs: Array) -> Array:
        """Returns the (..., step, ahead/aside/round) shares, from each step's standing print and its own."""
        character = self.character
        sole = character.soles[0]
        outward = 1 - 2 * self.sides[2:-1]
        turn = outward * (pairs[..., 5] - pairs[..., 2])
        step = as_places(pairs[..., 3:] - pairs[..., :3]) * np.exp(-0.5j * (pairs[..., 2] + pairs[..., 5]))
        ahead = np.where(step.real > 0, 1, _BACK) * self.pace.step
        ahead[..., [0, -1]] *= _GATHERING

        is_past = ramp(np.abs(step.real), 0.6 * sole.length, 2 * sole.length)
        abreast = max(standing_width(character), self.pace.width) + 0.6 * sole.length * np.abs(np.sin(turn / 2))
        aside = outward * step.imag - mix(abreast, self.pace.width, is_past)
        inward = mix(0.5 * (abreast - sole.width), _CROSSING * character.leg, is_past)
        wide = (_LUNGE if self.count == 1 else _ASIDE) * character.leg
        opening = min(_OPENING, (2 * character.limits.hip_twist - 2 * TOE_OUT) / _MOST_EFFORT)
        aside /= np.where(aside > 0, wide, inward)
        return np.stack([step.real / ahead, aside, turn / np.where(turn > 0, opening, _CLOSING)], axis=-1)

    def _residuals(self, pairs: Array) -> Array:
        """Returns (try, step, residual): the efforts, and how far the body is off its line and its facing."""
        guess, rows = self._guess
        line = self.track.places
        near = np.clip((rows[1:-2] + rows[2:-1])[:, None] // 2 + _LOOKED_AT, 0, len(line) - 1)
        middles = as_places(pairs[..., :3] + pairs[..., 3:]) / 2
        nearest = near[np.arange(self.count), np.abs(middles[..., None] - line[near]).argmin(axis=-1)]
        ways = line[np.minimum(nearest + 1, len(line) - 1)] - line[np.maximum(nearest - 1, 0)]
        ways /= np.maximum(np.abs(ways), 1e-9)
        off = middles - line[nearest]
        off = (off - (off * ways.conj()).real * ways) / (_OFF_THE_LINE * self.character.leg)
        strains = self._strains(pairs)
        turned = (pairs[..., 5] - guess[2:-1, 2]) / _OFF_THE_FACING
        return np.dstack([strains * norm(strains)[..., None], off.real, off.imag, turned])

    @cached_property
    def _solved(self) -> Array:
        prints = self._guess[0]
        scale = np.array([self.character.leg, self.character.leg, 1.0])
        for _ in range(_ROUNDS * (self.count > 1)):
            residuals = self._residuals(_pairs(prints) + _NUDGES * np.tile(scale, 2))
            moves = _newton_step(residuals[0], (residuals[1:] - residuals[0]) / _NUDGE) * scale
            tries = prints + _TRIED * np.pad(moves, ((2, 2), (0, 0)))
            costs = (self._residuals(_pairs(tries)) ** 2).sum(axis=(1, 2))
            prints = tries[costs.argmin()]
            if costs.min() > _CONVERGED * costs[-1]:
                break
        return prints


def _pairs(prints: Array) -> Array:
    """Returns for each step but the closing one its standing print and its own, side by side."""
    return np.concatenate([prints[..., 1:-2, :], prints[..., 2:-1, :]], axis=-1)


def _newton_step(residuals: Array, slopes: Array) -> Array:
    """Returns the move of each print between two steps. `slopes` is (coordinate of two prints, step, residual)."""
    blocks = np.einsum("asr,bsr->sab", slopes, slopes)
    gradients = np.einsum("asr,sr->sa", slopes, residuals)
    own = blocks[:-1, 3:, 3:] + blocks[1:, :3, :3] + _DAMPING * np.eye(3)
    bands = np.zeros((6, len(own), 3))
    for row, column in np.ndindex(3, 3):
        bands[3 + row - column, :-1, column] = blocks[1:-1, 3 + row, column]
        if row >= column:
            bands[row - column, :, column] = own[:, row, column]
    gradient = (gradients[:-1, 3:] + gradients[1:, :3]).ravel()
    return -solveh_banded(bands.reshape(6, -1)[: len(gradient)], gradient, lower=True).reshape(-1, 3)
