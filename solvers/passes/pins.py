"""Holds pins over existing animation."""

from dataclasses import dataclass, replace

from ..arrays import Array
from ..errors import FootworkError
from ..ik.holding import corrected, hold, refine
from ..ik.side_effects import flipped, uprooted
from ..ik.whole_body import Problem
from ..progress import Progress
from ..rig.channels import Channel
from ..rig.editing import Editor
from ..rig.performance import Performance
from ..rig.pin_grips import Closing
from ..rig.pinning import Pinning, Spot
from ..world.model import World
from .span import Span

_CLOSE = 3e-4  # in body sizes: a slip of the real rig that needs no correction


@dataclass(frozen=True, eq=False)
class Attempt:
    """A solution, which Blender may yet show to be a little off."""

    pinning: Pinning
    span: Span
    problem: Problem
    spots: list[Spot]  # of the problem's goals
    pose: Array
    editor: Editor
    channels: list[Channel]
    closings: list[Closing]


def hold_pins(pinning: Pinning, before: Performance, span: Span, world: World, progress: Progress) -> Attempt:
    problem, spots = pinning.problem(before, world.terrain, span.fade, span.rate, obstacles=world.obstacles)
    if all(goal.optional for goal in problem.goals) and not pinning.looks:
        raise FootworkError("no pin has any influence in this range; raise one.")
    problem, pose = hold(problem, span.rate, progress)
    solved = problem.posed(pose)
    closings = pinning.closings(before, solved, world, span.frames, span.fade)
    editor = Editor(pinning.rigging, before, problem.poses, pinning.moved_bones(problem, closings))
    channels = editor.channels(pinning.closed(solved, closings))
    return Attempt(pinning, span, problem, spots, pose, editor, channels, closings)


def correct(attempt: Attempt, after: Performance, progress: Progress) -> Attempt | None:
    """Returns a better attempt, given what the rig does with this one's channels, or None if it is close enough."""
    problem = attempt.problem
    editor = attempt.editor
    slips = attempt.pinning.slips(problem, attempt.spots, problem.posed(attempt.pose), editor.performance, after)
    again = None if problem.ccd_only else corrected(problem, attempt.pose, slips, _CLOSE)
    if not (editor.unstretch(after) or again):
        return None
    pose = refine(again, attempt.pose, progress) if again else attempt.pose
    return replace(
        attempt, pose=pose, channels=editor.channels(attempt.pinning.closed(problem.posed(pose), attempt.closings))
    )


def review(attempt: Attempt, after: Performance | None, progress: Progress) -> list[str]:
    """Returns a sentence for each thing that it does not meet. With no `after`, the bones do just as they are told."""
    span = attempt.span
    solved = attempt.problem.posed(attempt.pose)
    if after is None:
        after = attempt.editor.performance.moved(attempt.pinning.rigging, solved)
    notes = [
        attempt.pinning.complaint(after, span.frames, span.in_full),
        uprooted(attempt.problem, solved, span.frames),
        flipped(attempt.problem, attempt.pose, span.frames, span.is_seen),
    ]
    return [note for note in notes if note]
