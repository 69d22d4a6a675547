"""Hands the steps over risers to the footprint solver, since a level stride fits no staircase."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import binary_dilation

from ..arrays import UP, Array, mix, norm, ramp, spans
from ..character.model import Character
from ..footprints.layout import beside, standing_pair, stations_along
from ..footprints.pace import natural_paces, standing_width
from ..footprints.prints import Gait, Prints
from ..footprints.route import follow
from ..footprints.snapping import EDGE, snap
from ..footprints.solve import solve
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..footprints.timing import retime_rows
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..rotations import orthonormal
from .grounding import Ground, onto_ground, prints_under

_DRIFT = 2.0  # seconds
_SETTLING = 0.5  # seconds after the last landing, on a body of reference size
_MOST_LEAN = 0.07  # in legs: how far the hips go from over the feet, to be on the goal


@dataclass(frozen=True, eq=False)
class Spliced:
    motion: Motion
    frames: Array  # (frame): of the motion that was given
    notes: list[str]

    def passing(self, frame: int, track: Track) -> float:
        """Returns the frame on which it comes to where the given track is on this one. On stairs they drift apart."""
        own = float(np.interp(frame, self.frames, np.arange(len(self.frames))))
        if np.array_equal(self.frames, np.arange(len(track))):
            return own
        rows = np.flatnonzero(np.abs(np.arange(len(self.frames)) - own) < _DRIFT * self.motion.rate)
        return float(rows[np.abs(as_places(self.motion.root[rows]) - track.places[frame]).argmin()])


def _rough(prints: Prints, character: Character, ground: Ground) -> Array:
    """(print): there is a riser under it, or on its foot's way there."""
    reach = prints.frames[..., 0] * 0.55 * character.soles[0].length
    before = np.where(prints.previous < 0, np.arange(len(prints)), prints.previous)
    lines = mix(
        (prints.positions - reach)[before, None], (prints.positions + reach)[:, None], np.linspace(0, 1, 65)[:, None]
    )
    tops = np.maximum(prints.positions[before, 2], prints.positions[:, 2])
    lines[..., 2] = tops[:, None] + 0.45 * character.leg
    heights = ground.terrain.heights(lines)
    jumps = np.abs(np.diff(np.maximum(heights, -1e6), axis=1))
    slope = 0.8 * norm(np.diff(lines[:, :2], axis=1))
    return ((jumps > 0.5 * EDGE * character.leg + slope) & (jumps < 1e5)).any(axis=1)


def over_ground(
    character: Character,
    style: Style,
    flat: Motion,
    track: Track,
    ground: Ground,
    exempt: Array | None = None,
    stops: bool = True,
) -> Spliced:
    """The walk and the solver's motion have the same prints on either side of a flight, and fade across there.

    Steps that land on `exempt` frames stay as they are, like a leap over a trench. `stops` says that it ends standing.
    """
    prints = prints_under(character, flat, ground)
    motion = onto_ground(character, flat, prints)
    rough, rate, count = _rough(prints, character, ground), motion.rate, len(prints)
    if exempt is not None:
        near = binary_dilation(exempt, np.ones(2 * round(0.6 * character.tempo * rate) + 1))
        rough &= ~near[np.clip(np.rint(prints.land * rate).astype(int), 0, len(near) - 1)]
    if stops and rough[-2:].any() and count > 4:
        prints, rough[-3:] = _ending_on_one_tread(prints, track[-1], character, style, ground), True
    rough[[0, 1, -1]] = False
    if not rough.any():
        return Spliced(motion, np.arange(len(motion), dtype=float), [])
    for start, stop in spans(~rough)[1:-1]:
        rough[start:stop] = stop - start < 6
    flights = [(max(start - 1, 1), min(stop, count - 2)) for start, stop in spans(rough)]
    result, knots, fades = prints, [(0.0, 0.0)], []
    for first, last in flights:
        more = len(result) - count
        result, delay = _laid_again(
            result, first + more, last + more, track, knots[-1][0] - knots[-1][1], rate, character, style, ground
        )
        before = knots[-1][0] - knots[-1][1]
        fade_in = prints.land[[first - 1, first]] + before if first > 2 else np.array([0.0, 0.4 * character.tempo])
        fade_out = prints.land[[last + 1, last + 2]] + before + delay if last + 2 < count - 1 else np.array([1e6, 2e6])
        knots += [
            (fade_in[1], fade_in[1] - before),
            (min(fade_out[0], result.land[-1]), min(fade_out[0], result.land[-1]) - before - delay),
        ]
        fades.append((fade_in, fade_out))
    solution = solve(result, character, style, ground.terrain, rate)
    shift = round((knots[-1][0] - knots[-1][1]) * rate)
    times = np.arange(len(motion) + shift) / rate
    knots.append((times[-1] + 1, times[-1] + 1 - shift / rate))
    frames = np.interp(times, *np.transpose(knots)) * rate
    shares = np.max([ramp(times, *rise) * ramp(times, fall[1], fall[0]) for rise, fall in fades], axis=0)
    own, solved = motion.at(frames, rate), solution.motion.at(times * rate, rate)
    blended = replace(
        own,
        root=mix(own.root, solved.root, shares[:, None]),
        turns=orthonormal(mix(own.turns, solved.turns, shares[:, None, None, None])),
        contacts=np.where(shares[:, None] > 0.5, solved.contacts, own.contacts),
    )
    if stops:  # the solver stands over the middle of its feet, and a clip need not
        miss = (own.root[-1] - blended.root[-1]) * (1, 1, 0)
        leaning = ramp(times, result.land[-2], min(result.land[-1] + _SETTLING * character.tempo, times[-1]))
        blended.root[:] += np.outer(leaning, miss) * (norm(miss) < _MOST_LEAN * character.leg)
    ankles = (ankles_of(character, each.heads()) for each in (own, solved))
    move_ankles(character, blended, mix(next(ankles), next(ankles), shares[:, None, None]))
    is_strained = any(np.interp(result.land[row], times, shares) > 0.5 for row in solution.problems)
    note = "Some stairs are more than these legs can take; convert the walk to footprints, and adjust those."
    return Spliced(blended, frames, [note] * is_strained)


