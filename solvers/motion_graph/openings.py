"""Where a body that is under way can enter the graph."""

import numpy as np

from ..motion.entrance import Entrance, stride_distances
from .graph import STAND, Edges, Graph, edges_into

_CHOICES = 12


def openings(graph: Graph, entrance: Entrance) -> Edges:
    """Edges into the middle of the steps whose legs are placed and moving most like the character's."""
    steps, wanted, found = graph.steps, entrance.stride(graph.character), []
    for row in np.intersect1d(graph.edges.step, np.flatnonzero(steps.source != STAND)):
        take, frames = graph.takes[steps.take[row]], np.arange(max(steps.first[row], 1), steps.last[row])
        before = take.track[frames].to(take.track[frames - 1]).carry_points(take.heads[frames - 1])
        distances = stride_distances(
            graph.character, wanted, take.heads[frames], (take.heads[frames] - before) * graph.rate
        )
        found.append((distances.min(), row, frames[distances.argmin()]))
    distances, rows, frames = np.array(sorted(found)[:_CHOICES]).T
    return edges_into(
        graph.takes, steps, np.full(len(rows), graph.node_count), rows.astype(int), frames.astype(int), distances
    )
