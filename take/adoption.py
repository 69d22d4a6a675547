"""Makes KEYS beats of the actions with which the animator has keyed the hips or the legs."""

from typing import Any

from ..scene.keys import actions, nla, stack
from ..scene.rig.legs import leg_paths
from ..scene.settings.copying import restore
from .own_keys import OwnKeys
from .records import Ledger, Record
from .results import Drafts
from .rows import add_row, index_of, show_frames, used_beats
from .starts import is_adopted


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


def _keep_as_seen(user: Any, own: OwnKeys) -> None:
    """For keys that were set over solved beats, which gave the rest of the pose.

    A few channels within a beat play over it. Any other keys get a strip that holds the pose that they began in.
    """
    rig = own.rig
    start, end = nla.span_of(user)
    under = [beat for beat in used_beats(rig) if beat.result and Record.of(beat).span and beat.frame_start < start]
    if not under or _is_imported(user, own):
        return
    beat = under[-1]
    ledger = Ledger.of(rig)
    legs = leg_paths(rig) & actions.paths_of(beat.result)
    if start < beat.frame_end and len(own.paths[user] & legs) < len(legs) / 2:
        ledger.overlaid.append(user.action.name)
    elif legs - own.paths[user]:
        curves = (curve for curve in actions.curves_of(beat.result) if curve.data_path not in own.paths[user])
        pose = actions.new_action(f"{user.action.name} Pose", rig)
        actions.write_channels(pose, actions.pose_of(curves, start - Record.of(beat).shift), round(start), 2)
        strip = nla.add_strip(nla.new_track(rig.animation_data, pose.name), pose.name, pose, None, (start, end))
        strip.extrapolation = "HOLD_FORWARD"
        ledger.dismissed.append(pose.name)
    name = "extrapolation" if nla.is_strip(user) else "action_extrapolation"
    if getattr(user, name) == "HOLD":  # or its first key would be the pose that the take starts from
        setattr(user, name, "HOLD_FORWARD")
    ledger.save(rig)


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


def adopt(rig: Any, drafts: Drafts, takes_imported: bool = False) -> None:
    """Each goes into the take where its frames put it, and ends the beat that is under way there."""
    own = drafts.own_keys()
    for at, beat in reversed(list(enumerate(rig.footwork.beats))):
        if is_adopted(beat) and own.player_of(beat.action) is None:  # the animator has taken it off the rig
            drafts.retire_all(beat)
            rig.footwork.beats.remove(at)
    for user in _new_players(own):
        _keep_as_seen(user, own)
    own = drafts.own_keys()
    users = [user for user in _new_players(own) if takes_imported or not _is_imported(user, own)]
    starts = {round(nla.span_of(user)[0]): user for user in users}
    for start, user in sorted(starts.items()):
        earlier = [beat for beat in used_beats(rig) if beat.frame_start < start]
        before = earlier[-1] if earlier else None
        if before and not is_adopted(before) and Record.of(before).span and start < before.frame_end:
            end_on(before, start)
        index = index_of(before) + 1 if before else 0
        add_keys_beat(rig, user.action, (start, round(nla.span_of(user)[1])), index)
