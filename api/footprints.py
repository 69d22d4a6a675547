"""Laying footprints."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..scene.clock import frame_rate
from ..scene.lookup import print_objects
from ..scene.rig.recordings import Source
from ..scene.rig.sampling import sample_bones
from ..scene.set import laying
from ..scene.set.curves import add_curve
from ..scene.set.prints import clear_prints, reusable
from ..scene.set.world import read_terrain
from ..scene.settings.copying import restore
from ..scene.space import metres_per_unit
from ..solvers.character.model import Character
from ..solvers.creatures.layout import standing
from ..solvers.creatures.planting import find_contacts
from ..solvers.creatures.prints import as_prints, steps_under
from ..solvers.errors import FootworkError
from ..solvers.footprints import layout
from ..solvers.footprints.from_contacts import prints_from_feet
from ..solvers.footprints.prints import MAX_FRAMES, Prints
from ..solvers.rotations import yaw
from ..solvers.walkers import snap
from ..take import mirrors
from ..take.records import amend
from .common import (
    about,
    current_scene,
    first_stance,
    prints_to_continue,
    require_armature,
    store_prints,
    view_layer,
    walker,
)


def add_path(rig: Any) -> Any:
    """Adds a bending curve that starts at the character's feet, lays prints along it, and returns it."""
    character = walker(rig)
    centre, heading = first_stance(rig, character)
    terrain = read_terrain(current_scene())
    pair = (
        standing(character.plan, centre, heading, terrain)
        if character.plan
        else layout.standing_pair(centre, heading, 0.0)
    )
    centre[2] = snap(pair, character, terrain)[0].positions[0, 2]
    bend = (
        np.array([(0, 0, 0), (2.2, 0.1, 0), (4.4, 1.2, 0), (6.6, 1.4, 0)])
        * character.size
        * (2 if character.plan else 1)
    )
    curve = add_curve(f"{rig.name} Path", centre + bend @ yaw(heading).T, bpy.context.scene)
    try:
        settings = rig.footwork
        footprints_from_curve(rig, curve, settings.gait, settings.speed, settings.facing)
    except FootworkError:
        bpy.data.batch_remove([curve, curve.data])
        raise
    return curve


def footprint_notes(rig: Any) -> list[str]:
    """Says where the character's own prints fall short of the curve that they were laid along."""
    return laying.shortfall_notes(rig, bpy.context.scene, walker(rig), rig.footwork)


def footprints_from_curve(
    rig: Any, curve: Any, gait: str = "WALK", speed: float = 0.0, facing: str = "FORWARD", append: bool = False
) -> list[Any]:
    """Lays prints along a curve, in place of the character's own or after them. Returns all of them, in order."""
    character = walker(rig)
    scene = bpy.context.scene
    asked = {"curve": curve, "gait": gait, "speed": speed, "facing": facing}
    with about(rig.name):
        after, objects = prints_to_continue(rig, character) if append and print_objects(rig) else (None, [])
    prints = laying.prints_along(rig, scene, character, asked, after)
    # The closing step of the earlier prints may have given way to the first new one.
    written = store_prints(rig, character, prints, reusable(objects, prints))
    restore(rig.footwork, asked | {"laid": ""})
    if after is None:
        laying.note_laid(rig, scene, rig.footwork)
    return written


def restyle_footprints(rig: Any) -> None:
    """Lays the prints again for a new style, but only while they are exactly as their curve laid them."""
    settings = rig.footwork
    beat = mirrors.current(rig, "FOOTPRINTS")
    is_free = rig.name in current_scene().objects and not (beat and beat.is_locked)
    if is_free and laying.is_untouched(rig, bpy.context.scene, settings):
        start = settings.start_frame
        if view_layer().objects.active in print_objects(rig):
            view_layer().objects.active = rig
        with suppress(FootworkError):  # the old prints stay, and Lay Along Curve gives the reason
            footprints_from_curve(rig, settings.curve, *json.loads(settings.laid)[:3])
        settings.start_frame = start


def _under_biped(rig: Any, scene: Any, character: Character, frames: range) -> Prints:
    stance = character.stance
    feet = [leg[2] for leg in stance.roles.legs]
    matrices = sample_bones(rig, scene, [stance.rig.names[foot] for foot in feet], frames)
    axes = matrices[..., :3, :3] / np.linalg.norm(matrices[..., :3, :3], axis=-2, keepdims=True)
    turns = axes @ (stance.turns[feet] @ stance.rig.axes[feet]).transpose(0, 2, 1)
    return prints_from_feet(character, matrices[..., :3, 3] * metres_per_unit(scene), turns, frame_rate(scene))


def _under_creature(rig: Any, scene: Any, character: Character, frames: range) -> Prints:
    plan, source, rate = character.creature, Source(rig, scene, character), frame_rate(scene)
    recording = source.recording(source.perform(rig, scene, np.array(frames)), rate)
    motion = character.figure_motion(recording.heads, recording.turns, rate)
    steps = steps_under(plan, replace(motion, contacts=find_contacts(plan, motion, read_terrain(scene))))
    if all(len(own.lands) == 1 for own in steps):
        raise FootworkError("its feet take no steps on these frames; choose a range in which it travels.")
    return as_prints(plan, steps, rate)


def footprints_from_animation(rig: Any, frame_start: int, frame_end: int) -> list[Any]:
    """Lays prints where the character's own feet are planted in this range."""
    character, scene = walker(rig), bpy.context.scene
    rate = frame_rate(scene)
    with about(rig.name):
        if not 4 <= frame_end - frame_start <= MAX_FRAMES:
            raise FootworkError(
                f"frames {frame_start} to {frame_end} cannot be read; choose a range of 5 to {MAX_FRAMES} frames."
            )
        find = _under_creature if character.plan else _under_biped
        prints = find(rig, scene, character, range(frame_start, frame_end + 1))
        prints = snap(prints, character, read_terrain(scene))[0]
    lead_in = int(np.ceil(-prints.land.min() * rate))
    written = store_prints(rig, character, prints.delayed(lead_in / rate), [])
    rig.footwork.start_frame = frame_start - lead_in
    return written


def clear_footprints(rig: Any) -> None:
    """A beat that has been keyed on them is locked, so that its keys stay."""
    require_armature(rig)
    if (beat := mirrors.current(rig, "FOOTPRINTS")) and beat.result:
        restore(beat, {"is_locked": True, "is_current": False})
        amend(beat, was_locked=True)
    clear_prints(rig)
