"""Many captures into named actions: python tools/dev.py bench retargeting"""

import os
import time
from pathlib import Path
from typing import Any

import bpy
from common import row, run
from footwork import api
from footwork.scene import clip_files
from support import rooms, stage

COUNT = int(os.environ.get("FOOTWORK_CLIPS", "100"))
FOLDERS = "locomotion-accad", "locomotion-cmu16", "behaviours-accad", "behaviours-cmu"
importing = [0.0]  # seconds that Blender's importers have taken


def timed_import(path: Path, plain: Any = clip_files.run_importer) -> None:
    start = time.perf_counter()
    plain(path)
    importing[0] += time.perf_counter() - start


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measured(rig: Any, files: list[Path]) -> None:
    """The memory is what the process has once the actions are deleted again, so that only a leak shows."""
    importing[0] = 0.0
    start = time.perf_counter()
    result = api.retarget_all(rig, files)
    spent = time.perf_counter() - start - importing[0]
    assert len(result.actions) == len(files), result.notes
    played = sum(action.frame_range[1] - action.frame_range[0] for action in result.actions) / 30
    with_actions = megabytes()
    bpy.data.batch_remove(result.actions)
    row(len(files), played, importing[0], spent, played / spent, round(with_actions), round(megabytes()))


def main() -> None:
    clip_files.run_importer = timed_import
    stage.fresh_scene()
    rig, _ = rooms.at_rest("human-female")
    files = [path for name in FOLDERS for path in sorted(stage.shared(f"data/mocap/{name}").iterdir())]
    files = [files[at * len(files) // COUNT] for at in range(COUNT)]
    bpy.data.batch_remove(api.retarget_all(rig, files[:1]).actions)
    row("Clips", "Seconds of motion", "Importer, s", "The rest, s", "Times real time", "MB", "MB without the actions")
    measured(rig, files[::10])
    measured(rig, files)


if __name__ == "__main__":
    run(main)
