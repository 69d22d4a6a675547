"""Plays reach, grab and transfer, or transfer, release and return, over whatever the legs are doing."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import betainc

from ..acting.gaze import looking
from ..arrays import UP, Array, interpolate, mix, norm, ramp, smooth, smooth_travel, spans, unit
from ..character.model import Character
from ..footprints.style import Style
from ..ik.figure import hold_on_figure
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.transition import planted_between
from ..rotations import blend, from_vectors
from ..world.terrain import Terrain
from . import reaching_figures
from .arms import SETTLING, holding, in_hand
from .fingers import with_bends
from .handling import SHAPED, Handler, Way, Ways, item_hits
from .postures import Hands, pose_arms
from .reaching_clips import ClipReach, laid_over

# In seconds on a body of reference size.
_CLOSE = 0.17  # for which the hand stays on the item's place
_CLOSING_EARLY = 0.1  # the fingers begin before that
_LOOK = 0.3  # the least before the hands set off
_GAZE_AHEAD = 0.56  # of the hand's arrival, after Land, Mennie and Rusted (1999)
_GAZE_TURN = 0.5  # for the head to come round, and to go on
_BENDING_BLUR = 0.08
_EASING = 0.25
_CATCHING_UP = 0.22  # for which the feet stand before and after taking a thing ahead, so that the hips get near it

_BESIDE = np.radians(85)  # from straight ahead: a thing here needs none of that
_GLANCE = 0.8  # of a full look
_PLANTED = (0.35, 0.9), (0.0, 0.55), (0.0, 0.45)  # by effort: the shares of each move for which the feet stand still
_WITH_THE_BODY = 0.9  # the share of their way up to which the hands wholly are
_PASSED = 0.35  # legs that a body which hardly bends has gone on, and that its hands must make up
_ARCHING = 0.07  # legs
_WARY = np.radians([14, 58])  # the free arm: back, and its elbow
_SHORTFALL = 2e-4  # legs that a wrist is off, past which the whole body helps


@dataclass(frozen=True)
class Timing:
    """In rows, about the one on which the hands arrive."""

    out: int  # before it
    stay: int  # after it
    back: int  # after those
    least: int  # that a motion must have before it
    planted_before: int  # for which the feet stand still
    planted_after: int

    @property
    def after(self) -> int:
        return self.stay + self.back + 2


@dataclass(frozen=True, eq=False)
class Handling:
    motion: Motion
    contact: int  # the row on which the item leaves its place, or comes to it
    behaviours: list[tuple[str, int]]  # with the row that each begins on


def timing_of(
    handler: Handler, style: Style, ways: Ways, is_taking: bool, rate: float, clip: ClipReach | None
) -> Timing:
    """A move takes as long as in the clip, or else the captures, by the cube root of its length to keep its jerk."""
    character = handler.character
    effort = handler.effort
    second = character.tempo * rate * style.slowness

    ahead = float(ramp(abs(handler.stoop.bearing), _BESIDE, 0.6 * _BESIDE))
    catching_up = _CATCHING_UP * second * ahead

    def rows(metres: float, figures: tuple[float, float, float]) -> int:
        return max(round(figures[0] * max(metres / character.size / figures[1], 0.25) ** (1 / 3) * second), 3)

    out = rows((ways.reach if is_taking else ways.transfer).length, reaching_figures.OUT)
    passed = _PASSED * character.leg * float(np.interp(effort, _PLANTED[0], (1, 0)))
    back = rows((ways.transfer if is_taking else ways.reach).length + passed, reaching_figures.BACK)
    if clip:
        out, back = (max(round(seconds * second), 3) for seconds in clip.seconds)
    stay = max(round(_CLOSE * second), 1)
    return Timing(
        out=out,
        stay=stay,
        back=back,
        least=out + round((_LOOK if is_taking else SETTLING) * character.tempo * rate) + 1,
        planted_before=round(max(out * float(np.interp(effort, _PLANTED[0], _PLANTED[1])), catching_up)),
        planted_after=stay + round(max(back * float(np.interp(effort, _PLANTED[0], _PLANTED[2])), catching_up)),
    )


def _progress(rows: Array, first: int, count: int, peak: float) -> Array:
    """Returns 0 to 1 at a speed that is one bell, whose peak is at this share of the time or at the middle."""
    rise = 1 + 4 * min(peak, 0.5)
    return betainc(rise, 6 - rise, np.clip((rows - first) / count, 0, 1))


def _along(way: Way, progress: Array) -> tuple[Array, Array]:
    found = interpolate(progress, np.linspace(0, 1, len(way.shares)), np.column_stack([way.shares, way.detours]))
    return np.where((progress > 0) & (progress < 1), found[:, 0], progress), found[:, 1:]


def _with_the_body(character: Character, motion: Motion, shares: Array, row: int) -> Array:
    """Returns how far these (row) shares of the body's speed take a point, which is at home on this row."""
    line = smooth_travel(motion.root * (1, 1, 0), _BENDING_BLUR * character.tempo * motion.rate)
    gone = np.cumsum(np.gradient(line, axis=0) * shares[:, None], axis=0)
    return gone - gone[row]


