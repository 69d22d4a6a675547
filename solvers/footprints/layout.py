"""Lays prints along a path, or adds them to the end of a sequence."""

from dataclasses import replace
from enum import Enum

import numpy as np

from ..arrays import UP, Array, norm, ramp
from ..character.model import Character
from ..errors import FootworkError
from ..rotations import wrap, yaw
from ..world.terrain import Terrain
from .pace import Pace, Paces, natural_paces, standing_width
from .prints import MAX_PRINTS, Gait, Prints
from .route import Route, arc_lengths, follow
from .snapping import snap
from .style import Style
from .timing import extend, natural_timing

TOE_OUT = np.radians(5)
STAGGER = 0.19  # in legs: how far one foot stops ahead of the other
STRAIGHT = 0.03  # in steps or legs to the side: within this the left foot leads, so that rounding does not choose
_TURN_PER_STEP = np.radians(45)
_SIDE_STEP = 0.5  # of a step forward
_BACK_STEP = 0.7
# The most metres per second, and the length of a step at that speed, on a body of reference size.
_SIDEWAYS = {Gait.WALK: (1.0, 0.6), Gait.RUN: (1.7, 0.88)}
_BACKWARD = {Gait.WALK: (1.5, 0.62), Gait.RUN: (2.7, 0.92)}


class Facing(Enum):
    """Where the body points, in quarter turns from the way that it travels."""

    FORWARD = 0
    LEFT = 1
    BACKWARD = 2
    RIGHT = -1


def paces_facing(
    character: Character, style: Style, gait: Gait, speed: float, facing: Facing
) -> tuple[Paces, list[str]]:
    """Returns the paces at which `along_path` goes at this speed, or else at the most that it can, with a note."""
    paces = natural_paces(character, style, gait, speed)
    if not speed or facing == Facing.FORWARD:
        return paces, []
    pace = paces[gait]
    if gait == Gait.JUMP:
        return paces | {gait: replace(pace, step=pace.step / _BACK_STEP)}, []
    is_sideways = facing != Facing.BACKWARD
    fastest, longest = (_SIDEWAYS if is_sideways else _BACKWARD)[gait]
    reached = min(speed, fastest * character.tempo)
    step = longest * character.size * np.sqrt(reached / fastest / character.tempo)
    period = step / reached / (2 if is_sideways else 1)  # sideways, both feet land for each step
    paces[gait] = Pace(step / (_SIDE_STEP if is_sideways else _BACK_STEP), period, pace.width, quickens=False)
    if reached > 0.98 * speed:
        return paces, []
    way = "sideways" if is_sideways else "backward"
    return paces, [f"It goes at {reached:.2f} m/s, which is the fastest that this body can {gait.name.lower()} {way}."]


def along_path(
    path: Array,
    character: Character,
    terrain: Terrain,
    paces: Paces,
    gait: Gait,
    facing: Facing = Facing.FORWARD,
    after: Prints | None = None,
) -> Prints:
    """Timed prints that start and end standing. `path` is a (point, xyz) polyline.

    They carry on from `after`, with no stop if it ends where the path starts.
    """
    pace = paces[gait]
    sideways = facing.value % 2 == 1 and gait != Gait.JUMP
    step = pace.step * (_SIDE_STEP if sideways else _BACK_STEP if facing != Facing.FORWARD else 1.0)
    length = arc_lengths(path)[-1]
    if length < 0.15 * character.leg:
        raise FootworkError(f"it covers {length:.2f} m of ground, which is less than a step; draw it longer.")
    in_pairs = sideways or gait == Gait.JUMP
    if length / step * (1 + in_pairs) > MAX_PRINTS:
        raise FootworkError(f"its {length:.0f} m need more than {MAX_PRINTS} prints; split it into shorter curves.")
    route = follow(path, character, terrain)
    gather = 0 if in_pairs else max(1, round(pace.speed / character.tempo)) if gait == Gait.RUN else 1
    stations = stations_along(route, step, character.soles[0].length, gather)

    lead = int(facing == Facing.LEFT)  # facing left of the path, the right foot leads
    flowing = after is not None and _flows_into(after, route, character) and gather > 0 and facing == Facing.FORWARD
    if after is not None and flowing:
        after, lead = after.take(slice(-1)), int(after.sides[-1])
    stations = np.repeat(stations, 2) if in_pairs else np.r_[stations[0], stations, stations[-1]]
    sides = (np.arange(len(stations)) + lead) % 2
    widths = np.full(len(stations), max(pace.width, standing_width(character)) if in_pairs else pace.width)
    widths[[0, 1, -2, -1]] = max(pace.width, standing_width(character))
    gaits = np.full(len(stations), gait)
    gaits[:2] = Gait.WALK
    if gait == Gait.RUN:
        gaits[-2:] = Gait.WALK
    centres, headings = route.at(stations)
    if not in_pairs and facing == Facing.FORWARD:
        centres[-2:] = _staggered(centres[-1], headings[-1], character, terrain)
    prints = beside(centres, headings + facing.value * np.pi / 2, sides, widths, gaits)
    prints = snap(prints, character, terrain)[0]
    if after is None:
        return natural_timing(prints, character, paces)
    in_place = (
        norm(prints.positions[np.argsort(sides[:2])] - after.positions[after.last_pair]).max() < 0.1 * character.leg
    )
    return extend(after, prints.take(slice(2 if flowing or in_place else 0, None)), character, paces)


