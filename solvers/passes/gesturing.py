"""Plays another motion on a part of the upper body."""

import numpy as np

from ..arrays import Array, resample
from ..character.model import Character
from ..progress import Progress
from ..retarget.clip import Clip
from ..retarget.fitting import performed
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..rotations import blend, inverse, orthonormal
from .reposing import local_turns, reposed

_AT_REST = 1e-3


def turns_of_clip(clip: Clip, character: Character, rate: float, progress: Progress) -> Array:
    """Returns (frame, bone, 3, 3) for the rig's skeleton."""
    motion, stance = performed(clip, character, rate, True), character.stance
    parts = np.maximum(stance.parts, 0)
    return np.stack(
        [motion.turns[:, part] @ motion.details.get(bone, stance.turns[bone]) for bone, part in enumerate(parts)],
        axis=1,
    )


def _masked(character: Character, mask: str, is_moved: Array) -> tuple[list[int], list[int]]:
    """Returns the bones that the gesture takes over, and those that it adds to, which keep the sway of the steps.

    `is_moved` has by bone whether the gesture ever takes it from rest. An arm that it does not keeps its swing.
    """
    stance = character.stance
    skeleton = stance.rig
    trunk = {stance.leaders[part] for part in stance.spine}
    neck = stance.leaders[stance.neck if stance.neck >= 0 else stance.head] if stance.head >= 0 else -1
    above_neck = {*skeleton.lineage(neck)} if neck >= 0 else set()

    def arm(side: int) -> list[int]:
        top = stance.roles.arms[side][0]
        shared = trunk | above_neck | {*skeleton.lineage(stance.roles.arms[1 - side][0])}
        return [*(bone for bone in skeleton.lineage(top) if bone not in shared), top, *skeleton.descendants(top)]

    sides = {"LEFT_ARM": [0], "RIGHT_ARM": [1], "HEAD": []}.get(mask, [0, 1]) if stance.roles.arms else []
    taken = [bone for side in sides if is_moved[arm(side)].any() for bone in arm(side)]
    added = [neck, *skeleton.descendants(neck)] if mask in ("HEAD", "UPPER_BODY") and neck >= 0 else []
    return list(dict.fromkeys(taken)), added + sorted(trunk) * (mask == "UPPER_BODY")


def gesture(
    rigging: Rigging,
    before: Performance,
    source: Array,
    rows: Array,
    mask: str,
    shares: Array,
    is_carrying: Array,
    progress: Progress,
) -> Edit:
    """`source` has the skeleton's turns, `rows` which of those shows on each frame, and `shares` how much of it.

    Where both hands are carrying a thing, the arms keep hold of it.
    """
    character = rigging.character
    assert character is not None
    skeleton, given = rigging.body.skeleton, before.poses(rigging)
    own = local_turns(skeleton, given.turns)
    played = orthonormal(resample(local_turns(skeleton, source), rows))
    taken, added = _masked(character, mask, np.abs(played - np.eye(3)).max(axis=(0, 2, 3)) > _AT_REST)
    neutral = local_turns(skeleton, character.stance.turns[None])
    played[:, added] = played[:, added] @ inverse(neutral[:, added]) @ own[:, added]
    for bones, amounts in ((taken, shares * (1 - is_carrying)), (added, shares)):
        for bone in bones:
            own[:, bone] = blend(own[:, bone], played[:, bone], amounts[:, None])
    return Edit.of(Editor(rigging, before, given, [*taken, *added]), reposed(skeleton, given, own))
