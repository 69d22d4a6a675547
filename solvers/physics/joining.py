"""Carries a doll's motion back to the character's figure, and joins it to the animation around the range."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, cross, dot, mix, norm, ramp, spans
from ..character.model import Character
from ..ik.legs import ankles_of, move_ankles
from ..motion.contacts import sole_gaps, with_footing
from ..motion.model import Motion, chain
from ..motion.planting import Floors, plant_steadily
from ..motion.poses import is_upright
from ..motion.sloping import clear_of
from ..motion.transition import planted_between, transition, with_ends_of
from ..rotations import from_vectors, inverse, to_vectors
from .adapting import Surroundings
from .building import link_parts
from .filming import Film
from .poses import DollMotion
from .surfacing import out_of_the_ground

_ON_IT = 0.035  # in legs: a sole that is farther from the set stands on something that moves
_LIFTED = 0.003  # in legs, above the lowest of its contact
_LEAST_WAY = 0.9  # in legs: the walk over which a body finds its way back
_DETOUR = 5.0, 9.0  # or so many times the distance: the least, and where the walk is long enough
_CARRIED_ON = 0.06  # seconds of its own speed that a walker keeps the distance of, as it takes up the animation's
_LETTING_GO = 0.25  # seconds on a body of reference size, like the next
_MARGIN = 0.5


def _local(motion: Motion, turns: Array) -> Array:
    return np.concatenate([turns[:, :1], inverse(turns[:, motion.skeleton.parents[1:]]) @ turns[:, 1:]], axis=1)


def _changed(motion: Motion, shifts: Array, bends: Array) -> Motion:
    """`bends` are (frame, part, xyz) rotation vectors, each in its part's own axes."""
    turns = _local(motion, motion.turns) @ from_vectors(bends)
    for part, parent in enumerate(motion.skeleton.parents[1:], 1):
        turns[:, part] = turns[:, parent] @ turns[:, part]
    return replace(motion, root=motion.root + shifts, turns=turns)


def _carried_back(character: Character, motion: Motion, given: DollMotion, simulated: DollMotion, lead: int) -> Motion:
    """Returns the first `lead` rows of `motion`, in which the change sets in, and then one for each of `simulated`."""
    rows = np.minimum(np.arange(len(simulated)), len(given) - 1)
    motion = motion.take(np.r_[:lead, lead + rows])
    changes = (simulated.turns @ inverse(given.turns[rows]))[:, link_parts(character)[1]]

    def led_in(values: Array) -> Array:
        return np.concatenate([np.multiply.outer(ramp(np.arange(lead), 0, max(lead, 1)), values[0]), values])

    old = motion.turns[lead:]
    bends = led_in(to_vectors(inverse(_local(motion, old)) @ _local(motion, changes @ old)))
    result = _changed(motion, led_in((simulated.root - given.root[rows]) * character.size), bends)
    # A blow takes a knee past its stop. Left so, it would flip forward when the leg is next moved.
    for leg in character.stance.legs:
        excess = np.maximum(np.minimum(_knee_bends(motion, leg), 0) - _knee_bends(result, leg), 0)
        half = from_vectors(excess[:, None] / 2 * result.turns[:, leg[0], :, 1])
        result.turns[:, leg[0]] = inverse(half) @ result.turns[:, leg[0]]
        result.turns[:, leg[1]] = half @ result.turns[:, leg[1]]
    return result


def _knee_bends(motion: Motion, leg: tuple[int, ...]) -> Array:
    """They are negative where it bends backward."""
    thigh, shin = np.diff(motion.heads()[:, list(leg[:3])], axis=1).swapaxes(0, 1)
    return np.arctan2(dot(cross(thigh, shin), motion.turns[:, leg[0], :, 1]), dot(thigh, shin))


def part_way(character: Character, given: Motion, changed: Motion, amount: float) -> Motion:
    """Returns this share of the change. The ankles go straight, so that a foot that stands in both does so here."""
    bends = to_vectors(inverse(_local(given, given.turns)) @ _local(given, changed.turns))
    result = _changed(given, amount * (changed.root - given.root), amount * bends)
    before, after = (ankles_of(character, each.heads()) for each in (given, changed))
    move_ankles(character, result, mix(before, after, amount))
    return result


