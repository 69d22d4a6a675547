"""Keeps a preview of the active character's footprints up to date while the animator edits them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...solvers.arrays import Array, norm
from ...solvers.character.model import Character
from ...solvers.errors import FootworkError
from ...solvers.footprints.blocking import blocked_prints
from ...solvers.footprints.preview import Preview
from ...solvers.footprints.prints import MAX_FRAMES, Prints
from ...solvers.footprints.style import Style
from ...solvers.walkers import find_problems, path_over, snap
from ...solvers.world.model import surfaces_of
from ...solvers.world.terrain import Surfaces, Terrain
from ..clock import frame_rate
from ..rig import presets
from ..rig.characters import read_walker
from ..rig.skin import skinned_meshes
from ..set.members import members_of
from ..set.prints import write_places, write_times
from ..set.sequence import ordered_prints
from ..set.world import read_gravity, read_terrain, read_world
from ..settings.objects import style_of
from ..space import metres_per_unit, read_array

_NEIGHBOURS = 4  # prints on each side of a moved one, whose way to them it can change
_DRAGGED = 20.0  # in legs: how far from the prints the obstacles are known during a drag


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Plain data, so that drawing never holds on to an object that undo may free."""

    character: Character
    style: Style
    placed: Prints  # as the objects lie
    prints: Prints  # snapped
    unsupported: Array
    names: list[str]
    problems: dict[int, str]
    path: Preview | None
    obstacles: Surfaces
    blocked: dict[int, str]  # the obstacle on the way to a print


class Live:
    def __init__(self) -> None:
        self.snapshot: Snapshot | None = None
        self.error = ""
        self.is_waiting = False  # for the other tool to finish, to snap what it has moved
        self._body_key: Any = None
        self._character: Character | None = None
        self._ground_key: Any = None
        self._terrain: Terrain | None = None

    def forget_ground(self) -> None:
        self._terrain = None

    def refresh(self, rig: Any, scene: Any, busy: bool = False) -> None:
        """While another tool is `busy`, nothing is written. Otherwise prints that have moved drop onto the ground."""
        try:
            self._refresh(rig, scene, busy)
            self.error = ""
        except FootworkError as error:
            self.snapshot, self.error = None, str(error)

    def _refresh(self, rig: Any, scene: Any, busy: bool) -> None:
        earlier = self.snapshot
        if (key := body_key(rig, scene)) != self._body_key and not (
            busy and self._body_key and self._body_key[0] == key[0]
        ):
            # Measuring updates the scene, which calls this again: a failure must not be measured twice.
            self._body_key, self._character, earlier = key, None, None
            self._character = read_walker(rig, scene)
        if self._character is None:
            raise FootworkError(self.error)
        ground = [obj.session_uid for member in members_of(scene, only_ground=True) for obj in member.chain]
        key = ground, scene.footwork.ground is None, metres_per_unit(scene), rig.footwork.start_frame
        if self._terrain is None or key != self._ground_key:
            self._ground_key, self._terrain, earlier = key, None, None
            self._terrain = read_terrain(scene, rig.footwork.start_frame)

        character, style = self._character.under(read_gravity(scene)), style_of(rig)
        placed, objects = ordered_prints(rig, scene, character)
        prints, unsupported = _snap_changed(placed, character, self._terrain, earlier)
        obstacles = earlier.obstacles if earlier and busy else _still_obstacles(rig, scene, prints, character)
        blocked = _blocked_changed(prints, character, obstacles, earlier)
        problems = {
            row: f'The way to this footprint goes through "{name}"; lead it round, or move "{name}".'
            for row, name in blocked.items()
        }
        problems = dict(sorted((problems | find_problems(prints, character, unsupported)).items()))
        path = None
        if _is_solvable(prints, character, scene):
            is_alike = earlier and (earlier.style, earlier.character.gravity) == (style, character.gravity)
            path = path_over(prints, character, style, earlier.path if earlier and is_alike else None)
        names = [obj.name for obj in objects]
        self.snapshot = Snapshot(
            character, style, placed, prints, unsupported, names, problems, path, obstacles, blocked
        )
        moved = np.flatnonzero(_changed_rows(placed, prints) & ~unsupported)
        self.is_waiting = busy and bool(len(moved))
        # A duplicate gets its own time once it has left the print that it was copied from.
        if not busy and (norm(prints.positions - prints.positions[prints.previous]) > 0.01).all():
            write_times(prints, objects)
        if not busy and len(moved):
            write_places(scene, prints.take(moved), [objects[row] for row in moved])


