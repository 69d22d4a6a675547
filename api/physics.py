"""Make Physical: simulating a range, and replaying the controls that were found."""

from collections.abc import Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..scene import physics
from ..scene.clock import frame_rate
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.keys import nla, recipes
from ..scene.rig.performance import Recorder
from ..scene.set.solids import read_stage
from ..solvers.arrays import Array, norm
from ..solvers.errors import FootworkError
from ..solvers.ik.linkage import Poses
from ..solvers.motion.model import Motion
from ..solvers.physics import bridging, takes
from ..solvers.physics.building import link_turns, with_fingers_as_posed
from ..solvers.physics.cluster import Cluster
from ..solvers.physics.diagnosis import diagnose
from ..solvers.physics.joining import joined, out_of_the_ground, with_feet_kept
from ..solvers.physics.model import TICK, WEIGHT, Aims, Trial
from ..solvers.physics.pool import Pool
from ..solvers.physics.scenery import Stage, build_scenery
from ..solvers.physics.simulating import Film, film, find_controls, set_up
from ..solvers.rig.channels import Channel
from ..solvers.rig.editing import Editor, bones_to_record
from ..solvers.rig.performance import Performance
from .baking import Bake
from .common import about, current_scene, measured, require_armature
from .overlays import Overlay
from .pins import rigged

MAX_SECONDS = 120
_SHORTEST = 0.2  # seconds on a body of reference size
_FAR, _SKID = 0.35, 0.08  # in legs: a join over more than this shows, and so does a slide in it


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

    def read(self) -> Generator[float, None, None]:
        self.before: Performance = yield from self.overlay.record(self.recorder, [], (0, 0.02))
        rig, scene = self.overlay.subject.find()
        self.poses = self.before.poses(self.rigging)
        way = self.poses.heads[self.inside, self.character.stance.roles.pelvis]
        with about(self.name):
            self.stage: Stage = read_stage(rig, scene, self.overlay.frames[self.inside], way, self.character.size)

    def reference(self) -> tuple[Poses, Motion]:
        """What the simulation starts from, on all frames: the animation, with the gap filled in for a bridge."""
        character, poses, ends = self.character, self.poses, (self.inside.start, self.inside.stop - 1)
        if self.mode == "BRIDGE":
            motion = character.figure_motion(poses.heads, poses.turns, self.rate)
            if self.moves_rest:
                poses = bridging.shifted(character, poses, ends[1], *bridging.landing(character, motion, *ends))
            elif (apart := bridging.leap(character, motion, *ends)) > 0.8 * character.leg:
                raise FootworkError(
                    f"the second clip starts {apart:.1f} m from where the first leaves the body; "
                    "move it nearer, or turn on Move What Follows."
                )
            poses = bridging.bridged(character, poses, self.rate, *ends, self.stage.around)
        motion = character.figure_motion(poses.heads, poses.turns, self.rate)
        self.character = with_fingers_as_posed(character, poses.turns[self.inside], motion.take(self.inside))
        return poses, motion

    def workers_for(self, trial: Trial, scheduler: str, progress: Progress) -> AbstractContextManager[Any]:
        def check() -> None:
            progress(self.share)

        return Cluster(trial, scheduler, check) if scheduler else Pool(trial, self.workers, check)

    def channels(self, poses: Poses, motion: Motion, take: takes.Take, filmed: Film) -> tuple[list[Channel], list[str]]:
        character, count = self.character, len(filmed.motion)
        result = joined(character, motion, take.given, filmed.motion, self.ease, self.ease, self.blend, self.moves_rest)
        last, slide = self.ease + count - 1, 0.0
        if self.blend:
            if take.lost < 0 or count < len(take.given):
                result, slide = with_feet_kept(character, result, motion, slice(last, last + self.ease + 1))
            result = out_of_the_ground(character, result, slice(self.ease, self.ease + count), self.stage.around)
        moved = Poses(*character.carried(poses.heads, poses.turns, motion, result))
        body, toes = self.rigging.body, [leg[3] for leg in character.stance.roles.legs]
        bones = [*body.joints] if self.mode == "BRIDGE" else [*body.core, *toes]
        apart = (filmed.motion.root[-1] - take.given.root[count - 1]) * character.size * self.blend
        apart = float(norm(apart * ((0, 0, 1) if self.moves_rest else 1)))
        notes = []
        if apart > _FAR * character.leg and self.is_followed and take.lost < 0:
            notes.append(
                f"It ends {apart:.1f} m from the animation after frame {self.first + count - 1}, "
                f"so the join will show; {'lengthen Join' if self.moves_rest else 'turn on Move What Follows'}, "
                "or simulate further."
            )
        elif slide > _SKID * character.leg and self.is_followed:
            notes.append(
                f"A foot slides {slide * 100:.0f} cm in the join after frame {self.first + count - 1}; "
                "lengthen Join to take in a step, and press Replay."
            )
        return Editor(self.rigging, self.before, self.poses, bones).channels(moved), notes

    def write(self, take: takes.Take, channels: list[Channel], notes: list[str], is_trimmed: bool) -> Simulation:
        first, lost = self.first, self.first + take.lost if take.lost >= 0 else None
        if is_trimmed:
            said = [
                f"Frames {first} to {first + take.worked} are simulated, and the rest of the range is the original."
            ]
        elif lost is not None:
            said = [f'"{self.name}" fails on frame {lost} and goes limp, because {take.reason}.']
        else:
            said = []
        if take.script.assist:
            share = take.script.assist / WEIGHT
            said.append(f"Assist helped with up to {share:.0%} of the body's weight, so this is not pure physics.")
        self.overlay.asked["is_trimmed"] = is_trimmed
        bake, rig = self.overlay.write(self.rigging, channels, said + notes), self.overlay.subject.find()[0]
        if self.moves_rest:
            nla.hold_forward(rig, bake.action)
        settings = rig.footwork.physics
        plain = f"Frames {first} to {self.last} are simulated" + (
            f", blended at {self.blend:.0%}." if self.blend < 1 else "."
        )
        settings.controls, settings.outcome = takes.pack(take), " ".join([plain] * (lost is None) + said)
        settings.can_trim = lost is not None and take.worked > 1 and not is_trimmed
        return Simulation(bake.action, bake.frame_start, bake.frame_end, bake.notes, None if is_trimmed else lost)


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
        options, keys = (
            physics.read_options(rig, mode, seed),
            physics.key_pose_frames(rig, current_scene(), frame_start, frame_end),
        )

    def compute(progress: Progress) -> tuple[Any, ...]:
        def report(share: float) -> None:
            span.share = share
            progress(share)

        with about(span.name):
            poses, motion = span.reference()
            setup = set_up(span.character, motion.take(span.inside), span.stage, options, keys)
            doll, script = setup.trial.doll, setup.trial.script
            with span.workers_for(setup.trial, scheduler, progress) as workers:
                controls = find_controls(setup, options, workers.run, report)
                filmed = film(doll, controls, np.arange(len(setup.given)), setup.rate, workers.run)
        loss = diagnose(setup, options, controls, filmed)
        take = takes.Take(
            *(doll, script, controls, setup.given, span.character.size, setup.rate, frame_start, mode, span.moves_rest),
            *((loss.frame, loss.worked, loss.reason) if loss else (-1, len(setup.given) - 1, "")),
        )
        return take, *span.channels(poses, motion, take, filmed)

    def steps() -> Steps:
        yield from span.read()
        take, channels, notes = yield Work(compute, (), 0.02, 1)
        return span.write(take, channels, notes, False)

    return Job(f"Simulating {rig.name}", steps())