def _staggered(centre: Array, heading: float, character: Character, terrain: Terrain) -> Array:
    """Returns the centres for the last two prints. On even ground the closing foot goes on past the other."""
    ahead = yaw(heading)[:, 0]
    stagger = STAGGER * character.leg
    probes = centre + np.outer(np.linspace(-0.5, 0.5, 5) * (stagger + character.soles[0].length), ahead)
    is_even = (np.abs(terrain.heights(probes + 0.3 * character.leg * UP) - centre[2]) < 0.01 * character.leg).all()
    return centre + np.outer([-0.5, 0.5], ahead) * stagger * is_even


def _flows_into(prints: Prints, route: Route, character: Character) -> bool:
    """Whether the sequence ends with a closing step at the start of the route, facing along it."""
    near = norm((prints.positions[-2:] - route.points[0])[:, :2]).max() < 0.4 * character.leg
    aligned = abs(wrap(prints.headings[-2] - route.headings[0])) < _TURN_PER_STEP
    return bool(near and aligned and len(prints) > 3 and prints.sides[-1] != prints.sides[-2] and not prints.paired[-1])


def beside(centres: Array, headings: Array, sides: Array, widths: Array | float, gaits: Array) -> Prints:
    """Untimed prints, each to its own side of a point on the body's line and turned out a little."""
    outward = 1 - 2 * sides
    positions = centres + yaw(headings)[..., 1] * (outward * widths / 2)[:, None]
    return Prints.untimed(positions, headings + outward * TOE_OUT, sides, gaits)


def standing_pair(centre: Array, heading: float, width: float, first_side: int = 0, gait: Gait = Gait.WALK) -> Prints:
    sides = np.array([first_side, 1 - first_side])
    return beside(np.tile(centre, (2, 1)), np.full(2, heading), sides, width, np.full(2, gait))


def body_line(prints: Prints, row: int, width: float) -> tuple[Array, float]:
    """The inverse of `beside`: where the body is, and which way it faces, over this print."""
    outward = 1 - 2 * prints.sides[row]
    heading = float(prints.headings[row] - outward * TOE_OUT)
    return prints.positions[row] - yaw(heading)[:, 1] * outward * width / 2, heading


def step_to(prints: Prints, point: Array, gait: Gait, pace: Pace, keep_heading: bool) -> Prints:
    """The untimed print, or pair of prints for a jump, that takes the next foot to `point`."""
    centre, heading = body_line(prints, -1, pace.width)
    side = 1 - prints.sides[-1]
    if prints.previous[-1] < 0 and not keep_heading:  # from standing, the foot on that side goes first
        side = int((point - centre) @ yaw(heading)[:, 1] < -STRAIGHT * pace.step)
    way = (point - centre)[:2]
    if not keep_heading and norm(way) > 2 * pace.width:
        aside = 0.0 if gait == Gait.JUMP else (1 - 2 * side) * np.arcsin(pace.width / 2 / norm(way))
        turn = wrap(np.arctan2(way[1], way[0]) - aside - heading)
        # A short step, as on stairs, says little about direction, so a small miss of the line turns the foot less.
        turn *= max(ramp(norm(way), 0, pace.step), ramp(abs(turn), 0.5, 1.0))
        heading += float(np.clip(turn, -1.3 * _TURN_PER_STEP, 1.3 * _TURN_PER_STEP))
    if gait == Gait.JUMP:
        return standing_pair(point, heading, pace.width, side, gait)
    return beside(point[None], np.array([heading]), np.array([side]), 0.0, np.array([gait]))


