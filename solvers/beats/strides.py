"""Where a motion along a path of its own is entered and left in full stride."""

import numpy as np

from ..motion.contacts import STILL
from ..motion.model import Motion
from .approach import speeds_of, stepping_rows
from .model import Actor

_UP_TO_SPEED = 0.85  # of the slower of two beats
_CHOICES = 4  # steps


def _fast_rows(actor: Actor, motion: Motion, speed: float, share: float) -> list[int]:
    speeds = speeds_of(actor, motion)
    rows = stepping_rows(motion, share)
    if not rows:
        return []
    least = max(_UP_TO_SPEED * min(speed, np.quantile(speeds[rows], 0.6)), STILL * actor.character.tempo)
    return [row for row in rows if speeds[row] >= least]


def entering_rows(actor: Actor, motion: Motion, speed: float, most_skipped: int) -> list[int]:
    """Returns the first rows on which a body can take over at this speed, within so many steps of the start."""
    early = stepping_rows(motion, 0.75)[: most_skipped + _CHOICES]
    rows = [row for row in _fast_rows(actor, motion, speed, 0.75) if row in early]
    return rows[:_CHOICES] if rows and early.index(rows[0]) <= most_skipped else []


def leaving_row(actor: Actor, motion: Motion, speed: float, most_skipped: int) -> int:
    """Returns the last row before the motion slows below this speed, or its end if that skips too many steps."""
    late = stepping_rows(motion, 0.5)[-most_skipped - 1 :]
    return max((row for row in _fast_rows(actor, motion, speed, 0.5) if row in late), default=len(motion) - 1)
