"""Adding and setting up characters."""

from pathlib import Path
from typing import Any

import bpy

from ..scene.rig import characters, presets
from ..scene.rig.mannequin import build_mannequin
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..take.characters import forget as forget_measures
from .common import about, measured


def add_character() -> Any:
    """Adds the mannequin at the 3D cursor, set up, and returns its armature."""
    rig = build_mannequin(bpy.context)
    setup_character(rig)
    return rig


def setup_character(rig: Any, detect_again: bool = False) -> Character:
    """Keeps the animator's corrections, unless `detect_again` is set."""
    forget_measures()
    if not detect_again:
        character = measured(rig)
        characters.remember(rig, character)
        return character
    blank = presets.capture(rig)
    for group, nothing in (("bones", ""), ("masses", 0), ("limits", 0)):
        blank[group] = dict.fromkeys(blank[group], nothing)
    return _set_up_as(rig, blank)


def _set_up_as(rig: Any, preset: dict[str, Any]) -> Character:
    before = presets.capture(rig)
    presets.apply(rig, preset)
    try:
        return setup_character(rig)
    except FootworkError:
        presets.apply(rig, before)
        raise


def save_preset(rig: Any, path: str | Path) -> None:
    character = measured(rig)
    characters.remember(rig, character)
    with about(rig.name):
        presets.write(rig, Path(path))


def load_preset(rig: Any, path: str | Path) -> Character:
    with about(rig.name):
        return _set_up_as(rig, presets.read(rig, Path(path)))
