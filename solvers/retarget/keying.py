"""From a recording to the keys of an action that stands by itself, outside any take."""

from dataclasses import replace

import numpy as np

from ..arrays import UP
from ..character.model import Character
from ..motion.supports import HAND
from ..motion.track import Track, as_points, track_of
from ..progress import Progress
from ..rig.keyer import Keyer, Keys
from .fitting import performed
from .loops import line_of
from .reading import read_clip
from .recording import Recording

_SOLVING = 0.8  # the share of the progress


def key_recording(
    recording: Recording,
    character: Character,
    keyer: Keyer,
    stand: Track,
    floor: float,
    rate: float,
    keep_timing: bool,
    progress: Progress,
) -> Keys:
    """`stand` and `floor` are where the rig is at rest. A cycle that plays in place still does.

    A clip that was keyed round its own rest pose keeps its place and its facing from that, so that the actions of
    one set still fit each other. A capture begins on the stand.
    """
    clip = read_clip(recording)
    progress(0.3)
    motion = performed(clip, character, rate, keep_timing)
    progress(_SOLVING)
    scale = character.leg / clip.leg
    motion = motion.moved(np.eye(3), np.outer(np.linspace(0, -clip.seconds * scale, len(motion)), clip.belt))
    line = line_of(character, motion, clip.is_loop)
    if clip.home is None:
        track = track_of(motion, character.stance.chest, character.tempo)
        own = Track(track.places[0], line.headings[0])
    else:
        own = Track(complex(*clip.home[:2]) * scale, clip.home[2])
    line = Track(line.places - line.places[0] + own.places, line.headings - line.headings[0] + own.headings)
    placing = stand.then(own.inverted())
    line = placing.then(line)
    keys = keyer.keys(
        placing.carry(motion).moved(np.eye(3), floor * UP),
        as_points(line.places) + floor * UP,
        line.headings,
        lambda share: progress(_SOLVING + (1 - _SOLVING) * share),
        uses_hands="supports" in clip.tracks and bool(clip.tracks["supports"][..., HAND].any()),
    )
    return replace(keys, aim=replace(keys.aim, notes=clip.notes))
