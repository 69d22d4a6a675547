"""Waiting."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Wait:
    seconds: float
    until: int | None = None  # the frame, in place of `seconds`
