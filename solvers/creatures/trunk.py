"""Carries the trunk on the legs, and the head, the tail and the wings on the trunk."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d
from scipy.signal import lfilter

from ..arrays import GRAVITY, Array, mix, norm, ramp, smooth
from ..character.model import Character
from ..footprints.style import Style
from ..motion.fairing import smoothest_over
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..rotations import blend, pitch, roll, rotate, yaw
from ..world.terrain import Terrain
from .clearing import out_of_ground
from .course import Course
from .gaits import Rhythm
from .leaping import ballistic, leap_swings, rearing
from .legs import longest
from .model import BodyPlan, Leg
from .planting import too_high
from .skin import girdles_of
from .stepping import FootPath

_DEGREE = np.pi / 180
# In sizes and beats.
_CROUCH = 0.015, 0.07  # at a stand, and at a gallop
_LOW = 0.25  # of a style's crouch
_TALL = 0.3
_BELLY = 0.02  # the least room under it
_SLACK = 0.985  # of a leg's length
_SPRING = 0.3  # the pull on a bounce, in the stride's own angular rate
_MOST_BEND = 55 * _DEGREE  # of the spine, into a turn
_FLEX = 32 * _DEGREE  # and up and down, in a gallop
_ROCK = 8 * _DEGREE
_SWAY = 5 * _DEGREE  # of a girdle, toward the leg that is ahead
_DROP = 5 * _DEGREE  # and toward the one in the air
_BLADE = 0.35  # of its leg's swing
_LOOKING = 1.5  # ahead along the course
_NOD = 3 * _DEGREE
_GLANCE = 22 * _DEGREE
_WAG = 9 * _DEGREE
_WAVE = 0.6  # for a gallop's beat to run down the tail
_DROOP = 75 * _DEGREE  # of the tip of a tail that is modelled straight out
_BREATH = 0.004, 10.0  # its depth and its period


@dataclass(frozen=True, eq=False)
class Stepping:
    """All that the trunk follows."""

    course: Course
    rhythm: Rhythm
    feet: list[FootPath]
    leaps: list[tuple[int, int]]
    style: Style
    seed: int
    terrain: Terrain


def _bounce(loads: Array, rates: Array, gravity: float, rate: float) -> Array:
    """Returns the height that these loads give, which is a free fall where there is none.

    It solves z'' - k z = g (F - 1), where the weak spring k keeps an uneven stride from drifting.
    """
    means = smooth(loads, 0.6 * rate / rates.max())
    pulls = gravity * (loads / np.maximum(means, 1e-6) - 1) * (means > 0.05) / rate**2
    springs = (_SPRING * 2 * np.pi * rates / rate) ** 2
    return solveh_banded(np.array([2 + springs, -np.ones(len(loads))]), -pulls, lower=True)


def _wandering(seed: int, count: int, period: float) -> Array:
    """Returns a signal of about 1 that dwells and moves on, about once in so many frames."""
    random = np.random.default_rng(seed)
    changes = np.cumsum(random.uniform(0.5, 1.6, int(2 * count / period) + 2) * period) - 0.4 * period
    values = np.r_[0, random.uniform(-1, 1, len(changes))]
    return smooth(values[np.searchsorted(changes, np.arange(count))], 0.1 * period)


def _lagged(signal: Array, frames: float) -> Array:
    kept = np.exp(-1 / frames)
    return signal[0] + lfilter([1 - kept], [1, -kept], signal - signal[0])


def _droop(plan: BodyPlan, joints: Array) -> float:
    """A tail that is straight and level at rest is in a T-pose, and hangs. One on two legs is a counterweight."""
    if len(plan.legs) != 4 or len(joints) < 3:
        return 0.0
    length = norm(np.diff(joints, axis=0)).sum()
    way = (joints[-1] - joints[0]) / length
    is_held_out = ramp(-way[0], 0.94, 0.98)
    return float(is_held_out * _DROOP * min(0.6 * joints[0, 2] / length, 1))


def carry_wings(plan: BodyPlan, motion: Motion) -> None:
    """Folds wings and lowers arms, in place."""
    figure = motion.skeleton
    for part, turn in plan.carried.items():
        carrier = next(each for each in figure.lineage(part)[::-1] if figure.names[each] != "wing")
        motion.turns[:, part] = motion.turns[:, carrier] @ turn
    for part, parent in enumerate(figure.parents):
        if figure.names[part] == "wing" and part not in plan.carried:
            motion.turns[:, part] = motion.turns[:, parent]


class Trunk:
    def __init__(self, character: Character, plan: BodyPlan, stepping: Stepping) -> None:
        self.character = character
        self.plan = plan
        self.stepping = stepping
        course = stepping.course
        self.beat = plan.beat * course.rate  # frames
        self.pace = np.abs(course.velocities) / plan.speed_at(1)
        self.calm = ramp(smooth(self.pace + np.abs(course.turning) * plan.beat, self.beat), 0.15, 0.02)
        middles = as_points(course.places)
        # How far each foot is ahead of where it belongs, in sizes.
        self.leads = np.array(
            [
                (rotate(yaw(-course.headings), foot.ends - middles)[:, 0] - leg.joints[-1, 0]) / plan.size
                for leg, foot in zip(plan.legs, stepping.feet, strict=True)
            ]
        )
        self.rests = plan.rests
        # Legs that sprawl hang close together, and the trunk tips with the ground under their feet.
        feet = np.array([np.mean([plan.legs[at].sole[0] for at in each]) for each in plan.girdles])
        self._overhangs = (feet - self.rests[:, 0]) * plan.legs[0].is_sprawled
        self.heights = self._heights()

    def _by_side(self, values: Array) -> Array:
        """From (leg, frame) to (girdle, frame): the mean of the left legs less that of the right."""
        sides = np.array([leg.side for leg in self.plan.legs])
        return np.array([(sides[each, None] * values[each]).mean(axis=0) for each in self.plan.girdles])

    def _heights(self) -> Array:
        """Returns the (girdle, frame) heights that it would have if its legs were long enough."""
        plan = self.plan
        stepping = self.stepping
        rhythm = stepping.rhythm
        crouch = np.interp(self.pace, [0, 2], _CROUCH) + _LOW * stepping.style.crouch
        flying = ramp(rhythm.stances, 0.58, 0.47)
        loads = np.sum([foot.loads for foot in stepping.feet], axis=0)
        frames = np.arange(len(loads))
        for first, last in stepping.leaps:
            flying *= ramp(np.maximum(first - frames, frames - last), 0.5 * self.beat, 2 * self.beat)
        bounce = _bounce(loads, rhythm.rates, self.character.gravity, stepping.course.rate) * flying
        breath = _BREATH[0] * np.sin(2 * np.pi * frames / (_BREATH[1] * self.beat)) * self.calm
        if plan.legs[0].is_sprawled:  # it stands tall among steps, which its low shanks would cut
            spread = np.ptp([foot.floors[:, 2] for foot in stepping.feet], axis=0)
            among_steps = maximum_filter1d(ramp(spread / plan.size, 0, 0.15), round(6 * self.beat))
            bounce = bounce + _TALL * plan.size * smooth(among_steps, self.beat)
        heights = []
        for rest, girdle in zip(self.rests, plan.girdles, strict=True):
            floors = np.mean([stepping.feet[at].floors[:, 2] for at in girdle], axis=0)
            lowered = min(plan.size, rest[2]) * (crouch + breath + _BREATH[0]) * (not plan.legs[0].is_sprawled)
            heights.append(rest[2] + smooth(floors, 0.5 * self.beat) + bounce - lowered)
        if len(heights) > 1:  # the end whose feet are down is the lower
            hind, fore = (np.sum([stepping.feet[at].loads for at in each], axis=0) for each in plan.girdles)
            rock = np.tan(_ROCK) * plan.span / 2 * rhythm.bounding * smooth(hind - fore, 0.15 * self.beat)
            heights = [heights[0] - rock, heights[1] + rock]
        return np.array(heights) + rearing(plan, stepping.course, stepping.leaps, self.character.gravity)

    def _spine(self, motion: Motion, tips: Array) -> None:
        plan = self.plan
        course = self.stepping.course
        speeds = np.abs(course.velocities)
        is_supple = len(plan.girdles) > 1 and not plan.legs[0].is_sprawled
        bends = smooth(course.turning * plan.span / np.maximum(speeds, plan.speed_at(0.15)), 0.3 * self.beat)
        bends = _MOST_BEND * np.tanh(bends / _MOST_BEND) * is_supple
        leans = -np.arctan(smooth(course.turning * speeds, self.beat) / GRAVITY) * 0.7
        gathered = [self.leads[each].mean(axis=0) for each in plan.girdles]
        flexes = _FLEX * self.stepping.rhythm.bounding * smooth(gathered[0] - gathered[-1], 0.1 * self.beat)
        amount = (1 - self.stepping.rhythm.bounding) * (not plan.legs[0].is_sprawled)
        sways = -2 * _SWAY * amount * self._by_side(self.leads)
        drops = (
            -2
            * _DROP
            * amount
            * smooth(self._by_side(np.array([foot.swings for foot in self.stepping.feet])).T, 0.2 * self.beat).T
        )
        for part, share in zip(plan.trunk, plan.shares, strict=True):
            turned = course.headings + bends * (share - 0.5) + mix(sways[0], sways[-1], share)
            motion.turns[:, part] = (
                yaw(turned) @ pitch(tips + flexes * (share - 0.5)) @ roll(leans + mix(drops[0], drops[-1], share))
            )
        figure = motion.skeleton
        for part, parent in enumerate(figure.parents):
            if figure.names[part] == "leg":
                motion.turns[:, part] = motion.turns[:, parent]
        for leg, lead in zip(plan.legs, self.leads, strict=True):
            if leg.blade >= 0:
                motion.turns[:, leg.blade] = motion.turns[:, leg.blade] @ pitch(-_BLADE * lead)

    def _place(self, motion: Motion) -> None:
        """Tips and moves it so that its girdles are at their heights, with their middle over the course."""
        plan = self.plan
        course = self.stepping.course
        tips = np.zeros(len(course))
        if len(plan.girdles) == 1:
            tips = 10 * _DEGREE * np.minimum(self.pace, 1) + self.stepping.style.lean
        for _ in range(3 if len(plan.girdles) > 1 else 1):
            self._spine(motion, tips)
            tops = girdles_of(plan, motion.heads())
            errors = tops[..., 2] - np.outer(self._overhangs, np.tan(tips)) - self.heights
            tips = tips + np.clip((errors[-1] - errors[0]) / max(plan.span, 0.3 * plan.size), -0.6, 0.6)
        wanted = course.places + np.exp(1j * course.headings) * self.rests[:, 0].mean()
        motion.root[:] += as_points(wanted - as_places(tops.mean(axis=0)))
        motion.root[:, 2] -= errors.mean(axis=0)

    def _excess(self, leg: Leg, foot: FootPath, tops: Array) -> Array:
        """Returns by how much its top is too high."""
        length = _SLACK * longest(leg)
        excess = too_high(leg, tops, foot.ends, length) - 0.1 * length * ~foot.contacts
        for first, last in leap_swings(foot, self.stepping.leaps):
            excess[first + 1 : last] = 0
        return excess

    def _fly(self) -> None:
        middle = self.heights.mean(axis=0)
        pull = -self.character.gravity / self.stepping.course.rate**2
        self.heights += ballistic(middle, self.stepping.leaps, pull, self.beat) - middle

    def pose(self, motion: Motion) -> None:
        plan = self.plan
        self._fly()
        for _ in range(0 if plan.legs[0].is_sprawled else 3):  # lowering those would gain them no reach
            self._place(motion)
            heads = motion.heads()
            excess = np.array(
                [
                    self._excess(leg, foot, heads[:, leg.links[0]])
                    for leg, foot in zip(plan.legs, self.stepping.feet, strict=True)
                ]
            )
            if excess.max() < 1e-3 * plan.size:
                break
            drops = np.array([smoothest_over(excess[each].max(axis=0), 0.17 / self.beat) for each in plan.girdles])
            self.heights -= np.maximum(drops, 0.6 * drops.max(axis=0))
            self._fly()
        self._place(motion)
        self._neck(motion)
        self._tail(motion)
        out_of_ground(self.character, motion, self.stepping.terrain, _BELLY)
        carry_wings(plan, motion)

    def _neck(self, motion: Motion) -> None:
        """The head is steady, and looks along the way."""
        plan = self.plan
        course = self.stepping.course
        if not plan.neck:
            return
        frames = np.arange(len(course))
        ahead = np.interp(frames + _LOOKING * self.beat, frames, course.headings) - course.headings
        glances = _GLANCE * self.calm * _wandering(self.stepping.seed, len(course), 7 * self.beat)
        nods = 0.3 * _GLANCE * self.calm * _wandering(self.stepping.seed + 1, len(course), 5 * self.beat)
        swings = np.sum([self.stepping.feet[at].swings for at in plan.girdles[-1]], axis=0)
        nods += _NOD * (2 * np.minimum(self.pace, 1.5) - smooth(swings, 0.2 * self.beat))
        nods -= 12 * _DEGREE * self.stepping.style.posture
        head = yaw(course.headings + np.clip(ahead, -0.7, 0.7) + glances) @ pitch(nods)
        base = motion.turns[:, motion.skeleton.parents[plan.neck[0]]]
        for count, part in enumerate(plan.neck, 1):
            motion.turns[:, part] = blend(base, head, (0.3 if plan.is_stiff else 1) * (count / len(plan.neck)) ** 0.7)

    def _tail(self, motion: Motion) -> None:
        """Each link follows the one before it late, and all stream out with speed."""
        plan = self.plan
        if not plan.tail:
            return
        base = motion.turns[:, motion.skeleton.parents[plan.tail[0]]]
        rises = np.gradient(self.heights[0]) * self.beat / plan.size
        wags = _WAG * self.calm * _wandering(self.stepping.seed + 2, len(base), 2.5 * self.beat)
        headings = np.unwrap(np.arctan2(base[:, 1, 0], base[:, 0, 0])) + wags
        tips = -np.arcsin(base[:, 2, 0]) - 0.5 * rises
        frames = np.arange(len(base))
        beating = smooth(tips - smooth(tips, self.beat), 0.1 * self.beat) * self.stepping.rhythm.bounding
        way = np.diff(motion.skeleton.heads[[plan.tail[0], plan.tail[-1]]], axis=0)[0]
        streaming = np.arctan2(max(-way[2], 0), abs(way[0]) + 1e-9) * 0.7 * ramp(self.pace, 0.2, 1.6)
        droop = _droop(plan, motion.skeleton.heads[list(plan.tail)]) * (1 - 0.8 * ramp(self.pace, 0.3, 2.0))
        lag = 0.9 * self.beat / len(plan.tail)
        for count, part in enumerate(plan.tail, 1):
            headings = _lagged(headings, lag)
            tips = _lagged(tips, lag)
            along = count / len(plan.tail)
            wave = np.interp(frames - _WAVE * self.beat * along, frames, beating) * (0.6 + 3 * along)
            turn = yaw(headings + wags * along) @ pitch(tips + wave + streaming - droop * along**0.6)
            motion.turns[:, part] = blend(base, turn, 0.3) if plan.is_stiff else turn
