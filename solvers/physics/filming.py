"""Simulates controls in full, and reads off the doll's motion and its footing."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_closing, binary_opening

from ..arrays import Array, norm, smooth, smooth_travel, spans
from ..errors import FootworkError
from ..rotations import orthonormal
from .model import STEP, WEIGHT, Controls, Doll, Footage, Run
from .poses import DollMotion, from_links

_SHUTTER = 1.5  # steps. Keys are far coarser than steps, and would alias an impact
_REEL = 60  # windows in a request
_ASTRAY = 2e-3  # another build of the engine rounds differently, which moves the pelvis by far less than this
_LONGEST_COAST = 6.0  # seconds
_LOADED = 0.2 * WEIGHT
_BEARING = 0.03 * WEIGHT
_ON_ITS_SOLE = 0.2  # the cosine of the most that a foot tips
_SCUFFING = 0.7  # m/s: a foot that is faster than this brushes the ground
_SKID = 0.08  # metres in one contact, from which it is a slip and not the engine's creep
_GRIPPING = 0.1  # m/s
_BRIEFEST = 0.06  # seconds


@dataclass(frozen=True, eq=False)
class Film:
    motion: DollMotion  # by frame
    footage: Footage
    planted: Array  # (frame, side): the feet that have weight on their soles, and do not slip
    slipping: Array  # and those that do


def shoot(doll: Doll, controls: Controls, run: Run, first: int = 0) -> tuple[Footage, int]:
    """Each window starts from its saved state. Also returns the first that does not end in the next one's, or -1."""
    tones = np.outer(np.arange(controls.windows) < controls.limp_from, np.ones(len(doll)))
    requests = [
        ("film", controls.states[:-1][at : at + _REEL], at, controls.offsets[at : at + _REEL + 1], tones[at:][:_REEL])
        for at in range(first, controls.windows, _REEL)
    ]
    footage = Footage.joined([Footage(*answer) for answer in run(requests)])
    strays = np.flatnonzero(np.abs(footage.ends - controls.states[first + 1 :])[:, :7].max(axis=1) > _ASTRAY)
    return footage, first + int(strays[0]) if len(strays) else -1


def coasted(footage: Footage, has_doll: bool, run: Run) -> Footage:
    """Returns it with what follows until all is at rest. The doll is limp, or else takes no part and is not shown."""
    if not has_doll and not len(footage.things):
        return footage
    more = Footage(*run([("coast", footage.ends[-1], (len(footage.links) - 1) // 2, has_doll, _LONGEST_COAST)])[0])
    if not has_doll:
        more = Footage(more.links[:1], more.contacts[:0], more.things, more.ends)
    return Footage.joined([footage, more])


def developed(doll: Doll, footage: Footage, rate: float) -> Film:
    """`rate` is frames in a second of the doll's clock. The last frame may lie a little past the last step."""
    if not (np.isfinite(footage.links).all() and np.isfinite(footage.things).all()):
        raise FootworkError("the simulation blew up; move the body clear of what it starts in, or weaken the pushes.")
    steps = from_links(doll, footage.links)
    samples = np.arange(np.ceil((len(steps) - 1) * STEP * rate - 1e-6) + 1) / rate / STEP
    turns = smooth_travel(steps.turns.reshape(len(steps), -1), _SHUTTER).reshape(steps.turns.shape)
    steps = DollMotion(smooth_travel(steps.root, _SHUTTER), orthonormal(turns))
    rows = np.minimum(samples.round().astype(int), len(steps) - 1)
    planted, slipping = zip(*(_footing(doll, steps, footage, foot) for foot in doll.feet), strict=True)
    return Film(steps.at(samples), footage, np.column_stack(planted)[rows], np.column_stack(slipping)[rows])


def _footing(doll: Doll, steps: DollMotion, footage: Footage, foot: int) -> tuple[Array, Array]:
    """Returns a column of `Film.planted` and one of `Film.slipping`, by step."""
    contacts = footage.contacts[(footage.contacts[:, 1] == foot) & (footage.contacts[:, 4] > 0.5)]
    forces = np.bincount(contacts[:, 0].astype(int), contacts[:, 3], len(steps))
    briefest = round(_BRIEFEST / STEP)
    bearing = smooth(forces, 1) > _BEARING
    bearing[:briefest] |= bearing[:briefest].any() & (np.cumsum(bearing[:briefest]) == 0)
    bearing |= binary_closing(bearing, np.ones(briefest))

    balls = steps.pivots(doll)[:, foot, None] + doll.balls[doll.balls[:, 0] == foot, 1:4] @ steps.turns[
        :, foot
    ].swapaxes(1, 2)
    speeds = smooth(norm(np.gradient(balls[..., :2], axis=0)).min(axis=1), 2) / STEP
    planted = bearing & (steps.turns[:, foot, 2, 2] > _ON_ITS_SOLE) & (speeds < _SCUFFING)
    for start, stop in spans(planted):
        if speeds[start + 2 : stop - 2].sum() * STEP > _SKID:
            planted[start:stop] = speeds[start:stop] < _GRIPPING
    for start, stop in spans(planted):
        planted[start:stop] = stop - start >= briefest or not start or stop == len(steps)
    is_loaded = (smooth(forces, 3) > _LOADED) & ~planted
    return planted, binary_opening(is_loaded, np.ones(2 * briefest))
