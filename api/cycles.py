"""Loops, and a whole locomotion set, as named actions outside the take."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..scene.jobs import Job, Steps, Work
from ..scene.keys import companions, game_clips
from ..scene.keys.game_clips import GameClip
from ..scene.rig import characters
from ..scene.settings.walks import CREATURE_GAITS, GAITS
from ..solvers.errors import FootworkError, about
from ..solvers.games.keying import Keyed, key_wish
from ..solvers.games.moves import Wish, locomotion_set
from ..solvers.games.rooting import foot_names
from ..solvers.rig.channels import bone_path, rotation_property
from ..solvers.rig.keyer import Keyer
from ..take.own_keys import action_digest
from ..take.upkeep import claim
from .common import current_scene, require_armature, walker
from .targets import FIRST_FRAME, Target, hold_alike

_GAITS = ["IDLE", *(gait[0] for gait in GAITS + CREATURE_GAITS)]


@dataclass(frozen=True)
class Cycles:
    actions: list[Any]
    notes: list[str]

    @property
    def action(self) -> Any:
        return self.actions[0]

    @property
    def summary(self) -> str:
        return (
            f'Made the action "{self.action.name}"' if len(self.actions) == 1 else f"Made {len(self.actions)} actions"
        )


def _untouched(rig: Any, name: str) -> Any:
    """Returns the action that was made under this name before, unless the animator has changed or renamed it."""
    for action in game_clips.clips_of(rig):
        clip = GameClip.of(action)
        is_the_one = clip and not action.library and (clip.name, clip.called) == (name, action.name)
        if clip and is_the_one and clip.digest == action_digest(action):
            return action
    return None


def _store(target: Target, made: dict[Wish, Keyed], in_place: bool) -> list[Any]:
    rig, scene = target.subject.find()
    claim(rig, scene)  # whose id tells it from copies that share its data
    earlier = [_untouched(rig, wish.name) for wish in made]
    stored = [target.new_action(wish.name, keyed.keys) for wish, keyed in made.items()]
    hold_alike(stored, {each.path: each.group for keyed in made.values() for each in keyed.keys.channels})
    for (wish, keyed), action, old in zip(made.items(), stored, earlier, strict=True):
        if old:
            companions.supersede(old, action)
        events = game_clips.events_of(keyed.contacts, foot_names(target.character), keyed.is_loop)
        game_clips.mark(action, events, FIRST_FRAME)
        if keyed.is_loop:
            game_clips.repeat(action)
        travel = keyed.travel / (target.character.leg, target.character.leg, 1)
        GameClip(wish.name, action.name, travel, in_place, action_digest(action)).store(action, rig)
    if not rig.library:
        characters.remember(rig, target.character)
    return stored


def _loop_keyer(keyer: Keyer) -> Keyer:
    """Thinned curves would meet at an angle at the seam. A root with no keys would stay where another clip left it."""
    root = keyer.controls.root
    names = ("location", rotation_property(keyer.bones[root].rotation_mode)) if root else ()
    return replace(
        keyer,
        tolerance=0.0,
        keys_poses=False,
        displaced=keyer.displaced | {f"{bone_path(root)}.{each}" for each in names},
    )


def _steps(target: Target, wishes: list[Wish], in_place: bool) -> Steps:
    """Nothing is written until all are solved, so Esc loses nothing."""
    made: dict[Wish, Keyed] = {}
    failures = []
    keyer = _loop_keyer(target.keyer)
    for done, wish in enumerate(wishes):
        arguments = wish, target.character, target.style, keyer, target.stand, target.floor, target.rate, in_place
        try:
            with about(wish.name):
                keyed = yield Work(key_wish, arguments, done / len(wishes), (done + 1) / len(wishes))
                made[wish] = replace(keyed, keys=(yield from target.checked(keyed.keys, (done + 1) / len(wishes))))
        except FootworkError as error:
            failures.append(str(error))
    if not made:
        raise FootworkError(failures[0])
    notes = dict.fromkeys(note for keyed in made.values() for note in keyed.keys.notes)
    return Cycles(_store(target, made, in_place), [*failures, *notes])


def _target(rig: Any) -> Target:
    require_armature(rig)
    walker(rig)
    with about(rig.name):
        return Target(rig, current_scene())


def make_cycle_job(
    rig: Any, gait: str = "WALK", speed: float = 0.0, direction: float = 0.0, in_place: bool = True
) -> Job:
    """`make_cycle`, split up for running in the background."""
    if gait not in _GAITS:
        raise FootworkError(f"There is no gait {gait!r}; choose one of {', '.join(_GAITS)}.")
    if not (math.isfinite(speed) and speed >= 0):
        raise FootworkError(f"The speed is {speed}; give metres per second, or 0 for a natural speed.")
    if not math.isfinite(direction):
        raise FootworkError(f"The direction is {direction}; give radians to the left of the way that it faces.")
    wish = Wish(gait, speed, math.remainder(direction, math.tau))
    return Job("Making a cycle", _steps(_target(rig), [wish], in_place))


def make_cycle(
    rig: Any, gait: str = "WALK", speed: float = 0.0, direction: float = 0.0, in_place: bool = True
) -> Cycles:
    """Makes a seamless loop in the character's style as a named action, and does not put it on the rig.

    `direction` is radians to the left of the facing. It replaces one that was made before, if that is unchanged.
    """
    return make_cycle_job(rig, gait, speed, direction, in_place).run()


def make_locomotion_set_job(rig: Any, in_place: bool = True) -> Job:
    """`make_locomotion_set`, split up for running in the background."""
    target = _target(rig)
    faster = "TROT" if len(target.character.stance.legs) == 4 else "RUN"
    return Job("Making a locomotion set", _steps(target, locomotion_set(("WALK", faster)), in_place))


def make_locomotion_set(rig: Any, in_place: bool = True) -> Cycles:
    """Makes an idle, loops in eight directions at a walk and a run, starts, stops and turns. Four legs trot."""
    return make_locomotion_set_job(rig, in_place).run()
