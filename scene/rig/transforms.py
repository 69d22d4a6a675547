"""The transform channels of a pose bone or an object, in whichever rotation mode it has."""

from typing import Any

from mathutils import Matrix, Quaternion


def own_basis(owner: Any) -> Any:
    """What its location, rotation and scale make, without an object's deltas."""
    if owner.rotation_mode == "AXIS_ANGLE":
        turn = Quaternion(owner.rotation_axis_angle[1:], owner.rotation_axis_angle[0])
    else:
        turn = owner.rotation_quaternion.normalized() if owner.rotation_mode == "QUATERNION" else owner.rotation_euler
    return Matrix.LocRotScale(owner.location, turn, owner.scale)


def set_rotation(owner: Any, matrix: Any) -> None:
    """On the same branch as it is now, so that a key here does not spin on the way from the last."""
    if owner.rotation_mode == "QUATERNION":
        quaternion = matrix.to_quaternion()
        owner.rotation_quaternion = -quaternion if quaternion.dot(owner.rotation_quaternion) < 0 else quaternion
    elif owner.rotation_mode == "AXIS_ANGLE":
        axis, angle = matrix.to_quaternion().to_axis_angle()
        sign = -1 if axis.dot(owner.rotation_axis_angle[1:]) < 0 else 1
        owner.rotation_axis_angle = (sign * angle, *(sign * axis))
    else:
        owner.rotation_euler = matrix.to_euler(owner.rotation_mode, owner.rotation_euler)
