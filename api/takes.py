"""The take: its beats and passes, and solving what is stale."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..scene import clock
from ..scene.jobs import Job
from ..scene.keys import stack
from ..scene.lookup import print_objects
from ..scene.settings.copying import capture, restore
from ..solvers.errors import FootworkError, about
from ..take import editing, lifting, mirrors, pairing, staleness, strays, tasks, upkeep
from ..take.cast import Cast
from ..take.evaluator import Solved, solve_takes
from ..take.partners import other_side, partner_of
from ..take.reading import Reading
from ..take.results import Drafts
from ..take.rows import all_rows, kind_of
from .characters import setup_character
from .common import current_scene, require_armature


def _changed(rig: Any, change: Any) -> Any:
    """Returns what `change` does. If that is refused, the character's settings are as they were."""
    require_armature(rig)
    with about(rig.name):
        stack.require_editable(rig)
        before = capture(rig.footwork)
        try:
            upkeep.claim(rig, current_scene())
            return change()
        except FootworkError:
            restore(rig.footwork, before)
            raise


def add_beat(rig: Any, kind: str, index: int | None = None, **settings: Any) -> Any:
    """Adds a row to `rig.footwork.beats`, last or at `index`, and returns it. It solves nothing."""

    def add() -> Any:
        scene = current_scene()
        if kind == "RECEIVE":
            raise FootworkError("a Receive beat comes with another character's Give; add that to the one who gives.")
        if not rig.footwork.is_set_up:
            setup_character(rig)
        beat = editing.add_beat(rig, scene, kind, index, settings)
        if prepare := getattr(kind_of(beat), "prepare", None):  # which lays its prints, or copies its file
            Job("", prepare(Reading(rig, Cast(scene), Drafts(rig)), beat)).run()
            mirrors.push(beat)
        if receiver := partner_of(beat):
            if not receiver.footwork.is_set_up:
                setup_character(receiver)
            pairing.pair_up(rig, scene)
        return beat

    return _changed(rig, add)


def remove_beat(rig: Any, index: int) -> list[str]:
    """Its keys go too, unless they have been edited, and so does the other side of a hand-over. Returns notes."""

    def remove() -> list[str]:
        beat = editing.row_at(rig.footwork.beats, index, "beat")
        notes = []
        if other := other_side(beat):
            with about(other.id_data.name):
                notes = editing.remove_row(other, current_scene())
        return notes + editing.remove_row(beat, current_scene())

    return _changed(rig, remove)


def follow_handover(beat: Any) -> None:
    """Brings the other side up to date with a setting that has been changed. What stops that, Solve reports."""
    if beat.kind == "RECEIVE" and (give := other_side(beat)):
        restore(give, {"use": beat.use})
    elif beat.kind == "GIVE":
        with suppress(FootworkError):
            pairing.pair_up(beat.id_data, current_scene())


def move_beat(rig: Any, index: int, to: int) -> None:
    _changed(rig, lambda: editing.move_beat(rig, index, to))


def add_pass(rig: Any, kind: str, **settings: Any) -> Any:
    """Adds a row to `rig.footwork.passes`, and returns it. With no `frame_start` or `frame_end` it covers the take."""
    return _changed(rig, lambda: editing.add_pass(rig, kind, settings))


def remove_pass(rig: Any, index: int) -> list[str]:
    """Its keys go too, unless they have been edited. Returns notes."""
    return _changed(
        rig, lambda: editing.remove_row(editing.row_at(rig.footwork.passes, index, "pass"), current_scene())
    )


def lift_edits(rig: Any, index: int) -> list[str]:
    """Turns the edits to a beat's keys into a layer that moves with the beat, and unlocks it. Returns notes."""
    require_armature(rig)
    scene = current_scene()
    drafts = Drafts(rig)
    with about(rig.name):
        beat = editing.row_at(rig.footwork.beats, index, "beat")
        upkeep.notice_changes(rig, scene, drafts)
        lifting.lift_edits(beat, drafts)
    notes = drafts.commit(scene)
    clock.refresh(scene)
    return notes


