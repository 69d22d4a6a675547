"""Where a doll's links are, and the conversions between that and its joints' angles."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import UP, Array, norm, resample
from ..rotations import from_vectors, inverse, orthonormal, rotate, to_vectors
from .model import Doll


@dataclass(frozen=True, eq=False)
class DollMotion:
    root: Array  # (sample, xyz): the middle of the hips
    turns: Array  # (sample, link, 3, 3)

    def __len__(self) -> int:
        return len(self.root)

    def at(self, samples: Array) -> "DollMotion":
        """Between its samples. Past either end it stays as it is there."""
        samples = np.clip(samples, 0, len(self) - 1)
        return DollMotion(resample(self.root, samples), orthonormal(resample(self.turns, samples)))

    def pivots(self, doll: Doll) -> Array:
        """(sample, link, xyz)"""
        pivots = np.empty((*self.turns.shape[:2], 3))
        pivots[:, 0] = self.root
        for link, parent in enumerate(doll.parents[1:], 1):
            pivots[:, link] = pivots[:, parent] + self.turns[:, parent] @ doll.pivots[link]
        return pivots

    def centres(self, doll: Doll) -> Array:
        return self.pivots(doll) + rotate(self.turns, doll.centres)

    def hulls(self, doll: Doll) -> Array:
        """(sample, link, point, xyz)"""
        return self.pivots(doll)[:, :, None] + doll.hulls @ inverse(self.turns)

    def undersides(self, doll: Doll) -> Array:
        """As `hulls`, but a link that collides by balls has their lowest points."""
        points, pivots = self.hulls(doll), self.pivots(doll)
        for link in np.unique(doll.balls[:, 0]).astype(int):
            balls = doll.balls[doll.balls[:, 0] == link]
            balls = balls[np.arange(points.shape[2]) % len(balls)]
            points[:, link] = pivots[:, link, None] + balls[:, 1:4] @ inverse(self.turns[:, link]) - balls[:, 4:] * UP
        return points

    def angles(self, doll: Doll) -> Array:
        """(sample, link, xyz). They run on past half a turn."""
        angles = to_vectors(inverse(self.turns[:, doll.parents] @ doll.zeros) @ self.turns)
        angles[:, 0] = 0
        if norm(np.diff(angles, axis=0)).max(initial=0) > np.pi:
            twins = angles * (1 - 2 * np.pi / np.maximum(norm(angles), 1e-9))[..., None]
            for at in range(1, len(angles)):
                is_nearer = norm(twins[at] - angles[at - 1]) < norm(angles[at] - angles[at - 1])
                angles[at, is_nearer] = twins[at, is_nearer]
        return angles


def from_angles(doll: Doll, root: Array, pelvis: Array, angles: Array) -> DollMotion:
    turns = doll.zeros @ from_vectors(angles)
    turns[:, 0] = pelvis
    for link, parent in enumerate(doll.parents[1:], 1):
        turns[:, link] = turns[:, parent] @ turns[:, link]
    return DollMotion(root, turns)


def from_links(doll: Doll, links: Array) -> DollMotion:
    """From what `World.links` gives."""
    turns = Rotation.from_quat(links[..., 3:7].reshape(-1, 4)).as_matrix().reshape(*links.shape[:2], 3, 3)
    return DollMotion(links[:, 0, :3] - turns[:, 0] @ doll.centres[0], turns)


def quaternions(turns: Array) -> Array:
    """(..., xyzw)"""
    return Rotation.from_matrix(turns.reshape(-1, 3, 3)).as_quat().reshape(*turns.shape[:-2], 4)


def moving(places: Array, turns: Array, interval: float) -> Array:
    """(sample, ..., place and xyzw and velocity and spin)"""
    spins = to_vectors(turns[1:] @ inverse(turns[:-1])) / interval
    spins = (np.concatenate([spins[:1], spins]) + np.concatenate([spins, spins[-1:]])) / 2
    return np.concatenate([places, quaternions(turns), np.gradient(places, interval, axis=0), spins], axis=-1)


def state_of(doll: Doll, links: Array) -> Array:
    """From one sample of (link, 13) to what `World.state` gives."""
    motion = from_links(doll, links[None])
    angles, turns = motion.angles(doll)[0], motion.turns[0]
    speeds = rotate(inverse(turns), links[:, 10:] - links[doll.parents, 10:])
    joints = np.hstack([quaternions(from_vectors(angles)), speeds])
    rows = ((angles[at, 0], speeds[at, 0]) if doll.hinges[at] else joints[at] for at in range(1, len(doll)))
    return np.concatenate([links[0], *rows])
