"""Plays a plan's steps one after another, and fades across each join."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_closing

from ..arrays import Array, mix, ramp, resample, spans
from ..motion.model import Motion, relaxed_details
from ..motion.track import Track
from ..rotations import orthonormal
from .graph import STAND, Edges, Graph
from .takes import Take


@dataclass(frozen=True, eq=False)
class Strides:
    """A walk as seen from its own track, which has yet to be laid in the world."""

    local: Motion
    ankles: Array  # (frame, side, xyz): where the legs are to put them
    steps: Track  # from each frame to the next

    def at(self, frames: Array, rate: float) -> "Strides":
        track = Track(0j, 0.0).after(self.steps)
        track = Track(resample(track.places, frames), resample(track.headings, frames))
        return Strides(self.local.at(frames, rate), resample(self.ankles, frames), track.steps())


@dataclass(frozen=True)
class Join:
    frame: float
    leaves: tuple[Take, int]  # and its frame
    enters: tuple[Take, int]


def join(graph: Graph, edges: Edges) -> tuple[Strides, Array, list[Join]]:
    """Also the frame at which each edge begins and the last one ends."""
    takes = [graph.takes[number] for number in edges.take]
    strides, times = join_frames(list(zip(takes, edges.first, edges.last, strict=True)), graph.half_window)
    rows = 1 + np.flatnonzero((edges.take[1:] != edges.take[:-1]) | (edges.first[1:] != edges.last[:-1]))
    joins = [
        Join(times[row], (takes[row - 1], edges.last[row - 1]), (takes[row], edges.first[row]))
        for row in rows
        if edges.source[row] != STAND
    ]
    return strides, times, joins


def join_frames(pieces: list[tuple[Take, int, int]], half: int) -> tuple[Strides, Array]:
    """Of (take, first, last), fading over `half` frames either side. Also where each begins and the last ends."""
    times, model = np.r_[0, np.cumsum([last - first for _, first, last in pieces])], pieces[0][0]
    plays_on = [a[0] is b[0] and a[2] == b[1] for a, b in pairwise(pieces)]
    rows, count = np.flatnonzero(~np.array([False, *plays_on])), times[-1] + 1
    root, turns, contacts, ankles = (
        np.zeros((count, *each.shape[1:]))
        for each in (model.local.root, model.local.turns, model.local.contacts, model.ankles)
    )
    moves, spins = np.zeros(count, complex), np.zeros(count)
    relaxed = model.character.stance.turns
    riders = sorted({bone for take, _, _ in pieces for bone in take.local.details})
    details = np.zeros((count, len(riders), 3, 3))
    has_offsets = any(take.local.offsets is not None for take, _, _ in pieces)
    offsets = np.zeros((count, *model.local.skeleton.links.shape)) if has_offsets else None
    for row, end in zip(rows, [*times[rows[1:]], times[-1]], strict=True):
        take, first, _ = pieces[row]
        frames = np.arange(max(times[row] - half, 0), min(end + half + 1, count))
        own = frames - times[row] + first
        shares = ramp(frames, times[row] - half - 0.5, times[row] + half + 0.5) if row else np.ones(len(frames))
        steps, is_inside = take.track.steps()[np.clip(own, 0, len(take) - 2)], (own >= 0) & (own < len(take))
        inner = np.clip(own, 0, len(take) - 1)
        for result, values in (
            (root, take.local.root), (turns, take.local.turns), (contacts, take.local.contacts), (ankles, take.ankles),
        ):  # fmt: skip
            played = values[inner] * 1.0
            if result is not contacts and not is_inside.all():  # a window may overhang its take by a frame or two
                played[~is_inside] += (
                    played[~is_inside] - values[np.clip(2 * inner - own, 0, len(take) - 1)[~is_inside]]
                )
            result[frames] = mix(result[frames], played, shares.reshape(-1, *[1] * (values.ndim - 1)))
        if riders or has_offsets:
            shown = take.local.take(inner)
            details[frames] = mix(details[frames], relaxed_details(shown, riders, relaxed), shares[:, None, None, None])
            if offsets is not None:
                offsets[frames] = mix(offsets[frames], shown.all_offsets(), shares[:, None, None])
        moves[frames] = mix(moves[frames], steps.places, shares)
        spins[frames] = mix(spins[frames], steps.headings, shares)
    contacts = _tidy(contacts > 0.5, model.local.rate * model.character.tempo)
    local = replace(
        model.local,
        root=root,
        turns=orthonormal(turns),
        contacts=contacts,
        offsets=offsets,
        details=dict(zip(riders, orthonormal(details).swapaxes(0, 1), strict=True)),
    )
    return Strides(local, ankles, Track(moves[:-1], spins[:-1])), times


def _tidy(contacts: Array, second: float) -> Array:
    """A fade can leave a contact in two, or a walk with a frame on neither foot."""
    contacts = contacts | binary_closing(contacts, np.ones((max(round(0.12 * second), 2), 1)))
    for side in range(2):
        for start, stop in spans(contacts[:, side]):
            contacts[start:stop, side] = stop - start > 0.05 * second or start == 0 or stop == len(contacts)
    return contacts
