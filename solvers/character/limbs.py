"""Finds the main joints of a limb in its chain, past hip bones, collar bones, twist bones and split bones."""

from itertools import combinations, pairwise

import numpy as np

from ..arrays import Array, angle_between, norm, reject, unit
from .chains import Pair, Tree
from .roles import ARM, LEG

_LONGEST_LIMB = 14  # joints that are searched
_IN_LINE = np.radians(22)


def leg_of(tree: Tree, pair: Pair, side: int) -> tuple[int, ...]:
    """Returns the bones in the order of LEG."""
    chain = pair.chains[side]
    places = hocked_places(tree.heads[chain]) or _places(tree, chain, LEG, _widths(tree, pair))
    foot = chain[places[2]]
    toes = [bone for bone in tree.children[foot] if "tip" not in tree.meanings[bone]]
    toe = max(toes, key=lambda bone: ("toe" in tree.meanings[bone], bone in chain), default=-1)
    return (*(chain[place] for place in places), toe)


def arm_of(tree: Tree, pair: Pair, side: int) -> tuple[int, ...]:
    """Returns the bones in the order of ARM."""
    chain = pair.chains[side]
    fingers = [sum(bool(tree.children[child]) for child in tree.children[bone]) for bone in chain]
    last = max((place for place, count in enumerate(fingers) if count >= 4 and place >= 2), default=len(chain))
    return tuple(chain[place] for place in _places(tree, chain[: last + 1], ARM, _widths(tree, pair)))


def hocked_places(joints: Array) -> tuple[int, ...]:
    """Returns the hip, the knee and the paw of a leg that zigzags down in three long bones, as a dog's does, or ()."""
    links = np.diff(joints, axis=0)
    for hip in reversed(range(min(len(links) - 3, 2))):  # it may begin with a hip bone
        thigh, shin, cannon = three = links[hip : hip + 3]
        down = unit(three.sum(axis=0))
        is_long = norm(thigh) > 0.45 * norm(shin) and norm(cannon) > 0.5 * norm(shin) > 0.2 * norm(thigh)
        is_bent = angle_between(thigh, shin) > np.radians(35) and angle_between(shin, cannon) > np.radians(22)
        zigzags = np.cross(thigh, shin) @ np.cross(shin, cannon) < 0
        if is_long and is_bent and zigzags and (unit(three) @ down > (0.4, 0.2, 0.8)).all():
            return hip, hip + 1, hip + 3
    return ()


def _widths(tree: Tree, pair: Pair) -> Array:
    """How far each joint is from its twin."""
    count = min(map(len, pair.chains))
    widths = norm(tree.heads[pair.chains[0][:count]] - tree.heads[pair.chains[1][:count]])
    return np.pad(widths, (0, _LONGEST_LIMB), mode="edge")


def _places(tree: Tree, chain: list[int], parts: tuple[str, ...], widths: Array) -> tuple[int, ...]:
    chain = chain[:_LONGEST_LIMB]
    return max(combinations(range(len(chain)), 3), key=lambda places: _fit(tree, chain, places, parts, widths))


def _fit(tree: Tree, chain: list[int], places: tuple[int, ...], parts: tuple[str, ...], widths: Array) -> float:
    points = tree.heads[chain]
    first, middle, last = places
    upper, lower = (float(norm(points[b] - points[a])) + 1e-4 * tree.reach[chain[0]] for a, b in pairwise(places))
    score = 0.7 * np.log(upper + lower) - min(abs(np.log(upper / lower)), 1.5)
    for place, part in zip(places, parts, strict=False):
        words = tree.meanings[chain[place]]
        score += 2.0 * (part in words) - 3.0 * bool(words & {"twist", "tip", "clavicle", "toe", "thumb"})
    for start, end in pairwise(places):
        line = unit(points[end] - points[start])
        for passed in range(start + 1, end):
            off_line = norm(reject(points[passed] - points[start], line)) / (upper + lower)
            is_split = off_line < 0.03 and end - start == 2 and middle - first == last - middle
            score -= 0.15 * ("twist" not in tree.meanings[chain[passed]] and not is_split) + 4 * off_line
    before = points[first] - points[max(first - 1, 0)]
    if norm(before) > 0.02 * upper and angle_between(before, points[middle] - points[first]) < _IN_LINE:
        # The bone before is the first half of this one, unless it starts near the spine as a collar bone does.
        score -= 0.6 * (widths[first - 1] > (0.6 if parts == LEG else 0.72) * widths[first])
    if parts == LEG:
        ankle_bend = angle_between(points[last] - points[middle], points[-1] - points[last])
        score += 0.3 * np.minimum(ankle_bend, 0.5) - 0.3 * angle_between(*np.diff(points[list(places)], axis=0))
    else:
        score += 0.3 * (len(tree.children[chain[last]]) > 1)  # fingers
        score -= 0.5 * (widths[first] < 0.25 * (upper + lower))  # no shoulders are so narrow
    return float(score)
