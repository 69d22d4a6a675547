"""Walking to a goal by navigation mesh and motion graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..scene import bakes, goals, libraries
from ..scene.channels import Keys
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.obstacles import Collider
from ..scene.settings import frame_rate
from ..solvers.arrays import ramp
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..solvers.footprints.pace import natural_paces
from ..solvers.footprints.prints import Gait
from ..solvers.motion_graph.graph import Graph
from ..solvers.motion_graph.grounding import Ground, course_on
from ..solvers.motion_graph.search import Effort
from ..solvers.motion_graph.walking import Request, TooEarlyError, Walk, plan_walk
from ..solvers.rotations import blend
from .baking import Bake, Baker
from .common import about, current_scene, measured
from .footprints import footprints_from_animation
from .routes import Router, start_of

_KEPT_GRAPHS = 4
_graphs: dict[tuple[Any, ...], Graph] = {}


@dataclass(frozen=True)
class WalkBake(Bake):
    walk: Walk


def _body_key(character: Character) -> tuple[Any, ...]:
    """Equal for copies of one character, wherever they stand."""
    arrays = character.stance.figure.heads, character.masses, *(sole.ankle for sole in character.soles)
    extents = np.ptp(character.outlines, axis=1).round(2)
    return (extents + 0.0).tobytes(), *((each.round(4) + 0.0).tobytes() for each in arrays), character.limits


def _graph_maker(rig: Any, router: Router, rate: float, progress: list[Progress]) -> Callable[[float], Graph]:
    """Building a graph takes seconds, so the last few are kept."""
    library, rate = libraries.read_library(rig), float(np.clip(rate, 24, 60))
    known = libraries.fingerprint(rig), _body_key(router.character), router.style, router.gait, rate

    def graph_for(speed: float) -> Graph:
        key = *known, speed
        graph = _graphs.pop(key, None) or library.graph(
            router.character, router.style, rate, router.gait, speed, progress[0]
        )
        _graphs[key] = graph
        if len(_graphs) > _KEPT_GRAPHS:
            del _graphs[next(iter(_graphs))]
        return graph

    return graph_for


def walk_to_job(rig: Any, frame_start: int | None = None, effort: Effort | None = None) -> Job:
    """`walk_to`, split up for running in the background."""
    character, scene, settings = measured(rig), current_scene(), rig.footwork.walk
    first, follows_on = start_of(rig, "WALK", frame_start)
    if follows_on and frame_start is None and _stands_on_goal(rig, character, first):
        first, follows_on = bakes.frames_of(rig.footwork.bake)[0], False
    baker = Baker(rig, character, "WALK", follows_on)
    router, name, rate, building = Router(rig, character, first, baker.keeps), rig.name, frame_rate(scene), []
    facing, speed = goals.facing_of(rig.footwork.goal) if settings.face_goal else np.nan, settings.speed
    frames = settings.arrival_frame - first if settings.use_arrival else 0
    with about(name):
        natural_paces(character, router.style, router.gait, speed)  # which refuses a speed that is out of range
        if settings.use_arrival and frames <= 0:
            raise FootworkError(
                f"it is to arrive on frame {first + frames}, but sets off on {first}; choose a later arrival."
            )
        graph_for = _graph_maker(rig, router, rate, building)

    def compute(progress: Progress) -> tuple[Keys, Walk]:
        way = router.way(lambda share: progress(0.1 * share))
        building.append(lambda share: progress(0.1 + 0.5 * share))
        ground, touched = (
            Ground(router.terrain, way.area.walkable.heights),
            Collider(router.obstacles, router.character).touched,
        )
        request = Request(
            *(router.character, router.style, router.entrance, way, ground, facing, router.gait, speed),
            *(rate, frames, graph_for, touched, effort),
        )
        with about(name):
            try:
                walk = plan_walk(request, lambda share: progress(0.6 + 0.3 * float(np.clip(share, 0, 1))))
            except TooEarlyError as error:
                raise FootworkError(_too_early(error, first, frames, router.gait)) from None
        shares = ramp(np.arange(len(walk.motion)) / rate, 0, 0.5)[:, None]
        details = {bone: blend(turn, character.stance.turns[bone], shares) for bone, turn in router.details.items()}
        course = course_on(ground, walk.track, character, rate)
        keys = baker.keyer.keys(
            walk.motion, course, walk.track.headings, lambda share: progress(0.9 + 0.1 * share), details
        )
        return keys, replace(walk, notes=way.notes + walk.notes + _hits(walk, first))

    def steps() -> Steps:
        keys, walk = yield Work(compute)
        return WalkBake(**vars(baker.write(keys, first, walk.notes)), walk=walk)

    return Job(f"Walking {name}", steps())


def _stands_on_goal(rig: Any, character: Character, frame: int) -> bool:
    stops = Router(rig, character, frame, keeps=True).stops
    return bool(np.hypot(*(stops[-1] - stops[0])[:2]) < 0.05 * character.leg)


def _too_early(error: TooEarlyError, first: int, frames: int, gait: Gait) -> str:
    cure = "choose Run, or " if gait == Gait.WALK and error.needed_speed > 0.8 else ""
    return (
        f"arriving on frame {first + frames} needs {error.needed_speed:.1f} m/s on average, starting and stopping "
        f"included, and this {gait.name.lower()} cannot do that; {cure}arrive on frame {first + error.least_frames} or later."
    )


def _hits(walk: Walk, first: int) -> list[str]:
    if not walk.hits:
        return []
    frame, name = next(iter(walk.hits.items()))
    return [f'The body may touch "{name}" on {len(walk.hits)} frames from frame {first + frame}; make more room there.']


def walk_to(rig: Any, frame_start: int | None = None) -> WalkBake:
    """Keys the walk to `rig.footwork.goal` from the current frame, as `rig.footwork.walk` asks.

    It replaces the last walk, unless it starts where that one has ended.
    """
    return walk_to_job(rig, frame_start).run()


def walk_to_footprints(rig: Any) -> list[Any]:
    """Lays prints under the last walk, treadmill or retargeting. Baking them replaces it."""
    bake = bakes.last_bake(rig) if rig.footwork.baked_by else None
    if bake is None:
        raise FootworkError(f'In "{rig.name}", there is no walk to convert; press Walk To first.')
    prints = footprints_from_animation(rig, *bakes.frames_of(bake))
    rig.footwork.baked_by = ""
    return prints
