"""The skeleton that an engine gets: one tree of the deforming bones under a root, with plain local transforms."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm
from ..rig.channels import Channel, bone_path
from ..rotations import continuous_quaternions, rotations_of
from ..skeleton import Skeleton

_LEAST_SCALE = 1e-4  # a bone that is scaled to nothing must still carry its children


@dataclass(frozen=True, eq=False)
class GameSkeleton:
    """In metres, standing at the origin. The root comes first, and each bone after its parent."""

    names: list[str]
    parents: list[int]
    rests: Array  # (bone, 4, 4), without scale
    lengths: Array

    def channels(self, poses: Array) -> list[Channel]:
        """`poses` is (frame, bone, 4, 4). No engine can shear, so a bone with children gets one scale for all axes."""
        scales = np.maximum(norm(poses[..., :3, :3].swapaxes(-1, -2)), _LEAST_SCALE)
        carrying = sorted(set(self.parents) - {-1})
        scales[:, carrying] = np.cbrt(scales[:, carrying].prod(axis=-1, keepdims=True))
        plain = poses.copy()
        is_gone = np.abs(np.linalg.det(poses[..., :3, :3])) < _LEAST_SCALE**3
        plain[is_gone, :3, :3] = np.eye(3)
        plain[..., :3, :3] = rotations_of(plain) * scales[..., None, :]
        channels = []
        for bone, (name, parent) in enumerate(zip(self.names, self.parents, strict=True)):
            at_rest = self.rests[bone]
            if parent >= 0:
                at_rest = plain[:, parent] @ np.linalg.inv(self.rests[parent]) @ at_rest
            local = np.linalg.solve(at_rest, plain[:, bone])
            values = {
                "location": local[:, :3, 3],
                "rotation_quaternion": continuous_quaternions(rotations_of(local)),
                "scale": norm(local[:, :3, :3].swapaxes(-1, -2)),
            }
            channels += [Channel(f"{bone_path(name)}.{each}", name, values[each]) for each in values]
        return channels


def hierarchy(own_parents: dict[str, str], wanted: list[str], body: Skeleton, root: str) -> dict[str, str]:
    """Returns the parent of each wanted bone, parents first. `own_parents` has every bone of the armature.

    A control rig hangs its deforming bones from its mechanism, and often a foot from the root. The body's own tree
    says what they really follow.
    """
    kept = set(wanted)
    leaders = {joint: name for joint, name in enumerate(body.names) if name in kept}
    for name in wanted:
        if name in body.carriers:
            leaders.setdefault(body.carriers[name], name)

    def leader_from(joint: int) -> str:
        while joint >= 0 and joint not in leaders:
            joint = body.parents[joint]
        return leaders.get(joint, root)

    def parent_of(name: str) -> str:
        joint = body.carriers.get(name, -1)
        if leaders.get(joint) == name:
            return leader_from(body.parents[joint])
        above = own_parents[name]
        while above and above not in kept and above not in body.carriers:
            above = own_parents[above]
        if above in kept and (joint < 0 or body.carriers.get(above) == joint):
            return above
        return leader_from(joint if joint >= 0 else body.carriers.get(above, -1))

    children: dict[str, list[str]] = {}
    for name in wanted:
        children.setdefault(parent_of(name), []).append(name)
    parents, waiting = {root: ""}, [root]
    for parent in waiting:
        waiting += children.get(parent, [])
        parents |= dict.fromkeys(children.get(parent, []), parent)
    return parents
