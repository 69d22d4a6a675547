"""Imports run one way: panels, operators, api, take, scene, solvers."""

import ast
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
# Each imports only those before it.
ORDER = ["solvers", "scene", "take", "api", "operators", "panels", "demo", "cli.py", "__init__.py"]
SOURCES = [path for top in ORDER for path in ([ROOT / top] if "." in top else (ROOT / top).rglob("*.py"))]


@cache
def import_statements(path):
    """At the top of the file or later."""
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Import | ast.ImportFrom)]


def imported(path):
    """The top-level packages that a file imports, with Footwork's own as footwork.NAME."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in import_statements(path):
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


def own_imports(path):
    """The files of Footwork that a file imports."""
    for node in import_statements(path):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                found = (
                    file
                    for each in (base / alias.name, base)
                    for file in (each / "__init__.py", each.with_suffix(".py"))
                )
                yield next(file for file in found if file.exists())


def rank(path):
    return ORDER.index(path.relative_to(ROOT).parts[0])


def test_every_folder_imports_only_those_below_it():
    upward = [(path, other) for path in SOURCES for other in own_imports(path) if rank(other) > rank(path)]
    assert upward == [(ROOT / "cli.py", ROOT / "__init__.py")], "only the command registers the extension"
    assert not any("footwork" in imports_of(folder) for folder in ORDER), "an extension cannot know its own name"
    packages = {name.split(".")[1] for name in PROJECT["tool"]["setuptools"]["packages"] if "." in name}
    assert packages < set(ORDER)


def test_no_files_import_each_other_in_a_circle():
    imports = {path: set(own_imports(path)) for path in SOURCES}
    assert len(list(TopologicalSorter(imports).static_order())) == len(SOURCES)


def test_every_package_is_listed_for_the_wheel():
    folders = [path.parent.relative_to(ROOT).parts for path in ROOT.glob("[a-z]*/**/__init__.py")]
    found = {".".join(["footwork", *parts]) for parts in folders if parts[0] not in ("tests", "build")}
    assert found | {"footwork"} == set(PROJECT["tool"]["setuptools"]["packages"])


def test_the_manifest_and_the_wheel_have_one_version():
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"] == PROJECT["project"]["version"]
