"""From a way through a set to the motion along it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

import numpy as np

from ..arrays import Array, mix, norm, ramp
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.pace import natural_paces
from ..footprints.prints import MAX_FRAMES, Gait
from ..footprints.solve import solve
from ..footprints.stepping import body_track, efforts, prints_along
from ..footprints.style import Style
from ..footprints.timing import natural_timing
from ..ik.legs import ankles_of
from ..motion.entrance import Entrance, eased_in
from ..motion.model import Motion
from ..motion.track import Track, as_places, track_of
from ..navigation.routes import Clearance, Way
from ..rotations import heading_of
from ..world.terrain import FlatGround
from .bending import Mark, fit_track, lay_along
from .generated import SLOWEST, standing_pose
from .graph import Graph
from .grounding import Ground, planted_on
from .guide import Guide, Walls
from .joining import Join, Strides, join
from .labels import Label
from .openings import openings
from .search import Effort, Plan, Search
from .stairs import over_ground
from .takes import silhouette

_SHORT = 1.5  # in legs: a nearer goal is reached by footprints alone
_ABOUT_TURN = np.radians(125)  # at a waypoint, a sharper one is a stop and a start
_FASTEST, _SLOWEST = 1.25, 0.85  # how far the playing speed gives, to arrive on time
_HURRIED = 3.0  # how much faster the standing at the end of a timed walk plays
_FASTEST_PACE = {Gait.WALK: 2.0, Gait.RUN: 6.0}  # metres per second on a body of reference size
_EFFORTS = (Effort(), Effort(breadth=120, margin=0.1))


@dataclass(frozen=True, eq=False)
class Request:
    character: Character
    style: Style
    entrance: Entrance
    way: Way
    ground: Ground
    facing: float  # at the goal, or NaN for any
    gait: Gait
    speed: float  # 0 for natural
    rate: float
    frames: int  # until it stands on the goal, or 0 for as many as it takes
    graph_for: Callable[[float], Graph]  # by the speed of the generated takes
    touched: Callable[[Motion, Array], dict[int, str]]  # as `Walk.hits`, among these frames
    effort: Effort | None = None


@dataclass(frozen=True, eq=False)
class Walk:
    motion: Motion
    track: Track
    joins: list[Join] = field(default_factory=list)
    generated_share: float = 1.0
    notes: list[str] = field(default_factory=list)
    hits: dict[int, str] = field(default_factory=dict)  # by frame: the obstacle that the body cuts into


class TooEarlyError(FootworkError):
    def __init__(self, needed_speed: float, least_frames: int) -> None:
        super().__init__()
        self.needed_speed, self.least_frames = needed_speed, least_frames


def clearance_for(character: Character, style: Style, gait: Gait) -> tuple[Clearance, float]:
    """And the height of the body."""
    points = character.outline_points(standing_pose(character, style))
    half = float(np.abs(points[..., 1]).max())
    roomy = half + (0.75 if gait == Gait.RUN else 0.3) * max(character.size, 0.7)
    depth = min(float(points[..., 0].max()), float(-points[..., 0].min()), half)
    return Clearance(half + 0.02, half + 0.09, roomy, depth), float(points[..., 2].max()) + 0.04 * character.leg


def plan_walk(request: Request, progress: Callable[[float], None]) -> Walk:
    """The first attempt that touches nothing, or else the one that touches least."""
    line, attempts = as_places(np.vstack(request.way.lines)), []
    reach = float(norm(request.character.outlines).max()) + 2 * request.character.leg + 0.5
    walls = Walls(request.way.area.mesh, line, reach)
    for draft in _drafts(request, walls, progress):
        attempts.append(_checked(request, walls, _finished(request, draft)))
        if not attempts[-1].hits:
            break
    return min(attempts, key=lambda walk: len(walk.hits))


@dataclass(frozen=True, eq=False)
class _Draft:
    """Over the plane z = 0, at its natural speed."""

    strides: Strides
    track: Track
    joins: list[Join]
    generated_share: float
    speed: float = 0.0  # that was asked of the search
    cruise: float = 0.0  # the speed of its straight steps, or 0 if it has none

    @property
    def runs(self) -> bool:
        return bool((~self.strides.local.contacts.any(axis=1)).mean() > 0.02)


def _drafts(request: Request, walls: Walls, progress: Callable[[float], None]) -> Iterator[_Draft]:
    character = request.character
    length = sum(norm(np.diff(line, axis=0)).sum() for line in request.way.lines)
    pace = natural_paces(character, request.style, request.gait, request.speed)[Gait.WALK]
    is_creeping = request.gait == Gait.WALK and pace.speed < SLOWEST * character.tempo and not request.frames
    if (length > _SHORT * character.leg and not is_creeping) or request.entrance.is_moving(character):
        for effort in [request.effort] if request.effort else _EFFORTS:
            draft = _from_graph(request, walls, request.speed, effort, progress)
            if request.gait == Gait.RUN and request.speed and not (draft and draft.runs):
                draft = _from_graph(request, walls, 0.0, effort, progress)
            for _ in range(3 if request.frames else 0):
                draft = draft and _paced(request, walls, effort, draft, progress)
            if draft:
                yield draft
        if request.gait == Gait.RUN and (
            draft := _from_graph(replace(request, gait=Gait.WALK), walls, 0.0, effort, progress)
        ):
            yield draft
    yield from _from_footprints(request, walls)


def _paced(request: Request, walls: Walls, effort: Effort, draft: _Draft, progress: Callable[[float], None]) -> _Draft:
    """Plans again with longer or shorter steps, where playing faster or slower would show."""
    tempo, speeds = request.character.tempo, np.abs(draft.strides.steps.places) * draft.strides.local.rate

    def haste(each: _Draft) -> float:
        seconds = len(_brisk(each.strides.local, tempo)) / each.strides.local.rate
        return float(np.log(seconds / max(request.frames / request.rate - 0.4 * tempo, 0.1)))

    if abs(haste(draft)) < (0.14 if draft.speed else 0.08):
        return draft
    slowest = {Gait.WALK: 0.6, Gait.RUN: 2.2}[request.gait] * tempo
    speed = (draft.speed or np.quantile(speeds, 0.7)) * np.exp(1.4 * haste(draft))
    speed = round(float(np.clip(speed, slowest, _FASTEST_PACE[request.gait] * tempo)), 2)
    other = speed != draft.speed and _from_graph(request, walls, speed, effort, progress)
    return other if other and abs(haste(other)) < abs(haste(draft)) else replace(draft, speed=speed)


def _legs(request: Request) -> list[list[Array]]:
    """The way's lines as places, in groups between the waypoints that it turns right round at."""
    lines = [as_places(line) for line in request.way.lines]
    lines = [line[np.r_[True, np.abs(np.diff(line)) > 1e-6]] for line in lines]
    lines = [line for line in lines if len(line) > 1] or [np.array([lines[0][0]] * 2)]
    legs = [[lines[0]]]
    for before, line in pairwise(lines):
        if abs(np.angle((line[1] - line[0]) / (before[-1] - before[-2]))) > _ABOUT_TURN:
            legs.append([])
        legs[-1].append(line)
    return legs


