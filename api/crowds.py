"""Scattering copies of a character."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import bpy
import numpy as np
import shapely
from mathutils import Matrix
from scipy.optimize import linear_sum_assignment

from ..scene.clock import first_frame
from ..scene.keys import companions, stack
from ..scene.rig import characters
from ..scene.rig.outside import outside_controls, point_at_twins, working_parts
from ..scene.rig.proportions import read_proportions
from ..scene.rig.switches import slider_bones
from ..scene.set import goals
from ..scene.set.world import read_world
from ..scene.settings.copying import restore
from ..scene.settings.objects import style_of
from ..scene.space import in_metres, metres_per_unit, require_numbers_in, transform
from ..solvers.arrays import UP, Array, norm
from ..solvers.behaviour.scattering import scatter_points
from ..solvers.character.build import with_props
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..solvers.footprints.prints import Gait
from ..solvers.motion.track import as_places
from ..solvers.motion_graph.walking import clearance_for
from ..solvers.navigation.patches import Reach
from ..solvers.navigation.routes import Area, Clearance, survey
from .common import about, current_scene, standing_place, view_layer, walker
from .planning import MAX_CHARACTERS

_BEYOND = 10.0  # metres past the areas for which the set is surveyed
_MOST_GRAPHS = 12  # that a solver keeps
_ARMS_OUT = 1.0  # in heights: the room that is left round a model, which may stand in its rest pose
_THINNED = 0.01  # metres
# Factors on stride, bounce and arm swing, and more posture. Each style needs its own motion graph, so they are few.
_MANNERS = (1.0, 1.0, 1.0, 0.0), (1.05, 1.2, 1.45, 0.3), (0.92, 0.9, 0.6, -0.35), (0.96, 1.1, 1.15, -0.1)


def _bounds(obj: Any, scene: Any) -> Any:
    """Seen from above. An empty counts as the cube that it would be drawn as."""
    corners = np.array(obj.bound_box)
    if obj.type == "EMPTY":
        corners = (np.array(list(np.ndindex(2, 2, 2))) * 2.0 - 1) * obj.empty_display_size
    matrix = require_numbers_in([obj], in_metres(obj.matrix_world, scene))
    return shapely.multipoints(transform(matrix, corners)[:, :2]).convex_hull


@dataclass(frozen=True, eq=False)
class _Model:
    """A character to make copies of."""

    rig: Any
    character: Character
    clearance: Clearance
    height: float
    place: Array  # on the ground under it
    unposed: Array  # and under its rest pose, in which the copies will be
    facing: float

    @classmethod
    def of(cls, rig: Any) -> "_Model":
        character = with_props(walker(rig))
        with about(rig.name):
            stack.require_editable(rig)
        if plan := character.plan:
            radius = float(norm(np.abs(plan.extent[:, :2]).max(axis=0)))  # which it turns in
            clearance, height, ankle = Clearance(radius, 0.8 * radius, radius, radius), plan.extent[1, 2], 0.0
        else:
            clearance, height = clearance_for(character, style_of(rig), Gait.WALK)
            ankle = character.soles[0].ankle[2]
        place = standing_place(rig, character)[0] - ankle * UP
        return cls(rig, character, clearance, height, place, *standing_place(rig, character, at_rest=True))


def scatter(rig: Any, count: int = 10, area: Any = None, goal_area: Any = None, seed: int = 0) -> list[Any]:
    """Adds copies that share the mesh of a character, or of each of a list in turn.

    Each has a goal, a pace, a delay and a manner of its own. They start within the bounds of `area`, and their goals
    lie within those of `goal_area`.
    """
    models = list(map(_Model.of, (rig if isinstance(rig, Sequence) else [rig]) or [None]))
    scene, random = current_scene(), np.random.default_rng(seed)
    with about(models[0].rig.name):
        if not 0 < count <= MAX_CHARACTERS:
            raise FootworkError(f"{count:,} copies cannot be made; ask for 1 to {MAX_CHARACTERS:,}.")
        ground, starts, ends = _places(models, count, area, goal_area, random)
    for model in models:
        characters.remember(model.rig, model.character)
    copies: list[Any] = []
    unit = metres_per_unit(scene)
    home = _collection(scene, f"{models[0].rig.name} Crowd")
    manners = max(min(len(_MANNERS), _MOST_GRAPHS // len(models)), 1)
    for start, end, model in zip(ground.lifted(starts), ground.lifted(ends), cycle(models), strict=False):
        turn = float(np.angle(as_places(end - start))) + random.uniform(-0.4, 0.4) - model.facing
        origin = ground.lifted(model.unposed[:2])
        move = Matrix.Translation(start / unit) @ Matrix.Rotation(turn, 4, "Z") @ Matrix.Translation(-origin / unit)
        copy = _copy(model.rig, home, move)
        marker = copy.footwork.goal = goals.add_marker(
            f"{copy.name} Goal", scene, model.character.size, has_arrow=False, collection=home
        )
        marker.location, copy.footwork.walk.face_goal, copy.footwork.walk.use_arrival = end / unit, False, False
        copy.footwork.plan.pace, copy.footwork.plan.delay = random.uniform(0.88, 1.12), random.uniform(0, 1.1)
        _vary(copy, len(copies) // len(models) % manners)
        copies.append(copy)
    view_layer().update()
    return copies


def _places(
    models: list[_Model], count: int, area: Any, goal_area: Any, random: np.random.Generator
) -> tuple[Area, Array, Array]:
    """Returns the ground round the first model, and the (copy, xy) starts and goals."""
    scene, first = bpy.context.scene, models[0]
    largest = max(models, key=lambda model: model.clearance.wanted)
    clearance = largest.clearance
    spacing = 4 * clearance.wanted + 0.7 * largest.character.leg
    around = shapely.Point(first.place[:2]).buffer(spacing * (1 + np.sqrt(count)))
    shapes = [_bounds(obj, scene) if obj else around for obj in (area, goal_area or area)]
    corners = np.pad(shapely.get_coordinates(shapes), ((0, 0), (0, 1)))
    stops = np.vstack([first.place, corners, *(model.unposed for model in models), first.place])
    world = read_world(scene, first_frame(scene), first_frame(scene), left_out=[first.rig]).around(stops, _BEYOND)
    reach = Reach.of_body(max(model.height for model in models), first.character.leg)
    ground = survey(world.ground, world.obstacles, stops[:1] if len(world.ground) else stops, reach, lambda _: None)
    free = ground.mesh.region.buffer(-clearance.roomy)
    free -= shapely.union_all([shapely.Point(model.place[:2]).buffer(_ARMS_OUT * model.height) for model in models])
    objects = list[Any](scene.objects if scene else ())
    others = [obj for obj in objects if obj.type == "ARMATURE" and obj.footwork.is_set_up and obj != first.rig]
    taken = np.array([first.place, *(goals.place_of(obj, scene) for obj in others)])[:, :2]
    aims = [goals.place_of(obj.footwork.goal, scene)[:2] for obj in (first.rig, *others) if obj.footwork.goal]
    for apart in (spacing, 4 * clearance.wanted):  # which still lets one pass between two others
        starts = scatter_points(free & shapes[0], count, apart, taken, random)
        in_use = np.vstack([taken, starts, *aims] if goal_area else [taken, *aims])
        ends = scatter_points(free & shapes[1], count, apart, in_use, random)
        if len(starts) == len(ends) == count:
            return ground, starts, ends if goal_area else _across(starts, ends)
    points, obj = (starts, area) if len(starts) < count else (ends, goal_area or area)
    where = f'"{obj.name}" has' if obj else "the ground round it has"
    raise FootworkError(
        f"{where} room for {len(points)} characters, not {count}; choose a larger area, or fewer copies."
    )


def _vary(copy: Any, manner: int) -> None:
    """Gives an extra one of a few manners of its original's style, and thinned keys."""
    settings = copy.footwork
    style = settings.style
    stride, bounce, arm_swing, posture = _MANNERS[manner]
    factors = {"stride": stride, "bounce": bounce, "arm_swing": arm_swing}
    varied = {name: getattr(style, name) * factor for name, factor in factors.items()}
    restore(style, varied | {"posture": style.posture + posture})
    restore(settings, {"key_tolerance": settings.key_tolerance or _THINNED / metres_per_unit(bpy.context.scene)})


