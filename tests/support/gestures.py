"""Small performances that the sample captures lack, made on any character."""

import numpy as np
from footwork.solvers.arrays import FORWARD, LEFT, mix, ramp
from footwork.solvers.footprints.standing import standing_pose
from footwork.solvers.footprints.style import Style
from footwork.solvers.ik.arms import reach_wrist
from footwork.solvers.motion.palms import palm_of
from footwork.solvers.retarget.recording import Recording
from footwork.solvers.rotations import pitch, roll, rotate

RATE = 30.0
CLAPS = [30, 45, 60]  # the rows on which the palms meet


def standing(character, count=76):
    return standing_pose(character, Style()).at(np.zeros(count), RATE)


def _with_palms(character, motion, places, turn, elbow):
    """`places`, `turn` and `elbow` are functions of the side, which is 1 for the left and -1 for the right."""
    shares = ramp(np.arange(len(motion)), 0, 18)
    for side, sign in enumerate((1, -1)):
        palm = palm_of(character, side)
        turns = np.tile(turn(sign) @ palm.axes.T, (len(motion), 1, 1))
        reach_wrist(character, motion, side, places(sign) - rotate(turns, palm.centre), turns, elbow(sign), shares)
    return motion


def clap(character):
    motion = standing(character)
    rows = np.arange(len(motion))
    apart = np.where(rows < CLAPS[0], ramp(rows, CLAPS[0], 20), np.sin(np.pi * rows / 15) ** 2)
    middle = motion.root + np.array([0.42, 0, 0.35]) * character.leg
    return _with_palms(
        character,
        motion,
        lambda sign: middle + np.outer(0.2 * character.leg * sign * apart, LEFT),
        lambda sign: pitch(-1.9),
        lambda sign: np.array([-0.3, 0.6 * sign, -1]),
    )


def hands_on_hips(character):
    motion = standing(character)
    width = character.outlines[0][:, 1].max()
    return _with_palms(
        character,
        motion,
        lambda sign: motion.root + np.array([0, sign * width, 0.08 * character.leg]),
        lambda sign: roll(-0.15 * sign) @ pitch(-0.9),
        lambda sign: mix(sign * LEFT, -FORWARD, 0.3),
    )


def recording_of(character, motion, has_skin=True):
    """As it would be read from the character's rig, or from its bare skeleton."""
    stance = character.stance
    rig = stance.rig
    joints = motion.heads()
    heads = np.tile(rig.heads, (len(motion), 1, 1))
    turns = np.tile(np.eye(3), (len(motion), len(rig), 1, 1))
    for bone in np.flatnonzero(stance.parts >= 0):
        turns[:, bone], heads[:, bone] = character.bone_pose(motion, joints, bone)
        if bone in motion.details:
            turns[:, bone] = motion.turns[:, stance.parts[bone]] @ motion.details[bone]
    return Recording(rig, heads, turns, RATE, character if has_skin else None)
