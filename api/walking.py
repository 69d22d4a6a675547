"""Walking to a goal by navigation mesh and motion graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..scene.jobs import Job, Steps, Work
from ..scene.keys import bakes
from ..scene.set import goals
from ..solvers.beats.model import Onward, Segment
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from .baking import Bake, Baker, start_of
from .casting import read_go
from .common import about, current_scene, measured
from .footprints import footprints_from_animation
from .routes import Router


@dataclass(frozen=True)
class WalkBake(Bake):
    walk: Segment


def walk_to_job(rig: Any, frame_start: int | None = None, always_plans: bool = False) -> Job:
    """`walk_to`, split up for running in the background."""
    character, scene = measured(rig), current_scene()
    first, last = scene.frame_current if frame_start is None else frame_start, bakes.made_by(rig, "WALK")
    began, ended = bakes.frames_of(last) if last else (first, first)
    if frame_start is None and began < first and _stands_on_goal(rig, character, ended):
        first = began
    follows_on, turns_off = start_of(rig, "WALK", first)
    baker, name = Baker(rig, character, "WALK", follows_on), rig.name
    with about(name):
        actor, start, go, world = read_go(rig, first, baker.keeps, always_plans)

    def steps() -> Steps:
        with about(name):
            walk = yield Work(go.solve, (actor, start, Onward(), world))
        rows = np.clip(np.arange(walk.end.frame - first + 1) - walk.still_before, 0, len(walk.motion) - 1)
        keys = baker.keyer.keys(walk.motion.take(rows), walk.course[rows], walk.headings[rows], lambda share: None)
        bake = baker.write(keys, first, walk.notes, cuts_last=turns_off)
        for waypoint in goals.waypoints_from(*baker.subject.find(), first):
            waypoint.passed = (*waypoint.target.matrix_world.translation, bake.frame_end)
        return WalkBake(**vars(bake), walk=walk)

    return Job(f"Walking {name}", steps())


def _stands_on_goal(rig: Any, character: Character, frame: int) -> bool:
    stops = Router(rig, character, frame, keeps=True).stops
    return bool(np.hypot(*(stops[-1] - stops[0])[:2]) < 0.05 * character.leg)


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
