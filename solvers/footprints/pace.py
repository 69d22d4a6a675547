"""The step length and rhythm that a body falls into at a speed."""

from dataclasses import dataclass

import numpy as np

from ..character.model import Character
from ..errors import FootworkError
from .prints import Gait
from .style import Style

_NATURAL_SPEED = {Gait.WALK: 1.33, Gait.RUN: 3.2, Gait.JUMP: 0.9}
_SPEED_RANGE = {Gait.WALK: (0.1, 2.3), Gait.RUN: (0.5, 8.0), Gait.JUMP: (0.1, 1.9)}


@dataclass(frozen=True)
class Pace:
    step: float  # from one foot's print to the other's; for a jump, from pair to pair
    period: float
    width: float
    quickens: bool = True  # whether a short step takes less time

    @property
    def speed(self) -> float:
        return self.step / self.period


Paces = dict[Gait, Pace]


def standing_width(character: Character) -> float:
    return max(character.hip_width, max(sole.width for sole in character.soles) + 0.06 * character.size)


def natural_paces(character: Character, style: Style, gait: Gait = Gait.WALK, speed: float = 0.0) -> Paces:
    """A `speed` above zero applies to `gait`. The other gaits keep the style's."""
    slowest, fastest = np.multiply(_SPEED_RANGE[gait], character.tempo)
    if speed and not round(slowest, 2) <= round(speed, 2) <= round(fastest, 2):
        cure = "choose Run" if gait != Gait.RUN and speed > fastest else "use 0 for its natural speed"
        raise FootworkError(
            f"this body can {gait.name.lower()} at {slowest:.2f} to {fastest:.2f} m/s, not {speed:.3g} m/s; "
            f"change the speed or {cure}."
        )
    return {each: _pace(character, style, each, speed if each == gait else 0.0) for each in Gait}


def nearest_paces(character: Character, style: Style, gait: Gait, speed: float) -> Paces:
    """As `natural_paces`, at the nearest speed that the gait allows."""
    slowest, fastest = np.multiply(_SPEED_RANGE[gait], character.tempo)
    return natural_paces(character, style, gait, speed and float(np.clip(speed, slowest, fastest)))


def _pace(character: Character, style: Style, gait: Gait, wanted: float) -> Pace:
    speed = wanted / character.tempo or float(np.clip(_NATURAL_SPEED[gait] * style.speed, *_SPEED_RANGE[gait]))
    narrowest = max(sole.width for sole in character.soles) + 0.02 * character.size
    if gait == Gait.WALK:
        step, width = 0.72 * (speed / 1.33) ** 0.42, max(0.85 * character.hip_width, narrowest)
    elif gait == Gait.RUN:
        narrowest *= 0.8  # a runner's foot passes high, so the prints can lie nearly in one line
        step, width = speed * 60 / max(162 * (speed / 3) ** 0.35, 145), max(0.6 * character.hip_width, narrowest)
    else:
        step, width = speed, 1.15 * standing_width(character)
    step *= style.stride
    width = max(width * style.width, 0.9 * narrowest)
    return Pace(step * character.size, step / speed * character.tempo, width)
