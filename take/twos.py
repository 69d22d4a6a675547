"""On Twos: Footwork's strips play with a stepped time. The keys stay as they are, and passes read them smooth."""

from collections.abc import Iterable
from typing import Any

from ..scene.keys import nla


def set_steps(strips: Iterable[Any], on_twos: bool) -> bool:
    """Odd frames of the scene are held. Returns whether anything has changed."""
    changed = [strip for strip in strips if nla.is_stepped(strip) != on_twos and not (on_twos and nla.is_timed(strip))]
    for strip in changed:
        strip.use_animated_time = on_twos
        curve = strip.fcurves.find("strip_time")
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
        if on_twos:
            curve.keyframe_points.clear()
            for frame in (strip.frame_start - 2, strip.frame_end + 2):
                curve.keyframe_points.insert(frame, frame - nla.shift_of(strip)).interpolation = "LINEAR"
            step = curve.modifiers.new("STEPPED")
            step.name, step.frame_step, step.frame_offset = nla.TWOS, 2, 1
    return bool(changed)
