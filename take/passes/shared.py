"""What the kinds of pass read alike: the body, the frames, and the set round the motion."""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ...scene import clock
from ...scene.keys import actions, nla
from ...scene.rig.outside import outside_controls
from ...scene.rig.rigging import body_of, read_rigging
from ...solvers.arrays import ramp
from ...solvers.errors import FootworkError, NotABipedError
from ...solvers.passes.span import Span
from ...solvers.rig.performance import Performance
from ...solvers.rig.rigging import Rigging
from ...solvers.world.model import World
from ..characters import unturned
from ..reading import Reading
from ..records import Record
from ..rows import used_beats

MAX_FRAMES = 20_000
_NEAR = 2.0  # in body sizes: how far from the joints the set can matter to a pass that is not simulated


def rigging_of(reading: Reading, needs_legs: bool = False) -> Rigging:
    """Measured at home, so that the playhead plays no part."""
    try:
        character = reading.measured.bare
    except NotABipedError:
        if needs_legs:
            raise
        character = None
    home = Matrix(unturned(reading.opening.parent_space @ reading.opening.basis).tolist())
    body = body_of(reading.rig, reading.scene, character, home)
    return read_rigging(reading.rig, reading.scene, (body, character), home, reading.switches)


def body_part(reading: Reading) -> dict[str, Any]:
    return {"the character": (reading.shape, reading.rigging_digest)}


def span_of(reading: Reading, first: int, last: int, ease: int) -> Span:
    if not 0 <= last - first < MAX_FRAMES:
        raise FootworkError(f"frames {first} to {last} cannot be baked; choose a range of 1 to {MAX_FRAMES} frames.")
    frames = np.arange(first - ease, last + ease + 1)
    outside = np.maximum(np.maximum(first - frames, frames - last), 0)
    is_played = (frames >= clock.first_frame(reading.scene)) & (frames <= clock.last_frame(reading.scene))
    return Span(frames, fade=ramp(outside, max(ease, 1), 0), is_seen=(outside == 0) | is_played, rate=reading.rate)


def span_in_motion(reading: Reading, first: int, last: int, ease: int) -> tuple[Span, bool]:
    """Returns a span with no frames outside the motion, and whether it reaches that one's end, and so must hold on."""
    rig, players = reading.rig, reading.own.solid
    ranges: list[Any] = [(beat.frame_start, Record.of(beat).end) for beat in used_beats(rig) if Record.of(beat).span]
    is_endless = any(actions.never_rests(user.action, actions.slot_of(user)) for user in players)
    is_moved = rig.parent or rig.constraints or reading.own.layers or outside_controls(rig)
    span = span_of(reading, first, last, ease)
    if is_endless or (is_moved and not ranges) or not (ranges or players):
        return span, False
    ranges = ranges or [nla.span_of(user) for user in players]
    start, end = min(each[0] for each in ranges), max(each[1] for each in ranges)
    kept = (span.frames >= min(start, clock.first_frame(reading.scene))) & (span.frames <= np.ceil(end))
    if (kept & span.in_full).sum() < min(last - first + 1, 3):
        return span, False
    return Span(span.frames[kept], span.fade[kept], span.is_seen[kept], span.rate), not kept[-1] or last >= end


def region_of(performance: Performance, rigging: Rigging, reach: float = _NEAR) -> list[float]:
    """West, south, east and north of the joints and the other objects, and `reach` body sizes round them."""
    rows = [performance.rows[name] for name in rigging.body.skeleton.names]
    points = np.concatenate([performance.world[:, rows], performance.others], axis=1)[..., :2, 3]
    if not np.isfinite(points).all():
        raise FootworkError("a bone or a pin has a value that is not a number; reset its transform or its keys.")
    margin = reach * rigging.body.size
    return np.r_[points.min(axis=(0, 1)) - margin, points.max(axis=(0, 1)) + margin].round(2).tolist()


def world_in(reading: Reading, region: list[float], first: int, last: int, rows: list[Any] | None = None) -> World:
    """The beats' own reading of the set is shared, if there are any. `rows` are as for `Reading.set_over`."""
    frames = (min(reading.first, first), reading.horizon(last)) if used_beats(reading.rig) else (first, last)
    world = reading.set_over(*frames, rows).near(np.array(region[:2]), np.array(region[2:])).during(first, last)
    # Without a beat, a parent that moves is what makes the animator's own cycle travel.
    return world if any(beat.result for beat in used_beats(reading.rig)) else replace(world, parent=None)


def set_parts(
    reading: Reading, row: Any, first: int, last: int, kinds: tuple[str, ...], rows: list[Any] | None = None
) -> dict[str, str]:
    """The digests of these kinds of thing, in the region that the pass was last solved in."""
    if not (region := Record.of(row).figures.get("region")):
        return {}
    digests = world_in(reading, region, first, last, rows).digests()
    return {f"the {kind}": digests[kind] for kind in kinds}
