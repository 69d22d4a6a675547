"""Checks in Blender itself that keys put the feet where the solver did, before they go on the rig."""

from typing import Any

import numpy as np

from ..solvers.arrays import norm
from ..solvers.errors import FootworkError
from .armature import lineage
from .bakes import home_basis
from .channels import Keyer, Keys
from .sampling import sample_bones

_FRAMES = 9
_TOLERANCE = 0.012  # in legs


def require_feet_land(rig: Any, scene: Any, keyer: Keyer, keys: Keys, action: Any, first_frame: int) -> None:
    stance = keyer.character.stance
    feet = [stance.rig.names[leg[2]] for leg in stance.roles.legs]
    frames = np.linspace(0, keys.frame_count - 1, _FRAMES).astype(int)
    ankles = sample_bones(rig, scene, feet, first_frame + frames, action, home_basis(rig))[..., :3, 3]
    errors = (norm(ankles - keys.ankles[frames]) * keyer.unit).max(axis=0)
    if errors.max() > _TOLERANCE * keyer.character.leg:
        foot = feet[int(errors.argmax())]
        raise FootworkError(
            f'"{foot}" would miss its prints by {errors.max():.2f} m, because {_suspect(rig, keyer, foot)}.'
        )


def _suspect(rig: Any, keyer: Keyer, foot: str) -> str:
    line = lineage(keyer.bones, foot)
    for name in [*(name for name in keyer.controls.keyed if name in keyer.controls.holding_feet), *line]:
        outside = [link for link in keyer.bones[name].links if not link.target or name in keyer.controls.keyed]
        if outside:
            return f'constraint "{outside[0].name}" on "{name}" overrides the keys; switch it off and bake again'
    if active := [constraint for constraint in rig.constraints if constraint.enabled and constraint.influence]:
        return f'constraint "{active[0].name}" moves the armature; switch it off and bake again'
    if rig.parent:
        return f'its parent "{rig.parent.name}" moves; clear the parent, or mute its animation while you bake'
    return "constraints or drivers override the keys; switch off those on the legs and bake again"
