"""Directing characters by goals and tasks: plans, crowds, and fetching things."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..scene import clock
from ..scene.jobs import Job, Steps
from ..scene.set.members import ancestors
from ..scene.settings.copying import alive, restore
from ..solvers.beats.crowds import crowd_order
from ..solvers.errors import BlockedError, FootworkError
from ..take import tasks, upkeep
from ..take.ahead import errand_of
from ..take.calls import Bake, Trial
from ..take.evaluator import Evaluator
from ..take.placing import Placing, is_replaceable
from ..take.records import Ledger
from ..take.rows import find
from .common import current_scene, require_armature
from .walking import require_goal, take_goal

MAX_CHARACTERS = 1000


@dataclass(frozen=True)
class Planned:
    bakes: dict[str, Bake] = field(default_factory=dict)  # by the armature's name
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        is_crowd = len(self.bakes) + len(self.failures) > 1
        notes = [f"{name}: {note}" if is_crowd else note for name, bake in self.bakes.items() for note in bake.notes]
        return notes + list(self.failures.values())

    @property
    def summary(self) -> str:
        found = list(self.bakes.values())
        total = len(found) + len(self.failures)
        if self.failures:
            return f"Planned {len(found)} of {total} characters; click here to see why."
        who = f"{total} characters, " if total > 1 else ""
        return f"Planned {who}frames {found[0].frame_start} to {max(each.frame_end for each in found)}"


def _place_plan(frame: int, errand: dict[str, Any] | None, placing: Placing) -> list[str]:
    """The beats of its tasks, of this one errand, or with neither the way to its goal."""
    rig = placing.rig
    settings = rig.footwork
    has_tasks = errand is None and bool(settings.plan.tasks)
    if errand is None and not has_tasks:
        require_goal(rig, placing.reading.scene)
    going = {"kind": "GO", "stop": True, "method": "PLANNER"}
    wanted = tasks.settings_of(rig) if has_tasks else tasks.delayed([errand or going], settings.plan.delay)
    earlier = tasks.planned_beats(rig)
    is_replaced = bool(earlier) and earlier[0].frame_start >= frame and all(map(is_replaceable, earlier))
    for beat in earlier:
        if is_replaced:
            placing.release(beat)
        beat.is_task = is_replaced
    replaced = earlier[0] if is_replaced else placing.to_replace("GO", frame) if wanted[0] is going else None
    first = placing.beat(wanted[0]["kind"], frame, replaced)
    first.is_task = True
    uids = tasks.replace_beats(rig, placing.drafts, first, wanted)
    tasks.note_asked(rig, has_tasks)
    if errand is None and not has_tasks:
        take_goal(placing, find(rig, uids[-1]))
        restore(find(rig, uids[-1]), {"gait": "WALK", "speed": 0.0, "waypoints": []})
    ledger = Ledger.of(rig)
    ledger.newest = uids[-1]
    ledger.save(rig)
    return uids


def _put_last(rigs: list[Any], scene: Any) -> None:
    """They then keep out of the way of everyone else, and of each other in this order."""
    last = upkeep.last_in_order(scene)
    for number, rig in enumerate(rigs, 1):
        rig.footwork.take.order = last + number


def _in_order(trials: list[Trial], scene: Any) -> list[Trial]:
    if len(trials) < 2:
        return trials
    errands = np.array([errand_of(trial.rig, scene) for trial in trials])
    leg = trials[0].course.reading.measured.bare.leg
    return [trials[at] for at in crowd_order(errands, leg)]


def _planning(rigs: list[Any], scene: Any, place: Callable[[Placing], list[str]]) -> Steps:
    evaluator = Evaluator(scene)
    result = Planned()
    trials: list[Trial] = []
    names = {rig: rig.name for rig in rigs}

    trial_of: dict[Any, Trial] = {}
    ahead = evaluator.ahead(len(rigs), lambda rig: trial_of[rig].solve())

    def fail(name: str, error: FootworkError) -> None:
        if len(rigs) == 1:
            raise error
        result.failures[name] = str(error)

    try:
        placed = []
        last = upkeep.last_in_order(scene)  # until they are put in order
        for rig in filter(alive, rigs):
            try:
                trials.append(trial := Trial(evaluator, rig, order=last))
                trial.place(place)
                placed.append(trial)
            except FootworkError as error:
                if trials and trials[-1].rig == rig:
                    trials[-1].take_back()
                fail(names[rig], error)
        waiting = _in_order(placed, scene)
        _put_last([trial.rig for trial in waiting], scene)
        evaluator.rows_changed(None)
        trial_of |= {trial.rig: trial for trial in waiting}
        solved = []
        for number, trial in enumerate(waiting):
            name = trial.course.reading.name
            try:
                yield from ahead.solve(trial.rig, [each.rig for each in waiting[number + 1 :]])
                solved.append(trial)
                if any(beat.item for beat in trial.rig.footwork.beats):  # which the next may want
                    result.bakes[name] = yield from trial.keep()
            except FootworkError as error:
                ahead.drop()
                if isinstance(error, BlockedError) and number < len(placed) - 1:  # the rest may then be out of its way
                    _put_last([trial.rig], scene)
                    evaluator.rows_changed(trial.rig)
                    waiting.append(trial)
                else:
                    trial.take_back()
                    fail(name, error)
        ahead.close()
        for trial in (trial for trial in solved if trial.course.is_on_trial and alive(trial.rig)):
            result.bakes[trial.rig.name] = yield from trial.keep()
    finally:
        ahead.close()
        for trial in trials:
            trial.take_back()
        evaluator.finish()
    if not result.bakes:
        raise FootworkError(next(iter(result.failures.values()), "The characters were deleted, so nothing was keyed."))
    return result


def plan_job(rigs: Any, frame_start: int | None = None, errand: dict[str, Any] | None = None) -> Job:
    """`plan`, split up for running in the background. `errand` is one beat to do in place of each one's tasks."""
    rigs = list(dict.fromkeys(rigs)) if isinstance(rigs, Sequence) else [rigs]
    for rig in rigs or [None]:
        require_armature(rig)
    if len(rigs) > MAX_CHARACTERS:
        raise FootworkError(
            f"{len(rigs):,} characters are selected, over the limit of {MAX_CHARACTERS:,}; plan them in groups."
        )
    scene = current_scene()
    frame = clock.playhead(scene) if frame_start is None else frame_start
    title = f"Planning {rigs[0].name if len(rigs) == 1 else f'{len(rigs)} characters'}"
    return Job(title, _planning(rigs, scene, partial(_place_plan, frame, errand)))


def plan(rigs: Any, frame_start: int | None = None) -> Planned:
    """Keys one character, or a list of them, doing its tasks or going to its goal, from the current frame.

    Of several, those that have no plan are in `failures`, and the rest are keyed.
    """
    return plan_job(rigs, frame_start).run()


def pick_and_place_job(rig: Any, item: Any, destination: Any, frame_start: int | None = None) -> Job:
    """`pick_and_place`, split up for running in the background."""
    require_armature(rig)
    if rig in (item, destination, *ancestors(item)) or item in (destination, *ancestors(destination)):
        raise FootworkError(
            f'In "{rig.name}", the item and its destination must be two other objects; choose them again.'
        )
    return plan_job(rig, frame_start, {"kind": "PUT_DOWN", "item": item, "target": destination})


def pick_and_place(rig: Any, item: Any, destination: Any, frame_start: int | None = None) -> Bake:
    """Keys the character fetching `item` and setting its origin down at `destination`. The item is keyed too."""
    return pick_and_place_job(rig, item, destination, frame_start).run().bakes[rig.name]
