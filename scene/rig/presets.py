"""A character's set-up as a JSON file, for other files and other copies of the rig."""

import json
import math
import re
from pathlib import Path
from typing import Any

import bpy

from ...solvers.character.names import without_prefix
from ...solvers.errors import FootworkError
from ...solvers.rig.channels import is_outside, object_path, title_of
from ..settings.controls import control_corrections, set_corrections
from ..settings.objects import GROUPS, WIDEST_LIMIT, stored
from . import attire

FORMAT_VERSION = 1
_MAX_BYTES = 1_000_000
_SINGLES = {"flip_facing": bool, "sole_offset": float}


def folder(create: bool = False) -> Path:
    package = __name__.rsplit(".", 3)[0]
    if package.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(package, path="characters", create=create))
    return Path(bpy.utils.user_resource("CONFIG", path="footwork/characters", create=create))


def saved() -> list[Path]:
    return sorted(folder().glob("*.json"))


def path_for(name: str) -> Path:
    safe = "".join(letter if letter.isalnum() or letter in " -_" else "_" for letter in name).strip()
    if not safe:
        raise FootworkError("the preset has no name; type one.")
    is_device = re.fullmatch(r"CON|PRN|AUX|NUL|(COM|LPT)\d", safe.upper())  # on Windows, whatever the suffix
    return folder(create=True) / f"{safe}{'_' if is_device else ''}.json"


def capture(rig: Any) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        **stored(rig),
        **{key: getattr(rig.footwork, key) for key in _SINGLES},
        "attire": attire.as_rows(attire.corrections(rig)),
        "controls": {
            job: {"empty": title_of(name)} if is_outside(name) else name
            for job, name in control_corrections(rig).items()
        },
    }


def apply(rig: Any, preset: dict[str, Any]) -> None:
    for key in GROUPS:
        for name, value in preset[key].items():
            setattr(getattr(rig.footwork, key), name, value)
    for key in _SINGLES:
        setattr(rig.footwork, key, preset[key])
    attire.correct(rig, attire.from_rows(preset["attire"]))
    chosen = preset["controls"].items()
    set_corrections(rig, {job: each if isinstance(each, str) else object_path(each["empty"]) for job, each in chosen})


def write(rig: Any, path: Path) -> None:
    try:
        path.write_text(json.dumps(capture(rig), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    except OSError as error:
        raise FootworkError(f'"{path}" cannot be written ({error.strerror}); choose another place.') from None


def read(rig: Any, path: Path) -> dict[str, Any]:
    """The preset, checked, with its bone names matched to this rig whatever their prefix or case."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError("it is over 1 MB")
        data = json.loads(path.read_bytes(), object_hook=_with_plain_keys)
        if (version := _checked(data, "format_version", float)) > FORMAT_VERSION:
            raise FootworkError(f"it was saved by a newer Footwork (format {version:g}); update Footwork to use it.")
        preset: dict[str, Any] = {key: _checked(data, key, kind) for key, kind in _SINGLES.items()}
        for key, names in GROUPS.items():
            group = _checked(data, key, dict)
            preset[key] = {name: _checked(group, name, str if key == "bones" else float) for name in names}
        preset["attire"] = attire.as_rows(attire.from_rows(data.get("attire", [])))
        controls = _checked(data, "controls", dict) if "controls" in data else {}
        preset["controls"] = {
            job: each if isinstance(each, str) else {"empty": _checked(each, "empty", str)}
            for job, each in controls.items()
        }
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise FootworkError(
            f'"{path.name}" is not a character preset ({cause}); choose one that Footwork saved.'
        ) from None
    loose = {without_prefix(bone.name): bone.name for bone in rig.data.bones}
    for group in (preset["bones"], preset["controls"]):
        for role, name in group.items():
            if isinstance(name, str) and name not in rig.data.bones:
                group[role] = loose.get(without_prefix(name), name.strip())
    _require_sense(preset, path)
    return preset


def _with_plain_keys(values: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in values.items()}


def _require_sense(preset: dict[str, Any], path: Path) -> None:
    """Blender would clamp such values to what its fields allow, with no word. A creature's preset has none of them."""
    if not any((*preset["bones"].values(), *preset["masses"].values(), *preset["limits"].values())):
        return
    for part, mass in preset["masses"].items():
        is_there = preset["bones"].get(f"left_{part}", preset["bones"].get(part, part))
        if mass < 0 or (mass == 0 and is_there):
            raise FootworkError(f'"{path.name}" has a mass of {mass:g} for "{part}"; give it in kilograms, above 0.')
    for joint, limit in preset["limits"].items():
        if not 0 < limit <= WIDEST_LIMIT + 1e-5:
            raise FootworkError(
                f'"{path.name}" has a limit of {limit:g} for "{joint}"; '
                f"give it in radians and not in degrees, above 0 and up to {WIDEST_LIMIT:.2f}."
            )


def _checked(data: Any, key: str, kind: type) -> Any:
    value: Any = data.get(key) if isinstance(data, dict) else None
    number = kind is float and type(value) in (int, float) and abs(value) < 1e9 and math.isfinite(value)
    if not number and (kind is float or not isinstance(value, kind)):
        raise ValueError(f'"{key}" is missing or of the wrong kind')
    return value
