"""The set held still as it is on one frame, and what is asked of a beat as it is seen there."""

from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array, norm
from ..beats.keys import Keys
from ..beats.model import Place, State
from ..beats.solving import Ask
from ..beats.trip import fixed_on, points_on, rests_from
from ..behaviour.traffic import corners_of, extents_of
from ..manipulation.items import Item, OwnMotion
from ..motion.model import Motion
from ..motion.track import as_places, as_points
from ..rotations import heading_of
from ..world.model import World, in_order
from ..world.pieces import NOTHING, Body, Piece, Role
from ..world.rides import Ride, Track, carry, ride_under, track_of_piece

Value = TypeVar("Value")

STEP = 0.3  # in legs: a point this far under a floor is still on it
_TABLE = 2.0  # in legs: an item this far over a ride has been left on it


def moved(motion: Motion, matrices: Array) -> Motion:
    return motion.moved(matrices[..., :3, :3], matrices[..., :3, 3])


def moved_stand(stand: Array | None, matrix: Array) -> Array | None:
    """Of (xyz and heading)."""
    return None if stand is None else np.r_[carry(matrix, stand[:3]), stand[3] + heading_of(matrix[:3, :3])]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A ride is given by its place among `rides`, and still ground by -1."""

    whole: World
    rides: list[Ride]
    first: int  # the frame on which the beat begins
    frame: int
    own: int  # the ride that it begins on, from which whatever moves by itself is seen
    left_out: frozenset[int] = frozenset()  # the rides that are not in it
    has_still_ground: bool = True
    home: int = -1  # a ride that is shown where it is at first, with all else moved to suit

    def conveying(self, ride: int, frames: Array) -> Array:
        """Returns the (frame, 4, 4) that take what is on a ride from here to where it truly is."""
        since = self.rides[ride].since(self.frame, frames) if ride >= 0 else np.tile(np.eye(4), (len(frames), 1, 1))
        return since @ np.linalg.inv(self._placing)

    def under(self, points: Array, leg: float) -> Array:
        """Returns the ride under each of its (point, xyz)."""
        kept = [at for at in range(len(self.rides)) if at not in self.left_out]
        true = carry(np.linalg.inv(self._placing), points)
        found, gaps = ride_under(self.whole, [self.rides[at] for at in kept], true, self.frame, STEP * leg)
        return np.where(np.isfinite(gaps), np.array([*kept, -1])[found], self.own)

    @cached_property
    def _placing(self) -> Array:
        return self.rides[self.home].since(self.frame, -np.inf) if self.home >= 0 else np.eye(4)

    @cached_property
    def world(self) -> World:
        gone = {piece for at in self.left_out for piece in self.rides[at].pieces}
        if not self.has_still_ground:
            gone |= {piece for piece in self.whole.pieces if piece.role == Role.GROUND and piece.is_still}
        pieces = (self._piece(piece) for piece in self.whole.pieces if piece not in gone)
        shown = in_order(piece for piece in pieces if piece.shapes != (NOTHING,))
        return replace(self.whole, pieces=shown, bodies=tuple(map(self._body, self.whole.bodies)), parent=None)

    def ask(self, ask: Ask) -> Ask:
        actor = ask.actor
        request, following = ask.request, ask.following
        if isinstance(request, Keys):
            request = self._keys(request, self.first, actor.character.leg)
        if isinstance(following, Keys):
            following = self._keys(following, ask.next_frame or self.frame, actor.character.leg)
        return replace(
            ask,
            actor=replace(actor, items=self._seen(actor.items)),
            request=self._seen(request),
            following=self._seen(following),
            start=self._state(ask.start, actor.character.leg),
        )

    def _seen(self, value: Value) -> Value:
        """Returns a request, or any part of one, with each place, piece and item as it is here."""
        result: Any = value
        if isinstance(value, Place):
            result = self._place(value)
        elif isinstance(value, Piece):
            result = self._piece(value) if self.home < 0 or not value.is_still else value
        elif isinstance(value, Item):
            result = self._item(value)
        elif isinstance(value, dict):
            result = {key: self._seen(each) for key, each in value.items()}
        elif isinstance(value, tuple):
            result = tuple(map(self._seen, value))
        elif is_dataclass(value) and not isinstance(value, type) and hasattr(value, "opening"):
            result = replace(value, **{each.name: self._seen(getattr(value, each.name)) for each in fields(value)})
        return result

    def _is_fixed(self, track: Track, last: float) -> bool:
        """Whether it stays where it is on the ground, be that still or a ride."""
        return last <= self.first or any(ride.carries(track, self.first, last) for ride in self.rides)

    def _watched(self, last: float) -> tuple[Array, Array]:
        """Returns each frame until this one or the ride's last, and what brings the world here on it."""
        frames = np.arange(self.first, max(last, self.rides[self.own].rests_from if self.own >= 0 else last) + 1)
        return frames, np.linalg.inv(self.conveying(self.own, frames))

    def _piece(self, piece: Piece) -> Piece:
        last = piece.changes.max(initial=self.first)
        is_rigid = len(set(piece.shapes)) == 1
        if piece.role == Role.GROUND or (is_rigid and self._is_fixed(track_of_piece(piece), last)):
            held = piece.during(self.frame, self.frame)
            return held if self.home < 0 else replace(held, matrices=self._placing @ held.matrices)
        if self.own < 0 and self.home < 0:
            return piece
        frames, bringing = self._watched(last)
        samples = piece.samples_on(frames)
        shapes = tuple(piece.shapes[sample] for sample in samples)
        return replace(piece, shapes=shapes, matrices=bringing @ piece.matrices[samples], changes=frames[1:])

    def _place(self, place: Place) -> Place:
        if self._is_fixed(lambda frames: points_on(place, frames)[:, None], rests_from(place)):
            held = fixed_on(place, self.frame)
            frames, bringing, points, facings = held.frames, self._placing[None], held.points, held.facings
        else:
            frames, bringing = self._watched(rests_from(place))
            points, facings = points_on(place, frames), np.interp(frames, place.frames, np.unwrap(place.facings))
        facings = np.unwrap(facings + heading_of(bringing[:, :3, :3]))
        return replace(place, frames=frames.astype(float), points=carry(bringing, points), facings=facings)

    def _item(self, item: Item) -> Item:
        own = item.own_motion
        last = own.first + len(own.matrices) - 1 if own else self.first

        def matrices_on(frames: Array) -> Array:
            return np.array([item.on(int(frame)).matrix for frame in frames])

        if self._is_fixed(lambda frames: carry(matrices_on(frames)[:, None], np.eye(4, 3)), last):
            return replace(item, matrix=self._placing @ item.on(self.frame).matrix, own_motion=None)
        frames, bringing = self._watched(last)
        matrices = bringing @ matrices_on(frames)
        return replace(item, matrix=matrices[0], own_motion=OwnMotion(self.first, matrices, own.keys if own else ()))

    def _body(self, body: Body) -> Body:
        if self.own < 0 and self.home < 0:
            return body
        frames = np.maximum(body.frames, self.first)
        bringing = np.linalg.inv(self.conveying(self.own, frames))
        corners = as_points(corners_of(body.extents)) + (0, 0, np.mean(body.heights))
        heights = np.add(body.heights, np.percentile(bringing[:, 2, 3], [0, 100]))
        extents = extents_of(as_places(carry(bringing[:, None], corners)))
        return replace(body, extents=extents, heights=(float(heights[0]), float(heights[1])))

    def _state(self, state: State, leg: float) -> State:
        before, now, after = np.linalg.inv(self.conveying(self.own, state.frame + np.arange(-1, 2)))
        if state.is_opening:  # it has gone along with its parent, or has stood where it was put
            choices = now, now @ np.linalg.inv(after) @ now
            root = state.poses.root
            before = min(choices, key=lambda matrix: norm(carry(matrix, root[0]) - carry(now, root[1])))
        return replace(
            state,
            poses=moved(state.poses, np.array([before, now])),
            moved={key: self._left(item, leg) for key, item in state.moved.items()},
            course=moved_stand(state.course, now),
            way_out=moved_stand(state.way_out, now),
            sideways=state.sideways and moved(state.sideways, now),
        )

    def _left(self, item: Item, leg: float) -> Item:
        """One that a beat has set down has gone along with the ground under it."""
        if item.own_motion or item.free_from is None:
            return self._item(item)
        (ride,), (gap,) = ride_under(self.whole, self.rides, item.origin[None], item.free_from, STEP * leg)
        conveying = self.conveying(ride if gap < _TABLE * leg else -1, np.array([item.free_from]))[0]
        return replace(item, matrix=np.linalg.inv(conveying) @ item.matrix)

    def _keys(self, keys: Keys, first: int, leg: float) -> Keys:
        """They are seen from the ride that they end on."""
        frames = first + np.arange(len(keys.played))
        (ride,), _ = ride_under(self.whole, self.rides, keys.played.root[-1:], frames[-1], STEP * leg)
        end = keys.solved_end and self._state(keys.solved_end, leg)
        return replace(keys, played=moved(keys.played, np.linalg.inv(self.conveying(ride, frames))), solved_end=end)
