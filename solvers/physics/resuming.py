"""Tells how far two trials are the same, so that a search can go on from where an earlier one then was."""

import numpy as np

from ..arrays import Array, norm
from ..packing import digest
from .costs import Judge
from .model import Scenery, Trial

_STRAYING = 3.0  # metres from the animation's pelvis, past which no sample touches anything


def _solids(scenery: Scenery) -> tuple[list[str], Array]:
    """Returns the digest of each, and the (solid, low and high, xyz) bounds of wherever it is."""
    digests = []
    bounds = np.zeros((len(scenery.names), 2, 3))
    paths = dict(zip(scenery.movers.tolist(), scenery.paths, strict=True))
    edges = np.searchsorted(scenery.owners, np.arange(len(scenery.names) + 1))
    for solid in range(len(scenery.names)):
        corners = scenery.points[scenery.triangles[edges[solid] : edges[solid + 1]]].reshape(-1, 3)
        digests.append(digest(corners, scenery.frictions[solid], scenery.spans[solid], paths.get(solid)))
        places, radius = (paths[solid][:, :3], norm(corners).max()) if solid in paths else (corners, 0.0)
        bounds[solid] = places.min(axis=0) - radius, places.max(axis=0) + radius
    return digests, bounds


def digests_by_edge(trial: Trial, state: Array, judge: Judge, *settings: object) -> list[str]:
    """Returns for each edge the digest of all that a rollout up to there depends on."""
    scenery, script = trial.scenery, trial.script
    solids, bounds = _solids(scenery)
    everywhere = (scenery.loose, solids) if len(scenery.loose) else None  # a loose thing can go anywhere
    floor = scenery.has_plane, scenery.friction, scenery.gravity
    found = [digest(trial.doll, state, judge.rows, floor, everywhere, script.assist, settings)]
    for edge in range(1, len(script.edges)):
        ticks = slice(*script.edges[edge - 1 : edge + 1])
        pelvis = script.pelvis[ticks.stop, :3]
        is_near = norm(np.clip(pelvis, bounds[:, 0], bounds[:, 1]) - pelvis) < _STRAYING
        aims = trial.aims.links[edge], judge.weights[edge], judge.slacks[edge], edge == len(script.edges) - 1
        done = script.targets[ticks], script.pushes[ticks], script.pelvis[ticks]
        found.append(digest(found[-1], aims, done, [solids[at] for at in np.flatnonzero(is_near)]))
    return found
