"""Opening, solving and saving whole files, for the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ..scene.lookup import active_rig
from ..scene.settings.objects import require_known_format
from ..scene.settings.physics import frame_range
from ..solvers.errors import FootworkError
from ..take.calls import Bake
from ..take.evaluator import Solved
from .common import current_scene
from .passes import simulate
from .takes import solve_again


def open_shot(path: Path, output: Path, overwrites: bool) -> None:
    """Checks first that the result could be saved, since solving may take long. No script in the file is run."""
    if not path.is_file():
        raise FootworkError(f'There is no file "{path}"; check the name.')
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise FootworkError(f'"{output}" is a folder, or is in one that does not exist; name a .blend to write.')
    if output.exists() and output.samefile(path) and not overwrites:
        raise FootworkError(f'"{output}" is the file to be read; name another output, or add --overwrite.')
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=True, use_scripts=False)
    except RuntimeError:
        raise FootworkError(f'"{path}" is no .blend that this Blender can read; save it again from Blender.') from None
    _require_whole(path)
    for obj in list[Any](bpy.data.objects):
        require_known_format(obj)


def _require_whole(path: Path) -> None:
    """What Blender could not read would be left out of the solve, and lost from the saved file."""
    data: Any = bpy.data
    if data.version[:2] > bpy.app.version_file[:2]:
        major, minor = data.version[:2]
        raise FootworkError(
            f'"{path.name}" was saved by Blender {major}.{minor}, which is newer; bake it with that one.'
        )
    for library in data.libraries:
        if missing := next((each for each in library.users_id if each.is_missing), None):
            raise FootworkError(
                f'"{missing.name}" is missing from the linked file "{library.filepath}"; put it back, or link it again.'
            )


def save_shot(output: Path) -> None:
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(output.resolve()), copy=True)
    except RuntimeError:
        raise FootworkError(f'"{output}" cannot be written; check the folder and the free space.') from None


def _chosen_rig(name: str | None) -> Any:
    rigs = [obj for obj in current_scene().objects if obj.type == "ARMATURE" and name in (None, obj.name)]
    if len(rigs) == 1:
        return rigs[0]
    if not rigs:
        called = f' called "{name}"' if name else ""
        raise FootworkError(f"The scene has no armature{called}; check the file.")
    if (rig := active_rig(bpy.context)) is None:
        raise FootworkError(f"The scene has {len(rigs)} armatures and none is active; choose one with --rig.")
    return rig


def simulate_shot(name: str | None, frames: Sequence[int] | None, seed: int | None, scheduler: str) -> Bake:
    rig = _chosen_rig(name)
    first, last = frames or frame_range(rig, current_scene())
    return simulate(rig, first, last, seed, rig.footwork.physics.mode, scheduler)


def solve_shot(scheduler: str) -> Solved:
    """In every scene. A character that is in several is solved in the first, and the open scene comes first."""
    context: Any = bpy.context
    done, result = set(), Solved()
    for scene in sorted(bpy.data.scenes, key=lambda scene: scene != context.scene):
        rigs = [obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library and obj not in done]
        done.update(rigs)
        layer = context.view_layer if scene == context.scene else scene.view_layers[0]
        with context.temp_override(scene=scene, view_layer=layer):
            solved = solve_again(rigs, scheduler)
        for name in ("lines", "notes", "fallen"):
            getattr(result, name).extend(getattr(solved, name))
    if not result.lines and not result.notes:
        raise FootworkError("The file holds no footprints, goals, tasks, pins or results to solve; check its name.")
    return result
