"""Any armature as a body for the whole-body solver, with the controls that move it."""

from dataclasses import dataclass

from ..character.model import Character
from ..errors import FootworkError
from ..ik.body import Body
from .bones import Bone
from .controls import Control
from .placement import Placement


@dataclass(frozen=True, eq=False)
class Rigging:
    body: Body
    character: Character | None  # if it is a biped
    placement: Placement
    bones: dict[str, Bone]
    controls: dict[str, Control]
    stand_ins: dict[str, int]  # the bone of the skeleton that each other bone of the armature goes with
    top: str
    stretchy: dict[str, tuple[int, ...]]  # limbs whose IK changes their length, by the control that scales them

    def bone_for(self, name: str) -> int:
        """The bone of the skeleton that moves this one of the armature."""
        bone = self.stand_ins.get(name, -1)
        if bone < 0 or self.body.holder(bone) < 0:
            root = self.body.skeleton.names[self.body.root].removeprefix("ORG-")
            root = "torso" if root not in self.controls and "torso" in self.controls else root
            raise FootworkError(f'bone "{name}" is not part of the body; choose "{root}" or a bone below it.')
        return bone
