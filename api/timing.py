"""Changing when feet land."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..scene.clock import frame_rate
from ..scene.set.laying import biped_gait
from ..scene.set.prints import reusable
from ..scene.set.sequence import ordered_prints, paces_of, read_sequence
from ..scene.set.world import read_obstacle_tops, read_terrain
from ..scene.settings.objects import style_of
from ..solvers.creatures import timing as creature_timing
from ..solvers.creatures.layout import Layer
from ..solvers.errors import FootworkError
from ..solvers.footprints import timing
from ..solvers.walkers import find_problems
from .common import about, store_prints, walker

_NOTICED = 1.4  # a change of pace by this factor shows


def retime_footprints(rig: Any, footprints: Sequence[Any] = (), gait: str | None = None) -> None:
    """Gives these prints, or all, natural timing for their spacing. `gait` changes how they are reached.

    A creature's prints are laid again in that gait, from the first of these on.
    """
    character, scene = walker(rig), bpy.context.scene
    with about(rig.name):
        prints, objects = ordered_prints(rig, scene, character)
    chosen = np.array([not footprints or obj in footprints for obj in objects])
    if character.plan and gait is not None:
        with about(rig.name):
            layer = Layer(character, style_of(rig), read_terrain(scene), gait, obstacles=read_obstacle_tops(scene))
            prints = layer.again(prints, int(chosen.argmax()))
        store_prints(rig, character, prints, reusable(objects, prints))
        return
    if character.plan:
        store_prints(
            rig, character, creature_timing.retime_rows(prints, np.flatnonzero(chosen), character.plan), objects
        )
        return
    if gait is not None:
        prints = replace(prints, gaits=np.where(chosen & (prints.previous >= 0), biped_gait(gait), prints.gaits))
    store_prints(
        rig, character, timing.retime_rows(prints, np.flatnonzero(chosen), character, paces_of(rig, character)), objects
    )


def land_on_frame(rig: Any, footprint: Any, frame: float) -> list[str]:
    """Stretches the steps that lead up to this print so that it lands on the frame. The start frame then stays.

    Returns a warning if they are now hurried or slowed by enough to show.
    """
    character, scene = walker(rig), bpy.context.scene
    with about(rig.name):
        sequence = read_sequence(rig, scene, character, read_terrain(scene))
        prints, objects, rate = sequence.prints, sequence.objects, frame_rate(scene)
        if footprint not in objects:
            raise FootworkError(f'"{footprint.name}" is not one of its footprints; select a print.')
        row = objects.index(footprint)
        if prints.previous[row] < 0:
            raise FootworkError(
                f"step {row + 1} is the starting stance, which does not land; change Start Frame instead."
            )
        marks = [
            at for at in range(row) if objects[at].footwork.footprint.is_fixed and prints.land[at] < prints.land[row]
        ]
        fixed = marks[-1] if marks else -1
        time, since = (frame - rig.footwork.start_frame) / rate, prints.land[fixed] if marks else 0.0
        retimed = timing.land_at(prints, row, max(time, since + 1e-3), fixed)
        later = (at for at in range(row + 1, len(prints)) if prints.land[at] > prints.land[row])
        if mark := next((at for at in later if objects[at].footwork.footprint.is_fixed), None):
            retimed = timing.land_at(retimed, mark, max(prints.land[mark], time + 1e-3), row)
        broken = (
            find_problems(retimed, character, sequence.unsupported).keys()
            - find_problems(prints, character, sequence.unsupported).keys()
        )
        hurry = (prints.land[row] - since) / max(time - since, 1e-3)
        if broken or hurry > 2.2:
            now = rig.footwork.start_frame + prints.land[row] * rate
            raise FootworkError(
                f"step {row + 1} lands on frame {now:.0f}, and the steps around it cannot be stretched to "
                f"frame {frame:g}; choose a nearer frame, change Start Frame, or add or remove steps."
            )
    store_prints(rig, character, retimed, objects)
    footprint.footwork.footprint.is_fixed = True
    if 1 / _NOTICED < hurry < _NOTICED:
        return []
    return [f"The steps before it now go at {hurry:.0%} of their pace; if that shows, change Start Frame or the steps."]
