"""Sets up the locked environment if need be, and runs a task in it. It needs nothing but Python 3.8 or newer.

    python tools/dev.py demo            the demo, into footwork-demo/
    python tools/dev.py test            the tests; further arguments go to pytest
    python tools/dev.py zip             the extension, into dist/. `--platform all` builds every zip
    python tools/dev.py lint            ruff and mypy
    python tools/dev.py bench NAME      benchmarks/NAME.py, with the peers that it is measured against
    python tools/dev.py run COMMAND     anything else

FOOTWORK_PYTHON=3.13 chooses Blender 5.2 instead of 4.5.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = "Scripts" if os.name == "nt" else "bin"
TASKS = {
    "demo": ["footwork", "demo"],
    "test": ["pytest", "-n", "2", "--dist", "worksteal"],
    "zip": ["python", str(ROOT / "tools" / "build_extension.py")],
    "run": [],
}


def find_uv() -> str:
    """A private copy, so that the version is known and nothing is installed system-wide."""
    home = ROOT / ".venv-uv"
    if not shutil.which("uv", path=str(home / BIN)):
        print("Installing uv", file=sys.stderr)
        venv.create(home, with_pip=True)
        subprocess.run([str(home / BIN / "python"), "-m", "pip", "install", "--quiet", "uv>=0.9,<1"], check=True)
    return str(home / BIN / "uv")


def interpreter(version: str) -> str:
    """uv finds or downloads a Python, but does not see one that pyenv has installed and not selected."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    return str(next(iter(sorted(pyenv.glob(f"versions/{version}.*/bin/python"))), version))


def prepare(version: str, with_peers: bool) -> dict[str, str]:
    """Returns the variables that put the environment first on the path."""
    uv, home = find_uv(), ROOT / f".venv-{version}{'-bench' * with_peers}"
    variables = {**os.environ, "UV_PROJECT_ENVIRONMENT": str(home)}
    wanted = (ROOT / "uv.lock").read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    stamp = home / "synced"  # uv would reinstall bpy on every run
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing Blender and the other packages for Python {version}", file=sys.stderr)
        sync = [uv, "sync", "--quiet", "--locked", "--python", interpreter(version)]
        sync += ["--group", "benchmarks"] * with_peers
        subprocess.run(sync, cwd=ROOT, env=variables, check=True)
        stamp.write_bytes(wanted)
    variables["PATH"] = os.pathsep.join([str(home / BIN), os.environ.get("PATH", ""), str(Path(uv).parent)])
    del variables["UV_PROJECT_ENVIRONMENT"]
    return variables


def run(command: list[str], variables: dict[str, str], folder: Path | None = None) -> None:
    program = shutil.which(command[0], path=variables["PATH"]) or command[0]
    subprocess.run([program, *command[1:]], env=variables, cwd=folder, check=True)


def lint(variables: dict[str, str]) -> None:
    run(["ruff", "check", "."], variables, ROOT)
    run(["ruff", "format", "--check", "."], variables, ROOT)
    with tempfile.TemporaryDirectory() as folder:
        # mypy takes the package's name from its folder.
        skipped = shutil.ignore_patterns(".*", "__pycache__", "tests", "benchmarks", "build", "dist", "footwork-demo")
        shutil.copytree(ROOT, Path(folder) / "footwork", ignore=skipped)
        options = ["--config-file", str(ROOT / "pyproject.toml"), "--cache-dir", str(ROOT / ".mypy_cache")]
        run(["mypy", *options, "-p", "footwork"], variables, Path(folder))


def main() -> None:
    task, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    if task not in (*TASKS, "lint", "bench") or (task in ("run", "bench") and not arguments):
        sys.exit(__doc__)
    try:
        variables = prepare(os.environ.get("FOOTWORK_PYTHON", "3.11"), with_peers=task == "bench")
        if task == "test":  # the two workers already fill two cores
            variables["OPENBLAS_NUM_THREADS"] = "1"
        if task == "lint":
            lint(variables)
        elif task == "bench":
            run(["python", str(ROOT / "benchmarks" / f"{arguments[0]}.py")], variables)
        else:
            run(TASKS[task] + arguments, variables, ROOT if task == "test" else None)
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)


if __name__ == "__main__":
    main()
