"""Footwork as its users get it: a wheel, a git URL and the extension zip, each away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from footwork import cli
from PIL import Image

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]
BARE = Path(__file__).with_name("in_bare_blender.py")


def run(*command, cwd, **variables):
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def environment(folder, *requirements):
    run("uv", "venv", "--python", sys.executable, "env", cwd=folder)
    run("uv", "pip", "install", "--python", "env", *requirements, cwd=folder)
    return folder / "env" / "bin"


@pytest.fixture
def source(tmp_path):
    """A repository of the files as they are now, so that nothing is built inside the checkout."""
    copy = tmp_path / "source"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=Footwork", "-c", "user.email=footwork@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        run("git", *command, cwd=copy)
    return copy


def assert_strip_shows_a_figure(folder, shot="visit"):
    assert (folder / f"{shot}.blend").stat().st_size > 100_000
    pixels = np.asarray(Image.open(folder / f"{shot}.png").convert("RGB"), dtype=int)
    for tile in np.array_split(pixels, 7, axis=1):
        assert (tile[..., 0] > tile[..., 2] + 40).mean() > 0.02, "no wooden figure"


def test_a_wheel_runs_the_whole_demo(source, tmp_path):
    run("uv", "build", "--wheel", "--python", sys.executable, "-o", tmp_path, cwd=source)
    done = run(environment(tmp_path, *tmp_path.glob("*.whl")) / "footwork", "demo", "-o", "out", cwd=tmp_path)
    assert "Rendering the video: 100%" in done.stderr
    assert_strip_shows_a_figure(tmp_path / "out")
    video = (tmp_path / "out" / "visit.mp4").read_bytes()
    assert video[4:8] == b"ftyp" and b"avc1" in video and len(video) > 100_000
    for shot in cli._SHOTS[1:]:
        run(tmp_path / "env" / "bin" / "footwork", "demo", shot, "--no-video", "-o", "out", cwd=tmp_path)
        assert_strip_shows_a_figure(tmp_path / "out", shot)


def test_a_git_url_runs_the_demo_without_opengl(source, tmp_path):
    program = environment(tmp_path, f"git+{source.as_uri()}") / "footwork"
    done = run(program, "demo", cwd=tmp_path, __EGL_VENDOR_LIBRARY_FILENAMES="/nonexistent")
    assert "No video" in done.stderr
    assert_strip_shows_a_figure(tmp_path / "footwork-demo")


def built(folder, *options):
    script = ROOT / "tools" / "build_extension.py"
    return run(sys.executable, script, *options, "-o", folder, cwd=folder).stdout.splitlines()


def test_there_is_a_zip_with_physics_for_each_platform_and_python(tmp_path):
    archives = built(tmp_path, "--platform", "all")
    assert len(archives) == 6
    listed = run("git", "ls-files", "api", "operators", "panels", "scene", "solvers", "take", cwd=ROOT).stdout
    for archive in archives:
        assert {name for name in listed.splitlines() if name.endswith(".py")} <= set(ZipFile(archive).namelist())
        wheels = " ".join(name for name in ZipFile(archive).namelist() if name.endswith(".whl"))
        assert all(name in wheels for name in ("scipy", "shapely", "pybullet")) and Path(archive).stat().st_size < 200e6


@pytest.mark.parametrize("series", ["4.5", "4.2"] if sys.version_info < (3, 12) else ["5.2", "5.3"])
def test_the_zip_works_in_a_bare_blender(series, tmp_path):
    (archive,), solvers = (
        built(tmp_path, "--python", "{}.{}".format(*sys.version_info)),
        "all" if series in ("4.5", "5.2") else "walk",
    )
    python = environment(tmp_path, f"bpy=={series}.*", *["numpy<2"] * (series < "5")) / "python"
    (user := tmp_path / "user").mkdir()
    variables = {"BLENDER_USER_RESOURCES": str(user), "PYTHONHOME": "/nonexistent"}  # which Blender ignores
    output = run(python, "-I", BARE, archive, solvers, cwd=tmp_path, **variables).stdout
    print(output)
    assert "WALKED" in output, output
    distance, scipy = output.split("WALKED")[1].split()[:2]
    assert float(distance) > 6 and Path(scipy).is_relative_to(user)
    assert len(list(user.rglob("Hero.json"))) == 1
