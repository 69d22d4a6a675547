"""Bends a leg of any number of links to a length. Each joint keeps to its own side of straight, so none can flip."""

from collections.abc import Callable

import numpy as np

from ..arrays import UP, Array, cross, dot, norm, reject, unit
from ..motion.model import Motion
from ..rotations import basis, between, from_vectors, inverse, rotate
from .model import Leg
from .skin import ends_of

_STRAIGHTEST = -0.85  # the share of its bend at rest that a joint may lose
_DEEPEST = np.radians(163)
_CLEAR_BEND = np.radians(5)
_MOST_GIVE = 2.4  # radians
_SOFT = 0.014, 0.08  # of its length: where it begins to give way, on the ground and more in mid-swing
_HALVINGS = 18


def _angles(leg: Leg, give: Array, swings: Array) -> Array:
    """Returns the (frame, link) turns about the hinge. Below 0, `give` is a share of the bends at rest."""
    changes = np.outer(np.minimum(give, 0), leg.bends) + np.outer(np.maximum(give, 0), leg.gives)
    changes = np.clip(leg.bends + changes + np.outer(swings, leg.folds), -_DEEPEST, _DEEPEST) - leg.bends
    return np.column_stack([0 * give, np.cumsum(changes, axis=1)])


def _reach(leg: Leg, angles: Array) -> Array:
    """Returns the (frame, xyz) from its top to its end."""
    links = np.diff(leg.joints, axis=0)
    along = np.outer(links @ leg.hinge, leg.hinge)
    return along.sum(axis=0) + np.cos(angles) @ (links - along) + np.sin(angles) @ cross(leg.hinge, links)


def longest(leg: Leg) -> float:
    return float(norm(_reach(leg, _angles(leg, np.array([_STRAIGHTEST]), np.zeros(1))))[0])


def within_reach(leg: Leg, tops: Array, ends: Array, swings: Array) -> Array:
    """Returns the ends drawn in as a swinging leg nears its full length, at which it would snap straight."""
    lengths = norm(ends - tops)
    soft = longest(leg) * (_SOFT[0] + _SOFT[1] * np.sqrt(np.maximum(swings, 0)))
    excess = np.maximum(lengths - longest(leg) + soft, 0)
    return ends - unit(ends - tops) * (excess - soft * np.tanh(excess / soft) * 0.7)[:, None]


def _give_for(lengths: Array, reach: Callable[[Array], Array]) -> Array:
    """Returns by frame the least give with which `reach` has this length, or else is shortest."""
    # A leg that curls one way gets longer again once it is past its shortest.
    tried = np.linspace(0, _MOST_GIVE, 7)
    reached = np.array([norm(reach(np.full(len(lengths), each))) for each in tried])
    is_enough = reached < lengths
    low = np.full(len(lengths), _STRAIGHTEST)
    high = tried[np.where(is_enough.any(axis=0), is_enough.argmax(axis=0), reached.argmin(axis=0))]
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_long = norm(reach(middle)) > lengths
        low = np.where(is_long, middle, low)
        high = np.where(is_long, high, middle)
    return low


def move_end(leg: Leg, motion: Motion, ends: Array) -> None:
    """Takes a leg that is posed in any way to these ends, in place, with the least change. The paw keeps its turn."""
    heads = motion.heads()
    parts = list(leg.links)
    links = np.diff(np.concatenate([heads[:, parts], ends_of(leg, motion, heads)[:, None]], axis=1), axis=1)
    hinges = rotate(motion.turns[:, parts[0]], leg.hinge)[:, None]
    flat = reject(links, hinges)
    across = cross(hinges, links)
    bends = np.arctan2(dot(cross(flat[:, :-1], flat[:, 1:]), hinges), dot(flat[:, :-1], flat[:, 1:]))
    gives = np.where(np.abs(bends) > _CLEAR_BEND, np.sign(bends) * np.abs(leg.gives), leg.gives)

    def angles_for(give: Array) -> Array:
        changes = np.minimum(give, 0)[:, None] * bends + np.maximum(give, 0)[:, None] * gives
        most = np.maximum(np.abs(bends), _DEEPEST)
        return np.column_stack([0 * give, np.cumsum(np.clip(bends + changes, -most, most) - bends, axis=1)])[..., None]

    def reach(give: Array) -> Array:
        angles = angles_for(give)
        return (links + (np.cos(angles) - 1) * flat + np.sin(angles) * across).sum(axis=1)

    wanted = ends - heads[:, parts[0]]
    give = _give_for(norm(wanted), reach)
    change = between(reach(give), wanted)[:, None] @ from_vectors(angles_for(give) * hinges)
    motion.turns[:, parts] = change @ motion.turns[:, parts]


def reach_with(leg: Leg, motion: Motion, tops: Array, ends: Array, swings: Array, carrier: Array) -> None:
    """Turns its links in place, from these tops to these ends. `carrier` is the turn of the body there."""
    wanted = ends - tops
    lengths = norm(wanted)
    # A wrist folds only as far as the leg is short of straight.
    swings = swings * np.clip((longest(leg) - lengths) / (0.12 * longest(leg)), 0, 1) ** 0.5
    give = _give_for(lengths, lambda give: _reach(leg, _angles(leg, give, swings)))
    angles = _angles(leg, give, swings)
    hinges = unit(cross(rotate(carrier, UP), wanted)) if leg.is_sprawled else rotate(carrier, leg.hinge)
    swing = basis(wanted, hinges) @ inverse(basis(_reach(leg, angles), np.broadcast_to(leg.hinge, wanted.shape)))
    motion.turns[:, list(leg.links)] = swing[:, None] @ from_vectors(angles[..., None] * leg.hinge)
