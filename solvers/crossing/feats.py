"""The ways of getting past a barrier: what each can manage, what it costs, and where and when it puts its feet."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..character.model import Character
from ..footprints.pace import Paces
from ..footprints.prints import Gait
from .barriers import HIGHEST_VAULT, Barrier, Block


class Feat(Enum):
    """The values are the names of behaviours."""

    STEP_OVER = "Step Over"
    JUMP = "Jump"
    STEP_ONTO = "Step Onto"
    VAULT = "Vault"
    DUCK = "Duck"


# In legs.
HIGHEST = {Feat.STEP_OVER: 0.72, Feat.JUMP: 0.66, Feat.STEP_ONTO: 0.74, Feat.VAULT: HIGHEST_VAULT}
DEEPEST_VAULT = 0.85  # what is deeper gets a foot on top, if that is level
_LOWEST_VAULT = 0.5
_LONGEST_STEP = 1.13
_KNEE_HIGH = 0.44  # what is higher shortens that by as much
_DEEPEST_JUMP = 1.15  # also of a vault over what cannot be stood on
_ONE_FOOTHOLD = 0.72  # the deepest top that takes only one foot
_FLAT = 0.012  # how uneven a foothold may be
_LEAST_GAP = 0.1  # between a print and the barrier
_TOES_AT_THE_EDGE = 0.52  # in foot lengths, from the middle of the last print on top to the far edge
_STEPPING_DOWN = [0.2, 0.5, 0.6], [0.09, 0.03, -0.13]  # by height: seconds on both feet. From high up it drops

LOWEST_DUCK = 0.59  # of the body's height
_VAULTING_ROOM = 0.7  # likewise, above a top that is vaulted


@dataclass(frozen=True)
class Tread:
    """A print. Its times are in seconds on a body of reference size, and NaN where they are an ordinary step's."""

    depth: float  # of its middle, in the lane
    gait: Gait = Gait.WALK
    period: float = np.nan  # since the landing before
    overlap: float = np.nan  # for which the other foot stays down after it lands. Below zero there is a flight
    height: float = 0.0  # above the floor
    is_ghost: bool = False  # it only carries the body on while the hands bear it


@dataclass(frozen=True, eq=False)
class Crossing:
    barrier: Barrier
    feat: Feat

    @property
    def block(self) -> Block:
        block = self.barrier.high if self.feat == Feat.DUCK else self.barrier.low
        assert block is not None
        return block


def feats_for(barrier: Barrier, character: Character, height: float) -> list[Feat]:
    """Returns those that suit its shape. `height` is the body's."""
    leg = character.leg
    low = barrier.low
    headroom = barrier.high.height - (low.height if low else 0) if barrier.high else np.inf
    if headroom < LOWEST_DUCK * height:
        return []
    if low is None:
        return [Feat.DUCK] if barrier.high else []
    lane = barrier.lane
    step = abs(np.diff(lane.places(np.array([tread.depth for tread in _step_over(low, character)[:2]])))[0])
    step += abs(np.tan(np.angle(lane.way / lane.inward))) * character.hip_width
    can_stand = _has_footholds(barrier, character)
    fits = {
        Feat.STEP_OVER: step <= _LONGEST_STEP * leg - max(low.height - _KNEE_HIGH * leg, 0),
        Feat.JUMP: low.depth <= _DEEPEST_JUMP * leg and barrier.high is None,
        Feat.STEP_ONTO: can_stand,
        Feat.VAULT: low.height >= _LOWEST_VAULT * leg
        and (low.depth <= _DEEPEST_JUMP * leg or can_stand)
        and headroom >= _VAULTING_ROOM * height
        and len(character.stance.arms) == 2,
    }
    return [feat for feat, does_fit in fits.items() if does_fit and low.height <= HIGHEST[feat] * leg]


def treads_of(
    crossing: Crossing, character: Character, paces: Paces, runs: bool, room: tuple[float, float]
) -> list[Tread]:
    """Returns the prints from the last before the barrier to the first beyond it, and then the timing of one more.

    The first and the last keep within `room` of the barrier, if they can.
    """
    block = crossing.block
    if crossing.feat == Feat.DUCK:
        return _duck(block, character, paces, runs)
    least = _LEAST_GAP * character.leg + character.soles[0].length / 2 + 0.1 * block.height
    before, after = np.maximum(room, least)
    if crossing.feat == Feat.STEP_OVER:
        return _step_over(block, character)
    if crossing.feat == Feat.JUMP:
        return _jump(block, character, paces, runs, before, after)
    is_shallow = block.depth <= DEEPEST_VAULT * character.leg
    if crossing.feat == Feat.VAULT and (is_shallow or not _has_footholds(crossing.barrier, character)):
        return _vault(block, character, runs, before, after)
    return _over_the_top(crossing, character, before, after)


def can_run(crossing: Crossing, character: Character) -> bool:
    if crossing.feat == Feat.VAULT:
        return crossing.block.depth <= DEEPEST_VAULT * character.leg
    return crossing.feat in (Feat.JUMP, Feat.DUCK)


