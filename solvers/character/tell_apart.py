"""Tells hair, clothes and weapons from the body: they stand off from the innermost skin round its bones."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import Array, norm
from ..skeleton import Skeleton, Skin
from .attire import BODY, BONE, GROUP, KINDS, LOOSE, MESH, PART, SOLID, Attire, Mesh, Thing
from .envelope import Envelope
from .names import meanings
from .roles import Roles

_FAR, _CLEAR = 1.7, 1.25  # in radii: no body's skin is so far out, and in a gown this much is cloth already
_TELLING = 0.1  # the share of a piece that must be far out
_SKIRT_CUT = 0.2  # in legs below the hips, where the two legs have parted
_SHOE = 0.08  # in legs above the ankles
_WELD = 1e-5  # in legs. Exporters split a vertex at every seam


def tell_apart(rig: Skeleton, roles: Roles, meshes: list[Mesh], corrections: dict[Thing, str]) -> Attire:
    """`corrections` has what the animator wants some things to count as."""
    skin = Skin.joined([mesh.skin for mesh in meshes])
    if not len(skin.points):
        return Attire(skin, skin, bones_left_out(rig, corrections), {})
    wardrobe = _Wardrobe(rig, roles, meshes, skin)
    found = wardrobe.find()
    counts = np.full(len(skin.points), BODY, dtype=object)
    for thing, counts_as in [*found.items(), *sorted(corrections.items(), key=lambda each: KINDS.index(each[0].kind))]:
        counts[wardrobe.points_of(thing)] = counts_as
    # A weapon's bones are no fingers, also where the weapon is listed as a mesh.
    bones = {bone for bone in wardrobe.worn_bones if not (counts[wardrobe.bones == bone] == BODY).any()}
    left_out = bones_left_out(rig, corrections) | bones
    return Attire(skin.take(counts == BODY), skin.take(counts == SOLID), left_out, found)


def bones_left_out(rig: Skeleton, corrections: dict[Thing, str]) -> frozenset[int]:
    """Returns the bones that the animator has told from the body."""
    chosen = {rig.index.get(thing.name): counts_as for thing, counts_as in corrections.items() if thing.kind == BONE}
    left_out: set[int] = set()
    for bone, parent in enumerate(rig.parents):
        if chosen.get(bone, LOOSE if parent in left_out else BODY) != BODY:
            left_out.add(bone)
    return frozenset(left_out)


class _Wardrobe:
    """Its masks have a value for each point of the joined skin."""

    def __init__(self, rig: Skeleton, roles: Roles, meshes: list[Mesh], skin: Skin) -> None:
        self.rig, self.roles, self.meshes, self.points = rig, roles, meshes, skin.points
        self.bones = skin.leading_bones
        self.owners = np.repeat(np.arange(len(meshes)), [len(mesh.rows) for mesh in meshes])
        is_rigid = np.array([mesh.is_rigid for mesh in meshes])[self.owners]
        self.is_hung = is_rigid & ~is_rigid.all()  # on a bone of a character that has a skin too
        self.envelope = Envelope(rig, roles, skin.points, self.bones)
        reaches = self.envelope.reaches()
        self.segments, self.reach = reaches.argmin(axis=1), reaches.min(axis=1)
        self.kinds = np.array([each.kind for each in self.envelope.segments])[self.segments]
        self.zones = np.array([each.zone for each in self.envelope.segments])[self.segments]
        self.worn_bones: set[int] = set()
        self._parts: dict[Thing, Array] = {}

    def find(self) -> dict[Thing, str]:
        branches = self._worn_branches()
        self.worn_bones = {bone for root in branches for bone in (root, *self.rig.descendants(root))}
        on_own_bones = np.isin(self.bones, list(self.worn_bones))
        is_worn = on_own_bones | self._props(on_own_bones)
        islands, pieces = self._islands()
        is_far = self.reach > _FAR
        # A shoe may be of any shape, so only a hem is far from a foot.
        ankles = self.rig.heads[[leg[2] for leg in self.roles.legs]].mean(axis=0)
        is_shoe = (self.kinds == "foot") & ((ankles - self.points) @ self.envelope.down < _SHOE * self.envelope.leg)
        is_worn |= self._over_skin(islands, is_far & ~is_shoe, is_worn)
        is_far &= ~is_shoe | self._goes_round_both_legs(pieces)
        is_worn |= self._over_skin(pieces, is_far, is_worn)
        is_worn |= self._flares(pieces, is_far)

        found = {}
        is_listed = np.zeros(len(self.points), dtype=bool)
        for at, mesh in enumerate(self.meshes):
            own = self.owners == at
            if own.any() and is_worn[own].all():
                found[Thing(MESH, mesh.name)] = SOLID if self._is_snug_prop(own) else LOOSE
                is_listed |= own
        for root in branches:
            thing = Thing(BONE, self.rig.names[root])
            if (self.points_of(thing) & ~is_listed).any():
                found[thing] = LOOSE
        self._list_parts(is_worn & ~is_listed & ~on_own_bones, islands)
        return dict.fromkeys(self._parts, LOOSE) | found

    def points_of(self, thing: Thing) -> Array:
        nothing = np.zeros(len(self.points), dtype=bool)
        if thing.kind == PART:
            return self._parts.get(thing, nothing)
        if thing.kind == BONE:
            root = self.rig.index.get(thing.name)
            return nothing if root is None else np.isin(self.bones, [root, *self.rig.descendants(root)])
        chosen = nothing
        for at, mesh in enumerate(self.meshes):
            if mesh.name == thing.name:
                chosen[self.owners == at] = mesh.groups.get(thing.part, False) if thing.kind == GROUP else True
        return chosen

    def _worn_branches(self) -> list[int]:
        """Returns the first bone of each chain that leaves the body."""
        rig, roles = self.rig, self.roles
        ends = (roles.pelvis, roles.chest, roles.head, *(bone for limb in roles.legs + roles.arms for bone in limb))
        core = {bone for end in ends for bone in rig.lineage(end)}
        waiting = [bone for bone, parent in enumerate(rig.parents) if bone not in core and parent in (-1, *core)]
        found = []
        for root in waiting:
            own = np.isin(self.bones, [root, *rig.descendants(root)]) & ~self.is_hung
            if not own.any() or (self.kinds[own] == "foot").all():
                continue
            share = (self.reach[own] > _FAR).mean()
            # A bone that several others start from, such as a palm, may carry both flesh and a weapon.
            is_hub = len(rig.children[root]) > 1 and not (self.reach[self.bones == root] > _FAR).any()
            if "worn" in meanings(rig.names[root]) or (share > 2 * _TELLING and not is_hub):
                found.append(root)
            else:
                waiting += rig.children[root]
        return found

    def _props(self, is_worn: Array) -> Array:
        """What hangs from a bone is a prop, unless it is a shoe, or stands in for skin as a rigid head does."""
        is_prop = self.is_hung.copy()
        is_clad = self._clad_by(~self.is_hung & ~is_worn)
        feet = [bone for leg in self.roles.legs for bone in (leg[2], *self.rig.descendants(leg[2]))]
        for owner in np.unique(self.owners[self.is_hung]):
            own = self.owners == owner
            if self.bones[own][0] in feet or (~is_clad[own] & (self.reach[own] < _FAR)).mean() > 0.7:
                is_prop[own] = False
        return is_prop

    def _is_snug_prop(self, own: Array) -> bool:
        """A hat or a pack, which is above the hips and makes the body no wider."""
        offsets = self.points - self.envelope.hips
        aside = np.abs(offsets @ self.envelope.left)
        widest = aside[~self.is_hung & np.isin(self.kinds, ("trunk", "head")) & (self.reach < _FAR)].max(initial=0)
        is_high = (offsets[own] @ self.envelope.down).max() < 0 and "arms" not in self.zones[own & (self.reach < 1)]
        return bool(self.is_hung[own].all() and is_high and aside[own].max() < 1.2 * widest)

    def _islands(self) -> tuple[Array, Array]:
        """Returns a number for each connected surface, and one for each once they are cut through below the hips."""
        islands: list[Array] = []
        pieces: list[Array] = []
        first = 0
        envelope = self.envelope
        for mesh in self.meshes:
            welded = _welded(mesh.points / (_WELD * envelope.leg))
            is_low = (mesh.points - envelope.hips) @ envelope.down > _SKIRT_CUT * envelope.leg
            uncut = mesh.edges[is_low[mesh.edges[:, 0]] == is_low[mesh.edges[:, 1]]]
            for found, edges in ((islands, mesh.edges), (pieces, uncut)):
                links = coo_array((np.ones(len(edges)), tuple(welded[edges].T)), shape=(len(welded), len(welded)))
                found.append(first + connected_components(links, directed=False)[1][welded[mesh.rows]])
            first += len(welded)
        return np.concatenate(islands), np.concatenate(pieces)

    def _goes_round_both_legs(self, pieces: Array) -> Array:
        left, right = (norm(self.points - self.rig.heads[leg[2]]) for leg in self.roles.legs)
        return np.abs(_shares(pieces, left < right) - 0.5) < 0.25

    def _clad_by(self, chosen: Array) -> Array:
        """Returns for each point whether the chosen ones are skin enough for the segment that it is at."""
        near = chosen & (self.reach < _FAR)
        segments = enumerate(self.envelope.segments)
        return np.array([each.is_clad_by(self.points[near & (self.segments == at)]) for at, each in segments])[
            self.segments
        ]

    def _over_skin(self, pieces: Array, is_far: Array, is_worn: Array) -> Array:
        """A piece that reaches far out is worn wherever there is other skin under it."""
        is_suspect = _shares(pieces, is_far) > _TELLING
        return is_suspect & self._clad_by(~is_suspect & ~is_worn)

    def _flares(self, pieces: Array, is_far: Array) -> Array:
        """Where a gown or a sleeve is all the skin there is, the body is what keeps near the bones."""
        is_flared = _shares(pieces * len(self.envelope.segments) + self.segments, is_far) > 1.5 * _TELLING
        is_flared |= is_far & (self.reach > 2 * _CLEAR) & (self.zones == "legs")  # however fine the feet are
        is_belly = (self.kinds == "trunk") & ((self.points - self.envelope.hips) @ self.envelope.down < 0)
        return is_flared & (self.reach > _CLEAR) & ~is_belly & ~np.isin(self.kinds, ("hand", "head"))

    def _list_parts(self, is_worn: Array, islands: Array) -> None:
        """Each island is listed with the part of the body that most of it is at."""
        rows = np.flatnonzero(is_worn)
        names = np.unique(self.zones[rows])
        if not len(rows):
            return
        zones = names[np.argmax([_shares(islands[rows], self.zones[rows] == name) for name in names], axis=0)]
        for owner, zone in sorted(set(zip(self.owners[rows].tolist(), zones.tolist(), strict=True))):
            chosen = np.zeros(len(self.points), dtype=bool)
            chosen[rows[(self.owners[rows] == owner) & (zones == zone)]] = True
            self._parts[Thing(PART, self.meshes[owner].name, zone)] = chosen


def _shares(groups: Array, is_counted: Array) -> Array:
    """Returns for each point the share of its group that is counted."""
    groups = np.unique(groups, return_inverse=True)[1]
    return (np.bincount(groups, is_counted) / np.bincount(groups))[groups]


def _welded(points: Array) -> Array:
    """Returns a number for each point, which is the same for those that round to one place."""
    cells = np.round(points).astype(np.int64)
    return np.unique(cells @ np.array([1, 2**21, 2**42]), return_inverse=True)[1]