def edit_poses(rig: Any, index: int) -> Any:
    """Makes a beat's action the active one, to key in it. The next solve takes it off again. Returns the action."""
    require_armature(rig)
    scene = current_scene()
    with about(rig.name):
        beat = editing.row_at(rig.footwork.beats, index, "beat")
        upkeep.notice_changes(rig, scene, Drafts(rig))
        return editing.edit_poses(beat, scene)


def send_keys_home(rig: Any) -> None:
    """Moves keys that the active action has got on the frames of earlier beats to those, which it would cover."""
    if rig.library or not strays.covers_others(rig):
        return
    scene = current_scene()
    drafts = Drafts(rig)
    with about(rig.name):
        upkeep.notice_changes(rig, scene, drafts)
    drafts.commit(scene)


def choose_row(row: Any) -> None:
    """Makes the character's own goal, prints or physics settings those of this beat or pass."""
    if not row.is_current:
        mirrors.agree(row.id_data)
        mirrors.make_current(row)


def stale_reasons(rig: Any) -> dict[str, str]:
    """Says in a few words what has changed for each stale beat and pass, by its `uid`. It changes no key."""
    if not rig.library:
        upkeep.follow_renamed_bones(rig)
    return staleness.reasons(rig, Cast(current_scene()))


def takes_in(scene: Any) -> list[Any]:
    return [obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library]


def solve_take_job(rigs: Any, scheduler: str = "") -> Job:
    """`solve_take`, split up for running in the background."""
    rigs = list(dict.fromkeys(rigs)) if isinstance(rigs, Sequence) else [rigs]
    for rig in rigs:
        require_armature(rig)
    return Job("Solving", solve_takes([rig for rig in rigs if all_rows(rig)], current_scene(), scheduler))


def solve_take(rigs: Any) -> Solved:
    """Solves what is stale in one character or a list of them, and in those that they depend on.

    A failure raises, and leaves the beats before it solved.
    """
    return solve_take_job(rigs).run()


def _begin_take(rig: Any) -> None:
    """For a character that has been given something to do, and has never been baked."""
    settings = rig.footwork
    if print_objects(rig):
        asked = {name: getattr(settings, name) for name in ("footprints", "curve", "gait", "speed", "facing", "laid")}
        start = settings.start_frame
        beat = add_beat(rig, "FOOTPRINTS", frame_start=start)
        restore(beat, asked | {"prints_frame": start})
        mirrors.push(beat)
    elif settings.plan.tasks:
        with about(rig.name):
            wanted = tasks.settings_of(rig)
        for each in wanted:
            add_beat(rig, **each).is_task = True
        tasks.note_asked(rig, is_from_tasks=True)
    elif settings.goal:
        walk = capture(settings.walk)
        goal = settings.goal
        beat = add_beat(rig, "GO", stop=True, delay=settings.plan.delay)
        restore(settings, {"goal": goal, "walk": walk})
        mirrors.make_current(beat, takes_rigs_settings=True)
    elif settings.pins:
        add_pass(rig, "PINS")


def solve_again_job(rigs: Any = None, scheduler: str = "") -> Job:
    """`solve_again`, split up for running in the background."""
    rigs = takes_in(current_scene()) if rigs is None else rigs
    for rig in rigs:
        require_armature(rig)
        if not all_rows(rig) and not rig.footwork.take.uid:
            _begin_take(rig)
    return solve_take_job(list(rigs), scheduler)


def solve_again(rigs: Any = None, scheduler: str = "") -> Solved:
    """As `solve_take`, by default for every armature of the scene. `scheduler` is the address of a Dask cluster.

    Prints, a goal, tasks or pins of a character that has no take become one.
    """
    return solve_again_job(rigs, scheduler).run()
