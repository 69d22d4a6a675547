"""Finds or begins the action whose poses a BLOCKING beat is to meet."""

from typing import Any

import numpy as np

from ..scene.keys import actions
from .own_keys import OwnKeys
from .results import Drafts
from .rows import index_of, neighbours_of
from .starts import is_adopted


def poses_at_hand(rig: Any) -> Any:
    """Returns the newest action of the animator's that moves the body and that no beat has chosen, or None."""
    chosen = {beat.action for beat in rig.footwork.beats if not is_adopted(beat)}
    return next((user.action for user in reversed(OwnKeys(rig).bodily) if user.action not in chosen), None)


def make_room(rig: Any, scene: Any, action: Any, index: int | None) -> int | None:
    """Removes the KEYS beat that has played these poses as they are. Returns the index at which the new beat goes."""
    for beat in [beat for beat in rig.footwork.beats if is_adopted(beat) and beat.action == action][:1]:
        drafts = Drafts(rig)
        drafts.retire_all(beat)
        index = index_of(beat)
        rig.footwork.beats.remove(index)
        if drafts.retired:
            drafts.commit(scene)
    return index


def first_pose(beat: Any) -> Any:
    """Returns a new action. If the beat before has been solved, it has a key of the pose that that ends in."""
    rig, before = beat.id_data, neighbours_of(beat)[0] if beat.use else None
    action = actions.new_action(f"{rig.name} Poses", rig)
    if before and before.result:
        pose = actions.pose_of(actions.curves_of(before.result), actions.key_range(before.result)[1])
        actions.write_samples(action, pose, before.frame_end, np.zeros(1, dtype=int))
        for curve in actions.curves_of(action):
            curve.update()
    return action
