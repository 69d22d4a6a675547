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
    _pass_on_muting(data, own)
    _merge_new_action(data, own)
    followed = Ledger.of(rig).followed
    for strip in (user for user in OwnKeys(rig).solid if nla.is_strip(user) and nla.is_plain(user)):
        if followed.get(strip.action.name) == _span(strip) and len(nla.track_of(data, strip).strips) == 1:
            whole = nla.whole_span(strip.action, actions.slot_of(strip), strip.extrapolation)
            if [round(each, 2) for each in whole] != _span(strip):
                cover_keys(strip)


def _pass_on_muting(data: Any, own: OwnKeys) -> None:
    """A gesture has two strips, and muting either mutes it."""
    tracks = (track for track in data.nla_tracks if track.name.startswith(GESTURES))
    muted = {strip.action for track in tracks for strip in track.strips if track.mute or strip.mute}
    for strip in (user for user in own.solid if nla.is_strip(user) and user.action in muted):
        strip.mute = True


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
