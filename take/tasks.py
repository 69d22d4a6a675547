"""Makes beats of a character's list of tasks."""

from typing import Any

from ..scene.settings.copying import by_name, capture, restore
from ..solvers.errors import FootworkError
from .records import Ledger
from .results import Drafts
from .rows import add_row, show_frames


def _asked(rig: Any) -> Any:
    return by_name([capture(rig.footwork.plan.tasks), rig.footwork.plan.delay])


def settings_of(rig: Any) -> list[dict[str, Any]]:
    """For each beat that the tasks stand for."""
    found = []
    for number, task in enumerate(rig.footwork.plan.tasks, 1):
        for kinds, obj, label in (
            (("GO", "PUT_DOWN"), task.target, "Place"),
            (("PICK_UP", "PUT_DOWN"), task.item, "Item"),
        ):
            if task.kind in kinds and (
                obj is None or not obj.users_scene or obj == rig or obj in rig.children_recursive
            ):
                raise FootworkError(
                    f"task {number} has no {label} apart from the character; choose one, or remove the task."
                )
        going = {"face_target": task.face, "use_arrival": task.use_arrival, "arrival_frame": task.arrival_frame}
        by_kind = {
            "GO": {"target": task.target, "stop": True, "method": "PLANNER", **going},
            "PICK_UP": {"item": task.item},
            "PUT_DOWN": {"item": task.item, "target": task.target},
            "WAIT": {"seconds": task.seconds},
        }
        found.append({"kind": task.kind, **by_kind[task.kind]})
    return delayed(found, rig.footwork.plan.delay)


def delayed(beats: list[dict[str, Any]], seconds: float) -> list[dict[str, Any]]:
    if not seconds or not beats:
        return beats
    if beats[0]["kind"] == "GO":
        return [beats[0] | {"delay": seconds}, *beats[1:]]
    return [{"kind": "WAIT", "seconds": seconds}, *beats]


def note_asked(rig: Any, is_from_tasks: bool) -> None:
    ledger = Ledger.of(rig)
    ledger.tasks = _asked(rig) if is_from_tasks else None
    ledger.save(rig)


def planned_beats(rig: Any) -> list[Any]:
    """Those of the newest plan."""
    return [beat for beat in rig.footwork.beats if beat.is_task]


def replace_beats(rig: Any, drafts: Drafts, first: Any, wanted: list[dict[str, Any]]) -> list[str]:
    """Makes the newest plan, which begins with this beat, these. A row that stays of its kind keeps its keys."""
    beats = rig.footwork.beats
    at = [beat.uid for beat in beats].index(first.uid)
    timing = {"use_start": first.use_start}
    start = first.frame_start
    uids = []
    for settings in wanted:
        is_there = at < len(beats) and beats[at].is_task
        if is_there and beats[at].kind != settings["kind"]:
            drafts.retire_all(beats[at])
            beats.remove(at)
        if not (at < len(beats) and beats[at].is_task and beats[at].kind == settings["kind"]):
            show_frames(add_row(beats, settings["kind"], at), start, start)
        restore(beats[at], {"delay": 0.0, "use_length": False, "use_start": False, "is_task": True} | settings | timing)
        uids.append(beats[at].uid)
        timing = {}
        at += 1
    for index in reversed(range(at, len(beats))):
        if beats[index].is_task:
            drafts.retire_all(beats[index])
            beats.remove(index)
    return uids


def follow(rig: Any, drafts: Drafts) -> None:
    """If the tasks have been changed since they were planned, so are their beats."""
    known = Ledger.of(rig).tasks
    beats = planned_beats(rig)
    has_changed = known is not None and known != _asked(rig) and rig.footwork.plan.tasks
    if beats and has_changed and not any(beat.is_locked for beat in beats):
        replace_beats(rig, drafts, beats[0], settings_of(rig))
        note_asked(rig, is_from_tasks=True)
