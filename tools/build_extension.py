"""Builds and validates the extension zip, with the wheels that the lock file names."""

import argparse
import hashlib
import importlib.util
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import urllib.request
from pathlib import Path

from packaging.markers import Marker

ROOT = Path(__file__).resolve().parents[1]
BUNDLED = ("scipy", "shapely", "pybullet", "pybullet-arm64", "threadpoolctl")  # Blender brings numpy
PYTHONS = {"3.11": "blender4.2-5.0", "3.13": "blender5.1-and-later"}  # a zip for both would be over 200 MB
PLATFORMS = {
    "linux-x64": ("linux", r"manylinux.*_x86_64"),
    "windows-x64": ("win32", r"win_amd64"),
    "macos-arm64": ("darwin", r"macosx_.*_(arm64|universal2)"),
}
NOT_IN_BLENDER = ("footwork.demo", "cli.py")


def locked_wheels(python: str, target: str) -> list[dict[str, str]]:
    """Of several macOS wheels, the one for the oldest system."""
    packages = tomllib.loads((ROOT / "uv.lock").read_text(encoding="utf-8"))["package"]
    (system, pattern), tag, found = PLATFORMS[target], "cp" + python.replace(".", ""), []
    facts = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": system}
    for needed in next(package for package in packages if package["name"] == "footwork")["dependencies"]:
        if needed["name"] in BUNDLED and ("marker" not in needed or Marker(needed["marker"]).evaluate(facts)):
            named = (each for each in packages if each["name"] == needed["name"])
            package = next(each for each in named if needed.get("version") in (None, each["version"]))
            fitting = [
                wheel for wheel in package["wheels"] if re.search(f"-{tag}-{tag}-{pattern}|-py3-none-any", wheel["url"])
            ]
            found.append(min(fitting, key=lambda wheel: wheel["url"].rsplit("/", 1)[1]))
    return found


def fetch(wheel: dict[str, str]) -> Path:
    path = ROOT / "build" / "wheels" / wheel["url"].rsplit("/", 1)[1]
    if not path.exists() or _digest(path.read_bytes()) != wheel["hash"]:
        print(f"Downloading {path.name}", file=sys.stderr)
        with urllib.request.urlopen(wheel["url"], timeout=120) as response:
            content = response.read()
        if _digest(content) != wheel["hash"]:
            sys.exit(f"{path.name} does not match its hash in uv.lock; try again.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return path


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def stage_source(folder: Path) -> None:
    """Copies the Python files that run inside Blender, and the licence."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    for package in set(project["tool"]["setuptools"]["packages"]) - set(NOT_IN_BLENDER):
        relative = Path(*package.split(".")[1:])
        (folder / relative).mkdir(parents=True, exist_ok=True)
        for source in (ROOT / relative).glob("*.py"):
            if source.name not in NOT_IN_BLENDER:
                shutil.copy(source, folder / relative)
    for name in ("LICENSE", "blender_manifest.toml"):
        shutil.copy(ROOT / name, folder)


def blender_ext(*arguments: str | Path) -> None:
    """Blender's own packer, which ships inside bpy and runs without it."""
    spec = importlib.util.find_spec("bpy")
    if spec is None or spec.origin is None:
        sys.exit("bpy is not installed; run this as: python tools/dev.py zip")
    tool = next(Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, tool, *arguments], check=True, stdout=sys.stderr)


def build(target: str, python: str, output: Path) -> Path:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        stage_source(folder)
        (folder / "wheels").mkdir()
        wheels = list(map(fetch, locked_wheels(python, target)))
        for wheel in wheels:
            shutil.copy(wheel, folder / "wheels")
        manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
        added = f"platforms = {json.dumps([target])}\nwheels = {json.dumps([f'./wheels/{w.name}' for w in wheels])}\n"
        added += 'blender_version_max = "5.1.0"\n' * (python == "3.11")
        (folder / "blender_manifest.toml").write_text(added + manifest, encoding="utf-8")
        path = output / f"footwork-{tomllib.loads(manifest)['version']}-{target}-{PYTHONS[python]}.zip"
        output.mkdir(parents=True, exist_ok=True)
        blender_ext("build", "--source-dir", folder, "--output-filepath", path)
    blender_ext("validate", path)
    return path


def main() -> None:
    here = {"Linux": "linux-x64", "Windows": "windows-x64", "Darwin": "macos-arm64"}.get(platform.system(), "all")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=[*PLATFORMS, "all"], default=here)
    parser.add_argument("--python", choices=[*PYTHONS, "all"], default="all", help="the one that Blender has")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    for target in PLATFORMS if arguments.platform == "all" else [arguments.platform]:
        for python in PYTHONS if arguments.python == "all" else [arguments.python]:
            print(build(target, python, arguments.output.resolve()))


if __name__ == "__main__":
    main()