def _round_the_body(character: Character, motion: Motion, points: Array, shares: Array) -> Array:
    """Returns (row, xyz) shifts that keep points as far from the body's line as the nearer end of their way is."""
    ways = (points - motion.root) * (1, 1, 0)
    radii = norm(ways)
    short: Array = np.zeros(len(motion))
    for first, stop in spans((shares > 0) & (shares < 1)):
        short[first:stop] = np.maximum(min(radii[first], radii[stop - 1]) - radii[first:stop], 0)
    blur = _BENDING_BLUR * character.tempo * motion.rate
    short = smooth(maximum_filter1d(short, 2 * round(blur) + 1), blur) * ramp(shares * (1 - shares), 0, 0.15)
    return short[:, None] * unit(smooth(ways, blur))


def _wary(handler: Handler, motion: Motion, shares: Array) -> Motion:
    """Returns it with the free forearm drawn up, over the furniture."""
    turns = motion.turns.copy()
    for side in {0, 1} - set(handler.grip.sides):
        arm = list(handler.character.stance.arms[side])
        angles = np.outer(shares, [_WARY[0], *[_WARY[0] - _WARY[1]] * 2])
        turns[:, arm] = from_vectors(angles[..., None] * turns[:, None, arm[0], :, 1]) @ turns[:, arm]
    return replace(motion, turns=turns)


