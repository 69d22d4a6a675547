"""Keys that Blender has put in the active action, and that belong to another.

The active action is one beat's, and the animator keys on any frame and any channel.
"""

from typing import Any

from ..scene.keys import actions, nla, stack, stamps
from ..scene.keys.stack import Play
from ..scene.rig.legs import leg_paths
from . import gestures, layout
from .own_keys import OwnKeys
from .records import Record
from .rows import all_rows


def _active_row(rig: Any) -> Any:
    action = rig.animation_data and rig.animation_data.action
    is_result = action is not None and stamps.is_stamped(action)
    return next((row for row in all_rows(rig) if row.result == action), None) if is_result else None


def covers_others(rig: Any) -> bool:
    """Whether a key has stretched the active action back over the frames of other beats."""
    row = _active_row(rig)
    if row is None or not Record.of(row).span or len(all_rows(rig)) < 2:
        return False
    start = Record.of(row).span[0]
    return actions.key_range(row.result)[0] < start - 0.5 and not stamps.changes_to(row.result).moved_start


def _take_up_copy(rig: Any) -> None:
    """New Action in the Action editor puts a copy in the place of a result. The animator goes on in that."""
    action = rig.animation_data and rig.animation_data.action
    if action is None or not stamps.is_stamped(action) or _active_row(rig):
        return
    row = next((row for row in all_rows(rig) if row.result and stamps.same_origin(action, row.result)), None)
    if row is None:
        return
    for strip in (strip for strip in nla.strips_of(rig.animation_data) if strip.action == row.result):
        if stack.id_of(strip):
            actions.assign(strip, action)
    stamps.disown(row.result)
    row.result.use_fake_user = True
    row.result = action


def send_home(rig: Any) -> list[str]:
    """Returns notes."""
    _take_up_copy(rig)
    row = _active_row(rig)
    if row is None or not Record.of(row).span:
        return []
    changes = stamps.changes_to(row.result)
    if not (changes.is_edited or changes.added_paths):
        return []
    if not (changes.moved_start or changes.moved_end):
        _move_keys_of_other_frames(row, changes.added_paths)
    return split_off(row, changes.added_paths - leg_paths(rig))


def _move_keys_of_other_frames(row: Any, added_paths: frozenset[str]) -> None:
    """Each goes to what plays its channel on its frame."""
    rig = row.id_data
    start, end = Record.of(row).span
    tracks = layout.lay_out(rig, OwnKeys(rig), with_edits=False).tracks
    plays = [play for _, own in reversed(tracks) for play in own if play.action != row.result and not play.model]
    paths = {play.action: actions.paths_of(play.action, play.slot) for play in plays}
    for curve in (curve for curve in actions.curves_of(row.result) if curve.data_path not in added_paths):
        first, last = curve.range()
        if start <= first and last <= end:
            continue
        for at, frame in reversed([(at, key.co.x) for at, key in enumerate(curve.keyframe_points)]):
            homes = (
                play for play in plays if play.start <= frame <= play.end and curve.data_path in paths[play.action]
            )
            if not start <= frame <= end and (home := next(homes, None)):
                _move_key(curve, at, home)


def _move_key(curve: Any, at: int, home: Play) -> None:
    actions.copy_key(curve, curve.keyframe_points[at], home.action, home.slot, -home.shift)
    curve.keyframe_points.remove(curve.keyframe_points[at])


def split_off(row: Any, paths: frozenset[str]) -> list[str]:
    """Curves that the animator has added to a result go to an action of theirs. Returns notes."""
    if not paths:
        return []
    rig = row.id_data
    own = OwnKeys(rig)
    strips = (user for user in reversed(own.gestures) if nla.is_strip(user) and nla.is_plain(user))
    strip = next((user for user in strips if own.paths[user] & paths and not nla.shift_of(user)), None)
    action = strip.action if strip else actions.new_action(f"{rig.name} Keys", rig)
    for curve in (curve for curve in actions.curves_of(row.result) if curve.data_path in paths):
        actions.copy_curve(curve, action, strip and actions.slot_of(strip))
    actions.remove_curves(row.result, set(paths))
    if strip is None:
        strip = nla.add_strip(nla.new_track(rig.animation_data, action.name), action.name, action, None, (0, 1))
        strip.extrapolation = "HOLD"
    gestures.cover_keys(strip)
    return [f'Your keys on other channels of "{row.name}" now play from "{action.name}".']
