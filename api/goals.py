"""Placing a character's goal and waypoints."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..scene.rig import characters
from ..scene.set import goals
from ..scene.set.world import read_terrain
from ..scene.space import metres_per_unit
from ..solvers.errors import FootworkError
from ..take import mirrors
from .common import about, current_scene, view_layer, walker


class GroundPicker:
    """Measures the character and reads the ground once, for any number of clicks."""

    def __init__(self, rig: Any) -> None:
        self._character = walker(rig)
        with about(rig.name):
            self._terrain = read_terrain(current_scene())

    def point_under(self, origin: Any, direction: Any) -> Any:
        """Where a ray from the eye meets the ground."""
        unit = metres_per_unit(bpy.context.scene)
        point = self._terrain.first_hit(np.array(origin) * unit, np.array(direction))
        if point is None:
            raise FootworkError("There is no ground under the mouse; click on the floor.")
        return point / unit

    def place_goal(self, rig: Any, origin: Any, direction: Any) -> None:
        _place_goal(rig, self._character, self.point_under(origin, direction), None)

    def aim_goal(self, rig: Any, origin: Any, direction: Any) -> None:
        place = rig.footwork.goal.matrix_world.translation.copy()
        if abs(direction.z) > 1e-6:
            x, y, _ = origin + direction * ((place.z - origin.z) / direction.z) - place
            _place_goal(rig, self._character, place, float(np.arctan2(y, x)))

    def add_waypoint(self, rig: Any, origin: Any, direction: Any) -> None:
        add_waypoint(rig, self.point_under(origin, direction))


def place_goal(rig: Any, location: Sequence[float], heading: float | None = None) -> Any:
    """Puts the character's own marker there, and makes it the goal. `heading` is from +X, or None for any facing."""
    return _place_goal(rig, walker(rig), location, heading)


def _place_goal(rig: Any, character: Any, location: Any, heading: float | None) -> Any:
    scene, settings, goal = current_scene(), rig.footwork, rig.footwork.goal
    is_shared = any(
        other != rig and other.type == "ARMATURE" and other.footwork.goal == goal for other in scene.objects
    )
    is_shared |= any(beat.target == goal and beat.kind == "GO" and not beat.is_current for beat in settings.beats)
    if goal is None or goal.name not in scene.objects or goals.MARKER not in goal or is_shared:
        goal = settings.goal = goals.add_marker(f"{rig.name} Goal", scene, character.size, has_arrow=True)
    turn = goal.matrix_world.to_quaternion() if heading is None else Matrix.Rotation(heading + np.pi / 2, 3, "Z")
    goal.matrix_world = Matrix.LocRotScale(location, turn, goal.scale)
    settings.walk.face_goal = heading is not None
    characters.remember(rig, character)
    view_layer().update()
    return goal


def add_waypoint(rig: Any, location: Sequence[float]) -> Any:
    """Adds a marker to pass, after the others and before the goal."""
    character, scene = walker(rig), current_scene()
    marker = goals.add_marker(f"{rig.name} Waypoint", scene, character.size, has_arrow=False)
    marker.location, rig.footwork.walk.waypoints.add().target = location, marker
    characters.remember(rig, character)
    view_layer().update()
    return marker


def remove_waypoint(rig: Any, index: int) -> None:
    """A marker of Footwork's is deleted with it. An object of the animator's stays."""
    waypoints = rig.footwork.walk.waypoints
    if not 0 <= index < len(waypoints):
        raise FootworkError(f'In "{rig.name}", there is no waypoint {index + 1}; choose one in the panel.')
    marker = waypoints[index].target
    waypoints.remove(index)
    mirrors.agree(rig)
    goals.discard_marker(marker, rig)
