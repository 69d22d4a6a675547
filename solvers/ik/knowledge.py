"""Body knowledge: small rules that spend the freedom that the goals leave. Each is a few weak springs.

No rule pulls in the animator's own pose, even if that leans or touches the ground: it only resists making things
worse. So a drag that comes back to its start comes back to the same pose.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import UP, Array, cross, dot, mix, norm, ramp, unit
from ..world.terrain import Surfaces, Terrain
from .clearing import limbs_apart, outside_set
from .goals import Tasks
from .linkage import Linkage
from .rules import Rules
from .springs import Rule, Springs, State, place, pushing

_NEAR = 0.12  # in body sizes: a one-sided rule that is farther than this from acting gets no row
_COMPASS = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.arange(12) * np.pi / 6])


@dataclass(frozen=True, eq=False)
class Surroundings:
    terrain: Terrain | None = None
    sights: Array | None = None  # (frame, xyz): what to look at
    attention: Array | None = None  # (frame): how far to turn toward it; None is 1
    obstacles: Surfaces | None = None

    def take(self, frames: Array | slice) -> "Surroundings":
        sights, attention = (each if each is None else each[frames] for each in (self.sights, self.attention))
        return replace(self, sights=sights, attention=attention)


def ground_under(terrain: Terrain, points: Array, size: float) -> Array:
    """In body sizes. Where there is none, it is far below."""
    return np.maximum(terrain.heights((points + 0.25 * UP) * size) / size, points[..., 2] - 100)


def _habits(linkage: Linkage, rules: Rules) -> Rule | None:
    """The shoulder follows the arm, and neighbours in the spine bend alike."""
    weights = {"shoulder": 30 * rules.follow_arm, "spine": 25 * rules.share_bend}
    habits = [each for each in linkage.tree.body.habits if weights[each.kind]]
    if not habits:
        return None
    rows, stiffness = linkage.tree.matrix(habits), np.array([weights[each.kind] for each in habits])
    jacobian = np.broadcast_to(rows, (len(linkage.start), *rows.shape))
    return lambda state: Springs(jacobian, (linkage.start - state.pose) @ rows.T, stiffness)


def _pointing(linkage: Linkage, weight: float) -> Rule | None:
    """Knees point over the toes, and elbows down and out. A bent limb keeps the slant that the animator gave it."""
    tree, limbs = linkage.tree, linkage.tree.body.limbs
    if not limbs or not weight:
        return None
    joints = [[tree.index[bone] for bone in (*each.bones, each.guide)] for each in limbs]
    uppers, lowers, ends, guides = np.transpose(joints)
    natural = np.array([(each.aim, each.hinge) for each in limbs]) @ tree.axes[guides]
    own = np.array([[each.lower_hinge] for each in limbs]) @ tree.axes[uppers]
    only_upper = np.repeat(np.eye(len(tree.bones) + 1)[uppers], 3, axis=1)

    def slants(world: Array) -> tuple[Array, Array, Array]:
        """The line through each limb, the angle that its hinge is off about that, and how far out its joint is."""
        upper = world.take(uppers, axis=1)[..., :3, :]
        line = unit(world[..., :3, 3][:, ends] - upper[..., 3])
        guide = natural @ world[:, guides, :3, :3].swapaxes(2, 3)
        aim, hinge = guide[:, :, 0], guide[:, :, 1]
        closeness = 1 + dot(aim, line)
        wanted = hinge - (aim + line) * (dot(hinge, line) / np.maximum(closeness, 1e-3))[..., None]
        actual = (own @ upper[..., :3].swapaxes(2, 3))[:, :, 0]
        angle = np.arctan2(dot(cross(wanted, actual), line), dot(wanted, actual))
        radius = norm(cross(world[..., :3, 3][:, lowers] - upper[..., 3], line))
        return line, angle, radius * np.minimum(closeness, 1) + 1e-6

    _, given_angle, given_radius = slants(linkage.given)

    def rule(state: State) -> Springs:
        line, angle, radius = slants(state.world)
        off = np.sin(given_angle * np.minimum(given_radius / radius, 1) - angle)
        return Springs(line @ state.screws[:, 3:] * only_upper, off, 160 * weight * radius**2)

    return rule


def _balance(linkage: Linkage, weight: float, terrain: Terrain | None) -> Rule | None:
    """The centre of mass stays over the feet that are on the ground, and so shifts as one of them is lifted."""
    tree, body = linkage.tree, linkage.tree.body
    if not body.weights or not body.feet or not weight or terrain is None:
        return None
    bones = [each.bone for each in body.weights] + [foot for foot, sole in body.feet.items() for _ in sole]
    # Weight on the very end of a foot would topple the body.
    soles = [mix(sole, sole.mean(axis=0), 0.45) for sole in body.feet.values()]
    joints, local = tree.on_joints(bones, np.vstack([*(each.centre for each in body.weights), *soles]))
    masses = np.array([each.amount for each in body.weights])
    masses, count = masses / masses.sum(), len(masses)
    floor = ground_under(terrain, place(linkage.given, joints, local)[:, count:], body.size)

    def overhang(world: Array) -> tuple[Array, Array, Array, Array]:
        """The points, the share of each in the centre of mass less the support, how far out that is, and the grip."""
        points = place(world, joints, local)
        bearing = ramp(np.abs(points[:, count:, 2] - floor), 0.3, 0.02) + 1e-9
        loads = bearing / bearing.sum(axis=1, keepdims=True)
        middle = loads[:, None] @ points[:, count:]
        reach = ((points[:, count:] - middle) @ _COMPASS.T * bearing[..., None]).max(axis=1) + 0.02
        shares = np.hstack([np.broadcast_to(masses, (len(points), count)), -loads])
        return points, shares, (masses @ points[:, :count] - middle[:, 0]) @ _COMPASS.T - reach, bearing.max(axis=1)

    allowed = np.maximum(overhang(linkage.given)[2], 0)

    def rule(state: State) -> Springs:
        points, shares, beyond, grip = overhang(state.world)
        beyond -= allowed
        worst = beyond.max(axis=1, keepdims=True)
        inward = -unit((np.maximum(beyond, 0) + 1e-9 * (beyond == worst)) @ _COMPASS)
        moves = (shares[..., None] * points).swapaxes(1, 2) @ tree.moved_by[joints]
        moves = shares[:, None] @ tree.moved_by[joints] * state.screws[:, :3] + cross(
            state.screws[:, 3:].swapaxes(1, 2), moves.swapaxes(1, 2)
        ).swapaxes(1, 2)
        # The second row only damps: the way back in changes as the centre of mass moves round the support.
        ways = np.stack([inward, inward[:, [1, 0, 2]] * (1, -1, 0)], axis=1)
        errors = np.minimum(worst, 0.04) * (1, 0)
        stiffness = 300 * weight * grip[:, None] * np.hstack([np.ones_like(worst), ramp(worst, 0, 0.04)])
        return Springs(ways @ moves, errors, stiffness, np.array([True, False]))

    return rule


def _above_ground(linkage: Linkage, tasks: Tasks, weight: float, terrain: Terrain | None) -> Rule | None:
    tree, body = linkage.tree, linkage.tree.body
    balls = [(each.bone, each.centre, each.amount / body.size) for each in body.padding if each.bone in tree.index]
    balls += [(foot, point, 0.0) for foot, points in body.feet.items() for point in points]
    if not balls or not weight or terrain is None:
        return None
    bones, centres, radii = zip(*balls, strict=True)
    joints, local = tree.on_joints(bones, np.array(centres))

    def depths(points: Array) -> Array:
        return ground_under(terrain, points, body.size) + radii - points[..., 2]

    allowed = np.maximum(depths(place(linkage.given, joints, local)), 0)
    allowed[allowed > 0.25] = np.inf  # a body that starts under the ground is not meant to stand on it
    firm = np.where(tasks.most_forces > 0, -1, tasks.joints)
    for joint in set(firm[: tasks.places]) & set(firm[tasks.places :]) - {-1}:
        is_fixed = (tasks.holds[:, tasks.joints == joint] == 1).all(axis=1, keepdims=True)
        allowed[is_fixed & (joints == joint)] = np.inf

    def rule(state: State) -> Springs | None:
        points = place(state.world, joints, local)
        errors = depths(points) - allowed
        near = np.flatnonzero(errors.max(axis=0) > -_NEAR)
        if not len(near):
            return None
        points = points[:, near]
        rows = pushing(state.screws, points, np.broadcast_to(UP, points.shape), tree.moved_by[joints[near]])
        return Springs(rows, np.clip(errors[:, near], -1, 0.02), 2500 * weight, True)

    return rule


def _outside_trunk(linkage: Linkage, weight: float) -> Rule | None:
    tree, body = linkage.tree, linkage.tree.body
    trunk, balls = body.trunk, body.outside_trunk
    if trunk is None or not balls or not weight:
        return None
    joints, local = tree.on_joints([each.bone for each in balls], np.array([each.centre for each in balls]))
    (host,), (centre,) = tree.on_joints([trunk.bone], trunk.centre)
    axes, moved_by = tree.axes[host].T @ trunk.axes, tree.moved_by[joints] - tree.moved_by[host]
    radii = (trunk.radii + np.array([[each.amount] for each in balls])) / body.size
    rod = UP * trunk.half_length / body.size

    def depths(world: Array) -> tuple[Array, Array, Array]:
        points, frame = place(world, joints, local), world[:, host, :3, :3] @ axes
        offsets = (points - (world[:, host, :3] @ centre).swapaxes(1, 2)) @ frame
        scaled = (offsets - np.clip(offsets, -rod, rod)) / radii
        distance, slope = norm(scaled) + 1e-9, scaled / radii
        steepness = norm(slope) + 1e-9
        return (1 - distance) * distance / steepness, points, slope / steepness[..., None] @ frame.swapaxes(1, 2)

    allowed = np.maximum(depths(linkage.given)[0], 0)

    def rule(state: State) -> Springs | None:
        errors, points, outward = depths(state.world)
        errors -= allowed
        near = np.flatnonzero(errors.max(axis=0) > -_NEAR / 2)
        if not len(near):
            return None
        rows = pushing(state.screws, points[:, near], outward[:, near], moved_by[near])
        return Springs(rows, np.minimum(errors[:, near], 0.03), 700 * weight, True)

    return rule


def _steady_head(linkage: Linkage, weight: float) -> Rule | None:
    """With nothing to look at, the head goes only part of the way with the trunk."""
    tree, eyes = linkage.tree, linkage.tree.body.eyes
    if eyes is None or not weight:
        return None
    head = tree.index[eyes[0]]
    given = linkage.given[:, head, :3, :3].swapaxes(1, 2)

    def rule(state: State) -> Springs:
        back = cross(state.world[:, head, :3, :3].swapaxes(1, 2), given).sum(axis=1) / 2
        return Springs(state.screws[:, 3:] * tree.moved_by[head], back, 1.5 * weight)

    return rule


def _looking(linkage: Linkage, weight: float, around: Surroundings) -> Rule | None:
    """The one rule that acts in the animator's pose too."""
    tree, body = linkage.tree, linkage.tree.body
    if body.eyes is None or around.sights is None or not weight:
        return None
    head, sights = tree.index[body.eyes[0]], around.sights / body.size
    ahead = body.eyes[1] @ tree.axes[head]
    given = linkage.given[:, head, :3, :3] @ ahead
    attention = np.ones((len(sights), 1)) if around.attention is None else around.attention[:, None]

    def rule(state: State) -> Springs:
        frame = state.world[:, head, :3]
        gaze = frame[..., :3] @ ahead
        wanted = unit(given + (unit(sights - frame[..., 3]) - given) * attention)
        square = np.eye(3) - gaze[:, :, None] * gaze[:, None]  # a roll about the gaze changes nothing
        stiffness = 25 * weight * ramp(attention, 0, 0.5)
        return Springs(square @ state.screws[:, 3:] * tree.moved_by[head], cross(gaze, wanted), stiffness)

    return rule


def knowledge(linkage: Linkage, tasks: Tasks, rules: Rules, around: Surroundings) -> list[Rule]:
    """The rules that apply. Keeping the pose and avoiding limits act on single coordinates, in `least_squares.py`."""
    found = (
        _habits(linkage, rules),
        _pointing(linkage, rules.point_limbs),
        _balance(linkage, rules.balance, around.terrain),
        _above_ground(linkage, tasks, rules.above_ground, around.terrain),
        _outside_trunk(linkage, rules.avoid_trunk),
        limbs_apart(linkage, rules.avoid_trunk),
        outside_set(linkage, rules.avoid_set, around.obstacles),
        _steady_head(linkage, rules.look) if around.sights is None else _looking(linkage, rules.look, around),
    )
    return [rule for rule in found if rule]
