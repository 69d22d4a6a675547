"""Finds a creature's legs, trunk, neck, tail and wings by their shape. Names only help to tell its front."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array, norm
from ..character.names import meanings
from ..errors import NotABipedError
from ..rotations import yaw
from ..skeleton import Skeleton, Skin

_ON_THE_GROUND = 0.07  # of the skeleton's height
_OFF_CENTRE = 0.012  # of its size
_PAW = 0.17  # of a leg's height: a bone that starts lower is its paw
_STEEP = 0.6  # the sine of its slope
_STUB = 0.12  # of a sprawled leg's length: a shorter bone at its top is part of the body
_FINGER = 0.25  # of a wing's length
_FACE = 6  # bones: one that carries so many is a head
_INWARD = 0.8  # a bone that starts nearer to the middle than this share of the next is a hip or a shoulder blade


@dataclass(frozen=True)
class FoundLeg:
    """Bones, from the top down."""

    above: tuple[int, ...]  # between the trunk and the links
    links: tuple[int, ...]
    paw: int  # or -1
    is_sprawled: bool

    @property
    def bones(self) -> tuple[int, ...]:
        return (*self.above, *self.links, *(self.paw,) * (self.paw >= 0))


@dataclass(frozen=True, eq=False)
class Anatomy:
    upright: Array  # (3, 3): takes the rest pose's forward, left and up to X, Y and Z
    origin: Array  # (xyz) in the rest pose: on the ground, in the plane of symmetry
    legs: tuple[FoundLeg, ...]  # in pairs from the rear, left first
    trunk: tuple[int, ...]  # the first carries all the others
    neck: tuple[int, ...]  # with the head last
    tail: tuple[int, ...]
    others: tuple[tuple[int, ...], ...]  # the wings and arms, which stand out to the side
    fingers: tuple[tuple[int, ...], ...]  # the long chains that branch from those, as in a bat's wing


class _Shape:
    """The skeleton and its skin, seen from one heading."""

    def __init__(self, rig: Skeleton, skin: Skin, heading: float) -> None:
        self.rig = rig
        self.upright = yaw(-heading)
        self.load = skin.load(len(rig))
        self.is_flesh = (self.load @ rig.lineages > 0) if self.load.any() else np.ones(len(rig), dtype=bool)
        heads = rig.heads @ self.upright.T
        ends = skin.points if self.load.any() else np.vstack([rig.heads, rig.tails])
        ground = ends[:, 2].min()
        middle = np.array([0.0, np.mean(np.quantile(heads[self.is_flesh, 1], [0, 1])), ground])
        self.origin = middle @ self.upright
        self.heads = heads - middle
        self.points = ends @ self.upright.T - middle
        self.owners = skin.leading_bones if self.load.any() else np.tile(np.arange(len(rig)), 2)
        self.size = float(norm(np.ptp(self.heads[self.is_flesh][:, ::2], axis=0)))  # without the spread of any wings

    def skin_below(self, bone: int) -> Array:
        return self.points[self.rig.lineages[self.owners, bone] > 0]

    def children(self, bone: int) -> list[int]:
        return [child for child in self.rig.children[bone] if self.is_flesh[child]]

    def is_central(self, bone: int) -> bool:
        return bool(abs(self.heads[bone, 1]) < 2 * _OFF_CENTRE * self.size)


def _sideways(rig: Skeleton, skin: Skin) -> float:
    """Returns a heading along the plane that mirrors the skeleton best."""
    load = skin.load(len(rig))
    heads = rig.heads[load > 0] if load.any() else rig.heads
    tree = cKDTree(heads)

    def misfit(heading: float) -> float:
        across = yaw(heading)[:, 1]
        offsets = heads @ across
        mirrored = heads - 2 * np.outer(offsets - (offsets.min() + offsets.max()) / 2, across)
        return float(tree.query(mirrored)[0].mean() + 1e-3 * np.ptp(offsets))

    coarse = min(np.radians(np.arange(-90, 90, 5)), key=misfit)
    return float(min(coarse + np.radians(np.arange(-3, 3.1, 0.25)), key=misfit))


def _leg_chains(shape: _Shape) -> list[list[int]]:
    """Returns each from where it leaves the trunk down to the ground."""
    rig = shape.rig
    is_low = shape.points[:, 2] < _ON_THE_GROUND * shape.heads[shape.is_flesh, 2].max()
    feet = [
        bone
        for bone in np.unique(shape.owners[is_low]).tolist()
        if abs(shape.points[is_low & (shape.owners == bone), 1].mean()) > _OFF_CENTRE * shape.size
        and not shape.is_central(bone)
    ]
    tops: dict[int, list[int]] = {}
    for foot in feet:
        line = rig.lineage(foot)
        # Toes part near the ground. What parts far from it is two legs.
        forks = [
            rig.common_ancestor(foot, other)
            for other in feet
            if (fork := rig.common_ancestor(foot, other)) >= 0
            and fork not in (foot, other)
            and (shape.is_central(fork) or shape.heads[fork, 2] > 0.35 * shape.heads[line, 2].max())
        ]
        if forks:
            tops.setdefault(line[max(map(line.index, forks)) + 1], []).append(foot)
    chains = []
    for top, own in tops.items():
        end = rig.common_ancestor(*(bone for bone in own if not set(rig.descendants(bone)) & set(own)))
        chain = rig.lineage(end)[rig.lineage(end).index(top) :]
        tips = [child for child in rig.children[end] if shape.heads[child, 2] < shape.heads[end, 2]]
        chains.append(chain + tips[:1])
    return [chain for chain in chains if len(chain) >= 2]


def _leg_of(shape: _Shape, chain: list[int]) -> FoundLeg | None:
    heads = shape.heads[chain]
    skin = shape.skin_below(chain[0])
    foot = skin[skin[:, 2].argmin()]
    is_sprawled = bool(max(norm((foot - heads[0])[:2]) / 1.5, abs(foot[1] - heads[0, 1]) / 0.8) > heads[0, 2])
    lengths = norm(np.diff(np.vstack([heads, foot]), axis=0))
    low = np.flatnonzero(heads[1:, 2] < _PAW * heads[:, 2].max()) + 1
    low = low[low > heads[:, 2].argmax()]
    last = int(low[0]) if len(low) else len(chain) - 1 if lengths[-1] < 0.2 * lengths.sum() else len(chain)

    def is_girdle(at: int) -> bool:
        if is_sprawled:
            return bool(lengths[at] < _STUB * lengths.sum())
        return bool(abs(heads[at, 1]) < _INWARD * abs(heads[at + 1, 1]) or heads[at + 1, 2] > 0.97 * heads[at, 2])

    first = 0
    while last - first > 2 and is_girdle(first):
        first += 1
    if last - first < 2:
        return None
    if last - first == 2 and last < len(chain) - 1 and not is_sprawled:  # a cat stands on the toes below a low wrist
        drop = heads[last, 2] - heads[last + 1, 2]
        last += int(drop > max(_STEEP * lengths[last], 0.35 * _PAW * heads[first, 2]))
    paw = chain[last] if last < len(chain) else -1
    return FoundLeg(tuple(chain[:first]), tuple(chain[first:last]), paw, is_sprawled)


def _paired(shape: _Shape, legs: list[FoundLeg]) -> list[FoundLeg]:
    """Returns those that have a twin, from the rear."""
    feet = {leg: shape.heads[leg.bones[-1]] for leg in legs}
    rights = [leg for leg in legs if feet[leg][1] < 0]
    found = []
    for left in sorted((leg for leg in legs if feet[leg][1] > 0), key=lambda leg: feet[leg][0]):
        gaps = [norm(feet[right] - feet[left] * (1, -1, 1)) for right in rights]
        if gaps and min(gaps) < 0.15 * shape.size:
            found += [left, rights.pop(int(np.argmin(gaps)))]
    return found


def _trunk_of(shape: _Shape, legs: list[FoundLeg]) -> list[int]:
    rig = shape.rig
    top = rig.common_ancestor(*(leg.bones[0] for leg in legs))
    while (parent := rig.parents[top]) >= 0 and shape.load[parent] >= 1:
        top = parent
    lines = [rig.lineage(rig.parents[leg.bones[0]]) for leg in legs]
    return sorted({bone for line in lines for bone in line[line.index(top) :]})


def _end_of(shape: _Shape, trunk: list[int], way: int) -> list[int]:
    """Returns the chain along the middle that goes farthest from the trunk, ahead for 1 and behind for -1."""
    rig = shape.rig
    edge = (way * shape.heads[trunk, 0]).max()
    tips = [
        bone
        for bone in rig.descendants(trunk[0])
        if bone not in trunk and shape.is_flesh[bone] and way * shape.heads[bone, 0] > edge - 0.05 * shape.size
        if all(shape.is_central(each) or each in trunk for each in rig.path(trunk[0], bone))
    ]
    chains = [[bone for bone in rig.path(trunk[0], tip) if bone not in trunk] for tip in tips]

    def reach(chain: list[int]) -> float:
        length = norm(np.diff(shape.heads[chain], axis=0)).sum()
        return float(length + 2 * way * shape.heads[chain[-1], 0])

    return max(chains, key=reach, default=[])


def _frontness(shape: _Shape, legs: list[FoundLeg], trunk: list[int]) -> float:
    """Positive if it faces +X. Toes point ahead, and a head is higher and thicker than the tip of a tail."""
    rig = shape.rig
    vote = 0.0
    for leg in (leg for leg in legs if leg.paw >= 0 and not leg.is_sprawled):
        ahead = shape.skin_below(leg.paw)[:, 0].mean() if len(shape.skin_below(leg.paw)) else shape.heads[leg.paw, 0]
        vote += np.clip((ahead - shape.heads[leg.paw, 0]) / (0.02 * shape.size), -1, 1) * 2 / len(legs)
    for way in (1, -1):
        if chain := _end_of(shape, trunk, way):
            names = " ".join(rig.names[bone] for bone in chain).lower()
            is_head = any("head" in meanings(rig.names[bone]) for bone in chain)
            forks = sum(len(rig.children[bone]) > 1 for bone in chain)
            clues = 5 * is_head - 5 * ("tail" in names) + min(forks, 1) + 3 * shape.heads[chain, 2].max() / shape.size
            vote += way * clues
    return float(vote + 0.3 * -shape.upright[0, 1])  # most rigs face -Y


def _neck_of(shape: _Shape, chain: list[int]) -> list[int]:
    """Returns it cut off at the head."""
    names = shape.rig.names
    head = next((bone for bone in chain if "head" in meanings(names[bone])), None)
    faces = [bone for bone in chain if len(shape.rig.children[bone]) >= _FACE]
    if head is None and faces:
        head = faces[-1]
    elif head is None and chain:
        skull = chain[max(len(chain) - 3, 0) :]
        head = max(skull, key=lambda bone: (len(shape.rig.children[bone]) > 1, shape.load[bone], bone))
    return chain[: chain.index(head) + 1] if head is not None else []


def _others(shape: _Shape, middle: list[int], taken: set[int]) -> list[tuple[int, ...]]:
    found = []
    for top in (child for bone in middle for child in shape.children(bone) if child not in taken):
        below = [top, *(bone for bone in shape.rig.descendants(top) if shape.is_flesh[bone])]
        tip = max(below, key=lambda bone: abs(shape.heads[bone, 1]))
        chain = shape.rig.path(shape.rig.parents[top], tip)
        way = shape.heads[tip] - shape.heads[top]
        if len(chain) >= 3 and abs(way[1]) > max(0.7 * norm(way), 0.08 * shape.size):
            found.append(tuple(chain))
    return found


def _fingers(shape: _Shape, limb: tuple[int, ...]) -> list[tuple[int, ...]]:
    length = norm(np.diff(shape.heads[list(limb)], axis=0)).sum()
    found = []
    for top in (child for bone in limb for child in shape.children(bone) if child not in limb):
        if norm(shape.skin_below(top) - shape.heads[top]).max(initial=0) > _FINGER * length:
            below = [top, *(bone for bone in shape.rig.descendants(top) if shape.is_flesh[bone])]
            tip = max(below, key=lambda bone: norm(shape.heads[bone] - shape.heads[top]))
            found.append(tuple(shape.rig.path(shape.rig.parents[top], tip)))
    return found


def hips_below_tail(rig: Skeleton, anatomy: Anatomy) -> int:
    """Returns the bone of the hips if they hang from a chain that begins at the tip of the tail, or else -1."""
    ahead = rig.heads @ anatomy.upright[0]
    top = anatomy.legs[0].links[0]
    behind = ahead[top] - 0.3 * (rig.heads[top, 2] - anatomy.origin[2])
    line = [bone for bone in rig.lineage(top) if bone in anatomy.trunk]
    hips = next((bone for bone in line if ahead[bone] > behind), line[-1])
    return hips if line.index(hips) >= 2 and not anatomy.tail else -1


def find_anatomy(rig: Skeleton, skin: Skin, flip: bool = False) -> Anatomy:
    """The rest pose must stand on its feet, with Z up."""
    heading = _sideways(rig, skin)
    shape = _Shape(rig, skin, heading)
    found = [leg for chain in _leg_chains(shape) if (leg := _leg_of(shape, chain))]
    if not (legs := _paired(shape, found)):
        raise NotABipedError("it has no pair of legs that reach the ground in its rest pose")
    trunk = _trunk_of(shape, legs)
    if (_frontness(shape, legs, trunk) < 0) != flip:
        shape = _Shape(rig, skin, heading + np.pi)
        legs = _paired(shape, legs)
    neck = _neck_of(shape, _end_of(shape, trunk, 1))
    tail = [bone for bone in _end_of(shape, trunk, -1) if bone not in neck]
    taken = {*trunk, *neck, *tail, *(leg.bones[0] for leg in legs)}
    others = _others(shape, [*trunk, *neck[:-1]], taken)
    fingers = tuple(finger for limb in others for finger in _fingers(shape, limb))
    return Anatomy(
        shape.upright, shape.origin, tuple(legs), tuple(trunk), tuple(neck), tuple(tail), tuple(others), fingers
    )
