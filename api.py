"""Footwork for scripts. Operators and the command line call the same functions.

Each takes an armature object of the current scene, sets it up if need be, and blocks until it is done. A request that
cannot be met raises `FootworkError` and changes nothing. Lengths that come from Blender are in its units, speeds in
metres per second.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .scene import bakes, characters, presets
from .scene.channels import Keyer, Keys
from .scene.curves import add_curve, read_path
from .scene.ground import read_terrain
from .scene.jobs import Job, Progress
from .scene.lookup import find_again, print_objects
from .scene.mannequin import build_mannequin
from .scene.prints import clear_prints, read_prints, write_prints
from .scene.sampling import sample_bones
from .scene.sequence import ordered_prints, paces_of, read_sequence
from .scene.settings import frame_rate, style_of
from .scene.space import metres_per_unit
from .scene.verify import require_feet_land
from .solvers.character.model import Character
from .solvers.errors import FootworkError
from .solvers.footprints import layout, timing
from .solvers.footprints.checks import find_problems
from .solvers.footprints.from_contacts import prints_from_feet
from .solvers.footprints.pace import natural_paces, standing_width
from .solvers.footprints.prints import MAX_FRAMES, Gait, Prints
from .solvers.footprints.snapping import snap
from .solvers.footprints.solve import solve
from .solvers.rotations import yaw


@dataclass(frozen=True)
class Bake:
    action: Any
    frame_start: int
    frame_end: int
    notes: list[str]


@contextmanager
def _about(name: str) -> Iterator[None]:
    """Starts an error's sentence with the object that it is about."""
    try:
        yield
    except FootworkError as error:
        if str(error).startswith('In "'):
            raise
        raise type(error)(f'In "{name}", {error}') from None


def _scene() -> Any:
    bpy.context.view_layer.update()  # a script may have just moved something
    return bpy.context.scene


def _character(rig: Any) -> Character:
    if rig is None or rig.type != "ARMATURE":
        raise FootworkError("No armature is selected; select a character, or press Add Character.")
    with _about(rig.name):
        return characters.read_character(rig, _scene())


def _store(rig: Any, character: Character, prints: Prints, objects: list[Any]) -> list[Any]:
    if not objects:
        rig.footwork.start_frame = bpy.context.scene.frame_current
    characters.remember(rig, character)
    written = write_prints(rig, bpy.context.scene, character, prints, objects)
    bpy.context.view_layer.update()
    return written


def add_character() -> Any:
    """Adds the mannequin at the 3D cursor, set up, and returns its armature."""
    rig = build_mannequin(bpy.context)
    setup_character(rig)
    return rig


def setup_character(rig: Any, detect_again: bool = False) -> Character:
    """Keeps the animator's corrections, unless `detect_again` is set."""
    if not detect_again:
        character = _character(rig)
        characters.remember(rig, character)
        return character
    blank = presets.capture(rig)
    for group, nothing in (("bones", ""), ("masses", 0), ("limits", 0)):
        blank[group] = dict.fromkeys(blank[group], nothing)
    return _set_up_as(rig, blank)


def _set_up_as(rig: Any, preset: dict[str, Any]) -> Character:
    before = presets.capture(rig)
    presets.apply(rig, preset)
    try:
        return setup_character(rig)
    except FootworkError:
        presets.apply(rig, before)
        raise


def save_preset(rig: Any, path: str | Path) -> None:
    character = _character(rig)
    characters.remember(rig, character)
    with _about(rig.name):
        presets.write(rig, Path(path))


def load_preset(rig: Any, path: str | Path) -> Character:
    with _about(rig.name):
        return _set_up_as(rig, presets.read(rig, Path(path)))


def _standing_place(rig: Any, character: Character) -> tuple[Any, float]:
    """Where the character stands and faces on the current frame."""
    stance = character.stance
    left, right = (
        np.array(rig.matrix_world @ rig.pose.bones[stance.rig.names[leg[0]]].head) for leg in stance.roles.legs
    )
    centre = (left + right) / 2 * metres_per_unit(bpy.context.scene) - (0, 0, character.leg)
    return centre, float(np.arctan2(right[0] - left[0], left[1] - right[1]))


def add_path(rig: Any) -> Any:
    """Adds a bending curve that starts at the character's feet, lays prints along it, and returns it."""
    character = _character(rig)
    centre, heading = _standing_place(rig, character)
    centre[2] = snap(layout.standing_pair(centre, heading, 0.0), character, read_terrain(_scene()))[0].positions[0, 2]
    bend = np.array([(0, 0, 0), (2.2, 0.1, 0), (4.4, 1.2, 0), (6.6, 1.4, 0)]) * character.size
    curve = add_curve(f"{rig.name} Path", centre + bend @ yaw(heading).T, bpy.context.scene)
    try:
        settings = rig.footwork
        footprints_from_curve(rig, curve, settings.gait, settings.speed, settings.facing)
    except FootworkError:
        bpy.data.batch_remove([curve, curve.data])
        raise
    return curve


