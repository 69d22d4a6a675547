"""TURN: on the spot, by an angle or to face something."""

from typing import Any

from ...solvers.beats.turn import Turn
from ..reading import Asked, Reading


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    faces = reading.place(beat, beat.target, "", frame) if beat.target else None
    turn = Turn(angle=beat.angle, faces=faces, seconds=beat.seconds)
    parts = {"its target": faces, "its settings": (beat.angle, beat.seconds)}
    return Asked(parts=parts, request=lambda: turn, kept={"seconds": beat.seconds})
