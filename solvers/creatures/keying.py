"""From a creature's recording to the keys of an action that stands by itself, outside any take."""

import numpy as np

from ..arrays import UP
from ..character.model import Character
from ..motion.track import Track, as_points
from ..progress import Progress
from ..retarget.recording import Recording
from ..rig.keyer import Keyer, Keys
from ..world.terrain import FlatGround
from .clips import performed, read_clip, stride_ratio
from .grounding import off_its_knees
from .planting import replant
from .starting import course_under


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
    """As for a biped. It begins on the stand, and a cycle that plays in place still does."""
    plan, clip = character.creature, read_clip(recording)
    per_second = rate * (1 if keep_timing else float(np.sqrt(stride_ratio(clip, plan) / clip.unit)))
    rows = np.linspace(0, clip.seconds * clip.rate, max(round(clip.seconds * per_second), 1) + 1)
    motion = replant(plan, performed(clip, character).at(rows, rate), FlatGround())
    motion = off_its_knees(plan, motion, np.zeros(len(motion)))
    shares = np.linspace(0, 1, len(motion))
    travel = (motion.root[-1] - motion.root[0]) * (1, 1, 0)
    motion = motion.moved(np.eye(3), -np.outer(shares, travel) * clip.belt.any())
    course = course_under(plan, motion)
    places = course.places[0] + shares * (course.places[-1] - course.places[0])
    line = Track(places, np.full(len(motion), course.headings[0]))
    placing = stand.then(Track(line.places[0], line.headings[0]).inverted())
    line = placing.then(line)
    placed = placing.carry(motion).moved(np.eye(3), floor * UP)
    return keyer.keys(placed, as_points(line.places) + floor * UP, line.headings, progress)
