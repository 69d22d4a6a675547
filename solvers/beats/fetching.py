"""What picking up and putting down share: choosing a stand, going to it, and working from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import islice, product

import numpy as np

from ..arrays import UP, Array, norm
from ..character.model import Character
from ..errors import BlockedError, FootworkError, TooEarlyError
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..manipulation.arms import in_hand, nearness, with_arms_on, with_fingers_on
from ..manipulation.grips import Grip
from ..manipulation.handling import Handler, Ways, item_hits
from ..manipulation.items import Item
from ..manipulation.reaching import Handling, Timing, handled, timing_of
from ..manipulation.reaching_clips import ClipReach, reach_like
from ..manipulation.stands import Stands, placed, with_room
from ..motion.model import FEET, Motion, chain
from ..motion.track import Track, as_places, as_points
from ..motion_graph.walks import new_hits
from ..progress import Progress
from ..rotations import wrap
from ..world.collider import Collider
from ..world.model import World
from ..world.terrain import Surfaces
from .approach import stepping_rows
from .carrying import carried, loose_items, touch_test
from .links import LONGEST_LIFE, stand_up, stride_of, terrain_under, wait
from .model import Actor, Onward, Posture, PropMotion, Segment, State
from .passing import Passer, Visit
from .segments import nothing, then, until, with_motion
from .surroundings import Surroundings, entrance_of
from .travel import Trip, lead_up, place_at, surroundings, travel

# By the heading of the grip's frame, and whether it must be exact: the grip, and where the item's centre rests.
Gripping = Callable[[float, bool], tuple[Grip, Array]]

_PASSES = 5  # stands that are tried with steps of their own
_TRIES = 14  # and that are walked to, before it gives up
_AWKWARD = 60  # stands with no plain way for the hands, after which it searches for one
_DEAD_ENDS = 3  # of those, the most that may be cut off
_STRENGTHS = 1.0, 0.75, 0.5  # of a library's clip, tried in turn
_HANDLING = 5.0  # seconds for which a stand must be free
_DEEP = 0.5  # the effort from which the feet stand closer together
_GAP = 0.03  # metres between an item and what it stands on

# In legs.
_FAR_FROM_STAND = 2.0
_SAME_STAND = 0.5  # one route serves both
_WHERE_IT_IS = 0.14  # a body that stands this near to a stand, and about so turned, takes no step
_SEATED_REACH = 1.4
_KICK = 0.015  # between the legs and an item

_HAND = 0.35  # of an arm's length
_WITHIN_REACH = 0.83  # of the height of the raised fingertips, for a thing on a shelf
_SEATED_GRIPS = 0.0, 0.4, -0.4  # radians from the way to the item
_TURNED_ALIKE = np.radians(25)
_STEPPING_COST = 1.0
_EFFORT_COST = 14.0  # for a full bend more than is easy, or than the nearest stand needs
_EASY = 0.26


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
    radius: float  # of the item
    stands: Stands
    grippings: tuple[Gripping, ...]  # each is tried on all the stands before the next
    arrival: int | None = None  # the frame before which the character does not come to the stand
    contact: int | None = None  # the frame before which the item does not leave the place, or come to it


@dataclass(frozen=True, eq=False)
class Done:
    segment: Segment
    contact: int  # the frame on which the item left the place, or came to it


@dataclass(frozen=True, eq=False)
class _Option:
    stand: Track
    grip_heading: float
    exit: float  # the heading in which it goes on, or NaN
    is_here: bool  # the character stands there already
    gripping: Gripping
    stays_upright: bool


@dataclass(frozen=True, eq=False)
class _Trial:
    option: _Option
    floor: float
    ways: Ways
    timing: Timing
    is_deep: bool
    clip: ClipReach | None  # the library's, for a reach to this height


@lru_cache(maxsize=4)
def collider_for(character: Character, obstacles: Surfaces) -> Collider:
    return Collider(obstacles, character)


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
        self.collider = collider_for(actor.character, world.obstacles)
        self.standing = _standing(actor.character, actor.style, actor.rate)
        self.terrain = terrain_under(actor, start.poses, world)
        self._routes: dict[complex, Segment] = {}
        self._why = ""

    @cached_property
    def around(self) -> Surroundings:
        points = self.errand.point[None]
        return surroundings(self.actor, self.start, points, self.world, lambda share: self.progress(0.2 * share))

    @cached_property
    def passer(self) -> Passer:
        errand = self.errand
        return Passer(self.actor, self.start, self.onward, self.world, self.around, errand.point, errand.radius)

    def run(self) -> Done:
        if self.start.posture == Posture.SEATED:
            return self._from_the_seat() or self._after(
                carried(self.actor, self.start, stand_up(self.actor, self.start, self.world))
            )
        place = place_at(self.errand.what, self.errand.point)
        led = lead_up(self.actor, self.start, place, self.world, lambda _: self.progress(0.0))
        if len(led.motion) > 1:
            return self._after(carried(self.actor, self.start, led))
        self._require_low_enough()
        for tried, (trial, halts) in enumerate(islice(self._trials(), _PASSES + _TRIES), 1):
            try:
                if done := self._on_time(trial, halts):
                    return done
            except TooEarlyError:
                raise
            except FootworkError as error:
                if tried >= _TRIES or (tried >= _DEAD_ENDS and self._is_cut_off(error, trial.option.stand)):
                    raise
                self._why = "no spot beside it can be walked to"
        raise OutOfReachError(self.errand.what, self._why or "there is nowhere near enough to stand")

    def _require_low_enough(self) -> None:
        character = self.actor.character
        arm = character.stance.arms[0]
        highest = self.standing.heads()[0, arm[0], 2] + (1 + _HAND) * sum(character.stance.lengths(arm))
        stands = with_room(self.errand.stands, self.around.area.mesh, self.around.clearance.standing)
        if not len(stands.track):
            return
        height = self.errand.point[2] - self.around.ground.levels(as_points(stands.track.places)[:, :2]).max()
        if height > highest + self.errand.radius:
            raise FootworkError(
                f"{self.errand.what} is {height:.2f} m above the floor, out of reach; "
                f"lower it to {_WITHIN_REACH * highest:.2f} m, or climb up first."
            )

    def _from_the_seat(self) -> Done | None:
        """Returns None if the place is out of a sitter's reach."""
        actor = self.actor
        errand = self.errand
        pose = self.start.poses.take(slice(-1, None))
        way = as_places(errand.point - pose.root[0])
        if abs(way) > _SEATED_REACH * actor.character.leg or errand.arrival is not None:
            return None
        world = self.world
        while seat := world.collider(actor.character).touched(pose, np.arange(1)).get(0):
            world = replace(world, pieces=tuple(piece for piece in world.pieces if piece.name != seat))
        sitter = Fetcher(actor, self.start, self.onward, world, errand, self.progress)
        floor = entrance_of(self.start).floor(actor.character)
        for gripping, askew in product(errand.grippings, _SEATED_GRIPS):
            stand = Track(as_places(pose.root[0]), np.angle(way))
            option = _Option(stand, float(np.angle(way) + askew), np.nan, True, gripping, stays_upright=False)
            handler = sitter._handler(option, pose, floor, is_exact=False)
            raised = handler.raising()
            if ways := raised is not None and handler.ways(raised, seed=None):
                trial = sitter._trial(option, floor, handler, ways)
                if done := sitter._worked(trial, Visit(nothing(actor, self.start), 0), is_checked=True):
                    return done
        return None

    def _after(self, first: Segment) -> Done:
        start = replace(first.end, posture=Posture.STANDING)
        done = Fetcher(self.actor, start, self.onward, self.world, self.errand, self.progress).run()
        return replace(done, segment=in_turn(self.actor, first, done.segment))

    def _trials(self) -> Iterator[tuple[_Trial, bool]]:
        """Gives each with whether to halt there. If none of the first few will do in passing, they come again."""
        found = self._stands_that_do()
        may_pass = self.errand.arrival is None and self.errand.contact is None and self.passer.is_quiet
        first = []
        for trial in islice(found, _PASSES * may_pass):
            first.append(trial)
            yield trial, False
        yield from ((trial, True) for each in (first, found) for trial in each)

    def _stands_that_do(self) -> Iterator[_Trial]:
        """Gives those that would do for a body at ease there: first those from which the hands need no search."""
        awkward = []
        for option in self._options():
            self.progress(0.3)
            floor = float(self.around.ground.levels(as_points(option.stand.places)[None, :2])[0])
            handler = self._handler(option, placed(self.standing, option.stand, floor), floor, is_exact=False)
            raised = handler.raising()
            ways = None if raised is None else handler.ways(raised, seed=None)
            self._why = self._why or (handler.blocker and f'"{handler.blocker}" is in the way')
            if ways:
                yield self._trial(option, floor, handler, ways)
            elif raised is not None:
                awkward.append((option, floor, handler, raised))
                if len(awkward) == _AWKWARD:
                    break
        for seed, (option, floor, handler, raised) in enumerate(awkward[:_TRIES]):
            self.progress(0.4 + 0.5 * seed / _TRIES)
            if ways := handler.ways(raised, seed):
                yield self._trial(option, floor, handler, ways)

    def _trial(self, option: _Option, floor: float, handler: Handler, ways: Ways) -> _Trial:
        actor = self.actor
        clips = () if self.start.posture == Posture.SEATED else actor.library.clips
        clip = reach_like(actor.character, clips, handler.pose, handler.centre + handler.frame @ handler.grip.wrists[0])
        timing = timing_of(handler, actor.style, ways, self.errand.is_taking, actor.rate, clip)
        return _Trial(option, floor, ways, timing, is_deep=handler.effort > _DEEP, clip=clip)

    def _is_cut_off(self, error: FootworkError, stand: Track) -> bool:
        """Whether the way is blocked so far from this stand that another would fare no better."""
        if not isinstance(error, BlockedError) or not len(error.reached):
            return False
        return bool(abs(as_places(error.reached[-1]) - stand.places) > _FAR_FROM_STAND * self.actor.character.leg)

    def _options(self) -> Iterator[_Option]:
        """Gives all of them leaning, and then those that face the item with other grips, and with the trunk upright."""
        stands = with_room(self.errand.stands, self.around.area.mesh, self.around.clearance.standing)
        if not len(stands.track):
            return
        costs, exits = self.passer.ranked(stands.track)
        now = stride_of(self.actor, self.start, self.terrain)
        is_here = np.abs(stands.track.places - now.hips) < _WHERE_IT_IS * self.actor.character.leg
        is_here &= (np.abs(wrap(stands.track.headings - now.heading)) < _TURNED_ALIKE) & now.is_standing
        costs += stands.costs + _STEPPING_COST * ~is_here
        efforts = self._efforts(stands, float(stands.grips[costs.argmin()]))
        costs += _EFFORT_COST * (efforts - max(efforts.min(), _EASY)).clip(0) * (1 - 0.8 * min(efforts.min(), 1))
        order = np.argsort(costs.round(6), kind="stable")
        for stays_upright in (False, True):
            for count, gripping in enumerate(self.errand.grippings):
                for row in order[stands.is_square[order]] if count or stays_upright else order:
                    stand = stands.track[row]
                    yield _Option(stand, stands.grips[row], exits[row], is_here[row], gripping, stays_upright)

    def _efforts(self, stands: Stands, heading: float) -> Array:
        """Returns how far the body must bend on each, with the grip that it would have at this heading."""
        grip, centre = self.errand.grippings[0](heading, False)
        _, rows, kinds = np.unique(stands.kinds, return_index=True, return_inverse=True)
        floors = self.around.ground.levels(as_points(stands.track.places[rows])[:, :2])
        efforts = []
        for row, floor in zip(rows, floors, strict=True):
            pose = placed(self.standing, stands.track[row], floor)
            handler = Handler(self.actor.character, pose, floor, grip, centre, stands.grips[row], self.collider, False)
            efforts.append(handler.effort)
        return np.array(efforts)[kinds]

    def _handler(self, option: _Option, pose: Motion, floor: float, is_exact: bool) -> Handler:
        grip, centre = option.gripping(option.grip_heading, is_exact)
        return Handler(
            character=self.actor.character,
            pose=pose,
            floor=floor,
            grip=grip,
            centre=centre,
            heading=option.grip_heading,
            obstacles=self.collider,
            stays_upright=option.stays_upright,
            is_seated=self.start.posture == Posture.SEATED,
        )

    def _on_time(self, trial: _Trial, halts: bool) -> Done | None:
        """Goes at its own pace, and then again if that is too soon for the item or too late for the next beat."""
        errand = self.errand
        option = trial.option
        timing = trial.timing
        trip = Trip(
            goal=place_at(f"the spot beside {errand.what}", as_points(option.stand.places) + trial.floor * UP),
            heading=float(option.stand.headings),
            stays=_HANDLING if self.onward.is_followed else np.inf,
            raised={} if errand.is_taking else {errand.key: trial.ways.raised},
        )
        if halts:
            timed = trip if errand.arrival is None else replace(trip, arrival=errand.arrival)
            visit: Visit | None = self._halted(self._walk(timed, trip), timing)
        elif option.is_here:
            visit = Visit(nothing(self.actor, self.start), 0)
        else:
            routed = partial(self._routed, trip)
            planted = timing.planted_before, timing.planted_after
            visit = self.passer.visit(option.stand, option.exit, planted, routed, trial.is_deep)
        done = self._worked(trial, visit, is_checked=halts) if visit else None
        if done is None or self.onward.frame is None or done.segment.end.frame <= self.onward.frame:
            return done
        return self._hurried(trial, trip, done.segment.end.frame)

    def _hurried(self, trial: _Trial, trip: Trip, natural: int) -> Done:
        """`natural` is the frame on which it would end at its own pace."""
        assert self.onward.frame is not None
        walk = self._walk(trip)
        halted = self._halted(walk, trial.timing)
        work = halted.arrival + trial.timing.after - (len(walk.motion) - 1)
        arrival = max(self.onward.frame - work, self.start.frame + 1)
        if self.errand.arrival is not None and arrival < self.errand.arrival:
            raise self._too_early(natural)
        try:
            quick = self._walk(replace(trip, arrival=arrival))
        except TooEarlyError as error:
            raise self._too_early(min(error.least_frame + work, natural)) from None
        visit = Visit(quick, len(quick.motion) - len(walk.motion) + halted.arrival)
        hurried = self._worked(trial, visit, is_checked=True)
        if hurried is None or hurried.segment.end.frame > self.onward.frame:
            raise self._too_early(natural)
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

    def _routed(self, trip: Trip) -> Segment:
        """Returns a walk to the trip's goal, or to somewhere near it."""
        goal = complex(as_places(trip.goal.points[0]))
        known = next((each for each in self._routes if abs(each - goal) < _SAME_STAND * self.actor.character.leg), goal)
        if known not in self._routes:
            self._routes[known] = self._walk(replace(trip, heading=np.nan))
        return self._routes[known]

    def _halted(self, walk: Segment, timing: Timing) -> Visit:
        """The hands arrive just after the last foot, unless the walk ends with a wait."""
        if walk.still_after:
            return Visit(walk, len(walk.motion) - 1 + walk.still_after)
        landed = np.flatnonzero(~walk.motion.contacts[:, FEET].all(axis=1)).max(initial=0) + 1
        return Visit(walk, int(landed) + timing.planted_before)

    def _long_enough(self, visit: Visit, timing: Timing) -> Visit | None:
        """Returns it with time for the hands before the arrival, and ended when they are done or on the next step."""
        actor = self.actor
        walk = visit.walk
        first = self.start.frame + walk.still_before
        soonest = timing.least
        if self.errand.contact is not None:
            soonest = max(soonest, self.errand.contact - first - timing.stay * self.errand.is_taking)
        steps_on = [row for row in stepping_rows(walk.motion, 0.5) if row > visit.arrival]
        if steps_on and soonest > visit.arrival + timing.stay:
            return None
        arrival = max(visit.arrival, soonest)
        last = arrival + timing.after
        # The last two steps only bring it to rest.
        last = (
            next((row for row in steps_on[:-1] if row >= last - timing.stay), len(walk.motion) - 1)
            if steps_on
            else last
        )
        last = max(last, arrival + timing.after)
        while walk.end.frame - walk.still_after < first + last:
            frames = min(max(first + last - walk.end.frame, 1), round(LONGEST_LIFE * actor.rate))
            waiting = wait(actor, walk.end, frames, self.world)
            walk = then(actor, walk, waiting)
        return Visit(until(actor, walk, first + last), arrival)

    def _worked(self, trial: _Trial, visit: Visit, is_checked: bool) -> Done | None:
        """Returns the walk with the work over it, or None if something is in the way.

        `is_checked` if the walk is known to touch nothing.
        """
        errand = self.errand
        if not (fitted := self._long_enough(visit, trial.timing)):
            return None
        walk = fitted.walk
        arrival = fitted.arrival
        handler = self._handler(trial.option, walk.motion.take(np.array([arrival])), trial.floor, is_exact=True)
        if not handler.reaches or self._kicks(walk.motion, handler, arrival):
            return None
        own, grip = self._laden(walk, handler.grip, arrival, trial.ways.raised)
        clips = [(False, replace(trial.clip, strength=each)) for each in _STRENGTHS if trial.clip]
        for is_wary, clip in [*clips, (False, None), (True, None)]:
            handling = handled(
                handler, own, arrival, trial.ways, trial.timing, errand.is_taking, self.terrain, is_wary, clip
            )
            if handling and (is_checked or self._is_clear(handler, handling, trial)):
                segment = self._segment(walk, handling, grip)
                return Done(segment, self.start.frame + walk.still_before + handling.contact)
        self._why = f'"{handler.blocker}" is in the way' if handler.blocker else self._why
        return None

    def _laden(self, walk: Segment, grip: Grip, arrival: int, raised: float) -> tuple[Motion, Grip]:
        """Returns the walk's motion with the arms carrying on one side of this row, and the grip at its end."""
        character = self.actor.character
        motion = walk.motion
        rows = np.arange(len(motion))
        if self.errand.is_taking:
            lifts = raised * np.r_[np.ones(arrival), nearness(character, motion.root[arrival:], motion.root[arrival])]
            laden = with_arms_on(character, motion, grip, None, 1.0 * (rows < arrival), lifts)
            grip = replace(grip, raised=raised, raised_at=motion.root[arrival].round(6)) if lifts[-1] else grip
            return with_fingers_on(character, laden, grip, None, 1.0 * (rows < arrival)), grip
        key = self.errand.key
        coming = until(self.actor, walk, self.start.frame + walk.still_before + arrival)
        laden = carried(self.actor, replace(self.start, held={key: grip}), coming, raised={key: raised}).motion
        both = chain([laden, motion.take(slice(arrival, None))], character.stance.turns)
        return both, grip

    def _kicks(self, motion: Motion, handler: Handler, arrival: int) -> bool:
        """Whether the legs go through the item while it rests, or through another loose one."""
        character = self.actor.character
        parts = [part for leg in character.stance.legs for part in leg[1:]]
        points = character.outline_points(motion)[:, parts].reshape(len(motion), -1, 3)
        resting = slice(arrival) if self.errand.is_taking else slice(arrival, None)
        matrix = handler.grip.matrices(handler.centre[None], handler.frame[None])[0]
        others = [item for key, item in loose_items(self.actor, self.start).items() if key != self.errand.key]
        for item, rows in [
            (replace(handler.grip.item, matrix=matrix), resting),
            *((each, slice(None)) for each in others),
        ]:
            margin = _KICK * character.leg
            own = points[rows]
            is_near = ((own > item.corners.min(axis=0) - margin) & (own < item.corners.max(axis=0) + margin)).all(
                axis=2
            )
            planes = item.hull.equations
            is_in = np.zeros(is_near.shape, dtype=bool)
            is_in[is_near] = (own[is_near] @ planes[:, :3].T + planes[:, 3] < margin).all(axis=1)
            if is_in.any() and not (rows.start is None and is_in[0].any()):  # unless it begins so
                return True
        return False

    def _is_clear(self, handler: Handler, handling: Handling, trial: _Trial) -> bool:
        """Whether the steps before and after the work touch nothing, but for what the beat begins on."""
        motion = handling.motion
        rows = np.arange(len(motion))
        first = handling.behaviours[0][1]
        last = first + trial.timing.out + trial.timing.stay + trial.timing.back
        others = replace(
            self.start, held={key: grip for key, grip in self.start.held.items() if key != self.errand.key}
        )
        hits = touch_test(self.actor, others, self.world, {})(motion, rows[(rows < first) | (rows > last)])
        held = rows[last:] if self.errand.is_taking else rows[:first]
        names = item_hits(self.collider, handler.grip, *in_hand(self.actor.character, motion.take(held), handler.grip))
        hits |= {row: name for row, name in zip(held.tolist(), names, strict=True) if name}
        if hits := new_hits(hits):
            handler.blocker = hits[min(hits)]
        return not hits

    def _segment(self, walk: Segment, handling: Handling, grip: Grip) -> Segment:
        """Returns the handling as a segment, with whatever the other hand holds."""
        actor = self.actor
        key = self.errand.key
        others = replace(self.start, held={other: each for other, each in self.start.held.items() if other != key})
        segment = carried(actor, others, with_motion(actor, walk, handling.motion))
        end = segment.end
        contact = handling.contact
        rows = slice(contact, None) if self.errand.is_taking else slice(contact + 1)
        matrices = grip.matrices(*in_hand(actor.character, handling.motion.take(rows), grip))
        if self.errand.is_taking:
            matrices[0] = grip.item.matrix
            left = grip.item.left_at(matrices[-1], end.frame)
            end = replace(end, held=end.held | {key: grip})
        else:
            left = grip.item.left_at(matrices[-1], self.start.frame + walk.still_before + contact)
        begins = handling.behaviours[0][1]
        return replace(
            segment,
            end=replace(end, moved=end.moved | {key: left}, handled=(key,)),
            props=segment.props | {key: PropMotion(contact if self.errand.is_taking else 0, matrices, grip)},
            behaviours=[each for each in walk.behaviours if each[1] < begins] + handling.behaviours,
        )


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
