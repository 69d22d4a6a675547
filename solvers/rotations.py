"""Rotations as (..., 3, 3) matrices, and their conversion to channels that interpolate without flips."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from .arrays import UP, Array, cross, dot, norm, reject, unit


def _about(axis: int, angles: ArrayLike) -> Array:
    cos, sin = np.cos(angles), np.sin(angles)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angles), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., i, i] = matrix[..., j, j] = cos
    matrix[..., j, i], matrix[..., i, j] = sin, -sin
    return matrix


def roll(angles: ArrayLike) -> Array:
    """About forward (X). Positive lifts the left side."""
    return _about(0, angles)


def pitch(angles: ArrayLike) -> Array:
    """About left (Y). Positive tips the front down and the top forward."""
    return _about(1, angles)


def yaw(angles: ArrayLike) -> Array:
    """About up (Z). Positive turns left."""
    return _about(2, angles)


def rotate(matrices: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def inverse(matrices: Array) -> Array:
    return np.swapaxes(matrices, -1, -2)


def basis(up: Array, left: Array) -> Array:
    """The rotation that takes Z along `up` and Y as near as possible to `left`."""
    z = unit(up)
    y = unit(reject(left, z))
    return np.stack([cross(y, z), y, np.broadcast_to(z, y.shape)], axis=-1)


def on_ground(normals: Array, headings: Array) -> Array:
    """Z along the ground's normal, and X at the heading when seen from above."""
    level_left = np.stack([-np.sin(headings), np.cos(headings), np.zeros_like(headings)], axis=-1)
    return basis(normals, level_left)


def from_vectors(vectors: Array) -> Array:
    """From rotation vectors: axis times angle."""
    return Rotation.from_rotvec(np.reshape(vectors, (-1, 3))).as_matrix().reshape(*np.shape(vectors), 3)


def _quaternion_terms() -> Array:
    """Returns the (9, 16) matrix that takes a rotation to 4 q qᵀ - I, where q is its quaternion in wxyz."""
    units = np.eye(9).reshape(9, 3, 3)
    traces = np.trace(units, axis1=1, axis2=2)
    terms = np.empty((9, 4, 4))
    terms[:, 0, 0] = traces
    terms[:, 0, 1:] = terms[:, 1:, 0] = units[:, [2, 0, 1], [1, 2, 0]] - units[:, [1, 2, 0], [2, 0, 1]]
    terms[:, 1:, 1:] = units + inverse(units) - traces[:, None, None] * np.eye(3)
    return terms.reshape(9, 16)


_QUATERNION_TERMS = _quaternion_terms()
_IDENTITY = np.eye(4).ravel()


def _quaternions(matrices: Array) -> Array:
    """Returns (matrix, wxyz), of any length and sign. scipy would first spend an SVD on each that is not exact."""
    outer = matrices.reshape(-1, 9) @ _QUATERNION_TERMS + _IDENTITY  # each row of 4 q qᵀ is a multiple of q
    return outer.reshape(-1, 4, 4)[np.arange(len(outer)), outer[:, ::5].argmax(axis=1)]


def to_vectors(matrices: Array) -> Array:
    quaternions = _quaternions(matrices)
    cosines = quaternions[:, 0]
    sines = np.maximum(norm(quaternions[:, 1:]), 1e-300)
    scales = np.copysign(2 * np.arctan2(sines, np.abs(cosines)) / sines, cosines)
    return (quaternions[:, 1:] * scales[:, None]).reshape(matrices.shape[:-1])


def from_eulers(angles: Array, order: str) -> Array:
    """From (frame, xyz) in a Blender rotation order."""
    return Rotation.from_euler(order.lower(), angles[:, ["XYZ".index(axis) for axis in order]]).as_matrix()


