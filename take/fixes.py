"""Reads how the animator has posed a character, against what its keys have on that frame."""

from dataclasses import replace
from typing import Any

import bpy
from mathutils import Matrix

from ..scene.keys import actions
from ..scene.rig.performance import Recorder
from ..scene.rig.sampling import understudy
from ..solvers.passes.fixing import Fix, changed_controls, is_taken_as_it_is
from ..solvers.rig.channels import bone_path, is_outside, rotation_property
from ..solvers.rig.editing import bones_to_record
from ..solvers.rig.performance import Performance
from ..solvers.rig.rigging import Rigging
from .records import Ledger
from .rows import used_beats


def _unkeyed(rig: Any, rigging: Rigging) -> dict[str, list[float]]:
    """By path: what the controls that nothing keys were when the beats were solved, which is at rest."""
    if not any(beat.result for beat in used_beats(rig)):
        return {}
    keyed = {path for user in actions.players(rig) for path in actions.paths_of(user.action, actions.slot_of(user))}
    names = (name for name in rigging.controls.resting if not is_outside(name))
    paths = (
        f"{bone_path(name)}.{each}"
        for name in names
        for each in ("location", rotation_property(rigging.bones[name].rotation_mode))
    )
    known = Ledger.of(rig).pose
    return {path: known.get(path) or actions.rest_value(path) or [] for path in paths if path not in keyed}


def taken_fix(rig: Any, scene: Any, rigging: Rigging, frame: int) -> Fix:
    """Leaves the controls that nothing keys as they were before, or they would stay posed on every frame."""
    recorder = Recorder(rig, scene, bones_to_record(rigging, rigging.controls.resting))

    def seen(obj: Any, depsgraph: Any) -> Performance:
        recorder.clear()
        recorder.add(obj, [], depsgraph)
        return recorder.finish()

    def put_back() -> None:
        for path, values in unkeyed.items():
            actions.set_value(rig, path, values)

    posed = seen(rig, bpy.context.evaluated_depsgraph_get())
    unkeyed = _unkeyed(rig, rigging)
    put_back()
    with understudy(rig, scene) as actor:
        played = seen(actor.double, actor.at(frame))
    changed = {name: each for name, each in changed_controls(rigging, played, posed).items() if not is_outside(name)}
    own = {name: each for name, each in changed.items() if is_taken_as_it_is(rigging, name)}
    if own:  # the rest of the fix is what is left once these are posed
        for name in changed:
            source = posed if name in own else played
            rig.pose.bones[name].matrix_basis = Matrix(source.basis[0, source.rows[name]].tolist())
        played = seen(rig, bpy.context.evaluated_depsgraph_get())
        put_back()
    return replace(Fix.between(rigging, played, posed), controls=own)