def handled(
    handler: Handler,
    own: Motion,
    arrival: int,
    ways: Ways,
    timing: Timing,
    is_taking: bool,
    terrain: Terrain,
    is_wary: bool,
    clip: ClipReach | None,
) -> Handling | None:
    """Returns the motion with the hands at the item on the row `arrival`, or None if it touches something.

    `own` carries the item from that row on if it `is_taking`, and up to it if not. The ways may be from a pose that
    is only like that row's. If it `is_wary` they go higher, and the free hand is drawn up. The body bends as in
    the `clip`, and more if it must.
    """
    character = handler.character
    grip = handler.grip
    second = character.tempo * own.rate
    rows = np.arange(len(own))
    leaves = arrival + timing.stay
    first = arrival - timing.out
    last = leaves + timing.back
    progress = _progress(rows, first, timing.out, reaching_figures.OUT[2])
    progress -= _progress(rows, leaves, timing.back, reaching_figures.BACK[2])
    is_laden = rows >= arrival if is_taking else rows <= arrival
    moving = slice(first, last + 1)

    reach, transfer = (_along(way, progress) for way in (ways.reach, ways.transfer))
    arch = is_wary * _ARCHING * character.leg * 4 * (progress * (1 - progress))[:, None] * UP
    # Off the item's place the hands go along with the body, which would otherwise overtake them.
    shifts = _with_the_body(character, own, ramp(progress, 1, _WITH_THE_BODY), arrival)
    detours = [detour + shares[:, None] * shifts + arch for shares, detour in (reach, transfer)]
    empty = handler.reaching(own, reach[0], detours[0])
    centres, frames = handler.carrying(*in_hand(character, own, grip), transfer[0], detours[1])
    laden = holding(grip, centres + _round_the_body(character, own, centres, progress * is_laden), frames)
    if len(grip.sides) == 1:
        empty.wrists[:, 0] += _round_the_body(character, own, empty.wrists[:, 0], progress * ~is_laden)
    hands = Hands(
        sides=grip.sides,
        wrists=np.where(is_laden[:, None, None], laden.wrists, empty.wrists),
        turns=np.where(is_laden[:, None, None, None], laden.turns, empty.turns),
        shares=np.where(is_laden, progress > 0, empty.shares),
    )

    if clip:
        own = laid_over(character, own, clip, grip.sides, np.array([first, arrival, leaves, last]))
    needed = np.zeros(len(own))
    part = replace(hands, wrists=hands.wrists[moving], turns=hands.turns[moving], shares=hands.shares[moving])
    needed[moving], reaches = handler.stoop.efforts(own.take(moving), part)
    if not reaches[timing.out : timing.out + timing.stay + 1].all():
        return None
    efforts = np.maximum(needed, needed[arrival : leaves + 1].max() * progress)
    blur = _BENDING_BLUR * second
    efforts = smooth(maximum_filter1d(efforts, 2 * round(blur / 2) + 1), blur)
    efforts *= ramp(rows, first - 2 * blur, first + 2 * blur) * ramp(rows, last, last - 4 * blur)

    motion = _watching(handler, handler.stoop.bent(own, efforts), min(first, arrival - _GAZE_AHEAD * second), leaves)
    if is_wary:
        lowered = min(last + _GAZE_TURN * second, len(own) - 2)
        motion = _wary(handler, motion, ramp(rows, first, arrival) * ramp(rows, lowered, lowered - _GAZE_TURN * second))
    changed = slice(max(first - round(_EASING * second), 0), min(last + round(_EASING * second), len(own)))
    planted = planted_between(character, motion.take(changed), terrain)
    motion.root[changed] = planted.root
    motion.turns[changed] = planted.turns
    pose_arms(character, motion, hands)
    motion = _exactly(handler, motion, hands, (rows >= arrival) & (rows <= leaves) | is_laden & (len(grip.sides) == 2))

    early = min(round(_CLOSING_EARLY * second), timing.out - 1)
    closed = ramp(rows, arrival - early, leaves) if is_taking else ramp(rows, leaves, arrival)
    bends = mix(grip.ready, grip.bends, closed[:, None, None])
    shaped = np.where(is_laden, progress > 0, ramp(progress, 0.02, SHAPED))
    for side in grip.sides:
        motion = with_bends(character, motion, side, bends, shaped)

    held = np.flatnonzero(is_laden & (progress > 0) & (progress < 1))
    places = in_hand(character, motion.take(held), grip)
    hits = handler.touched(motion.take(moving), (is_laden | (progress > SHAPED))[moving])
    if name := next(filter(None, [*item_hits(handler.obstacles, grip, *places), *hits.values()]), ""):
        handler.blocker = name
        return None
    if not handler.is_clear_of_body(motion.take(held), *places).all():
        return None
    if is_taking:
        return Handling(motion, leaves, [("Reach", first), ("Grab", arrival - early), ("Transfer", leaves)])
    return Handling(motion, arrival, [("Transfer", first), ("Release", arrival), ("Return", leaves)])


def _watching(handler: Handler, motion: Motion, there: float, leaves: int) -> Motion:
    """The eyes are on the place by the row `there`, and go on before the hands have finished."""
    character = handler.character
    if character.stance.head < 0:
        return motion
    second = character.tempo * motion.rate
    rows = np.arange(len(motion))
    turn = _GAZE_TURN * second
    shares = _GLANCE * ramp(rows, there - turn, there) * ramp(rows, leaves + turn, leaves - 0.2 * turn)
    gaze = looking(character, motion, np.tile(handler.centre, (len(rows), 1)), shares, 0 * shares)
    within = ramp(np.minimum(rows, rows[::-1]), 1, 1 + _EASING * second)
    return replace(motion, turns=blend(motion.turns, gaze.motion.turns, within[:, None, None]))


def _exactly(handler: Handler, motion: Motion, hands: Hands, is_firm: Array) -> Motion:
    """The whole-body solver takes up what the arms alone fall short by, on these rows."""
    character = handler.character
    heads = motion.heads()
    is_firm = (is_firm & (hands.shares == 1))[:, None]
    targets = {part: np.where(is_firm, hands.wrists[:, at], heads[:, part]) for at, part in enumerate(handler.parts)}
    if max(norm(target - heads[:, part]).max() for part, target in targets.items()) < _SHORTFALL * character.leg:
        return motion
    ankles = ankles_of(character, heads)
    targets |= {leg[2]: ankles[:, side] for side, leg in enumerate(character.stance.legs)}
    return hold_on_figure(character, motion, targets, {part: motion.turns[:, part] for part in targets})