def _from_graph(
    request: Request, walls: Walls, speed: float, effort: Effort, progress: Callable[[float], None]
) -> _Draft | None:
    character, entrance, graph = request.character, request.entrance, request.graph_for(speed)
    legs, start = _legs(request), entrance.stand(character)
    plans: list[Plan] = []
    for count, lines in enumerate(legs):
        guide = Guide(np.concatenate(lines), 0.05 * character.size)
        goal = Track(lines[-1][-1], request.facing if lines is legs[-1] else np.nan)
        search = Search(graph, request.gait, speed, guide, walls, effort)
        first = openings(graph, entrance) if not count and entrance.is_moving(character) else None
        plan = search.run(plans[-1].stands[-1] if plans else start, goal, first, progress) if guide.length > 0 else None
        if plan is None:
            return None
        plans.append(plan)
    edges = plans[0].edges
    for plan in plans[1:]:
        edges = edges.followed_by(plan.edges)
    stands = Track(
        *(
            np.concatenate([getattr(plan.stands, name)[bool(at) :] for at, plan in enumerate(plans)])
            for name in ("places", "headings")
        )
    )
    strides, times, joins = join(graph, edges)

    # The clips' own track, moved by however far it is off each planned stand.
    own, frames = Track(0j, 0.0).after(strides.steps), np.arange(times[-1] + 1)
    row = np.minimum(np.searchsorted(times, frames, side="right") - 1, len(edges) - 1)
    share = np.interp(frames, times, np.arange(len(times)))
    before, after = (stands[at].then(own[times[at]].to(own)) for at in (row, row + 1))
    share = share - row
    guess = Track(
        before.places + share * (after.places - before.places),
        before.headings + share * (after.headings - before.headings),
    )

    pelvis = Track(as_places(strides.local.root[-1]), float(heading_of(strides.local.turns[-1, 0])))
    facing = guess.headings[-1] + pelvis.headings if np.isnan(request.facing) else request.facing
    end = Track(legs[-1][-1][-1], facing).then(pelvis.inverted())
    marks = [Mark(0, start.places, start.headings), Mark(len(guess) - 1, end.places, end.headings)]
    reached = 0
    for line in [line for lines in legs for line in lines][:-1]:
        distances = np.abs(guess.places[reached:] - line[-1])
        near = int((distances < distances.min() + 0.3 * character.leg).argmax())
        reached += near + int(distances[near : near + round(graph.rate)].argmin())
        if 0 < reached < len(guess) - 1:
            marks.append(Mark(reached, line[-1], tolerance=0.002))
    lengths = edges.last - edges.first
    generated = float(lengths @ graph.is_generated[edges.step] / lengths.sum())
    steady = graph.speeds[edges.step][
        graph.labels[edges.step] == (Label.RUN if request.gait == Gait.RUN else Label.STRAIGHT)
    ]
    track = fit_track(strides, guess, marks, character, walls, effort.margin)
    return _Draft(strides, track, joins, generated, speed, float(np.median(steady)) if len(steady) > 2 else 0.0)


