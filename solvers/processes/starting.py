"""Starts a module of the solvers as a process.

`multiprocessing` cannot start one from an installed extension, so these are plain processes on pipes. Each ends by
itself when its input closes, which is why none outlives Blender, even one that crashes.
"""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO

_ROOT = Path(__file__).parents[2]
_PACKAGES = ("numpy", "scipy", "pybullet")  # whose folders hold all the others too


def start(module: str, *arguments: str, **variables: str) -> subprocess.Popen[bytes]:
    """Runs `solvers.<module>`. Like Blender, it ignores the user's PYTHONHOME, PYTHONPATH and their kin."""
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("PYTHON")}
    return subprocess.Popen(
        [sys.executable, "-s", "-m", f"solvers.{module}", *arguments],
        cwd=_ROOT,
        env=inherited | variables | {"PYTHONPATH": os.pathsep.join([str(_ROOT), *_package_folders()])},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _package_folders() -> list[str]:
    """In the order of this process's own search, so that both find the same copy of each package."""
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    folders = {Path(spec.origin).parents[bool(spec.submodule_search_locations)] for spec in specs if spec.origin}
    searched = [folder for folder in map(Path, sys.path) if folder in folders]
    return [str(folder) for folder in dict.fromkeys([*searched, *folders])]


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Returns a started process's input and output, and hides both from its libraries, since pybullet prints."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes
