"""The motion graph, after Kovar, Gleicher and Pighin.

A node is a cut: a moment on one foot, or standing. A step plays a take from one cut to its next. An edge is a step,
entered from a cut of any take at the nearby frame where their windows of poses are most alike.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import Array, norm, spans
from ..character.model import Character
from ..motion.track import Track, as_places
from ..progress import Progress
from .labelling import STANDING, cuts_of
from .labels import Label
from .takes import Take, silhouette

STAND = 0  # the one node for standing still, which every start leaves and every stop ends at
PROBE_TIMES = np.array([0.25, 0.5, 0.75, 1.0])  # shares of a step at which its body is checked against walls
_WINDOW = 0.17  # seconds either side of a cut, on a body of reference size
_ALIKE, _BEARABLE, _LAST_RESORT = 0.085, 0.16, 0.45  # RMS distance between windows, in legs
_MOST_EDGES = 40  # from one node
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Edges:
    """Arrays with a row per edge."""

    source: Array  # node
    target: Array
    take: Array
    first: Array  # frame
    last: Array
    mismatch: Array  # the distance between the windows, or 0 where a take plays on
    step: Array  # the row that plays this same step from its own cut
    place: Array  # where it ends, seen from where it starts
    turn: Array

    def __len__(self) -> int:
        return len(self.source)

    def rows(self, chosen: Any) -> "Edges":
        return Edges(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def followed_by(self, more: "Edges") -> "Edges":
        return Edges(*(np.concatenate([getattr(self, f.name), getattr(more, f.name)]) for f in fields(self)))


@dataclass(frozen=True, eq=False)
class Graph:
    character: Character
    takes: list[Take]
    rate: float
    steps: Edges  # every step from its own cut, before pruning
    edges: Edges  # in order of their source
    node_count: int

    @property
    def half_window(self) -> int:
        return half_window(self.character, self.rate)

    @cached_property
    def labels(self) -> Array:
        return step_labels(self.takes, self.steps)

    @cached_property
    def is_generated(self) -> Array:
        """(step)"""
        return np.array([take.is_generated for take in self.takes])[self.steps.take]

    @cached_property
    def speeds(self) -> Array:
        """(step): the mean, or for a start or a stop the speed at its moving end."""
        steps, found = self.steps, np.zeros(len(self.steps))
        for row, (take, first, last) in enumerate(zip(steps.take, steps.first, steps.last, strict=True)):
            moves = np.abs(np.diff(self.takes[take].track.places[first : last + 1]))
            found[row] = moves.max() if STAND in (steps.source[row], steps.target[row]) else moves.mean()
        return found * self.rate

    @cached_property
    def least_speeds(self) -> Array:
        """(step): that of the hips when they are slowest."""
        hips = [np.abs(np.diff(take.track.then(Track(as_places(take.local.root), 0.0)).places)) for take in self.takes]
        spans_ = zip(self.steps.take, self.steps.first, self.steps.last, strict=True)
        return np.array([hips[take][first:last].min() for take, first, last in spans_]) * self.rate

    @cached_property
    def probes(self) -> tuple[Track, Array]:
        """The (step, time) stands from each step's start, and the (step, time, place) silhouettes about those."""
        steps = self.steps
        frames = np.rint(steps.first[:, None] + PROBE_TIMES * (steps.last - steps.first)[:, None]).astype(int)
        stands = Track(np.zeros(frames.shape, complex), np.zeros(frames.shape))
        outlines = np.zeros((*frames.shape, 12), complex)
        for number in np.unique(steps.take):
            rows, take = np.flatnonzero(steps.take == number), self.takes[number]
            seen = take.track[steps.first[rows, None]].to(take.track[frames[rows]])
            stands.places[rows], stands.headings[rows] = seen.places, seen.headings
            poses = take.local.at(frames[rows].ravel().astype(float), self.rate)
            outlines[rows] = silhouette(self.character, poses).reshape(len(rows), len(PROBE_TIMES), -1)
        return stands, outlines


def step_labels(takes: list[Take], steps: Edges) -> Array:
    """(step): what most of it is. A start or a stop is that, whatever else it is."""
    spans_ = zip(steps.take, steps.first, steps.last, strict=True)
    most = [np.bincount(takes[take].labels[first:last]).argmax() for take, first, last in spans_]
    return np.where(steps.source == STAND, Label.START, np.where(steps.target == STAND, Label.STOP, most))


def half_window(character: Character, rate: float) -> int:
    return max(round(_WINDOW * character.tempo * rate), 2)


def edges_into(takes: list[Take], steps: Edges, sources: Array, rows: Array, frames: Array, mismatch: Array) -> Edges:
    """From these nodes into these rows of `steps`, at these frames."""
    chosen = steps.rows(rows)
    places, turns = np.zeros(len(rows), complex), np.zeros(len(rows))
    order = np.argsort(chosen.take, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(chosen.take[order])) + 1) if len(order) else ():
        track = takes[chosen.take[group[0]]].track
        seen = track[frames[group]].to(track[chosen.last[group]])
        places[group], turns[group] = seen.places, seen.headings
    return Edges(sources, chosen.target, chosen.take, frames, chosen.last, mismatch, rows, places, turns)


def build_steps(takes: list[Take]) -> tuple[Edges, Array]:
    """Also the (node, take/frame/standing foot) table."""
    half, nodes, table = half_window(takes[0].character, takes[0].local.rate), [(-1, -1, -1)], []
    for number, take in enumerate(takes):
        cuts = _usable_cuts(take, half)
        numbers = np.where(cuts[:, 1] < 0, STAND, len(nodes) + np.cumsum(cuts[:, 1] >= 0) - 1)
        nodes += [(number, frame, side) for frame, side in cuts.tolist() if side >= 0]
        table += [
            (numbers[at], numbers[at + 1], number, cuts[at, 0], cuts[at + 1, 0])
            for at in range(len(cuts) - 1)
            if _is_step(take, cuts[at], cuts[at + 1])
        ]
    columns = np.array(table, dtype=int).reshape(-1, 5).T
    count = np.arange(len(table))
    bare = Edges(
        columns[0], columns[1], columns[2], columns[3], columns[4], 0.0 * count, count, 0j * count, 0.0 * count
    )
    return edges_into(takes, bare, bare.source, count, bare.first, bare.mismatch), np.array(nodes)


def build_graph(takes: list[Take], progress: Progress = lambda share: None) -> Graph:
    character, rate, (steps, nodes) = takes[0].character, takes[0].local.rate, build_steps(takes)
    edges = steps.followed_by(_transitions(takes, nodes, steps, half_window(character, rate), progress))
    links = coo_matrix((np.ones(len(edges)), (edges.source, edges.target)), (len(nodes),) * 2)
    # Stops lead to the node that starts leave, so its component has every start and stop that is of any use.
    component = connected_components(links, connection="strong")[1]
    alive = np.flatnonzero(
        (component[edges.source] == component[STAND]) & (component[edges.target] == component[STAND])
    )
    return Graph(
        character, takes, rate, steps, edges.rows(alive[np.argsort(edges.source[alive], kind="stable")]), len(nodes)
    )


def _usable_cuts(take: Take, half: int) -> Array:
    """(cut, frame/side) in order. Side -1 is standing. A start or a stop is one step, with no cut inside."""
    cuts, labels = cuts_of(take.local.contacts), take.labels
    inner = np.zeros(len(take), dtype=bool)
    speeds = np.abs(np.gradient(take.track.places)) * take.local.rate / take.character.tempo
    stands = take.local.contacts.all(axis=1) & (speeds < 1.5 * STANDING)
    ends = []
    for label in (Label.START, Label.STOP):
        for start, stop in spans(labels == label):
            if len(still := start + np.flatnonzero(stands[start:stop])):
                ends.append((still[0] if label == Label.START else still[-1], -1))
                inner[start + 3 * (label == Label.STOP) : stop - 3 * (label == Label.START)] = True
    cuts = cuts[~inner[cuts[:, 0]] & (cuts[:, 0] >= half - 1) & (cuts[:, 0] < len(take) - half + 1)]
    return np.array(sorted([*map(tuple, cuts.tolist()), *ends]), dtype=int).reshape(-1, 2)


