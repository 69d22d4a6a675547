"""Turns recordings into entries of a clip library."""

from collections.abc import Callable

from ..errors import FootworkError
from ..retarget.reading import looped, read_clip
from ..retarget.recording import Recording
from .library import Entry


def label_whole(name: str, recording: Recording, progress: Callable[[float], None]) -> Entry:
    """Returns the entry of a clip that is to be played as it is, so that a cycle is not repeated."""
    return Entry.labelled(name, read_clip(recording))


def label_recordings(
    recordings: dict[str, Recording], progress: Callable[[float], None]
) -> tuple[list[Entry], list[str]]:
    """Returns the entries, and a sentence for each recording that gives none."""
    entries = []
    notes = []
    for done, (name, recording) in enumerate(recordings.items()):
        progress(done / len(recordings))
        try:
            entries.append(Entry.labelled(name, looped(read_clip(recording))))
        except FootworkError as error:
            notes.append(f'In "{name}", {error}')
    return entries, notes
