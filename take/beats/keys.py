"""KEYS: an action of the animator's own, as it is."""

from dataclasses import replace
from typing import Any

from ...scene.keys.stack import Layout
from ...scene.rig.recordings import slot_for
from ..layout import keys_play
from ..own_keys import action_digest, source_span
from ..reading import Reading
from ..rigid import Rigid
from ..rows import neighbours_of
from ..starts import fixed_frame, is_adopted


def _read_adopted(reading: Reading, beat: Any) -> Rigid:
    """Its strip may hold or cycle for as long as the next beat leaves it. Two such strips play as they always did."""
    first, last = source_span(beat, reading.own, reading.scene)
    before, following = neighbours_of(beat)
    if beat.use_length:
        last = first + beat.length
    elif following and is_adopted(following):
        last = max(fixed_frame(following, reading.own, reading.scene) or last, first)
    cuts = beat.cut or bool(before and is_adopted(before))
    return Rigid(beat.action.name, Layout(), (first, last), 0, reading.bodily_digest, cuts)


def read_rigid(reading: Reading, beat: Any, frame: int) -> Rigid:
    if beat.is_adopted:
        return _read_adopted(reading, beat)
    first, last = source_span(beat, reading.own, reading.scene)
    last = min(last, first + beat.length) if beat.use_length else last
    play = replace(keys_play(beat, (first, last), 0.0), extrapolation="HOLD")
    keys = action_digest(beat.action, slot_for(reading.rig, beat.action)) + reading.bodily_digest
    return Rigid(beat.action.name, Layout([("Footwork", [play])]), (first, last), frame - first, keys, beat.cut)
