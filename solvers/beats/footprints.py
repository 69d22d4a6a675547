"""Stepping on footprints."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm
from ..errors import FootworkError
from ..footprints.checks import find_hops, find_problems
from ..footprints.pace import nearest_paces
from ..footprints.prints import Gait, Prints
from ..footprints.snapping import snap
from ..footprints.solve import solve
from ..motion.contacts import STILL
from ..motion.poses import velocity_of
from ..progress import Progress
from ..world.model import World
from .approach import SAME_STANCE, Approach, hurried
from .model import Actor, Onward, Segment, State
from .segments import from_row, nothing, segment_of, then, until
from .strides import entering_rows, leaving_row

_OPENING_STEPS = 6  # that show how fast the prints set off
_AHEAD = 1.8  # in legs from the first prints: where it heads first
_NEAR = 1.2  # in legs: a body that stands nearer to the first prints steps onto them, and sets off from there


@dataclass(frozen=True, eq=False)
class Footprints:
    prints: Prints  # timed and in order, but not yet snapped to the ground
    fixed_frame: int | None = None  # the frame of the prints' time 0, if a landing has been given a frame
    stops: bool = False
    notes: tuple[str, ...] = ()  # on how the prints were laid

    def places(self, actor: Actor) -> Array:
        return self.prints.positions

    def opening(self, actor: Actor) -> Onward:
        prints = self.prints.take(slice(2 + _OPENING_STEPS))
        strides = np.flatnonzero((prints.previous >= 2) & ~prints.paired)
        before = prints.previous[strides]
        lengths = norm((prints.positions[strides] - prints.positions[before])[:, :2])
        speed = float((lengths / np.maximum(prints.land[strides] - prints.land[before], 1e-3)).max(initial=0))
        if speed < STILL * actor.character.tempo or prints.paired[:4].any():
            return Onward(is_followed=True)
        middles = (prints.positions[1:] + prints.positions[:-1]) / 2
        is_ahead = norm((middles - middles[0])[:, :2]) > _AHEAD * actor.character.leg
        return Onward(speed=speed, toward=middles[is_ahead.argmax() if is_ahead.any() else -1], is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        character = actor.character
        prints, unsupported = snap(self.prints, character, world.terrain)
        _require_none(find_problems(prints, character, unsupported))
        solution = solve(prints, character, actor.style, world.terrain, actor.rate, lambda share: progress(0.6 * share))
        _require_none(solution.problems)
        notes = [*self.notes, *find_hops(prints)]
        played = segment_of(actor, start, solution.motion, solution.course, solution.headings, notes=notes)
        if onward.speed and not self.stops:
            row = leaving_row(actor, played.motion, onward.speed, _gathering(actor, onward.speed))
            played = until(actor, played, start.frame + row)
        segment = self._begun(actor, start, played, world, lambda share: progress(0.6 + 0.4 * share))
        return replace(segment, figures={"prints_frame": segment.end.frame - len(played.motion) + 1})

    def _begun(self, actor: Actor, start: State, played: Segment, world: World, progress: Progress) -> Segment:
        character = actor.character
        approach = Approach(actor, world, "the first footprint", played.motion, [0], progress)
        is_there = start.is_posed and approach.is_at(start, 0, SAME_STANCE)
        early = 0 if self.fixed_frame is None else self.fixed_frame - start.frame
        if start.is_opening and not is_there and early >= 0:
            return then(actor, nothing(actor, start), replace(played, still_before=early))
        if is_there and not early:
            return approach.enter(start, played)

        speed = abs(velocity_of(character, start.poses))
        is_far = norm((start.poses.root[-1] - played.motion.root[0])[:2]) > _NEAR * character.leg
        if self.opening(actor).speed and (is_far or speed > STILL * character.tempo):
            speed = max(speed, nearest_paces(character, actor.style, Gait.WALK, 0.0)[Gait.WALK].speed)
            approach = replace(
                approach, rows=entering_rows(actor, played.motion, speed, _gathering(actor, speed)) or [0]
            )
        if self.fixed_frame is None:
            return approach.enter(start, played)
        row = approach.lead(nothing(actor, start))[1]
        led = replace(approach, rows=[row]).arrive(nothing(actor, start), self.fixed_frame + row, rewinds=False)
        led = hurried(actor, led, self.fixed_frame + row, world, "the run of footprints with a fixed landing")
        return then(actor, led, from_row(played, row))


def _gathering(actor: Actor, speed: float) -> int:
    """Returns how many steps a standing start or a stop may take up."""
    return round(speed / actor.character.tempo) + 2


def _require_none(problems: dict[int, str]) -> None:
    if problems:
        raise FootworkError(next(iter(problems.values())))
