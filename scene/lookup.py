"""Finds the character that an object or a click is about."""

from collections.abc import Iterator
from typing import Any


def is_print(obj: Any) -> bool:
    return obj is not None and obj.footwork.footprint.is_print


def prints_in(collection: Any) -> list[Any]:
    return [obj for obj in collection.all_objects if is_print(obj)] if collection else []


def print_objects(rig: Any) -> list[Any]:
    return prints_in(rig.footwork.footprints)


def holder_of(footprint: Any, rig: Any) -> Any:
    """The character's own settings if the print is among theirs, or else the beat that has it, or None."""
    holders = (holder for holder in (rig.footwork, *rig.footwork.beats) if holder.footprints)
    return next((each for each in holders if each.footprints.all_objects.get(footprint.name) == footprint), None)


def owner_of(obj: Any, scene: Any) -> Any:
    """The armature that this print, pin, goal or curve belongs to, or that deforms this mesh."""
    if obj is None or obj.type == "ARMATURE":
        return obj
    if walkers := _walkers_to(obj, scene):
        return next((rig for rig in walkers if rig.select_get() or rig.session_uid == _last_rig_id), walkers[0])
    if obj.type == "EMPTY" and not is_print(obj):
        owners = (rig for rig in scene.objects if rig.type == "ARMATURE")
        return next((rig for rig in owners if any(obj in (pin.handle, pin.target) for pin in rig.footwork.pins)), None)
    if not is_print(obj) and obj.type != "CURVE":
        return (obj.find_armature() or _last_among(obj, scene)) if obj.type == "MESH" else None
    rigs = [rig for rig in scene.objects if rig.type == "ARMATURE"]
    if obj.type == "CURVE":
        selected = [rig for rig in rigs if rig.select_get()]
        users = [rig for rig in rigs if obj in (rig.footwork.curve, rig.footwork.walk.cycle_curve)]
        characters = [rig for rig in rigs if rig.footwork.is_set_up] or rigs
        return next((found[0] for found in (selected, users, characters) if len(found) == 1), None)
    return next((rig for rig in rigs if holder_of(obj, rig)), None)


def _walkers_to(obj: Any, scene: Any) -> list[Any]:
    rigs = (rig for rig in scene.objects if rig.type == "ARMATURE") if not is_print(obj) else ()
    return [rig for rig in rigs if obj in _places_of(rig.footwork)]


def _places_of(settings: Any) -> Iterator[Any]:
    yield settings.goal
    yield from (row.target for row in (*settings.walk.waypoints, *settings.plan.tasks))
    yield from (task.item for task in settings.plan.tasks)
    yield from (push.arrow for holder in (settings, *settings.passes) for push in holder.physics.pushes)
    yield from (obj for beat in settings.beats for obj in objects_of(beat))


def objects_of(beat: Any) -> list[Any]:
    """Those that it goes to, by or along, and the one that it carries. Some may be None."""
    return [beat.target, beat.item, beat.curve, *(waypoint.target for waypoint in beat.waypoints)]


def chosen_beat(rig: Any) -> Any:
    settings = rig.footwork
    return settings.beats[settings.active_beat] if 0 <= settings.active_beat < len(settings.beats) else None


def chosen_pass(rig: Any) -> Any:
    settings = rig.footwork
    return settings.passes[settings.active_pass] if 0 <= settings.active_pass < len(settings.passes) else None


def beats_using(obj: Any, rig: Any) -> list[int]:
    """The indices of the beats whose marker, item, curve or print this is."""
    return [
        index
        for index, beat in enumerate(rig.footwork.beats)
        if obj in objects_of(beat) or (beat.footprints and beat.footprints.all_objects.get(obj.name) == obj)
    ]


def _last_among(obj: Any, scene: Any) -> Any:
    """Moving a table must not take the character's panel away."""
    sets = (each for each in (scene.footwork.obstacles, scene.footwork.ground) if each)
    return (
        find_again(scene.objects, _shown_rig_id)
        if any(each.all_objects.get(obj.name) == obj for each in sets)
        else None
    )


_last_rig_id = _shown_rig_id = 0  # the last with something of its own in the scene, and the last of any


def active_rig(context: Any) -> Any:
    """While nothing is active, as after deleting a print, it stays the character that was last."""
    global _last_rig_id, _shown_rig_id
    active = context.view_layer.objects.active
    rig = owner_of(active, context.scene) if active else find_again(context.scene.objects, _last_rig_id)
    if rig is None and active and (shown := find_again(context.scene.objects, _shown_rig_id)):
        # A prop is shift-clicked to pin to it, and clicked later to move it. A take stays while its set is built.
        is_pinned = any(pin.target == active for pin in shown.footwork.pins)
        rig = shown if shown.select_get() or is_pinned or shown.footwork.beats else None
    if rig is not None:
        own = rig.footwork
        _shown_rig_id = rig.session_uid
        if own.beats or own.passes or own.footprints or own.pins or own.goal or own.plan.tasks:
            _last_rig_id = rig.session_uid
    return rig


def is_at_rest(rig: Any) -> bool:
    """Whether no bone has been turned by enough to see."""
    return all(abs(bone.matrix_basis.to_quaternion().w) > 0.999 for bone in rig.pose.bones)


def find_again(objects: Any, session_uid: int) -> Any:
    """Undo and deletion invalidate Python's references to data, so whatever waits keeps the id instead."""
    return next((obj for obj in objects if obj.session_uid == session_uid), None)
