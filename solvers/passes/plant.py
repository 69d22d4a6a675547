"""Takes the sliding and sinking out of the feet of existing animation."""

from dataclasses import replace

from ..arrays import UP, Array
from ..creatures import planting as creatures
from ..ik.linkage import Poses
from ..motion.model import Motion
from ..motion.replanting import heights_off_floor, replant
from ..progress import Progress
from ..riding.editing import ride_by_ride
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..world.model import World
from ..world.terrain import Terrain
from .span import Span

_NOTED = 0.025  # in legs


def plant_feet(
    rigging: Rigging,
    before: Performance,
    span: Span,
    world: World,
    marked: Array,
    progress: Progress,
) -> tuple[Edit, list[str]]:
    """Returns the change, and notes. `marked` has the (frame, side) on which the animator says that a foot is down."""
    character = rigging.walker
    assert character is not None
    given = before.poses(rigging)
    motion = character.figure_motion(given.heads, given.turns, span.rate)
    plan = character.plan
    if not plan:
        motion = replace(motion, contacts=marked)
    drops = [0.0]

    def on_still_ground(motion: Motion, terrain: Terrain) -> Motion:
        if plan is None:
            heights = heights_off_floor(character, motion, terrain, world.obstacles)
            drops.append(heights.max())
            return replant(character, replace(motion, root=motion.root - heights[:, None] * UP), terrain, progress)
        return creatures.replant(
            plan, replace(motion, contacts=creatures.find_contacts(plan, motion, terrain)), terrain
        )

    planted = ride_by_ride(motion, span.first, world, on_still_ground)
    moved = Poses(*character.carried(given.heads, given.turns, motion, planted))
    toes = character.stance.leaders if plan else [leg[3] for leg in character.stance.roles.legs]
    edit = Edit.of(Editor(rigging, before, given, list(dict.fromkeys([*rigging.body.core, *toes]))), moved, span.fade)
    if planted.contacts[span.in_full].any():
        return edit, [f"The body was up to {100 * max(drops):.0f} cm off the floor, and is brought down."] * int(
            max(drops) > _NOTED * character.leg
        )
    return edit, ["The feet never rest, as in an in-place cycle; make the character travel first."]
