"""Picking an item up."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class PickUp:
    item: str  # its id
