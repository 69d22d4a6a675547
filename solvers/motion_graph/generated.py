"""Takes from the footprint solver. They are the whole library where there is none, and fill the gaps in any other."""

from collections.abc import Iterator

import numpy as np

from ..character.model import Character
from ..footprints.footfalls import prints_along
from ..footprints.layout import along_path
from ..footprints.pace import Paces, natural_paces
from ..footprints.prints import Gait, Prints
from ..footprints.solve import solve
from ..footprints.stepping import body_track
from ..footprints.style import Style
from ..motion.model import Motion
from ..motion.track import as_points, track_of
from ..progress import Progress
from ..world.terrain import FlatGround
from .labelling import find_stretches, frame_labels
from .takes import Take

SLOWEST = 0.48  # metres per second on a body of reference size: a slower walk has no steps to cut between
_PIVOTS = np.radians([0, 45, 90, 135, 178])


def generated_takes(
    character: Character, style: Style, rate: float, gait: Gait, speed: float, progress: Progress
) -> list[Take]:
    """Each has a mirror image still to be made. `speed` is for `gait`, and 0 is natural."""
    sequences, takes = list(_sequences(character, style, gait, speed)), []
    for done, (name, prints) in enumerate(sequences):
        progress(done / len(sequences))
        takes.append(generated_take(name, character, solve(prints, character, style, FlatGround(), rate).motion))
    return takes


def generated_take(name: str, character: Character, motion: Motion) -> Take:
    chest = character.stance.chest
    stretches = find_stretches(motion, track_of(motion, chest, character.tempo, rests=True), character.leg, chest)
    return Take.of(name, character, motion, frame_labels(stretches, np.arange(len(motion)) / motion.rate), True)


def pivot_prints(character: Character, paces: Paces, steps: float) -> Iterator[tuple[str, Prints]]:
    """Walks of about this many steps that turn as they start and as they stop."""
    walk = paces[Gait.WALK]
    for angle in _PIVOTS:
        track = body_track(np.array([0, steps * walk.step + 0j]), -angle, angle, character.leg, True)
        yield f"Pivot {np.degrees(angle):.0f}°", prints_along(track, character, paces)


def _sequences(character: Character, style: Style, gait: Gait, speed: float) -> Iterator[tuple[str, Prints]]:
    paces, ground = natural_paces(character, style, gait, speed), FlatGround()
    if paces[Gait.WALK].speed < SLOWEST * character.tempo:
        paces[Gait.WALK] = natural_paces(character, style, Gait.WALK, SLOWEST * character.tempo)[Gait.WALK]
    walk, run = paces[Gait.WALK], paces[Gait.RUN]

    def course(step: float, lengths: list[float], turns: list[float]) -> np.ndarray:
        ways = np.multiply(lengths, step) * np.exp(1j * np.cumsum(np.radians([0, *turns])))
        return as_points(np.r_[0, np.cumsum(ways)])

    yield "Walk", along_path(course(walk.step, [6.3], []), character, ground, paces, Gait.WALK)
    slow = natural_paces(character, style, Gait.WALK, max(0.55 * walk.speed, 0.1 * character.tempo))
    yield "Slow walk", along_path(course(slow[Gait.WALK].step, [5.3], []), character, ground, slow, Gait.WALK)
    slalom = course(walk.step, [3, 3, 3.4, 3.2, 3.4, 3], [45, 90, -90, 140, -45])
    yield "Walking turns", along_path(slalom, character, ground, paces, Gait.WALK)
    yield from pivot_prints(character, paces, 4.6)
    if gait == Gait.RUN:
        yield "Run", along_path(course(run.step, [11], []), character, ground, paces, Gait.RUN)
        bends = np.r_[
            np.zeros(9), np.full(4, 11.25), np.zeros(6), np.full(6, -15), np.zeros(5), np.full(6, 15), np.zeros(9)
        ]
        yield (
            "Running turns",
            along_path(course(run.step, [0.5] * (len(bends) + 1), list(bends)), character, ground, paces, Gait.RUN),
        )
        prints, start = None, 0.0
        for each, length in ((Gait.WALK, 3.3 * walk.step), (Gait.RUN, 8 * run.step), (Gait.WALK, 4 * walk.step)):
            line = np.array([(start, 0, 0), (start + length, 0, 0)])
            prints, start = along_path(line, character, ground, paces, each, after=prints), start + length
        assert prints is not None
        yield "Walk into a run", prints
