"""KEYS: an action of the animator's own, as it is."""

from dataclasses import replace
from typing import Any

from ...scene.keys.stack import Layout
from ...scene.rig.recordings import slot_for
from ..layout import keys_play
from ..own_keys import action_digest, source_span
from ..reading import Reading
from ..rigid import Rigid


def read_rigid(reading: Reading, beat: Any, frame: int) -> Rigid:
    first, last = source_span(beat, reading.own, reading.scene)
    if beat.is_adopted:  # its strip may hold or cycle for as long as the next beat leaves it
        last = first + beat.length if beat.use_length else last
        return Rigid(beat.action.name, Layout(), (first, last), 0, reading.bodily_digest, beat.cut)
    last = min(last, first + beat.length) if beat.use_length else last
    play = replace(keys_play(beat, (first, last), 0.0), extrapolation="HOLD")
    keys = action_digest(beat.action, slot_for(reading.rig, beat.action)) + reading.bodily_digest
    return Rigid(beat.action.name, Layout([("Footwork", [play])]), (first, last), frame - first, keys, beat.cut)
