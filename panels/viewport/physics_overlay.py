"""Draws the simulated body, and the ghost of the motion that it followed."""

from typing import Any

from ...scene.lookup import chosen_pass
from ...scene.space import metres_per_unit
from .. import drawing, watcher

_GHOST, _SHAPE = (0.55, 0.8, 1.0, 0.13), (0.3, 1.0, 0.75, 0.55)


def _settings(rig: Any) -> Any:
    """Those of the chosen pass, if that is physics."""
    row = chosen_pass(rig)
    return row.physics if row and row.use and row.kind == "PHYSICS" else None


def _body(rig: Any, context: Any) -> Any:
    physics = _settings(rig)
    if physics is None or not physics.show_body:
        return None
    from ...scene.live.doll import posed_doll

    live = watcher.body(rig)
    is_ready = live and live.rigging and live.rigging.character
    return posed_doll(rig, context.scene, live.rigging, physics) if is_ready else None  # type: ignore[union-attr, arg-type]


def draw_in_space(rig: Any, context: Any) -> None:
    physics = _settings(rig)
    unit = metres_per_unit(context.scene)
    if physics and physics.show_ghost and physics.outcome:
        from ...scene.live.doll import ghost

        drawing.triangles(ghost(physics, context.scene.frame_current) / unit, _GHOST)
    if body := _body(rig, context):
        drawing.lines(body.triangles[:, [[0, 1], [1, 2], [2, 0]]] / unit, _SHAPE, 1)


def draw_on_screen(rig: Any, context: Any) -> None:
    if body := _body(rig, context):
        pixels = drawing.to_pixels(context, body.centres / metres_per_unit(context.scene))
        for (x, y), mass in zip(pixels, body.masses, strict=True):
            drawing.text(f"{mass:.1f} kg", x, y)
