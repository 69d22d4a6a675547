"""Finds the style whose walk, or whose stand, is most like one that an animator has keyed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..errors import FootworkError
from ..motion.model import Motion
from ..motion.track import as_places
from ..rotations import heading_of, tip_of
from .pace import nearest_paces
from .prints import Gait
from .standing import standing_pose
from .style import RANGES, Style

_OF_A_POSE = "lean", "posture", "crouch"
_OF_A_WALK = *_OF_A_POSE, "width", "bounce", "step_height", "arm_swing", "limp"
_ROUNDS = 3
_NUDGE = 0.06  # of a slider's range
_DAMPING = 0.03
_DOWN = 0.02  # in legs over its lowest, within which an ankle counts as planted


def _in_own_axes(motion: Motion) -> Array:
    """Returns the (frame, part, ahead/left/up) joints, about the hips and over the floor."""
    heads = motion.heads()
    heading = np.angle(np.exp(1j * heading_of(motion.turns[:, 0])).sum())
    places = as_places(heads - motion.root[:, None]) * np.exp(-1j * heading)
    return np.stack([places.real, places.imag, heads[..., 2]], axis=-1)


def _measures(character: Character, motion: Motion) -> Array:
    """Returns one for each slider of a walk, in units in which each is about as plain to see."""
    stance, joints = character.stance, _in_own_axes(motion) / character.leg
    ankles = joints[:, [leg[2] for leg in stance.legs]]
    hands = joints[:, [arm[2] for arm in stance.arms] or [0]]
    hips, chest, head = (tip_of(motion.turns[:, max(part, 0)]).mean() for part in (0, stance.chest, stance.head))
    on_the_right = np.tanh((ankles[:, 0, 2] - ankles[:, 1, 2]) / _DOWN).mean()
    return np.array(
        [
            (hips + 3 * chest) / 0.4,
            (head - 0.3 * chest) / 0.15,
            (joints[:, 0, 2].mean() - ankles[..., 2].min()) / 0.03,
            (ankles[:, 0, 1] - ankles[:, 1, 1]).mean() / 0.06,
            np.ptp(joints[:, 0, 2]) / 0.025,
            (ankles[..., 2].mean() - ankles[..., 2].min()) / 0.02,
            np.ptp(hands[..., 0], axis=0).mean() / 0.15,
            on_the_right / 0.1 + joints[:, max(stance.head, 0), 1].mean() / 0.02,
        ]
    )


def _fitted(style: Style, names: tuple[str, ...], misses: Callable[[Style], Array]) -> Style:
    """By damped Gauss-Newton steps, in shares of each slider's range."""
    low, high = np.array([RANGES[name] for name in names]).T

    def styled(shares: Array) -> Style:
        return replace(style, **dict(zip(names, (low + shares * (high - low)).round(3).tolist(), strict=True)))

    shares = (np.array([getattr(style, name) for name in names]) - low) / (high - low)
    for _ in range(_ROUNDS):
        now = misses(styled(shares))
        nudges = np.diag(np.where(shares > 0.5, -_NUDGE, _NUDGE))
        slopes = np.column_stack([(misses(styled(shares + each)) - now) / each.sum() for each in nudges])
        step = np.linalg.solve(slopes.T @ slopes + _DAMPING * np.eye(len(names)), slopes.T @ now)
        shares = np.clip(shares - step, 0, 1)
    return styled(shares)


def style_of_pose(character: Character, style: Style, pose: Motion) -> Style:
    wanted = _measures(character, pose)
    return _fitted(style, _OF_A_POSE, lambda each: (_measures(character, standing_pose(character, each)) - wanted)[:3])


def style_of_walk(character: Character, cycle: Motion, loop_of: Callable[[Style], Motion]) -> Style:
    """The cycle may play in place. `loop_of` gives the generated lap of a style."""
    ankles = _in_own_axes(cycle)[:, [leg[2] for leg in character.stance.legs]]
    moves = np.diff(ankles[..., 0], axis=0)
    is_down = (ankles[1:, :, 2] < ankles[..., 2].min() + _DOWN * character.leg) & (moves < 0)
    split = ankles[:, 0, 0] - ankles[:, 1, 0]
    if np.ptp(split) < 0.2 * character.leg or not is_down.any():
        raise FootworkError("it takes no steps forward; choose a cycle of a walk, or take the style from a pose.")
    speed = -float(np.median(moves[is_down])) * cycle.rate
    tones = np.abs(np.fft.rfft(split - split.mean(), 64 * len(split)))
    laps = tones.argmax() / 64
    period = (len(cycle) - 1) / cycle.rate / (max(round(laps), 1) if laps < 3.5 else laps) / 2
    ordinary = [nearest_paces(character, Style(), Gait.WALK, each)[Gait.WALK] for each in (0.0, speed)]
    shares = {"speed": speed / ordinary[0].speed, "stride": period / ordinary[1].period}
    style = Style(**{name: round(float(np.clip(share, *RANGES[name])), 3) for name, share in shares.items()})
    wanted = _measures(character, cycle)
    style = _fitted(style, _OF_A_WALK, lambda each: _measures(character, loop_of(each)) - wanted)
    return replace(style, limp=style.limp * (abs(style.limp) > 0.2))
