"""Reads a rig's pins and rules."""

from typing import Any

import numpy as np

from ...solvers.rig.pinning import Pin, Pinning, carrier_spot, spot_on
from ...solvers.rig.rigging import Rigging
from ...solvers.world.model import Piece
from ..set.world import read_furniture
from ..settings.pins import rules_of
from ..space import require_numbers_in
from . import pins


def look_target(rig: Any) -> Any:
    """The object that the head turns to, unless it has been deleted."""
    target = rig.footwork.rules.look_at
    return target if target and target.users_scene else None


def held_pieces(pin: Any, scene: Any, first: int, last: int) -> tuple[Piece, ...]:
    """Returns the meshes of the pin's target over these frames, if a hand may close on them."""
    bones = pin.id_data.footwork.bones
    is_on_hand = pin.bone in (bones.left_hand, bones.right_hand)
    return tuple(read_furniture(scene, pin.target, first, last)) if pin.use_grip and pin.target and is_on_hand else ()


def read_pinning(rig: Any, rigging: Rigging, scene: Any = None, first: int = 0, last: int = 0) -> Pinning:
    """With a scene, it has what the hands may close on from the frame `first` to `last`."""
    settings = rig.footwork.rules
    return Pinning(
        rigging=rigging,
        pins=tuple(
            _read_pin(rig, rigging, pin, held_pieces(pin, scene, first, last) if scene else ())
            for pin in pins.usable(rig)
        ),
        look_at=settings.look_at.name if look_target(rig) else "",
        rules=rules_of(rig),
        ccd_only=settings.method == "CCD",
        holds_feet=settings.hold_feet,
    )


def _read_pin(rig: Any, rigging: Rigging, pin: Any, target: tuple[Piece, ...]) -> Pin:
    require_numbers_in([pin.handle], np.array(pin.handle.matrix_world))
    spot = spot_on(rigging, pin.bone, pin.at_tail)
    return Pin(
        spot=spot,
        handle=pin.handle.name,
        holds_place=pin.use_location,
        holds_turn=pin.use_rotation,
        priority=pin.priority,
        carrier=carrier_spot(rigging, spot, pins.carrier(rig, pin.handle)),
        grips=pin.use_grip,
        target=target,
    )
