"""Scenes for the behaviour planner, and the judging of what it keys."""

from dataclasses import replace

import bpy
import numpy as np
from footwork import api
from footwork.demo.course_shot import build_course
from footwork.demo.sets import add_obstacle
from footwork.solvers.beats.means import Means
from mathutils import Matrix

from . import judge, rooms, stage


def planned(rig, **options):
    return api.plan(rig, **options).bakes[rig.name]


def done(bake):
    return {name for name, _, _ in bake.behaviours}


def frames_of(bake):
    return range(bake.frame_start, bake.frame_end + 1)


def course(name):
    """A character at the start of a course that is sized to it. Returns the rig and its names."""
    rig, names = stage.load_character(name) if name == "mannequin" else rooms.at_rest(name)
    rig.matrix_world = Matrix.Rotation(np.pi / 2, 4, "Z") @ rig.matrix_world
    length = build_course(api.setup_character(rig).leg, judge.skin(rig, 1)[:, 2].max())
    api.place_goal(rig, (length, 0, 0), -np.pi / 2)
    return rig, names


def moving_box(name, places, size=(0.8, 0.8, 1.2)):
    """`places` is {frame: (x, y)}, and it goes evenly between them."""
    box = add_obstacle(name, (0, 0), size)
    stage.key(box, "location", {frame: (*place, 0) for frame, place in places.items()})
    for curve in judge.curves_of(box.animation_data.action):
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"
    bpy.context.scene.frame_set(1)
    return box


def searching(rig):
    """The traveller, the query and the guide of the way to its goal, as the planner would have them."""
    has_facing = rig.footwork.walk.face_goal
    api.add_beat(rig, "GO", target=rig.footwork.goal)
    actor, start, trip, world = rooms.asked(rig)
    trip = replace(trip, heading=trip.goal.facings[0]) if has_facing else trip
    request = Means(actor, start, trip, world, lambda share: None).planner_request()
    traveller = request.traveller
    query = traveller.query(traveller.opening(request.journey, 0.0), request.journey, 0)
    return traveller, query, traveller.atlas.guide(query.start, query.goals, query.ends)


def exhaustive_cost(query, bound):
    """The least cost over every sequence of moves that costs no more than `bound`. No guide, and no merging."""
    lattice = query.lattice
    best = np.inf
    batches = [(np.array([query.start]), np.array([query.node]), np.array([0]), np.array([0.0]))]
    while batches:
        cells, nodes, ticks, costs = batches.pop()
        states, rows = np.nonzero((nodes[:, None] == lattice.sources) & (costs[:, None] + lattice.costs <= bound))
        if not len(rows):
            continue
        costs = costs[states] + lattice.prices(cells[states], rows)
        kept = (costs <= bound) & ~query.blocked(cells[states], rows, ticks[states])
        states, rows, costs = states[kept], rows[kept], costs[kept]
        reached = cells[states] + lattice.shifts[rows], lattice.targets[rows], ticks[states] + lattice.ticks[rows]
        best = (costs + query.endings(*reached)).min(initial=best)
        going = np.flatnonzero(costs + lattice.costs.min() <= bound)
        batches += [[each[going[at : at + 2000]] for each in (*reached, costs)] for at in range(0, len(going), 2000)]
    return best
