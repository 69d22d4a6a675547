"""Follow-through and overlap: chains of bones as masses on springs, which the animation shakes.

A point that is carried along p(t) strays from it by e, where e'' + 2ζω e' + ω² e = -p''. That is linear, and is
solved in the frequency domain. The frame rate then plays no part, steady travel leaves no lag, and a cycle stays one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from ..arrays import UP, Array, cross, dot, mix, norm, unit
from ..ik.body import Body
from ..ik.goals import Goal
from ..ik.holding import refine
from ..ik.linkage import Linkage, Poses
from ..ik.rules import NEAREST_POSE
from ..ik.whole_body import Problem
from ..rotations import blend, from_vectors, inverse, rotate, to_vectors
from ..skeleton import Skeleton

_LOOSER = 0.4  # how much slower the tip of a chain swings than its base, which is what makes the parts overlap
_MOST = np.radians(75)  # that a whole chain bends
_LEAD = 0.14  # seconds by which anticipation comes early
_SHORTEST = 0.25  # in body sizes: a shorter chain swings as if it were this long
_CUT = 400.0  # in body sizes per second squared: more than this is a cut, and shakes nothing


@dataclass(frozen=True)
class Spring:
    amount: float = 1.0
    frequency: float = 2.2  # Hz
    damping: float = 0.35
    anticipation: float = 0.0
    loops: bool = False  # the last frame is the first again


def stray(velocities: Array, rate: float, spring: Spring, looseness: float = 0.0) -> Array:
    """(frame, ...) from the velocities between the frames. Before and after, the motion carries on steadily."""
    count = len(velocities) + 1
    if spring.loops:
        pushes, length = (velocities - np.roll(velocities, 1, axis=0)) * rate, count - 1
    else:
        pushes = np.diff(velocities, axis=0, prepend=velocities[:1], append=velocities[-1:]) * rate
        length = next_fast_len(count + int(rate * (2 + 2 / spring.frequency / spring.damping)))
    waves, own = 2 * np.pi * rfftfreq(length, 1 / rate), 2 * np.pi * spring.frequency * (1 - _LOOSER * looseness)
    response = spring.amount / (own**2 - waves**2 + 2j * spring.damping * own * waves)
    response += spring.anticipation / own**2 * np.exp(1j * waves * _LEAD - (0.45 * waves * _LEAD) ** 2 / 2)
    response /= np.sinc(waves / rate / (2 * np.pi)) ** 2  # a second difference is not quite a second derivative
    spectrum = rfft(pushes, length, axis=0) * response.reshape(-1, *[1] * (pushes.ndim - 1))
    return -irfft(spectrum, length, axis=0)[np.arange(count) % length]


def _heir(skeleton: Skeleton, bone: int) -> int | None:
    """The child that carries on the way that a bone goes: from a chest the neck, and not an arm. Twins are neither."""
    children, parent = skeleton.children[bone], skeleton.parents[bone]
    if len(children) < 2:
        return next(iter(children), None)
    way = skeleton.heads[bone] - skeleton.heads[parent] if parent >= 0 else UP
    reaches = [
        ((skeleton.heads[[each, *skeleton.descendants(each)]] - skeleton.heads[bone]) @ way).max() for each in children
    ]
    second, best = np.argsort(reaches)[-2:]
    return children[best] if reaches[best] > 1.05 * max(reaches[second], 0) else None


def _chains(body: Body, bones: list[int]) -> dict[int, tuple[int, int, int, Array]]:
    """By bone: how many chosen bones are above it and how many from it on, and its chain's last bone and tip."""
    skeleton, tails = body.skeleton, body.skeleton.tails.copy()
    for weight in body.weights:  # an importer may point a tail anywhere
        tails[weight.bone] = 2 * weight.centre - skeleton.heads[weight.bone]
    above: dict[int, list[int]] = {bone: [] for bone in bones}
    heirs = [_heir(skeleton, bone) for bone in range(len(skeleton.parents))]
    for bone in bones:
        below = heirs[bone]
        while below is not None:
            above.get(below, []).append(bone)
            below = heirs[below]
    found = {}
    for bone in bones:
        last = max((each for each in bones if each == bone or bone in above[each]), key=lambda each: len(above[each]))
        ends = skeleton.heads[list(skeleton.children[last])]
        # The middle one of several children, such as the neck between two shoulders.
        tip = ends.mean(axis=0) if len(ends) else tails[last]
        if norm(tip - skeleton.heads[last]) < 1e-6:
            tip = 1.5 * skeleton.heads[last] - 0.5 * skeleton.heads[skeleton.parents[last]]
        found[bone] = len(above[bone]), len(above[last]) + 1 - len(above[bone]), last, tip
    return found


