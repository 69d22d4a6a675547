"""What is asked of `travel`."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, interpolate
from ..footprints.prints import Gait
from ..motion.model import Motion
from .model import Place

_STILL = 1e-4  # metres, and radians


@dataclass(frozen=True, eq=False)
class Trip:
    goal: Place  # the hips end over it
    waypoints: tuple[Place, ...] = ()
    heading: float = np.nan  # the facing, or in mid-stride the way that it is going. NaN for any
    faces_as_goal: bool = False  # these two in place of `heading`
    faces: Place | None = None
    end_speed: float = 0.0  # above 0 it ends in mid-stride at about this speed, if there is room to
    end_pose: Motion | None = None  # two rows: it ends in the phase of the stride that is most like this
    toward: Array | None = None  # (xyz) in mid-stride, in place of `heading`: where it goes next
    gait: Gait = Gait.WALK
    speed: float = 0.0  # 0 for natural
    arrival: int | None = None  # the scene's frame on which it ends
    delay: float = 0.0  # seconds for which it stands first
    stays: float = np.inf  # seconds for which nothing that moves may come over the goal after it arrives
    always_plans: bool = False
    raised: dict[str, float] = field(default_factory=dict)  # by id: metres by which held items are higher at the goal


def place_at(name: str, point: Array, facing: float = 0.0) -> Place:
    """Returns one that never moves."""
    return Place(name, np.zeros(1), np.array([point], dtype=float), np.array([facing]))


def points_on(place: Place, frames: Array) -> Array:
    return interpolate(frames, place.frames, place.points)


def fixed_on(place: Place, frame: float) -> Place:
    """Returns it as it is on this frame, for ever."""
    facing = float(np.interp(frame, place.frames, np.unwrap(place.facings)))
    return place_at(place.name, points_on(place, np.array([frame]))[0], facing)


def rests_from(place: Place) -> float:
    """Returns the frame after which it neither moves nor turns."""
    values = np.column_stack([place.points, np.unwrap(place.facings)])
    changes = np.flatnonzero(np.abs(values - values[-1]).max(axis=1) > _STILL)
    return float(place.frames[changes[-1] + 1]) if len(changes) else -np.inf
