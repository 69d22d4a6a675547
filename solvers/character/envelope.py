"""The room that a body takes round its bones at rest, judged by its innermost skin."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Array, norm, reject, unit
from ..skeleton import Skeleton
from .roles import Roles

# The least radius of each kind of segment, in legs.
_LEAST = {"trunk": 0.17, "head": 0.12, "thigh": 0.1, "shin": 0.085, "upper_arm": 0.07, "forearm": 0.06, "hand": 0.08}
_ZONES = {"trunk": "trunk", "head": "head", "thigh": "legs", "shin": "legs", "foot": "legs"}
_LOPSIDED = 1.5  # flesh is at most this many times as thick on one side of its bone as on another
_FACE = 0.35  # in legs from the head's joint: a chain that goes farther is hair
_LONGEST_HAND, _LONGEST_KNUCKLE = 1.3, 0.7  # in forearms


@dataclass(frozen=True, eq=False)
class Segment:
    kind: str
    start: Array
    end: Array
    radius: float

    @property
    def zone(self) -> str:
        return _ZONES.get(self.kind, "arms")

    def is_clad_by(self, points: Array) -> bool:
        """Returns whether these points, which lie at it, could be all the skin that it has."""
        if len(points) < 4 or self.kind in ("hand", "foot"):
            return len(points) >= 4
        if self.kind == "head":
            return bool(np.ptp(points, axis=0).min() > 1.2 * self.radius)
        line = self.end - self.start
        breadths = np.linalg.svd(reject(points - points.mean(axis=0), unit(line)), compute_uv=False)
        is_round = breadths[1] / np.sqrt(len(points)) > 0.15 * self.radius
        return bool(is_round and np.ptp(points @ unit(line)) > 0.3 * norm(line))


class Envelope:
    """`points` is all the skin, and `bones` has the bone that each point goes with most."""

    def __init__(self, rig: Skeleton, roles: Roles, points: Array, bones: Array) -> None:
        self._rig, self._points = rig, points
        heads = rig.heads
        legs = heads[[leg[:3] for leg in roles.legs]]
        self.leg = float(norm(np.diff(legs, axis=1)).sum() / 2)
        self.hips = legs[:, 0].mean(axis=0)
        self.down = unit(legs[:, 2].mean(axis=0) - self.hips)
        self.left = unit(legs[0, 0] - legs[1, 0])
        leaders = {roles.head, *(bone for limb in roles.legs + roles.arms for bone in limb[:3])}
        owners = [next((each for each in rig.lineage(bone)[::-1] if each in leaders), -1) for bone in range(len(rig))]
        self._owners = np.array(owners)[bones]  # -1 on the trunk
        self._is_on_legs = np.isin(self._owners, [leg[:3] for leg in roles.legs])

        tops = [arm[0] for arm in roles.arms] or [max(roles.head, roles.chest, roles.pelvis)]
        top = heads[tops].mean(axis=0)
        self.segments = self._trunk(top, float(norm(heads[tops[0]] - top)))
        if roles.head >= 0:
            self.segments.append(self._head(roles.head, bones, top))
        for leg, other in zip(roles.legs, roles.legs[::-1], strict=True):
            self.segments += self._leg(leg, other)
        for arm in roles.arms:
            self.segments += self._arm(arm)

    def reaches(self) -> Array:
        """Returns (point, segment): how far each point is from each segment, in that segment's radii."""
        reaches = np.column_stack([self._reach(segment) for segment in self.segments])
        # A gown may be nearer to a hanging hand than to the legs that it goes with.
        is_arm = np.array([segment.zone == "arms" for segment in self.segments])
        return np.where(self._is_on_legs[:, None] & is_arm, np.inf, reaches)

    def _reach(self, segment: Segment) -> Array:
        offsets, line = self._points - segment.start, segment.end - segment.start
        if segment.kind == "foot":  # an oval from above, and a heel or a platform may be of any height
            offsets = offsets - line / 2
            rise = np.maximum(-offsets @ self.down, 0)
            aside = norm(reject(reject(offsets, self.down), unit(line)))
            return np.hypot(offsets @ unit(line) / (norm(line) / 2), np.hypot(aside, rise) / segment.radius)
        offsets = offsets - np.outer(np.clip(offsets @ line / max(line @ line, 1e-12), 0, 1), line)
        if segment.kind == "trunk":  # it ends at the seat, and not a trunk's breadth farther down
            offsets += np.outer(np.maximum((self._points - self.hips) @ self.down, 0), 0.5 * self.down)
        return norm(offsets) / segment.radius

    def _inner_radii(self, owner: int, start: Array, end: Array, across: Array) -> Array:
        """Returns how far the nearest skin is on each of four sides, the first toward `across`. 0 if there is none."""
        along = unit(end - start)
        across = unit(reject(across, along))
        offsets = self._points[self._owners == owner] - start
        x, y = offsets @ across, offsets @ np.cross(along, across)
        sides = np.round(np.arctan2(y, x) / (np.pi / 2)).astype(int) % 4
        stations = np.floor(3 * (offsets @ along) / max(float(norm(end - start)), 1e-9)).astype(int)
        is_beside = (stations >= 0) & (stations < 3)
        nearest = np.full((4, 3), np.inf)
        np.minimum.at(nearest, (sides[is_beside], stations[is_beside]), np.hypot(x, y)[is_beside])
        known = [np.sort(row[np.isfinite(row)]) for row in nearest]
        return np.array([row[(len(row) - 1) // 2] if len(row) else 0.0 for row in known])

    def _segment(self, kind: str, start: Array, end: Array, radii: Array, least: float = 0.0) -> Segment:
        second, widest = np.sort(radii)[-2:]  # a belly sticks out on one side, but so does a cape over sparse skin
        return Segment(kind, start, end, max(min(widest, _LOPSIDED * second), _LEAST[kind] * self.leg, least))

    def _trunk(self, top: Array, shoulder: float) -> list[Segment]:
        return [
            self._segment("trunk", start, end, self._inner_radii(-1, start, end, self.left), 0.8 * shoulder)
            for start, end in pairwise(np.linspace(self.hips, top, 3))
        ]

    def _head(self, head: int, bones: Array, shoulders: Array) -> Segment:
        """A ball round the skin above the shoulders. Hair on bones of its own does not swell it."""
        rig = self._rig
        face = [head]
        for child in rig.children[head]:
            branch = [child, *rig.descendants(child)]
            face += branch if norm(rig.heads[branch] - rig.heads[head]).max() < _FACE * self.leg else []
        is_above = (self._points - shoulders) @ self.down < 0
        own = self._points[is_above & np.isin(bones, face)]
        own = own if len(own) >= 8 else self._points[is_above & (self._owners == head)]
        least = _LEAST["head"] * self.leg
        if len(own) < 8:
            centre = self._rig.heads[head] - least * self.down
            return Segment("head", centre, centre, least)
        centre = (own.min(axis=0) + own.max(axis=0)) / 2
        return Segment("head", centre, centre, max(float(np.median(norm(own - centre))), least))

    def _leg(self, leg: tuple[int, ...], other: tuple[int, ...]) -> list[Segment]:
        heads, found = self._rig.heads, []
        inward = heads[other[0]] - heads[leg[0]]
        room = float(norm(inward)) / 2
        for kind, (bone, below) in zip(("thigh", "shin"), pairwise(leg), strict=False):
            radii = self._inner_radii(bone, heads[bone], heads[below], inward)
            # A leg is about as thick on the side of the other leg. What is farther out may be a gown.
            radii = radii.clip(max=max(room, _LOPSIDED * radii[0]))
            found.append(self._segment(kind, heads[bone], heads[below], radii))
        _, _, foot, toe = leg
        own = self._points[self._owners == foot]
        ball = heads[toe] if toe >= 0 else own.mean(axis=0) if len(own) else self._rig.tails[foot]
        ahead = reject(ball - heads[foot], self.down)
        forward = unit(ahead) if norm(ahead) > 0.02 * self.leg else np.cross(self.down, self.left)
        ahead = forward * max(float(norm(ahead)), 0.15 * self.leg)
        radius = max(room, found[1].radius)
        return [*found, Segment("foot", heads[foot] - 0.7 * ahead, heads[foot] + 1.9 * ahead, radius)]

    def _arm(self, arm: tuple[int, ...]) -> list[Segment]:
        shoulder, elbow, wrist = self._rig.heads[list(arm)]
        forward = np.cross(self.down, self.left)
        fingers = np.array([0.6 * (wrist - elbow), *self._finger_joints(arm[2], float(norm(wrist - elbow)))])
        tip = fingers[(fingers @ (wrist - elbow)).argmax()]
        forearm = self._segment("forearm", elbow, wrist, self._inner_radii(arm[1], elbow, wrist, forward))
        spread = max(float(norm(reject(fingers, unit(tip))).max()), 0.45 * float(norm(tip)), 1.2 * forearm.radius)
        return [
            self._segment("upper_arm", shoulder, elbow, self._inner_radii(arm[0], shoulder, elbow, forward)),
            forearm,
            self._segment("hand", wrist, wrist + tip, self._inner_radii(arm[2], wrist, wrist + tip, forward), spread),
        ]

    def _finger_joints(self, hand: int, forearm: float) -> list[Array]:
        """From the wrist. A weapon's bones are longer than a finger's, or lead farther."""
        rig, found = self._rig, []
        for bone in rig.descendants(hand):
            chain = [*rig.path(hand, bone), *rig.descendants(bone)[:1]]
            is_near = norm(rig.heads[chain] - rig.heads[hand]).max() < _LONGEST_HAND * forearm
            if is_near and norm(rig.links[chain]).max() < _LONGEST_KNUCKLE * forearm:
                found.append(rig.heads[bone] - rig.heads[hand])
        return found
