"""Problems for the whole-body solver, with no Blender."""

import numpy as np
from footwork.solvers.ik.goals import Goal
from footwork.solvers.ik.linkage import Linkage, Poses
from footwork.solvers.ik.whole_body import Problem


def at_rest(body, frames=1):
    heads = np.vstack([body.skeleton.heads, np.zeros(3)])
    return Poses(np.tile(heads, (frames, 1, 1)), np.tile(np.eye(3), (frames, len(heads), 1, 1)))


def ends(body):
    """The ankles, then the wrists."""
    return [limb.bones[2] for limb in body.limbs]


def pin(body, bone, offset=(0, 0, 0), **options):
    """A goal for the rest pose. `bone` is an index or a name."""
    bone = body.skeleton.index.get(bone, bone)
    point = body.skeleton.heads[None, bone]
    return Goal(bone, point, point + offset, **options)


def reaching(body, targets, **options):
    """From rest, with the ankles and wrists as goals."""
    goals = (
        pin(body, bone, target - body.skeleton.heads[bone]) for bone, target in zip(ends(body), targets, strict=True)
    )
    return Problem(body, at_rest(body), tuple(goals), **options)


def random_targets(body, count, seed=0):
    """(pose, end, xyz) of poses that are drawn evenly from every joint's range, with the pelvis moved up to 25 cm."""
    random, problem = np.random.default_rng(seed), Problem(body, at_rest(body, count), ())
    tree, pose = problem.linkage.tree, problem.linkage.start.copy()
    pose[:, 3:-3] = random.uniform(tree.low[3:-3], tree.high[3:-3], pose[:, 3:-3].shape)
    pose[:, -3:] = random.uniform(-0.25, 0.25, (count, 3)) / body.size
    return problem.posed(problem.allowed(pose)).heads[:, ends(body)]


def past_limits(problem, poses):
    """The most radians by which these poses break a limit, measured afresh from the bones."""
    given, now = problem.linkage, Linkage(problem.linkage.tree, poses).start
    joints = np.maximum(given.low - now, now - given.high)[:, 3:-3]
    return max(joints.max(), (now @ given.tree.couplings.T - given.most).max(initial=0))


def misses(problem, poses):
    """(frame, goal) metres, for goals on the heads of bones."""
    goals = [goal for goal in problem.goals if goal.target is not None]
    return np.stack([np.linalg.norm(poses.heads[:, goal.bone] - goal.target, axis=1) for goal in goals], axis=1)
