"""Reads footprints off existing animation."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import minimum_filter1d

from ..arrays import FORWARD, Array, norm, spans
from ..character.model import Character
from ..errors import FootworkError
from ..motion.contacts import resting, speed_of
from ..rotations import heading_of, rotate
from .checks import longest_walking_step
from .layout import beside, body_line
from .mending import mended
from .pace import standing_width
from .prints import Gait, Prints
from .timing import running_contact

_RESTING = 0.06  # metres per second on a body of reference size
_BRUSHING = 0.2  # seconds: a foot that is down for less, in the middle of one slow step, takes no weight
_SHUFFLE = 0.07  # in legs
_ROLLING = 0.04  # in legs: how far a stiff sole may seem to rise as the real one bends
_STRICTNESS = 0.2  # a foot that skids is not yet on its print, so it is held against this share of the body's speed
_AROUND = 0.15  # seconds on a body of reference size


def _contacts(character: Character, ankles: Array, turns: Array, rate: float) -> Array:
    """Returns (frame, side) contacts where the ground is not known: it is as low as a foot gets around that time."""
    speeds = _STRICTNESS * speed_of(ankles.mean(axis=1), rate)
    found = []
    for side, sole in enumerate(character.soles):
        ends = np.outer([-0.45 * sole.length, sole.tread, 0.5 * sole.length], FORWARD) - sole.ankle
        points = ankles[:, side, None] + rotate(turns[:, side, None], ends)
        heights = points[..., 2].min(axis=1)
        ground = minimum_filter1d(heights, 2 * round(_AROUND * character.tempo * rate) + 1)
        gaps = np.maximum(heights - ground - _ROLLING * character.leg, 0)
        found.append(resting(points, gaps, speeds, character.leg, rate))
    return np.column_stack(found)


def _shuffles(character: Character, ankles: Array, turns: Array, planted: Array, rate: float) -> Iterator[slice]:
    """Small steps and pivots, which are too slow to end a contact: the foot lies flat, and then flat elsewhere."""
    outline = ankles[:, None] + rotate(turns[:, None], np.outer((-0.5, 0.5), (character.soles[0].length, 0, 0)))
    speeds = norm(np.gradient(outline, axis=0)).max(axis=1) * rate
    rests = spans(planted & (speeds < _RESTING * character.tempo) & (turns[:, 2, 2] > 0.9))
    for (_, lifts), (lands, _) in pairwise(rests):
        if planted[lifts:lands].all() and norm(outline[lands] - outline[lifts - 1]).max() > _SHUFFLE * character.leg:
            covered = np.cumsum(speeds[lifts:lands]) / speeds[lifts:lands].sum()
            first, middle, last = lifts + np.searchsorted(covered, (0.1, 0.5, 0.9))
            half = round(0.2 * character.tempo * rate)
            yield slice(max(first, middle - half), min(last, middle + half) + 1)


def prints_from_feet(character: Character, ankles: Array, turns: Array, rate: float) -> Prints:
    """`ankles` is (frame, side, xyz) and `turns` is (frame, side, 3, 3)."""
    contacts = _contacts(character, ankles, turns, rate)
    for side in (0, 1):
        supported = minimum_filter1d(contacts[:, 1 - side], 2 * round(0.06 * character.tempo * rate) + 1)
        for gap in _shuffles(character, ankles[:, side], turns[:, side], contacts[:, side], rate):
            contacts[gap, side] &= ~supported[gap]
        for (lifts, first), (last, lands) in pairwise(spans(~contacts[:, side])):
            if last - first < _BRUSHING * character.tempo * rate and contacts[lifts:lands, 1 - side].all():
                contacts[first:last, side] = False
    prints = prints_of_contacts(character, ankles, turns, contacts, rate)
    if len(prints) < 3 or len(set(prints.sides)) < 2:
        raise FootworkError(
            "its feet take no planted steps, as in a pose or an in-place cycle; use an animation that travels."
        )
    prints = mended(with_start_and_stop(prints, character), character)
    return replace(prints, gaits=prints.gaits_from_timing())


def prints_of_contacts(character: Character, ankles: Array, turns: Array, contacts: Array, rate: float) -> Prints:
    """Each lies where its foot is flattest and stillest."""
    found = []
    for side, sole in enumerate(character.soles):
        speeds = norm(np.gradient(ankles[:, side], axis=0)) * rate
        for start, stop in spans(contacts[:, side]):
            flat = start + int(np.argmin(speeds[start:stop] / character.tempo - turns[start:stop, side, 2, 2]))
            centre = ankles[flat, side] - turns[flat, side] @ sole.ankle
            land, lift = np.clip((start - 0.5, stop - 0.5), 0, len(contacts) - 1) / rate
            found.append((land, lift, side, heading_of(turns[flat, side]), *centre))
    table = np.array(sorted(found)).reshape(-1, 7)
    prints = Prints.untimed(table[:, 4:], table[:, 3], table[:, 2].astype(int), np.full(len(table), Gait.WALK))
    return replace(prints, land=table[:, 0], lift=table[:, 1])


def with_start_and_stop(prints: Prints, character: Character) -> Prints:
    """A clip that starts or ends in mid-stride gets the steps that it takes to get going, and to stop."""

    def mid_stride(a: int, b: int) -> bool:
        apart = norm(prints.positions[a] - prints.positions[b]) > 0.8 * longest_walking_step(character)
        return bool(apart or prints.lift[a] < prints.land[b])

    if mid_stride(*sorted(prints.last_pair)):
        prints = _brought_to_rest(prints, character)
    if mid_stride(0, 1) or prints.sides[0] == prints.sides[1] or prints.land[1] > 0.2 * character.tempo:
        prints = _rewound(_brought_to_rest(_rewound(prints), character))
    return prints


def _rewound(prints: Prints) -> Prints:
    return replace(prints, land=-prints.lift, lift=-prints.land).take(slice(None, None, -1))


def _brought_to_rest(prints: Prints, character: Character) -> Prints:
    """Carries on from the last print in ever shorter steps, to a standing pair."""
    width, tempo = standing_width(character), character.tempo
    centre, heading = body_line(prints, -1, width)
    step = (centre - body_line(prints, -2, width)[0]) * (1, 1, 0)
    period = float(np.clip(prints.land[-1] - prints.land[-2], 0.3 * tempo, 0.5 * tempo))
    speed = float(norm(step)) / period
    count = min(round(speed / tempo), 5) if prints.lift[-2] < prints.land[-1] and speed > 1.8 * tempo else 0
    shares = (np.arange(count + 1, -1, -1) / (count + 1)) ** 0.62  # of the speed, from the last print on
    land = prints.land[-1] + period * np.cumsum(np.r_[0, 1.2 - 0.2 * shares[1:]])
    lift = land + np.minimum(running_contact(np.maximum(speed * shares, 0.1), tempo), 1.35 * period)
    lift[-2:] = land[-1] + 0.6 * tempo
    sides = (prints.sides[-1] + 1 + np.arange(count + 1)) % 2
    centres = centre + np.cumsum(shares[1:])[:, None] * step
    added = beside(centres, np.full(count + 1, heading), sides, width, np.full(count + 1, Gait.WALK))
    # The end of the clip may have cut the last contact short.
    held = replace(prints, lift=np.r_[prints.lift[:-1], max(prints.lift[-1], lift[0])])
    land[-1] = max(land[-1], held.lift[-2] + 0.35 * tempo)
    return held.followed_by(replace(added, land=land[1:], lift=lift[1:]))
