"""Many captures into named actions: python tools/dev.py bench retargeting"""

import os
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from common import row, run
from footwork import api
from footwork.scene import clip_files
from footwork.scene.keys.actions import curves_of
from support import rooms, stage

COUNT = int(os.environ.get("FOOTWORK_CLIPS", "100"))
KEY_BYTES = 72  # Blender's BezTriple
FOLDERS = "locomotion-accad", "locomotion-cmu16", "behaviours-accad", "behaviours-cmu"
importing = np.zeros(2)  # what Blender's importers have taken of `clocks`


def clocks() -> Any:
    """The seconds on the wall, and those of this process's own work, which other programs do not add to."""
    return np.array([time.perf_counter(), time.process_time()])


def timed_import(path: Path, plain: Any = clip_files.run_importer) -> None:
    start = clocks()
    plain(path)
    importing[:] += clocks() - start


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measured(rig: Any, files: list[Path]) -> None:
    importing[:] = 0.0
    start = clocks()
    result = api.retarget_all(rig, files)
    spent = clocks() - start - importing
    assert len(result.actions) == len(files), result.notes
    played = sum(action.frame_range[1] - action.frame_range[0] for action in result.actions) / 30
    keys = sum(len(curve.keyframe_points) for action in result.actions for curve in curves_of(action))
    row(len(files), played, importing[0], *(played / spent), round(megabytes()), round(keys * KEY_BYTES / 1e6))
    bpy.data.batch_remove(result.actions)


def main() -> None:
    clip_files.run_importer = timed_import
    stage.fresh_scene()
    rig, _ = rooms.at_rest("human-female")
    files = [path for name in FOLDERS for path in sorted(stage.shared(f"data/mocap/{name}").iterdir())]
    files = [files[at * len(files) // COUNT] for at in range(COUNT)]
    bpy.data.batch_remove(api.retarget_all(rig, files[:1]).actions)
    row("Clips", "Motion, s", "Importer, s", "Times real time", "By Blender's own work", "MB", "MB of keys")
    measured(rig, files[::10])
    measured(rig, files)


if __name__ == "__main__":
    run(main)
