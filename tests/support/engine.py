"""What is not Blender makes of an exported file: the Khronos validator, and three.js as the player."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

HOME = Path(__file__).resolve().parents[1] / "engine"
FROM_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def opened(path, rate=30):
    """Has "errors", "parents" by bone, "facts", and by clip the (frame, bone, xyz) joints and the skin, with Z up."""
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Node and npm")
    if not (HOME / "node_modules").exists():
        subprocess.run(["npm", "install", "--no-package-lock", "--silent"], cwd=HOME, check=True)
    done = subprocess.run(["node", HOME / "play.mjs", path, str(rate)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    found = json.loads(done.stdout.splitlines()[-1])
    for clip in found["clips"].values():
        for name in ("joints", "skin"):
            clip[name] = np.array(clip[name]) @ FROM_Y_UP.T if np.size(clip[name]) else np.zeros((0, 3))
    return found
