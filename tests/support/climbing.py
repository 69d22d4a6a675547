"""Seeded ladders and ledges, modelled in the ways that animators do, and the judging of a body that climbs them."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.solvers.arrays import spans
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from . import judge, stage, takes

BUILDS = ("one mesh", "children", "array")
TOPS = ("flush", "handrails", "short rails", "rungs go on")


@dataclass
class Site:
    """In its own axes the top's edge lies along Y, and the top reaches along +X."""

    target: object
    solids: list  # all that the skin must keep out of
    place: Matrix
    height: float


def _bar(start, end, half, is_round):
    """The points and the faces of a closed bar along Y or about Z."""
    start, end = np.array(start, dtype=float), np.array(end, dtype=float)
    along = (end - start) / np.linalg.norm(end - start)
    first = np.array([1.0, 0, 0]) - along[0] * along
    first /= np.linalg.norm(first)
    angles = np.arange(12) * np.pi / 6
    ring = (
        np.column_stack([np.cos(angles), np.sin(angles)])
        if is_round
        else np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    )
    ring = ring * half @ [first, np.cross(along, first)]
    count = len(ring)
    faces = [(at, (at + 1) % count, (at + 1) % count + count, at + count) for at in range(count)]
    return np.vstack([start + ring, end + ring]), [*faces, tuple(range(count))[::-1], tuple(range(count, 2 * count))]


def _object(name, bars, scale):
    """Its mesh is smaller by the scale that it is to have."""
    firsts = np.cumsum([0, *(len(points) for points, _ in bars)])
    faces = [[int(at + first) for at in face] for (_, own), first in zip(bars, firsts, strict=False) for face in own]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata((np.vstack([points for points, _ in bars]) / scale).tolist(), [], faces)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.footwork.obstacles.objects.link(obj)
    return obj


def add_ledge(height, place, is_ground=False, extent=(3.0, 3.0)):
    block = add_obstacle("Ledge", (0, 0, 0), (1, 1, 1))
    block.matrix_world = place @ Matrix.Translation((extent[0] / 2, 0, 0)) @ Matrix.Diagonal((*extent, height, 1))
    if is_ground:
        stage.slab("Floor", (0, 0, 0), (40, 40, 0.2))
        bpy.context.scene.footwork.obstacles.objects.unlink(block)
        bpy.context.scene.footwork.ground.objects.link(block)
    bpy.context.view_layer.update()
    return Site(block, [block], place, height)


def add_ladder(height, place, spacing=0.3, lean=0.0, top="flush", build="one mesh", is_round=True, **more):
    """It leans on the platform's edge, or stands a hand's breadth off the wall."""
    site = add_ledge(height, place, more.get("is_ground", False))
    width, scale = more.get("width", 0.48), np.array(more.get("scale", (1.0, 1.0, 1.0)))
    along = np.array([np.sin(lean), 0, np.cos(lean)])
    foot = np.array([-height * np.tan(lean) - (0.04 if lean else 0.17), 0, 0])
    rails_end = height + {"flush": 0.0, "handrails": 1.0, "short rails": 0.2, "rungs go on": 1.1}[top]
    count = int(((rails_end if top == "rungs go on" else height) - 0.03) / along[2] / spacing)
    aside = np.array([0, width / 2 + 0.02, 0])
    half = (0.02, 0.02) if is_round else (0.03, 0.02)
    rails = [
        _bar(foot + out * aside, foot + out * aside + along * rails_end / along[2], half, is_round) for out in (1, -1)
    ]
    middles = foot + spacing * np.arange(1, count + 1)[:, None] * along
    rungs = [
        _bar(each - aside, each + aside, (0.016, 0.016) if is_round else (0.02, 0.014), is_round) for each in middles
    ]
    ladder = _object("Ladder", rails + rungs * (build == "one mesh"), scale)
    ladder.matrix_world = place @ Matrix.Diagonal((*scale, 1))
    for rung in {"one mesh": [], "children": rungs, "array": rungs[:1]}[build]:
        child = _object("Rung", [rung], scale)
        child.parent = ladder
        if build == "array":
            array = child.modifiers.new("Array", "ARRAY")
            array.count, array.use_relative_offset, array.use_constant_offset = count, False, True
            array.constant_offset_displace = spacing * along / scale
    bpy.context.view_layer.update()
    return Site(ladder, [site.target, ladder, *ladder.children], place, height)


def placed(x, y, heading, size=1.0):
    return Matrix.Translation((x, y, 0)) @ Matrix.Rotation(heading, 4, "Z") @ Matrix.Scale(size, 4)