def _is_step(take: Take, start: Array, end: Array) -> bool:
    labels = take.labels[start[0] : end[0]]
    if len(labels) < 3 or np.isin(labels, (Label.JUMP, Label.UNUSED)).any() or (labels == Label.IDLE).mean() > 0.3:
        return False
    if start[1] < 0 or end[1] < 0:
        return bool(start[1] != end[1] and (labels == (Label.START if start[1] < 0 else Label.STOP)).any())
    return bool(start[1] != end[1])


def pose_windows(take: Take, frames: Array, offsets: Array) -> Array:
    """(frame, number): the joints around each frame, aligned by its stand. A distance between two is an RMS in legs."""
    character = take.character
    stance, window = character.stance, np.clip(frames[:, None] + offsets, 0, len(take) - 1)
    parts = [0, *(part for leg in stance.legs for part in leg[1:])]
    points = take.heads[window][:, :, parts] / character.leg
    # Limbs count by their direction, so that long arms on short legs do not outweigh the feet.
    upper = [stance.chest, *(part for arm in stance.arms for part in arm[:2])]
    ways = take.local.turns[..., 2][window][:, :, upper] * np.r_[0.5, [0.25] * (len(upper) - 1)][:, None]
    seen = take.track[frames[:, None]].to(take.track[window])
    points = Track(seen.places / character.leg, seen.headings).carry_points(points)
    features = np.concatenate([points, Track(0 * seen.places, seen.headings).carry_points(ways)], axis=2)
    return (features.reshape(len(frames), -1) / np.sqrt(len(offsets) * len(parts))).astype(np.float32)


