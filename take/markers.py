"""Gives a beat markers and prints of its own, where it had shared them."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..scene.lookup import prints_in
from ..scene.set import goals
from ..scene.set.prints import write_prints
from ..scene.settings.copying import restore
from ..solvers.character.model import Character
from ..solvers.footprints.prints import Prints
from ..solvers.packing import unpack
from .records import Record


def _holders(beat: Any) -> list[Any]:
    """Each has a `target`."""
    return [beat, *beat.waypoints]


def places_of(beat: Any) -> list[list[float] | None]:
    """The matrices of its target and its waypoints. Those that are animated have none."""
    targets = (holder.target for holder in _holders(beat))
    return [np.ravel(obj.matrix_world).tolist() if obj and not obj.animation_data else None for obj in targets]


def _solved_places(beat: Any) -> list[Any]:
    known = Record.of(beat).kept.get("places", [])
    places = [each and Matrix(np.reshape(each, (4, 4)).tolist()) for each in known]
    return places + [None] * (len(_holders(beat)) - len(places))


def _is_at(obj: Any, matrix: Any) -> bool:
    return bool(np.allclose(obj.matrix_world, matrix, atol=1e-4))


def goes_to(beat: Any, goal: Any) -> bool:
    """Whether it was solved for this goal, where that is now."""
    place = _solved_places(beat)[0]
    return beat.target == goal and (
        place is None or bool(np.allclose(goal.matrix_world.translation, place.translation, atol=0.04))
    )


def passed_waypoints(beat: Any) -> list[Any]:
    """Those that have not been moved since it was solved."""
    pairs = list(zip(_holders(beat), _solved_places(beat), strict=False))[1:]
    return [holder.target for holder, place in pairs if holder.target and (not place or _is_at(holder.target, place))]


def keep_markers(beat: Any, taken: list[Any], scene: Any, character: Character) -> None:
    """A newer beat takes these objects over, so this one gets markers where they were when it was solved."""
    for holder, place in zip(_holders(beat), _solved_places(beat), strict=False):
        obj = holder.target
        if obj is None or obj not in taken or place is None or obj.type == "ARMATURE":
            continue
        if goals.MARKER in obj or not _is_at(obj, place):
            name = f"{beat.id_data.name} {beat.name}"
            marker = (
                _copy(obj) if goals.MARKER in obj else goals.add_marker(name, scene, character.size, holder == beat)
            )
            if goals.MARKER in obj:
                marker.matrix_world = place
            else:
                turn = Matrix.Rotation(goals.facing_of(obj, np.array(place)) + np.pi / 2, 4, "Z")
                marker.matrix_world = Matrix.Translation(place.translation) @ turn
            restore(holder, {"target": marker})


def keep_prints(beat: Any, scene: Any, character: Character) -> None:
    """A newer beat takes its collection over, so it gets the prints that it was solved with."""
    stored = Record.of(beat).kept.get("prints")
    restore(beat, {"footprints": None, "laid": "", "is_locked": beat.is_locked or not stored})
    if stored:
        write_prints(beat.id_data, scene, character, unpack(Prints, stored), [], beat)


def _copy(obj: Any, collection: Any = None) -> Any:
    twin = obj.copy()
    for each in [collection] if collection else obj.users_collection:
        each.objects.link(twin)
    return twin


def _is_only_a_guide(obj: Any) -> bool:
    """A marker, or an empty or a path that is no part of the set and that nothing moves."""
    if goals.MARKER in obj:
        return True
    is_bare = (obj.type == "EMPTY" and obj.instance_type == "NONE") or (
        obj.type == "CURVE" and not obj.data.bevel_depth
    )
    return is_bare and not (obj.parent or obj.children or obj.constraints or obj.animation_data)


def copy_belongings(rig: Any, scene: Any, move: Any) -> None:
    """For a copy of a character: its prints, paths and markers are copied too, and moved as it has been."""
    twins: dict[Any, Any] = {}

    def own(shared: Any) -> Any:
        if shared not in twins and isinstance(shared, bpy.types.Collection):
            twins[shared] = bpy.data.collections.new(f"{rig.name} Footprints")
            scene.collection.children.link(twins[shared])
            for obj in prints_in(shared):
                _copy(obj, twins[shared]).matrix_world = move @ obj.matrix_world
        elif shared not in twins:
            twins[shared] = _copy(shared)
            twins[shared].matrix_world = move @ shared.matrix_world
            if shared.type == "CURVE":
                twins[shared].data = shared.data.copy()
        return twins[shared]

    settings = rig.footwork
    for holder in (settings, *settings.beats):
        if holder.footprints:
            restore(holder, {"footprints": own(holder.footprints), "laid": ""})
        if holder.curve and _is_only_a_guide(holder.curve):
            restore(holder, {"curve": own(holder.curve)})
    walking = (holder for beat in settings.beats if beat.kind != "PUT_DOWN" for holder in _holders(beat))
    for holder, name in [(settings, "goal"), *((each, "target") for each in (*settings.walk.waypoints, *walking))]:
        if (obj := getattr(holder, name)) and _is_only_a_guide(obj):
            restore(holder, {name: own(obj)})