def seeded(rig, seed):
    """A ladder for an even seed and a ledge for an odd one, 1 to 5 m off on any side, to go up and come down again."""
    random = np.random.default_rng(seed)
    while True:  # the character stands clear of the platform and the ladder
        bearing, heading = random.uniform(-np.pi, np.pi, 2)
        distance = random.uniform(1, 5)
        place = placed(distance * np.cos(bearing), distance * np.sin(bearing), heading)
        x, y, _ = place.inverted() @ Vector((0, 0, 0))
        if not (-0.6 < x < 3.6 and abs(y) < 2.1) and not (-1.6 < x < 0 and abs(y) < 0.9):
            break
    is_ground = bool(random.integers(2))
    if seed % 2:
        site = add_ledge(random.uniform(0.6, 2.0), place, is_ground)
    else:
        site = add_ladder(
            height=random.uniform(1.5, 3.2),
            place=place,
            spacing=random.uniform(0.25, 0.35),
            lean=np.radians(random.uniform(8, 20)) * random.integers(2),
            top=TOPS[seed // 2 % len(TOPS)],
            build=BUILDS[random.integers(len(BUILDS))],
            is_round=bool(random.integers(2)),
            width=random.uniform(0.42, 0.6),
            scale=random.uniform(0.4, 2.5, 3),
            is_ground=is_ground,
        )
    up_and_down(rig, site)
    return site


def up_and_down(rig, site):
    api.add_beat(rig, "CLIMB", target=site.target)
    api.add_beat(rig, "GO", target=stage.empty("On Top", site.place @ Vector((2.0, 0.3, site.height))))
    api.add_beat(rig, "CLIMB", target=site.target)


def _islands(obj):
    """A tree for each connected piece, since a point inside one bar may be nearest to the face of another."""
    data = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    points = judge.measure()._vertices(obj)
    groups = []
    for face in (tuple(polygon.vertices) for polygon in data.polygons):
        joined = [group for group in groups if not group[0].isdisjoint(face)]
        groups = [group for group in groups if group not in joined]
        groups.append(
            (set(face).union(*(each[0] for each in joined)), [face, *(f for each in joined for f in each[1])])
        )
    return [(points[sorted(own)], BVHTree.FromPolygons(points.tolist(), faces)) for own, faces in groups]


def depth_mm(rig, names, frames, site):
    """The deepest skin inside the site, on a body of reference size, and the frame of that."""
    scale = judge.record(rig, names, frames[:1]).scale
    islands = [each for obj in site.solids for each in _islands(obj)]
    back = np.array(site.place.inverted())
    boxes = [corners @ back[:3, :3].T for corners, _ in islands]
    deepest = 0.0, frames[0]
    for frame in frames:
        points = judge.skin(rig, frame)
        own = points @ back[:3, :3].T
        for box, (_, tree) in zip(boxes, islands, strict=True):
            for point in map(Vector, points[((own > box.min(axis=0)) & (own < box.max(axis=0))).all(axis=1)]):
                on, normal, _, distance = tree.find_nearest(point)
                if (point - on).dot(normal) < -0.9 * distance:
                    deepest = max(deepest, (1e3 * scale * distance, frame))
    return deepest


def judged(rig, names, site):
    """The figures of the whole take. A hand is on a hold while it is nearly still for a fifth of a second."""
    frames = takes.frames_of(rig)
    measure = judge.measure()
    take = judge.record(rig, names, frames)
    floor = add_prop("Judge's Floor", (0, 0, -1), (80, 80, 1))
    bpy.context.view_layer.update()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    meshes = [
        (measure._vertices(obj), [face.vertices[:] for face in obj.evaluated_get(depsgraph).data.polygons])
        for obj in site.solids
    ]
    whole = _object("Judge's Site", meshes, 1.0)
    bpy.context.view_layer.update()
    # The vertices of the underside are enough, and each costs a query on every frame.
    soles = [sole[:, np.argsort(sole[-1, :, 2])[:80:2]] for sole in take.soles]
    figures = measure.feet(replace(take, soles=soles), [floor, whole])
    bpy.data.batch_remove([floor, whole])
    wrists = take.arms[:, :, 1] * take.scale
    slides = [0.0]
    for wrist in wrists.swapaxes(0, 1):
        for start, stop in spans(np.linalg.norm(np.diff(wrist, axis=0), axis=1) < 5e-4):
            slides += [np.linalg.norm(np.ptp(wrist[start + 1 : stop], axis=0))] if stop - start > 6 else []
    return {
        "slide_mm": figures["slide_mm"],
        "sink_mm": figures["sink_mm"],
        "hand_slide_mm": 1e3 * max(slides),
        "inside_mm": depth_mm(rig, names, frames, site)[0],
        "peak_acceleration": measure.peak_acceleration(take),
    }
