"""Closed-form inverse kinematics for a limb with one hinge, on all frames at once."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, cross, dot, norm
from ..rotations import basis, pitch


def span(upper: Array | float, lower: Array | float, bend: ArrayLike) -> Array:
    """The distance between the limb's ends when the hinge is bent by this angle."""
    return np.sqrt(upper**2 + lower**2 + 2 * upper * lower * np.cos(bend))


def bend_for(upper: float | Array, lower: float | Array, distance: Array) -> Array:
    """The inverse of `span`, straight for whatever is out of reach."""
    return np.arccos(np.clip((distance**2 - upper**2 - lower**2) / (2 * upper * lower), -1, 1))


def bend_change(upper: Array, lower: Array, hinge: Array, distance: Array) -> Array:
    """How much further to turn the `lower` bone about the hinge, for the ends to be this far apart."""
    along = dot(upper, hinge) * dot(lower, hinge)
    cosine, sine = np.subtract(dot(upper, lower), along), dot(cross(upper, lower), hinge)
    wanted = (distance**2 - dot(upper, upper) - dot(lower, lower)) / 2 - along
    now = np.arctan2(sine, cosine)
    # A knee that the animator has bent well backward stays so.
    return np.where(now < -0.15, -1, 1) * np.arccos(np.clip(wanted / np.hypot(sine, cosine), -1, 1)) - now


def solve_two_bone(start: Array, end: Array, hinge: Array, upper: float, lower: float) -> tuple[Array, Array]:
    """Turns of two bones that hang down -Z at rest and whose joint bends toward +X.

    `hinge` says roughly where the joint's axis (rest +Y) points. It, and not the rest pose, decides the direction
    of the bend, so a straight limb cannot flip.
    """
    bend = bend_for(upper, lower, norm(end - start))
    lead = np.arctan2(lower * np.sin(bend), upper + lower * np.cos(bend))
    frame = basis(start - end, hinge)
    return frame @ pitch(-lead), frame @ pitch(bend - lead)
