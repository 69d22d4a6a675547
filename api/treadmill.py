"""Carrying an animator's own cycle along a path."""

from typing import Any

from ..scene import clock
from ..scene.jobs import Job
from ..scene.settings.copying import capture, restore
from ..take.calls import Bake
from ..take.placing import Placing
from .baking import beat_job
from .walking import require_goal


def treadmill_job(rig: Any, action: Any, curve: Any = None, speed: float = 0.0, frame_start: int | None = None) -> Job:
    """`treadmill`, split up for running in the background."""

    def place(placing: Placing) -> list[str]:
        settings = rig.footwork
        scene = placing.reading.scene
        frame = clock.playhead(scene) if frame_start is None else frame_start
        placing.dismiss_keys_of(action)
        beat = placing.beat("CYCLE", frame, placing.to_replace("CYCLE", frame))
        restore(beat, {"action": action, "curve": curve, "speed": speed, "target": None, "waypoints": []})
        if curve is None:
            require_goal(rig, scene)
            restore(beat, {"target": settings.goal, "waypoints": capture(settings.walk.waypoints)})
            placing.take_over(beat, [settings.goal, *(each.target for each in beat.waypoints)])
        return [beat.uid]

    return beat_job("Carrying the cycle of", rig, place)


def treadmill(rig: Any, action: Any, curve: Any = None, speed: float = 0.0, frame_start: int | None = None) -> Bake:
    """Keys a cycle of the rig's own along a curve, or with none along the route to its goal. Speed 0 is the cycle's."""
    return treadmill_job(rig, action, curve, speed, frame_start).run()
