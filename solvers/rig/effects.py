"""Turns and slides each bone that might be a control, and notes what the body does."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, cross, dot, norm, unit
from ..errors import FootworkError
from ..rotations import from_vectors, inverse, rotations_of, to_vectors
from ..skeleton import Skeleton
from .bones import distances
from .probing import Nudge, Probe

MAX_TRIALS = 600  # of groups of bones that move the same part of the body
_TURN = 0.2 * unit(np.array([1.0, 0.8, 0.9]))  # in the bone's own axes, so that it both swings and twists
_SLIDE = 0.04  # in the rig's sizes
_ASKEW = 0.45 * unit(np.array([1.0, 0.7, 0.8]))  # so that no slide lies in the plane of a limb
_NOTHING = 2e-3  # of the turn or the slide
_ALIKE = 0.2  # how far a bone's turn may be off the control's axis


@dataclass(frozen=True, eq=False)
class Effect:
    """Its dictionaries are by bone of the skeleton, and leave out those that stay. It is in armature space."""

    shares: dict[int, float]  # of the control's turn that each bone takes, where it turns about the same axis
    spins: dict[int, float]  # how far each turns at all, for one radian of the control
    swept: dict[int, float]  # how far each head moves then, in the rig's sizes
    slide: Array  # (xyz) that the control really made
    shifts: dict[int, Array]  # (xyz) of each head in that slide
    swings: dict[int, Array]  # (xyz): the rotation vector of each bone in it

    @property
    def moves_body(self) -> bool:
        return bool(self.spins or self.shifts or self.swings)

    def turns(self, bone: int) -> bool:
        return 0.85 < self.shares.get(bone, 0.0) < 1.15

    def shift(self, bone: int) -> Array:
        return self.shifts.get(bone, np.zeros(3))

    def swing(self, bone: int) -> Array:
        return self.swings.get(bone, np.zeros(3))

    def share_of_slide(self, shift: Array) -> float:
        return float(shift @ self.slide) / max(float(self.slide @ self.slide), 1e-18)

    def slides(self, bone: int) -> bool:
        return bone in self.shifts and bool(norm(self.shift(bone) - self.slide) < 0.15 * norm(self.slide))


def find_effects(probe: Probe, skeleton: Skeleton) -> dict[str, Effect]:
    """Of each bone that has any."""
    reach: dict[str, list[int]] = {}
    for bone, name in enumerate(skeleton.names):
        for source in distances(probe.bones, [name]):
            reach.setdefault(source, []).append(bone)
    trier = _Trier(probe, skeleton, reach)
    effects: dict[str, Effect] = {}
    for group in _groups({name: reach[name] for name in probe.bones if name in reach}):
        effects |= trier.effects_of(group)
    return {name: effects[name] for name in probe.bones if name in effects and effects[name].moves_body}


def _groups(reach: dict[str, list[int]]) -> list[list[str]]:
    """Bones that can move no part of the body in common are tried together."""
    groups: list[tuple[list[str], set[int]]] = []
    for name in sorted(reach, key=lambda name: -len(reach[name])):
        names, taken = next((group for group in groups if group[1].isdisjoint(reach[name])), ([], set()))
        if not names:
            groups.append((names, taken))
        names.append(name)
        taken.update(reach[name])
        if len(groups) > MAX_TRIALS:
            raise FootworkError(
                f"over {MAX_TRIALS} of its bones steer one part of the body; use a copy of the rig with fewer controls."
            )
    return [names for names, _ in groups]


class _Trier:
    def __init__(self, probe: Probe, skeleton: Skeleton, reach: dict[str, list[int]]) -> None:
        self.probe = probe
        self.skeleton = skeleton
        self.reach = reach
        self.size = probe.size_of(skeleton.names)
        self.rows = np.array([probe.neutral.rows[name] for name in skeleton.names])
        self.rest = probe.neutral.world
        self.rest_turns = rotations_of(self.rest)

    def _changes(self, nudges: dict[str, Nudge]) -> tuple[Array, Array]:
        """(row, xyz): the rotation vector and the move of every bone."""
        world = self.probe.evaluate(nudges)
        return to_vectors(rotations_of(world) @ inverse(self.rest_turns)), world[:, :3, 3] - self.rest[:, :3, 3]

    def _inward(self, name: str) -> Array:
        """A slide that bends the nearest limb, since a straight one can follow no other."""
        head = self.probe.neutral.head(name)
        heads = self.rest[self.rows, :3, 3]
        nearest = int(norm(heads - head).argmin())
        above = (bone for bone in self.skeleton.lineage(nearest)[::-1] if norm(heads[bone] - head) > 0.15 * self.size)
        way = unit(heads[next(above, nearest)] - head)
        askew = _ASKEW - way * (_ASKEW @ way)
        return self.probe.slide_by(name, _SLIDE * self.size * unit(way + askew))

    def effects_of(self, group: list[str]) -> dict[str, Effect]:
        rows = self.probe.neutral.rows
        bones = self.probe.bones
        turned = dict.fromkeys(group, self._changes({name: Nudge(turn=from_vectors(_TURN)) for name in group}))
        limited = [name for name in group if any(kind == "LIMIT_ROTATION" for _, kind in bones[name].constraints)]
        if limited:  # a hinge at the end of its range turns only one way
            back = self._changes({name: Nudge(turn=from_vectors(-_TURN)) for name in limited})
            turned |= {name: back for name in limited if norm(back[0][rows[name]]) > norm(turned[name][0][rows[name]])}
        sliding = {name: Nudge(slide=self._inward(name)) for name in group if not bones[name].connected}
        slid = self._changes(sliding) if sliding else (np.zeros((len(self.rest), 3)),) * 2
        return {name: self._effect(name, turned[name], slid) for name in group}

    def _effect(self, name: str, turned: tuple[Array, Array], slid: tuple[Array, ...]) -> Effect:
        bones = np.array(self.reach[name])
        rows = self.rows[bones]
        own = self.probe.neutral.rows[name]
        spins = norm(turned[0][rows]) / norm(_TURN)
        swept = norm(turned[1][rows]) / norm(_TURN) / self.size
        shares = _shares(turned[0][own], turned[0][rows], self.rest_turns[rows, :, 1])
        swings, shifts = (each[rows] for each in slid)

        def by_bone(values: Array, is_kept: Array) -> dict:
            return dict(zip(bones[is_kept].tolist(), values[is_kept], strict=True))

        return Effect(
            shares=by_bone(shares, shares > 0.03),
            spins=by_bone(spins, spins > _NOTHING),
            swept=by_bone(swept, swept > _NOTHING),
            slide=slid[1][own],
            shifts=by_bone(shifts, norm(shifts) > _NOTHING * _SLIDE * self.size),
            swings=by_bone(swings, norm(swings) > _NOTHING / 4),
        )


def _shares(own: Array, turns: Array, directions: Array) -> Array:
    """How much of a control's turn each bone takes. One that only aims, and so does not twist, counts too."""
    if norm(own) < 0.1 * norm(_TURN):
        return np.zeros(len(turns))
    shares = turns @ own / (own @ own)
    is_alike = norm(turns - shares[:, None] * own) < _ALIKE * norm(own) * np.minimum(1, 2 * shares)
    expected = cross(np.broadcast_to(own, turns.shape), directions)
    is_aimed = norm(cross(turns, directions) - expected) < _ALIKE * norm(expected)
    is_aimed &= dot(expected, expected) > 0.1 * (own @ own)
    return np.where(is_aimed & ~(is_alike & (shares > 0.85)), 0.9, shares * is_alike)