def _with_firm_footing(character: Character, motion: Motion, around: Surroundings) -> Motion:
    """The contact finder keeps a foot that has just lifted, which planting would then pull back."""
    motion = with_footing(character, motion, around)
    for planted, gaps in zip(motion.contacts.T, sole_gaps(character, motion, around).T, strict=False):
        for start, stop in spans(planted):
            down = np.flatnonzero(gaps[start:stop] < max(gaps[start:stop].min(), 0) + _LIFTED * character.leg)
            planted[start : start + down[0]] = False
            planted[start + down[-1] + 1 : stop] = False
    return motion


def _begun_on(character: Character, given: Motion, changed: Motion) -> Motion:
    """Returns `changed` with the first pose of `given`, from which it differs by little."""
    return with_ends_of(character, changed, chain([given.take(slice(1)), changed], character.stance.turns))


def played(
    character: Character,
    motion: Motion,
    given: DollMotion,
    film: Film,
    count: int,
    around: Surroundings,
    lead: int = 0,
) -> Motion:
    """Returns `lead` rows of `motion` and then `count` of the film, with the feet planted where the doll's grip.

    `given` is the motion as the doll would do it, from the row on which the film starts.
    """
    result = _carried_back(character, motion, given, film.motion.at(np.arange(count)), lead)
    result = out_of_the_ground(character, result, slice(lead, None), around)
    before = _with_firm_footing(character, motion.take(slice(lead + 2)), around).contacts[:lead]
    is_on_it = np.abs(sole_gaps(character, result, around)) < _ON_IT * character.leg
    contacts = np.vstack([before, film.planted[:count]]) & is_on_it
    if not contacts.any():
        return _begun_on(character, motion, result)
    result = replace(result, contacts=contacts)
    floors = Floors.under(character, result, around)
    is_free = ~np.vstack([before, film.slipping[:count]])
    planted = plant_steadily(
        character,
        result,
        replace(floors, clearance=floors.clearance * is_free, holds_landings=True, lets_go=_LETTING_GO),
    )
    if not is_upright(character, planted).all():  # planting a foot may have put a knee in the ground
        planted = clear_of(character, planted, around.ground, keeps_end=False)
    return _begun_on(character, motion, planted)


def _going_on(motion: Motion) -> Motion:
    """Returns its last row, and the one that would come next."""
    result = motion.take(np.array([-1, -1]))
    result.root[1] += motion.root[-1] - motion.root[-2]
    result.turns[1] = motion.turns[-1] @ inverse(motion.turns[-2]) @ motion.turns[-1]
    return result


def gone_on(
    character: Character,
    rest: Motion,
    last: Motion,
    around: Surroundings,
    seconds: float,
    stays: bool,
    must_return: bool,
) -> tuple[Motion, float]:
    """Returns `rest` begun on the last of two simulated poses, and how far that leaves a foot to slide.

    The body finds its way back to the animation as it walks, unless it `stays` where it has come to.
    """
    rest = _with_firm_footing(character, rest, around)
    apart = (last.root[-1] - rest.root[0]) * (1, 1, 0)
    is_stepping = ~rest.contacts[1:].all(axis=1) & is_upright(character, rest)[1:]
    walked = np.r_[0, np.cumsum(norm(np.diff(rest.root[:, :2], axis=0)) * is_stepping)]
    if is_stepping[: round(_MARGIN * character.tempo * rest.rate)].any():
        faster = (last.root[-1] - last.root[0] - (rest.root[1] - rest.root[0])) * rest.rate
        apart += _CARRIED_ON * character.tempo * faster * (1, 1, 0)
    detour = float(np.clip(walked[-1], *np.multiply(_DETOUR, norm(apart))))
    left = np.ones(len(rest)) if stays else ramp(walked, max(detour, _LEAST_WAY * character.leg), 0)
    if must_return:
        left = left - left[-1] * ramp(np.arange(len(rest)), 0, len(rest) - 2)
    result = replace(rest, root=rest.root + np.outer(left, apart))
    if len(changing := np.flatnonzero(np.diff(left))):
        end = min(changing[-1] + round(_MARGIN * character.tempo * rest.rate), len(rest) - 1)
        stepped = planted_between(character, result.take(slice(end + 1)), around)
        result = chain([stepped, result.take(slice(end, None))], character.stance.turns)
    ending = _going_on(rest) if must_return else None
    result = transition(character, result, around, last, ending, seconds)
    misses = norm(np.diff([ankles_of(character, each.heads())[at] for each, at in ((last, -1), (rest, 0))], axis=0))
    return result, float((misses * rest.contacts.all(axis=0)).max()) * must_return
