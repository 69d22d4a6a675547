"""What can be read off a pose: how it stands, and where it is going."""

import numpy as np

from ..arrays import Array, norm, ramp
from ..character.model import Character
from ..ik.legs import ankles_of
from ..rotations import heading_of, rotate, tip_of, yaw
from .contacts import STILL
from .model import Motion
from .track import Track, as_places

_FASTEST = 12.0  # metres per second on a body of reference size: anything faster is a cut
_HEEL = -0.45  # in foot lengths from the middle
_LOWEST_HIPS = 0.6  # in legs above the lower ankle, in a body that is on its feet


def footprints_under(character: Character, motion: Motion) -> Array:
    """Returns the (frame, side, xyz) middle of each sole as it would lie if it were rolled down flat."""
    ankles = ankles_of(character, motion.heads())
    places = np.empty(ankles.shape)
    for side, (leg, sole) in enumerate(zip(character.stance.legs, character.soles, strict=True)):
        turns = motion.turns[:, leg[2]]
        on_ball = ramp(tip_of(turns), -0.05, 0.05)[:, None]
        ball = sole.ball if sole.toe_flex > 0.5 else np.array([sole.tread, 0, 0])
        pivots = on_ball * ball + (1 - on_ball) * (_HEEL * sole.length, 0, 0)
        places[:, side] = ankles[:, side] + rotate(turns, pivots - sole.ankle) - rotate(yaw(heading_of(turns)), pivots)
    return places


def is_upright(character: Character, motion: Motion) -> Array:
    """Returns for each frame whether the body is over its feet, and not sitting, lying or upside down."""
    ankles = ankles_of(character, motion.heads())
    is_high = motion.root[:, 2] - ankles[..., 2].min(axis=1) > _LOWEST_HIPS * character.leg
    return is_high & (motion.turns[:, 0, 2, 2] > 0)


def trunk_clearances(character: Character, motion: Motion) -> Array:
    """Returns for each frame how far the skin of the trunk and the head is above the lowest of the body, in legs."""
    stance = character.stance
    heights = character.outline_points(motion)[..., 2].min(axis=2)
    return (heights[:, [0, *stance.spine, max(stance.head, 0)]].min(axis=1) - heights.min(axis=1)) / character.leg


def stands_of(character: Character, motion: Motion) -> Track:
    """Returns where the hips are on each frame, and the way that hips and chest face."""
    return Track(as_places(motion.root), heading_of(motion.turns[:, 0] + motion.turns[:, character.stance.chest]))


def velocity_of(character: Character, poses: Motion) -> complex:
    """Returns that of the centre of mass over the ground, from two rows."""
    before, after = as_places(character.centre_of_mass(poses))
    velocity = complex(after - before) * poses.rate
    return velocity if abs(velocity) < _FASTEST * character.tempo else 0j


def is_travelling(character: Character, poses: Motion) -> bool:
    return abs(velocity_of(character, poses)) > STILL * character.tempo


def stride_distances(character: Character, poses: Motion, motion: Motion, gap: int = 1) -> Array:
    """Returns, in legs, how unlike two `poses` the hips and legs are in each pair of rows that are `gap` apart."""
    parts = [0, *(part for leg in character.stance.legs for part in leg[1:3])]
    wanted = poses.heads()[:, parts]
    heads = motion.heads()[:, parts]
    apart = norm((heads[gap:] + heads[:-gap]) / 2 - wanted.mean(axis=0))
    speeds = norm(heads[gap:] - heads[:-gap] - (wanted[1] - wanted[0])) * poses.rate
    return np.sqrt((apart**2 + (0.1 * character.tempo * speeds) ** 2).mean(axis=1)) / character.leg


def peak_acceleration(character: Character, motion: Motion) -> float:
    """Returns the sharpest kink in any joint's path, in m/s² on a body of reference size."""
    return float(norm(np.diff(motion.heads(), 2, axis=0)).max(initial=0)) * motion.rate**2 / character.size
