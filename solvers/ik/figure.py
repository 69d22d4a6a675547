"""The whole-body solver on a character's figure, for solvers that have no rig at hand."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..character.roles import Roles
from ..motion.model import Motion
from ..rotations import inverse
from .anatomy import biped_body
from .body import Body
from .goals import Goal
from .holding import hold, refine
from .linkage import Poses
from .rules import NEAREST_POSE
from .whole_body import Problem


@lru_cache(maxsize=8)
def figure_body(character: Character) -> Body:
    stance, parts = character.stance, np.arange(len(character.stance.figure))
    roles = Roles(0, stance.chest, stance.head, stance.legs, stance.arms)
    same = np.tile(np.eye(3), (len(parts), 1, 1))
    bare = replace(
        stance, rig=stance.figure, roles=roles, parts=parts, posed=tuple(parts), turns=same, heads=stance.figure.heads
    )
    return biped_body(replace(character, stance=bare))


def hold_on_figure(
    character: Character, motion: Motion, targets: dict[int, Array], turns: dict[int, Array], exactly: bool = False
) -> Motion:
    """The nearest motion in which these parts have their heads at `targets`, and these have `turns`.

    The turns are set whatever the joint limits say. Unless `exactly`, the change is smoothed over time.
    """
    heads, still = motion.heads(), np.tile(np.eye(3), (len(motion), 1, 1, 1))
    poses = Poses(np.hstack([heads, 0 * heads[:, :1]]), np.hstack([motion.turns, still]))
    goals = tuple(Goal(part, heads[:, part], target) for part, target in targets.items())
    problem = Problem(figure_body(character), poses, goals, NEAREST_POSE)
    problem, pose = (problem, refine(problem, problem.linkage.start)) if exactly else hold(problem, motion.rate)
    solved = problem.posed(pose)
    result = replace(motion, root=solved.heads[:, 0], turns=solved.turns[:, :-1])
    for part, turn in turns.items():
        carried = [part, *motion.skeleton.descendants(part)]
        result.turns[:, carried] = (turn @ inverse(motion.turns[:, part]))[:, None] @ motion.turns[:, carried]
    return result
