"""Says where a pose has won against the contact limits, and where the body goes through something."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Array, norm, spans
from ..character.model import Character
from ..motion.contacts import sole_gaps, sole_points
from ..motion.model import Motion
from ..world.collider import Collider
from ..world.terrain import Terrain
from .model import Blocked, Moment

_LIMIT = 0.005  # metres on a body of reference size: of sinking, hovering and sliding
_HIGHEST_JUMP = 1.4  # in legs
_LISTED = 5  # frames
_SIDES = "left", "right"


def _frames(frames: list[int]) -> str:
    listed = ", ".join(map(str, frames[:_LISTED]))
    more = f" and {len(frames) - _LISTED} more" if len(frames) > _LISTED else ""
    return f"{'poses on frames' if len(frames) > 1 else 'pose on frame'} {listed}{more}"


def contact_notes(character: Character, motion: Motion, moments: list[Moment], terrain: Terrain) -> list[str]:
    """The motion begins on the first of the moments."""
    frames = np.array([round(each.time * motion.rate) for each in moments])
    rows = frames - frames[0]
    limit = _LIMIT * character.size
    gaps = sole_gaps(character, motion.take(rows), terrain)
    is_down = np.array([each.down & (not each.is_borne) for each in moments])
    notes = []
    for off, words in (
        (-gaps, "in the floor; raise it"),
        (gaps * is_down, "over the floor; lower it, or mark it free"),
    ):
        if keys := np.flatnonzero(off.max(axis=1) > limit).tolist():
            side = _SIDES[int(off.max(axis=0).argmax())]
            notes.append(
                f"In the {_frames(frames[keys].tolist())}, the {side} foot is {1e3 * off.max():.0f} mm {words}."
            )
    slides = {}
    for key, (a, b) in enumerate(pairwise(moments)):
        moved = b.stayed & (norm(b.feet - a.feet) > limit / 4) & (not (a.is_borne or b.is_borne))
        for side in np.flatnonzero(moved).tolist():
            slides[key, side] = _slide(character, motion.take(slice(rows[key], rows[key + 1] + 1)), side)
    if slid := sorted({int(frames[key + 1]) for (key, _), slide in slides.items() if slide > limit}):
        _, side = max(slides, key=slides.__getitem__)
        notes.append(
            f"The {_SIDES[side]} foot slides {1e3 * max(slides.values()):.0f} mm into the {_frames(slid)}; "
            "copy it from the pose before, or move it far enough for a step."
        )
    return notes


def air_notes(character: Character, blocked: Blocked, moments: list[Moment], terrain: Terrain) -> list[str]:
    """Names the poses in the air that no jump leads through."""
    whole = blocked.take(blocked.is_whole)
    stance, leg = character.stance, character.leg
    heads = whole.poses.heads()
    skin = character.outline_points(whole.poses).reshape(len(heads), -1, 3)
    gaps = (skin[..., 2] - terrain.heights(skin + (0, 0, 0.1 * leg))).min(axis=1)
    holds_on = (heads[:, [arm[2] for arm in stance.arms], 2] > heads[:, [stance.head], 2]).any(axis=1)
    is_free = (whole.marks[:, :2] < 0).all(axis=1)
    hangs = np.array([each.is_borne for each in moments]) & (gaps > 0.1 * leg) & ~holds_on & ~is_free
    levels = [each.level for each in moments if each.down.any()] or [np.inf]
    is_too_high = np.array([each.flight for each in moments]) > max(levels) + _HIGHEST_JUMP * leg
    return [
        f"{words.format(_frames(whole.frames[is_so].tolist()))}; lower the body, or mark both feet free."
        for is_so, words in ((hangs, "Nothing bears the body in the {}"), (is_too_high, "No jump reaches the {}"))
        if is_so.any()
    ]


def _slide(character: Character, motion: Motion, side: int) -> float:
    """How far the stillest of the skin that touches goes."""
    skin = sole_points(character, motion, motion.heads(), side)
    is_touching = skin[..., 2] < skin[..., 2].min(axis=1, keepdims=True) + _LIMIT * character.size
    moves = np.where(is_touching[1:] | is_touching[:-1], norm(np.diff(skin[..., :2], axis=0)), np.inf)
    return float(moves.min(axis=1).sum())


def without_feet(character: Character) -> Character:
    """They tread on what is low, so they are left out of the test against the obstacles."""
    outlines = character.outlines.copy()
    outlines[[part for leg in character.stance.legs for part in leg[2:]]] = 0
    return replace(character, outlines=outlines)


def collision_notes(collider: Collider, motion: Motion, frames: Array) -> list[str]:
    """What a pose touches, as a seat, may be touched on the way into it and out of it."""
    touched = collider.touched(motion, np.arange(len(motion)))
    is_touching = np.isin(np.arange(len(motion)), list(touched))
    firsts: dict[str, int] = {}
    for start, stop in spans(is_touching).tolist():
        posed = {touched[row] for row in (frames - frames[0]).tolist() if start <= row < stop}
        for row in (row for row in range(start, stop) if touched[row] not in posed):
            firsts.setdefault(touched[row], int(frames[0]) + row)
    return [
        f'The body goes through "{name}" from frame {frame}; key a pose that leads it round, or move "{name}".'
        for name, frame in firsts.items()
    ]
