"""Estimates from the bulk of a body: its masses, its joint limits and the room that its arms need."""

from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import UP, Array, norm, unit
from ..rotations import rotate
from ..skeleton import Skin
from .model import REFERENCE_LEG, Limits, Stance

# Typical shares of a person's mass, with left and right together.
_SHARES = {
    "trunk": 0.43,
    "head": 0.07,
    "thigh": 0.28,
    "shin": 0.09,
    "foot": 0.03,
    "upper_arm": 0.055,
    "forearm": 0.032,
    "hand": 0.013,
}
_REFERENCE_MASS = 70.0
_DENSITY = 1000.0
_ALL_ROUND = unit(np.array([way for way in np.ndindex(5, 5, 5) if {0, 4} & set(way)]) - 2.0)[::2]


def outermost(points: Array) -> Array:
    """The farthest point in each of 49 directions."""
    return points[(points @ _ALL_ROUND.T).argmax(axis=0)]


def all_round(points: Array) -> Array:
    """As `outermost`, with the directions spread over the points' box. That finds the flanks of a long shape."""
    return points[(points / np.maximum(np.ptp(points, axis=0), 1e-9) @ _ALL_ROUND.T).argmax(axis=0)]


def padded(outlines: Array, margin: float) -> Array:
    """For (..., point, xyz) from `outermost`."""
    return outlines + margin * _ALL_ROUND


