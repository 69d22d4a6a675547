"""Puts Footwork's strips into an armature's NLA stack: above the animator's own keys, and below their layers."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...solvers.errors import FootworkError
from ..rig.outside import outside_controls
from . import actions, companions, nla, stamps

_ID = re.compile(r" #([0-9a-f]{8})$")  # ends the name of each strip of Footwork's
_HOME_ID = "00000000"
_NAME_LENGTH = 13  # letters, which may take four bytes each of the 63 that a strip's name has


@dataclass(frozen=True)
class Play:
    """An action on some frames of the scene."""

    uid: str
    title: str
    action: Any
    start: float
    end: float
    shift: float = 0.0  # the frame of the scene less that of the action
    extrapolation: str = "NOTHING"
    blend_type: str = "REPLACE"
    fade: float = 0.0  # frames at each end
    slot: Any = None
    model: Any = None  # a strip of the animator's making, whose timing and mixing are kept

    @property
    def name(self) -> str:
        return f"{self.title if self.title.isascii() else self.title[:_NAME_LENGTH]:.50} #{self.uid}"


@dataclass(frozen=True)
class Layout:
    tracks: list[tuple[str, list[Play]]] = field(default_factory=list)  # from the bottom up, each in order of time
    active: Play | None = None

    def __bool__(self) -> bool:
        return bool(self.tracks or self.active)


def id_of(strip: Any) -> str:
    found = _ID.search(strip.name)
    return found[1] if found else ""


def our_strips(data: Any, results: Collection[Any]) -> list[Any]:
    """Those with an id, and the one that plays each of the results that has none, as after Blender's Push Down."""
    strips = nla.strips_of(data)
    found = [strip for strip in strips if id_of(strip)]
    unplayed = set(results) - {strip.action for strip in found} - {data and data.action}
    for strip in strips if unplayed else ():
        if strip.action in unplayed:
            unplayed.remove(strip.action)
            found.append(strip)
    return found


def own_players(rig: Any, results: Collection[Any]) -> list[Any]:
    """The strips, and the animation data, that play actions of the animator's. They are in order from the bottom."""
    data = rig.animation_data
    ours = set(our_strips(data, results))
    found = [user for user in actions.players(rig) if nla.is_strip(user) and user not in ours]
    is_own = data in actions.players(rig) and data.action not in results
    return found + [data] * (is_own and not is_on_loan(data))


def is_on_loan(data: Any) -> bool:
    """Whether the active action is only active to be edited, since a strip plays it too."""
    playing = (strip for track in data.nla_tracks if not track.mute for strip in track.strips)
    return not nla.is_layer(data) and any(strip.action == data.action for strip in playing)


def require_editable(rig: Any) -> None:
    if rig.library or (rig.override_library and rig.override_library.is_system_override):
        raise FootworkError("it is linked from another file; make an editable library override of it first.")
    if rig.data.pose_position == "REST":
        raise FootworkError("it shows its rest position, so no pose would show; switch it to Pose Position.")


def require_keyable(rig: Any) -> None:
    require_editable(rig)
    if (data := rig.animation_data) is None:
        return
    if data.use_tweak_mode:
        raise FootworkError("one of its NLA strips is open for tweaking; press Tab in the NLA editor to close it.")
    if solo := next((track for track in data.nla_tracks if track.is_solo), None):
        raise FootworkError(f'its NLA track "{solo.name}" is soloed and would hide the bake; turn its star off.')
    if not data.use_nla:
        raise FootworkError("its NLA stack is switched off, and the bake needs it; switch it on in the NLA editor.")


def _matches(strip: Any, play: Play) -> bool:
    is_same = id_of(strip) == play.uid and strip.action == play.action and strip.extrapolation == play.extrapolation
    is_on_time = abs(strip.frame_start - play.start) + abs(strip.frame_end - max(play.end, play.start + 0.5)) < 4e-3
    return is_same and is_on_time and (play.model is not None or abs(nla.shift_of(strip) - play.shift) < 4e-3)


def _on_empties(rig: Any, layout: Layout, results: Collection[Any]) -> Iterator[tuple[Any, Layout, set[Any]]]:
    """Yields each Empty that is a control, with the layout and the results as their companions make them."""
    for path, obj in outside_controls(rig).items():

        def mirrored(plays: list[Play], path: str = path) -> list[Play]:
            pairs = ((play, companions.companions_of(play.action).get(path)) for play in plays)
            return [replace(play, action=action, slot=None) for play, action in pairs if action]

        tracks = [(name, own) for name, plays in layout.tracks if (own := mirrored(plays))]
        active = next(iter(mirrored([layout.active] if layout.active else [])), None)
        ours = {companions.companions_of(action).get(path) for action in results} | {companions.home_action(obj)}
        ours |= {user.action for user in actions.players(obj) if stamps.is_stamped(user.action)}
        ours -= {None}
        is_keyed = any(not nla.is_layer(user) for user in own_players(obj, ours))
        if (tracks or active) and not is_keyed and (home := companions.home_action(obj)):
            # Where no strip plays, the NLA would put it at the origin.
            tracks.insert(0, ("Footwork Pose", [Play(_HOME_ID, "Pose", home, 1, 2, extrapolation="HOLD")]))
        if tracks or active or our_strips(obj.animation_data, ours) or companions.home_action(obj):
            yield obj, Layout(tracks, active), ours


