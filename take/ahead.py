"""Has the next characters of a crowd solved by workers, while the one whose turn it is gets its keys.

Each is still finished in its turn, and its result is checked against the world as it then is. So what comes out
depends neither on how far ahead the workers are, nor on how many there are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..scene.jobs import Steps, Work, resume
from ..scene.set import goals
from ..scene.settings.copying import alive
from ..solvers.arrays import Array
from ..solvers.beats.crowds import may_meet
from ..solvers.processes.crew import Crew, LocalCrew, core_count
from ..solvers.processes.farm import FarmCrew
from .cast import Cast
from .rows import characters_named_by, used_beats

_WORTH_A_CREW = 8  # characters: with fewer, starting workers takes longer than it saves
_AHEAD = 2  # characters for each worker
_MOVING_THINGS = ("DOOR", "FALL")
_PATIENCE = 0.02  # seconds for which a worker is waited for before Blender may draw


def errand_of(rig: Any, scene: Any) -> Array:
    """Returns the (start and end, xyz) of its take, about."""
    places = [beat.target or beat.item for beat in used_beats(rig) if beat.target or beat.item]
    return np.array([goals.place_of(obj, scene) for obj in (rig, places[-1] if places else rig)])


@dataclass
class _Begun:
    steps: Steps
    errand: Array
    step: Work | float = 0.0
    ticket: Any = None
    ending: Exception | None = None  # how it has ended before its turn, which may be a StopIteration


class Ahead:
    """Close it after use. `steps_for` makes the job of a character, and `cast` gives the evaluator's present one."""

    def __init__(self, count: int, cast: Callable[[], Cast], steps_for: Callable[[Any], Steps], scheduler: str) -> None:
        self._cast = cast
        self._steps_for = steps_for
        self._known = cast()
        self._begun: dict[Any, _Begun] = {}
        self._crew: Crew | None = None
        self._hire: Callable[[], Crew] | None = None
        size = self._known.scene.footwork.crowd.workers or core_count()
        if count >= _WORTH_A_CREW and (scheduler or size > 1):
            self._hire = partial(FarmCrew, scheduler) if scheduler else partial(LocalCrew, size)

    def close(self) -> None:
        self.drop()
        if self._crew:
            self._crew.close()

    def drop(self) -> None:
        """Gives up those that have been begun before their turn."""
        while self._begun:
            begun = self._begun.popitem()[1]
            if self._crew and begun.ticket is not None:
                self._crew.withdraw(begun.ticket)
            begun.steps.close()

    def solve(self, rig: Any, later: Sequence[Any]) -> Steps:
        """The job of one character. `later` are those whose turns come next."""
        if self._hire is None:
            return (yield from self._steps_for(rig))
        if self._known is not self._cast():
            self.drop()
            self._known = self._cast()
        begun = self._begun[rig] if rig in self._begun else self._begin(rig)
        try:
            self._begin_more(later if self._is_on_its_own(rig) else ())
            while begun.ending is None:
                assert self._crew is not None
                while not self._crew.wait(begun.ticket, _PATIENCE):
                    yield begun.step.start if isinstance(begun.step, Work) else begun.step
                self._advance(begun, partial(self._crew.answer, begun.ticket))
        finally:
            self._begun.pop(rig, None)
            begun.steps.close()
        if not isinstance(begun.ending, StopIteration):
            raise begun.ending
        return begun.ending.value

    def _is_on_its_own(self, rig: Any) -> bool:
        """Whether nobody else's beats bear on its own, other than by being in the way."""
        return not any(
            characters_named_by(beat) or beat.item or beat.kind in _MOVING_THINGS for beat in used_beats(rig)
        )

    def _begin_more(self, later: Sequence[Any]) -> None:
        for rig in later[: _AHEAD * self._crew.size] if self._crew else ():
            if rig in self._begun:
                continue
            if not (alive(rig) and self._is_on_its_own(rig)):
                return
            errands = np.array([each.errand for each in self._begun.values()])
            if may_meet(errands, errand_of(rig, self._known.scene)).any():
                return
            self._begin(rig)

    def _begin(self, rig: Any) -> _Begun:
        begun = self._begun[rig] = _Begun(self._steps_for(rig), errand_of(rig, self._known.scene))
        self._advance(begun, lambda: None)
        return begun

    def _advance(self, begun: _Begun, outcome: Callable[[], Any]) -> None:
        """Up to its next work, which is handed out, or to its end."""
        begun.ticket = None
        try:
            step = resume(begun.steps, outcome)
            while not isinstance(step, Work):
                step = resume(begun.steps, lambda: None)
        except Exception as ending:  # raised again in its turn
            begun.ending = ending
            return
        assert self._hire is not None
        self._crew = self._crew or self._hire()
        begun.step, begun.ticket = step, self._crew.submit((step.function, step.arguments))
