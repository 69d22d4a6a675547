"""A library's clips as one character's motion graph, and what they lack."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..character.model import Character
from ..footprints.prints import Gait
from ..footprints.style import Style
from ..motion.track import track_of
from ..progress import Progress
from ..retarget.clip import SPINE, Clip
from .generated import generated_takes
from .graph import Graph, build_graph
from .labelling import cuts_of, find_stretches, frame_labels
from .labels import Label, Stretch
from .takes import Take, in_posture_of, take_of

_OF_USE = {Label.START, Label.STRAIGHT, Label.TURN, Label.STOP, Label.RUN}
_TURN = np.radians(25)  # in three steps


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    clip: Clip
    stretches: list[Stretch]

    @classmethod
    def labelled(cls, name: str, clip: Clip) -> "Entry":
        return cls(
            name, clip, find_stretches(clip.motion, track_of(clip.motion, SPINE[-1], clip.tempo), clip.leg, SPINE[-1])
        )

    @cached_property
    def offers(self) -> set[str]:
        """Which of the things in `lacking` it has."""
        motion = self.clip.motion
        labels = frame_labels(self.stretches, np.arange(len(motion)) / motion.rate)
        headings, cuts = track_of(motion, SPINE[-1], self.clip.tempo).headings, cuts_of(motion.contacts)[:, 0]
        found = {name for name, label in (("start", Label.START), ("stop", Label.STOP)) if label in labels}
        for at, cut in enumerate(cuts[:-1]):
            label, turn = labels[(cut + cuts[at + 1]) // 2], headings[cuts[min(at + 3, len(cuts) - 1)]] - headings[cut]
            gait = "running" if label == Label.RUN else "walking"
            if label in (Label.TURN, Label.RUN) and abs(turn) > _TURN:
                found.add(f"{'left' if turn > 0 else 'right'} turn while {gait}")
            elif label in (Label.STRAIGHT, Label.RUN):
                found.add(f"straight {'run' if label == Label.RUN else 'walk'}")
        return found


def lacking(offers: set[str], mirrors: bool) -> list[str]:
    turns = [f"{side} turn while {gait}" for gait in ("walking", "running") for side in ("left", "right")]
    if mirrors:
        offers = offers | {turns[at ^ 1] for at, turn in enumerate(turns) if turn in offers}
    needs = ["start", "stop", "straight walk", *turns[:2], "straight run", *turns[2:] * ("straight run" in offers)]
    return [f"no {need}" for need in needs if need not in offers]


def _unusual_speed(takes: list[Take], label: Label) -> float:
    """That of the clips, if generated steps at their natural speed could not lead into them. Otherwise 0."""
    speeds = [np.abs(np.gradient(take.track.places))[take.labels == label] * take.local.rate for take in takes]
    if not sum(map(len, speeds)):
        return 0.0
    tempo, (least, natural, most) = (
        takes[0].character.tempo,
        (2.0, 3.2, 7.5) if label == Label.RUN else (0.5, 1.33, 2.2),
    )
    speed = float(np.clip(np.median(np.concatenate(speeds)), least * tempo, most * tempo))
    return speed if abs(np.log(speed / natural / tempo)) > 0.3 else 0.0


@dataclass(frozen=True, eq=False)
class Library:
    entries: list[Entry] = field(default_factory=list)
    mirrors: bool = True
    keeps_timing: bool = False

    @property
    def clips(self) -> list[Clip]:
        return [entry.clip for entry in self.entries]

    def graph(
        self,
        character: Character,
        style: Style,
        rate: float,
        gait: Gait,
        speed: float,
        progress: Progress,
    ) -> Graph:
        """`speed` is that of the generated takes, where 0 is natural."""
        takes = []
        for done, entry in enumerate(self.entries):
            progress(0.4 * done / len(self.entries))
            if _OF_USE & {stretch.label for stretch in entry.stretches}:
                takes.append(take_of(entry.name, entry.clip, entry.stretches, character, rate, self.keeps_timing))
        takes += [take.mirrored() for take in takes if self.mirrors]
        speed = speed or _unusual_speed(takes, Label.RUN if gait == Gait.RUN else Label.STRAIGHT)
        generated = generated_takes(character, style, rate, gait, speed, lambda share: progress(0.4 + 0.4 * share))
        generated += [take.mirrored() for take in generated]
        return build_graph(takes + in_posture_of(takes, generated), lambda share: progress(0.8 + 0.2 * share))
