"""Takes from the footprint solver for the behaviours that are more than walking."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, mix, ramp, spans
from ..character.model import Character
from ..footprints.footfalls import prints_along
from ..footprints.layout import beside
from ..footprints.pace import Paces, natural_paces, standing_width
from ..footprints.prints import Gait, Prints
from ..footprints.solve import solve
from ..footprints.standing import standing_pose
from ..footprints.stepping import body_track, efforts
from ..footprints.style import Style
from ..footprints.timing import land_at, natural_timing
from ..ik.legs import ankles_of, move_ankles
from ..motion.model import Motion
from ..motion.planting import Floors, plant_steadily
from ..motion.track import Track, as_points
from ..motion_graph.generated import generated_take, pivot_prints
from ..motion_graph.labelling import cuts_of
from ..motion_graph.takes import Take
from ..rotations import orthonormal, pitch, roll, yaw
from ..world.terrain import FlatGround
from .kinds import State

DUCK_STEPS = (2, 4), (5, 6), (8, 10)  # the cuts between which it gets down, stays down and gets up


def _solved(prints: Prints, character: Character, style: Style, rate: float) -> Motion:
    return solve(prints, character, style, FlatGround(), rate).motion


def other_footed_stops(character: Character, style: Style, rate: float) -> list[Take]:
    """The graph's turning stops begin on one foot, and a plan may arrive on either."""
    sequences = pivot_prints(character, natural_paces(character, style), 5.6)
    return [generated_take(name, character, _solved(prints, character, style, rate)) for name, prints in sequences]


def standing_moves(character: Character, style: Style, rate: float, reach: float) -> Iterator[tuple[str, Take]]:
    """To the left, or ahead and back. A shuffle goes as far as `reach`."""
    for angle in np.radians([22.5, 45, 90, 179]):
        yield "Turn on the Spot", steps_to(character, style, rate, Track(0j, angle))
    for way in (1, 0.5j, -0.5):
        yield "Shuffle", steps_to(character, style, rate, Track(reach * way, 0.0))


def steps_to(character: Character, style: Style, rate: float, end: Track) -> Take:
    """From standing at the origin to standing nearby, in whichever way takes fewer steps."""
    paces, line = natural_paces(character, style), np.array([0j, end.places])
    ways = (False, True)[: 1 + (abs(end.places) > 0.5 * character.leg)]
    tracks = (body_track(line, 0.0, end.headings, character.leg, faces_ahead) for faces_ahead in ways)
    track = min(tracks, key=lambda each: efforts(each, character, paces[Gait.WALK])[-1])
    prints = prints_along(track, character, paces, staggers=False)
    return generated_take("Steps", character, _solved(prints, character, style, rate))


@dataclass(frozen=True)
class _Sill(FlatGround):
    middle: float
    size: float

    def heights(self, points: Array) -> Array:
        return 0.17 * self.size * (np.abs(points[..., 0] - self.middle) < 0.16 * self.size)

    tops = heights


def step_over(character: Character, style: Style, rate: float) -> Take:
    """A long step across something low, which the feet clear by themselves."""
    paces = natural_paces(character, style)
    lengths = np.array([0.7, 1, 0.9, 1.12, 0.9, 1, 0.7]) * paces[Gait.WALK].step
    prints = _in_line(character, paces, [(length, Gait.WALK) for length in lengths])
    sill = _Sill(float(lengths.sum() / 2), character.size)
    return generated_take("Step over", character, solve(prints, character, style, sill, rate).motion)


def idle(character: Character, style: Style, rate: float) -> Take:
    """It breathes, shifts its weight and glances aside."""
    phases = np.linspace(0, 2 * np.pi, round(9 * character.tempo * rate))
    motion, stance = standing_pose(character, style).at(0 * phases, rate), character.stance
    ankles, shift = ankles_of(character, motion.heads()), np.sin(phases) ** 3
    motion.root[:] += np.column_stack([0 * shift, 0.022 * shift, -0.004 * shift**2]) * character.leg
    trunk = np.setdiff1d(np.arange(1, len(stance.figure)), stance.legs)
    motion.turns[:, trunk] = (roll(0.015 * shift) @ pitch(0.007 * np.sin(3 * phases)))[:, None] @ motion.turns[:, trunk]
    if stance.head >= 0:
        motion.turns[:, stance.head] = yaw(0.2 * np.sin(2 * phases) ** 5) @ motion.turns[:, stance.head]
    move_ankles(character, motion, ankles)
    return generated_take("Idle", character, motion)


