"""Makes existing animation look at something."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..acting.gaze import looking
from ..arrays import Array, smooth
from ..character.names import meanings
from ..creatures import gaze as gaze_of_creatures
from ..ik.linkage import Poses
from ..progress import Progress
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from .span import Span

_BUSY = 0.3  # seconds round the handling of an item, in which the spine is left alone
_UNSEEN = 0.1  # the share of its interest under which a target is out of sight


def look(
    rigging: Rigging,
    before: Performance,
    points: Array,
    amount: float,
    is_busy: Array,
    span: Span,
    progress: Progress,
) -> tuple[Edit, list[str]]:
    """`points` is where the target is on each frame, and `is_busy` where the hands work. Also returns notes."""
    character = rigging.walker
    assert character is not None
    stance = character.stance
    given = before.poses(rigging)
    motion = character.figure_motion(given.heads, given.turns, span.rate)
    if plan := character.plan:
        turned, interest = gaze_of_creatures.looking(plan, motion, points, amount * span.fade)
        poses = Poses(*character.carried(given.heads, given.turns, motion, turned))
        editor = Editor(rigging, before, given, [stance.leaders[part] for part in plan.neck])
        return Edit.of(editor, poses, span.fade), _if_unseen(span, interest)
    blur = _BUSY * span.rate
    may_twist = 1 - np.clip(1.02 * smooth(maximum_filter1d(is_busy * 1.0, 2 * round(3 * blur) + 1), blur), 0, 1)
    gaze = looking(character, motion, points, amount * span.fade, may_twist)
    heads, turns = character.carried(given.heads, given.turns, motion, gaze.motion)
    skeleton = stance.rig
    eyes = [bone for bone in skeleton.descendants(stance.roles.head) if "eye" in meanings(skeleton.names[bone])]
    eyes = [bone for bone in eyes if skeleton.parents[bone] not in eyes]
    for bone in (each for eye in eyes for each in (eye, *skeleton.descendants(eye))):
        turns[:, bone] = gaze.eye_turns @ turns[:, bone]
    parts = [*stance.spine, stance.neck, stance.head, *(part for arm in stance.arms for part in arm)]
    moved = [*(stance.leaders[part] for part in parts if part > 0), *eyes]
    edit = Edit.of(Editor(rigging, before, given, moved), Poses(heads, turns), span.fade)
    return edit, _if_unseen(span, gaze.interest)


def _if_unseen(span: Span, interest: Array) -> list[str]:
    if (interest[span.in_full] >= _UNSEEN).any():
        return []
    return ["The target is behind the character throughout; turn the character, or move the target."]
