"""How a character carries itself."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Style:
    """Factors are 1 for an ordinary person. The first three shape the prints, the others the bake."""

    speed: float = 1.0
    stride: float = 1.0
    width: float = 1.0
    bounce: float = 1.0
    step_height: float = 1.0
    lean: float = 0.0  # radians, forward
    arm_swing: float = 1.0
    weight: float = 1.0
    crouch: float = 0.0  # 0 upright, 1 low
    posture: float = 0.0  # -1 slumped, 1 chest out and chin up
    limp: float = 0.0  # 1 for a sore left leg, -1 for a right

    @property
    def slowness(self) -> float:
        """How many times as long it takes over an action."""
        return float(self.weight**0.1 / self.speed**0.5)

    @property
    def upright(self) -> "Style":
        """The same with no more than a hint of its stoop."""
        return replace(self, lean=min(self.lean, 0.02), crouch=min(self.crouch, 0.1), posture=max(self.posture, -0.1))


RANGES = {
    "speed": (0.3, 1.7),
    "stride": (0.4, 1.3),
    "width": (0.5, 3.0),
    "bounce": (0.0, 3.0),
    "step_height": (0.3, 4.0),
    "lean": (-0.35, 0.8),
    "arm_swing": (0.0, 3.0),
    "weight": (0.3, 3.0),
    "crouch": (0.0, 1.0),
    "posture": (-1.0, 1.0),
    "limp": (-1.0, 1.0),
}
PRESETS = {
    "NEUTRAL": Style(),
    "BRISK": Style(speed=1.28, stride=1.0, bounce=1.2, lean=0.07, arm_swing=1.7, weight=0.85, posture=0.2),
    "TIRED": Style(speed=0.58, stride=0.85, width=1.15, bounce=0.9, step_height=0.6, lean=0.1, arm_swing=0.45,
                   weight=1.4, crouch=0.08, posture=-1.0),
    "SNEAK": Style(speed=0.55, stride=1.05, width=1.1, bounce=0.6, step_height=2.2, lean=0.33, arm_swing=0.5,
                   weight=0.6, crouch=0.85, posture=-0.15),
    "PROUD": Style(speed=0.85, stride=1.12, width=0.85, bounce=1.4, step_height=1.5, lean=-0.1, arm_swing=1.3,
                   weight=0.95, posture=1.0),
    "HEAVY": Style(speed=0.65, stride=0.85, width=1.9, bounce=1.7, step_height=1.5, lean=0.16, arm_swing=1.2,
                   weight=2.3, crouch=0.27, posture=0.1),
}  # fmt: skip
