"""The camera of a shot, and the pictures that it takes."""

import ctypes.util
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from scipy.interpolate import PchipInterpolator

from ..scene.keys import actions
from ..scene.rig.sampling import sample_bones
from ..solvers.arrays import Array, smooth
from ..solvers.progress import Progress

TILE = (280, 400)  # of the strip, unless a shot has its own
_VIDEO = (640, 360)
_GLIDING = 0.3  # seconds by which the moves of a camera are rounded off
_PROBE = """
import os, bpy
render = bpy.context.scene.render
render.engine, render.resolution_x, render.resolution_y = "BLENDER_WORKBENCH", 8, 8
bpy.ops.render.render()
os._exit(0)
"""


def opengl_problem() -> str:
    """Why Workbench cannot render here, or "". Without OpenGL Blender aborts, so another process tries first."""
    if subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, check=False).returncode == 0:
        return ""
    if sys.platform != "linux":
        return "OpenGL is not available."
    missing = "libEGL.so.1" if ctypes.util.find_library("EGL") is None else "an OpenGL driver (libEGL_mesa.so.0)"
    return f"{missing} is missing (Debian and Ubuntu: apt install libegl1 libegl-mesa0 libgl1-mesa-dri)."


def set_up(use_opengl: bool) -> None:
    scene: Any = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = _VIDEO
    scene.view_settings.view_transform = "Standard"
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.36, 0.44, 0.54)
    for node in scene.world.node_tree.nodes if scene.world.node_tree else ():
        if node.type == "BACKGROUND":
            node.inputs[0].default_value = (*scene.world.color, 1)
    sun: Any = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.rotation_euler, sun.data.energy = (0.7, 0.2, 0.5), 2.0
    scene.collection.objects.link(sun)
    scene.render.engine = "BLENDER_WORKBENCH" if use_opengl else "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 24, False
    scene.display.render_aa, scene.display.light_direction = "5", (0.45, 0.8, 0.4)
    shading = scene.display.shading
    shading.show_shadows, shading.shadow_intensity, shading.show_object_outline = True, 0.4, False
    scene.view_settings.exposure = 0.8 if use_opengl else 0.0


def follow(rig: Any, eye: Sequence[float]) -> None:
    """Adds a camera. `eye` is where it stays, from the character."""
    scene: Any = bpy.context.scene
    frames = range(scene.frame_start, scene.frame_end + 1)
    pelvis = sample_bones(rig, scene, [rig.footwork.bones.pelvis or "spine_02"], frames)[:, 0, :3, 3]
    aim = np.column_stack([smooth(pelvis[:, :2], 4), smooth(pelvis[:, 2], 12) - 0.08])
    _key_camera(aim + np.array(eye), aim, lens=50)


def add_camera(poses: dict[int, tuple[Sequence[float], Sequence[float]]]) -> None:
    """It glides through these, which are by frame its place and the point that it looks at."""
    scene: Any = bpy.context.scene
    frames = np.arange(scene.frame_start, scene.frame_end + 1)
    path = smooth(PchipInterpolator(list(poses), list(poses.values()))(frames), _GLIDING * scene.render.fps)
    _key_camera(path[:, 0], path[:, 1], lens=34)


def _key_camera(places: Array, aims: Array, lens: float) -> None:
    """Both are (frame, xyz), from the scene's first."""
    scene: Any = bpy.context.scene
    camera: Any = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.sensor_fit = "VERTICAL"
    camera.data.lens = lens
    turns = np.unwrap([Vector(back).to_track_quat("Z", "Y").to_euler() for back in places - aims], axis=0)
    channels = [actions.Channel("location", "Path", places), actions.Channel("rotation_euler", "Path", turns)]
    action = actions.new_action("Camera", camera)
    actions.write_channels(action, channels, scene.frame_start, len(places))
    actions.assign(camera.animation_data_create(), action)
    scene.collection.objects.link(camera)
    scene.camera = camera


def write_strip(frames: list[int], path: Path, tile: tuple[int, int]) -> None:
    scene: Any = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = tile
    tiles = []
    with tempfile.TemporaryDirectory() as folder:
        for frame in frames:
            scene.frame_set(frame)
            scene.render.filepath = str(Path(folder) / f"{frame}.png")
            bpy.ops.render.render(write_still=True)
            tiles.append(_read_pixels(scene.render.filepath))
            tiles[-1][:, -3:] = 1
    pixels = np.hstack(tiles)[:, :-3]
    strip: Any = bpy.data.images.new("Strip", pixels.shape[1], pixels.shape[0])
    strip.pixels.foreach_set(pixels.ravel())
    strip.save(filepath=str(path))


def _read_pixels(path: str) -> Any:
    image: Any = bpy.data.images.load(path)
    pixels = np.empty((image.size[1], image.size[0], 4), dtype=np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def write_video(path: Path, progress: Progress) -> None:
    scene: Any = bpy.context.scene
    render, count = scene.render, scene.frame_end - scene.frame_start + 1
    render.resolution_x, render.resolution_y = _VIDEO
    scene.display.render_aa = "FXAA"
    if hasattr(render.image_settings, "media_type"):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.constant_rate_factor = "MPEG4", "H264", "HIGH"
    render.filepath, render.use_file_extension = str(path), False

    def report(*_: Any) -> None:
        done = scene.frame_current - scene.frame_start + 1
        if done * 10 // count > (done - 1) * 10 // count:
            progress(done * 10 // count / 10)

    bpy.app.handlers.render_post.append(report)
    try:
        bpy.ops.render.render(animation=True)
    finally:
        bpy.app.handlers.render_post.remove(report)
