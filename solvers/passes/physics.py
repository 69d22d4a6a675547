"""Does existing animation again with a simulated body, by a search or from the controls of an earlier one."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..errors import FootworkError
from ..ik.linkage import Poses
from ..motion.model import Motion
from ..packing import digest
from ..physics import bridging
from ..physics.building import link_turns, with_fingers_as_posed
from ..physics.cluster import Cluster
from ..physics.diagnosis import diagnose
from ..physics.joining import joined, out_of_the_ground, with_feet_kept
from ..physics.model import TICK, WEIGHT, Aims, Trial, flatten
from ..physics.pool import Pool
from ..physics.scenery import Stage, build_scenery
from ..physics.scripting import Push
from ..physics.simulating import Film, Options, Setup, film, find_controls, set_up
from ..physics.staging import stage_of
from ..physics.takes import Take
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..world.model import World

_FAR = 0.35  # in legs: a join over more than this shows
_SKID = 0.08  # in legs: and so does a slide in it
_LEAP = 0.8  # in legs: the farthest that a bridge goes out of its way
_NOISE = 1e-4  # in metres and radians: keys that are moved in time differ by less than this
_REPLAYABLE = 0.01  # likewise: how much the animation may have changed under a replay that was asked for

Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Stunt:
    """What is asked of the body. The performance begins `join` frames before `first`, and goes on past `last`."""

    name: str  # of the character
    first: int
    last: int
    options: Options
    pushes: list[Push]
    friction: float
    key_poses: Array  # frames counted from the first, for idling
    blend: float
    join: int  # frames
    moves_rest: bool
    is_followed: bool  # the scene plays on after it
    is_trimmed: bool  # if the body fails, only the part that worked is wanted
    workers: int  # 0 for one to each core
    scheduler: str  # the address of a Dask cluster, or ""

    @property
    def inside(self) -> slice:
        """The performance's rows that are simulated."""
        return slice(self.join, self.join + self.last - self.first + 1)


@dataclass(frozen=True, eq=False)
class Simulated:
    take: Take
    edit: Edit
    notes: list[str]
    outcome: str  # a sentence or two for the panel
    lost_frame: int | None  # on which the keyed body loses the animation and goes limp


@dataclass(frozen=True, eq=False)
class _Reference:
    """What the simulation starts from, on all frames: the animation, with the gap filled in for a bridge."""

    rigging: Rigging
    before: Performance
    character: Character  # with its fingers as they are posed
    poses: Poses
    motion: Motion
    stage: Stage


def _reference(rigging: Rigging, before: Performance, stunt: Stunt, world: World) -> _Reference:
    character = rigging.character
    assert character is not None
    poses = before.poses(rigging)
    stage = stage_of(
        world,
        frames=np.arange(stunt.first, stunt.last + 1),
        way=poses.heads[stunt.inside, character.stance.roles.pelvis],
        size=character.size,
        friction=stunt.friction,
        pushes=stunt.pushes,
    )
    if stunt.options.mode == "BRIDGE":
        poses = _bridged(character, poses, stunt, stage, world.rate)
    motion = character.figure_motion(poses.heads, poses.turns, world.rate)
    character = with_fingers_as_posed(character, poses.turns[stunt.inside], motion.take(stunt.inside))
    return _Reference(rigging, before, character, poses, motion, stage)


def _bridged(character: Character, poses: Poses, stunt: Stunt, stage: Stage, rate: float) -> Poses:
    first = stunt.inside.start
    last = stunt.inside.stop - 1
    motion = character.figure_motion(poses.heads, poses.turns, rate)
    if stunt.moves_rest:
        turn, shift = bridging.landing(character, motion, first, last)
        poses = bridging.shifted(character, poses, last, turn, shift)
    elif (apart := bridging.leap(character, motion, first, last)) > _LEAP * character.leg:
        raise FootworkError(
            f"the second clip starts {apart:.1f} m from where the first leaves the body; "
            "move it nearer, or turn on Move What Follows."
        )
    return bridging.bridged(character, poses, rate, first, last, stage.around)