def footprints_from_curve(
    rig: Any, curve: Any, gait: str = "WALK", speed: float = 0.0, facing: str = "FORWARD", append: bool = False
) -> list[Any]:
    """Lays prints along a curve, in place of the character's own or after them. Returns all of them, in order."""
    character, scene = _character(rig), bpy.context.scene
    with _about(rig.name):
        terrain = read_terrain(scene)
        paces = natural_paces(character, style_of(rig), Gait[gait], speed)
        after, objects = ordered_prints(rig, scene, character) if append and print_objects(rig) else (None, [])
    with _about(curve.name):
        prints = layout.along_path(
            read_path(curve, scene), character, terrain, paces, Gait[gait], layout.Facing[facing], after
        )
    settings = rig.footwork
    settings.curve, settings.gait, settings.speed, settings.facing = curve, gait, speed, facing
    # The closing step of the earlier prints may have given way to the first new one.
    reused = [
        obj
        for obj, side in zip(objects, prints.sides, strict=False)
        if obj.footwork.footprint.side == ("LEFT", "RIGHT")[side]
    ]
    written = _store(rig, character, prints, reused)
    settings.laid = "" if objects else json.dumps([gait, speed, facing, _fingerprint(rig)])
    return written


def _fingerprint(rig: Any) -> str:
    prints = read_prints(rig, bpy.context.scene)[0]
    table = np.column_stack([prints.positions[:, :2], prints.headings, prints.sides, prints.land, prints.lift])
    return hashlib.sha256(np.round(table * 1e3).astype(np.int64).tobytes()).hexdigest()[:16]


def restyle_footprints(rig: Any) -> None:
    """Lays the prints again for a new style, but only while they are exactly as their curve laid them."""
    settings = rig.footwork
    if settings.laid and settings.curve and rig.name in _scene().objects:
        gait, speed, facing, fingerprint = json.loads(settings.laid)
        if fingerprint == _fingerprint(rig):
            start, active = settings.start_frame, bpy.context.view_layer.objects.active
            if active in print_objects(rig):
                bpy.context.view_layer.objects.active = rig
            with suppress(FootworkError):  # the old prints stay, and Lay Along Curve gives the reason
                footprints_from_curve(rig, settings.curve, gait, speed, facing)
            settings.start_frame = start


def footprints_from_animation(rig: Any, frame_start: int, frame_end: int) -> list[Any]:
    """Lays prints where the character's own feet are planted in this range."""
    character, scene = _character(rig), bpy.context.scene
    stance, rate = character.stance, frame_rate(scene)
    with _about(rig.name):
        if not 4 <= frame_end - frame_start <= MAX_FRAMES:
            raise FootworkError(
                f"frames {frame_start} to {frame_end} cannot be read; choose a range of 5 to {MAX_FRAMES} frames."
            )
        feet = [leg[2] for leg in stance.roles.legs]
        matrices = sample_bones(
            rig, scene, [stance.rig.names[foot] for foot in feet], range(frame_start, frame_end + 1)
        )
        axes = matrices[..., :3, :3] / np.linalg.norm(matrices[..., :3, :3], axis=-2, keepdims=True)
        turns = axes @ (stance.turns[feet] @ stance.rig.axes[feet]).transpose(0, 2, 1)
        prints = prints_from_feet(character, matrices[..., :3, 3] * metres_per_unit(scene), turns, rate)
        prints = snap(prints, character, read_terrain(scene))[0]
    lead_in = int(np.ceil(-prints.land[0] * rate))
    written = _store(rig, character, prints.delayed(lead_in / rate), [])
    rig.footwork.start_frame = frame_start - lead_in
    return written


def _extend(rig: Any, more: Callable[[Prints, Character], Prints], character: Character | None = None) -> list[Any]:
    """Adds prints to the end. With none yet, the character's present stance comes first."""
    character, scene = character or _character(rig), bpy.context.scene
    with _about(rig.name):
        terrain, paces = read_terrain(scene), paces_of(rig, character)
        if print_objects(rig):
            prints, objects = ordered_prints(rig, scene, character)
        else:
            prints, objects = layout.standing_pair(*_standing_place(rig, character), standing_width(character)), []
        prints = snap(prints, character, terrain)[0]
        added, unsupported = snap(more(prints, character), character, terrain)
        if unsupported.any():
            raise FootworkError("there is no foothold at that place; choose a spot on the ground.")
    return _store(rig, character, timing.extend(prints, added, character, paces), objects)[len(prints) :]


def add_footprint(rig: Any, location: Sequence[float], gait: str = "WALK", keep_heading: bool = False) -> list[Any]:
    """Steps the next foot to a point, or both feet for a jump. `keep_heading` gives side and backward steps."""
    point = np.array(location) * metres_per_unit(bpy.context.scene)
    return _extend(
        rig,
        lambda prints, body: layout.step_to(prints, point, Gait[gait], paces_of(rig, body)[Gait[gait]], keep_heading),
    )


def turn_on_spot(rig: Any, angle: float) -> list[Any]:
    """Adds steps that turn the character where its prints end. Radians, positive to the left."""
    return _extend(rig, lambda prints, body: layout.turn_on_the_spot(prints, angle, body))


