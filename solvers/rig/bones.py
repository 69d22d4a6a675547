"""How an armature's bones depend on each other. An Empty that steers one counts as a bone too."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..arrays import Array
from .channels import is_outside


@dataclass(frozen=True, eq=False)
class Bone:
    name: str  # an Empty goes by its data path
    parent: str
    axes: Array  # (3, 3), at rest in armature space
    head: Array
    length: float
    rotation_mode: str
    locked_location: tuple[bool, ...]
    locked_rotation: tuple[bool, ...]
    connected: bool = False
    inherits_rotation: bool = True
    local_location: bool = True
    deforms: bool = False
    stretches: bool = False  # under IK
    is_shown: bool = True  # an animator can see and select it
    has_shape: bool = False
    is_driven: bool = False  # a driver sets one of its own channels
    constraints: tuple[tuple[str, str], ...] = ()  # the name and kind of each that is switched on
    steered_by: tuple[
        str, ...
    ] = ()  # the bones that its constraints and drivers read, and those of an IK that bends it
    reaches_for: str = ""  # the target of its IK

    @property
    def tail(self) -> Array:
        return self.head + self.length * self.axes[:, 1]

    @property
    def is_free(self) -> bool:
        """Whether it does just what its channels and its parent say."""
        return not (self.constraints or self.steered_by or self.is_driven)

    @property
    def is_outside(self) -> bool:
        return is_outside(self.name)


Bones = dict[str, Bone]


def lineage(bones: Bones, name: str) -> list[str]:
    """From this bone up to its root."""
    line = []
    while name:
        line.append(name)
        name = bones[name].parent
    return line


def distances(bones: Bones, names: Iterable[str]) -> dict[str, int]:
    """These bones and all that can move them, each with the number of links that lie between, nearest first."""
    found = dict.fromkeys(names, 0)
    waiting = list(found)
    for name in waiting:
        for source in (bones[name].parent, *bones[name].steered_by):
            if source and source not in found:
                found[source] = found[name] + 1
                waiting.append(source)
    return found


def dependencies(bones: Bones, names: Iterable[str]) -> set[str]:
    """These bones, and all that can move them."""
    return set(distances(bones, names))


def are_free(bones: Bones, names: Iterable[str]) -> bool:
    """Whether no constraint or driver has any bearing on these bones."""
    return all(bones[name].is_free for name in dependencies(bones, names))
