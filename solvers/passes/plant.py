"""Takes the sliding and sinking out of the feet of existing animation."""

from collections.abc import Callable

from ..ik.linkage import Poses
from ..motion.replanting import replant
from ..rig.channels import Channel
from ..rig.editing import Editor
from ..rig.performance import Performance
from ..rig.rigging import Rigging
from ..world.model import World
from .span import Span


def plant_feet(
    rigging: Rigging, before: Performance, span: Span, world: World, progress: Callable[[float], None]
) -> tuple[list[Channel], list[str]]:
    """Returns the changed channels of a biped, and notes."""
    character = rigging.character
    assert character is not None
    given = before.poses(rigging)
    motion = character.figure_motion(given.heads, given.turns, span.rate)
    planted = replant(character, motion, world.terrain, progress)
    moved = Poses(*character.carried(given.heads, given.turns, motion, planted))
    toes = [leg[3] for leg in character.stance.roles.legs]
    channels = Editor(rigging, before, given, [*rigging.body.core, *toes]).channels(moved, span.fade)
    if planted.contacts[span.in_full].any():
        return channels, []
    return channels, ["The feet never rest, as in an in-place cycle; make the character travel first."]
