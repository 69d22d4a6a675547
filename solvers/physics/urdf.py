"""Describes a doll or a loose thing to pybullet. Links go by number, so no name of the animator's gets in."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from .model import Doll, Loose

_SLACK = 0.12  # radians between the farthest that a servo aims and the joint's hard stop
_STOP_IMPULSE = 5.0
_WIDEST_STOP = np.radians(85)  # Bullet measures the swing in Euler angles, which fold over at a right angle


def _text(values: ArrayLike) -> str:
    return " ".join(f"{value:.7f}" for value in np.ravel(values))


def _add_link(robot: Element, number: int, mass: float, centre: ArrayLike, inertia: Array) -> Element:
    element = SubElement(robot, "link", name=f"link{number}")
    inertial = SubElement(element, "inertial")
    x, y, z = (f"{each:.7f}" if each > 1e-3 else f"{each:.4e}" for each in inertia)
    SubElement(inertial, "origin", xyz=_text(centre))
    SubElement(inertial, "mass", value=_text(mass))
    SubElement(inertial, "inertia", ixx=x, iyy=y, izz=z, ixy="0", ixz="0", iyz="0")
    return element


def _add_balls(element: Element, balls: Array) -> None:
    for ball in balls:
        collision = SubElement(element, "collision")
        SubElement(collision, "origin", xyz=_text(ball[1:4]))
        SubElement(SubElement(collision, "geometry"), "sphere", radius=_text(ball[4]))


def _add_hull(element: Element, points: Array, path: Path) -> None:
    """Bullet takes the hull of the points, but reads only those that some face uses."""
    points = np.unique(points, axis=0)
    faces = (np.arange(len(points))[:, None] + (0, 1, 2))[::3] % len(points) + 1
    lines = [f"v {_text(point)}" for point in points] + ["f {} {} {}".format(*face) for face in faces]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")
    SubElement(SubElement(SubElement(element, "collision"), "geometry"), "mesh", filename=path.name)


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


def _written(robot: Element, folder: Path) -> str:
    """On Windows Bullet cannot open a path with letters outside the code page, as a user's folder may have."""
    path = folder / "body.urdf"
    indent(robot)  # Bullet cuts long lines short
    ElementTree(robot).write(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def write_doll(doll: Doll, folder: Path) -> str:
    """Returns the path to load."""
    robot = Element("robot", name="doll")
    for link in range(len(doll)):
        element = _add_link(robot, link, doll.masses[link], doll.centres[link], doll.inertias[link])
        balls = doll.balls[doll.balls[:, 0] == link]
        _add_balls(element, balls)
        if not len(balls):
            _add_hull(element, doll.hulls[link], folder / f"{link}.obj")
        if link:
            _add_joint(robot, doll, link)
    return _written(robot, folder)


def write_thing(loose: Loose, thing: int, folder: Path) -> str:
    robot = Element("robot", name="thing")
    element = _add_link(robot, 0, loose.masses[thing], (0, 0, 0), loose.inertias[thing])
    _add_balls(element, loose.balls[loose.balls[:, 0] == thing])
    _add_hull(element, loose.hulls[thing], folder / "thing.obj")
    return _written(robot, folder)
