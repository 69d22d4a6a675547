"""Imports run one way: operators and panels, api, scene, solvers."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def imported(path):
    """The top-level packages that a file imports, with Footwork's own as footwork.NAME."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]
        elif isinstance(node, ast.ImportFrom):
            yield (
                "footwork."
                + [*package[: len(package) - node.level + 1], *(node.module or node.names[0].name).split(".")][0]
            )


def imports_of(folder):
    return {name for path in (ROOT / folder).rglob("*.py") for name in imported(path)} - sys.stdlib_module_names


def test_solvers_know_nothing_of_blender():
    assert imports_of("solvers") == {
        "numpy",
        "scipy",
        "shapely",
        "pybullet",
        "distributed",
        "threadpoolctl",
        "footwork.solvers",
    }
    script = "import sys, footwork.cli, footwork.solvers.footprints.solve; sys.exit('bpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_enabling_loads_no_scipy():
    script = "import os, sys, bpy, footwork; footwork.register(); os._exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_nothing_below_imports_the_interface():
    assert not (imports_of("scene") | imports_of("api")) & {"footwork.operators", "footwork.panels", "footwork.demo"}


def test_every_package_is_listed_for_the_wheel():
    folders = [path.parent.relative_to(ROOT).parts for path in ROOT.glob("[a-z]*/**/__init__.py")]
    found = {".".join(["footwork", *parts]) for parts in folders if parts[0] not in ("tests", "build")}
    assert found | {"footwork"} == set(PROJECT["tool"]["setuptools"]["packages"])


def test_the_manifest_and_the_wheel_have_one_version():
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"] == PROJECT["project"]["version"]
