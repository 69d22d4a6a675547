"""Brings keys to the very values that the animator has given the controls in some poses.

A rig has several ways to nearly one pose, and the keyer's differs from the animator's by a centimetre or two at the
knees and along the spine. With the root in the same place, equal channels are equal poses.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array, norm
from ..motion.easing import Easing
from ..rotations import inverse, rotations_of
from .bones import dependencies
from .channels import Channel, bone_path
from .controls import ARMATURE, TRAVEL, WORLD
from .keyer import Keyer, Keys
from .performance import Performance
from .posing import REST, Pose

_SAME = 1e-4


def _apart_from_the_feet(keyer: Keyer) -> set[str]:
    """Returns the controls that can change with the feet staying where they are, which is exact already."""
    controls, stance = keyer.controls, keyer.character.stance
    names = {*controls.keyed, *controls.resting} - {controls.root}
    feet = {leg[2] for leg in stance.roles.legs}
    handles = [each for each in controls.keyed.values() if each.follows in feet and not each.is_guide]
    still = (ARMATURE, TRAVEL, WORLD, controls.root)
    is_held = feet <= {bone for limb in controls.solved for bone in limb}
    is_held &= all(each.space.place in still and each.space.turn in still for each in handles)
    hips = dependencies(keyer.bones, [stance.rig.names[stance.roles.pelvis]])
    guides = {name for name, each in controls.keyed.items() if each.is_guide}
    toes = {bone for foot in feet for bone in stance.rig.descendants(foot)}
    names -= {name for name, each in controls.keyed.items() if each.follows in toes}
    return names - (controls.holding_feet - ((hips | guides) if is_held else set()))


def matched(keys: Keys, posed: Performance, own: Array, rows: Array) -> Keys:
    """The samples `own` of `posed` are the rig on these rows, some of which may lie past the end."""
    count = keys.frame_count
    own = own[rows < count]
    rows = rows[rows < count]
    easing = Easing(rows, count)
    locals_, scales = dict(keys.locals), {each.path: each for each in keys.scales}
    for name in sorted(_apart_from_the_feet(keys.keyer) & posed.rows.keys()):
        basis = posed.basis[own, posed.rows[name]]
        local = locals_.get(name, REST)
        turn, place = np.broadcast_to(local.turn, (count, 3, 3)), np.broadcast_to(local.place, (count, 3))
        twists, shifts = rotations_of(basis) @ inverse(turn[rows]), basis[:, :3, 3] - place[rows]
        if max(np.abs(twists - np.eye(3)).max(), np.abs(shifts).max()) > _SAME:
            turn = easing.turns(twists[:, None])[:, 0] @ turn
            locals_[name] = Pose(turn, place + easing.vectors(shifts[:, None])[:, 0])
        path = f"{bone_path(name)}.scale"
        if path in scales:
            scale = np.broadcast_to(scales[path].values, (count, 3))
            more = easing.vectors((norm(basis[:, :3, :3].swapaxes(1, 2)) - scale[rows])[:, None])[:, 0]
            scales[path] = keys.keyer.thinned_control(Channel(path, name, scale + more), 1.0, keys.aim.motion)
    return replace(keys, scales=tuple(scales.values())).with_locals(locals_)
