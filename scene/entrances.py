"""Reads the pose that a bake has to start from."""

from typing import Any

import numpy as np

from ..solvers.arrays import Array, norm
from ..solvers.character.model import Character
from ..solvers.entrance import Entrance
from ..solvers.rotations import inverse, to_vectors
from . import bakes
from .performance import Recorder
from .recordings import Source
from .sampling import understudy
from .settings import frame_rate

_POSED = np.radians(6)


def read_entrance(
    rig: Any, scene: Any, character: Character, frame: int, keeps: bool
) -> tuple[Entrance, dict[int, Array]]:
    """As it is without the last bake, unless that is kept. Also its `Character.details`."""
    source, stance = Source(rig, scene, character), character.stance
    recorder = Recorder(rig, scene, stance.rig.names)
    with understudy(rig, scene) as actor, bakes.keeping(actor.double, keeps):
        actor.double.matrix_basis = bakes.home_basis(actor.double)
        with bakes.underneath(actor.double, "bake"):
            for each in (frame - 1, frame):
                recorder.add(actor.double, [], actor.at(each))
    recording = source.recording(recorder.finish(), frame_rate(scene))
    poses = character.figure_motion(recording.heads, recording.turns, recording.rate)
    turns = recording.turns[-1, stance.leaders]
    is_posed = bool(norm(to_vectors(turns @ inverse(turns[0]))).max() > _POSED)
    details = character.details(recording.turns[-1:], poses.take(slice(-1, None))) if is_posed else {}
    return Entrance(poses, is_posed), details
