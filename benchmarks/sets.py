"""Real sets: terrain, forests and a moving deck, against the released commit: python tools/dev.py bench sets."""

import statistics

import bpy
from common import on_release, row, run, seconds
from footwork import api
from hill_walk import on_hills, walk_seconds
from support import landscapes, rides, stage, takes


def in_forest(count: int, kind: str) -> float:
    times = []
    for turn in range(4):
        stage.fresh_scene()
        landscapes.forest(count + turn, kind)
        times.append(walk_seconds((4, 0, 0)))
    return statistics.median(times[1:])


def again() -> None:
    """On the scene that the last walk left."""
    rig = bpy.data.objects["Mannequin"]
    rig.footwork.goal.location.y += 0.5
    frames = takes.frames_of(rig)
    row("To a moved goal", seconds(lambda: api.solve_take(rig), 1))
    row("Check Motion", seconds(lambda: api.check_motion(rig, frames[0], frames[-1]), 1))


def on_deck() -> None:
    stage.fresh_scene().frame_end = 200
    rig, names = stage.load_character("human-female")
    deck = rides.deck()
    rides.attach(goal := stage.empty("Goal", (3, 1, 0)), deck)
    api.add_beat(rig, "GO", target=goal)
    api.solve_take(rig)
    row("On a deck", *(f"{name} {value:.1f}" for name, value in rides.contacts(rig, names, [deck]).items()))


def main() -> None:
    row("20,000 triangles on the released commit", float(on_release("hill_walk.py")))
    small, large = on_hills(20_000), on_hills(1_500_000)
    row("20,000 triangles", small, "1.5 million", large, "Ratio", large / small)
    again()
    for kind in ("nodes", "collections", "objects"):
        few, many = in_forest(100, kind), in_forest(10_000, kind)
        row(f"100 trees as {kind}", few, "10,000", many, "Ratio", many / few)
    on_deck()


run(main)
