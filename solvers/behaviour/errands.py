"""A character's ordered list of things to do, with whatever their preconditions add."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import shapely

from ..arrays import UP, Array, norm
from ..character.model import Character
from ..errors import FootworkError
from ..manipulation.grips import Grip, grip_on
from ..manipulation.handling import Handler, Handling, Obstacles, carry, headings_of, item_hits, placed, stands_round
from ..manipulation.items import Item
from ..motion.entrance import Entrance
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..motion_graph.generated import standing_pose
from ..motion_graph.grounding import planted_on
from ..rotations import rotate, yaw
from .blockages import BlockedError
from .guide import Atlas
from .journeys import Goal, Traveller
from .performing import Part

_TRIES = 14  # stands that are walked to, before it gives up
_HANDLING = 5.0  # seconds for which a stand must be free


@dataclass(frozen=True, eq=False)
class PickUp:
    item: str


@dataclass(frozen=True, eq=False)
class PutDown:
    item: str
    name: str  # of the place
    origin: Array


@dataclass(frozen=True)
class Pause:
    seconds: float


_Gripping = Callable[[float], tuple[Grip, Array]]  # by the body's heading: the grip, and where the item's centre rests
Errand = Goal | PickUp | PutDown | Pause


@dataclass(frozen=True, eq=False)
class Hold:
    item: str
    sides: tuple[int, ...]
    first: int  # frame
    origins: Array  # (frame, xyz)
    turns: Array  # (frame): about the vertical, since it was read


@dataclass(eq=False)
class Itinerary:
    """Runs errands one after another. Each adds parts, which share their first frame with the last one's end."""

    character: Character
    traveller: Traveller
    hands_full: Callable[[], Atlas]  # without the behaviours that need hands
    obstacles: Obstacles
    entrance: Entrance
    items: dict[str, Item]
    begins: float  # in the traffic's seconds
    lingers: float
    progress: Callable[[float], None]
    parts: list[Part] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    _grips: dict[str, Grip] = field(default_factory=dict)
    _raised: dict[str, Array] = field(
        default_factory=dict
    )  # how far the last part left items from where they are carried

    @property
    def frames(self) -> int:
        return sum(len(part.motion) - 1 for part in self.parts)

    def take_over(self, held: dict[str, tuple[int, ...]]) -> None:
        """Goes on carrying what an earlier plan has in its hands."""
        character, pose = self.character, self.entrance.poses.take(slice(-1, None))
        for name, sides in held.items():
            tilt = float(np.arcsin(np.clip(pose.turns[0, character.stance.arms[sides[0]][2], 2, 2], -1, 1)))
            grip = self._grips[name] = grip_on(
                character, self.items[name], headings_of(character, pose)[0], sides, tilt
            )
            self._raised[name] = grip.item.centre - carry(character, pose.take(slice(None)), grip)[0][0]

    def run(self, errands: list[Errand]) -> None:
        for at, errand in enumerate(errands):
            is_last = at == len(errands) - 1
            if isinstance(errand, Pause):
                self.lingers += errand.seconds
            elif isinstance(errand, Goal):
                self._add(*self._walk(replace(errand, stays=np.inf if is_last else 1.0)))
            elif isinstance(errand, PickUp):
                later = (each.origin for each in errands[at:] if isinstance(each, PutDown) and each.item == errand.item)
                self._pick_up(errand.item, next(later, None))
            else:
                self._pick_up(errand.item, errand.origin)
                self._put_down(errand.item, errand.name, errand.origin, is_last)
        if self.lingers or not self.parts:
            stand, floor = self.entrance.stand(self.character), self.entrance.floor(self.character)
            self._add(
                *self._walk(Goal("its place", as_points(stand.places)[None] + floor * UP, np.array([stand.headings])))
            )

    def _walk(self, goal: Goal) -> tuple[Part, Motion]:
        """The part, and its last pose with nothing in the hands. It steps round the items."""
        traveller, leg, here = self.traveller, self.character.leg, self.entrance.stand(self.character).places
        atlas = self.hands_full() if self._grips else traveller.atlas
        loose = [item for name, item in self.items.items() if name not in self._grips]
        discs = [(complex(as_places(item.centre)), item.radius + 0.3 * leg) for item in loose]
        ends = np.array([here, as_places(goal.points[-1])])
        discs = [
            (centre, min(radius, np.abs(ends - centre).min() - atlas.lattice.field.cell)) for centre, radius in discs
        ]
        atlas = Atlas(atlas.lattice.on(atlas.lattice.field.without(discs))) if discs else atlas
        begins = self.begins + self.frames / traveller.rate
        part = replace(traveller, atlas=atlas).travel(self.entrance, begins, self.lingers, goal, self.progress)
        return part, part.motion.take(slice(-1, None))

    def _with_load(
        self, part: Part, ends_raised: dict[str, Array], but_for: str = ""
    ) -> tuple[Part, dict[str, tuple[Array, Array]]]:
        """With the hands on what they carry, and the centres and headings of that."""
        motion, curls, carried = part.motion.take(slice(None)), part.curls.copy(), {}
        for name, grip in self._grips.items():
            if name != but_for:
                carried[name] = carry(
                    self.character, motion, grip, (self._raised.get(name, 0 * UP), ends_raised.get(name, 0 * UP))
                )
                curls += grip.curls - 1
        return replace(part, motion=motion, curls=curls), carried

    def _add(
        self,
        part: Part,
        pose: Motion,
        raised: dict[str, Array] | None = None,
        handled: dict[str, tuple[Array, Array]] | None = None,
    ) -> None:
        part, carried = self._with_load(part, {} if handled else raised or {}, next(iter(handled or [""])))
        self._raised = raised or {}
        for name, (centres, headings) in (carried | (handled or {})).items():
            grip = self._grips[name]
            first, turns = self.frames + len(part.motion) - len(centres), grip.item.turned + headings - grip.heading
            first = self.frames if handled and name in handled and part.behaviours[0][0] == "Transfer" else first
            self.holds.append(Hold(name, grip.sides, first, centres + rotate(yaw(headings), grip.origin), turns))
        self.parts.append(part)
        self.entrance, self.lingers = Entrance(pose.at(np.zeros(2), pose.rate), is_posed=True), 0.0

    def _pick_up(self, name: str, destination: Array | None) -> None:
        character, item = self.character, self.items[name]
        if name in self._grips:
            return
        if not character.stance.arms:
            raise FootworkError(f'there are no arms to pick "{name}" up with; choose them under Bones and Body.')
        wanted = [(0, 1)] if item.needs_both_hands(character) else [item.hands] if item.hands else [(1,), (0,)]
        while not (
            free := [
                sides for sides in wanted if all(set(sides).isdisjoint(grip.sides) for grip in self._grips.values())
            ]
        ):
            self._free_a_hand(
                next(held for held, grip in self._grips.items() if set(grip.sides) & set(wanted[0])), item
            )
        floor, sides = self.entrance.floor(character), free[0]
        heights = np.array([item.origin[2], (item.origin if destination is None else destination)[2]]) - floor
        tilt = float(np.interp(heights / character.leg, [0.1, 0.9, 1.6], np.radians([62, 28, 0])).mean())

        def gripping(angle: float, heading: float) -> tuple[Grip, Array]:
            return grip_on(character, item, heading, sides, angle), item.centre

        def widths(headings: Array) -> Array:
            return 25 * np.array([np.ptp(item.seen_from(each)[:, 1]) for each in headings])

        stands = stands_round(
            character, item.centre, item.radius, item.narrowest(), None if len(sides) == 2 else sides[0]
        )
        tilts = (tilt, max(tilt - 0.45, -0.1), tilt + 0.45)
        options = ((stand, partial(gripping, each)) for each in tilts for stand in self._in_order(stands, widths))
        self._handle(f'"{name}"', options, False)

    def _put_down(self, name: str, place: str, origin: Array, is_last: bool = False) -> None:
        grip, character = self._grips[name], self.character

        def at(heading: float) -> tuple[Grip, Array]:
            return grip, origin - yaw(heading) @ grip.origin

        headings = np.arange(8) * np.pi / 4
        hits = list(item_hits(self.obstacles, grip, np.array([at(each)[1] for each in headings]), headings))
        if all(hits):
            raise FootworkError(
                f'"{name}" would cut into "{hits[0]}" with its origin at {place}; move that clear of it.'
            )
        heights, middle = np.add(grip.item.heights, origin[2] - grip.item.origin[2]), as_places(origin)
        for other in (other for key, other in self.items.items() if key not in self._grips):
            is_level = other.heights[0] < heights[1] - 0.002 and heights[0] < other.heights[1] - 0.002
            if is_level and abs(as_places(other.centre) - middle) < 0.7 * (other.radius + grip.item.radius):
                raise FootworkError(f'"{name}" would stand in "{other.name}" at {place}; give each a place of its own.')
        side = None if len(grip.sides) == 2 else grip.sides[0]
        stands = stands_round(character, origin + at(0)[1][2] * UP - origin[2] * UP, grip.item.radius, 0.0, side)
        options = ((stand, at) for stand in self._in_order(stands, np.zeros_like))
        self._handle(f'{place} with "{name}"', options, True, is_last)

    def _free_a_hand(self, name: str, wanted: Item) -> None:
        """Beside the thing that the hand is needed for, or else back where it was."""
        held = self._grips[name].item
        ways = np.exp(1j * np.arange(8) * np.pi / 4) * (held.radius + wanted.radius + 0.2 * self.character.leg)
        spots = as_points(as_places(wanted.centre) + ways) + wanted.heights[0] * UP
        rims = (spots[:, None] + as_points(ways / np.abs(ways) * held.radius)).reshape(-1, 3)
        under = np.maximum(
            self.obstacles.heights(rims + 0.02 * UP), self.traveller.ground.terrain.heights(rims + 0.02 * UP)
        )
        spots = spots[(np.abs(under - wanted.heights[0]) < 0.01).reshape(len(spots), -1).all(axis=1)]
        spots = spots[np.argsort(np.abs(as_places(spots) - self.entrance.stand(self.character).places))]
        for spot in spots[:4]:
            try:
                return self._put_down(name, "a free spot", spot + (held.origin[2] - held.heights[0]) * UP)
            except FootworkError:
                continue
        return self._put_down(name, "its old place", held.origin)

    def _in_order(self, stands: Track, extra: Callable[[Array], Array]) -> Iterator[Track]:
        """Those that have room, with the nearest and those at an easy distance from the item first."""
        mesh, points = self.traveller.lattice.field.area.mesh, shapely.points(as_points(stands.places)[:, :2])
        has_room = shapely.contains(mesh.region, points) & (
            mesh.clearance(points) > self.traveller.clearance.standing + 0.08
        )
        here = self.entrance.stand(self.character).places
        reaches = np.abs(stands.places - stands.places.mean())
        scores = (
            0.5 * np.abs(stands.places - here)
            + 3 * np.abs(reaches - np.quantile(reaches, 0.4))
            + extra(stands.headings)
        )
        return (stands[row] for row in np.argsort(scores, kind="stable") if has_room[row])

    def _handle(
        self, what: str, options: Iterator[tuple[Track, _Gripping]], is_putting: bool, is_last: bool = False
    ) -> None:
        """Tries stands until one can be walked to and worked from."""
        character, ground, tried, why = self.character, self.traveller.ground, 0, ""
        standing = replace(standing_pose(character, self.traveller.style), rate=self.traveller.rate)
        for (stand, facing), stays_upright in _with_postures(options):
            grip, centre = facing(stand.headings)
            self.progress(0.5)
            floor = float(ground.levels(as_points(stand.places)[None, :2])[0])
            trial = Handler(
                character, placed(standing, stand, floor), floor, grip, centre, self.obstacles, stays_upright
            )
            if not trial.can_hold():
                why = why or (trial.blocker and f'"{trial.blocker}" is in the way')
                continue
            if (tried := tried + 1) > _TRIES:
                break
            goal = Goal(
                f"the spot beside {what}", as_points(stand.places)[None] + floor * UP, np.array([stand.headings])
            )
            try:
                walk, pose = self._walk(replace(goal, stays=np.inf if is_last else _HANDLING))
            except FootworkError as error:
                if tried == _TRIES or (isinstance(error, BlockedError) and len(error.reached) and tried > 2):
                    raise
                why = "no spot beside it can be walked to"
                continue
            grip, centre = facing(float(headings_of(character, pose)[0]))
            handler = Handler(character, pose, floor, grip, centre, self.obstacles, stays_upright)
            plant = partial(planted_on, character, ground=ground, holds_start=True)
            fits, raised = handler.can_hold(), {grip.item.name: handler.raised * UP}
            name = self._first_hit(walk, raised) if fits else ""
            if fits and not name and (handling := handler.handle(plant, not is_putting, tried)):
                self._add(walk, pose, raised)
                return self._finish(handling, handler, pose, is_putting)
            why = f'"{name or handler.blocker}" is in the way' if name or handler.blocker else why
        raise FootworkError(
            f"it cannot get to {what}, because {why or 'there is nowhere near enough to stand'}; make room there."
        )

    def _first_hit(self, walk: Part, raised: dict[str, Array]) -> str:
        """Near the end, where it is close to the furniture, or anywhere with what it carries."""
        loaded, carried = self._with_load(walk, raised)
        near = np.flatnonzero(norm(loaded.motion.root - loaded.motion.root[-1]) < 1.2 * self.character.leg)
        names = [*self.obstacles.touched(loaded.motion, near).values()]
        for name, (centres, headings) in carried.items():
            names += filter(None, item_hits(self.obstacles, self._grips[name], centres, headings))
        return next(iter(names), "")

    def _finish(self, handling: Handling, handler: Handler, pose: Motion, is_putting: bool) -> None:
        grip, count, order = handler.grip, len(handling.motion), slice(None, None, -1 if is_putting else 1)
        motion, name = replace(handling.motion.take(order), rate=pose.rate), grip.item.name
        closing = round(0.35 * self.character.tempo * pose.rate)
        behaviours = [("Reach", 0), ("Grab", handling.grabs - closing), ("Transfer", handling.grabs)]
        if is_putting:
            behaviours = [
                ("Transfer", 0),
                ("Release", count - 1 - handling.grabs),
                ("Return", count - 1 - handling.grabs + closing),
            ]
        track = self.parts[-1].track[np.full(count, -1)]
        centres, self._grips[name] = handling.centres[handling.grabs :][order], grip
        part = Part(motion, track, handling.curls[order], behaviours, [])
        self._add(part, pose, {name: handler.raised * UP}, {name: (centres, np.full(len(centres), handler.heading))})
        if is_putting:
            del self._grips[name]
            self.items[name] = grip.item.moved(self.holds[-1].origins[-1], handler.heading - grip.heading)


def _with_postures(options: Iterator[tuple[Track, _Gripping]]) -> Iterator[tuple[tuple[Track, _Gripping], bool]]:
    """All of them leaning, and then all with the trunk upright."""
    listed = list(options)
    return ((option, stays_upright) for stays_upright in (False, True) for option in listed)
