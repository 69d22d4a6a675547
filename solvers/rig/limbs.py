"""Knows the controls of a limb under IK by what they do to it. A limb is its upper, lower and end bone, and any toe."""

from collections.abc import Collection

import numpy as np

from ..arrays import norm
from .bones import dependencies
from .survey import Survey

SOME = 0.05  # the least share of a limb that IK, or FK, must have to get keys

_AT_JOINT = 0.05  # in the lengths of its limb
_STAYS = 0.05  # of the end's move: how far the top of the limb may go
_STAYS_UNDER_TARGET = 0.5  # more for a true target, since IK may reach up into the trunk
_STRETCH = 0.5  # of the end's move: how much a bone's length may change
_KNEE_LAGS = 0.25  # of the end's move: the least by which the middle joint goes another way
_LEAST_SWING = 0.005  # radians
_GEARED = 1.15  # an end that goes this many times as far as a control is not carried by it
_SWIVELS = 0.15  # of a control's turn

Joints = tuple[int, ...]


def _length(survey: Survey, limb: Joints) -> float:
    return float(norm(np.diff(survey.heads[list(limb[:3])], axis=0)).sum())


def reach_of(survey: Survey, name: str, limb: Joints) -> float:
    """The share of this control's slide that the end of the limb follows by bending, or 0."""
    effect = survey.effects[name]
    upper, lower, end = limb[:3]
    if upper not in effect.swings:
        return 0.0
    shifts = np.array([effect.shift(upper), effect.shift(lower), effect.shift(end)])
    joints = survey.heads[[upper, lower, end]]
    if end == lower:  # a chain with no bone after it
        joints[2] = survey.bones[survey.skeleton.names[lower]].tail
        shifts[2] += np.cross(effect.swing(lower), joints[2] - joints[1])
    share = effect.share_of_slide(shifts[2])
    moved = share * norm(effect.slide)
    stretch = np.abs(norm(np.diff(joints + shifts, axis=0)) - norm(np.diff(joints, axis=0))).max()
    is_bent = norm(effect.swing(upper)) > 2 * _LEAST_SWING * share and norm(shifts[1] - shifts[2]) > _KNEE_LAGS * moved
    is_anchored = norm(shifts[0]) < (_STAYS_UNDER_TARGET if name in survey.targeting else _STAYS) * moved
    return share if share > SOME and is_bent and is_anchored and stretch < _STRETCH * moved else 0.0


def _carries_end(survey: Survey, name: str, limb: Joints) -> bool:
    return survey.effects[name].slides(limb[2]) and survey.appeal(name, sliding=True) > 0


def find_handles(
    survey: Survey, limb: Joints, other_ends: list[int], taken: Collection[str]
) -> tuple[list[str], float]:
    """Returns the controls that move this limb's end and no other, best first, and how far the limb is in IK."""
    reaches = {name: reach_of(survey, name, limb) for name in survey.effects if name not in taken}
    own = [name for name, reach in reaches.items() if reach and not any(map(survey.effects[name].slides, other_ends))]
    own = [name for name in own if not survey.is_blocked(name)]
    # A slider that rolls a foot moves the ankle too, but not just as it is moved itself.
    own = [name for name in own if _carries_end(survey, name, limb)] or [
        name for name in own if reaches[name] < _GEARED
    ]
    most = max(map(reaches.__getitem__, own), default=0.0)
    ranked = survey.to_slide(name for name in own if reaches[name] > 0.8 * most)
    # An Empty has no shape to show that it is the handle, and the heel of a reverse foot under it has.
    above = dependencies(survey.bones, ranked[:1])
    return sorted(ranked, key=lambda name: not (survey.bones[name].is_outside and name in above)), most


def find_paw_handles(survey: Survey, limb: Joints, other_ends: list[int], taken: Collection[str]) -> list[str]:
    """The controls that carry the paw of this leg and no other, and bend the leg to it, best first."""
    return survey.to_slide(
        name
        for name, effect in survey.effects.items()
        if name not in taken and effect.slides(max(limb)) and limb[0] in effect.swings and survey.appeal(name, True) > 0
        if not any(map(effect.slides, (limb[0], *other_ends)))
    )


def find_poles(survey: Survey, limb: Joints, taken: Collection[str]) -> list[str]:
    """The controls whose slide turns the whole limb about the line through its ends, best first."""
    upper, lower, end = limb[:3]
    poles = []
    for name, effect in survey.effects.items():
        swing = effect.swing(upper)
        if name in taken or norm(swing) < _LEAST_SWING:
            continue
        ends_move = max(norm(effect.shift(upper)), norm(effect.shift(end)) * (end != lower))
        if ends_move < 2 * _STAYS * norm(effect.slide) and norm(effect.swing(lower) - swing) < 0.3 * norm(swing):
            poles.append(name)
    return survey.to_slide(poles, outermost=False)


def find_swivels(survey: Survey, limb: Joints, taken: Collection[str]) -> list[str]:
    """The controls at the top of the limb whose turn does what a pole would, best first."""
    near = _AT_JOINT * _length(survey, limb)
    return survey.to_turn(
        name
        for name, effect in survey.effects.items()
        if min(effect.spins.get(bone, 0.0) for bone in limb[:2]) > _SWIVELS
        if name not in taken and survey.distance(name, limb[0]) < near
    )


def find_rolls(survey: Survey, turning_foot: list[str], toe: int) -> list[str]:
    """Of the controls that turn a foot, those that lift its heel about the ball and leave the toe, best first."""
    near = 2 * _AT_JOINT * float(norm(survey.heads[toe] - survey.heads[survey.skeleton.parents[toe]]))

    def leaves_toe(name: str) -> bool:
        effect = survey.effects[name]
        # A roll that lowers the heel takes the toe along, since a straight leg cannot follow it.
        return effect.spins.get(toe, 0) < 0.3 and (effect.swept.get(toe, 0) < 0.01 or survey.distance(name, toe) < near)

    return survey.to_turn(filter(leaves_toe, survey.usable(turning_foot)))


def find_scalers(survey: Survey, limb: Joints) -> list[str]:
    """The controls at the top of a chain that Blender's IK stretches. Their scale can undo that."""
    near = _AT_JOINT * _length(survey, limb)
    chain = sorted(dependencies(survey.bones, [survey.skeleton.names[limb[1]]]))
    tops = [name for name in chain if survey.bones[name].stretches and survey.distance(name, limb[0]) < near]
    return [name for name in survey.usable(tops) if np.allclose(survey.neutral.scale(name), 1)]


def find_partial_turners(survey: Survey, bone: int, share: float, taken: Collection[str]) -> list[str]:
    """The controls that have this share in a bone of a limb which is between IK and FK."""
    near = _AT_JOINT * survey.bones[survey.skeleton.names[bone]].length
    return [
        name
        for name, effect in survey.effects.items()
        if effect.shares.get(bone, 0.0) > 0.6 * share and effect.spins.get(survey.skeleton.parents[bone], 0.0) < SOME
        if name not in taken and survey.distance(name, bone) < near
    ]