def _transitions(takes: list[Take], nodes: Array, steps: Edges, half: int, progress: Progress) -> Edges:
    offsets = np.rint(np.linspace(-half, half, 5)).astype(int)
    slack = np.arange(-(half + 1) // 2 - 1, (half + 1) // 2 + 2)
    targets = np.flatnonzero(steps.source != STAND)
    frames, sides = steps.first[targets, None] + slack, nodes[steps.source[targets], 2]
    allowed = np.zeros(frames.shape, dtype=bool)
    width = pose_windows(takes[0], np.zeros(1, dtype=int), offsets).shape[1]
    leaving, arriving = np.zeros((len(nodes), width), np.float32), np.zeros((*frames.shape, width), np.float32)
    for number, take in enumerate(takes):
        progress(0.3 * number / len(takes))
        if len(own := np.flatnonzero(nodes[:, 0] == number)):
            leaving[own] = pose_windows(take, nodes[own, 1], offsets)
        if len(rows := np.flatnonzero(steps.take[targets] == number)):
            arriving[rows] = pose_windows(take, frames[rows].ravel(), offsets).reshape(len(rows), len(slack), -1)
            down = take.local.contacts[np.clip(frames[rows], 0, len(take) - 1)]
            alone = (down.sum(axis=2) == 1) & (down.argmax(axis=2) == sides[rows, None])
            allowed[rows] = alone & (frames[rows] >= half - 1) & (frames[rows] < steps.last[targets[rows], None] - 2)
    kinds, rate = _kinds(takes, steps)[targets], takes[0].local.rate / takes[0].character.tempo
    moves = [np.abs(np.gradient(take.track.places)) * rate for take in takes]
    speeds = np.array([moves[take][frame] for take, frame, _ in nodes])
    entry_speeds = speeds[steps.source[targets]]
    found: list[Array] = [np.zeros((0, 4))]
    for side in range(2):
        sources, rows = np.flatnonzero(nodes[:, 2] == side), np.flatnonzero(sides == side)
        pool = arriving[rows].reshape(-1, width)
        for start in range(0, len(sources) * bool(len(rows)), _BLOCK):
            progress(0.3 + 0.35 * (side + start / len(sources)))
            block = sources[start : start + _BLOCK]
            squares = norm(leaving[block])[:, None] ** 2 + norm(pool) ** 2 - 2 * leaving[block] @ pool.T
            distances = np.sqrt(np.maximum(squares, 0)).reshape(len(block), len(rows), -1)
            slower, faster = (each(speeds[block, None], entry_speeds[rows]) for each in (np.minimum, np.maximum))
            distances /= np.maximum(slower[..., None] / 1.3, 1) ** 0.6  # fast limbs differ more, and hide more
            distances[faster > 1.25 * slower + 0.35] = np.inf
            is_least = np.zeros(distances.shape, dtype=bool)
            is_least[..., 1:-1] = (distances[..., 1:-1] <= distances[..., :-2]) & (
                distances[..., 1:-1] <= distances[..., 2:]
            )
            distances[~(is_least & allowed[rows])] = np.inf
            distances[block[:, None] == steps.source[targets[rows]]] = np.inf
            found.append(
                _bridges(
                    takes, nodes[block, 0], steps.take[targets[rows]], distances, block, targets[rows], frames[rows]
                )
            )
            for source, least, at in zip(block, distances.min(axis=2), distances.argmin(axis=2), strict=True):
                kept = _varied(least, kinds[rows])
                found.append(
                    np.column_stack([kept * 0 + source, targets[rows[kept]], frames[rows[kept], at[kept]], least[kept]])
                )
    table = np.vstack(found)
    return edges_into(
        takes, steps, table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2].astype(int), table[:, 3]
    )


def _bridges(
    takes: list[Take], leaving: Array, entering: Array, distances: Array, sources: Array, targets: Array, frames: Array
) -> Array:
    """The best joins between each clip and the generated takes, so that an unusual clip is not cut off."""
    is_generated, least = np.array([take.is_generated for take in takes]), distances.min(axis=2)
    crossing = np.where(is_generated[leaving, None] != is_generated[entering], least, np.inf)
    pairs = []
    for own, matrix, flip in ((leaving, crossing, 1), (entering, crossing.T, -1)):
        for number in np.unique(own[~is_generated[own]]):
            rows = np.flatnonzero(own == number)
            for at in np.argsort(matrix[rows], axis=None)[:3].tolist():
                pairs.append((rows[at // matrix.shape[1]], at % matrix.shape[1])[::flip])
    a, b = np.array(pairs, dtype=int).reshape(-1, 2).T
    table = np.column_stack([sources[a], targets[b], frames[b, distances[a, b].argmin(axis=1)], crossing[a, b]])
    return table[(table[:, 3] >= _BEARABLE) & (table[:, 3] < _LAST_RESORT)]


def _kinds(takes: list[Take], steps: Edges) -> Array:
    """(step): the same number for steps that do much the same."""
    is_generated = np.array([take.is_generated for take in takes])[steps.take]
    reach = np.abs(steps.place) / takes[0].character.leg
    traits = [np.rint(steps.turn / np.radians(14)), np.rint(reach / 0.16), steps.target == STAND, is_generated]
    return np.unique(np.column_stack(traits), axis=0, return_inverse=True)[1].ravel()


def _varied(distances: Array, kinds: Array) -> Array:
    """The nearest step of each kind, and the nearest few of any."""
    near = np.flatnonzero(distances < _BEARABLE)
    near = near[np.argsort(distances[near], kind="stable")]
    chosen = np.union1d(np.unique(kinds[near], return_index=True)[1], np.flatnonzero(distances[near[:6]] < _ALIKE))
    return near[chosen[:_MOST_EDGES]]
