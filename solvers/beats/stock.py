"""Motion graphs and repertoires take seconds to build, so the last few are kept."""

import numpy as np

from ..behaviour.repertoire import Repertoire, build_repertoire
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..motion_graph.graph import Graph
from ..motion_graph.takes import whole_take
from ..packing import digest
from ..progress import Progress
from ..recent import Recent
from .model import Actor

_RATES = 24.0, 60.0  # frames per second, between which takes are kept at the scene's own rate
_SLOWEST_JOG = 2.4  # metres per second on a body of reference size: a slower one never leaves the ground
_graphs = Recent[Graph](16)
_repertoires = Recent[Repertoire](12)


def graph_of(actor: Actor, gait: Gait, speed: float, progress: Progress) -> Graph:
    """`speed` is that of this gait's generated takes, where 0 is natural."""
    rate = float(np.clip(actor.rate, *_RATES))
    key = digest(actor.character, actor.style, actor.library_digest, rate, gait, float(speed))
    return _graphs.get(key, lambda: actor.library.graph(actor.character, actor.style, rate, gait, speed, progress))


def repertoire_of(actor: Actor, progress: Progress) -> Repertoire:
    slowest = _SLOWEST_JOG * actor.character.tempo
    is_slow = natural_paces(actor.character, actor.style)[Gait.RUN].speed < slowest
    graph = graph_of(actor, Gait.RUN, slowest if is_slow else 0.0, lambda share: progress(0.5 * share))

    def built() -> Repertoire:
        own = [(name, whole_take(name, clip, graph.character, graph.rate)) for name, clip in actor.behaviours.own]
        return build_repertoire(graph, actor.style, own, lambda share: progress(0.5 + 0.5 * share))

    return _repertoires.get((graph, digest(actor.behaviours.own)), built)
