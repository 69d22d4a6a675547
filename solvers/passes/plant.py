"""Takes the sliding and sinking out of the feet of existing animation."""

from collections.abc import Callable
from dataclasses import replace

from ..creatures import planting as creatures
from ..ik.linkage import Poses
from ..motion.model import Motion
from ..motion.replanting import replant
from ..riding.editing import ride_by_ride
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..world.model import World
from ..world.terrain import Terrain
from .span import Span


def plant_feet(
    rigging: Rigging,
    before: Performance,
    span: Span,
    world: World,
    progress: Callable[[float], None],
) -> tuple[Edit, list[str]]:
    """Returns the change, and notes."""
    character = rigging.walker
    assert character is not None
    given = before.poses(rigging)
    motion = character.figure_motion(given.heads, given.turns, span.rate)
    plan = character.plan

    def on_still_ground(motion: Motion, terrain: Terrain) -> Motion:
        if plan is None:
            return replant(character, motion, terrain, progress)
        return creatures.replant(
            plan, replace(motion, contacts=creatures.find_contacts(plan, motion, terrain)), terrain
        )

    planted = ride_by_ride(motion, span.first, world, on_still_ground)
    moved = Poses(*character.carried(given.heads, given.turns, motion, planted))
    toes = character.stance.leaders if plan else [leg[3] for leg in character.stance.roles.legs]
    edit = Edit.of(Editor(rigging, before, given, list(dict.fromkeys([*rigging.body.core, *toes]))), moved, span.fade)
    if planted.contacts[span.in_full].any():
        return edit, []
    return edit, ["The feet never rest, as in an in-place cycle; make the character travel first."]
