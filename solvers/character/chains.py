"""Finds the chains of a skeleton that could be limbs, and how far each pair of them is to be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise, product

import numpy as np

from ..arrays import Array, angle_between, norm, reject, unit
from ..skeleton import Skeleton, Skin
from .names import meanings, side_of
from .roles import ARM, LEG

_MOST_BRANCHES = 16  # of one bone that are looked at
_FLAT = 0.35  # in its own radii: skin that reaches less far on some side of its bone is a sheet
# What is left of the trust in a pair:
_SHEET = 0.25  # whose skin is flat
_STRAND = 0.4  # whose bones are all alike
_FRINGE = 0.4  # that is one of many, as round a skirt
_UNEVEN = 0.6  # with more joints on one side
_SKINLESS = 0.3
_WAYS = np.linspace(0, 2 * np.pi, 12, endpoint=False)


@dataclass(frozen=True)
class Pair:
    """Two chains that mirror each other and hang from the same bone."""

    parent: int
    chains: tuple[list[int], ...]
    length: float
    trust: float  # 1 for bare, nameless chains that could be limbs
    words: frozenset[str]  # all that the names of one chain mean

    @property
    def size(self) -> float:
        return self.length * self.trust


class Tree:
    """The skeleton without its helper bones, with the length of the longest chain below each bone."""

    def __init__(self, skeleton: Skeleton, skin: Skin, left_out: frozenset[int]) -> None:
        self.skeleton, self.heads, self.skin = skeleton, skeleton.heads, skin
        self.meanings = [meanings(name) for name in skeleton.names]
        self.load = skin.load(len(skeleton))
        self.children: dict[int, list[int]] = {bone: [] for bone in range(-1, len(skeleton))}
        self.reach = np.zeros(len(skeleton))
        self._roundest = np.full(len(skeleton), np.nan)  # of the skin on a bone and below it
        parents = self._parents()
        followed = set(skeleton.stand_ins.values())
        for bone in sorted(range(len(skeleton)), key=lambda bone: -self._depth(parents, bone)):
            below = self.children[bone]
            is_bare = not (self.load[bone] or any(self.load[below]) or bone in followed)
            is_helper = "helper" in self.meanings[bone] and is_bare
            if is_helper or bone in left_out:
                continue
            below.sort()
            onward = self._onward(bone)
            self.reach[bone] = self._branch(bone, onward) if below else 0.0
            self._roundest[bone] = np.fmax.reduce([self._roundness(bone, onward), *self._roundest[below]])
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

    def skin_of(self, bone: int) -> Array:
        return self.skin.points[self.skin.leading_bones == bone] if self.load[bone] else np.zeros((0, 3))

    def _roundness(self, bone: int, onward: int) -> float:
        """1 or more where its skin is a tube round it, near 0 for a sheet, and NaN where there is too little."""
        offsets = self.skin_of(bone) - self.heads[bone]
        along = unit(self.heads[onward] - self.heads[bone] if onward >= 0 else self.skeleton.links[bone])
        if len(offsets) < 4 or not along.any():
            return np.nan
        side = unit(reject(np.eye(3)[np.abs(along).argmin()], along))
        ways = np.outer(np.cos(_WAYS), side) + np.outer(np.sin(_WAYS), np.cross(along, side))
        inner = np.quantile(norm(reject(offsets, along)), 0.25)  # a skirt may be weighted to it as well
        return float((offsets @ ways.T).max(axis=0).min() / max(inner, 1e-9))

    def _branch(self, bone: int, child: int) -> float:
        return float(norm(self.heads[child] - self.heads[bone]) + self.reach[child])

    def _is_sheet(self, bone: int) -> bool:
        return bool(self._roundest[bone] < _FLAT and self.children[bone])

    def _onward(self, bone: int) -> int:
        """The child that its chain goes on with, or -1. Coat tails may hang from a thigh."""
        return max(
            self.children[bone],
            key=lambda child: self._branch(bone, child) * (_SHEET if self._is_sheet(child) else 1),
            default=-1,
        )

    def chain(self, bone: int) -> list[int]:
        chain = [bone]
        while self.children[chain[-1]]:
            chain.append(self._onward(chain[-1]))
        return chain

    def _longest(self, parent: int) -> list[int]:
        """Its children, with cloth last."""
        children = sorted(self.children[parent], key=lambda child: (self._is_sheet(child), -self.reach[child]))
        return children[:_MOST_BRANCHES]

    def middle(self, pair: Pair, place: int) -> Array:
        return self.heads[[chain[place] for chain in pair.chains]].mean(axis=0)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The likeliest limbs come first."""
        pairs = [pair for parent in self.children for pair in self._pairs_of(parent)]
        skinned = [pair for pair in pairs if self.load[pair.chains[0]].any()]

        def is_control(pair: Pair) -> bool:
            """It moves no skin, and ends where a limb does that has some."""
            limbs = (each for each in skinned if each.length > 0.5 * pair.length and each.trust >= 1)
            gaps = (norm(self.middle(each, -1) - self.middle(pair, -1)) / each.length for each in limbs)
            return pair not in skinned and any(gap < 0.5 for gap in gaps) and not pair.words & set(LEG[:2] + ARM[:2])

        return sorted((pair for pair in pairs if not is_control(pair)), key=lambda pair: -pair.size)

    def _pairs_of(self, parent: int) -> Iterator[Pair]:
        chains = [chain for chain in map(self.chain, self._longest(parent)) if len(chain) >= 3]
        for a, b in combinations(chains, 2):
            words = frozenset().union(*(self.meanings[bone] for bone in a))
            is_named = bool(words & {"thigh", "shin", "upper_arm", "forearm"})
            is_opposite = side_of(self.skeleton.names[a[1]]) * side_of(self.skeleton.names[b[1]]) < 0
            short, length = np.sort(self.reach[[a[0], b[0]]])
            if short <= (0.4 if is_named and is_opposite else 0.85) * length or self._forks_early(a, b):
                twins, length = self._twins(a[0], b[0])  # without what only one hand holds
                if len(twins) < 3 or length < (0.3 if len(twins) > 3 else 0.6) * short:
                    continue
                a, b = map(list, zip(*twins, strict=True))
            trust = (1 + is_named + is_opposite) * (0.2 if "extra" in words and not is_named else 1)
            if not is_named:
                like_a = (each for each in chains if len(each) == len(a))
                alike = sum(abs(self.reach[each[0]] - length) < 0.15 * length for each in like_a)
                trust *= min(map(self._limb_likeness, (a, b))) * (_FRINGE if alike > 4 else 1)
                trust *= _UNEVEN if len(a) != len(b) else 1
            is_skinless = self.load.any() and not self.load[a].any()
            yield Pair(parent, (a, b), float(length), trust * (_SKINLESS if is_skinless else 1), words)

    def _twins(self, a: int, b: int) -> tuple[list[tuple[int, int]], float]:
        """Returns the longest run of bones from these two whose lengths agree, and its length."""
        best: tuple[list[tuple[int, int]], float] = [], 0.0
        best_worth = -1.0
        for left, right in product(self._longest(a)[:6], self._longest(b)[:6]):
            lengths = norm(self.heads[[left, right]] - self.heads[[a, b]])
            if np.ptp(lengths) <= 0.03 * lengths.max() + 1e-4 * self.reach[a]:
                twins, length = self._twins(left, right)
                length += float(lengths[0])
                worth = length * (_SHEET if self._is_sheet(left) else 1) - 1e-3 * float(np.ptp(lengths))
                if worth > best_worth:
                    best, best_worth = (twins, length), worth
        return [(a, b), *best[0]], best[1]

    def _forks_early(self, *chains: list[int]) -> bool:
        """A trunk can be as long as a leg, but other long chains branch off it."""
        return any(
            len(self.children[bone]) > 1 and sorted(self.reach[self.children[bone]])[-2] > 0.4 * self.reach[chain[0]]
            for chain in chains
            for bone in chain
        )

    def _limb_likeness(self, chain: list[int]) -> float:
        """Cloth is flat. Hair has many bones of one length, and ends in no hand or foot."""
        links = np.diff(self.heads[chain], axis=0)
        lengths = norm(links)
        has_fingers = any(len(self.children[bone]) > 1 for bone in chain[max(len(chain) - 5, 2) :])
        tail = self.skeleton.tails[chain[-1]] - self.heads[chain[-1]]
        turns = [angle_between(a, b) for a, b in pairwise([*links, tail])]
        is_strand = len(links) >= 3 and lengths.max() < 1.5 * lengths.min() and max(turns[-2:]) < np.radians(35)
        likeness = 1.5 if has_fingers else _STRAND if is_strand else 1.0
        return likeness * (_SHEET if self._is_sheet(chain[0]) else 1)
