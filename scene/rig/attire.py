"""Stores what was told from a character's body, and the animator's corrections of that.

Both are JSON texts, because a library override cannot remove the rows that its original has.
"""

import json
import re
from functools import cache, partial
from typing import Any

from ...solvers.character.attire import BODY, BONE, GROUP, KINDS, LOOSE, PART, SOLID, Thing
from ...solvers.character.names import without_prefix

_FIELDS = ("kind", "name", "part", "counts_as")


def as_rows(things: dict[Thing, str]) -> list[dict[str, Any]]:
    return [
        {"kind": thing.kind, "name": thing.name, "part": thing.part, "counts_as": counts_as}
        for thing, counts_as in things.items()
    ]


def from_rows(rows: Any) -> dict[Thing, str]:
    """Raises ValueError if they are not as `as_rows` gives them."""
    if not isinstance(rows, list):
        raise ValueError('"attire" is no list')
    things = {}
    for row in rows:
        if not isinstance(row, dict) or not all(isinstance(row.get(field), str) for field in _FIELDS):
            raise ValueError(f'a row of "attire" lacks one of {", ".join(_FIELDS)}')
        kind, counts_as = row["kind"].strip().upper(), row["counts_as"].strip().upper()
        if kind not in KINDS or counts_as not in (BODY, LOOSE, SOLID):
            raise ValueError(f'"{row["name"]}" in "attire" has the unknown kind or use "{kind}", "{counts_as}"')
        things[Thing(kind, row["name"], row["part"].strip().lower() if kind == PART else row["part"])] = counts_as
    return things


def meshes_of(rig: Any) -> list[Any]:
    """All that it moves, rendered or not."""
    objects = (obj for scene in rig.users_scene for obj in scene.objects)
    skinned = (obj for obj in objects if obj.type == "MESH" and obj.find_armature() == rig)
    return list(dict.fromkeys([*skinned, *(obj for obj in rig.children if obj.type == "MESH")]))


def _marks(rig: Any, kind: str) -> dict[str, str]:
    """By name, what each bone or mesh is known by once it has been renamed."""
    if kind == BONE:
        ends = {bone.name: (*bone.head_local, *bone.tail_local) for bone in rig.data.bones}
        return {name: " ".join(f"{x:.4f}" for x in each) for name, each in ends.items()}
    return {obj.name: f"{len(obj.data.vertices)} {len(obj.data.edges)} {obj.parent_bone}" for obj in meshes_of(rig)}


def _loosely(name: str) -> str:
    return re.sub(r"\.\d{3}$", "", without_prefix(name))


def _name_now(name: str, mark: str | None, marks: dict[str, str]) -> str:
    """Follows a renaming, a copy's ".001" or another prefix, where only one thing fits."""
    if name in marks:
        return name
    alike = [each for each in marks if _loosely(each) == _loosely(name)]
    same = [each for each in marks if marks[each] == mark]
    both = [each for each in alike if each in same]
    return next((fits[0] for fits in (both, same, alike) if len(fits) == 1), name)


def _read(rig: Any, text: str) -> dict[Thing, str]:
    rows = json.loads(text or "[]")
    marks = cache(partial(_marks, rig))
    for row in rows:
        if row["kind"] != BONE or row["name"] not in rig.data.bones:  # the panel reads this on every redraw
            row["name"] = _name_now(row["name"], row.get("mark"), marks(row["kind"]))
    return from_rows(rows)


def _written(rig: Any, things: dict[Thing, str]) -> str:
    marks = {kind: _marks(rig, kind) for kind in {thing.kind for thing in things}}
    rows = [row | {"mark": marks[row["kind"]].get(row["name"])} for row in as_rows(things)]
    return json.dumps(rows, ensure_ascii=False) if rows else ""


def corrections(rig: Any) -> dict[Thing, str]:
    return _read(rig, rig.footwork.attire)


def correct(rig: Any, things: dict[Thing, str]) -> None:
    """Replaces all the corrections."""
    rig.footwork.attire = _written(rig, _read(rig, json.dumps(as_rows(things))))


def shown(rig: Any) -> dict[Thing, str]:
    """All that the panel lists, with what each counts as."""
    return found(rig) | corrections(rig)


def exists(rig: Any, thing: Thing) -> bool:
    if thing.kind == BONE:
        return thing.name in rig.data.bones
    mesh = next((obj for obj in meshes_of(rig) if obj.name == thing.name), None)
    return mesh is not None and (thing.kind != GROUP or thing.part in mesh.vertex_groups)


def found(rig: Any) -> dict[Thing, str]:
    return _read(rig, rig.footwork.attire_found)


def remember(rig: Any, things: dict[Thing, str]) -> None:
    """They may have been measured on a copy of the character, or before a mesh was renamed."""
    things = _read(rig, json.dumps(as_rows(things)))
    if all(exists(rig, thing) for thing in things):
        rig.footwork.attire_found = _written(rig, things)
