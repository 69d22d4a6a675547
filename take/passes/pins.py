"""Bake Pins."""

from typing import Any

import numpy as np

from ...scene.jobs import Steps, Work
from ...scene.keys import actions
from ...scene.rig import pins
from ...scene.rig.performance import Recorder
from ...scene.rig.pinning import held_pieces, look_target, read_pinning
from ...scene.rig.rigging import read_limits
from ...scene.set.members import ancestors
from ...scene.set.places import read_matrices_over
from ...scene.settings.pins import rules_of
from ...solvers.errors import FootworkError
from ...solvers.passes.pins import correct, hold_pins, review
from ..own_keys import action_digest
from ..reading import Reading
from .model import PassResult, Under
from .shared import body_part, region_of, rigging_of, set_parts, span_of, world_in

PINS = "its pins"  # what the fingerprint calls them
_CORRECTIONS = 3
_INFLUENCE = "footwork.pin_influence"


def _keys_of(obj: Any) -> list[str]:
    return [action_digest(user.action, actions.slot_of(user)) for user in actions.players(obj)]


def influence_of(handle: Any) -> list[str] | float:
    """Plain data that changes when its influence does, on any frame."""
    is_keyed = any(
        _INFLUENCE in actions.paths_of(user.action, actions.slot_of(user)) for user in actions.players(handle)
    )
    drivers = handle.animation_data.drivers if handle.animation_data else ()
    driven = [curve.driver.expression for curve in drivers if curve.data_path == _INFLUENCE]
    return _keys_of(handle) + driven if is_keyed or driven else handle.footwork.pin_influence


def _way_of(reading: Reading, obj: Any, first: int, last: int) -> Any:
    """What rides on the body is taken apart from that, or the pass's own result would make it stale."""
    if bone := pins.carrier(reading.rig, obj):
        chain = (each for each in (obj, *ancestors(obj)) if each != reading.rig)
        own = [(_keys_of(each) or np.array(each.matrix_basis), np.array(each.matrix_parent_inverse)) for each in chain]
        return reading.rig.data.bones.find(bone), own
    return read_matrices_over(reading.scene, obj, first, last).round(6)


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    rig = reading.rig
    rules = rig.footwork.rules
    span = span_of(reading, first, last, rules.ease)
    frames = span.first, int(span.frames[-1])
    held = [
        (
            (rig.data.bones.find(pin.bone), pin.at_tail, pin.use_location, pin.use_rotation, pin.priority),
            _way_of(reading, pin.handle, *frames),
            influence_of(pin.handle),
            pin.use_grip and [piece.shapes[0].digest for piece in held_pieces(pin, reading.scene, first, first)],
        )
        for pin in pins.usable(rig)
    ]
    looked_at = look_target(rig)
    return {
        **body_part(reading),
        **set_parts(reading, row, first, last, ("ground", "obstacles")),
        PINS: (held, looked_at and _way_of(reading, looked_at, *frames)),
        "the rules": (rules_of(rig), rules.hold_feet, rules.base, rules.method, rules.ease),
        "a joint limit": read_limits(rig),
    }


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    rig = reading.rig
    rigging = rigging_of(reading)
    span = span_of(reading, first, last, rig.footwork.rules.ease)
    pinning = read_pinning(rig, rigging, reading.scene, span.first, int(span.frames[-1]))
    if not pinning.pins and not pinning.looks:
        cure = f', or lock "{row.name}" to keep its keys' if row.result else ""
        raise FootworkError(f"there are no pins; select a bone and press Pin{cure}.")
    under = Under(reading, row)
    carriers = [pins.carrier(rig, obj) for obj in (*(pin.handle for pin in pins.usable(rig)), look_target(rig)) if obj]
    recorder = Recorder(rig, reading.scene, pinning.bones(), carriers)
    before = yield from under.record(recorder, span.frames, pinning.objects, (0, 0.3))
    region = region_of(before, rigging)
    attempt = yield Work(hold_pins, (pinning, before, span, world_in(reading, region, first, last)), 0.3, 0.5)

    # Constraints between the controls and the body are only roughly known, so Blender is asked what they do.
    after = None
    shares = np.linspace(0.5, 1, _CORRECTIONS + 2).tolist()
    for count in range(0 if attempt.editor.is_direct else _CORRECTIONS + 1):
        done = shares[count + 1]
        after = yield from under.record(recorder, span.frames, pinning.objects, (shares[count], done), attempt.channels)
        better = (yield Work(correct, (attempt, after), done, done)) if count < _CORRECTIONS else None
        if better is None:
            break
        attempt = better
    notes = yield Work(review, (attempt, after), 1, 1)
    return PassResult(attempt.channels, span.first, len(span), notes, figures={"region": region})
