"""What is asked of the motion graph, and the walk that it or the behaviour planner gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..footprints.prints import Gait
from ..footprints.style import Style
from ..motion.entrance import Entrance
from ..motion.model import Motion
from ..motion.track import Track
from ..motion.transition import transition
from ..navigation.approaches import length_of
from ..navigation.mesh import NavMesh
from .graph import Graph
from .grounding import Ground
from .joining import Join
from .openings import Ending

RUNNING = 2.1  # metres per second on a body of reference size: what is faster is no walk


@dataclass(frozen=True, eq=False)
class Request:
    character: Character
    style: Style
    entrance: Entrance
    first_frame: int  # of the scene, on which it sets off
    mesh: NavMesh
    lines: list[Array]  # places, from each stop to the next
    goal_name: str
    ground: Ground
    ending: Ending
    gait: Gait
    speed: float  # 0 for natural
    pace: float  # how much faster than natural this character is
    rate: float
    frames: int | None  # until it is on the goal, or None for as many as it takes
    graph_for: Callable[[Gait, float], Graph]  # by the speed of that gait's generated takes
    touched: Callable[[Motion, Array], dict[int, str]]  # of these frames, those that cut into an obstacle, and which
    has_clips: bool  # of the animator's, in its graphs
    can_halt: bool = False  # it may raise `MustHaltError`

    @property
    def length(self) -> float:
        return sum(map(length_of, self.lines))

    @property
    def is_moving(self) -> bool:
        return self.entrance.is_moving(self.character)


@dataclass(frozen=True, eq=False)
class Walk:
    motion: Motion
    track: Track
    course: Array  # (row, xyz): the track on the ground
    behaviours: list[tuple[str, int]]  # and the row that each begins on
    notes: list[str] = field(default_factory=list)
    still_before: int = 0  # frames for which the first row is held
    still_after: int = 0
    joins: list[Join] = field(default_factory=list)
    generated_share: float = 1.0
    is_planned: bool = False  # by the behaviour planner

    @property
    def frames(self) -> int:
        return self.still_before + len(self.motion) - 1 + self.still_after


class MustHaltError(Exception):
    """A body that is under way cannot go on as it was asked without first coming to a stand."""


def begun(character: Character, motion: Motion, entrance: Entrance, ground: Ground, seconds: float) -> Motion:
    """Returns a planted motion begun on the character's pose, if it has one."""
    return transition(character, motion, ground.terrain, entrance.poses if entrance.is_posed else None, seconds=seconds)


def speed_of(entrance: Entrance) -> float:
    """Returns that of the hips over the ground."""
    return float(np.hypot(*np.diff(entrance.poses.root[:, :2], axis=0)[-1]) * entrance.poses.rate)


def new_hits(hits: dict[int, str]) -> dict[int, str]:
    """Leaves out what the body touches from its first frame on, which it can only get away from."""
    clear = next(frame for frame in range(len(hits) + 1) if frame not in hits)
    return {frame: name for frame, name in sorted(hits.items()) if frame > clear}


def without_repeats(behaviours: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Leaves out those that last no time, and those that go on with the one before."""
    lasting = list({row: (name, row) for name, row in behaviours}.values())
    return [each for at, each in enumerate(lasting) if not at or each[0] != lasting[at - 1][0]]