def _workers(trial: Trial, stunt: Stunt, check: Callable[[], None]) -> AbstractContextManager[Any]:
    return Cluster(trial, stunt.scheduler, check) if stunt.scheduler else Pool(trial, stunt.workers, check)


def _recipe(setup: Setup, options: Options) -> str:
    """Returns a digest of what a search depends on, beside the body and the script that a take has anyway."""
    scenery = [(1.0 * each).round(4) for each in flatten(setup.trial.scenery).values() if each.dtype.kind != "U"]
    return digest(options, scenery, setup.keys if options.mode == "IDLE" else None)


def _would_find(take: Take, setup: Setup, options: Options) -> bool:
    """Whether a search would be the one that found this take."""
    if take.recipe != _recipe(setup, options) or abs(take.rate - setup.rate) > _NOISE:
        return False
    for saved, new in ((take.doll, setup.trial.doll), (take.script, setup.trial.script), (take.given, setup.given)):
        for old, now in zip(flatten(saved).values(), flatten(new).values(), strict=True):
            if old.shape != now.shape or (old.dtype.kind != "U" and not np.allclose(old, now, _NOISE, _NOISE)):
                return False
    return True


def simulate(
    rigging: Rigging, before: Performance, stunt: Stunt, world: World, saved: Take | None, progress: Progress
) -> Simulated:
    """Searches for controls, unless `saved` has those that the search would find."""
    reference = _reference(rigging, before, stunt, world)
    character = reference.character
    options = stunt.options
    setup = set_up(character, reference.motion.take(stunt.inside), reference.stage, options, stunt.key_poses)
    kept = saved if saved and _would_find(saved, setup, options) else None
    if kept:
        setup = replace(setup, trial=replace(setup.trial, doll=kept.doll, script=kept.script))
    share = 0.0

    def report(done: float) -> None:
        nonlocal share
        share = done
        progress(done)

    with _workers(setup.trial, stunt, lambda: progress(share)) as workers:
        controls = kept.controls if kept else find_controls(setup, options, workers.run, report)
        filmed = film(setup.trial.doll, controls, np.arange(len(setup.given)), setup.rate, workers.run)
    loss = diagnose(setup, options, controls, filmed)
    take = Take(
        doll=setup.trial.doll,
        script=setup.trial.script,
        controls=controls,
        given=kept.given if kept else setup.given,
        size=character.size,
        rate=setup.rate,
        frame_start=stunt.first,
        mode=options.mode,
        moves_rest=stunt.moves_rest,
        lost=loss.frame if loss else -1,
        worked=loss.worked if loss else len(setup.given) - 1,
        reason=loss.reason if loss else "",
        recipe=_recipe(setup, options),
    )
    return _keyed(reference, stunt, take, filmed)


def replay(
    rigging: Rigging, before: Performance, stunt: Stunt, world: World, take: Take, progress: Progress
) -> Simulated:
    """Plays saved controls whatever the options now are, and refuses if they no longer fit."""
    stunt = replace(stunt, options=replace(stunt.options, mode=take.mode))
    reference = _reference(rigging, before, stunt, world)
    _require_same(take, reference.character, reference.motion.take(stunt.inside), stunt.first)
    script = take.script
    scenery = build_scenery(
        reference.stage, script.pelvis[:, :3] * take.size, take.size, take.rate, len(script.targets)
    )
    no_aims = Aims(np.zeros((0, len(take.doll), 13)), np.zeros(0))
    with _workers(Trial(take.doll, scenery, script, no_aims), stunt, lambda: progress(0.0)) as workers:
        filmed = film(take.doll, take.controls, np.arange(len(take.given)), take.rate, workers.run)
    if filmed.strays_at >= 0:
        frame = stunt.first + round(script.edges[filmed.strays_at] * TICK * take.rate)
        raise FootworkError(f"what it touches on frame {frame} has changed since it was simulated; simulate again.")
    return _keyed(reference, stunt, replace(take, frame_start=stunt.first, moves_rest=stunt.moves_rest), filmed)


