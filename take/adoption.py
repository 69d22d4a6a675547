"""Makes KEYS beats of the actions with which the animator has keyed the hips or the legs."""

from typing import Any

import numpy as np

from ..scene.keys import actions, nla, stack
from ..scene.rig.legs import leg_paths
from ..scene.settings.copying import restore
from . import gestures, touch_ups
from .own_keys import OwnKeys
from .records import Ledger, Record
from .results import Drafts
from .rows import add_row, index_of, show_frames, used_beats
from .starts import is_adopted

_SAME_PLACE = 0.1  # of the largest location of a pose


def _new_players(own: OwnKeys) -> list[Any]:
    """Those that lie over the take. What lies under it has been seen to, and is a beat or hidden."""
    data = own.rig.animation_data
    strips = nla.strips_of(data)
    ours = [strips.index(strip) for strip in stack.our_strips(data, own.results)]
    has_beats = any(beat.result for beat in own.rig.footwork.beats)
    if has_beats and not ours and data and data.action in own.results:
        ours = [len(strips)]
    floor = min(ours) if ours and has_beats else -1
    named = {beat.action for beat in own.rig.footwork.beats}
    users = (user for user in own.solid if not nla.is_strip(user) or strips.index(user) > floor)
    dismissed = Ledger.of(own.rig).dismissed
    users = (user for user in users if user.action not in named and user.action.name not in dismissed)
    return [user for user in users if user in own.bodily]


def _is_imported(user: Any, own: OwnKeys) -> bool:
    """A clip that came with the character is also stashed in a muted track. It is no part of the shot."""
    data = own.rig.animation_data
    stashed = (strip.action for track in data.nla_tracks if track.mute for strip in track.strips)
    return not nla.is_strip(user) and user.action in stashed


def _begins_on(beat: Any, user: Any) -> bool:
    """Whether the keys begin where the beat has the body then, as a key of the whole pose does."""
    start = nla.span_of(user)[0]
    frame = start - nla.shift_of(user) if nla.is_strip(user) else start
    own = actions.pose_of(actions.curves_of(user.action, actions.slot_of(user)), frame)
    under = actions.pose_of(actions.curves_of(beat.result), start - Record.of(beat).shift)
    places = {each.path: each.values for each in under if each.path.endswith("location")}
    apart = [
        np.abs(each.values - places[each.path]).max()
        for each in own
        if each.path in places and places[each.path].shape == each.values.shape
    ]
    return bool(max(apart, default=np.inf) < _SAME_PLACE * max(np.abs(each).max() for each in places.values()))


def _hold_the_rest(user: Any, beat: Any, paths: set[str]) -> Any:
    """Returns a new action, on a strip beside the user's, with the beat's pose on all but these paths."""
    rig = beat.id_data
    start, end = nla.span_of(user)
    curves = (curve for curve in actions.curves_of(beat.result) if curve.data_path not in paths)
    pose = actions.new_action(f"{user.action.name} Pose", rig)
    actions.write_channels(pose, actions.pose_of(curves, start - Record.of(beat).shift), round(start), 2)
    strip = nla.add_strip(nla.new_track(rig.animation_data, pose.name), pose.name, pose, None, (start, end))
    strip.extrapolation = "HOLD_FORWARD"
    return pose


def _keep_as_seen(user: Any, own: OwnKeys) -> list[str]:
    """For keys that were set over solved beats, which gave the rest of the pose. Returns notes.

    Within the take, a few channels or a change to its own pose become a layer. Other keys keep the pose they began in.
    """
    rig = own.rig
    start, end = nla.span_of(user)
    solved = [beat for beat in used_beats(rig) if beat.result and Record.of(beat).span]
    beat = next((beat for beat in reversed(solved) if beat.frame_start < start), None)
    if beat is None or _is_imported(user, own):
        return []
    keyed = actions.paths_of(beat.result)
    moves_object = any(actions.rest_value(path) and not path.startswith("pose") for path in own.paths[user] - keyed)
    legs = leg_paths(rig) & keyed
    is_few = 0 < len(own.paths[user] & legs) < len(legs) / 2
    is_within = start < beat.frame_end and not moves_object and (not nla.is_strip(user) or nla.is_plain(user))
    if is_within and (is_few or (end < solved[-1].frame_end and _begins_on(beat, user))):
        return [touch_ups.make_layer(user, own)]
    if legs - own.paths[user]:
        name = _hold_the_rest(user, beat, own.paths[user]).name
        ledger = Ledger.of(rig)
        ledger.dismissed.append(name)
        ledger.save(rig)
    if not nla.is_strip(user):
        nla.push_down(user)
        user = user.nla_tracks[-1].strips[0]
        gestures.follow(user)
    if user.extrapolation == "HOLD":  # or its first key would be the pose that the take starts from
        user.extrapolation = "HOLD_FORWARD"
    return []


def add_keys_beat(rig: Any, action: Any, span: tuple[int, int], index: int) -> Any:
    beat = add_row(rig.footwork.beats, "KEYS", index)
    restore(beat, {"name": action.name, "action": action, "is_adopted": True, "use_start": True})
    show_frames(beat, *span)
    return beat


def dismiss(beat: Any, drafts: Drafts) -> None:
    """Removes the beat. An action of the animator's stays on its strip, under the take."""
    rig = beat.id_data
    ledger = Ledger.of(rig)
    if beat.action and beat.action.name not in ledger.dismissed:
        ledger.dismissed.append(beat.action.name)
        ledger.save(rig)
    drafts.retire_all(beat)
    rig.footwork.beats.remove(index_of(beat))


def end_on(beat: Any, frame: int) -> None:
    restore(beat, {"use_length": True, "length": frame - beat.frame_start})


def adopt(rig: Any, drafts: Drafts, takes_imported: bool = False) -> list[str]:
    """Each goes into the take where its frames put it, and ends the beat that is under way there. Returns notes."""
    own = drafts.own_keys()
    for at, beat in reversed(list(enumerate(rig.footwork.beats))):
        if is_adopted(beat) and own.player_of(beat.action) is None:  # the animator has taken it off the rig
            drafts.retire_all(beat)
            rig.footwork.beats.remove(at)
    notes = [note for user in _new_players(own) for note in _keep_as_seen(user, own)]
    own = drafts.own_keys()
    users = [user for user in _new_players(own) if takes_imported or not _is_imported(user, own)]
    starts = {round(nla.span_of(user)[0]): user for user in users}
    for start, user in sorted(starts.items()):
        earlier = [beat for beat in used_beats(rig) if beat.frame_start < start]
        before = earlier[-1] if earlier else None
        if before and not is_adopted(before) and Record.of(before).span and start < before.frame_end:
            end_on(before, start)
            notes.append(f'"{before.name}" now ends on frame {start}, where your keys "{user.action.name}" begin.')
        index = index_of(before) + 1 if before else 0
        add_keys_beat(rig, user.action, (start, round(nla.span_of(user)[1])), index)
    return notes
