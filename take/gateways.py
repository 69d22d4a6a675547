"""Gives a Go that finds no way on foot the Door and Climb beats that its way needs."""

from collections.abc import Generator
from typing import Any

import numpy as np

from ..scene.jobs import Work
from ..scene.settings.copying import restore
from ..solvers.beats.gateways import gateways_to
from ..solvers.beats.go import Go
from ..solvers.beats.solving import Ask
from ..solvers.errors import FootworkError
from ..solvers.packing import digest
from ..solvers.world.model import World
from .results import Drafts
from .rows import add_row, find, index_of, show_frames, title_of, used_beats
from .slots import Slot


class NeedsGatewaysError(FootworkError):
    """With the sentence for if they cannot be added, and the kind and the target of each."""

    def __init__(self, sentence: str, beats: list[tuple[str, Any]]) -> None:
        super().__init__(sentence)
        self.beats = beats


def look_for_gateways(slot: Slot, ask: Ask, world: World, error: FootworkError) -> Generator[Work, Any, None]:
    """Raises `NeedsGatewaysError` if some would get it to its first waypoint, or with none to its goal."""
    if not isinstance(ask.request, Go):
        return
    objects = slot.reading.scene.objects
    known = (objects[name] for name in {piece.name for piece in world.pieces} if name in objects)
    parents = {obj.name: obj.parent.name for obj in known if obj.parent}
    point = (*ask.request.waypoints, ask.request.goal)[0].points[-1]
    found = yield Work(gateways_to, (ask.actor, ask.start, point, world.during(ask.start.frame), parents))
    beats = [(kind, objects[name]) for kind, name in found if name in objects]
    before = used_beats(slot.reading.rig)[: slot.index][-1:]
    if beats and beats[0] not in [(beat.kind, beat.target) for beat in before]:
        raise NeedsGatewaysError(str(error), beats) from None


def _errand(go: Any) -> str:
    """Its id, and where it heads first. One that moves counts as unchanged."""
    target = next((each.target for each in (*go.waypoints, go) if each.target), None)
    is_still = target and not (target.animation_data or target.parent or target.constraints)
    return f"{go.uid} {digest(np.round(target.location, 3)) if target and is_still else ''}"


def drop_outdated(rig: Any, drafts: Drafts) -> list[str]:
    """Takes out those whose Go now heads elsewhere, unless they are locked. They are added again if need be."""
    notes = []
    for at, beat in reversed(list(enumerate(rig.footwork.beats))):
        go = beat.added_for and find(rig, beat.added_for.partition(" ")[0])
        if go and _errand(go) != beat.added_for and not beat.is_locked:
            notes.append(f'"{go.name}" goes elsewhere now, so the {title_of(beat)} beat that was added for it is gone.')
            if beat.use_start:
                restore(rig.footwork.beats[at + 1], {"use_start": True, "frame_start": beat.frame_start})
            drafts.retire_all(beat)
            rig.footwork.beats.remove(at)
            restore(rig.footwork, {"active_beat": min(rig.footwork.active_beat, len(rig.footwork.beats) - 1)})
    return notes


def add_gateways(go: Any, beats: list[tuple[str, Any]]) -> list[str]:
    """Puts them before a Go, whose fixed start they take over. Returns notes."""
    rig, uid, start, is_fixed = go.id_data, go.uid, go.frame_start, go.use_start
    errand = _errand(go)
    restore(go, {"use_start": False})
    notes = []
    for at, (kind, target) in enumerate(beats):
        beat = add_row(rig.footwork.beats, kind, index_of(find(rig, uid)))
        restore(beat, {"target": target, "use_start": is_fixed and not at, "added_for": errand})
        show_frames(beat, start, start)
        notes.append(f'Its way leads by "{target.name}", so a {title_of(beat)} beat has been added for that.')
    restore(rig.footwork, {"active_beat": index_of(find(rig, uid))})
    return notes
