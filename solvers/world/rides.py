"""Ground that moves as a whole: a lift, a deck, a train."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import UP, Array, norm
from ..rotations import rotate
from .model import World, surfaces_of
from .pieces import NOTHING, Piece, Role
from .terrain import Surfaces, Terrain, terrain_of
from .triangles import normals_of

_TOGETHER = 0.002  # metres
_LOOKS = 120  # frames on which two motions are compared
_LEAST_FLOOR = 0.3  # m²

Track = Callable[[Array], Array]  # from frames to the (frame, point, xyz) of something


def carry(matrices: Array, points: Array) -> Array:
    """Applies (..., 4, 4) to (..., xyz)."""
    return rotate(matrices[..., :3, :3], points) + matrices[..., :3, 3]


@dataclass(frozen=True, eq=False)
class Ride:
    pieces: tuple[Piece, ...]  # which move as the first does

    @property
    def name(self) -> str:
        return self.pieces[0].name

    @property
    def rests_from(self) -> int:
        return int(self.pieces[0].changes[-1])

    def since(self, frame: float, frames: Array | float) -> Array:
        """Returns the (..., 4, 4) that take what is on it from where it is on one frame to where it is on these."""
        piece = self.pieces[0]
        now, then = (piece.matrices[piece.samples_on(np.rint(each))] for each in (frames, frame))
        return now @ np.linalg.inv(then)

    def carries(self, track: Track, first: float, last: float) -> bool:
        """Whether something that changes no more after `last` goes with it from `first` on."""
        frames = np.unique(np.linspace(first, max(first, last, self.rests_from), _LOOKS).round())
        points = track(frames)
        return bool(np.abs(carry(self.since(first, frames)[:, None], points[0]) - points).max() < _TOGETHER)

    def gaps(self, points: Array, frames: Array | float, step: float) -> Array:
        """Returns how far each (..., xyz) is above it on these frames, from a step below. Inf if it is not over it."""
        at_first = carry(np.linalg.inv(self.since(-np.inf, frames)), points)
        return at_first[..., 2] - self._terrain.heights(at_first + step * UP)

    def middle(self) -> Array | None:
        """Returns that of its lowest floor, where it is at first."""
        corners = self._surfaces.corners
        normals = normals_of(corners)
        is_up = normals[:, 2] > 0.9 * norm(normals)
        middles, areas = corners[is_up].mean(axis=1), normals[is_up, 2] / 2
        for level in np.unique(middles[:, 2].round(1)):
            if (weights := areas * (np.abs(middles[:, 2] - level) < 0.1)).sum() > _LEAST_FLOOR:
                return np.average(middles, axis=0, weights=weights)
        return None

    @cached_property
    def _surfaces(self) -> Surfaces:
        return surfaces_of([piece for piece in self.pieces if piece.role == Role.GROUND], as_ground=True)

    @cached_property
    def _terrain(self) -> Terrain:
        """With no ground of its own it is the plane z = 0, as under a parent in a scene that has no Ground."""
        return terrain_of(self._surfaces)


def track_of_piece(piece: Piece) -> Track:
    corners = piece.shapes[0].box if len(piece.shapes[0].triangles) else np.eye(4, 3)
    return lambda frames: carry(piece.matrices[piece.samples_on(frames), None], corners)


def moves_rigidly(piece: Piece) -> bool:
    if piece.is_still or len(set(piece.shapes)) > 1:
        return False
    sizes = norm(piece.matrices[:, :3, :3].swapaxes(1, 2))
    return bool(sizes.min() > 0 and np.abs(sizes / sizes[0] - 1).max() < 1e-4)


def rides_in(world: World) -> list[Ride]:
    if world.is_flat:
        return [Ride((world.parent,))] if world.parent and moves_rigidly(world.parent) else []
    rides: list[Ride] = []
    moving = [piece for piece in world.pieces if piece.role == Role.GROUND and moves_rigidly(piece)]
    for piece in (piece for piece in moving if piece.shapes[0] is not NOTHING):
        track, frames = track_of_piece(piece), (piece.changes[0] - 1, piece.changes[-1])
        at = next((at for at, ride in enumerate(rides) if goes_with(ride, track, *frames)), len(rides))
        rides[at : at + 1] = [Ride((*(rides[at].pieces if at < len(rides) else ()), piece))]
    return rides


def goes_with(ride: Ride, track: Track, first: float, last: float) -> bool:
    """As `Ride.carries`, from before either moves."""
    return ride.carries(track, min(first, ride.pieces[0].changes[0] - 1), last)


def ride_under(
    world: World, rides: list[Ride], points: Array, frames: Array | float, step: float
) -> tuple[Array, Array]:
    """Returns which ride each (point, xyz) is over on these frames, or -1 for still ground, and how far."""
    fixed = [piece for piece in world.pieces if piece.role == Role.GROUND and not moves_rigidly(piece)]
    still = terrain_of(surfaces_of(fixed, is_plane_if_empty=False, as_ground=True))
    gaps = [points[:, 2] - still.heights(points + step * UP), *(ride.gaps(points, frames, step) for ride in rides)]
    # A platform that lies flush in a floor is what one stands on.
    nearest = np.argmin([gaps[0] + _TOGETHER, *gaps[1:]], axis=0)
    return nearest - 1, np.min(gaps, axis=0)
