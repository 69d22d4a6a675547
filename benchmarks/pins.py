"""The whole-body solver beside its peers, on human-female: python tools/dev.py bench pins"""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
import numpy as np
from common import row, run, seconds
from footwork import api
from footwork.scene.rig.performance import Recorder
from footwork.scene.rig.pinning import read_pinning
from footwork.scene.rig.rigging import read_rigging
from footwork.solvers.arrays import Array
from footwork.solvers.ik.body import Body
from footwork.solvers.ik.holding import hold
from footwork.solvers.ik.rules import NEAREST_POSE
from footwork.solvers.ik.whole_body import Problem, solve
from footwork.solvers.world.terrain import FlatGround
from mathutils import Vector
from peers import BlenderIK, Mink
from support import judge, poses, stage

FRAMES = 1000


def cold_solves(body: Body) -> None:
    """The solvers take turns on each pose, so that a busy machine slows them alike."""
    targets, ends = poses.random_targets(body, 200), poses.ends(body)
    rest = poses.reaching(body, targets[0])
    mink = Mink(rest.linkage, ends)
    posture = mink.coordinates(rest.linkage)[0]

    def ours(options: dict[str, Any], problem: Problem, goals: Array) -> Callable[[], float]:
        moved = tuple(replace(goal, target=target[None]) for goal, target in zip(problem.goals, goals, strict=True))
        solved, pose = solve(problem.changed(goals=moved), **options)
        return lambda: poses.misses(solved, solved.posed(pose)).max()

    solvers = {
        "Footwork, limits only": partial(
            ours, {"steps": 5, "tolerance": 1e-3 / body.size}, rest.changed(rules=NEAREST_POSE)
        ),
        "Footwork, all body rules": partial(ours, {}, rest),
        "Footwork, CCD alone": partial(ours, {"steps": 25, "tolerance": 1e-3 / body.size}, rest.changed(ccd_only=True)),
        "mink": lambda goals: partial(float, mink.solve(posture, goals, cold=True)),
    }
    compare(solvers, targets)
    for title, name in (("Blender's standard IK", "LEGACY"), ("Blender's iTaSC", "ITASC")):
        peer = BlenderIK(rest.linkage, ends, name)
        compare({title: lambda goals, peer=peer: partial(float, peer.solve(goals))}, targets)


def compare(solvers: dict[str, Any], targets: Array) -> None:
    """Each solver returns a function that gives its worst miss, which is not timed."""
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in solvers}
    for goals in targets:
        for name, solver in solvers.items():
            times = []
            for _ in range(3 if name in ("mink", "Footwork, limits only") else 1):  # a warm cache for the close pair
                start = time.perf_counter()
                miss = solver(goals)
                times.append(time.perf_counter() - start)
            results[name].append((min(times), miss()))
    for name, found in results.items():
        times, misses = np.transpose(found)
        row(
            name,
            f"{100 * np.mean(misses < 1e-3):.1f}% within 1 mm",
            f"median {1e3 * np.median(times):.2f} ms",
            f"mean {1e3 * times.mean():.2f} ms",
        )