def _footholds(block: Block, character: Character) -> list[float]:
    """Returns the depths of the prints on top."""
    foot = character.soles[0].length
    if block.depth <= _ONE_FOOTHOLD * character.leg:
        return [block.far - min(0.42 * block.depth + 0.1 * foot, block.depth / 2)]
    first = block.near + 0.6 * foot
    last = block.far - _TOES_AT_THE_EDGE * foot
    return np.linspace(first, last, max(int(np.ceil((last - first) / (0.72 * character.leg))), 1) + 1).tolist()


def _has_footholds(barrier: Barrier, character: Character) -> bool:
    assert barrier.low is not None
    sole = character.soles[0]
    depths = np.array(_footholds(barrier.low, character))[:, None, None] + np.linspace(-0.35, 0.45, 5) * sole.length
    tops = barrier.tops(depths, np.array([[-0.6], [0.6]]) * character.hip_width)
    return bool(tops.min() > barrier.low.height - _FLAT * character.leg)


def _step_over(block: Block, character: Character) -> list[Tread]:
    size = character.size
    half = character.soles[0].length / 2
    period = 0.6 + 0.65 * block.height / size
    return [
        Tread(block.near - half - 0.08 * size - 0.15 * block.height),
        Tread(block.far + half + 0.06 * size + 0.22 * block.height, period=period, overlap=0.13),
        Tread(np.nan, period=period + 0.04, overlap=0.11),
    ]


def _jump(block: Block, character: Character, paces: Paces, runs: bool, before: float, after: float) -> list[Tread]:
    size = character.size
    flight = 0.25 + 0.36 * block.height / size + 0.06 * block.depth / size
    contact = 0.24 if runs else 0.36
    natural = paces[Gait.RUN if runs else Gait.WALK].speed * (flight + contact) * character.tempo
    gaps = max(natural - block.depth, 0.62 * size + 0.9 * block.height)
    gait = Gait.RUN if runs else Gait.WALK
    return [
        Tread(block.near - min(0.54 * gaps, before), gait),
        Tread(block.far + min(0.46 * gaps, after), Gait.RUN, period=contact + flight, overlap=-flight),
        Tread(np.nan, gait, period=0.4 if runs else 0.46, overlap=-0.07 if runs else 0.1),
    ]


def _vault(block: Block, character: Character, runs: bool, before: float, after: float) -> list[Tread]:
    size = character.size
    first = block.near - min((0.8 if runs else 0.45) * size, before)
    last = block.far + min((0.7 if runs else 0.45) * size, after)
    contact = 0.27 if runs else 0.4
    flight = (0.38 if runs else 0.46) + 0.24 * block.height / size + 0.14 * block.depth / size
    gait = Gait.RUN if runs else Gait.WALK
    period = (contact + flight) / 3
    depths = np.linspace(first, last, 4)
    return [
        Tread(first, gait),
        Tread(depths[1], gait, period, overlap=contact - period, is_ghost=True),
        Tread(depths[2], gait, period, overlap=0.02, is_ghost=True),
        Tread(last, gait, period, overlap=0.02),
        Tread(np.nan, gait, period=0.34, overlap=-0.03 if runs else 0.16),
    ]


def _over_the_top(crossing: Crossing, character: Character, before: float, after: float) -> list[Tread]:
    """A step up and a step down, or with the hands a hop up and a drop."""
    block = crossing.block
    size = character.size
    half = character.soles[0].length / 2
    height = block.height / size
    depths = _footholds(block, character)
    if crossing.feat == Feat.VAULT:
        up = 0.72, -0.3
        on = 0.62, 0.16
        down = 0.72 + 0.2 * height, -0.17 - 0.2 * height
        away = 0.42, 0.15
    else:
        up = 0.6 + 0.4 * height, 0.14 + 0.2 * height
        on = 0.62 + 0.6 * height, 0.12
        down = 0.58 + 0.42 * height + 0.25 * height * (len(depths) == 1), float(np.interp(height, *_STEPPING_DOWN))
        away = 0.54 + 0.15 * height, 0.12
    timings = [up, on, *[(np.nan, np.nan)] * len(depths)]
    return [
        Tread(block.near - min(half + 0.14 * size + 0.16 * block.height, before)),
        *(
            Tread(depth, Gait.WALK, *timing, height=block.height)
            for depth, timing in zip(depths, timings, strict=False)
        ),
        Tread(block.far + min(half + 0.1 * size + 0.14 * block.height, after), Gait.WALK, *down),
        Tread(np.nan, Gait.WALK, *away),
    ]


def _duck(block: Block, character: Character, paces: Paces, runs: bool) -> list[Tread]:
    """Steps are shorter under what is low, and quicker for that."""
    gait = Gait.RUN if runs else Gait.WALK
    share = float(np.interp(block.height / character.leg, [1.25, 1.9], [0.84 if runs else 0.76, 1.0]))
    step = share * paces[gait].step
    count = max(round(block.depth / step), 1)
    depths = (block.near + block.far) / 2 + step * (np.arange(count + 1) - count / 2)
    period = paces[gait].period / character.tempo * np.sqrt(share)
    overlap = float(np.interp(share, [0.84, 1.0], [-0.04, -0.1])) if runs else np.nan
    return [Tread(depths[0], gait), *(Tread(depth, gait, period, overlap) for depth in depths[1:]), Tread(np.nan, gait)]
