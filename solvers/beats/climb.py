"""Going to a ladder or a ledge, and climbing up it or down."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

import numpy as np

from ..acting import ledges
from ..acting.clambering import Hold, Plan, clamber, foot_hold
from ..acting.climbs import STAGGER, Climbing
from ..acting.ladder_climbs import ladder_climb
from ..acting.ladder_rhythm import rhythms_of
from ..acting.ladders import HIGHEST_STEP, Rungs, find_rungs, landing_of
from ..acting.ledge_climbs import highest_ledge, ledge_climb
from ..acting.ledges import Ledge, Solids, face_of, find_ledges
from ..acting.limb_posing import tread_of
from ..acting.rung_climbs import Ladder
from ..arrays import UP, Array, norm, smooth, spans, unit
from ..errors import FootworkError, TooEarlyError
from ..footprints.linking import Link, Stride
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..footprints.standing import standing_on
from ..motion.model import FEET, Motion
from ..motion.poses import footprints_under, peak_acceleration
from ..motion.track import as_places, as_points, track_of
from ..motion_graph.walking import clearance_for
from ..progress import Progress
from ..recent import Recent
from ..rotations import heading_of, yaw
from ..world.collider import Collider
from ..world.model import Piece, Role, World, surfaces_of
from ..world.terrain import FlatGround, Surfaces, Terrain
from .links import stepped, stop, stride_of, terrain_under
from .model import Actor, Onward, Segment, State
from .segments import segment_of, then, until
from .surroundings import entrance_of
from .travel import Trip, place_at, travel

# In legs.
_SAME_LEVEL = 0.25
_NEAR = 0.7  # from its first stand, within which it only shuffles there
_SPARE = 0.06  # of room at a stand
_MOST_MISS = 0.005
_DEEPEST = 0.011  # of an outline in the ladder or the ledge
_MODELLED = 0.02  # a triangle that is this near to a solid of the plan is left to that
_AROUND = 0.35  # how far skin can be from any joint
_RUN_ON = 1.0  # it stops if the next beat has less far than this to go

_MOST_TRIES = 5
_SMOOTH = 118.0  # m/s² at any joint on a body of reference size, past which it tries the other foot
_UNLOADING = 0.12  # seconds before a walk's last step, at which the climb takes over
_GOING_ON = 0.1  # seconds after its own last step, at which it hands over to a beat that walks
_LEVEL = 1 - 1e-6  # of a floor's normal

_stands = Recent[Motion](8)


@dataclass(frozen=True, eq=False)
class Climb:
    name: str
    pieces: tuple[Piece, ...]  # the target and its children

    def places(self, actor: Actor) -> Array:
        points = np.vstack([piece.placed(-1)[0] for piece in self.pieces])
        return np.r_[(points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2, points[:, 2].min()][None]

    def nearest_end(self, start: State) -> Array:
        """Returns its place, as near to the height of the hips as it reaches."""
        points = np.vstack([piece.placed(-1)[0] for piece in self.pieces])
        low, high = points.min(axis=0), points.max(axis=0)
        return np.r_[(low + high)[:2] / 2, np.clip(start.poses.root[-1, 2], low[2], high[2])]

    def opening(self, actor: Actor) -> Onward:
        speed = natural_paces(actor.character, actor.style)[Gait.WALK].speed
        return Onward(speed=speed, toward=self.places(actor)[0], is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        if moving := next((each for each in self.pieces if (each.changes > start.frame).any()), None):
            raise FootworkError(
                f'"{moving.name}" moves until frame {moving.changes[-1]}; climb it after that, or keep it still.'
            )
        if not actor.character.stance.arms:
            raise FootworkError(f'it has no arms to climb "{self.name}" with; choose them under Bones and Body.')
        mesh = surfaces_of([piece.during(start.frame, start.frame) for piece in self.pieces])
        return _Climber(self.name, mesh, actor, start, onward, world.during(start.frame), progress).run()


@dataclass(frozen=True, eq=False)
class _Way:
    ledge: Ledge
    planned: Callable[[int], Climbing]  # for a leading foot
    leads: tuple[int, ...] = (0, 1)  # that are as good as each other


class _Climber:
    def __init__(
        self, name: str, mesh: Surfaces, actor: Actor, start: State, onward: Onward, world: World, progress: Progress
    ) -> None:
        self.name = name
        self.mesh = mesh
        self.actor = actor
        self.character = actor.character
        self.leg = actor.character.leg
        self.start = start
        self.onward = onward
        self.world = world
        self.progress = progress
        still = [
            piece
            for piece in world.pieces
            if piece.role == Role.GROUND or (piece.role == Role.OBSTACLE and piece.is_still)
        ]
        self.solids = Solids(surfaces_of(still), world.terrain)
        self.here = np.r_[start.poses.root[-1, :2], entrance_of(start).floor(self.character)]
        self.room = clearance_for(self.character, actor.style, Gait.WALK)[0].standing + _SPARE * self.leg
        self._why = ""
        self._unsuited = 0.0  # the height of a ledge that has been too much for the body

    def run(self) -> Segment:
        rungs = find_rungs(self.mesh, self.leg)
        ways = self._ladder_ways(rungs) if rungs else self._ledge_ways()
        for way in islice(filter(self._has_room, ways), _MOST_TRIES):
            try:
                if segment := self._climbed(way):
                    return segment
            except TooEarlyError:
                raise
            except FootworkError as error:
                self._why = self._why or f'it cannot get to "{self.name}": {error}'
        raise FootworkError(self._why)

    def _is_up(self, ledge: Ledge) -> bool:
        return bool(self.here[2] < ledge.origin[2] + ledge.height - min(_SAME_LEVEL * self.leg, ledge.height / 2))

    def _ladder_ways(self, rungs: Rungs) -> Iterator[_Way]:
        found = landing_of(rungs, self.solids, self.leg, self.here[2])
        if found is None:
            raise FootworkError(
                f'ladder "{self.name}" has no landing; give it a floor, and behind its top a level platform '
                f"{ledges.LEAST_DEPTH * self.leg + 0.05:.2f} m deep that is Ground or an obstacle."
            )
        ledge, rungs = found
        tops = np.array([rung.solid.centre[2] for rung in rungs.rungs])
        heights = np.r_[tops + 0.09 * self.leg, tops - 0.09 * self.leg]
        heights = np.r_[np.sort(heights[heights < ledge.height - 0.04 * self.leg]), ledge.height - 0.02 * self.leg]
        fronts = np.minimum(rungs.x_at(heights), -0.005 * self.leg)
        ladder = Ladder(ledge, rungs, face_of(ledge, self.solids, self.leg, heights, fronts))
        low, high = ladder.highest_step(self.leg)
        if high > low:
            raise FootworkError(
                f'ladder "{self.name}" has no foothold between {low:.2f} and {high:.2f} m up; give it a rung every '
                f"{HIGHEST_STEP * self.leg - 0.005:.2f} m or less, and {0.1 * self.leg:.2f} m clear of the wall."
            )
        is_up = self._is_up(ledge)
        seen = self.here if self.onward.toward is None or not is_up else self.onward.toward
        for rhythm in rhythms_of(self.actor.library.clips):
            planned = cache(partial(ladder_climb, self.character, ladder, is_up, room=self.room, rhythm=rhythm))
            if ladder.is_in_the_way(self.leg):
                yield from (_Way(ledge, planned, (lead,)) for lead in ((0, 1) if ledge.to_own(seen)[1] > 0 else (1, 0)))
            else:
                yield _Way(ledge, planned)

    def _ledge_ways(self) -> Iterator[_Way]:
        leg = self.leg
        near = np.array([self.here, *([] if self.onward.toward is None else [self.onward.toward])])
        found = find_ledges(self.mesh, self.solids, leg, near)
        roomy = [ledge for ledge in found if ledge.depth >= ledges.LEAST_DEPTH * leg]
        if not roomy:
            raise FootworkError(
                f'"{self.name}" has neither rungs nor a level top {2 * ledges.HALF_WIDTH * leg + 0.01:.2f} m square '
                "with a floor below its edge; choose a ladder or a ledge."
            )

        def rank(ledge: Ledge) -> tuple[int, bool]:
            is_up = self._is_up(ledge)
            return round(
                abs(ledge.origin[2] + ledge.height * (not is_up) - self.here[2]) / (2 * _SAME_LEVEL * leg)
            ), not is_up

        best = min(map(rank, roomy))
        is_up = not best[1]
        roomy = [ledge for ledge in roomy if rank(ledge) == best]
        lowest = ledges.LOWEST * leg
        highest = highest_ledge(self.character, is_up)
        suited = [ledge for ledge in roomy if lowest <= ledge.height <= highest]
        if not suited:
            raise FootworkError(
                f'ledge "{self.name}" is {roomy[0].height:.2f} m high; make it {lowest + 0.005:.2f} to '
                f"{highest - 0.005:.2f} m for this character to climb {'up' if is_up else 'down'}."
            )

        def length(ledge: Ledge) -> float:
            ends = ledge.to_world(np.array([(-0.5 * leg, 0, 0), (0.5 * leg, 0, 0)]))[:: 1 if is_up else -1]
            is_behind = is_up and ledge.to_own(self.here)[0] > 0
            return float(norm((ends[: len(near)] - near)[:, :2]) @ (1, 0.5)[: len(near)] + leg * is_behind)

        for ledge in sorted(suited, key=length):
            if self._unsuited == round(ledge.height, 3):
                continue
            face = face_of(ledge, self.solids, leg)
            planned = partial(ledge_climb, self.character, ledge, face, is_up, room=self.room)
            yield _Way(ledge, cache(planned))
            if not is_up and self._unsuited == round(ledge.height, 3):  # short arms cannot let it down to sit
                yield _Way(ledge, cache(partial(planned, may_sit=False)))

    def _has_room(self, way: _Way) -> bool:
        """Whether there is a floor at both stands, and nothing in the body's place there."""
        climbing = way.planned(way.leads[0])
        stands = way.ledge.to_world(np.array([climbing.first[:3], climbing.last[:3]]))
        radius = 0.9 * (self.room - _SPARE * self.leg)
        column = stands[:, None] + np.linspace(radius + 0.1 * self.leg, 1.7 * self.leg, 5)[:, None] * UP
        around = stands[:, None] + as_points(0.18 * self.leg * 1j ** np.arange(4)) + _SAME_LEVEL * self.leg * UP
        is_level = (np.abs(self.solids.heights(around) - stands[:, 2:]) < 0.1 * self.leg).all(axis=1)
        is_free = is_level & ~self.solids.surfaces.tree.are_near(column, radius).any(axis=1)
        if not is_free.all():
            end = "top" if stands[is_free.argmin(), 2] > way.ledge.origin[2] + way.ledge.height / 2 else "foot"
            self._why = self._why or (
                f'there is no room to stand at the {end} of "{self.name}"; '
                f"leave {1.3 * self.leg:.2f} m of clear floor there."
            )
        return bool(is_free.all())

    def _on_ground(self, ledge: Ledge, stand: Array) -> tuple[Array, float, Array]:
        """Returns a stand's place and its heading in the world, and the normal of the ground there."""
        point = ledge.to_world(stand[:3])
        step = 0.1 * self.leg
        here, east, north = self.solids.heights(point + step * np.array([(0, 0, 2), (1, 0, 2), (0, 1, 2)]))
        return (
            np.r_[point[:2], here],
            ledge.heading + float(stand[3]),
            unit(np.array([here - east, here - north, step])),
        )

    def _walk(self, point: Array, heading: float) -> Segment:
        actor = self.actor
        if abs(as_places(self.here - point)) > _NEAR * self.leg:
            trip = Trip(place_at(f'the spot before "{self.name}"', point), heading=heading)
            return travel(actor, self.start, trip, self.world, lambda share: self.progress(0.6 * share))
        halt = stop(actor, self.start, self.world)
        terrain = terrain_under(actor, halt.end.poses, self.world)
        link = Link(
            self.character,
            actor.style,
            stride_of(actor, halt.end, terrain),
            Stride.standing(self.character, point, heading),
        )
        return then(actor, halt, stepped(actor, halt.end, link, terrain))

    def _standing(self, point: Array, heading: float, normal: Array, behind: int) -> Motion:
        """Returns the last pose, with this foot a little behind the other."""
        actor = self.actor

        def standing(point: Array, heading: float, terrain: Terrain) -> Motion:
            stride = Stride.standing(self.character, point, heading)
            stagger = np.outer([2 * behind - 1, 1 - 2 * behind], yaw(heading)[:, 0]) * STAGGER * self.leg
            pose = standing_on(self.character, actor.style, replace(stride, feet=stride.feet + stagger), terrain)
            return replace(pose, rate=actor.rate)

        if normal[2] < _LEVEL:
            return standing(point, heading, self.world.terrain)
        key = self.character.digest, actor.style, actor.rate, behind
        return _stands.get(key, lambda: standing(np.zeros(3), 0.0, FlatGround())).moved(yaw(heading), point)

    def _climbed(self, way: _Way) -> Segment | None:
        """Returns None if the body cannot keep to its holds, or touches something."""
        style = self.actor.style
        ledge = way.ledge
        full = {side: grip.item.name for grip in self.start.held.values() for side in grip.sides}
        options = [way.planned(lead) for lead in way.leads]
        options = [each for each in options if not any(_bears(each.plan, side) for side in full)]
        if not options:
            names = " and ".join(f'"{name}"' for name in dict.fromkeys(full.values()))
            self._why = f'it needs its hands to climb "{self.name}"; put {names} down first.'
            return None
        point, heading, first_floor = self._on_ground(ledge, options[0].first)
        walk = self._walk(point, heading)
        closing = _last_step(walk.motion)
        options.sort(key=lambda each: closing is not None and _first_foot(each.plan) != closing[0])
        back = yaw(-ledge.heading)
        found = []
        for climbing in options:
            plan = climbing.plan.slowed(style.slowness)
            point, heading, last_floor = self._on_ground(ledge, climbing.last)
            last = self._standing(point, heading, last_floor, behind=int(plan.feet[1].arrives > plan.feet[0].arrives))
            plan = replace(plan, sway=plan.sway * style.weight**0.5, floors=(back @ first_floor, back @ last_floor))
            lead, plan = self._overlapped(walk, plan, ledge)
            ends = (each.moved(back, -back @ ledge.origin) for each in (lead.end.poses, last))
            result = clamber(self.character, plan, *ends)
            self.progress(0.9)
            motion = result.motion.moved(back.T, ledge.origin)
            if result.miss > _MOST_MISS * self.leg or result.depth > _DEEPEST * self.leg:
                self._unsuited = round(ledge.height, 3)
                self._why = (
                    self._why
                    or f'"{self.name}" has no holds that this body can keep to; change its height, or its rungs.'
                )
            elif touched := self._touched(motion, plan, ledge):
                self._why = self._why or f'"{touched}" is in the way of climbing "{self.name}"; make room there.'
            else:
                peak = peak_acceleration(self.character, motion.at(np.arange(0, len(motion), motion.rate / 30), 30))
                found.append((peak, then(self.actor, lead, self._segment(lead.end, motion, plan))))
                if peak < _SMOOTH:
                    break
        return min(found, key=lambda each: each[0])[1] if found else None

    def _overlapped(self, walk: Segment, plan: Plan, ledge: Ledge) -> tuple[Segment, Plan]:
        """Returns the walk without its last step, and the plan with that step: straight on to a hold, if it can be."""
        closing = _last_step(walk.motion)
        if closing is None or walk.still_after:
            return walk, plan
        side, since, lifts, lands = closing
        second = self.character.tempo * self.actor.rate
        row = max(lifts - round(_UNLOADING * second), since)
        lift = (lifts - row + 0.5) / second
        feet = list(plan.feet)
        leaves = feet[side].leaves
        if side == _first_foot(plan) and leaves < feet[1 - side].leaves:
            return self._until(walk, row), plan.timed(lambda time: time + (lift - leaves) * min(time / leaves, 1.0))
        land = (lands - row) / second
        delay = max(land + 0.2 - min(each.leaves for each in feet), 0.0)
        plan = plan.timed(lambda time: time + delay * min(time / 0.3, 1.0))
        pose = walk.motion.take(slice(-1, None))
        heading = float(heading_of(pose.turns[0, self.character.stance.legs[side][2]]))
        ball = footprints_under(self.character, pose)[0, side] + yaw(heading) @ tread_of(self.character.soles[side])
        feet = list(plan.feet)
        step = foot_hold(self.character, land, feet[side].leaves, ledge.to_own(ball), heading - ledge.heading)
        step = replace(step, off=step.off / 2, heels=(0.05, 0.0, feet[side].heels[0]))
        feet[side] = replace(
            feet[side], leaves=lift, stations=(step, *feet[side].stations), heels=(0.35, feet[side].heels[1])
        )
        return self._until(walk, row), replace(plan, feet=tuple(feet))

    def _until(self, walk: Segment, row: int) -> Segment:
        return (
            until(self.actor, walk, self.start.frame + walk.still_before + row)
            if row
            else replace(until(self.actor, walk, self.start.frame), end=self.start)
        )

    def _touched(self, motion: Motion, plan: Plan, ledge: Ledge) -> str:
        """Returns the name of anything that it cuts into, other than what the plan has kept it out of."""
        stance = self.character.stance
        surfaces = self.solids.surfaces
        heads = motion.heads().reshape(-1, 3)
        box = heads.min(axis=0)[None] - _AROUND * self.leg, heads.max(axis=0)[None] + _AROUND * self.leg
        near = np.concatenate([found for _, found in surfaces.tree.meeting(*box)])
        own = ledge.to_own(heads)
        corners = ledge.to_own(surfaces.tree.corners(near)).clip(
            own.min(axis=0) - _AROUND * self.leg, own.max(axis=0) + _AROUND * self.leg
        )
        is_other = np.ones(len(near), dtype=bool)
        for solid in plan.solids:
            outside = (np.abs((corners - solid.centre) @ solid.axes) - solid.half).max(axis=(1, 2))
            is_other &= outside > solid.radius + _MODELLED * self.leg
        others = replace(surfaces, triangles=surfaces.triangles[near[is_other]], owners=surfaces.owners[near[is_other]])
        outlines = self.character.outlines.copy()
        outlines[[part for limb in (*stance.legs, *stance.arms) for part in limb[2:]]] = 0
        outlines[[arm[1] for arm in stance.arms]] *= 0.6
        collider = Collider(others, replace(self.character, outlines=outlines), slack=-_DEEPEST)
        return next(iter(collider.touched(motion, np.arange(0, len(motion), 4)).values()), "")

    def _segment(self, start: State, motion: Motion, plan: Plan) -> Segment:
        """Its course rises with the hips, and it leaves out the settling if the next beat walks on."""
        character = self.character
        second = character.tempo * self.actor.rate
        track = track_of(motion, character.stance.chest, character.tempo)
        levels = footprints_under(character, motion.take(np.array([0, -1])))[..., 2].min(axis=1)
        risen = smooth((motion.root[:, 2] - motion.root[0, 2]) / (motion.root[-1, 2] - motion.root[0, 2]), 0.1 * second)
        risen = np.maximum.accumulate(risen.clip(0, 1))
        heights = levels[0] + (levels[1] - levels[0]) * (risen - risen[0]) / (risen[-1] - risen[0])
        course = as_points(track.places) + heights[:, None] * UP
        segment = segment_of(self.actor, start, motion, course, track.headings, behaviours=[("Climb", 0)])
        toward = self.onward.toward
        if self.onward.speed and toward is not None and norm((toward - course[-1])[:2]) > _RUN_ON * self.leg:
            seconds = max(max(foot.arrives for foot in plan.feet) + _GOING_ON, plan.keys[-1].time)
            segment = until(self.actor, segment, start.frame + round(seconds * second))
        poses = segment.end.poses
        return replace(
            segment, end=replace(segment.end, poses=replace(poses, contacts=poses.contacts[:, FEET], touches=None))
        )


def _bears(plan: Plan, side: int) -> bool:
    return any(isinstance(each, Hold) for each in plan.hands[side].stations)


def _first_foot(plan: Plan) -> int:
    return int(plan.feet[1].leaves < plan.feet[0].leaves)


def _last_step(motion: Motion) -> tuple[int, int, int, int] | None:
    """Returns its side, and the rows on which the other foot has landed, and on which this one lifts and lands."""
    swings = [(stop, start, side) for side in range(2) for start, stop in spans(~motion.contacts[:, side])]
    if not swings:
        return None
    stop, start, side = max(swings)
    since = max([each[0] for each in swings if each[2] != side], default=1)
    return (side, int(since), int(start) - 1, int(stop)) if since < start and stop < len(motion) else None
