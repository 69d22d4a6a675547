"""A joint's rotation as three coordinates: a swing about X and Z, then a twist about the bone, which is Y.

    R(x, y, z) = exp([x, 0, z]) Ry(y) = (I + C K + A K²) Ry(y)

K is the swing's cross-product matrix and t its angle, with C = sin t / t, A = (1 - cos t) / t² and B = (1 - C) / t².
Every joint limit is a linear inequality in these coordinates, and a hinge is a joint with two of them fixed.
"""

import numpy as np

from ..arrays import Array

# CROSS[k] is the cross-product matrix of axis k.
CROSS = np.cross(np.eye(3)[:, None], np.eye(3)[None]).transpose(0, 2, 1)


def _table() -> Array:
    """R, as a 4 x 4 matrix, and the coordinates' axes are both linear in 33 products of the terms above."""
    x, y, z = CROSS
    identity, nothing, along = np.eye(3), np.zeros((3, 3)), np.diag([0.0, 1.0, 0.0])
    squares = [x @ x, x @ z + z @ x, z @ z]
    # By term: 1, Cx, Cz, Ax, Az, Axx, Axz, Azz, Bxx, Bxz, Bzz.
    swings = np.array([identity, x, z, nothing, nothing, *squares, *[nothing] * 3])
    rates = np.array([identity, nothing, nothing, -x, -z, *[nothing] * 3, *squares]) @ (identity - along)
    twists = np.array([along, identity - along, y])[:, None]  # by 1, cos y and sin y
    turns, axes = np.zeros((3, 11, 4, 4)), (twists.swapaxes(-1, -2) @ rates).swapaxes(-1, -2).copy()
    turns[..., :3, :3] = swings @ twists
    turns[0, 0, 3, 3] = axes[0, 0, 1, 1] = 1
    return np.hstack([turns.reshape(33, 16), axes.reshape(33, 9)])


_TABLE = _table()


def to_matrices(coordinates: Array) -> tuple[Array, Array]:
    """(..., 4, 4) rotations, and (..., coordinate, xyz): the spin that each coordinate gives, in the turned frame."""
    x, y, z = coordinates.reshape(-1, 3).T
    terms = np.empty((3, 11, len(x)))
    plain = terms[0]
    plain[0], plain[1], plain[2] = 1, x, z
    np.multiply(plain[1:3], x, out=plain[5:7])
    np.multiply(z, z, out=plain[7])
    square = plain[5] + plain[7] + 1e-12
    angle = np.sqrt(square)
    c, a = np.sin(angle) / angle, (1 - np.cos(angle)) / square
    np.multiply(plain[5:8], (1 - c) / square, out=plain[8:])
    plain[3:5] = plain[1:3]
    plain[3:8] *= a
    plain[1:3] *= c
    np.multiply(plain, np.cos(y), out=terms[1])
    np.multiply(plain, np.sin(y), out=terms[2])
    both, shape = terms.reshape(33, -1).T @ _TABLE, coordinates.shape[:-1]
    return both[:, :16].reshape(*shape, 4, 4), both[:, 16:].reshape(*shape, 3, 3)


def to_coordinates(turns: Array) -> Array:
    """(..., xyz) from (..., 3, 3), with the swing and the twist each within half a turn."""
    across = np.hypot(turns[..., 0, 1], turns[..., 2, 1]) + 1e-15
    scale = np.arctan2(across, turns[..., 1, 1]) / across
    coordinates = np.empty(turns.shape[:-1])
    coordinates[..., 0], coordinates[..., 2] = turns[..., 2, 1] * scale, -turns[..., 0, 1] * scale
    coordinates[..., 1] = np.arctan2(turns[..., 0, 2] - turns[..., 2, 0], turns[..., 0, 0] + turns[..., 2, 2])
    return coordinates
