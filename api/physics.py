"""Make Physical: simulating a range, and replaying the controls that were found."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..scene import physics
from ..scene.clock import frame_rate
from ..scene.jobs import Job, Steps, Work
from ..scene.keys import nla
from ..scene.rig.performance import Recorder
from ..solvers.errors import FootworkError
from ..solvers.passes import physics as simulating
from ..solvers.passes.physics import Stunt
from ..solvers.physics import takes
from ..solvers.rig.editing import bones_to_record
from .baking import Bake
from .common import about, current_scene, measured, require_armature
from .overlays import Overlay
from .pins import rigged

MAX_SECONDS = 120
_SHORTEST = 0.2  # seconds on a body of reference size


@dataclass(frozen=True)
class Simulation(Bake):
    lost_frame: int | None = None  # where the body lost the animation, and went limp


class _Range:
    """The way in and out for a simulation and for a replay."""

    def __init__(self, rig: Any, first: int, last: int, mode: str, moves_rest: bool) -> None:
        scene, settings = current_scene(), rig.footwork.physics
        self.rigging = rigged(rig)
        self.character = self.rigging.character or measured(rig)  # which says why it is no biped
        self.name, self.first, self.last, self.mode, self.moves_rest = rig.name, first, last, mode, moves_rest
        self.blend, self.ease, self.workers, self.rate = (
            settings.blend,
            settings.join,
            settings.workers,
            frame_rate(scene),
        )
        least = max(int(np.ceil(_SHORTEST * self.character.tempo * self.rate)), 2)
        if not least <= last - first <= MAX_SECONDS * self.rate:
            raise FootworkError(
                f'In "{rig.name}", frames {first} to {last} cannot be simulated; '
                f"choose a range of {least + 1} frames to {MAX_SECONDS} seconds."
            )
        end = max(last + self.ease, scene.frame_end, physics.last_animated(rig, last)) if moves_rest else last
        self.overlay, self.is_followed = Overlay(rig, physics.KIND, first, end, self.ease), last < scene.frame_end
        self.overlay.asked = {"frames": (first, last), "mode": mode}
        self.share = 0.0  # of the search that is done
        self.recorder = Recorder(rig, scene, bones_to_record(self.rigging))
        self.inside = slice(self.ease, self.ease + last - first + 1)

    def stunt(self, rig: Any, seed: int | None, is_trimmed: bool, scheduler: str) -> Stunt:
        scene = current_scene()
        with about(rig.name):
            return Stunt(
                name=rig.name,
                first=self.first,
                last=self.last,
                options=physics.read_options(rig, self.mode, seed),
                pushes=physics.read_pushes(rig, scene, self.first, self.last),
                friction=rig.footwork.physics.friction,
                key_poses=physics.key_pose_frames(rig, scene, self.first, self.last),
                blend=self.blend,
                join=self.ease,
                moves_rest=self.moves_rest,
                is_followed=self.is_followed,
                is_trimmed=is_trimmed,
                workers=self.workers,
                scheduler=scheduler,
            )

    def steps(self, function: Any, stunt: Stunt, take: takes.Take | None, notes: list[str]) -> Steps:
        before = yield from self.overlay.record(self.recorder, [], (0, 0.02))
        with about(self.name):
            done = yield Work(function, (self.rigging, before, stunt, self.overlay.world, take), 0.02, 1)
        self.overlay.asked["is_trimmed"] = stunt.is_trimmed
        bake = self.overlay.write(self.rigging, done.channels, done.notes + notes)
        rig = self.overlay.subject.find()[0]
        if self.moves_rest:
            nla.hold_forward(rig, bake.action)
        settings = rig.footwork.physics
        settings.controls = takes.pack(done.take)
        settings.outcome = done.outcome
        settings.can_trim = done.take.can_trim and not stunt.is_trimmed
        return Simulation(bake.action, bake.frame_start, bake.frame_end, bake.notes, done.lost_frame)


def simulate_job(
    rig: Any, frame_start: int, frame_end: int, seed: int | None = None, mode: str = "FOLLOW", scheduler: str = ""
) -> Job:
    """`simulate`, split up for running in the background."""
    require_armature(rig)
    span = _Range(rig, frame_start, frame_end, mode, rig.footwork.physics.move_rest)
    span.overlay.asked |= {"seed": seed, "settings": physics.fingerprint(rig)}
    with about(rig.name):
        if mode not in ("FOLLOW", "IDLE", "BRIDGE"):
            raise FootworkError(f'there is no mode "{mode}"; use FOLLOW, IDLE or BRIDGE.')
    steps = span.steps(simulating.simulate, span.stunt(rig, seed, False, scheduler), None, [])
    return Job(f"Simulating {rig.name}", steps)


def simulate(
    rig: Any, frame_start: int, frame_end: int, seed: int | None = None, mode: str = "FOLLOW", scheduler: str = ""
) -> Simulation:
    """Rebuilds the range under physics, as `rig.footwork.physics` asks. `scheduler` is the address of a Dask cluster.

    `mode` is "FOLLOW", "IDLE" or "BRIDGE". If the body loses the animation, its fall is keyed and `lost_frame` is set.
    """
    return simulate_job(rig, frame_start, frame_end, seed, mode, scheduler).run()


def replay_physics_job(rig: Any, what_worked: bool = False) -> Job:
    """`replay_physics`, split up for running in the background."""
    require_armature(rig)
    with about(rig.name):
        take = physics.saved_take(rig)
        if what_worked and (take.lost < 0 or take.worked < 2):
            raise FootworkError(
                "the last simulation has no part that worked before a failure; press Replay for all of it."
            )
    if take.mode != "BRIDGE":  # whose search was made for where the second clip lay
        take = replace(take, moves_rest=rig.footwork.physics.move_rest)
    span = _Range(rig, take.frame_start, take.frame_end, take.mode, take.moves_rest)
    span.overlay.asked |= recipes.read(last) if (last := rig.footwork.physics_bake) else {}
    what_worked |= span.overlay.asked.get("is_trimmed", False)
    is_stale = span.overlay.asked.get("settings") not in (None, physics.fingerprint(rig))
    is_stale |= take.moves_rest != rig.footwork.physics.move_rest
    notes = ["Replay plays the saved take; simulate again for the other settings that you changed."] * is_stale
    steps = span.steps(simulating.replay, span.stunt(rig, None, what_worked, ""), take, notes)
    return Job(f"Replaying {rig.name}", steps)


def replay_physics(rig: Any, what_worked: bool = False) -> Simulation:
    """Simulates the saved controls again, with no search, and keys them with the present Blend and Join.

    With `what_worked`, only the frames before the last simulation's failure, now and in later replays.
    """
    return replay_physics_job(rig, what_worked).run()
