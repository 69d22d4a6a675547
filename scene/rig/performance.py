"""Records what a rig and a few other objects do."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...solvers.rig.performance import Performance
from ..space import metres_per_unit


class Recorder:
    """Gathers a performance frame by frame."""

    def __init__(self, rig: Any, scene: Any, names: Sequence[str]) -> None:
        order = {name: at for at, name in enumerate(rig.pose.bones.keys())}
        self._rows = {name: at for at, name in enumerate(names)}
        self._chosen = np.array([order[name] for name in names])
        self._buffer = np.empty(16 * len(order), dtype=np.float32)
        self._unit = metres_per_unit(scene)
        self._frames: list[tuple[Any, ...]] = []

    def __len__(self) -> int:
        return len(self._frames)

    def clear(self) -> None:
        self._frames = []

    def add(self, rig: Any, others: Sequence[Any], depsgraph: Any) -> None:
        self.add_evaluated(rig.evaluated_get(depsgraph), [obj.evaluated_get(depsgraph) for obj in others])

    def add_evaluated(self, posed: Any, seen: Sequence[Any]) -> None:
        bones = posed.pose.bones
        matrices = []
        for attribute in ("matrix", "matrix_basis"):
            bones.foreach_get(attribute, self._buffer)
            matrices.append(self._buffer.reshape(-1, 16).take(self._chosen, axis=0))
        places = [row[:] for obj in (posed, *seen) for row in obj.matrix_world]
        self._frames.append((*matrices, places, [obj.footwork.pin_influence for obj in seen]))

    def finish(self) -> Performance:
        posed, basis, places, influences = (np.array(each, dtype=float) for each in zip(*self._frames, strict=True))
        posed, basis = (each.reshape(len(self), -1, 4, 4).swapaxes(2, 3) for each in (posed, basis))
        places = places.reshape(len(self), -1, 4, 4)
        places[:, :, :3] *= self._unit
        return Performance(self._rows, places[:, 0], places[:, :1] @ posed, basis, places[:, 1:], influences)
