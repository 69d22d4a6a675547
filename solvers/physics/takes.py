"""What is saved of a simulation, so that it can be replayed with no search. The format is in docs/scripting.md."""

import base64
import io
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np

from ..errors import FootworkError
from .model import Controls, Doll, Script, flatten, restore
from .poses import DollMotion

FORMAT_VERSION = 1
_MAX_BYTES = 200_000_000


@dataclass(frozen=True, eq=False)
class Take:
    doll: Doll
    script: Script
    controls: Controls
    given: DollMotion  # the animation that it was made from, by frame
    size: float
    rate: float  # frames in a second of the doll's clock
    frame_start: int
    mode: str
    moves_rest: bool
    lost: int  # the frame on which it failed, counted from the start, or -1
    worked: int  # the last frame of the part that worked, likewise
    reason: str
    recipe: str = ""  # a digest of the options and the scenery of its search, or "" if that is not known

    @property
    def can_trim(self) -> bool:
        """Whether it failed after a part that worked."""
        return self.lost >= 0 and self.worked > 1

    @property
    def frame_end(self) -> int:
        return self.frame_start + len(self.given) - 1


def pack(take: Take) -> str:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, version=FORMAT_VERSION, **flatten(take))
    return base64.b64encode(buffer.getvalue()).decode()


def unpack(text: str) -> Take:
    try:
        with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as arrays:
            if sum(each.file_size for each in arrays.zip.infolist()) > _MAX_BYTES:
                raise ValueError
            if int(arrays["version"]) > FORMAT_VERSION:
                raise FootworkError("its controls were saved by a newer Footwork; update Footwork, or simulate again.")
            return restore(Take, {"recipe": "", **arrays})
    except (ValueError, TypeError, KeyError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        raise FootworkError("its saved controls are damaged; simulate again.") from None
