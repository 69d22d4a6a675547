"""A visitor comes through a door, takes a mug and gives it to the host, and both sit down."""

from collections.abc import Callable
from typing import Any

import bpy

from .. import api
from ..scene.materials import plain_material
from . import rendering
from .parlour import build_parlour

TILE = (460, 380)

_HOST_COLOUR = (0.25, 0.42, 0.62, 1)
_PAUSE = 0.6  # seconds before the host follows, so that the two do not sit down as one
_LINGERING = 4.0  # seconds for which they sit. The shot ends while they still look at each other


def _character(name: str, place: tuple[float, float], turn: float) -> Any:
    """With no turn it faces -Y."""
    rig = api.add_character()
    rig.name = name
    rig.location = (*place, 0)
    rig.rotation_euler.z = turn
    return rig


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the visitor, and frames that tell the story."""
    scene: Any = bpy.context.scene
    say("Building the room and the two mannequins")
    room = build_parlour()
    host = _character("Host", (1.35, -0.2), -0.9)
    host.children[0].data.materials[0] = plain_material("Host Skin", _HOST_COLOUR)
    visitor = _character("Visitor", (-1.4, 3.6), 0.0)
    scene.view_layers[0].update()

    api.add_beat(visitor, "DOOR", target=room.door)
    api.add_beat(visitor, "GIVE", item=room.mug, target=host)
    api.add_beat(host, "WAIT", seconds=_PAUSE)
    for rig, chair in zip((visitor, host), room.chairs, strict=True):
        api.add_beat(rig, "SIT", target=chair)
        api.add_beat(rig, "WAIT", seconds=_LINGERING)
    say("Solving")
    api.solve_take([visitor])

    door, give, sit, _ = visitor.footwork.beats
    frames = {row.name: row.frame_start for row in visitor.footwork.plan.planned}
    seated = max(sit.frame_end, host.footwork.beats["Sit"].frame_end)
    enters = (door.frame_start + door.frame_end) // 2
    api.add_pass(host, "LOOK", target=visitor, frame_start=enters, frame_end=frames["Give"] - 2 * scene.render.fps)
    for rig, other in ((visitor, host), (host, visitor)):
        api.add_pass(rig, "LOOK", target=other, frame_start=seated - 10, frame_end=rig.footwork.beats[-1].frame_end)
    api.solve_take([visitor])
    scene.frame_end = min(rig.footwork.beats[-1].frame_end for rig in (visitor, host)) - scene.render.fps

    takes = frames["Grab"]
    gives = frames["Give"] + 4
    rendering.add_camera(
        {  # by frame: where it is, and what it looks at
            scene.frame_start: ((1.9, -3.7, 1.5), (-0.5, 1.3, 1.05)),
            door.frame_end: ((1.9, -3.3, 1.45), (-0.9, 1.0, 1.05)),
            takes: ((0.5, -2.6, 1.4), (-1.75, 0.4, 1.05)),
            gives: ((0.5, -3.3, 1.35), (0.5, -0.2, 1.0)),
            seated: ((1.0, -2.1, 1.25), (1.3, 1.2, 0.85)),
            scene.frame_end + 1: ((1.15, -1.7, 1.2), (1.3, 1.2, 0.85)),
        }
    )
    carries = (takes + 2 * gives) // 3
    return visitor, [
        door.frame_end - 14,
        takes,
        carries,
        gives,
        give.frame_end - 11,
        sit.frame_end - 18,
        scene.frame_end,
    ]
