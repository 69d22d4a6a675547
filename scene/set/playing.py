"""Plays objects as they render, in a scene of their own, so that the animator's scene and its playhead stay."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..keys import actions
from .stillness import animated_paths

_VIEWPORT_SWITCHES = ("hide_viewport", "show_viewport")


def looks_as_rendered(obj: Any) -> bool:
    """Returns whether the viewport gives it the shape that a render does. Finer subdivision is the same shape."""
    return not any(each.show_viewport != each.show_render or _is_unsubdivided(each) for each in obj.modifiers)


def _is_unsubdivided(modifier: Any) -> bool:
    return modifier.type in ("SUBSURF", "MULTIRES") and modifier.levels == 0 < modifier.render_levels


class Player:
    def __init__(self, stage: Any) -> None:
        self.stage = stage
        self.made: list[Any] = []  # data to remove afterwards
        self.cast: dict[Any, Any] = {}  # for each object, itself or the double that plays it

    def add(self, obj: Any, as_double: bool = False) -> Any:
        """Returns what plays it. A double is the caller's to change."""
        if obj in self.cast:
            return self.cast[obj]
        is_switched = any(path.endswith(_VIEWPORT_SWITCHES) for path in animated_paths(obj))
        player = obj
        if as_double or is_switched or obj.hide_viewport or obj.is_instancer or not looks_as_rendered(obj):
            player = self.copy(obj)
            _show_as_rendered(player)
            if is_switched:
                self._drop_switches(player.animation_data)
        self.stage.collection.objects.link(player)
        self.cast[obj] = player
        for child in obj.children if obj.instance_type in ("VERTS", "FACES") else ():
            double = self.add(child, as_double=True)
            double.parent = player
            double.matrix_parent_inverse = child.matrix_parent_inverse
        return player

    def copy(self, data: Any) -> Any:
        self.made.append(data.copy())
        return self.made[-1]

    def go_to(self, frame: float) -> None:
        self.stage.frame_set(int(frame // 1), subframe=frame % 1)

    @property
    def depsgraph(self) -> Any:
        return self.stage.view_layers[0].depsgraph

    def seen(self, obj: Any) -> Any:
        """Returns it as it is evaluated on the frame gone to."""
        return self.cast[obj].evaluated_get(self.depsgraph)

    def _drop_switches(self, data: Any) -> None:
        """Keys that hide it in viewports would stop it being evaluated."""
        curves = list(data.drivers)
        for user in list(actions.players(data.id_data)):
            slot = actions.slot_of(user)
            action = self.copy(user.action)
            actions.assign(user, action, slot and action.slots[slot.identifier])
            curves += actions.curves_of(action, actions.slot_of(user))
        for curve in curves:
            curve.mute |= curve.data_path.endswith(_VIEWPORT_SWITCHES)


def _show_as_rendered(double: Any) -> None:
    double.hide_viewport = False
    double.show_instancer_for_viewport = double.show_instancer_for_render
    if double.instance_type == "COLLECTION":
        double.instance_type = "NONE"  # its members are played one by one
    for modifier in double.modifiers:
        modifier.show_viewport = modifier.show_render
        if _is_unsubdivided(modifier):
            modifier.levels = min(modifier.render_levels, 2)


@contextmanager
def playing(scene: Any, objects: Iterable[Any] = ()) -> Iterator[Player]:
    stage = bpy.data.scenes.new("Footwork")
    player = Player(stage)
    try:
        stage.render.fps = scene.render.fps
        stage.render.fps_base = scene.render.fps_base
        stage.gravity = scene.gravity
        stage.use_gravity = scene.use_gravity
        for obj in objects:
            player.add(obj)
        yield player
    finally:
        if stage.rigidbody_world:  # Blender crashes if that and its bodies go together
            with bpy.context.temp_override(scene=stage):
                bpy.ops.rigidbody.world_remove()
        bpy.data.batch_remove([stage, *player.made])
