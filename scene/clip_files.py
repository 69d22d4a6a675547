"""Reads BVH, FBX and glTF files through Blender's importers, and leaves nothing of them in the file."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import addon_utils
import bpy

from ..solvers.errors import FootworkError
from ..solvers.retarget.recording import Recording
from .bvh_text import actors_in
from .rig.recordings import Source, actions_for

MAX_FILES = 2000
_MAX_BYTES = 200_000_000
_IMPORTERS = {
    ".bvh": ("io_anim_bvh", "import_anim.bvh", {"update_scene_fps": True}),
    ".fbx": ("io_scene_fbx", "import_scene.fbx", {"use_image_search": False}),
    ".glb": ("io_scene_gltf2", "import_scene.gltf", {}),
    ".gltf": ("io_scene_gltf2", "import_scene.gltf", {}),
}
_COMPANIONS = {".bin", ".png", ".jpg", ".jpeg", ".tga", ".txt", ".md", ".tsv", ".csv", ".db", ".ini"}
_KINDS = (
    *("objects", "armatures", "meshes", "curves", "actions", "materials", "images", "textures"),
    *("cameras", "lights", "collections", "node_groups", "worlds", "scenes"),
)


def files_in(folder: Path) -> list[Path]:
    """All that may be meant as clips. Subfolders, hidden files, textures and notes are not."""
    try:
        files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    except OSError as error:
        raise FootworkError(f'The folder "{folder}" cannot be read ({error.strerror}); choose another.') from None
    files = [path for path in files if path.suffix.lower() not in _COMPANIONS]
    if not any(path.suffix.lower() in _IMPORTERS for path in files):
        raise FootworkError(f'The folder "{folder}" has no BVH, FBX or glTF files; choose the one that holds them.')
    if len(files) > MAX_FILES:
        raise FootworkError(f'The folder "{folder}" has over {MAX_FILES:,} files; add them a part at a time.')
    return files


def read_file(path: Path) -> dict[str, Recording]:
    """Each animation in the file, by name."""
    _require_readable(path)
    if path.suffix.lower() != ".bvh":
        return _read(path, path.stem)
    actors = actors_in(path.read_text(encoding="utf-8-sig", errors="replace"))
    found: dict[str, Recording] = {}
    with tempfile.TemporaryDirectory() as folder:
        tidied = Path(folder) / "clip.bvh"
        for number, actor in enumerate(actors, 1):
            tidied.write_text(actor.text, encoding="utf-8")
            found |= _read(tidied, path.stem if len(actors) == 1 else f"{path.stem}: {number} {actor.name}")
    return found


def _read(path: Path, name: str) -> dict[str, Recording]:
    with _scratch_scene() as stage:
        before = set(bpy.data.actions)
        _import(path)
        rigs = [obj for obj in stage.objects if obj.type == "ARMATURE"]
        rig = max(rigs, key=lambda obj: len(obj.data.bones), default=None)
        found = actions_for(rig, [action for action in bpy.data.actions if action not in before]) if rig else []
        if not found:
            raise FootworkError("there is no animated skeleton; export it with its armature and its animation.")
        stage.view_layers[0].update()
        source = Source(rig, stage)
        return {
            name if len(found) == 1 else f"{name}: {action.name}": source.read(rig, stage, action) for action in found
        }


def _require_readable(path: Path) -> None:
    if path.suffix.lower() not in _IMPORTERS:
        raise FootworkError("there is no clip that Footwork can read; convert it to BVH, FBX or glTF.")
    try:
        with path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
    except OSError as error:
        raise FootworkError(f"nothing can be read ({error.strerror}); check the file.") from None
    if not size:
        raise FootworkError("there is nothing at all; copy or export the file again.")
    if size > _MAX_BYTES:
        raise FootworkError(f"there are over {_MAX_BYTES // 10**6} MB; export the skeleton alone, or in parts.")


def _import(path: Path) -> None:
    add_on, name, options = _IMPORTERS[path.suffix.lower()]
    kind, (group, operator) = path.suffix[1:].upper(), name.split(".")
    if operator not in dir(getattr(bpy.ops, group)):
        addon_utils.enable(add_on)
    if operator not in dir(getattr(bpy.ops, group)):
        raise FootworkError(f"Blender's {kind} importer is needed; enable it under Preferences, Add-ons.")
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            outcome = getattr(getattr(bpy.ops, group), operator)(filepath=str(path), **options)
    except RuntimeError:
        outcome = set()
    if "FINISHED" not in outcome:
        raise FootworkError(f"Blender finds no readable {kind}: it is cut short, damaged or too old; export it again.")


@contextmanager
def _scratch_scene() -> Iterator[Any]:
    """Importers change the selection, the mode and the frame rate of whichever scene is current."""
    context: Any = bpy.context
    before = {kind: set(getattr(bpy.data, kind)) for kind in _KINDS}
    window = context.window or context.window_manager.windows[0]
    scene, layer, stage = window.scene, window.view_layer, bpy.data.scenes.new("Footwork Import")
    stage.render.fps = 60  # glTF has seconds, and no rate of its own
    try:
        window.scene = stage
        with context.temp_override(window=window, scene=stage, view_layer=stage.view_layers[0]):
            try:
                yield stage
            finally:
                if context.mode != "OBJECT":  # an importer that failed halfway
                    bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        window.scene, window.view_layer = scene, layer
        bpy.data.batch_remove([each for kind in _KINDS for each in getattr(bpy.data, kind) if each not in before[kind]])
