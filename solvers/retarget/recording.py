"""Animation as it comes off any skeleton, and how to bring it to metres with Z up."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, angle_between, dot, norm, unit
from ..character.detect import detect_roles
from ..character.model import REFERENCE_LEG, Character
from ..character.roles import Roles
from ..character.zero_pose import is_human_pose
from ..errors import FootworkError, NotABipedError
from ..rotations import between
from ..skeleton import Skeleton, Skin

_UNITS = (0.01, 0.056444, 0.0254, 0.001, 0.1, 0.3048)  # centimetres, CMU's, inches, and rarer ones
_PERSON, _CHARACTER = (0.68, 1.05), (0.15, 2.5)  # believable lengths of a leg, in metres
_AXES = np.vstack([np.eye(3), -np.eye(3)])
_UPRIGHT = 0.85  # the cosine of the most that a rest pose which stands may lean
_LEVEL_TRUNK = np.radians(55)  # from the legs
_SQUARE = np.radians(20)
# In legs.
_ON_THE_FLOOR = -0.15, 0.45  # where the lowest joint of a body that stands is
_SEATED = 1.2  # and the highest that it is when short legs dangle
_HALF_SUNK = 0.04  # hips that are no higher than this do not lie on the floor
_STEADY = 0.1  # the spread of its height, like the next
_BOUNDING = 0.35
_STILL_FOOT = 0.15  # in a second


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
        if reason and _goes_level(recording, roles):
            break
        return _with_true_sides(recording, roles)
    raise NotABipedError(f"{reason}; use the animation of a two-legged skeleton.")


def _goes_level(recording: Recording, roles: Roles) -> bool:
    """An animal is built with its trunk level, and keeps it so. One pose of a leap may look like a person's."""
    heads = np.concatenate([recording.skeleton.heads[None], recording.heads])
    hips, ankles = (heads[:, [leg[joint] for leg in roles.legs]] for joint in (0, 2))
    tops = heads[:, [arm[0] for arm in roles.arms] or [max(roles.head, roles.pelvis)] * 2]
    leans = angle_between((hips - ankles).mean(axis=1), (tops - hips).mean(axis=1))
    is_level = np.abs(np.array([leans[0], np.median(leans[1:])]) - np.pi / 2) < np.pi / 2 - _LEVEL_TRUNK
    is_a_pose = not roles.arms or angle_between(hips[0, 0] - hips[0, 1], tops[0, 0] - tops[0, 1]) < _SQUARE
    return bool(is_level.all() and is_a_pose)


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


def _rest_up(recording: Recording, roles: Roles) -> tuple[Array | None, bool]:
    """Returns the axis that the rest pose stands along, if any, and whether it was built to stand on a floor."""
    heads = recording.skeleton.heads if recording.home is None else recording.home
    ankles = heads[[leg[2] for leg in roles.legs]]
    line = unit(heads[[limb[0] for limb in roles.arms or roles.legs]].mean(axis=0) - ankles.mean(axis=0))
    axis = _AXES[(_AXES @ line).argmax()]
    if axis @ line < _UPRIGHT or not (recording.character or is_human_pose(recording.skeleton, roles)):
        return None, False
    height = (ankles @ axis).min() / recording.leg_bones(roles).sum()
    return axis, recording.character is not None or bool(_ON_THE_FLOOR[0] < height < _ON_THE_FLOOR[1])


def rest_floor(recording: Recording, roles: Roles, ankle_height: float) -> float | None:
    """Returns the height of the floor that the rest pose stands on, if it does. Z is up already."""
    axis, is_on_a_floor = _rest_up(recording, roles)
    if axis is None or axis[2] < 1 or not is_on_a_floor or recording.home is None:
        return None
    return float(recording.home[[leg[2] for leg in roles.legs], 2].min() - ankle_height)


def up_axis(recording: Recording, roles: Roles) -> Array:
    """That of the rest pose, unless the body is seen to stand on a floor along another. A swimmer is not.

    With no rest pose to go by, the one along which it mostly stands, and has its lowest joint steady and near zero.
    """
    leg = recording.leg_bones(roles).sum()
    bones = [roles.pelvis, roles.head, *np.ravel([each[:3] for each in roles.legs + roles.arms])]
    lowest = (recording.heads[:, [bone for bone in bones if bone >= 0]] @ _AXES.T).min(axis=1) / leg
    has_hips_over = np.median(recording.middle(roles.legs, 0)[:, 2]) > _HALF_SUNK * leg
    if has_hips_over and -0.03 < np.median(lowest[:, 2]) < 0.2 and lowest[:, 2].std() < 0.03:
        return UP  # even if it lies there
    top = recording.middle(roles.arms or roles.legs, 0)
    standing = unit(top - recording.middle(roles.legs, 2)).mean(axis=0) @ _AXES.T
    off_floor = np.minimum(np.abs(np.median(lowest, axis=0)), 0.5) + np.minimum(lowest.std(axis=0), 0.5)
    best = (off_floor - 0.6 * standing - 0.35 * _AXES @ UP).argmin()
    rest, is_on_a_floor = _rest_up(recording, roles)
    if rest is None or (_AXES[best] @ UP > 0 and not is_on_a_floor):
        return _AXES[best]
    ankles = recording.heads[:, [limb[2] for limb in roles.legs]] / leg
    has_floor = _ON_THE_FLOOR[0] < np.median(lowest[:, best]) < _SEATED and lowest[:, best].std() < _BOUNDING
    travels = norm(np.ptp(recording.middle(roles.legs, 0), axis=0)) > leg
    speeds = norm(np.diff(ankles, axis=0, append=ankles[-1:])).min(axis=1) * recording.rate
    is_planted = not is_on_a_floor and np.median(speeds) < _STILL_FOOT
    is_steady = lowest[:, best].std() < _STEADY
    return _AXES[best] if has_floor or is_planted or (travels and is_steady) else rest


def in_world(recording: Recording, roles: Roles) -> Recording:
    """In metres, with Z up."""
    turn = between(up_axis(recording, roles), UP)
    scale = metres_per_unit(recording.leg_bones(roles).sum())
    home = None if recording.home is None else recording.home @ turn.T * scale
    return replace(recording, heads=recording.heads @ turn.T * scale, turns=turn @ recording.turns, home=home)
