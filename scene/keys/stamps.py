"""Tells what the animator has done to an action since Footwork wrote it."""

import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...solvers.arrays import Array
from . import actions, companions
from .memo import remembered

POSE = "footwork_pose"  # on the action that holds posed, unkeyed bones: the digest of its values
_STAMP = "footwork_keys"
_MANY_KEYS = 200_000
_GOLDEN = 0.6180339887  # spreads the keys' weights, so that no two edits cancel
# How far each sum may be off. Blender works automatic handles out again when keys are shifted.
_SLACK = np.array([1e-3, 1e-6, 2e-3, 0.5])


@dataclass(frozen=True, eq=False)
class Summary:
    """An action's curves in a few numbers each, which shifting all its keys or renaming a bone does not change."""

    curves: list[Any]
    sums: Array  # (curve, times/values/handles/kinds)
    first: float  # the frame on which most curves begin
    last: float  # and end
    points: Array  # the frame and the value of each key, end to end


@dataclass(frozen=True)
class Changes:
    is_edited: bool  # a key, a handle, an interpolation or a modifier of a curve that Footwork wrote
    is_renamed: bool
    moved_start: float  # frames
    moved_end: float
    added_paths: frozenset[str]  # of curves that Footwork did not write


def _weights(places: Array) -> Array:
    return 1 + places * _GOLDEN % 1


def _reaches(points: Array, lefts: Array, rights: Array) -> Array:
    """A handle's time is rounded coarsely, since a late frame leaves a float few digits for it."""
    reaches = (lefts - points).astype(float) + 1.5 * (rights - points)
    return reaches[1::2] + np.round(12 * reaches[::2]) / 12


def summarise(action: Any, slot: Any = None) -> Summary:
    curves = actions.curves_of(action, slot)
    keys = [curve.keyframe_points for curve in curves]
    counts = np.array([len(each) for each in keys], dtype=int)
    edges = np.r_[0, np.cumsum(counts)]
    if not edges[-1]:
        return Summary(curves, np.zeros((len(curves), 4)), 0.0, 0.0, np.zeros(0, dtype=np.float32))
    points, lefts, rights = np.empty((3, 2 * edges[-1]), dtype=np.float32)
    kinds = np.empty(edges[-1], dtype=np.int32)
    for each, start, stop in zip(keys, edges.tolist(), edges[1:].tolist(), strict=False):
        each.foreach_get("co", points[2 * start : 2 * stop])
        each.foreach_get("handle_left", lefts[2 * start : 2 * stop])
        each.foreach_get("handle_right", rights[2 * start : 2 * stop])
        each.foreach_get("interpolation", kinds[start:stop])
    times = points[::2].astype(float)
    first = float(np.median(times[edges[:-1][counts > 0]]))
    last = float(np.median(times[edges[1:][counts > 0] - 1]))
    owners = np.repeat(np.arange(len(curves)), counts)
    weights = _weights(np.arange(len(owners)) - edges[owners])
    columns = times - first, points[1::2], _reaches(points, lefts, rights), kinds
    sums = np.column_stack([np.bincount(owners, weights * each, len(curves)) for each in columns])
    sums[:, 3] += [
        10 * (len(each.modifiers) + 3 * each.mute + 9 * (each.extrapolation != "CONSTANT")) for each in curves
    ]
    return Summary(curves, sums, first, last, points)


def modifier_settings(curves: list[Any]) -> list[Any]:
    """As plain data, for a digest."""
    return [
        [str(getattr(modifier, each.identifier)) for each in modifier.bl_rna.properties if not each.is_readonly]
        for curve in curves
        for modifier in curve.modifiers
    ]


def stamp(action: Any) -> None:
    """Takes the action as it is now for Footwork's own. Its values are kept too, so that edits can be lifted off."""
    for companion in companions.companions_of(action).values():
        stamp(companion)
    summary = summarise(action)
    about = {
        "name": action.name,
        "first": summary.first,
        "last": summary.last,
        "channels": [(curve.data_path, curve.array_index, len(curve.keyframe_points)) for curve in summary.curves],
    }
    action[_STAMP] = {
        "about": json.dumps(about),
        "sums": summary.sums.astype("<f8").tobytes(),
        "keys": _packed(summary.points),
    }


def restamp(action: Any, changes: dict[int, tuple[int, Array, Array]]) -> None:
    """As `stamp`, from by curve the first key that has changed, and (key, point/left/right, xy) before and after."""
    counts = [count for _, _, count in _about(action)["channels"]]
    sums = np.frombuffer(action[_STAMP]["sums"], "<f8").reshape(-1, 4).copy()
    keys = bytearray(action[_STAMP]["keys"])
    values = np.frombuffer(keys, "<f4", sum(counts))  # as `_packed` has a long action's
    for row, (first, before, after) in changes.items():
        places = first + np.arange(len(after))
        for sign, each in ((-1, before), (1, after)):
            columns = each[:, 0, 1], _reaches(*each.swapaxes(0, 1).reshape(3, -1))
            sums[row, 1:3] += sign * np.array(columns) @ _weights(places)
        values[sum(counts[:row]) + places] = after[:, 0, 1]
    action[_STAMP] = {"about": action[_STAMP]["about"], "sums": sums.tobytes(), "keys": bytes(keys)}


