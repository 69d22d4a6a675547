"""The steps across a row of barriers, begun on a state and checked against the set."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array
from ..behaviour.planning import touched_movers
from ..crossing.bulk import bulk_of
from ..crossing.feats import Feat
from ..crossing.gates import Gate
from ..crossing.performing import Performance, perform
from ..crossing.steps import Finish, Stepper
from ..footprints.pace import Paces
from ..footprints.prints import Gait
from ..footprints.standing import standing_pose
from ..motion.model import FEET, Motion
from ..motion.track import Track, as_places
from ..motion.transition import transition
from ..motion_graph.walks import Walk, new_hits
from ..packing import digest
from ..world.collider import Collider
from ..world.model import World
from ..world.terrain import FlatGround, Terrain
from .carrying import touch_test
from .links import stride_of
from .means import heights_of
from .model import Actor, Segment, State
from .segments import segment_of
from .surroundings import Surroundings

# In legs.
_SLACK = 0.002  # between the body and the set
_PRESSED = 0.008  # how far what rests on a barrier may go into it


class TouchError(Exception):
    def __init__(self, gate: Gate, is_moving: bool) -> None:
        self.gate = gate
        self.is_moving = is_moving  # what was touched


class _Level(FlatGround):
    def __init__(self, height: float) -> None:
        self.height = height

    def heights(self, points: Array) -> Array:
        return np.full(points.shape[:-1], self.height)

    tops = heights


@dataclass(frozen=True, eq=False)
class Strider:
    actor: Actor
    world: World
    around: Surroundings
    paces: Paces
    gait: Gait
    _tried: dict[str, Segment | TouchError] = field(default_factory=dict, init=False)

    def steps(
        self, start: State, gates: list[Gate], finish: Finish, is_last: bool, other_foot: bool
    ) -> Segment | TouchError:
        """Remembers its answers, since another way past one barrier leaves the steps at those before it alone."""
        key = digest(
            start.frame,
            start.poses,
            finish,
            is_last,
            other_foot,
            [(each.barrier.lane, each.feat.value) for each in gates if each.feat],
        )
        if key not in self._tried:
            try:
                self._tried[key] = self._solved(start, gates, finish, is_last, other_foot)
            except TouchError as error:
                self._tried[key] = error
        found = self._tried[key]
        if isinstance(found, TouchError):
            return TouchError(min(gates, key=lambda gate: abs(gate.entry - found.gate.entry)), found.is_moving)
        return found

    def _solved(self, start: State, gates: list[Gate], finish: Finish, is_last: bool, other_foot: bool) -> Segment:
        """Raises `TouchError` if the body touches anything that it does not rest on."""
        actor = self.actor
        character = actor.character
        floor = gates[0].barrier.lane.floor
        terrain: Terrain = _Level(floor) if any(gate.barrier.is_ground for gate in gates) else self.world.terrain
        stride = stride_of(actor, start, terrain)
        goal = finish.place
        if finish.stops:  # the pelvis, not the middle of the feet, is what stands on a mark
            offset = as_places(standing_pose(character, actor.style).root[0]) * np.exp(1j * finish.heading)
            finish = replace(finish, place=goal - offset)
        stepper = Stepper(character, self.paces, self.gait, terrain, floor, other_foot)
        steps = stepper.steps(stride, [gate.crossing for gate in gates], finish)
        played = perform(character, actor.style, steps, stride, terrain, actor.rate)
        last = len(played.motion) - 1 if finish.stops else _leaving_row(played, goal if is_last else None)
        motion = transition(
            character, played.motion.take(slice(last + 1)), terrain, start.poses if start.is_posed else None
        )
        self._require_clear(start, motion, played, gates)
        going = "Jog" if any(laid.runs for laid in steps.laid) else "Walk"
        behaviours = _behaviours(motion, played.feats, going, starts=stride.is_standing, stops=finish.stops)
        return segment_of(
            actor, start, motion, played.course[: last + 1], played.headings[: last + 1], behaviours=behaviours
        )

    def _require_clear(self, start: State, motion: Motion, played: Performance, gates: list[Gate]) -> None:
        actor = self.actor
        vaults = any(gate.feat == Feat.VAULT for gate in gates)
        character = bulk_of(actor.character, has_open_hands=vaults) if actor.character.has_skin else actor.character
        bearing = played.bearing[: len(motion)]
        obstacles = self.around.area.obstacles
        hits: dict[int, str] = {}
        for resting in np.unique(bearing, axis=0):
            rows = np.flatnonzero((bearing == resting).all(axis=1))
            body = replace(character, outlines=character.outlines * ~resting[:, None, None])
            hits |= Collider(obstacles, body, _SLACK * (not resting.any())).touched(motion, rows)
        outlines = character.outlines.copy()
        outlines[[part for leg in character.stance.legs for part in leg[2:]]] = 0  # which are planted by their skin
        pressing = Collider(obstacles, replace(character, outlines=outlines), -_PRESSED)
        hits |= pressing.touched(motion, np.flatnonzero(bearing.any(axis=1) & character.has_skin))
        if start.held:
            hits |= touch_test(actor, start, self.world, {})(motion, np.zeros(0, dtype=int))
        hits = new_hits(hits)
        movers = self.world.movers(start.frame, heights_of(actor, self.around.stops))
        walk = Walk(motion, Track(as_places(played.course), played.headings), played.course, [])
        brushes = {} if hits else touched_movers(character, walk, movers)
        if hits or brushes:
            place = as_places(motion.root[min(hits or brushes)])
            raise TouchError(min(gates, key=lambda gate: abs(gate.barrier.lane.origin - place)), is_moving=not hits)


def _behaviours(
    motion: Motion, feats: list[tuple[Feat, int, int]], going: str, starts: bool, stops: bool
) -> list[tuple[str, int]]:
    landings = np.flatnonzero(np.diff(motion.contacts[:, FEET].sum(axis=1)) > 0) + 1
    behaviours = [("Start", 0), (going, int(landings[0]))] if starts else [(going, 0)]
    behaviours = [each for each in behaviours if each[1] < feats[0][1]]
    for at, (feat, first, ends) in enumerate(feats):
        is_followed = ends < (feats[at + 1][1] if at + 1 < len(feats) else len(motion) - 1)
        behaviours += [(feat.value, first), *[(going, ends)] * is_followed]
    if stops and len(landings) > 1 and landings[-2] >= feats[-1][2]:
        behaviours.append(("Stop", int(landings[-2])))
    return behaviours


def _leaving_row(played: Performance, goal: complex | None) -> int:
    """Returns the row on which it passes the goal, or else the first on one foot after the last barrier."""
    if goal is not None:
        distances = np.abs(as_places(played.motion.root) - goal)
        first = played.feats[-1][2]
        return first + int(distances[first:].argmin())
    feet = played.motion.contacts[:, FEET].sum(axis=1) == 1
    is_steady = feet & np.roll(feet, 1) & np.roll(feet, 2) & np.roll(feet, -1)
    return played.finished + int(is_steady[played.finished :].argmax())
