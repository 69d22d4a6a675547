"""Learns from its own animation how a skeleton stands whose rest pose is no human one, and keeps that with it."""

import json
from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.character.roles import Roles
from ...solvers.character.zero_pose import is_human_pose
from ...solvers.errors import FootworkError
from ...solvers.packing import digest
from ...solvers.retarget.neutral import neutral_turns
from ...solvers.retarget.recording import Recording, find_roles, in_world
from ...solvers.rotations import inverse, orthonormal, rotations_of
from ...solvers.skeleton import Skeleton
from ..clock import frame_rate
from ..keys import actions, stamps
from ..space import read_array
from .sampling import sample_bones
from .skin import skinned_meshes

_MOST_FRAMES = 400


def standing_turns(rig: Any, scene: Any, skeleton: Skeleton, roles: Roles) -> Array | None:
    """Returns the (bone, 3, 3) turns that stand it up, or None if it needs none or nothing shows them."""
    axes = _standing_axes(rig, scene, skeleton, roles)
    return None if axes is None else axes @ inverse(skeleton.axes)


def remember(rig: Any, scene: Any, skeleton: Skeleton, roles: Roles) -> None:
    """From now on it stands the same, whatever becomes of its animation."""
    if (axes := _standing_axes(rig, scene, skeleton, roles)) is not None:
        rig.footwork.standing = json.dumps({"rest": _rest_digest(rig), "axes": axes.tolist()})


def _rest_digest(rig: Any) -> str:
    return digest(read_array(rig.data.bones, "matrix_local", (16,)))


def _standing_axes(rig: Any, scene: Any, skeleton: Skeleton, roles: Roles) -> Array | None:
    """Each bone's own axes in the neutral stance."""
    if is_human_pose(skeleton, roles) or skinned_meshes(rig, scene):
        return None
    stored = json.loads(rig.footwork.standing or "{}")
    if stored.get("rest") == _rest_digest(rig) and len(stored["axes"]) == len(skeleton):
        return np.array(stored["axes"])
    if (recording := _own_recording(rig, scene, skeleton)) is None:
        return None
    try:
        moving_roles = find_roles(recording)
    except FootworkError:
        return None
    turns = neutral_turns(in_world(recording, moving_roles), moving_roles)
    for bone, parent in enumerate(skeleton.parents):
        if bone not in turns:  # it stands as it mostly does on its parent
            base = parent if parent >= 0 else moving_roles.pelvis
            usual = (inverse(recording.turns[:, base]) @ recording.turns[:, bone]).mean(axis=0)
            turns[bone] = turns[base] @ orthonormal(usual)
    return np.array([turns[bone] for bone in range(len(skeleton))]) @ skeleton.axes


def _own_recording(rig: Any, scene: Any, skeleton: Skeleton) -> Recording | None:
    """Of the action that keys most of it, among those that Footwork did not make."""
    own = [user.action for user in actions.players(rig) if not stamps.is_stamped(user.action)]
    action = max(own, key=lambda action: len(list(actions.curves_of(action))), default=None)
    if action is None:
        return None
    start, end = map(round, action.frame_range)
    frames = range(start, max(end, start + 1) + 1, (end - start) // _MOST_FRAMES + 1)
    matrices = sample_bones(rig, scene, list(skeleton.names), frames, action)
    turns = skeleton.without_collapses(rotations_of(matrices) @ inverse(skeleton.axes))
    is_finite = np.isfinite(matrices).all()
    return Recording(skeleton, matrices[..., :3, 3], turns, frame_rate(scene) / frames.step) if is_finite else None