class Flesh:
    """The skin in the neutral stance, split among the parts."""

    def __init__(self, stance: Stance, skin: Skin) -> None:
        self.stance, self.pivots = stance, stance.figure.heads
        bones = skin.leading_bones
        points = stance.heads[bones] + rotate(stance.turns[bones], skin.points - stance.rig.heads[bones])
        self.clouds = [points[stance.parts[bones] == part] for part in range(len(stance.figure))]
        self._rest = [skin.take(stance.parts[bones] == arm[2]) for arm in stance.arms]
        self.leg = sum(stance.lengths(stance.legs[0]))

    def masses(self) -> tuple[Array, Array]:
        """Kilograms and centres per part.

        Skin alone counts hair and capes as flesh, and a table alone misses a huge head: take their geometric mean.
        """
        kinds = np.array(self.stance.figure.names)
        ends = np.array([self._far_end(part) for part in range(len(kinds))])
        spans = norm(ends) + 1e-3 * self.leg
        typical = np.array(
            [_SHARES[kind] * span / spans[kinds == kind].sum() for kind, span in zip(kinds, spans, strict=True)]
        )
        masses, centres = typical * _REFERENCE_MASS * (self.leg / REFERENCE_LEG) ** 3, 0.45 * ends
        for kind in _SHARES:
            parts = np.flatnonzero(kinds == kind)
            solids = [_solid(self.clouds[part]) for part in parts]
            volumes = np.array([volume for volume, _ in solids])
            if volumes.any():
                masses[parts] = volumes / volumes.sum() * np.sqrt(masses[parts].sum() * volumes.sum() * _DENSITY)
                centres[parts] = np.array([centre for _, centre in solids]) - self.pivots[parts]
        return masses, centres

    def _far_end(self, part: int) -> Array:
        """From a part's head to the next part along, or to a plausible end where there is none."""
        children = self.stance.figure.children[part]
        if children:
            return self.pivots[children[0]] - self.pivots[part]
        return {"head": 0.25, "hand": -0.2}.get(self.stance.figure.names[part], 0.0) * self.leg * UP

    def _radius(self, part: int) -> float:
        cloud = self.clouds[part] - self.pivots[part]
        return float(np.median(norm(cloud[:, :2]))) if len(cloud) else 0.05 * self.leg

    def girths(self) -> Array:
        """Half the depth and width of each part. A part with little skin gets a person's."""
        typical = {"trunk": (0.125, 0.165), "head": (0.11, 0.09), "thigh": (0.085, 0.085), "hand": (0.05, 0.025)}
        return np.array(
            [
                np.ptp(np.percentile(cloud[:, :2], (4, 96), axis=0), axis=0) / 2
                if len(cloud) > 12
                else np.multiply(typical.get(kind, (0.05, 0.05)), self.leg)
                for kind, cloud in zip(self.stance.figure.names, self.clouds, strict=True)
            ]
        )

    def outlines(self) -> Array:
        """(part, point, xyz). A part with no skin is a capsule of ordinary girth."""
        found = []
        for part, (cloud, girth) in enumerate(zip(self.clouds, self.girths(), strict=True)):
            points = cloud - self.pivots[part]
            if not len(points):
                ball = _ALL_ROUND * (*girth, girth.min()) * (not any(map(len, self.clouds)))
                points = np.vstack([ball, ball + self._far_end(part)])
            found.append(outermost(points))
        return np.array(found)

    def flanks(self, outlines: Array) -> Array:
        """(part, point, xyz): as `outlines`, by `all_round`."""
        parts = zip(self.clouds, self.pivots, outlines, strict=True)
        return np.array([all_round(cloud - pivot) if len(cloud) else own for cloud, pivot, own in parts])

    def hand_skins(self) -> tuple[Skin, ...]:
        """From the wrist, with the fingers as in the rest pose."""
        stance = self.stance
        return tuple(
            replace(skin, points=(skin.points - stance.rig.heads[arm[2]]) @ stance.turns[arm[2]].T)
            for skin, arm in zip(self._rest, stance.roles.arms, strict=True)
        )

    def palms(self) -> tuple[Array, ...]:
        """The points of `hand_skins`. A hand with no skin is a slab."""
        slab = (np.array(list(np.ndindex(2, 2, 2))) - (0.5, 0.5, 1)) * (0.1, 0.04, 0.2) * self.leg
        return tuple(skin.points if len(skin.points) else slab for skin in self.hand_skins())

    def limits(self) -> Limits:
        """Thick limbs fold less far than thin ones."""

        def fold(limb: tuple[int, ...]) -> float:
            girth = (self._radius(limb[0]) + self._radius(limb[1])) / min(self.stance.lengths(limb))
            return float(np.clip(np.pi - 1.5 * np.arctan(girth), np.radians(115), np.radians(155)))

        knee = fold(self.stance.legs[0])
        return Limits(knee, fold(self.stance.arms[0])) if self.stance.arms else Limits(knee)

    def arm_spread(self) -> float:
        """The least angle at which forearms and hands pass the trunk and the thighs."""
        stance, spread = self.stance, np.radians(5)
        body = np.vstack([self.clouds[part] for part in (0, *stance.spine, *(leg[0] for leg in stance.legs))])
        for arm, leg, side in zip(stance.arms, stance.legs, (1, -1), strict=False):
            shoulder, (upper, lower) = self.pivots[arm[0]], stance.lengths(arm)
            hip = self.pivots[leg[0]] + (0, side * 0.1 * self.leg, 0)
            outward, down = ((np.vstack([body, hip]) - shoulder)[:, 1:] * (side, -1)).T
            distance = np.hypot(outward, down)
            beside = (down > 0.8 * upper) & (distance < upper + 1.7 * lower)
            fingers = np.max((shoulder - self.clouds[arm[2]])[:, 1] * side, initial=0)
            thickness = np.where(down > upper + lower, fingers, 0.9 * self._radius(arm[1])) + 0.012 * self.leg
            angles = np.arctan2(outward, down) + np.arcsin(np.minimum(thickness / np.maximum(distance, 1e-9), 1))
            spread = max(spread, angles[beside].max(initial=0))
        return float(min(spread, np.radians(55)))


def _solid(points: Array) -> tuple[float, Array]:
    """The volume and centre of the points' hull."""
    try:
        corners = points[ConvexHull(points).simplices] - points[0]
    except (QhullError, ValueError):
        return 0.0, np.zeros(3)
    volumes = np.abs(np.linalg.det(corners)) / 6
    return float(volumes.sum()), points[0] + volumes @ corners.sum(axis=1) / 4 / volumes.sum()
