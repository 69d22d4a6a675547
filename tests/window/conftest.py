"""Runs a scenario in a real Blender window, on a virtual screen, with Footwork installed from its zip.

The Blender is the one that tools/install_window.sh installs, or else the program named by FOOTWORK_BLENDER, whose
Python is FOOTWORK_BLENDER_PYTHON. Screenshots and the shots' files go to FOOTWORK_SCREENSHOTS, if it is set.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from PIL import ImageGrab

CHECKOUT = Path(__file__).parents[2]
SHARED = CHECKOUT.parent / "shared"
SAMPLES = (
    "tools/measure.py",
    "data/rigs/human-female.glb",
    "data/mocap/contact/127_23.bvh",
    "data/mocap/locomotion-cmu16/16_15.bvh",
    "data/mocap/locomotion-cmu16/16_35.bvh",
)
OWN, KEPT = os.environ.get("FOOTWORK_BLENDER"), os.environ.get("FOOTWORK_SCREENSHOTS")
ROOT = Path(os.environ.get("FOOTWORK_WINDOW_ROOT", "/var/cache/footwork-blender-window"))
SIZE = (1500, 900)


@pytest.fixture(scope="session")
def display():
    if not shutil.which("Xvfb") or not (OWN or (ROOT / "usr/bin/blender").exists()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs tools/install_window.sh")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{SIZE[0]}x{SIZE[1]}x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def _inside(path):
    return path if OWN else "/" / path.relative_to(ROOT)


def _blender(home, *arguments, **variables):
    """The arguments of `subprocess.Popen`."""
    program = [OWN] if OWN else [shutil.which("chroot"), ROOT, "/usr/bin/blender"]
    variables |= {"HOME": str(_inside(home)), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "LP_NUM_THREADS": "1"}
    return {"args": [*program, *map(str, arguments)], "env": variables}


@pytest.fixture(scope="session")
def home(display):
    """A user's folder with the extension installed. Beside it are the scenarios and the samples that they read."""
    with tempfile.TemporaryDirectory(dir=None if OWN else ROOT / "tmp") as temporary:
        folder, python = Path(temporary), os.environ.get("FOOTWORK_BLENDER_PYTHON", "3.13")
        build = [sys.executable, CHECKOUT / "tools/build_extension.py", "--python", python, "-o", folder]
        archive = Path(subprocess.run(build, capture_output=True, text=True, check=True).stdout.strip())
        install = "--command", "extension", "install-file", "-r", "user_default", "--enable", _inside(archive)
        subprocess.run(**_blender(folder, *install), check=True, capture_output=True)
        archive.unlink()
        for part in ("demo", "tests/support", "tests/window"):
            shutil.copytree(CHECKOUT / part, folder / "extras" / part)
        for sample in (sample for sample in SAMPLES if (SHARED / sample).exists()):
            (folder / "shared" / sample).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SHARED / sample, folder / "shared" / sample)
        yield folder


@pytest.fixture
def in_window(display, home):
    """Runs a generator of scenarios/, and returns the screenshots that it asked for, by name."""

    def run(scenario, *options):
        driver, log = home / "extras/tests/window/driver.py", home / "log"
        arguments = "--enable-event-simulate", "-p", 0, 0, *SIZE, "-P", _inside(driver), "--", scenario, *options
        with log.open("w") as stream:
            blender = subprocess.Popen(**_blender(home, *arguments, DISPLAY=display), stdout=stream, stderr=stream)
            try:
                shots = _serve_screenshots(blender, home, display)
            finally:
                blender.kill()
                blender.wait()
        for saved in home.glob("*.blend") if KEPT else ():
            shutil.move(saved, Path(KEPT) / saved.name)
        print(output := log.read_text())
        assert "SCENARIO PASSED" in output and "Traceback" not in output
        return shots

    return run


def _serve_screenshots(blender, folder, display):
    shots, deadline, request = {}, time.monotonic() + 900, folder / "screenshot"
    while blender.poll() is None and time.monotonic() < deadline:
        if request.exists() and (name := request.read_text()):
            shots[name] = ImageGrab.grab(xdisplay=display)
            if KEPT:
                shots[name].save(Path(KEPT) / f"{name}.png")
            request.unlink()
        time.sleep(0.05)
    return shots
