"""Follow-through on existing animation. What stands on, holds or is near something does not trail."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, smooth
from ..errors import FootworkError
from ..ik.footing import footing
from ..ik.linkage import Poses
from ..motion.overlap import Spring, follow_through
from ..progress import Progress
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..world.model import World
from .span import Span

_LETTING_GO = 0.1  # seconds
_WITHIN_TOUCH = 0.3  # in body sizes from the joint: the fingers' length, and some swing
_LOW_HAND = 0.25  # in body sizes above the ground, as in a crawl
_LOW_HEAD = 0.5  # likewise, as in a roll
_SUNK = 0.1  # in body sizes: how far under the ground a joint may be, and still find it


@dataclass(frozen=True, eq=False)
class Trailing:
    """Bones are the skeleton's."""

    bones: tuple[int, ...]  # that trail
    spring: Spring
    pinned: tuple[int, ...]  # the bone of each of the performance's other objects, which are the pins' handles
    holds: tuple[tuple[int, int, int], ...]  # the side, and the first and last frame, of each hand that holds a thing


def _held(
    rigging: Rigging, before: Performance, poses: Poses, trailing: Trailing, span: Span, world: World
) -> Iterator[tuple[int, Array]]:
    """Yields bones, each with the frames on which it must stay."""
    body = rigging.body
    legs = rigging.character.stance.roles.legs if rigging.character else ()
    for goal in footing(body, poses, world.terrain, span.rate):
        # Toes that trailed would scrape the ground.
        for bone in next((leg[2:] for leg in legs if leg[2] == goal.bone), [goal.bone]):
            yield bone, goal.influences > 0.5
    for at, bone in enumerate(trailing.pinned):
        yield bone, before.influences[:, at] > 0
    hands = [arm[2] for arm in rigging.character.stance.roles.arms] if rigging.character else []
    for side, first, last in trailing.holds if hands else ():
        yield hands[side], (span.frames >= first) & (span.frames <= last)
    lows = dict.fromkeys(hands, _LOW_HAND) | ({body.eyes[0]: _LOW_HEAD} if body.eyes else {})
    for bone, low in lows.items():
        places = poses.heads[:, bone]
        is_held = places[:, 2] - world.terrain.heights(places + _SUNK * body.size * UP) < low * body.size
        if len(world.obstacles):
            is_held |= world.obstacles.tree.are_near(places, _WITHIN_TOUCH * body.size)
        yield bone, is_held


def add_overlap(
    rigging: Rigging,
    before: Performance,
    trailing: Trailing,
    span: Span,
    world: World,
    progress: Progress,
) -> Edit:
    poses = before.poses(rigging)
    blur = _LETTING_GO * span.rate
    mode = "wrap" if trailing.spring.loops else "nearest"
    held: dict[int, Array] = {}
    for bone, frames in _held(rigging, before, poses, trailing, span, world):
        widened = maximum_filter1d(frames * 1.0, 2 * round(3 * blur) + 1, mode=mode)
        shares = np.clip(smooth(widened, blur) * 1.02 - 0.01, 0, 1)  # stretched, so that it reaches 0 and 1
        held[bone] = np.maximum(held.get(bone, 0), shares)
    progress(0.3)
    moved, turned = follow_through(
        rigging.body, poses, list(trailing.bones), held, span.rate, trailing.spring, span.fade
    )
    edit = Edit.of(Editor(rigging, before, poses, turned), moved) if turned else None
    if not (edit and edit.channels):
        raise FootworkError(
            "those bones never speed up or slow down in this range, or are held; "
            "animate the character first, or select others."
        )
    return edit
