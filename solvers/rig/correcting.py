"""Compares what a rig has done with what it was meant to do, and works out channels that come nearer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from ..arrays import Array, cross, dot, norm, ramp, reject, unit
from ..character.model import Character
from ..ik.linkage import Poses
from ..ik.two_bone import bend_change
from ..progress import Progress
from ..rotations import between, blend, from_vectors, inverse, rotate, to_vectors
from ..skeleton import Skeleton
from .bones import Bones, distances
from .controls import Controls, Limb
from .performance import Performance
from .posing import REST, Pose, change_between
from .steering import Steering

# How far a joint may be off, in legs.
_EXACT = 5e-4  # one that touches something
_HOCK = 0.003  # the one above a paw, whose skin may touch too
_NEAR = 0.03  # any other
_MISSED = 0.012  # past these two, the keys are refused
_TORN = 0.12
_SUPPLE = 0.3  # in place of that
_SHEARED = 0.02  # of its size squared: a foot whose shape changes by more cannot be planted
_BENT = 0.01, 0.05  # in legs from its limb's line: between these, a knee or an elbow comes to show the limb's plane
_HIDDEN = 0.05  # of the pelvis's scale
_LEVER = 0.2  # at which a wrong turn counts, in legs


@dataclass(frozen=True)
class Miss:
    bone: str
    distance: float  # metres
    is_torn: bool  # and not just off its place


def limbs_of(character: Character) -> tuple[Limb, ...]:
    stance = character.stance
    legs = [Limb(leg[:3], stance.turns[leg[1]][1]) for leg in stance.roles.legs]
    if character.plan:
        hinges = (np.sign(leg.gives[0] + leg.folds[0]) * leg.hinge @ stance.upright for leg in character.plan.legs)
        legs = [replace(leg, hinge=hinge) for leg, hinge in zip(legs, hinges, strict=True)]
    return (*legs, *(Limb(arm, -stance.turns[arm[1]][1]) for arm in stance.roles.arms))


@dataclass(frozen=True, eq=False)
class Corrector:
    bones: Bones
    controls: Controls
    skeleton: Skeleton
    rest_turn: Array  # how the armature was turned when the skeleton was read
    size: float  # of a leg, in metres
    posed: tuple[int, ...]  # the bones that have a pose to meet, the pelvis first
    exact: tuple[int, ...]  # those that touch something
    limbs: tuple[Limb, ...]
    unlocked: frozenset[str]  # the controls that overrule their locks
    is_supple: bool = False  # its rig curves necks and tails, and bends hocks, in ways of its own

    @property
    def watched(self) -> list[str]:
        """The bones that a performance must have."""
        return list(dict.fromkeys([*self.skeleton.names, *self.controls.keyed, *self.controls.skin]))

    @cached_property
    def _turned(self) -> set[int]:
        controls = self.controls.keyed.values()
        return {each.follows for each in controls if each.turns and not each.is_guide} & set(self.posed)

    @cached_property
    def _steered(self) -> list[int]:
        solved = {bone for limb in self.controls.solved for bone in limb}
        return sorted((self._turned | solved) - self.controls.left_alone)

    def _poses(self, seen: Performance) -> Poses:
        return seen.poses_of(self.skeleton, self.rest_turn)

    def _errors(self, wanted: Poses, seen: Poses, bones: list[int]) -> Array:
        """(frame, bone) in legs."""
        angles = norm(to_vectors(wanted.turns[:, bones] @ inverse(seen.turns[:, bones])))
        is_turned = np.array([bone in self._turned for bone in bones], dtype=bool)
        is_turned &= np.array([all(bone not in limb.bones[:2] for limb in self.limbs) for bone in bones], dtype=bool)
        return np.maximum(norm(wanted.heads[:, bones] - seen.heads[:, bones]) / self.size, _LEVER * angles * is_turned)

    def _hidden(self, seen: Performance) -> set[int]:
        """Returns the bones below one that the animator has hidden by scaling it to nothing. They have no place."""
        sizes = np.abs(seen.world[0, [seen.rows[name] for name in self.skeleton.names], :3, :3]).max(axis=(1, 2))
        is_hidden = sizes < _HIDDEN * sizes[self.posed[0]]
        return {bone for bone, parent in enumerate(self.skeleton.parents) if parent >= 0 and is_hidden[parent]}

    def error(self, wanted: Poses, seen: Performance) -> float:
        """The worst that can be mended, as a share of what is allowed."""
        bones = sorted(set(self._steered) - self._hidden(seen))
        hocks = {limb.bones[2] for limb in self.limbs if self.is_supple}
        allowed = np.array([_EXACT if bone in self.exact else _HOCK if bone in hocks else _NEAR for bone in bones])
        return float((self._errors(wanted, self._poses(seen), bones) / allowed).max(initial=0))

    def is_exact(self, wanted: Poses, seen: Performance) -> bool:
        """Whether all that touches something is on its place."""
        bones = sorted(set(self._steered) & set(self.exact) - self._hidden(seen))
        return bool(self._errors(wanted, self._poses(seen), bones).max(initial=0) <= _EXACT)

    def misses(self, wanted: Poses, seen: Performance) -> Iterator[Miss]:
        """Yields the joints that are too far off for the keys to be used, from the hips outward."""
        apart = norm(wanted.heads - self._poses(seen).heads).max(axis=0)
        most = (_SUPPLE if self.is_supple else _TORN) * self.size
        for bone in sorted(set(self.posed) - (self.controls.left_alone - set(self.exact)) - self._hidden(seen)):
            is_torn = not apart[bone] < most
            if is_torn or (bone in self.exact and apart[bone] > _MISSED * self.size):
                yield Miss(self.skeleton.names[bone], float(apart[bone]), is_torn)
        neutral = self.controls.neutral
        for name in self.controls.skin:
            carrier = self.skeleton.names[self.skeleton.stand_ins[name]]
            on_carrier = np.linalg.solve(neutral.world[neutral.rows[carrier]], np.r_[neutral.head(name), 1])
            distance = norm(seen.world[:, seen.rows[carrier], :3] @ on_carrier - seen.point(name, 0)).max()
            if distance > most:
                yield Miss(name, float(distance), is_torn=True)

    def shearing(self, seen: Performance) -> str:
        """The bone, if any, that the animator has scaled along one axis so that a foot changes shape as it moves."""
        neutral = self.controls.neutral
        for name in (self.skeleton.names[bone] for bone in self.exact):
            axes = seen.world[:, seen.rows[name], :3, :3]
            shapes = inverse(axes) @ axes
            if np.ptp(shapes, axis=0).max() > _SHEARED * shapes[:, 0, 0].mean():
                above = (each for each in distances(self.bones, [name]) if each in neutral.rows)
                return next((each for each in above if np.ptp(neutral.scale(each)) > _SHEARED / 2), "")
        return ""

    def locals(self, wanted: Poses, seen: Performance, is_first: bool) -> dict[str, Pose]:
        """After the first time, a trunk that is near enough stays, so that the limbs can be made exact on it."""
        poses = self._poses(seen)
        trunk = [
            bone
            for bone in self._steered
            if not any(limb.bones[0] in self.skeleton.lineage(bone) for limb in self.limbs)
        ]
        moves_trunk = is_first or self._errors(wanted, poses, trunk).max(initial=0) > _NEAR
        changes = self._changes(wanted, poses, set() if moves_trunk else set(trunk))
        keyed = self.controls.keyed
        if self.controls.centre in keyed and keyed[self.controls.centre].follows >= 0:
            keyed = keyed | {self.controls.centre: replace(keyed[self.controls.centre], follows=self.posed[0])}
        return Steering(self.bones, keyed, seen, poses.heads).locals(
            lambda bone: changes[bone] if bone >= 0 else REST,
            turning=[name for name, control in keyed.items() if control.turns],
            sliding=[name for name, control in keyed.items() if control.moves],
            unlocked=self.unlocked,
        )

    def _changes(self, wanted: Poses, seen: Poses, staying: set[int]) -> list[Pose]:
        """For each bone, the move toward its pose that the controls can really make. Limbs bend to meet their ends."""
        placed = {each.follows for each in self.controls.keyed.values() if each.moves and not each.is_guide}
        placed = (placed | {self.posed[0]}) & set(self.posed) - staying
        placed -= {each.follows for each in self.controls.keyed.values() if each.is_carried}
        limbs = {limb.bones[0]: limb for limb in self.limbs}
        turns = {bone: wanted.turns[:, bone] for bone in self._turned - staying}
        changes: list[Pose] = []
        for bone, parent in enumerate(self.skeleton.parents):
            above = changes[parent] if parent >= 0 else REST
            old = Pose(seen.turns[:, bone], seen.heads[:, bone])
            head = wanted.heads[:, bone] if bone in placed else above.carry(old.place)
            if bone in limbs:
                turns |= self._bent(limbs[bone], head, wanted, seen)
                if limbs[bone].bones in self.controls.solved and bone not in self._turned:
                    turns[bone] = self._swivelled(limbs[bone], head, turns[bone], wanted, seen)
            changes.append(
                change_between(old, Pose(turns[bone], head)) if bone in turns else _at(above, old.place, head)
            )
        return changes

    def _bent(self, limb: Limb, start: Array, wanted: Poses, seen: Poses) -> dict[int, Array]:
        """Returns the turns of the limb's bones, as near to those wanted as takes its end from `start` to its place."""
        upper, lower, end = limb.bones
        turns = {upper: wanted.turns[:, upper], lower: wanted.turns[:, lower]}
        axis = self._only_axis(limb)
        if axis is not None:  # it cannot twist, so it bends on from where it is
            turns[lower] = turns[upper] @ inverse(seen.turns[:, upper]) @ seen.turns[:, lower]
        links = []
        for bone, child in ((upper, lower), (lower, end)):
            own = rotate(inverse(seen.turns[:, bone]), seen.heads[:, child] - seen.heads[:, bone])
            links.append(rotate(turns[bone], own))
        hinge = unit(rotate(turns[lower], limb.hinge if axis is None else axis))
        line = wanted.heads[:, end] - start
        bend = from_vectors(hinge * bend_change(links[0], links[1], hinge, norm(line))[:, None])
        swing = between(links[0] + rotate(bend, links[1]), line)
        along = self.skeleton.path(upper, end)[:-1]
        below = along[along.index(lower) :] if lower in along else [lower]
        bent = {bone: swing @ wanted.turns[:, bone] for bone in (upper, *along) if bone not in below}
        return bent | {bone: swing @ bend @ turns.get(bone, wanted.turns[:, bone]) for bone in below}

    def _swivelled(self, limb: Limb, start: Array, turn: Array, wanted: Poses, seen: Poses) -> Array:
        """Returns the upper bone's turn that puts the middle joint where `turn` would, however askew IK bends it."""
        upper, lower, end = limb.bones
        line = unit(wanted.heads[:, end] - start)
        swung = between(seen.heads[:, end] - seen.heads[:, upper], line) @ seen.turns[:, upper]
        link = rotate(inverse(seen.turns[:, upper]), seen.heads[:, lower] - seen.heads[:, upper])
        old = reject(rotate(swung, link), line)
        new = reject(rotate(turn, link), line)
        angles = np.arctan2(dot(cross(old, new), line), dot(old, new))
        is_bent = ramp(np.minimum(norm(old), norm(new)) / self.size, *_BENT)
        return blend(turn, from_vectors(line * angles[:, None]) @ swung, is_bent[:, None])

    def _only_axis(self, limb: Limb) -> Array | None:
        """At rest: the one axis that the control of its lower bone may turn about, if the others are locked."""
        for name, control in self.controls.keyed.items():
            bone = self.bones[name]
            if control.follows == limb.bones[1] and name not in self.unlocked and sum(bone.locked_rotation) == 2:
                axis = self.rest_turn @ bone.axes[:, bone.locked_rotation.index(False)]
                return axis * np.sign(axis @ limb.hinge)
        return None


def _at(change: Pose, old: Array, new: Array) -> Pose:
    """Returns a move with this one's turn that takes the old point to the new."""
    return Pose(change.turn, new - rotate(change.turn, old))


def corrected(trial: Any, seen: Performance, is_first: bool, progress: Progress) -> Any:
    """Returns better `Keys`, or a better `Edit`, given what the rig does on every frame with these."""
    return trial.with_locals(trial.corrector.locals(trial.wanted(np.arange(len(seen))), seen, is_first))


def corrected_between(keys: Any, seen: Performance, rows: Array, is_first: bool, progress: Progress) -> Any:
    """As `corrected` for `Keys`, given only these rows. A correction changes far more slowly than the pose does."""
    frames = np.arange(keys.frame_count)
    result = {}
    for name, new in keys.corrector.locals(keys.wanted(rows), seen, is_first).items():
        old = seen.local(name)
        changes = np.hstack([to_vectors(inverse(old.turn) @ new.turn), new.place - old.place])
        changes = CubicSpline(rows, changes)(frames)
        own = keys.locals.get(name, REST)
        result[name] = Pose(own.turn @ from_vectors(changes[:, :3]), own.place + changes[:, 3:])
    return keys.with_locals(result)
