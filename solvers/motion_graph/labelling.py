"""Labels the stretches of a clip, and finds the moments at which its steps can be cut apart."""

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening, maximum_filter1d

from ..arrays import Array, smooth, spans
from ..character.model import REFERENCE_LEG
from ..motion.model import Motion
from ..motion.track import Track
from .labels import Label, Stretch

# On a body of reference size.
STANDING = 0.22  # metres per second
TURNING = np.radians(17)  # per second
_LONGEST_STRIDE_FLIGHT = 0.3  # seconds


def cuts_of(contacts: Array) -> Array:
    """(cut, frame/side): the middle of each time that one foot alone is down, and which foot that is."""
    found = [
        ((start + stop - 1) // 2, side)
        for side in range(2)
        for start, stop in spans(contacts[:, side] & ~contacts[:, 1 - side])
        if start > 0 and stop < len(contacts)
    ]
    return np.array(sorted(found), dtype=int).reshape(-1, 2)


def frame_labels(stretches: list[Stretch], seconds: Array) -> Array:
    """The label at each of these times."""
    ordered = sorted(stretches, key=lambda stretch: stretch.start) or [Stretch(0, Label.UNUSED)]
    rows = np.searchsorted([stretch.start for stretch in ordered], seconds + 1e-6, side="right") - 1
    return np.array([stretch.label for stretch in ordered])[np.maximum(rows, 0)]


def find_stretches(motion: Motion, track: Track, leg: float, chest: int) -> list[Stretch]:
    tempo, contacts = np.sqrt(leg / REFERENCE_LEG), motion.contacts
    second = tempo * motion.rate  # frames
    velocity = np.gradient(track.places) * np.exp(-1j * track.headings) * motion.rate / tempo
    speeds, spins = np.abs(velocity), np.abs(smooth(np.gradient(track.headings), 0.15 * second)) * second

    def widened(mask: Array, seconds: float) -> Array:
        return binary_dilation(mask, np.ones(2 * round(seconds * second) + 1))

    flying, leaping = ~contacts.any(axis=1), np.zeros(len(motion), dtype=bool)
    flights = np.diff(spans(flying)).ravel()
    # Some runs bound, and then every flight is long.
    longest = max(_LONGEST_STRIDE_FLIGHT * second, 1.3 * np.median(flights) if len(flights) > 4 else 0)
    for start, stop in spans(flying):
        before, after = contacts[max(start - 2, 0)], contacts[min(stop + 1, len(motion) - 1)]
        hops = start > 1 and stop < len(motion) - 1 and (before & after).any() and stop - start > 0.1 * second
        leaping[start:stop] = hops or stop - start > longest
    running = (smooth(flying, 0.2 * second) > 0.06) & (speeds > 1.6) | (speeds > 2.4)
    heights = motion.root[:, 2] - motion.heads()[..., 2].min(axis=1)
    stooped = (heights < 0.62 * leg) | (motion.turns[:, chest, 2, 2] < 0.55)
    crabbing = (speeds > 0.3) & (velocity.real < 0.3 * speeds) & (spins < 2 * TURNING)
    crabbing = binary_opening(crabbing, np.ones(max(round(0.4 * second), 1)))
    standing = contacts.all(axis=1) & (speeds < STANDING) & (spins < 2 * TURNING)
    inside = binary_opening(standing, np.ones(round(0.4 * second)))
    for start, stop in spans(standing):
        inside[start:stop] |= start == 0 or stop == len(motion)

    labels, cuts = np.full(len(motion), Label.STRAIGHT), cuts_of(contacts)[:, 0]
    for start, stop in zip([0, *cuts], [*cuts, len(motion)], strict=True):
        if stop > start:
            turns = abs(track.headings[stop - 1] - track.headings[start]) / (stop - start) * second > TURNING
            labels[start:stop] = (
                Label.RUN if running[start:stop].mean() > 0.5 else Label.TURN if turns else Label.STRAIGHT
            )
    # A start lasts until the body is under way and no longer pivoting, and a stop likewise.
    under_way = (speeds > np.minimum(0.62 * maximum_filter1d(speeds, 2 * round(1.5 * second) + 1), 1.5)) & (
        speeds > 0.3
    )
    cuts = cuts[under_way[cuts] & (spins[cuts] < 3 * TURNING)]
    for start, stop in spans(inside):
        labels[start:stop], rest = Label.IDLE, round(0.25 * second)
        if (cuts < start).any():
            labels[
                cuts[cuts < start].max() : min(start + 2 * rest, (start + stop) // 2 if stop < len(motion) else stop)
            ] = Label.STOP
        elif start > 0:
            labels[:start] = Label.UNUSED
    for start, stop in spans(inside):
        if stop < len(motion):
            end = cuts[cuts >= stop].min(initial=len(motion))
            halts = inside[stop:end].any() or end == len(motion)
            until = stop + int(inside[stop:].argmax()) if inside[stop:end].any() else end
            first = max(stop - round(0.25 * second), (start + stop) // 2 if start else 0)
            labels[first:until] = Label.UNUSED if halts else Label.START
    labels[widened(stooped | crabbing, 0.3)] = Label.UNUSED
    labels[(labels != Label.RUN) & widened(_is_gesturing(motion, second), 0.3)] = Label.UNUSED
    if len(cuts_of(contacts)) < 2:
        labels[np.isin(labels, (Label.STRAIGHT, Label.TURN))] = Label.UNUSED
    labels[widened(leaping & ~widened(stooped & (heights < 0.3 * leg), 0.5), 0.5)] = Label.JUMP
    return [Stretch(frame / motion.rate, Label(labels[frame])) for frame in np.flatnonzero(np.diff(labels, prepend=-1))]


def _is_gesturing(motion: Motion, second: float) -> Array:
    """(frame): an arm stays raised, as in a push or a punch."""
    arms = [part for part, kind in enumerate(motion.skeleton.names) if kind == "upper_arm"]
    return (smooth(motion.turns[:, arms, 2, 2], 0.25 * second) < 0.45).any(axis=1)
