"""Reads a rig's pins and rules."""

from typing import Any

import numpy as np

from ...solvers.rig.pinning import Pin, Pinning, carrier_spot, spot_on
from ...solvers.rig.rigging import Rigging
from ..settings.pins import rules_of
from ..space import require_numbers_in
from . import pins


def look_target(rig: Any) -> Any:
    """The object that the head turns to, unless it has been deleted."""
    target = rig.footwork.rules.look_at
    return target if target and target.users_scene else None


def read_pinning(rig: Any, rigging: Rigging) -> Pinning:
    settings = rig.footwork.rules
    return Pinning(
        rigging=rigging,
        pins=tuple(_read_pin(rig, rigging, pin) for pin in pins.usable(rig)),
        look_at=settings.look_at.name if look_target(rig) else "",
        rules=rules_of(rig),
        ccd_only=settings.method == "CCD",
        holds_feet=settings.hold_feet,
    )


def _read_pin(rig: Any, rigging: Rigging, pin: Any) -> Pin:
    require_numbers_in([pin.handle], np.array(pin.handle.matrix_world))
    spot = spot_on(rigging, pin.bone, pin.at_tail)
    return Pin(
        spot=spot,
        handle=pin.handle.name,
        holds_place=pin.use_location,
        holds_turn=pin.use_rotation,
        priority=pin.priority,
        carrier=carrier_spot(rigging, spot, pins.carrier(rig, pin.handle)),
    )
