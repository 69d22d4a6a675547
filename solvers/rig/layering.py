"""What Blender's layers do to a channel, and the inverse."""

import numpy as np

from ..arrays import Array, dot, unit
from .channels import Channel

_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def _product(a: Array, b: Array) -> Array:
    """Of (frame, wxyz) quaternions."""
    vector = a[:, :1] * b[:, 1:] + b[:, :1] * a[:, 1:] + np.cross(a[:, 1:], b[:, 1:])
    return np.column_stack([a[:, 0] * b[:, 0] - dot(a[:, 1:], b[:, 1:]), vector])


def under_layer(wanted: Channel, bare: Array, seen: Array, blend_type: str) -> Array:
    """Returns the values that show as `wanted` under a layer which turns `bare` into `seen`."""
    values = np.broadcast_to(wanted.values, seen.shape)
    if wanted.path.endswith("rotation_quaternion"):
        if blend_type == "COMBINE":
            return _product(_product(unit(values), unit(seen) * _CONJUGATE), unit(bare))
        values = values * (np.sign(dot(values, seen)) * np.linalg.norm(seen, axis=1))[:, None]
    if blend_type == "MULTIPLY" or (blend_type == "COMBINE" and wanted.path.endswith("scale")):
        return values * bare / np.where(seen == 0, 1.0, seen)
    if wanted.path.endswith("rotation_euler"):
        values = values + 2 * np.pi * np.round((seen - values) / (2 * np.pi))
    return bare + values - seen


def as_layer(path: str, bare: Array, seen: Array) -> Array:
    """Returns the values of a Combine layer that turns `bare` into `seen`."""
    if path.endswith("rotation_quaternion"):
        return _product(unit(bare) * _CONJUGATE, unit(seen))
    return seen / np.where(bare == 0, 1.0, bare) if path.endswith("scale") else seen - bare


def combined(path: str, lower: Array, upper: Array) -> Array:
    """Returns the values of one Combine layer that does what these two do."""
    if path.endswith("rotation_quaternion"):
        return _product(lower, upper)
    return lower * upper if path.endswith("scale") else lower + upper
