"""What a character wears or holds, as opposed to its body."""

from dataclasses import dataclass

from ..arrays import Array
from ..skeleton import Skin

BODY, LOOSE, SOLID = "BODY", "LOOSE", "SOLID"  # a solid thing is no flesh either, but it is kept clear of obstacles
MESH, PART, BONE, GROUP = "MESH", "PART", "BONE", "GROUP"
KINDS = (MESH, PART, BONE, GROUP)  # where two corrections disagree, the later kind wins


@dataclass(frozen=True)
class Thing:
    """A mesh, what stands off from one part of the body in a mesh, a bone with those below it, or a vertex group."""

    kind: str
    name: str  # of the bone, or else of the mesh
    part: str = ""  # the part of the body, or the vertex group

    @property
    def label(self) -> str:
        labels = {PART: f"By {self.part}: {self.name}", GROUP: f"{self.part}: {self.name}"}
        return labels.get(self.kind, self.name)


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh at rest. Weights are slow to read, so `skin` has only some of its vertices."""

    name: str
    points: Array  # (vertex, xyz)
    edges: Array  # (edge, 2)
    skin: Skin
    rows: Array  # the vertex that each point of `skin` is
    is_rigid: bool  # it hangs from a bone
    groups: dict[str, Array]  # for the vertex groups that were asked for: whether each point of `skin` is in it


@dataclass(frozen=True, eq=False)
class Attire:
    body: Skin
    solid: Skin
    bones: frozenset[int]  # that are no part of the body
    found: dict[Thing, str]  # what each counts as, before the animator's corrections
