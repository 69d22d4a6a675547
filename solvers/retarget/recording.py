"""Animation as it comes off any skeleton, and how to bring it to metres with Z up."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, dot, norm, unit
from ..character.detect import detect_roles
from ..character.model import REFERENCE_LEG, Character
from ..character.roles import Roles
from ..errors import FootworkError, NotABipedError
from ..rotations import between
from ..skeleton import Skeleton, Skin

_UNITS = (0.01, 0.056444, 0.0254, 0.001, 0.1, 0.3048)  # centimetres, CMU's, inches, and rarer ones
_PERSON, _CHARACTER = (0.68, 1.05), (0.15, 2.5)  # believable lengths of a leg, in metres


@dataclass(frozen=True, eq=False)
class Recording:
    """Of unknown unit and up axis. The rest pose need not be a human one."""

    skeleton: Skeleton
    heads: Array  # (frame, bone, xyz)
    turns: Array  # (frame, bone, 3, 3), from rest
    rate: float
    character: Character | None = None  # if the skeleton has a skin, which shows how it stands
    home: Array | None = None  # (bone, xyz): the heads of the rest pose, where the armature is as it begins

    def __len__(self) -> int:
        return len(self.heads)

    def take(self, frames: slice | Array) -> "Recording":
        """The step of a slice lowers the rate."""
        step = (frames.step or 1) if isinstance(frames, slice) else 1
        return replace(self, heads=self.heads[frames], turns=self.turns[frames], rate=self.rate / step)

    def middle(self, limbs: tuple[tuple[int, ...], ...], joint: int) -> Array:
        """(frame, xyz): between this joint of the left limb and of the right."""
        return self.heads[:, [limb[joint] for limb in limbs]].mean(axis=1)

    def leg_bones(self, roles: Roles) -> Array:
        """The lengths of the thigh and the shin."""
        return np.median(norm(np.diff(self.heads[:, [leg[:3] for leg in roles.legs]], axis=2)), axis=(0, 1))


def find_roles(recording: Recording) -> Roles:
    """From the rest pose, or else from poses of the animation."""
    if recording.character:
        return recording.character.stance.roles
    skeleton, reason = recording.skeleton, None
    for heads in (skeleton.heads, *recording.heads[[len(recording) // 2, -1]]):
        try:
            posed = replace(skeleton, heads=heads, tails=heads + skeleton.tails - skeleton.heads)
            roles = detect_roles(posed, Skin.empty())
            roles.check_limbs(posed)
        except FootworkError as error:
            reason = reason or str(error).split(";")[0]
            continue
        return _with_true_sides(recording, roles)
    raise NotABipedError(f"{reason}; use the animation of a two-legged skeleton.")


def _with_true_sides(recording: Recording, roles: Roles) -> Roles:
    """The way that the knees bend tells left from right. A zero pose may even have the arms the other way round."""
    hips, knees, ankles = (recording.heads[:, [leg[joint] for leg in roles.legs]] for joint in range(3))
    across = unit(hips[:, 0] - hips[:, 1])
    if roles.arms and dot(np.subtract(*(recording.heads[:, arm[0]] for arm in roles.arms)), across).mean() < 0:
        roles = replace(roles, arms=roles.arms[::-1])
    hinges = np.cross(unit(knees - hips), unit(ankles - knees)).sum(axis=1)
    return roles.swapped() if dot(hinges, across).mean() < -0.1 else roles


def metres_per_unit(leg: float) -> float:
    """A skeleton in no known unit gets legs of ordinary length."""
    if _CHARACTER[0] < leg < _CHARACTER[1]:
        return 1.0
    return next((each for each in _UNITS if _PERSON[0] < leg * each < _PERSON[1]), REFERENCE_LEG / leg)


def up_axis(recording: Recording, roles: Roles) -> Array:
    """The axis along which the body mostly stands, and has its lowest joint steady and near zero."""
    axes, leg = np.vstack([np.eye(3), -np.eye(3)]), recording.leg_bones(roles).sum()
    bones = [roles.pelvis, roles.head, *np.ravel([each[:3] for each in roles.legs + roles.arms])]
    lowest = (recording.heads[:, [bone for bone in bones if bone >= 0]] @ axes.T).min(axis=1) / leg
    if -0.03 < np.median(lowest[:, 2]) < 0.2 and lowest[:, 2].std() < 0.03:
        return UP  # even if it lies there
    top = recording.middle(roles.arms or roles.legs, 0)
    standing = unit(top - recording.middle(roles.legs, 2)).mean(axis=0) @ axes.T
    off_floor = np.minimum(np.abs(np.median(lowest, axis=0)), 0.5) + np.minimum(lowest.std(axis=0), 0.5)
    return axes[(off_floor - 0.6 * standing - 0.35 * axes @ UP).argmin()]


def in_world(recording: Recording, roles: Roles) -> Recording:
    """In metres, with Z up."""
    turn = between(up_axis(recording, roles), UP)
    scale = metres_per_unit(recording.leg_bones(roles).sum())
    home = None if recording.home is None else recording.home @ turn.T * scale
    return replace(recording, heads=recording.heads @ turn.T * scale, turns=turn @ recording.turns, home=home)
