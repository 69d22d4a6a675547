"""Turns recordings into entries of a clip library."""

from dataclasses import replace

import numpy as np

from ..arrays import norm
from ..errors import FootworkError, notes_about
from ..progress import Progress
from ..retarget.clip import Clip
from ..retarget.loops import lapped, travel_of
from ..retarget.reading import read_clip
from ..retarget.recording import Recording
from .labels import Label
from .library import Entry

_LAPS = 4
_LONGEST_CYCLE = 3.0  # seconds on a body of reference size
_OPEN_SEAM = 0.3  # of a rotation matrix's entries: an in-place cycle that ends farther from its start is no loop


def _with_steps(name: str, clip: Clip) -> Entry:
    """Returns a cycle's entry several times over, so that it has steps to cut between, and any other as it is."""
    motion = clip.motion
    is_in_place = clip.belt.any() and np.abs(motion.turns[-1] - motion.turns[0]).max() < _OPEN_SEAM
    travels = clip.is_loop and clip.seconds < _LONGEST_CYCLE * clip.tempo and norm(travel_of(motion)) > 0.5 * clip.leg
    if is_in_place or travels:
        laps = replace(lapped(clip, np.arange(_LAPS * (len(motion) - 1) + 1)), is_loop=clip.is_loop)
        entry = Entry.labelled(name, laps)
        if is_in_place or {stretch.label for stretch in entry.stretches} <= {Label.STRAIGHT, Label.RUN}:
            return entry
    return Entry.labelled(name, clip)


def label_recordings(
    recordings: dict[str, Recording], repeats_cycles: bool, progress: Progress
) -> tuple[list[Entry], list[str], list[str]]:
    """Returns the entries, a sentence for each recording that gives none, and some on what was mended."""
    entries = []
    notes = []
    mended = []
    for done, (name, recording) in enumerate(recordings.items()):
        progress(done / len(recordings))
        try:
            clip = read_clip(recording)
            entries.append((_with_steps if repeats_cycles else Entry.labelled)(name, clip))
            mended += notes_about(name, clip.notes)
        except FootworkError as error:
            notes.append(f'In "{name}", {error}')
    return entries, notes, mended
