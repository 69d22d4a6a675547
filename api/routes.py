"""The route that a character takes to its goal."""

from typing import Any

import bpy
import numpy as np

from ..scene.jobs import Progress
from ..scene.keys import bakes
from ..scene.live import route_view
from ..scene.rig.entrances import read_entrance
from ..scene.set import goals
from ..scene.set.curves import add_curve
from ..scene.set.places import read_matrices_over
from ..scene.set.world import read_world
from ..scene.settings.objects import style_of
from ..scene.space import metres_per_unit
from ..solvers.arrays import Array
from ..solvers.character.model import Character
from ..solvers.footprints.prints import Gait
from ..solvers.motion_graph.walking import clearance_for
from ..solvers.navigation.routes import NoRouteError, Way, find_way, survey
from ..solvers.navigation.walkable import Reach
from .common import about, current_scene, dressed, measured


class Router:
    """Reads the set when it is made. `way` touches no Blender data."""

    def __init__(self, rig: Any, character: Character, frame: int, keeps: bool) -> None:
        scene, self.name, self._rig_id = current_scene(), rig.name, rig.session_uid
        with about(rig.name):
            stops = goals.stops_of(rig, scene, frame)
            self.character = dressed(rig, character)
            self.entrance, self.details = read_entrance(rig, scene, character, frame, keeps)
            world = read_world(scene, frame, frame, [rig])
            self.ground, self.obstacles = world.ground, world.obstacles
        self.style, self.gait, self.terrain = style_of(rig), Gait[rig.footwork.walk.gait], world.terrain
        start = (*self.entrance.poses.root[-1, :2], self.entrance.floor(character))
        self.stops = np.array([start, *(goals.place_of(stop, scene) for stop in stops)])
        self.names = ["the character", *(f'waypoint "{stop.name}"' for stop in stops[:-1]), f'goal "{stops[-1].name}"']

    def way(self, progress: Progress) -> Way:
        route_view.views.pop(self._rig_id, None)
        with about(self.name):
            clearance, height = clearance_for(self.character, self.style, self.gait)
            area = survey(self.ground, self.obstacles, self.stops, Reach.of_body(height, self.character.leg), progress)
            try:
                way = find_way(area, self.stops, self.names, clearance)
            except NoRouteError as error:
                route_view.views[self._rig_id] = route_view.view_of(area, trouble=error.trouble)
                raise
        route_view.views[self._rig_id] = route_view.view_of(area, way)
        return way


def faced_point(rig: Any, scene: Any) -> Array | None:
    """Where the object to end up facing is on the frame of arrival, or else now."""
    walk = rig.footwork.walk
    if walk.face_object is None or walk.face_object.name not in scene.objects:
        return None
    frame = walk.arrival_frame if walk.use_arrival else scene.frame_current
    return read_matrices_over(scene, walk.face_object, frame, frame)[0, :3, 3] * metres_per_unit(scene)


def find_route(rig: Any) -> Way:
    """Plans the path that `walk_to` would follow, and shows it in the viewport. Nothing is keyed."""
    character, last = measured(rig), bakes.made_by(rig, "WALK")
    frame = bakes.frames_of(last)[0] if last else current_scene().frame_current
    return Router(rig, character, frame, last is None).way(lambda share: None)


def route_to_curve(rig: Any) -> Any:
    """Adds the route as a poly curve, which footprints and the treadmill can follow."""
    curve = add_curve(f"{rig.name} Route", find_route(rig).points(0.25), bpy.context.scene, is_smooth=False)
    rig.footwork.curve = rig.footwork.walk.cycle_curve = curve
    return curve
