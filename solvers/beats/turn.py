"""Turning on the spot."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, ramp, smooth
from ..character.model import Character
from ..errors import TooEarlyError
from ..footprints.layout import beside, body_line
from ..footprints.pace import standing_width
from ..footprints.prints import Gait, Prints
from ..footprints.snapping import snap
from ..footprints.solve import solve
from ..motion.model import Motion
from ..motion.track import as_places
from ..motion.transition import transition
from ..progress import Progress
from ..rotations import from_vectors, wrap, yaw
from ..world.model import World
from .links import stop, stride_of, terrain_under, wait
from .model import Actor, Onward, Place, Segment, State
from .segments import segment_of, then
from .trip import fixed_on

_PER_PAIR = np.radians(100)  # of steps
_MOST_PER_PAIR = np.radians(118)  # in a hurry
_SLIGHT = np.radians(8)  # a turn that takes no step
# Seconds on a body of reference size.
_QUICKEST_STEP, _USUAL_STEP, _SLOWEST_STEP = 0.26, 0.42, 0.7
_READY, _SETTLING = 0.4, 0.55  # in steps
_SWING = 0.8
_LEADING = 0.3  # seconds by which the head is ahead of the hips
_MOST_AHEAD = np.radians(50)
_FLUNG = 0.22  # of that angle: by which the arms trail and swing out


@dataclass(frozen=True, eq=False)
class Turn:
    angle: float = 0.0  # to the left
    faces: Place | None = None  # in place of the angle
    heading: float = np.nan  # likewise
    seconds: float = 0.0  # 0 for natural

    def places(self, actor: Actor) -> Array:
        return np.zeros((0, 3))

    def opening(self, actor: Actor) -> Onward:
        return Onward(is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        """A body that is under way stops first, in the same time."""
        halt = stop(actor, start, world)
        stride = stride_of(actor, halt.end, terrain_under(actor, start.poses, world))
        heading = self.heading
        if self.faces:
            frame = start.frame + (self.seconds or 1) * actor.rate
            heading = float(np.angle(as_places(fixed_on(self.faces, frame).points[0] - stride.feet.mean(axis=0))))
        angle = self.angle if np.isnan(heading) else float(wrap(np.array(heading - stride.heading)))
        steps = 2 * int(np.ceil(abs(angle) / _PER_PAIR)) * (abs(angle) > _SLIGHT)
        frames = np.array([_QUICKEST_STEP, _USUAL_STEP, _SLOWEST_STEP]) * actor.character.tempo * actor.rate
        if self.seconds and start.frame + self.seconds * actor.rate < halt.end.frame + frames[0] * (steps + 1):
            steps = min(steps, 2 * int(np.ceil(abs(angle) / _MOST_PER_PAIR)))
        least, usual, most = np.ceil(frames * (_READY + steps + _SETTLING)).astype(int)
        last = start.frame + round(self.seconds * actor.rate) if self.seconds else halt.end.frame + int(usual)
        if steps and last < halt.end.frame + least:
            needs = np.ceil((halt.end.frame + least - start.frame) / actor.rate * 10) / 10
            sentence = f"a turn of {abs(np.degrees(angle)):.0f}° takes at least {needs:.1f} s; give it more time."
            raise TooEarlyError(sentence, halt.end.frame + int(least))
        if steps:
            count = min(last - halt.end.frame, int(most))
            halt = then(actor, halt, _stepped_round(actor, halt.end, angle, steps, count, world))
        return replace(then(actor, halt, wait(actor, halt.end, last - halt.end.frame, world)), behaviours=[("Turn", 0)])


def _stepped_round(actor: Actor, start: State, angle: float, steps: int, frames: int, world: World) -> Segment:
    """The foot on the inside of the turn opens it."""
    character, terrain = actor.character, terrain_under(actor, start.poses, world)
    stride = stride_of(actor, start, terrain)
    sides = (np.arange(steps + 2) + (angle < 0)) % 2
    gaits = np.full(steps + 2, Gait.WALK)
    first = Prints.untimed(stride.feet[sides[:2]], stride.toes[sides[:2]], sides[:2], gaits[:2])
    headings = stride.heading + angle * (np.arange(steps) // 2 + 1) / (steps // 2)
    # It turns beside the foot that stays, which a stop may have left well ahead of the other or behind it.
    centres = np.tile(body_line(first, 1, standing_width(character))[0], (steps, 1))
    placed = beside(centres, headings, sides[2:], 1.15 * standing_width(character), gaits[2:])
    step = frames / actor.rate / (_READY + steps + _SETTLING)
    lands = (_READY + 1 + np.arange(steps)) * step
    lifts = np.r_[lands - _SWING * step, np.full(2, frames / actor.rate + step)]
    prints = replace(first.followed_by(snap(placed, character, terrain)[0]), land=np.r_[0, 0, lands], lift=lifts)
    solution = solve(prints, character, actor.style, terrain, actor.rate)
    rows = slice(frames + 1)
    motion = _led_by_the_head(character, solution.motion.take(rows), solution.headings[rows])
    motion = transition(character, motion, terrain, start.poses if start.is_posed else None)
    return segment_of(actor, start, motion, solution.course[rows], solution.headings[rows])


def _led_by_the_head(character: Character, motion: Motion, headings: Array) -> Motion:
    """The head looks round first and the chest goes after it, while the arms are left behind and swing out."""
    stance, rows = character.stance, np.arange(len(motion))
    lead = _LEADING * character.tempo * motion.rate
    ahead = _MOST_AHEAD * np.tanh((np.interp(rows + lead, rows, headings) - headings) / _MOST_AHEAD)
    within = ramp(np.minimum(rows, rows[::-1]), 0, lead)
    ahead = smooth(ahead, lead / 4) * within
    trailing = _FLUNG * np.interp(rows - lead, rows, ahead) * within
    turns = motion.turns.copy()
    shares = {part: 0.3 * count / len(stance.spine) for count, part in enumerate(stance.spine, 1)}
    for part, share in (shares | {stance.neck: 0.6, stance.head: 1.0}).items():
        turns[:, part] = yaw(share * ahead * (part > 0)) @ turns[:, part]
    facing = yaw(headings)
    for arm, out in zip(stance.arms, (1, -1), strict=False):
        swing = out * (0.6 * np.abs(trailing)[:, None] * facing[..., 0] - trailing[:, None] * facing[..., 1])
        for part, share in zip(arm, (1.0, 1.5, 1.8), strict=True):
            turns[:, part] = from_vectors(share * swing) @ turns[:, part]
    return replace(motion, turns=turns)
