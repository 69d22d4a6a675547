"""Keeps the animator's actions playing as they mean them, after Footwork has had to make strips of them."""

from typing import Any

import bpy

from ..scene.keys import actions, nla, stack
from .layout import GESTURES
from .own_keys import OwnKeys
from .records import Ledger


def _span(strip: Any) -> list[float]:
    return [round(strip.frame_start, 2), round(strip.frame_end, 2)]


def follow(strip: Any) -> None:
    """This strip will cover all the keys of its action, until the animator trims or moves it."""
    ledger = Ledger.of(strip.id_data)
    ledger.followed[strip.action.name] = _span(strip)
    ledger.save(strip.id_data)


def cover_keys(strip: Any) -> None:
    nla.set_span(strip, nla.whole_span(strip.action, actions.slot_of(strip), strip.extrapolation))
    follow(strip)


def take_in(rig: Any) -> None:
    """What the animator has done to them since the last solve."""
    data = rig.animation_data
    if data is None:
        return
    own = OwnKeys(rig)
    if data.action and data.action not in own.results and stack.is_on_loan(data):
        lent = data.action
        stack.take_back(data)
        for strip in (user for user in own.solid if nla.is_strip(user) and user.action == lent):
            if lent.name in Ledger.of(rig).followed and not nla.shift_of(strip):
                follow(strip)
    _pass_on_changes(data, own)
    _merge_new_action(data, own)
    followed = Ledger.of(rig).followed
    for strip in (user for user in OwnKeys(rig).solid if nla.is_strip(user) and nla.is_plain(user)):
        if followed.get(strip.action.name) == _span(strip) and len(nla.track_of(data, strip).strips) == 1:
            whole = nla.whole_span(strip.action, actions.slot_of(strip), strip.extrapolation)
            if [round(each, 2) for each in whole] != _span(strip):
                cover_keys(strip)


def _strips_over_beats(data: Any) -> list[Any]:
    tracks = (track for track in data.nla_tracks if track.name.startswith(GESTURES)) if data else ()
    return [strip for track in tracks for strip in track.strips if strip.action and stack.id_of(strip)]


def note_shifts(rig: Any) -> None:
    """So that a later move is known for the animator's."""
    ledger = Ledger.of(rig)
    ledger.shifts = {each.action.name: round(nla.shift_of(each), 2) for each in _strips_over_beats(rig.animation_data)}
    ledger.save(rig)


def _pass_on_changes(data: Any, own: OwnKeys) -> None:
    """A gesture has two strips. Muting or moving the one over the beats does the same to the animator's own."""
    shifts = Ledger.of(own.rig).shifts
    for over in _strips_over_beats(data):
        strip = own.player_of(over.action)
        if strip is None or not nla.is_strip(strip):
            continue
        if over.mute or nla.track_of(data, over).mute:
            strip.mute = True
        moved = round(nla.shift_of(over) - shifts.get(over.action.name, nla.shift_of(over)), 2)
        if moved and abs(nla.shift_of(over) - nla.shift_of(strip)) > 0.01:  # or else both have been moved
            strip.frame_start_ui += moved


def _merge_new_action(data: Any, own: OwnKeys) -> None:
    """With a gesture pushed down, Blender starts an action for its next keys, which would then hide it."""
    action = data.action
    is_new = action and action.name.startswith(f"{own.rig.name}Action") and action.users == 1
    if not (is_new and data in own.gestures):
        return
    start, end = nla.span_of(data)
    followed = Ledger.of(own.rig).followed
    for strip in (user for user in reversed(own.gestures) if nla.is_strip(user) and not user.mute):
        first, last = nla.span_of(strip)
        is_one_move = start == end or first == last or (start <= last and first <= end)
        if is_one_move and own.paths[strip] & own.paths[data] and followed.get(strip.action.name) == _span(strip):
            for curve in actions.curves_of(action, actions.slot_of(data)):
                actions.copy_curve(curve, strip.action, actions.slot_of(strip))
            bpy.data.actions.remove(action)
            return
