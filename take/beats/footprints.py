"""FOOTPRINTS: steps on the beat's own prints."""

from typing import Any

from ...scene.jobs import Steps
from ...scene.lookup import prints_in
from ...scene.set import laying
from ...scene.set.prints import write_times
from ...scene.set.sequence import ordered_prints
from ...scene.settings.copying import restore
from ...solvers.beats.creatures.footprints import CreatureFootprints
from ...solvers.beats.footprints import Footprints
from ...solvers.errors import FootworkError
from ...solvers.packing import pack
from ..reading import Asked, Reading
from ..records import Record


def prepare(reading: Reading, beat: Any) -> Steps:
    """Lays prints along the curve if there are none, or if they are untouched and it or the gait has changed."""
    if beat.curve and not beat.is_locked and laying.is_due(reading.rig, reading.scene, beat):
        laying.lay_along_curve(reading.rig, reading.scene, reading.measured.bare, beat)
    yield from ()
    return []


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    if not prints_in(beat.footprints):
        raise FootworkError(f'beat "{beat.name}" has no footprints; choose a Curve, or click some.')
    prints, objects = ordered_prints(reading.rig, reading.scene, reading.measured.bare, beat)
    is_fixed = any(obj.footwork.footprint.is_fixed for obj in objects)
    fixed_frame = beat.prints_frame if is_fixed else None
    notes = laying.pace_notes(reading.rig, reading.measured.bare, beat)
    notes += laying.shortfall_notes(reading.rig, reading.scene, reading.measured.bare, beat)
    request = (
        CreatureFootprints(prints, fixed_frame, beat.stop)
        if reading.measured.bare.plan
        else Footprints(prints, fixed_frame, beat.stop, tuple(notes))
    )
    places = (
        prints.positions.round(4),
        prints.headings.round(4),
        prints.sides,
        prints.land.round(4),
        prints.lift.round(4),
    )
    parts = {
        "its prints": (places, prints.gaits),
        "its curve": bool(beat.curve) and laying.is_due(reading.rig, reading.scene, beat),
        "its settings": (request.fixed_frame, request.stops),
    }
    kept = {"prints": pack(prints)}
    return Asked(parts=parts, request=lambda: request, opening=parts, ignores_next=beat.stop, kept=kept)


def finish(reading: Reading, beat: Any) -> None:
    """A duplicated print now has its own time, and the prints' frames are those of the keys."""
    write_times(*ordered_prints(reading.rig, reading.scene, reading.measured.bare, beat))
    record = Record.of(beat)
    restore(beat, {"prints_frame": round(record.figures.get("prints_frame", record.span[0]))})
