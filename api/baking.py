"""Baking footprints to keys, keeping a bake, and adding a layer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..scene import clock
from ..scene.jobs import Job
from ..scene.keys import actions, nla, stack
from ..scene.lookup import print_objects
from ..scene.set.prints import read_prints
from ..scene.settings.copying import restore
from ..solvers.arrays import norm
from ..solvers.errors import FootworkError, about
from ..solvers.footprints.prints import Prints
from ..solvers.packing import unpack
from ..take import upkeep
from ..take.calls import Bake, bake_beat
from ..take.placing import Placing, last_of
from ..take.records import Record, amend
from ..take.results import Drafts
from ..take.rows import all_rows
from .common import current_scene, require_armature

_SAME_START = 0.5  # metres: prints that begin this near to the last bake's are those, changed


def beat_job(title: str, rig: Any, place: Callable[[Placing], list[str]]) -> Job:
    """For every tool that keys the whole body. `place` adds or replaces its beats, and returns their ids."""
    require_armature(rig)
    return Job(f"{title} {rig.name}", bake_beat(rig, current_scene(), place))


def _begins_as(beat: Any, rig: Any) -> bool:
    """Whether the character's prints are the beat's, however they have been edited."""
    stored = Record.of(beat).kept.get("prints")
    if not stored or not print_objects(rig):
        return True
    now = read_prints(rig, current_scene())[0]
    return bool(norm(np.mean(unpack(Prints, stored).positions[:2] - now.positions[:2], axis=0)) < _SAME_START)


def bake_job(rig: Any, frame_start: int | None = None) -> Job:
    """`bake_footprints`, split up for running in the background."""

    def place(placing: Placing) -> list[str]:
        settings = rig.footwork
        if not print_objects(rig):
            raise FootworkError("there are no footprints; lay them along a curve, or click some.")
        is_fixed = any(obj.footwork.footprint.is_fixed for obj in print_objects(rig))
        frame = settings.start_frame if is_fixed else clock.playhead(placing.reading.scene)
        frame = frame if frame_start is None else frame_start
        last = last_of(rig, "FOOTPRINTS")
        replaced = last if last and _begins_as(last, rig) else placing.to_replace("FOOTPRINTS", frame)
        is_in_place = replaced and replaced.is_current and frame == replaced.prints_frame
        beat = placing.beat("FOOTPRINTS", replaced.frame_start if is_in_place else frame, replaced)
        settings.start_frame = frame
        restore(beat, {"stop": True})
        placing.take_over(beat, [])
        return [beat.uid]

    return beat_job("Baking", rig, place)


def bake_footprints(rig: Any, frame_start: int | None = None) -> Bake:
    """Keys the motion over the prints. It starts on the current frame, unless a print has been given a frame."""
    return bake_job(rig, frame_start).run()


def keep_bake(rig: Any, kind: str = "bake") -> None:
    """Locks the last bake, so that the next one is added and does not replace it.

    `kind` is "bake" for footprints, walks and retargeting, "pin_bake", "plant_bake", "overlap_bake" or "physics_bake".
    """
    require_armature(rig)
    action = getattr(rig.footwork, kind)
    rows = [row for row in all_rows(rig) if action and row.result == action]
    if rows and getattr(rows[0], "is_task", False):
        rows = [beat for beat in rig.footwork.beats if beat.is_task]
    for row in rows:
        restore(row, {"is_locked": True})
        amend(row, was_locked=True, is_kept=True, is_unlocked=False)


def add_layer(rig: Any) -> Any:
    """Makes a new action the active one, on top of all that plays. Its keys add to the take, and outlast its solves."""
    require_armature(rig)
    scene = current_scene()
    with about(rig.name):
        stack.require_keyable(rig)
        if all_rows(rig):
            drafts = Drafts(rig)
            upkeep.notice_changes(rig, scene, drafts)
            drafts.commit(scene, as_strips=True)
    rig.footwork.output = "NLA"
    data = rig.animation_data or rig.animation_data_create()
    if data.action:
        nla.push_down(data)
    actions.assign(data, actions.new_action(f"{rig.name} Layer", rig))
    data.action_blend_type = "COMBINE"
    return data.action
