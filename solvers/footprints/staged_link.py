"""Steps from a stride to some given stands, one print to each, and then to rest."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import mix, ramp
from ..motion.track import Track
from ..rotations import wrap
from .linking import Choice, Link, ends_of
from .pace import Paces, natural_paces
from .prints import Gait

_TURN_PER_STEP = np.radians(70)
_STEP = 0.95  # of a full one
_SIDE_STEP = 0.65  # likewise
_BOWING = 0.15  # the share of its turn at the first stand that the line itself takes
_LEFT_TO_TURN = np.radians(45)  # at a first stand that it only passes
_STRETCH = 1.2  # the most that steps are lengthened, to save one
_BRISK = 0.88  # of the time of a full step: these are short ones
_SLOWING = 0.75  # the last step to the first stand, as a share of the first
_FAR = 3.5  # steps, past which none is lengthened to make up for the short ones at the ends
_TURNING = 0.45  # in legs: over this much of the way it turns from its own facing, and to that of the first stand
_SHUFFLE = 0.5, 1.1  # in legs: on a shorter way it does not face where it goes, and on a longer one it does


@dataclass(frozen=True, eq=False)
class StagedLink(Link):
    """`last` is a stand."""

    stands: Track = field(kw_only=True)
    first_side: int | None = field(default=None, kw_only=True)  # of the foot at the first, if it pauses there

    @cached_property
    def paces(self) -> Paces:
        paces = natural_paces(self.character, self.style)
        return (
            paces | {Gait.WALK: replace(paces[Gait.WALK], period=_BRISK * paces[Gait.WALK].period)}
            if self.first_side is not None
            else paces
        )

    @cached_property
    def _choice(self) -> Choice:
        heads = ends_of(self.character, self.first, self.paces, 1)
        lead = self._lead(heads[0].centre)
        steps = lead.steps()
        step = self.paces[Gait.WALK].step
        strides = np.hypot(steps.places.real / _STEP, steps.places.imag / _SIDE_STEP) / step
        effort = np.r_[0, np.cumsum(np.hypot(strides, steps.headings / _TURN_PER_STEP) + 1e-9)]
        count = max(int(np.ceil(effort[-1] - 0.3 + 0.3 * (effort[-1] > _FAR))), 1)
        opens_right = lead.headings[len(lead) // 3] < lead.headings[0]
        head = min(heads, key=lambda each: each.prints.sides[0] != opens_right)
        if self.first_side is not None and (head.prints.sides[-1] + count) % 2 != self.first_side:
            others = [each for each in heads if each is not head]
            head = others[0] if others else head
            count += 0 if others else -1 if count > 1 and effort[-1] < _STRETCH * (count - 1) else 1
        shares = np.ones(count)
        shares[0] = _SLOWING if self.first.is_standing else 1
        shares[-2:] = np.minimum(shares[-2:], np.array([(1 + _SLOWING) / 2, _SLOWING])[-count:])
        rows = np.interp(np.r_[0, np.cumsum(shares)] / shares.sum() * effort[-1], effort, np.arange(len(effort)))
        led = lead.at(rows)
        places = np.r_[led.places, self.stands.places[1:], self.last.hips]
        headings = np.unwrap(np.r_[led.headings, self.stands.headings[1:], self.last.heading])
        tails = ends_of(self.character, self.last, self.paces, -1)
        tail = next(each for each in tails if not (head.prints.sides[-1] + each.prints.sides[-1] + len(places) - 1) % 2)
        return Choice(head, tail, Track(places, headings), np.arange(len(places), dtype=float), 1.0, 0.0, True, False)

    def _lead(self, start: complex) -> Track:
        """Returns the body's line to the first stand."""
        leg = self.character.leg
        shares = np.linspace(0, 1, 41)
        chord = self.stands.places[0] - start
        bearing = np.angle(chord)
        leaves = 0.0 if self.first.is_standing else wrap(np.angle(self.first.velocity) - bearing)
        turn = wrap(self.stands.headings[0] - bearing)
        arrives = _BOWING * turn
        facing = bearing + turn - np.clip(turn / 2, -_LEFT_TO_TURN, _LEFT_TO_TURN) * (self.first_side is None)
        line = shares + shares * (1 - shares) * mix(np.exp(1j * leaves) - 1, 1 - np.exp(1j * arrives), shares)
        ways = bearing + np.unwrap(np.angle(np.gradient(line)))
        before = wrap(self.first.heading - ways[0])
        after = wrap(facing - ways[-1])
        turning = min(_TURNING * leg / max(abs(chord), 1e-6), 0.5)
        headings = ways + before * ramp(shares, turning, 0) + after * ramp(shares, 1 - turning, 1)
        direct = headings[0] + shares * wrap(headings[-1] - headings[0])
        is_far = abs(chord) > np.mean(_SHUFFLE) * leg
        goes_round = abs(headings[-1] - direct[-1]) > np.pi
        forward = float(is_far) if goes_round else ramp(abs(chord) / leg, *_SHUFFLE)
        return Track(start + chord * line, mix(direct, headings, forward))
