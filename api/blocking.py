"""Correcting what a BLOCKING beat has worked out: its contacts, and its steps."""

from typing import Any

import numpy as np

from ..scene.set.prints import remove_prints, write_prints
from ..scene.settings.copying import restore
from ..scene.settings.polish import LIMBS
from ..solvers.blocking.edited import prints_to_edit
from ..solvers.errors import FootworkError, about
from ..take import editing, regions
from ..take.cast import Cast
from ..take.own_keys import pose_frames
from ..take.reading import Reading
from ..take.results import Drafts
from ..take.rows import used_beats
from .common import current_scene, require_armature


def _blocking_at(rig: Any, index: int) -> Any:
    beat = editing.row_at(rig.footwork.beats, index, "beat")
    if beat.kind != "BLOCKING" or not beat.use:
        raise FootworkError(f'beat "{beat.name}" is no Blocking beat that is in use; choose one.')
    return beat


def mark_contact(rig: Any, index: int, limb: str, state: str, frame_start: int, frame_end: int | None = None) -> Any:
    """Says that a foot or a hand is "PLANTED" or "FREE" in the poses on these frames. Returns the mark.

    With no `frame_end`, those are the two poses round `frame_start`.
    """
    require_armature(rig)
    with about(rig.name):
        beat = _blocking_at(rig, index)
        if limb not in [each[0] for each in LIMBS] or state not in ("PLANTED", "FREE"):
            raise FootworkError(f'"{limb}" cannot be marked "{state}"; mark a foot or a hand as PLANTED or FREE.')
        if frame_end is None:
            frames = np.array((beat.action and pose_frames(rig, beat.action)) or [frame_start])
            frames += beat.frame_start - frames[0] if beat.use_start else 0
            before = min(max(int(np.searchsorted(frames, frame_start, side="right")) - 1, 0), max(len(frames) - 2, 0))
            frame_start, frame_end = frames[before : before + 2][[0, -1]].tolist()
    mark = beat.contacts.add()
    mark.limb, mark.state, mark.frame_start, mark.frame_end = limb, state, frame_start, frame_end
    return mark


def edit_steps(rig: Any, index: int) -> list[Any]:
    """Lays the steps of a BLOCKING beat as prints, which it then walks on. Returns their objects."""
    require_armature(rig)
    scene = current_scene()
    with about(rig.name):
        beat = _blocking_at(rig, index)
        reading = Reading(rig, Cast(scene), Drafts(rig))
        request = reading.asked(beat, beat.frame_start).request()
        region = regions.region_round(request.places(reading.actor), reading.actor.character.leg)
        place = [each.uid for each in used_beats(rig)].index(beat.uid)
        first, last = request.blocked.frames[[0, -1]].tolist()
        world = reading.world(place, reading.horizon(last)).near(np.array(region[:2]), np.array(region[2:]))
        plan = request.planned(reading.actor, reading.opening_state(), world.during(first))
        objects = write_prints(rig, scene, reading.measured.bare, prints_to_edit(plan), [], beat)
    restore(beat, {"prints_frame": first})
    scene.view_layers[0].update()
    return objects


def plan_steps(rig: Any, index: int) -> None:
    """Removes the prints of a BLOCKING beat, so that it plans its own steps again."""
    require_armature(rig)
    with about(rig.name):
        beat = _blocking_at(rig, index)
    if prints := beat.footprints:
        beat.footprints = None
        remove_prints(prints)
