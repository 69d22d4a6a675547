"""Says why there is no plan, and what would help."""

from collections import Counter

import numpy as np
import shapely

from ..arrays import Array, norm
from ..errors import BlockedError
from ..motion.track import as_points
from ..navigation.corridors import narrowest_gap
from ..navigation.routes import Clearance, wall_at
from .field import Field
from .guide import Atlas, Guide
from .search import Outcome, Query
from .traffic import Traffic


def _lifted(field: Field, cells: Array) -> Array:
    return field.area.lifted(as_points(field.places(cells))[:, :2])


def cut_off(atlas: Atlas, query: Query, name: str, end: Array, clearance: Clearance) -> BlockedError:
    """For a goal at the point `end`, which no timing would reach."""
    field = atlas.lattice.field
    reached, mesh = _lifted(field, atlas.nearest(query.start, query.goals[0])), field.area.mesh
    gap, cure = (
        narrowest_gap(mesh, reached[0, :2], end[:2]),
        "can neither go round nor under nor over it",
    )
    if gap is not None and 0.5 * clearance.least < norm(gap[1] - gap[0]) < 2 * clearance.least:
        point, cure = (
            gap[0],
            f"needs a gap of {2 * clearance.least:.2f} m there, not {norm(gap[1] - gap[0]):.2f} m",
        )
    else:
        crossings = shapely.intersection(shapely.linestrings([reached[-1, :2], end[:2]]), mesh.region.boundary)
        points = np.vstack([shapely.get_coordinates(crossings), end[:2]])
        point = points[norm(points - reached[-1, :2]).argmin()]
    return BlockedError(
        f"the way to {name} is blocked by {wall_at(field.area, point)} "
        f"at x {point[0]:.1f} m, y {point[1]:.1f} m, and this body {cure}; make room, or allow more behaviours.",
        reached,
    )


def in_the_way(traffic: Traffic, places: Array, seconds: Array) -> str:
    radius = traffic.radius + traffic.cell
    counts = Counter({mover.name: mover.covers(places, seconds, radius).sum() for mover in traffic.movers})
    return next((name for name, count in counts.most_common(1) if count), "")


def held_up(query: Query, guide: Guide, outcome: Outcome, goal: str) -> BlockedError:
    lattice = query.lattice
    cells = query.start + np.r_[0, np.cumsum(lattice.shifts[outcome.rows])].astype(int)
    reached, ahead = (
        _lifted(lattice.field, cells),
        lattice.field.near(lattice.field.places(cells[-1]), 5 * lattice.field.cell),
    )
    ahead = ahead[guide.by_cell[0, ahead] <= guide.by_cell[0, cells[-1]]]
    times = query.seconds(lattice.ticks[outcome.rows].sum()) + np.arange(0, 4, 0.25)
    name = in_the_way(query.traffic, np.repeat(lattice.field.places(ahead), len(times)), np.tile(times, len(ahead)))
    how = "there is no plan" if outcome.is_exhausted else f"no plan was found in {outcome.expanded:,} states"
    x, y = reached[-1, :2]
    cause = f'"{name}" is in the way' if name else "no behaviour that is turned on gets it farther"
    cure = "change its timing" if name else "make room, or turn on more behaviours"
    return BlockedError(
        f"{how} to reach {goal}, because at x {x:.1f} m, y {y:.1f} m {cause}; "
        f"{cure}{'' if outcome.is_exhausted else ', or raise the Budget'}.",
        reached,
    )
