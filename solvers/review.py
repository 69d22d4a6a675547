"""Finds the faults that an animator looks for in any motion. Frames count from the first that was looked at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import binary_closing, percentile_filter

from .arrays import Array, norm, spans

_SETTLING = 0.0003  # metres in a frame, on a body of reference size: a sole that falls or rises more is not yet down
_AROUND = 0.4  # seconds either side that a kink is compared with
_HOP = 0.3  # seconds on a body of reference size: no shorter time off the ground is looked into
_JITTER = 0.004  # metres on a body of reference size
_WHITE = 0.65
_TREMBLING = 0.8  # seconds
_FALLING = 0.4  # of gravity: hips that come down no faster are held up by nothing
_FLIP = 1.0  # radians by which a turn changes from one frame to the next
_LIMB = 0.06  # metres from the joint at which its sharpness is given
_QUIET, _OUTLIER, _VIOLENT = 30.0, 3.0, 450.0  # m/s², times what is around it, and m/s²


@dataclass(frozen=True)
class Fault:
    kind: str  # "SLIDE", "SINK", "POP", "COLLISION", "SELF", "SPIN", "TEAR", "FLOAT" or "JITTER"
    first: int
    last: int
    worst: int
    subject: str  # a bone. For a collision it is the object, and for SELF "one bone through another"
    amount: float  # metres, m/s² for a pop, or radians for a spin


@dataclass(frozen=True, eq=False)
class Patch:
    """The skin of one hand or foot that touches the ground on one frame."""

    vertices: Array
    places: Array  # (vertex, xy)
    carried: Array  # likewise: where they were a frame ago, if they have only gone along with the ground
    lowest: float


def slip(before: Patch, after: Patch) -> float:
    """The least that any point between the touching vertices moves. A foot that rolls or pivots has a still one."""
    _, old, new = np.intersect1d(before.vertices, after.vertices, return_indices=True)
    if not len(old):
        return np.nan
    return float(shapely.multipoints(after.carried[new] - before.places[old]).convex_hull.distance(shapely.Point(0, 0)))


def slides(bone: str, patches: Sequence[Patch], limit: float, size: float) -> list[Fault]:
    slips = np.array([slip(patches[at], patches[at + 1]) for at in range(len(patches) - 1)])
    falls, found = -np.diff([each.lowest for each in patches]), []
    for start, stop in spans(np.isfinite(slips)).tolist():
        start, stop = start + int(falls[start] > _SETTLING * size), stop - int(falls[stop - 1] < -_SETTLING * size)
        if (total := float(slips[start:stop].sum())) > limit:
            found.append(Fault("SLIDE", start, stop, start + int(slips[start:stop].argmax()), bone, total))
    return found


def spells(kind: str, amounts: Array, subjects: Sequence[str], is_over: Array) -> list[Fault]:
    """A fault for each run of frames that are over a limit. A gap of a frame or two does not end one."""
    found = []
    for start, stop in spans(is_over | binary_closing(is_over, np.ones(3))).tolist():
        worst = start + int((amounts * is_over)[start:stop].argmax())
        found.append(Fault(kind, start, stop - 1, worst, subjects[worst], float(amounts[worst])))
    return found


def floats(clearances: Array, hips: Array, limit: float, rate: float, tempo: float, gravity: float) -> list[Fault]:
    """Times off the ground that are no flight. The body's clearance and the height of its hips are by frame."""
    found = []
    for start, stop in spans(clearances > limit).tolist():
        if stop - start > max(_HOP * tempo * rate, 3):
            bend = np.polyfit(np.arange(stop - start) / rate, hips[start:stop], 2)[0]
            if 2 * bend > -_FALLING * gravity:
                middle = (start + stop) // 2
                gap = float(np.nan_to_num(np.sort(clearances[start:stop])[middle - start], posinf=0))
                found.append(Fault("FLOAT", start, stop - 1, middle, "The body", gap))
    return found


def pops(points: Array, names: Sequence[str], rate: float) -> list[Fault]:
    """Of (frame, point, xyz): kinks far sharper than the motion around them, or than any that a body can make."""
    if len(points) < 3:
        return []
    # At a high frame rate a kink of the same size has a higher acceleration, and shows no more.
    kinks = np.pad(norm(np.diff(points, 2, axis=0)), ((1, 1), (0, 0))) * rate * min(rate, 30)
    sharpest = kinks.max(axis=1)
    usual = percentile_filter(sharpest, 70, 2 * max(round(_AROUND * rate), 6) + 1, mode="mirror")
    is_over = sharpest > np.minimum(_QUIET + _OUTLIER * usual, _VIOLENT)
    return spells("POP", sharpest, [names[point] for point in kinks.argmax(axis=1)], is_over)


def jitters(points: Array, names: Sequence[str], size: float, rate: float) -> list[Fault]:
    """Of (frame, point, xyz): trembling that lasts. Motion has next to no sixth difference, and an impact is brief."""
    width = 2 * max(round(_TREMBLING * rate / 2), 7) + 1
    if len(points) < width:
        return []
    noise = np.pad(norm(np.diff(points, 6, axis=0)), ((3, 3), (0, 0)), mode="edge") / np.sqrt(924)
    lasting = percentile_filter(noise, 30, (width, 1), mode="mirror")
    kinks = np.pad(norm(np.diff(points, 2, axis=0)), ((1, 1), (0, 0)), mode="edge") / np.sqrt(6)
    # Noise is as large in every difference. A runner's knee, sampled coarsely, is far larger in the second.
    lasting *= lasting > _WHITE * percentile_filter(kinks, 30, (width, 1), mode="mirror")
    worst = lasting.max(axis=1)
    worst *= (lasting > _JITTER * size).sum(axis=1) > 2  # two knees alone have as many kinks on stairs
    return spells("JITTER", worst, [names[point] for point in lasting.argmax(axis=1)], worst > _JITTER * size)


def flips(axes: Array, names: Sequence[str], rate: float, known: Sequence[Fault]) -> list[Fault]:
    """Of (frame, joint, axis, xyz): pops of a bone that only turns, such as the head, which moves no joint far."""
    if len(axes) < 3:
        return []
    kinks = np.pad(norm(np.diff(axes, 2, axis=0)).max(axis=2), ((1, 1), (0, 0)))
    usual = percentile_filter(kinks, 70, (2 * max(round(_AROUND * rate), 6) + 1, 1), mode="mirror")
    kinks *= kinks > _FLIP + 4 * _OUTLIER * usual
    sharpest = kinks.max(axis=1) * _LIMB * rate * min(rate, 30)
    found = spells("POP", sharpest, [names[joint] for joint in kinks.argmax(axis=1)], sharpest > 0)
    return [new for new in found if not any(old.first <= new.last and new.first <= old.last for old in known)]
