"""The frames that a pass changes."""

from dataclasses import dataclass

from ..arrays import Array


@dataclass(frozen=True, eq=False)
class Span:
    frames: Array  # (frame): the scene's, with the easing before and after
    fade: Array  # (frame): the share of the change that shows, which is 1 on the frames that were asked for
    is_seen: Array  # (frame): whether it was asked for, or the scene plays it
    rate: float  # frames per second

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def first(self) -> int:
        return int(self.frames[0])

    @property
    def in_full(self) -> Array:
        return self.fade == 1
