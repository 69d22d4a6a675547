"""Where a body that is under way can enter the graph, and where it can leave it without stopping."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion.entrance import Entrance, stride_distances
from .graph import STAND, Edges, Graph, edges_into
from .takes import Take

Stride = tuple[Array, Array]  # as `Entrance.stride`

_CHOICES = 12
_SPEED_MISMATCH = 0.45  # legs of mismatch that a speed counts as, if it is e times too high or too low
_NEARLY = 0.06  # in legs: how much worse than the best a way out may be


@dataclass(frozen=True, eq=False)
class Ending:
    """How a walk is to end."""

    heading: float = np.nan  # NaN for any
    speed: float = 0.0  # above 0 in mid-stride
    stride: Stride | None = None  # in mid-stride, the phase that is wanted
    is_loose: bool = False  # in mid-stride, it may leave some of its turn to the motion that follows


def unlikeness(take: Take, wanted: Stride) -> Array:
    """Returns, for each frame and in legs, how unlike this stride the take's legs are placed and moving."""
    return stride_distances(take.character, wanted, take.heads, take.velocities)


def openings(graph: Graph, entrance: Entrance) -> Edges:
    """Returns edges into the middle of the steps whose legs are placed and moving most like the character's."""
    steps = graph.steps
    wanted = entrance.stride(graph.character)
    by_take = [unlikeness(take, wanted) for take in graph.takes]
    found = []
    for row in np.intersect1d(graph.edges.step, np.flatnonzero(steps.source != STAND)):
        first = max(steps.first[row], 1)
        own = by_take[steps.take[row]][first : steps.last[row]]
        found.append((own.min(), row, first + own.argmin()))
    distances, rows, frames = np.array(sorted(found)[:_CHOICES]).T
    sources = np.full(len(rows), graph.node_count)
    return edges_into(graph.takes, steps, sources, rows.astype(int), frames.astype(int), distances)


def closings(graph: Graph, edges: Edges, ending: Ending) -> Edges:
    """Returns those of these edges that pass through the wanted stride, cut short there. They lead to `STAND`."""
    steps = graph.steps
    edges = edges.rows(edges.target != STAND)
    by_take = [_ending_mismatch(take, ending) for take in graph.takes]
    options = []
    for half in range(2):  # one way out in each half of a step, so that some way out is near the goal
        lasts = steps.last.copy()
        mismatch = np.full(len(steps), np.inf)
        for row in np.unique(edges.step):
            frames = np.array_split(np.arange(steps.first[row] + 1, steps.last[row] + 1), 2)[half]
            own = by_take[steps.take[row]][frames]
            lasts[row] = frames[own.argmin()]
            mismatch[row] = own.min()
        options.append((replace(steps, last=lasts, target=np.full(len(steps), STAND)), mismatch))
    best = min(mismatch.min() for _, mismatch in options)
    found = []
    for shortened, mismatch in options:
        kept = edges.rows((mismatch[edges.step] < best + _NEARLY) & (shortened.last[edges.step] > edges.first))
        total = np.hypot(kept.mismatch, mismatch[kept.step])
        found.append(edges_into(graph.takes, shortened, kept.source, kept.step, kept.first, total))
    return found[0].followed_by(found[1])


def _ending_mismatch(take: Take, ending: Ending) -> Array:
    if ending.stride is not None:
        return unlikeness(take, ending.stride)
    speeds = np.maximum(np.abs(np.gradient(take.track.places)) * take.local.rate, 1e-3)
    is_on_one_foot = take.local.contacts.sum(axis=1) == 1
    return _SPEED_MISMATCH * np.abs(np.log(speeds / ending.speed)) + 0.5 * _NEARLY * ~is_on_one_foot


def run_out(graph: Graph, closing: Edges, count: int) -> Edges:
    """Returns the rest of the step that one closing cuts short, and this many straight steps after it."""
    whole = graph.steps.rows(closing.step)
    rest = edges_into(graph.takes, graph.steps, whole.target, closing.step, closing.last, np.zeros(1))
    found = rest.rows(rest.last > rest.first)
    last = whole
    for _ in range(count):
        options = graph.edges.rows(graph.edges.source == last.target[0])
        pace = np.abs(np.log(graph.speeds[options.step] / graph.speeds[last.step]))
        last = options.rows([np.argmin(4 * options.mismatch + np.abs(options.turn) + pace + (options.target == STAND))])
        found = found.followed_by(last)
        if last.target[0] == STAND:
            break
    return found