def body_key(rig: Any, scene: Any) -> tuple[Any, ...]:
    meshes = [(mesh.session_uid, len(mesh.data.vertices)) for mesh in skinned_meshes(rig, scene)]
    size = [round(each * metres_per_unit(scene), 4) for each in rig.matrix_world.to_scale()]
    rest = read_array(rig.data.bones, "head_local", (3,)).tobytes()
    return rig.session_uid, rig.mode == "EDIT", presets.capture(rig), meshes, size, rest


def _changed_rows(a: Prints, b: Prints) -> Array:
    return (np.abs(a.positions - b.positions) > 1e-4).any(axis=1) | (a.headings != b.headings)


def _snap_changed(
    placed: Prints, character: Character, terrain: Terrain, earlier: Snapshot | None
) -> tuple[Prints, Array]:
    if earlier is None or not np.array_equal(earlier.placed.sides, placed.sides):
        return snap(placed, character, terrain)
    rows = np.flatnonzero(
        (placed.positions != earlier.placed.positions).any(axis=1) | (placed.headings != earlier.placed.headings)
    )
    positions = earlier.prints.positions.copy()
    normals = earlier.prints.normals.copy()
    unsupported = earlier.unsupported.copy()
    snapped, unsupported[rows] = snap(placed.take(rows), character, terrain)
    positions[rows], normals[rows] = snapped.positions, snapped.normals
    return replace(placed, positions=positions, normals=normals), unsupported


def _still_obstacles(rig: Any, scene: Any, prints: Prints, character: Character) -> Surfaces:
    if scene.footwork.obstacles is None:
        return surfaces_of([])
    first = rig.footwork.start_frame
    return (
        read_world(scene, first, max(first, scene.frame_end), [rig])
        .around(prints.positions, _DRAGGED * character.leg)
        .obstacles
    )


def _blocked_changed(
    prints: Prints, character: Character, obstacles: Surfaces, earlier: Snapshot | None
) -> dict[int, str]:
    """Looks again only near the prints that have moved. A creature is told what it goes through when it is solved."""
    if character.plan:
        return {}
    if earlier is None or earlier.obstacles is not obstacles or not np.array_equal(earlier.prints.sides, prints.sides):
        return blocked_prints(prints, character, obstacles)
    rows = np.flatnonzero(_changed_rows(earlier.prints, prints) | (earlier.prints.paired != prints.paired))
    if not len(rows):
        return earlier.blocked
    near = range(int(rows[0]), int(rows[-1]) + _NEIGHBOURS)
    first = max(near.start - _NEIGHBOURS, 0)
    found = blocked_prints(prints.take(slice(first, near.stop)), character, obstacles)
    kept = {row: name for row, name in earlier.blocked.items() if row not in near}
    return kept | {first + row: name for row, name in found.items() if first + row in near}


def _is_solvable(prints: Prints, character: Character, scene: Any) -> bool:
    """A step that is too long still has a path. A foot in two places at once has none."""
    moves = prints.following >= 0
    in_order = (prints.lift > prints.land + 1e-3)[moves].all() and (prints.land[prints.following] > prints.lift + 1e-3)[
        moves
    ].all()
    return bool(in_order) and prints.duration(character.tempo) * frame_rate(scene) <= MAX_FRAMES
