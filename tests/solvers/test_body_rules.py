"""Each rule does its own job: a pose with it is better in that respect than the same pose without."""

import numpy as np
from footwork.solvers.ik.anatomy import biped_body
from footwork.solvers.ik.knowledge import Surroundings
from footwork.solvers.ik.rules import Rules
from footwork.solvers.ik.whole_body import Problem, solve
from footwork.solvers.world.terrain import FlatGround, Surfaces
from support import figures
from support.poses import at_rest, misses, pin

BODY = biped_body(figures.character())
BONES, REST = BODY.skeleton.index, BODY.skeleton.heads
FEET = tuple(pin(BODY, foot, turn=np.eye(3)[None]) for foot in ("foot.L", "foot.R"))


class Solved:
    def __init__(self, goals, rules, sights):
        problem = Problem(BODY, at_rest(BODY), goals, rules, Surroundings(FlatGround(), sights))
        problem, pose = solve(problem, steps=40)
        self.tree, self.pose, self.poses = problem.linkage.tree, pose[0], problem.posed(pose)
        self.change = (pose - problem.linkage.start)[0].reshape(-1, 3)
        assert misses(problem, self.poses).max() < 1e-3

    def head(self, name):
        return self.poses.heads[0, BONES[name]]

    def turned(self, name):
        return self.change[self.tree.index[BONES[name]]]

    def place(self, ball):
        return self.poses.heads[0, ball.bone] + self.poses.turns[0, ball.bone] @ (ball.centre - REST[ball.bone])


def without_and_with(rule, figure, *goals, sights=None, weight=1):
    return [figure(Solved(goals, Rules(**{rule: each}), sights)) for each in (0, weight)]


def to(bone, *target):
    return pin(BODY, bone, target - REST[BONES[bone]])


def test_the_body_stays_near_the_animators_pose():
    def change(solved):
        return np.square(solved.change).ravel() @ solved.tree.stiffness

    loose, kept = without_and_with("keep_pose", change, *FEET, to("hand.L", 0.3, -0.6, 1.6), weight=3)
    assert kept < 0.9 * loose


def test_joints_keep_away_from_their_limits():
    def crowding(solved):
        low, high, pose = (each[3:-3] for each in (solved.tree.low, solved.tree.high, solved.pose))
        moved = np.abs(solved.change.ravel()[3:-3]) > 0.1
        return np.minimum(pose - low, high - pose)[moved].min()

    near, away = without_and_with("avoid_limits", crowding, *FEET, to("hand.L", 0.3, 0.4, 1.2))
    assert near < 0.01 and away > 0.04


def test_knees_point_over_the_toes():
    def slant(solved):
        hip, knee, ankle = (solved.head(f"{part}.L") for part in ("thigh", "shin", "foot"))
        hinge = np.cross(knee - hip, ankle - knee)
        return abs(np.arctan2(hinge[1], hinge[0]) - 0.7)

    out = np.array([[[np.cos(0.7), -np.sin(0.7), 0], [np.sin(0.7), np.cos(0.7), 0], [0, 0, 1]]])
    squat = pin(BODY, "foot.L", turn=out), FEET[1], pin(BODY, "pelvis", (0, 0.05, -0.25))
    inward, over = without_and_with("point_limbs", slant, *squat)
    assert over < min(0.2, 0.7 * inward)


def test_the_shoulder_rises_with_the_arm():
    def share(solved):
        return solved.turned("clavicle.L")[0] / solved.turned("upper_arm.L")[0]

    still, risen = without_and_with("follow_arm", share, *FEET, to("hand.L", 0.3, -0.05, 1.92))
    assert still < 0.12 and 0.16 < risen < 0.3


def test_the_spine_shares_a_bend():
    def unevenness(solved):
        return np.ptp([solved.turned(name) for name in ("spine_01", "spine_02", "chest")], axis=0).max()

    kinked, even = without_and_with(
        "share_bend", unevenness, *FEET, pin(BODY, "pelvis"), pin(BODY, "neck", (0.16, 0, -0.035))
    )
    assert even < 0.7 * kinked


def test_the_weight_stays_over_the_feet():
    def ahead(solved):
        return -np.average([solved.place(each)[1] for each in BODY.weights], weights=[e.amount for e in BODY.weights])

    toppling, balanced = without_and_with("balance", ahead, *FEET, to("hand.L", 0.2, -0.8, 1.0))
    toes = -BODY.feet[BONES["foot.L"]][:, 1].min()
    assert toppling > toes > balanced


def test_the_body_stays_above_the_ground():
    def lowest(solved):
        return min(solved.head(name)[2] for name in ("foot.L", "foot.R", "shin.L", "shin.R"))

    sunk, above = without_and_with("above_ground", lowest, pin(BODY, "pelvis", (0, 0, -0.2)))
    assert sunk < -0.05 and above > 0.03


def test_an_arm_goes_round_the_trunk():
    def clearance(solved):
        return min(np.hypot(*(solved.place(each) - solved.place(BODY.trunk))[:2]) for each in BODY.outside_trunk[:2])

    through, around = without_and_with("avoid_trunk", clearance, *FEET, to("hand.L", -0.2, -0.12, 1.05))
    assert around > max(through + 0.02, 0.12)


def test_the_head_looks_at_its_target():
    sight, (head, eyes) = np.array([[2.0, -1.5, 2.2]]), BODY.eyes

    def off(solved):
        line = sight[0] - solved.poses.heads[0, head]
        return np.degrees(np.arccos(solved.poses.turns[0, head] @ eyes @ line / np.linalg.norm(line)))

    ignoring, looking = without_and_with("look", off, *FEET, sights=sight)
    assert ignoring > 45 and looking < 6


def test_an_elbow_stays_out_of_a_wall_that_it_would_go_into():
    goals = (*FEET, to("hand.L", 0.2, -0.3, 1.3))

    def elbow(obstacles):
        problem, pose = solve(Problem(BODY, at_rest(BODY), goals, Rules(), Surroundings(obstacles=obstacles)), steps=40)
        poses = problem.posed(pose)
        assert misses(problem, poses).max() < 1e-3
        return poses.heads[0, BONES["forearm.L"]]

    height = elbow(None)[2] + 0.02
    corners = np.array([(0.22, -1, height), (1, -1, height), (1, 0.4, height), (0.22, 0.4, height)])
    shelf = Surfaces(corners, np.array([(0, 1, 2), (0, 2, 3)]), np.zeros(2, dtype=int), ("Shelf",))
    assert shelf.tree.gaps(elbow(None)[None], 1)[0] < 0 and shelf.tree.gaps(elbow(shelf)[None], 1)[0] > 0.025


def test_one_leg_goes_round_the_other():
    def apart(solved):
        left, right = (
            np.vstack([np.linspace(solved.head(f"{a}.{side}"), solved.head(f"{b}.{side}"), 30) for a, b in pairs])
            for side, pairs in (("L", [("shin", "foot")]), ("R", [("thigh", "shin"), ("shin", "foot")]))
        )
        return np.linalg.norm(left[:, None] - right, axis=2).min()

    through, round_it = without_and_with("avoid_trunk", apart, FEET[1], to("foot.L", -0.22, 0.06, 0.2))
    assert through < 0.06 and round_it > 0.075
