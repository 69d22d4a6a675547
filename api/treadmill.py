"""Carrying an animator's own cycle along a path."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ..scene.clock import frame_rate
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.keys import bakes
from ..scene.rig.recordings import Source, action_range, actions_for, moved_bones, slot_for
from ..scene.set.curves import read_path
from ..scene.set.world import read_terrain
from ..solvers.arrays import Array, norm, resample
from ..solvers.errors import FootworkError
from ..solvers.footprints.route import arc_lengths, follow
from ..solvers.motion_graph.grounding import Ground, course_on
from ..solvers.motion_graph.treadmill import carry, read_cycle
from ..solvers.rig.channels import Channel, bone_path, rotation_property
from ..solvers.rig.keyer import Keys
from ..solvers.rig.performance import Performance
from ..solvers.rig.posing import rotation_values
from ..solvers.rotations import orthonormal, rotations_of
from .baking import Bake, Baker
from .common import about, current_scene, measured
from .routes import Router

_LONGEST_CYCLE = 20.0  # seconds


@dataclass(frozen=True)
class TreadmillBake(Bake):
    speed: float


def _one_period(source: Source, rig: Any, scene: Any, action: Any, names: list[str]) -> tuple[Performance, float]:
    """At twice the scene's rate or so, which is returned too. It ends on its first pose, keyed again or not."""
    (start, end), rate = action_range(action), frame_rate(scene)
    if not 0.2 < (end - start) / rate < _LONGEST_CYCLE:
        raise FootworkError(f"it lasts {(end - start) / rate:.1f} s; choose a cycle of 0.2 to {_LONGEST_CYCLE:.0f} s.")
    count = 2 * round(end - start)
    performance = source.perform(rig, scene, np.linspace(start, end, count + 1), action, names)
    heads = source.recording(performance, rate).heads
    heads = heads - heads.mean(axis=1, keepdims=True)
    seam, step = norm(heads[-1] - heads[0]).mean(), norm(np.diff(heads[::2], axis=0)).mean()
    if seam > 4 * step:
        raise FootworkError("it does not end as it begins; choose an action that loops.")
    if seam > 0.5 * step and np.ptp(performance.world[:, 0, :2, 3], axis=0).max() < 1e-3:
        closing = np.r_[np.arange(count + 1), count, 0]
        arrays = {name: getattr(performance, name)[closing] for name in ("armature", "world", "basis")}
        for values in arrays.values():
            values[-2] = (values[-3] + values[-1]) / 2
        performance = replace(performance, **arrays)
    return performance, rate * count / (end - start)


def _as_played(performance: Performance, modes: dict[str, str], phases: Array) -> list[Channel]:
    """The channels of tails, ears and whatever else the cycle moves beside the body."""
    channels = []
    for name, mode in modes.items():
        basis = resample(performance.basis[:, performance.rows[name]], phases)
        values = {
            "location": basis[:, :3, 3],
            rotation_property(mode): rotation_values(rotations_of(basis), mode),
            "scale": norm(basis[:, :3, :3].swapaxes(1, 2)),
        }
        channels += [Channel(f"{bone_path(name)}.{path}", name, each) for path, each in values.items()]
    return channels


def treadmill_job(rig: Any, action: Any, curve: Any = None, speed: float = 0.0, frame_start: int | None = None) -> Job:
    """`treadmill`, split up for running in the background."""
    character, scene = measured(rig), current_scene()
    asked = {"action": action and action.name, "curve": curve and curve.name, "speed": speed}
    baker, rate = Baker(rig, character, "TREADMILL", **asked), frame_rate(scene)
    first = scene.frame_current if frame_start is None else frame_start
    if action is None or not actions_for(rig, [action]) or action == bakes.last_bake(rig):
        raise FootworkError(f'In "{rig.name}", no cycle of this rig is chosen; choose its walk or run as the Cycle.')
    source, controls, title = Source(rig, scene, character), baker.keyer.controls, action.name
    others = moved_bones(rig, action, slot_for(rig, action)) - {*controls.keyed, *controls.resting, controls.root}
    modes = {name: rig.pose.bones[name].rotation_mode for name in sorted(others)}
    with about(title):
        performance, sampled = _one_period(
            source, rig, scene, action, list(dict.fromkeys([*source.skeleton.names, *modes]))
        )
    router = None if curve else Router(rig, character, first, baker.keeps)
    with about(path_name := curve.name if curve else rig.name):
        terrain, drawn = read_terrain(scene), read_path(curve, scene) if curve else np.zeros((0, 3))

    def compute(progress: Progress) -> tuple[Keys, list[str], float]:
        way = router.way(lambda share: progress(0.2 * share)) if router else None
        path = way.points(0.1) if way else drawn
        with about(path_name):
            if (length := arc_lengths(path)[-1]) < 0.5 * character.leg:
                raise FootworkError(f"the path is {length:.2f} m long, which is less than a step; make it longer.")
            route = follow(path, character, terrain)
        nearest = cKDTree(route.points[:, :2])
        ground = Ground(terrain, lambda points: route.points[nearest.query(points)[1], 2])
        recording = source.recording(performance, sampled)
        played = character.figure_motion(recording.heads, recording.turns, sampled)
        progress(0.3)
        with about(title):
            carried = carry(character, read_cycle(character, played), route, ground, speed, rate)
        details = character.details(recording.turns, played)
        details = {bone: orthonormal(resample(turns, carried.phases)) for bone, turns in details.items()}
        course = course_on(ground, carried.track, character, rate)
        keys = baker.keyer.keys(
            carried.motion, course, carried.track.headings, lambda share: progress(0.7 + 0.3 * share), details
        )
        keys = replace(keys, channels=keys.channels + _as_played(performance, modes, carried.phases))
        return keys, [*(way.notes if way else ()), *carried.notes], carried.speed

    def steps() -> Steps:
        keys, notes, found = yield Work(compute)
        return TreadmillBake(**vars(baker.write(keys, first, notes)), speed=found)

    return Job(f"Carrying the cycle of {rig.name}", steps())


def treadmill(
    rig: Any, action: Any, curve: Any = None, speed: float = 0.0, frame_start: int | None = None
) -> TreadmillBake:
    """Keys a cycle of the rig's own along a curve, or with none along the route to its goal. Speed 0 is the cycle's."""
    return treadmill_job(rig, action, curve, speed, frame_start).run()
