"""The `footwork` command."""

import argparse
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any, TextIO

from .solvers.errors import FootworkError

_SHOTS = (
    "visit",
    "cafe",
    "footprints",
    "climb",
    "maze",
    "course",
    "crowd",
    "fetch",
    "stunt",
    "fall",
    "idle",
    "creature",
)
# Debian and Ubuntu packages for the libraries that the bpy wheel needs and does not bring.
_PACKAGES = {
    "libX11": "libx11-6",
    "libXi": "libxi6",
    "libXfixes": "libxfixes3",
    "libXrender": "libxrender1",
    "libXxf86vm": "libxxf86vm1",
    "libXext": "libxext6",
    "libXt": "libxt6",
    "libxkbcommon": "libxkbcommon0",
    "libSM": "libsm6",
    "libICE": "libice6",
    "libGL": "libgl1",
}


def explain_import_error(error: ImportError) -> str:
    if missing := re.search(r"(lib[\w+-]+)\.so[.\d]*", str(error)):
        package = _PACKAGES.get(missing[1])
        cure = f"install it (Debian and Ubuntu: apt install {package})" if package else "install it"
        return f"Blender needs the system library {missing[0]}; {cure}."
    return f"Blender's Python module cannot be loaded ({error}); install Footwork with Python 3.11 or 3.13."


def start_blender() -> None:
    try:
        import bpy
    except ImportError as error:
        raise FootworkError(explain_import_error(error)) from None
    from . import register

    bpy.ops.wm.read_factory_settings(use_empty=True)
    register()


def _file_command(commands: Any, name: str, suffix: str, purpose: str) -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = commands.add_parser(name, help=purpose, description=purpose)
    command.add_argument("file", type=Path, help="the .blend")
    command.add_argument("-o", "--output", type=Path, help=f"where to save it (default: NAME-{suffix}.blend beside it)")
    command.add_argument("--overwrite", action="store_true", help="save over the file itself")
    command.add_argument(
        "--scheduler", default="", metavar="ADDRESS", help="a Dask cluster that you trust, for physics"
    )
    command.set_defaults(suffix=suffix)
    return command


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="footwork", description="Footwork without a window.")
    commands = parser.add_subparsers(dest="command", required=True)
    demo = commands.add_parser("demo", help="make a shot with the mannequin, and render it")
    demo.add_argument("shot", nargs="?", default=_SHOTS[0], choices=_SHOTS, help="which shot to make")
    demo.add_argument("-o", "--output", type=Path, default=Path("footwork-demo"), help="folder (default: %(default)s)")
    demo.add_argument("--no-video", action="store_true", help="write only the .blend and the strip")
    _file_command(commands, "bake", "baked", "solve again all that a saved shot holds")
    simulate = _file_command(commands, "simulate", "physical", "run Make Physical on a saved shot, as its panel is set")
    simulate.add_argument("--rig", help="the armature's name (default: the active or the only one)")
    simulate.add_argument("--frames", type=int, nargs=2, metavar=("START", "END"), help="default: as in the panel")
    simulate.add_argument("--seed", type=int, help="default: as in the panel")
    return parser


def _dispatch(arguments: argparse.Namespace, paths: TextIO) -> int:
    if arguments.command == "demo":
        from .demo.run import run_demo

        run_demo(arguments.shot, arguments.output, video=not arguments.no_video)
        return 0
    from .api import files

    beside = arguments.file.parent / f"{arguments.file.stem}-{arguments.suffix}.blend"
    output = arguments.output or (arguments.file if arguments.overwrite else beside)
    files.open_shot(arguments.file, output, arguments.overwrite)
    if arguments.command == "bake":
        solved = files.solve_shot(arguments.scheduler)
        said, has_fallen = solved.lines + solved.notes, bool(solved.fallen)
    else:
        result = files.simulate_shot(arguments.rig, arguments.frames, arguments.seed, arguments.scheduler)
        said, has_fallen = result.notes, result.lost_frame is not None
    files.save_shot(output)
    for line in said:
        print(f"footwork: {line}", file=sys.stderr)
    print(output, file=paths, flush=True)
    return 3 if has_fallen else 0


def _run(arguments: argparse.Namespace) -> int:
    paths = sys.stdout
    if arguments.command != "demo":  # Blender writes to standard output too, and from C
        paths = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
        os.dup2(2, 1)
    try:
        start_blender()
        return _dispatch(arguments, paths)
    except FootworkError as error:
        print(f"footwork: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        return 1


def main() -> None:
    status = _run(_parser().parse_args())
    # bpy can hang while Python shuts down.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