def _across(starts: Array, ends: Array) -> Array:
    """The goals in the order that takes each character to about the opposite side."""
    mirrored = 2 * starts.mean(axis=0) - starts
    return ends[linear_sum_assignment(norm(mirrored[:, None] - ends) ** 2)[1]]


def _collection(scene: Any, name: str) -> Any:
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    return collection


def _copy(rig: Any, collection: Any, move: Any) -> Any:
    """With its meshes and props, and without its animation, pins, prints and tasks."""
    skins = [obj for obj in rig.users_scene[0].objects if obj.find_armature() == rig]
    twins: dict[Any, Any] = {
        obj: obj.copy() for obj in dict.fromkeys([rig, *rig.children_recursive, *skins, *working_parts(rig)])
    }
    for twin in (twins[obj] for obj in outside_controls(rig).values()):
        companions.go_home(twin, forgets=True)
        twin.animation_data_clear()
    point_at_twins(twins)
    for obj, twin in twins.items():
        collection.objects.link(twin)
        twin.parent = twins.get(obj.parent)
        twin.matrix_parent_inverse = obj.matrix_parent_inverse if twin.parent else Matrix.Identity(4)
        if not twin.parent:
            twin.matrix_basis = move @ (obj.matrix_world if obj.parent or obj == rig else twin.matrix_basis)
    copy, settings = twins[rig], twins[rig].footwork
    if data := copy.animation_data:
        data.action = None
        for track in list(data.nla_tracks):
            data.nla_tracks.remove(track)
    proportions = read_proportions(rig)
    sliders = slider_bones(rig)
    for bone in (bone for bone in copy.pose.bones if bone.name not in sliders):
        bone.matrix_basis = Matrix.Diagonal((*proportions.get(bone.name, (1, 1, 1)), 1))
    for name in ("bake", "pin_bake", "plant_bake", "overlap_bake", "physics_bake", "footprints", "curve"):
        setattr(settings, name, None)
    for rows in (settings.pins, settings.walk.waypoints, settings.plan.tasks, settings.physics.pushes):
        rows.clear()
    settings.check.findings.clear()
    settings.physics.controls = settings.physics.outcome = settings.check.summary = ""
    settings.walk.face_object = None
    restore(settings, {"beats": [], "passes": [], "plan": {"planned": []}, "take": {"uid": "", "ledger": ""}})
    return copy
