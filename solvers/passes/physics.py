"""Does existing animation again with a simulated body, by a search or from the controls of an earlier one."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm
from ..character.model import Character
from ..errors import FootworkError
from ..ik.linkage import Poses
from ..motion.model import Motion, chain
from ..packing import digest
from ..physics import bridging
from ..physics.building import link_parts, link_turns, with_fingers_as_posed
from ..physics.cluster import workers_for
from ..physics.diagnosis import diagnose
from ..physics.filming import Film, coasted, developed, shoot
from ..physics.joining import gone_on, part_way, played
from ..physics.model import STEP, THING_STATE, TICK, WEIGHT, Aims, Controls, Loose, Run, Trial, flatten
from ..physics.scenery import Stage, build_scenery
from ..physics.scripting import Push
from ..physics.simulating import Options, Setup, find_controls, set_up
from ..physics.staging import stage_of
from ..physics.takes import Take
from ..physics.things import Knock, depths_in, knocks_of
from ..progress import Progress
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..rotations import inverse
from ..world.model import World
from ..world.pieces import NOTHING

_FAR = 0.35  # in legs: a join over more than this shows
_SKID = 0.006  # in legs: and so does a slide in it
_UNCHANGED = 2e-5  # metres or radians
_INSIDE = 0.02  # metres at reference size
_LEAP = 0.8  # in legs: the farthest that a bridge goes out of its way
_NOISE = 1e-4  # in metres and radians: keys that are moved in time differ by less than this
_REPLAYABLE = 0.01  # likewise: how much the animation may have changed under a replay that was asked for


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
    is_unplaced: bool  # what follows has no place of its own in the set to get back to
    may_stay_down: bool  # what follows is Footwork's, and can be left out if the body has fallen
    must_return: bool  # the performance ends on keys that cannot change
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
    edit: Edit  # it ends where the body is back on its animation, if it ever is
    has_returned: bool
    knocks: list[Knock]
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
        character,
        frames=np.arange(stunt.first, stunt.last + 1),
        way=poses.heads[stunt.inside, character.stance.roles.pelvis],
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


def _stays_down(stunt: Stunt, controls: Controls) -> bool:
    is_limp = controls.limp_from < controls.windows
    return is_limp and stunt.may_stay_down and stunt.blend == 1 and not stunt.is_trimmed


def _filmed(trial: Trial, controls: Controls, stunt: Stunt, rate: float, run: Run) -> tuple[Film, int]:
    """Also returns the first window that does not end as the controls say, or -1."""
    footage, strays_at = shoot(trial.doll, controls, run)
    return developed(trial.doll, coasted(footage, _stays_down(stunt, controls), run), rate), strays_at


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

    with workers_for(setup.trial, stunt.workers, stunt.scheduler, lambda: progress(share)) as workers:
        controls = kept.controls if kept else find_controls(setup, options, workers.run, report)
        filmed = _filmed(setup.trial, controls, stunt, setup.rate, workers.run)[0]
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
    simulated = _keyed(reference, stunt, take, filmed, setup.trial.scenery.loose)
    pieces = world.during(stunt.first, stunt.last).pieces
    carried = [
        piece.name for piece in pieces if piece.mass and NOTHING in piece.shapes[1:] and piece.shapes[0] is not NOTHING
    ]
    notes = [
        f'"{name}" is picked up within the range, so nothing knocks it; end the range before that.' for name in carried
    ]
    return replace(simulated, notes=simulated.notes + notes)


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
    trial = Trial(take.doll, scenery, script, Aims(np.zeros((0, len(take.doll), 13))))
    if take.controls.states.shape[1] != take.doll.state_size + THING_STATE * len(scenery.loose):
        raise FootworkError("the loose things near it have changed since it was simulated; simulate again.")
    with workers_for(trial, stunt.workers, stunt.scheduler, lambda: progress(0.0)) as workers:
        filmed, strays_at = _filmed(trial, take.controls, stunt, take.rate, workers.run)
    if strays_at >= 0:
        frame = stunt.first + round(script.edges[strays_at] * TICK * take.rate)
        raise FootworkError(f"what it touches on frame {frame} has changed since it was simulated; simulate again.")
    take = replace(take, frame_start=stunt.first, moves_rest=stunt.moves_rest)
    return _keyed(reference, stunt, take, filmed, scenery.loose)


def _require_same(take: Take, character: Character, motion: Motion, first: int) -> None:
    turns = link_turns(character, motion)
    if abs(take.rate - motion.rate * character.tempo) > 1e-3 or turns.shape != take.given.turns.shape:
        raise FootworkError("the body, the range or the frame rate has changed since it was simulated; simulate again.")
    # A link of several parts is fitted to them, and a steady difference there is only another fit.
    is_fitted = np.bincount(link_parts(character)[1])[:, None, None] > 1
    differences = inverse(take.given.turns) @ turns
    turned = np.abs(differences - np.where(is_fitted, differences[0], np.eye(3))).max(axis=(1, 2, 3))
    has_changed = np.maximum(turned, norm(motion.root / take.size - take.given.root)) > _REPLAYABLE
    if has_changed.any():
        frame = first + int(has_changed.argmax())
        raise FootworkError(f"the animation on frame {frame} has changed since it was simulated; simulate again.")


def _joined(reference: _Reference, stunt: Stunt, take: Take, filmed: Film, count: int) -> tuple[Motion, float]:
    """Returns all frames of the performance, of which `count` are simulated, and how far a foot is left to slide."""
    character = reference.character
    motion = reference.motion
    around = reference.stage.around
    if not stunt.blend:
        return motion, 0.0
    if _stays_down(stunt, take.controls):
        count = min(len(filmed.motion), len(motion) - stunt.join)
        fallen = played(character, motion, take.given, filmed, count, around, stunt.join)
        return fallen.take(np.minimum(np.arange(len(motion)), len(fallen) - 1)), 0.0
    whole = played(character, motion, take.given, filmed, len(take.given), around, stunt.join)
    simulated = whole.take(slice(stunt.join + count))
    is_whole = count == len(take.given) and take.mode == "FOLLOW"
    rest, slide = gone_on(
        character,
        rest=motion.take(slice(len(simulated) - 1, None)),
        last=simulated.take(slice(-2, None)),
        around=around,
        seconds=stunt.join / motion.rate,
        stays=stunt.moves_rest or (stunt.is_unplaced and is_whole),
        must_return=stunt.must_return,
    )
    result = chain([simulated, rest], character.stance.turns)
    return result if stunt.blend == 1 else part_way(character, motion, result, stunt.blend), slide * stunt.blend


def _keyed(reference: _Reference, stunt: Stunt, take: Take, filmed: Film, loose: Loose) -> Simulated:
    character = reference.character
    motion = reference.motion
    is_trimmed = stunt.is_trimmed and take.can_trim
    count = take.worked + 1 if is_trimmed else len(take.given)
    lost_frame = stunt.first + take.lost if take.lost >= 0 and not is_trimmed else None
    result, slide = _joined(reference, stunt, take, filmed, count)
    moved = Poses(*character.carried(reference.poses.heads, reference.poses.turns, motion, result))
    given = reference.before.poses(reference.rigging)
    changes = np.abs(moved.heads - given.heads).max(axis=(1, 2)) + np.abs(moved.turns - given.turns).max(axis=(1, 2, 3))
    kept = slice(np.flatnonzero(changes > _UNCHANGED).max(initial=stunt.inside.stop) + 2)

    body = reference.rigging.body
    toes = [leg[3] for leg in character.stance.roles.legs]
    bones = [*body.joints] if take.mode == "BRIDGE" else [*body.core, *toes]
    editor = Editor(reference.rigging, reference.before.take(kept), given.take(kept), bones)

    things = filmed.footage.things
    if is_trimmed or not stunt.blend:  # only what has been touched in the part that is seen
        things = things[np.isin(things[:, 1], things[things[:, 0] * STEP * take.rate < count * bool(stunt.blend), 1])]
    knocks = knocks_of(reference.stage.things, loose, things, reference.stage.around, take.size, take.rate, stunt.first)
    said = _said(stunt, take, is_trimmed)
    blended = f", blended at {stunt.blend:.0%}" if stunt.blend < 1 else ""
    plain = [f"Frames {stunt.first} to {stunt.last} are simulated{blended}."] if take.lost < 0 else []
    apart = (filmed.motion.root[count - 1] - take.given.root[count - 1]) * character.size * stunt.blend
    return Simulated(
        take=take,
        edit=Edit.of(editor, moved.take(kept)),
        has_returned=bool(changes[-1] <= _UNCHANGED),
        knocks=knocks,
        notes=said
        + _join_notes(stunt, take, stunt.first + count - 1, apart, slide, character.leg)
        + _passing_notes(reference, stunt, take, result.take(slice(stunt.join + count, None)), knocks, count),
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


def _passing_notes(
    reference: _Reference, stunt: Stunt, take: Take, rest: Motion, knocks: list[Knock], count: int
) -> list[str]:
    """`rest` follows the `count` frames that are simulated, and no longer pushes what it meets."""
    if not (knocks and len(rest) and stunt.is_followed) or _stays_down(stunt, take.controls):
        return []
    skin = reference.character.outline_points(rest)[:, :, ::4].reshape(len(rest), -1, 3)
    things = {thing.name: thing for thing in reference.stage.things}
    notes = []
    for knock in knocks:
        is_inside = depths_in(things[knock.name], knock.matrices[-1], skin).max(axis=1) > _INSIDE * take.size
        is_inside[: max(knock.first + len(knock.matrices) - stunt.first - count, 0)] = False
        if is_inside.any():
            frame = stunt.first + count + int(is_inside.argmax())
            notes.append(f'The body goes through "{knock.name}" on frame {frame}, after the range; simulate further.')
    return notes


def _join_notes(stunt: Stunt, take: Take, frame: int, apart: Array, slide: float, leg: float) -> list[str]:
    """`apart` (xyz) is from the animation to the body on `frame`, the last that is simulated."""
    if not stunt.is_followed or _stays_down(stunt, take.controls):
        return []
    distance = norm(apart) if stunt.must_return else abs(apart[2])
    if distance > _FAR * leg and take.lost < 0:
        return [
            f"It ends {distance:.1f} m from the animation after frame {frame}, so the join will show; "
            "lengthen Join, or simulate further."
        ]
    if slide > _SKID * leg:
        return [
            f"A foot slides {slide * 100:.0f} cm to meet the keys after frame {frame}; "
            "lengthen Join to take in a step, or unlock the next beat."
        ]
    return []
