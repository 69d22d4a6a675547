"""Lays prints along a curve, and tells whether they are still as that laid them."""

import hashlib
import json
from contextlib import suppress
from typing import Any

import numpy as np

from ...solvers.arrays import norm
from ...solvers.character.model import Character
from ...solvers.creatures.gaits import require_speed
from ...solvers.creatures.layout import Layer
from ...solvers.errors import FootworkError, about
from ...solvers.footprints import layout
from ...solvers.footprints.prints import Gait, Prints
from ...solvers.packing import digest
from ..lookup import prints_in
from ..settings.copying import restore
from ..settings.objects import style_of
from .curves import read_path
from .prints import read_prints, write_prints
from .world import read_obstacle_tops, read_terrain

_ASIDE = {"FORWARD": 0.0, "BACKWARD": np.pi, "LEFT": np.pi / 2, "RIGHT": -np.pi / 2}
_SHORT = 0.6  # in legs


def prints_along(
    rig: Any, scene: Any, character: Character, asked: dict[str, Any], after: Prints | None = None
) -> Prints:
    """`asked` has the curve, the gait, the speed and the facing."""
    if character.plan:
        return _creature_along(rig, scene, character, asked, after)
    gait = biped_gait(asked["gait"])
    facing = layout.Facing[asked["facing"]]
    with about(rig.name):
        terrain = read_terrain(scene)
        paces = layout.paces_facing(character, style_of(rig), gait, asked["speed"], facing)[0]
    with about(asked["curve"].name):
        path = read_path(asked["curve"], scene, scene.frame_start)
        return layout.along_path(path, character, terrain, paces, gait, facing, after)


def _creature_along(rig: Any, scene: Any, character: Character, asked: dict[str, Any], after: Prints | None) -> Prints:
    with about(rig.name):
        terrain = read_terrain(scene)
        require_speed(character.creature, asked["gait"], asked["speed"])
        tops = read_obstacle_tops(scene)
    layer = Layer(character, style_of(rig), terrain, asked["gait"], asked["speed"], _ASIDE[asked["facing"]], tops)
    with about(asked["curve"].name):
        path = read_path(asked["curve"], scene, scene.frame_start)
        return layer.from_start(path) if after is None else layer.on_to(after, path)


def biped_gait(name: str) -> Gait:
    if name not in Gait.__members__:
        raise FootworkError(f"{name.title()} is a gait for four legs; choose Walk, Run or Jump.")
    return Gait[name]


def pace_notes(rig: Any, character: Character, holder: Any) -> list[str]:
    """Says so if the prints were laid for a lower speed than was asked."""
    if not holder.laid or character.plan:
        return []
    gait, speed, facing = json.loads(holder.laid)[:3]
    with suppress(FootworkError):  # the body has changed since
        return layout.paces_facing(character, style_of(rig), Gait[gait], speed, layout.Facing[facing])[1]
    return []


def shortfall_notes(rig: Any, scene: Any, character: Character, holder: Any) -> list[str]:
    """Says so if untouched prints do not reach an end of their curve, as where that runs off the floor."""
    if not is_untouched(rig, scene, holder):
        return []
    prints = read_prints(rig, scene, holder)[0]
    ends = read_path(holder.curve, scene, scene.frame_start)[[0, -1]]
    gaps = norm((prints.positions[:, None] - ends)[..., :2]).min(axis=0)
    body = character.leg + (character.plan.span if character.plan else 0.0)
    return [
        f'"{holder.curve.name}" runs off the floor, so the prints {verb} {gap:.1f} m from its {end}; '
        "shorten it, or add the floor to the Ground collection and lay them again."
        for gap, verb, end in zip(gaps, ("begin", "stop"), ("start", "end"), strict=True)
        if gap > _SHORT * body
    ]


def asked_of(holder: Any) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in ("curve", "gait", "speed", "facing")}


def lay_along_curve(rig: Any, scene: Any, character: Character, holder: Any) -> None:
    """In place of the prints that this beat, or the character's own settings, had."""
    prints = prints_along(rig, scene, character, asked_of(holder))
    write_prints(rig, scene, character, prints, [], holder)
    scene.view_layers[0].update()
    note_laid(rig, scene, holder)


def _fingerprint(rig: Any, scene: Any, holder: Any) -> str:
    prints = read_prints(rig, scene, holder)[0]
    table = np.column_stack([prints.positions[:, :2], prints.headings, prints.sides, prints.land, prints.lift])
    return hashlib.sha256(np.round(table * 1e3).astype(np.int64).tobytes()).hexdigest()[:16]


def _source(rig: Any, scene: Any, holder: Any) -> str:
    style = style_of(rig)
    path = read_path(holder.curve, scene, scene.frame_start).round(4)
    return digest(path, holder.gait, round(holder.speed, 4), holder.facing, style.speed, style.stride, style.width)


def note_laid(rig: Any, scene: Any, holder: Any) -> None:
    laid = [holder.gait, holder.speed, holder.facing, _fingerprint(rig, scene, holder), _source(rig, scene, holder)]
    restore(holder, {"laid": json.dumps(laid)})


def is_untouched(rig: Any, scene: Any, holder: Any) -> bool:
    return bool(holder.laid and holder.curve) and json.loads(holder.laid)[3] == _fingerprint(rig, scene, holder)


def is_due(rig: Any, scene: Any, holder: Any) -> bool:
    """Whether there are no prints, or untouched ones whose curve, gait or style has changed."""
    if not prints_in(holder.footprints):
        return True
    source = json.loads(holder.laid or "[]")[4:]
    return (
        bool(source and holder.curve) and source != [_source(rig, scene, holder)] and is_untouched(rig, scene, holder)
    )
