"""Lift Edits: turns what the animator has changed in a beat's keys into a layer that moves with the beat."""

from typing import Any

import numpy as np

from ..scene.keys import actions, nla, stamps
from ..scene.settings.copying import restore
from ..solvers.arrays import Array
from ..solvers.errors import FootworkError
from ..solvers.rig.channels import Channel
from ..solvers.rig.layering import as_layer, combined
from .edits import strips_of_rows
from .records import Record, amend
from .results import Drafts


def _played(curves: list[Any], frames: Array) -> Array:
    ordered = sorted(curves, key=lambda curve: curve.array_index)
    return np.array([[curve.evaluate(frame) for curve in ordered] for frame in frames.tolist()])


def _by_path(action: Any) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for curve in actions.curves_of(action) if action else ():
        found.setdefault(curve.data_path, []).append(curve)
    return found


def _unedited(action: Any) -> tuple[Any, set[str]]:
    """Returns a copy with the keys that Footwork wrote, and the paths on which it differs."""
    twin = action.copy()
    twin.use_fake_user = False
    paths = set()
    for curve, keys, is_edited in stamps.written_keys(twin):
        if is_edited:
            paths.add(curve.data_path)
            actions.replace_keys(curve, keys)
    return twin, paths


def _obstacle(row: Any) -> str:
    """Why its edits cannot be lifted, or ""."""
    action = row.result
    strip = strips_of_rows(row.id_data).get(row.uid)
    if action is None or not stamps.is_stamped(action) or not stamps.changes_to(action).is_edited:
        return f'the keys of "{row.name}" have not been edited; change some first, or unlock it.'
    if stamps.has_edited_companion(action):
        return f'"{row.name}" has edited keys on an Empty, which no layer of the armature can hold; leave it locked.'
    if (strip and not nla.is_plain(strip)) or stamps.changes_to(action).added_paths:
        return f'"{row.name}" has a scaled strip or new curves, which no layer can hold; leave it locked.'
    return ""


def _lift(row: Any, drafts: Drafts, earlier: Any = None) -> Any:
    """Unlocks the row, with its keys as Footwork wrote them. Returns the layer, which begins on frame 0."""
    rig = row.id_data
    record = Record.of(row)
    twin, paths = _unedited(row.result)
    frames = np.arange(record.span[0], record.span[1] + 1)
    seen = _by_path(row.result)
    bare = _by_path(twin)
    layer = {
        path: as_layer(path, *(_played(each[path], frames - record.shift) for each in (bare, seen))) for path in paths
    }
    for path, curves in _by_path(earlier).items():
        values = _played(curves, frames - frames[0])
        layer[path] = combined(path, layer[path], values) if path in layer else values
    edits = actions.new_action(f"{rig.name} {row.name} Edits", rig)
    actions.write_channels(edits, [Channel(path, "Edits", layer[path]) for path in sorted(layer)], 0, len(frames))
    stamps.stamp(row.result)  # what it held is in the layer now
    drafts.retire(row, "result")
    restore(row, {"result": drafts.adopt(twin, f"{rig.name} {row.name}"), "is_locked": False})
    amend(row, was_locked=False, is_kept=False)
    return edits


def lift_edits(beat: Any, drafts: Drafts) -> None:
    """The beat then plays as it did, and is unlocked."""
    if obstacle := _obstacle(beat):
        raise FootworkError(obstacle)
    edits = _lift(beat, drafts, beat.edits)
    if beat.edits:
        stamps.stamp(beat.edits)
        drafts.retire(beat, "edits")
    restore(beat, {"edits": edits})


def free_pass(row: Any, drafts: Drafts) -> str:
    """For a locked pass whose keys no longer fit what is under it. Returns a note.

    If only an edit has locked it, that becomes a layer of the animator's, and it can be solved again.
    """
    record = Record.of(row)
    if record.is_kept or _obstacle(row):
        return f'"{row.name}" is locked, and the motion under it has changed; unlock it, so that it fits again.'
    edits = _lift(row, drafts)
    track = nla.new_track(row.id_data.animation_data, edits.name)
    start, end = record.span
    strip = nla.add_strip(track, edits.name, edits, None, (start, end), shift=start)
    strip.blend_type = "COMBINE"
    strip.extrapolation = "NOTHING"
    return f'The motion under "{row.name}" has changed, so your edits to it now play from the layer "{edits.name}".'
