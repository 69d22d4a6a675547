"""What picking up and putting down share: choosing a stand, going to it, and working from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from ..arrays import UP, Array, norm
from ..character.build import with_open_hands
from ..character.model import Character
from ..errors import BlockedError, FootworkError, TooEarlyError
from ..footprints.style import Style
from ..manipulation.arms import SETTLING, headings_of
from ..manipulation.grips import Grip
from ..manipulation.handling import Handler, Handling, Ways
from ..manipulation.items import Item
from ..manipulation.stands import in_order, placed
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..motion_graph.generated import standing_pose
from ..world.collider import Collider
from ..world.model import World
from ..world.terrain import Surfaces
from .carrying import carried
from .model import Actor, Onward, PropMotion, Segment, State
from .segments import segment_of, then
from .travel import Trip, place_at, surroundings, travel

Progress = Callable[[float], None]
Gripping = Callable[[float], tuple[Grip, Array]]  # by the body's heading: the grip, and where the item's centre rests

_TRIES = 14  # stands that are walked to, before it gives up
_AWKWARD = 60  # stands with no plain way for the hands, after which it searches for one
_DEAD_ENDS = 3  # of those, the most that may be cut off
_HANDLING = 5.0  # seconds for which a stand must be free
_FAR_FROM_STAND = 2.0  # in legs
_SAME_POSE = 0.004  # radians between the parts of an arm in two poses
_GAP = 0.03  # metres between an item and what it stands on


class OutOfReachError(FootworkError):
    """No stand will do."""

    def __init__(self, what: str, why: str) -> None:
        super().__init__(f"it cannot get to {what}, because {why}; make room there.")
        self.what = what
        self.why = why


@dataclass(frozen=True, eq=False)
class Errand:
    """Taking one item from one place, or setting it down there."""

    key: str  # the item's id
    what: str  # the place, as a sentence calls it
    is_taking: bool
    point: Array  # (xyz) of the place
    stands: Track
    grippings: tuple[Gripping, ...]  # each is tried on all the stands before the next
    costs: Callable[[Array], Array] = np.zeros_like  # of standing at these headings
    arrival: int | None = None  # the frame before which the character does not come to the stand
    contact: int | None = None  # the frame before which the item does not leave the place, or come to it


@dataclass(frozen=True, eq=False)
class Done:
    segment: Segment
    contact: int  # the frame on which the item left the place, or came to it


@dataclass(frozen=True, eq=False)
class _Option:
    stand: Track
    gripping: Gripping
    stays_upright: bool


@dataclass(frozen=True, eq=False)
class _Trial:
    option: _Option
    floor: float
    ways: Ways


@lru_cache(maxsize=4)
def collider_for(character: Character, obstacles: Surfaces) -> Collider:
    """Returns the test of this body with its hands both relaxed and open."""
    return Collider(obstacles, with_open_hands(character))


@lru_cache(maxsize=4)
def _standing(character: Character, style: Style, rate: float) -> Motion:
    return replace(standing_pose(character, style), rate=rate)


def in_turn(actor: Actor, first: Segment | None, second: Segment) -> Segment:
    """Returns one segment after the other, if there is a first, with the items that either has handled."""
    if first is None:
        return second
    both = then(actor, first, second)
    grips = {key: prop.grip for each in (first, second) for key, prop in each.props.items()}
    handled = tuple(dict.fromkeys(first.end.handled + second.end.handled))
    return replace(
        both,
        props={key: replace(prop, grip=grips[key]) for key, prop in both.props.items()},
        end=replace(second.end, handled=handled),
    )


class Fetcher:
    """Does one errand. It tries stands until one can be walked to and worked from."""

    def __init__(
        self, actor: Actor, start: State, onward: Onward, world: World, errand: Errand, progress: Progress
    ) -> None:
        self.actor = actor
        self.start = start
        self.onward = onward
        self.world = world
        self.errand = errand
        self.progress = progress
        self.around = surroundings(actor, start, errand.point[None], world, lambda share: progress(0.2 * share))
        self.collider = collider_for(actor.character, world.obstacles)
        self.standing = _standing(actor.character, actor.style, actor.rate)
        self._why = ""

    def run(self) -> Done:
        for tried, trial in enumerate(islice(self._trials(), _TRIES), 1):
            try:
                if done := self._on_time(trial):
                    return done
            except TooEarlyError:
                raise
            except FootworkError as error:
                if tried == _TRIES or (tried >= _DEAD_ENDS and self._is_cut_off(error, trial.option.stand)):
                    raise
                self._why = "no spot beside it can be walked to"
        raise OutOfReachError(self.errand.what, self._why or "there is nowhere near enough to stand")

    def _trials(self) -> Iterator[_Trial]:
        """Gives the stands that would do for a body at ease there: first those from which the hands need no search."""
        awkward = []
        for option in self._options():
            self.progress(0.3)
            floor = float(self.around.ground.levels(as_points(option.stand.places)[None, :2])[0])
            handler = self._handler(option, placed(self.standing, option.stand, floor), floor)
            raised = handler.raising()
            ways = None if raised is None else handler.ways(raised, seed=None)
            self._why = self._why or (handler.blocker and f'"{handler.blocker}" is in the way')
            if ways:
                yield _Trial(option, floor, ways)
            elif raised is not None:
                awkward.append((option, floor, handler, raised))
                if len(awkward) == _AWKWARD:
                    break
        for seed, (option, floor, handler, raised) in enumerate(awkward[:_TRIES]):
            self.progress(0.4 + 0.5 * seed / _TRIES)
            if ways := handler.ways(raised, seed):
                yield _Trial(option, floor, ways)

    def _is_cut_off(self, error: FootworkError, stand: Track) -> bool:
        """Whether the way is blocked so far from this stand that another would fare no better."""
        if not isinstance(error, BlockedError) or not len(error.reached):
            return False
        return bool(abs(as_places(error.reached[-1]) - stand.places) > _FAR_FROM_STAND * self.actor.character.leg)

    def _options(self) -> Iterator[_Option]:
        """Gives all of them leaning, and then all with the trunk upright."""
        errand = self.errand
        here = complex(as_places(self.start.poses.root[-1]))
        stands = in_order(errand.stands, here, self.around.area.mesh, self.around.clearance.standing, errand.costs)
        for stays_upright in (False, True):
            for gripping in errand.grippings:
                yield from (_Option(stand, gripping, stays_upright) for stand in stands)

    def _handler(self, option: _Option, pose: Motion, floor: float) -> Handler:
        character = self.actor.character
        grip, centre = option.gripping(float(headings_of(character, pose)[0]))
        return Handler(character, pose, floor, grip, centre, self.collider, option.stays_upright)

    def _on_time(self, trial: _Trial) -> Done | None:
        """Walks at its own pace, and then again if that is too soon for the item or too late for the next beat."""
        errand = self.errand
        stand = trial.option.stand
        trip = Trip(
            goal=place_at(f"the spot beside {errand.what}", as_points(stand.places) + trial.floor * UP),
            heading=float(stand.headings),
            stays=_HANDLING if self.onward.is_followed else np.inf,
            raised={} if errand.is_taking else {errand.key: trial.ways.raised},
        )
        walk = self._walk(trip if errand.arrival is None else replace(trip, arrival=errand.arrival), trip)
        done = self._worked(trial, trip, walk)
        if done is None or self.onward.frame is None or done.segment.end.frame <= self.onward.frame:
            return done
        work = done.segment.end.frame - walk.end.frame
        arrival = max(self.onward.frame - work, self.start.frame + 1)
        if errand.arrival is not None and arrival < errand.arrival:
            raise self._too_early(done.segment.end.frame)
        try:
            hurried = self._worked(trial, trip, self._walk(replace(trip, arrival=arrival)))
        except TooEarlyError as error:
            raise self._too_early(error.least_frame + work) from None
        if hurried is None or hurried.segment.end.frame > self.onward.frame:
            raise self._too_early(done.segment.end.frame)
        return hurried

    def _too_early(self, least: int) -> TooEarlyError:
        sentence = f"it cannot be done at {self.errand.what} by frame {self.onward.frame}; allow until frame {least}."
        return TooEarlyError(sentence, least)

    def _walk(self, trip: Trip, if_too_early: Trip | None = None) -> Segment:
        try:
            return travel(self.actor, self.start, trip, self.world, lambda _: self.progress(0.5))
        except TooEarlyError:
            if if_too_early is None:
                raise
            return self._walk(if_too_early)

    def _worked(self, trial: _Trial, trip: Trip, walk: Segment) -> Done | None:
        """Returns the walk and the work after it, or None if something is in the way of the pose that it ends in."""
        actor = self.actor
        errand = self.errand
        handler = self._handler(trial.option, self._empty_handed(walk), trial.floor)
        handling = handler.handle(trial.ways, errand.is_taking)
        if handling is None and (ways := handler.ways(trial.ways.raised, seed=None)):
            handling = handler.handle(ways, errand.is_taking)
        if handling is None:
            self._why = f'"{handler.blocker}" is in the way' if handler.blocker else self._why
            return None
        loaded = carried(actor, self.start, walk, raised=trip.raised)
        pause = 0 if errand.contact is None else errand.contact - walk.end.frame - handling.contact
        if not errand.is_taking and _apart(loaded.end.poses, handling.motion, handler) > _SAME_POSE:
            pause = max(pause, round(SETTLING * actor.character.tempo * actor.rate) + 1)
        if pause > 0:
            walk = then(actor, walk, self._on_the_spot(walk, walk.end.poses.take(np.full(pause + 1, -1))))
            loaded = carried(actor, self.start, walk, raised=trip.raised)
        work = self._work(loaded, handler, handling, trial.ways.raised)
        return Done(in_turn(actor, loaded, work), loaded.end.frame + handling.contact)

    def _empty_handed(self, walk: Segment) -> Motion:
        """Returns the walk's last pose, with the arms that are to let go hanging, and their fingers relaxed."""
        stance = self.actor.character.stance
        pose = walk.motion.take(slice(-1, None))
        if self.errand.is_taking:
            return pose
        parts = [part for side in self.start.held[self.errand.key].sides for part in stance.arms[side]]
        change = pose.turns[0, stance.chest] @ self.standing.turns[0, stance.chest].T
        pose.turns[:, parts] = change @ self.standing.turns[:, parts]
        return replace(
            pose, details={bone: each for bone, each in pose.details.items() if stance.parts[bone] not in parts}
        )

    def _on_the_spot(self, walk: Segment, motion: Motion) -> Segment:
        """Returns motion that follows the walk, and travels no farther."""
        last = np.full(len(motion), -1)
        return segment_of(self.actor, walk.end, motion, course=walk.course[last], headings=walk.headings[last])

    def _work(self, walk: Segment, handler: Handler, handling: Handling, raised: float) -> Segment:
        """Returns the handling as a segment, with whatever the other hand holds."""
        key = self.errand.key
        others = replace(walk.end, held={other: grip for other, grip in walk.end.held.items() if other != key})
        segment = carried(self.actor, others, self._on_the_spot(replace(walk, end=others), handling.motion))
        end = segment.end
        grip = handler.grip
        matrices = grip.matrices(handling.centres, handler.frames(len(handling.centres)))
        if self.errand.is_taking:
            first = handling.contact
            left = grip.item.left_at(matrices[-1], end.frame)
            if raised:
                grip = replace(grip, raised=raised, raised_at=end.poses.root[-1])
            end = replace(end, held=end.held | {key: grip})
        else:
            first = 0
            left = grip.item.left_at(matrices[-1], walk.end.frame + handling.contact)
        return replace(
            segment,
            end=replace(end, moved=end.moved | {key: left}, handled=(key,)),
            props=segment.props | {key: PropMotion(first, matrices, grip)},
            behaviours=handling.behaviours,
        )


def _apart(before: Motion, after: Motion, handler: Handler) -> float:
    """Returns about how far the grip's arms would turn from the end of one motion to the start of the other."""
    parts = [part for side in handler.grip.sides for part in handler.character.stance.arms[side]]
    turns = before.turns[-1, parts] - after.turns[0, parts]
    return float(np.abs(turns).max())


def is_supported(item: Item, others: list[Item], world: World) -> bool:
    """Whether the ground, an obstacle or one of the other items is right under it."""
    bottom = item.heights[0]
    rim = item.corners[:: len(item.corners) // 8 + 1, :2]
    points = np.column_stack([np.vstack([item.centre[:2], rim]), np.full(len(rim) + 1, bottom + _GAP)])
    if (heights_under(points, world) > bottom - _GAP).any():
        return True
    return any(
        abs(other.heights[1] - bottom) < _GAP and norm((other.centre - item.centre)[:2]) < other.radius + item.radius
        for other in others
    )


def heights_under(points: Array, world: World) -> Array:
    """Returns the height of the ground or of the obstacle under each point."""
    heights = world.terrain.heights(points)
    return np.maximum(heights, world.obstacles.tree.heights(points)) if len(world.obstacles) else heights
