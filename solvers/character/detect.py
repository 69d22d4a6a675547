"""Finds a biped in a skeleton. Shape decides, and names tip the balance where they mean something."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from ..arrays import UP, Array, angle_between, norm, reject, unit
from ..errors import NotABipedError
from ..skeleton import Skeleton, Skin
from .names import meanings, side_of
from .roles import ARM, LEG, Roles

_LONGEST_LIMB = 12  # joints searched for a hip, a knee and an ankle


@dataclass(frozen=True)
class _Pair:
    """Two chains that mirror each other and hang from the same bone."""

    parent: int
    chains: tuple[list[int], ...]
    size: float


class _Tree:
    """The skeleton without its helper bones, with the length of the longest chain below each bone."""

    def __init__(self, skeleton: Skeleton, skin: Skin, left_out: frozenset[int]) -> None:
        self.skeleton, self.heads = skeleton, skeleton.heads
        self.meanings = [meanings(name) for name in skeleton.names]
        self.load = skin.load(len(skeleton))
        self.children: dict[int, list[int]] = {bone: [] for bone in range(-1, len(skeleton))}
        self.reach = np.zeros(len(skeleton))
        parents = self._parents()
        for bone in sorted(range(len(skeleton)), key=lambda bone: -self._depth(parents, bone)):
            below = self.children[bone]
            is_helper = "helper" in self.meanings[bone] and not self.load[bone] and not any(self.load[below])
            if is_helper or bone in left_out:
                continue
            below.sort()
            self.reach[bone] = max((self._branch(bone, child) for child in below), default=0.0)
            self.children[parents[bone]].append(bone)

    @staticmethod
    def _depth(parents: list[int], bone: int) -> int:
        depth = 0
        while (bone := parents[bone]) >= 0:
            depth += 1
        return depth

    def _parents(self) -> list[int]:
        """Game rigs often hang the feet from the root. Such a foot belongs to the shin that ends at it."""
        skeleton, parents = self.skeleton, list(self.skeleton.parents)
        shins = [bone for bone in range(len(skeleton)) if "shin" in self.meanings[bone]]
        for foot in (bone for bone in range(len(skeleton)) if "foot" in self.meanings[bone]):
            if set(shins) & set(skeleton.lineage(foot)) or ("helper" in self.meanings[foot] and not self.load[foot]):
                continue
            for shin in shins:
                ended = all("tip" in self.meanings[child] for child in skeleton.children[shin])
                near = 0.3 * norm(skeleton.tails[shin] - skeleton.heads[shin])
                if (
                    ended
                    and foot not in skeleton.lineage(shin)
                    and norm(skeleton.tails[shin] - self.heads[foot]) < near
                ):
                    parents[foot] = shin
                    for tip in skeleton.children[shin]:
                        parents[tip] = -1
        return parents

    def _branch(self, bone: int, child: int) -> float:
        return float(norm(self.heads[child] - self.heads[bone]) + self.reach[child])

    def chain(self, bone: int) -> list[int]:
        chain = [bone]
        while self.children[chain[-1]]:
            chain.append(max(self.children[chain[-1]], key=lambda child: self._branch(chain[-1], child)))
        return chain

    def pairs(self) -> Iterator[_Pair]:
        for parent, children in self.children.items():
            longest = sorted(children, key=lambda child: -self.reach[child])[:_LONGEST_LIMB]
            for chains in combinations([chain for chain in map(self.chain, longest) if len(chain) >= 3], 2):
                a, b = chains
                words = set().union(*(self.meanings[bone] for bone in a))
                named = bool(words & {"thigh", "shin", "upper_arm", "forearm"})
                opposite = side_of(self.skeleton.names[a[1]]) * side_of(self.skeleton.names[b[1]]) < 0
                short, long = np.sort(self.reach[[a[0], b[0]]])
                if short > (0.4 if named and opposite else 0.85) * long and not self._forks_early(a, b):
                    trust = (1 + named + opposite) * (1 + self.load[a].any()) * (0.2 if "extra" in words else 1)
                    yield _Pair(parent, chains, long * trust)

    def _forks_early(self, *chains: list[int]) -> bool:
        """A trunk can be as long as a leg, but other long chains branch off it."""
        return any(
            len(self.children[bone]) > 1 and sorted(self.reach[self.children[bone]])[-2] > 0.4 * self.reach[chain[0]]
            for chain in chains
            for bone in chain
        )

    def limb(self, chain: list[int], parts: tuple[str, ...]) -> tuple[int, ...]:
        """Places in the chain of its three main joints, past hip bones, collar bones and twist bones."""
        chain = chain[:_LONGEST_LIMB]
        return max(combinations(range(len(chain)), 3), key=lambda places: self._fit(chain, places, parts))

    def _fit(self, chain: list[int], places: tuple[int, ...], parts: tuple[str, ...]) -> float:
        points = self.heads[chain]
        _, middle, last = places
        upper, lower = (float(norm(points[b] - points[a])) + 1e-4 * self.reach[chain[0]] for a, b in pairwise(places))
        score = 0.7 * np.log(upper + lower) - min(abs(np.log(upper / lower)), 1.5)
        for place, part in zip(places, parts, strict=False):
            words = self.meanings[chain[place]]
            score += 2.0 * (part in words) - 3.0 * bool(words & {"twist", "tip", "clavicle", "toe", "thumb"})
        for start, end in pairwise(places):
            line = unit(points[end] - points[start])
            for passed in range(start + 1, end):
                off_line = norm(reject(points[passed] - points[start], line)) / (upper + lower)
                score -= 0.15 * ("twist" not in self.meanings[chain[passed]]) + 4 * off_line
        if parts == LEG:
            ankle_bend = angle_between(points[last] - points[middle], points[-1] - points[last])
            score += 0.3 * np.minimum(ankle_bend, 0.5) - 0.3 * angle_between(*np.diff(points[list(places)], axis=0))
        elif len(self.children[chain[last]]) > 1:
            score += 0.3  # fingers
        return float(score)

    def head(self, chest: int, limb_starts: list[int]) -> int:
        centres = [self.chain(child) for child in self.children[chest] if child not in limb_starts]
        named = [bone for bone in self.skeleton.descendants(chest) if "head" in self.meanings[bone]]
        if named or not centres:
            return named[0] if named else -1
        rise = unit(self.heads[chest] - self.heads[limb_starts[0]] * 0.5 - self.heads[limb_starts[1]] * 0.5)
        chain = max(centres, key=lambda chain: float((self.heads[chain] @ rise).max()))
        chain = [bone for bone in chain if not self.meanings[bone] & {"tip", "extra"}]
        if not chain:
            return -1
        if self.load[chain].any():
            return chain[int(self.load[chain].argmax())]
        head = next((bone for bone in chain if len(self.children[bone]) > 1), chain[-1])
        parent = self.skeleton.parents[head]  # a face bone sits exactly on the head
        return parent if parent in chain and norm(self.heads[head] - self.heads[parent]) < 1e-4 else head


def detect_roles(skeleton: Skeleton, skin: Skin, left_out: frozenset[int] = frozenset()) -> Roles:
    """Left and right may come out swapped: the feet settle that when the character is built."""
    tree = _Tree(skeleton, skin, left_out)
    leg_pair, arm_pair = _limb_pairs(tree)
    legs = [_leg(tree, chain) for chain in leg_pair.chains]
    arms = [tuple(chain[at] for at in tree.limb(chain, ARM)) for chain in arm_pair.chains] if arm_pair else []
    heads = skeleton.heads
    if side_of(skeleton.names[legs[0][0]]) < 0:
        legs.reverse()
    if arms and (heads[arms[0][0]] - heads[arms[1][0]]) @ (heads[legs[0][0]] - heads[legs[1][0]]) < 0:
        arms.reverse()
    starts = [chain[0] for pair in (leg_pair, arm_pair) if pair for chain in pair.chains]
    chest = arm_pair.parent if arm_pair else leg_pair.parent
    head = tree.head(chest, starts) if chest >= 0 else -1
    pelvis = _pelvis(skeleton, legs, chest if arm_pair else head)
    if not arm_pair:
        chest = skeleton.parents[head] if head >= 0 else -1
    roles = Roles(pelvis, chest if chest in skeleton.path(pelvis, chest) else -1, head, tuple(legs), tuple(arms))
    if arms and _on_all_fours(heads, roles):
        raise NotABipedError("it stands on four legs")
    return roles


def _limb_pairs(tree: _Tree) -> tuple[_Pair, _Pair | None]:
    pairs = sorted(tree.pairs(), key=lambda pair: -pair.size)
    if not pairs:
        raise NotABipedError("it has no pair of legs with a thigh, a shin and a foot")
    first = pairs[0]
    taken = {bone for chain in first.chains for bone in (chain[0], *tree.skeleton.descendants(chain[0]))}
    others = (pair for pair in pairs[1:] if not taken & {*pair.chains[0], *pair.chains[1]})
    second = next((pair for pair in others if pair.size > 0.2 * first.size), None)

    def leg_likeness(pair: _Pair) -> tuple[float, ...]:
        words = set().union(*(tree.meanings[bone] for bone in pair.chains[0]))
        by_name = len(words & set(LEG)) - len(words & set(ARM))
        return by_name, -len(tree.skeleton.lineage(pair.parent)), -float(tree.heads[pair.chains[0][-1]] @ UP)

    legs, arms = (second, first) if second and leg_likeness(second) > leg_likeness(first) else (first, second)
    if leg_likeness(legs)[0] < 0:
        raise NotABipedError("it has arms but no pair of legs")
    return legs, arms


def _leg(tree: _Tree, chain: list[int]) -> tuple[int, ...]:
    places = tree.limb(chain, LEG)
    foot = chain[places[2]]
    toes = [bone for bone in tree.children[foot] if "tip" not in tree.meanings[bone]]
    toe = max(toes, key=lambda bone: ("toe" in tree.meanings[bone], bone in chain), default=-1)
    return (*(chain[place] for place in places), toe)


def _pelvis(skeleton: Skeleton, legs: list[tuple[int, ...]], trunk: int) -> int:
    """The bone near the hips that carries the most: legs and trunk, else the legs, else the trunk."""
    thighs = [leg[0] for leg in legs]
    hips = skeleton.heads[thighs].mean(axis=0)
    near = 0.6 * norm(skeleton.heads[legs[0][2]] - skeleton.heads[thighs[0]])
    carrier = skeleton.common_ancestor(*thighs)
    choices = [skeleton.common_ancestor(*thighs, trunk), carrier, *skeleton.path(carrier, trunk)[:1]]
    choices = [bone for bone in choices if bone >= 0]
    if not choices:
        raise NotABipedError("no bone joins its legs")
    return next((bone for bone in choices if norm(skeleton.heads[bone] - hips) < near), choices[0])


def _on_all_fours(heads: Array, roles: Roles) -> bool:
    hips, ankles = (heads[[leg[joint] for leg in roles.legs]].mean(axis=0) for joint in (0, 2))
    shoulders, wrists = (heads[[arm[joint] for arm in roles.arms]].mean(axis=0) for joint in (0, 2))
    leg = hips - ankles
    return bool(angle_between(leg, shoulders - hips) > np.radians(55) and (wrists - ankles) @ leg < 0.4 * leg @ leg)
