"""Runs a scenario in a real Blender window, on a virtual screen.

The Blender is the program named by FOOTWORK_BLENDER, or else the one that tools/install_window.sh installs.
Screenshots go to FOOTWORK_SCREENSHOTS, if it is set.
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from PIL import ImageGrab

HERE = Path(__file__).parent
ROOT = Path(os.environ.get("FOOTWORK_WINDOW_ROOT", "/var/cache/footwork-blender-window"))
SIZE = (1500, 1000)


@pytest.fixture(scope="session")
def display():
    if not shutil.which("Xvfb") or not (os.environ.get("FOOTWORK_BLENDER") or (ROOT / "usr/bin/blender").exists()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs tools/install_window.sh")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{SIZE[0]}x{SIZE[1]}x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def in_window(display):
    """Runs a generator of scenarios/, and returns the screenshots that it asked for, by name."""
    own = os.environ.get("FOOTWORK_BLENDER")

    def run(scenario):
        with tempfile.TemporaryDirectory(dir=None if own else ROOT / "tmp") as temporary:
            folder = Path(temporary)
            inside = folder if own else "/" / folder.relative_to(ROOT)
            skipped = shutil.ignore_patterns(".*", "__pycache__", "tests", "build", "dist", "docs", "footwork-demo")
            shutil.copytree(HERE.parents[1], folder / "footwork", ignore=skipped)
            shutil.copy(HERE / "driver.py", folder)
            shutil.copytree(HERE / "scenarios", folder / "scenarios")
            command = [own] if own else [shutil.which("chroot"), ROOT, "/usr/bin/blender"]
            command += [
                "--python-use-system-env",
                "--factory-startup",
                "--enable-event-simulate",
                "-p",
                "0",
                "0",
                *map(str, SIZE),
            ]
            command += ["-P", inside / "driver.py", "--", scenario]
            variables = {"DISPLAY": display, "HOME": str(inside), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
            if not own:
                variables["PYTHONPATH"] = "/opt/pybullet"
            with (folder / "log").open("w") as log:
                blender = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
                try:
                    shots = _serve_screenshots(blender, folder, display)
                finally:
                    blender.kill()
                    blender.wait()
            output = (folder / "log").read_text()
            assert "SCENARIO PASSED" in output and "Traceback" not in output, output
            return shots

    return run


def _serve_screenshots(blender, folder, display):
    shots, deadline, request = {}, time.monotonic() + 300, folder / "screenshot"
    while blender.poll() is None and time.monotonic() < deadline:
        if request.exists() and (name := request.read_text()):
            shots[name] = ImageGrab.grab(xdisplay=display)
            if kept := os.environ.get("FOOTWORK_SCREENSHOTS"):
                shots[name].save(Path(kept) / f"{name}.png")
            request.unlink()
        time.sleep(0.05)
    return shots
