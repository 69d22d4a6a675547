"""Describes a doll to pybullet. Links go by number, so no name of the animator's gets in."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from numpy.typing import ArrayLike

from .model import Doll

_SLACK = 0.12  # radians between the farthest that a servo aims and the joint's hard stop
_STOP_IMPULSE = 5.0
_WIDEST_STOP = np.radians(85)  # Bullet measures the swing in Euler angles, which fold over at a right angle


def _text(values: ArrayLike) -> str:
    return " ".join(f"{value:.7f}" for value in np.ravel(values))


def _add_shapes(element: Element, doll: Doll, link: int, folder: Path) -> None:
    balls = doll.balls[doll.balls[:, 0] == link]
    for ball in balls:
        collision = SubElement(element, "collision")
        SubElement(collision, "origin", xyz=_text(ball[1:4]))
        SubElement(SubElement(collision, "geometry"), "sphere", radius=_text(ball[4]))
    if not len(balls):
        # Bullet takes the hull of the points, but reads only those that some face uses.
        points = np.unique(doll.hulls[link], axis=0)
        faces = (np.arange(len(points))[:, None] + (0, 1, 2))[::3] % len(points) + 1
        lines = [f"v {_text(point)}" for point in points] + ["f {} {} {}".format(*face) for face in faces]
        (folder / f"{link}.obj").write_text("\n".join(lines) + "\n", encoding="ascii")
        SubElement(SubElement(SubElement(element, "collision"), "geometry"), "mesh", filename=f"{link}.obj")


def _add_joint(robot: Element, doll: Doll, link: int) -> None:
    is_hinge, zero = doll.hinges[link], doll.zeros[link]
    joint = SubElement(robot, "joint", name=f"joint{link}", type="revolute" if is_hinge else "spherical")
    SubElement(joint, "parent", link=f"link{doll.parents[link]}")
    SubElement(joint, "child", link=f"link{link}")
    angles = np.arctan2(zero[2, 1], zero[2, 2]), -np.arcsin(zero[2, 0]), np.arctan2(zero[1, 0], zero[0, 0])
    SubElement(joint, "origin", xyz=_text(doll.pivots[link]), rpy=_text(angles))
    low, high, effort = doll.low[link] - _SLACK, doll.high[link] + _SLACK, _text(_STOP_IMPULSE)
    x, y, twist = np.maximum(-low, high)
    SubElement(joint, "axis", xyz="1 0 0")
    if is_hinge:
        SubElement(joint, "limit", lower=_text(low[0]), upper=_text(high[0]), effort=effort, velocity="100")
    elif y < _WIDEST_STOP:
        SubElement(joint, "limit", lower=_text(x), upper=_text(y), twist=_text(twist), effort=effort)


def write_urdf(doll: Doll, folder: Path) -> Path:
    robot = Element("robot", name="doll")
    for link in range(len(doll)):
        element = SubElement(robot, "link", name=f"link{link}")
        inertial, (x, y, z) = SubElement(element, "inertial"), map(_text, doll.inertias[link])
        SubElement(inertial, "origin", xyz=_text(doll.centres[link]))
        SubElement(inertial, "mass", value=_text(doll.masses[link]))
        SubElement(inertial, "inertia", ixx=x, iyy=y, izz=z, ixy="0", ixz="0", iyz="0")
        _add_shapes(element, doll, link, folder)
        if link:
            _add_joint(robot, doll, link)
    indent(robot)  # Bullet cuts long lines short
    ElementTree(robot).write(folder / "doll.urdf")
    return folder / "doll.urdf"
