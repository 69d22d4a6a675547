"""How each window of a rollout would have ended with a slightly different start and other offsets.

The joints follow their servos, and the rest follows from the body's momentum and the forces at its contacts. A contact
is taken for a spring and a damper in proportion to the force that it bore. So a foot that carries the weight can push,
and one that only brushes the floor cannot.

A change of pose is the centre of mass, the pelvis's turn and the free angles. What is sensed at an edge is that and the
change of momentum. A window's inputs are what is sensed at its start, the offsets there, and the offsets at its end.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm
from ..rotations import inverse, rotate, to_vectors
from .model import SERVO_LAG, STEP, TICK, Doll, Rollout
from .poses import from_links

_PARTS = 6  # of a window
_GIVE = 0.012  # metres by which a contact would have to sink for its force to double
_SINKING = 0.7  # and m/s at which
_SLIPPING = 0.6  # m/s of slip that would call up all of its friction
_BRUSHING = 5.0  # newtons, added to each force
_STUCK = 0.5  # radians from its target at which a joint is taken to heed half of a change in that
_SKEW = np.cross(np.eye(3)[:, None], np.eye(3)[None]).swapaxes(1, 2).reshape(3, 9)


@dataclass(frozen=True, eq=False)
class Slopes:
    senses: Array  # (edge, sensed, error)
    errors: Array  # (window, error, input), at its end
    sensed: Array  # (window, sensed, input), likewise


def _skew(vectors: Array) -> Array:
    """The matrices that take the cross product with these."""
    return (vectors @ _SKEW).reshape(*vectors.shape, 3)


def _within_windows(links: Array, seconds: Array) -> Array:
    """From (edge, link, 13) to (window, moment, link, centre and xyzw), with both ends of each."""
    first, last = links[:-1, None, :, :7], links[1:, None, :, :7].copy()
    last[..., 3:] *= np.copysign(1, (first[..., 3:] * last[..., 3:]).sum(axis=-1, keepdims=True))
    share = np.linspace(0, 1, _PARTS + 1)[:, None, None]
    found = first + share * (last - first)
    way = (last - first)[..., :3]
    leaving, arriving = (
        each[:, None, :, 7:10] * seconds[:, None, None, None] - way for each in (links[:-1], links[1:])
    )
    found[..., :3] += share * (1 - share) * ((1 - share) * leaving - share * arriving)
    return found


class Lineariser:
    def __init__(self, doll: Doll, edges: Array) -> None:
        self.doll = doll
        self.edges = edges
        self._joints, self._axes = np.nonzero(doll.free)
        below = np.eye(len(doll))
        for link, parent in enumerate(doll.parents[1:], 1):
            below[link] += below[parent]
        self._carried = below[:, None, self._joints]  # (link, 1, angle)
        self._shares = doll.masses / doll.masses.sum()

    def _jacobians(self, links: Array) -> tuple[Array, Array, Array]:
        """Returns how the links move and turn, as (sample, link, xyz, pose), and the angles from the links' turns."""
        doll = self.doll
        turns = from_links(doll, links).turns
        zeros = turns[:, doll.parents] @ doll.zeros
        vectors = to_vectors(inverse(zeros) @ turns)
        angles = np.maximum(norm(vectors), 1e-3)[..., None, None]
        skews = _skew(vectors) / angles
        axes = zeros @ (
            np.eye(3) + (1 - np.cos(angles)) / angles * skews + (1 - np.sin(angles) / angles) * skews @ skews
        )
        readers = np.linalg.inv(axes)[:, self._joints, self._axes]
        axes = axes.swapaxes(2, 3)[:, self._joints, self._axes]
        centres = links[..., :3] - (self._shares @ links[..., :3])[:, None]
        pivots = (centres - rotate(turns, doll.centres))[:, self._joints]
        turning = np.zeros((*links.shape[:2], 3, 6 + len(self._joints)))
        turning[..., 3:6] = np.eye(3)
        turning[..., 6:] = self._carried * inverse(axes)[:, None]
        moving = -_skew(centres) @ turning
        moving[..., 6:] += self._carried * inverse(np.cross(pivots, axes))[:, None]
        moving -= np.einsum("l,slxp->sxp", self._shares, moving)[:, None]
        moving[..., :3] = np.eye(3)
        return moving, turning, readers

    def _senses(self, links: Array, readers: Array, inertias: Array) -> Array:
        """Returns (edge, sensed, error)."""
        doll = self.doll
        angles = len(self._joints)
        senses = np.zeros((len(links), 12 + angles, 4, len(doll), 3))
        senses[:, :3, 0] = self._shares[:, None] * np.eye(3)[:, None]
        senses[:, 3:6, 1, 0] = np.eye(3)
        senses[:, 6 + np.arange(angles), 1, self._joints] = readers
        senses[:, 6 + np.arange(angles), 1, doll.parents[self._joints]] = -readers
        senses[:, -6:-3, 2] = doll.masses[:, None] * np.eye(3)[:, None]
        about_centre = (links - (self._shares @ links)[:, None]) * doll.masses[:, None]
        senses[:, -3:, 0] = -_skew(about_centre[..., 7:10]).swapaxes(1, 2)
        senses[:, -3:, 2] = _skew(about_centre[..., :3]).swapaxes(1, 2)
        senses[:, -3:, 3] = inertias.swapaxes(1, 2)
        return senses.reshape(*senses.shape[:2], -1)

    def _impulses(
        self, touches: Array, window: int, centres: Array, moving: Array, turning: Array, interval: Array
    ) -> tuple[Array, Array]:
        """Returns (window, part, momentum, pose): what the contacts add in a part, by the pose before it and after."""
        ticks, links = touches[:, :2].T.astype(int)
        windows = np.searchsorted(self.edges, ticks, "right") - 1
        lengths = np.diff(self.edges)[windows]
        parts = (ticks - self.edges[windows]) * _PARTS // lengths
        windows = windows - window
        points, normals, forces = touches[:, 2:5], touches[:, 5:8], touches[:, 8:11]
        along = normals[:, :, None] * normals[:, None]
        pressing = ((forces * normals).sum(axis=1) + _BRUSHING)[:, None, None]
        pushing = (forces + _BRUSHING * normals)[:, :, None] * normals[:, None]
        gripping = pressing * touches[:, 11, None, None] * (np.eye(3) - along)
        damping = (pushing / _SINKING + gripping / _SLIPPING) / interval[windows, None, None]

        def shifts(moments: Array) -> Array:
            at = windows, moments, links
            return moving[at] - _skew(points - centres[at]) @ turning[at]

        before, after = shifts(parts), shifts(parts + 1)
        levers = _skew(points - (self._shares @ centres)[windows, parts])
        into_wrench = np.concatenate([np.broadcast_to(np.eye(3), levers.shape), levers], axis=1)
        by_before, by_after = into_wrench @ damping @ before, -into_wrench @ (damping + pushing / _GIVE) @ after
        before[:, :, :3] = 0  # a force turns the body about its centre of mass, wherever that is
        by_before[:, 3:] -= _skew(forces) @ before
        sums = TICK * (np.arange(len(interval) * _PARTS)[:, None] == windows * _PARTS + parts)
        shape = len(interval), _PARTS, 6, moving.shape[-1]
        return tuple(np.tensordot(sums, each, 1).reshape(shape) for each in (by_before, by_after))  # type: ignore[return-value]

    def slopes(self, rollout: Rollout, window: int) -> Slopes:
        """`window` is the first of the rollout."""
        doll, count, angles = self.doll, len(rollout), len(self._joints)
        seconds = np.diff(self.edges[window : window + count + 1]) * TICK
        interval = seconds / _PARTS
        links = _within_windows(rollout.links, seconds)
        moving, turning, readers = (
            each.reshape(count, _PARTS + 1, *each.shape[1:])
            for each in self._jacobians(links.reshape(-1, len(doll), 7))
        )
        turns = from_links(doll, rollout.links).turns
        inertias = turns * doll.inertias[:, None] @ inverse(turns)
        senses = self._senses(rollout.links, np.concatenate([readers[:, 0], readers[-1:, -1]]), inertias)
        centres = links[..., :3]
        arms = _skew((centres - (self._shares @ centres)[:, :, None]) * doll.masses[:, None])

        def momentum(own: slice, other: slice) -> Array:
            found = np.zeros((count, _PARTS, 6, 6 + angles))
            found[:, :, :3, :3] = doll.masses.sum() * np.eye(3)
            found[:, :, 3:] = (arms[:, other] @ moving[:, own] + inertias[:-1, None] @ turning[:, own]).sum(axis=2)
            return found / interval[:, None, None, None]

        earlier, later = slice(None, -1), slice(1, None)
        leaving, arriving = momentum(earlier, later), momentum(later, earlier)
        by_before, by_after = self._impulses(rollout.touches, window, centres, moving, turning, interval)
        stiff = arriving - by_after
        yielding = np.linalg.inv(stiff[..., :6])

        inputs = np.broadcast_to(np.eye(12 + 3 * angles), (count, 12 + 3 * angles, 12 + 3 * angles))
        pose, moment, first, last = np.split(inputs, np.cumsum([6 + angles, 6, angles]), axis=1)
        keeping = (1 - STEP / SERVO_LAG) ** (interval / STEP)[:, None, None]
        lags = rotate(senses[:, 6:-6], rollout.errors) - rollout.offsets
        heeding = 1 / (1 + (lags[:-1] ** 2 + lags[1:] ** 2)[..., None] / (2 * _STUCK**2))
        for part in range(_PARTS):
            before, targets = pose, heeding * (first + (part + 1) / _PARTS * (last - first))
            joints = targets + keeping * (before[:, 6:] - targets)
            known = moment + (leaving[:, part] + by_before[:, part]) @ before - stiff[:, part, :, 6:] @ joints
            pose = np.concatenate([yielding[:, part] @ known, joints], axis=1)
            moment = arriving[:, part] @ pose - leaving[:, part] @ before

        both = np.stack([moving[:, -2:], turning[:, -2:]], axis=2).reshape(count, 2, -1, 6 + angles)
        ends = both[:, 1] @ pose
        return Slopes(
            senses=senses,
            errors=np.concatenate([ends, (ends - both[:, 0] @ before) / interval[:, None, None]], axis=1),
            sensed=np.concatenate([pose, moment], axis=1),
        )
