"""Draws the simulated body, and the ghost of the motion that it followed."""

from typing import Any

from ...scene.space import metres_per_unit
from .. import drawing, watcher

_GHOST, _SHAPE = (0.55, 0.8, 1.0, 0.13), (0.3, 1.0, 0.75, 0.55)


def _body(rig: Any, context: Any) -> Any:
    if context.scene.footwork.tool != "PHYSICS" or not rig.footwork.physics.show_body:
        return None
    from ...scene.live.doll import posed_doll

    live = watcher.body(rig)
    return posed_doll(rig, context.scene, live.rigging) if live and live.rigging and live.rigging.character else None


def draw_in_space(rig: Any, context: Any) -> None:
    physics, unit = rig.footwork.physics, metres_per_unit(context.scene)
    if context.scene.footwork.tool == "PHYSICS" and physics.show_ghost and rig.footwork.physics_bake:
        from ...scene.live.doll import ghost

        drawing.triangles(ghost(rig, context.scene.frame_current) / unit, _GHOST)
    if body := _body(rig, context):
        drawing.lines(body.triangles[:, [[0, 1], [1, 2], [2, 0]]] / unit, _SHAPE, 1)


def draw_on_screen(rig: Any, context: Any) -> None:
    if body := _body(rig, context):
        pixels = drawing.to_pixels(context, body.centres / metres_per_unit(context.scene))
        for (x, y), mass in zip(pixels, body.masses, strict=True):
            drawing.text(f"{mass:.1f} kg", x, y)
