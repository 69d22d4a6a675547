"""How an armature's bones depend on each other."""

from dataclasses import dataclass

from ..arrays import Array


@dataclass(frozen=True)
class Link:
    """A constraint that is switched on."""

    name: str
    kind: str
    target: str  # a bone of the same armature, or ""
    influence: float
    space: str  # "WORLD", "LOCAL" or "OTHER"
    along: float  # how far down the target it aims, from head to tail
    pole: str


@dataclass(frozen=True, eq=False)
class Bone:
    name: str
    parent: str
    axes: Array  # (3, 3), at rest in armature space
    head: Array
    length: float
    connected: bool
    inherits_rotation: bool
    local_location: bool
    rotation_mode: str
    locked_location: tuple[bool, ...]
    locked_rotation: tuple[bool, ...]
    stretches: bool  # under IK
    links: tuple[Link, ...]


def lineage(bones: dict[str, Bone], name: str) -> list[str]:
    """From this bone up to its root."""
    line = []
    while name:
        line.append(name)
        name = bones[name].parent
    return line


def dependencies(bones: dict[str, Bone], names: list[str]) -> set[str]:
    """These bones, and all that can move them."""
    found = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) and name not in found:
            found.add(name)
            waiting += [bones[name].parent, *(each for link in bones[name].links for each in (link.target, link.pole))]
    return found
