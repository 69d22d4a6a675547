"""Adding footprints one step at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np

from ..scene.lookup import print_objects
from ..scene.set.laying import biped_gait
from ..scene.set.prints import clear_prints, reusable
from ..scene.set.sequence import ordered_prints, paces_of
from ..scene.set.world import read_obstacle_tops, read_terrain
from ..scene.settings.objects import style_of
from ..scene.space import metres_per_unit
from ..solvers.creatures.layout import Layer, standing
from ..solvers.errors import FootworkError
from ..solvers.footprints import layout, timing
from ..solvers.footprints.pace import standing_width
from ..solvers.footprints.prints import Gait, Prints
from ..solvers.walkers import snap
from .common import about, first_stance, prints_to_continue, store_prints, walker


class Placer:
    """Reads the character and the ground once, so that each further step is instant and can be taken back."""

    def __init__(self, rig: Any) -> None:
        self._character = walker(rig)
        self.legs = len(self._character.stance.legs)
        with about(rig.name):
            self._terrain = read_terrain(bpy.context.scene)
        self._history: list[Prints | None] = []

    def step(self, rig: Any, location: Sequence[float], gait: str, keep_heading: bool) -> list[Any]:
        point = np.array(location) * metres_per_unit(bpy.context.scene)
        if self._character.plan:
            return self._lay(rig, gait, lambda layer, prints: layer.to(prints, point, keep_heading))
        pace = paces_of(rig, self._character)[biped_gait(gait)]
        return self._extend(rig, lambda prints: layout.step_to(prints, point, Gait[gait], pace, keep_heading))

    def click(self, rig: Any, origin: Any, direction: Any, gait: str, keep_heading: bool) -> list[Any]:
        """Steps to where a ray from the eye meets the ground."""
        unit = metres_per_unit(bpy.context.scene)
        point = self._terrain.first_hit(np.array(origin) * unit, np.array(direction))
        if point is None:
            raise FootworkError("There is no ground under the mouse; click on the floor.")
        return self.step(rig, list(point / unit), gait, keep_heading)

    def turn(self, rig: Any, angle: float) -> list[Any]:
        if self._character.plan:
            return self._lay(rig, "WALK", lambda layer, prints: layer.turned(prints, angle))
        return self._extend(rig, lambda prints: layout.turn_on_the_spot(prints, angle, self._character))

    def finish(self, rig: Any) -> None:
        """Brings the feet together, if there is room."""
        if self._history and not self._character.plan:
            self._extend(rig, lambda prints: layout.closing_step(prints, self._character), optional=True)

    def take_back(self, rig: Any) -> bool:
        """Returns False if there was nothing to take back."""
        if not self._history:
            return False
        if (before := self._history.pop()) is None:
            clear_prints(rig)
        else:
            objects = ordered_prints(rig, bpy.context.scene, self._character)[1]
            store_prints(rig, self._character, before, reusable(objects, before))
        return True

    def _lay(self, rig: Any, gait: str, more: Callable[[Layer, Prints], Prints]) -> list[Any]:
        """For a creature, whose body goes to a click in as many steps as that takes."""
        character = self._character
        speed = rig.footwork.speed * (gait == rig.footwork.gait)
        with about(rig.name):
            if print_objects(rig):
                prints, objects = prints_to_continue(rig, character)
            else:
                prints, objects = standing(character.creature, *first_stance(rig, character), self._terrain), []
            prints = snap(prints, character, self._terrain)[0]
            tops = read_obstacle_tops(bpy.context.scene)
            extended = more(Layer(character, style_of(rig), self._terrain, gait, speed, obstacles=tops), prints)
        self._history.append(prints if print_objects(rig) else None)
        kept = reusable(objects, extended)
        return store_prints(rig, character, extended, kept)[len(kept) :]

    def _extend(self, rig: Any, more: Callable[[Prints], Prints], optional: bool = False) -> list[Any]:
        """With no prints yet, a standing pair comes first."""
        character = self._character
        with about(rig.name):
            if print_objects(rig):
                prints, objects = prints_to_continue(rig, character)
            else:
                prints, objects = layout.standing_pair(*first_stance(rig, character), standing_width(character)), []
            prints = snap(prints, character, self._terrain)[0]
            added, unsupported = snap(more(prints), character, self._terrain)
            if optional and (unsupported.any() or not len(added)):
                return []
            if unsupported.any():
                raise FootworkError("there is no foothold at that place; choose a spot on the ground.")
        self._history.append(prints if print_objects(rig) else None)
        extended = timing.extend(prints, added, character, paces_of(rig, character))
        return store_prints(rig, character, extended, objects)[len(prints) :]


def add_footprint(rig: Any, location: Sequence[float], gait: str = "WALK", keep_heading: bool = False) -> list[Any]:
    """Steps the next foot to a point, or both feet for a jump. `keep_heading` gives side and backward steps.

    A creature's body goes to the point.
    """
    return Placer(rig).step(rig, location, gait, keep_heading)


def turn_on_spot(rig: Any, angle: float) -> list[Any]:
    """Adds steps that turn the character where its prints end. Radians, positive to the left."""
    return Placer(rig).turn(rig, angle)
