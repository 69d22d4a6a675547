"""A run along a way whose bends are too tight for the graph's running steps.

The line is eased as far as the walls allow, and the speed at each place is what its bend allows. A runner keeps the
rhythm and shortens the steps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import UP, Array, mix, ramp, smooth
from ..footprints.layout import beside
from ..footprints.linking import Stride, ends_of, gait_at
from ..footprints.pace import Paces, natural_paces, nearest_paces, standing_width
from ..footprints.prints import Gait, Prints
from ..footprints.solve import solve
from ..footprints.stepping import body_track
from ..footprints.timing import natural_timing
from ..motion.model import Motion
from ..motion.poses import stride_distances
from ..motion.track import Track, as_places, as_points, lengths_along
from ..world.terrain import FlatGround
from .guide import Walls
from .walks import Request

# In legs.
_SHORTEST = 5.0  # way that is run
_SPACING = 0.12
_ROOM = 0.56  # from the line to the walls, where there is that much
_SHORTEST_STEP = 0.55

_EASINGS = 14
_STIFFNESS = 900.0  # of the line, beside its pull to where it was
_SWERVING = 4.3  # m/s² to the side
_GATHERING = 2.6  # m/s² ahead
_SLOWEST = 2.1  # metres per second on a body of reference size, in a bend
_SETTING_OFF = 0.9  # likewise, over the first and the last step
_TIGHT = 0.85  # of its speed: a bend that allows less is too tight for the graph
_TURN_PER_STEP = np.radians(55)
_ON_THE_SPOT = np.radians(38)  # a first or last step that turns more is walked
_RUN_OUT = 4  # steps past an end in mid-stride
_OUTWARD = 0.045  # seconds²: the feet land this far outside the line for each m/s² of swerve


@dataclass(frozen=True, eq=False)
class Dash:
    request: Request
    lines: list[Array]  # places, from each stop to the next
    walls: Walls

    @property
    def is_called_for(self) -> bool:
        request = self.request
        if request.gait != Gait.RUN or request.length < _SHORTEST * request.character.leg:
            return False
        return bool(self._bend_speeds(np.concatenate(self._even)).min() < _TIGHT * self._paces[Gait.RUN].speed)

    def motion(self, haste: float) -> tuple[Motion, int]:
        """Returns the run over the plane z = 0, and the row on which it is on the goal. `haste` is for the bends."""
        request = self.request
        character = request.character
        prints, begins = self._prints(haste)
        motion = solve(prints, character, request.style, FlatGround(), request.rate).motion
        if request.is_moving:
            poses = request.entrance.poses.moved(np.eye(3), -request.entrance.floor(character) * UP)
            times = np.arange(len(motion) - 1) / request.rate
            is_near = (times > prints.land[begins - 1]) & (times < prints.land[begins + 2])
            first = int(np.where(is_near, stride_distances(character, poses, motion), np.inf).argmin()) + 1
            motion = motion.take(slice(first, None))
        if not request.ending.speed:
            return motion, len(motion) - 1
        late = max(len(motion) - round((_RUN_OUT + 4) * self._paces[Gait.WALK].period * request.rate), 1)
        return motion, late + int(np.abs(as_places(motion.root[late:]) - self.lines[-1][-1]).argmin())

    @cached_property
    def _paces(self) -> Paces:
        request = self.request
        return natural_paces(request.character, request.style, Gait.RUN, request.speed)

    @cached_property
    def _even(self) -> list[Array]:
        """The lines at an even spacing. Each but the first is without its first place."""
        found = []
        for at, line in enumerate(self.lines):
            along = lengths_along(line)
            count = int(along[-1] / (_SPACING * self.request.character.leg)) + 2
            found.append(np.interp(np.linspace(0, along[-1], count), along, line)[bool(at) :])
        return found

    @cached_property
    def _eased(self) -> Array:
        """The line with the least bending that keeps its stops, and its room from the walls."""
        request = self.request
        line = np.concatenate(self._even)
        room = _ROOM * request.character.leg
        is_pinned = np.zeros(len(line), dtype=bool)
        is_pinned[np.r_[0, np.cumsum([len(each) for each in self._even]) - 1]] = True
        is_pinned[1] |= request.is_moving
        is_pinned[-2] |= bool(request.ending.speed) and not np.isnan(request.ending.heading)
        bands = _STIFFNESS * np.outer([6.0, -4.0, 1.0], np.ones(len(line)))
        bands[0, [0, 1, -2, -1]] = _STIFFNESS * np.array([1, 5, 5, 1])
        bands[1, [0, -2]] = -2 * _STIFFNESS
        for _ in range(_EASINGS):
            distances, ways = self.walls.distances(line, 1.5 * room)
            pushes = np.clip(room - distances, 0, 0.15 * room) * ways * ~is_pinned
            weights = np.where(is_pinned, 1e8, 1 + 25 * ramp(distances, 1.2 * room, 0.7 * room))
            pulled = bands + np.outer([1, 0, 0], weights)
            line = as_places(solveh_banded(pulled, as_points(line + pushes) * weights[:, None], lower=True))
        return line

    def _bends(self, line: Array) -> Array:
        """Returns the radians per metre to the left, as a stride feels them."""
        moves = np.gradient(line)
        return smooth(np.gradient(np.unwrap(np.angle(moves))) / np.maximum(np.abs(moves), 1e-6), 0.3 / _SPACING)

    def _bend_speeds(self, line: Array) -> Array:
        return np.sqrt(_SWERVING / np.maximum(np.abs(self._bends(line)), 1e-6))

    def _speeds(self, along: Array, haste: float, first: float) -> Array:
        request = self.request
        tempo = request.character.tempo
        cruise = self._paces[Gait.RUN].speed
        most = np.minimum(np.maximum(haste * self._bend_speeds(self._eased), haste * _SLOWEST * tempo), cruise)
        most[[0, -1]] = np.maximum([first, request.ending.speed], _SETTING_OFF * tempo)
        reach = 2 * _GATHERING * along
        rising = np.minimum.accumulate(most**2 - reach) + reach
        falling = np.minimum.accumulate((most**2 + reach)[::-1])[::-1] - reach
        # It cannot brake at once for a bend that it begins in.
        return np.sqrt(np.maximum(np.minimum(rising, falling), first**2 - 1.5 * reach))

    def _prints(self, haste: float) -> tuple[Prints, int]:
        """Returns them timed, and the row of the one that it begins on."""
        request = self.request
        character = request.character
        ending = request.ending
        paces = self._paces
        run = paces[Gait.RUN]
        line = self._eased
        start = request.entrance.stand(character)
        stride = Stride.standing(character, as_points(start.places), start.headings)
        if request.is_moving:
            stride = Stride.of(character, request.entrance.poses, 1)
            if gait_at(character, stride.speed) == Gait.WALK:
                paces = paces | {Gait.WALK: nearest_paces(character, request.style, Gait.WALK, stride.speed)[Gait.WALK]}
        along = lengths_along(line)
        speeds = self._speeds(along, haste, stride.speed)
        last = float(np.nan_to_num(ending.heading, nan=np.angle(line[-1] - line[-2])))
        track = body_track(line, start.headings, last, character.leg, faces_ahead=True)
        heads = ends_of(character, stride, paces, 1)
        opens_right = track.headings[len(track) // 8] < track.headings[0] - 0.1
        head = min(heads, key=lambda each: each.prints.sides[0] != opens_right)
        head.prints.positions[:, 2] = 0

        moves = track.steps()
        done = np.r_[0, np.cumsum(np.abs(moves.places))]
        lengths = np.maximum(np.interp(done[1:], along, speeds) * run.period, _SHORTEST_STEP * character.leg)
        effort = np.r_[0, np.cumsum(np.hypot(np.abs(moves.places) / lengths, moves.headings / _TURN_PER_STEP) + 1e-9)]
        ahead = ((head.centre - line[0]) * np.exp(-1j * start.headings)).real * request.is_moving
        begun = ahead / lengths[0]
        marks = np.linspace(begun, effort[-1], max(round(effort[-1] - begun + 0.2), 2) + 1)
        rows = np.interp(marks, effort, np.arange(len(effort)))
        stands = track.at(rows)
        turns = np.abs(np.diff(stands.headings))
        stands = stands[1:]
        swerves = np.interp(np.interp(rows[1:], np.arange(len(done)), done), along, self._bends(line) * speeds**2)
        swerves[-1] = 0
        places = stands.places - 1j * np.exp(1j * stands.headings) * _OUTWARD * swerves.clip(-_SWERVING, _SWERVING)
        gaits = np.full(len(places), Gait.RUN)
        is_turning = turns > _ON_THE_SPOT
        gaits[: np.argmin(is_turning) * (not request.is_moving)] = Gait.WALK
        if request.is_moving:
            gaits[0] = gait_at(character, stride.speed)
        last_gait = gait_at(character, ending.speed)
        if last_gait == Gait.WALK:
            gaits[len(gaits) - max(int(np.argmin(is_turning[::-1])), 1) :] = Gait.WALK
        beyond = np.arange(1, _RUN_OUT + 1) * ending.speed * paces[last_gait].period if ending.speed else np.zeros(1)
        stands = Track(
            np.r_[places, places[-1] + beyond * np.exp(1j * last)], np.pad(stands.headings, (0, len(beyond)), "edge")
        )
        gaits = np.r_[gaits, np.full(len(beyond), last_gait)]
        widths = mix(run.width, standing_width(character), gaits == Gait.WALK)
        widths[: len(turns)] += 0.3 * character.soles[0].length * np.minimum(turns, np.r_[turns[1:], 0])
        sides = (head.prints.sides[-1] + 1 + np.arange(len(gaits))) % 2
        prints = head.prints.followed_by(beside(as_points(stands.places), stands.headings, sides, widths, gaits))
        return natural_timing(prints, character, paces), len(head.prints) - 1
