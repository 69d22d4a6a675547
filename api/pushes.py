"""Pushes on a simulated body."""

from typing import Any

import bpy
from mathutils import Vector

from ..scene.clock import playhead
from ..scene.set.goals import MARKER, discard_marker
from ..scene.space import metres_per_unit
from ..solvers.errors import FootworkError, about
from ..take.editing import row_at
from ..take.traces import ending_of
from .common import current_scene, measured


def _add_arrow(rig: Any, chest: Vector, way: Vector) -> Any:
    scene = current_scene()
    arrow: Any = bpy.data.objects.new(f"{rig.name} Push", None)
    arrow.empty_display_type = "SINGLE_ARROW"
    arrow.empty_display_size = 0.7 * measured(rig).leg / metres_per_unit(scene)
    arrow.location = chest
    arrow.rotation_euler = way.to_track_quat("Z", "Y").to_euler()
    arrow.show_in_front = True
    arrow[MARKER] = True
    scene.collection.objects.link(arrow)
    return arrow


def _chest_and_right(rig: Any) -> tuple[Vector, Vector]:
    """Returns where the chest is now, and the way from the left hip to the right."""
    stance = measured(rig).stance
    names = [stance.rig.names[bone] for bone in (stance.leaders[stance.chest], *(leg[0] for leg in stance.roles.legs))]
    chest, left, right = (rig.matrix_world @ rig.pose.bones[name].head for name in names)
    return chest, right - left


def push_beat(rig: Any, index: int) -> Any:
    """Gives a Fall beat an arrow that pushes the chest from the front, where that is as it begins. Returns it."""
    scene = current_scene()
    with about(rig.name):
        beat = row_at(rig.footwork.beats, index, "beat")
        if beat.kind != "FALL":
            raise FootworkError(f'beat "{beat.name}" is no Fall; choose one that is, or add a Physics pass.')
    ending = next((ending_of(each) for each in reversed(rig.footwork.beats[:index]) if each.use), None)
    chest, right = _chest_and_right(rig)
    if ending:
        poses = ending.state.poses
        chest = Vector(poses.heads()[-1, measured(rig).stance.chest] / metres_per_unit(scene))
        right = Vector(-poses.turns[-1, 0, :, 1])
    old = beat.target
    beat.target = _add_arrow(rig, chest, Vector((right.y, -right.x, 0)))
    discard_marker(old, rig)
    return beat.target


def add_push(rig: Any, frame: int | None = None) -> Any:
    """A push from the left on the chest, where that is now. Returns its row of `rig.footwork.physics.pushes`."""
    scene = current_scene()
    arrow = _add_arrow(rig, *_chest_and_right(rig))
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
