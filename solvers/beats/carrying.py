"""Takes what the hands hold along through a beat that knows nothing of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array, norm, ramp
from ..manipulation.arms import carrying_places, gestures, in_hand, nearness, with_arms_on, with_fingers_on
from ..manipulation.grips import Grip
from ..manipulation.handling import item_hits
from ..manipulation.items import Item
from ..motion.model import Motion
from ..world.model import World
from .model import Actor, PropMotion, Segment, Spell, State
from .segments import tucks_of

_HANDING_OVER = 0.6  # seconds on a body of reference size, between carrying and keys that cannot change
_UNDER_AN_ITEM = 0.07  # in legs, for the hand and the forearm
_SAME_POSE = 1e-3  # metres between the joints of a first row and the state's, past which a beat has cut
_AT_REST = 1e-5  # metres or radians
_DIGITS = 6


def loose_items(actor: Actor, state: State) -> dict[str, Item]:
    """Returns the items that no hand holds, by id, as they are on the state's frame."""
    items = (actor.items | state.moved).items()
    return {key: item.on(state.frame) for key, item in items if key not in state.held and key not in state.away}


def carried(
    actor: Actor,
    start: State,
    segment: Segment,
    ends_on_keys: bool = False,
    solved_end: State | None = None,
    raised: dict[str, float] | None = None,
) -> Segment:
    """Returns the segment with what `start` holds in the hands, and with the items' motion and their state.

    If it `ends_on_keys`, its last rows stay as they are. `solved_end` is of a locked beat, whose own keys move the
    items that it handles. `raised` is metres by item, for carrying it higher on the way up to the last row.
    """
    handled = solved_end.handled if solved_end else ()
    held = {key: grip for key, grip in start.held.items() if key not in handled}
    moved = dict(start.moved)
    if solved_end:
        held |= {key: solved_end.held[key] for key in handled if key in solved_end.held}
        moved |= {key: solved_end.moved[key] for key in handled}
    end = replace(segment.end, held=held, moved=moved, handled=handled)
    if not held:
        return replace(segment, end=end)

    character = actor.character
    motion = segment.motion
    before = _before(start, segment)
    fixed = _fixed_shares(actor, segment, ends_on_keys)
    props = dict(segment.props)
    for key, grip in held.items():
        free = fixed
        if len(grip.sides) == 1 and segment.acted[1] > segment.acted[0]:
            gesturing = gestures(character, segment.motion, grip.sides[0], slice(*segment.acted))
            free = 1 - (1 - fixed) * (1 - gesturing)
        lifts, held[key] = _lifts(actor, motion, grip, (raised or {}).get(key, _over_table(actor, segment, grip)))
        motion = with_arms_on(character, motion, grip, before, free, lifts, tucks_of(segment))
        motion = with_fingers_on(character, motion, grip, before, fixed)
        matrices = grip.matrices(*in_hand(character, motion, grip))
        moved[key] = grip.item.left_at(matrices[-1], end.frame)
        first = segment.kept if key in handled else 0
        if first < len(motion) - 1 or key not in handled:
            props[key] = PropMotion(first, matrices[first:], grip)
    poses = _last_poses(motion, is_still=segment.still_after > 0)
    return replace(segment, motion=motion, props=props, end=replace(end, poses=poses))


def touch_test(
    actor: Actor, start: State, world: World, raised: dict[str, float]
) -> Callable[[Motion, Array], dict[int, str]]:
    """Returns `Collider.touched` for a walk from this state, as `carried` will have its arms and what they hold."""
    character = actor.character
    collider = world.collider(character)

    def touched(motion: Motion, rows: Array) -> dict[int, str]:
        hits: dict[int, str] = {}
        for key, grip in start.held.items() if len(world.obstacles) else ():
            lifts = _lifts(actor, motion, grip, raised.get(key))[0]
            motion = with_arms_on(character, motion, grip, start.poses, np.zeros(len(motion)), lifts)
            names = item_hits(collider, grip, *in_hand(character, motion, grip))
            hits |= {row: name for row, name in enumerate(names) if name}
        return hits | collider.touched(motion, rows)

    return touched


