"""The underside of a foot, found from its skin."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Array, angle_between, norm, reject, unit
from ..rotations import basis, pitch, roll
from ..skeleton import Skeleton, Skin
from .names import meanings

_ROLLS = (-65, -40, -24, -14, -8, 0, 8, 14, 24, 40, 65)
_ROUNDED_SOLE = np.sin(np.radians(6))


@dataclass(frozen=True, eq=False)
class Sole:
    """A flat foot in the frame of its print: X forward, Z up, the origin on the ground under the foot's middle."""

    length: float
    width: float
    ankle: Array
    ball: Array  # the joint that the toes bend at
    toe_flex: float  # 1 where the toes bend, 0 where the foot rolls as one piece
    outline: Array  # (point, xz): the foot's hull, seen from the side
    # The vertices that can touch the ground: where each lies from the head of the shin, the foot and the toe,
    # and how much it follows each. Skin that follows the shin slides over the sole as the ankle bends.
    skin_offsets: Array  # (3, vertex, xyz)
    skin_weights: Array  # (3, vertex)
    from_mesh: bool

    @property
    def tread(self) -> float:
        """How far ahead of the middle the foot needs support."""
        return float(np.clip(self.ball[0], 0.1 * self.length, 0.3 * self.length))


@dataclass(frozen=True, eq=False)
class RestFoot:
    """A foot as it lies in the rest pose, which may be tilted and off the ground."""

    points: Array  # (vertex, xyz)
    weights: Array  # (shin/foot/toe, vertex)
    up: Array  # square to the sole
    forward: Array
    from_mesh: bool


def toes_of(skeleton: Skeleton, leg: tuple[int, ...]) -> list[int]:
    """Returns the toe bone and, on a foot with a bone for each toe, those beside it."""
    _, _, foot, toe = leg
    if toe < 0:
        return []
    reach = norm(skeleton.heads[toe] - skeleton.heads[foot])
    others = (bone for bone in skeleton.children[skeleton.parents[toe]] if bone != toe and bone != foot)
    beside = [bone for bone in others if 0 < norm(skeleton.heads[bone] - skeleton.heads[toe]) < 0.45 * reach]
    return [toe, *(bone for bone in beside if not meanings(skeleton.names[bone]) & {"helper", "tip"})]


def find_foot(skeleton: Skeleton, skin: Skin, leg: tuple[int, ...], standing_up: Array | None) -> RestFoot:
    """`standing_up` is the vertical of a rest pose that stands upright. `forward` is zero if the foot gives no clue."""
    _, knee, ankle, toe = leg
    heads = skeleton.heads
    shin = heads[knee] - heads[ankle]
    toes = skin.share([bone for each in toes_of(skeleton, leg) for bone in (each, *skeleton.descendants(each))])
    whole = skin.share([ankle, *skeleton.descendants(ankle)])
    chosen = whole > 0.5
    up = _sole_normal(skin.points[chosen], unit(shin))
    if up is not None:
        points, weights = skin.points[chosen], np.stack([1 - whole, whole - toes, toes])[:, chosen]
        offsets = points - heads[ankle], heads[toe if toe >= 0 else ankle] - heads[ankle]
        if standing_up is not None:
            # A rounded sole has no one broadest patch from side to side, and a standing foot is level that way.
            level_left = unit(np.cross(standing_up, _toward_toes(*offsets, standing_up)))
            up = unit(reject(up, level_left)) if abs(up @ level_left) < _ROUNDED_SOLE else up
        up = _heel_to_ball(offsets[0], up, unit(_toward_toes(*offsets, up)))
        forward = _toward_toes(*offsets, up)
        return RestFoot(points, weights, up, unit(forward) * (norm(forward) > 0.02 * norm(shin)), True)
    up = unit(shin) if standing_up is None else standing_up
    forward = reject((heads[toe] if toe >= 0 else skeleton.tails[ankle]) - heads[ankle], up)
    return RestFoot(np.zeros((0, 3)), np.zeros((3, 0)), up, unit(forward) * (norm(forward) > 0.05 * norm(shin)), False)


def _toward_toes(points: Array, toe: Array, up: Array) -> Array:
    """By the toe's joint, or by the long axis of the skin. Both are given from the ankle."""
    ahead, forward = reject(points, up), reject(toe, up)
    if norm(forward) >= 0.35 * norm(ahead).max():
        return forward
    axis = np.linalg.svd(ahead - ahead.mean(axis=0), full_matrices=False)[2][0]
    return axis * ((ahead @ axis).max() + (ahead @ axis).min())


def _heel_to_ball(points: Array, up: Array, forward: Array) -> Array:
    """Tips a rough normal so that the foot, seen from the side, lies exactly on the longest edge beneath it."""
    if not forward.any():
        return up
    plane = np.stack([forward, up])
    hull = ConvexHull(points @ plane.T)
    lengths, normals = norm(np.diff(hull.points[hull.simplices], axis=1))[:, 0], -hull.equations[:, :2]
    # Edges that are in line count as one, however rounding has split them.
    lengths = (normals @ normals.T > np.cos(1e-3)) @ lengths * (normals[:, 1] > np.cos(np.radians(4)))
    return normals[lengths.argmax()] @ plane if lengths.any() else up


