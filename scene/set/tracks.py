"""Reads where objects are, what shape they have and whether they render, frame by frame."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from math import ceil, inf
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.world.pieces import Shape
from ..clock import frame_rate
from . import shapes
from .memory import Memory
from .playing import Player, looks_as_rendered, playing
from .rigid_bodies import is_simulated_live, simulate_until
from .shapes import Instances
from .signatures import place_signature
from .stillness import Stillness

MAX_FRAMES = 100_000  # that anything is played for
_MAX_VERTICES = 50_000_000  # over all the shapes of what deforms
_VERTICES_A_FRAME = 2_000  # a larger thing's shape is read on fewer frames,
_LONGEST_GAP = 0.25  # but with no more seconds than this between them


_played = Memory[Array](capacity=1_000_000)  # matrices


@dataclass
class Track:
    """Each sequence begins on the first frame, and its last row holds from then on."""

    matrices: Array  # (frame, 4, 4), in Blender's units
    shapes: list[Shape] = field(default_factory=list)
    is_shown: list[bool] = field(default_factory=list)  # empty if it always is
    instances: Instances | None = None  # in place of `shapes`, if there are many and they never change

    def first_shape(self) -> Shape:
        return self.instances.realised() if self.instances else self.shapes[0]

    def stays(self, shape: Shape | Instances) -> None:
        if isinstance(shape, Shape):
            self.shapes.append(shape)
        else:
            self.instances = shape


@dataclass(frozen=True)
class _Ends:
    """The last frame to play for each sequence of a track, or -inf if it is known without playing."""

    matrices: float
    shapes: float
    is_shown: float


def read_tracks(
    scene: Any, placed: Collection[Any], shaped: dict[Any, bool], first: int, last: int
) -> dict[Any, Track]:
    """`shaped` are those of `placed` whose shapes are wanted, each with whether the viewport has evaluated it."""
    stillness = Stillness()
    tracks = {}
    to_play = {}
    in_viewport = {}
    signatures = {}
    bare: dict[Any, Shape] = {}  # by mesh
    for obj in placed:
        place_from = stillness.place(obj)
        place_end = last_to_play(obj, place_from, first, last)
        matrices: Array | None
        if place_from == -inf and (matrix := plain_matrix(obj)) is not None:
            matrices = np.array([[row[:] for row in matrix]])
        else:
            signatures[obj] = (signature, first, place_end) if (signature := place_signature(obj)) else None
            matrices = _played.get(obj.session_uid, signatures[obj])
        track = tracks[obj] = Track(np.zeros((0, 4, 4)) if matrices is None else matrices)
        shape_end = -inf
        if obj in shaped and shapes.is_bare_mesh(obj):
            bare[obj.data] = bare.get(obj.data) or shapes.mesh_shape(obj.data, obj)
            track.shapes.append(bare[obj.data])
        elif obj in shaped:
            still_from = stillness.shape(obj)
            if shaped[obj] and still_from == -inf and scene == bpy.context.scene and looks_as_rendered(obj):
                in_viewport[obj] = obj
            else:
                shape_end = last_to_play(obj, still_from, first, last)
        shown_from = stillness.presence(obj)
        if matrices is None or max(shape_end, shown_from) > -inf:
            to_play[obj] = _Ends(
                matrices=place_end if matrices is None else -inf,
                shapes=shape_end,
                is_shown=-inf if shown_from == -inf else last_to_play(obj, shown_from, first, last),
            )
    if in_viewport:
        for obj, shape in shapes.evaluated_shapes(bpy.context.evaluated_depsgraph_get(), in_viewport).items():
            tracks[obj].stays(shape)
    if to_play:
        with playing(scene) as player:
            if stillness.rigid_bodies and is_simulated_live(scene):
                simulate_until(player, scene, first)
            elif stillness.rigid_bodies:
                player.stage.background_set = scene  # which brings the bake along, and all else: so only if need be
            _cast(player, scene, to_play, first)
            _play(player, to_play, tracks, first)
        for obj in to_play.keys() & signatures.keys():
            _played.put(obj.session_uid, signatures[obj], tracks[obj].matrices, size=len(tracks[obj].matrices))
    return tracks


def plain_matrix(obj: Any) -> Any:
    """Returns its world matrix if only parents place it, or else None. That of a hidden object is not kept up."""
    parent = obj.parent
    if obj.constraints or (parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE")):
        return None
    if parent is None:
        return obj.matrix_basis.copy()
    above = plain_matrix(parent)
    return None if above is None else above @ obj.matrix_parent_inverse @ obj.matrix_basis


def last_to_play(obj: Any, still_from: float, first: int, last: int) -> int:
    end = ceil(max(first, min(still_from, last)))
    if end - first > MAX_FRAMES:
        raise FootworkError(
            f'"{obj.name}" may move for over {MAX_FRAMES:,} frames; shorten the take, or stop its animation sooner.'
        )
    return end


def _cast(player: Player, scene: Any, objects: Collection[Any], first: int) -> None:
    """Cloth and soft bodies that are not baked are simulated from their start, on doubles with caches of their own."""
    caches = []
    for obj in objects:
        simulations = [each for each in obj.modifiers if each.type in ("CLOTH", "SOFT_BODY") and each.show_render]
        unbaked = [each.point_cache for each in simulations if not each.point_cache.is_baked]
        player.add(obj, as_double=bool(unbaked))
        caches += unbaked
    if caches:
        for obj in scene.objects:
            if (obj.field and obj.field.type != "NONE") or any(each.type == "COLLISION" for each in obj.modifiers):
                player.add(obj)
        for frame in range(
            min(each.frame_start for each in caches), min(first, max(each.frame_end for each in caches) + 1)
        ):
            player.go_to(frame)


def _play(player: Player, to_play: dict[Any, _Ends], tracks: dict[Any, Track], first: int) -> None:
    longest_gap = max(int(_LONGEST_GAP * frame_rate(player.stage)), 1)
    vertices = 0
    matrices: dict[Any, list[Any]] = {obj: [] for obj, ends in to_play.items() if ends.matrices > -inf}
    for frame in range(first, int(max(max(vars(ends).values()) for ends in to_play.values())) + 1):
        player.go_to(frame)
        due = {}
        for obj, ends in to_play.items():
            track = tracks[obj]
            if frame <= ends.matrices:
                matrices[obj].append([row[:] for row in player.seen(obj).matrix_world])
            if frame <= ends.is_shown:
                track.is_shown.append(not player.seen(obj).hide_render)
            if frame <= ends.shapes:
                gap = min(len(track.shapes[-1].points) // _VERTICES_A_FRAME + 1, longest_gap) if track.shapes else 1
                if frame % gap == 0 or frame == ends.shapes:
                    due[obj] = player.cast[obj]
                else:
                    track.shapes.append(track.shapes[-1])
        for obj, shown in shapes.evaluated_shapes(player.depsgraph, due).items():
            if to_play[obj].shapes == first:
                tracks[obj].stays(shown)
                continue
            shape = shapes.as_one(shown)
            own = tracks[obj].shapes
            is_new = not own or shape.digest != own[-1].digest
            if own and is_new and np.array_equal(shape.triangles, own[-1].triangles):
                shape = replace(shape, triangles=own[-1].triangles)  # which are most of its memory
            own.append(shape if is_new else own[-1])
            vertices += len(shape.points) * is_new
            if vertices > _MAX_VERTICES:
                raise FootworkError(
                    f'"{obj.name}" changes shape with too many vertices; use a simpler copy, or set it to Ignoring It.'
                )
    for obj, rows in matrices.items():
        tracks[obj].matrices = np.array(rows)
