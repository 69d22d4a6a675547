"""What every call does on its way in and out."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..scene import clock
from ..scene.lookup import find_again
from ..scene.rig import characters
from ..scene.set.prints import write_prints
from ..scene.set.sequence import ordered_prints
from ..scene.settings.objects import require_known_format
from ..scene.space import metres_per_unit
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError, about
from ..solvers.footprints.prints import Prints
from ..solvers.motion.track import as_places
from ..solvers.rotations import yaw
from ..take import mirrors
from ..take.migrations import migrate
from ..take.placing import is_replaceable
from ..take.rows import used_beats
from ..take.traces import trace_of
from ..take.upkeep import claim


def view_layer() -> Any:
    return bpy.context.view_layer


def current_scene() -> Any:
    view_layer().update()  # a script may have just moved something
    return bpy.context.scene


class Subject:
    """Stands for a rig and its scene while a job runs."""

    def __init__(self, rig: Any, scene: Any) -> None:
        self.name, self._rig_id, self._scene_id = rig.name, rig.session_uid, scene.session_uid

    def find(self) -> tuple[Any, Any]:
        scene = find_again(bpy.data.scenes, self._scene_id)
        rig = find_again(scene.objects, self._rig_id) if scene else None
        if rig is None:
            raise FootworkError(f'In "{self.name}", the armature was deleted during the bake, so nothing was keyed.')
        return rig, scene


def require_armature(rig: Any) -> None:
    if rig is None or rig.type != "ARMATURE":
        raise FootworkError("No armature is selected; select a character, or press Add Character.")
    require_known_format(rig)
    migrate(rig)
    if rig.footwork.take.uid and not rig.library:
        claim(rig, bpy.context.scene)


def measured(rig: Any) -> Character:
    require_armature(rig)
    with about(rig.name):
        return characters.read_character(rig, current_scene())


def walker(rig: Any) -> Character:
    """As `measured`, for what a creature can do too."""
    require_armature(rig)
    with about(rig.name):
        return characters.read_walker(rig, current_scene())


def _kept_beat(rig: Any) -> Any:
    """The beat of the character's own prints, if the animator has kept it."""
    beat = mirrors.current(rig, "FOOTPRINTS")
    return beat if beat and beat.result and not is_replaceable(beat) else None


def store_prints(rig: Any, character: Character, prints: Prints, objects: list[Any]) -> list[Any]:
    if kept := _kept_beat(rig):  # which keeps its prints, so that it can be unlocked
        kept.is_current = False
        rig.footwork.footprints = None
        objects = []
    if not objects and mirrors.current(rig, "FOOTPRINTS") is None:
        rig.footwork.start_frame = clock.playhead(current_scene())
    characters.remember(rig, character)
    written = write_prints(rig, bpy.context.scene, character, prints, objects)
    view_layer().update()
    return written


def prints_to_continue(rig: Any, character: Character) -> tuple[Prints, list[Any]]:
    """Steps that a kept bake has taken are not taken again: only its last stance stays, with no objects to reuse."""
    prints, objects = ordered_prints(rig, bpy.context.scene, character)
    if not _kept_beat(rig):
        return prints, objects
    last = np.flatnonzero(prints.following < 0)
    return replace(prints.take(last), land=np.zeros(len(last)), lift=np.ones(len(last))), []


def first_stance(rig: Any, character: Character) -> tuple[Any, float]:
    """Where new prints begin, and the way that they face: where their beat does, or else as the character stands."""
    beats = used_beats(rig)
    beat = mirrors.current(rig, "FOOTPRINTS")
    at = beats.index(beat) if beat in beats and is_replaceable(beat) else None
    traces = [] if at is None else [(each, -1) for each in reversed(beats[:at])] + [(each, 0) for each in beats[at:]]
    for each, sample in traces:
        if (trace := trace_of(each)) and character.plan:
            return trace.course[sample], float(trace.headings[sample])
        if trace:
            return np.r_[trace.hips[sample], trace.course[sample, 2]], float(trace.headings[sample])
    return standing_place(rig, character)


def _creature_place(rig: Any, character: Character, at_rest: bool) -> tuple[Any, float]:
    plan, stance = character.creature, character.stance
    bones = (rig.pose.bones[stance.rig.names[stance.leaders[leg.links[0]]]] for leg in plan.legs)
    tops = np.array([rig.matrix_world @ (each.bone.head_local if at_rest else each.head) for each in bones])
    tops *= metres_per_unit(bpy.context.scene)
    own = np.array([leg.joints[0] for leg in plan.legs])
    heading = float(np.angle(as_places(own - own.mean(axis=0)).conj() @ as_places(tops)))
    return tops.mean(axis=0) - yaw(heading) @ own.mean(axis=0), heading


def standing_place(rig: Any, character: Character, at_rest: bool = False) -> tuple[Any, float]:
    """Where the character stands and faces on the current frame."""
    if character.plan:
        return _creature_place(rig, character, at_rest)
    thighs = (rig.pose.bones[character.stance.rig.names[leg[0]]] for leg in character.stance.roles.legs)
    left, right = (np.array(rig.matrix_world @ (each.bone.head_local if at_rest else each.head)) for each in thighs)
    centre = (left + right) / 2 * metres_per_unit(bpy.context.scene) - (0, 0, character.leg)
    return centre, float(np.arctan2(right[0] - left[0], left[1] - right[1]))
