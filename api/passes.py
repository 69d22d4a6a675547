"""The tools that change existing animation over a range. Each adds a pass to the take, or replaces its own there."""

from collections.abc import Sequence
from typing import Any

from ..scene.jobs import Job
from ..scene.settings.beats import PASSES
from ..solvers.errors import FootworkError, about
from ..take import editing, mirrors
from ..take.calls import Bake
from ..take.pass_calls import bake_pass, replay_pass, take_off
from ..take.passes import overlap
from ..take.results import POINTERS
from .common import current_scene, require_armature, walker

_MODES = ("FOLLOW", "IDLE", "BRIDGE")


def _pass_job(
    title: str, rig: Any, kind: str, frames: tuple[int, int], settings: dict[str, Any], scheduler: str = ""
) -> Job:
    require_armature(rig)
    return Job(f"{title} {rig.name}", bake_pass(rig, current_scene(), kind, frames, settings, scheduler))


def bake_pins_job(rig: Any, frame_start: int, frame_end: int) -> Job:
    """`bake_pins`, split up for running in the background."""
    return _pass_job("Baking the pins of", rig, "PINS", (frame_start, frame_end), {})


def bake_pins(rig: Any, frame_start: int, frame_end: int) -> Bake:
    """Holds the pins on every frame of the range, over the existing animation. It eases in before and out after."""
    return bake_pins_job(rig, frame_start, frame_end).run()


def plant_feet_job(rig: Any, frame_start: int, frame_end: int) -> Job:
    """`plant_feet`, split up for running in the background."""
    return _pass_job("Planting the feet of", rig, "PLANT", (frame_start, frame_end), {})


def plant_feet(rig: Any, frame_start: int, frame_end: int) -> Bake:
    """Takes the sliding and sinking out of whatever animation the character has in the range."""
    return plant_feet_job(rig, frame_start, frame_end).run()


def follow_through_job(rig: Any, bones: Sequence[str], frame_start: int, frame_end: int) -> Job:
    """`follow_through`, split up for running in the background."""
    require_armature(rig)
    if not bones:
        with about(rig.name):
            raise FootworkError(overlap.NO_BONES)
    settings = {"bones": [{"name": name} for name in bones]}
    return _pass_job("Adding follow-through to", rig, "OVERLAP", (frame_start, frame_end), settings)


def follow_through(rig: Any, bones: Sequence[str], frame_start: int, frame_end: int) -> Bake:
    """Lets these bones lag, overshoot and settle, as `rig.footwork.overlap` asks, over the existing animation."""
    return follow_through_job(rig, bones, frame_start, frame_end).run()


def upper_body(rig: Any) -> list[str]:
    """The bones of the spine, the head and the arms, without the fingers. A creature's are its neck and its tail."""
    return overlap.upper_body(walker(rig))


def simulate_job(
    rig: Any, frame_start: int, frame_end: int, seed: int | None = None, mode: str = "FOLLOW", scheduler: str = ""
) -> Job:
    """`simulate`, split up for running in the background."""
    require_armature(rig)
    with about(rig.name):
        if mode not in _MODES:
            raise FootworkError(f'there is no mode "{mode}"; use FOLLOW, IDLE or BRIDGE.')
        if seed is not None and not 0 <= seed < 2**31:
            raise FootworkError(f"the seed is {seed}; use 0 to {2**31 - 1}.")
    physics = {"mode": mode, "controls": "", "is_trimmed": False} | ({} if seed is None else {"seed": seed})
    return _pass_job("Simulating", rig, "PHYSICS", (frame_start, frame_end), {"physics": physics}, scheduler)


def simulate(
    rig: Any, frame_start: int, frame_end: int, seed: int | None = None, mode: str = "FOLLOW", scheduler: str = ""
) -> Bake:
    """Rebuilds the range under physics, as `rig.footwork.physics` asks. `scheduler` is the address of a Dask cluster.

    `mode` is "FOLLOW", "IDLE" or "BRIDGE". If the body loses the animation, its fall is keyed and `lost_frame` is set.
    """
    return simulate_job(rig, frame_start, frame_end, seed, mode, scheduler).run()


def replay_physics_job(rig: Any, what_worked: bool = False) -> Job:
    """`replay_physics`, split up for running in the background."""
    require_armature(rig)
    return Job(f"Replaying {rig.name}", replay_pass(rig, current_scene(), what_worked))


def replay_physics(rig: Any, what_worked: bool = False) -> Bake:
    """Simulates the saved controls again, with no search, and keys them with the present Blend and Join.

    With `what_worked`, only the frames before the last simulation's failure, now and in later replays.
    """
    return replay_physics_job(rig, what_worked).run()


def remove_bake_job(rig: Any, kind: str) -> Job:
    """`remove_bake`, split up for running in the background."""
    require_armature(rig)
    kinds = {pointer: key for key, pointer in POINTERS.items()}
    with about(rig.name):
        editing.require_kind(kind, kinds, "bake")
        row = mirrors.current(rig, kinds[kind])
        if row is None:
            raise FootworkError(f"there is no {PASSES[kinds[kind]].title} pass to remove; bake first.")
    return Job(f"Removing a pass of {rig.name}", take_off(row, current_scene()))


def remove_bake(rig: Any, kind: str) -> list[str]:
    """Takes off the newest "pin_bake", "plant_bake", "overlap_bake" or "physics_bake". Returns warnings."""
    return remove_bake_job(rig, kind).run()
