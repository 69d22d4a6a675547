"""The timing of the prints as signals over time: who carries the weight, and how much of a run or a jump it is."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import Array, dot, ramp, smooth
from ..character.model import Character
from .prints import Prints

_LONG_FLIGHT = 0.16, 0.19  # seconds on a body of reference size

_WAKING = 0.45  # seconds on a body of reference size


@dataclass(frozen=True, eq=False)
class Phase:
    """Where one foot is in its steps, at each sample."""

    rows: Array  # this foot's prints
    visit: Array  # the place in `rows` of the print that it stands on, or has just left
    planted: Array
    swung: Array  # 0 while planted, then rising to 1 over the swing

    @property
    def current(self) -> Array:
        return self.rows[self.visit]

    @property
    def upcoming(self) -> Array:
        return self.rows[np.minimum(self.visit + 1, len(self.rows) - 1)]

    def inside_swing(self, start: float, end: float) -> Array:
        """0 near the ground, and 1 once this share of the swing is clear of both its ends."""
        return ramp(np.minimum(self.swung, 1 - self.swung), start, end)


@dataclass(frozen=True)
class Leap:
    """A flight longer than a running stride's."""

    take_off: float
    landing: float
    launch_speed: float  # upward
    landing_speed: float  # downward
    time_before: float  # on the ground
    time_after: float
    both_feet: bool


class Rhythm:
    def __init__(self, prints: Prints, character: Character, times: Array) -> None:
        self.prints, self.times, self.tempo = prints, times, character.tempo
        self.gravity = character.gravity
        self.interval = float(times[1] - times[0])
        self.phases = [self._phase(prints.of_side(side)) for side in range(2)]
        self.planted = np.stack([phase.planted for phase in self.phases], axis=1)
        self.airborne = ~self.planted.any(axis=1)
        self.load = self._load()

        brief = ramp(prints.held_until - prints.held_from, 0.5 * self.tempo, 0.33 * self.tempo)
        flown = ramp(np.stack([prints.flight_before, prints.flight_after]), 0, 0.05 * self.tempo)
        self.running_prints = np.maximum(flown.max(axis=0) * 0.7, flown.min(axis=0)) * brief * ~prints.paired
        self.running = self.blur(self.per_step(self.running_prints), 0.12)
        # A blur looks ahead and behind, and this keeps it from reaching the two ends, where the body is at rest.
        self.awake = ramp(np.minimum(times - times[0], times[-1] - times), 0, _WAKING * self.tempo)
        self.moving = np.minimum(1.6 * self.blur(~self.planted.all(axis=1), 0.17), 1.0) * self.awake
        rises = np.abs(dot(prints.positions - prints.positions[prints.other], prints.normals)) / character.leg
        stairs = self.per_step(ramp(rises, 0.05, 0.2) * (prints.flight_before == 0))
        self.on_stairs = maximum_filter1d(stairs, 2 * round(0.2 * self.tempo / self.interval) + 1)
        self.leaps = self._leaps()
        self.alighting = self._alighting()

    def blur(self, signal: Array, seconds: float) -> Array:
        """`seconds` is for a body of reference size."""
        return smooth(signal, seconds * self.tempo / self.interval)

    def per_step(self, values: Array) -> Array:
        """One value per print, as a signal that passes through each at its landing."""
        stepped = self.prints.previous >= 0
        if not stepped.any():
            return np.full(len(self.times), values.mean())
        first = self.prints.lift[self.prints.following >= 0].min() - 0.1 * self.tempo
        return np.interp(self.times, np.r_[first, self.prints.land[stepped]], np.r_[values[0], values[stepped]])

    def window(self, start: float, end: float) -> slice:
        return slice(*np.searchsorted(self.times, [start, end]))

    def _phase(self, rows: Array) -> Phase:
        # A landing or a lift that falls on a sample counts as contact, whatever the rounding.
        visit = np.searchsorted(self.prints.held_from[rows], self.times + 1e-5, side="right") - 1
        lift = self.prints.held_until[rows][visit]
        planted = self.times <= lift + 1e-5
        swung = np.zeros(len(self.times))
        air = ~planted
        swung[air] = (self.times[air] - lift[air]) / (self.prints.land[rows[visit[air] + 1]] - lift[air])
        return Phase(rows, visit, planted, swung)

    def _load(self) -> Array:
        """(sample, side): the share of the weight. It passes from foot to foot over each double support."""
        grips = []
        for phase in self.phases:
            since = self.times - self.prints.held_from[phase.current]
            left = self.prints.held_until[phase.current] - self.times
            grip = np.clip(since / self.tempo, 1e-4, 0.3) * np.clip(left / self.tempo, 1e-4, 0.3)
            grips.append(grip * phase.planted)
        load = np.stack(grips, axis=1)
        return load / np.maximum(load.sum(axis=1, keepdims=True), 1e-12)

    def _leaps(self) -> list[Leap]:
        prints = self.prints
        rows = np.flatnonzero(prints.flight_before)
        flights, landings = prints.flight_before[rows], prints.land[rows]
        on_ground = np.r_[np.inf, landings[1:] - flights[1:] - landings[:-1], np.inf]
        climbs = (prints.positions[rows, 2] - prints.positions[rows - 1, 2]) / flights
        return [
            Leap(landing - flight, landing, fall + climb, fall - climb, before, after, bool(prints.paired[row]))
            for row, flight, landing, climb, fall, before, after in zip(
                rows, flights, landings, climbs, self.gravity * flights / 2, on_ground, on_ground[1:], strict=False
            )
            if flight > 0.2 * self.tempo or prints.paired[row]
        ]

    def _alighting(self) -> Array:
        """Rises to 1 about the end of each flight that is longer than a running stride's."""
        prints = self.prints
        shares = ramp(prints.flight_before / self.tempo, *_LONG_FLIGHT)
        signal = np.zeros(len(self.times))
        for landing, share in zip(prints.land[shares > 0], shares[shares > 0], strict=True):
            near = self.window(landing - 0.35 * self.tempo, landing + 0.2 * self.tempo)
            since = (self.times[near] - landing) / self.tempo
            signal[near] = np.maximum(signal[near], share * ramp(since, -0.35, -0.15) * ramp(since, 0.2, 0.06))
        return signal

    def give(self, leg: float, weight: float) -> Array:
        """How far the legs shorten for the crouch before each leap and the landing after it."""
        give = np.zeros(len(self.times))
        for leap in self.leaps:
            for edge, way, speed, room in (
                (leap.take_off, -1, leap.launch_speed, leap.time_before),
                (leap.landing, 1, leap.landing_speed * weight**0.3, leap.time_after),
            ):
                push = min(0.22 * self.tempo, 0.5 * room)
                ease = min(0.5 * self.tempo, room - push)
                depth = np.clip(0.6 * speed * push - 0.06 * leg, 0, 0.36 * leg)
                near = self.window(*sorted((edge, edge + way * (push + ease))))
                away = way * (self.times[near] - edge)
                shape = np.where(away < push, np.sin(np.pi / 2 * away / push), ramp(away, push + ease, push))
                give[near] = np.maximum(give[near], depth * shape)
        return give
