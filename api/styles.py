"""Taking a character's style from a pose or a cycle of the animator's."""

from dataclasses import asdict
from typing import Any

import bpy

from ..scene.rig.performance import Recorder
from ..scene.rig.recordings import Source
from ..scene.settings.copying import restore
from ..scene.settings.objects import style_of
from ..solvers.errors import FootworkError, about
from ..solvers.footprints.style_fitting import style_of_pose, style_of_walk
from ..solvers.games.bipeds import journey
from ..solvers.games.moves import Wish
from .common import current_scene, require_armature, walker
from .footprints import restyle_footprints

_RATE = 48.0  # frames per second of the laps that are tried


def take_style(rig: Any, action: Any = None) -> None:
    """Sets the sliders from a walk cycle of this rig. With no action it sets Lean, Posture and Crouch from its pose."""
    require_armature(rig)
    scene, character = current_scene(), walker(rig)
    with about(rig.name):
        if character.plan:
            raise FootworkError("a style can be taken only from a biped; carry the creature's cycle with a Cycle beat.")
        source = Source(rig, scene, character)
        if action is None:
            recorder = Recorder(rig, scene, rig.pose.bones.keys())
            recorder.add(rig, [], bpy.context.evaluated_depsgraph_get())
            recording = source.recording(recorder.finish(), _RATE)
        else:
            recording = source.read(rig, scene, action)
        motion = character.figure_motion(recording.heads, recording.turns, recording.rate)
        if action is None:
            style = style_of_pose(character, style_of(rig), motion)
        else:
            style = style_of_walk(
                character, motion, lambda each: journey(character, each, Wish("WALK"), _RATE).loop().motion
            )
    restore(rig.footwork.style, asdict(style))
    restyle_footprints(rig)
