"""Finds a biped in a skeleton. Shape decides, and names tip the balance where they mean something."""

from itertools import combinations

import numpy as np

from ..arrays import UP, Array, angle_between, norm, reject, unit
from ..errors import NotABipedError
from ..skeleton import Skeleton, Skin
from .chains import Pair, Tree
from .limbs import arm_of, hocked_places, leg_of
from .names import side_of
from .roles import ARM, LEG, Roles

_LEVEL = np.radians(55)  # a trunk that leans farther from the line of the legs is not upright
_LEAST_TRUST = 0.15  # in a pair of arms


def detect_roles(skeleton: Skeleton, skin: Skin, left_out: frozenset[int] = frozenset()) -> Roles:
    """Left and right may come out swapped: the feet settle that when the character is built.

    `left_out` are bones that are known to be no part of the body.
    """
    tree = Tree(skeleton, skin, left_out)
    _refuse_many_legs(tree)
    leg_pair = _legs(tree)
    legs = [leg_of(tree, leg_pair, side) for side in (0, 1)]
    heads = skeleton.heads
    hips = heads[[leg[0] for leg in legs]].mean(axis=0)
    arm_pair = _arms(tree, leg_pair, hips)
    arms = [arm_of(tree, arm_pair, side) for side in (0, 1)] if arm_pair else []
    if side_of(skeleton.names[legs[0][0]]) < 0:
        legs.reverse()
    if arms and (heads[arms[0][0]] - heads[arms[1][0]]) @ (heads[legs[0][0]] - heads[legs[1][0]]) < 0:
        arms.reverse()
    starts = [chain[0] for pair in (leg_pair, arm_pair) if pair for chain in pair.chains]
    chest = arm_pair.parent if arm_pair else leg_pair.parent
    head = _head(tree, chest, starts, hips if arm_pair else tree.middle(leg_pair, -1)) if chest >= 0 else -1
    pelvis = _pelvis(tree, legs, chest if arm_pair else head)
    if not arm_pair:
        chest = skeleton.parents[head] if head >= 0 else -1
    roles = Roles(pelvis, chest if chest in skeleton.path(pelvis, chest) else -1, head, tuple(legs), tuple(arms))
    _refuse_animals(tree, roles, leg_pair, arm_pair)
    return roles


def _leg_words(pair: Pair) -> int:
    return len(pair.words & set(LEG)) - len(pair.words & set(ARM))


def _line(tree: Tree, pair: Pair) -> Array:
    return tree.middle(pair, -1) - tree.middle(pair, 0)


def _legs(tree: Tree) -> Pair:
    """Legs hang nearest to the root. So does a skirt, but of all that hangs there they are the likeliest."""
    if not tree.pairs:
        raise NotABipedError("it has no pair of legs with a thigh, a shin and a foot")
    likely = [pair for pair in tree.pairs if pair.size > 0.22 * tree.pairs[0].size]
    lowest = max(
        likely,
        key=lambda pair: (_leg_words(pair), -len(tree.skeleton.lineage(pair.parent)), -tree.middle(pair, -1) @ UP),
    )
    if _leg_words(lowest) < 0:
        raise NotABipedError("it has arms but no pair of legs")

    def is_rival(pair: Pair) -> bool:
        is_near = norm(tree.middle(pair, 0) - tree.middle(lowest, 0)) < 0.3 * np.sqrt(pair.length * lowest.length)
        is_along = pair.parent != lowest.parent or angle_between(_line(tree, pair), _line(tree, lowest)) < 0.9
        return bool(is_near and is_along and _leg_words(pair) == _leg_words(lowest))

    return next(filter(is_rival, likely), lowest)


def _arms(tree: Tree, legs: Pair, hips: Array) -> Pair | None:
    skeleton, down = tree.skeleton, unit(tree.middle(legs, -1) - hips)
    taken = {bone for chain in legs.chains for bone in (chain[0], *skeleton.descendants(chain[0]))}

    def height(pair: Pair) -> float:
        return float(norm(tree.middle(pair, 0) - hips))

    def could_be(pair: Pair) -> bool:
        is_skirt = height(pair) < 0.3 * legs.length and angle_between(_line(tree, pair), down) < 0.9
        is_free = taken.isdisjoint([*pair.chains[0], *pair.chains[1]])
        is_likely = pair.trust >= _LEAST_TRUST and pair.length > 0.2 * legs.length
        return is_free and is_likely and (_leg_words(pair) < 0 or not is_skirt)

    def likelihood(pair: Pair) -> float:
        above = skeleton.lineage(pair.parent)[:-1]
        is_on_head = any(
            other.parent in above
            and other.trust >= 0.8 * pair.trust
            and other.length > 0.4 * min(pair.length, legs.length)
            and height(other) > 0.4 * height(pair)
            for other in candidates
        )
        return pair.trust * min(pair.length, 0.9 * legs.length) * (0.3 if is_on_head else 1)

    candidates = [pair for pair in tree.pairs if could_be(pair)]
    return max(candidates, key=likelihood, default=None)


