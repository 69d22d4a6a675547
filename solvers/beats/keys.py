"""Keys that stay as they are."""

from dataclasses import dataclass

from ..motion.model import Motion
from .model import State


@dataclass(frozen=True, eq=False)
class Keys:
    """Keys that stay as they are: the animator's own, or those of a locked beat."""

    name: str
    played: Motion  # as the rig plays them, a row to a frame, with no contacts. Only two rows if it is the next beat
    cuts: bool = False  # nothing leads into it
    solved_end: State | None = None  # of a locked beat, for what it leaves in the hands and where the items are
