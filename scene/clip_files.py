"""Reads BVH, FBX and glTF files through Blender's importers, and leaves nothing of them in the file."""

import io
import re
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import addon_utils
import bpy

from ..solvers.errors import FootworkError
from ..solvers.retarget.recording import Recording
from .bvh_text import actors_in
from .clip_nodes import read_nodes, rest_places
from .keys import nla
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


def read_file(path: Path, as_creature: bool = False) -> dict[str, Recording]:
    """Each animation in the file, by name."""
    _require_readable(path)
    if path.suffix.lower() != ".bvh":
        return _read(path, path.stem, as_creature)
    actors = actors_in(path.read_text(encoding="utf-8-sig", errors="replace"))
    found: dict[str, Recording] = {}
    with tempfile.TemporaryDirectory() as folder:
        tidied = Path(folder) / "clip.bvh"
        for number, actor in enumerate(actors, 1):
            tidied.write_text(actor.text, encoding="utf-8")
            found |= _read(
                tidied, path.stem if len(actors) == 1 else f"{path.stem}: {number} {actor.name}", as_creature
            )
    return found


def _read(path: Path, name: str, as_creature: bool) -> dict[str, Recording]:
    with _scratch_scene() as stage:
        before = {action.name: action for action in bpy.data.actions}
        with rest_places(stage) as rest:
            run_importer(path)
        made = [action for action in bpy.data.actions if before.get(action.name) != action]
        animated = [(obj, found) for obj in stage.objects if obj.type == "ARMATURE" if (found := _clips_of(obj, made))]
        if animated:
            rig, found = max(animated, key=lambda pair: len(pair[0].data.bones))
            source = Source(rig, stage, as_creature=as_creature)
            recordings: dict[str, Recording] = {}
            for action in found:
                recordings[_own_name(action.name, before, recordings)] = source.read(rig, stage, action)
        else:
            recordings = read_nodes(stage, rest)
        if not recordings:
            raise FootworkError("there is no animated skeleton; export it with its armature and its animation.")
        return {name if len(recordings) == 1 else f"{name}: {key}": each for key, each in recordings.items()}


def _clips_of(rig: Any, actions: list[Any]) -> list[Any]:
    """In the file's own order, which an importer shows by putting the first animation on the top track."""
    order = [strip.action for strip in reversed(nla.strips_of(rig.animation_data))]
    return sorted(actions_for(rig, actions), key=lambda action: order.index(action) if action in order else len(order))


def _own_name(name: str, taken: Container[str], used: Container[str]) -> str:
    """Returns an action's name without the number that Blender has added because the .blend had one of that name."""
    bare = re.sub(r"\.\d{3}$", "", name)
    return bare if bare in taken and bare not in used else name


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


def run_importer(path: Path) -> None:
    add_on, name, options = _IMPORTERS[path.suffix.lower()]
    kind = path.suffix[1:].upper()
    if kind == "FBX" and _is_text(path):
        if "fbx_import" not in dir(bpy.ops.wm):
            raise FootworkError("the FBX is ASCII, which Blender reads from 4.5 on; export it as binary FBX.")
        name = "wm.fbx_import"
        options = {}
    group, operator = name.split(".")
    if operator not in dir(getattr(bpy.ops, group)):
        addon_utils.enable(add_on)
    if operator not in dir(getattr(bpy.ops, group)):
        raise FootworkError(f"Blender's {kind} importer is needed; enable it under Preferences, Add-ons.")
    said = ""
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            if "FINISHED" in getattr(getattr(bpy.ops, group), operator)(filepath=str(path), **options):
                return
    except RuntimeError as error:
        said = "" if "Traceback" in str(error) else str(error).removeprefix("Error:").strip().split("\n")[0].rstrip(".")
    if missing := re.search(r"Missing resource, '(.*)'", said):
        raise FootworkError(f'its data file "{missing[1][:80]}" is missing; put that beside it, or export it as .glb.')
    cause = f" ({said[:120]})" if said else ""
    raise FootworkError(
        f"Blender finds no readable {kind}{cause}: it is cut short, damaged or too old; export it again."
    )


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    return b"FBX" in start and b"\0" not in start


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
