"""Playing a clip."""

from dataclasses import dataclass

from ..retarget.clip import Clip
from ..retarget.recording import Recording
from .model import Place


@dataclass(frozen=True, eq=False)
class PlayClip:
    name: str
    source: Clip | Recording
    may_be_slowed: bool = False  # a recording whose rate is only the scene's
    keeps_timing: bool = False
    trim_start: float = 0.0  # seconds of the source
    trim_end: float = 0.0  # likewise, or 0 for its end
    mark: Place | None = None
    mark_time: float = 0.0  # the second of the source at which the hips are over the mark
    cuts: bool = False  # it begins on its own first pose, where the character stands
    at_source: bool = False  # it cuts, to where the source is
