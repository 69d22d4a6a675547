"""Steps along a way over the plane z = 0, at their natural speed: from the motion graph, or else from footprints."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise, product

import numpy as np

from ..arrays import Array, mix
from ..footprints.footfalls import prints_along
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..footprints.solve import solve
from ..footprints.standing import standing_pose
from ..footprints.stepping import body_track, efforts
from ..ik.legs import ankles_of
from ..motion.track import Track, as_places, chained, track_of
from ..progress import Progress
from ..world.terrain import FlatGround
from .bending import Mark, fit_track, stand_under
from .dashing import Dash
from .generated import SLOWEST
from .graph import Edges, Graph
from .guide import Guide, Walls
from .joining import Join, Strides, join
from .labels import Label
from .openings import Ending, openings, run_out
from .search import Effort, Plan, Search
from .takes import silhouette
from .walks import RUNNING, MustHaltError, Request, speed_of

_SHORT = 1.5  # in legs: a nearer goal is reached by footprints alone
_ERRAND = 12.0  # and with no clips this one too: the graph's whole steps would waste time
_KEEPS_FACING = 1.65  # on a shorter way it need not turn to where it goes
_ABOUT_TURN = np.radians(125)  # at a waypoint, a sharper one is a stop and a start
_EFFORTS = (Effort(), Effort(breadth=120, margin=0.1), Effort(breadth=120, margin=0.16))
_DASHES = ((1.0, 0.04), (0.85, 0.07))  # the haste in bends, and the metres from walls
_MOSTLY_RUNS = 0.15  # the share of its time that a body is in the air
_RUN_OUT = 2  # steps that are made past an end in mid-stride and then cut off, so that nothing slows down for it
_BEHAVIOURS = {Label.START: "Start", Label.TURN: "Turn", Label.STOP: "Stop", Label.RUN: "Jog"}


@dataclass(frozen=True, eq=False)
class Draft:
    strides: Strides
    track: Track
    last: int  # the frame on which it is on the goal
    behaviours: list[tuple[str, int]]
    joins: list[Join] = field(default_factory=list)
    generated_share: float = 1.0
    speed: float = 0.0  # that was asked of the search
    cruise: float = 0.0  # the speed of its straight steps, or 0 if it has none

    @property
    def runs(self) -> bool:
        return bool((~self.strides.local.contacts.any(axis=1)).mean() > 0.02)

    @property
    def stops(self) -> bool:
        return self.last == len(self.track) - 1


def drafts(request: Request, walls: Walls, progress: Progress) -> Iterator[Draft]:
    """Yields the likeliest first. Those from footprints end standing."""
    character = request.character
    pace = natural_paces(character, request.style, request.gait, request.speed)[Gait.WALK]
    is_creeping = request.gait == Gait.WALK and pace.speed < SLOWEST * character.tempo and request.frames is None
    is_far = request.length > _SHORT * character.leg and not is_creeping
    direct = _from_footprints(request, walls)
    if is_far and _is_errand(request):
        yield from islice(direct, 2)
    if request.gait == Gait.RUN:
        yield from _dashes(request, walls, progress)
    if is_far or request.is_moving or request.ending.speed:
        for effort in _EFFORTS[: 2 if request.gait == Gait.RUN else None]:
            draft = from_graph(request, walls, effort, progress)
            if request.gait == Gait.RUN and request.speed and not (draft and draft.runs):
                draft = from_graph(replace(request, speed=0.0), walls, effort, progress)
            if draft:
                yield draft
            elif effort.breadth > _EFFORTS[0].breadth:
                break
        walking = replace(request, gait=Gait.WALK, speed=0.0)
        if request.gait == Gait.RUN and (draft := from_graph(walking, walls, _EFFORTS[1], progress)):
            yield draft
    if request.ending.speed:
        return
    if request.is_moving and request.can_halt:
        raise MustHaltError
    yield from direct


def _dashes(request: Request, walls: Walls, progress: Progress) -> Iterator[Draft]:
    """Generated runs round tight bends, unless the animator's own clips can run those."""
    character = request.character
    legs = _legs(request)
    dash = Dash(request, legs[0], walls)
    if len(legs) > 1 or not dash.is_called_for:
        return
    own = from_graph(request, walls, _EFFORTS[0], progress) if request.has_clips else None
    if own and (~own.strides.local.contacts.any(axis=1)).mean() > _MOSTLY_RUNS:
        yield own
    for haste, margin in _DASHES:
        motion, last = dash.motion(haste)
        track = track_of(motion, character.stance.chest, character.tempo, rests=not request.is_moving)
        local = track.inverted().carry(motion)
        strides = Strides(local, ankles_of(character, local.heads()), track.steps())
        marks = _marks(request, strides, track, last)
        fitted = fit_track(strides, track, marks, character, walls, margin, np.arange(len(track)) <= last)
        yield Draft(strides, fitted, last, [("Jog", 0)])