def clear_footprints(rig: Any) -> None:
    clear_prints(rig)


def retime_footprints(rig: Any, footprints: Sequence[Any] = (), gait: str | None = None) -> None:
    """Gives these prints, or all, natural timing for their spacing. `gait` changes how they are reached."""
    character, scene = _character(rig), bpy.context.scene
    with _about(rig.name):
        prints, objects = ordered_prints(rig, scene, character)
    chosen = np.array([not footprints or obj in footprints for obj in objects])
    if gait is not None:
        prints = replace(prints, gaits=np.where(chosen & (prints.previous >= 0), Gait[gait], prints.gaits))
    _store(
        rig, character, timing.retime_rows(prints, np.flatnonzero(chosen), character, paces_of(rig, character)), objects
    )


def land_on_frame(rig: Any, footprint: Any, frame: float) -> None:
    """Stretches the steps that lead up to this print so that it lands on the frame. The start frame then stays."""
    character, scene = _character(rig), bpy.context.scene
    with _about(rig.name):
        sequence = read_sequence(rig, scene, character, read_terrain(scene))
        prints, objects, rate = sequence.prints, sequence.objects, frame_rate(scene)
        if footprint not in objects:
            raise FootworkError(f'"{footprint.name}" is not one of its footprints; select a print.')
        row = objects.index(footprint)
        if prints.previous[row] < 0:
            raise FootworkError(
                f"step {row + 1} is the starting stance, which does not land; change Start Frame instead."
            )
        marks = [
            at for at in range(row) if objects[at].footwork.footprint.is_fixed and prints.land[at] < prints.land[row]
        ]
        fixed = marks[-1] if marks else -1
        time, since = (frame - rig.footwork.start_frame) / rate, prints.land[fixed] if marks else 0.0
        retimed = timing.land_at(prints, row, max(time, since + 1e-3), fixed)
        broken = (
            find_problems(retimed, character, sequence.unsupported).keys()
            - find_problems(prints, character, sequence.unsupported).keys()
        )
        hurry = (prints.land[row] - since) / max(time - since, 1e-3)
        if broken or hurry > 2.2:
            now = rig.footwork.start_frame + prints.land[row] * rate
            raise FootworkError(
                f"step {row + 1} lands on frame {now:.0f}, and the steps before it cannot be stretched to frame {frame:g}; "
                "choose a nearer frame, change Start Frame, or add or remove steps."
            )
    _store(rig, character, retimed, objects)
    footprint.footwork.footprint.is_fixed = True


def bake_job(rig: Any, frame_start: int | None = None) -> Job:
    """`bake_footprints`, split up for running in the background."""
    character, scene = _character(rig), bpy.context.scene
    name, rig_id, scene_id, settings = rig.name, rig.session_uid, scene.session_uid, rig.footwork
    with _about(name):
        bakes.require_keyable(rig)
        terrain, style, rate = read_terrain(scene), style_of(rig), frame_rate(scene)
        sequence = read_sequence(rig, scene, character, terrain)
        _require_none(find_problems(sequence.prints, character, sequence.unsupported))
        keyer = Keyer(rig, scene, character)
    if frame_start is None:
        is_fixed = any(obj.footwork.footprint.is_fixed for obj in sequence.objects)
        frame_start = settings.start_frame if is_fixed else scene.frame_current
    first, prints = frame_start, sequence.prints

    def compute(progress: Progress) -> Keys:
        with _about(name):
            solution = solve(prints, character, style, terrain, rate, lambda share: progress(0.7 * share))
            _require_none(solution.problems)
            return keyer.keys(
                solution.motion, solution.course, solution.headings, lambda share: progress(0.7 + 0.3 * share)
            )

    def finish(keys: Keys) -> Bake:
        scene = find_again(bpy.data.scenes, scene_id)
        rig = find_again(scene.objects, rig_id) if scene else None
        with _about(name):
            if rig is None:
                raise FootworkError("the armature was deleted during the bake, so nothing was keyed.")
            bakes.require_keyable(rig)
            action = bakes.build_action(rig, keys.channels, first, keys.frame_count)
            try:
                require_feet_land(rig, scene, keyer, keys, action, first)
            except BaseException:
                bpy.data.actions.remove(action)
                raise
        bakes.attach(rig, action)
        characters.remember(rig, character)
        last = first + keys.frame_count - 1
        rig.footwork.start_frame, scene.frame_end = first, max(scene.frame_end, last)
        scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
        return Bake(action, first, last, keys.notes)

    return Job(f"Baking {name}", compute, finish)


def _require_none(problems: dict[int, str]) -> None:
    if problems:
        raise FootworkError(next(iter(problems.values())))


def bake_footprints(rig: Any, frame_start: int | None = None) -> Bake:
    """Keys the motion over the prints. It starts on the current frame, unless a print has been given a frame."""
    return bake_job(rig, frame_start).run()


def keep_bake(rig: Any) -> None:
    """Makes the last bake the animator's own, so that the next one is added and does not replace it."""
    rig.footwork.bake = None
