"""Scenes for Make Physical, and its figures as measured on the evaluated rig."""

import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from footwork import api
from footwork.demo.acrobatics import write_bvh
from footwork.demo.rough_keys import MOVES, key_move
from footwork.solvers.rotations import rotations_of

from . import clips, judge, stage

CAPTURES = {
    "walk": "locomotion-cmu16/16_15.bvh",
    "run": "locomotion-cmu16/16_35.bvh",
    "dive roll": "contact/127_23.bvh",
    "cartwheel": "contact/49_06.bvh",
    "turning run": "locomotion-accad/Male1_C11_RunTurnLeft90.bvh",
    "running jump": "behaviours-cmu/127_25.bvh",
    "side step": "locomotion-accad/Male1_B23_SideStepRight.bvh",
    "jump kick": "contact/90_05.bvh",
}


def perform(rig, name, **options):
    """Retargets a capture, or one of pybullet's clips, or keys a rough move. Returns its frames."""
    if name in MOVES:
        return key_move(rig, name)
    if name == "backward roll":  # it stands for two seconds first
        return range(55, api.retarget(rig, stage.shared("data/everyday/90_01_backward-roll.bvh")).frame_end - 15)
    with tempfile.TemporaryDirectory() as folder:
        source = clips.capture(CAPTURES[name]) if name in CAPTURES else write_bvh(name, Path(folder))
        bake = api.retarget(rig, source, **options)
    return range(bake.frame_start, bake.frame_end + 1)


@dataclass
class Trace:
    joints: np.ndarray  # (frame, joint, xyz): the pelvis, the head, and the three of each limb
    pelvis: np.ndarray  # (frame, 3, 3)


def trace(rig, frames):
    if not rig.footwork.is_set_up:
        api.setup_character(rig)
    limbs = ("thigh", "shin", "foot", "upper_arm", "forearm", "hand")
    roles = ["pelvis", "head", *(f"{side}_{part}" for side in ("left", "right") for part in limbs)]
    bones = [rig.pose.bones[getattr(rig.footwork.bones, role)] for role in roles]
    matrices = np.array([[rig.matrix_world @ bone.matrix for bone in bones] for _ in judge.each_frame(rig, frames)])
    return Trace(matrices[..., :3, 3], rotations_of(matrices[:, 0]))


def compare(result, reference):
    """Drift is the farthest that the pelvis gets from the reference's, seen from above."""
    apart = result.joints - reference.joints
    cosines = (np.einsum("fij,fij->f", result.pelvis, reference.pelvis) - 1) / 2
    accelerations = [np.sqrt((np.diff(each.joints, 2, axis=0) ** 2).mean()) for each in (result, reference)]
    figures = {
        "height_cm": 100 * np.abs(apart[:, 0, 2]).max(),
        "angle_deg": np.degrees(np.arccos(np.clip(cosines.min(), -1, 1))),
        "error_cm": 100 * np.linalg.norm(apart[:, 1:] - apart[:, :1], axis=-1).mean(),
        "drift_cm": 100 * np.linalg.norm(apart[:, 0, :2], axis=-1).max(),
        "acceleration": accelerations[0] / max(accelerations[1], 1e-12),
    }
    return figures | {"success": figures["height_cm"] < 25 and figures["angle_deg"] < 60}


def simulated(rig, frames, **settings):
    """At Draft unless told otherwise. Returns the result, the new motion and the old."""
    for name, value in ({"quality": "DRAFT"} | settings).items():
        setattr(rig.footwork.physics, name, value)
    before = trace(rig, frames)
    result = api.simulate(rig, frames[0], frames[-1], mode=rig.footwork.physics.mode)
    return result, trace(rig, frames), before


def is_worker(pid):
    with suppress(OSError):
        return b"solvers.physics.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


def workers_alive(parent="self"):
    """The ids of the physics workers under a process, or under its resident worker."""
    children = []
    with suppress(OSError):  # a process or a thread that has just ended
        for task in Path(f"/proc/{parent}/task").iterdir():
            with suppress(OSError):
                children += map(int, (task / "children").read_text().split())
    return [*filter(is_worker, children), *(each for child in children for each in workers_alive(child))]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
