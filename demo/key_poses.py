"""Key poses for a character, given as angles from its neutral stance."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ..api.common import measured, view_layer
from ..solvers.character.model import Character
from ..solvers.motion.model import Motion
from ..solvers.rotations import pitch, roll, yaw

# Degrees of pitch, roll and yaw from the parent, by "pelvis", "spine", or a part such as "head", "thigh" or "thigh.L".
Angles = dict[str, tuple[float, float, float]]


def figure_pose(character: Character, angles: Angles) -> Motion:
    """With its hips at the origin, facing +X. Angles for both sides are the left's, and mirrored for the right."""
    stance, figure = character.stance, character.stance.figure
    sides = {part: "LR"[at % 2] for at, limb in enumerate(stance.legs + stance.arms) for part in limb[:3]}
    turns = np.zeros((len(figure), 3, 3))
    for part, kind in enumerate(figure.names):
        name = (
            "spine" if part in stance.spine else kind if part in sides or kind == "head" else "" if part else "pelvis"
        )
        own = np.radians(angles.get(f"{name}.{sides.get(part)}", angles.get(name, (0, 0, 0))))
        own = own * ((1, -1, -1) if sides.get(part) == "R" else 1) / (len(stance.spine) if name == "spine" else 1)
        turns[part] = (turns[figure.parents[part]] if part else np.eye(3)) @ pitch(own[0]) @ roll(own[1]) @ yaw(own[2])
    return Motion(figure, 1.0, np.zeros((1, 3)), turns[None], np.zeros((1, 2), dtype=bool))


def key_pose(rig: Any, pose: Motion, frame: int) -> None:
    character = measured(rig)
    skeleton = character.stance.rig
    for bone in sorted(character.stance.posed):
        turn, head = (each[0] for each in character.bone_pose(pose, pose.heads(), bone))
        posed = rig.pose.bones[skeleton.names[bone]]
        world = Matrix.Translation(head.tolist()) @ Matrix((turn @ skeleton.axes[bone]).tolist()).to_4x4()
        before = posed.rotation_quaternion.copy()
        posed.matrix = rig.matrix_world.inverted() @ world
        posed.rotation_quaternion.make_compatible(before)  # or the curves would go the long way round
        view_layer().update()
    for posed in (rig.pose.bones[skeleton.names[bone]] for bone in character.stance.posed):
        for path in ("location", "rotation_quaternion" if posed.rotation_mode == "QUATERNION" else "rotation_euler"):
            posed.keyframe_insert(path, frame=frame, group=posed.name)