def _is_errand(request: Request) -> bool:
    """Whether it is a plain walk from standing to standing, for which the graph has nothing better to offer."""
    is_plain = request.gait == Gait.WALK and request.frames is None and len(request.lines) == 1
    stands = not (request.is_moving or request.ending.speed)
    return is_plain and stands and not request.has_clips and request.length < _ERRAND * request.character.leg


def _legs(request: Request) -> list[list[Array]]:
    """Returns the way's lines in groups, between the waypoints that it turns right round at."""
    lines = [line[np.r_[True, np.abs(np.diff(line)) > 1e-6]] for line in request.lines]
    lines = [line for line in lines if len(line) > 1] or [np.array([lines[0][0]] * 2)]
    legs = [[lines[0]]]
    for before, line in pairwise(lines):
        if abs(np.angle((line[1] - line[0]) / (before[-1] - before[-2]))) > _ABOUT_TURN:
            legs.append([])
        legs[-1].append(line)
    return legs


def _graph_for(request: Request) -> Graph:
    """A walk that comes in or leaves at a run needs running steps too."""
    fastest = max(request.ending.speed, speed_of(request.entrance) * request.is_moving)
    if request.gait == Gait.WALK and fastest > RUNNING * request.character.tempo:
        return request.graph_for(Gait.RUN, 0.0)
    return request.graph_for(request.gait, request.speed)


def _searched(request: Request, graph: Graph, walls: Walls, effort: Effort, progress: Progress) -> Plan | None:
    legs = _legs(request)
    plans: list[Plan] = []
    for lines in legs:
        guide = Guide(np.concatenate(lines), 0.05 * request.character.size)
        if not guide.length:
            return None
        plan = Search(graph, request.gait, request.speed, guide, walls, effort).run(
            start=plans[-1].stands[-1] if plans else request.entrance.stand(request.character),
            goal=lines[-1][-1],
            ending=request.ending if lines is legs[-1] else Ending(),
            openings=openings(graph, request.entrance) if request.is_moving and not plans else None,
            progress=progress,
        )
        if plan is None:
            return None
        plans.append(plan)
    edges = plans[0].edges
    for plan in plans[1:]:
        edges = edges.followed_by(plan.edges)
    return Plan(edges, chained([plan.stands for plan in plans]))


def from_graph(request: Request, walls: Walls, effort: Effort, progress: Progress) -> Draft | None:
    graph = _graph_for(request)
    plan = _searched(request, graph, walls, effort, progress)
    if plan is None:
        return None
    edges = plan.edges
    stands = plan.stands
    if request.ending.speed:
        more = run_out(graph, edges.rows([-1]), _RUN_OUT)
        edges = edges.followed_by(more)
        stands = chained([stands, stands[-1].after(Track(more.place, more.turn))])
    strides, times, joins = join(graph, edges)
    last = int(times[len(plan.edges)])
    guess = _through_stands(strides, stands, times)
    marks = _marks(request, strides, guess, last)
    minds_walls = np.arange(len(guess)) <= last
    labels = graph.labels[plan.edges.step]
    lengths = plan.edges.last - plan.edges.first
    return Draft(
        strides=strides,
        track=fit_track(strides, guess, marks, request.character, walls, effort.margin, minds_walls),
        last=last,
        behaviours=[(_BEHAVIOURS.get(label, "Walk"), time) for label, time in zip(labels, times, strict=False)],
        joins=[each for each in joins if each.frame < last],
        generated_share=float(lengths @ graph.is_generated[plan.edges.step] / lengths.sum()),
        speed=request.speed,
        cruise=_cruise(graph, plan.edges, request.gait),
    )


