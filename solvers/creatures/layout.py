"""Adds to a creature's prints: along a line, to a point, in a jump or on the spot."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import UP, Array, interpolate, norm, smooth
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.prints import MAX_PRINTS, Gait, Prints
from ..footprints.route import arc_lengths
from ..footprints.style import Style
from ..motion.track import as_places, as_points
from ..rotations import wrap, yaw
from ..world.terrain import NoGround, Terrain
from .barriers import Barrier, Way, way_along
from .checks import FARTHEST_JUMP, HIGHEST_JUMP
from .course import BACKING, Bearing, Course, plan_course, side_speed, slowed_on_slopes, turning_course
from .gaits import natural_speed, require_speed
from .leaping import LEAST_LEAP
from .model import BodyPlan
from .prints import SETTLE, as_prints, as_steps, course_over, footing_on, snap
from .solving import SETTLING, lay
from .stepping import FootStart, Steps, move_foot

# In sizes and beats.
_SAMPLES = 10
_HOP = 2.0  # of a line that is jumped all the way
_CROUCHING = 1.5  # from the last landing until the fore feet leave
_AFTER_FORE = 0.5  # the hind feet leave and land
_TAKE_OFF = 0.3  # from its foremost toe to an edge
_RUNNING = 0.7  # the least Froude number of a leap in stride
_RECOVERING = 3.0  # between two leaps in stride
_LONGEST_LEAP = 3.6
_SHARPEST = np.radians(70)  # it stops before it turns more


def standing(plan: BodyPlan, point: Array, heading: float, terrain: Terrain) -> Prints:
    stands = np.array([leg.stand for leg in plan.legs]) * np.exp(1j * heading)
    legs = np.arange(len(stands))
    prints = Prints.untimed(point + as_points(stands), np.full(len(legs), heading), legs, 0 * legs)
    return snap(replace(prints, lift=prints.lift + SETTLE * plan.beat), plan, terrain)[0]


def last_stride(plan: BodyPlan, course: Course) -> int:
    """Returns the frame on which it begins to slow down for its last stop."""
    speeds = smooth(np.abs(course.velocities), plan.beat * course.rate)
    is_slowing = np.diff(speeds) * course.rate * plan.beat < -0.02 * speeds[1:]
    found = np.flatnonzero(~is_slowing & (speeds[1:] > plan.speed_at(0.01)))
    return int(found[-1]) if len(found) else len(course) - 1


@dataclass(frozen=True, eq=False)
class Layer:
    """Each method returns the prints that it is given with more after them. Their stop may give way to those."""

    character: Character
    style: Style
    terrain: Terrain
    gait: str = "WALK"  # one of `gaits.GAITS`, or "JUMP"
    speed: float = 0.0  # 0 for natural
    aside: float = 0.0  # radians from the way that it goes to the way that it faces
    obstacles: Terrain = field(default_factory=NoGround)  # of which it jumps the low ones

    @property
    def _plan(self) -> BodyPlan:
        return self.character.creature

    @property
    def _rate(self) -> float:
        return _SAMPLES / self._plan.beat

    def _speed(self) -> float:
        plan = self._plan
        require_speed(plan, self.gait, self.speed)
        speed = self.speed or natural_speed(plan, self.gait) * self.style.speed
        if abs(np.sin(self.aside)) > 0.1:
            return min(speed, side_speed(plan) / abs(np.sin(self.aside)), plan.speed_at(BACKING))
        return min(speed, plan.speed_at(BACKING)) if np.cos(self.aside) < 0 else speed

    def end_of(self, prints: Prints) -> tuple[Array, float]:
        """Returns where it stands on its last prints, and its heading."""
        course, floors = course_over(self._plan, prints, self._rate)
        return as_points(course.places[-1]) + floors[-1] * UP, float(course.headings[-1])

    def from_start(self, line: Array) -> Prints:
        """Returns the prints along a line, from a stand on its first point."""
        plan = self._plan
        lengths = arc_lengths(line)
        if lengths[-1] < 0.1 * plan.size:
            raise FootworkError(f"the path is {lengths[-1]:.2f} m long, which is less than a step; make it longer.")
        ahead = interpolate(np.array([0.5 * (plan.span + plan.size)]), lengths, line)[0]
        point = way_along(plan, np.array([line[0], line[0] + 1e-6]), self.terrain, self.obstacles).points[0]
        heading = float(np.angle(as_places(ahead - line[0]))) + self.aside
        return self.along(standing(plan, point, heading, self.terrain), line)

    def on_to(self, prints: Prints, line: Array) -> Prints:
        """Goes to the start of a line, unless it stands about there, and then along it."""
        here = self.end_of(prints)[0]
        is_far = np.logical_or.accumulate(norm((line - here)[:, :2]) > 0.5 * self._plan.size)
        is_far[-1] = True
        return self.along(prints, np.vstack([here, line[is_far]]))

    def along(self, prints: Prints, line: Array, since: float | None = None) -> Prints:
        """With `since`, the prints that land after that second give way, and the line is from there."""
        plan = self._plan
        if arc_lengths(line)[-1] > MAX_PRINTS / len(plan.legs) * 3 * plan.size:
            raise FootworkError(f"it would take over {MAX_PRINTS} footprints; lay it in parts.")
        before, floors = course_over(plan, prints, self._rate)
        cut = len(before) - 1 if since is None else min(round(since * self._rate), len(before) - 1)
        ahead = as_places(line[np.argmax(arc_lengths(line) > min(plan.size, arc_lengths(line)[-1] / 2))])
        if since is None and self.gait != "JUMP" and not prints.flight_before[-len(plan.legs) :].any():
            row = last_stride(plan, before)
            coming = before.places[-1] - before.places[row]
            is_smooth = abs(np.angle((ahead - before.places[-1]) * coming.conjugate())) < _SHARPEST
            is_alike = abs(wrap(before.headings[-1] - np.angle(coming) - self.aside)) < _SHARPEST
            cut = row if is_smooth and is_alike else cut
        rest = slice(cut, None if since is None else cut + 1)
        way = way_along(
            plan,
            np.vstack([as_points(before.places[rest]) + np.outer(floors[rest], UP), line]),
            self.terrain,
            self.obstacles,
        )
        if self.gait == "JUMP":
            return self._hopped(prints, way)
        velocity = before.velocities[cut] * (cut < len(before) - 1)
        start = Bearing(before.places[cut], before.headings[cut] - self.aside, velocity)
        course = plan_course(plan, as_places(way.points), start, self._speed(), None, self._rate)
        if not way.barriers:
            course = slowed_on_slopes(plan, course, np.interp(course.distances, way.distances, way.points[:, 2]))
        gone = course.distances * way.distances[-1] / max(course.distances[-1], 1e-9)
        leaps: list[tuple[int, int]] = []
        for barrier in way.barriers:
            leap = self._leap(course, gone, barrier)
            if leap is None or (leaps and leap[0] - leaps[-1][1] < _RECOVERING * _SAMPLES):
                return self._stopped_at(prints, way, barrier, cut / self._rate)
            leaps.append(leap)
        course = replace(course, headings=course.headings + self.aside)
        return self._continued(prints, cut, course, np.interp(gone, way.distances, way.points[:, 2]), leaps)

    def to(self, prints: Prints, point: Array, keeps_heading: bool) -> Prints:
        here, heading = self.end_of(prints)
        toward = float(np.angle(as_places(point - here)))
        if self.gait == "JUMP":
            return self._jumped(prints, point, heading if keeps_heading else toward)
        layer = replace(self, aside=float(wrap(np.array(heading - toward)))) if keeps_heading else self
        return layer.along(prints, np.array([here, point]))

    def turned(self, prints: Prints, angle: float) -> Prints:
        before, floors = course_over(self._plan, prints, self._rate)
        course = turning_course(self._plan, Bearing(before.places[-1], before.headings[-1]), angle, self._rate)
        return replace(self, gait="WALK")._continued(
            prints, len(before) - 1, course, np.full(len(course), floors[-1]), []
        )

    def _leap(self, course: Course, gone: Array, barrier: Barrier) -> tuple[int, int] | None:
        """Returns the frames of a leap over it in stride, if it is fast enough there."""
        plan = self._plan
        room = 0.25 * plan.span + 0.15 * plan.size + 0.5 * barrier.height
        first, last = np.interp([barrier.near - room, barrier.far + room], gone, np.arange(len(gone)))
        seconds = max(np.sqrt(8 * barrier.height / self.character.gravity), 1.2 * LEAST_LEAP * plan.beat)
        extra = max(seconds * self._rate - (last - first), 0) / 2
        first, last = int(first - extra), int(last + extra) + 1
        is_inside = first > 2 * _SAMPLES and last < len(course) and last - first < _LONGEST_LEAP * _SAMPLES
        if not is_inside or barrier.height > HIGHEST_JUMP * plan.size:
            return None
        return (first, last) if np.abs(course.velocities[first:last]).min() > plan.speed_at(_RUNNING) else None

    def _ends_of_jump(self, way: Way, barrier: Barrier) -> tuple[float, float]:
        """Returns how far along the way it stands before it, and after it."""
        plan = self._plan
        room = _TAKE_OFF * plan.size
        ahead = max(leg.stand.real + leg.ends[1] for leg in plan.legs)
        behind = max(-leg.stand.real - leg.ends[0] for leg in plan.legs)
        return max(barrier.near - ahead - room - 0.5 * barrier.height, 0), barrier.far + behind + room

    def _stopped_at(self, prints: Prints, way: Way, barrier: Barrier, since: float) -> Prints:
        near, far = self._ends_of_jump(way, barrier)
        prints = self.along(prints, way.between(0, near), since)
        jump = way.between(near, far)[[0, -1]]
        point = jump[1] + (jump[1] - jump[0]) * (1, 1, 0) * max(
            (far - near) / max(way.distances[-1] - near, 1e-9) - 1, 0
        )
        prints = self._jumped(prints, point, float(np.angle(as_places(jump[1] - jump[0]))), barrier.height)
        is_done = far > way.distances[-1] - _TAKE_OFF * self._plan.size
        return prints if is_done else self.along(prints, way.between(far, way.distances[-1]))

    def _hopped(self, prints: Prints, way: Way) -> Prints:
        """Jumps all the way, and over each barrier in one."""
        done = 0.0
        ends = [(*self._ends_of_jump(way, each), each.height) for each in way.barriers]
        for near, far, height in [*ends, (way.distances[-1], 0.0, 0.0)]:
            count = round(max(near - done, 0) / (_HOP * self._plan.size) + 0.3)
            jumps = [(each, 0.0) for each in np.linspace(done, near, count + 1)[1:]] + [(far, height)] * bool(far)
            for distance, over in jumps:
                here, point = way.between(done, distance)[[0, -1]]
                prints = self._jumped(prints, point, float(np.angle(as_places(point - here))), over)
                done = distance
        return prints

    def _jumped(self, prints: Prints, point: Array, heading: float, over: float = 0.0) -> Prints:
        """From a stand to a stand. `over` is the height that it has to clear."""
        plan = self._plan
        here, facing = self.end_of(prints)
        if abs(angle := float(wrap(np.array(heading - facing)))) > _SHARPEST / 2:
            prints = self.turned(prints, angle)
        landing = standing(plan, point, heading, self.terrain)
        distance = float(norm((point - here)[:2]))
        rise = landing.positions[:, 2].mean() - here[2]
        if distance > FARTHEST_JUMP * plan.size:
            raise FootworkError(
                f"a jump of {distance:.2f} m is too far, and this body can jump {FARTHEST_JUMP * plan.size:.2f} m from "
                "standing; make it shorter, or gallop up to it."
            )
        if (height := max(rise, over * (rise > -over / 2))) > HIGHEST_JUMP * plan.size:
            raise FootworkError(
                f"a jump up {height:.2f} m is too high, and this body can jump {HIGHEST_JUMP * plan.size:.2f} m; "
                "lead it round."
            )
        apex = max(0.11 * distance + max(rise, 0), over + min(rise, 0), 0.16 * plan.size)
        flight = np.sqrt(2 * np.array([apex, apex - rise]) / self.character.gravity).sum()
        lag = _AFTER_FORE * plan.beat * (len(plan.girdles) > 1)
        lifts = prints.land.max() + _CROUCHING * plan.beat + lag * np.array([not leg.is_fore for leg in plan.legs])
        steps = [
            Steps(
                np.r_[own.lands, lifts[at] + lag + flight],
                np.r_[own.lifts[:-1], lifts[at], np.inf],
                np.vstack([own.places, landing.positions[at]]),
                np.concatenate([own.turns, landing.frames[at : at + 1]]),
            )
            for at, own in enumerate(as_steps(plan, prints, 1.0))
        ]
        return as_prints(plan, steps, 1.0)

    def _continued(
        self, prints: Prints, cut: int, course: Course, floors: Array, leaps: list[tuple[int, int]]
    ) -> Prints:
        """Returns the prints up to this frame, and then those of the course."""
        plan = self._plan
        earlier = footing_on(plan, prints, self._rate)
        starts = []
        for leg, own, first in zip(plan.legs, earlier.steps, earlier.starts, strict=True):
            foot = move_foot(plan, leg, own, first, cut + 1, 1.0)
            heading = float(earlier.course.headings[cut])
            velocity = foot.ends[-1] - foot.ends[-2:][0]
            starts.append(FootStart(foot.ends[-1], velocity, yaw(heading), foot.floors[-1], heading, foot.contacts[-1]))
        settling = SETTLING * _SAMPLES
        floors = np.pad(floors, (0, settling), "edge")
        added = lay(plan, self.style, course.held(settling), floors, self.gait, starts, self.terrain, leaps).steps
        is_stopped = cut == len(earlier.course) - 1
        shift = max(prints.land.max() * self._rate + 0.5 * _SAMPLES, 0) if is_stopped else cut
        steps = []
        for old, new, start in zip(earlier.steps, added, starts, strict=True):
            kept = int(np.searchsorted(old.lands, cut, side="right"))
            lift = new.lifts[0] + shift if start.is_planted else old.lifts[kept - 1]
            steps.append(
                Steps(
                    np.r_[old.lands[:kept], new.lands[1:] + shift],
                    np.r_[old.lifts[: kept - 1], lift, new.lifts[1:] + shift],
                    np.vstack([old.places[:kept], new.places[1:]]),
                    np.concatenate([old.turns[:kept], new.turns[1:]]),
                )
            )
        return as_prints(plan, steps, self._rate)

    def again(self, prints: Prints, row: int) -> Prints:
        """Returns them laid in this gait from a print on, along the way that they went."""
        course, floors = course_over(self._plan, prints, self._rate)
        since = max(prints.lift[prints.previous[row]] - 1e-3, 0) if prints.previous[row] >= 0 else 0.0
        if self.gait == Gait.JUMP.name:
            prints = replace(self, gait="WALK").along(
                prints, as_points(course.places[[round(since * self._rate)] * 2]), since
            )
        rest = slice(round(since * self._rate), None)
        line = as_points(course.places[rest]) + np.outer(floors[rest], UP)
        return self.along(prints, line, None if self.gait == Gait.JUMP.name else since)