def _packed(points: Array) -> bytes:
    """Returns the values and then the deflated steps between the frames, or the keys as they are if that is shorter."""
    short = points[1::2].tobytes() + zlib.compress(np.diff(points[::2].view("<i4"), prepend=np.int32(0)).tobytes(), 1)
    return short if len(short) < points.nbytes else points.tobytes()


def _unpacked(data: bytes, count: int) -> Array:
    """Returns (key, frame/value)."""
    if len(data) == 8 * count:
        return np.frombuffer(data, "<f4").reshape(-1, 2).astype(float)
    frames = np.frombuffer(zlib.decompress(data[4 * count :]), "<i4").cumsum(dtype="<i4").view("<f4")
    return np.column_stack([frames, np.frombuffer(data, "<f4", count)]).astype(float)


def _about(action: Any) -> dict[str, Any]:
    return json.loads(action[_STAMP]["about"])


def amend(action: Any, **changes: Any) -> None:
    """Accepts a new `name`, or a new `first` and `last` frame."""
    action[_STAMP]["about"] = json.dumps(_about(action) | changes)


def accept_move(action: Any, changes: Changes) -> None:
    about = _about(action)
    amend(action, first=about["first"] + changes.moved_start, last=about["last"] + changes.moved_end)
    for companion in _stamped_companions(action):  # they go along, unless the animator has moved them too
        companions.shift(companion, changes.moved_start - changes_to(companion).moved_start)
        accept_move(companion, changes)


def _stamped_companions(action: Any) -> list[Any]:
    return list(filter(is_stamped, companions.companions_of(action).values()))


def has_edited_companion(action: Any) -> bool:
    moved = _own_changes(action).moved_start if _stamped_companions(action) else 0.0
    found = map(changes_to, _stamped_companions(action))
    return any(each.is_edited or each.added_paths or each.moved_start not in (0.0, moved) for each in found)


def same_origin(action: Any, other: Any) -> bool:
    """Whether one is a copy of the other."""
    return is_stamped(other) and action[_STAMP]["sums"] == other[_STAMP]["sums"]


def is_stamped(action: Any) -> bool:
    return _STAMP in action


def disown(action: Any) -> None:
    for each in (action, *companions.companions_of(action).values()):
        each.pop(_STAMP, None)


def _pairs(channels: list[list[Any]], curves: list[Any]) -> list[int]:
    """For each stamped curve its row now, or -1. Where their number is the same, bones may have been renamed."""
    rows = {(curve.data_path, curve.array_index): row for row, curve in enumerate(curves)}
    found = [rows.get((path, index), -1) for path, index, _ in channels]
    return list(range(len(curves))) if -1 in found and len(curves) == len(channels) else found


def changes_to(action: Any) -> Changes:
    """An edit to the keys of an Empty that is a control is an edit to the action that those go with."""
    changes = _own_changes(action)
    return replace(changes, is_edited=True) if has_edited_companion(action) else changes


def vouch_for(action: Any) -> None:
    """For one that nobody can have touched since it was stamped: a long one then need not be read to find that out."""
    if sum(count for _, _, count in _about(action)["channels"]) > _MANY_KEYS:
        _own_changes(action, Changes(False, False, 0.0, 0.0, frozenset()))


def _own_changes(action: Any, known: Changes | None = None) -> Changes:
    def changes() -> str:
        return json.dumps(vars(known or _changes_to(action)), default=sorted)

    stamped = zlib.crc32(action[_STAMP]["sums"], zlib.crc32(action[_STAMP]["about"].encode()))
    found = json.loads(remembered(action, None, f"{action.name} {stamped}", changes))
    return Changes(**found | {"added_paths": frozenset(found["added_paths"])})


def _changes_to(action: Any) -> Changes:
    about = _about(action)
    now = summarise(action)
    rows = _pairs(about["channels"], now.curves)
    sums = np.frombuffer(action[_STAMP]["sums"], "<f8").reshape(-1, 4)
    added = set(range(len(now.curves))) - set(rows)
    return Changes(
        is_edited=-1 in rows or bool((np.abs(now.sums[rows] - sums) > _SLACK).any()),
        is_renamed=action.name != about["name"],
        moved_start=now.first - about["first"],
        moved_end=now.last - about["last"],
        added_paths=frozenset(now.curves[row].data_path for row in added),
    )


def written_keys(action: Any) -> list[tuple[Any, Array, bool]]:
    """Each curve that Footwork wrote and that is still there, its (key, frame/value) then, and whether it is edited."""
    about = _about(action)
    now = summarise(action)
    points = _unpacked(action[_STAMP]["keys"], sum(count for _, _, count in about["channels"]))
    keys = np.split(points, np.cumsum([count for _, _, count in about["channels"]])[:-1])
    shift = (about["first"] - np.median([each[0, 0] for each in keys]), 0)
    sums = np.frombuffer(action[_STAMP]["sums"], "<f8").reshape(-1, 4)
    return [
        (now.curves[row], own + shift, bool((np.abs(now.sums[row] - then) > _SLACK).any()))
        for row, own, then in zip(_pairs(about["channels"], now.curves), keys, sums, strict=True)
        if row >= 0
    ]
