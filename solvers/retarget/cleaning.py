"""Takes what is not motion out of a capture: calibration poses at its ends, and glitches."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from ..arrays import Array, interpolate, norm, smooth, smooth_travel
from ..character.roles import Roles
from ..motion.dropouts import JUMP, Dropouts
from ..motion.model import Motion
from ..rotations import inverse, orthonormal, rotate
from .recording import Recording

_LEAD = 0.1  # seconds at either end in which a jump means a calibration pose or a marker that was not yet found
_GLITCH = 0.45  # radians off the running median


def without_lead_frames(joints: Array, leg: float, rate: float) -> slice:
    """`joints` is (frame, joint, xyz)."""
    moves = norm(np.diff(joints, axis=0)) / leg
    jumps = (moves > 3 * median_filter(moves, (7, 1), mode="mirror") + JUMP * min(30 / rate, 1)).any(axis=1)

    def dropped(jumps: Array, moves: Array) -> int:
        held = int((moves.max(axis=1) > 1e-5).argmax())  # a T-pose may be held for any time
        reach = min(held + max(round(_LEAD * rate), 2), max(len(jumps) - 3, 0))
        return int(np.flatnonzero(jumps[:reach]).max(initial=-1)) + 1

    start = dropped(jumps, moves)
    return slice(start, len(joints) - dropped(jumps[start:][::-1], moves[start:][::-1]))


def filled(recording: Recording, dropouts: Dropouts, roles: Roles) -> Recording:
    """Each bone keeps its length, since only the root's place and the turns against the parents are filled in."""
    parents = recording.skeleton.parents
    heads, turns = recording.heads + dropouts.shifts(recording.middle(roles.legs, 0))[:, None], recording.turns
    new_heads, new_turns = dropouts.filled(heads), orthonormal(dropouts.filled(turns))
    for bone, parent in enumerate(parents):
        if parent >= 0 and dropouts.missing.any():
            links = dropouts.filled(rotate(inverse(turns[:, parent]), heads[:, bone] - heads[:, parent]))
            new_heads[:, bone] = new_heads[:, parent] + rotate(new_turns[:, parent], links)
    return replace(recording, heads=new_heads, turns=new_turns)


def without_glitches(motion: Motion, leg: float, step: int) -> Motion:
    """Bridges each joint's brief flips. It keeps one frame in `step`, and takes the noise of a high rate out."""
    parents, width = np.array(motion.skeleton.parents), 2 * max(round(0.04 * motion.rate), 1) + 1
    local = motion.turns.copy()
    local[:, 1:] = inverse(motion.turns[:, parents[1:]]) @ motion.turns[:, 1:]
    turns = np.empty_like(local)
    for part, parent in enumerate(parents):
        mended = orthonormal(_mended(local[:, part].reshape(-1, 9), 2**0.5 * _GLITCH, width).reshape(-1, 3, 3))
        turns[:, part] = mended if parent < 0 else turns[:, parent] @ mended
    motion = replace(motion, root=_mended(motion.root, JUMP * leg, width), turns=turns)
    if step == 1:
        return motion
    blur = 0.008 * motion.rate
    turns = orthonormal(smooth(motion.turns, blur)[::step])
    return replace(motion.every(step), root=smooth_travel(motion.root, blur)[::step], turns=turns)


def _mended(values: Array, limit: float, width: int) -> Array:
    """A glitch is far from the running median, and farther than the motion around it goes in a frame."""
    median = median_filter(values, (width, 1), mode="nearest")
    usual = smooth(norm(np.gradient(median, axis=0)), 1)
    bad = norm(values - median) > limit + usual
    bad = binary_dilation(bad) if width > 3 else bad
    frames = np.arange(len(values))
    return interpolate(frames, frames[~bad], values[~bad]) if bad.any() and not bad.all() else values
