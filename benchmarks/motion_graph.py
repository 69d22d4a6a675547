"""Building the motion graph and planning on it, on human-female: python tools/dev.py bench motion_graph"""

import resource
import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from common import row, run, seconds
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.solvers.footprints.prints import Gait
from footwork.solvers.footprints.style import Style
from footwork.solvers.motion.track import Track, as_places
from footwork.solvers.motion_graph.graph import Graph
from footwork.solvers.motion_graph.guide import Guide, Walls
from footwork.solvers.motion_graph.library import Entry, Library
from footwork.solvers.motion_graph.openings import Ending
from footwork.solvers.motion_graph.search import Effort, Search
from footwork.solvers.retarget.clip import Clip
from support import clips, rooms, stage

RATE = 30.0
PATIENCE = 30.0  # seconds; an unlimited search of the whole route fills the memory before it ends


def graph_of(entries: list[Entry], character: Any) -> Graph:
    return Library(entries).graph(character, Style(), RATE, Gait.WALK, 0.0, lambda share: None)


def retimed(entry: Entry, factor: float) -> Entry:
    """So that the copies in a large library are not the same frames."""
    clip: Clip = replace(entry.clip, motion=replace(entry.clip.motion, rate=entry.clip.motion.rate * factor))
    return Entry.labelled(entry.name, clip)


def building(entries: list[Entry], character: Any) -> None:
    tenfold = [retimed(entry, factor) for factor in np.linspace(0.9, 1.1, 10) for entry in entries]
    for library, repeats, target in ((entries, 3, "10 s"), (tenfold, 1, "2 GB")):
        made: list[Graph] = []
        took = seconds(lambda library=library, made=made: made.append(graph_of(library, character)), repeats)
        size = f"{sum(map(len, made[0].takes)):,} frames with mirrors, {len(made[0].edges):,} edges"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        row(f"{len(library)} clips", size, f"{took:.1f} s", f"{peak:.2f} GB at most, Blender included", target)


def zigzag(rig: Any) -> None:
    """Six walls, each of which the route must go round."""
    for wall in range(6):
        add_obstacle("Wall", (2.7 + 5.4 * wall, 17.7 * (-1) ** wall), (0.2, 40, 2))
    for y in (-8, 8):
        add_obstacle("Side", (16, y), (60, 0.2, 2))
    api.place_goal(rig, (34, 0, 0), 0.0)


def give_up_at(deadline: float, share: float) -> None:
    if time.perf_counter() > deadline:
        raise TimeoutError


def planning(rig: Any, graph: Graph) -> None:
    way = api.find_route(rig)
    line = as_places(way.lines[0])
    guide, walls = Guide(line, 0.05), Walls(way.area.mesh, line, 3.0)
    print(f"\n{guide.length:.1f} m with {rooms.turns(way)} corners")
    start = Track(line[0], -np.pi / 2)

    def searched(effort: Effort) -> tuple[float, str]:
        """The median seconds, and a description."""
        searches = [Search(graph, Gait.WALK, 0.0, guide, walls, effort) for _ in range(5)]
        waiting = iter(searches)

        def search() -> None:
            assert next(waiting).run(
                start, line[-1], Ending(0.0), None, partial(give_up_at, time.perf_counter() + PATIENCE)
            )

        try:
            took = seconds(search)
        except TimeoutError:
            return PATIENCE, f"unfinished after {PATIENCE:.0f} s and {searches[0].expanded:,} states"
        return took, f"{took:.2f} s, {searches[0].expanded:,} states"

    row("", "Hybrid", "A* over the whole route", "Ratio", "Target")
    for title, breadth in (("No limit on breadth", 0), ("With Walk To's limit on breadth", Effort().breadth)):
        hybrid, whole = (searched(Effort(breadth, searches_all=each)) for each in (False, True))
        row(title, hybrid[1], whole[1], f"{'over ' * (whole[0] == PATIENCE)}{whole[0] / hybrid[0]:.1f}", "10")

    def walk() -> float:
        if rig.footwork.beats:  # or nothing would be stale
            api.remove_beat(rig, 0)
            api.place_goal(rig, (34, 0, 0), 0.0)
        bake = api.walk_to(rig, 1)
        return (bake.frame_end - bake.frame_start) / RATE

    for title, took in (("with the graph to build", seconds(walk, 1)), ("again", seconds(walk))):
        row(f"Walk To, {title}", f"{took:.2f} s", f"{walk() / took:.0f} x real time", "20 x")


def main() -> None:
    stage.fresh_scene()
    rig, names = rooms.at_rest("human-female")[0], clips.folder("locomotion-cmu16")
    character, entries = api.setup_character(rig), list(map(clips.entry, names))
    building(entries, character)
    clips.give(rig, names)
    zigzag(rig)
    planning(rig, graph_of(entries, character))


run(main)