def _require_same(take: Take, character: Character, motion: Motion, first: int) -> None:
    turns = link_turns(character, motion)
    if abs(take.rate - motion.rate * character.tempo) > 1e-3 or turns.shape != take.given.turns.shape:
        raise FootworkError("the body, the range or the frame rate has changed since it was simulated; simulate again.")
    turned = np.abs(turns - take.given.turns).max(axis=(1, 2, 3))
    has_changed = np.maximum(turned, norm(motion.root / take.size - take.given.root)) > _REPLAYABLE
    if has_changed.any():
        frame = first + int(has_changed.argmax())
        raise FootworkError(f"the animation on frame {frame} has changed since it was simulated; simulate again.")


def _keyed(reference: _Reference, stunt: Stunt, take: Take, filmed: Film) -> Simulated:
    character = reference.character
    is_trimmed = stunt.is_trimmed and take.can_trim
    count = take.worked + 1 if is_trimmed else len(take.given)
    played = replace(filmed.motion, root=filmed.motion.root[:count], turns=filmed.motion.turns[:count])
    lost_frame = stunt.first + take.lost if take.lost >= 0 and not is_trimmed else None

    join = stunt.join
    motion = reference.motion
    result = joined(character, motion, take.given, played, join, join, stunt.blend, stunt.moves_rest)
    slide = 0.0
    if stunt.blend and lost_frame is None:
        result, slide = with_feet_kept(character, result, motion, slice(join + count - 1, 2 * join + count))
    if stunt.blend:
        result = out_of_the_ground(character, result, slice(join, join + count), reference.stage.around)

    body = reference.rigging.body
    toes = [leg[3] for leg in character.stance.roles.legs]
    bones = [*body.joints] if take.mode == "BRIDGE" else [*body.core, *toes]
    editor = Editor(reference.rigging, reference.before, reference.before.poses(reference.rigging), bones)
    moved = Poses(*character.carried(reference.poses.heads, reference.poses.turns, motion, result))

    said = _said(stunt, take, is_trimmed)
    blended = f", blended at {stunt.blend:.0%}" if stunt.blend < 1 else ""
    plain = [f"Frames {stunt.first} to {stunt.last} are simulated{blended}."] if take.lost < 0 else []
    apart = (played.root[-1] - take.given.root[count - 1]) * character.size * stunt.blend
    return Simulated(
        take=take,
        edit=Edit.of(editor, moved),
        notes=said + _join_notes(stunt, take, stunt.first + count - 1, apart, slide, character.leg),
        outcome=" ".join(plain + said),
        lost_frame=lost_frame,
    )


def _said(stunt: Stunt, take: Take, is_trimmed: bool) -> list[str]:
    said = []
    if is_trimmed:
        last = stunt.first + take.worked
        said.append(f"Frames {stunt.first} to {last} are simulated, and the rest of the range is the original.")
    elif take.lost >= 0:
        said.append(f'"{stunt.name}" fails on frame {stunt.first + take.lost} and goes limp, because {take.reason}.')
    if take.script.assist:
        share = take.script.assist / WEIGHT
        said.append(f"Assist helped with up to {share:.0%} of the body's weight, so this is not pure physics.")
    return said


def _join_notes(stunt: Stunt, take: Take, frame: int, apart: Array, slide: float, leg: float) -> list[str]:
    """`apart` (xyz) is from the animation to the body on `frame`, the last that is simulated."""
    if not stunt.is_followed:
        return []
    distance = abs(apart[2]) if stunt.moves_rest else norm(apart)
    if distance > _FAR * leg and take.lost < 0:
        cure = "lengthen Join" if stunt.moves_rest else "turn on Move What Follows"
        return [
            f"It ends {distance:.1f} m from the animation after frame {frame}, so the join will show; "
            f"{cure}, or simulate further."
        ]
    if slide > _SKID * leg:
        return [
            f"A foot slides {slide * 100:.0f} cm in the join after frame {frame}; "
            "lengthen Join to take in a step, and press Replay."
        ]
    return []