def held_on(actor: Actor, start: State, segment: Segment, row: int, end: State) -> State:
    """Returns `end`, the state of a segment that is cut short on this row, with the items as they are then."""
    held = {}
    moved = dict(start.moved)
    for key, prop in segment.props.items():
        if row < prop.first or prop.grip is None:
            continue
        last = _let_go(prop)
        if row < last or key in segment.end.held:
            matrix = prop.matrices[min(row - prop.first, len(prop.matrices) - 1)]
            grips = start.held.get(key, prop.grip), prop.grip  # which differ if it changes hands
            pose = segment.motion.take(np.array([row]))
            misses = [np.abs(grip.matrices(*in_hand(actor.character, pose, grip)) - matrix).max() for grip in grips]
            held[key] = grips[int(misses[1] < misses[0] - _SAME_POSE)]
            moved[key] = prop.grip.item.left_at(matrix, end.frame)
        else:
            moved[key] = segment.end.moved[key]
    handled = tuple(key for key in segment.end.handled if key in segment.props and segment.props[key].first <= row)
    return replace(end, held=held, moved=moved, handled=handled)


def _let_go(prop: PropMotion) -> int:
    """Returns the row from which the item rests."""
    moves = np.flatnonzero(np.abs(prop.matrices - prop.matrices[-1]).max(axis=(1, 2)) > _AT_REST)
    return prop.first + int(moves.max(initial=-1)) + 1


def spells_of(segment: Segment) -> dict[str, Spell]:
    """Returns those of the items that the beat itself picks up or puts down, by id."""
    still = segment.still_before
    end = segment.end
    return {
        key: Spell(prop.grip, still + prop.first, None if key in end.held else still + _let_go(prop), end.moved[key])
        for key, prop in segment.props.items()
        if key in end.handled and prop.grip
    }


def handled_within(end: State, spells: dict[str, Spell], frames: int) -> State:
    """Returns the `solved_end` of a locked beat that plays for only so many frames."""
    begun = {key: spell for key, spell in spells.items() if spell.first <= frames}
    held = {key: spell.grip for key, spell in begun.items() if spell.last is None or frames < spell.last}
    return replace(end, held=held, moved={key: spell.left for key, spell in begun.items()}, handled=tuple(begun))


def _last_poses(motion: Motion, is_still: bool) -> Motion:
    last = len(motion) - 1
    poses = motion.take(np.array([last if is_still else max(last - 1, 0), last]))
    return replace(
        poses,
        root=poses.root.round(_DIGITS),
        turns=poses.turns.round(_DIGITS),
        offsets=None if poses.offsets is None else poses.offsets.round(_DIGITS),
        details={bone: turns.round(_DIGITS) for bone, turns in poses.details.items()},
    )


def _before(start: State, segment: Segment) -> Motion | None:
    """Returns the two rows that lead into the segment, or None if its arms need not go on from them."""
    apart = norm(segment.motion.take(slice(1)).heads()[0] - start.poses.heads()[-1]).max()
    if segment.kept or apart > _SAME_POSE:
        return None
    return start.poses.take(np.array([-1, -1])) if segment.still_before else start.poses


def _fixed_shares(actor: Actor, segment: Segment, ends_on_keys: bool) -> Array:
    """Returns (row) shares that are 1 on the rows that cannot change, and fall to 0 beside them."""
    rows = np.arange(len(segment.motion))
    span = _HANDING_OVER * actor.character.tempo * actor.rate
    leaving = ramp(rows, segment.kept + span, segment.kept) * bool(segment.kept)
    entering = ramp(rows, rows[-1] - 1 - span, rows[-1] - 1) * ends_on_keys
    return 1 - (1 - leaving) * (1 - entering)


def _over_table(actor: Actor, segment: Segment, grip: Grip) -> float | None:
    """Returns the metres by which the item must be carried higher to end above the segment's table, if any."""
    if segment.table == -np.inf:
        return None
    centres, _ = carrying_places(actor.character, segment.motion.take(slice(-1, None)), grip)
    lowest = centres[0, 2] + grip.corners[:, 2].min() - _UNDER_AN_ITEM * actor.character.leg
    return max(round(float(segment.table - lowest), _DIGITS), 0.0)


def _lifts(actor: Actor, motion: Motion, grip: Grip, raised: float | None) -> tuple[Array, Grip]:
    """Returns the (row) metres by which the item is carried higher than usual, and the grip at the end."""
    lifts = np.zeros(len(motion))
    if grip.raised_at is not None:
        lifts = grip.raised * nearness(actor.character, motion.root, grip.raised_at)
        grip = grip if lifts[-1] else replace(grip, raised=0.0, raised_at=None)
    if raised is not None:
        lifts += (raised - lifts) * nearness(actor.character, motion.root[::-1], motion.root[-1])[::-1]
        grip = replace(grip, raised=raised, raised_at=motion.root[-1].round(_DIGITS))
    return lifts, grip
