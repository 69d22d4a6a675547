"""Builds a character from a rig, its skin and the roles of its bones."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, norm, reject, unit
from ..errors import FootworkError
from ..skeleton import Skeleton
from .attire import Attire
from .flesh import Flesh, outermost
from .model import Character
from .roles import Roles
from .sole import RestFoot, find_foot, measure_sole, with_stand_in_skin
from .stance import body_axes, neutral_stance, standing_up


def build_character(
    rig: Skeleton, attire: Attire, roles: Roles, verticals: Array, flip: bool = False, sole_offset: float = 0.0
) -> Character:
    """`verticals` are the directions that the rest pose might stand along. `flip` makes it face the other way."""
    hips = rig.heads[[leg[0] for leg in roles.legs]]
    leg_length = float(norm(np.diff(rig.heads[list(roles.legs[0][:3])], axis=0)).sum())
    if not -leg_length / 2 <= sole_offset <= leg_length:
        raise FootworkError(
            f"its Sole Offset (sole_offset) of {sole_offset:g} m is too large for legs of {leg_length:.2f} m; "
            "give only the extra thickness under its feet."
        )
    if norm(hips[0] - hips[1]) < 1e-3 * norm(rig.heads[roles.legs[0][2]] - hips[0]):
        raise FootworkError(
            "both thighs start at the same point; choose the bones at the hip joints under Bones and Body."
        )
    skin = attire.body
    up = standing_up(rig, roles, verticals)
    feet = [find_foot(rig, skin, leg, up) for leg in roles.legs]
    forward = body_axes(rig, roles, up)[:, 0]
    if (unit(_facing_clue(rig, roles, feet)) @ forward < -0.3) != flip:
        roles, feet, forward = roles.swapped(), feet[::-1], -forward
    for side, (foot, leg) in enumerate(zip(feet, roles.legs, strict=True)):
        # A leg may be twisted at rest, so a toe joint is believed even when it points sideways.
        believed = norm(foot.forward) > 0 and foot.forward @ forward > (-0.3 if leg[3] >= 0 else 0.3)
        ahead = foot.forward if believed else unit(reject(forward, foot.up))
        feet[side] = replace(foot, forward=ahead) if foot.from_mesh else with_stand_in_skin(foot, rig, leg, ahead)

    stance = neutral_stance(rig, roles, feet, up, attire.bones)
    soles = tuple(
        measure_sole(
            foot,
            rig.heads[[shin, ankle, toe if toe >= 0 else ankle]],
            stance.turns[shin],
            stance.turns[ankle],
            sole_offset,
        )
        for foot, (_, shin, ankle, toe) in zip(feet, roles.legs, strict=True)
    )
    flesh = Flesh(stance, skin)
    outlines = flesh.outlines()
    solid = zip(outlines, Flesh(stance, attire.solid).clouds, flesh.pivots, strict=True)
    masses, centres = flesh.masses()
    return Character(
        stance=stance,
        soles=soles,
        masses=masses,
        centres=centres,
        girths=flesh.girths(),
        limits=flesh.limits(),
        arm_spread=flesh.arm_spread(),
        outlines=outlines,
        flanks=flesh.flanks(outlines),
        palms=flesh.palms(),
        hand_skins=flesh.hand_skins(),
        dressed_outlines=np.array([outermost(np.vstack([own, more - pivot])) for own, more, pivot in solid]),
        has_skin=any(len(flesh.clouds[part]) for part in (0, *stance.spine)),
        attire=attire.found,
    )


def from_zero_pose(standing: Character, rig: Skeleton, turns: Array) -> Character:
    """Returns for `rig` the character that was built on it once `turns` had stood it up."""
    stance = standing.stance
    upright = stance.upright @ turns[stance.roles.pelvis]
    return replace(standing, stance=replace(stance, rig=rig, upright=upright, turns=stance.turns @ turns))


def with_props(character: Character) -> Character:
    """The solid things that it wears widen its outlines, and nothing else."""
    return replace(character, outlines=character.dressed_outlines)


def with_open_hands(character: Character) -> Character:
    """Its outlines take in the hands both relaxed and open."""
    outlines = character.outlines.copy()
    for arm, palm in zip(character.stance.arms, character.palms, strict=True):
        outlines[arm[2]] = outermost(np.vstack([outlines[arm[2]], palm]))
    return replace(character, outlines=outlines)


def _facing_clue(rig: Skeleton, roles: Roles, feet: list[RestFoot]) -> Array:
    """Where the toes point, or failing that the knees. With neither, the sides stay as the names have them."""
    toes = feet[0].forward + feet[1].forward
    if norm(toes) > 0.5:
        return toes
    hip, knee, ankle = (rig.heads[[leg[joint] for leg in roles.legs]].mean(axis=0) for joint in range(3))
    bend = reject(knee - hip, unit(ankle - hip))
    return bend * (norm(bend) > 0.02 * norm(ankle - hip))
