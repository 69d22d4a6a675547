"""What the operators that wait for a click in the viewport share."""

from typing import Any

import bpy
from bpy_extras import view3d_utils

from .base import redraw

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD", "TRACKPAD", "NDOF", "MOUSEMOVE", "MOUSEROTATE", "HOME", "TIMER")


def is_navigation(event: Any) -> bool:
    return bool((event.type.startswith(_NAVIGATION) and event.type != "NUMPAD_ENTER") or event.alt)


def mouse_ray(context: Any, event: Any) -> tuple[Any, Any] | None:
    """From the eye through the mouse, or None while that is over a panel or outside the viewport."""
    under = [
        region
        for region in context.area.regions
        if 0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height
    ]
    if [region.type for region in under] != ["WINDOW"]:
        return None
    region = under[0]
    view = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
    return view3d_utils.region_2d_to_origin_3d(*view, clamp=1000), view3d_utils.region_2d_to_vector_3d(*view)


def end_prompt(context: Any) -> None:
    if context.area:
        context.area.header_text_set(None)
    if context.window:
        context.window.cursor_modal_restore()
    redraw(bpy.context)
