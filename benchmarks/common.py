"""What the benchmarks share: a Blender with Footwork in it, timing, and the table that they print."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from footwork.cli import start_blender

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # the tests' scenes are the benchmarks' too


def seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def run(main: Callable[[], None]) -> None:
    start_blender()
    print(f"Blender {bpy.app.version_string}, {os.cpu_count()} cores")
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy can hang while Python shuts down