def _swung(body: Body, poses: Poses, bones: list[int], rate: float, spring: Spring, fade: Array) -> Poses:
    """Only the turns, which is all that the joints' coordinates are read from."""
    skeleton, turns, pointing = body.skeleton, poses.turns.copy(), dict[int, Array]()
    for bone, (before, after, last, tip) in sorted(_chains(body, bones).items()):
        count = before + after
        tips = poses.heads[:, last] + rotate(poses.turns[:, last], tip - skeleton.heads[last])
        levers, looseness = tips - poses.heads[:, bone], before / max(count - 1, 1)
        length = max(float(np.median(norm(levers))) * (count / after) ** 0.5, _SHORTEST * body.size)
        moves = _without_cuts(np.diff(tips, axis=0) * rate, _CUT * body.size / rate)
        spins = _without_cuts(
            to_vectors(poses.turns[1:, bone] @ inverse(poses.turns[:-1, bone])) * rate, 2 * _CUT / rate
        )
        ways = unit(levers)
        swing = cross(ways, stray(moves, rate, spring, looseness)) / length
        swing += ways * dot(stray(spins, rate, spring, looseness), ways)[:, None]
        sizes = norm(swing)[:, None] + 1e-12
        swing *= _MOST * np.tanh(sizes / _MOST) / sizes * fade[:, None] * min(1.5 / count, 1)
        carried = [bone, *skeleton.descendants(bone)]
        moved = turns[:, bone] @ inverse(poses.turns[:, bone])
        turn, pointing[bone] = from_vectors(rotate(moved, swing)), ways
        if not before and (hosts := [each for each in skeleton.lineage(bone)[:-1] if each in pointing]):
            # A trunk that leans back would throw a hanging arm forward.
            opposed = np.maximum(-dot(ways, pointing[hosts[-1]]), 0)
            turn = from_vectors(-opposed[:, None] * to_vectors(moved)) @ turn
        turns[:, carried] = turn[:, None] @ turns[:, carried]
    return Poses(poses.heads, turns)


def _without_cuts(velocities: Array, most: float) -> Array:
    """A jump from one shot's place to the next lasts one frame."""
    padded = np.pad(velocities, ((1, 1), (0, 0)), mode="reflect")
    usual = (padded[:-2] + padded[2:]) / 2
    is_cut = np.minimum(norm(velocities - padded[:-2]), norm(velocities - padded[2:])) > most
    return np.where(is_cut[:, None], usual, velocities)


def follow_through(
    body: Body, poses: Poses, bones: list[int], held: dict[int, Array], rate: float, spring: Spring, fade: Array
) -> tuple[Poses, list[int]]:
    """`held` has the (frame) share by which some bones stay as they are. Also returns the bones that it may turn."""
    skeleton, still = body.skeleton, np.broadcast_to(np.eye(3), (len(poses), 3, 3))
    held = {bone: shares for bone, shares in held.items() if shares.any() and set(skeleton.lineage(bone)) & set(bones)}
    if held and body.root not in bones:
        held = held | {body.root: np.ones(len(poses))}
    goals = [Goal(bone, poses.heads[:, bone], None) for bone in bones]
    problem = Problem(body, poses, (*goals, *(Goal(bone, poses.heads[:, bone], None) for bone in held)), NEAREST_POSE)
    swung = _swung(body, poses, bones, rate, spring, fade)
    pose = Linkage(problem.linkage.tree, swung).start
    if body.root in bones:
        pose[:, :3] = problem.linkage.root_coordinates(swung.turns[:, body.root] @ body.joints[body.root].axes)
    pose = problem.allowed(pose)
    if held:
        free = problem.posed(pose)
        holds = []
        for bone, shares in held.items():
            places = mix(free.heads[:, bone], poses.heads[:, bone], shares[:, None])
            turns = blend(free.turns[:, bone] @ inverse(poses.turns[:, bone]), still, shares[:, None])
            holds.append(Goal(bone, poses.heads[:, bone], places, turns))
        pose = refine(problem.changed(goals=(*goals, *holds)), pose)
    changes, joints = (
        np.abs(pose - problem.linkage.start).max(axis=0).reshape(-1, 3).max(axis=1),
        problem.linkage.tree.bones,
    )
    turned = {bone for bone, change in zip([*joints, body.root], changes, strict=True) if change > 2e-4}
    return problem.posed(pose), [bone for bone in joints if turned.intersection(skeleton.lineage(bone))]
