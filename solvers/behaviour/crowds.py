"""Plans characters one after another, each among the obstacles and those before it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.prints import MAX_FRAMES, Gait
from ..footprints.style import Style
from ..manipulation.handling import Obstacles
from ..manipulation.items import Item
from ..motion.entrance import Entrance
from ..motion.model import Motion
from ..motion.track import Track, as_places
from ..motion_graph.grounding import Ground
from ..motion_graph.walking import clearance_for
from ..navigation.routes import survey
from ..navigation.walkable import Reach
from ..world.terrain import Surfaces, Terrain
from .errands import Errand, Hold, Itinerary, PutDown
from .field import Field, Marks, sample_field
from .guide import Atlas
from .journeys import Goal, Traveller
from .lattice import CELLS_PER_STRIDE, Lattice
from .repertoire import Repertoire
from .traffic import INTERVAL, Mover, Traffic, extents_of

Progress = Callable[[float], None]

_LEAP = 4.0  # in legs
_ELBOW_ROOM = 0.13  # in legs: what a body keeps from whatever moves, since it does not follow its plan exactly


@dataclass(frozen=True, eq=False)
class Set:
    ground: Surfaces
    terrain: Terrain
    obstacles: Surfaces  # those that stand still
    marks: Marks
    movers: list[Mover]
    items: dict[str, Item]
    rate: float
    seconds: float  # for which the movers are known


@dataclass(frozen=True, eq=False)
class Agent:
    name: str
    character: Character
    repertoire: Callable[[Progress], Repertoire]
    obstacles: Obstacles
    style: Style
    costs: dict[str, float]
    entrance: Entrance
    errands: list[Errand]
    pace: float = 1.0
    delay: float = 0.0  # seconds
    budget: int = 200_000
    held: dict[str, tuple[int, ...]] = field(default_factory=dict)  # items that it has in these hands already

    def stops(self, items: dict[str, Item]) -> Array:
        """(point, xyz) that it starts on or may have to visit."""
        points = [np.array([(*self.entrance.poses.root[-1, :2], self.entrance.floor(self.character))])]
        for errand in self.errands:
            points += [errand.points[::10], errand.points[-1:]] if isinstance(errand, Goal) else []
            points += [errand.origin[None]] if isinstance(errand, PutDown) else []
            points += [items[name].origin[None]] if (name := getattr(errand, "item", "")) else []
        return np.vstack(points)


@dataclass(frozen=True, eq=False)
class Plan:
    motion: Motion
    track: Track
    curls: Array
    behaviours: list[tuple[str, int]]  # and the frame that each begins on
    holds: list[Hold]
    ground: Ground
    notes: list[str]
    hits: dict[int, str] = field(default_factory=dict)  # by frame: what the body cuts into


class Planner:
    """Bodies that are alike share a repertoire, and with it their maps."""

    def __init__(self, set_: Set, agents: list[Agent]) -> None:
        self.set, self.agents, self.items = set_, agents, dict(set_.items)
        self._stops = np.vstack([agent.stops(set_.items) for agent in agents])
        self._atlas = cache(self._new_atlas)
        self._field = cache(self._new_field)
        self._sizes = cache(lambda character, style: clearance_for(character, style, Gait.WALK))
        largest = max(agents, key=lambda agent: np.ptp(agent.character.outlines[..., 1]) + agent.character.hip_width)
        radius = self._sizes(largest.character, largest.style)[0].least + _ELBOW_ROOM * largest.character.leg
        margin, places = (20 * largest.character.leg + 0.3 * np.ptp(self._stops, axis=0).max()) * (1 + 1j), self._stops
        self.traffic = Traffic(
            complex(*places.min(axis=0)[:2]) - margin, complex(*places.max(axis=0)[:2]) + margin, radius, set_.seconds
        )
        for mover in set_.movers:
            self.traffic.add(mover)
        self._progress: Progress = lambda share: None

    def _new_field(self, repertoire: Repertoire, style: Style, floor: float) -> Field:
        character, set_ = repertoire.character, self.set
        clearance, height = self._sizes(character, style)
        stops = self._stops[np.argsort(np.abs(self._stops[:, 2] - floor) > 0.5, kind="stable")]
        reach = Reach.of_body(height, character.leg, _LEAP * character.leg)
        area = survey(set_.ground, set_.obstacles, stops, reach, lambda _: self._progress(0))
        cell = repertoire.stride / CELLS_PER_STRIDE
        return sample_field(area, set_.marks, as_places(stops), cell, clearance, lambda _: self._progress(0))

    def _new_atlas(
        self, repertoire: Repertoire, style: Style, floor: float, costs: tuple[tuple[str, float], ...]
    ) -> Atlas:
        return Atlas(Lattice(repertoire, dict(costs), self._field(repertoire, style, floor)))

    def traveller(self, agent: Agent, progress: Progress) -> tuple[Traveller, Callable[[], Atlas]]:
        """Also what makes its atlas for when its hands are full."""
        repertoire, self._progress = agent.repertoire(progress), progress
        floor = (
            round(agent.entrance.floor(agent.character) / (2 * agent.character.leg)) * 2 * round(agent.character.leg, 1)
        )
        atlas = partial(self._atlas, repertoire, agent.style, floor)
        own = atlas(tuple(agent.costs.items()))
        ground, clearance = (
            Ground(self.set.terrain, own.lattice.field.area.walkable.heights),
            self._sizes(repertoire.character, agent.style)[0],
        )
        traveller = Traveller(
            own,
            self.traffic,
            ground,
            agent.style,
            clearance,
            self.set.rate,
            agent.pace,
            agent.budget,
            len(self.agents) == 1,
        )
        return traveller, partial(atlas, tuple(pair for pair in agent.costs.items() if pair[0] != "Crawl"))

    def plans(self, progress: Progress) -> dict[Agent, Plan | FootworkError]:
        """Those with the least way to go come first. One that finds no plan tries again after the rest."""
        standing = {
            agent: Mover(agent.name, _extents(agent.character, agent.entrance.poses)[:1]) for agent in self.agents
        }
        ends = np.array([as_places(agent.stops(self.set.items)[[0, -1]]) for agent in self.agents])
        # One that stands on another's goal cannot keep its place, so it has to leave early.
        gaps = np.abs(ends[:, :1] - ends[:, 1]) + 1e9 * np.eye(len(ends))
        must_leave = gaps.min(axis=1) < 2.5 * self.traffic.radius
        order = [self.agents[at] for at in np.lexsort((np.abs(np.diff(ends))[:, 0], ~must_leave))]
        keeps = {agent for agent, leaves in zip(self.agents, must_leave, strict=True) if not leaves}
        for agent in (agent for agent in order if agent in keeps):
            self.traffic.hold(standing[agent])
        results: dict[Agent, Plan | FootworkError] = {}
        for done, agent in enumerate(order):
            if agent in keeps:
                self.traffic.release(standing[agent])
            try:
                results[agent] = self._plan(agent, partial(_part_of, progress, done, len(order)))
            except FootworkError as error:
                order += [agent] * (agent not in results and done < len(self.agents) - 1)
                results[agent] = error
                self.traffic.hold(standing[agent])
                keeps.add(agent)
        del self._atlas, self._field  # they refer back to this, which would keep its grids alive while keys are written
        return results

    def _plan(self, agent: Agent, progress: Progress) -> Plan:
        """The body strays a little from its plan. If that makes it touch what moves, it plans again with more room."""
        traveller, hands_full = self.traveller(agent, lambda share: progress(0.5 * share))
        attempt = partial(
            self._attempt, agent, hands_full, lambda share: progress(0.5 + 0.4 * float(np.clip(share, 0, 1)))
        )
        best = attempt(traveller)
        for caution in (0.2, 0.4):
            if {mover.name for mover in self.traffic.movers} & set(best[0].hits.values()):
                with suppress(FootworkError):
                    best = min(
                        best,
                        attempt(replace(traveller, caution=caution * agent.character.leg)),
                        key=lambda each: len(each[0].hits),
                    )
        plan, extents, self.items = best
        samples = np.arange(0, len(extents) + INTERVAL * self.set.rate, INTERVAL * self.set.rate)
        self.traffic.add(Mover(agent.name, extents[np.minimum(np.rint(samples).astype(int), len(extents) - 1)]))
        return plan

    def _attempt(
        self, agent: Agent, hands_full: Callable[[], Atlas], progress: Progress, traveller: Traveller
    ) -> tuple[Plan, Array, dict[str, Item]]:
        """Also the body's (frame, way) extents, and where it leaves the items."""
        character, items = agent.character, dict(self.items)
        itinerary = Itinerary(
            character, traveller, hands_full, agent.obstacles, agent.entrance, items, 0.0, agent.delay, progress
        )
        itinerary.take_over(agent.held)
        itinerary.run(agent.errands)
        if itinerary.frames > MAX_FRAMES:
            raise FootworkError(
                f"the plan lasts {itinerary.frames} frames, over the limit of {MAX_FRAMES}; go in parts."
            )
        plan = _joined(itinerary)
        own = _extents(character, plan.motion)
        seconds, area = np.arange(len(own)) / self.set.rate, traveller.lattice.field.area
        reach = np.abs(own - extents_of(as_places(plan.motion.root)[:, None])).max() + 0.05
        hits = agent.obstacles.touched(plan.motion, np.flatnonzero(area.is_near_wall(plan.motion.root[:, :2], reach)))
        for mover in self.traffic.movers:
            hits |= dict.fromkeys(mover.touches(own, seconds).tolist(), mover.name)
        notes = plan.notes
        if seconds[-1] > self.set.seconds and self.set.movers:
            notes = [
                *notes,
                f"What moves was read for {self.set.seconds:.0f} s, and the plan is longer; raise the end frame.",
            ]
        return replace(plan, hits=dict(sorted(hits.items())), notes=notes), own, items


