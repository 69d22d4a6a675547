"""Smooth."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...scene import clock
from ...scene.jobs import Steps, Work
from ...scene.rig.performance import Recorder
from ...solvers.errors import FootworkError
from ...solvers.motion.denoising import SHORTEST
from ...solvers.passes.smoothing import Smoothing, keep_contacts, smooth_channels
from ...solvers.rig.editing import bones_to_record
from ...solvers.rig.rigging import Rigging
from ..reading import Reading
from .model import PassResult, Under, over
from .shared import body_part, rigging_of, span_in_motion

_EASE = 0.27  # seconds


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    settings, bones = row.smooth, reading.rig.data.bones
    return {
        **body_part(reading),
        "its settings": (settings.amount, settings.part, settings.fill, settings.keep_contacts),
        "its bones": sorted(bones.find(each.name) for each in row.bones),
    }


def _controls(row: Any, rigging: Rigging) -> list[str]:
    """Bones that are named win over the part."""
    keyed, skeleton = rigging.controls.keyed, rigging.body.skeleton
    everything = list(dict.fromkeys([*keyed, *(skeleton.names if rigging.controls.is_plain else ())]))
    follows = {name: rigging.stand_ins.get(name, -1) for name in everything}
    if names := [each.name for each in row.bones]:
        if missing := [name for name in names if name not in rigging.bones]:
            raise FootworkError(f'there is no bone "{missing[0]}"; check the name.')
        chosen = {rigging.stand_ins.get(name, -1) for name in names} - {-1}
        return [name for name in everything if name in names or follows[name] in chosen]
    if row.smooth.part == "BODY":
        return everything
    if not rigging.character:
        raise FootworkError("only a biped has such parts; choose Whole Body, or select the bones.")
    roles = rigging.character.stance.roles

    def below(tops: list[int]) -> set[int]:
        return {bone for top in tops if top >= 0 for bone in (top, *skeleton.descendants(top))}

    legs = below([leg[0] for leg in roles.legs]) | {*skeleton.lineage(roles.pelvis), roles.pelvis, -1}
    chosen = {
        "UPPER_BODY": set(range(len(skeleton))) - legs,
        "ARMS": below([arm[0] for arm in roles.arms]),
        "HEAD": below([skeleton.parents[roles.head]]) if roles.head >= 0 else set(),
        "LEGS": legs,
    }[row.smooth.part]
    return [name for name in everything if follows[name] in chosen]


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    rigging = rigging_of(reading)
    span, holds = span_in_motion(reading, first, last, round(_EASE * reading.rate))
    if len(span) < SHORTEST:
        raise FootworkError(f"smoothing needs at least {SHORTEST} frames of motion; choose a longer range.")
    names = _controls(row, rigging)
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    under = Under(reading, row)
    before = yield from under.record(recorder, span.frames, [], (0, 0.3))
    smoothing = Smoothing(tuple(names), row.smooth.amount, row.smooth.fill)
    channels, dropouts = yield Work(smooth_channels, (rigging, before, smoothing, span), 0.3, 0.5)
    if len(dropouts.jumps) and not holds:  # the body must stay brought back for all that follows
        whole, holds = span_in_motion(reading, span.first, max(clock.last_frame(reading.scene), span.frames[-1]), 0)
        span = replace(whole, fade=np.interp(whole.frames, span.frames, span.fade))
        before = yield from under.record(recorder, span.frames, [], (0.5, 0.5))
        channels, dropouts = yield Work(smooth_channels, (rigging, before, smoothing, span), 0.5, 0.5)
    if not channels:
        raise FootworkError("those bones do not move in this range; animate the character first, or choose others.")
    if row.smooth.keep_contacts and rigging.walker and not rigging.controls.holding_feet.isdisjoint(names):
        smoothed = yield from under.record(recorder, span.frames, [], (0.5, 0.8), channels)
        edit = yield Work(keep_contacts, (rigging, before, smoothed, smoothing, span), 0.8, 1)
        channels = over(channels, (yield from under.verified(edit, span.frames, channels)))
    return PassResult(channels, span.first, len(span), dropouts.notes(span.first), holds)