def _ending_on_one_tread(prints: Prints, end: Track, character: Character, style: Style, ground: Ground) -> Prints:
    """A clip's stop may leave one foot ahead of the other, and so a step above it."""
    middle = end.places - standing_pose(character, style).root[0, 0] * np.exp(1j * end.headings)
    pair = standing_pair(as_points(middle), end.headings, standing_width(character), prints.sides[-2])
    way = np.vstack([prints.positions[:, :2], as_points(end.places)[:2]])
    pair.positions[:, 2] = ground.levels_along(way, character.leg)[-1]
    pair = replace(snap(pair, character, ground.terrain)[0], land=prints.land[-2:], lift=prints.lift[-2:])
    return prints.take(slice(-2)).followed_by(pair)


def _laid_again(
    prints: Prints,
    first: int,
    last: int,
    track: Track,
    late: float,
    rate: float,
    character: Character,
    style: Style,
    ground: Ground,
) -> tuple[Prints, float]:
    """The prints between these two rows, fitted to the treads. Also how much later the rest then lands."""
    frames = np.arange(len(track))

    def passing(row: int) -> int:
        near = np.abs(frames - (prints.land[row] - late) * rate) < 1.2 * rate * character.tempo
        return int(np.where(near, np.abs(track.places - as_places(prints.positions[row])), np.inf).argmin())

    line = as_points(track.places[passing(first) : max(passing(last), passing(first) + 1) + 1])
    levels = ground.levels_along(as_points(track.places[: passing(first) + len(line)])[:, :2], character.leg)
    line += levels[passing(first) :, None] * UP
    is_run = (prints.gaits[first : last + 2] == Gait.RUN).mean() > 0.7
    gait = Gait.RUN if is_run else Gait.WALK
    paces = natural_paces(character, style)
    route = follow(line, character, ground.terrain)
    stations = stations_along(route, paces[gait].step, character.soles[0].length, 0)
    if (len(stations) + last - first) % 2 == 0:  # the feet must still alternate, so the longest step becomes two
        longest = int(np.diff(stations).argmax()) if len(stations) > 1 else -1
        stations = np.insert(stations, longest + 1, stations[max(longest, 0) : longest + 2].mean())
        for at in (at for at in (longest, longest + 2) if 0 < at < len(stations) - 1):
            heights = route.at(stations[at - 1 : at + 2])[0][:, 2]
            stations[at] = stations[[at - 1, at + 1]].mean() if np.ptp(heights) < EDGE * character.leg else stations[at]
    centres, headings = route.at(stations[1:-1])
    sides = (prints.sides[first] + 1 + np.arange(len(headings))) % 2
    new = snap(
        beside(centres, headings, sides, paces[gait].width, np.full(len(sides), gait)), character, ground.terrain
    )[0]
    ends = snap(prints.take([first, last]), character, ground.terrain)[0]
    joined = prints.take(slice(first)).followed_by(ends.take([0])).followed_by(new).followed_by(ends.take([1]))
    joined = joined.followed_by(prints.take(slice(last + 1, None)))
    after = first + len(new) + 1
    timed = retime_rows(joined, np.arange(first + 1, after + 1), character, paces)
    delay = timed.land[-1] - prints.land[-1]
    nudge = (round(delay * rate) / rate - delay) * (np.arange(len(timed)) >= after)
    return replace(timed, land=timed.land + nudge, lift=timed.lift + nudge), round(delay * rate) / rate
