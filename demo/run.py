"""Makes a demo shot and writes its files, saying what it is doing."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import bpy

from ..solvers.errors import FootworkError
from . import rendering


@contextmanager
def _progress_only() -> Iterator[Callable[[str], None]]:
    """Hides what Blender and the graphics driver print from C for every frame, and gives a way to be heard."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with Path(os.devnull).open("w") as nowhere, os.fdopen(saved[2], "w", closefd=False) as terminal:
        for stream in saved:
            os.dup2(nowhere.fileno(), stream)
        try:
            yield lambda words: print(words, file=terminal, flush=True)
        finally:
            sys.stdout.flush()
            for stream, original in saved.items():
                os.dup2(original, stream)


def run_demo(name: str, folder: Path, video: bool) -> None:
    folder = folder.resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FootworkError(f'The folder "{folder}" cannot be made ({error.strerror}); choose another.') from None
    shot, written = import_module(f".{name}_shot", __package__), [folder / f"{name}.blend", folder / f"{name}.png"]
    with _progress_only() as say:
        rig, moments = shot.make(say)
        problem = rendering.opengl_problem()
        rendering.set_up(use_opengl=not problem)
        if rig.users_scene[0].camera is None:
            rendering.follow(rig, shot.EYE)
        bpy.ops.wm.save_as_mainfile(filepath=str(written[0]))
        if problem:
            say(f"No video, and a slower strip: {problem}")
        say("Rendering the strip")
        rendering.write_strip(moments, written[1], getattr(shot, "TILE", rendering.TILE))
        if video and not problem:
            written.append(folder / f"{name}.mp4")
            rendering.write_video(written[-1], lambda share: say(f"Rendering the video: {share:.0%}"))
    for path in written:
        print(path)
