"""What the benchmarks share: a Blender with Footwork in it, timing, and the table that they print."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from footwork.cli import start_blender

ROOT = Path(__file__).parents[1]
RELEASE = "e83baa0"

sys.path.insert(0, str(ROOT / "tests"))  # the tests' scenes are the benchmarks' too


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


def on_release(script: str, *arguments: str) -> str:
    """Runs a script of this folder on the released commit and its tests' scenes. Returns its last line."""
    with tempfile.TemporaryDirectory() as folder:
        old = Path(folder) / "footwork"
        old.mkdir()
        files = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "x"], cwd=old, input=files, check=True)
        (old.parent / "shared").symlink_to(ROOT.parent / "shared")
        command = [sys.executable, "-P", str(Path(__file__).with_name(script)), *arguments]
        variables = os.environ | {"PYTHONPATH": os.pathsep.join([folder, str(old / "tests"), str(old / "benchmarks")])}
        return subprocess.run(command, env=variables, capture_output=True, check=True, text=True).stdout.splitlines()[
            -1
        ]


def run(main: Callable[[], None]) -> None:
    start_blender()
    print(f"Blender {bpy.app.version_string}, {os.cpu_count()} cores")
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy can hang while Python shuts down