def _head(tree: Tree, chest: int, limb_starts: list[int], below: Array) -> int:
    """`below` is a point on the body's axis, under the chest."""
    skeleton, heads = tree.skeleton, tree.heads
    if named := [bone for bone in skeleton.descendants(chest) if "head" in tree.meanings[bone]]:
        return named[0]
    rise = unit(heads[chest] - below)
    chain: list[int] = []
    choices = [child for child in tree.children[chest] if child not in limb_starts]
    while choices:
        start = heads[chain[-1] if chain else chest]
        # A neck and a head rise in the middle. Hair starts to one side, or hangs.
        onward = [
            bone
            for bone in choices
            if not tree.meanings[bone] & {"tip", "extra"} and (not chain or _rises(tree, bone, start, rise))
        ]
        if not onward:
            break
        chain.append(max(onward, key=lambda bone: (heads[[bone, *skeleton.descendants(bone)]] @ rise).max()))
        choices = tree.children[chain[-1]]
    if not chain:
        return -1
    tips = [[child for child in tree.children[bone] if "tip" in tree.meanings[child]] for bone in chain]
    loads = np.array([tree.load[[bone, *own]].sum() for bone, own in zip(chain, tips, strict=True)])
    if loads.any():
        return chain[int(loads.argmax())]
    head = next((bone for bone in chain if len(tree.children[bone]) > 1), chain[-1])
    parent = skeleton.parents[head]  # a face bone sits exactly on the head
    return parent if parent in chain and norm(heads[head] - heads[parent]) < 1e-4 else head


def _rises(tree: Tree, bone: int, start: Array, rise: Array) -> bool:
    link, chain = tree.heads[bone] - start, tree.chain(bone)
    hangs = len(chain) > 2 and (tree.heads[chain[1:3]] @ rise < tree.heads[bone] @ rise).all()
    return bool(link @ rise >= 0 and not (hangs and len(tree.children[bone]) == 1))


def _pelvis(tree: Tree, legs: list[tuple[int, ...]], trunk: int) -> int:
    """The bone near the hips that carries the most: legs and trunk, else the legs, else the trunk."""
    skeleton, thighs = tree.skeleton, [leg[0] for leg in legs]
    distances = norm(skeleton.heads - skeleton.heads[thighs].mean(axis=0))
    leg = norm(skeleton.heads[legs[0][2]] - skeleton.heads[thighs[0]])
    carrier = skeleton.common_ancestor(*thighs)
    choices = [skeleton.common_ancestor(*thighs, trunk), carrier, *skeleton.path(carrier, trunk)[:1]]
    choices = [bone for bone in choices if bone >= 0]
    if not choices:
        raise NotABipedError("no bone joins its legs")
    pelvis = next((bone for bone in choices if distances[bone] < 0.6 * leg), choices[0])
    # A 3ds Max Biped hangs its thighs from the lowest bone of the spine, and has the pelvis above that in the tree.
    parent = skeleton.parents[pelvis]
    if parent >= 0 and distances[parent] < min(distances[pelvis] - 0.03 * leg, 0.1 * leg):
        has_skin = tree.load[parent] > 0
        if has_skin or (not tree.load.any() and "pelvis" not in tree.meanings[pelvis]):
            return parent
    return pelvis


def _refuse_many_legs(tree: Tree) -> None:
    """The legs of a spider or a crab lie out to all sides, and need not hang from one bone."""
    heads, longest = tree.heads, tree.reach.max(initial=0)
    height = np.ptp(heads[:, 2])
    legs = [
        chain
        for children in tree.children.values()
        for chain in map(tree.chain, children)
        if len(children) > 1
        and all(len(tree.children[bone]) < 2 for bone in chain)
        and tree.reach[chain[0]] > 0.5 * longest
        and heads[chain[-1], 2] < heads[:, 2].min() + 0.1 * height < heads[chain, 2].max() - 0.2 * height
    ]
    if len(legs) >= 6 and max(norm(heads[a[-1]] - heads[b[-1]]) for a, b in combinations(legs, 2)) > 1.5 * height:
        raise NotABipedError(f"it stands on {len(legs)} legs")


def _refuse_animals(tree: Tree, roles: Roles, legs: Pair, arms: Pair | None) -> None:
    heads, names = tree.heads, tree.skeleton.names
    hips, ankles = (heads[[leg[joint] for leg in roles.legs]].mean(axis=0) for joint in (0, 2))
    up = hips - ankles
    hind = " and ".join(f'"{names[leg[0]]}"' for leg in roles.legs)
    for pair in (pair for pair in tree.pairs if pair is arms or (pair.trust >= 1 and pair.length > 0.5 * legs.length)):
        is_ahead = angle_between(up, tree.middle(pair, 0) - hips) > _LEVEL and norm(
            reject(tree.middle(pair, 0) - hips, unit(up))
        ) > 0.4 * norm(up)
        if pair is not legs and is_ahead and (tree.middle(pair, -1) - ankles) @ up < 0.25 * up @ up:
            raise NotABipedError(f"it stands on four legs, of which {hind} are the hind thighs")
    tops = [arm[0] for arm in roles.arms] or [max(roles.head, roles.pelvis)]
    trunk = heads[tops].mean(axis=0) - hips
    tails = [heads[tree.chain(child)[-1]] - hips for child in tree.children[roles.pelvis]]
    has_tail = any(norm(tail) > 0.5 * norm(up) and angle_between(tail, -trunk) < 0.6 for tail in tails)
    is_animal = has_tail or (tree.load.any() and hocked_places(heads[legs.chains[0]]))
    if is_animal and _LEVEL < angle_between(up, trunk) < np.pi - _LEVEL:
        raise NotABipedError(f"it carries its trunk level over the thighs {hind}, as a bird does")