def closing_step(prints: Prints, character: Character) -> Prints:
    """The untimed print that brings the other foot beside the last one, or none if it is there already."""
    width = standing_width(character)
    pair = standing_pair(*body_line(prints, -1, width), width, 1 - prints.sides[-1])
    together = norm(np.subtract(*prints.positions[prints.last_pair])) < width + 0.25 * character.leg
    return pair.take([] if together else [0])


def turn_on_the_spot(prints: Prints, angle: float, character: Character) -> Prints:
    """Untimed prints that turn the body where the sequence ends. The foot on the inside of the turn opens it."""
    width = 1.25 * standing_width(character)
    last = prints.last_pair
    centre = prints.positions[last].mean(axis=0)
    heading = prints.headings[last[0]] + wrap(prints.headings[last[1]] - prints.headings[last[0]]) / 2
    pairs = max(int(np.ceil(abs(angle) / _TURN_PER_STEP - 1e-6)), 1)
    headings = np.repeat(heading + angle * np.arange(1, pairs + 1) / pairs, 2)
    sides = (np.arange(2 * pairs) + (angle < 0)) % 2
    return beside(np.tile(centre, (2 * pairs, 1)), headings, sides, width, np.full(2 * pairs, Gait.WALK))


def stations_along(route: Route, step: float, foot: float, gather: int) -> Array:
    """Distances along the route at which a foot lands. It takes `gather` steps to get up to speed."""
    bounds = route.distances[route.stretches]
    heights = route.points[route.stretches, 2]
    rises = heights[1:, 0] - heights[:-1, 1]
    gaps = bounds[1:, 0] - bounds[:-1, 1]
    stations: list[float] = []
    for at, (start, end) in enumerate(bounds):
        first, last = at == 0, at == len(bounds) - 1
        # A heel may overhang a lower tread, but needs room below a higher one. Toes want room on both.
        near = start if first else start + foot * (0.38 if rises[at - 1] > 0 and gaps[at - 1] < foot / 2 else 0.58)
        far = end if last else end - foot * (0.6 if rises[at] > 0 else 0.5)
        if far - near < 0.4 * step and not (first and last):
            middle = np.clip((start + end) / 2, near, max(near, far)) if far > near or not rises[at - 1] > 0 else far
            spot = start if first else end if last else float(middle)
            if first or last or spot - stations[-1] > 0.3 * step:
                stations.append(spot)
            continue
        ease = min(0.1 * step, 0.2 * (far - near))
        near, far = near + ease * (not first and gaps[at - 1] < foot), far - ease * (not last and gaps[at] < foot)
        stations += list(_spread(route, near, far, step, gather * first, gather * last))
    return np.array(stations)


def _spread(route: Route, start: float, end: float, step: float, speeding: int, slowing: int) -> Array:
    ends = np.interp([start, end], route.distances, route.effort)
    wanted = (ends[1] - ends[0]) / step

    def shares(count: int) -> Array:
        order = np.arange(count)
        return np.minimum(np.minimum((order + 1) / (speeding + 1), (count - order) / (slowing + 1)), 1) ** 0.62

    counts = range(max(int(wanted), 1), int(wanted) + speeding + slowing + 3)
    # Steps shorten more gracefully than they stretch.
    best = min(map(shares, counts), key=lambda shares: max(2.5 * (stretch := np.log(wanted / shares.sum())), -stretch))
    return np.interp(
        ends[0] + np.r_[0, np.cumsum(best)] / best.sum() * (ends[1] - ends[0]), route.effort, route.distances
    )