def _cruise(graph: Graph, edges: Edges, gait: Gait) -> float:
    steady = graph.speeds[edges.step][graph.labels[edges.step] == (Label.RUN if gait == Gait.RUN else Label.STRAIGHT)]
    return float(np.median(steady)) if len(steady) > 2 else 0.0


def _through_stands(strides: Strides, stands: Track, times: Array) -> Track:
    """Returns the clips' own track, moved by however far it is off the stand that was planned for each time."""
    own = Track(0j, 0.0).after(strides.steps)
    frames = np.arange(times[-1] + 1)
    row = np.minimum(np.searchsorted(times, frames, side="right") - 1, len(times) - 2)
    share = np.interp(frames, times, np.arange(len(times))) - row
    before, after = (stands[at].then(own[times[at]].to(own)) for at in (row, row + 1))
    return Track(mix(before.places, after.places, share), mix(before.headings, after.headings, share))


def _marks(request: Request, strides: Strides, guess: Track, last: int) -> list[Mark]:
    start = request.entrance.stand(request.character)
    lines = [line for lines in _legs(request) for line in lines]
    end = stand_under(strides, last, lines[-1][-1], request.ending, guess.headings[last])
    marks = [Mark(0, start.places, start.headings), Mark(last, lines[-1][-1], end.headings, is_for_hips=True)]
    reached = 0
    for line in lines[:-1]:
        distances = np.abs(guess.places[reached:last] - line[-1])
        near = int((distances < distances.min() + 0.3 * request.character.leg).argmax())
        reached += near + int(distances[near : near + round(strides.local.rate)].argmin())
        if reached:
            marks.append(Mark(reached, line[-1], tolerance=0.002))
    return marks


def _from_footprints(request: Request, walls: Walls) -> Iterator[Draft]:
    """Steps straight to the mark, in the ways that take the fewest steps and have the most room."""
    character = request.character
    paces = natural_paces(character, request.style, Gait.WALK, request.speed * (request.gait == Gait.WALK))
    line = np.concatenate([line for lines in _legs(request) for line in lines])
    first = float(request.entrance.stand(character).headings)
    last = request.ending.heading
    if np.isnan(last):
        ahead = float(np.angle(line[-1] - line[-2]))
        is_behind = np.cos(ahead - first) < -0.3
        last = ahead if request.length > (_KEEPS_FACING if is_behind else 1) * character.leg else first
    standing = standing_pose(character, request.style)
    # The pelvis, not the middle of the feet, is what stands on a mark.
    ways = np.linspace(np.exp(1j * first), np.exp(1j * last), len(line))
    line = line - as_places(standing.root[0]) * ways
    options = [(False, (each, False)) for each in (False, True) if request.length < 3 * character.leg]
    if request.length > 0.25 * character.leg:
        options += [(True, (before, after)) for before, after in product((False, True), repeat=2)]
    tracks = [body_track(line, first, last, character.leg, ahead, long_way) for ahead, long_way in options]
    outline = silhouette(character, standing)

    def cost(track: Track) -> float:
        room = walls.distances(track.places[:, None] + np.exp(1j * track.headings[:, None]) * outline)[0].min()
        return float(efforts(track, character, paces[Gait.WALK])[-1] + 100 * max(0.03 - room, 0))

    name = "Shuffle" if request.length < _SHORT * character.leg else "Walk"
    for track in sorted(tracks, key=cost)[:3]:
        prints = prints_along(track, character, paces)
        motion = solve(prints, character, request.style, FlatGround(), request.rate, plants=False).motion
        own = track_of(motion, character.stance.chest, character.tempo)
        local = own.inverted().carry(motion)
        strides = Strides(local, ankles_of(character, local.heads()), own.steps())
        marks = [Mark(frame, own.places[frame], own.headings[frame]) for frame in (0, len(own) - 1)]
        yield Draft(strides, fit_track(strides, own, marks, character, walls, 0.03), len(own) - 1, [(name, 0)])
