"""Motion graphs and repertoires take seconds to build, so the last few are kept."""

from collections import deque
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np

from ..scene import libraries
from ..scene.jobs import Progress
from ..scene.settings.objects import style_of
from ..solvers.arrays import Array
from ..solvers.behaviour.repertoire import Repertoire, build_repertoire
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..solvers.footprints.prints import Gait
from ..solvers.motion_graph.graph import Graph
from ..solvers.motion_graph.takes import whole_take

_graphs: deque[tuple[tuple[Any, ...], Graph]] = deque(maxlen=6)
_repertoires: deque[tuple[tuple[Any, ...], Repertoire]] = deque(maxlen=6)


def _is_same_body(a: Character, b: Character) -> bool:
    """True for copies of one character, wherever they stand."""

    def measures(each: Character) -> Array:
        lengths = each.stance.figure.heads, *(sole.ankle for sole in each.soles), 0.1 * np.ptp(each.outlines, axis=1)
        return np.r_[
            np.concatenate(lengths, axis=None) / each.leg,
            each.leg,
            each.masses / each.masses.sum(),
            astuple(each.limits),
        ]

    is_alike = (a.stance.figure.parents, a.stance.posed) == (b.stance.figure.parents, b.stance.posed)
    return is_alike and np.allclose(measures(a), measures(b), atol=1e-3)


def graph_maker(rig: Any, character: Character, gait: Gait, rate: float) -> Callable[[float, Progress], Graph]:
    """Reads the library now. The result takes the speed of the generated takes, and is safe off the main thread."""
    library, style, rate = libraries.read_library(rig), style_of(rig), float(np.clip(rate, 24, 60))
    known = libraries.fingerprint(rig), style, gait, rate

    def graph_for(speed: float, progress: Progress) -> Graph:
        for key, graph in _graphs:
            if key == (*known, speed) and _is_same_body(graph.character, character):
                return graph
        _graphs.append(((*known, speed), library.graph(character, style, rate, gait, speed, progress)))
        return _graphs[-1][1]

    return graph_for


def repertoire_maker(rig: Any, character: Character, rate: float) -> Callable[[Progress], Repertoire]:
    graph_for, style, clips = graph_maker(rig, character, Gait.RUN, rate), style_of(rig), libraries.stored_clips(rig)
    own = [each for each in rig.footwork.plan.own_behaviours if each.use]
    if missing := next((each for each in own if each.clip not in clips), None):
        raise FootworkError(
            f'behaviour "{missing.name}" has no clip "{missing.clip}" in the library; choose one, or turn it off.'
        )
    entries = [(each.name, libraries.read_entry(clips[each.clip]).clip) for each in own]
    known = tuple((each.name, clips[each.clip].digest) for each in own)

    def built(graph: Graph, progress: Progress) -> Repertoire:
        takes = [(name, whole_take(name, clip, graph.character, graph.rate)) for name, clip in entries]
        return build_repertoire(graph, style, takes, lambda share: progress(0.5 + 0.5 * share))

    def repertoire(progress: Progress) -> Repertoire:
        graph = graph_for(0.0, lambda share: progress(0.5 * share))
        if not any(key == (graph, known) for key, _ in _repertoires):
            _repertoires.append(((graph, known), built(graph, progress)))
        return next(found for key, found in _repertoires if key == (graph, known))

    return repertoire