def is_arranged(rig: Any, layout: Layout, results: Collection[Any]) -> bool:
    return all(_is_arranged(*each) for each in [(rig, layout, results), *_on_empties(rig, layout, results)])


def arrange(rig: Any, layout: Layout, results: Collection[Any]) -> Any:
    """Makes Footwork's strips those of the layout. Returns the action of the animator's that it pushed down, if any."""
    for obj, own, ours in list(_on_empties(rig, layout, results)):
        _arrange(obj, own, ours)
        if not own:
            companions.go_home(obj, forgets=True)
    return _arrange(rig, layout, results)


def _is_arranged(rig: Any, layout: Layout, results: Collection[Any]) -> bool:
    data = rig.animation_data
    if data is None:
        return not layout
    if layout.active:
        if (data.action, data.action_extrapolation) != (layout.active.action, layout.active.extrapolation):
            return False
    elif data.action and (data.action in results or (layout and not nla.is_layer(data))):
        return False
    ours = set(our_strips(data, results))
    wanted = iter(layout.tracks)
    met = 0
    for track in data.nla_tracks:
        strips = list(track.strips)
        if ours.isdisjoint(strips):
            is_layer = any(map(nla.is_layer, strips))
            is_out_of_place = met < len(layout.tracks) if is_layer else met > 0
            if strips and not track.mute and is_out_of_place:
                return False
            continue
        plays = next(wanted, ("", []))[1]
        met += 1
        if len(strips) != len(plays) or not all(map(_matches, strips, plays)):
            return False
    return met == len(layout.tracks)


def _arrange(rig: Any, layout: Layout, results: Collection[Any]) -> Any:
    data = rig.animation_data or rig.animation_data_create()
    old = our_strips(data, results)
    pushed = None
    if data.action in results:
        nla.activate(data, None)
    elif data.action and is_on_loan(data):
        take_back(data)
    elif data.action and layout and not nla.is_layer(data):
        pushed = data.action
        nla.push_down(data)
    old_tracks = [track for track in data.nla_tracks if any(strip in old for strip in track.strips)]
    layers = [
        track
        for track in data.nla_tracks
        if track not in old_tracks and not track.mute and any(map(nla.is_layer, track.strips))
    ]
    below = next((track for track in reversed(data.nla_tracks) if track not in layers), None)
    made: list[tuple[Any, str]] = []
    for name, plays in layout.tracks:
        below = nla.new_track(data, name, below)
        made.append((below, name))
        made += [(_add(below, play), play.name) for play in plays]
    if layout.tracks:
        _raise_layers(data, layers, below)
    for track in old_tracks:
        for strip in [strip for strip in track.strips if strip in old]:
            track.strips.remove(strip)
        if not track.strips:
            data.nla_tracks.remove(track)
    for each, name in made:  # the old ones had these names until now
        each.name = name
    if layout.active:
        nla.activate(data, layout.active.action, extrapolation=layout.active.extrapolation)
    return pushed


def take_back(data: Any) -> None:
    """Takes off an action that is active only to be edited. Its strip then takes in the keys that were added."""
    for strip in (strip for strip in nla.strips_of(data) if strip.action == data.action and not id_of(strip)):
        if nla.is_plain(strip) and not nla.shift_of(strip) and len(nla.track_of(data, strip).strips) == 1:
            nla.set_span(strip, nla.whole_span(strip.action, actions.slot_of(strip), strip.extrapolation))
    nla.activate(data, None)


def _add(track: Any, play: Play) -> Any:
    if play.model is None:
        strip = nla.add_strip(track, play.name, play.action, play.slot, (play.start, play.end), play.shift)
        strip.blend_type = play.blend_type
        strip.blend_in = strip.blend_out = play.fade
    else:
        strip = nla.copy_strip(track, play.name, play.model)
        if strip.action != play.action:
            actions.assign(strip, play.action)
        if abs(strip.frame_end - play.end) > 1e-3:
            strip.frame_end_ui = play.end
    strip.extrapolation = play.extrapolation
    return strip


def _raise_layers(data: Any, layers: list[Any], top: Any) -> None:
    """A track cannot be moved, so one that has come to lie under Footwork's is made again above them."""
    order = list(data.nla_tracks)
    for track in [track for track in layers if order.index(track) < order.index(top)]:
        name = track.name
        top = nla.new_track(data, name, top)
        copies = [(nla.copy_strip(top, strip.name, strip), strip.name) for strip in track.strips if strip.action]
        data.nla_tracks.remove(track)
        for each, own in [(top, name), *copies]:
            each.name = own