def _in_line(
    character: Character, paces: Paces, steps: list[tuple[float, Gait]], spread: Array | float = 1.0
) -> Prints:
    """Timed prints along +X for these lengths, from standing to standing."""
    lengths, gaits = np.transpose([(0, Gait.WALK)] * 2 + steps + [(0, Gait.WALK)])
    widths = np.where(lengths > 0, [paces[Gait(gait)].width for gait in gaits.astype(int)], standing_width(character))
    sides = np.arange(len(lengths)) % 2
    prints = beside(as_points(np.cumsum(lengths)), 0 * lengths, sides, widths * spread, gaits.astype(int))
    return natural_timing(prints, character, paces)


def duck(character: Character, style: Style, rate: float) -> Take:
    """The same prints walked upright and bent double, faded from one to the other and back."""
    paces = natural_paces(character, style)
    step = paces[Gait.WALK].step
    lengths = [0.7, 1, 1, 0.9, *[0.72] * 5, 0.9, 1, 1, 0.7]
    spread = np.r_[1, 1, np.interp(lengths, [0.72, 0.9], [1.45, 1]), 1]
    prints = _in_line(character, paces, [(step * length, Gait.WALK) for length in lengths], spread)
    bent = replace(style, crouch=1.25, lean=0.8, bounce=0.3, arm_swing=0.4, posture=-0.5, step_height=0.8)
    high, low = (_solved(prints, character, each, rate) for each in (style, bent))
    cuts, frames = cuts_of(high.contacts)[:, 0], np.arange(len(high))
    (down, _, up) = cuts[np.array(DUCK_STEPS)]
    shares = ramp(frames, *down) * ramp(frames, *up[::-1])
    root, turns = mix(high.root, low.root, shares[:, None]), mix(high.turns, low.turns, shares[:, None, None, None])
    motion = replace(high, root=root, turns=orthonormal(turns))
    ankles = [ankles_of(character, each.heads()) for each in (high, low)]
    move_ankles(character, motion, mix(ankles[0], ankles[1], shares[:, None, None]))
    return generated_take("Duck", character, on_level_ground(character, motion))


def jump(character: Character, style: Style, rate: float, state: State) -> Take:
    """A leap from one foot to the other, with the knees drawn up."""
    paces = natural_paces(character, style)
    walk, run = paces[Gait.WALK].step, paces[Gait.RUN].step
    if state == State.WALK:
        steps = [(0.7 * walk, Gait.WALK), *[(walk, Gait.WALK)] * 2, (1.15 * walk, Gait.WALK)]
        steps += [(1.75 * character.leg, Gait.RUN), *steps[::-1]]
    else:
        steps = [(walk, Gait.WALK), (0.8 * run, Gait.RUN), *[(run, Gait.RUN)] * 3]
        steps += [(2.9 * character.leg, Gait.RUN), *steps[::-1]]
    prints = _in_line(character, paces, steps)
    if state == State.WALK:  # a walker takes longer to push off
        row = int(prints.flight_before.argmax())
        prints = land_at(prints, row, prints.land[row] + 0.09 * character.tempo, row - 1)
    motion = _solved(prints, character, style, rate)
    flights = spans(~motion.contacts.any(axis=1))
    start, stop = flights[np.diff(flights).argmax()]
    ankles, frames = ankles_of(character, motion.heads()), np.arange(len(motion))
    tucked = (0.68 if state == State.WALK else 0.55) * character.leg  # a walker's leap leaves little time for it
    for side in range(2):
        first, last = next(swing for swing in spans(~motion.contacts[:, side]) if swing[0] <= start < swing[1])
        middle, ease = (start + stop) / 2, 0.3 * character.tempo * rate
        tuck = ramp(frames, first - 1, min(first + ease, middle)) * ramp(frames, last, max(last - ease, middle))
        tuck *= ramp(np.abs(frames - middle), (stop - start) / 2 + ease, 0.2 * (stop - start))
        ankles[:, side, 2] += tuck * np.maximum(motion.root[:, 2] - tucked - ankles[:, side, 2], 0)
    move_ankles(character, motion, ankles)
    return generated_take("Jump", character, motion)


def on_level_ground(character: Character, motion: Motion) -> Motion:
    return plant_steadily(character, motion, Floors.level(character, motion))
