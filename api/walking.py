"""Walking to a goal by navigation mesh and motion graph."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..scene import libraries
from ..scene.clock import frame_rate
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.keys import bakes
from ..scene.set import goals
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..solvers.footprints.pace import natural_paces
from ..solvers.footprints.prints import Gait
from ..solvers.motion.entrance import faded_details
from ..solvers.motion_graph.graph import Graph
from ..solvers.motion_graph.grounding import Ground, course_on
from ..solvers.motion_graph.search import Effort
from ..solvers.motion_graph.walking import Request, TooEarlyError, Walk, plan_walk
from ..solvers.rig.keyer import Keys
from ..solvers.world.collider import Collider
from .baking import Bake, Baker, start_of, touch_notes
from .common import about, current_scene, measured
from .footprints import footprints_from_animation
from .graphs import graph_maker
from .routes import Router, faced_point


@dataclass(frozen=True)
class WalkBake(Bake):
    walk: Walk


def walk_to_job(rig: Any, frame_start: int | None = None, effort: Effort | None = None) -> Job:
    """`walk_to`, split up for running in the background."""
    character, scene, settings = measured(rig), current_scene(), rig.footwork.walk
    first, last = scene.frame_current if frame_start is None else frame_start, bakes.made_by(rig, "WALK")
    began, ended = bakes.frames_of(last) if last else (first, first)
    if frame_start is None and began < first and _stands_on_goal(rig, character, ended):
        first = began
    follows_on, turns_off = start_of(rig, "WALK", first)
    baker = Baker(rig, character, "WALK", follows_on)
    router, name, rate = Router(rig, character, first, baker.keeps), rig.name, frame_rate(scene)
    facing, speed = goals.facing_of(rig.footwork.goal) if settings.face_goal else np.nan, settings.speed
    if (toward := faced_point(rig, scene)) is not None:
        facing = float(goals.facings_toward(toward, router.stops[-1]))
    frames = settings.arrival_frame - first if settings.use_arrival else 0
    with about(name):
        natural_paces(character, router.style, router.gait, speed)  # which refuses a speed that is out of range
        if settings.use_arrival and frames <= 0:
            raise FootworkError(
                f"it is to arrive on frame {first + frames}, but sets off on {first}; choose a later arrival."
            )
        graph_for, has_clips = graph_maker(rig, router.character, router.gait, rate), bool(libraries.fingerprint(rig))

    def compute(progress: Progress) -> tuple[Keys, Walk]:
        way = router.way(lambda share: progress(0.1 * share))

        def graphs(speed: float) -> Graph:
            return graph_for(speed, lambda share: progress(0.1 + 0.5 * share))

        ground = Ground(router.terrain, way.area.walkable.heights)
        touched = Collider(router.obstacles, router.character).touched
        request = Request(
            *(router.character, router.style, router.entrance, way, ground, facing, router.gait, speed),
            *(rate, frames, graphs, touched, effort),
        )
        with about(name):
            try:
                walk = plan_walk(request, lambda share: progress(0.6 + 0.3 * float(np.clip(share, 0, 1))))
            except TooEarlyError as error:
                raise FootworkError(_too_early(error, first, frames, router.gait)) from None
        details = faded_details(character, router.details, {}, walk.motion)
        course = course_on(ground, walk.track, character, rate)
        keys = baker.keyer.keys(
            walk.motion, course, walk.track.headings, lambda share: progress(0.9 + 0.1 * share), details
        )
        unused = ["No clip of the library fits this way and speed, so every step is generated."]
        unused *= has_clips and walk.generated_share > 0.99 and len(walk.joins) > 6
        return keys, replace(walk, notes=way.notes + walk.notes + touch_notes(walk.hits, first) + unused)

    def steps() -> Steps:
        keys, walk = yield Work(compute)
        bake = baker.write(keys, first, walk.notes, cuts_last=turns_off)
        for waypoint in goals.waypoints_from(*baker.subject.find(), first):
            waypoint.passed = (*waypoint.target.matrix_world.translation, bake.frame_end)
        return WalkBake(**vars(bake), walk=walk)

    return Job(f"Walking {name}", steps())


def _stands_on_goal(rig: Any, character: Character, frame: int) -> bool:
    stops = Router(rig, character, frame, keeps=True).stops
    return bool(np.hypot(*(stops[-1] - stops[0])[:2]) < 0.05 * character.leg)


def _too_early(error: TooEarlyError, first: int, frames: int, gait: Gait) -> str:
    could_run = gait == Gait.WALK and 0.8 < error.needed_speed < 4 and error.least_frames - frames > 0.15 * frames
    cure = "choose Run, or " if could_run else ""
    return (
        f"arriving on frame {first + frames} needs {error.needed_speed:.1f} m/s on average, starting and stopping "
        f"included, and this {gait.name.lower()} cannot do that; "
        f"{cure}arrive on frame {first + error.least_frames} or later."
    )


def walk_to(rig: Any, frame_start: int | None = None) -> WalkBake:
    """Keys the walk to `rig.footwork.goal` from the current frame, as `rig.footwork.walk` asks.

    It replaces the last walk, unless it starts during or after that one and the goal is new.
    """
    return walk_to_job(rig, frame_start).run()


def walk_to_footprints(rig: Any) -> list[Any]:
    """Lays prints under the last walk, treadmill or retargeting. Baking them replaces it."""
    bake = bakes.last_bake(rig) if rig.footwork.baked_by else None
    if bake is None:
        raise FootworkError(f'In "{rig.name}", there is no walk to convert; press Walk To first.')
    if rig.footwork.travel == "IN_PLACE":
        raise FootworkError(
            f'In "{rig.name}", the walk plays in place and leaves no prints; choose another Travel, and plan again.'
        )
    prints = footprints_from_animation(rig, *bakes.frames_of(bake))
    rig.footwork.baked_by = ""
    return prints
