"""The route that a character takes to its goal."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..scene import clock
from ..scene.live import route_view
from ..scene.set.curves import add_curve
from ..solvers.beats import go
from ..solvers.beats.creatures.go import CreatureGo
from ..solvers.errors import FootworkError, about
from ..solvers.navigation.routes import Way
from ..take import regions
from ..take.calls import Trial
from ..take.editing import row_at
from ..take.evaluator import Evaluator
from ..take.placing import Placing, last_of
from ..take.rows import find, used_beats
from ..take.slots import Joint, Slot
from .common import current_scene, require_armature
from .walking import require_goal, take_goal


def find_route(rig: Any, index: int | None = None) -> Way:
    """Plans the path of this GO beat, or else of `walk_to`, and shows it in the viewport. Nothing is keyed."""
    require_armature(rig)
    scene = current_scene()

    def place(placing: Placing) -> list[str]:
        if index is not None:
            beat = row_at(rig.footwork.beats, index, "beat")
            if beat.kind != "GO" or not beat.use:
                raise FootworkError(f'beat "{beat.name}" has no route; choose a Go beat that is in use.')
            return [beat.uid]
        require_goal(rig, scene)
        last = last_of(rig, "GO")
        beat = placing.beat("GO", last.frame_start if last else clock.playhead(scene), last)
        take_goal(placing, beat)
        return [beat.uid]

    evaluator = Evaluator(scene)
    trial = Trial(evaluator, rig)
    route_view.forget(rig)
    try:
        trial.place(place)
        evaluator.rows_changed(rig)
        with about(rig.name):
            way = _way_of(trial)
    except FootworkError as error:
        route_view.show_failure(rig, error)
        raise
    finally:
        trial.take_back()
    route_view.views[rig.session_uid] = route_view.view_of(way.area, way)
    return way


def _way_of(trial: Trial) -> Way:
    reading = trial.course.reading
    beats = used_beats(trial.rig)
    index = beats.index(find(trial.rig, trial.uids[0]))
    joint = Joint.after(beats[index - 1]) if index else Joint.opening(reading)
    ending = joint.ending()
    start = replace(ending.state if ending else reading.opening_state(), frame=beats[index].frame_start)
    slot = Slot(reading, beats, index, joint)
    request = slot.asked.request()
    if not isinstance(request, go.Go | CreatureGo):
        raise FootworkError(f'beat "{beats[index].name}" goes where another character does; press Solve.')
    actor = reading.actor
    horizon = reading.horizon(start.frame)
    region = regions.region_round(np.vstack([start.poses.root, request.places(actor)]), actor.character.leg)
    while True:
        world = slot.world(region, horizon)
        now = world.during(start.frame)
        try:
            if isinstance(request, CreatureGo):
                return request.way(actor, start, now, lambda share: None)
            return go.find_route(actor, start, request, now, lambda share: None)
        except FootworkError as error:
            if (wider := regions.wider(slot, region, horizon, world, error)) is None:
                raise
            region = wider


def route_to_curve(rig: Any, index: int | None = None) -> Any:
    """Adds the route as a poly curve, which footprints and the treadmill can follow."""
    curve = add_curve(f"{rig.name} Route", find_route(rig, index).points(0.25), bpy.context.scene, is_smooth=False)
    if index is None:
        rig.footwork.curve = rig.footwork.walk.cycle_curve = curve
    return curve
