"""A regular leaps a puddle, brings another a mug and takes their chair, and is shoved over for it. A dog follows."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import api
from ..scene.materials import plain_material
from . import rendering
from .blocked_poses import LEAP, MARK, SHOVE, SHOVING, key_poses
from .cafe import Cafe, build_cafe
from .control_rig import add_control_rig
from .sets import add_marker

TILE = (480, 300)
LAST_FRAME = 960
EXTRAS = 20


def _stood(rig: Any, name: str, place: tuple[float, float], heading: float, colour: tuple[float, ...]) -> Any:
    rig.name = name
    rig.location = (*place, 0)
    rig.rotation_euler.z = heading + np.pi / 2
    rig.children[0].data.materials[0] = plain_material(f"{name} Skin", (*colour, 1))
    return rig


def add_cast() -> tuple[Any, Any, Any, Any]:
    """Returns the hero and the guest with their poses keyed, the dog, and the first of the crowd."""
    hero = _stood(add_control_rig(), "Hero", (-9.6, 0), 0, (0.85, 0.4, 0.12))
    guest = _stood(api.add_character(), "Guest", (0, 0), 0, (0.2, 0.38, 0.62))
    dog = _stood(api.add_character("QUADRUPED"), "Dog", (-11.2, 0.9), -0.2, (0.32, 0.18, 0.08))
    extra = _stood(api.add_character(), "Passer", (-12, 4.4), 0, (0.62, 0.64, 0.66))
    bpy.context.view_layer.update()  # type: ignore[union-attr]
    key_poses(hero, LEAP, "Leap")
    key_poses(guest, SHOVING, "Shove")
    return hero, guest, dog, extra


def direct(cafe: Cafe, hero: Any, guest: Any, dog: Any) -> None:
    api.add_beat(hero, "BLOCKING")
    api.add_beat(hero, "DOOR", target=cafe.door)
    api.add_beat(hero, "GIVE", item=cafe.mug, target=guest)
    api.add_beat(hero, "SIT", target=cafe.chair)
    api.add_beat(hero, "WAIT", seconds=2)
    facing = add_marker("Glance", (MARK[0] - 3, *MARK[1:]))
    api.add_beat(hero, "GO", target=add_marker("Mark", MARK), face_object=facing)
    push = add_marker("Push", (*MARK[:2], 1.35))
    push.rotation_euler.y = np.pi / 2
    api.add_beat(hero, "FALL", target=push, force=700, frame_start=SHOVE)
    api.add_beat(hero, "GO", target=add_marker("Way Out", (13, -1.5, 0)))
    api.add_beat(guest, "BLOCKING")
    api.add_beat(guest, "GO", index=0, target=add_marker("Corner", (2.2, 0.5, 0)))
    api.add_beat(guest, "WAIT", index=2, seconds=2)
    api.add_beat(guest, "PUT_DOWN", index=3, item=cafe.mug, target=cafe.coaster)
    api.add_beat(guest, "WAIT", seconds=7)
    api.add_beat(dog, "GO", target=hero, follow=True, gap=0.5)


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the hero, and frames that tell the story."""
    scene: Any = bpy.context.scene
    say("Building the café, a Rigify rig and the key poses")
    cafe = build_cafe()
    hero, guest, dog, extra = add_cast()
    direct(cafe, hero, guest, dog)
    extra.children[0].display.show_shadows = False  # which take long to draw
    api.place_goal(extra, (30, 4.4, 0))
    west, east = cafe.sides
    api.scatter(extra, EXTRAS // 2 - 1, west, east)
    api.scatter(extra, EXTRAS // 2, east, west, seed=1)
    say("Solving")
    notes = api.solve_again().notes
    _, door, give, sit, _, _, fall, _ = hero.footwork.beats
    looks = (hero, guest, sit.frame_end, SHOVE - 6), (guest, hero, sit.frame_end, SHOVE - 36)
    for rig, other, first, last in (*looks, (guest, hero, SHOVING[-1].frame + 12, LAST_FRAME)):
        api.add_pass(rig, "LOOK", target=other, frame_start=first, frame_end=last)
    for note in notes + api.solve_take([hero, guest]).notes:
        say(note)
    scene.frame_end = LAST_FRAME
    lane, gate = ((-7.9, -4.6, 1.7), (-8.3, 0, 1.0)), ((-3.9, -5.0, 1.8), (-3.4, 0, 1.0))
    counter, table = ((0.4, -4.4, 1.8), (0.2, 0.8, 1.0)), ((3.0, -4.4, 1.8), (3.2, 0.8, 0.9))
    crates = ((5.7, -5.8, 1.8), (6.0, -0.6, 0.85))
    views = {1: lane, 120: lane, door.frame_end - 55: gate, door.frame_end - 30: gate, door.frame_end + 25: counter}
    views |= {give.frame_end - 80: counter, give.frame_end: table, SHOVE - 90: table, SHOVE - 25: crates}
    rendering.add_camera(views | {LAST_FRAME + 1: crates})
    return hero, [LEAP[4].frame, door.frame_end - 12, give.frame_end - 24, sit.frame_end, SHOVE + 4, fall.frame_end]
