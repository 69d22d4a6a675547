"""Sets a held item down: where it is asked for, or wherever there is room, to free a hand."""

from contextlib import suppress

import numpy as np

from ..arrays import UP, Array
from ..errors import FootworkError
from ..manipulation.grips import Grip
from ..manipulation.handling import item_hits
from ..manipulation.items import Item
from ..manipulation.stands import stands_round
from ..motion.track import as_places, as_points
from ..progress import Progress
from ..rotations import yaw
from ..world.model import World
from .carrying import loose_items
from .fetching import Done, Errand, Fetcher, collider_for, heights_under
from .model import Actor, Onward, Segment, State
from .surroundings import entrance_of

_WAYS = np.arange(8) * np.pi / 4
_STACKING = 0.002  # metres by which an item may sink into one that it stands on
_CROWDING = 0.7  # of the radii of two items: nearer than that, one stands in the other
_SPARE = 0.2  # in legs, between an item that is put aside and the one that is wanted
_LEVEL = 0.01  # metres by which the surface under it may be uneven
_SPOTS = 4  # that are tried


def set_down(
    actor: Actor,
    start: State,
    onward: Onward,
    world: World,
    key: str,
    place: str,
    origin: Array,
    contact: int | None,
    progress: Progress,
) -> Done:
    """Stands the held item with its origin here, no sooner than the frame `contact`. A sentence calls that `place`."""
    grip = start.held[key]
    name = grip.item.name

    def gripping(heading: float, is_exact: bool) -> tuple[Grip, Array]:
        return grip, origin - yaw(heading) @ grip.origin

    centres: Array = origin - yaw(_WAYS) @ grip.origin
    hits = item_hits(collider_for(actor.character, world.obstacles), grip, centres, yaw(_WAYS))
    if all(hits):
        raise FootworkError(f'"{name}" would cut into "{hits[0]}" with its origin at {place}; move that clear of it.')
    low, high = np.add(grip.item.heights, origin[2] - grip.item.origin[2])
    for other in loose_items(actor, start).values():
        is_level = other.heights[0] < high - _STACKING and low < other.heights[1] - _STACKING
        if is_level and abs(as_places(other.centre - origin)) < _CROWDING * (other.radius + grip.item.radius):
            raise FootworkError(f'"{name}" would stand in "{other.name}" at {place}; give each a place of its own.')
    floor = entrance_of(start).floor(actor.character)
    errand = Errand(
        key=key,
        what=f'{place} with "{name}"',
        is_taking=False,
        point=origin,
        radius=grip.item.radius,
        stands=stands_round(actor.character, origin, grip.item.radius, 0.0, grip.sides, floor),
        grippings=(gripping,),
        contact=contact,
    )
    return Fetcher(actor, start, onward, world, errand, progress).run()


def put_aside(actor: Actor, start: State, world: World, key: str, wanted: Item, progress: Progress) -> Segment:
    """Sets the held item down beside the one that its hand is needed for, or else back where it was."""
    held = start.held[key].item
    onward = Onward(is_followed=True)
    ways = as_points(np.exp(1j * _WAYS))
    spots = wanted.centre + ways * (held.radius + wanted.radius + _SPARE * actor.character.leg)
    spots[:, 2] = wanted.heights[0]
    rims = spots[:, None] + ways * held.radius
    under = heights_under(rims.reshape(-1, 3) + 2 * _LEVEL * UP, world).reshape(len(spots), -1)
    spots = spots[(np.abs(under - wanted.heights[0]) < _LEVEL).all(axis=1)]
    spots = spots[np.argsort(np.abs(as_places(spots - start.poses.root[-1])), kind="stable")]
    for spot in spots[:_SPOTS] + (held.origin[2] - held.heights[0]) * UP:
        with suppress(FootworkError):
            return set_down(actor, start, onward, world, key, "a free spot", spot, None, progress).segment
    return set_down(actor, start, onward, world, key, "its old place", held.origin, None, progress).segment
