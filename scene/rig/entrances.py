"""Reads the pose that a bake has to start from."""

from typing import Any

import numpy as np

from ...solvers.arrays import Array, norm
from ...solvers.character.model import Character
from ...solvers.motion.entrance import Entrance
from ...solvers.rotations import inverse, to_vectors
from ..clock import frame_rate
from ..keys import bakes
from .performance import Recorder
from .recordings import Source
from .sampling import understudy

_POSED = np.radians(6)


def read_entrances(
    rig: Any, scene: Any, character: Character, frames: range, keeps: bool
) -> list[tuple[Entrance, dict[int, Array]]]:
    """As it is without the last bake, unless that is kept. Each comes with its `Character.details`."""
    source, stance, found = Source(rig, scene, character), character.stance, []
    recorder = Recorder(rig, scene, stance.rig.names)
    with understudy(rig, scene) as actor, bakes.keeping(actor.double, keeps):
        actor.double.matrix_basis = bakes.home_basis(actor.double)
        with bakes.underneath(actor.double, "bake"):
            for each in (frames[0] - 1, *frames):
                recorder.add(actor.double, [], actor.at(each))
    recording = source.recording(recorder.finish(), frame_rate(scene))
    poses = character.figure_motion(recording.heads, recording.turns, recording.rate)
    for row in range(1, len(poses)):
        turns, now = recording.turns[row, stance.leaders], slice(row, row + 1)
        is_posed = bool(norm(to_vectors(turns @ inverse(turns[0]))).max() > _POSED)
        details = character.details(recording.turns[now], poses.take(now)) if is_posed else {}
        found.append((Entrance(poses.take(slice(row - 1, row + 1)), is_posed), details))
    return found


def read_entrance(
    rig: Any, scene: Any, character: Character, frame: int, keeps: bool
) -> tuple[Entrance, dict[int, Array]]:
    return read_entrances(rig, scene, character, range(frame, frame + 1), keeps)[0]
