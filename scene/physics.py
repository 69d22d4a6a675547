"""Reads the settings of a simulation, which a character and each of its physics passes have."""

from functools import lru_cache
from typing import Any

from ..solvers.arrays import unit
from ..solvers.errors import FootworkError
from ..solvers.physics.building import Physique
from ..solvers.physics.scripting import Push
from ..solvers.physics.simulating import Options
from ..solvers.physics.takes import Take, unpack
from .clock import frame_rate
from .set.places import read_matrices_over
from .settings.physics import PARTS
from .space import metres_per_unit


def read_physique(physics: Any) -> Physique:
    return Physique(
        {part: physics.strength * getattr(physics.strengths, part) for part in PARTS},
        {part: getattr(physics.bulks, part) for part in PARTS},
        physics.hold_limits,
        physics.self_collision,
    )


def read_options(physics: Any) -> Options:
    return Options(
        mode=physics.mode,
        search=physics.search,
        is_draft=physics.quality == "DRAFT",
        samples=physics.samples,
        seed=physics.seed,
        physique=read_physique(physics),
        tightness={part: physics.tightness * getattr(physics.tightnesses, part) for part in PARTS},
        adapts=physics.adapt,
        aligns_windows=physics.windows == "CONTACTS",
        feeds_forward=physics.feed_forward,
        assist=physics.assist,
        variety=physics.variety,
    )


def read_pushes(physics: Any, scene: Any, first: int, last: int) -> list[Push]:
    found = []
    for push in (each for each in physics.pushes if first <= each.frame < last):
        if push.arrow is None or push.arrow.name not in scene.objects:
            raise FootworkError(f"the push on frame {push.frame} has lost its arrow; remove it, and add it again.")
        matrix = read_matrices_over(scene, push.arrow, push.frame, push.frame)[0]
        start, place = (push.frame - first) / frame_rate(scene), matrix[:3, 3] * metres_per_unit(scene)
        found.append(Push(start, push.duration, place, unit(matrix[:3, 2]) * push.force))
    return found


@lru_cache(maxsize=2)
def _unpacked(text: str) -> Take:
    return unpack(text)


def saved_take(physics: Any) -> Take:
    if not physics.controls:
        raise FootworkError("there are no saved controls; add a Physics pass and press Solve.")
    return _unpacked(physics.controls)
