"""What makes one walk unlike another to the same place: its variation, its first foot, and a limp."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..footprints.layout import beside
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait, Prints
from ..footprints.snapping import snap
from ..footprints.solve import solve
from ..footprints.timing import natural_timing
from ..motion.limping import limping_rows, with_limping_trunk
from ..motion.track import as_places, as_points
from ..motion.transition import transition
from ..rotations import wrap
from ..world.model import World
from .links import stride_of, terrain_under
from .model import Actor, Segment, State
from .segments import played_at, segment_of, with_motion

_STEPS = np.array([0.75, 1.7, 2.7, 3.7, 4.4, 4.4])  # how far each print is along the way, in full steps
_SHARPEST = np.radians(50)
_STRIDES = -0.07, 0.05, -0.11, 0.08, -0.04  # more than the style's


def varied(actor: Actor, variation: int) -> Actor:
    if not variation:
        return actor
    swing, bounce = np.exp(np.random.default_rng(variation).uniform(-0.3, 0.3, 2)).round(2).tolist()
    style, stride = actor.style, 1 + _STRIDES[(variation - 1) % len(_STRIDES)]
    style = replace(
        style, stride=style.stride * stride, arm_swing=style.arm_swing * swing, bounce=style.bounce * bounce
    )
    return replace(actor, style=style)


def first_step(actor: Actor, start: State, side: int, toward: Array, speed: float, world: World) -> Segment | None:
    """Returns the way from a stand into a stride on this foot, or None where the way turns too far or is not level."""
    character, terrain = actor.character, terrain_under(actor, start.poses, world)
    stride = stride_of(actor, start, terrain)
    centre = stride.feet.mean(axis=0)
    way = as_places(toward - centre)
    paces = natural_paces(character, actor.style, Gait.WALK, speed)
    turn = float(wrap(np.angle(way) - stride.heading))
    if not stride.is_standing or abs(turn) > _SHARPEST or abs(way) < 2 * paces[Gait.WALK].step:
        return None
    sides, gaits = (np.arange(len(_STEPS) + 2) + side) % 2, np.full(len(_STEPS) + 2, Gait.WALK)
    first = Prints.untimed(stride.feet[sides[:2]], stride.toes[sides[:2]], sides[:2], gaits[:2])
    centres = centre + as_points(_STEPS * paces[Gait.WALK].step * way / abs(way))
    placed = beside(centres, np.full(len(_STEPS), stride.heading + turn), sides[2:], paces[Gait.WALK].width, gaits[2:])
    if np.abs(snap(placed.take(slice(2)), character, terrain)[0].positions[:, 2] - centre[2]).max() > 0.01:
        return None
    prints = natural_timing(first.followed_by(placed), character, paces)
    solution = solve(prints, character, actor.style, terrain, actor.rate)
    rows = slice(round((0.55 * prints.land[2] + 0.45 * prints.land[3]) * actor.rate) + 1)
    motion = transition(character, solution.motion.take(rows), terrain, start.poses if start.is_posed else None)
    if world.collider(character).touched(motion, np.arange(0, len(motion), 2)):
        return None
    return segment_of(actor, start, motion, solution.course[rows], solution.headings[rows])


def limping(actor: Actor, walk: Segment, world: World) -> Segment:
    character, limp = actor.character, actor.style.limp
    if not limp or len(walk.motion) < 4:
        return walk
    rows = limping_rows(character, walk.motion, limp)
    warped = played_at(actor, walk, rows, terrain_under(actor, walk.end.poses, world))
    warped = replace(warped, course=walk.course, headings=walk.headings)
    return with_motion(actor, warped, with_limping_trunk(character, warped.motion, limp))
