"""Putting an item down."""

from dataclasses import dataclass

from .model import Place


@dataclass(frozen=True, eq=False)
class PutDown:
    item: str
    place: Place  # for the item's origin
