"""What clicks in the sidebar and the Timeline do to a take. None of it solves anything."""

from collections.abc import Sequence
from typing import Any

from ..scene.clock import playhead
from ..scene.jobs import Job, Steps
from ..scene.lookup import chosen_beat, print_objects, prints_in
from ..scene.set.goals import discard_marker
from ..scene.settings.copying import alive, capture_only, restore
from ..solvers.errors import FootworkError, about
from ..take import bars, editing, mirrors, spans
from ..take.beats import clip
from ..take.cast import Cast
from ..take.reading import Reading
from ..take.results import Drafts
from ..take.rows import index_of
from .common import current_scene, require_armature
from .takes import add_beat, choose_row
from .tasks import mark_place

_PRINTS = ("footprints", "curve", "gait", "speed", "facing", "laid")


def _is_blank(beat: Any) -> bool:
    return not (beat.target or beat.curve or beat.source or prints_in(beat.footprints))


def beat_to_fill(rig: Any, kind: str, reuses: bool = False) -> Any:
    """Returns a new beat of this kind after the chosen one.

    The chosen one serves instead if it is of this kind and still blank, or with `reuses` whatever it holds.
    """
    require_armature(rig)
    beat = chosen_beat(rig)
    if beat and beat.kind == kind and not beat.is_locked and (reuses or _is_blank(beat)):
        choose_row(beat)
        return beat
    settings = rig.footwork
    is_loose = kind == "FOOTPRINTS" and print_objects(rig) and not mirrors.current(rig, kind)
    loose = capture_only(settings, _PRINTS) | {"prints_frame": settings.start_frame}
    beat = add_beat(rig, kind, index_of(beat) + 1 if beat else None)
    if kind == "FOOTPRINTS":  # prints that a script has laid, and no beat has, become this one's
        restore(beat, loose if is_loose else {"prints_frame": beat.frame_start})
        mirrors.push(beat)
    return beat


def share_settings(rig: Any) -> None:
    """Gives the current beats and passes what a tool has changed in the character's own goal, prints or physics."""
    mirrors.agree(rig)


def add_put_down(rig: Any, item: Any, place: Sequence[float], reuses: bool = False) -> Any:
    """Has the character stand `item` on this point, with a marker to move. Returns the beat, as `beat_to_fill`."""
    marker = mark_place(item, place)
    try:
        beat = beat_to_fill(rig, "PUT_DOWN", reuses)
    except FootworkError:
        discard_marker(marker, rig)
        raise
    earlier = beat.target
    name = earlier.name if earlier else ""
    restore(beat, {"item": item, "target": marker})
    discard_marker(earlier, rig)
    if name and not alive(earlier):
        marker.name = name
    return beat


def load_clip_job(beat: Any, path: str) -> Job:
    """Copies a file into the library, and has this CLIP beat play it. The job returns notes."""
    rig = beat.id_data

    def steps() -> Steps:
        before = capture_only(beat, ("clip", "action", "armature"))
        restore(beat, {"clip": path, "action": None, "armature": None})
        try:
            with about(rig.name):
                return (yield from clip.prepare(Reading(rig, Cast(current_scene()), Drafts(rig)), beat))
        except BaseException:
            if alive(rig):
                restore(beat, before)
            raise

    return Job("Reading the clip", steps())


def mark_at_playhead(beat: Any) -> None:
    """Has a CLIP beat meet its mark at the moment of the clip that the current frame shows."""
    with about(beat.id_data.name):
        beat.mark_time = bars.second_of_clip(beat, playhead(current_scene()))


def cover_beat(row: Any, beat: Any) -> None:
    """Gives a pass the frames of a beat, and it then moves with that."""
    restore(row, {"use_range": True})
    spans.tie(row, beat.frame_start, beat.frame_end)


def bars_of(rig: Any, scene: Any) -> list[bars.Bar]:
    """The frames that the beats in use are expected to take. It changes nothing, so a draw handler may call it."""
    return bars.bars_of(rig, scene)


def grab_bar(rig: Any, index: int, grip: str) -> bars.BarDrag:
    """Begins a drag of a beat's bar, by its "START", its "MIDDLE" or its "END"."""
    require_armature(rig)
    with about(rig.name):
        beat = editing.row_at(rig.footwork.beats, index, "beat")
        mirrors.agree(rig)
        return bars.BarDrag(beat, bars.Grip(grip), current_scene())
