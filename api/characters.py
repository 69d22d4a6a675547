"""Adding and setting up characters."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from ..scene.rig import attire, characters, presets
from ..scene.rig.controls import read_controls
from ..scene.rig.mannequin import build_mannequin
from ..scene.settings.controls import show_controls
from ..solvers.character.attire import BODY, KINDS, LOOSE, PART, SOLID, Thing
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..take.characters import forget as forget_measures
from .common import about, current_scene, require_armature, walker


def add_character(kind: str = "BIPED") -> Any:
    """Adds a mannequin at the 3D cursor, set up, and returns its armature. The other kind is "QUADRUPED"."""
    rig = build_mannequin(bpy.context, kind)
    setup_character(rig)
    return rig


def setup_character(rig: Any, detect_again: bool = False) -> Character:
    """Keeps the animator's corrections, unless `detect_again` is set."""
    forget_measures()
    if not detect_again:
        character = walker(rig)
        stance = character.stance
        with about(rig.name):
            controls = read_controls(rig, current_scene(), stance.rig, stance.roles, stance.posed)[1]
        characters.remember(rig, character)
        show_controls(rig, controls.jobs)
        return character
    blank = presets.capture(rig)
    for group, nothing in (("bones", ""), ("masses", 0), ("limits", 0)):
        blank[group] = dict.fromkeys(blank[group], nothing)
    return _set_up_as(rig, blank | {"attire": [], "controls": {}})


def attire_of(rig: Any) -> dict[Thing, str]:
    """Returns what is told from the body, with the animator's corrections, and what each thing counts as."""
    return walker(rig).attire | attire.corrections(rig)


def count_as(rig: Any, things: Iterable[Thing], counts_as: str | None) -> Character:
    """Makes these count as "BODY", "LOOSE" or "SOLID", or with None as set-up finds them, and sets it up again."""
    require_armature(rig)
    things = list(things)
    with about(rig.name):
        if counts_as not in (BODY, LOOSE, SOLID, None):
            raise FootworkError(f'nothing can count as "{counts_as}"; choose {BODY}, {LOOSE} or {SOLID}.')
        for thing in things if counts_as else ():
            is_listed = thing.kind != PART or thing in attire_of(rig)
            if thing.kind not in KINDS or not attire.exists(rig, thing) or not is_listed:
                raise FootworkError(
                    f'there is no {thing.kind.lower()} "{thing.label}"; choose one of the character\'s.'
                )
    corrected = {thing: use for thing, use in attire.corrections(rig).items() if thing not in things}
    if counts_as:
        corrected |= dict.fromkeys(things, counts_as)
    preset = presets.capture(rig) | {"attire": attire.as_rows(corrected)}
    return _set_up_as(rig, preset)


def _set_up_as(rig: Any, preset: dict[str, Any]) -> Character:
    before = presets.capture(rig)
    presets.apply(rig, preset)
    try:
        return setup_character(rig)
    except FootworkError:
        presets.apply(rig, before)
        raise


def save_preset(rig: Any, path: str | Path) -> None:
    character = walker(rig)
    characters.remember(rig, character)
    with about(rig.name):
        presets.write(rig, Path(path))


def load_preset(rig: Any, path: str | Path) -> Character:
    with about(rig.name):
        return _set_up_as(rig, presets.read(rig, Path(path)))