def _sole_normal(points: Array, shin: Array) -> Array | None:
    """The broadest nearly flat patch of the hull that faces away from the knee. It spans heel and ball."""
    try:
        hull = ConvexHull(points)
    except (QhullError, ValueError):
        return None
    corners = points[hull.simplices]
    areas = norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    normals = -hull.equations[:, :3]
    areas *= angle_between(normals, shin) < np.radians(72)
    if not areas.any():
        return None
    largest = np.argsort(-areas)[:200]
    normals, areas = normals[largest], areas[largest]
    alike = normals @ normals.T > np.cos(np.radians(3))
    return unit((alike[(alike @ areas).argmax()] * areas) @ normals)


def with_stand_in_skin(foot: RestFoot, skeleton: Skeleton, leg: tuple[int, ...], forward: Array) -> RestFoot:
    """A shoe of ordinary proportions, for a skeleton that deforms no mesh."""
    hip, knee, ankle, toe = leg
    heads = skeleton.heads
    size = float(norm(heads[hip] - heads[knee]) + norm(heads[knee] - heads[ankle]))
    frame = basis(foot.up, np.cross(foot.up, forward))
    ball = ((heads[toe] if toe >= 0 else skeleton.tails[ankle]) - heads[ankle]) @ frame
    if ball[0] < 0.05 * size:
        ball = np.array([0.15, 0, -0.08]) * size
    floor = min(ball[2], -0.03 * size) - 0.018 * size
    heels = [bone for bone in skeleton.children[ankle] if "helper" in meanings(skeleton.names[bone])]
    floor = min([floor, *((heads[heels] - heads[ankle]) @ foot.up)])
    along = (-0.06 * size, ball[0], ball[0] + 0.075 * size)
    local = np.array([(x, y * size, z) for x in along for y in (-0.05, 0.05) for z in (floor, floor + 0.04 * size)])
    toes = (local[:, 0] > ball[0]) * float(toe >= 0)
    return RestFoot(heads[ankle] + local @ frame.T, np.stack([0 * toes, 1 - toes, toes]), foot.up, forward, False)


def measure_sole(foot: RestFoot, joints: Array, shin_turn: Array, foot_turn: Array, thickness: float) -> Sole:
    """`joints` are the rest heads of shin, foot and toe. The turns take those bones to the neutral stance."""
    points = foot.points - thickness * foot.up
    offsets = np.stack([(points - joints[0]) @ shin_turn.T, *((points - joint) @ foot_turn.T for joint in joints[1:])])
    low, high = offsets[1].min(axis=0), offsets[1].max(axis=0)
    origin = np.array([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2]])
    local, length = offsets[1] - origin, float(high[0] - low[0])
    ball = foot_turn @ (joints[2] - joints[1]) - origin
    # A joint in the back half of the foot is no ball joint, whatever it is called.
    toe_flex = float(np.clip(ball[0] / length / 0.1 + 0.5, 0, 1)) if foot.weights[2].any() else 0.0
    side_view = local[:, [0, 2]]
    kept = _touching_vertices(local, ball, foot.weights)
    return Sole(
        length,
        float(high[1] - low[1]),
        -origin,
        ball,
        toe_flex,
        side_view[ConvexHull(side_view).vertices],
        offsets[:, kept],
        foot.weights[:, kept],
        foot.from_mesh,
    )


def _touching_vertices(points: Array, ball: Array, weights: Array) -> Array:
    """The vertices that come lowest for some tilt of the foot and some bend of its ankle and toes."""
    # Vertices in a row tie, and rounding must not choose among them, or a rig's scale would change its motion.
    points = points + 1e-4 * np.ptp(points[:, 0]) * np.random.default_rng(0).uniform(-1, 1, points.shape)
    ankle = np.array([points[:, 0].min() * 0.5, 0, points[:, 2].max()])
    downs = (pitch(np.radians(np.r_[-40:-4:6, -4:5, 8:100:7]))[:, None] @ roll(np.radians([-4, 0, 4])))[..., 2, :]
    found = []
    for ankle_bend in pitch(np.radians([-30, -12, 0, 12, 30])):
        for toe_bend in pitch(np.radians([0, -20, -45])):
            followed = np.stack([(points - ankle) @ ankle_bend.T + ankle, points, (points - ball) @ toe_bend.T + ball])
            found.append((downs.reshape(-1, 3) @ (followed * weights[..., None]).sum(axis=0).T).argmin(axis=1))
    # A captured foot rolls onto its edge, and points its toes.
    tilts = pitch(np.radians(np.r_[-30:20:5, 30:150:20]))[:, None] @ roll(np.radians(_ROLLS))
    found.append((tilts[..., 2, :].reshape(-1, 3) @ points.T).argmin(axis=1))
    # Bumpy ground can touch the middle of a flat sole too.
    slices = np.digitize(points[:, 0], np.linspace(points[:, 0].min(), points[:, 0].max(), 14))
    slices = 3 * slices + np.digitize(points[:, 1], np.quantile(points[:, 1], [0.25, 0.75]))
    lowest_first = np.argsort(points[:, 2])
    return np.union1d(np.concatenate(found), lowest_first[np.unique(slices[lowest_first], return_index=True)[1]])
