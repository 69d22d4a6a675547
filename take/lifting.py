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


def lift_edits(beat: Any, drafts: Drafts) -> None:
    """The beat then plays as it did, and is unlocked."""
    record = Record.of(beat)
    action = beat.result
    strip = strips_of_rows(beat.id_data).get(beat.uid)
    if action is None or not stamps.is_stamped(action) or not stamps.changes_to(action).is_edited:
        raise FootworkError(f'the keys of "{beat.name}" have not been edited; change some first, or unlock it.')
    if (strip and not nla.is_plain(strip)) or stamps.changes_to(action).added_paths:
        raise FootworkError(
            f'"{beat.name}" has a scaled strip or new curves, which no layer can hold; leave it locked.'
        )
    twin, paths = _unedited(action)
    frames = np.arange(record.span[0], record.span[1] + 1)
    seen, bare, earlier = _by_path(action), _by_path(twin), _by_path(beat.edits)
    layer = {
        path: as_layer(path, *(_played(each[path], frames - record.shift) for each in (bare, seen))) for path in paths
    }
    for path, curves in earlier.items():
        values = _played(curves, frames - frames[0])
        layer[path] = combined(path, layer[path], values) if path in layer else values
    edits = actions.new_action(f"{beat.id_data.name} {beat.name} Edits", beat.id_data)
    actions.write_channels(edits, [Channel(path, "Edits", layer[path]) for path in sorted(layer)], 0, len(frames))
    for name in ("result", "edits"):
        if getattr(beat, name):
            stamps.stamp(getattr(beat, name))  # what they held is in the layer now
        drafts.retire(beat, name)
    restore(
        beat, {"result": drafts.adopt(twin, f"{beat.id_data.name} {beat.name}"), "edits": edits, "is_locked": False}
    )
    amend(beat, was_locked=False, is_kept=False)