def between(a: Array, b: Array) -> Array:
    """The shortest rotation from direction `a` to direction `b`."""
    a = unit(a)
    b = unit(b)
    axis = cross(a, b)
    sines = norm(axis)
    angles = np.arctan2(sines, dot(a, b))
    if ((sines <= 1e-9) & (angles > 1)).any():  # opposite directions have no shortest way, so any square axis will do
        spare = np.cross(a, np.where(np.abs(dot(a, UP))[..., None] < 0.9, UP, (1.0, 0.0, 0.0)))
        axis = np.where(sines[..., None] > 1e-9, axis, spare)
    return from_vectors(unit(axis) * angles[..., None])


def blend(a: Array, b: Array, share: Array | float) -> Array:
    return a @ from_vectors(to_vectors(inverse(a) @ b) * share)


def orthonormal(matrices: Array) -> Array:
    """The rotations nearest to weighted means of rotations that are not far apart."""
    x, y = unit(matrices[..., 0]), unit(matrices[..., 1])
    plus, minus = unit(x + y), unit(x - y)
    x, y = (plus + minus) * 0.5**0.5, (plus - minus) * 0.5**0.5
    return np.stack([x, y, cross(x, y)], axis=-1)


def heading_of(turns: Array) -> Array:
    """The way that a part faces from above, which its lateral axis tells even when it is pitched right over."""
    return np.arctan2(-turns[..., 0, 1], turns[..., 1, 1])


def tip_of(turns: Array) -> Array:
    """How far the front is pitched down."""
    return np.arctan2(-turns[..., 2, 0], turns[..., 2, 2])


def wrap(angles: Array) -> Array:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def _signs(flips: Array) -> Array:
    """+1 or -1 per frame, given where the sign must change from one frame to the next."""
    return 1 - 2 * (np.r_[0, np.cumsum(flips)] % 2)


def continuous_quaternions(matrices: Array) -> Array:
    """(frame, wxyz), each on the same side of the sphere as the one before."""
    quaternions = unit(_quaternions(matrices))
    signs = _signs(dot(quaternions[1:], quaternions[:-1]) < 0)
    return quaternions * signs[:, None] * (1 if quaternions[0, 0] >= 0 else -1)


def continuous_eulers(matrices: Array, order: str) -> Array:
    """(frame, xyz) for a Blender rotation order such as "ZXY", with no jump of a half or a full turn."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")
        angles = Rotation.from_matrix(matrices).as_euler(order.lower())
    twins = angles * (1, -1, 1) + np.pi  # the same rotations, on the far side of the gimbal
    stay = np.abs(wrap(angles[1:] - angles[:-1])).sum(axis=1)
    across = np.abs(wrap(twins[1:] - angles[:-1])).sum(axis=1)
    angles = np.unwrap(np.where(_signs(across < stay)[:, None] > 0, angles, twins), axis=0)
    return angles[:, [order.index(axis) for axis in "XYZ"]]


def continuous_axis_angles(matrices: Array) -> Array:
    """(frame, angle and axis). The angle runs on past a full turn so that the axis need not flip."""
    quaternions = continuous_quaternions(matrices)
    defined = np.flatnonzero(norm(quaternions[:, 1:]) > 1e-7)
    if not len(defined):
        return np.tile((0.0, 0.0, 1.0, 0.0), (len(matrices), 1))
    nearest = defined[np.minimum(np.searchsorted(defined, np.arange(len(matrices))), len(defined) - 1)]
    axes = unit(quaternions[nearest, 1:])
    axes *= _signs(dot(axes[1:], axes[:-1]) < 0)[:, None]
    return np.column_stack([2 * np.unwrap(np.arctan2(dot(quaternions[:, 1:], axes), quaternions[:, 0])), axes])


def rotations_of(matrices: Array) -> Array:
    """The (..., 3, 3) axes of (..., 4, 4) transforms, with scale and shear taken out. A mirror stays."""
    axes = unit(np.ascontiguousarray(matrices[..., :3, :3].swapaxes(-1, -2)))
    x, y, z = np.moveaxis(axes, -2, 0)
    if np.abs((x * (y + z) + y * z).sum(axis=-1)).max(initial=0) > 1e-5:
        x = unit(reject(x, y))
        axes = np.stack([x, y, unit(reject(reject(z, y), x))], axis=-2)
    return axes.swapaxes(-1, -2)