def _from_footprints(request: Request, walls: Walls) -> Iterator[_Draft]:
    """Steps straight to the mark, in the ways that take the fewest steps and have the most room."""
    character, style = request.character, request.style
    paces = natural_paces(character, style, Gait.WALK, request.speed * (request.gait == Gait.WALK))
    first = float(request.entrance.stand(character).headings)
    line = np.concatenate([line for lines in _legs(request) for line in lines])
    length = np.abs(np.diff(line)).sum()
    is_far = length > 0.25 * character.leg
    last = (
        request.facing
        if not np.isnan(request.facing)
        else float(np.angle(line[-1] - line[-2]))
        if length > character.leg
        else first
    )
    standing = standing_pose(character, style)
    # The pelvis, not the middle of the feet, is what stands on a mark.
    line = line - as_places(standing.root[0]) * np.interp(
        np.arange(len(line)), [0, len(line) - 1], np.exp(1j * np.array([first, last]))
    )
    options = [(False, (each, False)) for each in (False, True) if length < 3 * character.leg]
    options += [(True, (before, after)) for before, after in product((False, True), repeat=2) if is_far]
    tracks = [body_track(line, first, last, character.leg, *option) for option in options]
    outline = silhouette(character, standing)

    def cost(track: Track) -> float:
        room = walls.distances(track.places[:, None] + np.exp(1j * track.headings[:, None]) * outline)[0].min()
        return float(efforts(track, character, paces[Gait.WALK])[-1] + 100 * max(0.03 - room, 0))

    for track in sorted(tracks, key=cost)[:2]:
        prints = natural_timing(prints_along(track, character, paces[Gait.WALK]), character, paces)
        motion = solve(prints, character, style, FlatGround(), request.rate).motion
        own = track_of(motion, character.stance.chest, character.tempo)
        local = own.inverted().carry(motion)
        strides = Strides(local, ankles_of(character, local.heads()), own.steps())
        marks = [Mark(frame, own.places[frame], own.headings[frame]) for frame in (0, len(own) - 1)]
        yield _Draft(strides, fit_track(strides, own, marks, character, walls, 0.03), [], 1.0)


