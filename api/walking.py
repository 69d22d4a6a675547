"""Walking to the character's goal."""

from typing import Any

from ..scene import clock
from ..scene.jobs import Job
from ..scene.settings.copying import restore
from ..solvers.errors import FootworkError, about
from ..take import markers, mirrors
from ..take.calls import Bake
from ..take.editing import row_at
from ..take.placing import Placing, last_of
from ..take.records import Ledger, Record, amend
from ..take.rows import find
from .baking import beat_job
from .common import require_armature
from .footprints import footprints_from_animation


def require_goal(rig: Any, scene: Any) -> None:
    goal = rig.footwork.goal
    if goal is None or goal.name not in scene.objects:
        raise FootworkError("there is no goal; press Click Goal, or choose an object as the Goal.")


def take_goal(placing: Placing, beat: Any) -> None:
    """Gives the beat the character's goal, and those of its waypoints that no earlier walk has passed."""
    settings = placing.rig.footwork
    earlier = [each for each in settings.beats if each.kind == "GO" and each.uid != beat.uid and each.is_current]
    passed = [target for each in earlier for target in markers.passed_waypoints(each)]
    ahead = [each.target for each in settings.walk.waypoints if each.target not in passed]
    restore(settings.walk, {"waypoints": [{"target": target} for target in ahead]})
    placing.take_over(beat, [settings.goal, *ahead])


def walk_to_job(rig: Any, frame_start: int | None = None) -> Job:
    """`walk_to`, split up for running in the background."""

    def place(placing: Placing) -> list[str]:
        scene = placing.reading.scene
        require_goal(rig, scene)
        frame = clock.playhead(scene) if frame_start is None else frame_start
        last = last_of(rig, "GO")
        if frame_start is None and last and last.frame_start < frame and markers.goes_to(last, rig.footwork.goal):
            frame = last.frame_start
        beat = placing.beat("GO", frame, placing.to_replace("GO", frame))
        restore(beat, {"stop": True, "method": "AUTO", "delay": 0.0, "is_task": False})
        take_goal(placing, beat)
        return [beat.uid]

    return beat_job("Walking", rig, place)


def walk_to(rig: Any, frame_start: int | None = None) -> Bake:
    """Keys the walk to `rig.footwork.goal` from the current frame, as `rig.footwork.walk` asks.

    It replaces the last walk, unless it starts during or after that one and the goal is new.
    """
    return walk_to_job(rig, frame_start).run()


def walk_to_footprints(rig: Any, index: int | None = None) -> list[Any]:
    """Lays prints under a beat, by default the one last baked, and makes it a FOOTPRINTS beat on them."""
    require_armature(rig)
    beats = rig.footwork.beats
    beat = find(rig, Ledger.of(rig).newest) or (beats[-1] if beats else None)
    if index is not None:
        with about(rig.name):
            beat = row_at(beats, index, "beat")
    if beat is None or beat.kind not in ("GO", "CLIP", "CYCLE") or not beat.result:
        raise FootworkError(f'In "{rig.name}", there is no walk to convert; add a Go beat and press Solve.')
    if rig.footwork.travel == "IN_PLACE":
        raise FootworkError(
            f'In "{rig.name}", the walk plays in place and leaves no prints; choose another Travel, and solve again.'
        )
    if earlier := mirrors.current(rig, "FOOTPRINTS"):  # which keeps its prints
        mirrors.agree(rig)
        earlier.is_current = False
        rig.footwork.footprints = None
    try:
        prints = footprints_from_animation(rig, *Record.of(beat).span)
    except FootworkError:
        if earlier:
            mirrors.make_current(earlier)
        raise
    restore(rig.footwork, {"laid": "", "curve": None})
    restore(beat, {"kind": "FOOTPRINTS", "name": "Footprints", "cut": False, "at_source": False, "is_task": False})
    mirrors.make_current(beat, takes_rigs_settings=True)
    amend(beat, kept={}, figures={"prints_frame": beat.prints_frame})
    return prints
