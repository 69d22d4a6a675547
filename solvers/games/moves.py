"""What a game asks for, and what it gets. All of it begins at the origin, facing +X."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..arrays import Array, mix, ramp
from ..motion.model import Motion
from ..motion.track import Track, as_points
from ..rotations import orthonormal, wrap

COMPASS = ("Forward", "Forward Left", "Left", "Back Left", "Back", "Back Right", "Right", "Forward Right")


class Part(Enum):
    LOOP = ""
    START = "Start"
    STOP = "Stop"
    TURN = "Turn"


@dataclass(frozen=True)
class Wish:
    gait: str  # or "IDLE"
    speed: float = 0.0  # 0 for natural
    direction: float = 0.0  # radians to the left of the facing. For a turn, its angle
    part: Part = Part.LOOP

    @property
    def name(self) -> str:
        degrees = round(float(np.degrees(self.direction)))
        if self.part == Part.TURN:
            return f"Turn {'Left' if degrees > 0 else 'Right'} {abs(degrees)}"
        if self.gait == "IDLE":
            return "Idle"
        eighths, rest = divmod(degrees, 45)
        way = f"{round(float(np.degrees(wrap(np.array(self.direction)))))}°" if rest else COMPASS[eighths % 8]
        speed = f"{self.speed:.2f}".removesuffix("0") if self.speed else ""
        return " ".join(filter(None, (self.gait.title(), self.part.value or way, speed)))


def locomotion_set(gaits: tuple[str, str]) -> list[Wish]:
    loops = [Wish(gait, direction=float(wrap(np.array(at * np.pi / 4)))) for gait in gaits for at in range(8)]
    ends = [Wish(gait, part=part) for gait in gaits for part in (Part.START, Part.STOP)]
    turns = [Wish("WALK", direction=quarters * np.pi / 2, part=Part.TURN) for quarters in (1, -1, 2, -2)]
    return [Wish("IDLE"), *loops, *ends, *turns]


@dataclass(frozen=True, eq=False)
class Move:
    motion: Motion
    track: Track  # of its root

    def __len__(self) -> int:
        return len(self.motion)

    def rows(self, first: int, last: int) -> "Move":
        """Returns these and those between, brought to the origin."""
        back = self.track[first].inverted()
        return Move(back.carry(self.motion.take(slice(first, last + 1))), back.then(self.track[first : last + 1]))

    def faded(self, other: "Move", shares: Array) -> "Move":
        """Returns it with so much of the other's pose about its own root, row by row. They must be nearly alike."""
        own, theirs = (move.track.inverted().carry(move.motion) for move in (self, other))
        root = mix(own.root, theirs.root, shares[:, None])
        turns = orthonormal(mix(own.turns, theirs.turns, shares[:, None, None, None]))
        return replace(self, motion=self.track.carry(replace(own, root=root, turns=turns)))

    @property
    def course(self) -> Array:
        return as_points(self.track.places)


@dataclass(frozen=True, eq=False)
class Journey:
    """From a stand, through some laps of a loop, to a stand."""

    whole: Move
    period: int  # frames
    settled: (
        int  # the row on which the first steady lap begins, as the body passes over the first foot. Two more follow
    )
    leaving: int  # that on which the last one ends

    def loop(self) -> Move:
        """One lap fades into the lap before it, so that its two ends are the same pose at the same speed."""
        first, second = (self._lap(self.settled + lap * self.period) for lap in range(2))
        return second.faded(first, ramp(np.arange(self.period + 1), 0, self.period))

    def start(self) -> Move:
        """It ends on the loop's first pose."""
        start = self.whole.rows(0, self.settled)
        rows = np.arange(-self.settled, 1)
        return start.faded(self._looped(rows), ramp(rows, -self.period / 2, 0))

    def stop(self) -> Move:
        """It begins on the loop's first pose."""
        stop = self.whole.rows(self.leaving, len(self.whole) - 1)
        rows = np.arange(len(stop))
        return stop.faded(self._looped(rows), ramp(rows, self.period / 6, 0))

    def _lap(self, first: int) -> Move:
        return self.whole.rows(first, first + self.period)

    def _looped(self, rows: Array) -> Move:
        loop = self.loop()
        return Move(loop.motion.take(rows % self.period), loop.track[rows % self.period])
