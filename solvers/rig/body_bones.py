"""Finds the tree of bones that is the body, among the controls and the mechanisms of a rig.

It starts from the bones that move the skin. Where those bend or twist to look well, it takes the rigid bones that they
follow. Where their parents are controls, or missing, it finds the bone that each one really hangs from.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, angle_between, dot, norm, unit
from ..rotations import inverse, rotations_of, to_vectors
from .bones import Bone, Bones, are_free, dependencies, distances, lineage
from .probing import Nudge, Probe

_SHAKES = 5
_SHAKE = 0.25  # radians
_SAME_PLACE = 0.004  # in the rig's sizes, as all the lengths here
_JOINED = 0.15  # how near a bone is to the parts that it joins
_FARTHEST_PARENT = 0.25
_LONGEST = 0.4
_LOOSE = 0.03  # how far a bone may drift on the one that carries it
_NEAREST = 24  # bones that are tried as a carrier
_PARALLEL = np.radians(6)
_ALONG = np.radians(15)  # how far a skin bone's direction may stray from that of the rigid bone that it follows
_TWISTED = np.radians(3)


@dataclass(frozen=True, eq=False)
class BodyBones:
    parents: dict[str, str]  # of each bone of the body; "" for a root
    stand_ins: dict[str, str]  # for the armature's other bones
    strays: set[str]  # bones of the body that their parent does not carry


def find_body_bones(probe: Probe, weighted: Collection[str]) -> BodyBones:
    """`weighted` are the bones that any vertex follows."""
    flesh = _flesh(probe, set(weighted))
    size = probe.size_of(flesh)
    is_plain = are_free(probe.bones, flesh)
    shaken = None if is_plain else _shaken(probe, set(flesh))
    replaced = {} if shaken is None else _rigid_bones(probe, flesh, shaken, size)
    members = list(dict.fromkeys(replaced.get(name, name) for name in flesh))
    members += _joiners(probe.bones, members, size, is_plain)
    tree = _Tree(probe, members, shaken, size)
    parents, strays = tree.parents(replaced)
    if is_plain:
        parents |= _ancestors(probe.bones, parents)
    stand_ins = {name: tree.carrier_of(name) for name in probe.bones if name not in parents}
    stand_ins |= {name: rigid for name, rigid in replaced.items() if name != rigid}
    ordered = {name: parents[name] for name in probe.bones if name in parents}
    return BodyBones(ordered, {name: body for name, body in stand_ins.items() if body}, strays)


def _flesh(probe: Probe, weighted: set[str]) -> list[str]:
    """The bones that move the skin, and those among them that are no part of a mechanism, such as tips."""
    bones = {name: bone for name, bone in probe.bones.items() if not bone.is_outside}
    deforming = [name for name, bone in bones.items() if bone.deforms] or list(bones)
    steering = {source for bone in bones.values() for source in bone.steered_by}
    weighted &= set(deforming)
    if not weighted or probe.size_of(list(weighted)) < 0.5 * probe.size_of(deforming):  # no skin, or only shoes
        if not steering:
            return list(bones)
        weighted |= set(deforming) - _copied_controls(probe.bones, deforming)
    is_sorted = len(deforming) < len(bones)  # the rigger has said which bones deform
    above_skin = {each for name in weighted for each in lineage(bones, name)}
    in_mechanism = {each for name in steering & bones.keys() for each in lineage(bones, name)} - above_skin
    found = set(weighted)
    for name, bone in bones.items():  # parents come first
        is_tip = bone.parent in found and bone.is_free and not (name in above_skin and steering)
        is_unpainted = is_sorted and bone.deforms and not bone.is_free
        if (is_tip or is_unpainted) and name not in in_mechanism:
            found.add(name)
    return [name for name in bones if name in found]


def _copied_controls(bones: Bones, deforming: list[str]) -> set[str]:
    """Deforming bones that look like controls: targets that others reach for, or that others of their shape copy."""
    found = set()
    for name in deforming:
        bone = bones[name]
        solves = any(kind == "IK" for _, kind in bone.constraints)
        for source in bone.steered_by:
            is_limb = solves and source in lineage(bones, name)
            is_twin = norm(bones[source].head - bone.head) < 0.02 * bone.length and source != bone.parent
            if (solves or is_twin) and not is_limb:
                found.add(source)
    others = {each for name in set(deforming) - found for each in lineage(bones, name)[1:]}
    holders = {each for name in found for each in lineage(bones, name)} - others
    return found | {name for name in holders if bones[name].is_free}


def _shaken(probe: Probe, flesh: set[str]) -> Array:
    """Returns the (pose, row, 4, 4) of the rig with its likely controls turned at random, and its IK limbs bent."""
    random = np.random.default_rng(0)
    moving = dependencies(probe.bones, flesh)
    likely = [
        name
        for name, bone in probe.bones.items()
        if name in moving and (bone.has_shape or not probe.has_shapes or (bone.is_shown and name not in flesh))
        if name not in flesh or bone.is_free
    ]
    poses = []
    for _ in range(_SHAKES):
        slides = probe.bending_slides(random.uniform(0.15, 0.3))
        turns = {name: probe.random_turn(name, _SHAKE, random) for name in likely}
        poses.append(probe.evaluate({name: Nudge(turns.get(name), slides.get(name)) for name in {*turns, *slides}}))
    return np.array(poses)


def _rigid_bones(probe: Probe, flesh: list[str], shaken: Array, size: float) -> dict[str, str]:
    """For skin bones that are pieces of a limb, or that leave out its twist: the rigid bone that they lie along."""
    bones = probe.bones
    rows = probe.neutral.rows
    is_flesh = set(flesh)
    heads = np.array([bones[name].head for name in flesh])
    joints = np.vstack([heads, [bones[name].tail for name in flesh]])
    directions = np.array([bones[name].axes[:, 1] for name in flesh])

    def lies_along(name: str, rigid: Bone) -> bool:
        poses = shaken[:, rows[rigid.name]]
        own = shaken[:, rows[name]]
        place = np.linalg.solve(np.vstack([np.c_[rigid.axes, rigid.head], (0, 0, 0, 1)]), np.r_[bones[name].head, 1])
        apart = norm((poses @ place)[:, :3] - own[:, :3, 3]).max() / norm(poses[:, :3, 0]).mean()
        return bool(apart < 0.1 * rigid.length and angle_between(poses[:, :3, 1], own[:, :3, 1]).max() < _ALONG)

    def pieces_of(rigid: Bone) -> list[str]:
        along = (heads - rigid.head) @ rigid.axes[:, 1]
        is_on_line = norm(heads - rigid.head - along[:, None] * rigid.axes[:, 1]) < _SAME_PLACE * size
        is_inside = (along > -_SAME_PLACE * size) & (along < 0.95 * rigid.length)
        is_parallel = directions @ rigid.axes[:, 1] > np.cos(_PARALLEL)
        ends_inside = (joints[len(flesh) :] - rigid.tail) @ rigid.axes[:, 1] < _SAME_PLACE * size
        return [flesh[at] for at in np.flatnonzero(is_on_line & is_inside & is_parallel & ends_inside)]

    def twists_apart(name: str, rigid: Bone) -> bool:
        own, other = (rotations_of(shaken[:, rows[each.name]]) @ each.axes.T for each in (bones[name], rigid))
        return bool(norm(to_vectors(own @ inverse(other))).max() > _TWISTED)

    found: dict[str, str] = {}
    for name in flesh:
        bone = bones[name]
        if name in found or not (bone.constraints or bone.parent not in is_flesh):
            continue
        choices = []
        for source in (bones[each] for each in distances(bones, [name]) if each not in is_flesh):
            if source.is_outside or source.has_shape or norm(source.head - bone.head) > _SAME_PLACE * size:
                continue
            ends_at_joint = norm(joints - source.tail).min() < _SAME_PLACE * size and source.length > 0.9 * bone.length
            pieces = [piece for piece in pieces_of(source) if lies_along(piece, source)] if ends_at_joint else []
            is_rigid = len(pieces) < 2 or all(kind != "STRETCH_TO" for _, kind in source.constraints)
            if name in pieces and is_rigid and sum(bones[piece].length for piece in pieces) > 0.9 * source.length:
                choices.append((source, pieces))
        if choices:
            rigid, pieces = max(choices, key=lambda choice: len(choice[1]))  # the nearest of the longest
            if len(pieces) > 1 or twists_apart(name, rigid):
                found |= dict.fromkeys(pieces, rigid.name)
    return found


def _joiners(bones: Bones, members: list[str], size: float, is_plain: bool) -> list[str]:
    """Bones with no skin of their own that hold most of the body together, as the hips of some rigs do."""
    is_member = set(members)
    tops = {name: next(each for each in reversed(lineage(bones, name)) if each in is_member) for name in members}
    counts = {top: sum(each == top for each in tops.values()) for top in set(tops.values())}
    near: dict[str, list[str]] = {}
    for top in (top for top in members if top in counts):
        for above in lineage(bones, top)[1:]:
            is_control = not is_plain and (bones[above].has_shape or not bones[above].deforms)
            if is_control or not bones[above].is_free or norm(bones[above].head - bones[top].head) > _JOINED * size:
                break
            near.setdefault(above, []).append(top)
    joining = [
        name for name, own in near.items() if len(own) > 1 and sum(map(counts.__getitem__, own)) > 0.6 * len(members)
    ]
    if not joining:
        return []
    joiner = max(joining, key=lambda name: (len(near[name]), len(lineage(bones, name))))
    ways = (lineage(bones, top)[1:] for top in near[joiner])
    return list(dict.fromkeys(each for way in ways for each in way[: way.index(joiner) + 1]))


def _ancestors(bones: Bones, parents: dict[str, str]) -> dict[str, str]:
    """The parents that the roots have in the armature, and theirs."""
    lines = (lineage(bones, name) for name, parent in parents.items() if not parent)
    return {name: bones[name].parent for line in lines for name in line}


class _Tree:
    def __init__(self, probe: Probe, members: list[str], shaken: Array | None, size: float) -> None:
        self.bones = probe.bones
        self.rows = probe.neutral.rows
        self.members = members
        self.order = {name: at for at, name in enumerate(members)}
        self.shaken = shaken
        self.size = size
        self.heads = np.array([self.bones[name].head for name in members])
        self.spans = np.array([self.bones[name].tail for name in members]) - self.heads
        self.spans[norm(self.spans) > _LONGEST * size] *= 0.05  # an importer's guess
        if shaken is not None:
            self.undoing = np.linalg.pinv(shaken[:, [self.rows[name] for name in members]])

    def _gaps(self, name: str) -> Array:
        """(member): how far its head is from each, where a tail counts as a little nearer than the rest of a bone."""
        offsets = self.bones[name].head - self.heads
        along = np.clip(dot(offsets, self.spans) / np.maximum(dot(self.spans, self.spans), 1e-18), 0, 1)
        return (norm(offsets - along[:, None] * self.spans) + 0.1 * norm(offsets - self.spans)) / self.size

    def _drifts(self, name: str, members: Array) -> Array:
        """How far its head wanders on each of these members while the rig is shaken."""
        if self.shaken is None:
            return np.zeros(len(members))
        seen = (self.undoing[:, members] @ self.shaken[:, None, self.rows[name], :, 3:])[..., :3, 0]
        return norm(seen - seen.mean(axis=0)).max(axis=0) / self.size

    def _lying_at(self, name: str, within: float = np.pi) -> str:
        """The member that starts where this bone does, and points most nearly its way."""
        bone = self.bones[name]
        there = np.flatnonzero(norm(self.heads - bone.head) < _SAME_PLACE * self.size)
        angles = angle_between(self.spans[there], bone.axes[:, 1])
        return self.members[there[angles.argmin()]] if len(there) and angles.min() <= within else ""

    def carrier_of(self, name: str) -> str:
        if self.bones[name].is_outside:
            return ""
        above = next((each for each in lineage(self.bones, name) if each in self.order), "")
        if self.shaken is None:
            return above or self._lying_at(name)
        if there := self._lying_at(name):
            return there
        gaps = self._gaps(name)
        near = np.argsort(gaps)[:_NEAREST]
        drifts = self._drifts(name, near)
        best = int(np.argmin(drifts + 0.1 * gaps[near]))
        return self.members[near[best]] if drifts[best] < _LOOSE / 3 or gaps[near[best]] < _LOOSE else ""

    def parents(self, replaced: dict[str, str]) -> tuple[dict[str, str], set[str]]:
        """Also returns the bones that have been given a parent which does not carry them."""
        parents = {name: self._own_parent(name, replaced) for name in self.members}
        orphans = [name for name in self.members if not parents[name]]
        if len(orphans) < 2:
            return parents, set()
        families: dict[str, list[str]] = {name: [] for name in orphans}
        for name in self.members:
            families[_root_of(parents, name)].append(name)
        strays = set()
        twins = {name: [other for other in orphans if self._are_twins(name, other, families)] for name in orphans}
        paired = [self.order[each] for name in orphans if twins[name] for each in families[name]]
        offers = [offer for name in orphans for offer in self._offers(name, families, twins[name], paired)]
        for _, name, parent, drift in sorted(offers):
            if not parents[name] and _root_of(parents, parent) != name:
                parents[name] = parent
                strays |= {name} if self.shaken is None or drift > _LOOSE else set()
        return parents, strays

    def _own_parent(self, name: str, replaced: dict[str, str]) -> str:
        """Its parent in the armature, if that is of the body and keeps hold of it."""
        parent = self.bones[name].parent
        parent = replaced.get(parent, parent)
        if parent not in self.order or parent == name:
            return ""
        return parent if self._drifts(name, np.array([self.order[parent]]))[0] < _LOOSE else ""

    def _are_twins(self, name: str, other: str, families: dict[str, list[str]]) -> bool:
        """Whether they head the same part on the left and on the right."""
        bone = self.bones[name]
        twin = self.bones[other]
        if name == other or len(families[name]) != len(families[other]) or abs(twin.length / bone.length - 1) > 0.01:
            return False
        across = unit(twin.tail + twin.head - bone.tail - bone.head)
        mirrored = bone.axes[:, 1] - 2 * across * (across @ bone.axes[:, 1])
        return bool(angle_between(mirrored, twin.axes[:, 1]) < _PARALLEL)

    def _offers(
        self, name: str, families: dict[str, list[str]], twins: list[str], paired: list[int]
    ) -> list[tuple[float, str, str, float]]:
        """The bones that an orphan might hang from: each as its cost, the orphan, that bone, and the drift on it."""
        gaps = self._gaps(name)
        gaps[[self.order[each] for other in (name, *twins) for each in families[other]]] = np.inf
        copies = (self.order.get(self._lying_at(above, _PARALLEL), -1) for above in lineage(self.bones, name)[1:])
        above = next((at for at in copies if at >= 0 and gaps[at] < _FARTHEST_PARENT), -1)
        near = np.array([at for at in np.argsort(gaps)[:_NEAREST] if gaps[at] < _FARTHEST_PARENT], dtype=int)
        near = np.union1d(near, [above]) if above >= 0 else near
        drifts = self._drifts(name, near)
        costs = drifts + 0.1 * gaps[near]
        costs += _FARTHEST_PARENT * np.isin(near, paired) * (not twins)  # a trunk does not hang from a limb
        costs[(near == above) & (drifts < _LOOSE)] = 0.0  # it hangs from a copy of that bone
        extent = np.ptp(self.heads[[self.order[each] for each in families[name]]], axis=0).max() / self.size
        costs += 1e-4 * unit(self.spans[near])[:, 2]  # a spine hangs from hips that point down from the same joint
        costs += 0.01 * extent  # of two that touch, the smaller hangs from the larger
        return [(cost, name, self.members[at], drift) for cost, at, drift in zip(costs, near, drifts, strict=True)]


def _root_of(parents: dict[str, str], name: str) -> str:
    while parents[name]:
        name = parents[name]
    return name