def long_bake() -> None:
    """A looped shift of weight, with both hands and both feet pinned to a swaying ladder."""
    scene, (rig, names) = stage.fresh_scene(), stage.load_character("human-female")
    stage.key(rig.pose.bones["pelvis"], "location", {1: (0, 0, 0), 25: (0.03, -0.05, 0), 50: (0, 0, 0)})
    stage.play(rig, rig.animation_data.action.name)
    ladder = stage.empty("Ladder")
    ladder.driver_add("location", 0).driver.expression = "0.15 * sin(frame / 14)"
    ladder.driver_add("rotation_euler", 2).driver.expression = "0.3 * sin(frame / 23)"
    holds = {2: (0.12, -0.2, 0.2), 7: (-0.12, -0.2, 0.45), 4: (0.2, -0.35, 1.55), 9: (-0.2, -0.35, 1.3)}
    for at, place in holds.items():
        api.add_pin(rig, names[at], ladder, in_place=True).handle.location = place
    rig.footwork.rules.ease = 0

    rigging = read_rigging(rig, scene)
    pinning = read_pinning(rig, rigging)
    recorder, handles = Recorder(rig, scene, pinning.bones()), [pin.handle for pin in rig.footwork.pins]
    for frame in range(1, FRAMES + 1):
        scene.frame_set(frame)
        recorder.add(rig, handles, bpy.context.evaluated_depsgraph_get())
    problem, _ = pinning.problem(recorder.finish(), FlatGround(), np.ones(FRAMES), 30)
    mink = Mink(problem.linkage, [goal.bone for goal in problem.goals])
    postures, targets = mink.coordinates(problem.linkage), np.stack([goal.target for goal in problem.goals], axis=1)

    def peer() -> float:
        return max(mink.solve(postures[frame], targets[frame], cold=not frame) for frame in range(FRAMES))

    def ours(problem: Problem) -> float:
        pose = hold(problem, 30)[1]
        return poses.misses(problem, problem.posed(pose)).max()

    plain = problem.changed(rules=NEAREST_POSE)
    assert max(peer(), ours(problem), ours(plain)) < 1e-3
    rounds = [
        [seconds(each, 1) for each in (peer, partial(hold, plain, 30), partial(hold, problem, 30))] for _ in range(9)
    ]
    theirs, *own = np.median(rounds, axis=0)
    row("mink, frame by frame", f"{1e3 * theirs:.0f} ms")
    for title, took in zip(("limits only", "all body rules"), own, strict=True):
        row(f"Footwork, {title}", f"{1e3 * took:.0f} ms", f"{theirs / took:.1f} x mink's speed", "5 x")
    took = seconds(lambda: api.bake_pins(rig, 1, FRAMES), 3)
    miss = judge.pin_misses(rig, range(1, FRAMES + 1))[0].max()
    row("Bake Pins, with reading and keying", f"{1e3 * took:.0f} ms", f"pins within {1e3 * miss:.2f} mm")


def drag_steps() -> None:
    for bone, radius in (("pelvis", 0.12), ("hand_r", 0.4)):
        stage.fresh_scene()
        rig, held = stage.load_character("human-female")[0], ["foot_l", "foot_r", "hand_l"]
        api.add_pins(rig, held, rotation=True)
        dragger, times, places = api.Dragger(rig, bone), [], [judge.now(rig, held)]
        for angle in np.linspace(0, 2 * np.pi, 500):
            point = dragger.start + Vector((np.sin(angle), np.cos(2 * angle) - 1, np.cos(angle) - 1)) * radius
            times.append(seconds(partial(dragger.move, rig, point), 1))
            places.append(judge.now(rig, held))
        cost = f"median {1e3 * statistics.median(times):.1f} ms, 95% within {1e3 * np.quantile(times, 0.95):.1f} ms"
        row(
            f"A drag step on {bone}",
            cost,
            f"pins within {1e3 * judge.farthest(np.array(places), places[0]):.3f} mm",
            "8 ms",
        )


def planting() -> None:
    for speed in (0.9, 1.0, 1.1):
        stage.fresh_scene()
        (rig, names), frames, cells = stage.carried_walk_loop(speed), range(1, 121), []
        for is_planted in (False, True):
            if is_planted:
                api.plant_feet(rig, frames[0], frames[-1])
            take = judge.record(rig, names, frames)
            feet, peak = judge.measure().feet(take), judge.measure().peak_acceleration(take)
            cells.append(
                " / ".join(f"{feet[name + '_mm']:.1f}" for name in ("slide", "sink", "hover")) + f" / {peak:.0f}"
            )
        row(f"{speed} m/s", *cells)


def main() -> None:
    print("\nA cold solve of 200 random poses")
    scene = stage.fresh_scene()
    cold_solves(read_rigging(stage.load_character("human-female")[0], scene).body)
    print(f"\n{FRAMES} frames")
    long_bake()
    print()
    drag_steps()
    print("\nWalk_Loop before and after Plant Feet")
    planting()


run(main)
