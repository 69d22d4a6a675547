"""Being pushed, or giving way: motion that comes from the simulation alone."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm, ramp
from ..character.build import with_open_hands
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..manipulation.arms import in_hand
from ..motion.model import Motion, chain, relaxed_details
from ..motion.poses import velocity_of
from ..physics.adapting import Surroundings
from ..physics.building import Physique, link_parts
from ..physics.cluster import workers_for
from ..physics.falling import LONGEST_FALL, Intent, Tumble, tumble
from ..physics.filming import developed
from ..physics.joining import played
from ..physics.model import WINDOW_SECONDS
from ..physics.scenery import FAR_REACH, Stage
from ..physics.scripting import Push
from ..physics.simulating import Options, Setup, set_up
from ..physics.staggering import stagger
from ..physics.staging import stage_of
from ..physics.things import Knock, Thing, knocks_of
from ..progress import Progress
from ..rotations import blend
from ..world.model import World
from .carrying import carried
from .footing import with_floor
from .links import stop, terrain_under, wait
from .model import Actor, Onward, Posture, PropMotion, Segment, State
from .segments import segment_of

# At reference size.
_HARDEST = 12.0  # m/s that a push may give
_HOPELESS = 3.0  # and from which a body does not try to step
_TOO_LOW = 0.8  # in legs: hips that will be lower than this cannot be caught
_FORESIGHT = 0.15  # seconds
_RUNNING = 1.9
_JOGGING = 1.55  # down to which one that has been nudged goes on pulling up
_SLOWED = 1.0  # from where a runner that pulls up finds its own steps
_TRIPPING = 1.0  # and from which a runner does not try to pull up
_ON_THE_BODY = 0.3  # metres: an arrow that is farther off only says how high the push is
_TIPPING = 0.6  # the share of a high push's leverage that the trunk's give does not take up
_LONGEST = 16.0  # seconds, of it all
_PLANS = 6  # of a stagger. Each begins where the body has strayed from the last
_SITTING_IT_OUT = 1.2
_OPENING = 0.25  # of the hands
_STILL_FALLING = 2.0  # m/s
_ITEM_MASS = 0.4  # kilograms, of what is dropped and has no mass of its own


@dataclass(frozen=True, eq=False)
class Shove:
    """In metres, newtons and seconds."""

    place: Array
    force: Array
    duration: float


@dataclass(frozen=True, eq=False)
class Fall:
    shove: Shove | None  # with none, the legs give way
    seed: int
    masses: dict[str, float]  # of the take's items that have one, by id
    scheduler: str = ""

    def places(self, actor: Actor) -> Array:
        return np.zeros((0, 3))

    def opening(self, actor: Actor) -> Onward:
        """It comes as a surprise, so a walk before it does not slow down."""
        return Onward(speed=natural_paces(actor.character, actor.style)[Gait.WALK].speed, is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        character = actor.character
        poses = start.poses
        if not start.is_posed:
            poses = wait(actor, start, 1, world).motion.take(np.zeros(2, dtype=int))
        stage = self._stage(actor, start, poses, world)
        setup, tumbled, motion = self._simulated(actor, start, poses, stage, world, progress)
        motion = _with_hands_opening(character, motion, tumbled)
        knocks = knocks_of(
            stage.things,
            setup.trial.scenery.loose,
            tumbled.footage.things,
            stage.around,
            character.size,
            setup.rate,
            start.frame,
        )
        segment = segment_of(
            actor,
            start,
            motion,
            behaviours=[("Stagger" if tumbled.gave_up is None else "Fall", 0)],
            knocks=[knock for knock in knocks if knock.name not in map(_held_name, start.held)],
        )
        if tumbled.gave_up is None:
            return carried(actor, start, segment)
        return _dropped(actor, start, segment, {knock.name: knock for knock in knocks})

    def _simulated(
        self, actor: Actor, start: State, poses: Motion, stage: Stage, world: World, progress: Progress
    ) -> tuple[Setup, Tumble, Motion]:
        bare = with_open_hands(actor.character)
        rate = actor.rate * bare.tempo
        options = Options(physique=Physique(may_fall=True), adapts=False)
        hands = [int(link_parts(bare)[1][bare.stance.arms[grip.sides[0]][2]]) for grip in start.held.values()]
        done = 0.0

        def report(share: float = 0.0) -> None:
            nonlocal done
            done = max(done, share)
            progress(done)

        doll = past = None
        motion = poses.take(slice(-1, None))
        for plans_left in reversed(range(_PLANS)):
            now = motion.take(slice(-2, None)) if past else poses
            plan, may_stand, is_running = self._meant(
                actor, start, now, (len(motion) - 1) / actor.rate, stage.around, world
            )
            meant = chain([motion, plan], bare.stance.turns)
            if start.held:
                meant = carried(actor, start, segment_of(actor, start, meant)).motion
            windows = int((len(meant) - 1) / rate / WINDOW_SECONDS)
            intent = Intent(windows, may_stand, plans_left > 0, is_running, hands, self.seed)
            spare = round((LONGEST_FALL + 2 * WINDOW_SECONDS) * rate)
            meant = meant.take(np.minimum(np.arange(len(meant) + spare), len(meant) - 1))
            setup = set_up(bare, meant, stage, options, np.zeros(0), poses, doll)
            with workers_for(setup.trial, 0, self.scheduler, report) as workers:
                tumbled = tumble(setup.trial, setup.state, past, intent, workers.run, report)
            doll = setup.trial.doll
            past = tumbled.footage
            film = developed(doll, past, rate)
            # The last frame may lie past the last step, and would then seem slow.
            motion = played(bare, meant, setup.given, film, len(film.motion) - 1, stage.around)
            if not tumbled.has_strayed:
                break
        if tumbled.footage.links[-1, 0, 9] < -_STILL_FALLING:
            raise FootworkError("it falls, and nothing in the set stops it; put a floor in Ground, or weaken the push.")
        return setup, tumbled, motion

    def _stage(self, actor: Actor, start: State, poses: Motion, world: World) -> Stage:
        character = actor.character
        pushes = []
        if self.shove:
            if (speed := self._speed(character)) > _HARDEST:
                most = norm(self.shove.force) * _HARDEST / speed
                raise FootworkError(
                    f"a push of {norm(self.shove.force):.0f} N for {self.shove.duration:.2g} s would throw it out "
                    f"of the set; lower Force to {int(most)} N or less."
                )
            pushes = [Push(0.0, self.shove.duration, _point_of(character, poses, self.shove.place), self.shove.force)]
        frames = start.frame + np.arange(round(_LONGEST * character.tempo * actor.rate))
        if level := terrain_under(actor, poses, world).heights(poses.root[-1:])[0]:
            world = with_floor(world, np.r_[poses.root[-1, :2], level], character.leg)
        stage = stage_of(world, character, frames, poses.root, 1.0, pushes, FAR_REACH)
        held = [
            Thing(
                name=_held_name(key),
                shape=grip.item.shape,
                matrices=grip.matrices(*in_hand(character, poses, grip))[-1:],
                mass=self.masses.get(key, _ITEM_MASS),
                friction=1.0,
                is_held=True,
            )
            for key, grip in start.held.items()
        ]
        return replace(stage, things=stage.things + held)

    def _speed(self, character: Character) -> float:
        """Returns that which the push gives, at reference size."""
        impulse = norm(self.shove.force) * self.shove.duration if self.shove else 0.0
        return float(impulse / character.masses.sum() / character.tempo)

    def _meant(
        self, actor: Actor, start: State, poses: Motion, elapsed: float, around: Surroundings, world: World
    ) -> tuple[Motion, bool, bool]:
        """Returns what the body tries to do from these poses, so many seconds in.

        Also whether it may be left so, and whether that is to pull up from a run.
        """
        character = actor.character
        if self.shove is None or self._speed(character) > _HOPELESS:
            return poses.take(np.array([-1, -1])), False, False
        left = max(self.shove.duration - elapsed, 0)
        if start.posture != Posture.STANDING and start.is_posed:
            seconds = left + _SITTING_IT_OUT * character.tempo
            return poses.take(np.full(round(seconds * actor.rate), -1)), True, False
        lowest = character.outline_points(poses)[-1, ..., 2].min()
        sinking = (poses.root[-1, 2] - poses.root[0, 2]) * actor.rate * _FORESIGHT * character.tempo
        if elapsed and poses.root[-1, 2] + sinking - lowest < _TOO_LOW * character.leg:
            return poses.take(np.array([-1, -1])), False, False  # a step now would only keep it from guarding itself
        heights = np.array([_point_of(character, poses, self.shove.place), character.centre_of_mass(poses)[-1]])[:, 2]
        leverage = 1 + _TIPPING * ((heights[0] - lowest) / (heights[1] - lowest) - 1)
        push = leverage * self.shove.force / character.masses.sum()
        plan, is_caught = stagger(character, actor.style, poses, push, left / character.tempo, around, elapsed > 0)
        velocity = velocity_of(character, poses) / character.tempo
        was_running = abs(velocity_of(character, start.poses)) / character.tempo > _RUNNING
        is_nudge = norm(push) * self.shove.duration / character.tempo < _TRIPPING
        still_runs = elapsed and was_running and is_nudge and abs(velocity) > _JOGGING
        staggers = is_caught or abs(velocity) < _RUNNING or norm(push) * left / character.tempo > _TRIPPING
        if staggers and not still_runs:
            return plan, is_caught, False
        # A runner cannot stop in a pendulum's few steps, and pulls up as it would with no push.
        stopping = stop(actor, replace(start, poses=poses), world).motion
        speeds = norm(np.diff(character.centre_of_mass(stopping)[:, :2], axis=0)) * actor.rate / character.tempo
        return stopping.take(slice(np.flatnonzero(speeds > _SLOWED).max(initial=0) + 2)), True, True


def _held_name(key: str) -> str:
    """No object has such a name."""
    return f"\0{key}."


def _point_of(character: Character, poses: Motion, place: Array) -> Array:
    """Returns the middle of the part that an arrow pushes. An arm would only be knocked aside."""
    stance = character.stance
    trunk = [0, *stance.spine]
    parts = [
        *trunk,
        *(part for part in (stance.head,) if part >= 0),
        *(part for leg in stance.legs for part in leg[:3]),
    ]
    middles = character.outline_points(poses)[-1].mean(axis=1)
    apart = norm(middles[parts] - place)
    if apart.min() < _ON_THE_BODY * character.size:
        return middles[parts[apart.argmin()]]
    return middles[trunk[np.abs(middles[trunk, 2] - place[2]).argmin()]]


def _with_hands_opening(character: Character, motion: Motion, tumbled: Tumble) -> Motion:
    if tumbled.gave_up is None:
        return motion
    stance = character.stance
    hands = [arm[2] for arm in stance.arms]
    fingers = [bone for bone in stance.posed if bone not in stance.leaders and stance.parts[bone] in hands]
    shares = ramp(np.arange(len(motion)) / motion.rate / character.tempo - tumbled.gave_up, 0, _OPENING)
    details = dict(motion.details)
    for bone, own in zip(fingers, relaxed_details(motion, fingers, stance.turns).swapaxes(0, 1), strict=True):
        straight = stance.turns[stance.leaders[stance.parts[bone]]]
        details[bone] = blend(own, blend(stance.turns[bone], straight, 0.75), shares[:, None])
    return replace(motion, details=details)


def _dropped(actor: Actor, start: State, segment: Segment, knocks: dict[str, Knock]) -> Segment:
    """Returns it with each held item in the hand until that lets go, and loose from there."""
    props = {}
    moved = dict(start.moved)
    for key, grip in start.held.items():
        matrices = grip.matrices(*in_hand(actor.character, segment.motion, grip))
        knock = knocks[_held_name(key)]
        row = knock.first - start.frame + 1
        matrices[row:] = knock.matrices[np.minimum(np.arange(1, len(matrices) - row + 1), len(knock.matrices) - 1)]
        props[key] = PropMotion(0, matrices)
        moved[key] = grip.item.left_at(matrices[-1], segment.end.frame)
    return replace(segment, props=props, end=replace(segment.end, held={}, moved=moved, handled=tuple(props)))
