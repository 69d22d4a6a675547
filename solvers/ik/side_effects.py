"""What holding the pins has cost a sequence, in sentences for the animator."""

import numpy as np

from ..arrays import Array, norm
from ..rotations import wrap
from .linkage import Poses
from .whole_body import Problem

_FLIPPED = np.radians(50)


def uprooted(problem: Problem, solved: Poses, frames: Array) -> str:
    """A sentence if the pins have pulled unpinned feet well away from their animation, or ""."""
    feet = [goal for goal in problem.goals if goal.optional and goal.target is not None]
    moved = np.max([0 * frames, *(norm(solved.heads[:, g.bone] - g.point) * (g.influences > 0.9) for g in feet)], 0)
    if moved.max() < 0.03 * problem.body.size:
        return ""
    return (
        f"The pins pull the feet {moved.max():.2f} m from their places on frame {frames[moved.argmax()]}; "
        "if they should stay, key the pins' Influence or bake a shorter range."
    )


def flipped(problem: Problem, pose: Array, frames: Array, counted: Array) -> str:
    """A sentence if the pins make a joint jump from one frame to the next, or ""."""
    change = (pose - problem.linkage.start)[:, :-3]
    jumps = np.abs(wrap(np.diff(change, axis=0, prepend=change[:1]))) * (counted & np.roll(counted, 1))[:, None]
    frame, at = np.unravel_index(jumps.argmax(), jumps.shape)
    if jumps[frame, at] < _FLIPPED:
        return ""
    name = problem.body.skeleton.names[problem.linkage.tree.bones[at // 3]]
    return (
        f'Bone "{name}" swings {np.degrees(jumps[frame, at]):.0f}° at once on frame {frames[frame]}; '
        "key a pose nearer the pins there, or give them more time."
    )