def _finished(request: Request, draft: _Draft) -> Walk:
    character, entrance, ground, rate = request.character, request.entrance, request.ground, request.rate
    spliced = over_ground(
        character, request.style, lay_along(draft.strides, draft.track, character), draft.track, ground
    )
    notes = list(spliced.notes)

    haste = float(np.clip(request.speed / draft.cruise, _SLOWEST, 1.2)) if request.speed and draft.cruise else 1.0
    if request.gait == Gait.RUN and not draft.runs:
        notes.append("The way is too short or too tight to run, so the character walks.")
    elif (
        not request.frames
        and request.speed
        and draft.cruise
        and abs(np.log(haste * draft.cruise / request.speed)) > 0.1
    ):
        notes.append(f"It goes at {haste * draft.cruise:.1f} m/s, which is the nearest that this way allows.")

    easing = entrance.easing(character, standing_pose(character, request.style)) if entrance.is_posed else 0.0
    shown = _brisk(spliced.motion, character.tempo) if request.frames else np.arange(len(spliced.motion))
    frames, early = _timing(request, len(shown), spliced.motion.rate * (1 if request.frames else haste), easing)
    frames = np.interp(frames, np.arange(len(shown)), shown)
    if early:
        notes.append(f"It arrives {early} frames early even at its slowest, and stands until then.")
    motion = eased_in(character, spliced.motion.at(frames, rate), entrance, easing)
    motion = planted_on(character, motion, ground, holds_start=entrance.is_posed)
    if (miss := norm(motion.root[-1, :2] - request.way.lines[-1][-1])) > 0.05 * max(character.size, 1):
        notes.append(f"It ends {miss:.2f} m from the goal, where its feet have room.")
    source = np.interp(frames, np.arange(len(spliced.frames)), spliced.frames)
    joins = [replace(each, frame=float(np.interp(each.frame, source, np.arange(len(source))))) for each in draft.joins]
    return Walk(motion, draft.track.at(source), joins, draft.generated_share, notes)


def _brisk(motion: Motion, tempo: float) -> Array:
    """The frames to play, with the standing after the last step hurried: a timed walk must not seem to arrive early."""
    landed = np.flatnonzero(np.r_[True, ~motion.contacts.all(axis=1)])[-1]
    costs = 1 / mix(1, _HURRIED, ramp((np.arange(1, len(motion)) - landed) / motion.rate / tempo, 0.05, 0.45))
    times = np.r_[0, np.cumsum(costs)]
    return np.interp(np.linspace(0, times[-1], round(times[-1]) + 1), times, np.arange(len(motion)))


def _timing(request: Request, count: int, rate: float, easing: float) -> tuple[Array, int]:
    """The frame of the walk to show on each frame of the scene, and for how many it stands at the end to fill time."""
    is_moving, step = request.entrance.is_moving(request.character), rate / request.rate
    settle = round(0.2 * request.character.tempo * request.rate)  # frames that each end takes longer, coming to rest
    wait, moving = round(0.7 * easing * request.rate), int(np.ceil((count - 1) / step - 1e-6))
    extra, spare = wait + settle * (2 - is_moving), 0
    if request.frames:
        least = int(np.ceil(moving / _FASTEST)) + extra
        if request.frames < least:
            length = sum(norm(np.diff(line, axis=0)).sum() for line in request.way.lines)
            raise TooEarlyError(length * request.rate / request.frames, least)
        spare = max(request.frames - extra - int(moving / _SLOWEST), 0)
        moving = request.frames - extra - spare
    if moving + extra + spare > MAX_FRAMES:
        raise FootworkError(
            f"the walk lasts {moving + extra + spare} frames, over the limit of {MAX_FRAMES}; go in parts."
        )
    rising = (np.arange(2 * settle) + 0.5) / max(2 * settle, 1)
    start = np.zeros(0) if is_moving else np.r_[np.zeros(wait + spare), rising]
    middle = np.ones(max(moving - settle * (2 - is_moving), 0))
    speeds = np.r_[start, middle, rising[::-1], np.zeros(spare * is_moving)]
    return np.r_[0, np.cumsum(speeds)] / speeds.sum() * (count - 1), spare * is_moving


def _checked(request: Request, walls: Walls, walk: Walk) -> Walk:
    character, motion = request.character, walk.motion
    points = character.outline_points(motion)
    reach = np.abs(as_places(points - motion.root[:, None, None])).max(axis=(1, 2)) + 0.03
    near = np.flatnonzero(walls.distances(as_places(motion.root), float(reach.max()))[0] < reach)
    return replace(walk, hits=request.touched(motion, near))