def _part_of(progress: Progress, done: int, count: int, share: float) -> None:
    progress((done + share) / count)


def _extents(character: Character, motion: Motion) -> Array:
    return (
        extents_of(as_places(character.outline_points(motion)[:, :, ::2]).reshape(len(motion), -1))
        + 0.01 * character.leg
    )


def _joined(itinerary: Itinerary) -> Plan:
    parts = itinerary.parts

    def chain(arrays: list[Array]) -> Array:
        return np.concatenate([each[bool(at) :] for at, each in enumerate(arrays)])

    first = parts[0].motion
    root, turns, contacts = (
        chain([getattr(part.motion, name) for part in parts]) for name in ("root", "turns", "contacts")
    )
    offsets = None if first.offsets is None else first.offsets[np.minimum(np.arange(len(root)), len(first) - 1)]
    track = Track(
        chain([part.track.places for part in parts]), np.unwrap(chain([part.track.headings for part in parts]))
    )
    starts = np.cumsum([0, *(len(part.motion) - 1 for part in parts)])
    behaviours = [
        (name, int(start + frame))
        for part, start in zip(parts, starts, strict=False)
        for name, frame in part.behaviours
    ]
    behaviours = [each for at, each in enumerate(behaviours) if not at or each[0] != behaviours[at - 1][0]]
    motion, curls = (
        Motion(first.skeleton, first.rate, root, turns, contacts, offsets),
        chain([part.curls for part in parts]),
    )
    notes = [note for part in parts for note in part.notes]
    return Plan(motion, track, curls, behaviours, itinerary.holds, itinerary.traveller.ground, notes)
