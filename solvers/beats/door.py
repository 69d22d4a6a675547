"""Going to a door, opening it and passing through."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from ..acting import door_hands
from ..acting.door_ways import Way, pulls, pushes, ways_through
from ..acting.doors import Doorway, find_doorway, free_swing
from ..arrays import UP, Array, ramp, spans
from ..errors import FootworkError, TooEarlyError
from ..footprints.linking import Stride
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..footprints.snapping import ground_under
from ..footprints.staged_link import StagedLink
from ..manipulation.arms import in_hand
from ..manipulation.handling import item_hits
from ..motion.model import FEET, chain
from ..motion.poses import is_travelling, peak_acceleration
from ..motion.track import as_places, as_points
from ..progress import Progress
from ..rotations import heading_of, inverse, rotate
from ..world.collider import Collider
from ..world.model import Piece, World, surfaces_of
from .approach import stepping_rows
from .carrying import carried
from .changing_hands import changing_hands, frames_to_change, in_other_hand
from .footing import with_sills_as_ground
from .links import stepped, stop, stride_of, terrain_under, wait, without_settling
from .model import Actor, Onward, PropMotion, Segment, State
from .segments import TUCKING, nothing, then, until, with_motion
from .surroundings import is_open
from .travel import Trip, place_at, travel

LEAF = "door"  # its id among a segment's props
PUSH = 1
PULL = -1

# In legs.
_NEAR = 1.5  # from its first stand, within which it needs no route
_IN_SIGHT = 7.0  # likewise, on level ground with nothing in the way
_LEVEL = 0.05
_HANDING_OVER = 1.15  # from there, at which the route gives way to the steps at the door
_BRAKING = 0.6  # a body under way that is nearer than this stops first
_AT_THE_DOOR = 0.9  # farther before it than this, turned shoulders do not help
_SAME_STAND = 0.25
_RUN_ON = 1.6  # it stops if the next beat has less far than this to go
_STAGGER = 0.08
_MOST_MISS = 0.012  # of the hand
_SLACK = 0.003  # between the body and the frame

_OPEN = np.radians(62)  # a door that stands this far open is walked through, and one must get this far
_SHORT_OF_IT = np.radians(3)  # of whatever stops the leaf
_SWERVE = np.radians(60)
_TWISTS = np.radians([0, 15, 35, -25])  # of the shoulders, for a narrow door
_SMOOTH = 80.0  # m/s² at any joint as the route gives way, on a body of reference size
_MOST_ROUGH = 4  # ways that are tried for a smooth one
_LEAVING = 1.0  # seconds
_REACHING = 0.3  # seconds that a hand which has been freed takes to the door
_SOON = 10.0  # seconds within which a door that something else moves is not free


@dataclass(frozen=True, eq=False)
class Door:
    name: str
    leaf: tuple[Piece, ...]  # it and its children, shut. The world has pieces of these names, as they are by now
    matrix: Array  # (4, 4): its own, shut
    limits: tuple[float, float] = (-np.pi, np.pi)  # of its turn from there, anticlockwise from above
    way: int = 0  # PUSH, PULL, or 0 to choose

    def places(self, actor: Actor) -> Array:
        points = surfaces_of(list(self.leaf)).points
        return np.r_[(points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2, points[:, 2].min()][None]

    def opening(self, actor: Actor) -> Onward:
        speed = natural_paces(actor.character, actor.style)[Gait.WALK].speed
        return Onward(speed=speed, toward=self.places(actor)[0], is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        floor = min(float(piece.placed()[0][:, 2].min()) for piece in self.leaf)
        world = with_sills_as_ground(world, self.matrix[:3, 3], floor, actor.character.leg)
        try:
            return _Passer(self, actor, start, onward, world, progress).run()
        except _WrongHandError:
            ((key, grip),) = start.held.items()
        grip = in_other_hand(actor, grip)
        changed = replace(start, held={key: grip})
        segment = _Passer(self, actor, changed, onward, world, progress).run()
        if (lacking := frames_to_change(actor) + round(_REACHING * actor.rate) - segment.props[LEAF].first) > 0:
            waited = wait(actor, changed, lacking, world)
            segment = then(actor, waited, _Passer(self, actor, waited.end, onward, world, progress).run())
        return changing_hands(actor, start, key, grip, segment)


class _WrongHandError(Exception):
    """The hand that would pull holds something, which the other can take."""


class _Passer:
    def __init__(
        self, door: Door, actor: Actor, start: State, onward: Onward, world: World, progress: Progress
    ) -> None:
        self.door = door
        self.actor = actor
        self.character = actor.character
        self.start = start
        self.world = world
        self.progress = progress
        self.terrain = terrain_under(actor, start.poses, world)
        names = {piece.name for piece in door.leaf}
        self.walls = replace(world, pieces=tuple(piece for piece in world.pieces if piece.name not in names))
        self.shut = surfaces_of(list(door.leaf))
        hinge = complex(as_places(door.matrix[:3, 3]))
        self.doorway: Doorway = find_doorway(door.name, self.shut, hinge, complex(as_places(start.poses.root[-1])))
        first = door.leaf[0]
        self.piece = next(each for each in world.pieces if (each.name, each.shapes[0].digest) == _id_of(first))
        self.moved = self.piece.matrices[0] @ np.linalg.inv(first.matrices[0])
        self.angle = float(-self.doorway.latch * heading_of(self.moved[:3, :3]))
        beyond = self.doorway.to_world(np.array(self.doorway.width * (1 + 0.5j)))
        far = np.inf if onward.toward is None else float(np.abs(as_places(onward.toward) - beyond))
        self.goes_on = bool(onward.speed > 0 and far > _RUN_ON * self.character.leg)
        self._walks: dict[complex, Segment | None] = {}
        self._unreached = ""
        self._failed: set[tuple[int, complex, float]] = set()
        self._stuck = ""
        self._why = ""

    def run(self) -> Segment:
        self._require_free()
        found: list[tuple[float, Segment]] = []
        for segment in islice(self._passages(), _MOST_ROUGH):
            found.append((peak_acceleration(self.character, segment.motion), segment))
            if found[-1][0] < _SMOOTH:
                break
        if not found:
            is_unreached = self._unreached and not any(self._walks.values())
            raise FootworkError(self._unreached if is_unreached else self._why or self._stuck)
        segment = min(found, key=lambda each: each[0])[1]
        return replace(segment, notes=segment.notes + self._later_motion(segment))

    def _passages(self) -> Iterator[Segment]:
        """Yields those that touch nothing, from the most direct on."""
        lead_ins = self._straight, self._routed, partial(self._routed, sooner=1), self._halted
        tries = ((lead_in, way) for ways in self._ways() for lead_in in lead_ins for way in ways)
        for count, (lead_in, way) in enumerate(tries):
            lead = lead_in(complex(way.stands.places[0]))
            self.progress(0.9 - 0.4 * 0.9**count)
            if lead and (segment := self._passed(way, lead)):
                yield segment
                self._failed.add(_beginning(way, lead))  # it was rough, as it would be with another end

    def _require_free(self) -> None:
        changes = self.piece.changes
        if len(changes) and changes[0] < self.start.frame + _SOON * self.actor.rate:
            last = changes[np.argmax(np.r_[np.diff(changes) > _SOON * self.actor.rate, True])]
            raise FootworkError(
                f'door "{self.door.name}" moves until frame {last}; start this beat on that frame, or keep it still.'
            )

    def _later_motion(self, segment: Segment) -> list[str]:
        if not (segment.props and len(self.piece.changes)):
            return []
        frame = self.piece.changes[0]
        return [f'"{self.door.name}" has other keys that move it from frame {frame}; see that they begin with it open.']

    def _ways(self) -> Iterator[list[Way]]:
        """Yields those for pushing and those for pulling, as far as the door allows either."""
        door = self.door
        doorway = self.doorway
        size = self.character.size
        if abs(self.angle) >= _OPEN - _SHORT_OF_IT:
            yield list(ways_through(doorway, size, self.angle, self.goes_on))
            return
        stops = []
        for way in [door.way] if door.way else [PULL, PUSH] if self.angle < -_SHORT_OF_IT else [PUSH, PULL]:
            most, name = free_swing(doorway, self.angle, way, [self.walls.obstacles, self.walls.ground])
            most -= _SHORT_OF_IT * bool(name)
            limit = np.pi if door.way else max(-way * doorway.latch * each for each in door.limits)
            can_open = min(most, limit) >= _OPEN - _SHORT_OF_IT
            if can_open and way == PULL and self._free_hand() != doorway.hinge_side:
                if not any(grip.item.hands for grip in self.start.held.values()):
                    raise _WrongHandError
                hand = ("left", "right")[doorway.hinge_side]
                self._why = self._why or (
                    f'it needs its {hand} hand to pull door "{door.name}"; carry things in the other, or put them down.'
                )
            elif can_open:
                yield list((pushes if way == PUSH else pulls)(doorway, size, min(most, limit), self.goes_on))
            else:
                cause = "its Limit Rotation" if limit < most else f'"{name}"'
                verb = "pushed" if way == PUSH else "pulled"
                stops.append(f"{verb}, {cause} stops it at {max(0, np.degrees(min(most, limit))):.0f}°")
        cure = f"let it swing {np.degrees(_OPEN) + 4:.0f}°" + ", or set Opens to Automatic" * bool(door.way)
        self._stuck = f'door "{door.name}" cannot open: {" and ".join(stops)}; {cure}.'

    def _straight(self, first: complex) -> Segment | None:
        """Returns what comes before the steps at the door, if those can go all the way to its first stand."""
        leg = self.character.leg
        stride = stride_of(self.actor, self.start, self.terrain)
        way = first - stride.hips
        if abs(way) > _NEAR * leg and (abs(way) > _IN_SIGHT * leg or not self._is_plain(stride.hips, first)):
            return None
        must_stop = abs(np.angle(way * np.conj(stride.velocity))) > _SWERVE or abs(way) < _BRAKING * leg
        return (
            without_settling(self.actor, stop(self.actor, self.start, self.world))
            if must_stop
            else nothing(self.actor, self.start)
        )

    def _routed(self, first: complex, sooner: int = 0) -> Segment | None:
        """Returns a walk to the first stand, without its last steps."""
        walk = self._halted(first)
        if walk is None:
            return None
        left = np.abs(as_places(walk.motion.root) - first)
        rows = [row for row in stepping_rows(walk.motion, 0.3) if left[row] > _HANDING_OVER * self.character.leg]
        return (
            until(self.actor, walk, self.start.frame + walk.still_before + rows[-1 - sooner]) if rows[sooner:] else None
        )

    def _halted(self, first: complex) -> Segment | None:
        """Returns a walk that stops on the first stand, or near it."""
        for place, walk in self._walks.items():
            if abs(place - first) < _SAME_STAND * self.character.leg:
                return walk
        self._walks[first] = None
        trip = Trip(place_at(f'the spot before door "{self.door.name}"', self._on_ground(first)))
        try:
            walk = travel(self.actor, self.start, trip, self.world, lambda done: self.progress(done / 2))
            self._walks[first] = without_settling(self.actor, walk)
        except TooEarlyError:
            raise
        except FootworkError as error:
            self._unreached = self._unreached or f'it cannot get to door "{self.door.name}": {error}'
        return self._walks[first]

    def _is_plain(self, here: complex, there: complex) -> bool:
        if self.world.bodies or not all(piece.is_still and piece.cost <= 1 for piece in self.walls.pieces):
            return False
        line = as_points(np.linspace(here, there, 16)) + self.doorway.heights[0] * UP
        heights = ground_under(line, self.terrain, self.character.leg)
        if not np.isfinite(heights).all() or np.ptp(heights) > _LEVEL * self.character.leg:
            return False
        return is_open(self.actor, self.start, self.walls, line)

    def _on_ground(self, place: complex) -> Array:
        point = as_points(np.array(place)) + self.doorway.heights[0] * UP
        height = ground_under(point[None], self.terrain, self.character.leg)[0]
        return np.r_[point[:2], height] if np.isfinite(height) else point

    def _steps(self, way: Way, start: State) -> Segment:
        character = self.character
        heading = float(way.stands.headings[-1])
        last = Stride.standing(character, self._on_ground(way.stands.places[-1]), heading)
        style = self.actor.style.upright if way.pulling else self.actor.style  # or the leaf would meet the head
        link = StagedLink(
            character=character,
            style=style,
            first=stride_of(self.actor, start, self.terrain),
            last=last.staggered(2 * self.doorway.latch * _STAGGER * character.leg),
            stands=way.stands[:-1],
            first_side=self.doorway.hinge_side if way.pulling else None,
        )
        return stepped(self.actor, start, link, self.terrain)

    def _free_hand(self) -> int:
        full = {side for grip in self.start.held.values() for side in grip.sides}
        sides = [self.doorway.hinge_side, 1 - self.doorway.hinge_side][: len(self.character.stance.arms)]
        if not (free := [side for side in sides if side not in full]):
            raise FootworkError(f'it has no free hand for door "{self.door.name}"; put something down first.')
        return free[0]

    def _passed(self, way: Way, lead: Segment) -> Segment | None:
        """Returns None if the body touches something, or the hand cannot keep to the leaf."""
        actor = self.actor
        name = self.door.name
        beginning = _beginning(way, lead)
        if beginning in self._failed:  # however it ends
            return None
        steps = self._steps(way, lead.end)
        joined = chain([lead.end.poses, steps.motion], self.character.stance.turns)
        is_cut_short = len(lead.motion) > 1 and is_travelling(self.character, lead.end.poses)
        if is_cut_short and peak_acceleration(self.character, joined) > _SMOOTH:
            self._failed.add(beginning)
            return None
        walk = then(actor, lead, replace(steps, behaviours=[("Door", 0)]))
        depths = self.doorway.to_own(as_places(walk.motion.root)).real / self.character.leg
        farthest = -np.inf
        for twist in _TWISTS:
            motion = door_hands.squeezed(
                self.character, self.doorway, walk.motion, self.doorway.latch * twist, bool(way.pulling)
            )
            opening = self._opening(way, replace(walk, motion=motion))
            if opening.miss > _MOST_MISS * self.character.leg:
                is_across = self._free_hand() != self.doorway.hinge_side
                cure = "carry things in the other hand" if is_across else "suit its size and its handle to the body"
                self._why = self._why or f'it cannot keep a hand on door "{name}"; {cure}.'
                break
            opened = replace(with_motion(actor, walk, opening.motion), tucks=self._tucks(opening))
            segment = self._ended(way, opened, opening)
            if not (hits := self._touched(segment, opening, len(walk.motion) - len(steps.motion))):
                return segment
            row, touched = min(hits.items())
            self._why = self._why or (
                f'door "{name}" leaves no room to pass; make it wider, or let it open farther.'
                if touched in self.shut.names
                else f'"{touched}" leaves no room to pass door "{name}"; make more room there.'
            )
            farthest = max(farthest, depths[row])
            is_by_the_leaf = way.pulling and not np.diff(opening.angles[row:]).any()
            if depths[row] < -_AT_THE_DOOR and not is_by_the_leaf:
                break
        self._failed |= {beginning} if farthest < 0 else set()
        return None

    def _opening(self, way: Way, walk: Segment) -> door_hands.Opening:
        motion = walk.motion
        if way.opened == self.angle:
            return door_hands.Opening(
                motion,
                np.full(len(motion), self.angle),
                miss=0.0,
                hand=-1,
                touching=np.zeros(len(motion), dtype=bool),
                done=0,
            )
        side = self._free_hand()
        if way.pulling is None:
            laden = carried(self.actor, self.start, walk).motion
            return door_hands.pushed(self.character, self.doorway, motion, side, self.angle, way.opened, laden)
        landings = np.sort(np.concatenate([spans(foot)[:, 0] for foot in motion.contacts[:, FEET].T]))
        at_stands = landings[-len(way.stands) - 1 :]
        rows = np.interp(way.pulling, np.arange(len(at_stands)), at_stands)
        return door_hands.pulled(self.character, self.doorway, motion, side, self.angle, way.opened, rows)

    def _tucks(self, opening: door_hands.Opening) -> Array:
        """What the other hand holds is drawn in at a push, and aside from the edge of a pulled leaf."""
        second = self.character.tempo * self.actor.rate
        rows = np.arange(len(opening.angles))
        turning = np.flatnonzero(np.diff(opening.angles))
        if not len(turning):
            return np.zeros(len(rows))
        first = max(turning[0] - TUCKING * second, 0)
        begun = ramp(rows, first, first + TUCKING * second)
        if opening.angles[-1] < opening.angles[0]:
            return -begun * ramp(rows, turning[-1] + TUCKING * second, turning[-1])
        return begun * ramp(rows, opening.done + second, opening.done)

    def _ended(self, way: Way, walk: Segment, opening: door_hands.Opening) -> Segment:
        """Returns it with the leaf's motion, and cut in mid-stride if the next beat goes on."""
        turning = np.flatnonzero(np.diff(opening.angles))
        if len(turning):
            swings = self.doorway.swings(opening.angles[turning[0] : turning[-1] + 2] - self.angle)
            walk = replace(walk, props={LEAF: PropMotion(int(turning[0]), swings @ self.moved @ self.door.matrix)})
        depths = self.doorway.to_own(as_places(walk.motion.root)).real
        rows = [row for row in stepping_rows(walk.motion, 0.5) if row > opening.done]
        row = next((row for row in rows if (depths[row:] > way.clear).all()), len(depths) - 1)
        return until(self.actor, walk, self.start.frame + walk.still_before + row)

    def _touched(self, segment: Segment, opening: door_hands.Opening, begins: int) -> dict[int, str]:
        """Returns by row what the body or its load cuts into, from this row on."""
        character = self.character
        motion = carried(self.actor, self.start, segment).motion
        rows = np.arange(begins, len(motion))
        hits = Collider(self.walls.obstacles, character, _SLACK).touched(motion, rows)
        swings = self.doorway.swings(opening.angles[: len(motion)])
        back = inverse(swings[:, :3, :3])
        at_leaf = motion.moved(back, -rotate(back, swings[:, :3, 3]))
        outlines = character.outlines.copy()
        outlines[opening.hand] = 0
        for body, chosen in ((replace(character, outlines=outlines), True), (character, False)):
            hits |= Collider(self.shut, body, slack=0.0).touched(at_leaf, rows[opening.touching[rows] == chosen])
        for grip in self.start.held.values():
            for solid, seen in ((self.walls.obstacles, motion), (self.shut, at_leaf)):
                names = item_hits(Collider(solid, character), grip, *in_hand(character, seen, grip))
                hits |= {row: names[row] for row in rows.tolist() if names[row]}
        leaving = _LEAVING * self.actor.rate  # what it touches as it begins is not its fault
        return {row: name for row, name in hits.items() if name != hits.get(0) or row > leaving}


def _beginning(way: Way, lead: Segment) -> tuple[int, complex, float]:
    return lead.end.frame, complex(way.stands.places[0]), way.opened


def _id_of(piece: Piece) -> tuple[str, str]:
    return piece.name, piece.shapes[0].digest
