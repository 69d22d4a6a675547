"""How much each piece of body knowledge counts. 1 is ordinary and 0 is off."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    keep_pose: float = 1.0
    avoid_limits: float = 1.0
    point_limbs: float = 1.0
    follow_arm: float = 1.0
    share_bend: float = 1.0
    balance: float = 1.0
    above_ground: float = 1.0
    avoid_trunk: float = 1.0
    look: float = 1.0
    avoid_set: float = 1.0


NEAREST_POSE = Rules(1, 0, 0, 0, 0, 0, 0, 0, 0, 0)
