"""Looks at a character frame by frame as it would be rendered: at its evaluated skin, and at what is around it."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from ..solvers import review
from ..solvers.arrays import UP, Array, norm, unit
from ..solvers.character.attire import BODY, MESH, Thing
from ..solvers.character.model import REFERENCE_LEG
from ..solvers.character.names import spoken
from ..solvers.errors import FootworkError
from ..solvers.motion.planting import sole_points
from ..solvers.rig.rigging import Rigging
from ..solvers.rotations import rotations_of
from .joint_watch import JointWatch
from .rig import attire
from .rig.performance import Recorder
from .rig.skin import rigid_meshes, skinned_meshes
from .set.members import characters_in
from .set.places import read_bodies
from .set.playing import playing
from .set.world import read_carrier, read_world
from .space import NotANumberError, in_metres, read_array, transform
from .surfaces import Mesh, Surroundings, box_of, meets, tree_of

_TOUCH, _GRAZE, _DEEP, _LEVER = 0.005, 0.01, 0.25, 0.06  # metres on a body of reference size
_CUSHION = 0.03  # likewise: the graze of a seat that the take sits on
_SEATED = 0.3  # likewise: hips that are this near over something sit on it
_FLESH = 4  # skin that is no hand or foot may sink this many times as far, since flesh gives
_HOVER = 2  # and the body may hover this many times as far
_LOWEST = 10  # points from which the ground far below is looked for
_FEW = 12  # triangles of obstacles near the body: more are boxed together
_MOST_VERTICES = 30_000  # of a mesh, against the ground
_ROOM = 2.0  # metres on a body of reference size: characters whose ways keep farther apart than this cannot touch


def _shape_of(obj: Any, scene: Any, shrink: float = 0.0) -> Mesh:
    mesh, matrix = obj.data, in_metres(obj.matrix_world, scene)
    points = transform(matrix, read_array(mesh.vertices, "co", (3,)))
    if shrink:
        points -= shrink * unit(read_array(mesh.vertex_normals, "vector", (3,)) @ matrix[:3, :3].T)
    return Mesh(points, read_array(mesh.loop_triangles, "vertices", (3,), np.int32))


class Inspector:
    """Keeps names and arrays only, so it can wait between its looks."""

    def __init__(self, rig: Any, scene: Any, rigging: Rigging, first: int, last: int) -> None:
        body, self.rigging = rigging.body, rigging
        self.size = (rigging.character.leg if rigging.character else body.size) / REFERENCE_LEG
        self.names = [spoken(name) for name in body.skeleton.names]
        self.ends = [limb.bones[2] for limb in body.limbs] or list(body.feet)
        lines = map(body.skeleton.lineage, range(len(self.names)))
        self._end_of = np.array([*(next((bone for bone in line if bone in self.ends), -1) for line in lines), -1])
        own = dict.fromkeys([*skinned_meshes(rig, scene), *rigid_meshes(rig, scene)])
        self._meshes = [obj.name for obj in own if len(obj.data.vertices)]
        worn = (rigging.character.attire if rigging.character else {}) | attire.corrections(rig)
        self._is_worn = [worn.get(Thing(MESH, name), BODY) != BODY for name in self._meshes]
        self._bones: dict[int, Array] = {}  # by the mesh's place in that list
        self._recorder = Recorder(rig, scene, body.skeleton.names)
        self.joints = JointWatch(rig, rigging, self.names, self.size)
        self._read_surroundings(rig, scene, first, last)
        self.points: list[Array] = []
        self.patches: dict[int, list[review.Patch]] = {bone: [] for bone in self.ends}
        self.depths: dict[int, list[tuple[float, str]]] = {bone: [] for bone in (*self.ends, -1)}
        self.hits: list[str] = []
        self.clearances: list[float] = []

    def _read_surroundings(self, rig: Any, scene: Any, first: int, last: int) -> None:
        rows = (*rig.footwork.beats, *rig.footwork.passes)
        held = list(dict.fromkeys(each.item for row in rows for each in row.carried if each.item))
        world = read_world(scene, first, last, left_out=[rig, *held])
        seats = (beat.target for beat in rig.footwork.beats if beat.kind == "SIT" and beat.target)
        self._seats = {obj.name for seat in seats for obj in (seat, *seat.children_recursive)}
        parent = any(beat.result for beat in rig.footwork.beats) and rig.parent_type == "OBJECT" and rig.parent
        self._set = Surroundings(replace(world, parent=read_carrier(scene, parent, first, last) if parent else None))
        self._climbs = [(beat.frame_start, beat.frame_end) for beat in rig.footwork.beats if beat.kind == "CLIMB"]
        self._gravity = world.gravity
        self._others: dict[str, str] = {}  # the skins of other characters, with what to call them
        if others := [other for other in characters_in(scene) if other != rig]:
            own, *bodies = read_bodies(scene, [rig, *others], first, last)
            reach = own.bounds + _ROOM * self.size * np.array([[-1], [1]])
            for other in (other for other, body in zip(others, bodies, strict=True) if meets(body.bounds, reach)):
                self._others |= {mesh.name: other.name for mesh in skinned_meshes(other, scene)}

    def __len__(self) -> int:
        return len(self.hits)

    def look(self, rig: Any, scene: Any, frames: Array, seconds: float) -> None:
        """At as many of these frames as there is time for."""
        names, deadline = [*self._meshes, *self._others], time.monotonic() + seconds
        if gone := [name for name in names if name not in scene.objects]:
            raise FootworkError(f'"{gone[0]}" was deleted or renamed during the check; check again.')
        objects = [rig, *(scene.objects[name] for name in names)]
        with playing(scene, objects) as player:
            for frame in frames.tolist():
                player.go_to(frame)
                posed, *seen = map(player.seen, objects)
                own, others = seen[: len(self._meshes)], seen[len(self._meshes) :]
                self._recorder.clear()
                self._recorder.add_evaluated(posed, [])
                performance = self._recorder.finish()
                if not np.isfinite(performance.world).all():
                    raise NotANumberError(f'On frame {frame}, "{rig.name}" or a bone of it')
                self.joints.add(posed, performance)
                self.points.append(self._levers(performance.world[0]))
                points, bones = self._skin(own, scene) if own else self._bare(performance)
                self._set.go_to(frame, box_of(points) + _DEEP * self.size * np.array([[-1], [1]]))
                heights = self._heights(points)
                self._measure(points, heights, bones)
                self.clearances.append(self._clearance(points, heights, frame))
                self.hits.append(self._hit(points, own, others, performance.world[0, :, :3, 3], scene))
                if time.monotonic() > deadline:
                    break

    def _levers(self, matrices: Array) -> Array:
        """(joint, 3, xyz): each joint, and two points beside it that show a flip."""
        chosen = matrices[list(self.rigging.body.core)]
        sides = rotations_of(chosen).swapaxes(1, 2) * np.array([[1], [0], [1]]) * _LEVER * self.size
        return chosen[:, None, :3, 3] + sides

    def _skin(self, meshes: list[Any], scene: Any) -> tuple[Array, Array]:
        """Its points, and the bone that each goes with most, or -1."""
        points = []
        for at, obj in enumerate(meshes):
            vertices = obj.data.vertices
            rows = range(0, len(vertices), len(vertices) // _MOST_VERTICES + 1)
            points.append(transform(in_metres(obj.matrix_world, scene), read_array(vertices, "co", (3,))[:: rows.step]))
            if at not in self._bones or len(self._bones[at]) != len(rows):
                bones = {group.index: self.rigging.stand_ins.get(group.name, -1) for group in obj.vertex_groups}
                rigid = [(0.0, self.rigging.stand_ins.get(obj.parent_bone, -1))]
                weights = (
                    [
                        (each.weight, bones[each.group])
                        for each in vertices[row].groups
                        if bones.get(each.group, -1) >= 0
                    ]
                    for row in rows
                )
                self._bones[at] = np.array([max(each or rigid)[1] for each in weights], dtype=int)
                if self._is_worn[at]:  # a hem that drags is no foot that slides
                    self._bones[at][:] = -1
        return np.concatenate(points), np.concatenate([self._bones[at] for at in range(len(meshes))])

    def _bare(self, performance: Any) -> tuple[Array, Array]:
        """With no mesh, the joints and a biped's estimated soles."""
        poses, character, bones = performance.poses(self.rigging), self.rigging.character, list(self.rigging.body.core)
        points = [poses.heads[0, bones]]
        if character:
            motion = character.figure_motion(poses.heads, poses.turns, 1)
            for side, leg in enumerate(character.stance.roles.legs):
                points.append(sole_points(character, motion, motion.heads(), side)[0])
                bones += [leg[2]] * len(points[-1])
        return np.concatenate(points), np.array(bones)

    def _heights(self, points: Array) -> Array:
        """Above the ground, or inf where that is far. Inside it, minus the way to the nearest face."""
        if self._set.is_flat:
            return points[:, 2] - self._set.ground_below(points)
        reach, heights, sample = _DEEP * self.size, np.full(len(points), np.inf), points[:: len(points) // 150 + 1]
        near = np.flatnonzero(points[:, 2] < self._set.ground_below(sample + reach * UP).max() + 4 * _TOUCH * self.size)
        heights[near] = points[near, 2] - self._set.ground_below(points[near] + reach * UP)
        for row in np.flatnonzero(heights < -0.2 * _TOUCH * self.size).tolist():
            place, normal, distance = self._set.nearest_ground(points[row])
            is_beside = normal.z < 0.5 and (points[row] - place) @ normal > 0 and distance < -heights[row] - 1e-4
            if is_beside:  # as under the nose of a tread
                heights[row] = np.inf
            elif normal.z > -0.5:  # the underside of a slab is no way out
                heights[row] = -distance
        return heights

    def _clearance(self, points: Array, heights: Array, frame: int) -> float:
        """How far the body is from whatever could bear it."""
        if any(first <= frame <= last for first, last in self._climbs):
            return 0.0
        if heights.min() < _TOUCH * self.size:
            return 0.0
        lowest = points[np.argsort(points[:, 2])[: _LOWEST * 20 : 20]]
        gap = min(float(heights.min()), float((lowest[:, 2] - self._set.ground_below(lowest)).min()))
        trees = [self._set.obstacle_tree, *(tree_of([self._set.placed(piece)]) for piece, _ in self._set.moving)]
        sample = np.vstack([lowest, points[:: len(points) // 150 + 1]]).tolist()
        is_held = any(tree.find_nearest(point, _CUSHION * self.size)[0] for tree in trees for point in sample)
        return 0.0 if is_held else gap

    def _measure(self, points: Array, heights: Array, bones: Array) -> None:
        ends = self._end_of[bones]
        for end, depths in self.depths.items():
            rows = np.flatnonzero(ends == end)
            lowest = rows[heights[rows].argmin()] if len(rows) else None
            height = np.inf if lowest is None else float(heights[lowest])
            bone = end if end >= 0 or lowest is None else bones[lowest]
            depths.append((max(-height, 0), self.names[bone] if bone >= 0 else "the skin"))
            if end >= 0:
                touching = rows[heights[rows] < _TOUCH * self.size]
                carried = self._set.a_frame_ago(points[touching], _DEEP * self.size)
                self.patches[end].append(review.Patch(touching, points[touching, :2], carried[:, :2], min(height, 1e3)))

    def _hit(self, points: Array, own: list[Any], others: list[Any], heads: Array, scene: Any) -> str:
        """What the body is in by more than a graze, or ""."""
        low, high = bounds = box_of(np.vstack([points, heads[list(self.rigging.body.core)]]))
        near: list[tuple[str, Mesh]] = []
        boxes = []
        for name, obj in zip(self._others.values(), others, strict=True):
            corners = transform(in_metres(obj.matrix_world, scene), np.array(obj.bound_box))
            if meets(box := box_of(corners), bounds):
                near.append((name, _shape_of(obj, scene)))
                boxes.append(box)
        for piece, box in self._set.moving:
            near.append((piece.name, self._set.placed(piece)))
            boxes.append(box)
        if (
            not near
            and self._set.obstacle_tree.find_nearest(((low + high) / 2).tolist(), float(norm(high - low)) / 2)[0]
            is None
        ):
            return ""
        close = self._set.obstacle_boxes[meets(self._set.obstacle_boxes, bounds)]
        boxes += list(close) if len(close) < _FEW else [box_of(close.reshape(-1, 3))]
        if not boxes:
            return ""

        def body_less(graze: float) -> Any:
            shapes = [self._sticks(heads), *(_shape_of(obj, scene, graze * self.size) for obj in own)]
            return tree_of([each.within(boxes) for each in shapes])

        def cut_by(tree: Any) -> set[str]:
            return {
                self._set.obstacles.names[self._set.obstacles.owners[triangle]]
                for triangle, _ in self._set.obstacle_tree.overlap(tree)
            }

        tree = body_less(_GRAZE)
        cut = cut_by(tree)
        seats = self._seats | self._sat_on(heads) if cut else set()
        if cut and cut <= seats:
            cut &= cut_by(body_less(_CUSHION))
        if cut:
            return min(cut - seats or cut)
        return next((name for name, shape in near if tree_of([shape.within([bounds])]).overlap(tree)), "")

    def _sat_on(self, heads: Array) -> set[str]:
        """Returns the obstacle that is just under the hips, if any, whatever has put them there."""
        hips = heads[self.rigging.body.root].tolist()
        triangle = self._set.obstacle_tree.ray_cast(hips, (0, 0, -1), _SEATED * self.size)[2]
        return set() if triangle is None else {self._set.obstacles.names[self._set.obstacles.owners[triangle]]}

    def _sticks(self, heads: Array) -> Mesh:
        """The bones, which stand in for skin where there is none."""
        body = self.rigging.body
        pairs = np.array([(bone, body.joints[bone].parent) for bone in body.core[1:]], dtype=int).reshape(-1, 2)
        points = np.vstack([heads, heads + 0.002 * self.size])
        return Mesh(points, np.column_stack([pairs, pairs[:, 0] + len(heads)]))

    def faults(self, rate: float, tolerance: float) -> list[review.Fault]:
        """`tolerance` is in metres on a body of reference size."""
        limit, core = tolerance * self.size, self.rigging.body.core
        found = review.pops(
            np.reshape(self.points, (len(self), -1, 3)),
            np.repeat([self.names[bone] for bone in core], 3).tolist(),
            rate,
        )
        points = np.reshape(self.points, (len(self), -1, 3, 3))
        axes = (points[:, :, ::2] - points[:, :, 1:2]) / (_LEVER * self.size)
        found += review.flips(axes, [self.names[bone] for bone in core], rate, found)
        in_itself = self.joints.faults(rate)
        spins = [fault for fault in in_itself if fault.kind == "SPIN"]
        found = [pop for pop in found if not any(spin.first - 1 <= pop.worst <= spin.last + 1 for spin in spins)]
        found += in_itself
        trembling = review.jitters(points[:, :, 1], [self.names[bone] for bone in core], self.size, rate)
        found = [
            each for each in found if not any(own.first <= each.worst <= own.last for own in trembling)
        ] + trembling
        for bone, patches in self.patches.items():
            found += review.slides(self.names[bone], patches, limit, self.size)
        for bone, rows in self.depths.items():
            depths = np.array([depth for depth, _ in rows])
            found += review.spells(
                "SINK", depths, [name for _, name in rows], depths > limit * (_FLESH if bone < 0 else 1)
            )
        tempo = float(np.sqrt(self.size))
        found += review.floats(
            np.array(self.clearances), points[:, 0, 1, 2], _HOVER * limit, rate, tempo, self._gravity
        )
        for name in sorted(set(self.hits) - {""}):
            hits = review.spells("COLLISION", np.zeros(len(self)), [name] * len(self), np.array(self.hits) == name)
            found += [replace(each, worst=(each.first + each.last) // 2) for each in hits]
        return sorted(found, key=lambda fault: fault.worst)
