"""Directing characters by goals: behaviour planning, crowds, and fetching things."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..scene.jobs import Job, Steps
from ..scene.set.members import ancestors
from ..solvers.errors import FootworkError
from .baking import Bake
from .casting import Task
from .common import require_armature
from .walking import walk_to_job

MAX_CHARACTERS = 1000
_LONGEST = 900.0  # seconds for which moving things are read


@dataclass(frozen=True)
class PlanBake(Bake):
    behaviours: list[tuple[str, int, int]]  # with the first and the last frame of each


@dataclass(frozen=True)
class Planned:
    bakes: dict[str, PlanBake] = field(default_factory=dict)  # by the armature's name
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        several = len(self.bakes) + len(self.failures) > 1
        notes = [f"{name}: " * several + note for name, bake in self.bakes.items() for note in bake.notes]
        return notes + list(self.failures.values())

    @property
    def summary(self) -> str:
        found, total = list(self.bakes.values()), len(self.bakes) + len(self.failures)
        if self.failures:
            return f"Planned {len(found)} of {total} characters; click here to see why."
        who = f"{total} characters, " * (total > 1)
        return f"Planned {who}frames {found[0].frame_start} to {max(each.frame_end for each in found)}"


def plan_job(rigs: Any, frame_start: int | None = None, tasks: list[Task] | None = None) -> Job:
    """`plan`, split up for running in the background."""

    def steps() -> Steps:
        result = Planned()
        for rig in rigs if isinstance(rigs, Sequence) else [rigs]:
            if tasks or rig.footwork.plan.tasks:
                raise FootworkError(f'In "{rig.name}", tasks are beats of the take; add them there.')
            bake = yield from walk_to_job(rig, frame_start, always_plans=True).steps
            names, rows = zip(*bake.walk.behaviours, strict=True)
            frames = [bake.frame_start + bool(row) * bake.walk.still_before + row for row in rows]
            spans = list(zip(names, frames, [*frames[1:], bake.frame_end], strict=True))
            result.bakes[rig.name] = PlanBake(bake.action, bake.frame_start, bake.frame_end, bake.notes, spans)
        return result

    return Job("Planning", steps())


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
    return plan_job(rig, frame_start, [Task("PUT_DOWN", destination.name, item.name)])


def pick_and_place(rig: Any, item: Any, destination: Any, frame_start: int | None = None) -> PlanBake:
    """Keys the character fetching `item` and setting its origin down at `destination`. The item is keyed too."""
    return pick_and_place_job(rig, item, destination, frame_start).run().bakes[rig.name]
