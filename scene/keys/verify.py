"""Tries keys out in Blender itself, on a few frames, before they go on the rig."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from scipy.interpolate import make_interp_spline

from ...solvers.arrays import Array, norm
from ...solvers.errors import FootworkError
from ...solvers.rig.bones import lineage
from ...solvers.rig.channels import Channel, bone_path
from ...solvers.rig.keyer import Keyer, Keys
from ..rig.sampling import sample_bones
from . import actions

_FRAMES = 9
_TOLERANCE = 0.012  # in legs


@dataclass(frozen=True)
class Verifier:
    rig: Any
    scene: Any
    keyer: Keyer
    unkeyed: dict[str, list[float]]  # by data path: the values under the rig's keys

    def _heads(self, channels: list[Channel], frames: Array, names: list[str], first_frame: int) -> Array:
        """(frame, bone, xyz) in the world, with only these frames of the channels keyed."""
        action = actions.new_action("Footwork Trial", self.rig)
        try:
            actions.write_samples(action, channels, first_frame, frames)
            return sample_bones(self.rig, self.scene, names, first_frame + frames, action, self.unkeyed)[..., :3, 3]
        finally:
            bpy.data.actions.remove(action)

    def without_stretch(self, keys: Keys, first_frame: int) -> Keys:
        """Blender's stretchy IK also shortens a limb as it bends, by 3% in a Rigify run. A scale key undoes that."""
        keyer = self.keyer
        skeleton = keyer.character.stance.rig
        channels = keys.channels
        for control, limb in keyer.controls.stretchy.items():
            spans = keys.spans[control]
            path = f"{bone_path(control)}.scale"
            channels = [*(each for each in channels if each.path != path), Channel(path, control, np.ones((1, 3)))]
            frames = np.unique(np.abs(spans[:, None] - np.linspace(spans.min(), spans.max(), 7)).argmin(axis=0))
            heads = self._heads(channels, frames, [skeleton.names[bone] for bone in limb], first_frame)
            rest = norm(np.diff(skeleton.heads[list(limb)], axis=0)).sum()
            shrunk = norm(np.diff(heads, axis=1)).sum(axis=1) * keyer.unit / rest
            tried, order = np.unique(spans[frames].round(3), return_index=True)
            shrinking = make_interp_spline(tried, shrunk[order], k=min(len(tried) - 1, 1))
            scale = np.ones(len(spans))
            for _ in range(3):  # the scaled limb is a little more bent, and so shrinks a little more
                scale = 1 / shrinking(spans / scale)
            channels[-1] = keyer.thinned_control(Channel(path, control, np.repeat(scale[:, None], 3, axis=1)), rest)
        return replace(keys, channels=channels)

    def require_feet_land(self, keys: Keys, first_frame: int) -> None:
        keyer = self.keyer
        stance = keyer.character.stance
        feet = [stance.rig.names[leg[2]] for leg in stance.roles.legs]
        frames = np.unique(np.linspace(0, keys.frame_count - 1, _FRAMES).astype(int))
        ankles = self._heads(keys.channels, frames, feet, first_frame)
        errors = (norm(ankles - keys.ankles[frames]) * keyer.unit).max(axis=0)
        if errors.max() > _TOLERANCE * keyer.character.leg:
            foot = feet[int(errors.argmax())]
            raise FootworkError(
                f'"{foot}" would miss its place by {errors.max():.2f} m, because {_suspect(self.rig, keyer, foot)}.'
            )


def _suspect(rig: Any, keyer: Keyer, foot: str) -> str:
    line = lineage(keyer.bones, foot)
    for name in [*(name for name in keyer.controls.keyed if name in keyer.controls.holding_feet), *line]:
        outside = [link for link in keyer.bones[name].links if not link.target or name in keyer.controls.keyed]
        if outside:
            return f'constraint "{outside[0].name}" on "{name}" overrides the keys; switch it off and solve again'
    if active := [constraint for constraint in rig.constraints if constraint.enabled and constraint.influence]:
        return f'constraint "{active[0].name}" moves the armature; switch it off and solve again'
    if rig.parent:
        return f'its parent "{rig.parent.name}" moves; clear the parent, or mute its animation while you bake'
    return "constraints or drivers override the keys; switch off those on the legs and solve again"
