"""CYCLE: a walk or a run of the rig's own, carried along a curve or along the route to a target."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...scene.rig.recordings import Source, action_range, actions_for, moved_bones, slot_for
from ...scene.set.curves import read_path
from ...solvers.arrays import Array, norm, resample
from ...solvers.beats.creatures.cycle import CreatureCycle
from ...solvers.beats.cycle import Cycle
from ...solvers.errors import FootworkError, about
from ...solvers.rig.channels import Channel, bone_path, rotation_property
from ...solvers.rig.performance import Performance
from ...solvers.rig.posing import rotation_values
from ...solvers.rotations import rotations_of
from ..markers import places_of
from ..own_keys import action_digest
from ..reading import Asked, Reading
from .go import read_waypoints

_SHORTEST, _LONGEST = 0.2, 20.0  # seconds
_OPEN_SEAM = 4.0  # in frames' worth of motion: a wider seam is no loop
_MISSING_FRAME = 0.5  # likewise: past this, the first pose has not been keyed again at the end


def _one_period(reading: Reading, source: Source, action: Any, names: list[str]) -> tuple[Performance, float]:
    """At twice the scene's rate or so, which is returned too. It ends on its first pose, keyed again or not."""
    start, end = action_range(action, slot_for(reading.rig, action))
    seconds = (end - start) / reading.rate
    if not _SHORTEST < seconds < _LONGEST:
        raise FootworkError(f"it lasts {seconds:.1f} s; choose a cycle of {_SHORTEST} to {_LONGEST:.0f} s.")
    count = 2 * round(end - start)
    performance = source.perform(reading.rig, reading.scene, np.linspace(start, end, count + 1), action, names)
    heads = source.recording(performance, reading.rate).heads
    heads = heads - heads.mean(axis=1, keepdims=True)
    seam = norm(heads[-1] - heads[0]).mean()
    frame = norm(np.diff(heads[::2], axis=0)).mean()
    if seam > _OPEN_SEAM * frame:
        raise FootworkError("it does not end as it begins; choose an action that loops.")
    if seam > _MISSING_FRAME * frame and np.ptp(performance.world[:, 0, :2, 3], axis=0).max() < 1e-3:
        closing = np.r_[np.arange(count + 1), count, 0]
        arrays = {name: getattr(performance, name)[closing] for name in ("armature", "world", "basis")}
        for values in arrays.values():
            values[-2] = (values[-3] + values[-1]) / 2
        performance = replace(performance, **arrays)
    return performance, count / seconds


def _as_played(performance: Performance, modes: dict[str, str], phases: Array) -> list[Channel]:
    """The channels of tails, ears and whatever else the cycle moves beside the body. They hold on the way to it."""
    known = np.flatnonzero(~np.isnan(phases))
    if not len(known):
        return []
    phases = phases[np.clip(np.arange(len(phases)), known[0], known[-1])]
    channels = []
    for name, mode in modes.items():
        basis = resample(performance.basis[:, performance.rows[name]], np.nan_to_num(phases))
        values = {
            "location": basis[:, :3, 3],
            rotation_property(mode): rotation_values(rotations_of(basis), mode),
            "scale": norm(basis[:, :3, :3].swapaxes(1, 2)),
        }
        channels += [Channel(f"{bone_path(name)}.{path}", name, each) for path, each in values.items()]
    return channels


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    rig = reading.rig
    action = beat.action
    if action is None or action in reading.own.results or not actions_for(rig, [action]):
        raise FootworkError("no cycle of this rig is chosen; choose its walk or run as the Cycle.")
    if beat.curve:
        with about(beat.curve.name):
            way: dict[str, Any] = {"path": read_path(beat.curve, reading.scene, reading.first)}
    else:
        goal = reading.place(beat, beat.target, "goal", frame)
        way = {"path": None, "goal": goal, "waypoints": read_waypoints(reading, beat, frame)}

    @cache
    def played() -> tuple[Performance, float, dict[str, str]]:
        controls = reading.keyer.controls
        others = moved_bones(rig, action, slot_for(rig, action)) - {*controls.keyed, *controls.resting}
        modes = {name: rig.pose.bones[name].rotation_mode for name in sorted(others)}
        source = Source(rig, reading.scene, reading.measured.bare)
        with about(action.name):
            return *_one_period(reading, source, action, list(dict.fromkeys([*source.skeleton.names, *modes]))), modes

    def request() -> Cycle | CreatureCycle:
        performance, rate, _ = played()
        period = replace(reading.motion_of(performance), rate=rate)
        kind = CreatureCycle if reading.measured.bare.plan else Cycle
        return kind(name=action.name, period=period, path_name=(beat.curve or rig).name, speed=beat.speed, **way)

    parts = {"its action": action_digest(action, slot_for(rig, action)), "its path": way, "its speed": beat.speed}
    return Asked(
        parts=parts,
        request=request,
        opening=parts,
        kept={"places": places_of(beat)},
        more_channels=lambda phases: _as_played(played()[0], played()[2], phases),
    )
