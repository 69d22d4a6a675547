"""Swings an arm aside, by the least that keeps it out of the set and out of the body."""

from itertools import product

import numpy as np

from ..body_review import crossings
from ..errors import FootworkError
from ..ik.linkage import Poses
from ..progress import Progress
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..rotations import from_vectors, rotate
from ..world.model import World
from .reposing import turn_about
from .span import Span

_ANGLES = np.radians([7, 14, 24, 38, 55])
_WAYS = np.arange(8) * np.pi / 4  # round the upright: out, ahead, in and back


def keep_clear(
    rigging: Rigging, before: Performance, span: Span, world: World, progress: Progress
) -> tuple[Edit, list[str]]:
    """Also returns a note if something is left."""
    character = rigging.character
    if character is None or not character.stance.roles.arms:
        raise FootworkError("only a biped's arms can be moved aside; change the pose, and press Fix Pose.")
    skeleton, given = rigging.body.skeleton, before.poses(rigging)
    collider, rows = world.collider(character), np.arange(len(span))
    chest = character.figure_motion(given.heads, given.turns, span.rate).turns[:, character.stance.chest]

    def faults(poses: Poses) -> int:
        """How many frames have one. An arm in the body is worse, so that none is traded for that."""
        motion = character.figure_motion(poses.heads, poses.turns, span.rate)
        inside = crossings(character, motion.heads(), motion.turns, character.stance.figure.names)
        touched = collider.touched(motion, rows)
        return len(touched) + len(span) * sum(each.last - each.first + 1 for each in inside)

    arms = [arm[0] for arm in character.stance.roles.arms]
    best, fewest, moved = given, faults(given), arms[0]
    for done, angle in enumerate(_ANGLES):
        progress(done / len(_ANGLES))
        for arm, way in product(arms, _WAYS) if fewest else ():
            poses = Poses(given.heads.copy(), given.turns.copy())
            swing = np.outer(angle * span.fade, (np.cos(way), np.sin(way), 0))
            turn_about(skeleton, poses, arm, from_vectors(rotate(chest, swing)))
            if (count := faults(poses)) < fewest:
                best, fewest, moved = poses, count, arm
    note = "No swing of an arm clears all of it; move the object, or change the pose and press Fix Pose."
    return Edit.of(Editor(rigging, before, given, [moved]), best), [note] * bool(fewest)
