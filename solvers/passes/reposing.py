"""Changes poses joint by joint, with all that hangs from each joint going along."""

import numpy as np

from ..arrays import Array, angle_between, cross, norm, ramp, smooth, unit
from ..character.model import Character
from ..ik.linkage import Poses
from ..rotations import between, from_vectors, inverse, rotate
from ..skeleton import Skeleton


def local_turns(skeleton: Skeleton, turns: Array) -> Array:
    """Returns each bone's (frame, bone, 3, 3) turn against its parent. A root's is its own."""
    parents = np.array(skeleton.parents)
    own = turns[:, : len(skeleton)]
    return np.where((parents >= 0)[:, None, None], inverse(own[:, parents]) @ own, own)


def reposed(skeleton: Skeleton, poses: Poses, locals_: Array) -> Poses:
    heads, turns = poses.heads.copy(), poses.turns.copy()
    for bone, parent in enumerate(skeleton.parents):
        turns[:, bone] = locals_[:, bone] if parent < 0 else turns[:, parent] @ locals_[:, bone]
        if parent >= 0:
            change = turns[:, parent] @ inverse(poses.turns[:, parent])
            heads[:, bone] = heads[:, parent] + rotate(change, poses.heads[:, bone] - poses.heads[:, parent])
    return Poses(heads, turns)


def turn_about(skeleton: Skeleton, poses: Poses, bone: int, turns: Array) -> None:
    """In place, about the bone's head."""
    bones, pivot = [bone, *skeleton.descendants(bone)], poses.heads[:, [bone]]
    poses.heads[:, bones] = pivot + rotate(turns[:, None], poses.heads[:, bones] - pivot)
    poses.turns[:, bones] = turns[:, None] @ poses.turns[:, bones]


def legs_of(character: Character) -> list[tuple[int, int, int]]:
    """Returns the top, the knee and the foot of each, as bones of the skeleton. A foot begins at a hock."""
    stance = character.stance
    if not character.plan:
        return [(leg[0], leg[1], leg[2]) for leg in stance.roles.legs]
    parts = ((*leg.links, leg.paw if leg.paw >= 0 else leg.links[-1])[:3] for leg in character.plan.legs)
    return [(stance.leaders[top], stance.leaders[knee], stance.leaders[end]) for top, knee, end in parts]


def reach(skeleton: Skeleton, poses: Poses, limb: tuple[int, int, int], ends: Array, blur: float = 0.0) -> None:
    """Bends and swings a limb in place. The joints between its middle and its end stay as they are.

    With a `blur` in frames, a limb that is nearly straight falls a little short, and does not snap.
    """
    top, middle, end = limb
    upper, lower = poses.heads[:, middle] - poses.heads[:, top], poses.heads[:, end] - poses.heads[:, middle]
    wanted = ends - poses.heads[:, top]
    cosine = (norm(wanted) ** 2 - norm(upper) ** 2 - norm(lower) ** 2) / (2 * norm(upper) * norm(lower))
    more = np.arccos(np.clip(cosine, -1, 1)) - angle_between(upper, lower)
    if blur:
        bends = angle_between(upper, lower)
        more = smooth(more * ramp(np.minimum(bends, bends + more), 0.05, 0.45), blur)
    turn_about(skeleton, poses, middle, from_vectors(unit(cross(upper, lower)) * more[:, None]))
    turn_about(skeleton, poses, top, between(unit(poses.heads[:, end] - poses.heads[:, top]), unit(wanted)))