def simulate(
    rig: Any, frame_start: int, frame_end: int, seed: int | None = None, mode: str = "FOLLOW", scheduler: str = ""
) -> Simulation:
    """Rebuilds the range under physics, as `rig.footwork.physics` asks. `scheduler` is the address of a Dask cluster.

    `mode` is "FOLLOW", "IDLE" or "BRIDGE". If the body loses the animation, its fall is keyed and `lost_frame` is set.
    """
    return simulate_job(rig, frame_start, frame_end, seed, mode, scheduler).run()


def _require_same(take: takes.Take, span: _Range, turns: Array, root: Array) -> None:
    if abs(take.rate - span.rate * span.character.tempo) > 1e-3 or turns.shape != take.given.turns.shape:
        raise FootworkError("the body or the frame rate has changed since it was simulated; simulate again.")
    apart = np.maximum(np.abs(turns - take.given.turns).max(axis=(1, 2, 3)), norm(root / take.size - take.given.root))
    if (apart > 0.01).any():
        frame = take.frame_start + int((apart > 0.01).argmax())
        raise FootworkError(f"the animation on frame {frame} has changed since it was simulated; simulate again.")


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

    def compute(progress: Progress) -> tuple[list[Channel], list[str]]:
        with about(span.name):
            poses, motion = span.reference()
            inside, stage, script = motion.take(span.inside), span.stage, take.script
            _require_same(take, span, link_turns(span.character, inside), inside.root)
            way = script.pelvis[:, :3] * take.size
            scenery = build_scenery(stage, way, take.size, take.rate, len(script.targets))
            trial = Trial(take.doll, scenery, script, Aims(np.zeros((0, len(take.doll), 13)), np.zeros(0)))
            with span.workers_for(trial, "", progress) as workers:
                frames = np.arange(take.worked + 1 if what_worked else len(inside))
                filmed = film(take.doll, take.controls, frames, take.rate, workers.run)
            if filmed.strays_at >= 0:
                frame = take.frame_start + round(script.edges[filmed.strays_at] * TICK * take.rate)
                raise FootworkError(
                    f"what it touches on frame {frame} has changed since it was simulated; simulate again."
                )
        return span.channels(poses, motion, take, filmed)

    def steps() -> Steps:
        yield from span.read()
        channels, notes = yield Work(compute, (), 0.02, 1)
        notes += ["Replay plays the saved take; simulate again for the other settings that you changed."] * is_stale
        return span.write(take, channels, notes, what_worked)

    return Job(f"Replaying {rig.name}", steps())


def replay_physics(rig: Any, what_worked: bool = False) -> Simulation:
    """Simulates the saved controls again, with no search, and keys them with the present Blend and Join.

    With `what_worked`, only the frames before the last simulation's failure, now and in later replays.
    """
    return replay_physics_job(rig, what_worked).run()
