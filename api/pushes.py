"""Pushes on a simulated body."""

from typing import Any

import bpy
from mathutils import Vector

from ..scene.clock import playhead
from ..scene.set.goals import MARKER, discard_marker
from ..scene.space import metres_per_unit
from ..solvers.errors import FootworkError
from .common import current_scene, measured


def add_push(rig: Any, frame: int | None = None) -> Any:
    """A push from the left on the chest, where that is now. Returns its row of `rig.footwork.physics.pushes`."""
    character, scene = measured(rig), current_scene()
    stance = character.stance
    names = [stance.rig.names[bone] for bone in (stance.leaders[stance.chest], *(leg[0] for leg in stance.roles.legs))]
    chest, left, right = (rig.matrix_world @ rig.pose.bones[name].head for name in names)
    arrow: Any = bpy.data.objects.new(f"{rig.name} Push", None)
    arrow.empty_display_type, arrow.empty_display_size = "SINGLE_ARROW", 0.7 * character.leg / metres_per_unit(scene)
    arrow.location, arrow.rotation_euler = chest, Vector(right - left).to_track_quat("Z", "Y").to_euler()
    arrow.show_in_front, arrow[MARKER] = True, True
    scene.collection.objects.link(arrow)
    push = rig.footwork.physics.pushes.add()
    push.arrow = arrow
    push.frame = playhead(scene) if frame is None else frame
    return push


def remove_push(rig: Any, index: int) -> None:
    """Its arrow goes too, if Footwork made it and nothing else uses it."""
    pushes = rig.footwork.physics.pushes
    if not 0 <= index < len(pushes):
        raise FootworkError(f'In "{rig.name}", there is no push {index + 1}; add one first.')
    arrow = pushes[index].arrow
    pushes.remove(index)
    for row in rig.footwork.passes:  # another pass keeps it only if it acts there
        own = row.physics.pushes
        for at in reversed(range(len(own))):
            if own[at].arrow == arrow and (row.is_current or not row.frame_start <= own[at].frame < row.frame_end):
                own.remove(at)
    discard_marker(arrow, rig)
